/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "kernels/cuda/choose.h"

#include "kernels/plan.h"

enum {
    /* With more to write, the two-tap kernel is bound by memory too, and halving on a canvas gains
     * nothing. */
    MOST_CANVAS_PIXEL_BYTES = 6,
};

static bool is_cached(const GppCudaPlane *plane)
{
    return plane->cached && plane->stride == (int32_t)plane->stride;
}

static uint64_t first_read(const GppSlot *slot, const GppCudaPlane *plane)
{
    return plane->origin + gpp_axis_reads(&slot->x[0], 0, 1).first * slot->component[0].step +
           gpp_axis_reads(&slot->y[0], 0, 1).first * plane->stride;
}

static bool suits_halving(const GppJob *job, const GppSlot *slot, const GppCudaPlane *plane)
{
    if (slot->filter != GPP_FILTER_LINEAR || slot->tone_map ||
        !gpp_cuda_is_packed(slot->frame->format) || !gpp_axis_halves(&slot->x[0], slot->columns) ||
        !gpp_axis_halves(&slot->y[0], slot->rows) || slot->flips.transpose || slot->flips.flip_x ||
        !is_cached(plane) || job->target.block.data)
        return false;

    /* The kernel reads whole pairs of words. */
    const uint64_t top = first_read(slot, plane),
                   bottom = top + (2 * slot->rows - 1) * plane->stride;
    const uint64_t end = MAX(top, bottom) + 2 * slot->columns * slot->component[0].step;
    return (MIN(top, bottom) & -sizeof(uint64_t)) >= plane->begin &&
           gpp_round_up(end, sizeof(uint64_t)) <= plane->end;
}

static bool runs_are_aligned(const GppJob *job, const GppSlot *slot, const GppCudaPlane *plane)
{
    const GppTarget *target = &job->target;
    const size_t element = gpp_type_bytes(job->encoding.type);
    const int n_planes = target->pixel_elements == 1 ? gpp_order_channels(job->encoding.order) : 1;
    uint64_t writes = target->row_stride | target->slot_stride | slot->place.x * element;
    for (int p = 0; p < n_planes; p++)
        writes |= target->block.handle + target->offset[p];
    return (first_read(slot, plane) | plane->stride) % sizeof(uint64_t) == 0 &&
           writes % (GPP_CUDA_PIXEL_RUN * element) == 0 && slot->columns % GPP_CUDA_PIXEL_RUN == 0;
}

static GppCudaReader choose_reader(const GppSlot *slot, const GppCudaFrame *frame)
{
    const GppFormat *format = slot->frame->format;
    uint64_t addresses = 0;
    for (int p = 0; p < format->n_planes; p++) {
        const GppCudaPlane *plane = &frame->plane[p];
        if (plane->texel_bytes || plane->stride != (int32_t)plane->stride || slot->window.factor)
            return GPP_CUDA_READ_ANYTHING;
        addresses |= plane->origin | plane->stride;
    }
    if (format->bits > 8)
        return addresses % 2 ? GPP_CUDA_READ_ANYTHING : GPP_CUDA_READ_WORDS;

    const GppCudaPlane *first = &frame->plane[0], *second = &frame->plane[1];
    if (gpp_cuda_is_packed(format) && (first->stride | first->begin | first->end) % 4 == 0)
        return GPP_CUDA_READ_PACKED;
    if (format->family == GPP_FAMILY_YUV && format->n_planes == 2 &&
        (second->origin | second->stride) % 2 == 0)
        return GPP_CUDA_READ_SEMI_PLANAR;
    return GPP_CUDA_READ_BYTES;
}

static bool is_interleaved(GppCudaReader reader)
{
    return reader == GPP_CUDA_READ_PACKED || reader == GPP_CUDA_READ_SEMI_PLANAR;
}

static bool all_planes_are_cached(const GppFormat *format, const GppCudaFrame *frame)
{
    for (int p = 0; p < format->n_planes; p++)
        if (!is_cached(&frame->plane[p]))
            return false;
    return true;
}

/* The cached kernels start sooner, and leave the host little to do for each slot. The shared one
 * does less work, which counts in a batch of whole frames: those slots are uploaded only once. */
static GppCudaKernel choose_two_tap(const GppJob *job, bool has_regions, const GppSlot *slot,
                                    const GppCudaFrame *frame, GppCudaReader reader)
{
    const GppFormat *format = slot->frame->format;
    if (!has_regions && suits_halving(job, slot, &frame->plane[0])) {
        if (runs_are_aligned(job, slot, &frame->plane[0]))
            return GPP_CUDA_HALVING;
        if (gpp_type_bytes(job->encoding.type) * gpp_order_channels(job->encoding.order) <=
            MOST_CANVAS_PIXEL_BYTES)
            return GPP_CUDA_UNALIGNED_HALVING;
    }
    /* They would read grey three times, and RGB with an odd stride byte by byte. */
    const bool wasteful = format->family == GPP_FAMILY_GRAY ||
                          (gpp_cuda_is_packed(format) && reader != GPP_CUDA_READ_PACKED);
    if (reader == GPP_CUDA_READ_ANYTHING || !all_planes_are_cached(format, frame) ||
        (!has_regions && (job->n_slots > 1 || wasteful)))
        return GPP_CUDA_TWO_TAP;
    return is_interleaved(reader) && !slot->tone_map ? GPP_CUDA_CACHED_INTERLEAVED
                                                     : GPP_CUDA_CACHED_COMPONENTS;
}

static GppCudaKernel choose_table(const GppFormat *format)
{
    return format->family == GPP_FAMILY_YUV && format->n_planes > 1 ? GPP_CUDA_PLANAR_TABLE
                                                                    : GPP_CUDA_TABLE;
}

static GppCudaKernel choose_warp(const GppSlot *slot, GppCudaReader reader)
{
    const bool is_plain = is_interleaved(reader) && !slot->tone_map && slot->warp.samples == 1 &&
                          slot->warp.filter != GPP_WARP_BICUBIC;
    return is_plain ? GPP_CUDA_PLAIN_WARP : GPP_CUDA_WARP;
}

static GppCudaKernel choose_composed(const GppSlot *slot)
{
    return slot->filter == GPP_FILTER_WARP    ? GPP_CUDA_COMPOSED_WARP
           : slot->filter == GPP_FILTER_TABLE ? GPP_CUDA_COMPOSED_TABLE
                                              : GPP_CUDA_COMPOSED_TWO_TAP;
}

static GppCudaChoice choose(const GppJob *job, bool has_regions, const GppSlot *slot,
                            const GppCudaFrame *frame)
{
    const GppCudaReader reader = choose_reader(slot, frame);
    if (gpp_job_is_composed(job))
        return (GppCudaChoice){choose_composed(slot), reader};
    if (slot->filter == GPP_FILTER_WARP)
        return (GppCudaChoice){choose_warp(slot, reader), reader};
    if (slot->filter == GPP_FILTER_TABLE)
        return (GppCudaChoice){choose_table(slot->frame->format), reader};
    return (GppCudaChoice){choose_two_tap(job, has_regions, slot, frame, reader), reader};
}

/* Among regions, a choice depends on nothing else. */
static bool are_read_alike(const GppSlot *a, const GppSlot *b)
{
    return a->frame == b->frame && a->filter == b->filter && a->tone_map == b->tone_map &&
           a->window.factor == b->window.factor && a->warp.filter == b->warp.filter &&
           a->warp.samples == b->warp.samples;
}

void gpp_cuda_choose_kernels(const GppJob *job, const GppCudaSources *sources,
                             GppCudaChoice *choices)
{
    /* Slots share a frame, or some are left empty. */
    const bool has_regions = job->n_slots > sources->n_frames;
    int32_t first = 0;
    while (first < job->n_slots - 1 && !job->slots[first].frame)
        first++;

    choices[first] =
        (GppCudaChoice){gpp_job_is_composed(job) ? GPP_CUDA_COMPOSED_TWO_TAP : GPP_CUDA_TWO_TAP};
    for (int32_t n = first; n < job->n_slots; n++) {
        const GppSlot *slot = &job->slots[n];
        if (!slot->frame)
            choices[n] = choices[first];
        else if (has_regions && n && are_read_alike(slot - 1, slot))
            choices[n] = choices[n - 1];
        else
            choices[n] =
                choose(job, has_regions, slot, &sources->described[sources->frame_of_slot[n]]);
    }
    for (int32_t n = 0; n < first; n++)
        choices[n] = choices[first];
}
