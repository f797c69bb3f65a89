/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The shaders' variants, each compiled when it is first needed. For any thread. */
#pragma once

#include "kernels/vulkan/device.h"

typedef enum GppVulkanPass {
    GPP_VULKAN_PASS_TWO_TAP,
    GPP_VULKAN_PASS_HORIZONTAL,
    GPP_VULKAN_PASS_VERTICAL,
    GPP_VULKAN_PASS_HALVING,
    GPP_VULKAN_PASS_BOTH, /* horizontal and vertical at once: one-pass.comp */
    GPP_VULKAN_PASS_WARP,
} GppVulkanPass;

/* Compared as bytes. Fields that a pass does not read are 0, so that variants add up rather than
 * multiply. */
typedef struct GppVulkanVariant {
    uint8_t pass;      /* GppVulkanPass */
    uint8_t images;    /* the sources are images; also chooses the layout */
    uint8_t addresses; /* they are buffers that need no binding */
    /* The constants of common.glsl. */
    uint8_t rows, loader, first_step, other_step, transposed, unit_bytes, aligned, wide_sums;
    uint8_t interleaved, keeps_levels, windowed_bytes, maps_tones, columns;
    uint8_t taps_across[2], bits_across[2], taps_down[2], clamps, bicubic, averages;
    uint8_t stored_columns, makes_yuv, planes, pixel_elements, chroma_step;
    uint16_t invocations, strip_rows, patch_size, patch_merge;
    int16_t pair_gap;
} GppVulkanVariant;

typedef struct GppVulkanLayout {
    VkDescriptorSetLayout set;
    VkPipelineLayout pipeline;
} GppVulkanLayout;

typedef struct GppVulkanPipelines GppVulkanPipelines;

GppVulkanPipelines *gpp_vulkan_pipelines_new(GppVulkanDevice *device, GError **error);
void gpp_vulkan_pipelines_free(GppVulkanPipelines *pipelines);

/* VK_NULL_HANDLE on failure. */
VkPipeline gpp_vulkan_pipeline(GppVulkanPipelines *pipelines, GppVulkanVariant variant,
                               GError **error);
GppVulkanLayout gpp_vulkan_layout(const GppVulkanPipelines *pipelines, bool images);

/* For one dispatch. */
int gpp_vulkan_max_tasks(const GppVulkanDevice *device);

/* The pipelines' file in the user's cache folder. VK_NULL_HANDLE if the driver makes no cache. */
VkPipelineCache gpp_vulkan_pipeline_cache_load(const GppVulkanDevice *device);
void gpp_vulkan_pipeline_cache_save(const GppVulkanDevice *device, VkPipelineCache cache);
