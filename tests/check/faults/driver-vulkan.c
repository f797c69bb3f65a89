/* SPDX-License-Identifier: LGPL-2.1-or-later */
#define VK_NO_PROTOTYPES
#include <vulkan/vulkan.h>

#include "tests/check/faults/driver.h"

static const Rule rules[] = {
    {"vkCreateInstance", CALL_FALLIBLE},
    {"vkDestroyDevice", 0, -1, .handle = 1},
    {"vkDestroy*", 0, -1, .handle = 2},
    {"vkFreeMemory", 0, -1, .handle = 2},

    /* These return no VkResult. */
    {"vkCmd*"},
    {"vkFree*"},
    {"vkUnmap*"},
    {"vkUpdate*"},
    {"vkGet*ProcAddr"},
    {"vkGetPhysicalDevice*"},
    {"vkGet*Requirements*"},
    {"vkGetDeviceQueue"},
    {"vkGetBufferDeviceAddress*"},

    {"vkCreateDevice", CALL_FALLIBLE | CALL_SEES_LOSS, +1},
    {"vkCreate*", CALL_FALLIBLE, +1},
    {"vkAllocateMemory", CALL_FALLIBLE | CALL_ALLOCATES, +1},
    {"vkQueueSubmit", CALL_FALLIBLE | CALL_SEES_LOSS | CALL_ESSENTIAL},
    {"vkWait*", CALL_FALLIBLE | CALL_SEES_LOSS},
    {"vkGetFenceStatus", CALL_FALLIBLE | CALL_SEES_LOSS},
    {"vk*", CALL_FALLIBLE},
    {NULL},
};

static void drain(const Word *arguments)
{
    ((PFN_vkQueueWaitIdle)driver_symbol("vkQueueWaitIdle"))((VkQueue)arguments[0]);
}

static void amend_properties(VkPhysicalDeviceProperties *properties)
{
    if (machine.poses_as_hardware && properties->deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU)
        properties->deviceType = VK_PHYSICAL_DEVICE_TYPE_OTHER;
    if (machine.defect == DEFECT_OLD_VERSION)
        properties->apiVersion = VK_API_VERSION_1_0;
}

static void remove_caching(VkPhysicalDeviceMemoryProperties *memory)
{
    for (uint32_t i = 0; i < memory->memoryTypeCount; i++)
        memory->memoryTypes[i].propertyFlags &= ~VK_MEMORY_PROPERTY_HOST_CACHED_BIT;
}

static Word amend(const char *name, const Word *arguments, Word result)
{
    if (g_str_has_suffix(name, "ProcAddr"))
        return (Word)driver_hook((const char *)arguments[1], (void *)result);
    if (g_str_equal(name, "vkAllocateMemory"))
        machine.bytes_allocated += ((const VkMemoryAllocateInfo *)arguments[1])->allocationSize;
    if (g_str_equal(name, "vkGetPhysicalDeviceProperties"))
        amend_properties((VkPhysicalDeviceProperties *)arguments[1]);
    if (machine.lacks_cached_memory && g_str_equal(name, "vkGetPhysicalDeviceMemoryProperties"))
        remove_caching((VkPhysicalDeviceMemoryProperties *)arguments[1]);
    if (machine.defect == DEFECT_CANNOT_START &&
        g_str_equal(name, "vkEnumerateDeviceExtensionProperties"))
        return VK_ERROR_UNKNOWN;
    if (machine.defect == DEFECT_HANGS && g_str_equal(name, "vkWaitForFences"))
        return VK_TIMEOUT;
    if (machine.defect == DEFECT_HANGS && g_str_equal(name, "vkGetFenceStatus"))
        return VK_NOT_READY;
    return result;
}

static void *substitute(const char *name, void *function)
{
    return machine.imports_dma_bufs ? vulkan_dma_buf_function(name, function) : function;
}

const Driver vulkan_driver = {
    .library = "libvulkan.so.1",
    .prefix = "vk",
    .rules = rules,
    .out_of_memory = VK_ERROR_OUT_OF_DEVICE_MEMORY,
    .device_lost = VK_ERROR_DEVICE_LOST,
    .drain = drain,
    .amend = amend,
    .substitute = substitute,
};
