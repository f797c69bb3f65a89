/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Seeded random cases. They are small, and lean towards the sizes at which kernels change path. */
#include "tests/check/kernels/case.h"

#include <math.h>

#include "kernels/plan.h"

#define PICK(rand, choices) ((choices)[g_rand_int_range(rand, 0, G_N_ELEMENTS(choices))])

static int between(GRand *rand, int least, int most)
{
    return g_rand_int_range(rand, least, most + 1);
}

static bool one_in(GRand *rand, int n)
{
    return between(rand, 1, n) == 1;
}

static int draw_size(GRand *rand, int most)
{
    const int kind = between(rand, 0, 7);
    if (kind == 0)
        return between(rand, 1, 4);
    if (kind > 3)
        return between(rand, 1, most);
    const int vectors = 8 * between(rand, 1, most / 8);
    return kind == 1 ? vectors + between(rand, -1, 1) : vectors;
}

static void draw_scaling(GRand *rand, Case *c)
{
    static const GppMethod methods[] = {
        GPP_METHOD_NEAREST, GPP_METHOD_BILINEAR, GPP_METHOD_BILINEAR, GPP_METHOD_BILINEAR,
        GPP_METHOD_BICUBIC, GPP_METHOD_LANCZOS,  GPP_METHOD_AREA};
    GppScaling *s = &c->scaling;
    s->method = PICK(rand, methods);
    s->antialias = one_in(rand, 3);
    s->fit = one_in(rand, 3) ? GPP_FIT_STRETCH : between(rand, GPP_FIT_STRETCH, GPP_FIT_CROP);
    s->rounding = between(rand, GPP_ROUNDING_HALF_EVEN, GPP_ROUNDING_DOWN);
    s->anchor = between(rand, GPP_ANCHOR_CENTER, GPP_ANCHOR_TOP_LEFT);
    if (one_in(rand, 4)) {
        s->fit_width = between(rand, 0, 2 * c->width);
        s->fit_height = between(rand, 0, 2 * c->height);
    }
}

void case_set_imagenet(GppValues *values)
{
    static const double mean[] = {0.485, 0.456, 0.406}, std[] = {0.229, 0.224, 0.225};
    for (int c = 0; c < 3; c++) {
        values->mean[c] = mean[c];
        values->std[c] = std[c];
    }
}

static void draw_normalization(GRand *rand, GppValues *values)
{
    for (int c = 0; c < 3; c++) {
        values->scale[c] = exp(g_rand_double_range(rand, -7, 1));
        values->mean[c] = values->scale[c] * g_rand_double_range(rand, -50, 300);
        values->std[c] = exp(g_rand_double_range(rand, -2, 4));
        if (one_in(rand, 8))
            values->std[c] *= -1;
    }
}

/* Steps of about one level, so that some results saturate and most do not. */
static void draw_quantization(GRand *rand, GppValues *values)
{
    values->zero_point += between(rand, 0, 255);
    for (int c = 0; c < 3; c++)
        values->quant_scale[c] =
            fabs(values->scale[c] / values->std[c]) * exp(g_rand_double_range(rand, -1.5, 1.5));
}

static GppValues draw_values(GRand *rand)
{
    static const GppChannelOrder orders[] = {GPP_ORDER_RGB, GPP_ORDER_RGB, GPP_ORDER_BGR,
                                             GPP_ORDER_GRAY};
    static const GppType types[] = {GPP_TYPE_FLOAT32, GPP_TYPE_FLOAT32, GPP_TYPE_FLOAT16,
                                    GPP_TYPE_UINT8,   GPP_TYPE_UINT8,   GPP_TYPE_INT8,
                                    GPP_TYPE_BFLOAT16};
    const GppChannelOrder order = PICK(rand, orders);
    GppValues values = gpp_values_default(order, PICK(rand, types));

    if (g_rand_boolean(rand)) {
        if (g_rand_boolean(rand))
            case_set_imagenet(&values);
        else
            draw_normalization(rand, &values);
        draw_quantization(rand, &values);
    }
    values.pad_with_mean = one_in(rand, 5);
    for (int c = 0; c < 3; c++)
        values.pad_color[c] = between(rand, 0, 255);
    return values;
}

static void draw_target(GRand *rand, Case *c)
{
    CaseTarget *target = &c->target;
    target->interleaved = g_rand_boolean(rand);
    target->fourth_byte = target->interleaved && c->values.type == GPP_TYPE_UINT8 &&
                          c->values.order != GPP_ORDER_GRAY && g_rand_boolean(rand);
    target->backend_memory = one_in(rand, 3);
    if (one_in(rand, 4))
        target->lead = between(rand, 1, 35);
    if (one_in(rand, c->values.type == GPP_TYPE_UINT8 ? 2 : 8)) {
        target->row_padding = between(rand, 1, 19);
        target->spare_rows = between(rand, 0, 1);
    }
}

static void draw_storage(GRand *rand, CaseFrame *frame)
{
    frame->memory = between(rand, 0, CASE_N_MEMORIES - 1);
    frame->separate_blocks = one_in(rand, 3);
    frame->bottom_up = one_in(rand, 8);
    const int unit = 1 << 2 * between(rand, 0, 2);
    const bool padded = g_rand_boolean(rand), offset = one_in(rand, 3);
    for (int p = 0; p < GPP_MAX_PLANES; p++) {
        frame->row_padding[p] = padded ? unit * between(rand, 0, 9) : 0;
        frame->lead[p] = offset ? unit * between(rand, 0, 9) : 0;
    }
}

/* From one code wide to past the highest code. Noise mostly misses a narrow one. */
static void draw_window(GRand *rand, int bits, GppColor *color)
{
    const int top = (1 << bits) - 1, width = between(rand, 1, 1 << between(rand, 0, 2 * bits) / 2);
    color->window_low = between(rand, 0, one_in(rand, 20) ? top : top / 2);
    color->window_high = MIN(color->window_low + (one_in(rand, 2) ? width : top / 2), UINT16_MAX);
}

static void draw_content(GRand *rand, CaseFrame *frame)
{
    static const char *const common[] = {"NV12", "I420", "RGB", "BGRx"};
    static const RefPattern patterns[] = {
        REF_PATTERN_NOISE,    REF_PATTERN_NOISE,    REF_PATTERN_NOISE,   REF_PATTERN_NOISE,
        REF_PATTERN_EXTREMES, REF_PATTERN_EXTREMES, REF_PATTERN_STRIPES, REF_PATTERN_FLAT};
    frame->format = one_in(rand, 3) ? PICK(rand, common)
                                    : ref_formats[between(rand, 0, ref_n_kernel_formats - 1)].name;
    frame->pattern = PICK(rand, patterns);
    frame->color.matrix = between(rand, GPP_MATRIX_BT601, GPP_MATRIX_SMPTE240M);
    frame->color.full_range = one_in(rand, 3);
    frame->color.cosited_x = !one_in(rand, 3);
    frame->color.cosited_y = one_in(rand, 3);
    frame->color.limited_gray = g_rand_boolean(rand);
    if (g_rand_boolean(rand))
        draw_window(rand, ref_format_find(frame->format)->bits, &frame->color);
    frame->color.tone_map = one_in(rand, 6);
    frame->color.transfer = between(rand, GPP_TRANSFER_SDR, GPP_TRANSFER_HLG);
    frame->color.primaries = between(rand, GPP_PRIMARIES_BT709, GPP_PRIMARIES_DCI_P3);
}

/* Either an exact ratio to the output, as fast paths want, or any size. */
static GppRect draw_source_size(GRand *rand, const Case *c, GppOrientation orientation)
{
    static const double ratios[] = {1, 1, 2, 2, 2, 3, 3, 4, 1.5, 0.5};
    GppRect size = {0};
    if (g_rand_boolean(rand)) {
        const bool transposed = gpp_orientation_flips(orientation).transpose;
        const double across = PICK(rand, ratios);
        const double down = one_in(rand, 5) ? PICK(rand, ratios) : across;
        size.width = (int)ceil((transposed ? c->height : c->width) * across);
        size.height = (int)ceil((transposed ? c->width : c->height) * down);
    } else {
        const int long_axis = between(rand, 0, 9);
        size.width = draw_size(rand, long_axis == 0 ? 3000 : long_axis == 1 ? 16 : 320);
        size.height = draw_size(rand, long_axis == 1 ? 3000 : long_axis == 0 ? 16 : 120);
    }
    return size;
}

static CaseSlot draw_slot(GRand *rand, int frame)
{
    static const double aspects[] = {16.0 / 11, 10.0 / 11, 2, 0.5, 1.0 / 37, 41};
    CaseSlot slot = {.frame = frame};
    slot.pixel_aspect = one_in(rand, 6) ? PICK(rand, aspects) : 1;
    if (one_in(rand, 3))
        slot.orientation = between(rand, GPP_ORIENTATION_90R, GPP_ORIENTATION_UR_LL);
    return slot;
}

/* Adds a frame, and the slot that it is sized for. */
static void draw_frame(GRand *rand, Case *c)
{
    CaseSlot *slot = &c->slots[c->n_slots++];
    *slot = draw_slot(rand, c->n_frames);
    slot->crop = draw_source_size(rand, c, slot->orientation);

    const int margin = one_in(rand, 3) ? 9 : 0;
    slot->crop.x = between(rand, 0, margin);
    slot->crop.y = between(rand, 0, margin);
    CaseFrame *frame = &c->frames[c->n_frames++];
    frame->width = slot->crop.x + slot->crop.width + between(rand, 0, margin);
    frame->height = slot->crop.y + slot->crop.height + between(rand, 0, margin);
    draw_content(rand, frame);
    draw_storage(rand, frame);
}

GppRect case_draw_crop(GRand *rand, int width, int height)
{
    GppRect crop;
    crop.x = between(rand, 0, width - 1);
    crop.y = between(rand, 0, height - 1);
    crop.width = between(rand, 1, width - crop.x);
    crop.height = between(rand, 1, height - crop.y);
    return crop;
}

/* Adds an empty slot or another crop of a frame, anywhere in the list. */
static void draw_region(GRand *rand, Case *c)
{
    const int frame = c->n_frames && !one_in(rand, 4) ? between(rand, 0, c->n_frames - 1) : -1;
    CaseSlot slot = draw_slot(rand, frame);
    if (frame >= 0)
        slot.crop = case_draw_crop(rand, c->frames[frame].width, c->frames[frame].height);
    const int position = between(rand, 0, c->n_slots);
    c->slots[c->n_slots++] = c->slots[position];
    c->slots[position] = slot;
}

Case *case_draw(uint32_t seed, uint32_t number)
{
    g_autoptr(GRand) rand = g_rand_new_with_seed_array((guint32[]){seed, number}, 2);
    Case *c = g_new0(Case, 1);
    c->name = "drawn";
    c->picture_seed = g_rand_int(rand);

    const int shape = between(rand, 0, 15);
    c->width = draw_size(rand, shape == 0 ? 1200 : shape == 1 ? 24 : 144);
    c->height = draw_size(rand, shape == 0 ? 8 : shape == 1 ? 300 : 48);
    draw_scaling(rand, c);
    c->values = draw_values(rand);
    draw_target(rand, c);

    const bool batch = one_in(rand, 4);
    for (int n = batch ? between(rand, 0, CASE_MAX_FRAMES) : 1; n > 0; n--)
        draw_frame(rand, c);
    for (int n = batch ? between(rand, 1, 5) : 0; n > 0; n--)
        draw_region(rand, c);
    return c;
}
