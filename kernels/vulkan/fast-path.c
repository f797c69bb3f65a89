/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "kernels/vulkan/fast-path.h"

#include <string.h>

enum {
    /* Longer filters crowd the registers, or have most rows filtered by two workgroups. */
    MAX_TAPS_ACROSS = 36,
    MAX_TAPS_DOWN = 30,
    MAX_TILE_ROWS = 64,
    LEAST_COMPOSED_ROWS = 12, /* where fewer fit, two passes are faster */
    /* Vulkan promises only half of these, but nearly every device has them. */
    LARGE_WORKGROUP = 256,
    LARGE_SHARED_BYTES = 32 << 10,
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
    return slot->filter == GPP_FILTER_LINEAR && !slot->flips.flip_x &&
           gpp_axis_halves(&slot->x[0], slot->columns) &&
           gpp_axis_halves(&slot->y[0], slot->rows) && !gpp_job_is_composed(work->job) &&
           target_suits_runs(work);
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

/* Only two passes can split taps among bindings. Where pairs are loaded, the last must exist. */
static bool suits_windows(const GppVulkanWork *work, const GppVulkanPlane *plane, bool pairs)
{
    const size_t end =
        gpp_vulkan_round_up(gpp_vulkan_plane_range(plane).end, pairs ? PAIR_BYTES : 1);
    return plane->buffer && end <= plane->buffer->size &&
           plane->buffer->size <= work->tuning->binding_bytes &&
           !gpp_vulkan_may_cross_bus(work->device, plane->buffer);
}

/* Crops may change with every frame, and each length of filter would be compiled anew. */
static bool is_whole_frame(const GppSlot *slot)
{
    return slot->x[0].n_samples == slot->frame->width &&
           slot->y[0].n_samples == slot->frame->height;
}

static bool suits_one_pass(const GppVulkanWork *work, const GppSlot *slot,
                           const GppVulkanSource *source, GppVulkanVariant class)
{
    if (slot->filter != GPP_FILTER_TABLE || !is_whole_frame(slot) || class.windowed_bytes == 1 ||
        gpp_vulkan_may_cross_bus(work->device, work->target->written))
        return false;
    for (int group = 0; group < 2; group++)
        if (slot->x[group].table->taps > MAX_TAPS_ACROSS ||
            slot->y[group].table->taps > MAX_TAPS_DOWN ||
            gpp_vulkan_table_is_sparse(slot->y[group].table))
            return false;
    for (int p = 0; p < slot->frame->format->n_planes; p++)
        if (!suits_windows(work, &source->plane[p], slot->component[0].step > 1))
            return false;
    return true;
}

/* A wider tile wastes less of each line of the cache, and a longer strip filters fewer rows twice.
 * But both take shared memory, and so leave room for fewer workgroups. */
static void shape_tile(const GppVulkanWork *work, GppVulkanVariant *class)
{
    const VkPhysicalDeviceLimits *limits = &work->device->properties.limits;
    const bool large = MIN(limits->maxComputeWorkGroupInvocations,
                           limits->maxComputeWorkGroupSize[0]) >= LARGE_WORKGROUP &&
                       limits->maxComputeSharedMemorySize >= LARGE_SHARED_BYTES;
    class->invocations = large ? LARGE_WORKGROUP : GPP_VULKAN_GROUP_SIZE;
    if (gpp_job_is_composed(work->job)) {
        /* The tile's samples share the memory. */
        class->columns = 32;
        class->strip_rows = 60;
    } else {
        class->columns = large ? 16 : 8;
        class->strip_rows = large && class->loader != GPP_VULKAN_LOADER_PACKED ? 240 : 160;
    }
}

static GppVulkanVariant fast_variant(const GppVulkanWork *work, int n)
{
    const GppJob *job = work->job;
    const GppSlot *slot = &job->slots[n];
    const GppVulkanSource *source = gpp_vulkan_source_of(work->sources, n);
    GppVulkanVariant class = gpp_vulkan_slot_class(slot, source);
    if (class.transposed)
        return (GppVulkanVariant){0};
    if (class.loader == GPP_VULKAN_LOADER_PACKED && !class.maps_tones && can_halve(work, slot))
        return (GppVulkanVariant){
            .pass = GPP_VULKAN_PASS_HALVING,
            .rows = GPP_VULKAN_PIXEL_RUN, /* so that a tile is as wide as in the other passes */
            .addresses = class.addresses,
            .loader = class.loader,
            .first_step = class.first_step,
            .interleaved = job->target.pixel_elements == 3,
            .keeps_levels = keeps_levels(&job->encoding),
        };
    if (!suits_one_pass(work, slot, source, class))
        return (GppVulkanVariant){0};

    class.pass = GPP_VULKAN_PASS_BOTH;
    class.rows = 1;
    shape_tile(work, &class);
    class.first_step = slot->component[0].step;
    class.other_step = slot->component[1].step;
    class.clamps = slot->clamp_between_passes;
    if (class.loader == GPP_VULKAN_LOADER_PAIRS)
        class.pair_gap = 1; /* this loader puts them in order afterwards */
    else if (class.loader != GPP_VULKAN_LOADER_PACKED &&
             slot->component[1].plane == slot->component[2].plane)
        class.pair_gap = (int16_t)(slot->component[2].offset - slot->component[1].offset);
    for (int group = 0; group < 2; group++) {
        class.taps_across[group] = slot->x[group].table->taps;
        class.bits_across[group] = slot->x[group].table->bits;
        class.taps_down[group] = slot->y[group].table->taps;
    }
    return class;
}

/* The rows of the strip that a tile needs, if it begins at row `first` of the picture. */
static int32_t count_strip_rows(const GppSlot *slot, int32_t first, int tile_rows)
{
    int32_t n_rows = 0;
    for (int group = 0; group < 2; group++) {
        const GppTable *table = slot->y[group].table;
        const int32_t last = MIN(first + tile_rows, table->count) - 1;
        n_rows += table->start[last] - table->start[first] + table->taps;
    }
    return n_rows;
}

/* The most whose source rows fit into the strip, wherever in the picture they begin. */
static int choose_tile_rows(const GppJob *job, int strip_rows)
{
    int rows = MAX_TILE_ROWS;
    const GppSlot *fitted = NULL;
    for (const GppSlot *slot = job->slots; slot < job->slots + job->n_slots; slot++) {
        if (!slot->frame || (fitted && slot->y[0].table == fitted->y[0].table &&
                             slot->y[1].table == fitted->y[1].table))
            continue;
        fitted = slot;
        for (int32_t first = 0; first < slot->rows; first++)
            while (count_strip_rows(slot, first, rows) > strip_rows)
                rows--;
    }
    return rows;
}

GppVulkanFastPath gpp_vulkan_find_fast_path(const GppVulkanWork *work)
{
    GppVulkanVariant common = {0};
    for (int n = 0; work->tuning->fast_shaders && n < work->job->n_slots; n++) {
        if (!work->job->slots[n].frame)
            continue;
        const GppVulkanVariant own = fast_variant(work, n);
        if (!own.rows || (common.rows && memcmp(&own, &common, sizeof own) != 0))
            return (GppVulkanFastPath){0};
        common = own;
    }
    const int rows = common.strip_rows ? choose_tile_rows(work->job, common.strip_rows) : 0;
    if (gpp_job_is_composed(work->job) && rows < LEAST_COMPOSED_ROWS)
        return (GppVulkanFastPath){0};
    return (GppVulkanFastPath){common, rows};
}
