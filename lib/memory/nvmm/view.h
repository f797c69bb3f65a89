/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A hardware surface, mapped for CUDA or for the CPU. For any thread.
 *
 * The library keeps one mapping of each kind in the surface itself, where the branches of a tee
 * share it. So all who have a surface open share its view, and a mapping ends with the last view
 * of it, unless another element made it. Nothing is kept once a view is closed: a mapping that
 * outlives its frame has been seen to give old pixels. */
#pragma once

#include "kernels/backend.h"
#include "lib/memory/nvmm/library.h"

typedef struct GppNvmmView GppNvmmView;

/* These fill in the planes of a frame that gpp_nvmm_describe() has described. */
GppNvmmView *gpp_nvmm_view_for_cuda(GppNvmmSurface *surface, GppBackend *backend, GppFrame *frame,
                                    GError **error);
/* To read a pitched surface. */
GppNvmmView *gpp_nvmm_view_for_cpu(GppNvmmSurface *surface, GppFrame *frame, GError **error);

/* The back end must be alive, and its work on the surface done. */
void gpp_nvmm_view_close(GppNvmmView *view, GppNvmmSurface *surface);
