/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "kernels/vulkan/task.h"

G_STATIC_ASSERT(sizeof(GppVulkanTask) % 16 == 0);
G_STATIC_ASSERT(sizeof(GppVulkanWarp) == 4 * sizeof(GppVulkanAxis) + 2 * sizeof(GppVulkanScratch));
G_STATIC_ASSERT(GPP_WARP_LOWEST == GPP_VULKAN_WARP_LOWEST * (1 << GPP_POSITION_BITS) &&
                GPP_WARP_HIGHEST == GPP_VULKAN_WARP_HIGHEST * (1 << GPP_POSITION_BITS));
G_STATIC_ASSERT(GPP_VULKAN_TRANSFER_HLG == GPP_TRANSFER_HLG &&
                GPP_VULKAN_FAMILY_GRAY == GPP_FAMILY_GRAY);
G_STATIC_ASSERT(GPP_VULKAN_TYPE_FLOAT32 == GPP_TYPE_FLOAT32 &&
                GPP_VULKAN_TYPE_INT8 == GPP_TYPE_INT8 &&
                GPP_VULKAN_TYPE_BFLOAT16 == GPP_TYPE_BFLOAT16);
/* A new type needs its own branch in encode() of target.glsl. */
G_STATIC_ASSERT(GPP_N_TYPES == 5);

#define BEGINS_AT(field, pair) (offsetof(GppToneMap, field) == (pair) * sizeof(GppSegment))
G_STATIC_ASSERT(BEGINS_AT(gamut, GPP_VULKAN_TONES_GAMUT) &&
                BEGINS_AT(luminance, GPP_VULKAN_TONES_LUMINANCE) &&
                BEGINS_AT(to_light, GPP_VULKAN_TONES_TO_LIGHT) &&
                BEGINS_AT(gain, GPP_VULKAN_TONES_GAIN) &&
                BEGINS_AT(to_srgb, GPP_VULKAN_TONES_TO_SRGB));

static bool has_images(const GppSlot *slot)
{
    return slot->frame->plane[0].block.space == GPP_SPACE_VULKAN_IMAGE;
}

static bool are_neighbours(GppComponent a, GppComponent b)
{
    return a.plane == b.plane && ABS(a.offset - b.offset) == 1;
}

static int choose_loader(const GppSlot *slot)
{
    const GppFormat *format = slot->frame->format;
    if (has_images(slot) || format->bits > 8 || slot->window.factor)
        return GPP_VULKAN_LOADER_WORDS;
    if (!are_neighbours(slot->component[1], slot->component[2]))
        return GPP_VULKAN_LOADER_BYTES;
    if (format->family == GPP_FAMILY_YUV)
        return GPP_VULKAN_LOADER_PAIRS;
    return are_neighbours(slot->component[0], slot->component[1]) ? GPP_VULKAN_LOADER_PACKED
                                                                  : GPP_VULKAN_LOADER_BYTES;
}

/* Loaders that take neighbouring components at once start from the first in memory. */
static int first_offset(const GppSlot *slot, int loader, int c)
{
    if ((loader == GPP_VULKAN_LOADER_PACKED && c == 0) ||
        (loader == GPP_VULKAN_LOADER_PAIRS && c == 1))
        return MIN(slot->component[c].offset, slot->component[2].offset);
    return slot->component[c].offset;
}

static bool is_aligned(const GppSlot *slot, const GppVulkanSource *source, int loader)
{
    static const int load_bytes[][3] = {
        [GPP_VULKAN_LOADER_BYTES] = {1, 1, 1},
        [GPP_VULKAN_LOADER_PAIRS] = {1, 2, 1},
        [GPP_VULKAN_LOADER_PACKED] = {3, 1, 1},
        [GPP_VULKAN_LOADER_WORDS] = {2, 2, 2},
    };
    for (int c = 0; c < 3; c++) {
        const GppComponent from = slot->component[c];
        const GppVulkanPlane *plane = &source->plane[from.plane];
        const unsigned period = MIN(from.step, 4),
                       first = plane->offset + first_offset(slot, loader, c);
        /* Pixels of three bytes straddle words wherever they start. Only RGB's loader expects it.
         */
        const bool fits = period == 3 ? loader == GPP_VULKAN_LOADER_PACKED
                                      : first % period + load_bytes[loader][c] <= period;
        if (plane->stride % 4 || !fits)
            return false;
    }
    return true;
}

static bool has_wide_table(const GppSlot *slot)
{
    int bits = 0;
    for (int group = 0; group < 2; group++)
        bits = MAX(bits, MAX(slot->x[group].table->bits, slot->y[group].table->bits));
    return bits > GPP_NARROW_BITS;
}

static bool has_addresses(const GppSlot *slot, const GppVulkanSource *source)
{
    for (int p = 0; p < slot->frame->format->n_planes; p++)
        if (!source->plane[p].buffer || !source->plane[p].buffer->address)
            return false;
    return true;
}

GppVulkanVariant gpp_vulkan_slot_class(const GppSlot *slot, const GppVulkanSource *source)
{
    GppVulkanVariant class = {
        .images = has_images(slot),
        .addresses = has_addresses(slot, source),
        .loader = choose_loader(slot),
        .transposed = slot->flips.transpose,
        .windowed_bytes = slot->window.factor ? gpp_format_sample_bytes(slot->frame->format) : 0,
        .maps_tones = slot->tone_map != NULL,
    };
    if (slot->filter != GPP_FILTER_TABLE) {
        const bool warps = slot->filter == GPP_FILTER_WARP;
        class.pass = warps ? GPP_VULKAN_PASS_WARP : GPP_VULKAN_PASS_TWO_TAP;
        class.bicubic = warps && slot->warp.filter == GPP_WARP_BICUBIC;
        class.averages = warps && slot->warp.samples > 1;
        class.first_step = class.loader == GPP_VULKAN_LOADER_PACKED ? slot->component[0].step : 0;
        class.aligned =
            !class.images && !class.transposed && is_aligned(slot, source, class.loader);
        return class;
    }
    class.pass = GPP_VULKAN_PASS_HORIZONTAL;
    class.wide_sums = has_wide_table(slot);
    if (class.loader != GPP_VULKAN_LOADER_WORDS) {
        class.first_step = slot->component[0].step;
        class.other_step = slot->component[1].step;
    }
    return class;
}

/* Pixel i of the task shows resampled sample origin + direction * i. */
typedef struct AxisMap {
    int32_t origin, direction;
    GppSpan shown;
} AxisMap;

/* The picture covers `count` pixels from `picture` on, and `first` to `end` are in the task. */
static AxisMap map_axis(int32_t picture, int32_t count, int32_t first, int32_t end, bool flip)
{
    if (flip)
        return (AxisMap){picture + count - 1, -1, {picture + count - end, end - first}};
    return (AxisMap){-picture, 1, {first - picture, end - first}};
}

static GppVulkanAxis describe_axis(const GppAxis *axis, AxisMap map, const GppVulkanTables *tables)
{
    if (axis->table)
        return (GppVulkanAxis){
            .start = map.origin,
            .step = map.direction,
            .last = axis->table->count - 1,
            .table = gpp_vulkan_table_address(tables, axis->table),
            .taps = axis->table->taps,
            .bits = axis->table->bits,
        };
    const int64_t start = axis->ramp.start + axis->ramp.step * map.origin;
    const int64_t step = axis->ramp.step * map.direction;
    return (GppVulkanAxis){(uint32_t)start, start >> 32, (uint32_t)step, step >> 32,
                           axis->n_samples - 1};
}

static GppVulkanScratch describe_scratch(const GppTable *table, GppSpan rows)
{
    const int32_t first = gpp_vulkan_first_scratch_row(table, rows.first);
    const int32_t end =
        gpp_vulkan_first_scratch_row(table, rows.first + rows.count - 1) + table->taps;
    return (GppVulkanScratch){0, first, end - first, gpp_vulkan_table_is_sparse(table)};
}

GppSpan gpp_vulkan_scratch_reads(const GppAxis *axis, const GppVulkanScratch *scratch)
{
    const GppTable *table = axis->table;
    if (!scratch->sparse)
        return (GppSpan){axis->first + scratch->first_row, scratch->n_rows};
    return gpp_axis_reads(axis, scratch->first_row / table->taps,
                          (scratch->first_row + scratch->n_rows - 1) / table->taps + 1);
}

static GppVulkanWarpAxis describe_warp_axis(const GppWarpAxis *axis, const GppAxis samples[2],
                                            int subsampling, AxisMap map)
{
    return (GppVulkanWarpAxis){
        .origin_fraction = (uint32_t)axis->origin,
        .origin = (int32_t)(axis->origin >> 32),
        .across_fraction = (uint32_t)axis->across,
        .across = (int32_t)(axis->across >> 32),
        .down_fraction = (uint32_t)axis->down,
        .down = (int32_t)(axis->down >> 32),
        .run_step = gpp_affine_run(axis, 0, 0).step,
        .first_pixel = map.origin,
        .low = axis->low,
        .high = axis->high,
        .bias_0 = axis->bias[0],
        .bias_1 = axis->bias[1],
        .last_0 = samples[0].n_samples - 1,
        .last_1 = samples[1].n_samples - 1,
        .subsampling = subsampling,
    };
}

static GppVulkanWarp describe_warp(const GppSlot *slot, const GppEncoding *encoding, AxisMap x,
                                   AxisMap y, const GppVulkanTables *tables)
{
    const GppWarp *warp = &slot->warp;
    return (GppVulkanWarp){
        .x = describe_warp_axis(&warp->axis[0], slot->x, slot->frame->format->shift_x, x),
        .y = describe_warp_axis(&warp->axis[1], slot->y, slot->frame->format->shift_y, y),
        .mesh = slot->mesh ? gpp_vulkan_mesh_address(tables, slot->mesh) : 0,
        .mesh_columns = slot->mesh ? slot->mesh->columns : 0,
        .run_bits = warp->run_bits,
        .samples = warp->samples,
        .is_covered = warp->is_covered,
        .pad_color_0 = encoding->pad_color[0],
        .pad_color_1 = encoding->pad_color[1],
        .pad_color_2 = encoding->pad_color[2],
    };
}

void gpp_vulkan_warp_reads(const GppSlot *slot, GppSpan columns, GppSpan rows, GppSpan read[2])
{
    const GppWarp *warp = &slot->warp;
    const int32_t n = warp->samples, bits = warp->run_bits, in_run = (1 << bits) - 1;
    const int32_t end = (columns.first + columns.count) * n;
    int32_t low = INT32_MAX, high = INT32_MIN;
    for (int32_t row = rows.first * n; row < (rows.first + rows.count) * n; row++) {
        for (int32_t column = columns.first * n; column < end; column = (column | in_run) + 1) {
            const GppRun run = slot->mesh ? gpp_mesh_run(slot->mesh, 1, column, row)
                                          : gpp_affine_run(&warp->axis[1], column & ~in_run, row);
            const int32_t first = gpp_run_position(run, column, bits);
            const int32_t last = gpp_run_position(run, MIN(column | in_run, end - 1), bits);
            low = MIN(low, MIN(first, last));
            high = MAX(high, MAX(first, last));
        }
    }
    /* No filter reaches further than the bicubic one. */
    for (int group = 0; group < 2; group++) {
        const GppAxis *axis = &slot->y[group];
        const int32_t bias = warp->axis[1].bias[group],
                      shift = group * slot->frame->format->shift_y;
        const int32_t first = gpp_cubic_index((low + bias) >> shift, 0, axis->n_samples);
        const int32_t last = gpp_cubic_index((high + bias) >> shift, 3, axis->n_samples);
        read[group] = (GppSpan){axis->first + first, last - first + 1};
    }
}

static void describe_samples(const GppSlot *slot, GppVulkanTask *task)
{
    const GppFormat *format = slot->frame->format;
    const GppWidening widening = slot->widening;
    task->family = format->family;
    task->window_low_and_span = slot->window.low | (uint32_t)slot->window.span << 16;
    task->window_mask_and_factor = slot->window.mask | (uint32_t)slot->window.factor << 16;
    task->word_shift = widening.shift;
    task->word_mask = widening.mask;
    task->word_gain = widening.gain;
    task->big_endian = format->big_endian;
    task->reversed = slot->component[1].offset > slot->component[2].offset;
    const bool nearest = slot->filter == GPP_FILTER_WARP ? slot->warp.filter == GPP_WARP_NEAREST
                                                         : slot->filter == GPP_FILTER_NEAREST;
    task->weight_mask = nearest ? 0 : ~0;
    task->lowest = slot->clamp_between_passes ? 0 : INT16_MIN;
    task->highest = slot->clamp_between_passes ? slot->max_sample : INT16_MAX;

    task->has_matrix = slot->has_matrix;
    task->luma = slot->matrix.luma;
    task->first_from_2 = slot->matrix.first_from_2;
    task->middle_from_1 = slot->matrix.middle_from_1;
    task->middle_from_2 = slot->matrix.middle_from_2;
    task->last_from_1 = slot->matrix.last_from_1;
    task->offset_0 = slot->matrix.offset[0];
    task->offset_1 = slot->matrix.offset[1];
    task->offset_2 = slot->matrix.offset[2];
}

GppVulkanTask gpp_vulkan_task(const GppSlot *slot, const GppEncoding *encoding, GppRect area,
                              const GppVulkanTables *tables, GppSpan *columns, GppSpan *rows)
{
    GppVulkanTask task = {.width = area.width, .height = area.height};
    GppRect shown;
    *columns = *rows = (GppSpan){0};
    if (!slot->frame || !gpp_rect_clip(slot->place, area, &shown))
        return task;
    task.left = shown.x - area.x;
    task.top = shown.y - area.y;
    task.right = task.left + shown.width;
    task.bottom = task.top + shown.height;

    const GppFlips orientation = slot->flips;
    const AxisMap across =
        map_axis(slot->place.x - area.x, slot->place.width, task.left, task.right,
                 orientation.transpose ? orientation.flip_y : orientation.flip_x);
    const AxisMap down = map_axis(slot->place.y - area.y, slot->place.height, task.top, task.bottom,
                                  orientation.transpose ? orientation.flip_x : orientation.flip_y);
    const AxisMap x = orientation.transpose ? down : across,
                  y = orientation.transpose ? across : down;
    *columns = x.shown;
    *rows = y.shown;
    task.first_column = x.shown.first;
    task.n_columns = x.shown.count;

    const int n_groups = slot->frame->format->family == GPP_FAMILY_GRAY ? 1 : 2;
    if (slot->filter == GPP_FILTER_WARP)
        task.warp = describe_warp(slot, encoding, x, y, tables);
    for (int group = 0; group < n_groups && slot->filter != GPP_FILTER_WARP; group++) {
        task.x[group] = describe_axis(&slot->x[group], x, tables);
        task.y[group] = describe_axis(&slot->y[group], y, tables);
        if (slot->filter == GPP_FILTER_TABLE)
            task.scratch[group] = describe_scratch(slot->y[group].table, y.shown);
    }
    describe_samples(slot, &task);
    if (slot->tone_map)
        task.tone_map = gpp_vulkan_tone_map_address(tables, slot->tone_map);
    return task;
}

GppVulkanComponent gpp_vulkan_buffer_component(const GppSlot *slot, int c, int64_t offset,
                                               int64_t stride)
{
    const int step = slot->component[c].step;
    const int64_t start = offset + slot->y[c > 0].first * stride + slot->x[c > 0].first * step +
                          first_offset(slot, choose_loader(slot), c);
    /* Shaders compute modulo 2^32, and what they read lies within the binding. */
    return (GppVulkanComponent){0, (int32_t)start, step, (int32_t)stride};
}

GppVulkanComponent gpp_vulkan_image_component(const GppSlot *slot, int c)
{
    const GppComponent from = slot->component[c];
    int texel_bytes = from.step;
    for (int other = 0; other < 3; other++)
        if (slot->component[other].plane == from.plane)
            texel_bytes = MIN(texel_bytes, slot->component[other].step);

    const int channel_bytes = gpp_format_sample_bytes(slot->frame->format);
    const int step = from.step / texel_bytes;
    return (GppVulkanComponent){from.offset % texel_bytes / channel_bytes,
                                from.offset / texel_bytes + slot->x[c > 0].first * step, step,
                                slot->y[c > 0].first};
}

static void describe_composition(const GppJob *job, GppVulkanEncoding *encoding)
{
    const GppPatchGrid *patches = &job->target.patches;
    const GppYuvMatrix *m = &job->encoding.to_yuv;
    encoding->n_copies = patches->n_copies;
    encoding->patch_stride = (int32_t)patches->patch_stride;
    encoding->outer_stride =
        (int32_t)(patches->size ? patches->block_row_stride : job->target.chroma_stride);
    encoding->to_yuv[0] = m->red | m->luma_loss << 16;
    encoding->to_yuv[1] = m->green | m->cb_gain << 16;
    encoding->to_yuv[2] = m->blue | m->cr_gain << 16;
    for (int c = 0; c < 3; c++)
        encoding->pad_color[c] = job->encoding.pad_color[c];
}

GppVulkanEncoding gpp_vulkan_encoding(const GppJob *job, int rows)
{
    const GppEncoding *from = &job->encoding;
    GppVulkanEncoding encoding = {
        .type = from->type,
        .channels = gpp_order_channels(from->order),
        .pixel_elements = job->target.pixel_elements,
        .row_stride = (int32_t)job->target.row_stride,
        .rows = rows,
    };
    for (int c = 0; c < encoding.channels; c++) {
        encoding.bias[c] = from->normalizer[c].bias;
        encoding.gain[c] = from->normalizer[c].gain;
        encoding.multiplier[c] = from->quantizer[c].multiplier;
        encoding.offset[c] = from->quantizer[c].offset;
        encoding.shift[c] = from->quantizer[c].shift;
        encoding.padding[c] = from->padding[c];
    }
    if (gpp_job_is_composed(job))
        describe_composition(job, &encoding);
    return encoding;
}

int gpp_vulkan_unit_bytes(const GppJob *job)
{
    const int element_bytes = gpp_type_bytes(job->encoding.type);
    if (gpp_job_is_composed(job))
        return element_bytes % 4;
    if (element_bytes == 1)
        return job->target.pixel_elements;
    return element_bytes == 4 && job->target.pixel_elements == 1 ? 0 : element_bytes;
}
