/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Compiled pipelines in the user's cache folder. No trouble with the file is an error. */
#pragma once

#include "kernels/vulkan/device.h"

/* VK_NULL_HANDLE if the driver makes none. */
VkPipelineCache gpp_vulkan_pipeline_cache_load(const GppVulkanDevice *device);
void gpp_vulkan_pipeline_cache_save(const GppVulkanDevice *device, VkPipelineCache cache);
