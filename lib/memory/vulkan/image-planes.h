/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How the planes of a frame lie in its Vulkan images. */
#pragma once

#include "lib/memory/route.h"
#include "lib/memory/vulkan/library.h"

typedef struct GppImagePlane {
    GstVulkanImageMemory *image;
    VkImageAspectFlags aspect;
    VkExtent3D extent; /* of the texels that hold the frame */
    int texel_bytes;
    bool sampleable; /* a shader gets its bytes unchanged */
    bool blue_first;
} GppImagePlane;

/* Fails unless the images hold the whole frame, on one device. */
gboolean gpp_vulkan_find_image_planes(const GppImport *import, GppImagePlane *planes,
                                      GError **error);
