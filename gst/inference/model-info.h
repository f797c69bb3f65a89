/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a model says about itself, and the query by which gpupostproc asks gpuinfer for it. */
#pragma once

#include <gst/gst.h>

/* NNStreamer's limit. */
#define GPP_MODEL_MAX_RANK 16
#define GPP_DYNAMIC_AXIS (-1)

/* An input or an output, as the model declares it. The caps have the sizes of each run. */
typedef struct GppModelTensor {
    char *name;
    int onnx_type; /* ONNX's TensorProto.DataType */
    guint rank;    /* also 0 where the model declares no shape */
    /* Slowest axis first. An axis whose size is left open is GPP_DYNAMIC_AXIS. */
    gint64 shape[GPP_MODEL_MAX_RANK];
    GQuark first_axis; /* the name of that axis, such as "batch", or 0 */
} GppModelTensor;

/* Counted by references, and unchanged once it is shared. */
typedef struct GppModelInfo {
    char *path;
    guint n_inputs, n_outputs;
    GppModelTensor *inputs;
    GppModelTensor *outputs; /* in the order of the caps' tensors and of a buffer's memories */
    GHashTable *metadata;    /* text to text, such as Ultralytics' task, names and kpt_shape */
} GppModelInfo;

/* The tensors start zeroed, and their names are freed with the whole. */
GppModelInfo *gpp_model_info_new(const char *path, guint n_inputs, guint n_outputs);
GppModelInfo *gpp_model_info_ref(GppModelInfo *info);
void gpp_model_info_unref(GppModelInfo *info);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GppModelInfo, gpp_model_info_unref)

/* NULL if the model has no such key. */
const char *gpp_model_info_metadata(const GppModelInfo *info, const char *key);
/* The path of a file that came with the model, such as labels.txt, or NULL if there is none. */
char *gpp_model_info_find_file(const GppModelInfo *info, const char *name);

/* Sets what the model says of its preprocessing: `recipe`, with the `width` and `height` that it
 * was exported for, or `config`. FALSE if it says nothing. */
gboolean gpp_model_info_name_preprocessing(const GppModelInfo *info, GstStructure *answer);

/* Asks upstream of a sink pad, once it has caps. NULL if the outputs are not gpuinfer's. */
GppModelInfo *gpp_model_info_ask(GstPad *sink_pad);
/* An element that gives video refuses this query, or a later stage would learn of an earlier
 * stage's model. */
gboolean gpp_query_is_model_info(GstQuery *query);
void gpp_model_info_answer(GppModelInfo *info, GstQuery *query);
