/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Copies of filter tables, tone maps and meshes on the GPU. They fill one buffer, which starts
 * afresh when it is full: the stream's order keeps earlier jobs safe. The device's context must be
 * current. */
#pragma once

#include "kernels/cuda/params.h"
#include "kernels/cuda/transfer.h"

typedef struct GppCudaTables GppCudaTables;

GppCudaTables *gpp_cuda_tables_new(void);
void gpp_cuda_tables_free(GppCudaTables *tables);

/* Queues the upload of those of the job's tables that are not there yet. */
gboolean gpp_cuda_tables_upload(GppCudaTables *tables, const GppJob *job, GppCudaTransfer *transfer,
                                CUstream stream, GError **error);
/* Fills in the tables and the tone map of a slot of the job that was uploaded last. */
void gpp_cuda_tables_describe(const GppCudaTables *tables, const GppSlot *slot,
                              GppCudaSlot *described);
/* The address of the nodes of such a slot's mesh; 0 if it has none. */
uint64_t gpp_cuda_tables_find_mesh(const GppCudaTables *tables, const GppSlot *slot);
