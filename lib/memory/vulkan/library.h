/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* libgstvulkan and the Vulkan loader behind it, opened when a pipeline first has their memory. */
#pragma once

#include "kernels/vulkan/loader.h"

#include <gst/vulkan/vulkan.h>

#if GST_CHECK_VERSION(1, 24, 0)
#define GPP_GST_VULKAN_NEWER_FUNCTIONS(F)                  \
    F(gst_vulkan_buffer_pool_config_set_allocation_params) \
    F(gst_vulkan_buffer_pool_new)
#else
#define GPP_GST_VULKAN_NEWER_FUNCTIONS(F)
#endif

#define GPP_GST_VULKAN_FUNCTIONS(F)                \
    GPP_GST_VULKAN_NEWER_FUNCTIONS(F)              \
    F(gst_is_vulkan_buffer_memory)                 \
    F(gst_is_vulkan_image_memory)                  \
    F(gst_vulkan_buffer_memory_alloc)              \
    F(gst_vulkan_buffer_memory_allocator_get_type) \
    F(gst_vulkan_device_foreach_queue)             \
    F(gst_vulkan_device_new_with_index)            \
    F(gst_vulkan_device_open)                      \
    F(gst_vulkan_image_memory_add_view)            \
    F(gst_vulkan_image_memory_find_view)           \
    F(gst_vulkan_image_view_new)                   \
    F(gst_vulkan_instance_new)                     \
    F(gst_vulkan_instance_open)                    \
    F(gst_vulkan_queue_submit_lock)                \
    F(gst_vulkan_queue_submit_unlock)

#define GPP_GST_VULKAN_LOADER_FUNCTIONS(F) \
    F(vkAllocateCommandBuffers)            \
    F(vkBeginCommandBuffer)                \
    F(vkCmdCopyImageToBuffer)              \
    F(vkCmdPipelineBarrier)                \
    F(vkCreateCommandPool)                 \
    F(vkCreateFence)                       \
    F(vkDestroyCommandPool)                \
    F(vkDestroyFence)                      \
    F(vkEndCommandBuffer)                  \
    F(vkGetInstanceProcAddr)               \
    F(vkGetPhysicalDeviceProperties)       \
    F(vkMapMemory)                         \
    F(vkQueueSubmit)                       \
    F(vkResetCommandPool)                  \
    F(vkResetFences)                       \
    F(vkWaitForFences)

typedef struct GppGstVulkan {
#define GPP_GST_VULKAN_DECLARE(name) __typeof__(name) *(name);
    GPP_GST_VULKAN_FUNCTIONS(GPP_GST_VULKAN_DECLARE)
#undef GPP_GST_VULKAN_DECLARE
#define GPP_GST_VULKAN_DECLARE(name) PFN_##name name;
    GPP_GST_VULKAN_LOADER_FUNCTIONS(GPP_GST_VULKAN_DECLARE)
#undef GPP_GST_VULKAN_DECLARE
} GppGstVulkan;

/* Valid once gpp_gst_vulkan_load() has succeeded. */
extern GppGstVulkan gpp_gstvk;

#define GPP_GST_VULKAN_CALL(error, function, ...) \
    gpp_vulkan_check(gpp_gstvk.function(__VA_ARGS__), #function, error)

gboolean gpp_gst_vulkan_load(GError **error);

/* The `backends` of a route, in and out. They load nothing. */
guint gpp_gst_vulkan_input_backends(void);
guint gpp_gst_vulkan_output_backends(void);

/* Waits as long as any job within the limits may take, and resets the fence. */
gboolean gpp_gst_vulkan_wait(GstVulkanDevice *device, VkFence fence, GError **error);

/* A buffer that kernels can bind, with the first of these kinds of memory that has room. The list
 * ends with 0. Unless `data` is NULL, the buffer is mapped there for life. */
GstMemory *gpp_gst_vulkan_alloc(GstVulkanDevice *device, size_t size,
                                const VkMemoryPropertyFlags *kinds, uint8_t **data, GError **error);

/* The back end's view of a buffer or an image view, which lasts as long as that does. */
GppBlock gpp_gst_vulkan_buffer_block(GstMemory *memory);
GppBlock gpp_gst_vulkan_view_block(GstVulkanImageView *view, VkImageLayout layout);
