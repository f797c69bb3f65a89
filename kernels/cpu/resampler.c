/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "kernels/cpu/resampler.h"

#include <string.h>

static int32_t blend_weight(const GppResampler *r, GppTap tap)
{
    return r->filter.shape.filter == GPP_FILTER_LINEAR ? tap.weight : 0;
}

/* Neither end of a window moves up from one resampled row to the next. */
static GppSpan source_window(const GppResampler *r, int32_t row)
{
    const GppTable *table = r->y->table;
    if (table)
        return (GppSpan){table->start[row], table->taps};
    const GppTap tap = gpp_ramp_tap(r->y->ramp, row, r->y->n_samples);
    return (GppSpan){tap.index, blend_weight(r, tap) ? 2 : 1};
}

/* Past the last source row that is needed, that one is repeated. */
static int32_t find_source_row(GppResampler *r)
{
    while (r->source_row == r->source_end) {
        if (r->searched_row == r->end_row)
            return r->source_end - 1;
        const GppSpan window = source_window(r, r->searched_row++);
        r->source_row = MAX(r->source_row, window.first);
        r->source_end = window.first + window.count;
    }
    return r->source_row++;
}

static void find_next_batch(GppResampler *r)
{
    for (int i = 0; i < r->batch_rows; i++)
        r->next.row[i] = r->source + find_source_row(r) * r->stride;
}

/* In samples, with all components. */
static size_t ring_row_length(const GppResampler *r)
{
    return (size_t)r->filter.shape.n_components * r->filter.pitch;
}

static int16_t *ring_row(const GppResampler *r, int32_t position)
{
    if (position >= r->ring_rows)
        position -= r->ring_rows;
    return (int16_t *)r->ring.data + position * ring_row_length(r);
}

static void load_batch(GppResampler *r)
{
    GppBatch batch = r->next;
    find_next_batch(r);

    /* Rows that end too near the end of the block are read from a copy. */
    const size_t read_bytes = r->row_bytes + GPP_OVERREAD;
    for (int i = 0; i < r->batch_rows; i++)
        if ((size_t)(r->block_end - batch.row[i]) < read_bytes)
            batch.row[i] =
                memcpy((uint8_t *)r->edge_rows.data + i * read_bytes, batch.row[i], r->row_bytes);

    /* An empty ring starts over, which keeps less of it in the cache. */
    if (!r->rows_loaded || r->ring_head == r->ring_rows)
        r->ring_head = 0;
    int16_t *out = ring_row(r, r->ring_head);
    if (r->y->table)
        r->stages->table_rows(&r->filter, &batch, &r->next, out);
    else
        r->stages->ramp_rows(&r->filter, &batch, &r->next, out);
    r->ring_head += r->batch_rows;
    r->rows_loaded += r->batch_rows;
}

/* Returns where the window begins in the ring. */
static int32_t load_window(GppResampler *r, GppSpan window)
{
    r->rows_loaded -= MIN(window.first - r->window.first, r->window.count);
    r->window = window;
    while (r->rows_loaded < window.count)
        load_batch(r);
    const int32_t position = r->ring_head - r->rows_loaded;
    return position < 0 ? position + r->ring_rows : position;
}

static const int16_t *filter_columns(GppResampler *r, int32_t row, int32_t position)
{
    const GppTable *table = r->y->table;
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
    r->stages->table_columns(pairs, n_pairs, table->bits, ring_row_length(r), r->result.data);
    return r->result.data;
}

GppBlend gpp_resampler_next(GppResampler *r)
{
    const int32_t row = r->row++;
    const int32_t position = load_window(r, source_window(r, row));
    if (r->y->table) {
        const int16_t *result = filter_columns(r, row, position);
        return (GppBlend){result, result, 0};
    }
    return (GppBlend){ring_row(r, position), ring_row(r, position + r->window.count - 1),
                      blend_weight(r, gpp_ramp_tap(r->y->ramp, row, r->y->n_samples))};
}

/* Derives the filter's tables anew only if its shape has changed. */
static bool prepare_filter(GppResampler *r, const GppRowShape *shape)
{
    if (!memcmp(&r->filter.shape, shape, sizeof *shape))
        return true;

    r->filter.shape = *shape;
    r->filter.pitch = gpp_round_up(shape->count, GPP_COLUMN_GROUP);
    bool (*prepare)(GppRowFilter *) =
        r->filter.table ? r->stages->prepare_table : r->stages->prepare_ramp;
    if (!prepare || prepare(&r->filter))
        return true;
    r->filter.shape = (GppRowShape){0};
    return false;
}

static bool start_filter(GppResampler *r, const GppSlot *slot, const int *components,
                         int n_components, GppRect area)
{
    const GppFormat *format = slot->frame->format;
    const GppAxis *x = &slot->x[components[0] > 0];
    const GppComponent first = slot->component[components[0]];
    const GppSpan reads = gpp_axis_reads(x, area.x, area.x + area.width);
    GppRowShape shape = {
        .ramp = x->ramp,
        .table_id = x->table ? x->table->id : 0,
        .filter = slot->filter,
        .depth = format->depth,
        .n_samples = x->n_samples,
        .from = area.x,
        .count = area.width,
        .origin = reads.first - x->first,
        .n_components = n_components,
        .step = first.step,
    };

    int32_t lowest = first.offset;
    for (int i = 0; i < n_components; i++)
        lowest = MIN(lowest, slot->component[components[i]].offset);
    const int32_t sample_bytes = format->depth == GPP_DEPTH_8 ? 1 : 2;
    for (int i = 0; i < n_components; i++) {
        shape.offset[i] = slot->component[components[i]].offset - lowest;
        shape.pixel_bytes = MAX(shape.pixel_bytes, shape.offset[i] + sample_bytes);
    }

    const GppPlane *plane = &slot->frame->plane[first.plane];
    r->stride = plane->stride;
    r->source = plane->block.data + plane->offset + r->y->first * plane->stride +
                reads.first * shape.step + lowest;
    r->block_end = plane->block.data + plane->block.size;
    r->row_bytes = (reads.count - 1) * shape.step + shape.pixel_bytes;

    r->filter.table = x->table;
    r->filter.widening = gpp_format_widening(format);
    r->filter.low = slot->clamp_between_passes ? 0 : INT16_MIN;
    r->filter.high = slot->clamp_between_passes ? gpp_format_max_sample(format) : INT16_MAX;
    return prepare_filter(r, &shape);
}

bool gpp_resampler_start(GppResampler *r, const GppStages *stages, const GppSlot *slot,
                         const int *components, int n_components, GppRect area)
{
    r->stages = stages;
    r->y = &slot->y[components[0] > 0];
    if (!start_filter(r, slot, components, n_components, area))
        return false;

    const int32_t taps = r->y->table ? r->y->table->taps : 2;
    r->batch_rows = r->y->table ? GPP_TABLE_BATCH : GPP_RAMP_BATCH;
    r->ring_rows = gpp_round_up(taps - 1, r->batch_rows) + r->batch_rows;
    r->rows_loaded = r->source_row = r->source_end = 0;
    r->window = (GppSpan){0};
    r->row = r->searched_row = area.y;
    r->end_row = area.y + area.height;
    find_next_batch(r);

    const size_t ring_row_bytes = ring_row_length(r) * sizeof(int16_t);
    return gpp_scratch_reserve(&r->ring, r->ring_rows * ring_row_bytes) &&
           gpp_scratch_reserve(&r->result, ring_row_bytes) &&
           gpp_scratch_reserve(&r->pairs, (taps / 2 + 1) * sizeof(GppRowPair)) &&
           gpp_scratch_reserve(&r->edge_rows, r->batch_rows * (r->row_bytes + GPP_OVERREAD));
}

void gpp_resampler_clear(GppResampler *r)
{
    gpp_scratch_clear(&r->filter.plan);
    gpp_scratch_clear(&r->ring);
    gpp_scratch_clear(&r->pairs);
    gpp_scratch_clear(&r->result);
    gpp_scratch_clear(&r->edge_rows);
}
