/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/check/memory/vulkan-frames.h"

static gboolean take_first(GstVulkanDevice *device, GstVulkanQueue *queue, gpointer first)
{
    *(GstVulkanQueue **)first = gst_object_ref(queue);
    return FALSE;
}

GstVulkanQueue *open_queue(GError **error)
{
    static GstVulkanInstance *instance;
    if (!instance)
        instance = gst_vulkan_instance_new();
    GstVulkanDevice *device = gst_vulkan_instance_open(instance, error)
                                  ? gst_vulkan_instance_create_device(instance, error)
                                  : NULL;
    GstVulkanQueue *queue = NULL;
    if (device)
        gst_vulkan_device_foreach_queue(device, take_first, &queue);
    gst_clear_object(&device);
    return queue;
}

void give_queue(Pipeline *pipeline, GstVulkanQueue *queue)
{
    g_autoptr(GstContext) of_instance = gst_context_new(GST_VULKAN_INSTANCE_CONTEXT_TYPE_STR, TRUE);
    g_autoptr(GstContext) of_device = gst_context_new(GST_VULKAN_DEVICE_CONTEXT_TYPE_STR, TRUE);
    g_autoptr(GstContext) of_queue = gst_context_new(GST_VULKAN_QUEUE_CONTEXT_TYPE_STR, TRUE);
    gst_context_set_vulkan_instance(of_instance, queue->device->instance);
    gst_context_set_vulkan_device(of_device, queue->device);
    gst_context_set_vulkan_queue(of_queue, queue);
    gst_element_set_context(pipeline, of_instance);
    gst_element_set_context(pipeline, of_device);
    gst_element_set_context(pipeline, of_queue);
}

static GstMemory *new_host_buffer(GstVulkanDevice *device, gsize size)
{
    GstMemory *memory = gst_vulkan_buffer_memory_alloc(
        device, GST_ROUND_UP_4(size),
        VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
            VK_BUFFER_USAGE_TRANSFER_DST_BIT,
        VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT);
    fail_unless(memory);
    gst_memory_resize(memory, 0, size);
    return memory;
}

GstBuffer *move_to_vulkan_buffers(GstBuffer *frame, GstVulkanDevice *device)
{
    gsize start = 0;
    for (guint i = 0; i < gst_buffer_n_memory(frame); i++) {
        GstMemory *memory = new_host_buffer(device, gst_buffer_peek_memory(frame, i)->size);
        GstMapInfo map;
        fail_unless(gst_memory_map(memory, &map, GST_MAP_WRITE));
        start += gst_buffer_extract(frame, start, map.data, map.size);
        gst_memory_unmap(memory, &map);
        gst_buffer_replace_memory(frame, i, memory);
    }
    return frame;
}

static GstVulkanCommandBuffer *begin_commands(GstVulkanQueue *queue)
{
    GstVulkanCommandPool *pool = gst_vulkan_queue_create_command_pool(queue, NULL);
    GstVulkanCommandBuffer *commands = gst_vulkan_command_pool_create(pool, NULL);
    const VkCommandBufferBeginInfo info = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    assert_equals_int(vkBeginCommandBuffer(commands->cmd, &info), VK_SUCCESS);
    gst_object_unref(pool);
    return commands;
}

static void submit_commands(GstVulkanQueue *queue, GstVulkanCommandBuffer *commands)
{
    const VkSubmitInfo info = {VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1,
                               .pCommandBuffers = &commands->cmd};
    assert_equals_int(vkEndCommandBuffer(commands->cmd), VK_SUCCESS);
    gst_vulkan_queue_submit_lock(queue);
    assert_equals_int(vkQueueSubmit(queue->queue, 1, &info, VK_NULL_HANDLE), VK_SUCCESS);
    gst_vulkan_queue_submit_unlock(queue);
}

static void finish_commands(GstVulkanQueue *queue, GstVulkanCommandBuffer *commands)
{
    gst_vulkan_queue_submit_lock(queue);
    assert_equals_int(vkQueueWaitIdle(queue->queue), VK_SUCCESS);
    gst_vulkan_queue_submit_unlock(queue);
    gst_vulkan_command_buffer_unref(commands);
}

struct Blockage {
    GstVulkanQueue *queue;
    GstVulkanCommandBuffer *commands;
    VkEvent event;
};

Blockage *block_queue(GstVulkanQueue *queue)
{
    Blockage *blockage = g_new(Blockage, 1);
    *blockage = (Blockage){queue, begin_commands(queue)};
    const VkEventCreateInfo info = {VK_STRUCTURE_TYPE_EVENT_CREATE_INFO};
    assert_equals_int(vkCreateEvent(queue->device->device, &info, NULL, &blockage->event),
                      VK_SUCCESS);
    vkCmdWaitEvents(blockage->commands->cmd, 1, &blockage->event, VK_PIPELINE_STAGE_HOST_BIT,
                    VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, NULL, 0, NULL, 0, NULL);
    submit_commands(queue, blockage->commands);
    return blockage;
}

void unblock_queue(Blockage *blockage)
{
    VkDevice device = blockage->queue->device->device;
    assert_equals_int(vkSetEvent(device, blockage->event), VK_SUCCESS);
    finish_commands(blockage->queue, blockage->commands);
    vkDestroyEvent(device, blockage->event, NULL);
    g_free(blockage);
}

static VkBuffer handle_of(GstBuffer *buffer, guint index)
{
    GstMemory *memory = gst_buffer_peek_memory(buffer, index);
    fail_unless(gst_is_vulkan_buffer_memory(memory));
    return ((GstVulkanBufferMemory *)memory)->buffer;
}

bool has_image_format(GstVulkanDevice *device, VkFormat format)
{
    VkFormatProperties properties;
    vkGetPhysicalDeviceFormatProperties(device->physical_device->device, format, &properties);
    return properties.optimalTilingFeatures & VK_FORMAT_FEATURE_TRANSFER_SRC_BIT;
}

static void record_upload(VkCommandBuffer commands, const RefPicture *picture, GstBuffer *planes,
                          GstVulkanImageMemory *image)
{
    const VkImageLayout layout = VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL;
    const VkImageMemoryBarrier barrier = {VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                          .dstAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT,
                                          .newLayout = layout, .image = image->image,
                                          .subresourceRange = image->barrier.subresource_range};
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT,
                         VK_PIPELINE_STAGE_TRANSFER_BIT, 0, 0, NULL, 0, NULL, 1, &barrier);
    image->barrier.image_layout = layout;

    const int n_planes = ref_picture_n_planes(picture);
    for (int p = 0; p < n_planes; p++) {
        const VkBufferImageCopy region = {
            .imageSubresource = {n_planes > 1 ? VK_IMAGE_ASPECT_PLANE_0_BIT << p
                                              : VK_IMAGE_ASPECT_COLOR_BIT,
                                 0, 0, 1},
            .imageExtent = {picture->component[p].width, picture->component[p].height, 1}};
        vkCmdCopyBufferToImage(commands, handle_of(planes, p), image->image, layout, 1, &region);
    }
}

GstBuffer *image_frame_new(const RefPicture *picture, GstVulkanQueue *queue, VkFormat format)
{
    g_autoptr(GstBuffer) planes = move_to_vulkan_buffers(
        frame_new_stored(picture, (FrameStorage){.memory_per_plane = true}), queue->device);
    GstMemory *image = gst_vulkan_image_memory_alloc(
        queue->device, format, picture->width, picture->height, VK_IMAGE_TILING_OPTIMAL,
        VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT |
            VK_IMAGE_USAGE_TRANSFER_DST_BIT,
        VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
    fail_unless(image);
    GstVulkanCommandBuffer *commands = begin_commands(queue);
    record_upload(commands->cmd, picture, planes, (GstVulkanImageMemory *)image);
    submit_commands(queue, commands);
    finish_commands(queue, commands);

    GstBuffer *frame = gst_buffer_new();
    gst_buffer_append_memory(frame, image);
    gst_buffer_copy_into(frame, planes, GST_BUFFER_COPY_TIMESTAMPS, 0, -1);
    return frame;
}

GstBuffer *read_on_queue(GstBuffer *buffer, GstVulkanQueue *queue)
{
    const VkBufferCopy all = {.size = gst_buffer_get_size(buffer)};
    GstBuffer *copy = gst_buffer_new();
    gst_buffer_append_memory(copy, new_host_buffer(queue->device, all.size));
    GstVulkanCommandBuffer *commands = begin_commands(queue);
    vkCmdCopyBuffer(commands->cmd, handle_of(buffer, 0), handle_of(copy, 0), 1, &all);
    submit_commands(queue, commands);
    finish_commands(queue, commands);
    return copy;
}
