/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The three syntaxes of tree.h. */
#include <json-glib/json-glib.h>
#include <string.h>
#include <yaml.h>

#include "lib/settings/text/tree.h"

#define LINE_ENDS "\r\n"
#define TOO_DEEP "it is nested deeper than the limit of 32 levels"

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(yaml_parser_t, yaml_parser_delete)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(yaml_event_t, yaml_event_delete)

static gboolean fail_at(const char *syntax, const char *text, const char *at, const char *cause,
                        GError **error)
{
    int line = 1;
    for (; text < at; text++)
        line += *text == '\n' || (*text == '\r' && text[1] != '\n');
    return gpp_fail(error, GPP_ERROR_SETTINGS, "bad %s at line %d: %s", syntax, line, cause);
}

/* The length of the #, // or C comment that starts at `at`, or 0. */
static size_t comment_length(const char *at)
{
    if (at[0] == '#' || (at[0] == '/' && at[1] == '/'))
        return strcspn(at, LINE_ENDS);
    if (at[0] != '/' || at[1] != '*')
        return 0;
    for (const char *end = at + 2; *end; end++)
        if (end[0] == '*' && end[1] == '/')
            return end + 2 - at;
    return strlen(at);
}

/* JSON, by json-glib. It takes neither # comments nor trailing commas, and before 1.10 it recurses
 * without limit, so one pass over the text must come first. */

typedef struct JsonScan {
    char *at;
    char *comma; /* the last token, if that was a comma */
    int depth;
    bool finished;
} JsonScan;

/* Whether this is an escape \uDxxx whose second digit is one of these. */
static bool is_surrogate(const char *at, const char *digits)
{
    return at[0] == '\\' && at[1] == 'u' && g_ascii_tolower(at[2]) == 'd' && at[3] &&
           strchr(digits, g_ascii_tolower(at[3]));
}

static bool is_surrogate_pair(const char *at)
{
    return is_surrogate(at, "89ab") && g_ascii_isxdigit(at[4]) && g_ascii_isxdigit(at[5]) &&
           is_surrogate(at + 6, "cdef") && g_ascii_isxdigit(at[10]) && g_ascii_isxdigit(at[11]);
}

/* Stops at the closing quote, if there is one. */
static bool skip_json_string(JsonScan *scan)
{
    char *at = scan->at + 1;
    for (; *at && *at != '"'; at += at[0] == '\\' && at[1] ? 2 : 1) {
        /* A lone surrogate aborts json-glib 1.6, so it becomes a private character. */
        if (is_surrogate_pair(at))
            at += 6;
        else if (is_surrogate(at, "89abcdef"))
            at[2] = 'e';
    }
    if (*at)
        scan->at = at;
    return *at;
}

static bool starts_octal(const char *at)
{
    return at[0] == '0' && g_ascii_isdigit(at[1]) && !strchr("0123456789.eE+", at[-1]) &&
           !(at[-1] == '-' && g_ascii_tolower(at[-2]) == 'e');
}

/* Returns what is wrong, or NULL. */
static const char *scan_json_token(JsonScan *scan)
{
    const char c = *scan->at;
    if (scan->finished || (!scan->depth && c != '{' && c != '['))
        return "there is text outside the outer braces";
    if ((c == '{' || c == '[') && ++scan->depth > GPP_MAX_TREE_DEPTH)
        return TOO_DEEP;
    if (c == '}' || c == ']') {
        scan->finished = !--scan->depth;
        if (scan->comma)
            *scan->comma = ' ';
    }
    scan->comma = c == ',' ? scan->at : NULL;

    if (c == '\'' || (guchar)c > 127)
        return "strings go in plain double quotes";
    if (starts_octal(scan->at))
        return "a number starts with a needless 0";
    return c != '"' || skip_json_string(scan) ? NULL : "a string has no closing quote";
}

static gboolean scan_json(char *text, GError **error)
{
    JsonScan scan = {.at = text};
    for (; *scan.at; scan.at++) {
        for (size_t i = comment_length(scan.at); i-- > 0;)
            if (scan.at[i] != '\n')
                scan.at[i] = ' ';
        const char *fault = g_ascii_isspace(*scan.at) ? NULL : scan_json_token(&scan);
        if (fault)
            return fail_at("JSON", text, scan.at, fault, error);
    }
    return scan.finished ||
           fail_at("JSON", text, scan.at, "the file ends before its last brace", error);
}

/* A JsonObject keeps only the last value of a key. So each member is taken as the parser signals
 * it, into the group that `open_groups` holds for its object. */
static GppNode *take_json_node(JsonNode *json, GHashTable *open_groups)
{
    GppNode *node = NULL;
    if (JSON_NODE_HOLDS_OBJECT(json)) {
        g_hash_table_steal_extended(open_groups, json_node_get_object(json), NULL, (void **)&node);
        return node ? node : gpp_node_new(GPP_NODE_GROUP, NULL);
    }
    if (JSON_NODE_HOLDS_ARRAY(json)) {
        JsonArray *items = json_node_get_array(json);
        node = gpp_node_new(GPP_NODE_LIST, NULL);
        for (guint i = 0; i < json_array_get_length(items); i++)
            g_ptr_array_add(node->children,
                            take_json_node(json_array_get_element(items, i), open_groups));
        return node;
    }
    if (JSON_NODE_HOLDS_NULL(json))
        return gpp_node_new(GPP_NODE_NULL, NULL);
    const GType type = json_node_get_value_type(json);
    if (type == G_TYPE_STRING)
        return gpp_node_new(GPP_NODE_STRING, json_node_get_string(json));
    node = gpp_node_new(type == G_TYPE_BOOLEAN ? GPP_NODE_FLAG : GPP_NODE_NUMBER, NULL);
    node->number = json_node_get_double(json);
    return node;
}

static void add_json_member(JsonParser *parser, JsonObject *object, const char *key,
                            GHashTable *open_groups)
{
    if (!g_hash_table_contains(open_groups, object))
        g_hash_table_insert(open_groups, object, gpp_node_new(GPP_NODE_GROUP, NULL));
    gpp_node_add(g_hash_table_lookup(open_groups, object), key,
                 take_json_node(json_object_get_member(object, key), open_groups));
}

static GppNode *parse_json(char *text, GError **error)
{
    if (!scan_json(text, error))
        return NULL;

    g_autoptr(GHashTable) open_groups =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)gpp_node_free);
    g_autoptr(JsonParser) parser = json_parser_new();
    g_autoptr(GError) cause = NULL;
    g_signal_connect(parser, "object-member", G_CALLBACK(add_json_member), open_groups);
    if (json_parser_load_from_data(parser, text, -1, &cause) && json_parser_get_root(parser))
        return take_json_node(json_parser_get_root(parser), open_groups);

    g_autofree char *message = g_utf8_make_valid(cause ? cause->message : "", -1);
    g_set_error(error, GPP_ERROR, GPP_ERROR_SETTINGS, "bad JSON at line %.200s",
                message + (g_str_has_prefix(message, "<data>:") ? strlen("<data>:") : 0));
    return NULL;
}

/* INI. GKeyFile cannot serve: it refuses a comment after a group's name, and silently keeps the
 * last of two values for a key. */

static const char *unquote(char *value)
{
    const size_t length = strlen(value);
    if (length < 2 || !strchr("\"'", *value) || value[length - 1] != *value)
        return value;
    value[length - 1] = '\0';
    return value + 1;
}

/* Returns what is wrong, or NULL. */
static const char *read_ini_line(char *line, GppNode *root, GppNode **group)
{
    if (!*line || *line == ';' || comment_length(line))
        return NULL;

    /* A tensor's name may have a "#" in it. */
    char *name_end = strchr(line, *line == '[' ? ']' : '=');
    if (!name_end)
        return "expected [group] or key=value";
    *name_end = '\0';
    char *rest = g_strstrip(g_strdelimit(name_end + 1, "#", '\0'));
    if (*line == '[') {
        *group = gpp_node_add(root, g_strstrip(line + 1), gpp_node_new(GPP_NODE_GROUP, NULL));
        return *rest && *rest != ';' ? "there is text after the group's name" : NULL;
    }
    if (!*group)
        return "a key comes before the first [group]";
    gpp_node_add(*group, g_strchomp(line), gpp_node_new(GPP_NODE_TEXT, unquote(rest)));
    return NULL;
}

static GppNode *parse_ini(const char *text, GError **error)
{
    g_autoptr(GppNode) root = gpp_node_new(GPP_NODE_GROUP, NULL);
    GppNode *group = NULL;
    for (const char *at = text; *at; at += strspn(at, LINE_ENDS)) {
        const size_t length = strcspn(at, LINE_ENDS);
        g_autofree char *line = g_strstrip(g_strndup(at, length));
        const char *fault = read_ini_line(line, root, &group);
        if (fault) {
            fail_at("INI", text, at, fault, error);
            return NULL;
        }
        at += length;
    }
    return g_steal_pointer(&root);
}

/* YAML, by libyaml's events, which allow the depth to be limited. */

static gboolean fail_yaml(yaml_mark_t mark, const char *cause, GError **error)
{
    return gpp_fail(error, GPP_ERROR_SETTINGS, "bad YAML at line %zu: %s", mark.line + 1, cause);
}

static gboolean read_yaml_node(yaml_parser_t *parser, int depth, GppNode **node, GError **error);

static gboolean read_yaml_children(yaml_parser_t *parser, int depth, GppNode *parent,
                                   GError **error)
{
    for (;;) {
        g_autoptr(GppNode) first = NULL;
        g_autoptr(GppNode) value = NULL;
        if (!read_yaml_node(parser, depth, &first, error))
            return FALSE;
        if (!first)
            return TRUE;
        if (parent->kind == GPP_NODE_LIST) {
            g_ptr_array_add(parent->children, g_steal_pointer(&first));
            continue;
        }
        if (!first->text)
            return fail_yaml(parser->mark, "a key is not a plain name", error);
        if (!read_yaml_node(parser, depth, &value, error))
            return FALSE;
        gpp_node_add(parent, first->text, g_steal_pointer(&value));
    }
}

/* `node` stays NULL at the end of a collection or of the text. The caller frees it in any case. */
static gboolean read_yaml_node(yaml_parser_t *parser, int depth, GppNode **node, GError **error)
{
    g_auto(yaml_event_t) event = {0};
    if (!yaml_parser_parse(parser, &event))
        return fail_yaml(parser->problem_mark, parser->problem ? parser->problem : "no memory",
                         error);

    switch (event.type) {
    case YAML_STREAM_START_EVENT:
    case YAML_DOCUMENT_START_EVENT:
    case YAML_DOCUMENT_END_EVENT:
        return read_yaml_node(parser, depth, node, error);
    case YAML_ALIAS_EVENT:
        return fail_yaml(event.start_mark, "an alias (*name) is not read; write the value out",
                         error);
    case YAML_SEQUENCE_START_EVENT:
    case YAML_MAPPING_START_EVENT:
        if (depth == GPP_MAX_TREE_DEPTH)
            return fail_yaml(event.start_mark, TOO_DEEP, error);
        *node = gpp_node_new(
            event.type == YAML_MAPPING_START_EVENT ? GPP_NODE_GROUP : GPP_NODE_LIST, NULL);
        return read_yaml_children(parser, depth + 1, *node, error);
    case YAML_SCALAR_EVENT:
        *node = gpp_node_new(GPP_NODE_TEXT, (const char *)event.data.scalar.value);
        return TRUE;
    default:
        return TRUE;
    }
}

static GppNode *parse_yaml(const char *text, GError **error)
{
    g_auto(yaml_parser_t) parser = {0};
    if (!yaml_parser_initialize(&parser)) {
        g_set_error(error, GPP_ERROR, GPP_ERROR_NO_MEMORY, "no memory for the YAML parser");
        return NULL;
    }
    yaml_parser_set_input_string(&parser, (const unsigned char *)text, strlen(text));

    g_autoptr(GppNode) root = NULL;
    g_autoptr(GppNode) second = NULL;
    if (!read_yaml_node(&parser, 0, &root, error) || !read_yaml_node(&parser, 0, &second, error))
        return NULL;
    if (second && second->children) {
        fail_yaml(parser.mark, "a second document (after ---) is not read; join the two", error);
        return NULL;
    }
    return root ? g_steal_pointer(&root) : gpp_node_new(GPP_NODE_NULL, NULL);
}

/* Text that is pasted from a web page or an editor has tabs and no-break or zero-width spaces,
 * which the parsers refuse. */
static char *with_plain_spaces(const char *text)
{
    GString *plain = g_string_new(NULL);
    for (const char *at = text; *at; at = g_utf8_next_char(at)) {
        const gunichar c = g_utf8_get_char(at);
        if (g_unichar_type(c) != G_UNICODE_FORMAT)
            g_string_append_unichar(plain,
                                    c != '\r' && c != '\n' && g_unichar_isspace(c) ? ' ' : c);
    }
    return g_string_free(plain, FALSE);
}

static const char *skip_comments(const char *at)
{
    for (size_t comment = 1; comment; at += comment) {
        at += strspn(at, " " LINE_ENDS);
        comment = *at == ';' ? strcspn(at, LINE_ENDS) : comment_length(at);
    }
    return at;
}

GppNode *gpp_parse_tree(const char *text, bool *is_json, GError **error)
{
    g_autofree char *plain = with_plain_spaces(text);
    const char *first = skip_comments(plain);
    if (!*first) {
        g_set_error(error, GPP_ERROR, GPP_ERROR_SETTINGS, "the file is empty");
        return NULL;
    }

    const bool json = *first == '{' || (*first == '[' && strchr("[{\"" LINE_ENDS, first[1]));
    if (is_json)
        *is_json = json;
    if (json)
        return parse_json(plain, error);
    if (*first == '[' || first[strcspn(first, ":=")] == '=')
        return parse_ini(plain, error);
    /* OpenCV writes this directive, and DeepStream's samples copy it, but it is not YAML. */
    if (g_str_has_prefix(first, "%YAML:"))
        plain[first - plain] = '#';
    return parse_yaml(plain, error);
}
