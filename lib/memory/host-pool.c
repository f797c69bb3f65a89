/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "lib/memory/host-pool.h"

#include <gst/video/video.h>
#include <string.h>

#include "lib/log.h"

typedef struct HostMemory {
    GstMemory parent;
    GppBlock block;
    guint8 *data; /* within the block, at the alignment that was asked for */
} HostMemory;

G_DECLARE_FINAL_TYPE(GppHostAllocator, gpp_host_allocator, GPP, HOST_ALLOCATOR, GstAllocator)

struct _GppHostAllocator {
    GstAllocator parent;
    GppBackend *backend;
    GppPurpose purpose;
    bool zeroed;
    GWeakRef reporter;
};

G_DEFINE_TYPE(GppHostAllocator, gpp_host_allocator, GST_TYPE_ALLOCATOR)

static GstMemory *alloc_memory(GstAllocator *allocator, gsize size, GstAllocationParams *params)
{
    GppHostAllocator *self = GPP_HOST_ALLOCATOR(allocator);
    const gsize align = params->align | (GPP_BLOCK_ALIGNMENT - 1);
    const gsize maxsize = params->prefix + size + params->padding;
    const gsize slack = align >= GPP_BLOCK_ALIGNMENT ? align : 0;

    GppBlock block;
    g_autoptr(GError) error = NULL;
    if (!gpp_backend_alloc(self->backend, maxsize + slack, self->purpose, &block, &error)) {
        g_autoptr(GstElement) reporter = g_weak_ref_get(&self->reporter);
        GST_WARNING_OBJECT(self, "%s", error->message);
        if (reporter)
            gpp_post_error(reporter, g_steal_pointer(&error));
        return NULL;
    }
    if (self->zeroed ||
        params->flags & (GST_MEMORY_FLAG_ZERO_PREFIXED | GST_MEMORY_FLAG_ZERO_PADDED))
        memset(block.data, 0, maxsize + slack);

    HostMemory *memory = g_new(HostMemory, 1);
    gst_memory_init(&memory->parent, params->flags, allocator, NULL, maxsize, align, params->prefix,
                    size);
    memory->block = block;
    memory->data = block.data + (-(guintptr)block.data & align);
    return &memory->parent;
}

static void free_memory(GstAllocator *allocator, GstMemory *memory)
{
    if (!memory->parent)
        gpp_backend_release(GPP_HOST_ALLOCATOR(allocator)->backend, &((HostMemory *)memory)->block);
    g_free(memory);
}

static gpointer map_memory(GstMemory *memory, gsize maxsize, GstMapFlags flags)
{
    return ((HostMemory *)memory)->data;
}

static void unmap_memory(GstMemory *memory)
{
}

static GstMemory *share_memory(GstMemory *memory, gssize offset, gssize size)
{
    GstMemory *parent = memory->parent ? memory->parent : memory;
    HostMemory *shared = g_new(HostMemory, 1);
    shared->block = ((HostMemory *)memory)->block;
    shared->data = ((HostMemory *)memory)->data;
    gst_memory_init(&shared->parent, GST_MINI_OBJECT_FLAGS(parent) | GST_MEMORY_FLAG_READONLY,
                    memory->allocator, parent, memory->maxsize, memory->align,
                    memory->offset + offset, size < 0 ? memory->size - offset : (gsize)size);
    return &shared->parent;
}

static void finalize_allocator(GObject *object)
{
    gpp_backend_unref(GPP_HOST_ALLOCATOR(object)->backend);
    g_weak_ref_clear(&GPP_HOST_ALLOCATOR(object)->reporter);
    G_OBJECT_CLASS(gpp_host_allocator_parent_class)->finalize(object);
}

static void gpp_host_allocator_class_init(GppHostAllocatorClass *klass)
{
    G_OBJECT_CLASS(klass)->finalize = finalize_allocator;
    GST_ALLOCATOR_CLASS(klass)->alloc = alloc_memory;
    GST_ALLOCATOR_CLASS(klass)->free = free_memory;
}

static void gpp_host_allocator_init(GppHostAllocator *self)
{
    GstAllocator *allocator = GST_ALLOCATOR(self);
    allocator->mem_type = "GpuPreprocHostMemory";
    allocator->mem_map = map_memory;
    allocator->mem_unmap = unmap_memory;
    allocator->mem_share = share_memory;
    /* Copies that other elements make go to ordinary memory, which is far cheaper to allocate. */
    GST_OBJECT_FLAG_SET(self, GST_ALLOCATOR_FLAG_CUSTOM_ALLOC);
}

const GppBlock *gpp_host_memory_block(GstMemory *memory, const GppBackend *backend)
{
    if (!GPP_IS_HOST_ALLOCATOR(memory->allocator) ||
        GPP_HOST_ALLOCATOR(memory->allocator)->backend->kind != backend->kind)
        return NULL;
    return &((HostMemory *)memory)->block;
}

/* A video pool, for its metas and alignment, that acts as a plain pool when it holds tensors. */
G_DECLARE_FINAL_TYPE(GppHostPool, gpp_host_pool, GPP, HOST_POOL, GstVideoBufferPool)

struct _GppHostPool {
    GstVideoBufferPool parent;
    GstAllocator *allocator;
    GstBufferPoolClass *behaviour;
};

G_DEFINE_TYPE(GppHostPool, gpp_host_pool, GST_TYPE_VIDEO_BUFFER_POOL)

static gboolean set_pool_config(GstBufferPool *pool, GstStructure *config)
{
    GppHostPool *self = GPP_HOST_POOL(pool);
    GstAllocationParams params;
    gst_buffer_pool_config_get_allocator(config, NULL, &params);
    gst_buffer_pool_config_set_allocator(config, self->allocator, &params);
    return self->behaviour->set_config(pool, config);
}

static GstFlowReturn alloc_pool_buffer(GstBufferPool *pool, GstBuffer **buffer,
                                       GstBufferPoolAcquireParams *params)
{
    return GPP_HOST_POOL(pool)->behaviour->alloc_buffer(pool, buffer, params);
}

static void finalize_pool(GObject *object)
{
    gst_object_unref(GPP_HOST_POOL(object)->allocator);
    G_OBJECT_CLASS(gpp_host_pool_parent_class)->finalize(object);
}

static void gpp_host_pool_class_init(GppHostPoolClass *klass)
{
    G_OBJECT_CLASS(klass)->finalize = finalize_pool;
    GST_BUFFER_POOL_CLASS(klass)->set_config = set_pool_config;
    GST_BUFFER_POOL_CLASS(klass)->alloc_buffer = alloc_pool_buffer;
}

static void gpp_host_pool_init(GppHostPool *self)
{
}

GstBufferPool *gpp_host_pool_new(const GppRouteContext *context, GppPurpose purpose, bool video)
{
    GppHostAllocator *allocator = g_object_new(gpp_host_allocator_get_type(), NULL);
    allocator->backend = gpp_backend_ref(context->backend);
    g_weak_ref_init(&allocator->reporter, purpose == GPP_PURPOSE_UPLOAD ? context->element : NULL);
    allocator->purpose = purpose;
    /* Kernels never write the bytes between rows. */
    allocator->zeroed = video && purpose == GPP_PURPOSE_DOWNLOAD;

    GppHostPool *pool = g_object_new(gpp_host_pool_get_type(), NULL);
    pool->allocator = gst_object_ref_sink(allocator);
    pool->behaviour = g_type_class_peek(video ? GST_TYPE_VIDEO_BUFFER_POOL : GST_TYPE_BUFFER_POOL);
    return gst_object_ref_sink(pool);
}
