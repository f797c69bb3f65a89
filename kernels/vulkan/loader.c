/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "kernels/vulkan/loader.h"

#include "config.h"
#include "kernels/loader.h"

PFN_vkGetInstanceProcAddr gpp_vulkan_loader(GError **error)
{
    static PFN_vkGetInstanceProcAddr get;
    static const GppSymbol symbols[] = {{"vkGetInstanceProcAddr", (void *)&get}, {NULL}};
    static const char *const files[] = {"libvulkan.so.1", NULL};
    static GppLibrary library = {"Vulkan loader", "Install libvulkan1 and your GPU's Vulkan driver",
                                 files, symbols};
    return gpp_library_load(&library, error) ? get : NULL;
}

VkInstance gpp_vulkan_instance(PFN_vkGetInstanceProcAddr get, GError **error)
{
    G_LOCK_DEFINE_STATIC(instance);
    static VkInstance instance;
    const VkApplicationInfo application = {
        .sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
        .pEngineName = PACKAGE,
        .apiVersion = VK_API_VERSION_1_1,
    };
    const VkInstanceCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
        .pApplicationInfo = &application,
    };
    const PFN_vkCreateInstance create = (PFN_vkCreateInstance)get(NULL, "vkCreateInstance");

    G_LOCK(instance);
    VkInstance result = instance;
    if (!result && gpp_vulkan_check(create(&info, NULL, &result), "vkCreateInstance", error))
        instance = result;
    result = instance;
    G_UNLOCK(instance);
    return result;
}

static gboolean check_complete(const char *missing, GError **error)
{
    return !missing || gpp_fail(error, GPP_ERROR_UNFIT,
                                "The Vulkan driver lacks %s; install a newer one", missing);
}

#define LOAD(name)                             \
    vk->name = (PFN_##name)get(object, #name); \
    missing = vk->name ? missing : #name;

gboolean gpp_vulkan_load_instance(GppVulkanFunctions *vk, PFN_vkGetInstanceProcAddr get,
                                  VkInstance instance, GError **error)
{
    VkInstance object = instance;
    const char *missing = NULL;
    GPP_VULKAN_INSTANCE_FUNCTIONS(LOAD)
    return check_complete(missing, error);
}

gboolean gpp_vulkan_load_device(GppVulkanFunctions *vk, VkDevice device, GError **error)
{
    const PFN_vkGetDeviceProcAddr get = vk->vkGetDeviceProcAddr;
    VkDevice object = device;
    const char *missing = NULL;
    GPP_VULKAN_DEVICE_FUNCTIONS(LOAD)
    return check_complete(missing, error);
}

gboolean gpp_vulkan_check(VkResult result, const char *call, GError **error)
{
    static const struct {
        VkResult result;
        GppError code;
        const char *text;
    } failures[] = {
        {VK_ERROR_OUT_OF_HOST_MEMORY, GPP_ERROR_NO_MEMORY,
         "out of host memory; use smaller frames or batches"},
        {VK_ERROR_OUT_OF_DEVICE_MEMORY, GPP_ERROR_NO_MEMORY,
         "out of GPU memory; use smaller frames or batches"},
        {VK_ERROR_MEMORY_MAP_FAILED, GPP_ERROR_NO_MEMORY,
         "out of address space; use smaller frames or batches"},
        {VK_ERROR_TOO_MANY_OBJECTS, GPP_ERROR_NO_MEMORY,
         "too many allocations; hold fewer buffers or run fewer pipelines"},
        {VK_ERROR_DEVICE_LOST, GPP_ERROR_DEVICE,
         "the device was lost; restart the pipeline, and see the kernel's log for the cause"},
        {VK_TIMEOUT, GPP_ERROR_DEVICE,
         "the device has stopped answering; restart the pipeline, and see the kernel's log"},
        {VK_ERROR_INCOMPATIBLE_DRIVER, GPP_ERROR_UNAVAILABLE,
         "no driver offers Vulkan 1.1; install your GPU's Vulkan driver"},
        {VK_ERROR_INITIALIZATION_FAILED, GPP_ERROR_UNAVAILABLE,
         "the driver cannot start; check it with vulkaninfo"},
        {VK_ERROR_INVALID_EXTERNAL_HANDLE, GPP_ERROR_DEVICE, "the driver cannot use this memory"},
    };

    if (result == VK_SUCCESS || result == VK_INCOMPLETE)
        return TRUE;
    for (size_t i = 0; i < G_N_ELEMENTS(failures); i++)
        if (failures[i].result == result)
            return gpp_fail(error, failures[i].code, "%s: %s", call, failures[i].text);
    return gpp_fail(error, GPP_ERROR_DEVICE,
                    "%s failed with VkResult %d; check the driver with vulkaninfo", call, result);
}
