/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Stand-ins for a job's pageable frames and target: device memory, or on an integrated GPU pinned
 * memory. The device's context must be current. */
#pragma once

#include "kernels/cuda/params.h"
#include "kernels/cuda/transfer.h"

/* A job's frames, each once. */
typedef struct GppCudaSources {
    int n_frames;
    const GppFrame *frames[GPP_MAX_SLOTS];
    GppCudaFrame described[GPP_MAX_SLOTS];
    int16_t frame_of_slot[GPP_MAX_SLOTS]; /* 0 for padding */
} GppCudaSources;

typedef struct GppCudaStaging GppCudaStaging;

GppCudaStaging *gpp_cuda_staging_new(GppCudaTransfer *transfer, bool integrated);
void gpp_cuda_staging_free(GppCudaStaging *staging);

/* Uploads what the slots read of the pageable planes, and describes those planes. */
gboolean gpp_cuda_stage_sources(GppCudaStaging *staging, const GppJob *job, GppCudaSources *sources,
                                CUstream stream, GppReport *report, GError **error);

/* A dense target for the kernels to write instead of the job's. */
gboolean gpp_cuda_stage_target(GppCudaStaging *staging, const GppJob *job, GppTarget *staged,
                               CUstream stream, GError **error);
/* Waits for the kernels, and copies it to the job's. */
gboolean gpp_cuda_fetch_target(GppCudaStaging *staging, const GppJob *job, const GppTarget *staged,
                               CUstream stream, GppReport *report, GError **error);
