/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Copies between pageable memory and a block that the GPU reaches. A few threads copy one piece
 * while the GPU fetches the one before. The context must be current. */
#pragma once

#include "kernels/cuda/memory.h"

/* Rows in pageable memory, and their place in the block. */
typedef struct GppCudaRows {
    uint8_t *data;
    ptrdiff_t stride;
    size_t row_bytes, n_rows;
    size_t offset, pitch;
} GppCudaRows;

typedef struct GppCudaCopy {
    const GppCudaRows *rows; /* by offset. An upload spoils the gaps between them. */
    size_t n_rows;
    /* With `data`, it is copied at once, and the GPU must not be using it. */
    GppBlock block;
} GppCudaCopy;

typedef struct GppCudaTransfer GppCudaTransfer;

GppCudaTransfer *gpp_cuda_transfer_new(int n_threads);
void gpp_cuda_transfer_free(GppCudaTransfer *transfer);

/* On return the pageable memory is free again; the rest is queued. */
gboolean gpp_cuda_upload(GppCudaTransfer *transfer, const GppCudaCopy *copy, CUstream stream,
                         GError **error);
gboolean gpp_cuda_upload_bytes(GppCudaTransfer *transfer, const void *data, size_t size,
                               CUdeviceptr to, CUstream stream, GError **error);
/* Complete on return. */
gboolean gpp_cuda_download(GppCudaTransfer *transfer, const GppCudaCopy *copy, CUstream stream,
                           GError **error);
