/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "kernels/vulkan/schedule.h"

#include <string.h>

#include "kernels/vulkan/shortcut.h"

enum {
    SCRATCH_PER_SLOT = 4 << 20,
    MAX_SCRATCH = 64 << 20,
    FAST_ROWS = 4,
    MAX_HALVING_BANDS = 2,
    FEW_GROUPS = 512,
    ENOUGH_GROUPS = 2048, /* to fill the largest GPU */

    /* No device asks for more, for uniform or for storage buffers. */
    BINDING_ALIGNMENT = 256,
};

/* A dispatch that still takes pieces. */
typedef struct Batch {
    GppVulkanDispatch dispatch;
    GArray *pieces;
} Batch;

typedef struct Planner {
    GppVulkanSchedule *schedule;
    const GppVulkanWork *work;
    Batch filter, output; /* the horizontal pass, if there is one, and the pass that writes */
    size_t scratch_used, scratch_limit;
    GppVulkanVariant shortcut;
    int bands;

    int slot_index;
    const GppSlot *slot;
} Planner;

/* What a piece needs to have bound, for each component or each plane of the target. */
typedef struct Need {
    const GppVulkanBuffer *buffer; /* NULL: nothing */
    GppVulkanRange range;
} Need;

void gpp_vulkan_schedule_init(GppVulkanSchedule *schedule)
{
    schedule->dispatches = g_array_new(FALSE, FALSE, sizeof(GppVulkanDispatch));
    schedule->pieces = g_byte_array_new();
    for (size_t i = 0; i < G_N_ELEMENTS(schedule->open_pieces); i++)
        schedule->open_pieces[i] = g_array_new(FALSE, FALSE, sizeof(GppVulkanPiece));
}

void gpp_vulkan_schedule_clear(GppVulkanSchedule *schedule)
{
    g_array_unref(schedule->dispatches);
    g_byte_array_unref(schedule->pieces);
    for (size_t i = 0; i < G_N_ELEMENTS(schedule->open_pieces); i++)
        g_array_unref(schedule->open_pieces[i]);
}

static VkDescriptorBufferInfo window_for(const Planner *planner, Need need)
{
    const VkDeviceSize limit = planner->work->tuning->binding_bytes, size = need.buffer->size;
    const VkDeviceSize offset =
        size <= limit ? 0 : need.range.first / BINDING_ALIGNMENT * BINDING_ALIGNMENT;
    return (VkDescriptorBufferInfo){need.buffer->handle, offset, MIN(size - offset, limit) / 4 * 4};
}

static bool covers(VkDescriptorBufferInfo window, Need need)
{
    return window.buffer == need.buffer->handle && (int64_t)window.offset <= need.range.first &&
           need.range.end <= (int64_t)(window.offset + window.range);
}

static bool can_be_bound(const Planner *planner, const Need needs[3])
{
    for (int i = 0; i < 3; i++)
        if (needs[i].buffer && !covers(window_for(planner, needs[i]), needs[i]))
            return false;
    return true;
}

/* Whether the window serves, after giving it a value if it had none. */
static bool claim(const Planner *planner, VkDescriptorBufferInfo *window, Need need)
{
    if (!window->buffer)
        *window = window_for(planner, need);
    return covers(*window, need);
}

static const GppVulkanPlane *plane_of(const Planner *planner, int c)
{
    return &gpp_vulkan_source_of(planner->work->sources, planner->slot_index)
                ->plane[planner->slot->component[c].plane];
}

/* `rows` are for the two groups of components, and count from the top of the plane. */
static void find_source_needs(const Planner *planner, GppSpan columns, const GppSpan rows[2],
                              Need needs[3])
{
    const GppSlot *slot = planner->slot;
    GppVulkanPlane read[GPP_MAX_PLANES] = {0};
    for (int c = 0; c < 3; c++) {
        const int plane = slot->component[c].plane;
        const GppSpan down = rows[c > 0];
        if (!down.count)
            continue;
        const GppSpan bytes =
            gpp_footprint_bytes(slot, plane, columns.first, columns.first + columns.count);
        gpp_footprint_add(&read[plane].footprint,
                          (GppFootprint){bytes.first, bytes.first + bytes.count, down.first,
                                         down.first + down.count});
    }
    for (int c = 0; c < 3; c++) {
        GppVulkanPlane *part = &read[slot->component[c].plane];
        const GppVulkanPlane *plane = plane_of(planner, c);
        part->offset = plane->offset;
        part->stride = plane->stride;
        needs[c] =
            (Need){part->footprint.end_row ? plane->buffer : NULL, gpp_vulkan_plane_range(part)};
    }
}

static bool bind_images(const Planner *planner, GppVulkanDispatch *dispatch, GppVulkanPiece *piece)
{
    for (int c = 0; c < 3; c++) {
        const GppVulkanImage *image = plane_of(planner, c)->image;
        if (dispatch->images[c].imageView && dispatch->images[c].imageView != image->view)
            return false;
        dispatch->images[c] = (VkDescriptorImageInfo){VK_NULL_HANDLE, image->view, image->layout};
        piece->component[c] = gpp_vulkan_image_component(planner->slot, c);
    }
    return true;
}

static bool bind_sources(const Planner *planner, GppVulkanDispatch *dispatch, const Need needs[3],
                         GppVulkanPiece *piece)
{
    const GppVulkanDevice *device = planner->work->device;
    if (dispatch->variant.images)
        return bind_images(planner, dispatch, piece);

    for (int c = 0; c < 3; c++) {
        if (!needs[c].buffer)
            continue;
        int binding = device->indexes_buffers ? 0 : c;
        const int end = device->indexes_buffers ? device->max_sources : c + 1;
        while (binding < end && !claim(planner, &dispatch->sources[binding], needs[c]))
            binding++;
        if (binding == end)
            return false;
        const GppVulkanPlane *plane = plane_of(planner, c);
        piece->component[c] = gpp_vulkan_buffer_component(
            planner->slot, c, binding, plane->offset - (int64_t)dispatch->sources[binding].offset,
            plane->stride);
    }
    return true;
}

static void find_target_needs(const Planner *planner, GppRect area, Need needs[3])
{
    const GppJob *job = planner->work->job;
    const GppTarget *target = &job->target;
    const size_t pixel_bytes = gpp_vulkan_pixel_bytes(job);
    const size_t corner = planner->slot_index * target->slot_stride + area.y * target->row_stride +
                          area.x * pixel_bytes;
    const int64_t extent = (area.height - 1) * target->row_stride + area.width * pixel_bytes;
    for (int c = 0; c < 3; c++) {
        const size_t offset = target->offset[c < gpp_vulkan_target_planes(job) ? c : 0] + corner;
        const int64_t first = gpp_vulkan_written_offset(planner->work->target, offset);
        needs[c] = (Need){planner->work->target->written, {first, first + extent}};
    }
}

static bool bind_targets(const Planner *planner, GppVulkanDispatch *dispatch, const Need needs[3],
                         GppVulkanPiece *piece)
{
    int *const starts[] = {&piece->target_0, &piece->target_1, &piece->target_2};
    for (int c = 0; c < 3; c++) {
        if (!claim(planner, &dispatch->targets[c], needs[c]))
            return false;
        *starts[c] = needs[c].range.first - dispatch->targets[c].offset;
    }
    return true;
}

static void close_batch(Planner *planner, Batch *batch)
{
    GByteArray *pieces = planner->schedule->pieces;
    /* A dispatch of nothing but padding has no image to bind, and needs none. */
    const GppVulkanVariant variant = batch->dispatch.variant;
    batch->dispatch.variant.images &= batch->dispatch.images[0].imageView != VK_NULL_HANDLE;
    if (batch->pieces->len) {
        g_byte_array_set_size(pieces, gpp_vulkan_round_up(pieces->len, BINDING_ALIGNMENT));
        batch->dispatch.pieces_offset = pieces->len;
        batch->dispatch.bands = planner->bands;
        batch->dispatch.groups[2] = batch->pieces->len;
        g_byte_array_append(pieces, (guint8 *)batch->pieces->data,
                            batch->pieces->len * sizeof(GppVulkanPiece));
        g_array_append_val(planner->schedule->dispatches, batch->dispatch);
    }
    g_array_set_size(batch->pieces, 0);
    batch->dispatch = (GppVulkanDispatch){.variant = variant};
}

static void close_passes(Planner *planner)
{
    close_batch(planner, &planner->filter);
    close_batch(planner, &planner->output);
    planner->scratch_used = 0;
}

static bool has_room(const Planner *planner, const Batch *batch)
{
    return (int)batch->pieces->len < gpp_vulkan_max_pieces(planner->work->device);
}

static uint32_t count_groups(uint32_t items, uint32_t per_group)
{
    return (items + per_group - 1) / per_group;
}

/* The workgroups that write a row. */
static uint32_t count_strips(GppVulkanVariant variant, int width)
{
    const bool fused = variant.pass == GPP_VULKAN_PASS_FUSED;
    return count_groups(width, fused ? GPP_VULKAN_STRIP_COLUMNS : GPP_VULKAN_GROUP_SIZE);
}

static void append(Batch *batch, const GppVulkanPiece *piece, uint32_t across, uint32_t down)
{
    uint32_t *groups = batch->dispatch.groups;
    groups[0] = MAX(groups[0], across);
    groups[1] = MAX(groups[1], down);
    g_array_append_vals(batch->pieces, piece, 1);
}

static gboolean fail_too_far_apart(const Planner *planner, GError **error)
{
    return gpp_fail(error, GPP_ERROR_FRAME,
                    "Neighbouring rows lie more than %zu bytes apart, which %s cannot bind; use a "
                    "smaller stride",
                    planner->work->tuning->binding_bytes,
                    planner->work->device->properties.deviceName);
}

static gboolean add_filtered_rows(Planner *planner, GppVulkanPiece piece, GError **error)
{
    GppSpan rows[2] = {0};
    for (int group = 0; group < 2; group++)
        if (piece.scratch[group].n_rows)
            rows[group] = gpp_vulkan_scratch_reads(&planner->slot->y[group], &piece.scratch[group]);
    Need needs[3];
    find_source_needs(planner, (GppSpan){piece.first_column, piece.n_columns}, rows, needs);

    const int n_rows = MAX(piece.scratch[0].n_rows, piece.scratch[1].n_rows);
    if (!can_be_bound(planner, needs)) {
        if (n_rows == 1)
            return fail_too_far_apart(planner, error);
        GppVulkanPiece rest = piece;
        for (int group = 0; group < 2; group++) {
            piece.scratch[group].n_rows /= 2;
            rest.scratch[group].first_row += piece.scratch[group].n_rows;
            rest.scratch[group].n_rows -= piece.scratch[group].n_rows;
        }
        return add_filtered_rows(planner, piece, error) && add_filtered_rows(planner, rest, error);
    }

    Batch *batch = &planner->filter;
    while (!has_room(planner, batch) || !bind_sources(planner, &batch->dispatch, needs, &piece))
        close_batch(planner, batch);
    const uint32_t bands = count_groups(n_rows, batch->dispatch.variant.rows);
    append(batch, &piece, count_groups(piece.n_columns * bands, GPP_VULKAN_GROUP_SIZE), 1);
    return TRUE;
}

static size_t scratch_bytes(const GppVulkanPiece *piece)
{
    return sizeof(uint32_t) * piece->n_columns *
           (piece->scratch[0].n_rows + piece->scratch[1].n_rows);
}

static void place_in_scratch(Planner *planner, GppVulkanPiece *piece)
{
    for (int group = 0; group < 2; group++) {
        struct GppVulkanScratch *scratch = &piece->scratch[group];
        scratch->origin =
            (int)(planner->scratch_used / sizeof(uint32_t)) - scratch->first_row * piece->n_columns;
        planner->scratch_used += sizeof(uint32_t) * scratch->n_rows * piece->n_columns;
    }
    planner->schedule->scratch_bytes = MAX(planner->schedule->scratch_bytes, planner->scratch_used);
}

/* The most pixels by which a row's first run may begin before it. */
static int lead_of(const Planner *planner, const GppVulkanPiece *piece)
{
    const size_t starts = piece->target_0 | planner->work->job->target.row_stride;
    const bool has_runs = planner->output.dispatch.variant.pass == GPP_VULKAN_PASS_HALVING;
    const size_t widest_vector = GPP_VULKAN_PIXEL_RUN * sizeof(uint32_t);
    return has_runs && starts % widest_vector ? GPP_VULKAN_PIXEL_RUN - 1 : 0;
}

static gboolean add_area(Planner *planner, GppRect area, GError **error);

static gboolean add_halves(Planner *planner, GppRect area, bool side_by_side, GError **error)
{
    if (area.width == 1 && area.height == 1)
        return fail_too_far_apart(planner, error);
    GppRect rest = area;
    if (area.height == 1 || (side_by_side && area.width > 1)) {
        area.width /= 2;
        rest.x += area.width;
        rest.width -= area.width;
    } else {
        area.height /= 2;
        rest.y += area.height;
        rest.height -= area.height;
    }
    return add_area(planner, area, error) && add_area(planner, rest, error);
}

static gboolean add_area(Planner *planner, GppRect area, GError **error)
{
    const GppSlot *slot = planner->slot;
    GppSpan columns, rows;
    GppVulkanPiece piece = gpp_vulkan_piece(slot, area, planner->work->tables, &columns, &rows);
    const GppVulkanVariant variant = planner->output.dispatch.variant;
    const bool reads_source = rows.count && variant.pass != GPP_VULKAN_PASS_VERTICAL;
    if (variant.pass == GPP_VULKAN_PASS_FUSED)
        memset(piece.scratch, 0, sizeof piece.scratch);

    Need targets[3], sources[3] = {0};
    find_target_needs(planner, area, targets);
    if (reads_source) {
        const GppSpan read[] = {gpp_axis_reads(&slot->y[0], rows.first, rows.first + rows.count),
                                gpp_axis_reads(&slot->y[1], rows.first, rows.first + rows.count)};
        find_source_needs(planner, columns, read, sources);
    }
    if (!can_be_bound(planner, targets))
        return add_halves(planner, area, false, error);
    if (!can_be_bound(planner, sources))
        return add_halves(planner, area, slot->turn.transpose, error);
    /* Between source columns, so that no row is filtered twice. */
    if (scratch_bytes(&piece) > planner->scratch_limit)
        return add_halves(planner, area, !slot->turn.transpose, error);

    Batch *batch = &planner->output;
    while (!has_room(planner, batch) ||
           planner->scratch_used + scratch_bytes(&piece) > planner->scratch_limit ||
           !bind_targets(planner, &batch->dispatch, targets, &piece) ||
           (reads_source && !bind_sources(planner, &batch->dispatch, sources, &piece)))
        close_passes(planner);

    place_in_scratch(planner, &piece);
    append(batch, &piece, count_strips(variant, area.width + lead_of(planner, &piece)),
           count_groups(area.height, planner->bands * variant.rows));
    return !scratch_bytes(&piece) || add_filtered_rows(planner, piece, error);
}

static uint64_t count_bands(const GppJob *job, GppVulkanVariant variant)
{
    return (uint64_t)count_strips(variant, job->target.width) *
           count_groups(job->target.height, variant.rows) * job->n_slots;
}

/* More bands spread the cost of setting up a column, but leave fewer workgroups. */
static int choose_bands(const GppVulkanWork *work, GppVulkanVariant variant)
{
    if (variant.pass == GPP_VULKAN_PASS_FUSED)
        return 1;
    const uint64_t most =
        variant.pass == GPP_VULKAN_PASS_HALVING ? MAX_HALVING_BANDS : GPP_VULKAN_MAX_BANDS;
    const uint64_t wanted = work->tuning->bands ? (uint64_t)work->tuning->bands
                                                : count_bands(work->job, variant) / ENOUGH_GROUPS;
    return CLAMP(wanted, 1, most);
}

static void open_passes(Planner *planner, GppVulkanVariant class)
{
    const GppVulkanWork *work = planner->work;
    if (!class.rows)
        class.rows = work->tuning->fast_shaders ? FAST_ROWS : 1;
    GppVulkanVariant output = class;
    if (class.pass == GPP_VULKAN_PASS_HORIZONTAL)
        output = (GppVulkanVariant){.pass = GPP_VULKAN_PASS_VERTICAL,
                                    .rows = class.rows,
                                    .transposed = class.transposed,
                                    .wide_sums = class.wide_sums,
                                    .maps_tones = class.maps_tones};
    /* With most of the GPU idle, a long filter's rows are better done side by side. */
    if (output.pass == GPP_VULKAN_PASS_VERTICAL && !work->tuning->bands &&
        count_bands(work->job, output) < FEW_GROUPS)
        output.rows = 1;
    output.unit_bytes = gpp_vulkan_unit_bytes(work->job);
    planner->bands = choose_bands(work, output);
    planner->output.dispatch.variant = output;
    class.transposed = class.maps_tones = false;
    /* Sums over bytes are never wide, and the rest is not worth a second variant. */
    class.wide_sums = class.loader == GPP_VULKAN_LOADER_WORDS;
    planner->filter.dispatch.variant = class;
}

static GppVulkanVariant class_of(const Planner *planner, int n)
{
    const GppVulkanWork *work = planner->work;
    GppVulkanVariant class =
        gpp_vulkan_slot_class(&work->job->slots[n], gpp_vulkan_source_of(work->sources, n));
    if (planner->shortcut.rows) {
        GppVulkanVariant shortcut = planner->shortcut;
        shortcut.first_step = class.first_step;
        shortcut.wide_sums = class.wide_sums;
        return shortcut;
    }
    if (!work->tuning->fast_shaders) {
        class.aligned = false;
        class.wide_sums = class.pass == GPP_VULKAN_PASS_HORIZONTAL;
    }
    return class;
}

/* Adds the waiting slots that have the class of the first with a frame, and those with none. */
static gboolean add_class(Planner *planner, bool *added, GError **error)
{
    const GppJob *job = planner->work->job;
    int first = 0;
    while (first < job->n_slots && (added[first] || !job->slots[first].frame))
        first++;
    const GppVulkanVariant class =
        first < job->n_slots ? class_of(planner, first) : (GppVulkanVariant){0};
    open_passes(planner, class);

    for (int n = 0; n < job->n_slots; n++) {
        const GppSlot *slot = &job->slots[n];
        const GppVulkanVariant own = slot->frame && !added[n] ? class_of(planner, n) : class;
        if (added[n] || memcmp(&own, &class, sizeof class) != 0)
            continue;
        added[n] = true;
        planner->slot_index = n;
        planner->slot = slot;
        if (!add_area(planner, (GppRect){0, 0, job->target.width, job->target.height}, error))
            return FALSE;
    }
    close_passes(planner);
    return TRUE;
}

gboolean gpp_vulkan_schedule_plan(GppVulkanSchedule *schedule, const GppVulkanWork *work,
                                  GError **error)
{
    const int n_slots = work->job->n_slots;
    Planner planner = {
        .schedule = schedule,
        .work = work,
        .shortcut = gpp_vulkan_find_shortcut(work),
        .filter.pieces = g_array_set_size(schedule->open_pieces[0], 0),
        .output.pieces = g_array_set_size(schedule->open_pieces[1], 0),
        .scratch_limit = MIN(MIN((uint64_t)(n_slots + 1) * SCRATCH_PER_SLOT, MAX_SCRATCH),
                             work->tuning->binding_bytes),
    };
    g_array_set_size(schedule->dispatches, 0);
    g_byte_array_set_size(schedule->pieces, 0);
    schedule->scratch_bytes = 0;

    bool added[GPP_MAX_SLOTS] = {false};
    while (memchr(added, false, n_slots))
        if (!add_class(&planner, added, error))
            return FALSE;
    return TRUE;
}
