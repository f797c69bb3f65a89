/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the allocators and pools of all kinds of memory have in common. */
#include <string.h>

#include "lib/log.h"
#include "lib/memory/kinds.h"
#include "lib/meta.h"

G_DEFINE_TYPE(GppAllocator, gpp_allocator, GST_TYPE_ALLOCATOR)

/* Takes the error. */
static void note_failure(GppAllocator *self, GError *error)
{
    GST_WARNING_OBJECT(self, "%s", error->message);
    g_autoptr(GstElement) element = g_weak_ref_get(&self->element);
    if (element) {
        self->report(element, error);
        return;
    }
    GST_OBJECT_LOCK(self);
    g_clear_error(&self->failure);
    self->failure = error;
    GST_OBJECT_UNLOCK(self);
}

static GstMemory *alloc_memory(GstAllocator *allocator, gsize size, GstAllocationParams *params)
{
    GppAllocator *self = GPP_ALLOCATOR(allocator);
    const gsize maxsize = params->prefix + size + params->padding;
    GstMemory *memory = g_malloc0(self->ops->struct_size);
    GError *error = NULL;
    if (!self->ops->init(self, memory, maxsize, params, &error)) {
        note_failure(self, error);
        g_free(memory);
        return NULL;
    }
    gst_memory_init(memory, params->flags, allocator, NULL, maxsize, params->align, params->prefix,
                    size);
    return memory;
}

static void free_memory(GstAllocator *allocator, GstMemory *memory)
{
    GppAllocator *self = GPP_ALLOCATOR(allocator);
    if (!memory->parent && !gpp_device_is_abandoned(self->device))
        self->ops->clear(self, memory);
    g_free(memory);
}

static GstMemory *share_memory(GstMemory *memory, gssize offset, gssize size)
{
    const size_t shared_size = GPP_ALLOCATOR(memory->allocator)->ops->shared_size;
    GstMemory *whole = gpp_whole_memory(memory), *share = g_malloc(shared_size);
    memcpy(share + 1, whole + 1, shared_size - sizeof *share);
    gst_memory_init(share, GST_MEMORY_FLAG_READONLY, memory->allocator, whole, memory->maxsize,
                    memory->align, memory->offset + offset,
                    size < 0 ? memory->size - offset : (gsize)size);
    return share;
}

static void unmap_nothing(GstMemory *memory, GstMapInfo *info)
{
}

static void finalize(GObject *object)
{
    GppAllocator *self = GPP_ALLOCATOR(object);
    gpp_device_unref(self->device);
    g_weak_ref_clear(&self->element);
    g_clear_error(&self->failure);
    G_OBJECT_CLASS(gpp_allocator_parent_class)->finalize(object);
}

static void gpp_allocator_class_init(GppAllocatorClass *klass)
{
    G_OBJECT_CLASS(klass)->finalize = finalize;
    GST_ALLOCATOR_CLASS(klass)->alloc = alloc_memory;
    GST_ALLOCATOR_CLASS(klass)->free = free_memory;
}

static void gpp_allocator_init(GppAllocator *self)
{
    /* Copies that other elements make go to ordinary memory, which is far cheaper to allocate. */
    GST_OBJECT_FLAG_SET(self, GST_ALLOCATOR_FLAG_CUSTOM_ALLOC);
}

GstAllocator *gpp_allocator_new(const GppAllocatorOps *ops, const GppMemory *memory)
{
    GppAllocator *self = g_object_new(gpp_allocator_get_type(), NULL);
    self->ops = ops;
    self->device = gpp_device_ref(memory->backend->device);
    self->width = memory->product.target.width;
    self->height = memory->product.target.height;

    GstAllocator *allocator = gst_object_ref_sink(self);
    allocator->mem_type = ops->mem_type;
    allocator->mem_map_full = ops->map;
    allocator->mem_unmap_full = ops->unmap ? ops->unmap : unmap_nothing;
    allocator->mem_share = share_memory;
    if (ops->copy)
        allocator->mem_copy = ops->copy;
    return allocator;
}

/* The pool keeps it alive. */
static GppAllocator *allocator_of(GstBufferPool *pool)
{
    g_autoptr(GstStructure) config = gst_buffer_pool_get_config(pool);
    GstAllocator *allocator = NULL;
    gst_buffer_pool_config_get_allocator(config, &allocator, NULL);
    return GPP_IS_ALLOCATOR(allocator) ? GPP_ALLOCATOR(allocator) : NULL;
}

GError *gpp_pool_take_failure(GstBufferPool *pool)
{
    GppAllocator *self = allocator_of(pool);
    if (!self)
        return NULL;
    GST_OBJECT_LOCK(self);
    GError *failure = g_steal_pointer(&self->failure);
    GST_OBJECT_UNLOCK(self);
    return failure;
}

void gpp_pool_report_failures(GstBufferPool *pool, GstElement *element, GppReportFunc report)
{
    GppAllocator *self = allocator_of(pool);
    if (self) {
        self->report = report;
        g_weak_ref_set(&self->element, element);
    }
}

GstBufferPool *gpp_pool_configure(GstBufferPool *pool, GstStructure *config,
                                  const GppProduct *product, gsize size, GError **error)
{
    gst_buffer_pool_config_set_params(config, product->caps, (guint)size, 0, 0);
    if (gst_buffer_pool_set_config(pool, config))
        return pool;
    gst_object_unref(pool);
    g_set_error(error, GPP_ERROR, GPP_ERROR_NO_MEMORY,
                "There is no memory for output buffers of %zu bytes; use a smaller size",
                product->size);
    return NULL;
}

/* Its buffers keep the structure of their geometry meta from one use to the next. */
G_DECLARE_FINAL_TYPE(GppOutputPool, gpp_output_pool, GPP, OUTPUT_POOL, GstBufferPool)

struct _GppOutputPool {
    GstBufferPool parent;
};

G_DEFINE_TYPE(GppOutputPool, gpp_output_pool, GST_TYPE_BUFFER_POOL)

static void reset_output(GstBufferPool *pool, GstBuffer *buffer)
{
    gpp_meta_keep_in_pool(buffer);
    GST_BUFFER_POOL_CLASS(gpp_output_pool_parent_class)->reset_buffer(pool, buffer);
}

static void gpp_output_pool_class_init(GppOutputPoolClass *klass)
{
    gpp_meta_register();
    GST_BUFFER_POOL_CLASS(klass)->reset_buffer = reset_output;
}

static void gpp_output_pool_init(GppOutputPool *self)
{
}

GstBufferPool *gpp_pool_new(GstAllocator *allocator, const GppProduct *product, gsize size,
                            GError **error)
{
    /* Kernels never write the bytes between the rows of video. */
    const GstAllocationParams params = {.flags =
                                            product->is_video ? GST_MEMORY_FLAG_ZERO_PADDED : 0};
    GstBufferPool *pool = gst_object_ref_sink(g_object_new(gpp_output_pool_get_type(), NULL));
    GstStructure *config = gst_buffer_pool_get_config(pool);
    gst_buffer_pool_config_set_allocator(config, allocator, &params);
    gst_object_unref(allocator);
    return gpp_pool_configure(pool, config, product, size, error);
}
