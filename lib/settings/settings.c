/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "lib/settings/settings.h"

#include <gst/video/video.h>
#include <math.h>

#include "lib/settings/config/config.h"
#include "lib/settings/numbers.h"
#include "lib/settings/recipes.h"

typedef gboolean (*TextReader)(const char *text, GppSettings *settings, GError **error);

static gboolean read_recipe(const char *text, GppSettings *settings, GError **error)
{
    return gpp_recipe_apply(text, &settings->preset, error);
}

static gboolean read_config(const char *text, GppSettings *settings, GError **error)
{
    return gpp_config_apply(text, &settings->preset, error);
}

static gboolean read_nonzero(const char *text, double channels[3], GError **error)
{
    if (!gpp_parse_channels(text, channels, error))
        return FALSE;
    if (channels[0] == 0 || channels[1] == 0 || channels[2] == 0)
        return gpp_fail(error, GPP_ERROR_SETTINGS, "it must not be 0");
    return TRUE;
}

static gboolean read_scale(const char *text, GppSettings *settings, GError **error)
{
    return read_nonzero(text, settings->model.values.scale, error);
}

static gboolean read_mean(const char *text, GppSettings *settings, GError **error)
{
    return gpp_parse_channels(text, settings->model.values.mean, error);
}

static gboolean read_std(const char *text, GppSettings *settings, GError **error)
{
    return read_nonzero(text, settings->model.values.std, error);
}

static gboolean read_quant_scale(const char *text, GppSettings *settings, GError **error)
{
    settings->model.has_quant_scale = true;
    return read_nonzero(text, settings->model.values.quant_scale, error);
}

static gboolean read_pad_color(const char *text, GppSettings *settings, GError **error)
{
    GppValues *values = &settings->model.values;
    g_autofree char *word = g_strstrip(g_strdup(text));
    values->pad_with_mean = g_str_equal(word, "mean");
    if (values->pad_with_mean)
        return TRUE;
    if (!gpp_parse_channels(text, values->pad_color, error))
        return FALSE;
    for (int c = 0; c < 3; c++)
        if (values->pad_color[c] < 0 || values->pad_color[c] > 255)
            return gpp_fail(error, GPP_ERROR_SETTINGS, "colours lie between 0 and 255");
    return TRUE;
}

static gboolean read_crop(const char *text, GppSettings *settings, GError **error)
{
    g_autoptr(GArray) rects = gpp_parse_rects(text, error);
    if (!rects)
        return FALSE;
    if (rects->len != 1)
        return gpp_fail(error, GPP_ERROR_SETTINGS, "expected the four numbers x,y,w,h");
    settings->crop = g_array_index(rects, GppRect, 0);
    if (!settings->crop.width || !settings->crop.height)
        return gpp_fail(error, GPP_ERROR_SETTINGS, "the rectangle is empty");
    return TRUE;
}

static gboolean read_window(const char *text, GppSettings *settings, GError **error)
{
    g_autoptr(GArray) numbers = gpp_parse_numbers(text, error);
    if (!numbers)
        return FALSE;
    if (numbers->len != 2)
        return gpp_fail(error, GPP_ERROR_SETTINGS, "expected the two numbers low,high");
    const double low = g_array_index(numbers, double, 0), high = g_array_index(numbers, double, 1);
    if (low < 0 || high > G_MAXUINT16 || low != floor(low) || high != floor(high))
        return gpp_fail(error, GPP_ERROR_SETTINGS, "codes are whole numbers from 0 to 65535");
    if (low >= high)
        return gpp_fail(error, GPP_ERROR_SETTINGS, "low must be below high");
    settings->window_low = (int32_t)low;
    settings->window_high = (int32_t)high;
    return TRUE;
}

static gboolean read_region_list(const char *text, GppSettings *settings, GError **error)
{
    g_array_unref(settings->region_list);
    settings->region_list = gpp_parse_rects(text, error);
    return settings->region_list != NULL;
}

static gboolean read_region_labels(const char *text, GppSettings *settings, GError **error)
{
    settings->region_labels = g_strsplit(text, ",", -1);
    for (char **label = settings->region_labels; *label; label++)
        g_strstrip(*label);
    return TRUE;
}

static gboolean read_text(GppSettings *settings, GppKey key, TextReader read, GError **error)
{
    const char *text = settings->keys.text[key];
    if (!text || read(text, settings, error))
        return TRUE;
    g_prefix_error(error, "%s=%.1000s: ", gpp_keys[key].name, text);
    return FALSE;
}

static gboolean check_numbers(const GppKeyValues *keys, GError **error)
{
    for (int key = 1; key < GPP_N_KEYS; key++) {
        const GppKeyInfo *info = &gpp_keys[key];
        const int number = keys->number[key];
        if (info->type != GPP_KEY_TYPE_INT && info->type != GPP_KEY_TYPE_SIZE)
            continue;
        if (number < info->least)
            return gpp_fail(error, GPP_ERROR_SETTINGS, "%s=%d: it must be at least %d", info->name,
                            number, info->least);
        if (number > info->most)
            return gpp_fail(error, GPP_ERROR_SETTINGS, "%s=%d: the limit is %d", info->name, number,
                            info->most);
    }
    if (keys->number[GPP_KEY_VIDEO_DIRECTION] == GST_VIDEO_ORIENTATION_CUSTOM)
        return gpp_fail(error, GPP_ERROR_SETTINGS,
                        "video-direction=custom: only quarter turns and mirrors are possible");
    return TRUE;
}

static int given_or(const GppKeyValues *keys, GppKey key, int otherwise)
{
    return keys->given[key] ? keys->number[key] : otherwise;
}

static void apply_numbers(const GppKeyValues *keys, GppModelInput *model)
{
    GppScaling *scaling = &model->scaling;
    scaling->fit = given_or(keys, GPP_KEY_FIT, scaling->fit);
    scaling->rounding = given_or(keys, GPP_KEY_SIZE_ROUNDING, scaling->rounding);
    scaling->anchor = given_or(keys, GPP_KEY_ANCHOR, scaling->anchor);
    scaling->method = given_or(keys, GPP_KEY_METHOD, scaling->method);
    scaling->antialias = given_or(keys, GPP_KEY_ANTIALIAS, scaling->antialias);

    GppValues *values = &model->values;
    values->order = given_or(keys, GPP_KEY_CHANNEL_ORDER, values->order);
    values->type = given_or(keys, GPP_KEY_DTYPE, values->type);
    values->zero_point = given_or(keys, GPP_KEY_ZERO_POINT, values->zero_point);
    model->has_zero_point |= keys->given[GPP_KEY_ZERO_POINT];
    model->layout = given_or(keys, GPP_KEY_LAYOUT, model->layout);
    model->batch_size = given_or(keys, GPP_KEY_BATCH_SIZE, model->batch_size);
}

static gboolean read_settings(GppSettings *s, const GppModelInput *preset, GError **error)
{
    s->preset = preset ? *preset : gpp_model_input_default();
    if (!check_numbers(&s->keys, error))
        return FALSE;
    if (!preset && !(read_text(s, GPP_KEY_RECIPE, read_recipe, error) &&
                     read_text(s, GPP_KEY_CONFIG, read_config, error)))
        return FALSE;

    /* No list is no regions: an application may set one later. */
    s->region_list = g_array_new(FALSE, FALSE, sizeof(GppRect));
    s->model = s->preset;
    apply_numbers(&s->keys, &s->model);
    return read_text(s, GPP_KEY_SCALE, read_scale, error) &&
           read_text(s, GPP_KEY_MEAN, read_mean, error) &&
           read_text(s, GPP_KEY_STD, read_std, error) &&
           read_text(s, GPP_KEY_QUANT_SCALE, read_quant_scale, error) &&
           read_text(s, GPP_KEY_PAD_COLOR, read_pad_color, error) &&
           read_text(s, GPP_KEY_CROP, read_crop, error) &&
           read_text(s, GPP_KEY_WINDOW, read_window, error) &&
           read_text(s, GPP_KEY_REGION_LIST, read_region_list, error) &&
           read_text(s, GPP_KEY_REGION_LABEL, read_region_labels, error);
}

const GppSettings *gpp_settings_new(const GppKeyValues *keys, const GppModelInput *preset,
                                    GError **error)
{
    GppSettings *settings = g_atomic_rc_box_new0(GppSettings);
    gpp_key_values_copy(&settings->keys, keys);
    if (read_settings(settings, preset, error))
        return settings;
    gpp_settings_unref(settings);
    return NULL;
}

const GppSettings *gpp_settings_ref(const GppSettings *settings)
{
    return g_atomic_rc_box_acquire((GppSettings *)settings);
}

static void clear_settings(gpointer data)
{
    GppSettings *settings = data;
    gpp_key_values_clear(&settings->keys);
    g_clear_pointer(&settings->region_list, g_array_unref);
    g_strfreev(settings->region_labels);
}

void gpp_settings_unref(const GppSettings *settings)
{
    g_atomic_rc_box_release_full((GppSettings *)settings, clear_settings);
}

static gboolean check_gray(const char *name, const double channels[3], GError **error)
{
    if (channels[0] == channels[1] && channels[1] == channels[2])
        return TRUE;
    return gpp_fail(error, GPP_ERROR_SETTINGS,
                    "%s=%g,%g,%g has three values, but channel-order=gray has one channel; set %s "
                    "to one number",
                    name, channels[0], channels[1], channels[2], name);
}

static gboolean complete_quantization(GppModelInput *model, GError **error)
{
    GppValues *values = &model->values;
    const char *dtype = gpp_enum_nick(GPP_ENUM_DTYPE, values->type);
    if (!model->has_zero_point)
        values->zero_point = values->type == GPP_TYPE_INT8 ? -128 : 0;
    if (model->has_quant_scale)
        return TRUE;

    for (int c = 0; c < 3; c++) {
        values->quant_scale[c] = values->scale[c];
        if (gpp_type_bytes(values->type) == 1 && (values->mean[c] != 0 || values->std[c] != 1))
            return gpp_fail(error, GPP_ERROR_SETTINGS,
                            "dtype=%s with mean=%g and std=%g needs quant-scale, or values would "
                            "saturate; set it to the model's, or set mean=0 std=1 for pixels",
                            dtype, values->mean[c], values->std[c]);
    }
    return TRUE;
}

static bool same_type_and_values(const GppValues *a, const GppValues *b)
{
    bool same = a->type == b->type;
    for (int c = 0; c < 3; c++)
        same &= a->scale[c] == b->scale[c] && a->mean[c] == b->mean[c] && a->std[c] == b->std[c];
    return same;
}

gboolean gpp_settings_complete_values(const GppSettings *settings, GppModelInput *model,
                                      GError **error)
{
    const GppValues *values = &model->values;
    if (model->quantization_is_implied && !same_type_and_values(values, &settings->preset.values)) {
        model->has_quant_scale = settings->keys.text[GPP_KEY_QUANT_SCALE] != NULL;
        model->has_zero_point = settings->keys.given[GPP_KEY_ZERO_POINT];
    }
    return complete_quantization(model, error) &&
           (values->order != GPP_ORDER_GRAY ||
            (check_gray("scale", values->scale, error) && check_gray("mean", values->mean, error) &&
             check_gray("std", values->std, error) &&
             check_gray("quant-scale", values->quant_scale, error)));
}
