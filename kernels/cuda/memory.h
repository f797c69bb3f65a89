/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Blocks of the current context, and the back end's scratch. */
#pragma once

#include "kernels/cuda/device.h"

gboolean gpp_cuda_alloc_pinned(size_t size, GppBlock *block, GError **error);
gboolean gpp_cuda_alloc_in_context(size_t size, GppBlock *block, GError **error);

/* Scratch is a zero-initialised GppBlock that only grows. Growing waits for `stream`, and loses
 * the contents. One block is always pinned or never. */
gboolean gpp_cuda_scratch_reserve(GppBlock *scratch, size_t size, bool pinned, CUstream stream,
                                  GError **error);
void gpp_cuda_scratch_free(GppBlock *scratch);

/* The same for ordinary memory, which keeps its contents. */
typedef struct GppHostScratch {
    void *data;
    size_t size;
} GppHostScratch;

gboolean gpp_host_scratch_reserve(GppHostScratch *scratch, size_t size, GError **error);

static inline size_t gpp_round_up(size_t size, size_t multiple)
{
    return (size + multiple - 1) / multiple * multiple;
}

static inline int gpp_divide_up(int dividend, int divisor)
{
    return (dividend + divisor - 1) / divisor;
}
