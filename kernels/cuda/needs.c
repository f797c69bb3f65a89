/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "kernels/cuda/needs.h"

#include <string.h>

#include "kernels/cuda/describe.h"
#include "kernels/cuda/layout.h"

/* For each plane of each frame, its place in the list, or -1. */
typedef int16_t Places[GPP_MAX_SLOTS][GPP_MAX_PLANES];

static gboolean list_planes(GppCudaNeeds *needs, GppCudaSources *sources, GppSpace space,
                            Places places, GError **error)
{
    const size_t most = (size_t)sources->n_frames * GPP_MAX_PLANES;
    if (!gpp_host_scratch_reserve(&needs->plane_storage, most * sizeof(GppPlaneNeeds), error))
        return FALSE;
    needs->planes = needs->plane_storage.data;
    needs->n_planes = 0;

    for (int f = 0; f < sources->n_frames; f++) {
        const GppFrame *frame = sources->frames[f];
        for (int p = 0; p < frame->format->n_planes; p++) {
            const GppPlane *plane = &frame->plane[p];
            places[f][p] = -1;
            if (plane->block.space != space || !plane->block.data)
                continue;
            places[f][p] = (int16_t)needs->n_planes;
            needs->planes[needs->n_planes++] = (GppPlaneNeeds){
                .plane = plane,
                .described = &sources->described[f].plane[p],
                .first_byte = INT32_MAX,
                .first_row = INT32_MAX,
                .n_rows = gpp_format_plane_rows(frame->format, p, frame->height),
            };
        }
    }
    return TRUE;
}

static gboolean clear_rows(GppCudaNeeds *needs, GError **error)
{
    size_t n_rows = 0;
    for (int i = 0; i < needs->n_planes; i++)
        n_rows += needs->planes[i].n_rows;
    if (!gpp_host_scratch_reserve(&needs->row_storage, n_rows * sizeof(uint16_t), error))
        return FALSE;

    uint16_t *rows = memset(needs->row_storage.data, 0, n_rows * sizeof *rows);
    for (int i = 0; i < needs->n_planes; i++) {
        needs->planes[i].rows = rows;
        rows += needs->planes[i].n_rows;
    }
    return TRUE;
}

/* Returns how many there are. */
static size_t mark_weighted_rows(const GppSlot *slot, const GppAxis *axis, uint16_t *rows)
{
    size_t count = 0;
    for (int32_t y = 0; y < slot->rows; y++) {
        const GppTap tap = gpp_ramp_tap(axis->ramp, y, axis->n_samples);
        const int next = tap.weight && slot->filter != GPP_FILTER_NEAREST;
        rows[axis->first + tap.index] = rows[axis->first + tap.index + next] = true;
        count += 1 + next;
    }
    return count;
}

static void add_slot(GppPlaneNeeds *needs, const GppSlot *slot, int plane)
{
    const GppAxis *axis = &slot->y[slot->component[0].plane != plane];
    const GppSpan bytes = gpp_cuda_plane_bytes(slot, plane, 0, slot->columns);
    const GppSpan rows = gpp_axis_reads(axis, 0, slot->rows);
    needs->first_byte = MIN(needs->first_byte, bytes.first);
    needs->end_byte = MAX(needs->end_byte, bytes.first + bytes.count);
    needs->first_row = MIN(needs->first_row, rows.first);
    needs->end_row = MAX(needs->end_row, rows.first + rows.count);

    size_t n_rows = rows.count;
    if (gpp_cuda_skips_rows(slot, axis))
        n_rows = mark_weighted_rows(slot, axis, needs->rows);
    else
        memset(needs->rows + rows.first, true, n_rows * sizeof *needs->rows);
    needs->bytes_read += n_rows * bytes.count;
}

gboolean gpp_cuda_needs_gather(GppCudaNeeds *needs, const GppJob *job, GppCudaSources *sources,
                               GppSpace space, GError **error)
{
    Places places;
    if (!list_planes(needs, sources, space, places, error))
        return FALSE;
    if (!needs->n_planes)
        return TRUE;
    if (!clear_rows(needs, error))
        return FALSE;

    for (int32_t n = 0; n < job->n_slots; n++) {
        const GppSlot *slot = &job->slots[n];
        const int16_t *place = places[sources->frame_of_slot[n]];
        for (int p = 0; slot->frame && p < slot->frame->format->n_planes; p++)
            if (place[p] >= 0)
                add_slot(&needs->planes[place[p]], slot, p);
    }
    return TRUE;
}

void gpp_cuda_needs_clear(GppCudaNeeds *needs)
{
    g_free(needs->plane_storage.data);
    g_free(needs->row_storage.data);
}
