/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "lib/settings/config/syntax.h"

#include <string.h>

/* json-glib's leniency differs between versions, and old ones recurse without limit. One pass
 * before it blanks what people add to JSON, and refuses what it would misread. */
typedef struct Tidier {
    char *text, *at;
    char *comma; /* the last token, if that was a comma */
    int depth;
    bool finished;
} Tidier;

size_t gpp_config_comment_length(const char *at)
{
    if (at[0] == '#' || (at[0] == '/' && at[1] == '/'))
        return strcspn(at, "\n");
    if (at[0] != '/' || at[1] != '*')
        return 0;
    for (const char *end = at + 2; *end; end++)
        if (end[0] == '*' && end[1] == '/')
            return end + 2 - at;
    return strlen(at);
}

static gboolean fail_here(const Tidier *tidier, const char *cause, GError **error)
{
    int line = 1;
    for (const char *at = tidier->text; at < tidier->at; at++)
        line += *at == '\n';
    return gpp_fail(error, GPP_ERROR_SETTINGS, "bad JSON at line %d: %s", line, cause);
}

/* Stops at the closing quote. */
static gboolean skip_string(Tidier *tidier, GError **error)
{
    for (char *at = tidier->at + 1; *at; at++) {
        if (*at == '"') {
            tidier->at = at;
            return TRUE;
        }
        /* A lone surrogate aborts json-glib 1.6. No name that is read needs such an escape. */
        if (at[0] == '\\' && at[1] == 'u' && g_ascii_tolower(at[2]) == 'd')
            at[2] = 'e';
        if (at[0] == '\\' && at[1])
            at++;
    }
    return fail_here(tidier, "a string has no closing quote", error);
}

static bool starts_octal(const char *at)
{
    return at[0] == '0' && g_ascii_isdigit(at[1]) && !strchr("0123456789.eE+", at[-1]) &&
           !(at[-1] == '-' && g_ascii_tolower(at[-2]) == 'e');
}

static gboolean tidy_token(Tidier *tidier, GError **error)
{
    const char c = *tidier->at;
    if (tidier->finished || (!tidier->depth && c != '{' && c != '['))
        return fail_here(tidier, "there is text outside the outer braces", error);
    if ((c == '{' || c == '[') && ++tidier->depth > GPP_CONFIG_MAX_DEPTH)
        return fail_here(tidier, "it is nested deeper than the limit of 32 levels", error);
    if (c == '}' || c == ']') {
        tidier->finished = !--tidier->depth;
        if (tidier->comma)
            *tidier->comma = ' ';
    }
    tidier->comma = c == ',' ? tidier->at : NULL;

    if (c == '\'' || (guchar)c > 127)
        return fail_here(tidier, "strings go in plain double quotes", error);
    if (starts_octal(tidier->at))
        return fail_here(tidier, "a number starts with a needless 0", error);
    return c != '"' || skip_string(tidier, error);
}

static gboolean tidy(char *text, GError **error)
{
    Tidier tidier = {.text = text, .at = text};
    for (; *tidier.at; tidier.at++) {
        for (size_t i = gpp_config_comment_length(tidier.at); i-- > 0;)
            if (tidier.at[i] != '\n')
                tidier.at[i] = ' ';
        if (!g_ascii_isspace(*tidier.at) && !tidy_token(&tidier, error))
            return FALSE;
    }
    return tidier.finished || fail_here(&tidier, "the file ends before its last brace", error);
}

JsonNode *gpp_config_parse_json(const char *text, GError **error)
{
    g_autofree char *tidied = g_strdup(text);
    if (!tidy(tidied, error))
        return NULL;

    g_autoptr(JsonParser) parser = json_parser_new();
    g_autoptr(GError) cause = NULL;
    if (json_parser_load_from_data(parser, tidied, -1, &cause) && json_parser_get_root(parser))
        return json_parser_steal_root(parser);

    g_autofree char *message = g_utf8_make_valid(cause ? cause->message : "", -1);
    g_set_error(error, GPP_ERROR, GPP_ERROR_SETTINGS, "bad JSON at line %.200s",
                message + (g_str_has_prefix(message, "<data>:") ? strlen("<data>:") : 0));
    return NULL;
}
