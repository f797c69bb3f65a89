/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Brings the frames of a job that lie in host memory to where kernels read them best. The device's
 * context must be current. */
#pragma once

#include "kernels/backend.h"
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

/* Uploads the footprints of the pageable planes, and of pinned ones if that is faster, and
 * describes the copies in their place. They may lie in a buffer taken from the transfer. */
gboolean gpp_cuda_stage_sources(GppCudaStaging *staging, const GppJob *job, GppCudaSources *sources,
                                CUstream stream, GppReport *report, GError **error);
