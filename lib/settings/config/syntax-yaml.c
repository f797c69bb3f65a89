/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "lib/settings/config/syntax.h"

#include <string.h>
#include <yaml.h>

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(yaml_parser_t, yaml_parser_delete)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(yaml_event_t, yaml_event_delete)

static gboolean fail_at(yaml_mark_t mark, const char *cause, GError **error)
{
    return gpp_fail(error, GPP_ERROR_SETTINGS, "bad YAML at line %zu: %s", mark.line + 1, cause);
}

static gboolean read_node(yaml_parser_t *parser, int depth, JsonNode **node, GError **error);

static gboolean read_sequence(yaml_parser_t *parser, int depth, JsonArray *array, GError **error)
{
    for (JsonNode *item; read_node(parser, depth, &item, error);) {
        if (!item)
            return TRUE;
        json_array_add_element(array, item);
    }
    return FALSE;
}

static gboolean read_mapping(yaml_parser_t *parser, int depth, JsonObject *object, GError **error)
{
    for (;;) {
        g_autoptr(JsonNode) key = NULL;
        JsonNode *value;
        if (!read_node(parser, depth, &key, error))
            return FALSE;
        if (!key)
            return TRUE;
        if (!JSON_NODE_HOLDS_VALUE(key))
            return fail_at(parser->mark, "a key is not a plain name", error);
        if (!read_node(parser, depth, &value, error))
            return FALSE;
        g_autofree char *name = g_ascii_strdown(json_node_get_string(key), -1);
        json_object_set_member(object, name, value);
    }
}

static gboolean read_collection(yaml_parser_t *parser, const yaml_event_t *start, int depth,
                                JsonNode **node, GError **error)
{
    if (depth > GPP_CONFIG_MAX_DEPTH)
        return fail_at(start->start_mark, "it is nested deeper than the limit of 32 levels", error);
    if (start->type == YAML_SEQUENCE_START_EVENT) {
        g_autoptr(JsonArray) array = json_array_new();
        if (read_sequence(parser, depth, array, error))
            *node = json_node_init_array(json_node_alloc(), array);
    } else {
        g_autoptr(JsonObject) object = json_object_new();
        if (read_mapping(parser, depth, object, error))
            *node = json_node_init_object(json_node_alloc(), object);
    }
    return *node != NULL;
}

/* `node` is NULL at the end of a collection or of the text. */
static gboolean read_node(yaml_parser_t *parser, int depth, JsonNode **node, GError **error)
{
    g_auto(yaml_event_t) event = {0};
    *node = NULL;
    if (!yaml_parser_parse(parser, &event))
        return fail_at(parser->problem_mark, parser->problem ? parser->problem : "no memory",
                       error);

    switch (event.type) {
    case YAML_STREAM_START_EVENT:
    case YAML_DOCUMENT_START_EVENT:
        return read_node(parser, depth, node, error);
    case YAML_ALIAS_EVENT:
        return fail_at(event.start_mark, "an alias (*name) is not read; write the value out",
                       error);
    case YAML_SEQUENCE_START_EVENT:
    case YAML_MAPPING_START_EVENT:
        return read_collection(parser, &event, depth + 1, node, error);
    case YAML_SCALAR_EVENT:
        *node = json_node_init_string(json_node_alloc(), (const char *)event.data.scalar.value);
        return TRUE;
    default:
        return TRUE;
    }
}

JsonNode *gpp_config_parse_yaml(const char *text, GError **error)
{
    g_auto(yaml_parser_t) parser = {0};
    if (!yaml_parser_initialize(&parser)) {
        g_set_error(error, GPP_ERROR, GPP_ERROR_NO_MEMORY, "no memory for the YAML parser");
        return NULL;
    }
    yaml_parser_set_input_string(&parser, (const unsigned char *)text, strlen(text));

    JsonNode *root;
    if (!read_node(&parser, 0, &root, error))
        return NULL;
    return root ? root : json_node_new(JSON_NODE_NULL);
}
