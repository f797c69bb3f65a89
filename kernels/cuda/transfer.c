/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "kernels/cuda/transfer.h"

#include <string.h>

#include "kernels/workers.h"

enum {
    N_BUFFERS = 4,
    SHARE_BYTES = 64 << 10, /* of a piece, for one thread at a time */
    USUAL_THREADS = 8,
};

/* Pinned memory for one piece. */
typedef struct Buffer {
    GppBlock block;
    CUevent idle;
} Buffer;

struct GppCudaTransfer {
    GppWorkers *workers;
    int n_threads;
    Buffer buffers[N_BUFFERS];
    unsigned next_buffer;
    Buffer *lent;
};

/* A stretch of the block. */
typedef struct Piece {
    size_t first, end;
} Piece;

/* The CPU's part in moving one piece. */
typedef struct Round {
    const GppCudaCopy *copy;
    bool upload;
    Piece piece;
    uint8_t *staged;
} Round;

GppCudaTransfer *gpp_cuda_transfer_new(int n_threads)
{
    GppCudaTransfer *transfer = g_new0(GppCudaTransfer, 1);
    transfer->n_threads =
        n_threads > 0 ? MIN(n_threads, GPP_MAX_THREADS) : MIN(gpp_usable_cores(), USUAL_THREADS);
    transfer->workers = gpp_workers_new(transfer->n_threads);
    return transfer;
}

void gpp_cuda_transfer_free(GppCudaTransfer *transfer)
{
    gpp_workers_free(transfer->workers);
    for (int i = 0; i < N_BUFFERS; i++) {
        Buffer *buffer = &transfer->buffers[i];
        gpp_cuda_scratch_free(&buffer->block);
        if (buffer->idle)
            GPP_CUDA_CALL_OR_LOG(cuEventDestroy, buffer->idle);
    }
    g_free(transfer);
}

static size_t end_of(const GppCudaRows *rows)
{
    return rows->offset + (rows->n_rows - 1) * rows->pitch + rows->row_bytes;
}

/* `staged` holds the piece. */
static void copy_rows(GppCudaRows rows, Piece piece, uint8_t *staged, bool upload)
{
    if (rows.pitch == rows.row_bytes && rows.stride == (ptrdiff_t)rows.row_bytes) {
        rows.pitch = rows.row_bytes *= rows.n_rows;
        rows.n_rows = 1;
    }
    size_t y = piece.first > rows.offset ? (piece.first - rows.offset) / rows.pitch : 0;
    for (; y < rows.n_rows && rows.offset + y * rows.pitch < piece.end; y++) {
        const size_t row = rows.offset + y * rows.pitch;
        const size_t first = MAX(row, piece.first), end = MIN(row + rows.row_bytes, piece.end);
        if (first >= end)
            continue;
        uint8_t *pageable = rows.data + (ptrdiff_t)y * rows.stride + (first - row);
        uint8_t *pinned = staged + (first - piece.first);
        memcpy(upload ? pinned : pageable, upload ? pageable : pinned, end - first);
    }
}

static void copy_share(void *data, int thread, int task)
{
    const Round *round = data;
    const GppCudaCopy *copy = round->copy;
    const size_t skipped = (size_t)task * SHARE_BYTES, start = round->piece.first + skipped;
    const Piece piece = {start, MIN(start + SHARE_BYTES, round->piece.end)};
    size_t first = 0;
    for (size_t end = copy->n_rows; first < end;) {
        const size_t middle = (first + end) / 2;
        if (end_of(&copy->rows[middle]) <= piece.first)
            first = middle + 1;
        else
            end = middle;
    }
    for (size_t i = first; i < copy->n_rows && copy->rows[i].offset < piece.end; i++)
        copy_rows(copy->rows[i], piece, round->staged + skipped, round->upload);
}

static void copy_piece(GppCudaTransfer *transfer, Round *round)
{
    const size_t size = round->piece.end - round->piece.first;
    const int n_shares = (int)((size + SHARE_BYTES - 1) / SHARE_BYTES);
    /* One share does not repay waking a thread. */
    gpp_workers_run(transfer->workers, MIN(transfer->n_threads, (n_shares + 1) / 2), n_shares,
                    copy_share, round);
}

static Buffer *next_buffer(GppCudaTransfer *transfer)
{
    Buffer *buffer;
    do
        buffer = &transfer->buffers[transfer->next_buffer++ % N_BUFFERS];
    while (buffer == transfer->lent);
    return buffer;
}

static gboolean await_buffer(Buffer *buffer, size_t size, CUstream stream, GError **error)
{
    if (!gpp_cuda_scratch_reserve(&buffer->block, size, true, stream, error))
        return FALSE;
    if (!buffer->idle)
        return GPP_CUDA_CALL(error, cuEventCreate, &buffer->idle, CU_EVENT_DISABLE_TIMING);
    return GPP_CUDA_CALL(error, cuEventSynchronize, buffer->idle);
}

void gpp_cuda_transfer_expect_more(GppCudaTransfer *transfer, bool more)
{
    gpp_workers_expect_more(transfer->workers, more);
}

gboolean gpp_cuda_transfer_lend(GppCudaTransfer *transfer, size_t size, CUstream stream,
                                GppBlock *block, GError **error)
{
    /* Only one buffer ever grows. */
    Buffer *buffer = size > GPP_CUDA_PIECE_BYTES ? &transfer->buffers[0] : next_buffer(transfer);
    if (!await_buffer(buffer, MAX(size, GPP_CUDA_PIECE_BYTES), stream, error))
        return FALSE;
    transfer->lent = buffer;
    *block = buffer->block;
    return TRUE;
}

gboolean gpp_cuda_transfer_end_loan(GppCudaTransfer *transfer, CUstream stream, GError **error)
{
    const Buffer *buffer = g_steal_pointer(&transfer->lent);
    return !buffer || GPP_CUDA_CALL(error, cuEventRecord, buffer->idle, stream);
}

static gboolean move_piece(GppCudaTransfer *transfer, Round *round, CUstream stream, GError **error)
{
    Buffer *buffer = next_buffer(transfer);
    if (!await_buffer(buffer, GPP_CUDA_PIECE_BYTES, stream, error))
        return FALSE;

    round->staged = buffer->block.data;
    const CUdeviceptr device = round->copy->block.handle + round->piece.first;
    const size_t size = round->piece.end - round->piece.first;
    if (round->upload) {
        copy_piece(transfer, round);
        return GPP_CUDA_CALL(error, cuMemcpyHtoDAsync, device, round->staged, size, stream) &&
               GPP_CUDA_CALL(error, cuEventRecord, buffer->idle, stream);
    }
    if (!GPP_CUDA_CALL(error, cuMemcpyDtoHAsync, round->staged, device, size, stream) ||
        !GPP_CUDA_CALL(error, cuStreamSynchronize, stream))
        return FALSE;
    copy_piece(transfer, round);
    return TRUE;
}

static gboolean move(GppCudaTransfer *transfer, const GppCudaCopy *copy, CUstream stream,
                     bool upload, GError **error)
{
    const size_t size = end_of(&copy->rows[copy->n_rows - 1]);
    Round round = {copy, upload, {0, size}, copy->block.data};
    if (round.staged) {
        copy_piece(transfer, &round);
        return TRUE;
    }
    for (size_t first = 0; first < size; first += GPP_CUDA_PIECE_BYTES) {
        round.piece = (Piece){first, MIN(first + GPP_CUDA_PIECE_BYTES, size)};
        if (!move_piece(transfer, &round, stream, error))
            return FALSE;
    }
    return TRUE;
}

gboolean gpp_cuda_upload(GppCudaTransfer *transfer, const GppCudaCopy *copy, CUstream stream,
                         GError **error)
{
    return move(transfer, copy, stream, true, error);
}

gboolean gpp_cuda_upload_bytes(GppCudaTransfer *transfer, const void *data, size_t size,
                               CUdeviceptr to, CUstream stream, GError **error)
{
    const GppCudaRows row = {(uint8_t *)data, .row_bytes = size, .n_rows = 1, .pitch = size};
    const GppCudaCopy copy = {&row, 1, {.space = GPP_SPACE_CUDA, .handle = to, .size = size}};
    return move(transfer, &copy, stream, true, error);
}

gboolean gpp_cuda_download(GppCudaTransfer *transfer, const GppCudaCopy *copy, CUstream stream,
                           GError **error)
{
    return move(transfer, copy, stream, false, error);
}
