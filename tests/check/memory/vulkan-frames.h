/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Frames that the test itself puts in Vulkan memory. */
#pragma once

#include <gst/vulkan/vulkan.h>

#include "tests/check/memory/feed.h"

#define VULKAN_BUFFER GST_CAPS_FEATURE_MEMORY_VULKAN_BUFFER
#define VULKAN_IMAGE GST_CAPS_FEATURE_MEMORY_VULKAN_IMAGE

/* The first queue of a new device on the first GPU. NULL with no Vulkan. */
GstVulkanQueue *open_queue(GError **error);
/* Gives the pipeline that queue, its device and its instance, as an application would. */
void give_queue(Pipeline *pipeline, GstVulkanQueue *queue);

/* Each memory of the frame, which is taken, moves to a buffer that kernels can bind. */
GstBuffer *move_to_vulkan_buffers(GstBuffer *frame, GstVulkanDevice *device);

bool has_image_format(GstVulkanDevice *device, VkFormat format);
/* All planes in one image. */
GstBuffer *image_frame_new(const RefPicture *picture, GstVulkanQueue *queue, VkFormat format);

/* Reads a Vulkan buffer as a consumer on the GPU does, by a copy on the queue with no wait before.
 */
GstBuffer *read_on_queue(GstBuffer *buffer, GstVulkanQueue *queue);

/* Holds up all later work on the queue. */
typedef struct Blockage Blockage;
Blockage *block_queue(GstVulkanQueue *queue);
void unblock_queue(Blockage *blockage);
