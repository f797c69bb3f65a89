/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the kinds of Vulkan memory have in common. libgstvulkan and the loader behind it are opened
 * when a pipeline first has their memory. */
#pragma once

#include "kernels/vulkan/loader.h"
#include "lib/memory/kinds.h"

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

/* The `backends` of the importers and of the storage. They load nothing. */
guint gpp_gst_vulkan_input_backends(void);
guint gpp_gst_vulkan_output_backends(void);

/* A buffer that kernels can bind, with the first of these kinds of memory that has room. The list
 * ends with 0. Unless `data` is NULL, the buffer is mapped there for life. */
GstMemory *gpp_gst_vulkan_alloc(GstVulkanDevice *device, size_t size,
                                const VkMemoryPropertyFlags *kinds, uint8_t **data, GError **error);

/* The back end's view of a buffer or an image view, which lasts as long as that does. */
GppBlock gpp_gst_vulkan_buffer_block(GstMemory *memory);
GppBlock gpp_gst_vulkan_view_block(GstVulkanImageView *view, VkImageLayout layout);

/* A back end on the pipeline's device and queue */

/* GppBindFuncs. An input leaves the choice to the `device` property where that names another. */
GppBackend *gpp_vulkan_bind_input(GppMemory *context, GppBackendKind kind, GstBuffer *buffer,
                                  GError **error);
GppBackend *gpp_vulkan_bind_output(GppMemory *context, GppBackendKind kind, GstBuffer *buffer,
                                   GError **error);

/* NULL unless the back end was bound by one of those. */
GstVulkanQueue *gpp_vulkan_backend_queue(const GppBackend *backend);
bool gpp_vulkan_backend_is_on(const GppBackend *backend, const GstVulkanDevice *device);
/* A reference to a queue that takes compute work. The producer's comes first: only the order of one
 * queue synchronises buffers, and only users of the same GstVulkanQueue share its lock. */
GstVulkanQueue *gpp_vulkan_find_queue(GppMemory *context, GstVulkanDevice *device, GError **error);

/* Has the next job take the image over from its last user. The queue stays locked until the job's
 * last submission or until the claims are dropped, so that no other element comes between. */
void gpp_vulkan_claim_image(GppBackend *backend, GstVulkanImageMemory *image);
void gpp_vulkan_drop_claims(GppBackend *backend);

/* Images */

#define GPP_VULKAN_SAMPLING_LAYOUT VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL

typedef struct GppImagePlane {
    GstVulkanImageMemory *image;
    VkImageAspectFlags aspect;
    VkExtent3D extent; /* of the texels that hold the frame */
    int texel_bytes;
    bool sampleable; /* a shader gets its bytes unchanged */
    bool blue_first;
} GppImagePlane;

/* Fails unless the images hold the whole frame, on one device. */
gboolean gpp_vulkan_find_image_planes(const GppImport *import, GppImagePlane *planes,
                                      GError **error);

/* GStreamer records an image's last use, which each user takes up and brings up to date. Hold the
 * queue's lock from reading that record until the work is submitted and noted. */

/* Takes the image to a layout for reading. Its stages are ALL_COMMANDS. */
VkImageMemoryBarrier gpp_vulkan_image_transition(const GstVulkanImageMemory *image,
                                                 VkImageLayout layout);

/* The timeline semaphore to wait for at `value` and to signal at the next, if the image has one. */
VkSemaphore gpp_vulkan_image_semaphore(const GstVulkanImageMemory *image, uint64_t *value);

void gpp_vulkan_image_note_read(GstVulkanImageMemory *image, VkImageLayout layout);

/* The fallback for images, whose texels no CPU mapping shows in rows. Their own device copies them
 * into a buffer: in its own memory if the back end is there too, else in the host's. */
extern const GppImporter gpp_vulkan_image_copier;
