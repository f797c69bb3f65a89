/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "lib/settings/config/huggingface-geometry.h"

#include <math.h>

enum {
    CONVNEXT_UNCROPPED_SIDE = 384, /* from this size up, ConvNeXt stretches instead */
    DETR_LONGEST_EDGE = 1333,
};

/* The steps in the order that they run. One that is off is all zero. */
typedef struct Steps {
    GppHfSize resize, crop, pad;
} Steps;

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

static int32_t before_crop(const GppSection *keys, int32_t side, double default_kept)
{
    const double kept = gpp_section_number(keys, "crop_pct", 0.1, 10, default_kept);
    return gpp_section_check_side(keys, "crop_pct", floor(side / kept));
}

static void adjust_convnext(const GppSection *keys, Steps *steps)
{
    const int32_t side = steps->resize.shortest_edge;
    if (!side) {
        gpp_section_refuse(keys, "size", "this class needs a shortest_edge");
    } else if (side >= CONVNEXT_UNCROPPED_SIDE) {
        steps->resize = square(side);
    } else {
        steps->resize = (GppHfSize){.shortest_edge = before_crop(keys, side, 0.875)};
        steps->crop = square(side);
    }
}

static GppHfSize poolformer_size(const GppSection *keys, GppHfSize size)
{
    if (size.width != size.height)
        return (GppHfSize){.width = before_crop(keys, size.width, 0.9),
                           .height = before_crop(keys, size.height, 0.9)};
    return (GppHfSize){.shortest_edge =
                           before_crop(keys, MAX(size.shortest_edge, size.width), 0.9)};
}

/* DPT's `size` is a target that the output only comes near. */
static void adjust_dpt(const GppSection *keys, GppHfSize *size, GppModelInput *input)
{
    const int32_t multiple = gpp_section_integer(keys, "ensure_multiple_of", 1, GPP_MAX_SIDE, 1);
    if (!size->width) {
        gpp_section_refuse(keys, "size", "this class needs a height and a width");
    } else if (gpp_section_flag(keys, "keep_aspect_ratio", false)) {
        input->size_rule = (GppSizeRule){GPP_SIZE_NEAR_BOX, size->width, size->height, multiple};
        *size = (GppHfSize){0};
    } else {
        size->width = gpp_section_check_side(keys, "size",
                                             nearbyint((double)size->width / multiple) * multiple);
        size->height = gpp_section_check_side(
            keys, "size", nearbyint((double)size->height / multiple) * multiple);
    }
}

static void adjust_detr(const GppSection *keys, GppHfSize *size)
{
    const GppNode *node = gpp_section_node(keys, "size");
    if (node && !node->children)
        size->longest_edge =
            gpp_section_integer(keys, "max_size", 1, GPP_MAX_SIDE, DETR_LONGEST_EDGE);
}

static void read_resize(const GppSection *keys, const GppHfClass *class, Steps *steps,
                        GppModelInput *input)
{
    GppHfSize *size = &steps->resize;
    const bool to_square = class->family != GPP_HF_DETR &&
                           gpp_section_flag(keys, "default_to_square", !class->integer_is_edge);
    *size = read_size(keys, "size", !to_square, class->size);
    if ((class->family == GPP_HF_SAM) != (size->longest_edge && !size->shortest_edge))
        gpp_section_refuse(keys, "size",
                           "longest_edge alone is the size of SAM, and of no other class");

    if (class->family == GPP_HF_CLIP && gpp_section_flag(keys, "use_square_size", false))
        *size = square(class->size.shortest_edge);
    else if (class->family == GPP_HF_CONVNEXT)
        adjust_convnext(keys, steps);
    else if (class->family == GPP_HF_DETR)
        adjust_detr(keys, size);
    else if (class->family == GPP_HF_DPT)
        adjust_dpt(keys, size, input);
    else if (class->family == GPP_HF_LEVIT && size->shortest_edge)
        *size = (GppHfSize){.shortest_edge = gpp_section_check_side(
                                keys, "size", floor(256.0 / 224 * size->shortest_edge))};
    else if (class->family == GPP_HF_POOLFORMER)
        *size = poolformer_size(keys, *size);
    else if (class->family == GPP_HF_RT_DETR && size->shortest_edge && !size->longest_edge)
        gpp_section_refuse(keys, "size", "this class needs a height and a width, or both edges");
}

static GppMethod read_method(const GppSection *keys, GppMethod fallback)
{
    /* Pillow's numbers. */
    static const GppMethod methods[] = {GPP_METHOD_NEAREST, GPP_METHOD_LANCZOS, GPP_METHOD_BILINEAR,
                                        GPP_METHOD_BICUBIC};
    const int resample = gpp_section_integer(keys, "resample", 0, 5, -1);
    if (resample >= (int)G_N_ELEMENTS(methods))
        gpp_section_refuse(keys, "resample",
                           "Pillow's box and Hamming filters are not supported; the choices are 0 "
                           "(nearest), 1 (Lanczos), 2 (bilinear), 3 (bicubic)");
    return resample >= 0 && resample < (int)G_N_ELEMENTS(methods) ? methods[resample] : fallback;
}

/* False if the resize is no fit: there is none, or it is bounded by both edges. */
static bool fit_of(GppHfSize size, GppScaling *scaling)
{
    if (size.shortest_edge && size.longest_edge)
        return false;
    const int32_t edge = size.shortest_edge + size.longest_edge;
    scaling->fit_width = size.width + size.max_width + edge;
    scaling->fit_height = size.height + size.max_height + edge;
    scaling->fit = size.width           ? GPP_FIT_STRETCH
                   : size.shortest_edge ? GPP_FIT_CROP
                                        : GPP_FIT_LETTERBOX;
    scaling->rounding = size.longest_edge ? GPP_ROUNDING_HALF_UP : GPP_ROUNDING_DOWN;
    return scaling->fit_width;
}

static void place_in_frame(const GppSection *keys, const Steps *steps, GppModelInput *input)
{
    const bool padded = !steps->crop.width;
    const GppHfSize frame = padded ? steps->pad : steps->crop;
    GppScaling *scaling = &input->scaling;
    if (!fit_of(steps->resize, scaling))
        gpp_section_refuse(keys, padded ? "pad_size" : "do_center_crop",
                           "this needs do_resize, with a size that is a box or a single edge");
    if (padded && (scaling->fit == GPP_FIT_CROP || scaling->fit_width > frame.width ||
                   scaling->fit_height > frame.height))
        gpp_section_refuse(keys, "pad_size", "the resized picture can be larger than this");
    if (steps->pad.width && (steps->pad.width != frame.width || steps->pad.height != frame.height))
        gpp_section_refuse(keys, "pad_size", "padding after a centre crop is not supported");

    input->width = frame.width;
    input->height = frame.height;
    /* A crop pads with black pixels; padding comes after normalisation, and is 0. */
    scaling->anchor = padded ? GPP_ANCHOR_TOP_LEFT : GPP_ANCHOR_CENTER;
    input->values.pad_with_mean = padded;
}

static void take_resized_size(GppHfSize size, const GppHfClass *class, GppModelInput *input)
{
    input->width = size.width;
    input->height = size.height;
    input->shortest_edge = size.shortest_edge;
    input->longest_edge = size.longest_edge;
    if (size.max_width)
        input->size_rule = (GppSizeRule){GPP_SIZE_WITHIN_BOX, size.max_width, size.max_height};
    else if (size.shortest_edge)
        input->size_rule.multiple = class->size_multiple;
}

void gpp_read_hf_geometry(const GppSection *keys, const GppHfClass *class, unsigned steps,
                          GppModelInput *input)
{
    Steps sizes = {0};
    if (gpp_section_flag(keys, "do_resize", true))
        read_resize(keys, class, &sizes, input);
    if (steps & GPP_HF_CROP) {
        sizes.crop = read_frame(keys, "crop_size", class->crop_side);
        if (!sizes.crop.width)
            gpp_section_refuse(keys, "do_center_crop", "there is no crop_size");
    }
    /* With no pad_size, a picture is padded to the largest of its batch: itself. */
    if (steps & GPP_HF_PAD)
        sizes.pad = read_frame(keys, "pad_size", class->pad_side);

    input->scaling =
        (GppScaling){.method = read_method(keys, class->method), .antialias = !class->no_antialias};
    gpp_fill_channels(input->values.pad_color, 0);
    input->values.pad_with_mean = false;
    if (sizes.crop.width || sizes.pad.width)
        place_in_frame(keys, &sizes, input);
    else
        take_resized_size(sizes.resize, class, input);
}
