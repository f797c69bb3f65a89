/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Decides when a job takes halving.comp or one-pass.comp. */
#pragma once

#include "kernels/vulkan/schedule.h"

typedef struct GppVulkanFastPath {
    GppVulkanVariant variant; /* for all of the job's slots, without the target's unit */
    int tile_rows;            /* 0: any whole number of row groups */
} GppVulkanFastPath;

/* All 0 unless every slot can take it: a second dispatch would undo the gain. */
GppVulkanFastPath gpp_vulkan_find_fast_path(const GppVulkanWork *work);
