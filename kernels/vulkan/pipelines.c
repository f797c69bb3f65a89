/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "kernels/vulkan/pipelines.h"

#include <glib/gstdio.h>
#include <string.h>

#include "config.h"
#include "kernels/vulkan/shaders/interface.h"

#include "kernels/vulkan/halving_addresses_spirv.h"
#include "kernels/vulkan/halving_bindings_spirv.h"
#include "kernels/vulkan/horizontal_addresses_spirv.h"
#include "kernels/vulkan/horizontal_bindings_spirv.h"
#include "kernels/vulkan/horizontal_images_spirv.h"
#include "kernels/vulkan/one_pass_addresses_spirv.h"
#include "kernels/vulkan/one_pass_bindings_spirv.h"
#include "kernels/vulkan/two_tap_addresses_spirv.h"
#include "kernels/vulkan/two_tap_bindings_spirv.h"
#include "kernels/vulkan/two_tap_images_spirv.h"
#include "kernels/vulkan/vertical_spirv.h"
#include "kernels/vulkan/warp_addresses_spirv.h"
#include "kernels/vulkan/warp_bindings_spirv.h"
#include "kernels/vulkan/warp_images_spirv.h"

enum {
    MAX_UNIFORM_BYTES = 1 << 16
};

typedef struct Compiled {
    GppVulkanVariant variant;
    VkPipeline pipeline;
} Compiled;

struct GppVulkanPipelines {
    GppVulkanDevice *device;
    GppVulkanLayout layouts[2]; /* for buffers and for images */
    GMutex lock;
    VkPipelineCache cache;
    GArray *compiled;
};

typedef struct Code {
    const uint32_t *words;
    size_t size;
} Code;

/* clang-format off */
#define CODE(name) {name##_spirv, sizeof name##_spirv}
/* clang-format on */

static Code find_code(GppVulkanVariant variant)
{
    static const struct {
        Code addresses, bindings, images;
    } readers[] = {
        [GPP_VULKAN_PASS_TWO_TAP] = {CODE(two_tap_addresses), CODE(two_tap_bindings),
                                     CODE(two_tap_images)},
        [GPP_VULKAN_PASS_HORIZONTAL] = {CODE(horizontal_addresses), CODE(horizontal_bindings),
                                        CODE(horizontal_images)},
        [GPP_VULKAN_PASS_HALVING] = {CODE(halving_addresses), CODE(halving_bindings)},
        [GPP_VULKAN_PASS_BOTH] = {CODE(one_pass_addresses), CODE(one_pass_bindings)},
        [GPP_VULKAN_PASS_WARP] = {CODE(warp_addresses), CODE(warp_bindings), CODE(warp_images)},
    };
    if (variant.pass == GPP_VULKAN_PASS_VERTICAL)
        return (Code){vertical_spirv, sizeof vertical_spirv};
    if (variant.images)
        return readers[variant.pass].images;
    return variant.addresses ? readers[variant.pass].addresses : readers[variant.pass].bindings;
}

int gpp_vulkan_max_tasks(const GppVulkanDevice *device)
{
    return MIN(device->properties.limits.maxUniformBufferRange, MAX_UNIFORM_BYTES) /
           sizeof(GppVulkanTask);
}

/* Compiled pipelines are kept in the user's cache folder, and no trouble with that is an error. The
 * file is a digest and then the driver's data, which drivers trust blindly. */
enum {
    DIGEST_BYTES = 16,
    /* A file that has gathered more, over many versions of ours, is started afresh. */
    MAX_FILE_BYTES = 8 << 20,
};

static char *cache_file_name(const GppVulkanDevice *device)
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

static uint8_t *read_cache_file(const GppVulkanDevice *device, gsize *size)
{
    g_autofree char *name = cache_file_name(device);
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
    g_autofree uint8_t *contents = read_cache_file(device, &size);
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

    g_autofree char *name = cache_file_name(device);
    g_autofree char *folder = g_path_get_dirname(name);
    /* By renaming, so that of two writers one wins whole. */
    if (!g_mkdir_with_parents(folder, 0700))
        g_file_set_contents_full(name, (char *)contents, DIGEST_BYTES + size,
                                 G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING,
                                 0600, NULL);
}

static gboolean create_layout(GppVulkanDevice *device, bool images, GppVulkanLayout *layout,
                              GError **error)
{
    const VkShaderStageFlags stage = VK_SHADER_STAGE_COMPUTE_BIT;
    const VkDescriptorType storage = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
    const VkDescriptorSetLayoutBinding bindings[] = {
        {GPP_VULKAN_BINDING_TASKS, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, 1, stage},
        {GPP_VULKAN_BINDING_TABLES, storage, 1, stage},
        {GPP_VULKAN_BINDING_SCRATCH, storage, 1, stage},
        {GPP_VULKAN_BINDING_TARGETS, storage, 3, stage},
        {GPP_VULKAN_BINDING_SOURCES, images ? VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE : storage, 3, stage},
    };
    const VkDescriptorSetLayoutCreateInfo set_info = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
        .bindingCount = G_N_ELEMENTS(bindings),
        .pBindings = bindings,
    };
    VkDescriptorSetLayout set;
    if (!GPP_VULKAN_CALL(device, error, vkCreateDescriptorSetLayout, device->handle, &set_info,
                         NULL, &set))
        return FALSE;
    layout->set = set;

    const VkPipelineLayoutCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
        .setLayoutCount = 1,
        .pSetLayouts = &set,
        .pushConstantRangeCount = 1,
        .pPushConstantRanges = &(VkPushConstantRange){stage, 0, sizeof(GppVulkanEncoding)},
    };
    VkPipelineLayout pipeline;
    if (!GPP_VULKAN_CALL(device, error, vkCreatePipelineLayout, device->handle, &info, NULL,
                         &pipeline))
        return FALSE;
    layout->pipeline = pipeline;
    return TRUE;
}

GppVulkanPipelines *gpp_vulkan_pipelines_new(GppVulkanDevice *device, GError **error)
{
    GppVulkanPipelines *pipelines = g_new0(GppVulkanPipelines, 1);
    pipelines->device = device;
    pipelines->compiled = g_array_new(FALSE, FALSE, sizeof(Compiled));
    pipelines->cache = gpp_vulkan_pipeline_cache_load(device);
    g_mutex_init(&pipelines->lock);
    if (create_layout(device, false, &pipelines->layouts[0], error) &&
        create_layout(device, true, &pipelines->layouts[1], error))
        return pipelines;
    gpp_vulkan_pipelines_free(pipelines);
    return NULL;
}

void gpp_vulkan_pipelines_free(GppVulkanPipelines *pipelines)
{
    const GppVulkanDevice *device = pipelines->device;
    for (guint i = 0; i < pipelines->compiled->len; i++)
        device->vk.vkDestroyPipeline(
            device->handle, g_array_index(pipelines->compiled, Compiled, i).pipeline, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(pipelines->layouts); i++) {
        device->vk.vkDestroyPipelineLayout(device->handle, pipelines->layouts[i].pipeline, NULL);
        device->vk.vkDestroyDescriptorSetLayout(device->handle, pipelines->layouts[i].set, NULL);
    }
    device->vk.vkDestroyPipelineCache(device->handle, pipelines->cache, NULL);
    g_array_unref(pipelines->compiled);
    g_mutex_clear(&pipelines->lock);
    g_free(pipelines);
}

GppVulkanLayout gpp_vulkan_layout(const GppVulkanPipelines *pipelines, bool images)
{
    return pipelines->layouts[images];
}

static VkPipeline specialise(GppVulkanPipelines *pipelines, GppVulkanVariant variant,
                             VkShaderModule module, GError **error)
{
    GppVulkanDevice *device = pipelines->device;
    /* In the order of their ids in common.glsl. */
    const uint32_t constants[] = {gpp_vulkan_max_tasks(device),
                                  variant.invocations,
                                  variant.rows,
                                  variant.loader,
                                  variant.first_step,
                                  variant.other_step,
                                  variant.transposed,
                                  variant.unit_bytes,
                                  variant.aligned,
                                  variant.wide_sums,
                                  variant.interleaved,
                                  variant.keeps_levels,
                                  variant.windowed_bytes,
                                  variant.maps_tones,
                                  variant.columns,
                                  variant.taps_across[0],
                                  variant.taps_across[1],
                                  variant.taps_down[0],
                                  variant.taps_down[1],
                                  variant.clamps,
                                  variant.strip_rows,
                                  variant.bicubic,
                                  variant.averages,
                                  variant.stored_columns,
                                  variant.makes_yuv,
                                  variant.planes,
                                  variant.pixel_elements,
                                  variant.chroma_step,
                                  variant.patch_size,
                                  variant.patch_merge,
                                  variant.pair_gap,
                                  variant.bits_across[0],
                                  variant.bits_across[1],
                                  variant.invocations};
    VkSpecializationMapEntry entries[G_N_ELEMENTS(constants)];
    for (uint32_t i = 0; i < G_N_ELEMENTS(constants); i++)
        entries[i] = (VkSpecializationMapEntry){i, i * sizeof *constants, sizeof *constants};
    const VkSpecializationInfo specialisation = {G_N_ELEMENTS(entries), entries, sizeof constants,
                                                 constants};

    const VkComputePipelineCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
        .stage.stage = VK_SHADER_STAGE_COMPUTE_BIT,
        .stage.module = module,
        .stage.pName = "main",
        .stage.pSpecializationInfo = &specialisation,
        .layout = pipelines->layouts[variant.images].pipeline,
    };
    VkPipeline pipeline;
    return GPP_VULKAN_CALL(device, error, vkCreateComputePipelines, device->handle,
                           pipelines->cache, 1, &info, NULL, &pipeline)
               ? pipeline
               : VK_NULL_HANDLE;
}

static size_t cache_size(const GppVulkanPipelines *pipelines)
{
    const GppVulkanDevice *device = pipelines->device;
    size_t size;
    return pipelines->cache && device->vk.vkGetPipelineCacheData(device->handle, pipelines->cache,
                                                                 &size, NULL) == VK_SUCCESS
               ? size
               : 0;
}

static VkPipeline compile(GppVulkanPipelines *pipelines, GppVulkanVariant variant, GError **error)
{
    GppVulkanDevice *device = pipelines->device;
    const Code code = find_code(variant);
    const VkShaderModuleCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
        .codeSize = code.size,
        .pCode = code.words,
    };
    VkShaderModule module;
    if (!GPP_VULKAN_CALL(device, error, vkCreateShaderModule, device->handle, &info, NULL, &module))
        return VK_NULL_HANDLE;
    const size_t cached = cache_size(pipelines);
    const Compiled compiled = {variant, specialise(pipelines, variant, module, error)};
    device->vk.vkDestroyShaderModule(device->handle, module, NULL);

    if (compiled.pipeline)
        g_array_append_val(pipelines->compiled, compiled);
    /* At once, since a camera's pipeline may never be shut down in order. */
    if (cache_size(pipelines) != cached)
        gpp_vulkan_pipeline_cache_save(device, pipelines->cache);
    return compiled.pipeline;
}

VkPipeline gpp_vulkan_pipeline(GppVulkanPipelines *pipelines, GppVulkanVariant variant,
                               GError **error)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pipelines->lock);
    for (guint i = 0; i < pipelines->compiled->len; i++) {
        const Compiled *compiled = &g_array_index(pipelines->compiled, Compiled, i);
        if (!memcmp(&compiled->variant, &variant, sizeof variant))
            return compiled->pipeline;
    }
    return compile(pipelines, variant, error);
}
