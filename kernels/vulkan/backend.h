/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the Vulkan back end offers beyond kernels/backend.h. Every GppBackend here must be a Vulkan
 * one. Back ends that open the same GPU share its VkDevice and queue, so each takes the others'
 * blocks, and their jobs run in the order of the calls. */
#pragma once

#ifndef VK_NO_PROTOTYPES
#define VK_NO_PROTOTYPES
#endif
#include <vulkan/vulkan_core.h>

#include "kernels/backend.h"

/* Someone else's device. It needs no feature or extension, but its instance must have been made
 * for Vulkan 1.1 or later, and the queue must take compute work. */
typedef struct GppVulkanHandles {
    PFN_vkGetInstanceProcAddr get_instance_proc_addr; /* NULL: the system loader's */
    VkInstance instance;
    VkPhysicalDevice physical_device;
    VkDevice device;
    VkQueue queue;
    uint32_t queue_family;
    int n_threads; /* that copy pageable memory; 0: by cores */
    /* All optional. The first two enclose each use of the queue, and between them `submitted`
     * follows each submission that succeeds. `release` is called when the device is no longer
     * needed, also if opening fails. */
    void (*lock_queue)(void *user_data);
    void (*unlock_queue)(void *user_data);
    void (*submitted)(void *user_data, bool ends_job);
    GDestroyNotify release;
    void *user_data;
} GppVulkanHandles;

GppBackend *gpp_vulkan_open_borrowed(const GppVulkanHandles *handles, GError **error);
/* The `user_data` of a back end that was opened so. NULL for any other, of any kind. */
void *gpp_vulkan_lender(const GppBackend *backend);

/* The `owner` of a GPP_SPACE_VULKAN_BUFFER block. To use a buffer of your own, fill in the first
 * three fields and zero the rest. It needs STORAGE usage, or else TRANSFER_SRC as a source and
 * TRANSFER_DST as a target, for a copy on the device. That copy is also made when a job touches
 * the last bytes of a buffer whose size is no multiple of four. */
typedef struct GppVulkanBuffer {
    VkBuffer handle;
    VkDeviceSize size;
    VkBufferUsageFlags usage;

    VkDevice device;
    VkDeviceMemory memory;
    VkMemoryPropertyFlags properties;
    VkDeviceAddress address; /* 0: kernels reach it through a binding */
    uint8_t *data;
    bool imported;
} GppVulkanBuffer;

/* The `owner` of a GPP_SPACE_VULKAN_IMAGE block: a 2D view of one plane with SAMPLED usage. Its
 * channels are 8- or 16-bit UNORM, and r, g, b, a give a texel's bytes or words in memory order,
 * so a view of a B8G8R8A8 image swaps r and b. A texel is one pixel of the plane; for YUY2's kind
 * that is two bytes. The plane's offset and stride are ignored. All planes of a frame are images,
 * or none is. */
typedef struct GppVulkanImage {
    VkImageView view;
    VkImageLayout layout; /* GENERAL or SHADER_READ_ONLY_OPTIMAL, after the job's barriers */
} GppVulkanImage;

/* The record must last until gpp_backend_run() returns, and its handles until the job is done. */
GppBlock gpp_vulkan_buffer_block(GppVulkanBuffer *buffer);
GppBlock gpp_vulkan_image_block(GppVulkanImage *image);

/* A job is ordered after all earlier work on its queue and before all later work, with memory
 * made visible both ways. These add to the next gpp_backend_run(), and are forgotten after it even
 * if it fails. Barriers and waits come before the job's first submission, and signals after its
 * last. `value` is 0 for a binary semaphore. */
void gpp_vulkan_add_image_barrier(GppBackend *backend, const VkImageMemoryBarrier *barrier);
void gpp_vulkan_add_wait(GppBackend *backend, VkSemaphore semaphore, uint64_t value);
void gpp_vulkan_add_signal(GppBackend *backend, VkSemaphore semaphore, uint64_t value);

/* Makes a source block of the first `size` bytes of a linear dma-buf. The fd stays the caller's.
 * Each job takes the buffer from its producer and hands it back. Release the block with
 * gpp_device_release(). For any thread. GPP_ERROR_UNAVAILABLE means that no import will work. */
gboolean gpp_vulkan_import_dma_buf(GppBackend *backend, int fd, size_t size, GppBlock *block,
                                   GError **error);
bool gpp_vulkan_imports_dma_buf(GppBackend *backend);

/* How kernels reach host-visible memory. */
typedef enum GppVulkanAccess {
    GPP_VULKAN_ACCESS_AUTO,
    GPP_VULKAN_ACCESS_DIRECT,   /* in place */
    GPP_VULKAN_ACCESS_TRANSFER, /* through a copy in device-local memory */
} GppVulkanAccess;

/* For tests and benchmarks. Zeros are the defaults. */
typedef struct GppVulkanTuning {
    GppVulkanAccess read, write;
    size_t binding_bytes; /* lowers maxStorageBufferRange */
    size_t staging_bytes; /* of copies on the device, for one submission */
    int row_groups;       /* that a workgroup writes, one after the other */
    bool fast_shaders;    /* as on a GPU; software gets fewer and smaller ones, to compile sooner */
    bool timestamps;
} GppVulkanTuning;

uint64_t gpp_vulkan_count_submissions(GppBackend *backend);
void gpp_vulkan_tune(GppBackend *backend, const GppVulkanTuning *tuning);

/* Waits for the last submission, which had timestamps, and gives its time on the device. */
gboolean gpp_vulkan_device_time(GppBackend *backend, double *microseconds, GError **error);
