/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* memory:VulkanBuffer. Buffers have no semaphore: the order of the producer's queue is all. */
#include "lib/memory/import.h"
#include "lib/memory/vulkan/loan.h"
#include "lib/memory/vulkan/routes.h"

#if GST_CHECK_VERSION(1, 24, 0)
/* Kernels cannot bind the buffers of a default pool, so those cost a copy on the device. */
static GstBufferPool *new_bindable_pool(GppRouteContext *context, const GppVideo *video)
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

    guint index, n_memories;
    gsize skip;
    GstMemory *memory = NULL;
    if (gst_buffer_find_memory(import->buffer, bytes.start, bytes.size, &index, &n_memories,
                               &skip) &&
        n_memories == 1)
        memory = gst_buffer_peek_memory(import->buffer, index);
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

    import->frame.plane[plane] = (GppPlane){gpp_gst_vulkan_buffer_block(memory),
                                            memory->offset + skip + bytes.row0, bytes.stride};
    return TRUE;
}

static gboolean import_buffers(GppRouteContext *context, const GppVideo *video, GppImport *import,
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

static void release_nothing(GppImport *import)
{
}

const GppImporter gpp_vulkan_buffer_importer = {
    .feature = GST_CAPS_FEATURE_MEMORY_VULKAN_BUFFER,
    .backends = gpp_gst_vulkan_input_backends,
    .bind = gpp_vulkan_bind_input,
#if GST_CHECK_VERSION(1, 24, 0)
    .new_pool = new_bindable_pool,
#endif
    .import = import_buffers,
    .release = release_nothing,
    .fallback = &gpp_system_importer,
};
