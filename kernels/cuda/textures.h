/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Texture objects through which kernels read arrays. Each serves one job only, because an array's
 * handle may come back as another array's. The device's context must be current. */
#pragma once

#include "kernels/cuda/driver.h"
#include "kernels/cuda/params.h"
#include "kernels/job.h"

typedef struct GppCudaTextures GppCudaTextures;

GppCudaTextures *gpp_cuda_textures_new(void);
/* The GPU must be done with them. */
void gpp_cuda_textures_free(GppCudaTextures *textures);

gboolean gpp_cuda_textures_add(GppCudaTextures *textures, const GppFrame *frame, int plane,
                               GppCudaPlane *described, GError **error);
/* Those added since the last call live until the work now in `stream` is done. */
gboolean gpp_cuda_textures_retire(GppCudaTextures *textures, CUstream stream, GError **error);
/* Destroys all of them, once the GPU is idle. */
void gpp_cuda_textures_clear(GppCudaTextures *textures);
