/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One back end's submissions: a ring of command buffers, each with what its dispatches bind. */
#pragma once

#include "kernels/vulkan/buffer.h"

enum {
    GPP_VULKAN_RING_SIZE = 4
};

/* Sets of one layout. When they run out, all are made anew. */
typedef struct GppVulkanSets {
    VkDescriptorPool pool;
    VkDescriptorSet *sets;
    guint count;
} GppVulkanSets;

typedef struct GppVulkanSubmission {
    VkCommandPool pool;
    VkCommandBuffer commands;
    GppFence *fence; /* from the submission until it is known to be done */
    VkQueryPool timestamps;
    GppVulkanSets sets[2]; /* for buffers and for images */
    GppVulkanBuffer tasks;
} GppVulkanSubmission;

typedef struct GppVulkanSemaphores {
    GArray *handles, *values, *stages;
} GppVulkanSemaphores;

typedef struct GppVulkanQueue {
    GppBackend *backend;
    GppVulkanDevice *device;
    GppVulkanSubmission ring[GPP_VULKAN_RING_SIZE];
    uint64_t submitted, done; /* counts; the nth submission has serial n */

    /* Barriers and waits go with the next submission, and signals with a job's last. */
    GArray *image_barriers;
    GppVulkanSemaphores waits, signals;
} GppVulkanQueue;

void gpp_vulkan_queue_init(GppVulkanQueue *queue, GppBackend *backend);
/* Waits for what was submitted. */
void gpp_vulkan_queue_clear(GppVulkanQueue *queue);

void gpp_vulkan_semaphores_add(GppVulkanSemaphores *list, VkSemaphore semaphore, uint64_t value);
void gpp_vulkan_queue_forget_additions(GppVulkanQueue *queue);

/* The next submission, idle and recording. It may be abandoned. */
GppVulkanSubmission *gpp_vulkan_queue_begin(GppVulkanQueue *queue, GError **error);
gboolean gpp_vulkan_queue_submit(GppVulkanQueue *queue, bool ends_job, GError **error);
gboolean gpp_vulkan_queue_wait(GppVulkanQueue *queue, uint64_t serial, GError **error);
/* Not a new reference. */
GppFence *gpp_vulkan_queue_last_fence(GppVulkanQueue *queue);
gboolean gpp_vulkan_queue_last_time(GppVulkanQueue *queue, double *microseconds, GError **error);

/* Makes a buffer that submissions use hold at least `size` bytes. Growing loses its contents. */
gboolean gpp_vulkan_queue_reserve(GppVulkanQueue *queue, GppVulkanBuffer *buffer, size_t size,
                                  GppVulkanMemory kind, GError **error);
gboolean gpp_vulkan_sets_reserve(GppVulkanDevice *device, GppVulkanSets *sets, bool images,
                                 guint count, GError **error);
