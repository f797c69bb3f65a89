/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Writes a scheduled job into the queue's next command buffer. */
#pragma once

#include "kernels/vulkan/schedule.h"

gboolean gpp_vulkan_record(GppVulkanQueue *queue, const GppVulkanWork *work,
                           const GppVulkanSchedule *schedule, const GppVulkanBuffer *scratch,
                           GppReport *report, GError **error);
