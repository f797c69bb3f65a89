/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reading an NVMM surface: what it says that it holds, and the way to its pixels. */
#pragma once

#include "lib/memory/cuda/cuda.h"
#include "lib/memory/nvmm/library.h"

#define GPP_NVMM_FEATURE "memory:NVMM"

guint gpp_nvmm_backends(void);

/* Whether surfaces can have this format. */
bool gpp_nvmm_has_format(const char *name);

/* The surface in a mapped buffer, if it is one and holds one frame. */
GppNvmmSurface *gpp_nvmm_surface_in(void *data, size_t size, GError **error);

/* Sets the frame's format, size, matrix and range, and checks the planes against them. */
gboolean gpp_nvmm_describe(const GppNvmmSurface *surface, GppFrame *frame, GError **error);

/* From the start of a plane's first row to the end of its last. */
size_t gpp_nvmm_plane_extent(const GppFrame *frame, int plane, size_t pitch);

/* A hardware surface, mapped for CUDA or for the CPU. For any thread.
 *
 * The library keeps one mapping of each kind in the surface itself, where the branches of a tee
 * share it. So all who have a surface open share its view, and a mapping ends with the last view
 * of it, unless another element made it. Nothing is kept once a view is closed: a mapping that
 * outlives its frame has been seen to give old pixels. */
typedef struct GppNvmmView GppNvmmView;

/* These fill in the planes of a described frame. `view` is set if there is one to close. An error's
 * message is a clause that gives the cause. */
gboolean gpp_nvmm_access_for_cuda(GppNvmmSurface *surface, GppCudaDevice *device, GppFrame *frame,
                                  GppNvmmView **view, GError **error);
gboolean gpp_nvmm_access_for_cpu(GppNvmmSurface *surface, GppFrame *frame, GppNvmmView **view,
                                 GError **error);

/* The device must be alive, and its work on the surface done. */
void gpp_nvmm_view_close(GppNvmmView *view, GppNvmmSurface *surface);
