/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "lib/settings/text/section.h"

#include <math.h>
#include <string.h>

#include "lib/settings/text/numbers.h"

enum {
    MAX_SHOWN_BYTES = 80
};

/* No mean, scale or size comes near this. */
#define LARGEST_NUMBER INT32_MAX

static void append_value(GString *text, const GppNode *node)
{
    if (node->children) {
        g_string_append_c(text, node->kind == GPP_NODE_LIST ? '[' : '{');
        for (guint i = 0; i < node->children->len && text->len < MAX_SHOWN_BYTES; i++) {
            const GppNode *child = node->children->pdata[i];
            g_string_append_printf(text, "%s%s%s", i ? "," : "", child->key ? child->key : "",
                                   child->key ? ":" : "");
            append_value(text, child);
        }
        g_string_append_c(text, node->kind == GPP_NODE_LIST ? ']' : '}');
    } else if (node->kind == GPP_NODE_STRING) {
        g_string_append_printf(text, "\"%s\"", node->text);
    } else if (node->kind == GPP_NODE_NUMBER) {
        g_string_append(text, GPP_NUMBER(node->number));
    } else if (node->kind == GPP_NODE_FLAG) {
        g_string_append(text, node->number ? "true" : "false");
    } else {
        g_string_append(text, node->text ? node->text : "null");
    }
}

static char *shown_value(const GppNode *node)
{
    GString *text = g_string_new(NULL);
    append_value(text, node);
    return g_string_free(g_string_truncate(text, MAX_SHOWN_BYTES), FALSE);
}

void gpp_section_refuse(const GppSection *keys, const char *key, const char *format, ...)
{
    if (*keys->error)
        return;
    g_autoptr(GString) message = g_string_new(NULL);
    const GppNode *node = gpp_node_find(keys->node, key);
    g_autofree char *value = node ? shown_value(node) : NULL;
    g_string_printf(message, "%.200s", node ? node->key : key);
    if (value)
        g_string_append_printf(message, "=%s", value);
    if (keys->node && keys->node->key)
        g_string_append_printf(message, " in %.200s", keys->node->key);

    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(g_string_append(message, ": "), format, arguments);
    va_end(arguments);
    g_autofree char *valid = g_utf8_make_valid(message->str, -1);
    g_set_error_literal(keys->error, GPP_ERROR, GPP_ERROR_SETTINGS, valid);
}

bool gpp_section_has(const GppSection *keys, const char *key)
{
    const GppNode *node = gpp_node_find(keys->node, key);
    return node && (node->kind != GPP_NODE_NULL || node->rival);
}

bool gpp_section_has_any(const GppSection *keys, const char *const *names)
{
    while (*names && !gpp_section_has(keys, *names))
        names++;
    return *names != NULL;
}

const char *gpp_section_key(const GppSection *keys, guint index)
{
    const GPtrArray *children = keys->node ? keys->node->children : NULL;
    return children && index < children->len ? ((GppNode *)children->pdata[index])->key : NULL;
}

const GppNode *gpp_section_node(const GppSection *keys, const char *key)
{
    GppNode *group = keys->node;
    if (!group)
        return NULL;
    if (!group->asked)
        group->asked = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_hash_table_add(group->asked, gpp_fold_key(key));

    const GppNode *node = gpp_node_find(group, key);
    if (node && node->rival) {
        g_autofree char *other = shown_value(node->rival);
        gpp_section_refuse(keys, key, "it is given again, as %s; remove one of the two", other);
    }
    return node && node->kind != GPP_NODE_NULL ? node : NULL;
}

bool gpp_section_null(const GppSection *keys, const char *key)
{
    return !gpp_section_node(keys, key) && gpp_node_find(keys->node, key);
}

static bool is_active(const GppNode *node)
{
    if (node && node->children)
        return node->children->len;
    return node && (node->text ? *node->text != '\0' : node->number != 0);
}

bool gpp_section_active(const GppSection *keys, const char *key)
{
    return is_active(gpp_section_node(keys, key));
}

GppSection gpp_section_group(const GppSection *keys, const char *key)
{
    const GppNode *node = gpp_section_node(keys, key);
    const bool is_group = node && node->kind == GPP_NODE_GROUP;
    if (!is_group && is_active(node))
        gpp_section_refuse(keys, key, "expected a group of keys");
    return (GppSection){is_group ? (GppNode *)node : NULL, keys->error};
}

GppSection gpp_section_ensure_group(const GppSection *keys, const char *key)
{
    GppSection group = gpp_section_group(keys, key);
    if (group.node || *keys->error)
        return group;
    /* In YAML, a group with no keys of its own is an empty text. */
    group.node = gpp_node_find(keys->node, key);
    if (!group.node)
        group.node = gpp_node_add(keys->node, key, gpp_node_new(GPP_NODE_GROUP, NULL));
    return group;
}

const char *gpp_section_string(const GppSection *keys, const char *key, const char *fallback)
{
    const GppNode *node = gpp_section_node(keys, key);
    if (node && !node->text)
        gpp_section_refuse(keys, key, "expected a string");
    return node && node->text ? node->text : fallback;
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
    const GppNode *node = gpp_section_node(keys, key);
    if (!node)
        return fallback && !gpp_section_null(keys, key);
    if (node->kind == GPP_NODE_TEXT)
        return gpp_section_choice(keys, key, spellings, fallback) % 2;
    if (node->kind != GPP_NODE_FLAG)
        gpp_section_refuse(keys, key, "expected true or false");
    return node->number != 0;
}

static gboolean append_numbers(const GppNode *node, GArray *numbers, GError **error)
{
    if (node->kind == GPP_NODE_NUMBER) {
        g_array_append_vals(numbers, &node->number, 1);
        return TRUE;
    }
    if (node->kind != GPP_NODE_TEXT)
        return gpp_fail(error, GPP_ERROR_SETTINGS, "expected a number%s",
                        node->kind == GPP_NODE_STRING ? ", without quotes" : "");
    g_autoptr(GArray) parsed = gpp_parse_numbers(node->text, error);
    if (parsed)
        g_array_append_vals(numbers, parsed->data, parsed->len);
    return parsed != NULL;
}

static gboolean collect_numbers(const GppNode *node, GArray *numbers, GError **error)
{
    const GPtrArray *list = node->kind == GPP_NODE_LIST ? node->children : NULL;
    for (guint i = 0; i < (list ? list->len : 1); i++)
        if (!append_numbers(list ? list->pdata[i] : node, numbers, error))
            return FALSE;
    for (guint i = 0; i < numbers->len; i++)
        if (fabs(g_array_index(numbers, double, i)) > LARGEST_NUMBER)
            return gpp_fail(error, GPP_ERROR_SETTINGS, "the number is far too large");
    return numbers->len || gpp_fail(error, GPP_ERROR_SETTINGS, "the value is empty");
}

GArray *gpp_section_list(const GppSection *keys, const char *key)
{
    const GppNode *node = gpp_section_node(keys, key);
    GArray *numbers = g_array_new(FALSE, FALSE, sizeof(double));
    g_autoptr(GError) cause = NULL;
    if (node && !collect_numbers(node, numbers, &cause)) {
        gpp_section_refuse(keys, key, "%s", cause->message);
        g_array_set_size(numbers, 0);
    }
    return numbers;
}

int gpp_section_numbers(const GppSection *keys, const char *key, double *numbers, int capacity)
{
    g_autoptr(GArray) found = gpp_section_list(keys, key);
    if (found->len > (guint)capacity) {
        gpp_section_refuse(keys, key,
                           "there are %u numbers, and the most is %d (decimals follow a \".\")",
                           found->len, capacity);
        return 0;
    }
    for (guint i = 0; i < found->len; i++)
        numbers[i] = g_array_index(found, double, i);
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
    gpp_section_refuse(keys, key, "expected a number from %s to %s", GPP_NUMBER(min),
                       GPP_NUMBER(max));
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
    gpp_section_refuse(keys, key, "it gives a %s of %s; that must be a whole number from 1 to %d",
                       what, GPP_NUMBER(count), limit);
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

bool gpp_section_was_read(const GppSection *keys, const char *key)
{
    const GppNode *group = keys->node;
    g_autofree char *folded = gpp_fold_key(key);
    return group && group->asked && g_hash_table_contains(group->asked, folded);
}

void gpp_section_refuse_strays(const GppSection *home, const GppSection *elsewhere, int depth)
{
    const char *key;
    for (guint i = 0; (key = gpp_section_key(elsewhere, i)); i++) {
        GppNode *stray = elsewhere->node->children->pdata[i];
        const GppNode *proper = gpp_node_find(home->node, key);
        if (gpp_section_was_read(home, key) && !gpp_section_was_read(elsewhere, key) &&
            stray->kind != GPP_NODE_NULL && !(proper && gpp_node_equal(proper, stray)))
            gpp_section_refuse(elsewhere, key, "it is not read here; it belongs %s%.200s",
                               home->node->key ? "in " : "at the top level",
                               home->node->key ? home->node->key : "");
        if (depth && stray->kind == GPP_NODE_GROUP)
            gpp_section_refuse_strays(home, &(GppSection){stray, home->error}, depth - 1);
    }
}
