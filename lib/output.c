/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A model's outputs on a frame, for applications that decode them themselves. */
#include "lib/output.h"

#include "config.h"

#if defined(HAVE_ANALYTICS) && GST_CHECK_VERSION(1, 26, 0)
#define HAVE_TENSOR_META
#include <gst/analytics/analytics.h>
#endif

struct _GstGpuPreprocOutput {
    GObject parent;
    char *name;
    const char *dtype;
    guint rank;
    gint64 *shape;
    GBytes *data;
    GstGpuPreprocSlot *slot;

    GQuark stock_id;
    GBytes *stock_data;
    bool is_column_major;
};

G_DEFINE_TYPE(GstGpuPreprocOutput, gst_gpu_preproc_output, G_TYPE_OBJECT)

typedef struct OutputsMeta {
    GstMeta meta;
    GPtrArray *outputs;
} OutputsMeta;

static void finalize(GObject *object)
{
    GstGpuPreprocOutput *output = GST_GPU_PREPROC_OUTPUT(object);
    g_free(output->name);
    g_free(output->shape);
    g_bytes_unref(output->data);
    g_bytes_unref(output->stock_data);
    g_clear_pointer(&output->slot, gst_gpu_preproc_slot_free);
    G_OBJECT_CLASS(gst_gpu_preproc_output_parent_class)->finalize(object);
}

static void gst_gpu_preproc_output_class_init(GstGpuPreprocOutputClass *klass)
{
    G_OBJECT_CLASS(klass)->finalize = finalize;
}

static void gst_gpu_preproc_output_init(GstGpuPreprocOutput *output)
{
}

GstGpuPreprocOutput *gpp_raw_output_new(const GppRawOutput *raw, const GppGeometry *geometry,
                                        const GppSlotInfo *slot)
{
    GstGpuPreprocOutput *output = g_object_new(GST_GPU_PREPROC_TYPE_OUTPUT, NULL);
    output->name = g_utf8_make_valid(raw->name, -1);
    output->dtype = raw->dtype;
    output->rank = raw->rank;
    output->shape = g_new0(gint64, raw->rank + 1);
    for (int axis = 0; axis < raw->rank; axis++)
        output->shape[axis] = (gint64)raw->shape[axis];
    output->data = g_bytes_ref(raw->data);
    output->slot = gpp_slot_new(geometry, slot);
    output->stock_id = g_quark_from_string(raw->stock_id);
    output->stock_data = g_bytes_ref(raw->stock_data);
    output->is_column_major = raw->is_column_major;
    return output;
}

static gboolean init_meta(GstMeta *meta, gpointer params, GstBuffer *buffer)
{
    ((OutputsMeta *)meta)->outputs = g_ptr_array_new_with_free_func(g_object_unref);
    return TRUE;
}

static void free_meta(GstMeta *meta, GstBuffer *buffer)
{
    g_ptr_array_unref(((OutputsMeta *)meta)->outputs);
}

static void append(GstBuffer *frame, const GstMetaInfo *info, GstGpuPreprocOutput *output)
{
    GstMeta *meta = gst_buffer_get_meta(frame, info->api);
    if (!meta)
        meta = gst_buffer_add_meta(frame, info, NULL);
    g_ptr_array_add(((OutputsMeta *)meta)->outputs, g_object_ref(output));
}

static gboolean copy_meta(GstBuffer *to, GstMeta *meta, GstBuffer *from, GQuark type, gpointer data)
{
    const GPtrArray *outputs = ((OutputsMeta *)meta)->outputs;
    for (guint i = 0; GST_META_TRANSFORM_IS_COPY(type) && i < outputs->len; i++)
        append(to, meta->info, outputs->pdata[i]);
    return GST_META_TRANSFORM_IS_COPY(type);
}

/* It has no tags, since each output says itself which frame its slot maps to. */
static const GstMetaInfo *meta_info(void)
{
    static const char *no_tags[] = {NULL};
    static const GstMetaInfo *info;
    if (g_once_init_enter(&info))
        g_once_init_leave(&info, gst_meta_register(gst_meta_api_type_register(
                                                       "GstGpuPreprocOutputsMetaAPI", no_tags),
                                                   "GstGpuPreprocOutputsMeta", sizeof(OutputsMeta),
                                                   init_meta, free_meta, copy_meta));
    return info;
}

#ifdef HAVE_TENSOR_META
static GstTensorDataType stock_type(const char *dtype)
{
    static const char *const names[] = {
        [GST_TENSOR_DATA_TYPE_INT8] = "int8",       [GST_TENSOR_DATA_TYPE_UINT8] = "uint8",
        [GST_TENSOR_DATA_TYPE_INT16] = "int16",     [GST_TENSOR_DATA_TYPE_UINT16] = "uint16",
        [GST_TENSOR_DATA_TYPE_INT32] = "int32",     [GST_TENSOR_DATA_TYPE_UINT32] = "uint32",
        [GST_TENSOR_DATA_TYPE_INT64] = "int64",     [GST_TENSOR_DATA_TYPE_UINT64] = "uint64",
        [GST_TENSOR_DATA_TYPE_FLOAT16] = "float16", [GST_TENSOR_DATA_TYPE_BFLOAT16] = "bfloat16",
        [GST_TENSOR_DATA_TYPE_FLOAT32] = "float32", [GST_TENSOR_DATA_TYPE_FLOAT64] = "float64",
    };
    for (size_t type = 0; type < G_N_ELEMENTS(names); type++)
        if (!g_strcmp0(names[type], dtype))
            return type;
    g_return_val_if_reached(GST_TENSOR_DATA_TYPE_UINT8);
}

/* GStreamer's decoders expect a batch of one. */
static void add_stock_tensor(GstBuffer *frame, const GstGpuPreprocOutput *output)
{
    GstTensor *tensor = gst_tensor_alloc(output->rank + 1);
    tensor->id = output->stock_id;
    tensor->layout = GST_TENSOR_LAYOUT_CONTIGUOUS;
    tensor->data_type = stock_type(output->dtype);
    tensor->dims_order =
        output->is_column_major ? GST_TENSOR_DIM_ORDER_COL_MAJOR : GST_TENSOR_DIM_ORDER_ROW_MAJOR;
    tensor->data = g_bytes_get_size(output->stock_data)
                       ? gst_buffer_new_wrapped_bytes(output->stock_data)
                       : gst_buffer_new();
    tensor->dims[0] = 1;
    for (guint axis = 0; axis < output->rank; axis++)
        tensor->dims[axis + 1] = output->shape[axis];

    GstTensorMeta *meta = gst_buffer_get_tensor_meta(frame);
    if (!meta)
        meta = gst_buffer_add_tensor_meta(frame);
    meta->tensors = g_renew(GstTensor *, meta->tensors, meta->num_tensors + 1);
    meta->tensors[meta->num_tensors++] = tensor;
}
#endif

void gpp_raw_output_attach(GstBuffer *frame, GstGpuPreprocOutput *output)
{
    append(frame, meta_info(), output);
#ifdef HAVE_TENSOR_META
    add_stock_tensor(frame, output);
#endif
}

guint gst_gpu_preproc_buffer_get_n_outputs(GstBuffer *frame)
{
    g_return_val_if_fail(GST_IS_BUFFER(frame), 0);
    const OutputsMeta *meta = (OutputsMeta *)gst_buffer_get_meta(frame, meta_info()->api);
    return meta ? meta->outputs->len : 0;
}

GstGpuPreprocOutput *gst_gpu_preproc_buffer_get_output(GstBuffer *frame, guint nth)
{
    if (nth >= gst_gpu_preproc_buffer_get_n_outputs(frame))
        return NULL;
    const OutputsMeta *meta = (OutputsMeta *)gst_buffer_get_meta(frame, meta_info()->api);
    return g_object_ref(meta->outputs->pdata[nth]);
}

const gchar *gst_gpu_preproc_output_get_name(GstGpuPreprocOutput *output)
{
    g_return_val_if_fail(GST_GPU_PREPROC_IS_OUTPUT(output), NULL);
    return output->name;
}

const gchar *gst_gpu_preproc_output_get_dtype(GstGpuPreprocOutput *output)
{
    g_return_val_if_fail(GST_GPU_PREPROC_IS_OUTPUT(output), NULL);
    return output->dtype;
}

const gint64 *gst_gpu_preproc_output_get_shape(GstGpuPreprocOutput *output, guint *rank)
{
    g_return_val_if_fail(GST_GPU_PREPROC_IS_OUTPUT(output) && rank, NULL);
    *rank = output->rank;
    return output->shape;
}

gsize gst_gpu_preproc_output_get_size(GstGpuPreprocOutput *output)
{
    g_return_val_if_fail(GST_GPU_PREPROC_IS_OUTPUT(output) && output->data, 0);
    return g_bytes_get_size(output->data);
}

gconstpointer gst_gpu_preproc_output_get_host_pointer(GstGpuPreprocOutput *output)
{
    g_return_val_if_fail(GST_GPU_PREPROC_IS_OUTPUT(output) && output->data, NULL);
    return g_bytes_get_size(output->data) ? g_bytes_get_data(output->data, NULL) : "";
}

GstGpuPreprocSlot *gst_gpu_preproc_output_get_slot(GstGpuPreprocOutput *output)
{
    g_return_val_if_fail(GST_GPU_PREPROC_IS_OUTPUT(output), NULL);
    return gst_gpu_preproc_slot_copy(output->slot);
}
