/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "kernels/vulkan/buffer.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    LOCAL = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT,
    VISIBLE = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT,
    COHERENT = VISIBLE | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT,
    CACHED = VISIBLE | VK_MEMORY_PROPERTY_HOST_CACHED_BIT,
    N_CHOICES = 3,
    USAGE = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
            VK_BUFFER_USAGE_TRANSFER_DST_BIT,
    ADDRESS_USAGE = VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT,
};

/* Best first. Frames are cached like tensors, since decoders read their own output. */
static const VkMemoryPropertyFlags choices[][N_CHOICES] = {
    [GPP_VULKAN_MEMORY_HOST] = {CACHED | COHERENT, CACHED, COHERENT},
    [GPP_VULKAN_MEMORY_DEVICE] = {LOCAL, LOCAL, 0},
    [GPP_VULKAN_MEMORY_CONSTANTS] = {LOCAL | COHERENT, COHERENT, COHERENT},
};

GppBlock gpp_vulkan_buffer_block(GppVulkanBuffer *buffer)
{
    return (GppBlock){GPP_SPACE_VULKAN_BUFFER, buffer->data, (uint64_t)buffer->handle, buffer->size,
                      buffer};
}

GppBlock gpp_vulkan_image_block(GppVulkanImage *image)
{
    return (GppBlock){
        .space = GPP_SPACE_VULKAN_IMAGE, .handle = (uint64_t)image->view, .owner = image};
}

static gboolean create(GppVulkanDevice *device, GppVulkanBuffer *buffer, const void *extension,
                       VkMemoryRequirements *requirements, GError **error)
{
    const VkBufferCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
        .pNext = extension,
        .size = buffer->size,
        .usage = buffer->usage,
    };
    VkBuffer handle;
    if (!GPP_VULKAN_CALL(device, error, vkCreateBuffer, device->handle, &info, NULL, &handle))
        return FALSE;
    buffer->handle = handle;
    buffer->device = device->handle;
    device->vk.vkGetBufferMemoryRequirements(device->handle, handle, requirements);
    return TRUE;
}

/* Takes the first of the allowed types that has the flags and has room. Strikes out those tried. */
static VkResult allocate(GppVulkanDevice *device, GppVulkanBuffer *buffer,
                         VkMemoryRequirements *requirements, VkMemoryPropertyFlags flags,
                         const void *extension)
{
    const VkMemoryAllocateFlagsInfo with_address = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
                                                    extension,
                                                    VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
    if (buffer->usage & ADDRESS_USAGE)
        extension = &with_address;
    VkResult result = VK_ERROR_OUT_OF_DEVICE_MEMORY;
    for (uint32_t i = 0;
         i < device->memory.memoryTypeCount && result == VK_ERROR_OUT_OF_DEVICE_MEMORY; i++) {
        const VkMemoryType type = device->memory.memoryTypes[i];
        const bool ordinary = !(type.propertyFlags & ~(LOCAL | COHERENT | CACHED));
        if (!(requirements->memoryTypeBits >> i & 1) || (type.propertyFlags & flags) != flags ||
            !ordinary || requirements->size > device->memory.memoryHeaps[type.heapIndex].size)
            continue;
        requirements->memoryTypeBits &= ~(1u << i);
        const VkMemoryAllocateInfo info = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, extension,
                                           requirements->size, i};
        VkDeviceMemory memory;
        result = device->vk.vkAllocateMemory(device->handle, &info, NULL, &memory);
        if (result == VK_SUCCESS) {
            buffer->memory = memory;
            buffer->properties = type.propertyFlags;
        }
    }
    return result;
}

static gboolean bind_memory(GppVulkanDevice *device, GppVulkanBuffer *buffer, VkDeviceSize offset,
                            GError **error)
{
    if (!GPP_VULKAN_CALL(device, error, vkBindBufferMemory, device->handle, buffer->handle,
                         buffer->memory, offset))
        return FALSE;
    const VkBufferDeviceAddressInfo info = {VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, NULL,
                                            buffer->handle};
    const VkDeviceAddress address =
        buffer->usage & ADDRESS_USAGE
            ? device->vk.vkGetBufferDeviceAddressKHR(device->handle, &info)
            : 0;
    /* Kernels load pairs of words, and add to the low half of an address alone. */
    const bool suits =
        address % sizeof(uint64_t) == 0 && address >> 32 == (address + buffer->size - 1) >> 32;
    buffer->address = suits ? address : 0;
    return TRUE;
}

static gboolean back_with_memory(GppVulkanDevice *device, GppVulkanBuffer *buffer,
                                 VkMemoryRequirements requirements, GppVulkanMemory kind,
                                 GError **error)
{
    const bool mapped = kind != GPP_VULKAN_MEMORY_DEVICE;
    if (mapped && device->properties.limits.minMemoryMapAlignment < GPP_BLOCK_ALIGNMENT)
        requirements.size += GPP_BLOCK_ALIGNMENT;

    VkResult result = VK_ERROR_OUT_OF_DEVICE_MEMORY;
    for (int i = 0; i < N_CHOICES && result == VK_ERROR_OUT_OF_DEVICE_MEMORY; i++)
        result = allocate(device, buffer, &requirements, choices[kind][i], NULL);
    if (!gpp_vulkan_check(result, "vkAllocateMemory", error))
        return FALSE;

    VkDeviceSize offset = 0;
    if (mapped) {
        void *data;
        if (!GPP_VULKAN_CALL(device, error, vkMapMemory, device->handle, buffer->memory, 0,
                             VK_WHOLE_SIZE, 0, &data))
            return FALSE;
        /* This is how lavapipe 25 runs out of memory. */
        if (data == MAP_FAILED)
            return gpp_vulkan_check(VK_ERROR_OUT_OF_HOST_MEMORY, "vkMapMemory", error);
        offset = -(uintptr_t)data % GPP_BLOCK_ALIGNMENT;
        offset -= offset % requirements.alignment;
        buffer->data = (uint8_t *)data + offset;
    }
    return bind_memory(device, buffer, offset, error);
}

gboolean gpp_vulkan_buffer_init(GppVulkanDevice *device, GppVulkanBuffer *buffer, size_t size,
                                GppVulkanMemory kind, GError **error)
{
    *buffer = (GppVulkanBuffer){0};
    /* Frames may have padding, but drivers misbehave on absurd sizes. */
    if (size > 2 * GPP_MAX_BUFFER_BYTES - GPP_BLOCK_ALIGNMENT)
        return gpp_fail(error, GPP_ERROR_NO_MEMORY,
                        "A Vulkan buffer of %zu bytes is too large; use smaller frames or batches",
                        size);

    buffer->size = gpp_vulkan_round_up(MAX(size, 1), sizeof(uint32_t));
    buffer->usage = USAGE;
    if (kind == GPP_VULKAN_MEMORY_CONSTANTS)
        buffer->usage |= VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT;
    else if (device->vk.vkGetBufferDeviceAddressKHR)
        buffer->usage |= ADDRESS_USAGE;
    VkMemoryRequirements requirements;
    if (create(device, buffer, NULL, &requirements, error) &&
        back_with_memory(device, buffer, requirements, kind, error))
        return TRUE;
    gpp_vulkan_buffer_clear(device, buffer);
    return FALSE;
}

static gboolean back_with_dma_buf(GppVulkanDevice *device, GppVulkanBuffer *buffer,
                                  VkMemoryRequirements requirements, int fd, off_t fd_size,
                                  GError **error)
{
    const VkExternalMemoryHandleTypeFlagBits type = VK_EXTERNAL_MEMORY_HANDLE_TYPE_DMA_BUF_BIT_EXT;
    VkMemoryFdPropertiesKHR allowed = {.sType = VK_STRUCTURE_TYPE_MEMORY_FD_PROPERTIES_KHR};
    if (!GPP_VULKAN_CALL(device, error, vkGetMemoryFdPropertiesKHR, device->handle, type, fd,
                         &allowed))
        return FALSE;
    requirements.memoryTypeBits &= allowed.memoryTypeBits;
    if (!requirements.memoryTypeBits || requirements.size > (VkDeviceSize)fd_size)
        return gpp_fail(error, GPP_ERROR_DEVICE,
                        "The Vulkan driver cannot make a buffer of this dma-buf");

    const VkMemoryDedicatedAllocateInfo dedicated = {
        .sType = VK_STRUCTURE_TYPE_MEMORY_DEDICATED_ALLOCATE_INFO,
        .buffer = buffer->handle,
    };
    const VkImportMemoryFdInfoKHR import = {VK_STRUCTURE_TYPE_IMPORT_MEMORY_FD_INFO_KHR, &dedicated,
                                            type, fcntl(fd, F_DUPFD_CLOEXEC, 0)};
    if (import.fd < 0)
        return gpp_fail(error, GPP_ERROR_NO_MEMORY, "Cannot duplicate a dma-buf: %s",
                        g_strerror(errno));
    /* The driver owns the duplicate only after a success. */
    if (!gpp_vulkan_check(allocate(device, buffer, &requirements, 0, &import), "vkAllocateMemory",
                          error)) {
        close(import.fd);
        return FALSE;
    }
    return bind_memory(device, buffer, 0, error);
}

static bool can_import_dma_bufs(const GppVulkanDevice *device, VkBufferUsageFlags usage)
{
    const VkPhysicalDeviceExternalBufferInfo info = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_EXTERNAL_BUFFER_INFO,
        .usage = usage,
        .handleType = VK_EXTERNAL_MEMORY_HANDLE_TYPE_DMA_BUF_BIT_EXT,
    };
    VkExternalBufferProperties answer = {.sType = VK_STRUCTURE_TYPE_EXTERNAL_BUFFER_PROPERTIES};
    if (device->vk.vkGetMemoryFdPropertiesKHR)
        device->vk.vkGetPhysicalDeviceExternalBufferProperties(device->handles.physical_device,
                                                               &info, &answer);
    return answer.externalMemoryProperties.externalMemoryFeatures &
           VK_EXTERNAL_MEMORY_FEATURE_IMPORTABLE_BIT;
}

bool gpp_vulkan_imports_dma_buf(GppBackend *backend)
{
    return can_import_dma_bufs((GppVulkanDevice *)backend->device, USAGE);
}

gboolean gpp_vulkan_buffer_import(GppVulkanDevice *device, GppVulkanBuffer *buffer, int fd,
                                  size_t size, GError **error)
{
    *buffer = (GppVulkanBuffer){0};
    if (!can_import_dma_bufs(device, USAGE))
        return gpp_fail(error, GPP_ERROR_UNAVAILABLE, "%s does not import dma-bufs here",
                        device->properties.deviceName);
    const off_t fd_size = lseek(fd, 0, SEEK_END);
    if (fd_size <= 0 || (uint64_t)fd_size < size)
        return gpp_fail(error, GPP_ERROR_FRAME, "The file descriptor is no dma-buf of %zu bytes",
                        size);

    const VkExternalMemoryBufferCreateInfo external = {
        .sType = VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_BUFFER_CREATE_INFO,
        .handleTypes = VK_EXTERNAL_MEMORY_HANDLE_TYPE_DMA_BUF_BIT_EXT,
    };
    /* Ask for no more than is read, since a driver may want room behind the buffer. A Raspberry
     * Pi's does if the buffer can be copied from, or ends with a page. Kernels read pairs of
     * words, and only what ends inside a word has to be copied first. */
    const size_t bound = MIN(gpp_vulkan_round_up(MAX(size, 1), sizeof(uint64_t)), (size_t)fd_size);
    const VkBufferUsageFlags usage =
        VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
        (bound % sizeof(uint32_t) ? VK_BUFFER_USAGE_TRANSFER_SRC_BIT : 0);
    *buffer = (GppVulkanBuffer){.size = bound, .usage = usage, .imported = true};
    if (device->vk.vkGetBufferDeviceAddressKHR &&
        can_import_dma_bufs(device, usage | ADDRESS_USAGE))
        buffer->usage |= ADDRESS_USAGE;
    VkMemoryRequirements requirements;
    if (create(device, buffer, &external, &requirements, error) &&
        back_with_dma_buf(device, buffer, requirements, fd, fd_size, error))
        return TRUE;
    gpp_vulkan_buffer_clear(device, buffer);
    return FALSE;
}

void gpp_vulkan_buffer_clear(GppVulkanDevice *device, GppVulkanBuffer *buffer)
{
    if (!g_atomic_int_get(&device->hung)) {
        device->vk.vkDestroyBuffer(device->handle, buffer->handle, NULL);
        device->vk.vkFreeMemory(device->handle, buffer->memory, NULL);
    }
    *buffer = (GppVulkanBuffer){0};
}

static bool is_coherent(const GppVulkanBuffer *buffer)
{
    return !buffer->data || (buffer->properties & COHERENT) == COHERENT;
}

static VkMappedMemoryRange whole_range(const GppVulkanBuffer *buffer)
{
    return (VkMappedMemoryRange){VK_STRUCTURE_TYPE_MAPPED_MEMORY_RANGE, NULL, buffer->memory, 0,
                                 VK_WHOLE_SIZE};
}

gboolean gpp_vulkan_buffer_flush(GppVulkanDevice *device, const GppVulkanBuffer *buffer,
                                 GError **error)
{
    const VkMappedMemoryRange range = whole_range(buffer);
    return is_coherent(buffer) ||
           GPP_VULKAN_CALL(device, error, vkFlushMappedMemoryRanges, device->handle, 1, &range);
}

gboolean gpp_vulkan_buffer_invalidate(GppVulkanDevice *device, const GppVulkanBuffer *buffer,
                                      GError **error)
{
    const VkMappedMemoryRange range = whole_range(buffer);
    return is_coherent(buffer) || GPP_VULKAN_CALL(device, error, vkInvalidateMappedMemoryRanges,
                                                  device->handle, 1, &range);
}

const GppVulkanBuffer *gpp_vulkan_own_buffer(const GppVulkanDevice *device, const GppBlock *block)
{
    const GppVulkanBuffer *buffer = block->space == GPP_SPACE_VULKAN_BUFFER ? block->owner : NULL;
    return buffer && (!buffer->device || buffer->device == device->handle) ? buffer : NULL;
}

bool gpp_vulkan_is_bindable(const GppVulkanBuffer *buffer, int64_t end)
{
    return buffer->usage & VK_BUFFER_USAGE_STORAGE_BUFFER_BIT &&
           gpp_vulkan_round_up(end, sizeof(uint32_t)) <= buffer->size;
}
