/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Any file gives settings within the limits, or a readable error. */
#include <math.h>

#include "lib/settings/config/config.h"
#include "lib/settings/text/file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Keys are found by hash, which gives a fuzzer no clue, so bytes past ASCII stand for them. */
typedef struct Grammar {
    const char *start, *before_key, *after_key, *end;
    const char *keys; /* split by spaces */
} Grammar;

#define JSON_KEY ",\"", "\":"
#define INI_KEY "\n", "="
#define HF_KEYS                                                                              \
    "size crop_size pad_size height width shortest_edge longest_edge max_height max_width "  \
    "max_size crop_pct resample image_mean image_std rescale_factor ensure_multiple_of "     \
    "size_divisor min_pixels max_pixels patch_size merge_size temporal_patch_size min_size " \
    "max_image_size max_image_width limit_side_len max_side_limit resize_short"
#define HF(class, flags)                                                                      \
    {                                                                                         \
        "{\"image_processor_type\":\"" class "ImageProcessor\"" flags, JSON_KEY, "}", HF_KEYS \
    }
#define DEEPSTREAM_KEYS                                                             \
    "offsets net-scale-factor infer-dims uff-input-dims model-color-format "        \
    "network-input-order scaling-filter maintain-aspect-ratio network-input-shape " \
    "processing-width "                                                             \
    "tensor-data-type"

static const Grammar grammars[] = {
    HF("CLIP", ",\"do_pad\":true"),
    HF("ConvNext", ""),
    HF("Detr", ""),
    HF("DPT", ",\"keep_aspect_ratio\":true"),
    HF("EfficientNet", ""),
    HF("PoolFormer", ""),
    HF("Sam", ""),
    HF("Aria", ""),
    HF("CHMv2", ""),
    HF("Glm4v", ""),
    HF("Janus", ""),
    HF("MaskFormer", ""),
    HF("Pixtral", ""),
    HF("PPLCNet", ""),
    HF("PPOCRV5ServerDet", ""),
    HF("PPOCRV5ServerRec", ""),
    HF("Qwen2VL", ""),
    HF("Vilt", ""),
    {"{\"pretrained_cfg\":{\"tag\":0", JSON_KEY, "}}", "input_size crop_pct crop_mode mean std"},
    {"[property]", INI_KEY, "", DEEPSTREAM_KEYS},
    {"property:", "\n  ", ": ", "", DEEPSTREAM_KEYS},
    {"[modelinfo]\n[image]\ndir=input", INI_KEY, "", "dims ranges type"},
};

static GBytes *expand(const Grammar *grammar, const uint8_t *data, size_t size)
{
    g_auto(GStrv) keys = g_strsplit(grammar->keys, " ", -1);
    GString *text = g_string_new(grammar->start);
    for (size_t i = 0; i < size; i++) {
        if (data[i] < 128)
            g_string_append_c(text, (char)data[i]);
        else
            g_string_append(g_string_append(g_string_append(text, grammar->before_key),
                                            keys[data[i] % g_strv_length(keys)]),
                            grammar->after_key);
    }
    return g_string_free_to_bytes(g_string_append(text, grammar->end));
}

static void check_settings(const GppModelInput *input)
{
    const int32_t sides[] = {input->width, input->height, input->scaling.fit_width,
                             input->scaling.fit_height};
    for (size_t i = 0; i < G_N_ELEMENTS(sides); i++)
        g_assert_true(sides[i] >= 0 && sides[i] <= GPP_MAX_SIDE);
    g_assert_true(input->batch_size >= 0 && input->batch_size <= GPP_MAX_SLOTS);

    const GppValues *values = &input->values;
    for (int c = 0; c < 3; c++)
        g_assert_true(isfinite(values->scale[c]) && isfinite(values->mean[c]) &&
                      values->std[c] > 0);

    const GppExtent size = gpp_size_by_rule(&input->size_rule, (GppExtent){1920, 1});
    g_assert_true(size.width >= 1 && size.height >= 1);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!size)
        return 0;
    /* Half of all inputs are taken as they are. */
    const size_t choice = data[0] % (2 * G_N_ELEMENTS(grammars));
    g_autoptr(GBytes) contents = choice < G_N_ELEMENTS(grammars)
                                     ? expand(&grammars[choice], data + 1, size - 1)
                                     : g_bytes_new(data + 1, size - 1);
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    GppModelInput input = gpp_model_input_default();
    g_autoptr(GError) error = NULL;
    const char *bytes = g_bytes_get_data(contents, &size);
    g_autofree char *text = gpp_decode_text(size ? bytes : "", size, &error);
    if (text && gpp_config_apply_text(text, NULL, &input, NULL, &error))
        check_settings(&input);
    else
        g_assert_true(g_utf8_validate(error->message, -1, NULL));
    return 0;
}
