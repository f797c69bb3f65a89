/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Copies between pageable memory and a block that the GPU reaches. A few threads copy one piece
 * while the GPU fetches the one before. The context must be current. */
#pragma once

#include "kernels/cuda/memory.h"

enum {
    /* Large, since one thread queues them all and the driver takes its calls one at a time. */
    GPP_CUDA_PART_BYTES = 2 << 20,
    /* Of each pinned buffer: a part, with its maps of rows and the gaps that align them. */
    GPP_CUDA_PIECE_BYTES = GPP_CUDA_PART_BYTES + (128 << 10),
};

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

/* Keeps the threads awake after a copy. */
void gpp_cuda_transfer_expect_more(GppCudaTransfer *transfer, bool more);

/* Lends idle pinned memory for kernels to read. Once they are queued, end the loan, if any. */
gboolean gpp_cuda_transfer_lend(GppCudaTransfer *transfer, size_t size, CUstream stream,
                                GppBlock *block, GError **error);
gboolean gpp_cuda_transfer_end_loan(GppCudaTransfer *transfer, CUstream stream, GError **error);

/* On return the pageable memory is free again; the rest is queued. */
gboolean gpp_cuda_upload(GppCudaTransfer *transfer, const GppCudaCopy *copy, CUstream stream,
                         GError **error);
gboolean gpp_cuda_upload_bytes(GppCudaTransfer *transfer, const void *data, size_t size,
                               CUdeviceptr to, CUstream stream, GError **error);
/* Complete on return. */
gboolean gpp_cuda_download(GppCudaTransfer *transfer, const GppCudaCopy *copy, CUstream stream,
                           GError **error);
