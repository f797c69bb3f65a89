/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Both passes for filters of any length.
 *
 * The horizontal pass transposes the rows of a batch as it goes, so that a vector holds one pair of
 * neighbouring samples from each of several rows. Both passes are then the same simple loop: such
 * a vector times one pair of weights, whatever the format, the ratio and the length. */
#include "kernels/cpu/simd/vector.h"

enum {
    LANE_ROWS = 4,
    VEC_ROWS = LANE_ROWS * VEC_LANES,
    /* Columns that are filtered together. */
    GROUP = 4,
    /* Transposed samples are used up while they are still in the first-level cache. */
    STRIP_BYTES = 12 << 10,
    /* Where a sample is cut in two for a wide table. */
    SPLIT_BITS = 7,
};

typedef struct WeightPair {
    int16_t weight[2];
} WeightPair;

/* The head of GppRowFilter.plan. Positions count pairs of samples. */
typedef struct Plan {
    _Alignas(GPP_CACHE_LINE) uint8_t indices[VEC_LANES][LANE_BYTES];
    int32_t window_pairs;
    int32_t column_pairs; /* that each column reads */
    int32_t strip_pairs;
    Vec *strip;          /* [pair][component] */
    int32_t *first_pair; /* [column] */
    WeightPair *weights; /* [group][pair][column in the group] */
} Plan;

/* A wide table's sum does not fit 32 bits, so the high and low bits of samples are summed apart. */
typedef struct Total {
    VecSums low, high;
} Total;

VEC_INLINE Total total_start(int bits)
{
    return (Total){vec_sums_start(1 << (bits - 1)), vec_sums_start(0)};
}

VEC_INLINE void total_add(Total *total, Vec samples, Vec weights, const bool wide)
{
    if (wide) {
        total->high = vec_sums_add(total->high, vec_shift16(samples, SPLIT_BITS), weights);
        samples = vec_and(samples, vec_splat16((1 << SPLIT_BITS) - 1));
    }
    total->low = vec_sums_add(total->low, samples, weights);
}

VEC_INLINE Vec total_finish(Total total, int bits, const bool wide)
{
    const Vec low = vec_sums_finish(total.low);
    if (!wide)
        return vec_shift32(low, bits);
    return vec_shift32(vec_add32(vec_sums_finish(total.high), vec_shift32(low, SPLIT_BITS)),
                       bits - SPLIT_BITS);
}

VEC_INLINE Vec splat_weights(const int16_t weight[2])
{
    int32_t both;
    memcpy(&both, weight, sizeof both);
    return vec_splat32(both);
}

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
        if (shape->depth == GPP_DEPTH_8) {
            indices[2 * i - i % 2] = first & 0xff;
            indices[2 * i - i % 2 + 2] = first >> 8;
        } else {
            const uint16_t pair[2] = {first, first + shuffle_advance(shape->step)};
            memcpy(indices + i * sizeof pair, pair, sizeof pair);
        }
    }
}

static Plan measure_plan(const GppRowFilter *filter)
{
    const GppRowShape *shape = &filter->shape;
    Plan plan = {.window_pairs = LANE_BYTES / shape->step / 2};
    for (int lane = 0; lane < VEC_LANES; lane++)
        sort_window(shape, plan.window_pairs, plan.indices[lane]);

    int32_t odd_start = 0, widest_group = 0;
    for (int32_t x = 0; x < shape->count; x++)
        odd_start |= first_sample(filter, x) % 2;
    for (int32_t x = 0; x < shape->count; x += GROUP) {
        const int32_t pairs = first_sample(filter, x + GROUP - 1) / 2 - first_sample(filter, x) / 2;
        widest_group = MAX(widest_group, pairs);
    }
    plan.column_pairs = (odd_start + filter->table->taps + 1) / 2;
    plan.strip_pairs = STRIP_BYTES / (shape->n_components * (int32_t)sizeof(Vec)) + widest_group +
                       plan.column_pairs;
    return plan;
}

static bool prepare_table(GppRowFilter *filter)
{
    const Plan sizes = measure_plan(filter);
    const int32_t columns = gpp_round_up(filter->shape.count, GROUP);
    /* The last window may reach past the end of the strip. */
    const size_t strip_vectors = sizes.strip_pairs * filter->shape.n_components + 2 * LANE_SAMPLES;
    const size_t weight_bytes = sizeof(WeightPair) * columns * sizes.column_pairs;
    if (!gpp_scratch_reserve(&filter->plan, sizeof(Plan) + strip_vectors * sizeof(Vec) +
                                                columns * sizeof(int32_t) + weight_bytes))
        return false;

    Plan *plan = filter->plan.data;
    *plan = sizes;
    plan->strip = (Vec *)(plan + 1);
    plan->first_pair = (int32_t *)(plan->strip + strip_vectors);
    plan->weights = memset(plan->first_pair + columns, 0, weight_bytes);

    const int32_t taps = filter->table->taps;
    for (int32_t x = 0; x < columns; x++) {
        const uint32_t first = first_sample(filter, x);
        const int16_t *weights = filter->table->weights + (size_t)table_column(filter, x) * taps;
        WeightPair *pairs = plan->weights + (x - x % GROUP) * sizes.column_pairs + x % GROUP;
        plan->first_pair[x] = first / 2;
        for (uint32_t t = first % 2; t < first % 2 + taps; t++)
            pairs[t / 2 * GROUP].weight[t % 2] = *weights++;
    }
    return true;
}

/* Transposes 16 bytes of each row. Bytes are not scaled up to samples: the rounding does that. */
VEC_INLINE void transpose_window(const uint8_t *const *rows, ptrdiff_t offset, Vec indices,
                                 GppWidening widening, Vec *out, const bool words,
                                 const int n_components)
{
    Vec sorted[LANE_ROWS];
    VEC_UNROLL
    for (int r = 0; r < LANE_ROWS; r++) {
        const void *lanes[VEC_LANES];
        for (int lane = 0; lane < VEC_LANES; lane++)
            lanes[lane] = rows[lane * LANE_ROWS + r] + offset;
        sorted[r] = vec_shuffle(vec_load_lanes(lanes), indices);
    }

    Vec pairs[4];
    vec_transpose32(sorted, pairs);
    const int used = n_components == 3 ? 3 : 4;
    VEC_UNROLL
    for (int i = 0; i < used; i++) {
        if (words) {
            out[i] = vec_widen_words(pairs[i], widening);
        } else {
            out[2 * i] = vec_and(pairs[i], vec_splat16(0xff));
            out[2 * i + 1] = vec_high_bytes(pairs[i]);
        }
    }
}

/* Takes 32-bit results as [column][row], and stores them as [pair of rows][column][row]. */
VEC_INLINE void store_group(const Vec columns[GROUP], Vec low, Vec high, int16_t *out,
                            ptrdiff_t pair_pitch)
{
    const Vec even = vec_min16(vec_max16(vec_narrow(columns[0], columns[2]), low), high);
    const Vec odd = vec_min16(vec_max16(vec_narrow(columns[1], columns[3]), low), high);
    const Vec left = vec_zip32_low(even, odd), right = vec_zip32_high(even, odd);
    const Vec row_pairs[2] = {vec_zip64_low(left, right), vec_zip64_high(left, right)};
    VEC_UNROLL
    for (int i = 0; i < 2; i++) {
        void *lanes[VEC_LANES];
        for (int lane = 0; lane < VEC_LANES; lane++)
            lanes[lane] = out + (2 * lane + i) * pair_pitch;
        vec_store_lanes(lanes, row_pairs[i]);
    }
}

/* `samples` are the transposed pairs at which each column of the group begins. */
VEC_INLINE void sum_group(const Vec *samples[GROUP], const WeightPair *weights, int n_pairs,
                          int bits, Vec result[3][GROUP], const int n_components, const bool wide)
{
    Total total[3][GROUP];
    VEC_UNROLL
    for (int i = 0; i < n_components * GROUP; i++)
        total[i / GROUP][i % GROUP] = total_start(bits);

    do {
        VEC_UNROLL
        for (int x = 0; x < GROUP; x++) {
            const Vec weight = splat_weights(weights++->weight);
            VEC_UNROLL
            for (int c = 0; c < n_components; c++)
                total_add(&total[c][x], *samples[x]++, weight, wide);
            if (n_components == 3)
                __asm__("" : "+r"(samples[x]));
        }
    } while (--n_pairs);

    VEC_UNROLL
    for (int i = 0; i < n_components * GROUP; i++)
        result[i / GROUP][i % GROUP] = total_finish(total[i / GROUP][i % GROUP], bits, wide);
}

/* Filters VEC_ROWS rows. */
VEC_INLINE void filter_rows(const GppRowFilter *filter, const uint8_t *const *rows, int16_t *out,
                            const bool words, const int n_components, const bool wide)
{
    const Plan plan = *(const Plan *)filter->plan.data;
    const Vec indices = vec_load(plan.indices);
    const Vec low = vec_splat16(filter->low), high = vec_splat16(filter->high);
    const GppWidening widening = filter->widening;
    const int bits = filter->table->bits - (words ? 0 : GPP_SAMPLE_BITS);
    const ptrdiff_t pitch = 2 * filter->pitch, pair_bytes = 2 * filter->shape.step;
    const ptrdiff_t count = filter->shape.count;
    const uint8_t *own_rows[VEC_ROWS];
    memcpy(own_rows, rows, sizeof own_rows);

    ptrdiff_t strip_first = 0, strip_end = 0, prefetched = 0;
    for (ptrdiff_t x = 0; x < count; x += GROUP) {
        const int32_t *first_pair = plan.first_pair + x;
        const ptrdiff_t end = first_pair[GROUP - 1] + plan.column_pairs;
        if (first_pair[0] > strip_end || end - strip_first > plan.strip_pairs)
            strip_first = strip_end = first_pair[0];
        for (; prefetched < end * pair_bytes; prefetched += GPP_CACHE_LINE)
            for (int r = 0; r < VEC_ROWS; r++)
                __builtin_prefetch(rows[GPP_TABLE_BATCH + r] + prefetched, 0, 2);
        for (; strip_end < end; strip_end += plan.window_pairs)
            transpose_window(own_rows, strip_end * pair_bytes, indices, widening,
                             plan.strip + (strip_end - strip_first) * n_components, words,
                             n_components);

        const Vec *samples[GROUP];
        Vec result[3][GROUP];
        VEC_UNROLL
        for (int i = 0; i < GROUP; i++)
            samples[i] = plan.strip + (first_pair[i] - strip_first) * n_components;
        sum_group(samples, plan.weights + x * plan.column_pairs, plan.column_pairs, bits, result,
                  n_components, wide);
        VEC_UNROLL
        for (int c = 0; c < n_components; c++)
            store_group(result[c], low, high, out + c * pitch + 2 * x, n_components * pitch);
    }
}

VEC_INLINE void choose_depth(const GppRowFilter *filter, const uint8_t *const *rows, int16_t *out,
                             const int n_components)
{
    if (filter->shape.depth == GPP_DEPTH_8)
        filter_rows(filter, rows, out, false, n_components, false);
    else if (filter->table->bits <= GPP_NARROW_BITS)
        filter_rows(filter, rows, out, true, n_components, false);
    else
        filter_rows(filter, rows, out, true, n_components, true);
}

static void table_rows(const GppRowFilter *filter, const uint8_t *const *rows, int16_t *out)
{
    const int n_components = filter->shape.n_components;
    for (int r = 0; r < GPP_TABLE_BATCH; r += VEC_ROWS) {
        int16_t *rows_out = out + r * n_components * filter->pitch;
        if (n_components == 1)
            choose_depth(filter, rows + r, rows_out, 1);
        else if (n_components == 2)
            choose_depth(filter, rows + r, rows_out, 2);
        else
            choose_depth(filter, rows + r, rows_out, 3);
    }
}

VEC_INLINE void filter_columns(const GppRowPair *pairs, int n_pairs, int bits, ptrdiff_t count,
                               int16_t *out, const bool wide)
{
    for (ptrdiff_t x = 0; x < count; x += 2 * VEC_SAMPLES) {
        Total total[4];
        VEC_UNROLL
        for (int i = 0; i < 4; i++)
            total[i] = total_start(bits);
        const GppRowPair *pair = pairs;
        do {
            const Vec weight = splat_weights(pair->weight);
            VEC_UNROLL
            for (int i = 0; i < 4; i++)
                total_add(&total[i], vec_load(pair->samples + 2 * x + i * VEC_SAMPLES), weight,
                          wide);
        } while (++pair < pairs + n_pairs);
        VEC_UNROLL
        for (int i = 0; i < 2; i++) {
            const Vec samples = vec_narrow(total_finish(total[2 * i], bits, wide),
                                           total_finish(total[2 * i + 1], bits, wide));
            vec_store(out + x + i * VEC_SAMPLES, vec_join_lanes(samples));
        }
    }
}

static void table_columns(const GppRowPair *pairs, int n_pairs, int bits, int count, int16_t *out)
{
    if (bits <= GPP_NARROW_BITS)
        filter_columns(pairs, n_pairs, bits, count, out, false);
    else
        filter_columns(pairs, n_pairs, bits, count, out, true);
}

void gpp_stages_init_table_simd(GppStages *stages)
{
    stages->prepare_table = prepare_table;
    stages->table_rows = table_rows;
    stages->table_columns = table_columns;
}
