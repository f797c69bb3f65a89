/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Decides when packed RGB takes a pass of its own: halving.comp or one-pass.comp. */
#pragma once

#include "kernels/vulkan/schedule.h"

/* The variant for all of the job's slots, but for what comes from their own classes and from the
 * target's unit. All 0 unless every slot can take it: a second dispatch would undo the gain. */
GppVulkanVariant gpp_vulkan_find_fast_path(const GppVulkanWork *work);
