/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Turns a job into as few dispatches as the device's limits allow. A slot is one task, unless it
 * must be halved until its memory fits the bindings and its filtered rows fit into scratch. */
#pragma once

#include "kernels/vulkan/target.h"
#include "kernels/vulkan/task.h"

typedef struct GppVulkanDispatch {
    GppVulkanVariant variant;
    uint32_t groups[3]; /* the last counts tasks */
    int rows;           /* of a tile */
    size_t tasks_offset;
    VkDescriptorBufferInfo targets[3], sources[3];
    VkDescriptorImageInfo images[3];
} GppVulkanDispatch;

typedef struct GppVulkanSchedule {
    GArray *dispatches; /* GppVulkanDispatch, each after the one before */
    GByteArray *tasks;
    size_t scratch_bytes;
    GArray *open_tasks[2]; /* GppVulkanTask, kept only for their room */
} GppVulkanSchedule;

/* A job whose tables, sources and target are prepared. */
typedef struct GppVulkanWork {
    const GppVulkanDevice *device;
    const GppVulkanTuning *tuning;
    const GppJob *job;
    const GppVulkanTables *tables;
    const GppVulkanSources *sources;
    const GppVulkanTarget *target;
} GppVulkanWork;

void gpp_vulkan_schedule_init(GppVulkanSchedule *schedule);
void gpp_vulkan_schedule_clear(GppVulkanSchedule *schedule);
gboolean gpp_vulkan_schedule_plan(GppVulkanSchedule *schedule, const GppVulkanWork *work,
                                  GError **error);
