/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "lib/settings/config/syntax.h"

#include <string.h>

/* GKeyFile knows only whole lines that start with "#". */
static void strip_comment(char *line)
{
    g_strstrip(line);
    if (*line == ';' || g_str_has_prefix(line, "//"))
        *line = '\0';
    /* A tensor's name may have a "#" in it. */
    char *group_end = *line == '[' ? strchr(line, ']') : NULL;
    char *rest = group_end ? group_end : line;
    rest[strcspn(rest, "#")] = '\0';
    g_strchomp(line);
}

static char *without_comments(const char *text)
{
    GString *stripped = g_string_new(NULL);
    while (*text) {
        const size_t length = strcspn(text, "\n");
        g_autofree char *line = g_strndup(text, length);
        strip_comment(line);
        if (*line)
            g_string_append_printf(stripped, "%s\n", line);
        text += length + (text[length] == '\n');
    }
    return g_string_free(stripped, FALSE);
}

static const char *unquote(char *value)
{
    const size_t length = strlen(value);
    if (length < 2 || !strchr("\"'", *value) || value[length - 1] != *value)
        return value;
    value[length - 1] = '\0';
    return value + 1;
}

static JsonObject *group_object(GKeyFile *file, const char *group)
{
    JsonObject *object = json_object_new();
    g_auto(GStrv) keys = g_key_file_get_keys(file, group, NULL, NULL);
    for (char **key = keys; key && *key; key++) {
        g_autofree char *name = g_ascii_strdown(*key, -1);
        g_autofree char *value = g_key_file_get_value(file, group, *key, NULL);
        json_object_set_string_member(object, name, unquote(value));
    }
    return object;
}

JsonNode *gpp_config_parse_ini(const char *text, GError **error)
{
    g_autofree char *stripped = without_comments(text);
    g_autoptr(GKeyFile) file = g_key_file_new();
    g_autoptr(GError) cause = NULL;
    if (!g_key_file_load_from_data(file, stripped, strlen(stripped), G_KEY_FILE_NONE, &cause)) {
        g_autofree char *message =
            g_utf8_make_valid(cause->message, MIN(strlen(cause->message), 200));
        g_set_error(error, GPP_ERROR, GPP_ERROR_SETTINGS, "bad INI: %s", message);
        return NULL;
    }

    g_autoptr(JsonObject) root = json_object_new();
    g_auto(GStrv) groups = g_key_file_get_groups(file, NULL);
    for (char **group = groups; *group; group++) {
        g_autofree char *name = g_strstrip(g_ascii_strdown(*group, -1));
        json_object_set_object_member(root, name, group_object(file, *group));
    }
    return json_node_init_object(json_node_alloc(), root);
}
