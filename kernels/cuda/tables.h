/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Copies of filter tables on the GPU. They fill one buffer, which starts afresh when it is full:
 * the stream's order keeps earlier jobs safe. The device's context must be current. */
#pragma once

#include "kernels/cuda/params.h"
#include "kernels/cuda/transfer.h"

typedef struct GppCudaTables GppCudaTables;

GppCudaTables *gpp_cuda_tables_new(void);
void gpp_cuda_tables_free(GppCudaTables *tables);

/* Queues the upload of those of the job's tables that are not there yet. */
gboolean gpp_cuda_tables_upload(GppCudaTables *tables, const GppJob *job, GppCudaTransfer *transfer,
                                CUstream stream, GError **error);
/* For a table of the job that was uploaded last. */
void gpp_cuda_tables_describe(const GppCudaTables *tables, const GppTable *table,
                              GppCudaAxis *axis);
