/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* memory:VulkanBuffer, in and out. Buffers have no semaphore: the order of one queue is all. */
#include "lib/log.h"
#include "lib/memory/vulkan/library.h"

#if GST_CHECK_VERSION(1, 24, 0)
/* Kernels cannot bind the buffers of a default pool, so those cost a copy on the device. */
static GstBufferPool *new_bindable_pool(GppMemory *context, const GppVideo *video)
{
    const GstVulkanQueue *queue = gpp_vulkan_backend_queue(context->backend);
    if (!queue)
        return NULL;
    GstBufferPool *pool = gpp_gstvk.gst_vulkan_buffer_pool_new(queue->device);
    g_autoptr(GstCaps) caps = gst_video_info_to_caps(&video->info);
    GstStructure *config = gst_buffer_pool_get_config(pool);
    gst_buffer_pool_config_set_params(config, caps, (guint)video->info.size, 0, 0);
    gpp_gstvk.gst_vulkan_buffer_pool_config_set_allocation_params(
        config,
        VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
            VK_BUFFER_USAGE_TRANSFER_DST_BIT,
        VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT);
    if (!gst_buffer_pool_set_config(pool, config))
        gst_clear_object(&pool);
    return pool;
}
#endif

static gboolean import_plane(const GppVideo *video, GppImport *import, int plane, GError **error)
{
    GppPlaneBytes bytes;
    if (!gpp_import_locate_plane(import, video, plane, &bytes, error))
        return FALSE;

    gsize row0;
    GstMemory *memory = gpp_import_find_memory(import, bytes, &row0);
    /* Mapping an image would succeed on some GPUs, and show its tiles. */
    if (gpp_gstvk.gst_is_vulkan_image_memory(gst_buffer_peek_memory(import->buffer, 0)))
        return gpp_fail(error, GPP_ERROR_FRAME,
                        "The caps say memory:VulkanBuffer, but the frame is a Vulkan image");
    if (!memory || !gpp_gstvk.gst_is_vulkan_buffer_memory(memory))
        return gpp_fail(error, GPP_ERROR_UNAVAILABLE, "plane %d is not in one Vulkan buffer",
                        plane);
    if (!gpp_vulkan_backend_is_on(import->backend, ((GstVulkanBufferMemory *)memory)->device))
        return gpp_fail(error, GPP_ERROR_UNAVAILABLE,
                        "their Vulkan buffers are on another device than %s",
                        import->backend->name);

    import->frame.plane[plane] =
        (GppPlane){gpp_gst_vulkan_buffer_block(memory), row0, bytes.stride};
    return TRUE;
}

static gboolean import_buffers(GppMemory *context, const GppVideo *video, GppImport *import,
                               GError **error)
{
    if (!gpp_gst_vulkan_load(error))
        return FALSE;
    for (int plane = 0; plane < import->frame.format->n_planes; plane++)
        if (!import_plane(video, import, plane, error))
            return FALSE;
    import->route = "vulkan-buffer";
    return TRUE;
}

const GppImporter gpp_vulkan_buffer_importer = {
    .feature = GST_CAPS_FEATURE_MEMORY_VULKAN_BUFFER,
    .backends = gpp_gst_vulkan_input_backends,
    .bind = gpp_vulkan_bind_input,
#if GST_CHECK_VERSION(1, 24, 0)
    .new_pool = new_bindable_pool,
#endif
    .import = import_buffers,
    .fallback = &gpp_system_importer,
};

/* An output's job is only queued, and later work on the pipeline's queue sees its result.
 * GStreamer's own allocator would let the CPU map the buffer, or free it, while that job still
 * runs, so a subclass waits first. */

enum {
    COHERENT = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT,
};

typedef struct Allocator {
    GstVulkanBufferMemoryAllocator parent;
    GppDevice *device;
    GstVulkanDevice *lent_by; /* which `device` keeps alive */
} Allocator;

typedef struct Output {
    uint8_t *data;
    GppFence *written;
} Output;

static GstAllocatorClass *parent_class;

static G_DEFINE_QUARK(GstGpuPreprocVulkanOutput, output);

static Output *output_of(GstMemory *memory)
{
    return gst_mini_object_get_qdata(GST_MINI_OBJECT(memory), output_quark());
}

/* A memory's qdata goes just before the memory is freed. */
static void free_output(gpointer data)
{
    Output *output = data;
    gpp_fence_wait(output->written, NULL);
    gpp_fence_unref(output->written);
    g_free(output);
}

static GstMemory *alloc_memory(GstAllocator *allocator, gsize size, GstAllocationParams *params)
{
    static const VkMemoryPropertyFlags kinds[] = {COHERENT | VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT,
                                                  COHERENT, 0};
    const Allocator *self = (Allocator *)allocator;
    Output output = {0};
    g_autoptr(GError) error = NULL;
    GstMemory *memory = gpp_gst_vulkan_alloc(self->lent_by, size, kinds, &output.data, &error);
    if (!memory) {
        GST_WARNING_OBJECT(allocator, "%s", error->message);
        return NULL;
    }
    if (params->flags & GST_MEMORY_FLAG_ZERO_PADDED)
        memset(output.data, 0, size);
    gst_mini_object_set_qdata(GST_MINI_OBJECT(memory), output_quark(),
                              g_memdup2(&output, sizeof output), free_output);
    gst_object_replace((GstObject **)&memory->allocator, GST_OBJECT(allocator));
    return memory;
}

static void free_memory(GstAllocator *allocator, GstMemory *memory)
{
    if (!gpp_device_is_abandoned(((Allocator *)allocator)->device))
        parent_class->free(allocator, memory);
}

static gpointer map_memory(GstMemory *memory, GstMapInfo *info, gsize maxsize)
{
    const Output *output = output_of(memory);
    return gpp_fence_wait(output->written, NULL) ? output->data : NULL;
}

static void unmap_memory(GstMemory *memory, GstMapInfo *info)
{
}

/* The parent class makes no copies, which fails gst_buffer_copy_deep(). */
static GstMemory *copy_to_host(GstMemory *memory, gssize offset, gssize size)
{
    const uint8_t *data = map_memory(memory, NULL, 0);
    const gsize bytes = size < 0 ? memory->size - offset : (gsize)size;
    uint8_t *copy = data ? g_try_malloc(MAX(bytes, 1)) : NULL;
    if (!copy)
        return NULL;
    memcpy(copy, data + memory->offset + offset, bytes);
    return gst_memory_new_wrapped(0, copy, bytes, 0, bytes, copy, g_free);
}

static void finalize(GObject *object)
{
    gpp_device_unref(((Allocator *)object)->device);
    G_OBJECT_CLASS(parent_class)->finalize(object);
}

static void class_init(gpointer klass, gpointer unused)
{
    parent_class = g_type_class_peek_parent(klass);
    G_OBJECT_CLASS(klass)->finalize = finalize;
    GST_ALLOCATOR_CLASS(klass)->alloc = alloc_memory;
    GST_ALLOCATOR_CLASS(klass)->free = free_memory;
}

static void instance_init(GTypeInstance *instance, gpointer klass)
{
    GstAllocator *allocator = GST_ALLOCATOR(instance);
    allocator->mem_map_full = map_memory;
    allocator->mem_unmap_full = unmap_memory;
    allocator->mem_copy = copy_to_host;
    GST_OBJECT_FLAG_SET(allocator, GST_ALLOCATOR_FLAG_CUSTOM_ALLOC);
}

/* Not G_DEFINE_TYPE, since the parent type is found at run time. */
static GType allocator_type(void)
{
    static gsize type;
    if (g_once_init_enter(&type))
        g_once_init_leave(&type, g_type_register_static_simple(
                                     gpp_gstvk.gst_vulkan_buffer_memory_allocator_get_type(),
                                     "GstGpuPreprocVulkanAllocator",
                                     sizeof(GstVulkanBufferMemoryAllocatorClass), class_init,
                                     sizeof(Allocator), instance_init, 0));
    return type;
}

static GstBufferPool *new_output_pool(GppMemory *context, GError **error)
{
    const GstVulkanQueue *queue = gpp_vulkan_backend_queue(context->backend);
    if (!queue) {
        g_set_error(error, GPP_ERROR, GPP_ERROR_NEGOTIATION, "%s cannot write memory:VulkanBuffer",
                    context->backend->name);
        return NULL;
    }
    Allocator *allocator = gst_object_ref_sink(g_object_new(allocator_type(), NULL));
    allocator->device = gpp_device_ref(context->backend->device);
    allocator->lent_by = queue->device;
    return gpp_pool_new(GST_ALLOCATOR(allocator), &context->product, context->product.size, error);
}

static gboolean begin(GppMemory *context, GppWrite *write, GError **error)
{
    write->job.target.block = gpp_gst_vulkan_buffer_block(gst_buffer_peek_memory(write->output, 0));
    write->route = "vulkan-buffer";
    return TRUE;
}

static gboolean end(GppWrite *write, GppFence *fence, GError **error)
{
    GstMemory *memory = gst_buffer_peek_memory(write->output, 0);
    GstVulkanBarrierMemoryInfo *last_use = &((GstVulkanBufferMemory *)memory)->barrier.parent;
    last_use->pipeline_stages = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    last_use->access_flags = VK_ACCESS_MEMORY_WRITE_BIT;
    if (fence)
        gpp_fence_replace(&output_of(memory)->written, fence);
    return TRUE;
}

const GppStorage gpp_vulkan_buffer_storage = {
    .feature = GST_CAPS_FEATURE_MEMORY_VULKAN_BUFFER,
    .for_tensors = true,
    .for_video = true,
    /* GStreamer's Vulkan elements take YUV only with a buffer for each plane. */
    .video_formats = "{ " GPP_RGB_AND_GRAY_FORMATS " }",
    .backends = gpp_gst_vulkan_output_backends,
    .bind = gpp_vulkan_bind_output,
    .new_pool = new_output_pool,
    .begin = begin,
    .end = end,
};
