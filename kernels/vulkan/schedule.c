/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "kernels/vulkan/schedule.h"

#include <string.h>

#include "kernels/vulkan/fast-path.h"

enum {
    SCRATCH_PER_SLOT = 4 << 20,
    MAX_SCRATCH = 64 << 20,
    FAST_ROWS = 4,
    MAX_HALVING_ROW_GROUPS = 2,
    COMPOSED_COLUMNS = 64,
    LEAST_COLUMNS = 8,
    SECTOR_BYTES = 32, /* the least that a GPU writes to its memory at once */
    FEW_WORKGROUPS = 512,
    ENOUGH_WORKGROUPS = 2048, /* to fill the largest GPU */

    /* No device asks for more, for uniform or for storage buffers. */
    BINDING_ALIGNMENT = 256,
};

/* A dispatch that still takes tasks. */
typedef struct Batch {
    GppVulkanDispatch dispatch;
    GArray *tasks;
} Batch;

typedef struct Planner {
    GppVulkanSchedule *schedule;
    const GppVulkanWork *work;
    Batch filter, output; /* the horizontal pass, if there is one, and the pass that writes */
    size_t scratch_used, scratch_limit;
    GppVulkanFastPath fast_path;
    int tile_rows;

    int slot_index;
    const GppSlot *slot;
} Planner;

/* What a task needs to have bound, for each component or each plane of the target. */
typedef struct Reach {
    const GppVulkanBuffer *buffer; /* NULL: nothing */
    GppVulkanRange range;
} Reach;

void gpp_vulkan_schedule_init(GppVulkanSchedule *schedule)
{
    schedule->dispatches = g_array_new(FALSE, FALSE, sizeof(GppVulkanDispatch));
    schedule->tasks = g_byte_array_new();
    for (size_t i = 0; i < G_N_ELEMENTS(schedule->open_tasks); i++)
        schedule->open_tasks[i] = g_array_new(FALSE, FALSE, sizeof(GppVulkanTask));
}

void gpp_vulkan_schedule_clear(GppVulkanSchedule *schedule)
{
    g_array_unref(schedule->dispatches);
    g_byte_array_unref(schedule->tasks);
    for (size_t i = 0; i < G_N_ELEMENTS(schedule->open_tasks); i++)
        g_array_unref(schedule->open_tasks[i]);
}

static VkDescriptorBufferInfo window_for(const Planner *planner, Reach reach)
{
    const VkDeviceSize limit = planner->work->tuning->binding_bytes, size = reach.buffer->size;
    const VkDeviceSize offset =
        size <= limit ? 0 : reach.range.first / BINDING_ALIGNMENT * BINDING_ALIGNMENT;
    return (VkDescriptorBufferInfo){reach.buffer->handle, offset,
                                    MIN(size - offset, limit) / 4 * 4};
}

static bool covers(VkDescriptorBufferInfo window, Reach reach)
{
    return window.buffer == reach.buffer->handle && (int64_t)window.offset <= reach.range.first &&
           reach.range.end <= (int64_t)(window.offset + window.range);
}

static bool can_be_bound(const Planner *planner, const Reach reaches[3])
{
    for (int i = 0; i < 3; i++)
        if (reaches[i].buffer && !covers(window_for(planner, reaches[i]), reaches[i]))
            return false;
    return true;
}

/* Whether the window serves, after giving it a value if it had none. */
static bool claim(const Planner *planner, VkDescriptorBufferInfo *window, Reach reach)
{
    if (!window->buffer)
        *window = window_for(planner, reach);
    return covers(*window, reach);
}

static const GppVulkanPlane *plane_of(const Planner *planner, int c)
{
    return &gpp_vulkan_source_of(planner->work->sources, planner->slot_index)
                ->plane[planner->slot->component[c].plane];
}

/* All that the job reads of the slot's frame. Returns whether that can be bound, as it nearly
 * always can; no task then needs to work out its own share. */
static bool find_frame_reaches(const Planner *planner, Reach reaches[3])
{
    for (int c = 0; c < 3; c++) {
        const GppVulkanPlane *plane = plane_of(planner, c);
        reaches[c] = (Reach){plane->buffer, gpp_vulkan_plane_range(plane)};
    }
    return can_be_bound(planner, reaches);
}

/* `rows` are for the two groups of components, and count from the top of the plane. */
static void find_source_reaches(const Planner *planner, GppSpan columns, const GppSpan rows[2],
                                Reach reaches[3])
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
        reaches[c] =
            (Reach){part->footprint.end_row ? plane->buffer : NULL, gpp_vulkan_plane_range(part)};
    }
}

static bool bind_images(const Planner *planner, GppVulkanDispatch *dispatch, GppVulkanTask *task)
{
    for (int c = 0; c < 3; c++) {
        const GppVulkanImage *image = plane_of(planner, c)->image;
        if (dispatch->images[c].imageView && dispatch->images[c].imageView != image->view)
            return false;
        dispatch->images[c] = (VkDescriptorImageInfo){VK_NULL_HANDLE, image->view, image->layout};
        task->component[c] = gpp_vulkan_image_component(planner->slot, c);
    }
    return true;
}

static bool bind_sources(const Planner *planner, GppVulkanDispatch *dispatch,
                         const Reach reaches[3], GppVulkanTask *task)
{
    if (dispatch->variant.images)
        return bind_images(planner, dispatch, task);

    for (int c = 0; c < 3; c++) {
        if (!reaches[c].buffer)
            continue;
        /* With addresses, each task has windows of its own. */
        VkDescriptorBufferInfo own = {0};
        VkDescriptorBufferInfo *window = dispatch->variant.addresses ? &own : &dispatch->sources[c];
        if (!claim(planner, window, reaches[c]))
            return false;
        const GppVulkanPlane *plane = plane_of(planner, c);
        task->address[c] = reaches[c].buffer->address + window->offset;
        task->component[c] = gpp_vulkan_buffer_component(
            planner->slot, c, plane->offset - (int64_t)window->offset, plane->stride);
    }
    return true;
}

static void find_target_reaches(const Planner *planner, GppRect area, Reach reaches[3])
{
    const GppJob *job = planner->work->job;
    const size_t slot = planner->slot_index * job->target.slot_stride;
    for (int c = 0; c < 3; c++) {
        const GppVulkanRange range =
            gpp_vulkan_target_range(job, c < gpp_vulkan_target_planes(job) ? c : 0, area);
        const int64_t first = gpp_vulkan_written_offset(planner->work->target, slot + range.first);
        reaches[c] =
            (Reach){planner->work->target->written, {first, first + range.end - range.first}};
    }
}

static bool bind_targets(const Planner *planner, GppVulkanDispatch *dispatch,
                         const Reach reaches[3], GppVulkanTask *task)
{
    int *const starts[] = {&task->target_0, &task->target_1, &task->target_2};
    for (int c = 0; c < 3; c++) {
        if (!claim(planner, &dispatch->targets[c], reaches[c]))
            return false;
        *starts[c] = reaches[c].range.first - dispatch->targets[c].offset;
    }
    return true;
}

static void close_batch(Planner *planner, Batch *batch)
{
    GByteArray *tasks = planner->schedule->tasks;
    /* A dispatch of nothing but padding has no image to bind, and needs none. */
    const GppVulkanVariant variant = batch->dispatch.variant;
    batch->dispatch.variant.images &= batch->dispatch.images[0].imageView != VK_NULL_HANDLE;
    if (batch->tasks->len) {
        g_byte_array_set_size(tasks, gpp_vulkan_round_up(tasks->len, BINDING_ALIGNMENT));
        batch->dispatch.tasks_offset = tasks->len;
        batch->dispatch.rows = planner->tile_rows;
        batch->dispatch.groups[2] = batch->tasks->len;
        g_byte_array_append(tasks, (guint8 *)batch->tasks->data,
                            batch->tasks->len * sizeof(GppVulkanTask));
        g_array_append_val(planner->schedule->dispatches, batch->dispatch);
    }
    g_array_set_size(batch->tasks, 0);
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
    return (int)batch->tasks->len < gpp_vulkan_max_tasks(planner->work->device);
}

static uint32_t divide_up(uint32_t items, uint32_t per_group)
{
    return (items + per_group - 1) / per_group;
}

static void append(Batch *batch, const GppVulkanTask *task, uint32_t across, uint32_t down)
{
    uint32_t *groups = batch->dispatch.groups;
    groups[0] = MAX(groups[0], across);
    groups[1] = MAX(groups[1], down);
    g_array_append_vals(batch->tasks, task, 1);
}

static gboolean fail_too_far_apart(const Planner *planner, GError **error)
{
    return gpp_fail(error, GPP_ERROR_FRAME,
                    "Neighbouring rows lie more than %zu bytes apart, which %s cannot bind; use a "
                    "smaller stride",
                    planner->work->tuning->binding_bytes,
                    planner->work->device->properties.deviceName);
}

static gboolean add_filtered_rows(Planner *planner, GppVulkanTask task, GError **error)
{
    GppSpan rows[2] = {0};
    for (int group = 0; group < 2; group++)
        if (task.scratch[group].n_rows)
            rows[group] = gpp_vulkan_scratch_reads(&planner->slot->y[group], &task.scratch[group]);
    Reach reaches[3];
    find_source_reaches(planner, (GppSpan){task.first_column, task.n_columns}, rows, reaches);

    const int n_rows = MAX(task.scratch[0].n_rows, task.scratch[1].n_rows);
    if (!can_be_bound(planner, reaches)) {
        if (n_rows == 1)
            return fail_too_far_apart(planner, error);
        GppVulkanTask rest = task;
        for (int group = 0; group < 2; group++) {
            task.scratch[group].n_rows /= 2;
            rest.scratch[group].first_row += task.scratch[group].n_rows;
            rest.scratch[group].n_rows -= task.scratch[group].n_rows;
        }
        return add_filtered_rows(planner, task, error) && add_filtered_rows(planner, rest, error);
    }

    Batch *batch = &planner->filter;
    while (!has_room(planner, batch) || !bind_sources(planner, &batch->dispatch, reaches, &task))
        close_batch(planner, batch);
    const uint32_t row_groups = divide_up(n_rows, batch->dispatch.variant.rows);
    append(batch, &task, divide_up(task.n_columns * row_groups, GPP_VULKAN_GROUP_SIZE), 1);
    return TRUE;
}

static size_t scratch_bytes(const GppVulkanTask *task)
{
    return sizeof(uint32_t) * task->n_columns * (task->scratch[0].n_rows + task->scratch[1].n_rows);
}

static void place_in_scratch(Planner *planner, GppVulkanTask *task)
{
    for (int group = 0; group < 2; group++) {
        GppVulkanScratch *scratch = &task->scratch[group];
        scratch->origin =
            (int)(planner->scratch_used / sizeof(uint32_t)) - scratch->first_row * task->n_columns;
        planner->scratch_used += sizeof(uint32_t) * scratch->n_rows * task->n_columns;
    }
    planner->schedule->scratch_bytes = MAX(planner->schedule->scratch_bytes, planner->scratch_used);
}

/* The most pixels by which a row's first run may begin before it. */
static int lead_of(const Planner *planner, const GppVulkanTask *task)
{
    const size_t starts = task->target_0 | planner->work->job->target.row_stride;
    const bool has_runs = planner->output.dispatch.variant.pass == GPP_VULKAN_PASS_HALVING;
    const size_t widest_vector = GPP_VULKAN_PIXEL_RUN * sizeof(uint32_t);
    return has_runs && starts % widest_vector ? GPP_VULKAN_PIXEL_RUN - 1 : 0;
}

/* The pixels beyond an area, on each side, that it takes to compose it. */
static int halo_of(const GppJob *job)
{
    return job->encoding.order == GPP_ORDER_GRADIENT;
}

static gboolean add_area(Planner *planner, GppRect area, GError **error);

static bool can_be_cut(const Planner *planner, GppRect area)
{
    return MAX(area.width, area.height) > gpp_target_unit(&planner->work->job->target);
}

static gboolean add_halves(Planner *planner, GppRect area, bool side_by_side, GError **error)
{
    if (!can_be_cut(planner, area))
        return fail_too_far_apart(planner, error);
    const int32_t unit = gpp_target_unit(&planner->work->job->target);
    GppRect rest = area;
    if (area.height <= unit || (side_by_side && area.width > unit)) {
        area.width = (int32_t)divide_up(area.width, unit) / 2 * unit;
        rest.x += area.width;
        rest.width -= area.width;
    } else {
        area.height = (int32_t)divide_up(area.height, unit) / 2 * unit;
        rest.y += area.height;
        rest.height -= area.height;
    }
    return add_area(planner, area, error) && add_area(planner, rest, error);
}

/* For the part of the picture that a pass reads straight from the source. */
static void find_picture_reaches(const Planner *planner, GppSpan columns, GppSpan rows,
                                 Reach reaches[3])
{
    const GppSlot *slot = planner->slot;
    GppSpan read[2];
    if (slot->filter == GPP_FILTER_WARP)
        gpp_vulkan_warp_reads(slot, columns, rows, read);
    else
        for (int group = 0; group < 2; group++)
            read[group] = gpp_axis_reads(&slot->y[group], rows.first, rows.first + rows.count);
    find_source_reaches(planner, columns, read, reaches);
}

static gboolean add_area(Planner *planner, GppRect area, GError **error)
{
    const GppVulkanWork *work = planner->work;
    const GppSlot *slot = planner->slot;
    GppSpan columns, rows;
    const int halo = halo_of(work->job);
    const GppRect drawn = {area.x - halo, area.y - halo, area.width + 2 * halo,
                           area.height + 2 * halo};
    GppVulkanTask task =
        gpp_vulkan_task(slot, &work->job->encoding, drawn, work->tables, &columns, &rows);
    const GppVulkanVariant variant = planner->output.dispatch.variant;
    const bool two_passes = variant.pass == GPP_VULKAN_PASS_VERTICAL;
    const bool reads_source = rows.count && !two_passes;
    const size_t scratch = two_passes ? scratch_bytes(&task) : 0;

    Reach targets[3], sources[3] = {0};
    find_target_reaches(planner, area, targets);
    if (reads_source && !find_frame_reaches(planner, sources))
        find_picture_reaches(planner, columns, rows, sources);
    if (!can_be_bound(planner, targets))
        return add_halves(planner, area, false, error);
    if (!can_be_bound(planner, sources))
        return add_halves(planner, area,
                          slot->filter == GPP_FILTER_WARP ? area.width > area.height
                                                          : slot->flips.transpose,
                          error);
    /* Between source columns, so that no row is filtered twice. */
    if (scratch > planner->scratch_limit && can_be_cut(planner, area))
        return add_halves(planner, area, !slot->flips.transpose, error);

    Batch *batch = &planner->output;
    while (!has_room(planner, batch) ||
           (planner->scratch_used && planner->scratch_used + scratch > planner->scratch_limit) ||
           !bind_targets(planner, &batch->dispatch, targets, &task) ||
           (reads_source && !bind_sources(planner, &batch->dispatch, sources, &task)))
        close_passes(planner);

    if (scratch)
        place_in_scratch(planner, &task);
    const int tile_columns = variant.stored_columns ? variant.stored_columns : variant.columns;
    append(batch, &task, divide_up(area.width + lead_of(planner, &task), tile_columns),
           divide_up(area.height, planner->tile_rows - 2 * halo));
    return !scratch || add_filtered_rows(planner, task, error);
}

/* That a workgroup writes in one round of its loop. */
static int rows_in_round(GppVulkanVariant variant)
{
    return variant.rows * variant.invocations / variant.columns;
}

static uint64_t count_rounds(const GppJob *job, GppVulkanVariant variant)
{
    return (uint64_t)divide_up(job->target.width, variant.columns) *
           divide_up(job->target.height, rows_in_round(variant)) * job->n_slots;
}

/* More row groups spread the cost of setting up a column, but leave fewer workgroups. */
static int choose_tile_rows(const GppVulkanWork *work, GppVulkanVariant variant)
{
    const uint64_t most = variant.pass == GPP_VULKAN_PASS_HALVING ? MAX_HALVING_ROW_GROUPS
                                                                  : GPP_VULKAN_MAX_ROW_GROUPS;
    const uint64_t wanted = work->tuning->row_groups
                                ? (uint64_t)work->tuning->row_groups
                                : count_rounds(work->job, variant) / ENOUGH_WORKGROUPS;
    return (int)CLAMP(wanted, 1, most) * rows_in_round(variant);
}

/* Adds the constants of compose.glsl, and gives the rows of a tile. They are even, so that no tile
 * ends within a block of chroma. */
static int compose_tiles(const Planner *planner, GppVulkanVariant *output)
{
    const GppJob *job = planner->work->job;
    const GppPatchGrid *patches = &job->target.patches;
    int rows = planner->fast_path.tile_rows;
    if (!rows) {
        output->columns = COMPOSED_COLUMNS;
        rows = GPP_VULKAN_MAX_ROW_GROUPS * rows_in_round(*output);
    }
    int stored = output->columns - 2 * halo_of(job);
    /* Whole rows of a patch make long runs of bytes, which is worth a few idle invocations. */
    if (patches->size && 4 * (stored % patches->size) <= stored)
        stored -= stored % patches->size;

    output->stored_columns = stored;
    output->makes_yuv = job->encoding.order == GPP_ORDER_YUV;
    output->pixel_elements = job->target.pixel_elements;
    output->planes = gpp_order_channels(job->encoding.order) / job->target.pixel_elements;
    output->chroma_step = job->target.chroma_step;
    output->patch_size = patches->size;
    output->patch_merge = patches->merge;
    return MIN(rows, GPP_VULKAN_COMPOSED_PIXELS / output->columns) / 2 * 2;
}

/* In a transposed picture, each column of a tile reads another row of the source. */
static int choose_columns(const GppVulkanWork *work, GppVulkanVariant class)
{
    if (!class.transposed || !work->tuning->fast_shaders ||
        gpp_vulkan_may_cross_bus(work->device, work->target->written))
        return GPP_VULKAN_GROUP_SIZE;
    int columns = LEAST_COLUMNS;
    while (columns * gpp_vulkan_pixel_bytes(work->job) < SECTOR_BYTES)
        columns *= 2;
    return columns;
}

static void open_passes(Planner *planner, GppVulkanVariant class)
{
    const GppVulkanWork *work = planner->work;
    if (!class.rows)
        class.rows = work->tuning->fast_shaders && !class.bicubic ? FAST_ROWS : 1;
    if (!class.invocations)
        class.invocations = GPP_VULKAN_GROUP_SIZE;
    if (!class.columns)
        class.columns = choose_columns(work, class);
    GppVulkanVariant output = class;
    if (class.pass == GPP_VULKAN_PASS_HORIZONTAL)
        output = (GppVulkanVariant){.pass = GPP_VULKAN_PASS_VERTICAL,
                                    .rows = class.rows,
                                    .columns = class.columns,
                                    .invocations = class.invocations,
                                    .transposed = class.transposed,
                                    .wide_sums = class.wide_sums,
                                    .maps_tones = class.maps_tones};
    /* With most of the GPU idle, a long filter's rows are better done side by side. */
    if (output.pass == GPP_VULKAN_PASS_VERTICAL && !work->tuning->row_groups &&
        count_rounds(work->job, output) < FEW_WORKGROUPS)
        output.rows = 1;
    output.unit_bytes = gpp_vulkan_unit_bytes(work->job);
    planner->tile_rows = gpp_job_is_composed(work->job) ? compose_tiles(planner, &output)
                         : planner->fast_path.tile_rows ? planner->fast_path.tile_rows
                                                        : choose_tile_rows(work, output);
    planner->output.dispatch.variant = output;
    class.transposed = class.maps_tones = false;
    class.columns = GPP_VULKAN_GROUP_SIZE;
    /* Sums over bytes are never wide, and the rest is not worth a second variant. */
    class.wide_sums = class.loader == GPP_VULKAN_LOADER_WORDS;
    planner->filter.dispatch.variant = class;
}

static GppVulkanVariant class_of(const Planner *planner, int n)
{
    const GppVulkanWork *work = planner->work;
    if (planner->fast_path.variant.rows)
        return planner->fast_path.variant;
    GppVulkanVariant class =
        gpp_vulkan_slot_class(&work->job->slots[n], gpp_vulkan_source_of(work->sources, n));
    if (!work->tuning->fast_shaders) {
        class.aligned = false;
        class.averages = class.pass == GPP_VULKAN_PASS_WARP;
        class.wide_sums = class.pass == GPP_VULKAN_PASS_HORIZONTAL;
    }
    return class;
}

/* Adds the waiting slots that have the class of the first with a frame, and those with none. */
static gboolean add_class(Planner *planner, const GppVulkanVariant *classes, bool *added,
                          GError **error)
{
    const GppJob *job = planner->work->job;
    int first = 0;
    while (first < job->n_slots && (added[first] || !job->slots[first].frame))
        first++;
    const GppVulkanVariant class = first < job->n_slots ? classes[first] : (GppVulkanVariant){0};
    open_passes(planner, class);

    for (int n = 0; n < job->n_slots; n++) {
        const GppSlot *slot = &job->slots[n];
        if (added[n] || (slot->frame && memcmp(&classes[n], &class, sizeof class) != 0))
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
        .fast_path = gpp_vulkan_find_fast_path(work),
        .filter.tasks = g_array_set_size(schedule->open_tasks[0], 0),
        .output.tasks = g_array_set_size(schedule->open_tasks[1], 0),
        .scratch_limit = MIN(MIN((uint64_t)(n_slots + 1) * SCRATCH_PER_SLOT, MAX_SCRATCH),
                             work->tuning->binding_bytes),
    };
    g_array_set_size(schedule->dispatches, 0);
    g_byte_array_set_size(schedule->tasks, 0);
    schedule->scratch_bytes = 0;

    GppVulkanVariant classes[GPP_MAX_SLOTS];
    for (int n = 0; n < n_slots; n++)
        if (work->job->slots[n].frame)
            classes[n] = class_of(&planner, n);
    bool added[GPP_MAX_SLOTS] = {false};
    while (memchr(added, false, n_slots))
        if (!add_class(&planner, classes, added, error))
            return FALSE;
    return TRUE;
}
