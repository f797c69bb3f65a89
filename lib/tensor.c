/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <dlpack/dlpack.h>

#include "lib/engine/tensor-caps.h"
#include "lib/gpupreproc.h"
#include "lib/memory/cuda-tensor-memory.h"

struct _GstGpuPreprocTensor {
    GObject parent;
    GstBuffer *buffer;
    GppTensorInfo info;
    gint64 shape[4];
    GppCudaTensorMemory *cuda; /* NULL in any other memory */

    GMutex lock;
    GstMapInfo map;     /* no data until somebody asks */
    GPtrArray *streams; /* that read `cuda` */
};

G_DEFINE_TYPE(GstGpuPreprocTensor, gst_gpu_preproc_tensor, G_TYPE_OBJECT)

static void finalize(GObject *object)
{
    GstGpuPreprocTensor *self = GST_GPU_PREPROC_TENSOR(object);
    /* This fails only when the device is lost, which the pipeline reports. */
    for (guint i = 0; i < self->streams->len; i++)
        self->cuda->release(self->cuda, self->streams->pdata[i], NULL);
    if (self->map.data)
        gst_buffer_unmap(self->buffer, &self->map);
    gst_clear_buffer(&self->buffer);
    g_ptr_array_unref(self->streams);
    g_mutex_clear(&self->lock);
    G_OBJECT_CLASS(gst_gpu_preproc_tensor_parent_class)->finalize(object);
}

static void gst_gpu_preproc_tensor_class_init(GstGpuPreprocTensorClass *klass)
{
    G_OBJECT_CLASS(klass)->finalize = finalize;
}

static void gst_gpu_preproc_tensor_init(GstGpuPreprocTensor *self)
{
    g_mutex_init(&self->lock);
    self->streams = g_ptr_array_new();
}

static gboolean read_sample(GstSample *sample, GppTensorInfo *info, GError **error)
{
    const GstCaps *caps = gst_sample_get_caps(sample);
    GstBuffer *buffer = gst_sample_get_buffer(sample);
    if (!caps || !buffer)
        return gpp_fail(error, GPP_ERROR_FRAME, "The sample has no caps or no buffer");
    return gpp_tensor_info_from_caps(info, caps, error) &&
           gpp_tensor_info_check_buffer(info, buffer, error);
}

GstGpuPreprocTensor *gst_gpu_preproc_tensor_new_from_sample(GstSample *sample, GError **error)
{
    g_return_val_if_fail(GST_IS_SAMPLE(sample), NULL);

    GppTensorInfo info;
    g_autoptr(GError) cause = NULL;
    if (!read_sample(sample, &info, &cause)) {
        g_set_error_literal(error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT, cause->message);
        return NULL;
    }

    GstGpuPreprocTensor *self = g_object_new(GST_GPU_PREPROC_TYPE_TENSOR, NULL);
    self->buffer = gst_buffer_ref(gst_sample_get_buffer(sample));
    self->info = info;
    const bool interleaved = info.layout == GPP_LAYOUT_NHWC;
    self->shape[0] = info.shape.batch_size;
    self->shape[interleaved ? 3 : 1] = info.shape.channels;
    self->shape[interleaved ? 1 : 2] = info.shape.height;
    self->shape[interleaved ? 2 : 3] = info.shape.width;

    GstMemory *memory = gst_buffer_peek_memory(self->buffer, 0);
    if (gst_buffer_n_memory(self->buffer) == 1 &&
        gst_memory_is_type(memory, GPP_CUDA_TENSOR_MEMORY_TYPE))
        self->cuda = (GppCudaTensorMemory *)memory;
    return self;
}

const gint64 *gst_gpu_preproc_tensor_get_shape(GstGpuPreprocTensor *tensor)
{
    g_return_val_if_fail(GST_GPU_PREPROC_IS_TENSOR(tensor), NULL);
    return tensor->shape;
}

const gchar *gst_gpu_preproc_tensor_get_layout(GstGpuPreprocTensor *tensor)
{
    g_return_val_if_fail(GST_GPU_PREPROC_IS_TENSOR(tensor), NULL);
    return tensor->info.layout == GPP_LAYOUT_NHWC ? "nhwc" : "nchw";
}

const gchar *gst_gpu_preproc_tensor_get_dtype(GstGpuPreprocTensor *tensor)
{
    g_return_val_if_fail(GST_GPU_PREPROC_IS_TENSOR(tensor), NULL);
    return gpp_tensor_type_name(tensor->info.type);
}

gsize gst_gpu_preproc_tensor_get_size(GstGpuPreprocTensor *tensor)
{
    g_return_val_if_fail(GST_GPU_PREPROC_IS_TENSOR(tensor), 0);
    return tensor->info.size;
}

gconstpointer gst_gpu_preproc_tensor_get_host_pointer(GstGpuPreprocTensor *tensor, GError **error)
{
    g_return_val_if_fail(GST_GPU_PREPROC_IS_TENSOR(tensor), NULL);

    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&tensor->lock);
    if (!tensor->map.data && !gst_buffer_map(tensor->buffer, &tensor->map, GST_MAP_READ)) {
        tensor->map.data = NULL;
        g_set_error(error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_READ,
                    "The tensor's memory cannot be mapped");
    }
    return tensor->map.data;
}

gint gst_gpu_preproc_tensor_get_cuda_device(GstGpuPreprocTensor *tensor)
{
    g_return_val_if_fail(GST_GPU_PREPROC_IS_TENSOR(tensor), -1);
    return tensor->cuda ? tensor->cuda->device : -1;
}

gconstpointer gst_gpu_preproc_tensor_get_cuda_pointer(GstGpuPreprocTensor *tensor, gpointer stream,
                                                      GError **error)
{
    g_return_val_if_fail(GST_GPU_PREPROC_IS_TENSOR(tensor), NULL);

    GppCudaTensorMemory *cuda = tensor->cuda;
    g_autoptr(GError) cause = NULL;
    if (!cuda) {
        g_set_error(error, GST_STREAM_ERROR, GST_STREAM_ERROR_WRONG_TYPE,
                    "The tensor is not in CUDA memory; give the appsink the caps "
                    "other/tensors(memory:CUDATensor)");
        return NULL;
    }
    if (!cuda->acquire(cuda, stream, &cause)) {
        g_set_error_literal(error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_FAILED, cause->message);
        return NULL;
    }

    g_mutex_lock(&tensor->lock);
    if (!g_ptr_array_find(tensor->streams, stream, NULL))
        g_ptr_array_add(tensor->streams, stream);
    g_mutex_unlock(&tensor->lock);
    return (gconstpointer)(guintptr)(cuda->pointer + cuda->parent.offset);
}

static void delete_export(DLManagedTensor *export)
{
    g_object_unref(export->manager_ctx);
    g_free(export);
}

struct DLManagedTensor *gst_gpu_preproc_tensor_to_dlpack(GstGpuPreprocTensor *tensor,
                                                         gpointer stream, GError **error)
{
    g_return_val_if_fail(GST_GPU_PREPROC_IS_TENSOR(tensor), NULL);

    gconstpointer data = tensor->cuda
                             ? gst_gpu_preproc_tensor_get_cuda_pointer(tensor, stream, error)
                             : gst_gpu_preproc_tensor_get_host_pointer(tensor, error);
    if (!data)
        return NULL;

    const GppType type = tensor->info.type;
    const uint8_t code = type == GPP_TYPE_UINT8  ? kDLUInt
                         : type == GPP_TYPE_INT8 ? kDLInt
                                                 : kDLFloat;
    DLManagedTensor *export = g_new0(DLManagedTensor, 1);
    export->dl_tensor = (DLTensor){
        .data = (void *)data,
        .device = {tensor->cuda ? kDLCUDA : kDLCPU, tensor->cuda ? tensor->cuda->device : 0},
        .ndim = G_N_ELEMENTS(tensor->shape),
        .dtype = {code, 8 * gpp_type_bytes(type), 1},
        .shape = tensor->shape,
    };
    export->manager_ctx = g_object_ref(tensor);
    export->deleter = delete_export;
    return export;
}
