/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Gives kernels somewhere to write, and brings the result to the job's target. */
#pragma once

#include "kernels/vulkan/sources.h"

typedef struct GppVulkanTarget {
    GppVulkanBuffer on_device; /* staging, laid out as the target is */
    /* Kernels write `written`. If that is the staging, the device copies it to `delivered`. */
    const GppVulkanBuffer *written, *delivered;
    /* The byte of the target's block at which staging begins, and the bytes from there on. */
    size_t origin, extent;
} GppVulkanTarget;

void gpp_vulkan_target_clear(GppVulkanTarget *target, GppVulkanDevice *device);

/* How many of the job's slots fit into staging: at least one. */
int gpp_vulkan_target_capacity(const GppVulkanDevice *device, const GppVulkanTuning *tuning,
                               const GppJob *job);
gboolean gpp_vulkan_target_prepare(GppVulkanTarget *target, GppVulkanQueue *queue,
                                   const GppVulkanTuning *tuning, const GppJob *job,
                                   GError **error);
void gpp_vulkan_record_copy(const GppVulkanDevice *device, VkCommandBuffer commands,
                            const GppVulkanBuffer *from, const GppVulkanBuffer *to, GppCopy copy);
void gpp_vulkan_target_record_copy(const GppVulkanTarget *target, const GppVulkanDevice *device,
                                   VkCommandBuffer commands, const GppJob *job, GppReport *report);
/* After the last submission. Waits for it if the CPU can see the target. */
gboolean gpp_vulkan_target_complete(const GppVulkanTarget *target, GppVulkanQueue *queue,
                                    const GppJob *job, GError **error);

/* The bytes of the target's block from the first that an area of the first slot has in one plane,
 * to the last. */
GppVulkanRange gpp_vulkan_target_range(const GppJob *job, int plane, GppRect area);

/* Where in `written` a byte of the target's block lies. */
static inline size_t gpp_vulkan_written_offset(const GppVulkanTarget *target, size_t offset)
{
    return target->written == &target->on_device ? offset - target->origin : offset;
}

static inline int gpp_vulkan_target_planes(const GppJob *job)
{
    if (job->target.chroma_step == 2)
        return 2;
    return job->target.pixel_elements == 1 ? gpp_order_channels(job->encoding.order) : 1;
}

static inline size_t gpp_vulkan_pixel_bytes(const GppJob *job)
{
    return (size_t)job->target.pixel_elements * gpp_type_bytes(job->encoding.type);
}
