/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The Vulkan functions that the back end calls, found at run time. */
#pragma once

#include "kernels/vulkan/backend.h"

#define GPP_VULKAN_INSTANCE_FUNCTIONS(F)           \
    F(vkCreateDevice)                              \
    F(vkEnumerateDeviceExtensionProperties)        \
    F(vkEnumeratePhysicalDevices)                  \
    F(vkGetDeviceProcAddr)                         \
    F(vkGetPhysicalDeviceExternalBufferProperties) \
    F(vkGetPhysicalDeviceFeatures2)                \
    F(vkGetPhysicalDeviceMemoryProperties)         \
    F(vkGetPhysicalDeviceProperties)               \
    F(vkGetPhysicalDeviceQueueFamilyProperties)

#define GPP_VULKAN_DEVICE_FUNCTIONS(F) \
    F(vkDestroyDevice)                 \
    F(vkAllocateCommandBuffers)        \
    F(vkAllocateDescriptorSets)        \
    F(vkAllocateMemory)                \
    F(vkBeginCommandBuffer)            \
    F(vkBindBufferMemory)              \
    F(vkCmdBindDescriptorSets)         \
    F(vkCmdBindPipeline)               \
    F(vkCmdCopyBuffer)                 \
    F(vkCmdDispatch)                   \
    F(vkCmdPipelineBarrier)            \
    F(vkCmdPushConstants)              \
    F(vkCmdResetQueryPool)             \
    F(vkCmdWriteTimestamp)             \
    F(vkCreateBuffer)                  \
    F(vkCreateCommandPool)             \
    F(vkCreateComputePipelines)        \
    F(vkCreateDescriptorPool)          \
    F(vkCreateDescriptorSetLayout)     \
    F(vkCreateFence)                   \
    F(vkCreatePipelineCache)           \
    F(vkCreatePipelineLayout)          \
    F(vkCreateQueryPool)               \
    F(vkCreateShaderModule)            \
    F(vkDestroyBuffer)                 \
    F(vkDestroyCommandPool)            \
    F(vkDestroyDescriptorPool)         \
    F(vkDestroyDescriptorSetLayout)    \
    F(vkDestroyFence)                  \
    F(vkDestroyPipeline)               \
    F(vkDestroyPipelineCache)          \
    F(vkDestroyPipelineLayout)         \
    F(vkDestroyQueryPool)              \
    F(vkDestroyShaderModule)           \
    F(vkEndCommandBuffer)              \
    F(vkFlushMappedMemoryRanges)       \
    F(vkFreeMemory)                    \
    F(vkGetBufferMemoryRequirements)   \
    F(vkGetDeviceQueue)                \
    F(vkGetFenceStatus)                \
    F(vkGetPipelineCacheData)          \
    F(vkGetQueryPoolResults)           \
    F(vkInvalidateMappedMemoryRanges)  \
    F(vkMapMemory)                     \
    F(vkQueueSubmit)                   \
    F(vkResetCommandPool)              \
    F(vkResetFences)                   \
    F(vkUpdateDescriptorSets)          \
    F(vkWaitForFences)

typedef struct GppVulkanFunctions {
#define GPP_VULKAN_DECLARE(name) PFN_##name name;
    GPP_VULKAN_INSTANCE_FUNCTIONS(GPP_VULKAN_DECLARE)
    GPP_VULKAN_DEVICE_FUNCTIONS(GPP_VULKAN_DECLARE)
#undef GPP_VULKAN_DECLARE
    /* NULL without their extensions. */
    PFN_vkGetMemoryFdPropertiesKHR vkGetMemoryFdPropertiesKHR;
    PFN_vkGetBufferDeviceAddressKHR vkGetBufferDeviceAddressKHR;
} GppVulkanFunctions;

/* Opens the system's loader, for good. */
PFN_vkGetInstanceProcAddr gpp_vulkan_loader(GError **error);

/* One for the process, and never destroyed: that would unload the driver, and with NVIDIA's a
 * thread that has used it then crashes when it ends. */
VkInstance gpp_vulkan_instance(PFN_vkGetInstanceProcAddr get, GError **error);
gboolean gpp_vulkan_load_instance(GppVulkanFunctions *vk, PFN_vkGetInstanceProcAddr get,
                                  VkInstance instance, GError **error);
gboolean gpp_vulkan_load_device(GppVulkanFunctions *vk, VkDevice device, GError **error);

/* Turns a failure into an error that names the call. */
gboolean gpp_vulkan_check(VkResult result, const char *call, GError **error);

#define GPP_VULKAN_CALL(device, error, function, ...) \
    gpp_vulkan_check((device)->vk.function(__VA_ARGS__), #function, error)
