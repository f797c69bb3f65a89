/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "lib/settings/describe.h"

#include <string.h>

static char *format_channels(const double channels[3])
{
    const bool alike = channels[0] == channels[1] && channels[1] == channels[2];
    GString *text = g_string_new(NULL);
    for (int c = 0; c < (alike ? 1 : 3); c++) {
        char number[G_ASCII_DTOSTR_BUF_SIZE];
        g_ascii_formatd(number, sizeof number, "%.15g", channels[c]);
        if (g_ascii_strtod(number, NULL) != channels[c])
            g_ascii_dtostr(number, sizeof number, channels[c]);
        g_string_append_printf(text, c ? ",%s" : "%s", channels[c] == 1.0 / 255 ? "1/255" : number);
    }
    return g_string_free(text, FALSE);
}

static void append_rect(GString *text, GppRect rect)
{
    g_string_append_printf(text, "%s%d,%d,%d,%d", text->len ? "," : "", rect.x, rect.y, rect.width,
                           rect.height);
}

static char *format_rect(GppRect rect)
{
    GString *text = g_string_new(NULL);
    append_rect(text, rect);
    return g_string_free(text, FALSE);
}

/* Boxes may come from a config, but other shapes only from the property. */
static char *format_region_list(const GppSettings *settings)
{
    const char *typed = settings->keys.text[GPP_KEY_REGION_LIST];
    if (typed && strchr(typed, ':'))
        return g_shell_quote(typed);
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < settings->region_list->len; i++)
        append_rect(text, g_array_index(settings->region_list, GppOutline, i).box);
    return g_string_free(text, FALSE);
}

static char *format_text(GppKey key, const GppSettings *settings, const GppValues *values)
{
    switch (key) {
    case GPP_KEY_SCALE:
        return format_channels(values->scale);
    case GPP_KEY_MEAN:
        return format_channels(values->mean);
    case GPP_KEY_STD:
        return format_channels(values->std);
    case GPP_KEY_QUANT_SCALE:
        return format_channels(values->quant_scale);
    case GPP_KEY_PAD_COLOR:
        return values->pad_with_mean ? g_strdup("mean") : format_channels(values->pad_color);
    case GPP_KEY_CROP:
        return format_rect(settings->crop);
    case GPP_KEY_WINDOW:
        return g_strdup_printf("%d,%d", settings->window_low, settings->window_high);
    case GPP_KEY_REGION_LIST:
        return format_region_list(settings);
    default:
        return g_shell_quote(settings->keys.text[key]);
    }
}

static void take_numbers(int number[GPP_N_KEYS], const GppModelInput *model)
{
    number[GPP_KEY_WIDTH] = model->width;
    number[GPP_KEY_HEIGHT] = model->height;
    number[GPP_KEY_FIT] = model->scaling.fit;
    number[GPP_KEY_FIT_WIDTH] = model->scaling.fit_width;
    number[GPP_KEY_FIT_HEIGHT] = model->scaling.fit_height;
    number[GPP_KEY_SIZE_ROUNDING] = model->scaling.rounding;
    number[GPP_KEY_ANCHOR] = model->scaling.anchor;
    number[GPP_KEY_METHOD] = model->scaling.method;
    number[GPP_KEY_ANTIALIAS] = model->scaling.antialias;
    number[GPP_KEY_CHANNEL_ORDER] = model->values.order;
    number[GPP_KEY_LAYOUT] = model->layout;
    number[GPP_KEY_PATCH_SIZE] = model->patches.size;
    number[GPP_KEY_PATCH_MERGE] = model->patches.merge;
    number[GPP_KEY_PATCH_FRAMES] = model->patches.frames;
    number[GPP_KEY_DTYPE] = model->values.type;
    number[GPP_KEY_ZERO_POINT] = model->values.zero_point;
    number[GPP_KEY_CLIP_LENGTH] = model->clip_length;
    number[GPP_KEY_BATCH_SIZE] = model->batch_size;
}

static bool worth_stating(GppKey key, const GppSettings *settings, const GppModelInput *model)
{
    /* The size that is stated is their result. */
    if (key == GPP_KEY_SIZE_MULTIPLE || key == GPP_KEY_MIN_PIXELS || key == GPP_KEY_MAX_PIXELS)
        return false;
    if (key >= GPP_KEY_PATCH_SIZE && key <= GPP_KEY_PATCH_FRAMES)
        return model->layout == GPP_LAYOUT_PATCHES;
    if (key == GPP_KEY_BLUR)
        return model->scaling.blur;
    if (key == GPP_KEY_CLIP_LENGTH)
        return model->clip_length;
    if (key == GPP_KEY_QUANT_SCALE || key == GPP_KEY_ZERO_POINT)
        return gpp_type_is_integer(model->values.type);
    if (gpp_keys[key].group & (GPP_GROUP_GEOMETRY | GPP_GROUP_VALUES | GPP_GROUP_BATCH))
        return true;
    if (key == GPP_KEY_REGIONS && gpp_settings_number(settings, key) != GPP_REGIONS_FRAME)
        return true;
    if (key == GPP_KEY_REGION_LIST)
        return settings->region_list->len;
    if (key == GPP_KEY_ALIGN)
        return settings->alignment.n_points;
    return gpp_keys[key].group != GPP_GROUP_RECIPE && gpp_settings_given(settings, key);
}

char *gpp_settings_describe(const char *element, GppGroup groups, const GppSettings *settings,
                            const GppModelInput *model)
{
    GppKeyValues effective = settings->keys;
    take_numbers(effective.number, model);

    GString *line = g_string_new(element);
    for (int key = 1; key < GPP_N_KEYS; key++) {
        const GppKeyInfo *info = &gpp_keys[key];
        const int number = effective.number[key];
        if (!(info->group & groups) || !worth_stating(key, settings, model))
            continue;

        g_string_append_printf(line, " %s=", info->name);
        if (info->type == GPP_KEY_TYPE_TEXT) {
            g_autofree char *text = format_text(key, settings, &model->values);
            g_string_append(line, text);
        } else if (info->type == GPP_KEY_TYPE_ENUM) {
            g_string_append(line, gpp_enum_nick(info->enumeration, number));
        } else if (info->type == GPP_KEY_TYPE_REAL) {
            g_string_append(line, GPP_NUMBER(effective.real[key]));
        } else if (info->type == GPP_KEY_TYPE_BOOLEAN) {
            g_string_append(line, number ? "true" : "false");
        } else {
            g_string_append_printf(line, "%d", number);
        }
    }
    return g_string_free(line, FALSE);
}
