/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The kernels, and the slots that they were last given. The device's context must be current. */
#pragma once

#include "kernels/cuda/staging.h"

typedef struct GppCudaLauncher GppCudaLauncher;

GppCudaLauncher *gpp_cuda_launcher_new(const GppCudaDevice *device, GppCudaTransfer *transfer,
                                       GError **error);
void gpp_cuda_launcher_free(GppCudaLauncher *launcher);

/* Queues a launch for each kernel that a slot needs, or for each list of regions. The target is one
 * that the GPU reaches. */
gboolean gpp_cuda_launch(GppCudaLauncher *launcher, const GppJob *job,
                         const GppCudaSources *sources, CUstream stream, GppReport *report,
                         GError **error);
