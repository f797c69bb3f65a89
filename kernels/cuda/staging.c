/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "kernels/cuda/staging.h"

#include <string.h>

#include "kernels/cuda/describe.h"
#include "kernels/cuda/tiling.h"

/* What the slots read of one pageable plane. */
typedef struct Needs {
    int32_t first_byte, end_byte;
    int32_t n_rows; /* of the plane; 0 if it is not pageable */
    uint16_t *rows; /* first whether each is read, then where it is staged */
} Needs;

struct GppCudaStaging {
    GppCudaTransfer *transfer;
    bool integrated;
    GppBlock sources, target;

    Needs needs[GPP_MAX_SLOTS][GPP_MAX_PLANES];
    GppHostScratch row_maps;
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
    gpp_cuda_scratch_free(&staging->sources);
    gpp_cuda_scratch_free(&staging->target);
    g_free(staging->row_maps.data);
    g_free(staging->runs.data);
    g_free(staging);
}

/* To a discrete GPU, bytes go through pinned memory and then over the bus. */
static uint64_t bytes_moved(const GppCudaStaging *staging, size_t bytes)
{
    return staging->integrated ? bytes : 2 * bytes;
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

/* Returns how many rows the pageable planes have in all. */
static size_t reset_needs(GppCudaStaging *staging, const GppCudaSources *sources)
{
    size_t total = 0;
    for (int f = 0; f < sources->n_frames; f++) {
        const GppFrame *frame = sources->frames[f];
        for (int p = 0; p < GPP_MAX_PLANES; p++) {
            const bool pageable =
                p < frame->format->n_planes && frame->plane[p].block.space == GPP_SPACE_HOST;
            const int n_rows =
                pageable ? gpp_format_plane_rows(frame->format, p, frame->height) : 0;
            staging->needs[f][p] = (Needs){.first_byte = INT32_MAX, .n_rows = n_rows};
            total += n_rows;
        }
    }
    return total;
}

static void add_needs(const GppSlot *slot, int plane, Needs *needs)
{
    const GppSpan bytes = gpp_cuda_plane_bytes(slot, plane, 0, slot->columns);
    needs->first_byte = MIN(needs->first_byte, bytes.first);
    needs->end_byte = MAX(needs->end_byte, bytes.first + bytes.count);

    const GppAxis *axis = gpp_cuda_plane_y_axis(slot, plane);
    if (!gpp_cuda_skips_rows(slot, axis)) {
        const GppSpan rows = gpp_axis_reads(axis, 0, slot->rows);
        memset(needs->rows + rows.first, 1, rows.count * sizeof *needs->rows);
        return;
    }
    for (int32_t y = 0; y < slot->rows; y++) {
        const GppTap tap = gpp_ramp_tap(axis->ramp, y, axis->n_samples);
        needs->rows[axis->first + tap.index] = true;
        if (tap.weight && slot->filter != GPP_FILTER_NEAREST)
            needs->rows[axis->first + tap.index + 1] = true;
    }
}

static void gather_needs(GppCudaStaging *staging, const GppJob *job, const GppCudaSources *sources)
{
    uint16_t *rows = staging->row_maps.data;
    for (int f = 0; f < sources->n_frames; f++) {
        for (int p = 0; p < GPP_MAX_PLANES; p++) {
            Needs *needs = &staging->needs[f][p];
            needs->rows = memset(rows, 0, needs->n_rows * sizeof *rows);
            rows += needs->n_rows;
        }
    }
    for (int32_t n = 0; n < job->n_slots; n++) {
        Needs *needs = staging->needs[sources->frame_of_slot[n]];
        for (int p = 0; job->slots[n].frame && p < GPP_MAX_PLANES; p++)
            if (needs[p].n_rows)
                add_needs(&job->slots[n], p, &needs[p]);
    }
}

/* The map of the rows, then the rows. The description's addresses count from the block's start. */
static gboolean lay_out_plane(GppCudaStaging *staging, const GppPlane *plane, Needs *needs,
                              GppCudaPlane *described, GError **error)
{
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

static gboolean lay_out_sources(GppCudaStaging *staging, GppCudaSources *sources, GError **error)
{
    staging->n_runs = staging->staged_bytes = staging->pixel_bytes = 0;
    for (int f = 0; f < sources->n_frames; f++)
        for (int p = 0; p < GPP_MAX_PLANES; p++)
            if (staging->needs[f][p].n_rows &&
                !lay_out_plane(staging, &sources->frames[f]->plane[p], &staging->needs[f][p],
                               &sources->described[f].plane[p], error))
                return FALSE;
    return TRUE;
}

static void relocate_sources(const GppCudaStaging *staging, GppCudaSources *sources)
{
    for (int f = 0; f < sources->n_frames; f++) {
        for (int p = 0; p < GPP_MAX_PLANES; p++) {
            GppCudaPlane *plane = &sources->described[f].plane[p];
            if (!staging->needs[f][p].n_rows)
                continue;
            plane->origin += staging->sources.handle;
            plane->begin += staging->sources.handle;
            plane->end += staging->sources.handle;
        }
    }
}

gboolean gpp_cuda_stage_sources(GppCudaStaging *staging, const GppJob *job, GppCudaSources *sources,
                                CUstream stream, GppReport *report, GError **error)
{
    const size_t n_rows = reset_needs(staging, sources);
    if (!n_rows)
        return TRUE;
    if (!gpp_host_scratch_reserve(&staging->row_maps, n_rows * sizeof(uint16_t), error))
        return FALSE;
    gather_needs(staging, job, sources);
    if (!lay_out_sources(staging, sources, error) ||
        !gpp_cuda_scratch_reserve(&staging->sources, staging->staged_bytes, staging->integrated,
                                  stream, error))
        return FALSE;
    relocate_sources(staging, sources);

    /* The job before may still be reading what the CPU is about to overwrite. */
    if (staging->integrated && !GPP_CUDA_CALL(error, cuStreamSynchronize, stream))
        return FALSE;
    const GppCudaCopy copy = {staging->runs.data, staging->n_runs, staging->sources};
    report->input_bytes_copied += bytes_moved(staging, staging->pixel_bytes);
    return gpp_cuda_upload(staging->transfer, &copy, stream, error);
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
    report->output_bytes_copied += bytes_moved(staging, staging->staged_bytes);
    return gpp_cuda_download(staging->transfer, &copy, stream, error);
}
