/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Follows one element's queued jobs on a thread, and lets go of their inputs as each one ends. A
 * producer with a small pool would otherwise wait for a frame that only its next one releases. */
#pragma once

#include "lib/memory/route.h"

typedef struct GppVulkanWatcher GppVulkanWatcher;

/* The context's own, for a back end on the pipeline's queue. It waits for all its jobs when the
 * context drops it. */
GppVulkanWatcher *gpp_vulkan_watcher(GppRouteContext *context, GError **error);
GppVulkanWatcher *gpp_vulkan_watcher_ref(GppVulkanWatcher *watcher);
void gpp_vulkan_watcher_unref(GppVulkanWatcher *watcher);

/* Follows the job that was just queued. Returns its number, or 0. */
guint64 gpp_vulkan_watcher_add(GppVulkanWatcher *watcher, const GppExport *export, GError **error);

/* For any thread. False if the device has failed. G_MAXUINT64 stands for all jobs so far. */
bool gpp_vulkan_watcher_wait(GppVulkanWatcher *watcher, guint64 job);
