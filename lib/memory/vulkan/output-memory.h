/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* GstVulkanBufferMemory that knows which job writes it. GStreamer's own allocator would let the CPU
 * map it, or free it, while that job still runs; a subclass waits first. */
#pragma once

#include "lib/memory/vulkan/library.h"
#include "lib/memory/vulkan/watcher.h"

/* For gst_allocator_alloc(), and so for an ordinary GstBufferPool. */
GstAllocator *gpp_vulkan_output_allocator_new(GstVulkanDevice *device, GppVulkanWatcher *watcher,
                                              bool zeroed);

void gpp_vulkan_output_note_job(GstMemory *memory, guint64 job);
