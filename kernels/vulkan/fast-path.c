/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "kernels/vulkan/fast-path.h"

#include <string.h>

enum {
    /* Longer filters crowd the registers, or have most rows filtered by two workgroups. */
    MAX_TAPS_ACROSS = 36,
    MAX_TAPS_DOWN = 30,
    MAX_ONE_PASS_ROWS = 64,
    PAIR_BYTES = 8,
};

/* A run must be whole vectors in every plane at once. */
static bool target_suits_runs(const GppVulkanWork *work)
{
    const GppTarget *target = &work->job->target;
    if (target->pixel_elements == 4) {
        const size_t start = gpp_vulkan_written_offset(work->target, target->offset[0]);
        return (start | target->row_stride | target->slot_stride) % sizeof(uint32_t) == 0;
    }
    const size_t vector_bytes = GPP_VULKAN_PIXEL_RUN * gpp_vulkan_pixel_bytes(work->job);
    for (int p = 1; p < gpp_vulkan_target_planes(work->job); p++)
        if ((target->offset[p] - target->offset[0]) % vector_bytes)
            return false;
    return true;
}

static bool can_halve(const GppVulkanWork *work, const GppSlot *slot)
{
    return slot->filter == GPP_FILTER_LINEAR && !slot->turn.flip_x &&
           gpp_axis_halves(&slot->x[0], slot->columns) &&
           gpp_axis_halves(&slot->y[0], slot->rows) && target_suits_runs(work);
}

static bool keeps_levels(const GppEncoding *encoding)
{
    for (int c = 0; c < gpp_order_channels(encoding->order); c++) {
        const GppQuantizer quantizer = encoding->quantizer[c];
        const int64_t level = INT64_C(1) << quantizer.shift;
        if (quantizer.multiplier * (INT64_C(1) << GPP_SAMPLE_BITS) != level ||
            quantizer.offset != level / 2)
            return false;
    }
    return encoding->type == GPP_TYPE_UINT8;
}

/* The short rows of a strip waste most of each transfer. */
static bool may_cross_bus(const GppVulkanDevice *device, const GppVulkanBuffer *buffer)
{
    return (buffer->data || buffer->imported) && !gpp_vulkan_has_unified_memory(device);
}

/* The last pair of words must exist, and only two passes can split taps among bindings. */
static bool can_bind_pairs(const GppVulkanWork *work, const GppVulkanPlane *plane)
{
    const size_t end = gpp_vulkan_round_up(gpp_vulkan_plane_range(plane).end, PAIR_BYTES);
    return end <= plane->buffer->size && plane->buffer->size <= work->tuning->binding_bytes;
}

/* Crops may change with every frame, and each length of filter would be compiled anew. */
static bool is_whole_frame(const GppSlot *slot)
{
    return slot->x[0].n_samples == slot->frame->width &&
           slot->y[0].n_samples == slot->frame->height;
}

static bool suits_one_pass(const GppVulkanWork *work, const GppSlot *slot,
                           const GppVulkanPlane *plane)
{
    return slot->filter == GPP_FILTER_TABLE && is_whole_frame(slot) &&
           slot->x[0].table->taps <= MAX_TAPS_ACROSS && slot->y[0].table->taps <= MAX_TAPS_DOWN &&
           !gpp_vulkan_table_is_sparse(slot->y[0].table) && !gpp_vulkan_unit_bytes(work->job) &&
           can_bind_pairs(work, plane) && !may_cross_bus(work->device, plane->buffer) &&
           !may_cross_bus(work->device, work->target->written);
}

/* The most rows, up to `rows`, whose taps fit shared memory wherever they begin. */
static int fit_strip(const GppTable *table, int rows)
{
    const int32_t room = GPP_VULKAN_STRIP_ROWS - table->taps;
    for (int32_t i = 0; i < table->count; i++)
        while (table->start[MIN(i + rows, table->count) - 1] - table->start[i] > room)
            rows--;
    return rows;
}

static GppVulkanVariant fast_path_of(const GppVulkanWork *work, int n)
{
    const GppJob *job = work->job;
    const GppSlot *slot = &job->slots[n];
    const GppVulkanSource *source = gpp_vulkan_source_of(work->sources, n);
    const GppVulkanVariant class = gpp_vulkan_slot_class(slot, source);
    if (class.loader != GPP_VULKAN_LOADER_PACKED || class.transposed || class.maps_tones)
        return (GppVulkanVariant){0};
    if (can_halve(work, slot))
        return (GppVulkanVariant){
            .pass = GPP_VULKAN_PASS_HALVING,
            .rows =
                GPP_VULKAN_PIXEL_RUN, /* so that a row group is as wide as in the other passes */
            .loader = class.loader,
            .interleaved = job->target.pixel_elements == 3,
            .keeps_levels = keeps_levels(&job->encoding),
        };
    if (suits_one_pass(work, slot, &source->plane[0]))
        return (GppVulkanVariant){
            .pass = GPP_VULKAN_PASS_BOTH,
            .rows = MAX_ONE_PASS_ROWS,
            .loader = class.loader,
            .taps_across = slot->x[0].table->taps,
            .taps_down = slot->y[0].table->taps,
            .clamps = slot->clamp_between_passes,
        };
    return (GppVulkanVariant){0};
}

static int choose_one_pass_rows(const GppJob *job)
{
    int rows = MAX_ONE_PASS_ROWS;
    const GppTable *fitted = NULL;
    for (int n = 0; n < job->n_slots; n++) {
        if (job->slots[n].frame && job->slots[n].y[0].table != fitted) {
            fitted = job->slots[n].y[0].table;
            rows = fit_strip(fitted, rows);
        }
    }
    return rows;
}

GppVulkanVariant gpp_vulkan_find_fast_path(const GppVulkanWork *work)
{
    GppVulkanVariant common = {0};
    for (int n = 0; work->tuning->fast_shaders && n < work->job->n_slots; n++) {
        if (!work->job->slots[n].frame)
            continue;
        const GppVulkanVariant own = fast_path_of(work, n);
        if (!own.rows || (common.rows && memcmp(&own, &common, sizeof own) != 0))
            return (GppVulkanVariant){0};
        common = own;
    }
    if (common.pass == GPP_VULKAN_PASS_BOTH)
        common.rows = choose_one_pass_rows(work->job);
    return common;
}
