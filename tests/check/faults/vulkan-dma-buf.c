/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Adds the dma-buf extensions to a driver. An import is a copy of the file as it is then. Imported
 * buffers ask for room behind them, as those of Mesa's v3dv do on a Raspberry Pi. */
#define VK_NO_PROTOTYPES
#include <unistd.h>
#include <vulkan/vulkan.h>

#include "tests/check/faults/driver.h"

#define REAL(name) ((PFN_##name)driver_symbol(#name))

enum {
    PAGE = 4096,
    PREFETCH_BYTES = 256,
    READ_AHEAD_BYTES = 64,
};

static uint32_t mappable_types;
static _Thread_local VkDeviceSize padding_of_latest_buffer;

static VkResult list_extensions(VkPhysicalDevice physical, const char *layer, uint32_t *count,
                                VkExtensionProperties *list)
{
    *count = 2;
    if (list) {
        list[0] = (VkExtensionProperties){VK_KHR_EXTERNAL_MEMORY_FD_EXTENSION_NAME};
        list[1] = (VkExtensionProperties){VK_EXT_EXTERNAL_MEMORY_DMA_BUF_EXTENSION_NAME};
    }
    return VK_SUCCESS;
}

static VkResult create_device(VkPhysicalDevice physical, const VkDeviceCreateInfo *info,
                              const VkAllocationCallbacks *callbacks, VkDevice *device)
{
    VkPhysicalDeviceMemoryProperties memory;
    REAL(vkGetPhysicalDeviceMemoryProperties)(physical, &memory);
    mappable_types = 0;
    for (uint32_t i = 0; i < memory.memoryTypeCount; i++)
        if (memory.memoryTypes[i].propertyFlags & VK_MEMORY_PROPERTY_HOST_COHERENT_BIT)
            mappable_types |= 1u << i;

    VkDeviceCreateInfo plain = *info;
    plain.enabledExtensionCount = 0;
    return REAL(vkCreateDevice)(physical, &plain, callbacks, device);
}

static VkResult describe_fd(VkDevice device, VkExternalMemoryHandleTypeFlagBits type, int fd,
                            VkMemoryFdPropertiesKHR *properties)
{
    properties->memoryTypeBits = mappable_types;
    return VK_SUCCESS;
}

static void describe_import(VkPhysicalDevice physical,
                            const VkPhysicalDeviceExternalBufferInfo *info,
                            VkExternalBufferProperties *answer)
{
    answer->externalMemoryProperties.externalMemoryFeatures =
        VK_EXTERNAL_MEMORY_FEATURE_IMPORTABLE_BIT;
}

static VkResult create_buffer(VkDevice device, const VkBufferCreateInfo *info,
                              const VkAllocationCallbacks *callbacks, VkBuffer *buffer)
{
    VkBufferCreateInfo plain = *info;
    plain.pNext = NULL;
    padding_of_latest_buffer = 0;
    if (info->pNext && info->usage & VK_BUFFER_USAGE_TRANSFER_SRC_BIT)
        padding_of_latest_buffer += READ_AHEAD_BYTES;
    if (info->pNext && info->usage & VK_BUFFER_USAGE_STORAGE_BUFFER_BIT && info->size % PAGE == 0)
        padding_of_latest_buffer += PREFETCH_BYTES;
    return REAL(vkCreateBuffer)(device, &plain, callbacks, buffer);
}

static void state_requirements(VkDevice device, VkBuffer buffer, VkMemoryRequirements *requirements)
{
    REAL(vkGetBufferMemoryRequirements)(device, buffer, requirements);
    requirements->size += padding_of_latest_buffer;
}

static VkResult allocate_memory(VkDevice device, const VkMemoryAllocateInfo *info,
                                const VkAllocationCallbacks *callbacks, VkDeviceMemory *memory)
{
    const VkImportMemoryFdInfoKHR *import = info->pNext;
    VkMemoryAllocateInfo plain = *info;
    plain.pNext = NULL;
    const VkResult result = REAL(vkAllocateMemory)(device, &plain, callbacks, memory);
    if (result != VK_SUCCESS || !import)
        return result;

    void *data;
    if (REAL(vkMapMemory)(device, *memory, 0, VK_WHOLE_SIZE, 0, &data) ||
        pread(import->fd, data, info->allocationSize, 0) <= 0)
        g_error("Cannot copy a memfd");
    close(import->fd);
    return VK_SUCCESS;
}

void *vulkan_dma_buf_function(const char *name, void *function)
{
    static const struct {
        const char *name;
        void *function;
    } functions[] = {
        {"vkEnumerateDeviceExtensionProperties", list_extensions},
        {"vkCreateDevice", create_device},
        {"vkGetMemoryFdPropertiesKHR", describe_fd},
        {"vkGetPhysicalDeviceExternalBufferProperties", describe_import},
        {"vkCreateBuffer", create_buffer},
        {"vkGetBufferMemoryRequirements", state_requirements},
        {"vkAllocateMemory", allocate_memory},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(functions); i++)
        if (g_str_equal(functions[i].name, name))
            return functions[i].function;
    return function;
}
