/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What GStreamer records of an image's last use, which each user takes up and brings up to date.
 * Hold the queue's lock from reading it until the work is submitted and noted. */
#pragma once

#include "lib/memory/vulkan/library.h"

/* Takes the image to a layout for reading. Its stages are ALL_COMMANDS. */
VkImageMemoryBarrier gpp_vulkan_image_transition(const GstVulkanImageMemory *image,
                                                 VkImageLayout layout);

/* The timeline to wait for at `value` and to signal at the next, if the image has one. */
VkSemaphore gpp_vulkan_image_timeline(const GstVulkanImageMemory *image, uint64_t *value);

void gpp_vulkan_image_note_read(GstVulkanImageMemory *image, VkImageLayout layout);
