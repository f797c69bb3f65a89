/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The horizontal pass for filters of any length, as table-plan.h describes it. */
#include "kernels/cpu/simd/table-plan.h"
#include "kernels/cpu/simd/total.h"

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
                                  Strip strip, const bool words, const int n_elements)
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
    for (ptrdiff_t at = strip.first_byte; at < strip.end_byte; at += window_bytes) {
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

VEC_INLINE void choose_samples(const GppRowFilter *filter, const uint8_t *const *rows, Strip strip,
                               bool words, const int n_elements)
{
    if (words)
        transpose_windows(filter, rows, strip, true, n_elements);
    else
        transpose_windows(filter, rows, strip, false, n_elements);
}

/* Neither this nor filter_strip() is inlined, because each needs all registers. */
__attribute__((noinline)) static void transpose_strip(const GppRowFilter *filter,
                                                      const uint8_t *const *rows, Strip strip)
{
    const GppRowShape *shape = &filter->shape;
    const TablePlan *plan = filter->plan.data;
    const bool words = shape->sample_bytes == 2;
    const int n_elements = plan->window_pairs * shape->n_components / (words ? 1 : 2);
    if (n_elements == 4)
        choose_samples(filter, rows, strip, words, 4);
    else if (n_elements == 3)
        choose_samples(filter, rows, strip, words, 3);
    else if (n_elements == 2)
        choose_samples(filter, rows, strip, words, 2);
    else
        choose_samples(filter, rows, strip, words, 1);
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
                               Strip strip, int16_t *out, const int n_components, const bool wide)
{
    const int n_columns = n_components == 1 ? BLOCK_COLUMNS : STORED_COLUMNS;
    const TablePlan plan = *(const TablePlan *)filter->plan.data;
    const Vec low = vec_splat16(filter->low), high = vec_splat16(filter->high);
    const int bits = filter->table->bits - (filter->shape.sample_bytes == 1 ? GPP_SAMPLE_BITS : 0);
    const ptrdiff_t pitch = 2 * filter->pitch;

    /* The same strip of the next batch is prefetched bit by bit, while memory has nothing to do. */
    const ptrdiff_t share =
        (strip.end_byte - strip.first_byte) * n_columns / (strip.end_column - (int32_t)x);
    ptrdiff_t due = strip.first_byte, prefetched = strip.first_byte;
    for (; x < strip.end_column; x += n_columns) {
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
                             Strip strip, int16_t *out, const int n_components)
{
    if (filter->shape.sample_bytes == 1 || filter->table->bits <= GPP_NARROW_BITS)
        filter_columns(filter, ahead, x, strip, out, n_components, false);
    else
        filter_columns(filter, ahead, x, strip, out, n_components, true);
}

__attribute__((noinline)) static void filter_strip(const GppRowFilter *filter,
                                                   const uint8_t *const *ahead, int32_t x,
                                                   Strip strip, int16_t *out)
{
    if (filter->shape.n_components == 1)
        choose_width(filter, ahead, x, strip, out, 1);
    else if (filter->shape.n_components == 2)
        choose_width(filter, ahead, x, strip, out, 2);
    else
        choose_width(filter, ahead, x, strip, out, 3);
}

void gpp_simd_table_rows(const GppRowFilter *filter, const uint8_t *const *rows, int16_t *out)
{
    const TablePlan *plan = filter->plan.data;
    for (int r = 0; r < GPP_TABLE_BATCH; r += VEC_ROWS) {
        const Strip *strip = plan->strips;
        for (int32_t x = 0; x < filter->shape.count; x = strip++->end_column) {
            transpose_strip(filter, rows + r, *strip);
            filter_strip(filter, rows + r + GPP_TABLE_BATCH, x, *strip,
                         out + r * filter->shape.n_components * filter->pitch);
        }
    }
}
