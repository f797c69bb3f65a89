/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The kernels, and the slots that they were last given. The device's context must be current. */
#pragma once

#include "kernels/cuda/staging.h"

typedef struct GppCudaLauncher GppCudaLauncher;

GppCudaLauncher *gpp_cuda_launcher_new(const GppCudaDevice *device, GppCudaTransfer *transfer,
                                       GError **error);
void gpp_cuda_launcher_free(GppCudaLauncher *launcher);

/* Queues one launch for the slots with ramps, and one for those with tables. They write `target`,
 * which the GPU reaches, instead of the job's. */
gboolean gpp_cuda_launch(GppCudaLauncher *launcher, const GppJob *job,
                         const GppCudaSources *sources, const GppTarget *target, CUstream stream,
                         GppReport *report, GError **error);
