/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "lib/memory/cuda/tensor.h"

#include <stdatomic.h>

#include "lib/log.h"
#include "lib/memory/cuda-tensor-memory.h"
#include "lib/memory/cuda/users.h"

G_DECLARE_FINAL_TYPE(GppCudaTensorAllocator, gpp_cuda_tensor_allocator, GPP, CUDA_TENSOR_ALLOCATOR,
                     GstAllocator)

struct _GppCudaTensorAllocator {
    GstAllocator parent;
    GppBackend *backend;
    GppCudaTimeline *timeline;
    /* Retained when a consumer first names a stream. Until then it may not exist, and is large. */
    CUcontext primary;
};

G_DEFINE_TYPE(GppCudaTensorAllocator, gpp_cuda_tensor_allocator, GST_TYPE_ALLOCATOR)

/* A shared part of a tensor is only a GppCudaTensorMemory, whose parent is this. */
typedef struct Tensor {
    GppCudaTensorMemory memory;
    GppBlock block;
    guint64 job;
    GppCudaUsers users;

    /* Made on first use. A copy on the back end's stream would wait for later frames. */
    GMutex copy_lock;
    CUstream copy_stream;
    GppBlock host;
    int n_maps;
    atomic_bool host_is_current;
} Tensor;

static Tensor *tensor_of(GstMemory *memory)
{
    return (Tensor *)(memory->parent ? memory->parent : memory);
}

static GppCudaTensorAllocator *allocator_of(const Tensor *tensor)
{
    return (GppCudaTensorAllocator *)tensor->memory.parent.allocator;
}

static gboolean push_primary(GppCudaTensorAllocator *self, GError **error)
{
    GST_OBJECT_LOCK(self);
    const gboolean retained =
        self->primary || GPP_CUDA_CALL(error, cuDevicePrimaryCtxRetain, &self->primary,
                                       gpp_cuda_device(self->backend));
    GST_OBJECT_UNLOCK(self);
    return retained && gpp_cuda_push(self->primary, error);
}

static gboolean acquire(GppCudaTensorMemory *memory, gpointer stream, GError **error)
{
    const Tensor *tensor = tensor_of(&memory->parent);
    GppCudaTensorAllocator *self = allocator_of(tensor);
    if (!push_primary(self, error))
        return FALSE;
    const gboolean ordered = gpp_cuda_timeline_precede(self->timeline, tensor->job, stream, error);
    gpp_cuda_pop();
    return ordered;
}

static gboolean release(GppCudaTensorMemory *memory, gpointer stream, GError **error)
{
    Tensor *tensor = tensor_of(&memory->parent);
    if (!push_primary(allocator_of(tensor), error))
        return FALSE;
    const gboolean added = gpp_cuda_users_add(&tensor->users, stream, error);
    gpp_cuda_pop();
    /* The consumer may have written to it. */
    tensor->host_is_current = false;
    return added;
}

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
    const GppCudaTensorAllocator *self = allocator_of(tensor);
    CUstream *stream = &tensor->copy_stream;
    if (!gpp_cuda_push(gpp_cuda_context(self->backend), error))
        return FALSE;
    const gboolean copied =
        (*stream || GPP_CUDA_CALL(error, cuStreamCreate, stream, CU_STREAM_NON_BLOCKING)) &&
        gpp_cuda_timeline_precede(self->timeline, tensor->job, *stream, error) &&
        gpp_cuda_users_precede(&tensor->users, *stream, FALSE, error) &&
        queue_copy(tensor, copy, other, offset, error) &&
        GPP_CUDA_CALL(error, cuStreamSynchronize, *stream);
    gpp_cuda_pop();
    return copied;
}

/* Also for a map that only writes, since it may write only a part. */
static gboolean update_host(Tensor *tensor, GError **error)
{
    if (!tensor->host.data && !gpp_backend_alloc(allocator_of(tensor)->backend, tensor->block.size,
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
    Tensor *tensor = tensor_of(memory);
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
    Tensor *tensor = tensor_of(memory);
    g_autoptr(GError) error = NULL;
    g_mutex_lock(&tensor->copy_lock);
    if (info->flags & GST_MAP_WRITE && !run_copy(tensor, FROM_HOST, &tensor->host, 0, &error))
        GST_ERROR_OBJECT(memory->allocator, "Cannot write a tensor back: %s", error->message);
    tensor->n_maps--;
    g_mutex_unlock(&tensor->copy_lock);
}

static GstMemory *share_memory(GstMemory *memory, gssize offset, gssize size)
{
    GppCudaTensorMemory *whole = &tensor_of(memory)->memory;
    GppCudaTensorMemory *part = g_new(GppCudaTensorMemory, 1);
    *part = (GppCudaTensorMemory){
        .pointer = whole->pointer, .device = whole->device, .acquire = acquire, .release = release};
    gst_memory_init(&part->parent, GST_MEMORY_FLAG_READONLY, memory->allocator, &whole->parent,
                    memory->maxsize, memory->align, memory->offset + offset,
                    size < 0 ? memory->size - offset : (gsize)size);
    return &part->parent;
}

static GstMemory *alloc_memory(GstAllocator *allocator, gsize size, GstAllocationParams *params)
{
    GppBackend *backend = GPP_CUDA_TENSOR_ALLOCATOR(allocator)->backend;
    GppBlock block;
    g_autoptr(GError) error = NULL;
    if (!gpp_backend_alloc(backend, MAX(size, 1), GPP_PURPOSE_DEVICE, &block, &error)) {
        GST_WARNING_OBJECT(allocator, "%s", error->message);
        return NULL;
    }

    Tensor *tensor = g_new0(Tensor, 1);
    tensor->memory = (GppCudaTensorMemory){.pointer = block.handle,
                                           .device = gpp_cuda_device(backend),
                                           .acquire = acquire,
                                           .release = release};
    gst_memory_init(&tensor->memory.parent, 0, allocator, NULL, size, GPP_BLOCK_ALIGNMENT - 1, 0,
                    size);
    tensor->block = block;
    gpp_cuda_users_init(&tensor->users);
    g_mutex_init(&tensor->copy_lock);
    return &tensor->memory.parent;
}

/* A copy must stay on the GPU, as its caps still say that it is there. */
static GstMemory *copy_memory(GstMemory *memory, gssize offset, gssize size)
{
    Tensor *tensor = tensor_of(memory);
    GstMemory *copy =
        alloc_memory(memory->allocator, size < 0 ? memory->size - offset : (gsize)size, NULL);
    if (!copy || !copy->size)
        return copy;

    g_autoptr(GError) error = NULL;
    g_mutex_lock(&tensor->copy_lock);
    if (!run_copy(tensor, TO_OTHER, &tensor_of(copy)->block, memory->offset + offset, &error)) {
        GST_ERROR_OBJECT(memory->allocator, "Cannot copy a tensor: %s", error->message);
        g_clear_pointer(&copy, gst_memory_unref);
    }
    g_mutex_unlock(&tensor->copy_lock);
    return copy;
}

static void clear_tensor(Tensor *tensor, GppBackend *backend)
{
    const gboolean pushed = gpp_cuda_push(gpp_cuda_context(backend), NULL);
    gpp_cuda_users_clear(&tensor->users);
    if (tensor->copy_stream)
        GPP_CUDA_CALL_OR_LOG(cuStreamDestroy, tensor->copy_stream);
    if (pushed)
        gpp_cuda_pop();
    if (tensor->host.data)
        gpp_backend_release(backend, &tensor->host);
    gpp_backend_release(backend, &tensor->block);
    g_mutex_clear(&tensor->copy_lock);
}

static void free_memory(GstAllocator *allocator, GstMemory *memory)
{
    if (!memory->parent)
        clear_tensor((Tensor *)memory, GPP_CUDA_TENSOR_ALLOCATOR(allocator)->backend);
    g_free(memory);
}

static void finalize(GObject *object)
{
    GppCudaTensorAllocator *self = GPP_CUDA_TENSOR_ALLOCATOR(object);
    if (self->primary)
        GPP_CUDA_CALL_OR_LOG(cuDevicePrimaryCtxRelease, gpp_cuda_device(self->backend));
    gpp_cuda_timeline_unref(self->timeline);
    gpp_backend_unref(self->backend);
    G_OBJECT_CLASS(gpp_cuda_tensor_allocator_parent_class)->finalize(object);
}

static void gpp_cuda_tensor_allocator_class_init(GppCudaTensorAllocatorClass *klass)
{
    G_OBJECT_CLASS(klass)->finalize = finalize;
    GST_ALLOCATOR_CLASS(klass)->alloc = alloc_memory;
    GST_ALLOCATOR_CLASS(klass)->free = free_memory;
}

static void gpp_cuda_tensor_allocator_init(GppCudaTensorAllocator *self)
{
    GstAllocator *allocator = GST_ALLOCATOR(self);
    allocator->mem_type = GPP_CUDA_TENSOR_MEMORY_TYPE;
    allocator->mem_map_full = map_memory;
    allocator->mem_unmap_full = unmap_memory;
    allocator->mem_share = share_memory;
    allocator->mem_copy = copy_memory;
    GST_OBJECT_FLAG_SET(self, GST_ALLOCATOR_FLAG_CUSTOM_ALLOC);
}

GstAllocator *gpp_cuda_tensor_allocator_new(GppRouteContext *routes)
{
    GppCudaTensorAllocator *self = g_object_new(gpp_cuda_tensor_allocator_get_type(), NULL);
    self->backend = gpp_backend_ref(routes->backend);
    self->timeline = gpp_cuda_timeline_ref(gpp_cuda_timeline_get(routes));
    return gst_object_ref_sink(self);
}

gboolean gpp_cuda_tensor_begin_job(GstMemory *memory, GppBlock *block, GError **error)
{
    Tensor *tensor = tensor_of(memory);
    const GppBackend *backend = allocator_of(tensor)->backend;
    *block = tensor->block;
    tensor->host_is_current = false;
    if (!gpp_cuda_push(gpp_cuda_context(backend), error))
        return FALSE;
    const gboolean ordered =
        gpp_cuda_users_precede(&tensor->users, gpp_cuda_stream(backend), TRUE, error);
    gpp_cuda_pop();
    return ordered;
}

void gpp_cuda_tensor_set_job(GstMemory *memory, guint64 job)
{
    tensor_of(memory)->job = job;
}
