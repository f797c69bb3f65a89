/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "kernels/cuda/transfer.h"

enum {
    N_BUFFERS = 4
};

typedef struct Buffer {
    GppBlock block;
    GppFence *idle;
} Buffer;

typedef struct Upload {
    GppBlock block;
    CUstream stream;
    Buffer *buffer;    /* which is being filled, or NULL */
    size_t first, end; /* the bytes of the block that it holds so far */
    GError *failure;
} Upload;

struct GppCudaTransfer {
    GppCudaDevice *device;
    GppCopier *copier;
    Buffer buffers[N_BUFFERS];
    unsigned next_buffer;
    Buffer *taken;
    Upload upload;
};

GppCudaTransfer *gpp_cuda_transfer_new(GppCudaDevice *device, GppCopier *copier)
{
    GppCudaTransfer *transfer = g_new0(GppCudaTransfer, 1);
    transfer->device = device;
    transfer->copier = copier;
    return transfer;
}

void gpp_cuda_transfer_free(GppCudaTransfer *transfer)
{
    for (int i = 0; i < N_BUFFERS; i++) {
        gpp_cuda_scratch_free(&transfer->buffers[i].block);
        gpp_fence_unref(transfer->buffers[i].idle);
    }
    g_free(transfer);
}

static Buffer *await_buffer(GppCudaTransfer *transfer, size_t size, CUstream stream, GError **error)
{
    /* Only the first buffer ever grows. */
    Buffer *buffer = transfer->buffers;
    if (size <= GPP_CUDA_RING_BUFFER_BYTES) {
        size = GPP_CUDA_RING_BUFFER_BYTES;
        do
            buffer = &transfer->buffers[transfer->next_buffer++ % N_BUFFERS];
        while (buffer == transfer->taken);
    }
    if (!gpp_fence_wait(buffer->idle, error) ||
        !gpp_cuda_scratch_reserve(&buffer->block, size, true, stream, error))
        return NULL;
    if (!buffer->idle)
        buffer->idle = gpp_fence_new(&transfer->device->base, error);
    return buffer->idle ? buffer : NULL;
}

gboolean gpp_cuda_transfer_take(GppCudaTransfer *transfer, size_t size, CUstream stream,
                                GppBlock *block, GError **error)
{
    transfer->taken = await_buffer(transfer, size, stream, error);
    if (transfer->taken)
        *block = transfer->taken->block;
    return transfer->taken != NULL;
}

gboolean gpp_cuda_transfer_return(GppCudaTransfer *transfer, CUstream stream, GError **error)
{
    const Buffer *buffer = g_steal_pointer(&transfer->taken);
    return !buffer || gpp_cuda_fence_record(buffer->idle, stream, error);
}

void gpp_cuda_upload_begin(GppCudaTransfer *transfer, const GppBlock *block, CUstream stream)
{
    transfer->upload = (Upload){*block, stream};
}

static void send_buffer(GppCudaTransfer *transfer)
{
    Upload *upload = &transfer->upload;
    const Buffer *buffer = g_steal_pointer(&upload->buffer);
    gpp_copier_flush(transfer->copier);
    if (buffer &&
        GPP_CUDA_CALL(&upload->failure, cuMemcpyHtoDAsync, upload->block.handle + upload->first,
                      buffer->block.data, upload->end - upload->first, upload->stream))
        gpp_cuda_fence_record(buffer->idle, upload->stream, &upload->failure);
}

void gpp_cuda_upload_add(GppCudaTransfer *transfer, size_t offset, const void *data, size_t size)
{
    Upload *upload = &transfer->upload;
    if (upload->block.data) {
        gpp_copier_add(transfer->copier, upload->block.data + offset, data, size);
        return;
    }
    for (size_t at = offset; at < offset + size && !upload->failure;) {
        if (!upload->buffer) {
            upload->buffer = await_buffer(transfer, 0, upload->stream, &upload->failure);
            upload->first = at;
        } else if (at >= upload->first + GPP_CUDA_RING_BUFFER_BYTES) {
            send_buffer(transfer);
        } else {
            upload->end = MIN(offset + size, upload->first + GPP_CUDA_RING_BUFFER_BYTES);
            gpp_copier_add(transfer->copier, upload->buffer->block.data + (at - upload->first),
                           (const uint8_t *)data + (at - offset), upload->end - at);
            at = upload->end;
        }
    }
}

gboolean gpp_cuda_upload_end(GppCudaTransfer *transfer, GError **error)
{
    send_buffer(transfer);
    if (!transfer->upload.failure)
        return TRUE;
    g_propagate_error(error, g_steal_pointer(&transfer->upload.failure));
    return FALSE;
}

gboolean gpp_cuda_upload_bytes(GppCudaTransfer *transfer, const void *data, size_t size,
                               CUdeviceptr to, CUstream stream, GError **error)
{
    gpp_cuda_upload_begin(transfer, &(GppBlock){GPP_SPACE_CUDA, .handle = to, .size = size},
                          stream);
    gpp_cuda_upload_add(transfer, 0, data, size);
    return gpp_cuda_upload_end(transfer, error);
}
