/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "lib/memory/vulkan/library.h"

#define LAYOUT VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL

enum {
    /* A multiple of every texel size, and of a word. */
    PLANE_ALIGNMENT = 3 * 64,
    COHERENT = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT,
};

/* One frame's copy, with all that it takes to make the next. */
typedef struct Copy {
    GstVulkanQueue *queue;
    VkCommandPool pool;
    VkCommandBuffer commands;
    VkFence fence;
    GstMemory *memory;
    uint8_t *data;
    GAsyncQueue *spares; /* referenced while the copy is in use */
} Copy;

/* What is to be copied. */
typedef struct Layout {
    GppImagePlane planes[GPP_MAX_PLANES];
    size_t offsets[GPP_MAX_PLANES], size;
    int n_planes, n_images;
} Layout;

static void free_copy(gpointer data)
{
    Copy *copy = data;
    gpp_gstvk.vkDestroyFence(copy->queue->device->device, copy->fence, NULL);
    gpp_gstvk.vkDestroyCommandPool(copy->queue->device->device, copy->pool, NULL);
    g_clear_pointer(&copy->memory, gst_memory_unref);
    gst_object_unref(copy->queue);
    g_free(copy);
}

static gboolean make_commands(Copy *copy, GError **error)
{
    VkDevice device = copy->queue->device->device;
    const VkFenceCreateInfo fence = {VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    const VkCommandPoolCreateInfo pool = {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                          .queueFamilyIndex = copy->queue->family};
    if (!GPP_GST_VULKAN_CALL(error, vkCreateFence, device, &fence, NULL, &copy->fence) ||
        !GPP_GST_VULKAN_CALL(error, vkCreateCommandPool, device, &pool, NULL, &copy->pool))
        return FALSE;
    const VkCommandBufferAllocateInfo commands = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                                  .commandPool = copy->pool,
                                                  .commandBufferCount = 1};
    return GPP_GST_VULKAN_CALL(error, vkAllocateCommandBuffers, device, &commands, &copy->commands);
}

static Copy *new_copy(GppMemory *context, GstVulkanDevice *device, size_t size, GError **error)
{
    static const VkMemoryPropertyFlags on_device[] = {VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, 0};
    static const VkMemoryPropertyFlags on_host[] = {COHERENT | VK_MEMORY_PROPERTY_HOST_CACHED_BIT,
                                                    COHERENT, 0};
    const bool stays = gpp_vulkan_backend_is_on(context->backend, device);
    GstVulkanQueue *queue = stays ? gst_object_ref(gpp_vulkan_backend_queue(context->backend))
                                  : gpp_vulkan_find_queue(context, device, error);
    if (!queue)
        return NULL;

    Copy *copy = g_new0(Copy, 1);
    copy->queue = queue;
    copy->memory = gpp_gst_vulkan_alloc(device, size, stays ? on_device : on_host,
                                        stays ? NULL : &copy->data, error);
    if (!copy->memory || !make_commands(copy, error))
        g_clear_pointer(&copy, free_copy);
    return copy;
}

static GAsyncQueue *spare_copies(GppMemory *context)
{
    GAsyncQueue *spares = g_datalist_get_data(&context->state, "vulkan-image-copies");
    if (!spares) {
        spares = g_async_queue_new_full(free_copy);
        g_datalist_set_data_full(&context->state, "vulkan-image-copies", spares,
                                 (GDestroyNotify)g_async_queue_unref);
    }
    return spares;
}

/* The pads of a batch return their copies in the order in which they take them. */
static Copy *obtain_copy(GppMemory *context, const Layout *layout, GError **error)
{
    GstVulkanDevice *device = layout->planes[0].image->device;
    Copy *copy = g_async_queue_try_pop(spare_copies(context));
    if (copy && (copy->queue->device != device || copy->memory->size < layout->size))
        g_clear_pointer(&copy, free_copy);
    return copy ? copy : new_copy(context, device, layout->size, error);
}

static size_t plane_stride(const GppImagePlane *plane)
{
    return (size_t)plane->extent.width * plane->texel_bytes;
}

static gboolean lay_out(const GppImport *import, Layout *layout, GError **error)
{
    if (!gpp_vulkan_find_image_planes(import, layout->planes, error))
        return FALSE;
    layout->n_planes = import->frame.format->n_planes;
    layout->n_images = MIN(layout->n_planes, (int)gst_buffer_n_memory(import->buffer));
    for (int p = 0; p < layout->n_planes; p++) {
        const GppImagePlane *plane = &layout->planes[p];
        if (!(plane->image->usage & VK_IMAGE_USAGE_TRANSFER_SRC_BIT))
            return gpp_fail(
                error, GPP_ERROR_FRAME,
                "A frame's Vulkan image can be neither sampled here nor copied; give it "
                "TRANSFER_SRC usage");
        const size_t size = plane_stride(plane) * plane->extent.height;
        layout->offsets[p] = layout->size;
        layout->size += (size + PLANE_ALIGNMENT - 1) / PLANE_ALIGNMENT * PLANE_ALIGNMENT;
    }
    return TRUE;
}

static gboolean record(const Copy *copy, const Layout *layout, GError **error)
{
    const VkCommandBufferBeginInfo begin = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    if (!GPP_GST_VULKAN_CALL(error, vkResetCommandPool, copy->queue->device->device, copy->pool,
                             0) ||
        !GPP_GST_VULKAN_CALL(error, vkBeginCommandBuffer, copy->commands, &begin))
        return FALSE;

    const VkPipelineStageFlags all = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    VkImageMemoryBarrier transitions[GPP_MAX_PLANES];
    for (int i = 0; i < layout->n_images; i++)
        transitions[i] = gpp_vulkan_image_transition(layout->planes[i].image, LAYOUT);
    gpp_gstvk.vkCmdPipelineBarrier(copy->commands, all, all, 0, 0, NULL, 0, NULL, layout->n_images,
                                   transitions);
    for (int p = 0; p < layout->n_planes; p++) {
        const GppImagePlane *plane = &layout->planes[p];
        const VkBufferImageCopy region = {.bufferOffset = layout->offsets[p],
                                          .imageSubresource = {plane->aspect, 0, 0, 1},
                                          .imageExtent = plane->extent};
        gpp_gstvk.vkCmdCopyImageToBuffer(copy->commands, plane->image->image, LAYOUT,
                                         ((GstVulkanBufferMemory *)copy->memory)->buffer, 1,
                                         &region);
    }
    const VkMemoryBarrier to_host = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL,
                                     VK_ACCESS_TRANSFER_WRITE_BIT, VK_ACCESS_HOST_READ_BIT};
    gpp_gstvk.vkCmdPipelineBarrier(copy->commands, VK_PIPELINE_STAGE_TRANSFER_BIT,
                                   VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &to_host, 0, NULL, 0, NULL);
    return GPP_GST_VULKAN_CALL(error, vkEndCommandBuffer, copy->commands);
}

static gboolean submit(const Copy *copy, const Layout *layout, GError **error)
{
    VkSemaphore semaphores[GPP_MAX_PLANES];
    uint64_t waits[GPP_MAX_PLANES], signals[GPP_MAX_PLANES];
    VkPipelineStageFlags stages[GPP_MAX_PLANES];
    uint32_t n = 0;
    for (int i = 0; i < layout->n_images; i++) {
        semaphores[n] = gpp_vulkan_image_semaphore(layout->planes[i].image, &waits[n]);
        signals[n] = waits[n] + 1;
        stages[n] = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
        n += semaphores[n] != VK_NULL_HANDLE;
    }
    const VkTimelineSemaphoreSubmitInfo values = {
        VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO, NULL, n, waits, n, signals};
    const VkSubmitInfo info = {VK_STRUCTURE_TYPE_SUBMIT_INFO,
                               n ? &values : NULL,
                               n,
                               semaphores,
                               stages,
                               1,
                               &copy->commands,
                               n,
                               semaphores};
    if (!GPP_GST_VULKAN_CALL(error, vkQueueSubmit, copy->queue->queue, 1, &info, copy->fence))
        return FALSE;
    for (int i = 0; i < layout->n_images; i++)
        gpp_vulkan_image_note_read(layout->planes[i].image, LAYOUT);
    return TRUE;
}

/* Waits as long as any job within the limits may take, and resets the fence. */
static gboolean wait_for_copy(GstVulkanDevice *device, VkFence fence, GError **error)
{
    const bool software =
        device->physical_device->properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
    const uint64_t patience = (software ? 600 : 30) * GST_SECOND;
    return GPP_GST_VULKAN_CALL(error, vkWaitForFences, device->device, 1, &fence, VK_TRUE,
                               patience) &&
           GPP_GST_VULKAN_CALL(error, vkResetFences, device->device, 1, &fence);
}

static gboolean run_copy(const Copy *copy, const Layout *layout, GError **error)
{
    gpp_gstvk.gst_vulkan_queue_submit_lock(copy->queue);
    const gboolean submitted = record(copy, layout, error) && submit(copy, layout, error);
    gpp_gstvk.gst_vulkan_queue_submit_unlock(copy->queue);
    return submitted && wait_for_copy(copy->queue->device, copy->fence, error);
}

static gboolean copy_images(GppMemory *context, const GppVideo *video, GppImport *import,
                            GError **error)
{
    Layout layout = {0};
    if (!gpp_gst_vulkan_load(error) || !lay_out(import, &layout, error))
        return FALSE;
    Copy *copy = obtain_copy(context, &layout, error);
    if (!copy || !run_copy(copy, &layout, error)) {
        g_clear_pointer(&copy, free_copy);
        return FALSE;
    }

    const GppBlock block = copy->data ? (GppBlock){.data = copy->data, .size = layout.size}
                                      : gpp_gst_vulkan_buffer_block(copy->memory);
    for (int p = 0; p < layout.n_planes; p++) {
        const size_t stride = plane_stride(&layout.planes[p]);
        import->frame.plane[p] = (GppPlane){block, layout.offsets[p], (ptrdiff_t)stride};
        import->bytes_copied += stride * layout.planes[p].extent.height;
    }
    copy->spares = g_async_queue_ref(spare_copies(context));
    import->state = copy;
    import->route = copy->data ? "system" : "vulkan-image";
    return TRUE;
}

static void release_copy(GppImport *import)
{
    Copy *copy = import->state;
    g_autoptr(GAsyncQueue) spares = g_steal_pointer(&copy->spares);
    g_async_queue_push(spares, copy);
}

const GppImporter gpp_vulkan_image_copier = {
    .import = copy_images,
    .release = release_copy,
};
