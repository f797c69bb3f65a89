/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Stand-ins for a job's pageable frames and target: device memory, or on an integrated GPU pinned
 * memory. The device's context must be current. */
#pragma once

#include "kernels/cuda/needs.h"
#include "kernels/cuda/transfer.h"

typedef struct GppCudaStaging GppCudaStaging;

GppCudaStaging *gpp_cuda_staging_new(GppCudaTransfer *transfer, bool integrated);
void gpp_cuda_staging_free(GppCudaStaging *staging);

/* Uploads what the slots read of the pageable planes, and of pinned ones if that is faster, and
 * describes the copies. They may lie in a buffer that the transfer has lent. */
gboolean gpp_cuda_stage_sources(GppCudaStaging *staging, const GppJob *job, bool for_host,
                                GppCudaSources *sources, CUstream stream, GppReport *report,
                                GError **error);

/* A dense target for the kernels to write instead of the job's. */
gboolean gpp_cuda_stage_target(GppCudaStaging *staging, const GppJob *job, GppTarget *staged,
                               CUstream stream, GError **error);
/* Waits for the kernels, and copies it to the job's. */
gboolean gpp_cuda_fetch_target(GppCudaStaging *staging, const GppJob *job, const GppTarget *staged,
                               CUstream stream, GppReport *report, GError **error);
