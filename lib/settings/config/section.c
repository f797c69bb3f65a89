/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "lib/settings/config/section.h"

#include <math.h>
#include <string.h>

#include "lib/settings/numbers.h"

enum {
    MAX_SHOWN_BYTES = 80
};

/* No mean, scale or size comes near this. */
#define LARGEST_NUMBER 1e9

JsonNode *gpp_section_node(const GppSection *keys, const char *key)
{
    JsonNode *node = keys->object ? json_object_get_member(keys->object, key) : NULL;
    return node && !JSON_NODE_HOLDS_NULL(node) ? node : NULL;
}

bool gpp_section_null(const GppSection *keys, const char *key)
{
    return keys->object && json_object_has_member(keys->object, key) &&
           !gpp_section_node(keys, key);
}

bool gpp_section_any(const GppSection *keys, const char *const *names)
{
    while (*names && !gpp_section_node(keys, *names))
        names++;
    return *names != NULL;
}

static bool holds(JsonNode *node, GType type)
{
    return json_node_get_value_type(node) == type;
}

static char *shown_value(const GppSection *keys, JsonNode *node)
{
    g_autofree char *text = NULL;
    if (keys->untyped && holds(node, G_TYPE_STRING))
        text = json_node_dup_string(node);
    else if (holds(node, G_TYPE_DOUBLE))
        text = g_strdup_printf("%g", json_node_get_double(node));
    else
        text = json_to_string(node, FALSE);
    return g_utf8_make_valid(text, MIN(strlen(text), MAX_SHOWN_BYTES));
}

void gpp_section_refuse(const GppSection *keys, const char *key, const char *format, ...)
{
    if (*keys->error)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *cause = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    JsonNode *node = gpp_section_node(keys, key);
    g_autofree char *value = node ? shown_value(keys, node) : NULL;
    g_autofree char *group = keys->name ? g_strdup_printf(" in %s", keys->name) : g_strdup("");
    g_autofree char *message =
        g_strdup_printf("%s%s%s%s: %s", key, value ? "=" : "", value ? value : "", group, cause);
    g_autofree char *valid = g_utf8_make_valid(message, -1);
    g_set_error_literal(keys->error, GPP_ERROR, GPP_ERROR_SETTINGS, valid);
}

bool gpp_section_active(const GppSection *keys, const char *key)
{
    JsonNode *node = gpp_section_node(keys, key);
    if (!node)
        return false;
    if (JSON_NODE_HOLDS_ARRAY(node))
        return json_array_get_length(json_node_get_array(node)) > 0;
    if (holds(node, G_TYPE_STRING))
        return *json_node_get_string(node);
    return JSON_NODE_HOLDS_OBJECT(node) || json_node_get_boolean(node);
}

GppSection gpp_section_group(const GppSection *keys, const char *key)
{
    JsonNode *node = gpp_section_node(keys, key);
    GppSection group = {.name = key, .untyped = keys->untyped, .error = keys->error};
    if (node && JSON_NODE_HOLDS_OBJECT(node))
        group.object = json_node_get_object(node);
    else if (gpp_section_active(keys, key))
        gpp_section_refuse(keys, key, "expected a group of keys");
    return group;
}

const char *gpp_section_string(const GppSection *keys, const char *key, const char *fallback)
{
    JsonNode *node = gpp_section_node(keys, key);
    if (node && holds(node, G_TYPE_STRING))
        return json_node_get_string(node);
    if (node)
        gpp_section_refuse(keys, key, "expected a string");
    return fallback;
}

int gpp_section_choice(const GppSection *keys, const char *key, const char *const *choices,
                       int fallback)
{
    const char *value = gpp_section_string(keys, key, NULL);
    if (!value)
        return fallback;
    for (int i = 0; choices[i]; i++)
        if (!g_ascii_strcasecmp(value, choices[i]))
            return i;
    g_autofree char *known = g_strjoinv(", ", (char **)choices);
    gpp_section_refuse(keys, key, "not supported; the choices are %s", known);
    return fallback;
}

bool gpp_section_flag(const GppSection *keys, const char *key, bool fallback)
{
    static const char *const spellings[] = {"0", "1", "false", "true", NULL};
    if (keys->untyped)
        return gpp_section_choice(keys, key, spellings, fallback) % 2;

    JsonNode *node = gpp_section_node(keys, key);
    if (node && holds(node, G_TYPE_BOOLEAN))
        return json_node_get_boolean(node);
    if (node)
        gpp_section_refuse(keys, key, "expected true or false");
    return fallback && !gpp_section_null(keys, key);
}

static gboolean append_numbers(const GppSection *keys, JsonNode *node, GArray *numbers,
                               GError **error)
{
    if (holds(node, G_TYPE_INT64) || holds(node, G_TYPE_DOUBLE)) {
        const double number = json_node_get_double(node);
        g_array_append_val(numbers, number);
        return TRUE;
    }
    if (!keys->untyped || !holds(node, G_TYPE_STRING))
        return gpp_fail(error, GPP_ERROR_SETTINGS, "expected a number%s",
                        holds(node, G_TYPE_STRING) ? ", without quotes" : "");
    g_autoptr(GArray) parsed = gpp_parse_numbers(json_node_get_string(node), error);
    if (parsed)
        g_array_append_vals(numbers, parsed->data, parsed->len);
    return parsed != NULL;
}

static gboolean collect_numbers(const GppSection *keys, JsonNode *node, GArray *numbers,
                                GError **error)
{
    JsonArray *list = JSON_NODE_HOLDS_ARRAY(node) ? json_node_get_array(node) : NULL;
    for (guint i = 0; i < (list ? json_array_get_length(list) : 1); i++)
        if (!append_numbers(keys, list ? json_array_get_element(list, i) : node, numbers, error))
            return FALSE;
    for (guint i = 0; i < numbers->len; i++)
        if (fabs(g_array_index(numbers, double, i)) > LARGEST_NUMBER)
            return gpp_fail(error, GPP_ERROR_SETTINGS, "the number is far too large");
    return numbers->len || gpp_fail(error, GPP_ERROR_SETTINGS, "the value is empty");
}

int gpp_section_numbers(const GppSection *keys, const char *key, double *numbers, int capacity)
{
    JsonNode *node = gpp_section_node(keys, key);
    if (!node)
        return 0;
    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(double));
    g_autoptr(GError) cause = NULL;
    if (!collect_numbers(keys, node, found, &cause)) {
        gpp_section_refuse(keys, key, "%s", cause->message);
        return 0;
    }
    if (found->len > (guint)capacity) {
        gpp_section_refuse(keys, key,
                           "there are %u numbers, and the most is %d (decimals follow a \".\")",
                           found->len, capacity);
        return 0;
    }
    memcpy(numbers, found->data, found->len * sizeof(double));
    return (int)found->len;
}

double gpp_section_number(const GppSection *keys, const char *key, double min, double max,
                          double fallback)
{
    double number;
    if (!gpp_section_numbers(keys, key, &number, 1))
        return fallback;
    if (number >= min && number <= max)
        return number;
    gpp_section_refuse(keys, key, "expected a number from %g to %g", min, max);
    return fallback;
}

int32_t gpp_section_integer(const GppSection *keys, const char *key, int32_t min, int32_t max,
                            int32_t fallback)
{
    const double number = gpp_section_number(keys, key, min, max, fallback);
    if (number != floor(number))
        gpp_section_refuse(keys, key, "expected a whole number");
    return (int32_t)number;
}

void gpp_section_channels(const GppSection *keys, const char *key, int n_channels,
                          double channels[3])
{
    double numbers[3];
    const int count = gpp_section_numbers(keys, key, numbers, 3);
    const bool uniform = count == 3 && numbers[0] == numbers[1] && numbers[0] == numbers[2];
    if (count > 1 && count != n_channels && !uniform)
        gpp_section_refuse(keys, key, "there are %d numbers for %s", count,
                           n_channels == 1 ? "one channel" : "three channels");
    for (int c = 0; count && c < 3; c++)
        channels[c] = numbers[c % count];
}

static int32_t check_count(const GppSection *keys, const char *key, const char *what, double count,
                           int32_t limit)
{
    if (count >= 1 && count <= limit && count == floor(count))
        return (int32_t)count;
    gpp_section_refuse(keys, key, "it gives a %s of %g; that must be a whole number from 1 to %d",
                       what, count, limit);
    return 1;
}

int32_t gpp_section_check_side(const GppSection *keys, const char *key, double side)
{
    return check_count(keys, key, "side", side, GPP_MAX_SIDE);
}

int32_t gpp_section_check_batch(const GppSection *keys, const char *key, double size)
{
    return check_count(keys, key, "batch size", size, GPP_MAX_SLOTS);
}
