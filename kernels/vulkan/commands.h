/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Writes a scheduled job into the queue's next command buffer. */
#pragma once

#include "kernels/vulkan/schedule.h"

/* Ends with the device's copy to the target of `completed`, if there is one and it needs that. */
gboolean gpp_vulkan_record(GppVulkanQueue *queue, const GppVulkanWork *work,
                           const GppVulkanSchedule *schedule, const GppVulkanBuffer *scratch,
                           const GppJob *completed, GppReport *report, GError **error);

/* Writes a copy between two of the device's buffers into the queue's next command buffer. */
gboolean gpp_vulkan_record_block_copy(GppVulkanQueue *queue, const GppBlockCopy *copy,
                                      GError **error);
