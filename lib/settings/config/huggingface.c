/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Hugging Face's preprocessor_config.json: its class, the steps that it turns on, and its values.
 */
#include "lib/settings/config/huggingface-geometry.h"
#include "lib/settings/config/readers.h"

#define SET_BY_HAND "describe the model's input with properties instead"

/* Where a step has two keys, the older comes first, so that the newer wins. */
static const struct {
    const char *key;
    GppHfStep step;
} switches[] = {
    {"do_center_crop", GPP_HF_CROP},
    {"do_normalize", GPP_HF_NORMALIZE},
    {"pad_and_return_pixel_mask", GPP_HF_PAD},
    {"do_pad", GPP_HF_PAD},
    {"do_flip_channels", GPP_HF_FLIP_CHANNELS},
    {"do_flip_channel_order", GPP_HF_FLIP_CHANNELS},
};

#define FAMILY(family) (1U << (family))

/* Keys that change the picture although they do not start with "do_", and who knows them. */
static const struct {
    const char *key;
    unsigned families;
} options[] = {
    {"crop_pct", FAMILY(GPP_HF_CONVNEXT) | FAMILY(GPP_HF_POOLFORMER)},
    {"max_size", FAMILY(GPP_HF_DETR)},
    {"use_square_size", FAMILY(GPP_HF_CLIP)},
    {"keep_aspect_ratio", FAMILY(GPP_HF_DPT)},
    {"ensure_multiple_of", FAMILY(GPP_HF_DPT)},
    {"size_divisor", FAMILY(GPP_HF_DPT)}, /* only for its do_pad, which is refused */
    {"rescale_offset", FAMILY(GPP_HF_EFFICIENTNET)},
    {"include_top", FAMILY(GPP_HF_EFFICIENTNET)},
    {"size_divisibility"},
    {"crop_to_patches"},
    {"image_grid_pinpoints"},
    {"max_image_tiles"},
    {"max_num_patches"},
    {"max_patches"},
    {"max_pixels"},
    {"min_pixels"},
    {"split_image"},
};

bool gpp_is_huggingface(const GppSection *root)
{
    static const char *const own_keys[] = {"image_processor",
                                           "image_processor_type",
                                           "feature_extractor_type",
                                           "do_resize",
                                           "do_rescale",
                                           "do_normalize",
                                           "image_mean",
                                           "image_std",
                                           "size",
                                           NULL};
    return gpp_section_has_any(root, own_keys);
}

/* Early files name no class. Those are ViT's, unless they crop: then the class changes the meaning.
 */
static const GppHfClass *unnamed_class(const GppSection *keys, const char *model_type)
{
    const GppHfClass *class = gpp_hf_class_of_model(model_type ? model_type : "vit");
    if (!class)
        gpp_section_refuse(
            keys, "image_processor_type",
            "it is missing, and the model_type \"%s\" in config.json is not supported", model_type);

    const GppNode *size = gpp_section_node(keys, "size");
    const bool says_crop = gpp_section_node(keys, "do_center_crop");
    const bool ambiguous =
        says_crop ? gpp_section_active(keys, "do_center_crop") && (!size || !size->children)
                  : gpp_section_active(keys, "crop_size");
    if (!model_type && (ambiguous || gpp_section_active(keys, "crop_pct")))
        gpp_section_refuse(
            keys, "image_processor_type",
            "it is missing, and size, crop_size and crop_pct depend on it; add it, or "
            "keep the model's config.json beside this file");
    return class;
}

static const GppHfClass *read_class(const GppSection *keys, const char *model_type)
{
    const GppSection remote = gpp_section_group(keys, "auto_map");
    if (gpp_section_node(&remote, "AutoImageProcessor") ||
        gpp_section_node(&remote, "AutoFeatureExtractor"))
        gpp_section_refuse(keys, "auto_map",
                           "the model's own code cannot be reproduced; " SET_BY_HAND);

    const char *key = gpp_section_node(keys, "image_processor_type") ? "image_processor_type"
                                                                     : "feature_extractor_type";
    const char *name = gpp_section_string(keys, key, NULL);
    if (!name)
        return unnamed_class(keys, model_type);
    const GppHfClass *class = gpp_hf_class_named(name);
    if (!class)
        gpp_section_refuse(keys, key, "this class is not supported; " SET_BY_HAND);
    return class;
}

static bool is_understood(const char *key, const GppHfClass *class)
{
    static const char *const common[] = {"do_resize",        "do_rescale",
                                         "do_convert_rgb",   "do_convert_annotations",
                                         "do_reduce_labels", NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(switches); i++)
        if (gpp_key_is(key, switches[i].key))
            return switches[i].step & (class->steps | class->optional_steps);
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++)
        if (gpp_key_is(key, options[i].key))
            return options[i].families & FAMILY(class->family);
    for (const char *const *name = common; *name; name++)
        if (gpp_key_is(key, *name))
            return true;
    return !g_regex_match_simple("^(?i:do)[^a-z]", key, 0, 0);
}

static void refuse_other_steps(const GppSection *keys, const GppHfClass *class)
{
    static const char *const layouts[] = {"channels_first", NULL};
    gpp_section_choice(keys, "data_format", layouts, 0);
    const char *name;
    for (guint i = 0; (name = gpp_section_key(keys, i)); i++)
        if (!is_understood(name, class) && gpp_section_active(keys, name))
            gpp_section_refuse(keys, name,
                               "this step is not supported for %sImageProcessor; " SET_BY_HAND,
                               class->name);
}

static unsigned read_steps(const GppSection *keys, const GppHfClass *class)
{
    unsigned steps = class->steps;
    for (size_t i = 0; i < G_N_ELEMENTS(switches); i++) {
        const GppHfStep step = switches[i].step;
        steps =
            gpp_section_flag(keys, switches[i].key, steps & step) ? steps | step : steps & ~step;
    }
    return steps;
}

static void adjust_efficientnet(const GppSection *keys, const GppHfClass *class, bool rescaled,
                                GppValues *values)
{
    const bool offset = gpp_section_flag(keys, "rescale_offset", false) && rescaled;
    /* include_top divides by image_std once more, even without do_normalize. */
    GppValues again = gpp_values_default(values->order, values->type);
    if (gpp_section_flag(keys, "include_top", true)) {
        gpp_fill_channels(again.std, class->statistics->std[0]);
        gpp_read_statistics(keys, "image_mean", "image_std", &again);
    }
    for (int c = 0; c < 3; c++) {
        values->mean[c] += offset;
        values->std[c] *= again.std[c];
    }
}

static void read_values(const GppSection *keys, const GppHfClass *class, unsigned steps,
                        GppModelInput *input)
{
    static const GppStatistics unchanged = {{0, 0, 0}, {1, 1, 1}};
    GppValues *values = &input->values;
    values->order = steps & GPP_HF_FLIP_CHANNELS ? GPP_ORDER_BGR : GPP_ORDER_RGB;

    /* Early OWL-ViT files say "rescale". */
    const bool rescaled =
        gpp_section_flag(keys, "rescale", gpp_section_flag(keys, "do_rescale", true));
    gpp_fill_channels(values->scale,
                      rescaled ? gpp_section_number(keys, "rescale_factor", 1e-9, 1e6, 1.0 / 255)
                               : 1);

    input->has_scale = !rescaled || gpp_section_has(keys, "rescale_factor") ||
                       gpp_section_has(keys, "rescale_offset");

    gpp_model_input_normalize(input, steps & GPP_HF_NORMALIZE ? class->statistics : &unchanged);
    if (steps & GPP_HF_NORMALIZE)
        gpp_read_statistics(keys, "image_mean", "image_std", values);
    if (class->family == GPP_HF_EFFICIENTNET)
        adjust_efficientnet(keys, class, rescaled, values);
}

void gpp_read_huggingface(const GppSection *root, const char *model_type, GppModelInput *input)
{
    /* A processor's config nests its image processor's. */
    const GppSection nested = gpp_section_group(root, "image_processor");
    const GppSection *keys = nested.node ? &nested : root;
    const GppHfClass *class = read_class(keys, model_type);
    if (!class)
        return;
    const unsigned steps = read_steps(keys, class);
    gpp_read_hf_geometry(keys, class, steps, input);
    read_values(keys, class, steps, input);
    refuse_other_steps(keys, class);
    gpp_section_refuse_strays(keys, root, 0);
}
