/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "kernels/cpu/simd/table-plan.h"

enum {
    /* Transposed samples are used up while they are still in the first-level cache. */
    STRIP_BYTES = 6 << 10
};

/* Past the last column, that one is repeated. */
static int32_t table_column(const GppRowFilter *filter, int32_t x)
{
    return filter->shape.from + MIN(x, filter->shape.count - 1);
}

static int32_t first_sample(const GppRowFilter *filter, int32_t x)
{
    return filter->table->start[table_column(filter, x)] - filter->shape.origin;
}

/* Sorts a window as [pair][component], in 32-bit elements. With 8-bit samples, one pair takes the
 * even bytes of an element and the next the odd ones. */
static void sort_window(const GppRowShape *shape, int window_pairs, uint8_t indices[LANE_BYTES])
{
    for (int i = 0; i < window_pairs * shape->n_components; i++) {
        const uint16_t first = shuffle_indices(shape, i % shape->n_components) +
                               shuffle_advance(i / shape->n_components * 2 * shape->step);
        if (shape->sample_bytes == 1) {
            indices[2 * i - i % 2] = first & 0xff;
            indices[2 * i - i % 2 + 2] = first >> 8;
        } else {
            const uint16_t pair[2] = {first, first + shuffle_advance(shape->step)};
            memcpy(indices + i * sizeof pair, pair, sizeof pair);
        }
    }
}

/* Of the pairs that the block from column x on reads. */
static int32_t end_pair(const GppRowFilter *filter, const TablePlan *plan, int32_t x)
{
    return first_sample(filter, x + BLOCK_COLUMNS - 1) / 2 + plan->column_pairs;
}

static void cut_strips(const GppRowFilter *filter, const TablePlan *plan, int32_t strip_pairs)
{
    const int32_t pair_bytes = 2 * filter->shape.step;
    Strip *strip = plan->strips;
    for (int32_t x = 0; x < filter->shape.count; strip++) {
        const int32_t first = first_sample(filter, x) / 2;
        strip->first_byte = first * pair_bytes;
        while (x < filter->shape.count && end_pair(filter, plan, x) - first <= strip_pairs) {
            strip->end_byte = end_pair(filter, plan, x) * pair_bytes;
            strip->end_column = x + BLOCK_COLUMNS;
            for (; x < strip->end_column; x++)
                plan->first_pair[x] = plan->transposed + (first_sample(filter, x) / 2 - first) *
                                                             filter->shape.n_components;
        }
    }
}

static void pair_weights(const GppRowFilter *filter, const TablePlan *plan, int32_t columns)
{
    const uint32_t taps = filter->table->taps;
    memset(plan->weights, 0, sizeof(WeightPair) * columns * plan->column_pairs);
    for (int32_t x = 0; x < columns; x++) {
        const uint32_t odd = first_sample(filter, x) % 2, place = x % BLOCK_COLUMNS;
        const int16_t *weights = filter->table->weights + (size_t)table_column(filter, x) * taps;
        WeightPair *pairs = plan->weights + (size_t)(x - place) * plan->column_pairs + place;
        for (uint32_t t = odd; t < odd + taps; t++)
            pairs[t / 2 * BLOCK_COLUMNS].weight[t % 2] = *weights++;
    }
}

bool gpp_simd_prepare_table(GppRowFilter *filter)
{
    const GppRowShape *shape = &filter->shape;
    const int32_t columns = gpp_round_up(shape->count, BLOCK_COLUMNS);
    int32_t odd_start = 0, widest_block = 0;
    for (int32_t x = 0; x < shape->count; x++)
        odd_start |= first_sample(filter, x) % 2;
    TablePlan head = {
        .window_pairs = LANE_BYTES / shape->step / 2,
        .column_pairs = (odd_start + filter->table->taps + 1) / 2,
    };
    for (int32_t x = 0; x < columns; x += BLOCK_COLUMNS)
        widest_block = MAX(widest_block, end_pair(filter, &head, x) - first_sample(filter, x) / 2);

    const int32_t strip_pairs = STRIP_BYTES / (shape->n_components * sizeof(Vec)) + widest_block;
    /* The last window may reach past the end of the strip. */
    const size_t n_vectors = strip_pairs * shape->n_components + LANE_SAMPLES;
    const size_t n_weights = (size_t)columns * head.column_pairs;
    const size_t bytes = sizeof head + n_vectors * sizeof(Vec) + columns * sizeof(Vec *) +
                         n_weights * sizeof(WeightPair) + columns / BLOCK_COLUMNS * sizeof(Strip);
    if (!gpp_scratch_reserve(&filter->plan, bytes))
        return false;

    TablePlan *plan = filter->plan.data;
    *plan = head;
    plan->transposed = (Vec *)(plan + 1);
    plan->first_pair = (const Vec **)(plan->transposed + n_vectors);
    plan->weights = (WeightPair *)(plan->first_pair + columns);
    plan->strips = (Strip *)(plan->weights + n_weights);
    for (int lane = 0; lane < VEC_LANES; lane++)
        sort_window(shape, plan->window_pairs, plan->indices[lane]);
    cut_strips(filter, plan, strip_pairs);
    pair_weights(filter, plan, columns);
    return true;
}
