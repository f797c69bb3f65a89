/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The kernel test's random cases as properties, caps and buffers. One element takes them all, so
 * that everything also changes in mid-stream. GPP_TEST_SEED and GPP_TEST_CASES choose others. */
#include <gst/video/video.h>

#include "tests/check/elements/rig.h"
#include "tests/check/elements/subjects.h"
#include "tests/check/kernels/case.h"

static void set_channels(GstElement *element, const char *name, const double *numbers, int count)
{
    g_autoptr(GString) list = g_string_new(NULL);
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    for (int c = 0; c < count; c++)
        g_string_append_printf(list, c ? ",%s" : "%s",
                               g_ascii_dtostr(text, sizeof text, numbers[c]));
    g_object_set(element, name, list->str, NULL);
}

static void set_geometry(GstElement *element, const Case *c)
{
    static const char *const fits[] = {"stretch", "letterbox", "crop"};
    static const char *const roundings[] = {"half-even", "half-up", "down"};
    static const char *const anchors[] = {"center", "center-even", "top-left"};
    static const char *const methods[] = {"nearest", "bilinear", "bicubic", "lanczos", "area"};
    const GppScaling *s = &c->scaling;
    set_properties(element,
                   "width=%d height=%d fit=%s fit-width=%d fit-height=%d size-rounding=%s "
                   "anchor=%s method=%s antialias=%d pad-color=mean",
                   c->width, c->height, fits[s->fit], s->fit_width, s->fit_height,
                   roundings[s->rounding], anchors[s->anchor], methods[s->method], s->antialias);
    if (!c->values.pad_with_mean)
        set_channels(element, "pad-color", c->values.pad_color, 3);
}

static void set_values(GstElement *element, const Case *c)
{
    const GppValues *v = &c->values;
    const int channels = gpp_order_channels(v->order);
    set_properties(element, "channel-order=%s dtype=%s layout=%s zero-point=%d",
                   gpp_orders[v->order].name, gpp_types[v->type].name,
                   c->target.interleaved ? "nhwc" : "nchw", v->zero_point);
    set_channels(element, "scale", v->scale, channels);
    set_channels(element, "mean", v->mean, channels);
    set_channels(element, "std", v->std, channels);
    set_channels(element, "quant-scale", v->quant_scale, channels);
}

static char *describe_source(const RefSlot *slot)
{
    static const GstVideoColorMatrix matrices[] = {
        GST_VIDEO_COLOR_MATRIX_BT601, GST_VIDEO_COLOR_MATRIX_BT709, GST_VIDEO_COLOR_MATRIX_BT2020,
        GST_VIDEO_COLOR_MATRIX_FCC, GST_VIDEO_COLOR_MATRIX_SMPTE240M};
    static const GstVideoTransferFunction transfers[] = {
        GST_VIDEO_TRANSFER_BT709, GST_VIDEO_TRANSFER_SMPTE2084, GST_VIDEO_TRANSFER_ARIB_STD_B67};
    static const GstVideoColorPrimaries primaries[] = {
        GST_VIDEO_COLOR_PRIMARIES_BT709, GST_VIDEO_COLOR_PRIMARIES_BT2020,
        GST_VIDEO_COLOR_PRIMARIES_SMPTEEG432, GST_VIDEO_COLOR_PRIMARIES_SMPTERP431};
    static const char *const sites[2][2] = {{"jpeg", "v-cosited"}, {"mpeg2", "cosited"}};
    const GppColor color = slot->picture->color;
    const bool full = slot->picture->n_components == 1 ? !color.limited_gray : color.full_range;
    int numerator, denominator;
    gst_util_double_to_fraction(slot->pixel_aspect, &numerator, &denominator);
    return g_strdup_printf("pixel-aspect-ratio=%d/%d, colorimetry=%d:%d:%d:%d, chroma-site=%s",
                           numerator, denominator,
                           full ? GST_VIDEO_COLOR_RANGE_0_255 : GST_VIDEO_COLOR_RANGE_16_235,
                           matrices[color.matrix], transfers[color.transfer],
                           primaries[color.primaries], sites[color.cosited_x][color.cosited_y]);
}

/* Sets the source properties, and processes the slot's picture. */
static GstBuffer *process(Rig *rig, const CaseFrame *frame, const RefSlot *slot)
{
    const GppRect crop = slot->crop;
    const FrameStorage storage = {frame->lead[0], frame->row_padding[0], frame->separate_blocks,
                                  frame->bottom_up};
    g_autofree char *fields = describe_source(slot);
    set_properties(rig->element, "crop=%d,%d,%d,%d video-direction=%s", crop.x, crop.y, crop.width,
                   crop.height, direction_nick(slot->orientation));
    const GppColor color = slot->picture->color;
    g_autofree char *window = color.window_high > color.window_low
                                  ? g_strdup_printf("%d,%d", color.window_low, color.window_high)
                                  : NULL;
    g_object_set(rig->element, "window", window, "tone-map", color.tone_map, NULL);
    rig_set_input(rig, slot->picture, fields);
    return rig_process(rig, frame_new_stored(slot->picture, storage));
}

static void try_preproc(Rig *rig, const Case *c, const CaseFrame *frame, RefSlot slot)
{
    set_geometry(rig->element, c);
    set_values(rig->element, c);
    g_autoptr(GstBuffer) tensor = process(rig, frame, &slot);
    const RefOutput output = ref_tensor(c->width, c->height, c->target.interleaved, &c->values);
    assert_equals_uint64(gst_buffer_get_size(tensor), output.slot_stride);
    check_slot(c->name, tensor, 0, slot, output);

    const GppRect scaled = ref_scaled_rect(&slot, c->width, c->height);
    check_fields(slot_of(tensor, 0), "offset-x=%d, offset-y=%d, scaled-width=%d, scaled-height=%d",
                 scaled.x, scaled.y, scaled.width, scaled.height);
}

static void try_normalize(Rig *rig, const Case *c, const CaseFrame *frame, RefSlot slot)
{
    const bool sideways = gpp_orientation_flips(slot.orientation).transpose;
    const int width = sideways ? slot.crop.height : slot.crop.width;
    const int height = sideways ? slot.crop.width : slot.crop.height;
    set_values(rig->element, c);
    g_autoptr(GstBuffer) tensor = process(rig, frame, &slot);
    slot.scaling = (GppScaling){.method = GPP_METHOD_BILINEAR};
    check_slot(c->name, tensor, 0, slot,
               ref_tensor(width, height, c->target.interleaved, &c->values));
}

static void try_resize(Rig *rig, const Case *c, const CaseFrame *frame, RefSlot slot)
{
    static const char *const formats[] = {"RGB",  "BGR",  "RGBA", "BGRA",
                                          "RGBx", "BGRx", "RGBP", "GRAY8"};
    gst_harness_set_sink_caps(
        rig->harness, gst_caps_new_simple("video/x-raw", "format", G_TYPE_STRING,
                                          formats[c->picture_seed % G_N_ELEMENTS(formats)], NULL));
    set_geometry(rig->element, c);
    g_autoptr(GstBuffer) video = process(rig, frame, &slot);
    g_autoptr(GstCaps) caps = gst_pad_get_current_caps(rig->harness->sinkpad);
    RefOutput output = video_output(caps, video);
    if (!c->values.pad_with_mean)
        memcpy(output.values.pad_color, c->values.pad_color, sizeof output.values.pad_color);
    check_slot(c->name, video, 0, slot, output);
}

static const struct {
    const char *element;
    void (*try_case)(Rig *rig, const Case *c, const CaseFrame *frame, RefSlot slot);
} trials[] = {
    {"gpupreproc", try_preproc},
    {"gpunormalize", try_normalize},
    {"gpuresize", try_resize},
};

GST_START_TEST(test_random_settings)
{
    const guint seed = number_from_environment("GPP_TEST_SEED", 1);
    const guint n_cases = number_from_environment("GPP_TEST_CASES", testing_cpu() ? 200 : 40);
    g_autoptr(Rig) rig = rig_new(trials[__i__].element, NULL);
    for (guint number = 0; number < n_cases; number++) {
        g_autofree Case *c = case_draw(seed, __i__ * n_cases + number);
        g_autofree char *description = case_describe(c);
        const CaseSlot *drawn = &c->slots[0];
        if (drawn->frame < 0 || !gst_video_format_from_string(c->frames[drawn->frame].format))
            continue;
        const CaseFrame *frame = &c->frames[drawn->frame];
        g_autoptr(RefPicture) picture = ref_picture_new(frame->format, frame->width, frame->height,
                                                        frame->pattern, c->picture_seed);
        picture->color = frame->color;
        /* The elements refuse a window for colour, and one that passes the highest code. */
        const int top_code = picture->n_components == 1 ? (1 << picture->format->bits) - 1 : 0;
        picture->color.window_high = MIN(picture->color.window_high, top_code);
        c->name = description;
        trials[__i__].try_case(
            rig, c, frame,
            (RefSlot){picture, drawn->crop, drawn->pixel_aspect, drawn->orientation, c->scaling});
    }
}
GST_END_TEST

void add_random_tests(TCase *tests)
{
    tcase_add_loop_test(tests, test_random_settings, 0, G_N_ELEMENTS(trials));
}
