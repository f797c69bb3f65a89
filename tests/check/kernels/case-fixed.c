/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Cases that chance would seldom or never draw. */
#include "tests/check/kernels/case.h"

static const GppScaling filters[] = {
    {.method = GPP_METHOD_NEAREST},
    {.method = GPP_METHOD_BILINEAR},
    {.method = GPP_METHOD_BICUBIC},
    {.method = GPP_METHOD_BILINEAR, .antialias = true},
    {.method = GPP_METHOD_BICUBIC, .antialias = true},
    {.method = GPP_METHOD_LANCZOS},
    {.method = GPP_METHOD_AREA},
};

/* Noise, stretched bilinearly to planar float32, until the caller says otherwise. */
static Case *add(GPtrArray *list, const char *name, const char *format, int source_width,
                 int source_height, int width, int height)
{
    Case *c = g_new0(Case, 1);
    c->name = name;
    c->picture_seed = list->len;
    c->n_frames = c->n_slots = 1;
    c->frames[0] = (CaseFrame){format, source_width, source_height,
                               .color = {GPP_MATRIX_BT709, .cosited_x = true}};
    c->slots[0] = (CaseSlot){0, {0, 0, source_width, source_height}, 1};
    c->scaling.method = GPP_METHOD_BILINEAR;
    c->width = width;
    c->height = height;
    c->values = gpp_values_default(GPP_ORDER_RGB, GPP_TYPE_FLOAT32);
    g_ptr_array_add(list, c);
    return c;
}

static void split_into_regions(Case *c, int n_slots)
{
    g_autoptr(GRand) rand = g_rand_new_with_seed(c->picture_seed);
    c->n_slots = n_slots;
    for (int i = 0; i < n_slots; i++)
        c->slots[i] =
            (CaseSlot){0, case_draw_crop(rand, c->frames[0].width, c->frames[0].height), 1};
}

static void make_video(Case *c)
{
    c->values.type = GPP_TYPE_UINT8;
    c->target.interleaved = true;
}

static void add_workloads(GPtrArray *list)
{
    case_set_imagenet(&add(list, "half size", "RGB", 1920, 1080, 960, 540)->values);
    make_video(add(list, "half size video", "RGB", 1920, 1080, 960, 540));
    add(list, "half size grey", "RGB", 1920, 1080, 960, 540)->values.order = GPP_ORDER_GRAY;
    add(list, "classifier", "RGB", 1920, 1080, 224, 224)->scaling.antialias = true;
    add(list, "general ratio", "NV12", 1280, 720, 416, 416);
    split_into_regions(add(list, "regions", "NV12", 1920, 1080, 128, 256), 64);

    Case *c = add(list, "detector", "NV12", 1920, 1080, 640, 640);
    c->scaling.fit = GPP_FIT_LETTERBOX;
    for (int i = 0; i < 3; i++)
        c->values.pad_color[i] = 114;
}

static void add_halving(GPtrArray *list, const char *format, GppType type, int layout, bool odd)
{
    /* CUDA's test takes turns between four kinds of memory. */
    for (int turn = 0; turn < 4; turn++) {
        Case *c = add(list, "halving", format, 288 - odd, 45, 136 - odd, 19);
        c->n_slots = 1 + layout % 2;
        c->slots[0] = (CaseSlot){0, {16 - odd, 7, 272 - 2 * odd, 38}, 1};
        c->slots[1] = (CaseSlot){0, {0, 0, 272 - 2 * odd, 38}, 1};
        c->values = gpp_values_default(layout == 0 ? GPP_ORDER_GRAY : GPP_ORDER_BGR, type);
        c->target.interleaved = layout >= 3;
        c->target.fourth_byte = layout == 4 && type == GPP_TYPE_UINT8;
    }
}

/* Exactly half the size has code of its own, for aligned rows and for others. */
static void add_halvings(GPtrArray *list)
{
    for (int type = 0; type < GPP_N_TYPES; type++) {
        for (int layout = 0; layout < 5; layout++) {
            add_halving(list, "RGB", type, layout, false);
            add_halving(list, layout % 2 ? "xRGB" : "BGRA", type, layout, false);
            add_halving(list, (type + layout) % 2 ? "xRGB" : "BGR", type, layout, true);
        }
    }
}

static void add_every_format(GPtrArray *list, GppScaling filter)
{
    for (int i = 0; i < ref_n_kernel_formats; i++)
        add(list, "every format", ref_formats[i].name, 101, 23, 43, 10)->scaling = filter;
}

/* With padding on either axis, and large enough to be cut into parts. */
static void add_every_turn(GPtrArray *list, GppScaling filter)
{
    for (GppOrientation orientation = 0; orientation <= GPP_ORIENTATION_UR_LL; orientation++) {
        const bool wide = list->len / 8 % 2;
        Case *c = add(list, "every turn", ref_formats[list->len % ref_n_kernel_formats].name, 90,
                      131, wide ? 77 : 35, wide ? 35 : 77);
        c->scaling = filter;
        c->scaling.fit = GPP_FIT_LETTERBOX;
        c->slots[0].orientation = orientation;
    }
}

/* Limited range, and windows that are wide, narrow and partly past the highest code. The last
 * size has a filter too long for a GPU's tiles. */
static void add_gray_ranges(GPtrArray *list, GppScaling filter)
{
    static const struct {
        const char *format;
        uint16_t low, high;
    } windows[] = {
        {"GRAY8"},
        {"GRAY8", 40, 168},
        {"GRAY8", 100, 103},
        {"GRAY8", 200, 300},
        {"GRAY8", 255, 300},
        {"GRAY16_BE"},
        {"GRAY16_LE", 9000, 41769},
        {"GRAY16_BE", 20000, 50000},
        {"deep grey", 8000, 8001},
    };
    static const int sizes[][4] = {{151, 67, 64, 41}, {100, 24, 50, 12}, {16001, 3, 2, 2}};
    for (size_t w = 0; w < G_N_ELEMENTS(windows); w++) {
        for (size_t s = 0; s < G_N_ELEMENTS(sizes); s++) {
            Case *c = add(list, "grey range", windows[w].format, sizes[s][0], sizes[s][1],
                          sizes[s][2], sizes[s][3]);
            c->scaling = filter;
            c->frames[0].color = (GppColor){
                .limited_gray = true, .window_low = windows[w].low, .window_high = windows[w].high};
        }
    }
}

/* PQ, HLG, wide-gamut and plain cameras in one batch, and each of them alone. RGB at half size
 * must not take a kernel that maps no tones. */
static void add_tone_maps(GPtrArray *list, GppScaling filter)
{
    static const CaseFrame cameras[CASE_MAX_FRAMES] = {
        {"P010_10LE",
         131,
         57,
         {GPP_MATRIX_BT2020, .tone_map = true, GPP_TRANSFER_PQ, GPP_PRIMARIES_BT2020}},
        {"NV12", 131, 57, {GPP_MATRIX_BT709}},
        {"I420_10LE",
         90,
         131,
         {GPP_MATRIX_BT2020, .tone_map = true, GPP_TRANSFER_HLG, GPP_PRIMARIES_BT2020}},
        {"RGB", 600, 24, {.tone_map = true, GPP_TRANSFER_SDR, GPP_PRIMARIES_DISPLAY_P3}},
    };
    Case *batch = add(list, "HDR beside SDR", "RGB", 1, 1, 300, 12);
    batch->scaling = filter;
    batch->n_frames = batch->n_slots = CASE_MAX_FRAMES;
    for (int i = 0; i < CASE_MAX_FRAMES; i++) {
        Case *alone = add(list, "tone map", "RGB", cameras[i].width, cameras[i].height, 300, 12);
        alone->scaling = filter;
        alone->frames[0] = batch->frames[i] = cameras[i];
        batch->slots[i] = (CaseSlot){i, alone->slots[0].crop, 1};
    }
}

static void overhang(const CaseFrame *frame, CaseSlot *slot)
{
    slot->crop.x -= 2;
    slot->warp = (RefWarp){.is_warp = true, .visible = {0, 0, frame->width, frame->height}};
}

/* A GPU may describe one slot for all frames, unless one of them differs in any way. */
static void add_equal_cameras(GPtrArray *list, GppScaling filter)
{
    enum {
        ALL_EQUAL,
        ALL_WARPED,
        OTHER_FORMAT,
        OTHER_RANGE,
        OTHER_CROP,
        OTHER_ALIGNMENT,
        N_KINDS
    };
    for (int i = 0; i < 2 * N_KINDS; i++) {
        const int kind = i / 2, last = CASE_MAX_FRAMES - 1;
        Case *c = add(list, "equal cameras", i % 2 ? "RGB" : "NV12", 80, 24, 40, 20);
        c->scaling = filter;
        c->scaling.fit = GPP_FIT_LETTERBOX;
        c->n_frames = c->n_slots = CASE_MAX_FRAMES;
        if (kind == ALL_WARPED)
            overhang(c->frames, c->slots);
        for (int n = 1; n <= last; n++) {
            c->frames[n] = c->frames[0];
            c->slots[n] = c->slots[0];
            c->slots[n].frame = n;
        }
        if (kind == OTHER_FORMAT)
            c->frames[last].format = i % 2 ? "BGR" : "NV16";
        c->frames[last].color.full_range = kind == OTHER_RANGE;
        c->slots[last].crop.width -= kind == OTHER_CROP;
        c->frames[last].row_padding[!(i % 2)] = kind == OTHER_ALIGNMENT;
    }
}

/* More upright regions, and more warps, than one launch on a GPU takes. */
static void add_crowds(GPtrArray *list)
{
    for (int memory = 0; memory < CASE_N_MEMORIES; memory++) {
        Case *c = add(list, "crowd", "NV12", 90, 70, 9, 7);
        c->scaling.fit = GPP_FIT_LETTERBOX;
        c->n_frames = 2;
        c->frames[0].memory = memory;
        c->frames[1] = c->frames[0];
        split_into_regions(c, 400);
        for (int n = 0; n < c->n_slots; n++) {
            c->slots[n].frame = n % 11 == 0 || n >= 300 ? -1 : n / 150;
            if (n % 3 == 0)
                overhang(c->frames, &c->slots[n]);
        }
    }
}

/* Long filters with tiny weights, which need wide tables. */
static void add_stripes(GPtrArray *list, GppScaling filter)
{
    static const struct {
        const char *format;
        int source_width, source_height, width, height;
    } reductions[] = {
        {"RGB", 3840, 36, 224, 2},     {"NV12", 36, 2160, 2, 126},    {"NV12", 4001, 12, 19, 5},
        {"P010_10LE", 9, 4001, 9, 11}, {"GRAY16_LE", 700, 500, 3, 2}, {"ARGB64", 9001, 3, 7, 4},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(reductions); i++) {
        Case *c = add(list, "stripes", reductions[i].format, reductions[i].source_width,
                      reductions[i].source_height, reductions[i].width, reductions[i].height);
        c->scaling = filter;
        c->frames[0].pattern = REF_PATTERN_STRIPES;
    }
}

/* The widest weights on the highest codes bring sums closest to overflowing. */
static void add_largest_sums(GPtrArray *list, GppScaling filter)
{
    static const char *const formats[] = {"RGB", "Y444", "Y444_10LE"};
    for (size_t i = 0; i < 4 * G_N_ELEMENTS(formats); i++) {
        const bool tall = i % 2;
        Case *c =
            add(list, "largest sums", formats[i / 4], tall ? 2 : 16352, tall ? 16352 : 2, 1, 1);
        c->scaling = filter;
        c->frames[0].pattern = i % 4 < 2 ? REF_PATTERN_HIGHEST : REF_PATTERN_EXTREMES;
    }
}

static void add_extreme_ratios(GPtrArray *list, GppScaling filter)
{
    add(list, "longest row to a pixel", "NV12", GPP_MAX_SIDE, 2, 1, 1)->scaling = filter;
    add(list, "longest column to a pixel", "RGB", 2, GPP_MAX_SIDE, 1, 1)->scaling = filter;
    add(list, "a pixel to the longest row", "I420", 1, 1, GPP_MAX_SIDE, 1)->scaling = filter;
    add(list, "a pixel to the longest column", "BGRx", 1, 1, 1, GPP_MAX_SIDE)->scaling = filter;
    add(list, "longest rows", "YUY2", GPP_MAX_SIDE, 1, GPP_MAX_SIDE - 1, 2)->scaling = filter;

    Case *c = add(list, "a sliver of a huge picture", "NV12", GPP_MAX_SIDE, 1, 1000, 3);
    c->scaling = filter;
    c->scaling.fit = GPP_FIT_CROP;
    c->scaling.fit_height = GPP_MAX_SIDE;
}

static void add_full_batches(GPtrArray *list)
{
    split_into_regions(add(list, "most slots", "NV12", 160, 90, 9, 7), GPP_MAX_SLOTS);

    Case *c = add(list, "most slots, with tables", "RGB", 90, 60, 5, 3);
    split_into_regions(c, GPP_MAX_SLOTS);
    make_video(c);
    c->scaling = (GppScaling){GPP_FIT_LETTERBOX, .method = GPP_METHOD_BICUBIC, .antialias = true};
}

GPtrArray *case_list_fixed(void)
{
    GPtrArray *list = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < G_N_ELEMENTS(filters); i++) {
        add_every_format(list, filters[i]);
        add_every_turn(list, filters[i]);
        add_gray_ranges(list, filters[i]);
        add_tone_maps(list, filters[i]);
        add_equal_cameras(list, filters[i]);
        add_stripes(list, filters[i]);
        add_extreme_ratios(list, filters[i]);
        add_largest_sums(list, filters[i]);
    }
    for (int i = 0; i < ref_n_kernel_formats; i++)
        add(list, "every format, halved", ref_formats[i].name, 100, 24, 50, 12);
    add_halvings(list);
    add_full_batches(list);
    add_crowds(list);
    add_workloads(list);
    return list;
}

GPtrArray *case_list_large(void)
{
    GPtrArray *list = g_ptr_array_new_with_free_func(g_free);
    add(list, "8K to 4K", "NV12", 7680, 4320, 3840, 2160);
    add(list, "8K to a classifier", "P010_10LE", 7680, 4320, 224, 224)->scaling.method =
        GPP_METHOD_LANCZOS;
    make_video(add(list, "up to 8K", "RGB", 1280, 720, 7680, 4320));
    add(list, "largest frame to a pixel", "GRAY8", GPP_MAX_SIDE, GPP_MAX_SIDE, 1, 1)
        ->scaling.method = GPP_METHOD_AREA;
    /* Rows first, this has a huge picture between the passes. */
    add(list, "longest column to the longest row", "GRAY8", 2, GPP_MAX_SIDE, GPP_MAX_SIDE, 2)
        ->scaling.method = GPP_METHOD_LANCZOS;
    split_into_regions(add(list, "nearly 2 GiB", "NV12", 640, 360, 418, 418), GPP_MAX_SLOTS);
    return list;
}
