/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "kernels/cuda/staging.h"

#include <string.h>

#include "kernels/cuda/describe.h"
#include "kernels/footprint.h"

/* Costs count the bytes that the copy engine would move in the same time. The benchmark's
 * cuda-host section shows both ways. */
enum {
    COPY_START_COST = 400 << 10,
    /* Neighbouring tiles of a table read many of the same bytes. */
    TABLE_READ_COST_PERCENT = 160,
    /* So do those of a warp, and a few bytes of a cache line at a time. */
    WARP_READ_COST_PERCENT = 400,
};

/* A plane in host memory, and what the job's slots read of it. */
typedef struct HostPlane {
    const GppPlane *plane;
    GppCudaPlane *described;
    GppFootprint footprint;
    size_t bytes_loaded; /* by the kernels of all slots, so some count more than once */
    int32_t n_rows;
    /* For each row of a pageable plane: whether it is staged, and which staged row it is. */
    uint8_t *marks;
    uint16_t *row_map;
    size_t n_staged_rows;
} HostPlane;

struct GppCudaStaging {
    GppCudaTransfer *transfer;
    bool integrated;
    GppBlock pageable_copies, pinned_copies; /* in device memory */

    HostPlane *planes;
    int n_planes;
    int16_t index_of[GPP_MAX_SLOTS][GPP_MAX_PLANES]; /* by frame and plane; -1: not listed */
    GppHostScratch plane_storage, row_storage;
};

GppCudaStaging *gpp_cuda_staging_new(GppCudaTransfer *transfer, bool integrated)
{
    GppCudaStaging *staging = g_new0(GppCudaStaging, 1);
    staging->transfer = transfer;
    staging->integrated = integrated;
    return staging;
}

void gpp_cuda_staging_free(GppCudaStaging *staging)
{
    gpp_cuda_scratch_free(&staging->pageable_copies);
    gpp_cuda_scratch_free(&staging->pinned_copies);
    g_free(staging->plane_storage.data);
    g_free(staging->row_storage.data);
    g_free(staging);
}

/* Lists the planes that the CPU can read and that lie in `space`. */
static gboolean list_planes(GppCudaStaging *staging, GppCudaSources *sources, GppSpace space,
                            GError **error)
{
    const size_t most = (size_t)sources->n_frames * GPP_MAX_PLANES;
    if (!gpp_host_scratch_reserve(&staging->plane_storage, most * sizeof(HostPlane), error))
        return FALSE;
    staging->planes = staging->plane_storage.data;
    staging->n_planes = 0;

    for (int f = 0; f < sources->n_frames; f++) {
        const GppFrame *frame = sources->frames[f];
        for (int p = 0; p < frame->format->n_planes; p++) {
            const GppPlane *plane = &frame->plane[p];
            const bool listed = plane->block.space == space && plane->block.data;
            staging->index_of[f][p] = (int16_t)(listed ? staging->n_planes : -1);
            if (listed)
                staging->planes[staging->n_planes++] =
                    (HostPlane){plane, &sources->described[f].plane[p],
                                .n_rows = gpp_format_plane_rows(frame->format, p, frame->height)};
        }
    }
    return TRUE;
}

static gboolean clear_row_maps(GppCudaStaging *staging, GError **error)
{
    size_t n_rows = 0;
    for (int i = 0; i < staging->n_planes; i++)
        n_rows += staging->planes[i].n_rows;
    const size_t size = n_rows * (sizeof(uint16_t) + sizeof(uint8_t));
    if (!gpp_host_scratch_reserve(&staging->row_storage, size, error))
        return FALSE;

    uint16_t *row_map = memset(staging->row_storage.data, 0, size);
    uint8_t *marks = (uint8_t *)(row_map + n_rows);
    for (HostPlane *host = staging->planes; host < staging->planes + staging->n_planes; host++) {
        host->row_map = row_map;
        host->marks = marks;
        row_map += host->n_rows;
        marks += host->n_rows;
    }
    return TRUE;
}

static size_t rows_loaded(const GppSlot *slot, int plane, GppFootprint footprint)
{
    const GppAxis *axis = &slot->y[slot->component[0].plane != plane];
    if (!gpp_cuda_skips_rows(slot, axis))
        return gpp_footprint_height(footprint);
    size_t count = slot->rows;
    for (int32_t y = 0; y < slot->rows && slot->filter != GPP_FILTER_NEAREST; y++)
        count += gpp_ramp_tap(axis->ramp, y, axis->n_samples).weight != 0;
    return count;
}

static void add_slots(GppCudaStaging *staging, const GppJob *job, const GppCudaSources *sources)
{
    for (int32_t n = 0; n < job->n_slots; n++) {
        const GppSlot *slot = &job->slots[n];
        for (int p = 0; slot->frame && p < slot->frame->format->n_planes; p++) {
            const int index = staging->index_of[sources->frame_of_slot[n]][p];
            if (index < 0)
                continue;
            HostPlane *host = &staging->planes[index];
            const GppFootprint footprint = gpp_footprint(slot, p);
            gpp_footprint_add(&host->footprint, footprint);
            host->bytes_loaded += rows_loaded(slot, p, footprint) * gpp_footprint_width(footprint);
            if (host->marks)
                gpp_footprint_mark_rows(slot, p, host->marks);
        }
    }
}

/* What the copy engine would copy: from a whole chunk on, so that words stay aligned. */
static GppFootprint aligned_rectangle(const HostPlane *host)
{
    GppFootprint rectangle = host->footprint;
    rectangle.first_byte &= -GPP_CUDA_CHUNK;
    return rectangle;
}

static size_t pitch_of(GppFootprint rectangle)
{
    return gpp_round_up(gpp_footprint_width(rectangle), GPP_CUDA_CHUNK);
}

static size_t rectangle_bytes(const HostPlane *host)
{
    return pitch_of(aligned_rectangle(host)) * gpp_footprint_height(host->footprint);
}

/* Whether a copy to the device that takes `byte_cost` times as long as usual beats reading across
 * the bus. A kernel skips rows, but reads again what slots or tiles have in common. */
static bool copying_pays(const GppCudaStaging *staging, const GppJob *job, int byte_cost)
{
    size_t copying = COPY_START_COST, reading = 0, reading_percent = 100;
    for (int i = 0; i < staging->n_planes; i++) {
        const HostPlane *host = &staging->planes[i];
        /* The copy engine takes neither rows that run upwards nor rows that overlap. */
        if (host->plane->stride < host->footprint.end_byte)
            return false;
        copying += byte_cost * rectangle_bytes(host);
        reading += host->bytes_loaded;
    }
    for (int32_t n = 0; n < job->n_slots; n++)
        if (job->slots[n].filter == GPP_FILTER_WARP)
            reading_percent = WARP_READ_COST_PERCENT;
        else if (job->slots[n].filter == GPP_FILTER_TABLE)
            reading_percent = MAX(reading_percent, TABLE_READ_COST_PERCENT);
    return copying < reading * reading_percent / 100;
}

static const uint8_t *row_start(const HostPlane *host, int32_t row, int32_t byte)
{
    return host->plane->block.data + host->plane->offset + row * host->plane->stride + byte;
}

/* A staged plane is its row map, and then only the rows that have a weight. */
static size_t row_map_bytes(const HostPlane *host)
{
    return gpp_round_up(host->n_rows * sizeof *host->row_map, GPP_BLOCK_ALIGNMENT);
}

static size_t staged_bytes(const HostPlane *host)
{
    return row_map_bytes(host) + host->n_staged_rows * pitch_of(host->footprint);
}

static void number_rows(HostPlane *host)
{
    for (int32_t y = host->footprint.first_row; y < host->footprint.end_row; y++)
        if (host->marks[y])
            host->row_map[y] = (uint16_t)host->n_staged_rows++;
}

static void upload_plane(GppCudaTransfer *transfer, const HostPlane *host, CUdeviceptr room,
                         size_t offset)
{
    const GppFootprint footprint = host->footprint;
    const size_t pitch = pitch_of(footprint), rows = offset + row_map_bytes(host);
    gpp_cuda_upload_add(transfer, offset, host->row_map, host->n_rows * sizeof *host->row_map);
    for (int32_t y = footprint.first_row; y < footprint.end_row; y++)
        if (host->marks[y])
            gpp_cuda_upload_add(transfer, rows + host->row_map[y] * pitch,
                                row_start(host, y, footprint.first_byte),
                                gpp_footprint_width(footprint));
    *host->described = (GppCudaPlane){.origin = room + rows - footprint.first_byte,
                                      .stride = (int64_t)pitch,
                                      .begin = room + offset,
                                      .end = room + offset + staged_bytes(host),
                                      .has_row_map = true};
}

/* A job for the host is waited for anyway, and its kernel can read across the bus while it writes
 * back. Any other must not keep the next from being staged. */
static gboolean find_room(GppCudaStaging *staging, const GppJob *job, size_t size, CUstream stream,
                          GppBlock *room, GError **error)
{
    /* The copy engine is slow to fetch what the CPU has just written. But of a part that is larger
     * than a buffer, it fetches one buffer while the CPU fills the next. */
    const int byte_cost = size <= GPP_CUDA_RING_BUFFER_BYTES ? 2 : 1;
    if (staging->integrated || (job->target.block.data && !copying_pays(staging, job, byte_cost)))
        return gpp_cuda_transfer_take(staging->transfer, size, stream, room, error);
    if (!gpp_cuda_scratch_reserve(&staging->pageable_copies, size, false, stream, error))
        return FALSE;
    *room = staging->pageable_copies;
    return TRUE;
}

static gboolean stage_pageable(GppCudaStaging *staging, const GppJob *job, GppCudaSources *sources,
                               CUstream stream, GppReport *report, GError **error)
{
    if (!clear_row_maps(staging, error))
        return FALSE;
    add_slots(staging, job, sources);
    size_t size = 0;
    for (int i = 0; i < staging->n_planes; i++) {
        number_rows(&staging->planes[i]);
        size += staged_bytes(&staging->planes[i]);
    }
    GppBlock room;
    if (!find_room(staging, job, size, stream, &room, error))
        return FALSE;

    /* To device memory, bytes go through pinned memory and over the bus. */
    const int n_copies = room.data ? 1 : 2;
    size_t offset = 0;
    gpp_cuda_upload_begin(staging->transfer, &room, stream);
    for (int i = 0; i < staging->n_planes; i++) {
        const HostPlane *host = &staging->planes[i];
        upload_plane(staging->transfer, host, room.handle, offset);
        offset += staged_bytes(host);
        report->input_bytes_copied +=
            n_copies * host->n_staged_rows * gpp_footprint_width(host->footprint);
    }
    return gpp_cuda_upload_end(staging->transfer, error);
}

static gboolean copy_rectangle(const HostPlane *host, CUdeviceptr to, CUstream stream,
                               GppReport *report, GError **error)
{
    const GppFootprint rectangle = aligned_rectangle(host);
    const CUDA_MEMCPY2D copy = {
        .srcMemoryType = CU_MEMORYTYPE_HOST,
        .srcHost = row_start(host, rectangle.first_row, rectangle.first_byte),
        .srcPitch = host->plane->stride,
        .dstMemoryType = CU_MEMORYTYPE_DEVICE,
        .dstDevice = to,
        .dstPitch = pitch_of(rectangle),
        .WidthInBytes = gpp_footprint_width(rectangle),
        .Height = gpp_footprint_height(rectangle),
    };
    *host->described = (GppCudaPlane){
        .origin = to - rectangle.first_row * copy.dstPitch - rectangle.first_byte,
        .stride = (int64_t)copy.dstPitch,
        .begin = to,
        .end = to + rectangle_bytes(host),
        .cached = true,
    };
    report->input_bytes_copied += copy.WidthInBytes * copy.Height;
    return GPP_CUDA_CALL(error, cuMemcpy2DAsync, &copy, stream);
}

static gboolean stage_pinned(GppCudaStaging *staging, const GppJob *job, GppCudaSources *sources,
                             CUstream stream, GppReport *report, GError **error)
{
    add_slots(staging, job, sources);
    if (!copying_pays(staging, job, 1))
        return TRUE;
    size_t size = 0;
    for (int i = 0; i < staging->n_planes; i++)
        size += rectangle_bytes(&staging->planes[i]);
    if (!gpp_cuda_scratch_reserve(&staging->pinned_copies, size, false, stream, error))
        return FALSE;

    CUdeviceptr to = staging->pinned_copies.handle;
    for (int i = 0; i < staging->n_planes; i++) {
        if (!copy_rectangle(&staging->planes[i], to, stream, report, error))
            return FALSE;
        to += rectangle_bytes(&staging->planes[i]);
    }
    return TRUE;
}

gboolean gpp_cuda_stage_sources(GppCudaStaging *staging, const GppJob *job, GppCudaSources *sources,
                                CUstream stream, GppReport *report, GError **error)
{
    if (!list_planes(staging, sources, GPP_SPACE_HOST, error) ||
        (staging->n_planes && !stage_pageable(staging, job, sources, stream, report, error)))
        return FALSE;
    if (staging->integrated)
        return TRUE;
    return list_planes(staging, sources, GPP_SPACE_CUDA, error) &&
           (!staging->n_planes || stage_pinned(staging, job, sources, stream, report, error));
}
