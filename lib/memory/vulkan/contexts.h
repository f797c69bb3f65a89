/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds the pipeline's Vulkan objects through GstContext. All return new references. */
#pragma once

#include "lib/memory/vulkan/library.h"

/* The application's or a neighbour's, else a new one. `index` is the `device` property. */
GstVulkanDevice *gpp_vulkan_find_device(GstElement *element, int index, GError **error);

/* A queue that takes compute work. The producer's comes first: only the order of one queue
 * synchronises buffers, and only users of the same GstVulkanQueue share its lock. */
GstVulkanQueue *gpp_vulkan_find_queue(GstElement *element, GstVulkanDevice *device, GError **error);

/* Makes the element answer its neighbours with this queue, its device and its instance. */
void gpp_vulkan_share_queue(GstElement *element, GstVulkanQueue *queue);
