/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Memory that is the descriptor of a pitched RGBA surface, mapped for CUDA for all its life. */
#pragma once

#include <gst/gst.h>

#include "kernels/backend.h"

/* Fails unless a surface of that size can be made and mapped. `size` is the descriptor's. */
GstAllocator *gpp_nvmm_allocator_new(GppBackend *backend, int width, int height, gsize *size,
                                     GError **error);

const GppPlane *gpp_nvmm_memory_pixels(GstMemory *memory);
