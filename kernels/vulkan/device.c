/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "kernels/vulkan/device.h"

#include <string.h>

#include "kernels/vulkan/buffer.h"
#include "kernels/vulkan/pipelines.h"

/* No job within the limits takes this long. */
#define GPU_PATIENCE_NS (UINT64_C(30) * 1000000000)
#define SOFTWARE_PATIENCE_NS (UINT64_C(600) * 1000000000)

enum {
    MAX_DEVICES = 64,
    MAX_FAMILIES = 16,
    NO_FAMILY = MAX_FAMILIES,
};

/* Our own devices. The list holds no references. */
static GList *open_devices;
G_LOCK_DEFINE_STATIC(open_devices);

static uint32_t list_families(const GppVulkanDevice *device, VkPhysicalDevice physical,
                              VkQueueFamilyProperties families[MAX_FAMILIES])
{
    uint32_t count = MAX_FAMILIES;
    device->vk.vkGetPhysicalDeviceQueueFamilyProperties(physical, &count, families);
    return count;
}

/* A queue that cannot draw starts a job sooner, and runs beside other programs' graphics. */
static uint32_t compute_family(const GppVulkanDevice *device, VkPhysicalDevice physical)
{
    VkQueueFamilyProperties families[MAX_FAMILIES];
    const uint32_t count = list_families(device, physical, families);
    uint32_t best = NO_FAMILY;
    for (uint32_t i = 0; i < count; i++) {
        if (!(families[i].queueFlags & VK_QUEUE_COMPUTE_BIT))
            continue;
        if (!(families[i].queueFlags & VK_QUEUE_GRAPHICS_BIT))
            return i;
        best = MIN(best, i);
    }
    return best;
}

static gboolean check_suitable(const VkPhysicalDeviceProperties *properties, bool computes,
                               GError **error)
{
    if (properties->apiVersion < VK_API_VERSION_1_1)
        return gpp_fail(error, GPP_ERROR_UNFIT, "%s lacks Vulkan 1.1; install a newer driver",
                        properties->deviceName);
    if (!computes ||
        properties->limits.maxPerStageDescriptorStorageBuffers < GPP_VULKAN_STORAGE_BUFFERS)
        return gpp_fail(error, GPP_ERROR_UNFIT,
                        "%s has no Vulkan queue for compute shaders with %d storage buffers; use "
                        "another device or back end",
                        properties->deviceName, GPP_VULKAN_STORAGE_BUFFERS);
    return TRUE;
}

/* Higher is better; 0 is of no use. */
static int rank(const GppVulkanDevice *device, VkPhysicalDevice physical)
{
    VkPhysicalDeviceProperties properties;
    device->vk.vkGetPhysicalDeviceProperties(physical, &properties);
    if (!check_suitable(&properties, compute_family(device, physical) != NO_FAMILY, NULL))
        return 0;
    switch (properties.deviceType) {
    case VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU:
        return 4;
    case VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU:
        return 3;
    case VK_PHYSICAL_DEVICE_TYPE_CPU:
        return 1;
    default:
        return 2;
    }
}

static gboolean load_instance(GppVulkanDevice *device, GError **error)
{
    const PFN_vkGetInstanceProcAddr get = gpp_vulkan_loader(error);
    if (!get)
        return FALSE;

    device->handles.instance = gpp_vulkan_instance(get, error);
    return device->handles.instance &&
           gpp_vulkan_load_instance(&device->vk, get, device->handles.instance, error);
}

static gboolean choose_physical_device(GppVulkanDevice *device, int wanted, GError **error)
{
    VkPhysicalDevice all[MAX_DEVICES];
    uint32_t count = MAX_DEVICES;
    if (!GPP_VULKAN_CALL(device, error, vkEnumeratePhysicalDevices, device->handles.instance,
                         &count, all))
        return FALSE;
    if (!count)
        return gpp_fail(error, GPP_ERROR_UNAVAILABLE,
                        "Vulkan finds no device; install your GPU's Vulkan driver");
    if (wanted >= (int)count)
        return gpp_fail(error, GPP_ERROR_UNAVAILABLE,
                        "There is no Vulkan device %d; set device to -1, or from 0 to %u", wanted,
                        count - 1);

    device->index = MAX(wanted, 0);
    for (int i = 1; wanted < 0 && i < (int)count; i++)
        if (rank(device, all[i]) > rank(device, all[device->index]))
            device->index = i;
    device->handles.physical_device = all[device->index];
    device->handles.queue_family = compute_family(device, all[device->index]);
    return TRUE;
}

static gboolean describe(GppVulkanDevice *device, GError **error)
{
    VkPhysicalDevice physical = device->handles.physical_device;
    device->vk.vkGetPhysicalDeviceProperties(physical, &device->properties);
    device->vk.vkGetPhysicalDeviceMemoryProperties(physical, &device->memory);

    VkQueueFamilyProperties families[MAX_FAMILIES];
    const uint32_t family = device->handles.queue_family;
    const bool computes = family < list_families(device, physical, families) &&
                          families[family].queueFlags & VK_QUEUE_COMPUTE_BIT;
    device->timestamp_bits = computes ? families[family].timestampValidBits : 0;
    return check_suitable(&device->properties, computes, error);
}

static gboolean check_hardware(const GppVulkanDevice *device, const GppBackendOptions *options,
                               GError **error)
{
    if (options->hardware_only && gpp_vulkan_is_software(device))
        return gpp_fail(error, GPP_ERROR_UNAVAILABLE,
                        "The Vulkan device %s is software; set backend=vulkan to use it anyway",
                        device->properties.deviceName);
    return TRUE;
}

enum {
    MEMORY_FD,
    DMA_BUF,
    FOREIGN_FAMILY,
    DEVICE_ADDRESS,
    N_EXTENSIONS,
};

static const char *const extension_names[N_EXTENSIONS] = {
    [MEMORY_FD] = VK_KHR_EXTERNAL_MEMORY_FD_EXTENSION_NAME,
    [DMA_BUF] = VK_EXT_EXTERNAL_MEMORY_DMA_BUF_EXTENSION_NAME,
    [FOREIGN_FAMILY] = VK_EXT_QUEUE_FAMILY_FOREIGN_EXTENSION_NAME,
    [DEVICE_ADDRESS] = VK_KHR_BUFFER_DEVICE_ADDRESS_EXTENSION_NAME,
};

static bool offers_addresses(const GppVulkanDevice *device)
{
    VkPhysicalDeviceBufferDeviceAddressFeatures addresses = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_BUFFER_DEVICE_ADDRESS_FEATURES};
    VkPhysicalDeviceFeatures2 features = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &addresses};
    device->vk.vkGetPhysicalDeviceFeatures2(device->handles.physical_device, &features);
    return addresses.bufferDeviceAddress;
}

static gboolean find_extensions(const GppVulkanDevice *device, bool has[N_EXTENSIONS],
                                GError **error)
{
    VkPhysicalDevice physical = device->handles.physical_device;
    uint32_t count = 0;
    if (!GPP_VULKAN_CALL(device, error, vkEnumerateDeviceExtensionProperties, physical, NULL,
                         &count, NULL))
        return FALSE;
    g_autofree VkExtensionProperties *offered = g_new(VkExtensionProperties, count);
    if (!GPP_VULKAN_CALL(device, error, vkEnumerateDeviceExtensionProperties, physical, NULL,
                         &count, offered))
        return FALSE;

    for (int e = 0; e < N_EXTENSIONS; e++)
        for (uint32_t i = 0; i < count; i++)
            has[e] |= !strcmp(offered[i].extensionName, extension_names[e]);
    has[DEVICE_ADDRESS] = has[DEVICE_ADDRESS] && offers_addresses(device);
    return TRUE;
}

static void lock_own_queue(void *device)
{
    g_mutex_lock(&((GppVulkanDevice *)device)->queue_lock);
}

static void unlock_own_queue(void *device)
{
    g_mutex_unlock(&((GppVulkanDevice *)device)->queue_lock);
}

static gboolean create_device(GppVulkanDevice *device, GError **error)
{
    bool has[N_EXTENSIONS] = {false};
    if (!find_extensions(device, has, error))
        return FALSE;
    const char *extensions[N_EXTENSIONS];
    uint32_t n_extensions = 0;
    for (int e = 0; e < N_EXTENSIONS; e++)
        if (has[e])
            extensions[n_extensions++] = extension_names[e];

    const VkPhysicalDeviceBufferDeviceAddressFeatures addresses = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_BUFFER_DEVICE_ADDRESS_FEATURES,
        .bufferDeviceAddress = VK_TRUE};
    const VkDeviceQueueCreateInfo queue = {
        .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
        .queueFamilyIndex = device->handles.queue_family,
        .queueCount = 1,
        .pQueuePriorities = &(float){1},
    };
    const VkDeviceCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
        .pNext = has[DEVICE_ADDRESS] ? &addresses : NULL,
        .queueCreateInfoCount = 1,
        .pQueueCreateInfos = &queue,
        .enabledExtensionCount = n_extensions,
        .ppEnabledExtensionNames = extensions,
    };
    if (!GPP_VULKAN_CALL(device, error, vkCreateDevice, device->handles.physical_device, &info,
                         NULL, &device->handles.device))
        return FALSE;
    device->handle = device->handles.device;
    if (!gpp_vulkan_load_device(&device->vk, device->handle, error))
        return FALSE;

    device->vk.vkGetDeviceQueue(device->handle, queue.queueFamilyIndex, 0, &device->handles.queue);
    device->handles.lock_queue = lock_own_queue;
    device->handles.unlock_queue = unlock_own_queue;
    device->handles.user_data = device;
    device->outside_family =
        has[FOREIGN_FAMILY] ? VK_QUEUE_FAMILY_FOREIGN_EXT : VK_QUEUE_FAMILY_EXTERNAL;
    if (has[MEMORY_FD] && has[DMA_BUF])
        device->vk.vkGetMemoryFdPropertiesKHR =
            (PFN_vkGetMemoryFdPropertiesKHR)device->vk.vkGetDeviceProcAddr(
                device->handle, "vkGetMemoryFdPropertiesKHR");
    if (has[DEVICE_ADDRESS])
        device->vk.vkGetBufferDeviceAddressKHR =
            (PFN_vkGetBufferDeviceAddressKHR)device->vk.vkGetDeviceProcAddr(
                device->handle, "vkGetBufferDeviceAddressKHR");
    return TRUE;
}

gboolean gpp_vulkan_check_alive(GppVulkanDevice *device, VkResult result, const char *call,
                                GError **error)
{
    if (result == VK_TIMEOUT)
        g_atomic_int_set(&device->hung, TRUE);
    if (result == VK_TIMEOUT || result == VK_ERROR_DEVICE_LOST)
        g_atomic_int_set(&device->lost, TRUE);
    return gpp_vulkan_check(result, call, error);
}

static gboolean alloc(GppDevice *device, size_t size, GppPurpose purpose, GppBlock *block,
                      GError **error)
{
    const GppVulkanMemory kind =
        purpose == GPP_PURPOSE_DEVICE ? GPP_VULKAN_MEMORY_DEVICE : GPP_VULKAN_MEMORY_HOST;
    GppVulkanBuffer buffer;
    if (!gpp_vulkan_buffer_init((GppVulkanDevice *)device, &buffer, size, kind, error))
        return FALSE;
    *block = gpp_vulkan_buffer_block(g_memdup2(&buffer, sizeof buffer));
    block->size = size;
    return TRUE;
}

static void release(GppDevice *device, const GppBlock *block)
{
    gpp_vulkan_buffer_clear((GppVulkanDevice *)device, block->owner);
    g_free(block->owner);
}

static gboolean create_fence(GppFence *fence, GError **error)
{
    const GppVulkanDevice *device = (GppVulkanDevice *)fence->device;
    const VkFenceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    VkFence handle;
    if (!GPP_VULKAN_CALL(device, error, vkCreateFence, device->handle, &info, NULL, &handle))
        return FALSE;
    fence->handle = (uint64_t)handle;
    return TRUE;
}

static bool poll_fence(GppFence *fence)
{
    const GppVulkanDevice *device = (GppVulkanDevice *)fence->device;
    return device->vk.vkGetFenceStatus(device->handle, (VkFence)fence->handle) == VK_SUCCESS;
}

static gboolean sleep_on_fence(GppFence *fence, GError **error)
{
    GppVulkanDevice *device = (GppVulkanDevice *)fence->device;
    VkFence handle = (VkFence)fence->handle;
    const uint64_t patience = g_atomic_int_get(&device->hung)  ? 0
                              : gpp_vulkan_is_software(device) ? SOFTWARE_PATIENCE_NS
                                                               : GPU_PATIENCE_NS;
    const VkResult result =
        device->vk.vkWaitForFences(device->handle, 1, &handle, VK_TRUE, patience);
    return gpp_vulkan_check_alive(device, result, "vkWaitForFences", error);
}

static void destroy_fence(GppFence *fence)
{
    GppVulkanDevice *device = (GppVulkanDevice *)fence->device;
    if (!g_atomic_int_get(&device->hung))
        device->vk.vkDestroyFence(device->handle, (VkFence)fence->handle, NULL);
}

static GppVulkanDevice *new_device(void)
{
    GppVulkanDevice *device = g_new0(GppVulkanDevice, 1);
    g_mutex_init(&device->queue_lock);
    return device;
}

static void free_device(GppVulkanDevice *device)
{
    g_clear_pointer(&device->pipelines, gpp_vulkan_pipelines_free);
    if (device->owned && device->vk.vkDestroyDevice)
        device->vk.vkDestroyDevice(device->handle, NULL);
    if (device->handles.release)
        device->handles.release(device->handles.user_data);
    g_mutex_clear(&device->queue_lock);
    g_free(device);
}

static void destroy(GppDevice *base)
{
    GppVulkanDevice *device = (GppVulkanDevice *)base;
    G_LOCK(open_devices);
    open_devices = g_list_remove(open_devices, device);
    if (!g_atomic_int_get(&device->hung))
        free_device(device);
    G_UNLOCK(open_devices);
}

static bool has_cached_host_memory(const VkPhysicalDeviceMemoryProperties *memory)
{
    for (uint32_t i = 0; i < memory->memoryTypeCount; i++)
        if (memory->memoryTypes[i].propertyFlags & VK_MEMORY_PROPERTY_HOST_CACHED_BIT)
            return true;
    return false;
}

/* The last step of opening, for a device that has its VkDevice. */
static gboolean start(GppVulkanDevice *device, GError **error)
{
    static const GppDeviceOps ops = {alloc,      release,        destroy,      create_fence,
                                     poll_fence, sleep_on_fence, destroy_fence};
    gpp_device_init(&device->base, &ops, GPP_BACKEND_VULKAN);
    device->base.unified_memory =
        device->properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU ||
        gpp_vulkan_is_software(device);
    device->base.uncached_host = !has_cached_host_memory(&device->memory);
    device->pipelines = gpp_vulkan_pipelines_new(device, error);
    return device->pipelines != NULL;
}

/* A new reference. With a negative index, to the one that was chosen by default. */
static GppVulkanDevice *find_open_device(int index)
{
    for (GList *link = open_devices; link; link = link->next) {
        GppVulkanDevice *device = link->data;
        if ((index < 0 ? device->is_default : device->index == index) &&
            !g_atomic_int_get(&device->lost) && !gpp_device_is_abandoned(&device->base) &&
            gpp_device_try_ref(&device->base))
            return device;
    }
    return NULL;
}

/* Returns `fresh` with a new VkDevice, or the open device on the same GPU. */
static GppVulkanDevice *find_or_create(GppVulkanDevice *fresh, const GppBackendOptions *options,
                                       GError **error)
{
    GppVulkanDevice *open = find_open_device(options->device);
    if (open)
        return open;
    if (!load_instance(fresh, error) || !choose_physical_device(fresh, options->device, error) ||
        !describe(fresh, error) || !check_hardware(fresh, options, error))
        return NULL;

    open = find_open_device(fresh->index);
    if (open)
        return open;
    if (!create_device(fresh, error) || !start(fresh, error))
        return NULL;
    open_devices = g_list_prepend(open_devices, fresh);
    return fresh;
}

GppVulkanDevice *gpp_vulkan_device_open(const GppBackendOptions *options, GError **error)
{
    GppVulkanDevice *fresh = new_device();
    fresh->owned = true;

    G_LOCK(open_devices);
    GppVulkanDevice *device = find_or_create(fresh, options, error);
    if (device)
        device->is_default |= options->device < 0;
    if (device != fresh)
        free_device(fresh);
    G_UNLOCK(open_devices);

    if (!device || check_hardware(device, options, error))
        return device;
    gpp_device_unref(&device->base);
    return NULL;
}

GppVulkanDevice *gpp_vulkan_device_borrow(const GppVulkanHandles *handles, GError **error)
{
    GppVulkanDevice *device = new_device();
    device->handles = *handles;
    device->handle = handles->device;

    /* Keeps the driver loaded after the lender's instance is gone. */
    const PFN_vkGetInstanceProcAddr loader = gpp_vulkan_loader(NULL);
    if (loader)
        gpp_vulkan_instance(loader, NULL);

    const PFN_vkGetInstanceProcAddr get = handles->get_instance_proc_addr
                                              ? handles->get_instance_proc_addr
                                              : gpp_vulkan_loader(error);
    if (get && gpp_vulkan_load_instance(&device->vk, get, handles->instance, error) &&
        gpp_vulkan_load_device(&device->vk, handles->device, error) && describe(device, error) &&
        start(device, error))
        return device;
    free_device(device);
    return NULL;
}
