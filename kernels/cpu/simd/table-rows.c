/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The horizontal pass for filters of any length.
 *
 * It transposes the rows of a batch, a chunk at a time, so that a vector holds one pair of
 * neighbouring samples from each of several rows. Filtering is then such a vector times one pair of
 * weights, whatever the format, the ratio and the length. */
#include "kernels/cpu/simd/total.h"

enum {
    /* Chunks hold whole blocks of this many columns. */
    BLOCK_COLUMNS = 8
};

typedef struct Chunk {
    int32_t first_byte, end_byte; /* of a source row */
    int32_t end_column;
} Chunk;

typedef struct WeightPair {
    int16_t weight[2];
} WeightPair;

/* The head of GppRowFilter.plan. */
typedef struct TablePlan {
    _Alignas(GPP_CACHE_LINE) uint8_t indices[VEC_LANES][LANE_BYTES];
    int32_t window_pairs;   /* of each component, in 16 source bytes */
    int32_t column_pairs;   /* that each column reads */
    Vec *transposed;        /* one chunk, as [pair][component] */
    const Vec **first_pair; /* [column] */
    WeightPair *weights;    /* [block][pair][column in the block] */
    Chunk *chunks;
} TablePlan;

/* Planning */

enum {
    /* Transposed samples are used up while they are still in the first-level cache. */
    CHUNK_BYTES = 6 << 10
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

static void cut_chunks(const GppRowFilter *filter, const TablePlan *plan, int32_t chunk_pairs)
{
    const int32_t pair_bytes = 2 * filter->shape.step;
    Chunk *chunk = plan->chunks;
    for (int32_t x = 0; x < filter->shape.count; chunk++) {
        const int32_t first = first_sample(filter, x) / 2;
        chunk->first_byte = first * pair_bytes;
        while (x < filter->shape.count && end_pair(filter, plan, x) - first <= chunk_pairs) {
            chunk->end_byte = end_pair(filter, plan, x) * pair_bytes;
            chunk->end_column = x + BLOCK_COLUMNS;
            for (; x < chunk->end_column; x++)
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

    const int32_t chunk_pairs = CHUNK_BYTES / (shape->n_components * sizeof(Vec)) + widest_block;
    /* The last window may reach past the end of the chunk. */
    const size_t n_vectors = chunk_pairs * shape->n_components + LANE_SAMPLES;
    const size_t n_weights = (size_t)columns * head.column_pairs;
    const size_t bytes = sizeof head + n_vectors * sizeof(Vec) + columns * sizeof(Vec *) +
                         n_weights * sizeof(WeightPair) + columns / BLOCK_COLUMNS * sizeof(Chunk);
    if (!gpp_scratch_reserve(&filter->plan, bytes))
        return false;

    TablePlan *plan = filter->plan.data;
    *plan = head;
    plan->transposed = (Vec *)(plan + 1);
    plan->first_pair = (const Vec **)(plan->transposed + n_vectors);
    plan->weights = (WeightPair *)(plan->first_pair + columns);
    plan->chunks = (Chunk *)(plan->weights + n_weights);
    for (int lane = 0; lane < VEC_LANES; lane++)
        sort_window(shape, plan->window_pairs, plan->indices[lane]);
    cut_chunks(filter, plan, chunk_pairs);
    pair_weights(filter, plan, columns);
    return true;
}

/* Filtering */

enum {
    LANE_ROWS = 4,
    VEC_ROWS = LANE_ROWS * VEC_LANES,
    /* Results are transposed back this many columns at a time. */
    STORED_COLUMNS = 4,
};

VEC_INLINE void transpose_window(const uint8_t *const *rows, ptrdiff_t offset, Vec indices,
                                 Vec elements[4])
{
    Vec sorted[LANE_ROWS];
    VEC_UNROLL
    for (int r = 0; r < LANE_ROWS; r++) {
        const void *lanes[VEC_LANES];
        for (int lane = 0; lane < VEC_LANES; lane++)
            lanes[lane] = rows[lane * LANE_ROWS + r] + offset;
        sorted[r] = vec_shuffle(vec_load_lanes(lanes), indices);
    }
    vec_transpose32(sorted, elements);
}

/* A sorted window has `n_elements` of 32 bits. Bytes are not scaled up to samples: the rounding of
 * the sum does that. */
VEC_INLINE void transpose_windows(const GppRowFilter *filter, const uint8_t *const *rows,
                                  Chunk chunk, const bool words, const int n_elements)
{
    const TablePlan *plan = filter->plan.data;
    const Vec indices = vec_load(plan->indices);
    const GppWidening widening = filter->widening;
    const ptrdiff_t window_bytes = plan->window_pairs * 2 * filter->shape.step;
    const uint8_t *own_rows[VEC_ROWS];
    VEC_UNROLL
    for (int r = 0; r < VEC_ROWS; r++)
        own_rows[r] = rows[r];

    Vec *out = plan->transposed;
    for (ptrdiff_t at = chunk.first_byte; at < chunk.end_byte; at += window_bytes) {
        Vec elements[4];
        transpose_window(own_rows, at, indices, elements);
        VEC_UNROLL
        for (int i = 0; i < n_elements; i++) {
            if (words) {
                *out++ = vec_widen_words(elements[i], widening);
            } else {
                *out++ = vec_and(elements[i], vec_splat16(0xff));
                *out++ = vec_high_bytes(elements[i]);
            }
        }
    }
}

VEC_INLINE void choose_samples(const GppRowFilter *filter, const uint8_t *const *rows, Chunk chunk,
                               bool words, const int n_elements)
{
    if (words)
        transpose_windows(filter, rows, chunk, true, n_elements);
    else
        transpose_windows(filter, rows, chunk, false, n_elements);
}

/* Neither this nor filter_chunk() is inlined, because each needs all registers. */
__attribute__((noinline)) static void transpose_chunk(const GppRowFilter *filter,
                                                      const uint8_t *const *rows, Chunk chunk)
{
    const GppRowShape *shape = &filter->shape;
    const TablePlan *plan = filter->plan.data;
    const bool words = shape->sample_bytes == 2;
    const int n_elements = plan->window_pairs * shape->n_components / (words ? 1 : 2);
    if (n_elements == 4)
        choose_samples(filter, rows, chunk, words, 4);
    else if (n_elements == 3)
        choose_samples(filter, rows, chunk, words, 3);
    else if (n_elements == 2)
        choose_samples(filter, rows, chunk, words, 2);
    else
        choose_samples(filter, rows, chunk, words, 1);
}

/* Takes 32-bit results as [column][row], and stores them as [pair of rows][column][row]. */
VEC_INLINE void store_columns(const Vec columns[STORED_COLUMNS], Vec low, Vec high, int16_t *out,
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

/* Sums `n_columns` columns from x on, within one block. */
VEC_INLINE void sum_columns(const TablePlan *plan, size_t x, int bits, Vec result[3][BLOCK_COLUMNS],
                            const int n_columns, const int n_components, const bool wide)
{
    const size_t place = x % BLOCK_COLUMNS;
    const WeightPair *weights = plan->weights + (x - place) * plan->column_pairs + place;
    const Vec *samples[BLOCK_COLUMNS];
    Total total[BLOCK_COLUMNS][3];
    VEC_UNROLL
    for (int i = 0; i < n_columns; i++) {
        samples[i] = plan->first_pair[x + i];
        VEC_UNROLL
        for (int c = 0; c < n_components; c++)
            total[i][c] = total_start(bits);
    }

    ptrdiff_t pair = 0;
    do {
        VEC_UNROLL
        for (int i = 0; i < n_columns; i++) {
            const Vec weight = vec_splat_pair(weights[pair * BLOCK_COLUMNS + i].weight);
            VEC_UNROLL
            for (int c = 0; c < n_components; c++)
                total_add(&total[i][c], *samples[i]++, weight, wide);
            /* Keeps a pointer from becoming an index, which costs Intel a slot in every load. */
            if (n_components == 3 && VEC_LANES > 1)
                __asm__("" : "+r"(samples[i]));
        }
    } while (++pair < plan->column_pairs);

    VEC_UNROLL
    for (int i = 0; i < n_columns * n_components; i++)
        result[i % n_components][i / n_components] =
            total_finish(total[i / n_components][i % n_components], bits, wide);
}

VEC_INLINE void filter_columns(const GppRowFilter *filter, const uint8_t *const *ahead, ptrdiff_t x,
                               Chunk chunk, int16_t *out, const int n_components, const bool wide)
{
    const int n_columns = n_components == 1 ? BLOCK_COLUMNS : STORED_COLUMNS;
    const TablePlan plan = *(const TablePlan *)filter->plan.data;
    const Vec low = vec_splat16(filter->low), high = vec_splat16(filter->high);
    const int bits = filter->table->bits - (filter->shape.sample_bytes == 1 ? GPP_SAMPLE_BITS : 0);
    const ptrdiff_t pitch = 2 * filter->pitch;

    /* The same chunk of the next batch is prefetched bit by bit, while memory has nothing to do. */
    const ptrdiff_t share =
        (chunk.end_byte - chunk.first_byte) * n_columns / (chunk.end_column - (int32_t)x);
    ptrdiff_t due = chunk.first_byte, prefetched = chunk.first_byte;
    for (; x < chunk.end_column; x += n_columns) {
        for (due += share; prefetched < due; prefetched += GPP_CACHE_LINE)
            for (int r = 0; r < VEC_ROWS; r++)
                __builtin_prefetch(ahead[r] + prefetched, 0, 2);

        Vec result[3][BLOCK_COLUMNS];
        sum_columns(&plan, x, bits, result, n_columns, n_components, wide);
        VEC_UNROLL
        for (int i = 0; i < n_columns; i += STORED_COLUMNS) {
            VEC_UNROLL
            for (int c = 0; c < n_components; c++)
                store_columns(result[c] + i, low, high, out + c * pitch + 2 * (x + i),
                              n_components * pitch);
        }
    }
}

VEC_INLINE void choose_width(const GppRowFilter *filter, const uint8_t *const *ahead, int32_t x,
                             Chunk chunk, int16_t *out, const int n_components)
{
    if (filter->shape.sample_bytes == 1 || filter->table->bits <= GPP_NARROW_BITS)
        filter_columns(filter, ahead, x, chunk, out, n_components, false);
    else
        filter_columns(filter, ahead, x, chunk, out, n_components, true);
}

__attribute__((noinline)) static void filter_chunk(const GppRowFilter *filter,
                                                   const uint8_t *const *ahead, int32_t x,
                                                   Chunk chunk, int16_t *out)
{
    if (filter->shape.n_components == 1)
        choose_width(filter, ahead, x, chunk, out, 1);
    else if (filter->shape.n_components == 2)
        choose_width(filter, ahead, x, chunk, out, 2);
    else
        choose_width(filter, ahead, x, chunk, out, 3);
}

void gpp_simd_table_rows(const GppRowFilter *filter, const uint8_t *const *rows, int16_t *out)
{
    const TablePlan *plan = filter->plan.data;
    for (int r = 0; r < GPP_TABLE_BATCH; r += VEC_ROWS) {
        const Chunk *chunk = plan->chunks;
        for (int32_t x = 0; x < filter->shape.count; x = chunk++->end_column) {
            transpose_chunk(filter, rows + r, *chunk);
            filter_chunk(filter, rows + r + GPP_TABLE_BATCH, x, *chunk,
                         out + r * filter->shape.n_components * filter->pitch);
        }
    }
}
