/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An image processor's resize, centre crop and padding, as one fit. */
#include <math.h>

#include "lib/settings/config/huggingface.h"

enum {
    CONVNEXT_UNCROPPED_SIDE = 384, /* from this size up, ConvNeXt stretches instead */
    DETR_LONGEST_EDGE = 1333,
    DETR_SHORTEST_EDGE = 800,
    YOLOS_MULTIPLE = 16,
    PADDLE_MULTIPLE = 32,
};

/* What has been read of a file's geometry. */
typedef struct Geometry {
    const GppSection *keys;
    const GppHfClass *class;
    GppSizeRule resize;
    GppHfSize crop, pad; /* all 0 if the step is off */
} Geometry;

static GppHfSize square(int32_t side)
{
    return (GppHfSize){.width = side, .height = side};
}

static GppHfSize read_size_object(const GppSection *keys, const char *key)
{
    const GppSection fields = gpp_section_group(keys, key);
    GppHfSize size;
    size.width = gpp_section_integer(&fields, "width", 1, GPP_MAX_SIDE, 0);
    size.height = gpp_section_integer(&fields, "height", 1, GPP_MAX_SIDE, 0);
    size.shortest_edge = gpp_section_integer(&fields, "shortest_edge", 1, GPP_MAX_SIDE, 0);
    size.longest_edge = gpp_section_integer(&fields, "longest_edge", 1, GPP_MAX_SIDE, 0);
    size.max_width = gpp_section_integer(&fields, "max_width", 1, GPP_MAX_SIDE, 0);
    size.max_height = gpp_section_integer(&fields, "max_height", 1, GPP_MAX_SIDE, 0);

    int n_given = 0;
    const char *name;
    for (guint i = 0; (name = gpp_section_key(&fields, i)); i++)
        n_given += gpp_section_node(&fields, name) != NULL;
    const bool pair = (size.width && size.height) || (size.max_width && size.max_height) ||
                      (size.shortest_edge && size.longest_edge);
    if (pair ? n_given == 2 : n_given == 1 && (size.shortest_edge || size.longest_edge))
        return size;
    gpp_section_refuse(keys, key,
                       "expected height and width, shortest_edge, longest_edge, both edges, or "
                       "max_height and max_width");
    return square(1);
}

static GppHfSize read_size(const GppSection *keys, const char *key, bool integer_is_edge,
                           GppHfSize fallback)
{
    const GppNode *node = gpp_section_node(keys, key);
    if (node && node->kind == GPP_NODE_GROUP)
        return read_size_object(keys, key);

    double sides[2];
    const int count = gpp_section_numbers(keys, key, sides, 2);
    if (!count)
        return fallback;
    const int32_t height = gpp_section_check_side(keys, key, sides[0]);
    if (count == 1 && integer_is_edge)
        return (GppHfSize){.shortest_edge = height};
    return (GppHfSize){.width = gpp_section_check_side(keys, key, sides[count - 1]),
                       .height = height};
}

static GppHfSize read_frame(const GppSection *keys, const char *key, int32_t default_side)
{
    const GppHfSize size =
        read_size(keys, key, false, square(gpp_section_null(keys, key) ? 0 : default_side));
    if (gpp_section_node(keys, key) && !size.width)
        gpp_section_refuse(keys, key, "expected a height and a width");
    return size;
}

static int32_t read_side(const GppSection *keys, const char *key, int32_t fallback)
{
    return gpp_section_integer(keys, key, 1, GPP_MAX_SIDE, fallback);
}

/* 0 where the file has null or 0. */
static int32_t read_optional_side(const GppSection *keys, const char *key, int32_t fallback)
{
    return gpp_section_null(keys, key) ? 0
                                       : gpp_section_integer(keys, key, 0, GPP_MAX_SIDE, fallback);
}

static bool is_integer(const GppSection *keys, const char *key)
{
    const GppNode *node = gpp_section_node(keys, key);
    return node && !node->children;
}

static GppHfSize read_class_size(const Geometry *g)
{
    const bool by_edge = g->class->traits & GPP_HF_INTEGER_IS_EDGE;
    const bool to_square =
        g->class->resize != GPP_HF_DETR && gpp_section_flag(g->keys, "default_to_square", !by_edge);
    /* Old files have max_size beside a `size` that has replaced it. */
    if (!is_integer(g->keys, "size"))
        gpp_section_node(g->keys, "max_size");
    return read_size(g->keys, "size", !to_square, g->class->size);
}

static void need_size(const Geometry *g, bool suits, const char *form)
{
    if (!suits)
        gpp_section_refuse(g->keys, "size", "this class needs %s", form);
}

/* The resize that all classes inherit. */
static GppSizeRule plain_rule(const Geometry *g, GppHfSize size)
{
    if (size.width)
        return (GppSizeRule){GPP_SIZE_BOX, size.width, size.height};
    if (size.max_width)
        return (GppSizeRule){GPP_SIZE_WITHIN_BOX, size.max_width, size.max_height};
    if (size.longest_edge && !size.shortest_edge)
        need_size(g, false, "more than a longest_edge");
    if (g->class->traits & GPP_HF_NO_LONGEST_EDGE)
        size.longest_edge = 0;
    if (g->class->traits & GPP_HF_NEEDS_BOX)
        need_size(g, size.longest_edge, "a height and a width, or both edges");
    return (GppSizeRule){size.shortest_edge ? GPP_SIZE_EDGES : GPP_SIZE_SOURCE,
                         .shortest_edge = size.shortest_edge, .longest_edge = size.longest_edge};
}

static GppSizeRule edge_rule(int32_t side)
{
    return (GppSizeRule){GPP_SIZE_EDGES, .shortest_edge = side};
}

static int32_t before_crop(const GppSection *keys, int32_t side, double default_kept)
{
    const double kept = gpp_section_number(keys, "crop_pct", 0.1, 10, default_kept);
    return gpp_section_check_side(keys, "crop_pct", floor(side / kept));
}

/* One function for each GppHfResize. */

static GppSizeRule resize_by_size(Geometry *g)
{
    return plain_rule(g, read_class_size(g));
}

static GppSizeRule resize_clip(Geometry *g)
{
    const bool squares = gpp_section_flag(g->keys, "use_square_size", false);
    return squares ? plain_rule(g, square(g->class->size.shortest_edge)) : resize_by_size(g);
}

static GppSizeRule resize_detr(Geometry *g)
{
    GppHfSize size = read_class_size(g);
    if (is_integer(g->keys, "size") || !gpp_section_node(g->keys, "size"))
        size.longest_edge = read_side(g->keys, "max_size", DETR_LONGEST_EDGE);
    GppSizeRule rule = plain_rule(g, size);
    if (g->class->rule.kind == GPP_SIZE_YOLOS && rule.kind == GPP_SIZE_EDGES) {
        rule.kind = GPP_SIZE_YOLOS;
        rule.multiple = YOLOS_MULTIPLE;
        rule.multiple_rounding = GPP_ROUNDING_DOWN;
    }
    return rule;
}

static GppSizeRule resize_convnext(Geometry *g)
{
    const int32_t side = read_class_size(g).shortest_edge;
    need_size(g, side, "a shortest_edge");
    gpp_section_node(g->keys, "crop_pct");
    if (side >= CONVNEXT_UNCROPPED_SIDE)
        return plain_rule(g, square(side));
    g->crop = square(side);
    return edge_rule(before_crop(g->keys, side, 0.875));
}

static GppSizeRule resize_poolformer(Geometry *g)
{
    const GppHfSize size = read_class_size(g);
    if (size.width == size.height)
        return edge_rule(before_crop(g->keys, MAX(size.shortest_edge, size.width), 0.9));
    return (GppSizeRule){GPP_SIZE_BOX, before_crop(g->keys, size.width, 0.9),
                         before_crop(g->keys, size.height, 0.9)};
}

static GppSizeRule resize_levit(Geometry *g)
{
    const GppHfSize size = read_class_size(g);
    if (!size.shortest_edge)
        return plain_rule(g, size);
    return edge_rule(
        gpp_section_check_side(g->keys, "size", floor(256.0 / 224 * size.shortest_edge)));
}

static GppSizeRule resize_vjepa2(Geometry *g)
{
    const int32_t side = read_frame(g->keys, "crop_size", g->class->crop_side).height;
    return edge_rule(gpp_section_check_side(g->keys, "crop_size", floor(side * 256.0 / 224)));
}

/* DPT's `size` is a target that the output only comes near. */
static GppSizeRule resize_dpt(Geometry *g)
{
    const GppSizeRule *usual = &g->class->rule;
    const GppHfSize size = read_class_size(g);
    need_size(g, size.width, "a height and a width");
    const bool keeps =
        gpp_section_flag(g->keys, "keep_aspect_ratio", usual->kind == GPP_SIZE_NEAR_BOX);
    return (GppSizeRule){keeps ? GPP_SIZE_NEAR_BOX : GPP_SIZE_BOX, size.width, size.height,
                         .multiple =
                             read_side(g->keys, "ensure_multiple_of", MAX(usual->multiple, 1))};
}

static GppSizeRule resize_idefics(Geometry *g)
{
    const int32_t side = read_side(g->keys, "image_size", 0);
    return side ? plain_rule(g, square(side)) : resize_by_size(g);
}

static GppSizeRule resize_idefics2(Geometry *g)
{
    GppSizeRule rule = resize_by_size(g);
    need_size(g, rule.kind == GPP_SIZE_BOX || rule.longest_edge,
              "a height and a width, or both edges");
    if (rule.kind == GPP_SIZE_EDGES)
        rule.kind = GPP_SIZE_IDEFICS2;
    return rule;
}

static GppSizeRule resize_vilt(Geometry *g)
{
    const int32_t side = read_class_size(g).shortest_edge;
    need_size(g, side, "a shortest_edge");
    return (GppSizeRule){GPP_SIZE_VILT, .shortest_edge = side,
                         .longest_edge =
                             (int32_t)((double)DETR_LONGEST_EDGE / DETR_SHORTEST_EDGE * side)};
}

static GppSizeRule resize_long_edge(Geometry *g)
{
    const GppHfSize size = read_class_size(g);
    GppSizeRule rule = g->class->rule;
    if (g->class->size.longest_edge)
        need_size(g, size.longest_edge && !size.shortest_edge, "a longest_edge alone");
    else
        need_size(g, size.width && size.width == size.height, "a square");
    rule.longest_edge = MAX(size.longest_edge, size.width);
    if (rule.shortest_edge)
        rule.shortest_edge = gpp_section_integer(g->keys, "min_size", 0, rule.longest_edge,
                                                 MIN(rule.shortest_edge, rule.longest_edge));
    return rule;
}

static GppSizeRule resize_aria(Geometry *g)
{
    const int32_t side = read_side(g->keys, "max_image_size", 980);
    return (GppSizeRule){
        GPP_SIZE_LONG_EDGE, .longest_edge = side, .rounding = GPP_ROUNDING_DOWN,
        .shortest_edge = gpp_section_integer(g->keys, "min_image_size", 0, side, MIN(side, 336))};
}

static GppSizeRule resize_pixtral(Geometry *g)
{
    const GppHfSize size = read_class_size(g), patch = read_frame(g->keys, "patch_size", 16);
    const GppHfSize box = size.longest_edge ? square(size.longest_edge) : size;
    need_size(g, box.width, "a longest_edge, or a height and a width");
    if (!patch.width || patch.width != patch.height)
        gpp_section_refuse(g->keys, "patch_size", "only square patches are supported");
    return (GppSizeRule){GPP_SIZE_PIXTRAL, box.width, box.height, .multiple = patch.width,
                         .multiple_rounding = GPP_ROUNDING_UP};
}

static GppSizeRule resize_source(Geometry *g)
{
    return (GppSizeRule){GPP_SIZE_SOURCE};
}

static int32_t read_pixels(const GppSection *keys, const char *key, int32_t fallback)
{
    return gpp_section_integer(keys, key, 1, INT32_MAX, fallback);
}

/* The multiple of a class that gives patches follows from them. */
static GppSizeRule resize_budget(Geometry *g)
{
    const GppHfClass *class = g->class;
    GppSizeRule rule = class->rule;
    const GppSection size = class->traits & GPP_HF_ONLY_PIXEL_KEYS
                                ? (GppSection){.error = g->keys->error}
                                : gpp_section_group(g->keys, "size");
    rule.min_pixels = read_pixels(&size, "shortest_edge", read_pixels(&size, "min_pixels", 0));
    rule.max_pixels = read_pixels(&size, "longest_edge", read_pixels(&size, "max_pixels", 0));
    if (!size.node) {
        rule.min_pixels = class->size.shortest_edge;
        rule.max_pixels = class->size.longest_edge;
    }
    if (class->traits & GPP_HF_PIXEL_KEYS) {
        rule.min_pixels = read_pixels(g->keys, "min_pixels", rule.min_pixels);
        rule.max_pixels = read_pixels(g->keys, "max_pixels", rule.max_pixels);
    }
    need_size(g, rule.min_pixels && rule.max_pixels,
              "the least and the most pixels, as its two edges");
    if (rule.multiple)
        rule.multiple = read_side(g->keys, "spatial_factor", rule.multiple);
    return rule;
}

static GppSizeRule resize_pp_short(Geometry *g)
{
    GppSizeRule rule = edge_rule(read_optional_side(g->keys, "resize_short", 256));
    rule.kind = GPP_SIZE_SHORT_EDGE;
    return rule.shortest_edge ? rule : resize_by_size(g);
}

static GppSizeRule resize_pp_limit(Geometry *g)
{
    static const char *const limits[] = {"max", "min", "resize_long", NULL};
    static const GppSizeKind kinds[] = {GPP_SIZE_SHRINK, GPP_SIZE_GROW, GPP_SIZE_WITHIN_BOX};
    const GppSizeKind kind = kinds[gpp_section_choice(g->keys, "limit_type", limits, 0)];
    const int32_t side = read_side(g->keys, "limit_side_len", 960);
    const int32_t most = read_optional_side(g->keys, "max_side_limit", 4000);
    if (kind == GPP_SIZE_GROW)
        return (GppSizeRule){kind, .shortest_edge = side, .longest_edge = most,
                             .multiple = PADDLE_MULTIPLE};
    if (most && most < side)
        gpp_section_refuse(g->keys, "max_side_limit", "it must not be below limit_side_len");
    return (GppSizeRule){kind, side, side, .multiple = PADDLE_MULTIPLE};
}

static GppSizeRule (*const resizes[])(Geometry *g) = {
    [GPP_HF_SIZE] = resize_by_size,
    [GPP_HF_CLIP] = resize_clip,
    [GPP_HF_DETR] = resize_detr,
    [GPP_HF_CONVNEXT] = resize_convnext,
    [GPP_HF_POOLFORMER] = resize_poolformer,
    [GPP_HF_LEVIT] = resize_levit,
    [GPP_HF_VJEPA2] = resize_vjepa2,
    [GPP_HF_DPT] = resize_dpt,
    [GPP_HF_IDEFICS] = resize_idefics,
    [GPP_HF_IDEFICS2] = resize_idefics2,
    [GPP_HF_VILT] = resize_vilt,
    [GPP_HF_LONG_EDGE] = resize_long_edge,
    [GPP_HF_ARIA] = resize_aria,
    [GPP_HF_PIXTRAL] = resize_pixtral,
    [GPP_HF_SOURCE] = resize_source,
    [GPP_HF_BUDGET] = resize_budget,
    [GPP_HF_PP_SHORT] = resize_pp_short,
    [GPP_HF_PP_LIMIT] = resize_pp_limit,
    [GPP_HF_PP_LINE] = resize_by_size,
};

static void read_size_divisor(Geometry *g)
{
    const GppSizeRule *usual = &g->class->rule;
    if (usual->kind != GPP_SIZE_NONE || !usual->multiple)
        return;
    g->resize.multiple = read_optional_side(g->keys, "size_divisor", usual->multiple);
    g->resize.multiple_rounding = usual->multiple_rounding;
    if (read_optional_side(g->keys, "size_divisibility", g->resize.multiple) != g->resize.multiple)
        gpp_section_refuse(g->keys, "size_divisibility",
                           "transformers 5 ignores this old key; rename it to size_divisor");
}

static void read_patches(Geometry *g, GppModelInput *input)
{
    const GppHfClass *class = g->class;
    const GppPatches patches = {read_side(g->keys, "patch_size", class->patches.size),
                                read_side(g->keys, "merge_size", class->patches.merge),
                                gpp_section_integer(g->keys, "temporal_patch_size", 1,
                                                    GPP_MAX_SLOTS, class->patches.frames)};
    gpp_section_integer(g->keys, "patch_expand_factor", 1, 1, 1);
    g->resize.multiple =
        gpp_section_check_side(g->keys, "merge_size", patches.size * patches.merge);
    if (class->traits & GPP_HF_BUDGET_SPANS_TIME)
        g->resize.budget_frames = patches.frames;
    input->budget_spans_clip = g->resize.budget_frames && (class->traits & GPP_HF_VIDEO);
    input->patches = patches;
    input->layout = GPP_LAYOUT_PATCHES;
    if (class->traits & GPP_HF_PLAIN_PATCH_ROWS)
        input->patches.merge = 1;
}

static void read_resize(Geometry *g, GppModelInput *input)
{
    /* A resize that is off is read too, so that its keys do not count as unknown steps. */
    g->resize = resizes[g->class->resize](g);
    read_size_divisor(g);
    if (g->class->patches.size)
        read_patches(g, input);
    if (g->resize.kind == GPP_SIZE_BOX) {
        const GppExtent box = gpp_size_by_rule(&g->resize, (GppExtent){1, 1});
        g->resize = (GppSizeRule){GPP_SIZE_BOX, gpp_section_check_side(g->keys, "size", box.width),
                                  gpp_section_check_side(g->keys, "size", box.height)};
    }
    if (!gpp_section_flag(g->keys, "do_resize", !(g->class->traits & GPP_HF_NO_RESIZE))) {
        g->resize = (GppSizeRule){GPP_SIZE_SOURCE};
        g->crop = (GppHfSize){0};
    }
}

static GppMethod read_method(const GppSection *keys, const GppHfClass *class)
{
    if (class->traits & GPP_HF_OWN_FILTER)
        return class->method;

    /* Pillow's numbers. */
    static const GppMethod methods[] = {GPP_METHOD_NEAREST, GPP_METHOD_LANCZOS, GPP_METHOD_BILINEAR,
                                        GPP_METHOD_BICUBIC};
    const int resample = gpp_section_integer(keys, "resample", 0, 5, -1);
    if (resample >= (int)G_N_ELEMENTS(methods))
        gpp_section_refuse(keys, "resample",
                           "Pillow's box and Hamming filters are not supported; the choices are 0 "
                           "(nearest), 1 (Lanczos), 2 (bilinear), 3 (bicubic)");
    /* Without antialiasing we clamp once, as OpenCV does, and PyTorch after each axis. */
    if ((class->traits & (GPP_HF_UNCLAMPED | GPP_HF_NO_ANTIALIAS)) &&
        (resample == 1 || resample == 3) && methods[resample] != class->method)
        gpp_section_refuse(keys, "resample",
                           "this class treats the filter's overshoot in its own way; use 0 or 2");
    return resample >= 0 && resample < (int)G_N_ELEMENTS(methods) ? methods[resample]
                                                                  : class->method;
}

static void read_crop(Geometry *g)
{
    /* BridgeTower's square is given as an edge. */
    g->crop = g->class->resize == GPP_HF_VILT
                  ? square(read_size(g->keys, "crop_size", true,
                                     (GppHfSize){.shortest_edge = g->class->crop_side})
                               .shortest_edge)
                  : read_frame(g->keys, "crop_size", g->class->crop_side);
    if (!g->crop.width)
        gpp_section_refuse(g->keys, "do_center_crop", "there is no crop_size");
    if ((g->class->traits & GPP_HF_NO_BORDER) &&
        (g->crop.width > MAX(g->resize.box_width, g->resize.shortest_edge) ||
         g->crop.height > MAX(g->resize.box_height, g->resize.shortest_edge)))
        gpp_section_refuse(g->keys, "crop_size", "this class needs a picture that is no smaller");
}

/* The largest picture that the resize can give; 0 where it has no bound. */
static GppHfSize largest_picture(const GppSizeRule *rule)
{
    const GppHfSize size = rule->kind == GPP_SIZE_NEAR_BOX ? square(0)
                           : rule->box_width ? (GppHfSize){rule->box_width, rule->box_height}
                                             : square(rule->longest_edge);
    if (!size.width)
        return size;
    return (GppHfSize){
        (int32_t)gpp_round_to_multiple(size.width, rule->multiple, rule->multiple_rounding),
        (int32_t)gpp_round_to_multiple(size.height, rule->multiple, rule->multiple_rounding)};
}

/* Padding to a multiple leaves the output's size to follow the picture's. */
static void pad_to_multiple(Geometry *g, GppModelInput *input)
{
    const int32_t divisor = read_optional_side(g->keys, "size_divisor", g->class->rule.multiple);
    if (!divisor || (g->resize.multiple && g->resize.multiple % divisor == 0))
        return;
    if (g->resize.kind == GPP_SIZE_NEAR_BOX || g->crop.width)
        gpp_section_refuse(g->keys, "do_pad",
                           "padding after a crop, or after keep_aspect_ratio, is not supported");

    input->values.pad_with_mean = true;
    if (g->resize.kind == GPP_SIZE_SOURCE)
        input->scaling.rule = g->resize;
    GppSizeRule padded = g->resize;
    padded.multiple = divisor;
    padded.multiple_rounding = GPP_ROUNDING_UP;
    g->pad = largest_picture(&padded);
    if (g->pad.width)
        gpp_section_check_side(g->keys, "size_divisor", MAX(g->pad.width, g->pad.height));
    else
        g->resize = padded;
}

static void pad_with_mean_level(const Geometry *g, GppModelInput *input)
{
    GppStatistics statistics = *g->class->statistics;
    gpp_section_channels(g->keys, "image_mean", 3, statistics.mean);
    for (int c = 0; c < 3; c++)
        input->values.pad_color[c] = floor(255 * CLAMP(statistics.mean[c], 0, 1));
}

static void read_padding(Geometry *g, GppModelInput *input)
{
    const GppHfPadding padding = g->class->padding;
    if (padding == GPP_HF_PAD_TO_BATCH)
        return;
    if (padding == GPP_HF_PAD_TO_MULTIPLE) {
        pad_to_multiple(g, input);
        return;
    }

    /* With no pad_size, a picture is padded to the largest of its batch: itself. */
    const bool to_size = padding == GPP_HF_PAD_TO_SIZE;
    g->pad =
        to_size ? read_frame(g->keys, "pad_size", g->class->pad_side) : largest_picture(&g->resize);
    if (!to_size && (!g->pad.width || (g->resize.kind == GPP_SIZE_EDGES &&
                                       g->resize.shortest_edge != g->resize.longest_edge)))
        gpp_section_refuse(g->keys, "do_pad",
                           "this needs do_resize, with a box or two equal edges");
    if (g->crop.width || !g->pad.width)
        return;

    input->values.pad_with_mean = to_size;
    if (to_size || padding == GPP_HF_PAD_BLACK)
        input->scaling.anchor = GPP_ANCHOR_TOP_LEFT;
    if (padding == GPP_HF_PAD_BLACK_AROUND)
        g->resize.kind = GPP_SIZE_WITHIN_BOX;
    if (padding == GPP_HF_PAD_MEAN_AROUND)
        pad_with_mean_level(g, input);

    const GppHfSize largest = largest_picture(&g->resize);
    if (!largest.width || largest.width > g->pad.width || largest.height > g->pad.height)
        gpp_section_refuse(g->keys, "pad_size", "the resized picture can be larger than this");
}

/* The fit that is nearest to the rule. The rule stays with it unless they give the same sizes. */
static void set_fit(const GppSizeRule *rule, bool padded, GppScaling *scaling)
{
    const bool covers = !padded && rule->shortest_edge && rule->kind != GPP_SIZE_LONG_EDGE;
    const int32_t edge = covers ? rule->shortest_edge : rule->longest_edge;
    scaling->fit_width = rule->box_width ? rule->box_width : edge;
    scaling->fit_height = rule->box_height ? rule->box_height : edge;
    scaling->fit = rule->kind == GPP_SIZE_BOX ? GPP_FIT_STRETCH
                   : covers                   ? GPP_FIT_CROP
                                              : GPP_FIT_LETTERBOX;
    scaling->rounding = rule->kind == GPP_SIZE_LONG_EDGE ? rule->rounding : GPP_ROUNDING_DOWN;

    const bool is_fit = rule->kind == GPP_SIZE_BOX || rule->kind == GPP_SIZE_WITHIN_BOX ||
                        (rule->kind == GPP_SIZE_EDGES && !rule->longest_edge) ||
                        (rule->kind == GPP_SIZE_LONG_EDGE && !rule->shortest_edge &&
                         rule->rounding != GPP_ROUNDING_DOWN);
    if (!is_fit || rule->multiple > 1)
        scaling->rule = *rule;
}

/* A line narrower than `size` is rounded up and padded. A wider one is rounded down. */
static void read_line(const Geometry *g, unsigned steps, GppModelInput *input)
{
    const GppHfSize pad = read_size(g->keys, "pad_size", false, g->class->size);
    if (!(steps & GPP_HF_PAD) || g->resize.kind != GPP_SIZE_BOX ||
        pad.width != g->resize.box_width || pad.height != g->resize.box_height)
        gpp_section_refuse(g->keys, "pad_size",
                           "this class needs do_resize and do_pad, to one size");
    input->width = pad.width;
    input->height = pad.height;
    input->size_rule.longest_edge = gpp_section_integer(g->keys, "max_image_width", pad.width,
                                                        GPP_MAX_SIDE, MAX(pad.width, 3200));
    input->rounds_width_down = input->values.pad_with_mean = true;
    input->scaling.fit = GPP_FIT_HEIGHT;
    input->scaling.rounding = GPP_ROUNDING_UP;
    input->scaling.anchor = GPP_ANCHOR_TOP_LEFT;
}

void gpp_read_hf_geometry(const GppSection *keys, const GppHfClass *class, unsigned steps,
                          GppModelInput *input)
{
    input->scaling = (GppScaling){.method = read_method(keys, class),
                                  .antialias = !(class->traits & GPP_HF_NO_ANTIALIAS)};
    input->size_rule = (GppSizeRule){0};
    gpp_fill_channels(input->values.pad_color, 0);
    input->values.pad_with_mean = false;

    Geometry g = {keys, class};
    read_resize(&g, input);
    if (class->resize == GPP_HF_PP_LINE) {
        read_line(&g, steps, input);
        return;
    }
    if (steps & GPP_HF_CROP)
        read_crop(&g);
    if (class->padding == GPP_HF_PAD_TO_MULTIPLE)
        gpp_section_node(keys, "size_divisor");
    if ((steps & GPP_HF_PAD) || (class->traits & GPP_HF_ALWAYS_PADS))
        read_padding(&g, input);
    if (g.crop.width && g.pad.width &&
        (g.pad.width != g.crop.width || g.pad.height != g.crop.height))
        gpp_section_refuse(keys, "pad_size", "padding with a centre crop is not supported");

    const GppHfSize frame = g.crop.width ? g.crop : g.pad;
    if (frame.width)
        set_fit(&g.resize, !g.crop.width, &input->scaling);
    else if (g.resize.kind != GPP_SIZE_BOX)
        input->size_rule = g.resize;
    const bool fills_box = !frame.width && g.resize.kind == GPP_SIZE_BOX;
    input->width = fills_box ? g.resize.box_width : frame.width;
    input->height = fills_box ? g.resize.box_height : frame.height;
}
