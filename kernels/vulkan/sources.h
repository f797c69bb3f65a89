/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Brings a job's frames to where kernels can read them. */
#pragma once

#include "kernels/copier.h"
#include "kernels/footprint.h"
#include "kernels/vulkan/queue.h"

typedef struct GppVulkanPlane {
    /* One of these three, and never `host` once the sources are prepared. */
    const uint8_t *host;
    const GppVulkanBuffer *buffer;
    const GppVulkanImage *image;
    /* Of row 0, which a staged plane may not have. */
    int64_t offset, stride;
    GppFootprint footprint; /* of the whole job */
} GppVulkanPlane;

typedef struct GppVulkanSource {
    const GppFrame *frame;
    GppVulkanPlane plane[GPP_MAX_PLANES];
} GppVulkanSource;

/* Bytes of a buffer. */
typedef struct GppVulkanRange {
    int64_t first, end;
} GppVulkanRange;

typedef struct GppVulkanCopy {
    VkBuffer from;
    VkBufferCopy region;
} GppVulkanCopy;

enum {
    GPP_VULKAN_N_STAGES = 2
};

/* Host memory that the CPU fills while the device reads the other. */
typedef struct GppVulkanStage {
    GppVulkanBuffer buffer;
    uint64_t serial; /* the last submission that reads it */
} GppVulkanStage;

typedef struct GppVulkanSources {
    GppCopier *copier;
    GArray *frames;                 /* GppVulkanSource, each frame once */
    int16_t of_slot[GPP_MAX_SLOTS]; /* an index into `frames` */

    GppVulkanStage on_host[GPP_VULKAN_N_STAGES];
    unsigned next_stage; /* 0 for each job, so that one that is not cut needs only one */
    GppVulkanBuffer on_device;
    GArray *copies;   /* GppVulkanCopy, into `on_device` */
    GArray *imported; /* VkBuffer, each once */
    uint8_t row_is_read[GPP_MAX_SIDE];
} GppVulkanSources;

void gpp_vulkan_sources_init(GppVulkanSources *sources, GppCopier *copier);
void gpp_vulkan_sources_clear(GppVulkanSources *sources, GppVulkanDevice *device);

/* For the queue's next submission. Cuts the job down to the slots whose copies on the device fit.
 */
gboolean gpp_vulkan_sources_prepare(GppVulkanSources *sources, GppVulkanQueue *queue,
                                    const GppVulkanTuning *tuning, GppJob *job, GppReport *report,
                                    GError **error);

static inline GppVulkanSource *gpp_vulkan_source_of(const GppVulkanSources *sources, int slot)
{
    return &g_array_index(sources->frames, GppVulkanSource, sources->of_slot[slot]);
}

/* From the first to the last byte of the plane's footprint. */
GppVulkanRange gpp_vulkan_plane_range(const GppVulkanPlane *plane);
