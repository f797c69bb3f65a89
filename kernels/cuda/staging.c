/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "kernels/cuda/staging.h"

#include "kernels/cuda/pinned.h"

struct GppCudaStaging {
    GppCudaTransfer *transfer;
    bool integrated;
    GppBlock pageable_sources, pinned_sources, target;

    GppCudaNeeds needs;
    GppHostScratch runs; /* GppCudaRows */
    size_t n_runs, staged_bytes, pixel_bytes;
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
    gpp_cuda_scratch_free(&staging->pageable_sources);
    gpp_cuda_scratch_free(&staging->pinned_sources);
    gpp_cuda_scratch_free(&staging->target);
    gpp_cuda_needs_clear(&staging->needs);
    g_free(staging->runs.data);
    g_free(staging);
}

/* Between pageable and device memory, bytes go through pinned memory and over the bus. */
static uint64_t bytes_moved(const GppBlock *staged, size_t bytes)
{
    return staged->data ? bytes : 2 * bytes;
}

static gboolean add_run(GppCudaStaging *staging, GppCudaRows run, GError **error)
{
    if (!gpp_host_scratch_reserve(&staging->runs, (staging->n_runs + 1) * sizeof run, error))
        return FALSE;
    run.offset = staging->staged_bytes;
    ((GppCudaRows *)staging->runs.data)[staging->n_runs++] = run;
    staging->staged_bytes += run.n_rows * run.pitch;
    return TRUE;
}

/* The map of the rows, then the rows. The description's addresses count from the block's start. */
static gboolean lay_out_plane(GppCudaStaging *staging, const GppPlaneNeeds *needs, GError **error)
{
    const GppPlane *plane = needs->plane;
    GppCudaPlane *described = needs->described;
    const size_t map_bytes = needs->n_rows * sizeof *needs->rows;
    const GppCudaRows map = {(uint8_t *)needs->rows, .row_bytes = map_bytes, .n_rows = 1,
                             .pitch = gpp_round_up(map_bytes, GPP_BLOCK_ALIGNMENT)};
    GppCudaRows run = {.stride = plane->stride, .row_bytes = needs->end_byte - needs->first_byte};
    run.pitch = gpp_round_up(run.row_bytes, GPP_CUDA_CHUNK);

    *described = (GppCudaPlane){.origin = staging->staged_bytes + map.pitch - needs->first_byte,
                                .stride = (int64_t)run.pitch,
                                .begin = staging->staged_bytes,
                                .has_row_map = true};
    if (!add_run(staging, map, error))
        return FALSE;

    uint16_t n_staged = 0;
    for (int32_t y = 0; y < needs->n_rows; y++) {
        const int32_t first = y;
        for (; y < needs->n_rows && needs->rows[y]; y++)
            needs->rows[y] = n_staged++;
        run.data = plane->block.data + plane->offset + first * plane->stride + needs->first_byte;
        run.n_rows = y - first;
        if (run.n_rows && !add_run(staging, run, error))
            return FALSE;
    }
    staging->pixel_bytes += n_staged * run.row_bytes;
    described->end = staging->staged_bytes;
    return TRUE;
}

/* A job for the host is waited for anyway, and its kernel can read across the bus while it writes
 * back. Any other must not keep the next from being staged. */
static bool stages_on_host(const GppCudaStaging *staging, const GppJob *job, bool for_host)
{
    /* The copy engine is slow to fetch what the CPU has just written. But of a part that is larger
     * than a buffer, it fetches one piece while the CPU writes the next. */
    const int byte_cost = staging->staged_bytes <= GPP_CUDA_PIECE_BYTES ? 2 : 1;
    return staging->integrated ||
           (for_host && !gpp_cuda_copying_pays(&staging->needs, job, byte_cost));
}

static gboolean find_room(GppCudaStaging *staging, bool on_host, CUstream stream, GppBlock *room,
                          GError **error)
{
    if (on_host)
        return gpp_cuda_transfer_lend(staging->transfer, staging->staged_bytes, stream, room,
                                      error);
    if (!gpp_cuda_scratch_reserve(&staging->pageable_sources, staging->staged_bytes, false, stream,
                                  error))
        return FALSE;
    *room = staging->pageable_sources;
    return TRUE;
}

static gboolean stage_pageable(GppCudaStaging *staging, const GppJob *job, bool for_host,
                               CUstream stream, GppReport *report, GError **error)
{
    const GppCudaNeeds *needs = &staging->needs;
    staging->n_runs = staging->staged_bytes = staging->pixel_bytes = 0;
    for (int i = 0; i < needs->n_planes; i++)
        if (!lay_out_plane(staging, &needs->planes[i], error))
            return FALSE;
    GppCudaCopy copy = {staging->runs.data, staging->n_runs};
    if (!find_room(staging, stages_on_host(staging, job, for_host), stream, &copy.block, error))
        return FALSE;
    for (int i = 0; i < needs->n_planes; i++) {
        GppCudaPlane *described = needs->planes[i].described;
        described->origin += copy.block.handle;
        described->begin += copy.block.handle;
        described->end += copy.block.handle;
    }
    report->input_bytes_copied += bytes_moved(&copy.block, staging->pixel_bytes);
    return gpp_cuda_upload(staging->transfer, &copy, stream, error);
}

gboolean gpp_cuda_stage_sources(GppCudaStaging *staging, const GppJob *job, bool for_host,
                                GppCudaSources *sources, CUstream stream, GppReport *report,
                                GError **error)
{
    GppCudaNeeds *needs = &staging->needs;
    if (!gpp_cuda_needs_gather(needs, job, sources, GPP_SPACE_HOST, error) ||
        (needs->n_planes && !stage_pageable(staging, job, for_host, stream, report, error)))
        return FALSE;
    if (staging->integrated)
        return TRUE;
    return gpp_cuda_needs_gather(needs, job, sources, GPP_SPACE_CUDA, error) &&
           gpp_cuda_route_pinned(needs, job, &staging->pinned_sources, stream, report, error);
}

static int target_planes(const GppJob *job)
{
    return job->target.pixel_elements == 1 ? gpp_order_channels(job->encoding.order) : 1;
}

gboolean gpp_cuda_stage_target(GppCudaStaging *staging, const GppJob *job, GppTarget *staged,
                               CUstream stream, GError **error)
{
    const size_t element = gpp_type_bytes(job->encoding.type);
    *staged = job->target;
    staged->row_stride = element * staged->pixel_elements * staged->width;
    const size_t plane_bytes = staged->row_stride * staged->height;
    staged->slot_stride = plane_bytes * target_planes(job);
    for (int c = 0; c < 3; c++)
        staged->offset[c] = c * (staged->pixel_elements == 1 ? plane_bytes : element);

    if (!gpp_cuda_scratch_reserve(&staging->target, staged->slot_stride * job->n_slots,
                                  staging->integrated, stream, error))
        return FALSE;
    staged->block = staging->target;
    return TRUE;
}

gboolean gpp_cuda_fetch_target(GppCudaStaging *staging, const GppJob *job, const GppTarget *staged,
                               CUstream stream, GppReport *report, GError **error)
{
    const GppTarget *target = &job->target;
    GppCudaRows run = {.stride = (ptrdiff_t)target->row_stride,
                       .row_bytes = staged->row_stride,
                       .n_rows = target->height,
                       .pitch = staged->row_stride};
    staging->n_runs = staging->staged_bytes = 0;
    for (int32_t n = 0; n < job->n_slots; n++) {
        for (int p = 0; p < target_planes(job); p++) {
            run.data = target->block.data + target->offset[p] + n * target->slot_stride;
            if (!add_run(staging, run, error))
                return FALSE;
        }
    }

    if (staging->integrated && !GPP_CUDA_CALL(error, cuStreamSynchronize, stream))
        return FALSE;
    const GppCudaCopy copy = {staging->runs.data, staging->n_runs, staging->target};
    report->output_bytes_copied += bytes_moved(&staging->target, staging->staged_bytes);
    return gpp_cuda_download(staging->transfer, &copy, stream, error);
}
