/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Hugging Face's preprocessor_config.json: its class, the steps that it turns on, and its values.
 */
#include "lib/settings/config/huggingface.h"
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

/* Keys that change the picture although they do not start with "do_". */
static const char *const other_steps[] = {"cap_pixels_per_frame",
                                          "constant_values",
                                          "crop_pct",
                                          "crop_to_patches",
                                          "ensure_multiple_of",
                                          "image_grid_pinpoints",
                                          "include_top",
                                          "keep_aspect_ratio",
                                          "max_image_tiles",
                                          "max_num_patches",
                                          "max_patches",
                                          "max_pixels",
                                          "max_size",
                                          "min_pixels",
                                          "rescale_offset",
                                          "size_divisibility",
                                          "size_divisor",
                                          "split_image",
                                          "use_square_size",
                                          NULL};

/* Keys that start with "do_", but leave the picture alone. */
static const char *const harmless_steps[] = {"do_convert_annotations", "do_convert_rgb",
                                             "do_reduce_labels",       "do_sample_frames",
                                             "do_zero_centering",      NULL};

bool gpp_is_huggingface(const GppSection *root)
{
    static const char *const own_keys[] = {"image_processor",
                                           "image_processor_type",
                                           "video_processor",
                                           "video_processor_type",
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

    const char *key = gpp_section_node(keys, "video_processor_type")   ? "video_processor_type"
                      : gpp_section_node(keys, "image_processor_type") ? "image_processor_type"
                                                                       : "feature_extractor_type";
    const char *name = gpp_section_string(keys, key, NULL);
    if (!name)
        return unnamed_class(keys, model_type);
    const GppHfClass *class = gpp_hf_class_named(name);
    if (!class)
        gpp_section_refuse(keys, key, "this class is not supported; " SET_BY_HAND);
    return class;
}

static bool is_among(const char *key, const char *const *names)
{
    while (*names && !gpp_key_is(key, *names))
        names++;
    return *names != NULL;
}

/* Call after reading: what the class knows has been read by then. */
static void refuse_other_steps(const GppSection *keys)
{
    static const char *const layouts[] = {"channels_first", NULL};
    gpp_section_choice(keys, "data_format", layouts, 0);
    /* The number of tiles means nothing while tiling is off. */
    if (gpp_section_has(keys, "crop_to_patches"))
        gpp_section_node(keys, "max_patches");

    g_autoptr(GRegex) is_switch = g_regex_new("^(?i:do)[^a-z]", 0, 0, NULL);
    const char *key;
    for (guint i = 0; (key = gpp_section_key(keys, i)) && !*keys->error; i++) {
        const bool is_step = g_regex_match(is_switch, key, 0, NULL) ? !is_among(key, harmless_steps)
                                                                    : is_among(key, other_steps);
        if (is_step && !gpp_section_was_read(keys, key) && gpp_section_active(keys, key))
            gpp_section_refuse(keys, key,
                               "this step is not supported for this class; " SET_BY_HAND);
    }
}

static unsigned read_steps(const GppSection *keys, const GppHfClass *class)
{
    unsigned steps = class->steps;
    for (size_t i = 0; i < G_N_ELEMENTS(switches); i++) {
        const GppHfStep step = switches[i].step;
        if (!(step & (class->steps | class->optional_steps)))
            continue;
        steps =
            gpp_section_flag(keys, switches[i].key, steps & step) ? steps | step : steps & ~step;
    }
    return steps;
}

static void read_rescaling(const GppSection *keys, const GppHfClass *class, GppModelInput *input)
{
    /* Early OWL-ViT files say "rescale". */
    const bool rescales = !(class->traits & GPP_HF_NEVER_RESCALES) &&
                          gpp_section_flag(keys, "rescale",
                                           gpp_section_flag(keys, "do_rescale",
                                                            !(class->traits & GPP_HF_NO_RESCALE)));
    const double usual = class->rescale_factor ? class->rescale_factor : 1.0 / 255;
    gpp_fill_channels(input->values.scale,
                      rescales ? gpp_section_number(keys, "rescale_factor", 1e-9, 1e6, usual) : 1);

    const bool offset = class->offset_key ? gpp_section_flag(keys, class->offset_key, class->offset)
                                          : class->offset;
    for (int c = 0; c < 3; c++)
        input->values.mean[c] += offset && rescales;
    input->has_scale =
        !rescales || offset || class->rescale_factor || gpp_section_has(keys, "rescale_factor");
}

static void reverse(double channels[3])
{
    const double first = channels[0];
    channels[0] = channels[2];
    channels[2] = first;
}

static void read_values(const GppSection *keys, const GppHfClass *class, unsigned steps,
                        GppModelInput *input)
{
    GppValues *values = &input->values;
    values->order = steps & GPP_HF_FLIP_CHANNELS ? GPP_ORDER_BGR : GPP_ORDER_RGB;
    const bool divides_twice =
        (class->traits & GPP_HF_DIVIDES_TWICE) && gpp_section_flag(keys, "include_top", true);
    gpp_model_input_normalize(input, class->statistics);
    if ((steps & GPP_HF_NORMALIZE) || divides_twice)
        gpp_read_statistics(keys, "image_mean", "image_std", values);

    for (int c = 0; c < 3; c++) {
        const double std = values->std[c];
        values->mean[c] = steps & GPP_HF_NORMALIZE ? values->mean[c] : 0;
        values->std[c] = (steps & GPP_HF_NORMALIZE ? std : 1) * (divides_twice ? std : 1);
    }
    if (values->order == GPP_ORDER_BGR && (class->traits & GPP_HF_FLIPS_LAST)) {
        reverse(values->mean);
        reverse(values->std);
    }
    read_rescaling(keys, class, input);
}

void gpp_read_huggingface(const GppSection *root, const GppSection *network, GppModelInput *input)
{
    /* A processor's config nests those of its parts, and has a patch_size of its own. */
    const GppSection nested = gpp_section_group(
        root, gpp_section_has(root, "image_processor") ? "image_processor" : "video_processor");
    const GppSection *keys = nested.node ? &nested : root;
    if (nested.node)
        gpp_section_node(root, "patch_size");
    const GppHfClass *class = read_class(keys, gpp_section_string(network, "model_type", NULL));
    if (!class)
        return;

    const unsigned steps = read_steps(keys, class);
    gpp_read_hf_geometry(keys, class, steps, input);
    read_values(keys, class, steps, input);
    if (class->traits & GPP_HF_FIXED_CLIP)
        input->clip_length = gpp_section_integer(
            network, gpp_section_has(network, "num_frames") ? "num_frames" : "frames_per_clip", 1,
            GPP_MAX_SLOTS, 0);
    refuse_other_steps(keys);
    gpp_section_refuse_strays(keys, root, 0);
}
