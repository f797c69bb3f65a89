/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* timm's config.json, read as timm.data.create_transform() does for evaluation. */
#include <math.h>

#include "lib/settings/config/readers.h"

typedef enum CropMode {
    CROP_CENTER,
    CROP_SQUASH,
    CROP_BORDER,
} CropMode;

bool gpp_is_timm(const GppSection *root)
{
    static const char *const groups[] = {"pretrained_cfg", "data_config", NULL};
    return gpp_section_has_any(root, groups) ||
           (gpp_section_has(root, "input_size") && !gpp_is_huggingface(root) &&
            !gpp_section_has(root, "model_type"));
}

static GppSection data_keys(const GppSection *root)
{
    if (gpp_section_node(root, "pretrained_cfg"))
        return gpp_section_group(root, "pretrained_cfg");
    /* As transformers saves a timm model's image processor. */
    if (gpp_section_node(root, "data_config"))
        return gpp_section_group(root, "data_config");
    return *root;
}

static GppChannelOrder order_of(const GppSection *keys, const char *key, double n_channels)
{
    if (n_channels != 1 && n_channels != 3)
        gpp_section_refuse(keys, key, "it asks for %s channels, and video gives 1 or 3",
                           GPP_NUMBER(n_channels));
    return n_channels == 1 ? GPP_ORDER_GRAY : GPP_ORDER_RGB;
}

static void read_shape(const GppSection *keys, GppModelInput *input)
{
    double shape[3] = {3, 224, 224};
    const int count = gpp_section_numbers(keys, "input_size", shape, 3);
    if (count && count != 3)
        gpp_section_refuse(keys, "input_size", "expected [channels, height, width]");
    input->values.order = order_of(keys, "input_size", shape[0]);
    input->height = gpp_section_check_side(keys, "input_size", shape[1]);
    input->width = gpp_section_check_side(keys, "input_size", shape[2]);
}

/* The arguments that the network was built with override its pretrained shape. */
static void read_model_args(const GppSection *root, const GppSection *keys, GppModelInput *input)
{
    const GppSection args = gpp_section_group(root, "model_args");
    double numbers[2];
    if (gpp_section_numbers(&args, "in_chans", numbers, 1))
        input->values.order = order_of(&args, "in_chans", numbers[0]);

    const bool fixed = gpp_section_flag(keys, "fixed_input_size", false) &&
                       gpp_section_flag(&args, "strict_img_size", true) &&
                       !gpp_section_active(&args, "dynamic_img_size") &&
                       !gpp_section_active(&args, "use_naflex");
    const int count = fixed ? gpp_section_numbers(&args, "img_size", numbers, 2) : 0;
    if (count) {
        input->height = gpp_section_check_side(&args, "img_size", numbers[0]);
        input->width = gpp_section_check_side(&args, "img_size", numbers[count - 1]);
    }
}

static GppScaling read_scaling(const GppSection *keys, CropMode mode, const GppModelInput *input)
{
    static const char *const methods[] = {[GPP_METHOD_NEAREST] = "nearest",
                                          [GPP_METHOD_BILINEAR] = "bilinear",
                                          [GPP_METHOD_BICUBIC] = "bicubic",
                                          [GPP_METHOD_LANCZOS] = "lanczos",
                                          NULL};
    static const GppFit fits[] = {[CROP_CENTER] = GPP_FIT_CROP,
                                  [CROP_SQUASH] = GPP_FIT_STRETCH,
                                  [CROP_BORDER] = GPP_FIT_LETTERBOX};
    const double kept = gpp_section_number(keys, "crop_pct", 0.1, 10, 0.875);
    GppScaling scaling = {.fit = fits[mode], .anchor = GPP_ANCHOR_CENTER_EVEN, .antialias = true};
    scaling.method = gpp_section_choice(keys, "interpolation", methods, GPP_METHOD_BICUBIC);
    scaling.fit_width = gpp_section_check_side(keys, "crop_pct", floor(input->width / kept));
    scaling.fit_height = gpp_section_check_side(keys, "crop_pct", floor(input->height / kept));
    /* A square box goes through torchvision's Resize, and the rest through timm's own. */
    if (mode == CROP_CENTER && scaling.fit_width == scaling.fit_height)
        scaling.rounding = GPP_ROUNDING_DOWN;
    return scaling;
}

static void read_values(const GppSection *keys, CropMode mode, GppModelInput *input)
{
    GppValues *values = &input->values;
    gpp_fill_channels(values->scale, 1.0 / 255);
    input->has_scale = false;
    gpp_model_input_normalize(input, &gpp_statistics_imagenet);
    gpp_read_statistics(keys, "mean", "std", values);
    values->pad_with_mean = false;
    for (int c = 0; c < 3; c++)
        values->pad_color[c] =
            mode == CROP_BORDER ? nearbyint(255 * CLAMP(values->mean[c], 0, 1)) : 0;
}

void gpp_read_timm(const GppSection *root, GppModelInput *input)
{
    static const char *const modes[] = {
        [CROP_CENTER] = "center", [CROP_SQUASH] = "squash", [CROP_BORDER] = "border", NULL};
    const GppSection keys = data_keys(root);
    const CropMode mode = gpp_section_choice(&keys, "crop_mode", modes, CROP_CENTER);
    if (gpp_section_active(&keys, "crop_border_pixels"))
        gpp_section_refuse(&keys, "crop_border_pixels",
                           "a border is not trimmed; remove the key and set the crop property");
    read_shape(&keys, input);
    read_model_args(root, &keys, input);
    input->scaling = read_scaling(&keys, mode, input);
    read_values(&keys, mode, input);
    gpp_section_refuse_strays(&keys, root, 0);
}
