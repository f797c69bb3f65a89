/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reading an NVMM surface: what it says that it holds, and the way to its pixels. */
#pragma once

#include "lib/memory/cuda/cuda.h"
#include "lib/memory/nvmm/library.h"

#define GPP_NVMM_FEATURE "memory:NVMM"

guint gpp_nvmm_backends(void);

/* Whether a producer of surfaces may have this format in its caps. */
bool gpp_nvmm_has_format(const char *name);

/* The surface in a mapped buffer, if it is one. */
GppNvmmSurface *gpp_nvmm_batch_in(void *data, size_t size, GError **error);
/* The same, if it also holds one frame. */
GppNvmmSurface *gpp_nvmm_surface_in(void *data, size_t size, GError **error);

/* Sets the frame's format, size, matrix and range, and checks the planes against them. The colour
 * that the frame comes with, from the caps, stays where no surface could have said it. */
gboolean gpp_nvmm_describe(const GppNvmmSurface *surface, GppFrame *frame, bool caps_state_matrix,
                           GError **error);

/* From the start of a plane's first row to the end of its last. */
size_t gpp_nvmm_plane_extent(const GppFrame *frame, int plane, size_t pitch);

/* A hardware surface, mapped for CUDA or for the CPU.
 *
 * The library notes a mapping in the descriptor that it is given, and all elements see the same
 * one: nv3dsink maps every frame, and unmaps whatever it then finds there. So a view maps a copy of
 * the descriptor. It shares nothing, and needs no lock. */
typedef struct GppNvmmView GppNvmmView;

/* These fill in the planes of a described frame. `view` is set if there is one to let go of once
 * the work on the surface is done. An error's message is a clause that gives the cause. `context`
 * is optional, and remembers what is the same for the next frame. */
gboolean gpp_nvmm_access_for_cuda(GppNvmmSurface *surface, GppCudaDevice *device,
                                  GppMemory *context, GppFrame *frame, GppNvmmView **view,
                                  GError **error);
gboolean gpp_nvmm_access_for_cpu(GppNvmmSurface *surface, GppFrame *frame, GppNvmmView **view,
                                 GError **error);

/* For any thread. */
void gpp_nvmm_view_unref(gpointer view);
