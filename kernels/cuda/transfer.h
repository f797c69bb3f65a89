/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Uploads pageable memory through a ring of pinned buffers: the copier fills one while the GPU
 * reads or fetches the one before. The device's context must be current. */
#pragma once

#include "kernels/copier.h"
#include "kernels/cuda/memory.h"

enum {
    /* Large, since one thread queues them all and the driver takes its calls one at a time. */
    GPP_CUDA_PART_BYTES = 2 << 20,
    /* Of each pinned buffer: a part, with its maps of rows and the gaps that align them. */
    GPP_CUDA_RING_BUFFER_BYTES = GPP_CUDA_PART_BYTES + (128 << 10),
};

typedef struct GppCudaTransfer GppCudaTransfer;

GppCudaTransfer *gpp_cuda_transfer_new(GppCudaDevice *device, GppCopier *copier);
void gpp_cuda_transfer_free(GppCudaTransfer *transfer);

/* Takes an idle pinned buffer out of the ring, for kernels to read in place. Return it, if one was
 * taken, once they are queued. */
gboolean gpp_cuda_transfer_take(GppCudaTransfer *transfer, size_t size, CUstream stream,
                                GppBlock *block, GError **error);
gboolean gpp_cuda_transfer_return(GppCudaTransfer *transfer, CUstream stream, GError **error);

/* Fills a block, which is device memory or a buffer that was taken. Add stretches in the order of
 * their offsets; the gaps between them are spoilt. Their memory is free again after the end, which
 * reports any failure. What remains to do then is queued on the stream. */
void gpp_cuda_upload_begin(GppCudaTransfer *transfer, const GppBlock *block, CUstream stream);
void gpp_cuda_upload_add(GppCudaTransfer *transfer, size_t offset, const void *data, size_t size);
gboolean gpp_cuda_upload_end(GppCudaTransfer *transfer, GError **error);

/* All three, for one stretch. */
gboolean gpp_cuda_upload_bytes(GppCudaTransfer *transfer, const void *data, size_t size,
                               CUdeviceptr to, CUstream stream, GError **error);
