/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Buffers with memory of their own. For any thread. */
#pragma once

#include "kernels/vulkan/device.h"

typedef enum GppVulkanMemory {
    GPP_VULKAN_MEMORY_HOST,
    GPP_VULKAN_MEMORY_DEVICE,
    GPP_VULKAN_MEMORY_CONSTANTS, /* the CPU writes a little, and kernels read it often */
} GppVulkanMemory;

static inline size_t gpp_vulkan_round_up(size_t size, size_t multiple)
{
    return (size + multiple - 1) / multiple * multiple;
}

/* A failure leaves the buffer cleared. */
gboolean gpp_vulkan_buffer_init(GppVulkanDevice *device, GppVulkanBuffer *buffer, size_t size,
                                GppVulkanMemory kind, GError **error);
gboolean gpp_vulkan_buffer_import(GppVulkanDevice *device, GppVulkanBuffer *buffer, int fd,
                                  size_t size, GError **error);
void gpp_vulkan_buffer_clear(GppVulkanDevice *device, GppVulkanBuffer *buffer);

/* After the CPU wrote, and before it reads. */
gboolean gpp_vulkan_buffer_flush(GppVulkanDevice *device, const GppVulkanBuffer *buffer,
                                 GError **error);
gboolean gpp_vulkan_buffer_invalidate(GppVulkanDevice *device, const GppVulkanBuffer *buffer,
                                      GError **error);

/* The buffer behind a block of this device, or NULL. */
const GppVulkanBuffer *gpp_vulkan_own_buffer(const GppVulkanDevice *device, const GppBlock *block);
/* Whether kernels can reach the first `end` bytes, which they do in whole words. */
bool gpp_vulkan_is_bindable(const GppVulkanBuffer *buffer, int64_t end);

/* Whether kernels may have to reach it over a bus, where short rows waste most of each transfer. */
static inline bool gpp_vulkan_may_cross_bus(const GppVulkanDevice *device,
                                            const GppVulkanBuffer *buffer)
{
    return (buffer->data || buffer->imported) && !gpp_vulkan_has_unified_memory(device);
}
