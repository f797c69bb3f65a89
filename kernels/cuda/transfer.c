/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "kernels/cuda/transfer.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#include "kernels/cpu/workers.h"

enum {
    PIECE_BYTES = 512 << 10,
    N_BUFFERS = 12,
    USUAL_THREADS = 4,
};

/* Pinned memory for one piece. */
typedef struct Buffer {
    pthread_mutex_t lock;
    GppBlock block;
    CUevent idle;
} Buffer;

struct GppCudaTransfer {
    CUcontext context;
    GppWorkers *workers;
    int n_threads;
    Buffer buffers[N_BUFFERS];
    atomic_uint next_buffer;
};

typedef struct Run {
    GppCudaTransfer *transfer;
    const GppCudaCopy *copy;
    CUstream stream;
    bool upload;
    size_t size;
    _Atomic(GError *) error;
} Run;

/* A stretch of the block. */
typedef struct Piece {
    size_t first, end;
} Piece;

GppCudaTransfer *gpp_cuda_transfer_new(CUcontext context, int n_threads)
{
    GppCudaTransfer *transfer = g_new0(GppCudaTransfer, 1);
    transfer->context = context;
    transfer->workers = gpp_workers_new();
    transfer->n_threads =
        n_threads > 0 ? MIN(n_threads, N_BUFFERS) : MIN(gpp_usable_cores(), USUAL_THREADS);
    for (int i = 0; i < N_BUFFERS; i++)
        pthread_mutex_init(&transfer->buffers[i].lock, NULL);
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
        pthread_mutex_destroy(&buffer->lock);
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

static void copy_piece(const Run *run, Piece piece, uint8_t *staged)
{
    const GppCudaCopy *copy = run->copy;
    size_t first = 0;
    for (size_t end = copy->n_rows; first < end;) {
        const size_t middle = (first + end) / 2;
        if (end_of(&copy->rows[middle]) <= piece.first)
            first = middle + 1;
        else
            end = middle;
    }
    for (size_t i = first; i < copy->n_rows && copy->rows[i].offset < piece.end; i++)
        copy_rows(copy->rows[i], piece, staged, run->upload);
}

static gboolean await_buffer(Buffer *buffer, GError **error)
{
    if (!buffer->block.data && !gpp_cuda_alloc_pinned(PIECE_BYTES, &buffer->block, error))
        return FALSE;
    if (!buffer->idle)
        return GPP_CUDA_CALL(error, cuEventCreate, &buffer->idle, CU_EVENT_DISABLE_TIMING);
    return GPP_CUDA_CALL(error, cuEventSynchronize, buffer->idle);
}

static gboolean move_through(const Run *run, Piece piece, Buffer *buffer, GError **error)
{
    if (!await_buffer(buffer, error))
        return FALSE;

    uint8_t *pinned = buffer->block.data;
    const CUdeviceptr device = run->copy->block.handle + piece.first;
    const size_t size = piece.end - piece.first;
    if (run->upload) {
        copy_piece(run, piece, pinned);
        return GPP_CUDA_CALL(error, cuMemcpyHtoDAsync, device, pinned, size, run->stream) &&
               GPP_CUDA_CALL(error, cuEventRecord, buffer->idle, run->stream);
    }
    if (!GPP_CUDA_CALL(error, cuMemcpyDtoHAsync, pinned, device, size, run->stream) ||
        !GPP_CUDA_CALL(error, cuEventRecord, buffer->idle, run->stream) ||
        !GPP_CUDA_CALL(error, cuEventSynchronize, buffer->idle))
        return FALSE;
    copy_piece(run, piece, pinned);
    return TRUE;
}

static void move_piece(void *data, int thread, int task)
{
    Run *run = data;
    const Piece piece = {(size_t)task * PIECE_BYTES,
                         MIN((size_t)(task + 1) * PIECE_BYTES, run->size)};
    if (run->copy->block.data) {
        copy_piece(run, piece, run->copy->block.data + piece.first);
        return;
    }

    GppCudaTransfer *transfer = run->transfer;
    GError *error = NULL, *none = NULL;
    if (!run->error && gpp_cuda_push(transfer->context, &error)) {
        Buffer *buffer =
            &transfer->buffers[atomic_fetch_add(&transfer->next_buffer, 1) % N_BUFFERS];
        pthread_mutex_lock(&buffer->lock);
        move_through(run, piece, buffer, &error);
        pthread_mutex_unlock(&buffer->lock);
        gpp_cuda_pop();
    }
    if (error && !atomic_compare_exchange_strong(&run->error, &none, error))
        g_error_free(error);
}

static gboolean move(GppCudaTransfer *transfer, const GppCudaCopy *copy, CUstream stream,
                     bool upload, GError **error)
{
    Run run = {transfer, copy, stream, upload, end_of(&copy->rows[copy->n_rows - 1])};
    const int n_pieces = (int)((run.size + PIECE_BYTES - 1) / PIECE_BYTES);
    gpp_workers_run(transfer->workers, transfer->n_threads, n_pieces, move_piece, &run);
    if (!run.error)
        return TRUE;
    g_propagate_error(error, run.error);
    return FALSE;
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
