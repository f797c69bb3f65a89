/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Turns a job into as few dispatches as the device's limits allow. A slot is one piece, unless it
 * must be halved until its memory fits the bindings and its filtered rows fit into scratch. */
#pragma once

#include "kernels/vulkan/piece.h"
#include "kernels/vulkan/target.h"

typedef struct GppVulkanDispatch {
    GppVulkanVariant variant;
    uint32_t groups[3]; /* the last counts pieces */
    int bands;
    size_t pieces_offset;
    VkDescriptorBufferInfo targets[3], sources[GPP_VULKAN_MAX_SOURCES];
    VkDescriptorImageInfo images[3];
} GppVulkanDispatch;

typedef struct GppVulkanSchedule {
    GArray *dispatches; /* GppVulkanDispatch, each after the one before */
    GByteArray *pieces;
    size_t scratch_bytes;
    GArray *open_pieces[2]; /* GppVulkanPiece, kept only for their room */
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
