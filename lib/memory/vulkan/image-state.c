/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "lib/memory/vulkan/image-state.h"

/* The recorded masks are not read: from 1.24 they may hold bits that only synchronization2 takes.
 */
VkImageMemoryBarrier gpp_vulkan_image_transition(const GstVulkanImageMemory *image,
                                                 VkImageLayout layout)
{
    return (VkImageMemoryBarrier){
        .sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
        .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
        .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT,
        .oldLayout = image->barrier.image_layout,
        .newLayout = layout,
        .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
        .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
        .image = image->image,
        .subresourceRange = image->barrier.subresource_range,
    };
}

VkSemaphore gpp_vulkan_image_timeline(const GstVulkanImageMemory *image, uint64_t *value)
{
#if GST_CHECK_VERSION(1, 24, 0)
    *value = image->barrier.parent.semaphore_value;
    return image->barrier.parent.semaphore;
#else
    *value = 0;
    return VK_NULL_HANDLE;
#endif
}

/* These masks are valid on any kind of queue that the next user may have. */
void gpp_vulkan_image_note_read(GstVulkanImageMemory *image, VkImageLayout layout)
{
    image->barrier.image_layout = layout;
    image->barrier.parent.pipeline_stages = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    image->barrier.parent.access_flags = VK_ACCESS_MEMORY_READ_BIT;
#if GST_CHECK_VERSION(1, 24, 0)
    if (image->barrier.parent.semaphore)
        image->barrier.parent.semaphore_value++;
#endif
}
