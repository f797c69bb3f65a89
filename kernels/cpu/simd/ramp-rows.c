/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The horizontal pass for one or two taps, as ramp-plan.h describes it. */
#include "kernels/cpu/simd/ramp-plan.h"

enum {
    BATCHES_AHEAD = GPP_ROWS_AHEAD / GPP_RAMP_BATCH
};

/* Memory is fastest when it is read in many places at once. So instead of the whole next batch, a
 * batch prefetches a different part of each of the next few. */
typedef struct Lookahead {
    const uint8_t *part[BATCHES_AHEAD][GPP_RAMP_BATCH];
} Lookahead;

VEC_INLINE Lookahead start_lookahead(const GppRowFilter *filter, const uint8_t *const *rows)
{
    Lookahead ahead;
    VEC_UNROLL
    for (int i = 0; i < GPP_ROWS_AHEAD; i++) {
        const int batch = i / GPP_RAMP_BATCH;
        ahead.part[batch][i % GPP_RAMP_BATCH] =
            rows[GPP_RAMP_BATCH + i] +
            filter->row_bytes / BATCHES_AHEAD * (BATCHES_AHEAD - 1 - batch);
    }
    return ahead;
}

/* For the vector at column `x`, which reads up to `bytes` from `offset` on. */
VEC_INLINE void prefetch(const Lookahead *ahead, size_t x, size_t offset, const int bytes)
{
    const uint8_t *const *part = ahead->part[x / VEC_SAMPLES % BATCHES_AHEAD];
    VEC_UNROLL
    for (int line = 0; line < bytes; line += GPP_CACHE_LINE)
        for (int r = 0; r < GPP_RAMP_BATCH; r++)
            __builtin_prefetch(part[r] + offset / BATCHES_AHEAD + line);
}

VEC_INLINE Vec load_window(const uint8_t *row, const int32_t offsets[VEC_LANES])
{
    const void *lanes[VEC_LANES];
    for (int lane = 0; lane < VEC_LANES; lane++)
        lanes[lane] = row + offsets[lane];
    return vec_load_lanes(lanes);
}

/* From windows that are sorted by component to a vector for each component. */
VEC_INLINE void join_windows(Vec sorted[LANE_SAMPLES], const int n_windows, Vec out[4])
{
    if (n_windows == 1) {
        out[0] = sorted[0];
    } else if (n_windows == 2) {
        out[0] = vec_zip64_low(sorted[0], sorted[1]);
        out[1] = vec_zip64_high(sorted[0], sorted[1]);
    } else {
        if (n_windows == 8) {
            VEC_UNROLL
            for (int w = 0; w < 4; w++)
                sorted[w] = vec_zip16_low(sorted[2 * w], sorted[2 * w + 1]);
        }
        vec_transpose32(sorted, out);
    }
}

/* Gives a vector for each component. `advance` is added to the shuffle indices. */
VEC_INLINE void gather(const uint8_t *row, const RampPlan *plan, const int n_windows, Vec advance,
                       Vec out[4])
{
    Vec sorted[LANE_SAMPLES];
    VEC_UNROLL
    for (int w = 0; w < n_windows; w++) {
        /* Windows of one column are all alike. */
        const Vec indices = vec_load(&plan->windows[n_windows == 8 ? 0 : w]);
        sorted[w] = vec_shuffle(load_window(row, plan->offsets[w]), vec_add16(indices, advance));
    }
    join_windows(sorted, n_windows, out);
}

VEC_INLINE void filter_rows(const GppRowFilter *filter, const uint8_t *const *rows, int16_t *out,
                            const Arithmetic arithmetic, const int n_components,
                            const int n_windows)
{
    RampPlan plan = *(const RampPlan *)filter->plan.data;
    const uint8_t *const own_rows[] = {rows[0], rows[1]};
    const Lookahead ahead = start_lookahead(filter, rows);
    const GppWidening widening = filter->widening;
    const Vec to_next = vec_splat16(shuffle_advance(filter->shape.step));
    const ptrdiff_t pitch = filter->pitch, count = filter->shape.count;

    for (ptrdiff_t x = 0; x < count; x += VEC_SAMPLES) {
        const Vec weights = vec_load(plan.weights + x);
        prefetch(&ahead, x, plan.offsets[0][0], n_windows * sizeof(Vec));
        Vec result[GPP_RAMP_BATCH][3];
        VEC_UNROLL
        for (int r = 0; r < GPP_RAMP_BATCH; r++) {
            Vec first[4], second[4];
            gather(own_rows[r], &plan, n_windows, vec_splat16(0), first);
            if (arithmetic == ARITHMETIC_WORDS)
                gather(own_rows[r], &plan, n_windows, to_next, second);
            VEC_UNROLL
            for (int c = 0; c < n_components; c++) {
                if (arithmetic == ARITHMETIC_WORDS)
                    result[r][c] = vec_lerp(vec_widen_words(first[c], widening),
                                            vec_widen_words(second[c], widening), weights);
                else if (arithmetic == ARITHMETIC_BYTES)
                    result[r][c] = vec_lerp_bytes(first[c], weights);
                else
                    result[r][c] = vec_weigh_bytes(first[c], weights);
            }
        }
        VEC_UNROLL
        for (int i = 0; i < GPP_RAMP_BATCH * n_components; i++)
            vec_store(out + i * pitch + x, result[i / n_components][i % n_components]);
        plan.windows += n_windows;
        plan.offsets += n_windows;
    }
}

VEC_INLINE void choose_windows(const GppRowFilter *filter, const uint8_t *const *rows, int16_t *out,
                               const Arithmetic arithmetic, const int n_components)
{
    const int n_windows = ((const RampPlan *)filter->plan.data)->n_windows;
    if (n_components == 1 && n_windows == 1)
        filter_rows(filter, rows, out, arithmetic, n_components, 1);
    else if (n_components <= 2 && n_windows == 2)
        filter_rows(filter, rows, out, arithmetic, n_components, 2);
    else if (n_windows == 4)
        filter_rows(filter, rows, out, arithmetic, n_components, 4);
    else
        filter_rows(filter, rows, out, arithmetic, n_components, 8);
}

VEC_INLINE void choose_components(const GppRowFilter *filter, const uint8_t *const *rows,
                                  int16_t *out, const Arithmetic arithmetic)
{
    if (filter->shape.n_components == 1)
        choose_windows(filter, rows, out, arithmetic, 1);
    else if (filter->shape.n_components == 2)
        choose_windows(filter, rows, out, arithmetic, 2);
    else
        choose_windows(filter, rows, out, arithmetic, 3);
}

void gpp_simd_ramp_rows(const GppRowFilter *filter, const uint8_t *const *rows, int16_t *out)
{
    const Arithmetic arithmetic = ((const RampPlan *)filter->plan.data)->arithmetic;
    if (arithmetic == ARITHMETIC_WORDS)
        choose_components(filter, rows, out, ARITHMETIC_WORDS);
    else if (arithmetic == ARITHMETIC_BYTES)
        choose_components(filter, rows, out, ARITHMETIC_BYTES);
    else
        choose_components(filter, rows, out, ARITHMETIC_BYTES_IN_64THS);
}

/* At 2:1 all windows are alike and evenly spaced, and the rows can be added before the join. */
VEC_INLINE void halve(const GppRowFilter *filter, const uint8_t *const *rows, int16_t *out,
                      const int step, const int n_components)
{
    const int n_windows = step == 3 ? 4 : step, window_bytes = 2 * step * LANE_SAMPLES / n_windows;
    const RampPlan *plan = filter->plan.data;
    const void *first_window[VEC_LANES];
    for (int lane = 0; lane < VEC_LANES; lane++)
        first_window[lane] = plan->windows;
    const Vec indices = vec_load_lanes(first_window);
    const Vec quarters = vec_splat16(0x101 << (GPP_SAMPLE_BITS - 2));
    const uint8_t *const own_rows[] = {rows[0], rows[1]};
    const Lookahead ahead = start_lookahead(filter, rows);
    const ptrdiff_t pitch = filter->pitch, count = filter->shape.count;

    for (ptrdiff_t x = 0, at = 0; x < count; x += VEC_SAMPLES, at += 2 * step * VEC_SAMPLES) {
        prefetch(&ahead, x, at, 2 * step * VEC_SAMPLES);
        Vec means[LANE_SAMPLES], result[4];
        VEC_UNROLL
        for (int w = 0; w < n_windows; w++) {
            int32_t offsets[VEC_LANES];
            for (int lane = 0; lane < VEC_LANES; lane++)
                offsets[lane] = (lane * n_windows + w) * window_bytes;
            const Vec top = vec_shuffle(load_window(own_rows[0] + at, offsets), indices);
            const Vec bottom = vec_shuffle(load_window(own_rows[1] + at, offsets), indices);
            means[w] = vec_add16(vec_weigh_bytes(top, quarters), vec_weigh_bytes(bottom, quarters));
        }
        join_windows(means, n_windows, result);
        for (int c = 0; c < MIN(n_windows, 3); c++)
            if (c < n_components)
                vec_store(out + c * pitch + x, result[c]);
    }
}

void gpp_simd_halve_rows(const GppRowFilter *filter, const uint8_t *const *rows, int16_t *out)
{
    const int n_components = filter->shape.n_components;
    if (filter->shape.step == 1)
        halve(filter, rows, out, 1, 1);
    else if (filter->shape.step == 2)
        halve(filter, rows, out, 2, n_components);
    else if (filter->shape.step == 3)
        halve(filter, rows, out, 3, n_components);
    else
        halve(filter, rows, out, 4, n_components);
}
