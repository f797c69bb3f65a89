/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Which kernel computes a slot, and how its threads read the frame. */
#pragma once

#include "kernels/cuda/staging.h"

typedef struct GppCudaChoice {
    uint8_t kernel; /* GppCudaKernel */
    uint8_t reader; /* GppCudaReader */
} GppCudaChoice;

/* For each slot of the job. Every kernel pads, so empty slots go with the first that has a frame,
 * and cause no launch of their own. */
void gpp_cuda_choose_kernels(const GppJob *job, const GppCudaSources *sources,
                             GppCudaChoice *choices);

static inline bool gpp_cuda_is_packed(const GppFormat *format)
{
    return format->family == GPP_FAMILY_RGB && format->bits == 8 && format->n_planes == 1;
}
