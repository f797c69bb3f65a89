/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "lib/memory/vulkan/library.h"

#include "kernels/loader.h"

#define LIBRARY "libgstvulkan-1.0.so.0"

GppGstVulkan gpp_gstvk;

/* The library has no stable ABI: its memory structs changed in 1.24, and change again in 1.30. */
static int struct_generation(guint minor)
{
    return (minor >= 23) + (minor >= 29);
}

static bool structs_match(void)
{
    guint major, minor, micro, nano;
    gst_version(&major, &minor, &micro, &nano);
    return struct_generation(minor) == struct_generation(GST_VERSION_MINOR);
}

guint gpp_gst_vulkan_output_backends(void)
{
    return structs_match() ? GPP_BACKEND_BIT(GPP_BACKEND_VULKAN) : 0;
}

/* Frames come from the vulkan plugin, or from whoever else has opened a device. */
guint gpp_gst_vulkan_input_backends(void)
{
    g_autoptr(GstPlugin) plugin = gst_registry_find_plugin(gst_registry_get(), "vulkan");
    return plugin || g_type_from_name("GstVulkanDevice") ? gpp_gst_vulkan_output_backends() : 0;
}

gboolean gpp_gst_vulkan_load(GError **error)
{
#define SYMBOL(name) GPP_SYMBOL(gpp_gstvk, name),
    static const GppSymbol symbols[] = {GPP_GST_VULKAN_FUNCTIONS(SYMBOL)
                                            GPP_GST_VULKAN_LOADER_FUNCTIONS(SYMBOL){NULL}};
    static const char *const files[] = {LIBRARY, NULL};
    static GppLibrary library = {"Vulkan library of GStreamer",
                                 "Install gst-plugins-bad with Vulkan", files, symbols};
    if (!structs_match())
        return gpp_fail(error, GPP_ERROR_UNAVAILABLE,
                        LIBRARY
                        " differs from the one that this plugin was built for; rebuild the plugin");
    return gpp_library_load(&library, error);
}

GstMemory *gpp_gst_vulkan_alloc(GstVulkanDevice *device, size_t size,
                                const VkMemoryPropertyFlags *kinds, uint8_t **data, GError **error)
{
    const VkBufferUsageFlags usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
                                     VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
                                     VK_BUFFER_USAGE_TRANSFER_DST_BIT;
    /* Kernels read and write whole words. */
    GstMemory *memory = NULL;
    for (; *kinds && !memory; kinds++)
        memory =
            gpp_gstvk.gst_vulkan_buffer_memory_alloc(device, GST_ROUND_UP_4(size), usage, *kinds);
    if (!memory) {
        gpp_vulkan_check(VK_ERROR_OUT_OF_DEVICE_MEMORY, "vkAllocateMemory", error);
        return NULL;
    }
    gst_memory_resize(memory, 0, size);
    if (data && !GPP_GST_VULKAN_CALL(error, vkMapMemory, device->device,
                                     ((GstVulkanBufferMemory *)memory)->vk_mem->mem_ptr, 0,
                                     VK_WHOLE_SIZE, 0, (void **)data))
        g_clear_pointer(&memory, gst_memory_unref);
    return memory;
}

static G_DEFINE_QUARK(GstGpuPreprocVulkanRecord, record);

/* Behind a tee, several elements may meet the same object at once. */
static gpointer attach_once(gpointer object, gconstpointer record, size_t size)
{
    static GMutex lock;
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&lock);
    gpointer attached = gst_mini_object_get_qdata(object, record_quark());
    if (!attached) {
        attached = g_memdup2(record, size);
        gst_mini_object_set_qdata(object, record_quark(), attached, g_free);
    }
    return attached;
}

GppBlock gpp_gst_vulkan_buffer_block(GstMemory *memory)
{
    /* `maxsize` is the VkBuffer's size plus room for an alignment that is never applied. */
    const GstVulkanBufferMemory *buffer = (GstVulkanBufferMemory *)memory;
    const GppVulkanBuffer record = {buffer->buffer, memory->maxsize - memory->align, buffer->usage};
    return gpp_vulkan_buffer_block(attach_once(memory, &record, sizeof record));
}

GppBlock gpp_gst_vulkan_view_block(GstVulkanImageView *view, VkImageLayout layout)
{
    const GppVulkanImage record = {view->view, layout};
    return gpp_vulkan_image_block(attach_once(view, &record, sizeof record));
}
