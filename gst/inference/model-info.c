/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/inference/model-info.h"

#define QUERY_NAME "gpupreproc-model-info"

GType gpp_model_info_get_type(void);
G_DEFINE_BOXED_TYPE(GppModelInfo, gpp_model_info, gpp_model_info_ref, gpp_model_info_unref)

GppModelInfo *gpp_model_info_new(const char *path, guint n_inputs, guint n_outputs)
{
    GppModelInfo *info = g_atomic_rc_box_new(GppModelInfo);
    *info = (GppModelInfo){
        .path = g_strdup(path),
        .n_inputs = n_inputs,
        .n_outputs = n_outputs,
        .inputs = g_new0(GppModelTensor, n_inputs),
        .outputs = g_new0(GppModelTensor, n_outputs),
        .metadata = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
    };
    return info;
}

GppModelInfo *gpp_model_info_ref(GppModelInfo *info)
{
    return g_atomic_rc_box_acquire(info);
}

static void free_tensors(GppModelTensor *tensors, guint count)
{
    for (guint i = 0; i < count; i++)
        g_free(tensors[i].name);
    g_free(tensors);
}

static void clear_info(gpointer data)
{
    GppModelInfo *info = data;
    g_free(info->path);
    free_tensors(info->inputs, info->n_inputs);
    free_tensors(info->outputs, info->n_outputs);
    g_hash_table_unref(info->metadata);
}

void gpp_model_info_unref(GppModelInfo *info)
{
    g_atomic_rc_box_release_full(info, clear_info);
}

const char *gpp_model_info_metadata(const GppModelInfo *info, const char *key)
{
    return g_hash_table_lookup(info->metadata, key);
}

char *gpp_model_info_find_file(const GppModelInfo *info, const char *name)
{
    g_autofree char *folder = g_path_get_dirname(info->path);
    g_autofree char *beside = g_build_filename(folder, name, NULL);
    if (g_file_test(beside, G_FILE_TEST_IS_REGULAR))
        return g_steal_pointer(&beside);

    /* A Hugging Face repository keeps its exports in onnx/, one folder below its other files. */
    g_autofree char *whole_folder = g_canonicalize_filename(folder, NULL);
    g_autofree char *above = g_build_filename(folder, "..", name, NULL);
    if (g_str_has_suffix(whole_folder, "/onnx") && g_file_test(above, G_FILE_TEST_IS_REGULAR))
        return g_steal_pointer(&above);
    return NULL;
}

GppModelInfo *gpp_model_info_ask(GstPad *sink_pad)
{
    g_autoptr(GstQuery) query =
        gst_query_new_custom(GST_QUERY_CUSTOM, gst_structure_new_empty(QUERY_NAME));
    GppModelInfo *info = NULL;
    if (gst_pad_peer_query(sink_pad, query))
        gst_structure_get(gst_query_get_structure(query), "info", gpp_model_info_get_type(), &info,
                          NULL);
    return info;
}

gboolean gpp_query_is_model_info(GstQuery *query)
{
    const GstStructure *fields = gst_query_get_structure(query);
    return GST_QUERY_TYPE(query) == GST_QUERY_CUSTOM && fields &&
           gst_structure_has_name(fields, QUERY_NAME);
}

void gpp_model_info_answer(GppModelInfo *info, GstQuery *query)
{
    gst_structure_set(gst_query_writable_structure(query), "info", gpp_model_info_get_type(), info,
                      NULL);
}
