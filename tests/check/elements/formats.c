/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Every raw format of the running GStreamer. Frames are written by its packing functions, which use
 * neither the layouts that the plugin derives nor the plugin's unpacking. */
#include "tests/check/elements/rig.h"
#include "tests/check/elements/subjects.h"

/* A picture of a format's depth and subsampling. */
typedef struct Sample {
    const GstVideoFormatInfo *info;
    RefFormat format;
    RefPicture *picture;
    GstBuffer *frame;
} Sample;

static void sample_clear(Sample *sample)
{
    ref_picture_free(sample->picture);
    gst_clear_buffer(&sample->frame);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Sample, sample_clear)

/* A code as the top bits of a wider one, repeated to fill it. */
static guint widen(guint code, guint from, guint to)
{
    return (code << (to - from)) | code >> (2 * from - to);
}

static void pack_row(const Sample *sample, GstVideoFrame *frame, int y)
{
    const GstVideoFormatInfo *info = sample->info;
    const RefPicture *picture = sample->picture;
    g_autofree guint16 *words = g_new0(guint16, 4 * (picture->width + 16));
    guint8 *bytes = (guint8 *)words;
    for (int x = 0; x < picture->width; x++) {
        for (int c = 0; c < picture->n_components; c++) {
            const RefComponent *plane = &picture->component[c];
            const guint code =
                plane->codes[(y >> info->h_sub[c]) * plane->width + (x >> info->w_sub[c])];
            if (sample->format.bits > 8)
                words[4 * x + 1 + c] = widen(code, sample->format.bits, 16);
            else
                bytes[4 * x + 1 + c] = code;
        }
    }
    /* GStreamer packs the end of some rows wrongly. They have room for whole pairs and tiles. */
    const int group = g_str_has_prefix(info->name, "MT2110") ? 16 : info->w_sub[1] ? 2 : 1;
    info->pack_func(info, 0, words, 0, frame->data, frame->info.stride, 0, y,
                    GST_ROUND_UP_N(picture->width, group));
}

static void draw_codes(Sample *sample)
{
    const GstVideoFormatInfo *info = sample->info;
    g_autoptr(GRand) random = g_rand_new_with_seed(g_str_hash(info->name));
    for (int c = 0; c < sample->picture->n_components; c++) {
        RefComponent *plane = &sample->picture->component[c];
        plane->width = GST_VIDEO_SUB_SCALE(info->w_sub[c], sample->picture->width);
        plane->height = GST_VIDEO_SUB_SCALE(info->h_sub[c], sample->picture->height);
        for (int i = 0; i < plane->width * plane->height; i++) {
            const guint code = g_rand_int_range(random, 0, 1 << info->depth[c]);
            plane->codes[i] = info->depth[c] < 8 ? widen(code, info->depth[c], 8) : code;
        }
    }
}

static void sample_init(Sample *sample, GstVideoFormat format, int width, int height)
{
    const GstVideoFormatInfo *info = sample->info = gst_video_format_get_info(format);
    sample->picture = noise(GST_VIDEO_FORMAT_INFO_IS_GRAY(info)  ? "GRAY8"
                            : GST_VIDEO_FORMAT_INFO_IS_YUV(info) ? "Y444"
                                                                 : "RGB",
                            width, height);
    sample->format = *sample->picture->format;
    sample->format.name = info->name;
    sample->format.bits = MAX((int)info->depth[0], 8);
    sample->format.columns_per_chroma = 1 << info->w_sub[1];
    sample->format.rows_per_chroma = 1 << info->h_sub[1];
    sample->picture->format = &sample->format;
    draw_codes(sample);

    GstVideoInfo layout;
    GstVideoFrame frame;
    /* The default stride of these formats is too short for the chroma of such a row. */
    const bool widened = (width % 6 == 3 && g_str_has_suffix(info->name, "_10LE32")) ||
                         (width % 2 && format == GST_VIDEO_FORMAT_UYVP);
    gst_video_info_set_format(&layout, format, width + widened, height);
    sample->frame = gst_buffer_new_wrapped(g_malloc0(layout.size), layout.size);
    if (widened)
        gst_buffer_add_video_meta_full(sample->frame, 0, format, layout.width = width, height,
                                       info->n_planes, layout.offset, layout.stride);
    fail_unless(gst_video_frame_map(&frame, &layout, sample->frame,
                                    GST_MAP_READWRITE | GST_VIDEO_FRAME_MAP_FLAG_NO_REF));
    for (int y = 0; y < height; y++)
        pack_row(sample, &frame, y);
    gst_video_frame_unmap(&frame);
}

static void check_sample(Rig *rig, const Sample *sample, const RefPicture *expected,
                         const char *fields, int width, int height)
{
    g_autofree char *what = g_strdup_printf("%s at width %d", sample->info->name, expected->width);
    rig_set_input(rig, sample->picture, fields);
    g_autoptr(GstBuffer) tensor = rig_process(rig, gst_buffer_ref(sample->frame));
    check_slot(what, tensor, 0, whole(expected), plain_tensor(width, height));
}

/* Whole samples in planes or pixels, which the manual promises to read with no copy. */
static bool is_read_in_place(const GstVideoFormatInfo *info)
{
    const guint packed_bits = info->pixel_stride[0] * 8;
    return !GST_VIDEO_FORMAT_INFO_IS_TILED(info) && packed_bits && info->depth[0] >= 8 &&
           !(info->depth[0] == 10 && packed_bits == 32 && !info->w_sub[1]);
}

GST_START_TEST(test_every_format)
{
    guint n_formats;
    const GstVideoFormat *formats = gst_video_formats_raw(&n_formats);
    g_autoptr(Rig) rig = rig_new("gpupreproc width=24 height=18", NULL);
    for (guint f = 0; f < n_formats; f++) {
        const GstVideoFormatInfo *info = gst_video_format_get_info(formats[f]);
        if (GST_VIDEO_FORMAT_INFO_HAS_PALETTE(info) || info->w_sub[1] > 1)
            continue;
        const guint64 copied = stat_of(rig->element, "bytes-copied");
        g_auto(Sample) large = {0}, odd = {0};
        sample_init(&large, formats[f], 132, 70);
        check_sample(rig, &large, large.picture, NULL, 24, 18);

        sample_init(&odd, formats[f], 37, 23);
        odd.picture->color = (GppColor){GPP_MATRIX_BT709, true};
        check_sample(rig, &odd, odd.picture, "colorimetry=1:3:0:0, chroma-site=jpeg", 24, 18);
        if (testing_cpu())
            fail_unless((stat_of(rig->element, "bytes-copied") == copied) == is_read_in_place(info),
                        "%s takes the wrong route", info->name);
    }
}
GST_END_TEST

/* Unpacking works on groups of pixels, of which these rows hold a part. */
GST_START_TEST(test_tiny_frames_are_unpacked)
{
    guint n_formats;
    const GstVideoFormat *formats = gst_video_formats_raw(&n_formats);
    g_autoptr(Rig) rig = rig_new("gpupreproc width=24 height=18", NULL);
    for (guint f = 0; f < n_formats; f++) {
        const GstVideoFormatInfo *info = gst_video_format_get_info(formats[f]);
        if (is_read_in_place(info) || GST_VIDEO_FORMAT_INFO_HAS_PALETTE(info) || info->w_sub[1] > 1)
            continue;
        for (int width = 1; width <= 8; width++) {
            g_auto(Sample) sample = {0};
            sample_init(&sample, formats[f], width, 1 + width % 3);
            check_sample(rig, &sample, sample.picture, NULL, 24, 18);
        }
    }
    gst_harness_set_src_caps_str(rig->harness,
                                 "video/x-raw, format=NV16_10LE32, width=3, height=2");
    rig_check_rejects(rig, gst_buffer_new_allocate(NULL, 16, NULL), "does not hold|NV16_10LE32");
}
GST_END_TEST

/* The weight of chroma sample j for pixel i, with the edge repeated. */
static double chroma_weight(int i, int j, int n_samples, int factor, bool cosited)
{
    const double position = (i - (cosited ? 0 : (factor - 1) / 2.0)) / factor;
    return MAX(1 - ABS(CLAMP(position, 0, n_samples - 1) - j), 0);
}

static RefPicture *interpolate_chroma(const RefPicture *coarse, bool cosited)
{
    RefPicture *full = noise("Y444", coarse->width, coarse->height);
    for (int c = 0; c < 3; c++) {
        const RefComponent *from = &coarse->component[c];
        const int across = c ? coarse->format->columns_per_chroma : 1;
        const int down = c ? coarse->format->rows_per_chroma : 1;
        for (int i = 0; i < full->width * full->height; i++) {
            double sum = 0;
            for (int j = 0; j < from->width * from->height; j++)
                sum +=
                    from->codes[j] *
                    chroma_weight(i % full->width, j % from->width, from->width, across, cosited) *
                    chroma_weight(i / full->width, j / from->width, from->height, down, cosited);
            full->component[c].codes[i] = (guint16)(sum + 0.5);
        }
    }
    return full;
}

GST_START_TEST(test_coarse_chroma_is_sited)
{
    guint n_formats, n_tested = 0;
    const GstVideoFormat *formats = gst_video_formats_raw(&n_formats);
    g_autoptr(Rig) rig = rig_new("gpupreproc", NULL);
    for (guint i = 0; i < 8 * n_formats; i++) {
        const int widths[] = {1, 7, 22, 25}, width = widths[i / 2 % 4], height = 1 + width * 2 / 3;
        const bool cosited = i % 2;
        if (gst_video_format_get_info(formats[i / 8])->w_sub[1] < 2)
            continue;
        g_auto(Sample) sample = {0};
        sample_init(&sample, formats[i / 8], width, height);
        g_autoptr(RefPicture) expected = interpolate_chroma(sample.picture, cosited);
        check_sample(rig, &sample, expected, cosited ? "chroma-site=cosited" : "chroma-site=jpeg",
                     width, height);
        n_tested++;
    }
    fail_unless(n_tested >= 4 * 8);
}
GST_END_TEST

GST_START_TEST(test_palette)
{
    g_autoptr(RefPicture) expected = noise("RGB", 16, 16);
    g_autoptr(Rig) rig = rig_new("gpupreproc", NULL);
    struct {
        guint8 indices[256];
        guint32 palette[256];
    } frame;
    for (int i = 0; i < 256; i++) {
        const RefComponent *rgb = expected->component;
        frame.indices[i] = 255 - i;
        frame.palette[255 - i] = rgb[0].codes[i] << 16 | rgb[1].codes[i] << 8 | rgb[2].codes[i];
    }
    rig_set_input(rig, expected, "format=RGB8P");
    g_autoptr(GstBuffer) tensor = rig_process(rig, gst_buffer_new_memdup(&frame, sizeof frame));
    check_plain_tensor(tensor, whole(expected), 16, 16);
    rig_check_rejects(rig, gst_buffer_new_memdup(&frame, sizeof frame - 4), "does not hold|RGB8P");
}
GST_END_TEST

static GstBuffer *with_meta(const Sample *sample, guint height, gsize offset, int stride)
{
    GstBuffer *frame = gst_buffer_copy(sample->frame);
    gst_buffer_add_video_meta_full(frame, 0, sample->info->format, sample->picture->width, height,
                                   1, (gsize[GST_VIDEO_MAX_PLANES]){offset},
                                   (int[GST_VIDEO_MAX_PLANES]){stride});
    return frame;
}

GST_START_TEST(test_unpacking_obeys_the_video_meta)
{
    g_autoptr(Rig) rig = rig_new("gpupreproc", NULL);
    g_auto(Sample) sample = {0};
    sample_init(&sample, GST_VIDEO_FORMAT_v210, 48, 10);
    RefSlot slot = whole(sample.picture);
    slot.orientation = GPP_ORIENTATION_VERT;
    rig_set_input(rig, sample.picture, NULL);
    g_autoptr(GstBuffer) flipped = rig_process(rig, with_meta(&sample, 10, (gsize)9 * 128, -128));
    check_plain_tensor(flipped, slot, 48, 10);

    rig_check_rejects(rig, with_meta(&sample, 10, 0, 132), "does not hold|v210|video meta");
    rig_check_rejects(rig, with_meta(&sample, 10, 0, 64), "does not hold|v210");
    rig_check_rejects(rig, with_meta(&sample, 10, (gsize)8 * 128, -128), "does not hold|v210");
    rig_check_rejects(rig, with_meta(&sample, 11, 0, 128), "does not hold|v210");
    rig_check_rejects(rig, gst_buffer_new_allocate(NULL, 1000, NULL), "does not hold|caps say");
}
GST_END_TEST

GST_START_TEST(test_tiles_must_lie_in_the_buffer)
{
    g_autoptr(Rig) rig = rig_new("gpupreproc", NULL);
    g_auto(Sample) sample = {0};
    sample_init(&sample, GST_VIDEO_FORMAT_NV12_4L4, 16, 16);
    GstVideoMeta *meta = gst_buffer_add_video_meta(sample.frame, 0, sample.info->format, 16, 16);
    check_sample(rig, &sample, sample.picture, NULL, 16, 16);
    meta->stride[1] = GST_VIDEO_TILE_MAKE_STRIDE(5, 2);
    rig_check_rejects(rig, gst_buffer_ref(sample.frame), "does not hold|NV12_4L4");
    meta->stride[1] = GST_VIDEO_TILE_MAKE_STRIDE(3, 2);
    rig_check_rejects(rig, gst_buffer_ref(sample.frame), "does not hold|NV12_4L4");
}
GST_END_TEST

GST_START_TEST(test_only_system_memory_is_unpacked)
{
    g_autoptr(GstElement) element =
        gst_object_ref_sink(gst_element_factory_make("gpupreproc", NULL));
    g_autoptr(GstPad) pad = gst_element_get_static_pad(element, "sink");
    g_autoptr(GstCaps) all = gst_pad_get_pad_template_caps(pad);
    g_autoptr(GstCaps) anywhere = gst_caps_from_string("video/x-raw(ANY), format={v210, RGB16}");
    g_autoptr(GstCaps) offered = gst_caps_intersect(all, anywhere);
    assert_equals_int(gst_caps_get_size(offered), 1);
    fail_unless(gst_caps_features_is_equal(gst_caps_get_features(offered, 0),
                                           GST_CAPS_FEATURES_MEMORY_SYSTEM_MEMORY));
}
GST_END_TEST

static void check_first_choice(const char *element, const char *pad_name)
{
    g_autoptr(GstElement) it = gst_object_ref_sink(gst_element_factory_make(element, NULL));
    g_autoptr(GstPad) pad = g_str_equal(pad_name, "sink")
                                ? gst_element_get_static_pad(it, pad_name)
                                : gst_element_request_pad_simple(it, pad_name);
    static const char *const filters[] = {
        "video/x-raw, format={AYUV64, v210, YUY2, NV12}",
        "video/x-raw, format=RGB16; video/x-raw, format=NV24; video/x-raw, format=YUY2",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(filters); i++) {
        g_autoptr(GstCaps) filter = gst_caps_from_string(filters[i]);
        g_autoptr(GstCaps) choice = gst_caps_fixate(gst_pad_query_caps(pad, filter));
        check_fields(gst_caps_get_structure(choice, 0), "format=YUY2");
    }
}

GST_START_TEST(test_sources_choose_a_common_format)
{
    check_first_choice("gpupreproc", "sink");
    check_first_choice("gpubatch", "sink_0");
}
GST_END_TEST

void add_format_tests(TCase *tests)
{
    tcase_add_test(tests, test_every_format);
    tcase_add_test(tests, test_coarse_chroma_is_sited);
    tcase_add_test(tests, test_tiny_frames_are_unpacked);
    tcase_add_test(tests, test_palette);
    tcase_add_test(tests, test_sources_choose_a_common_format);
    tcase_add_test(tests, test_unpacking_obeys_the_video_meta);
    tcase_add_test(tests, test_tiles_must_lie_in_the_buffer);
    tcase_add_test(tests, test_only_system_memory_is_unpacked);
}
