/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Tensors that stay on the GPU. They go downstream while their kernel is still queued, and may
 * outlive the element and the pipeline. */
#include <stdatomic.h>

#include "kernels/cuda/memory.h"
#include "lib/log.h"
#include "lib/memory/cuda-tensor-memory.h"
#include "lib/memory/cuda/cuda.h"

/* A share of a tensor is only a GppCudaTensorMemory, whose parent is this. */
typedef struct Tensor {
    GppCudaTensorMemory memory;
    GppCudaDevice *device; /* the allocator's */
    GppBlock block;
    GppFence *written;

    /* A fence for each release by a consumer. The first `n_readers` are pending, the rest spare. */
    GMutex readers_lock;
    GPtrArray *readers;
    guint n_readers;

    /* Made on first use. A copy on the back end's stream would wait for later frames. */
    GMutex copy_lock;
    CUstream copy_stream;
    GppBlock host;
    int n_maps;
    atomic_bool host_is_current;
} Tensor;

/* Consumers on the GPU */

/* An event of ours on such a stream would become part of the application's graph, or ruin it. The
 * call fails for the default stream while a stream that it waits for is captured. */
static bool is_being_captured(CUstream stream)
{
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    const CUresult result = gpp_cuda.cuStreamIsCapturing(stream, &status);
    return result == CUDA_ERROR_STREAM_CAPTURE_IMPLICIT || status != CU_STREAM_CAPTURE_STATUS_NONE;
}

static gboolean acquire(GppCudaTensorMemory *memory, gpointer stream, GError **error)
{
    const Tensor *tensor = gpp_whole_memory(&memory->parent);
    if (!gpp_cuda_push_primary(tensor->device, error))
        return FALSE;
    const gboolean ordered = is_being_captured(stream)
                                 ? gpp_fence_wait(tensor->written, error)
                                 : gpp_cuda_fence_precede(tensor->written, stream, error);
    gpp_cuda_pop();
    return ordered;
}

/* Freeing memory waits for all the context's work, and unlike cuCtxSynchronize() it is allowed
 * during a capture. */
static gboolean wait_for_all_streams(GError **error)
{
    GppBlock block;
    return gpp_cuda_alloc_in_context(1, &block, error) &&
           GPP_CUDA_CALL(error, cuMemFree, block.handle);
}

static gboolean add_reader(Tensor *tensor, CUstream stream, GError **error)
{
    g_autoptr(GMutexLocker) locked G_GNUC_UNUSED = g_mutex_locker_new(&tensor->readers_lock);
    /* A consumer may keep a tensor and use it again and again, so signalled fences are spare. */
    GppDevice *device = &tensor->device->base;
    guint i = 0;
    while (i < tensor->n_readers && !device->ops->poll_fence(tensor->readers->pdata[i]))
        i++;
    if (i == tensor->readers->len) {
        GppFence *fence = gpp_fence_new(device, error);
        if (!fence)
            return FALSE;
        g_ptr_array_add(tensor->readers, fence);
    }
    tensor->n_readers = MAX(tensor->n_readers, i + 1);
    return gpp_cuda_fence_record(tensor->readers->pdata[i], stream, error);
}

static gboolean release(GppCudaTensorMemory *memory, gpointer stream, GError **error)
{
    Tensor *tensor = gpp_whole_memory(&memory->parent);
    if (!gpp_cuda_push_primary(tensor->device, error))
        return FALSE;
    /* This may be another thread than the reader's. The legacy stream follows those of all. */
    if (stream == CU_STREAM_PER_THREAD)
        stream = CU_STREAM_LEGACY;
    const gboolean released =
        is_being_captured(stream) ? wait_for_all_streams(error) : add_reader(tensor, stream, error);
    gpp_cuda_pop();
    /* The consumer may have written to it. */
    tensor->host_is_current = false;
    return released;
}

/* With `forget`, this is the last wait for these readers. */
static gboolean follow_readers(Tensor *tensor, CUstream stream, bool forget, GError **error)
{
    g_autoptr(GMutexLocker) locked G_GNUC_UNUSED = g_mutex_locker_new(&tensor->readers_lock);
    for (guint i = 0; i < tensor->n_readers; i++)
        if (!gpp_cuda_fence_precede(tensor->readers->pdata[i], stream, error))
            return FALSE;
    if (forget)
        tensor->n_readers = 0;
    return TRUE;
}

/* Maps and copies */

typedef enum Copy {
    TO_HOST,
    FROM_HOST,
    TO_OTHER,
} Copy;

static gboolean queue_copy(Tensor *tensor, Copy copy, const GppBlock *other, size_t offset,
                           GError **error)
{
    const CUdeviceptr device = tensor->block.handle + offset;
    CUstream stream = tensor->copy_stream;
    switch (copy) {
    case TO_HOST:
        return GPP_CUDA_CALL(error, cuMemcpyDtoHAsync, other->data, device, other->size, stream);
    case FROM_HOST:
        return GPP_CUDA_CALL(error, cuMemcpyHtoDAsync, device, other->data, other->size, stream);
    default:
        return GPP_CUDA_CALL(error, cuMemcpyDtoDAsync, other->handle, device, other->size, stream);
    }
}

/* After all work on the tensor, and complete on return. The caller holds `copy_lock`. */
static gboolean run_copy(Tensor *tensor, Copy copy, const GppBlock *other, size_t offset,
                         GError **error)
{
    CUstream *stream = &tensor->copy_stream;
    if (!gpp_device_enter(&tensor->device->base, error))
        return FALSE;
    const gboolean copied =
        (*stream || GPP_CUDA_CALL(error, cuStreamCreate, stream, CU_STREAM_NON_BLOCKING)) &&
        gpp_cuda_fence_precede(tensor->written, *stream, error) &&
        follow_readers(tensor, *stream, false, error) &&
        queue_copy(tensor, copy, other, offset, error) &&
        gpp_cuda_wait_for_stream(tensor->device, *stream, error);
    gpp_device_leave(&tensor->device->base);
    return copied;
}

/* Also for a map that only writes, since it may write only a part. */
static gboolean update_host(Tensor *tensor, GError **error)
{
    if (!tensor->host.data && !gpp_device_alloc(&tensor->device->base, tensor->block.size,
                                                GPP_PURPOSE_DOWNLOAD, &tensor->host, error))
        return FALSE;
    if (tensor->n_maps || atomic_exchange(&tensor->host_is_current, true) ||
        run_copy(tensor, TO_HOST, &tensor->host, 0, error))
        return TRUE;
    tensor->host_is_current = false;
    return FALSE;
}

static gpointer map_memory(GstMemory *memory, GstMapInfo *info, gsize maxsize)
{
    Tensor *tensor = gpp_whole_memory(memory);
    g_autoptr(GError) error = NULL;
    g_mutex_lock(&tensor->copy_lock);
    const gboolean mapped = update_host(tensor, &error);
    tensor->n_maps += mapped;
    g_mutex_unlock(&tensor->copy_lock);
    if (!mapped)
        GST_ERROR_OBJECT(memory->allocator, "Cannot map a tensor: %s", error->message);
    return mapped ? tensor->host.data : NULL;
}

static void unmap_memory(GstMemory *memory, GstMapInfo *info)
{
    Tensor *tensor = gpp_whole_memory(memory);
    g_autoptr(GError) error = NULL;
    g_mutex_lock(&tensor->copy_lock);
    if (info->flags & GST_MAP_WRITE && !run_copy(tensor, FROM_HOST, &tensor->host, 0, &error))
        GST_ERROR_OBJECT(memory->allocator, "Cannot write a tensor back: %s", error->message);
    tensor->n_maps--;
    g_mutex_unlock(&tensor->copy_lock);
}

/* A copy must stay on the GPU, as its caps still say that it is there. */
static GstMemory *copy_memory(GstMemory *memory, gssize offset, gssize size)
{
    Tensor *tensor = gpp_whole_memory(memory);
    const gsize bytes = size < 0 ? memory->size - offset : (gsize)size;
    GstMemory *copy = gst_allocator_alloc(memory->allocator, bytes, NULL);
    if (!copy || !bytes)
        return copy;

    g_autoptr(GError) error = NULL;
    g_mutex_lock(&tensor->copy_lock);
    if (!run_copy(tensor, TO_OTHER, &((Tensor *)copy)->block, memory->offset + offset, &error)) {
        GST_ERROR_OBJECT(memory->allocator, "Cannot copy a tensor: %s", error->message);
        g_clear_pointer(&copy, gst_memory_unref);
    }
    g_mutex_unlock(&tensor->copy_lock);
    return copy;
}

/* The storage */

static gboolean init_tensor(GppAllocator *allocator, GstMemory *memory, gsize maxsize,
                            const GstAllocationParams *params, GError **error)
{
    Tensor *tensor = (Tensor *)memory;
    if (!gpp_device_alloc(allocator->device, MAX(maxsize, 1), GPP_PURPOSE_DEVICE, &tensor->block,
                          error))
        return FALSE;
    tensor->device = (GppCudaDevice *)allocator->device;
    tensor->memory = (GppCudaTensorMemory){.pointer = tensor->block.handle,
                                           .device = tensor->device->ordinal,
                                           .acquire = acquire,
                                           .release = release};
    tensor->readers = g_ptr_array_new_with_free_func((GDestroyNotify)gpp_fence_unref);
    g_mutex_init(&tensor->readers_lock);
    g_mutex_init(&tensor->copy_lock);
    return TRUE;
}

static void clear_tensor(GppAllocator *allocator, GstMemory *memory)
{
    Tensor *tensor = (Tensor *)memory;
    gpp_fence_wait(tensor->written, NULL);
    gpp_fence_unref(tensor->written);
    for (guint i = 0; i < tensor->readers->len; i++)
        gpp_fence_wait(tensor->readers->pdata[i], NULL);
    g_ptr_array_unref(tensor->readers);

    const gboolean entered = gpp_device_enter(allocator->device, NULL);
    if (tensor->copy_stream)
        GPP_CUDA_CALL_OR_LOG(cuStreamDestroy, tensor->copy_stream);
    if (entered)
        gpp_device_leave(allocator->device);
    if (tensor->host.data)
        gpp_device_release(allocator->device, &tensor->host);
    gpp_device_release(allocator->device, &tensor->block);
    g_mutex_clear(&tensor->readers_lock);
    g_mutex_clear(&tensor->copy_lock);
}

static guint backends(void)
{
    return gpp_machine_has_nvidia_gpu() ? GPP_BACKEND_BIT(GPP_BACKEND_CUDA) : 0;
}

static GstBufferPool *new_pool(GppMemory *context, GError **error)
{
    static const GppAllocatorOps ops = {
        .mem_type = GPP_CUDA_TENSOR_MEMORY_TYPE,
        .struct_size = sizeof(Tensor),
        .shared_size = sizeof(GppCudaTensorMemory),
        .init = init_tensor,
        .clear = clear_tensor,
        .map = map_memory,
        .unmap = unmap_memory,
        .copy = copy_memory,
    };
    const GppProduct *product = &context->product;
    return gpp_pool_new(gpp_allocator_new(&ops, context), product, product->size, error);
}

static gboolean begin(GppMemory *context, GppWrite *write, GError **error)
{
    Tensor *tensor = (Tensor *)gst_buffer_peek_memory(write->output, 0);
    write->job.target.block = tensor->block;
    write->route = "cuda";
    tensor->host_is_current = false;
    return follow_readers(tensor, gpp_cuda_stream(context->backend), true, error);
}

static gboolean end(GppWrite *write, GppFence *fence, GError **error)
{
    if (fence)
        gpp_fence_replace(&((Tensor *)gst_buffer_peek_memory(write->output, 0))->written, fence);
    return TRUE;
}

const GppStorage gpp_cuda_tensor_storage = {
    .feature = "memory:CUDATensor",
    .for_tensors = true,
    .backends = backends,
    .new_pool = new_pool,
    .begin = begin,
    .end = end,
};
