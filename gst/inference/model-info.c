/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/inference/model-info.h"

#include <string.h>

#include "lib/settings/text/file.h"

#define MAX_CONFIG_MEBIBYTES 16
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

static gboolean metadata_is(const GppModelInfo *info, const char *key, const char *value)
{
    return !g_strcmp0(gpp_model_info_metadata(info, key), value);
}

/* The YOLOv5 repository and its forks write only these two keys, for their classifiers too. */
static gboolean is_yolov5_detector(const GppModelInfo *info)
{
    return gpp_model_info_metadata(info, "stride") && gpp_model_info_metadata(info, "names") &&
           info->outputs[0].rank == 3;
}

/* Ultralytics letterboxes for all but its classifiers, its RT-DETR and its depth models. Older
 * exports name no head, and have the model's name only in their description. */
static const char *ultralytics_recipe(const GppModelInfo *info)
{
    const char *description = gpp_model_info_metadata(info, "description");
    if (!metadata_is(info, "author", "Ultralytics") &&
        !(gpp_model_info_metadata(info, "task") && gpp_model_info_metadata(info, "imgsz")))
        return is_yolov5_detector(info) ? "ultralytics" : NULL;
    if (metadata_is(info, "task", "classify"))
        return "ultralytics-classify";
    if (metadata_is(info, "head", "RTDETRDecoder") || metadata_is(info, "task", "depth") ||
        (description && g_regex_match_simple("^Ultralytics rt-?detr", description,
                                             G_REGEX_CASELESS | G_REGEX_RAW, 0)))
        return "ultralytics-stretch";
    return "ultralytics";
}

/* It is a Python list, of the height and then the width. */
static void name_ultralytics_size(const GppModelInfo *info, GstStructure *answer)
{
    const char *text = gpp_model_info_metadata(info, "imgsz");
    g_autoptr(GVariant) size =
        text ? g_variant_parse(G_VARIANT_TYPE("ai"), text, NULL, NULL, NULL) : NULL;
    gsize count = 0;
    const gint32 *sides = size ? g_variant_get_fixed_array(size, &count, sizeof *sides) : NULL;
    if (count == 2 && sides[0] > 0 && sides[1] > 0)
        gst_structure_set(answer, "width", G_TYPE_INT, sides[1], "height", G_TYPE_INT, sides[0],
                          NULL);
}

static char *find_file_that_says(const GppModelInfo *info, const char *name, const char *word)
{
    g_autofree char *path = gpp_model_info_find_file(info, name);
    g_autofree char *text = path ? gpp_read_text_file(path, MAX_CONFIG_MEBIBYTES, NULL) : NULL;
    return text && strstr(text, word) ? g_steal_pointer(&path) : NULL;
}

/* Most files named config.json describe only the network. One that is meant for us is chosen even
 * if it is broken, so that its reader reports that. */
static char *find_config(const GppModelInfo *info)
{
    gboolean takes_clips = FALSE;
    for (guint i = 0; i < info->n_inputs; i++)
        takes_clips |= info->inputs[i].rank == 5;
    g_autofree char *name = g_path_get_basename(info->path);
    g_autofree char *modelinfo = g_strconcat(name, ".modelinfo", NULL);

    char *path =
        takes_clips ? gpp_model_info_find_file(info, "video_preprocessor_config.json") : NULL;
    path = path ? path : gpp_model_info_find_file(info, "preprocessor_config.json");
    path = path ? path : find_file_that_says(info, "processor_config.json", "\"image_processor\"");
    path = path ? path : find_file_that_says(info, "config.json", "\"pretrained_cfg\"");
    path = path ? path : find_file_that_says(info, "config.json", "\"crop_pct\"");
    return path ? path : gpp_model_info_find_file(info, modelinfo);
}

gboolean gpp_model_info_name_preprocessing(const GppModelInfo *info, GstStructure *answer)
{
    const char *recipe = ultralytics_recipe(info);
    g_autofree char *config = recipe ? NULL : find_config(info);
    if (recipe) {
        gst_structure_set(answer, "recipe", G_TYPE_STRING, recipe, NULL);
        name_ultralytics_size(info, answer);
    } else if (config) {
        gst_structure_set(answer, "config", G_TYPE_STRING, config, NULL);
    }
    return recipe || config;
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
