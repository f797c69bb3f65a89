/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "kernels/vulkan/pipeline-cache.h"

#include <glib/gstdio.h>
#include <string.h>

#include "config.h"

/* The file is a digest and then the driver's data, which drivers trust blindly. */
enum {
    DIGEST_BYTES = 16,
    /* A file that has gathered more, over many versions of ours, is started afresh. */
    MAX_FILE_BYTES = 8 << 20,
};

static char *file_name(const GppVulkanDevice *device)
{
    g_autofree char *name = g_strdup_printf("vulkan-%04x-%04x.cache", device->properties.vendorID,
                                            device->properties.deviceID);
    return g_build_filename(g_get_user_cache_dir(), PACKAGE, name, NULL);
}

/* Covers the driver's identity too, so that no driver is shown another's data. */
static void compute_digest(const GppVulkanDevice *device, const uint8_t *data, size_t size,
                           uint8_t digest[DIGEST_BYTES])
{
    const VkPhysicalDeviceProperties *driver = &device->properties;
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_MD5);
    g_checksum_update(checksum, driver->pipelineCacheUUID, VK_UUID_SIZE);
    g_checksum_update(checksum, (const guchar *)&driver->driverVersion,
                      sizeof driver->driverVersion);
    g_checksum_update(checksum, data, size);
    g_checksum_get_digest(checksum, digest, &(gsize){DIGEST_BYTES});
}

static uint8_t *read_file(const GppVulkanDevice *device, gsize *size)
{
    g_autofree char *name = file_name(device);
    g_autofree uint8_t *contents = NULL;
    GStatBuf status;
    if (g_stat(name, &status) || !S_ISREG(status.st_mode) || status.st_size > MAX_FILE_BYTES ||
        !g_file_get_contents(name, (char **)&contents, size, NULL) || *size <= DIGEST_BYTES)
        return NULL;

    uint8_t digest[DIGEST_BYTES];
    compute_digest(device, contents + DIGEST_BYTES, *size - DIGEST_BYTES, digest);
    return memcmp(digest, contents, DIGEST_BYTES) ? NULL : g_steal_pointer(&contents);
}

VkPipelineCache gpp_vulkan_pipeline_cache_load(const GppVulkanDevice *device)
{
    gsize size;
    g_autofree uint8_t *contents = read_file(device, &size);
    const VkPipelineCacheCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO,
        .initialDataSize = contents ? size - DIGEST_BYTES : 0,
        .pInitialData = contents ? contents + DIGEST_BYTES : NULL,
    };
    VkPipelineCache cache;
    return device->vk.vkCreatePipelineCache(device->handle, &info, NULL, &cache) == VK_SUCCESS
               ? cache
               : VK_NULL_HANDLE;
}

void gpp_vulkan_pipeline_cache_save(const GppVulkanDevice *device, VkPipelineCache cache)
{
    size_t size;
    if (!cache ||
        device->vk.vkGetPipelineCacheData(device->handle, cache, &size, NULL) != VK_SUCCESS)
        return;
    g_autofree uint8_t *contents = g_try_malloc(DIGEST_BYTES + size);
    if (!contents || device->vk.vkGetPipelineCacheData(device->handle, cache, &size,
                                                       contents + DIGEST_BYTES) != VK_SUCCESS)
        return;
    compute_digest(device, contents + DIGEST_BYTES, size, contents);

    g_autofree char *name = file_name(device);
    g_autofree char *folder = g_path_get_dirname(name);
    /* By renaming, so that of two writers one wins whole. */
    if (!g_mkdir_with_parents(folder, 0700))
        g_file_set_contents_full(name, (char *)contents, DIGEST_BYTES + size,
                                 G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING,
                                 0600, NULL);
}
