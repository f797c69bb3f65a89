/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Frames and tensors in the memory of GStreamer's Vulkan library. */
#pragma once

#include "lib/memory/route.h"

extern const GppImporter gpp_vulkan_image_importer, gpp_vulkan_buffer_importer;
extern const GppExporter gpp_vulkan_buffer_exporter;
