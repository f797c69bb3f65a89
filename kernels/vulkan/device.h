/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A VkDevice, our own or a borrowed one, and what it can do. For any thread. */
#pragma once

#include "kernels/vulkan/loader.h"

enum {
    /* Tables, scratch, and three planes each of a source and the target. */
    GPP_VULKAN_STORAGE_BUFFERS = 8
};

typedef struct GppVulkanDevice {
    GppDevice base;
    GppVulkanFunctions vk;
    VkDevice handle;
    GppVulkanHandles handles;
    VkPhysicalDeviceProperties properties;
    VkPhysicalDeviceMemoryProperties memory;

    uint32_t timestamp_bits;
    uint32_t outside_family; /* the queue family that stands for a dma-buf's producer */
    struct GppVulkanPipelines *pipelines;

    gint lost; /* atomic; no later job runs */
    gint hung; /* atomic; work may still be running, so nothing can be freed */

    /* For our own devices. */
    bool owned, is_default;
    int index;
    GMutex queue_lock;
} GppVulkanDevice;

GppVulkanDevice *gpp_vulkan_device_open(const GppBackendOptions *options, GError **error);
GppVulkanDevice *gpp_vulkan_device_borrow(const GppVulkanHandles *handles, GError **error);

/* gpp_vulkan_check() that also notes a lost or hung device. */
gboolean gpp_vulkan_check_alive(GppVulkanDevice *device, VkResult result, const char *call,
                                GError **error);

static inline bool gpp_vulkan_is_software(const GppVulkanDevice *device)
{
    return device->properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
}

static inline bool gpp_vulkan_has_unified_memory(const GppVulkanDevice *device)
{
    return device->base.unified_memory;
}
