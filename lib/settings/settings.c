/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "lib/settings/settings.h"

#include <gst/video/video.h>
#include <math.h>

#include "lib/settings/calibration.h"
#include "lib/settings/config/config.h"
#include "lib/settings/recipes.h"
#include "lib/settings/text/numbers.h"

/* No standard deviation of pixels from 0 to 1 comes near this, and those from 0 to 255 pass it. */
#define LEAST_STD_IN_LEVELS 16

typedef gboolean (*TextReader)(const char *text, GppSettings *settings, GError **error);

static gboolean read_recipe(const char *text, GppSettings *settings, GError **error)
{
    const int width = settings->keys.recipe_width, height = settings->keys.recipe_height;
    if (!gpp_recipe_apply(text, &settings->preset, error))
        return FALSE;
    if (width > 0 && height > 0)
        gpp_model_input_resize(&settings->preset, width, height);
    return TRUE;
}

static gboolean read_config(const char *text, GppSettings *settings, GError **error)
{
    return gpp_config_apply(text, &settings->preset, &settings->deepstream, error);
}

static gboolean read_calibration(const char *text, GppSettings *settings, GError **error)
{
    settings->lens = gpp_calibration_read(text, error);
    return settings->lens != NULL;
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
    settings->model.has_scale = true;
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
    settings->region_list = gpp_parse_outlines(text, error);
    return settings->region_list != NULL;
}

static gboolean read_align(const char *text, GppSettings *settings, GError **error)
{
    return gpp_parse_template(text, &settings->alignment, error);
}

static gboolean read_region_labels(const char *text, GppSettings *settings, GError **error)
{
    bool any = false;
    settings->region_labels = g_strsplit_set(text, ",;\n", -1);
    for (char **label = settings->region_labels; *label; label++)
        any |= *g_strstrip(*label);
    return any || gpp_fail(error, GPP_ERROR_SETTINGS, "it names no label; unset it to take all");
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
        const bool is_real = info->type == GPP_KEY_TYPE_REAL;
        const double number = is_real ? keys->real[key] : keys->number[key];
        if (info->type != GPP_KEY_TYPE_INT && info->type != GPP_KEY_TYPE_SIZE && !is_real)
            continue;
        if (!(number >= info->least))
            return gpp_fail(error, GPP_ERROR_SETTINGS, "%s=%s: it must be at least %d", info->name,
                            GPP_NUMBER(number), info->least);
        if (number > info->most)
            return gpp_fail(error, GPP_ERROR_SETTINGS, "%s=%s: the limit is %d", info->name,
                            GPP_NUMBER(number), info->most);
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

GppKey gpp_given_patch_key(const GppKeyValues *keys)
{
    for (GppKey key = GPP_KEY_PATCH_SIZE; key <= GPP_KEY_PATCH_FRAMES; key++)
        if (keys->given[key])
            return key;
    return 0;
}

static void apply_numbers(const GppKeyValues *keys, GppModelInput *model)
{
    GppScaling *scaling = &model->scaling;
    scaling->fit = given_or(keys, GPP_KEY_FIT, scaling->fit);
    scaling->rounding = given_or(keys, GPP_KEY_SIZE_ROUNDING, scaling->rounding);
    scaling->anchor = given_or(keys, GPP_KEY_ANCHOR, scaling->anchor);
    scaling->method = given_or(keys, GPP_KEY_METHOD, scaling->method);
    scaling->antialias = given_or(keys, GPP_KEY_ANTIALIAS, scaling->antialias);
    scaling->blur = keys->real[GPP_KEY_BLUR];

    if (keys->given[GPP_KEY_FIT] || keys->given[GPP_KEY_SIZE_ROUNDING] ||
        keys->given[GPP_KEY_FIT_WIDTH] || keys->given[GPP_KEY_FIT_HEIGHT])
        scaling->rule = (GppSizeRule){0};

    GppSizeRule *rule = &model->size_rule;
    rule->multiple = given_or(keys, GPP_KEY_SIZE_MULTIPLE, rule->multiple);
    rule->min_pixels = given_or(keys, GPP_KEY_MIN_PIXELS, rule->min_pixels);
    rule->max_pixels = given_or(keys, GPP_KEY_MAX_PIXELS, rule->max_pixels);
    if ((keys->absent_groups & GPP_GROUP_TIME) || keys->number[GPP_KEY_BATCH_FRAMES])
        model->clip_length = 0;
    model->clip_length = given_or(keys, GPP_KEY_CLIP_LENGTH, model->clip_length);
    if (model->budget_spans_clip) {
        const int32_t frames = given_or(keys, GPP_KEY_PATCH_FRAMES, model->patches.frames);
        rule->budget_frames = (MAX(model->clip_length, 1) + frames - 1) / frames * frames;
    }

    GppValues *values = &model->values;
    values->order = given_or(keys, GPP_KEY_CHANNEL_ORDER, values->order);
    values->type = given_or(keys, GPP_KEY_DTYPE, values->type);
    values->zero_point = given_or(keys, GPP_KEY_ZERO_POINT, values->zero_point);
    model->has_zero_point |= keys->given[GPP_KEY_ZERO_POINT];
    model->layout = given_or(keys, GPP_KEY_LAYOUT,
                             gpp_given_patch_key(keys) ? GPP_LAYOUT_PATCHES : model->layout);
    model->batch_size = given_or(keys, GPP_KEY_BATCH_SIZE, model->batch_size);
}

static const struct {
    GppKey key;
    GppRegionSource regions;
} implying_keys[] = {
    {GPP_KEY_REGION_LIST, GPP_REGIONS_LIST},   {GPP_KEY_REGION_LABEL, GPP_REGIONS_META},
    {GPP_KEY_TILE_COLUMNS, GPP_REGIONS_TILES}, {GPP_KEY_TILE_ROWS, GPP_REGIONS_TILES},
    {GPP_KEY_TILE_OVERLAP, GPP_REGIONS_TILES},
};

bool gpp_settings_regions_from_config(const GppSettings *settings)
{
    bool chosen =
        settings->keys.given[GPP_KEY_REGIONS] || (settings->keys.absent_groups & GPP_GROUP_REGIONS);
    for (size_t i = 0; i < G_N_ELEMENTS(implying_keys); i++)
        chosen |= settings->keys.given[implying_keys[i].key];
    return settings->deepstream && !chosen;
}

const GppSourceRules *gpp_settings_sole_source(const GppSettings *settings)
{
    if (!gpp_settings_regions_from_config(settings))
        return NULL;
    const GppSourceRules *first = gpp_deepstream_source(settings->deepstream, 0);
    return first ? first : &g_array_index(settings->deepstream->sources, GppSourceRules, 0);
}

static gboolean take_config_regions(GppSettings *s, const GppSourceRules *rules, GError **error)
{
    if (rules->rects && !rules->rects->len)
        return gpp_fail(
            error, GPP_ERROR_SETTINGS,
            "config=%.1000s: source %d needs regions; add roi-params-src-%d to its group",
            s->keys.text[GPP_KEY_CONFIG], rules->source, rules->source);
    if (s->deepstream->on_objects) {
        s->keys.number[GPP_KEY_REGIONS] = GPP_REGIONS_META;
    } else if (rules->rects) {
        s->keys.number[GPP_KEY_REGIONS] = GPP_REGIONS_LIST;
        gpp_outlines_add_boxes(s->region_list, rules->rects);
    }
    return TRUE;
}

static gboolean imply_regions(GppSettings *s, GError **error)
{
    const GppSourceRules *rules = gpp_settings_sole_source(s);
    if (rules)
        return take_config_regions(s, rules, error);

    GppKeyValues *keys = &s->keys;
    const char *implied_by = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(implying_keys) && !keys->given[GPP_KEY_REGIONS]; i++) {
        if (!keys->given[implying_keys[i].key])
            continue;
        const char *name = gpp_keys[implying_keys[i].key].name;
        if (implied_by && keys->number[GPP_KEY_REGIONS] != (int)implying_keys[i].regions)
            return gpp_fail(error, GPP_ERROR_SETTINGS,
                            "%s and %s choose different regions; unset one, or set regions",
                            implied_by, name);
        implied_by = name;
        keys->number[GPP_KEY_REGIONS] = implying_keys[i].regions;
    }
    return TRUE;
}

static bool cuts_whole_frame(const GppSettings *s)
{
    const int mode = gpp_settings_number(s, GPP_KEY_REGIONS);
    return mode == GPP_REGIONS_TILES ||
           (mode == GPP_REGIONS_FRAME && gpp_settings_given(s, GPP_KEY_REGIONS));
}

/* A recipe's alignment gives way to whole frames, which are then faces that have been aligned. */
static gboolean decide_alignment(GppSettings *s, GError **error)
{
    GppKeyValues *keys = &s->keys;
    if (!keys->given[GPP_KEY_ALIGN] && s->model.aligns_faces && !cuts_whole_frame(s) &&
        !(keys->absent_groups & GPP_GROUP_REGIONS))
        keys->text[GPP_KEY_ALIGN] = g_strdup("arcface");
    if (!read_text(s, GPP_KEY_ALIGN, read_align, error))
        return FALSE;
    s->grows_regions = keys->given[GPP_KEY_REGION_MARGIN] || keys->number[GPP_KEY_REGION_ASPECT];

    if (s->alignment.n_points && cuts_whole_frame(s))
        return gpp_fail(error, GPP_ERROR_SETTINGS,
                        "align needs landmarks, from metas or a list, but regions=%s",
                        gpp_enum_nick(GPP_ENUM_REGIONS, keys->number[GPP_KEY_REGIONS]));
    if (s->alignment.n_points && s->grows_regions)
        return gpp_fail(error, GPP_ERROR_SETTINGS,
                        "align and %s cannot combine: the template alone places the picture",
                        gpp_keys[keys->given[GPP_KEY_REGION_MARGIN] ? GPP_KEY_REGION_MARGIN
                                                                    : GPP_KEY_REGION_ASPECT]
                            .name);
    if (s->alignment.n_points && keys->number[GPP_KEY_REGIONS] == GPP_REGIONS_FRAME)
        keys->number[GPP_KEY_REGIONS] = GPP_REGIONS_META;
    if (keys->number[GPP_KEY_REGIONS] != GPP_REGIONS_LIST ||
        gpp_outlines_check(s->region_list, s->alignment.n_points, error))
        return TRUE;
    g_prefix_error(error, "region-list: ");
    return FALSE;
}

static gboolean check_budget(const GppSizeRule *rule, GError **error)
{
    if (!rule->max_pixels || rule->min_pixels <= rule->max_pixels)
        return TRUE;
    return gpp_fail(error, GPP_ERROR_SETTINGS, "min-pixels=%d is more than max-pixels=%d; set both",
                    rule->min_pixels, rule->max_pixels);
}

/* A mean or std in pixel levels, with pixels scaled to 0..1, gives a nearly flat tensor. */
static gboolean check_units(const GppModelInput *model, GError **error)
{
    const GppValues *values = &model->values;
    for (int c = 0; c < 3 && !model->has_scale; c++) {
        const bool is_mean = fabs(values->mean[c]) > 1;
        if (is_mean || fabs(values->std[c]) >= LEAST_STD_IN_LEVELS)
            return gpp_fail(error, GPP_ERROR_SETTINGS,
                            "%s=%s suits pixels from 0 to 255, but scale is unset and brings them "
                            "to 0..1; set scale=1, or scale=1/255 if that is meant",
                            is_mean ? "mean" : "std",
                            GPP_NUMBER(is_mean ? values->mean[c] : values->std[c]));
    }
    return TRUE;
}

static gboolean read_settings(GppSettings *s, const GppSettings *earlier, GError **error)
{
    s->preset = earlier ? earlier->preset : gpp_model_input_default();
    if (earlier && earlier->deepstream)
        s->deepstream = gpp_deepstream_ref(earlier->deepstream);
    if (earlier && earlier->lens)
        s->lens = gpp_lens_ref(earlier->lens);
    if (!check_numbers(&s->keys, error))
        return FALSE;
    if (!earlier && !(read_text(s, GPP_KEY_RECIPE, read_recipe, error) &&
                      read_text(s, GPP_KEY_CONFIG, read_config, error) &&
                      read_text(s, GPP_KEY_CALIBRATION, read_calibration, error)))
        return FALSE;

    /* No list is no regions: an application may set one later. */
    s->region_list = gpp_outlines_new();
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
           read_text(s, GPP_KEY_REGION_LABEL, read_region_labels, error) &&
           imply_regions(s, error) && decide_alignment(s, error) &&
           check_budget(&s->model.size_rule, error);
}

const GppSettings *gpp_settings_new(const GppKeyValues *keys, const GppSettings *earlier,
                                    GError **error)
{
    GppSettings *settings = g_atomic_rc_box_new0(GppSettings);
    gpp_key_values_copy(&settings->keys, keys);
    if (read_settings(settings, earlier, error))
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
    g_clear_pointer(&settings->deepstream, gpp_deepstream_unref);
    g_clear_pointer(&settings->lens, gpp_lens_unref);
    g_free(settings->alignment.points);
    g_strfreev(settings->region_labels);
}

void gpp_settings_unref(const GppSettings *settings)
{
    g_atomic_rc_box_release_full((GppSettings *)settings, clear_settings);
}

static gboolean check_alike(const GppValues *values, const char *name, const double channels[3],
                            GError **error)
{
    if (channels[0] == channels[1] && channels[1] == channels[2])
        return TRUE;
    return gpp_fail(error, GPP_ERROR_SETTINGS,
                    "%s=%s,%s,%s has three values, but channel-order=%s; set %s to one number",
                    name, GPP_NUMBER(channels[0]), GPP_NUMBER(channels[1]), GPP_NUMBER(channels[2]),
                    values->order == GPP_ORDER_GRAY ? "gray has one channel"
                                                    : "gradient takes one for both channels",
                    name);
}

static gboolean check_gradient_type(const GppValues *values, GError **error)
{
    if (values->order != GPP_ORDER_GRADIENT || !gpp_type_is_integer(values->type))
        return TRUE;
    return gpp_fail(error, GPP_ERROR_SETTINGS,
                    "channel-order=gradient and dtype=%s cannot combine; use a float type",
                    gpp_types[values->type].name);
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
        if (gpp_type_is_integer(values->type) && (values->mean[c] != 0 || values->std[c] != 1))
            return gpp_fail(error, GPP_ERROR_SETTINGS,
                            "dtype=%s with mean=%s and std=%s needs quant-scale, or values would "
                            "saturate; set it to the model's, or set mean=0 std=1 for pixels",
                            dtype, GPP_NUMBER(values->mean[c]), GPP_NUMBER(values->std[c]));
    }
    return TRUE;
}

static double integer_code(const GppValues *values, int c, double pixel)
{
    const double least = values->type == GPP_TYPE_INT8 ? -128 : 0;
    const double out = (pixel * values->scale[c] - values->mean[c]) / values->std[c];
    return CLAMP(floor(out / values->quant_scale[c] + values->zero_point + 0.5), least,
                 least + 255);
}

static gboolean check_contrast(const GppValues *values, GError **error)
{
    for (int c = 0; c < 3; c++)
        if (!gpp_type_is_integer(values->type) ||
            integer_code(values, c, 0) != integer_code(values, c, 255))
            return TRUE;
    return gpp_fail(error, GPP_ERROR_SETTINGS,
                    "With dtype=%s, quant-scale=%s and zero-point=%d, black and white both become "
                    "%s; set quant-scale and zero-point to the model's",
                    gpp_enum_nick(GPP_ENUM_DTYPE, values->type), GPP_NUMBER(values->quant_scale[0]),
                    values->zero_point, GPP_NUMBER(integer_code(values, 0, 0)));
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
    return check_gradient_type(values, error) && complete_quantization(model, error) &&
           check_contrast(values, error) &&
           (gpp_order_channels(values->order) == 3 ||
            (check_alike(values, "scale", values->scale, error) &&
             check_alike(values, "mean", values->mean, error) &&
             check_alike(values, "std", values->std, error) &&
             check_alike(values, "quant-scale", values->quant_scale, error))) &&
           check_units(model, error);
}

static bool is_for_other_order(const GppSettings *settings, GppKey key, const double channels[3])
{
    return !settings->keys.given[key] && channels[0] != channels[2];
}

const char *gpp_settings_warning(const GppSettings *settings, const GppModelInput *model)
{
    const bool *given = settings->keys.given;
    const GppValues *values = &model->values;
    if (values->order != settings->preset.values.order &&
        (is_for_other_order(settings, GPP_KEY_MEAN, values->mean) ||
         is_for_other_order(settings, GPP_KEY_STD, values->std)))
        return "channel-order is not the recipe's or config's, but their mean and std keep their "
               "places; set mean and std in the new order";
    if ((given[GPP_KEY_QUANT_SCALE] || given[GPP_KEY_ZERO_POINT]) && !given[GPP_KEY_DTYPE] &&
        !gpp_type_is_integer(values->type))
        return "quant-scale and zero-point do nothing to a float tensor; set dtype";
    if (model->filter_is_ambiguous && !given[GPP_KEY_METHOD])
        return "The config's scaling-filter is taken as the GPU's, but on a Jetson DeepStream "
               "gives it to the VIC, whose filters differ; set method, or the file's compute-hw "
               "key to 1";
    return NULL;
}
