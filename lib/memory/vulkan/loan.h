/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A back end on the pipeline's device and queue. */
#pragma once

#include "lib/memory/route.h"
#include "lib/memory/vulkan/library.h"

#define GPP_VULKAN_SAMPLING_LAYOUT VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL

/* GppBindFuncs. An input leaves the choice to the `device` property where that names another. */
GppBackend *gpp_vulkan_bind_input(GppRouteContext *context, GppBackendKind kind, GstBuffer *buffer,
                                  GError **error);
GppBackend *gpp_vulkan_bind_output(GppRouteContext *context, GppBackendKind kind, GstBuffer *buffer,
                                   GError **error);

/* NULL unless the back end was bound by one of those. */
GstVulkanQueue *gpp_vulkan_backend_queue(const GppBackend *backend);
bool gpp_vulkan_backend_is_on(const GppBackend *backend, const GstVulkanDevice *device);

/* Has the next job take the image over from its last user. The queue stays locked until the job is
 * submitted or the claims are dropped, so that no other element comes between. */
void gpp_vulkan_claim_image(GppBackend *backend, GstVulkanImageMemory *image);
void gpp_vulkan_drop_claims(GppBackend *backend);
