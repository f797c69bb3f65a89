/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What an NVMM surface says that it holds. */
#pragma once

#include "kernels/job.h"
#include "lib/memory/nvmm/library.h"

/* Whether surfaces can have this format. */
bool gpp_nvmm_has_format(const char *name);

/* The surface in a mapped buffer, if it is one and holds one frame. */
GppNvmmSurface *gpp_nvmm_surface_in(void *data, size_t size, GError **error);

/* Sets the frame's format, size, matrix and range, and checks the planes against them. */
gboolean gpp_nvmm_describe(const GppNvmmSurface *surface, GppFrame *frame, GError **error);

/* From the start of a plane's first row to the end of its last. */
size_t gpp_nvmm_plane_extent(const GppFrame *frame, int plane, size_t pitch);
