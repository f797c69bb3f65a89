/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "lib/settings/config/config.h"

#include "lib/settings/config/readers.h"
#include "lib/settings/text/file.h"

enum {
    MAX_MEBIBYTES = 1
};

void gpp_read_statistics(const GppSection *keys, const char *mean_key, const char *std_key,
                         GppValues *values)
{
    const int n_channels = gpp_order_channels(values->order);
    gpp_section_channels(keys, mean_key, n_channels, values->mean);
    gpp_section_channels(keys, std_key, n_channels, values->std);
    for (int c = 0; c < 3; c++)
        if (values->std[c] < 1e-9)
            gpp_section_refuse(keys, std_key, "a standard deviation must be above 0");
}

static GppSection top_level(GppNode *tree, GError **error)
{
    return (GppSection){tree && tree->kind == GPP_NODE_GROUP ? tree : NULL, error};
}

/* A config.json beside the file fills its gaps. What is wrong with that one is not our concern. */
static void read_huggingface_in(const GppSection *root, const char *folder, GppModelInput *input)
{
    g_autofree char *path = folder ? g_build_filename(folder, "config.json", NULL) : NULL;
    g_autofree char *text = path ? gpp_read_text_file(path, MAX_MEBIBYTES, NULL) : NULL;
    g_autoptr(GppNode) tree = text ? gpp_parse_tree(text, NULL, NULL) : NULL;
    g_autoptr(GError) ignored = NULL;
    const GppSection network = top_level(tree, &ignored);
    gpp_read_huggingface(root, &network, input);
}

static bool read_json_kind(const GppSection *root, const char *folder, GppModelInput *input)
{
    if (gpp_is_timm(root)) {
        gpp_read_timm(root, input);
    } else if (gpp_is_huggingface(root)) {
        read_huggingface_in(root, folder, input);
    } else if (gpp_section_node(root, "model_type")) {
        gpp_section_refuse(root, "model_type",
                           "this file describes the network; give its preprocessor_config.json");
    } else {
        return false;
    }
    return true;
}

static bool read_grouped_kind(const GppSection *root, GppModelInput *input,
                              const GppDeepStream **deepstream)
{
    if (gpp_is_modelinfo(root))
        gpp_read_modelinfo(root, input);
    else if (gpp_is_nvdspreprocess(root))
        *deepstream = gpp_read_nvdspreprocess(root, input);
    else if (gpp_is_nvinfer(root))
        *deepstream = gpp_read_nvinfer(root, input);
    else
        return false;
    return true;
}

gboolean gpp_config_apply_text(const char *text, const char *folder, GppModelInput *input,
                               const GppDeepStream **deepstream, GError **error)
{
    bool is_json;
    g_autoptr(GppNode) tree = gpp_parse_tree(text, &is_json, error);
    if (!tree)
        return FALSE;

    GError *failure = NULL;
    const GppSection root = top_level(tree, &failure);
    GppModelInput result = *input;
    const GppDeepStream *rest = NULL;
    const bool known =
        is_json ? read_json_kind(&root, folder, &result) : read_grouped_kind(&root, &result, &rest);
    if (!failure && deepstream)
        *deepstream = g_steal_pointer(&rest);
    g_clear_pointer(&rest, gpp_deepstream_unref);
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

gboolean gpp_config_apply(const char *path, GppModelInput *input, const GppDeepStream **deepstream,
                          GError **error)
{
    g_autofree char *text = gpp_read_text_file(path, MAX_MEBIBYTES, error);
    g_autofree char *folder = g_path_get_dirname(path);
    return text && gpp_config_apply_text(text, folder, input, deepstream, error);
}
