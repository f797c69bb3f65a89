/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "lib/settings/config/config.h"

#include <string.h>

#include "lib/settings/config/file.h"
#include "lib/settings/config/readers.h"
#include "lib/settings/config/syntax.h"

typedef enum Syntax {
    SYNTAX_JSON,
    SYNTAX_INI,
    SYNTAX_YAML,
} Syntax;

static const char *skip_preamble(const char *at)
{
    for (size_t comment = 1; comment; at += comment) {
        at += strspn(at, " \n");
        comment = *at == ';' ? strcspn(at, "\n") : gpp_config_comment_length(at);
    }
    return at;
}

static Syntax syntax_of(const char *text)
{
    const char *first = skip_preamble(text);
    if (*first == '[')
        return strchr("[{\"\n", first[1]) ? SYNTAX_JSON : SYNTAX_INI;
    if (*first == '{')
        return SYNTAX_JSON;
    return first[strcspn(first, ":=")] == '=' ? SYNTAX_INI : SYNTAX_YAML;
}

static JsonNode *parse(GBytes *contents, Syntax *syntax, GError **error)
{
    g_autofree char *text = gpp_config_decode(contents, error);
    if (!text)
        return NULL;
    if (!*skip_preamble(text)) {
        g_set_error(error, GPP_ERROR, GPP_ERROR_SETTINGS, "the file is empty");
        return NULL;
    }
    *syntax = syntax_of(text);
    if (*syntax == SYNTAX_JSON)
        return gpp_config_parse_json(text, error);
    if (*syntax == SYNTAX_INI)
        return gpp_config_parse_ini(text, error);
    return gpp_config_parse_yaml(text, error);
}

static GppSection top_keys(JsonNode *root, Syntax syntax, GError **error)
{
    return (GppSection){
        .object = root && JSON_NODE_HOLDS_OBJECT(root) ? json_node_get_object(root) : NULL,
        .untyped = syntax != SYNTAX_JSON,
        .error = error,
    };
}

/* NULL unless the folder has a readable config.json that names one. */
static char *model_type_in(const char *folder)
{
    g_autofree char *path = g_build_filename(folder, "config.json", NULL);
    g_autoptr(GBytes) contents = gpp_config_read_file(path, NULL);
    Syntax syntax = SYNTAX_JSON;
    g_autoptr(JsonNode) root = contents ? parse(contents, &syntax, NULL) : NULL;
    g_autoptr(GError) ignored = NULL;
    const GppSection keys = top_keys(root, syntax, &ignored);
    return g_strdup(gpp_section_string(&keys, "model_type", NULL));
}

static bool read_json_kind(const GppSection *root, const char *folder, GppModelInput *input)
{
    if (gpp_is_timm(root)) {
        gpp_read_timm(root, input);
    } else if (gpp_is_huggingface(root)) {
        g_autofree char *model_type = folder ? model_type_in(folder) : NULL;
        gpp_read_huggingface(root, model_type, input);
    } else if (gpp_section_node(root, "model_type")) {
        gpp_section_refuse(root, "model_type",
                           "this file describes the network; give its preprocessor_config.json");
    } else {
        return false;
    }
    return true;
}

static bool read_grouped_kind(const GppSection *root, GppModelInput *input)
{
    if (gpp_is_modelinfo(root))
        gpp_read_modelinfo(root, input);
    else if (gpp_is_nvdspreprocess(root))
        gpp_read_nvdspreprocess(root, input);
    else if (gpp_is_nvinfer(root))
        gpp_read_nvinfer(root, input);
    else
        return false;
    return true;
}

gboolean gpp_config_apply_contents(GBytes *contents, const char *folder, GppModelInput *input,
                                   GError **error)
{
    Syntax syntax;
    g_autoptr(JsonNode) tree = parse(contents, &syntax, error);
    if (!tree)
        return FALSE;

    GError *failure = NULL;
    const GppSection root = top_keys(tree, syntax, &failure);
    GppModelInput result = *input;
    const bool known = syntax == SYNTAX_JSON ? read_json_kind(&root, folder, &result)
                                             : read_grouped_kind(&root, &result);
    if (failure) {
        g_propagate_error(error, failure);
        return FALSE;
    }
    if (!known)
        return gpp_fail(error, GPP_ERROR_SETTINGS,
                        "it is none of the known kinds of file: Hugging Face "
                        "preprocessor_config.json, timm config.json, DeepStream nvinfer or "
                        "nvdspreprocess, GStreamer .modelinfo");
    *input = result;
    return TRUE;
}

gboolean gpp_config_apply(const char *path, GppModelInput *input, GError **error)
{
    g_autoptr(GBytes) contents = gpp_config_read_file(path, error);
    g_autofree char *folder = g_path_get_dirname(path);
    return contents && gpp_config_apply_contents(contents, folder, input, error);
}
