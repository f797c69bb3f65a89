/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "kernels/cpu/resampler.h"

#include <string.h>

static int16_t *ring_row(const GppResampler *r, int32_t position)
{
    if (position >= r->ring_rows)
        position -= r->ring_rows;
    return (int16_t *)r->ring.data + position * r->ring_row_length;
}

/* Rows are read from a copy if they end too near the end of the block, or have a grey window. */
static const uint8_t *const *take_batch(GppResampler *r)
{
    const uint8_t **batch = (const uint8_t **)r->source_rows.data + r->rows_loaded;
    const size_t read_bytes = r->filter.row_bytes + GPP_OVERREAD;
    const uint8_t *highest = MAX(batch[0], batch[r->batch_rows - 1]);
    const bool near_end = (size_t)(r->block_end - highest) < read_bytes;
    for (int i = 0; (near_end || r->filter.window.factor) && i < r->batch_rows; i++) {
        uint8_t *copy = (uint8_t *)r->copied_rows.data + i * read_bytes;
        if (near_end)
            batch[i] = memcpy(copy, batch[i], r->filter.row_bytes);
        if (r->filter.window.factor)
            r->stages->window_row(&r->filter, batch[i], copy);
        batch[i] = copy;
    }
    r->rows_loaded += r->batch_rows;
    return batch;
}

/* Returns where the window begins in the ring. */
static int32_t load_window(GppResampler *r, const GppWindow *window)
{
    while (r->rows_loaded < window->first + window->count) {
        /* An empty ring starts over, which keeps less of it in the cache. */
        if (r->rows_loaded == window->first || r->ring_head == r->ring_rows)
            r->ring_head = 0;
        const GppRowsFunc filter_rows = r->table ? r->stages->table_rows : r->stages->two_tap_rows;
        filter_rows(&r->filter, take_batch(r), ring_row(r, r->ring_head));
        r->ring_head += r->batch_rows;
    }
    const int32_t position = r->ring_head - (r->rows_loaded - window->first);
    return position < 0 ? position + r->ring_rows : position;
}

static void filter_columns(GppResampler *r, int32_t row, int32_t position, int16_t *out)
{
    const GppTable *table = r->table;
    const int16_t *weights = table->weights + (size_t)row * table->taps;
    GppRowPair *pairs = r->pairs.data;

    int n_pairs = 0;
    for (int32_t t = -(position % 2); t < table->taps; t += 2) {
        const GppRowPair pair = {
            ring_row(r, position + t),
            {t < 0 ? 0 : weights[t], t + 1 < table->taps ? weights[t + 1] : 0},
        };
        if (pair.weight[0] || pair.weight[1])
            pairs[n_pairs++] = pair;
    }
    r->stages->table_columns(pairs, n_pairs, table->bits, r->ring_row_length, out);
}

/* Gives each component its part of a resampled row. */
static inline void split_row(GppResampler *r, const int16_t *top, const int16_t *bottom,
                             int32_t weight, GppBlend components[3])
{
    r->upcoming_row = MIN(r->upcoming_row + 1, r->n_rows);
    const uint8_t *upcoming = ((const uint8_t **)r->source_rows.data)[r->upcoming_row];
    const int32_t upcoming_bytes = r->upcoming_bytes, n_components = r->filter.shape.n_components;
    const ptrdiff_t pitch = r->filter.pitch;
    for (int c = 0; c < 3 && c < n_components; c++)
        components[c] =
            (GppBlend){top + c * pitch, bottom + c * pitch, weight, upcoming_bytes, upcoming};
}

static void next_blends(GppResampler *r, int n_rows, GppBlend *rows)
{
    const GppWindow *window = r->window, last = window[n_rows - 1];
    const GppWindow band = {window->first, last.first + last.count - window->first};
    const int32_t origin = load_window(r, &band) - band.first;
    r->upcoming_row = MAX(r->upcoming_row, r->rows_loaded + GPP_ROWS_AHEAD - 1);
    for (; n_rows; n_rows--, window++, rows += 3)
        split_row(r, ring_row(r, origin + window->first),
                  ring_row(r, origin + window->first + window->count - 1), window->weight, rows);
}

static void next_results(GppResampler *r, int n_rows, GppBlend *rows)
{
    int16_t *result = r->result.data;
    for (int i = 0; i < n_rows; i++, result += r->ring_row_length, rows += 3) {
        if (r->halves)
            r->stages->halve_rows(&r->filter, take_batch(r), result);
        else
            filter_columns(r, r->row + i, load_window(r, &r->window[i]), result);
        r->upcoming_row = MAX(r->upcoming_row, r->rows_loaded + GPP_ROWS_AHEAD - 1);
        split_row(r, result, result, 0, rows);
    }
}

void gpp_resampler_next(GppResampler *r, int n_rows, GppBlend *rows)
{
    if (r->halves || r->table)
        next_results(r, n_rows, rows);
    else
        next_blends(r, n_rows, rows);
    r->row += n_rows;
    r->window += n_rows;
}

/* Counted among all rows of the axis. Neither end moves up from one row to the next. */
static GppWindow axis_window(const GppAxis *axis, GppFilter filter, int32_t row)
{
    if (axis->table)
        return (GppWindow){axis->table->start[row], axis->table->taps};
    const GppTap tap = gpp_ramp_tap(axis->ramp, row, axis->n_samples);
    const int32_t weight = filter == GPP_FILTER_LINEAR ? tap.weight : 0;
    return (GppWindow){tap.index, weight ? 2 : 1, weight};
}

/* Lists the windows and the source rows that they cover. The last row fills up its batch and
 * those that are prefetched. */
static bool list_rows(GppResampler *r, const GppAxis *y, GppRect area, const uint8_t *source,
                      ptrdiff_t stride)
{
    const int32_t most_rows = gpp_axis_reads(y, area.y, area.y + area.height).count;
    const int32_t spare_rows = r->batch_rows + GPP_ROWS_AHEAD;
    if (!gpp_scratch_reserve(&r->windows, area.height * sizeof(GppWindow)) ||
        !gpp_scratch_reserve(&r->source_rows, (most_rows + spare_rows) * sizeof source))
        return false;

    const GppAxis axis = *y;
    const GppFilter filter = r->filter.shape.filter;
    GppWindow *windows = r->windows.data;
    const uint8_t **rows = r->source_rows.data;
    int32_t n_rows = 0, end = 0;
    for (int32_t i = 0; i < area.height; i++) {
        const GppWindow window = axis_window(&axis, filter, area.y + i);
        for (end = MAX(end, window.first); end < window.first + window.count; end++)
            rows[n_rows++] = source + (axis.first + end) * stride;
        windows[i] = (GppWindow){n_rows - window.count, window.count, window.weight};
    }
    for (int32_t i = 0; i < spare_rows; i++)
        rows[n_rows + i] = rows[n_rows - 1];

    r->row = area.y;
    r->window = windows;
    r->rows_loaded = r->upcoming_row = 0;
    r->n_rows = n_rows;
    r->upcoming_bytes =
        r->table ? 0 : MIN(r->filter.row_bytes * GPP_COLUMN_GROUP / area.width, 2 * GPP_CACHE_LINE);
    return true;
}

/* Whether each sample from `from` to `to` (exclusive) is the mean of two of its own. */
static bool axis_halves(const GppAxis *axis, int32_t from, int32_t to)
{
    const int32_t half = 1 << (GPP_LINEAR_BITS - 1);
    return axis->ramp.step == INT64_C(2) << 32 &&
           gpp_ramp_tap(axis->ramp, from, axis->n_samples).weight == half &&
           gpp_ramp_tap(axis->ramp, to - 1, axis->n_samples).weight == half;
}

static int32_t lowest_offset(const GppComponent *components, int n_components)
{
    int32_t lowest = components[0].offset;
    for (int c = 1; c < n_components; c++)
        lowest = MIN(lowest, components[c].offset);
    return lowest;
}

static GppRowShape describe_row(const GppSlot *slot, GppSpan components, GppRect area)
{
    const GppAxis *x = &slot->x[components.first > 0];
    const GppComponent *component = slot->component + components.first;
    GppRowShape shape = {
        .ramp = x->ramp,
        .table_id = x->table ? x->table->id : 0,
        .filter = slot->filter,
        .sample_bytes = gpp_format_sample_bytes(slot->frame->format),
        .big_endian = slot->frame->format->big_endian,
        .n_samples = x->n_samples,
        .from = area.x,
        .count = area.width,
        .origin = gpp_axis_reads(x, area.x, area.x + area.width).first - x->first,
        .n_components = components.count,
        .step = component->step,
    };
    for (int c = 0; c < components.count; c++) {
        shape.offset[c] = component[c].offset - lowest_offset(component, components.count);
        shape.pixel_bytes = MAX(shape.pixel_bytes, shape.offset[c] + shape.sample_bytes);
    }
    return shape;
}

/* Derives the filter's tables anew only if its shape has changed. */
static bool prepare_filter(GppResampler *r, const GppSlot *slot, GppSpan components, GppRect area)
{
    GppRowFilter *filter = &r->filter;
    filter->table = slot->x[components.first > 0].table;
    filter->window = slot->window;
    filter->widening = slot->widening;
    filter->low = slot->clamp_between_passes ? 0 : INT16_MIN;
    filter->high = slot->clamp_between_passes ? slot->max_sample : INT16_MAX;
    filter->pitch = gpp_round_up(area.width, GPP_COLUMN_GROUP);

    const GppRowShape shape = describe_row(slot, components, area);
    if (!memcmp(&filter->shape, &shape, sizeof shape))
        return true;
    filter->shape = shape;
    bool (*prepare)(GppRowFilter *) =
        filter->table ? r->stages->prepare_table : r->stages->prepare_two_tap;
    if (!prepare || prepare(filter))
        return true;
    filter->shape = (GppRowShape){0};
    return false;
}

static bool reserve_rows(GppResampler *r, int band_rows)
{
    const int32_t taps = r->table ? r->table->taps : 2 * band_rows;
    r->ring_rows = gpp_round_up(taps - 1, r->batch_rows) + r->batch_rows;
    r->ring_row_length = (size_t)r->filter.shape.n_components * r->filter.pitch;
    const size_t ring_row_bytes = r->ring_row_length * sizeof(int16_t);
    return gpp_scratch_reserve(&r->ring, r->ring_rows * ring_row_bytes) &&
           gpp_scratch_reserve(&r->result, band_rows * ring_row_bytes) &&
           gpp_scratch_reserve(&r->pairs, (taps / 2 + 1) * sizeof(GppRowPair)) &&
           gpp_scratch_reserve(&r->copied_rows,
                               r->batch_rows * (r->filter.row_bytes + GPP_OVERREAD));
}

bool gpp_resampler_start(GppResampler *r, const GppStages *stages, const GppSlot *slot,
                         GppSpan components, GppRect area, int band_rows)
{
    const GppAxis *x = &slot->x[components.first > 0], *y = &slot->y[components.first > 0];
    r->stages = stages;
    r->table = y->table;
    r->batch_rows = y->table ? GPP_TABLE_BATCH : GPP_TWO_TAP_BATCH;
    r->halves = stages->halve_rows && slot->filter == GPP_FILTER_LINEAR &&
                slot->frame->format->bits == 8 && axis_halves(x, area.x, area.x + area.width) &&
                axis_halves(y, area.y, area.y + area.height);
    if (!prepare_filter(r, slot, components, area))
        return false;

    const GppComponent *component = slot->component + components.first;
    const GppPlane *plane = &slot->frame->plane[component->plane];
    const GppSpan reads = gpp_axis_reads(x, area.x, area.x + area.width);
    const uint8_t *source = plane->block.data + plane->offset + reads.first * component->step +
                            lowest_offset(component, components.count);
    r->block_end = plane->block.data + plane->block.size;
    r->filter.row_bytes = (reads.count - 1) * component->step + r->filter.shape.pixel_bytes;
    return reserve_rows(r, band_rows) && list_rows(r, y, area, source, plane->stride);
}

void gpp_resampler_clear(GppResampler *r)
{
    gpp_scratch_clear(&r->filter.plan);
    gpp_scratch_clear(&r->source_rows);
    gpp_scratch_clear(&r->windows);
    gpp_scratch_clear(&r->ring);
    gpp_scratch_clear(&r->pairs);
    gpp_scratch_clear(&r->result);
    gpp_scratch_clear(&r->copied_rows);
}
