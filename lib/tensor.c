/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "lib/tensor.h"

#include <dlpack/dlpack.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/backend.h"
#include "lib/memory/cuda-tensor-memory.h"

/* Debian 12 and Ubuntu 22.04 have the header of DLPack 0.6. This part of 1.0 is frozen. */
#ifndef DLPACK_MAJOR_VERSION
#define DLPACK_FLAG_BITMASK_READ_ONLY 1
#define DLPACK_FLAG_BITMASK_IS_COPIED 2
struct DLManagedTensorVersioned {
    struct {
        uint32_t major, minor;
    } version;
    void *manager_ctx;
    void (*deleter)(struct DLManagedTensorVersioned *self);
    uint64_t flags;
    DLTensor dl_tensor;
};
#endif

struct _GstGpuPreprocTensor {
    GObject parent;
    GstBuffer *buffer;
    GppTensorInfo info;
    int rank;
    gint64 shape[GPP_MAX_RANK], strides[GPP_MAX_RANK];
    GppCudaTensorMemory *cuda; /* NULL in any other memory */
    bool is_copy;

    GMutex lock;
    GstMapInfo map;     /* no data until somebody asks */
    GPtrArray *streams; /* that read `cuda` */
};

G_DEFINE_TYPE(GstGpuPreprocTensor, gst_gpu_preproc_tensor, G_TYPE_OBJECT)

/* gst_deinit() frees what a buffer's metas need in order to be freed. The only sign of it is that
 * it drops the registered allocators, such as this one. */
static GWeakRef sign_of_life;

static void watch_for_deinit(void)
{
    const GType type = g_type_register_static_simple(GST_TYPE_ALLOCATOR, "GstGpuPreprocSignOfLife",
                                                     sizeof(GstAllocatorClass), NULL,
                                                     sizeof(GstAllocator), NULL, 0);
    GstAllocator *allocator = gst_object_ref_sink(g_object_new(type, NULL));
    g_weak_ref_set(&sign_of_life, allocator);
    gst_allocator_register(g_type_name(type), allocator);
}

static void release_buffer(GstGpuPreprocTensor *self)
{
    g_autoptr(GstAllocator) alive = g_weak_ref_get(&sign_of_life);
    if (!alive)
        return;
    /* This fails only when the device is lost, which the pipeline reports. */
    for (guint i = 0; i < self->streams->len; i++)
        self->cuda->release(self->cuda, self->streams->pdata[i], NULL);
    if (self->map.data)
        gst_buffer_unmap(self->buffer, &self->map);
    gst_clear_buffer(&self->buffer);
}

static void finalize(GObject *object)
{
    GstGpuPreprocTensor *self = GST_GPU_PREPROC_TENSOR(object);
    release_buffer(self);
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

GstGpuPreprocTensor *gpp_tensor_new(GstBuffer *buffer, GppTensorInfo info)
{
    static gsize watching;
    if (g_once_init_enter(&watching)) {
        watch_for_deinit();
        g_once_init_leave(&watching, TRUE);
    }
    GstGpuPreprocTensor *self = g_object_new(GST_GPU_PREPROC_TYPE_TENSOR, NULL);
    self->buffer = gst_buffer_ref(buffer);
    self->info = info;
    self->rank = gpp_shape_sizes(info.shape, self->shape);
    for (int axis = self->rank - 1; axis >= 0; axis--)
        self->strides[axis] =
            axis == self->rank - 1 ? 1 : self->strides[axis + 1] * self->shape[axis + 1];

    GstMemory *memory = gst_buffer_n_memory(buffer) == 1 ? gst_buffer_peek_memory(buffer, 0) : NULL;
    if (memory && gst_memory_is_type(memory, GPP_CUDA_TENSOR_MEMORY_TYPE))
        self->cuda = (GppCudaTensorMemory *)memory;
    return self;
}

GstGpuPreprocTensor *gst_gpu_preproc_tensor_new_from_sample(GstSample *sample, GError **error)
{
    g_return_val_if_fail(GST_IS_SAMPLE(sample), NULL);

    GppTensorInfo info;
    g_autoptr(GError) cause = NULL;
    if (read_sample(sample, &info, &cause))
        return gpp_tensor_new(gst_sample_get_buffer(sample), info);
    g_set_error_literal(error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT, cause->message);
    return NULL;
}

GstGpuPreprocTensor *gst_gpu_preproc_tensor_copy_to_host(GstGpuPreprocTensor *tensor,
                                                         GError **error)
{
    gconstpointer data = gst_gpu_preproc_tensor_get_host_pointer(tensor, error);
    if (!data)
        return NULL;
    /* GStreamer's allocator aborts when memory runs out. A tensor with no slots has a pointer too.
     */
    const gsize size = MAX(tensor->info.size, 1);
    void *bytes;
    if (posix_memalign(&bytes, GPP_BLOCK_ALIGNMENT, size)) {
        g_set_error(error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NO_SPACE_LEFT,
                    "Out of memory for a copy of %zu bytes", size);
        return NULL;
    }
    memcpy(bytes, data, tensor->info.size);
    g_autoptr(GstBuffer) buffer = gst_buffer_new_wrapped_full(0, bytes, size, 0, size, bytes, free);
    gst_buffer_copy_into(buffer, tensor->buffer, GST_BUFFER_COPY_METADATA, 0, -1);

    GstGpuPreprocTensor *copy = gpp_tensor_new(buffer, tensor->info);
    copy->is_copy = true;
    return copy;
}

const gint64 *gst_gpu_preproc_tensor_get_shape(GstGpuPreprocTensor *tensor)
{
    g_return_val_if_fail(GST_GPU_PREPROC_IS_TENSOR(tensor), NULL);
    return tensor->shape;
}

const gint64 *gst_gpu_preproc_tensor_get_shape_and_rank(GstGpuPreprocTensor *tensor, gsize *rank)
{
    g_return_val_if_fail(GST_GPU_PREPROC_IS_TENSOR(tensor) && rank, NULL);
    *rank = tensor->rank;
    return tensor->shape;
}

guint gst_gpu_preproc_tensor_get_n_slots(GstGpuPreprocTensor *tensor)
{
    g_return_val_if_fail(GST_GPU_PREPROC_IS_TENSOR(tensor), 0);
    return gst_gpu_preproc_buffer_get_n_slots(tensor->buffer);
}

GstGpuPreprocSlot *gst_gpu_preproc_tensor_get_slot(GstGpuPreprocTensor *tensor, guint nth)
{
    g_return_val_if_fail(GST_GPU_PREPROC_IS_TENSOR(tensor), NULL);
    return gst_gpu_preproc_buffer_get_slot(tensor->buffer, nth);
}

const gchar *gst_gpu_preproc_tensor_get_layout(GstGpuPreprocTensor *tensor)
{
    g_return_val_if_fail(GST_GPU_PREPROC_IS_TENSOR(tensor), NULL);
    return gpp_layout_name(tensor->info.shape.layout);
}

const gchar *gst_gpu_preproc_tensor_get_dtype(GstGpuPreprocTensor *tensor)
{
    g_return_val_if_fail(GST_GPU_PREPROC_IS_TENSOR(tensor), NULL);
    return gpp_types[tensor->info.type].name;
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

static gboolean describe_for_dlpack(GstGpuPreprocTensor *tensor, gpointer stream, DLTensor *view,
                                    GError **error)
{
    static const uint8_t codes[] = {
        [GPP_KIND_FLOAT] = kDLFloat,
        [GPP_KIND_BFLOAT] = kDLBfloat,
        [GPP_KIND_UNSIGNED] = kDLUInt,
        [GPP_KIND_SIGNED] = kDLInt,
    };
    const GppTypeInfo *type = &gpp_types[tensor->info.type];
    gconstpointer data = tensor->cuda
                             ? gst_gpu_preproc_tensor_get_cuda_pointer(tensor, stream, error)
                             : gst_gpu_preproc_tensor_get_host_pointer(tensor, error);
    *view = (DLTensor){
        .data = (void *)data,
        .device = {tensor->cuda ? kDLCUDA : kDLCPU, tensor->cuda ? tensor->cuda->device : 0},
        .ndim = tensor->rank,
        .dtype = {codes[type->kind], 8 * type->bytes, 1},
        .shape = tensor->shape,
        .strides = tensor->strides,
    };
    return data != NULL;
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

    DLManagedTensor export = {.deleter = delete_export};
    if (!describe_for_dlpack(tensor, stream, &export.dl_tensor, error))
        return NULL;
    export.manager_ctx = g_object_ref(tensor);
    return g_memdup2(&export, sizeof export);
}

static void delete_versioned_export(struct DLManagedTensorVersioned *export)
{
    g_object_unref(export->manager_ctx);
    g_free(export);
}

struct DLManagedTensorVersioned *
gst_gpu_preproc_tensor_to_dlpack_versioned(GstGpuPreprocTensor *tensor, gpointer stream,
                                           GError **error)
{
    g_return_val_if_fail(GST_GPU_PREPROC_IS_TENSOR(tensor), NULL);

    struct DLManagedTensorVersioned export = {
        .version = {1, 0},
        .deleter = delete_versioned_export,
        .flags = tensor->is_copy ? DLPACK_FLAG_BITMASK_IS_COPIED : DLPACK_FLAG_BITMASK_READ_ONLY,
    };
    if (!describe_for_dlpack(tensor, stream, &export.dl_tensor, error))
        return NULL;
    export.manager_ctx = g_object_ref(tensor);
    return g_memdup2(&export, sizeof export);
}
