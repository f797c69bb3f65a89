/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The horizontal pass for one or two taps.
 *
 * The eight columns of a lane are fetched through 1, 2, 4 or 8 windows of 16 source bytes: as few
 * as the ratio allows. One shuffle sorts a window by component, and zips join the windows. */
#include "kernels/cpu/simd/vector.h"

typedef enum Arithmetic {
    ARITHMETIC_WORDS,
    ARITHMETIC_BYTES,
    /* Whole 64ths need no rounding. Nearest has them, and so do ratios such as 1, 3:2, 2 and 3. */
    ARITHMETIC_BYTES_IN_64THS,
} Arithmetic;

typedef struct Window {
    uint16_t indices[VEC_LANES][LANE_SAMPLES];
} Window;

/* The head of GppRowFilter.plan. */
typedef struct TwoTapPlan {
    _Alignas(GPP_CACHE_LINE) Arithmetic arithmetic;
    int n_windows;                 /* of a lane */
    Window *windows;               /* [vector][window] */
    int32_t (*offsets)[VEC_LANES]; /* the same; in bytes */
    int16_t *weights;              /* [column]: doubled, or a byte for each tap */
} TwoTapPlan;

/* Planning */

static bool windows_suffice(const GppRowShape *shape, int n_windows)
{
    const int64_t distance = shape->ramp.step * (LANE_SAMPLES / n_windows - 1);
    const int64_t last_sample = ((distance + UINT32_MAX) >> 32) + 1;
    return n_windows >= shape->n_components &&
           last_sample * shape->step + shape->pixel_bytes <= LANE_BYTES;
}

VEC_INLINE void fill_plan(const GppRowFilter *filter, const int n_windows)
{
    const GppRowShape shape = filter->shape;
    const TwoTapPlan plan = *(const TwoTapPlan *)filter->plan.data;
    const int window_columns = LANE_SAMPLES / n_windows;
    uint16_t indices[3];
    for (int c = 0; c < 3; c++)
        indices[c] = shuffle_indices(&shape, c);

    for (int x = 0; x < gpp_round_up(shape.count, VEC_SAMPLES); x += window_columns) {
        const int w = x / VEC_SAMPLES * n_windows + x % LANE_SAMPLES / window_columns;
        const int lane = x / LANE_SAMPLES % VEC_LANES;
        const int32_t first = gpp_shape_tap(&shape, MIN(x, shape.count - 1)).index;
        plan.offsets[w][lane] = first * shape.step;

        VEC_UNROLL
        for (int i = 0; i < window_columns; i++) {
            const GppTap tap = gpp_shape_tap(&shape, MIN(x + i, shape.count - 1));
            const uint16_t advance = shuffle_advance((tap.index - first) * shape.step);
            plan.weights[x + i] = 2 * tap.weight;
            for (int c = 0; c < MIN(n_windows, 3); c++)
                plan.windows[w].indices[lane][c * window_columns + i] = indices[c] + advance;
        }
    }
}

static Arithmetic choose_arithmetic(const GppRowFilter *filter, int16_t *weights)
{
    if (filter->shape.sample_bytes == 2)
        return ARITHMETIC_WORDS;

    const int count = gpp_round_up(filter->shape.count, VEC_SAMPLES);
    const int finer_bits = GPP_LINEAR_BITS + 1 - GPP_SAMPLE_BITS;
    int16_t all = 0;
    for (int x = 0; x < count; x++)
        all |= weights[x];
    if (all % (1 << finer_bits))
        return ARITHMETIC_BYTES;

    for (int x = 0; x < count; x++) {
        const int next = weights[x] >> finer_bits;
        weights[x] = ((1 << GPP_SAMPLE_BITS) - next) | next << 8;
    }
    return ARITHMETIC_BYTES_IN_64THS;
}

bool gpp_simd_prepare_two_tap(GppRowFilter *filter)
{
    int n_windows = 1;
    while (n_windows < LANE_SAMPLES && !windows_suffice(&filter->shape, n_windows))
        n_windows *= 2;

    TwoTapPlan *plan;
    const size_t all_windows = filter->pitch / VEC_SAMPLES * n_windows;
    const size_t bytes = sizeof *plan + filter->pitch * sizeof(int16_t) +
                         all_windows * (sizeof(Window) + sizeof *plan->offsets);
    if (!gpp_scratch_reserve(&filter->plan, bytes))
        return false;

    plan = filter->plan.data;
    plan->n_windows = n_windows;
    plan->windows = (Window *)(plan + 1);
    plan->weights = (int16_t *)(plan->windows + all_windows);
    plan->offsets = (void *)(plan->weights + filter->pitch);
    if (n_windows == 1)
        fill_plan(filter, 1);
    else if (n_windows == 2)
        fill_plan(filter, 2);
    else if (n_windows == 4)
        fill_plan(filter, 4);
    else
        fill_plan(filter, 8);
    plan->arithmetic = choose_arithmetic(filter, plan->weights);
    return true;
}

/* Filtering */

enum {
    BATCHES_AHEAD = GPP_ROWS_AHEAD / GPP_TWO_TAP_BATCH
};

/* Memory is fastest when it is read in many places at once. So instead of the whole next batch, a
 * batch prefetches a different part of each of the next few. */
typedef struct Lookahead {
    const uint8_t *part[BATCHES_AHEAD][GPP_TWO_TAP_BATCH];
} Lookahead;

VEC_INLINE Lookahead start_lookahead(const GppRowFilter *filter, const uint8_t *const *rows)
{
    Lookahead ahead;
    VEC_UNROLL
    for (int i = 0; i < GPP_ROWS_AHEAD; i++) {
        const int batch = i / GPP_TWO_TAP_BATCH;
        ahead.part[batch][i % GPP_TWO_TAP_BATCH] =
            rows[GPP_TWO_TAP_BATCH + i] +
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
        for (int r = 0; r < GPP_TWO_TAP_BATCH; r++)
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
VEC_INLINE void gather(const uint8_t *row, const TwoTapPlan *plan, const int n_windows, Vec advance,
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
    TwoTapPlan plan = *(const TwoTapPlan *)filter->plan.data;
    const uint8_t *const own_rows[] = {rows[0], rows[1]};
    const Lookahead ahead = start_lookahead(filter, rows);
    const GppWidening widening = filter->widening;
    const Vec to_next = vec_splat16(shuffle_advance(filter->shape.step));
    const ptrdiff_t pitch = filter->pitch, count = filter->shape.count;

    for (ptrdiff_t x = 0; x < count; x += VEC_SAMPLES) {
        const Vec weights = vec_load(plan.weights + x);
        prefetch(&ahead, x, plan.offsets[0][0], n_windows * sizeof(Vec));
        Vec result[GPP_TWO_TAP_BATCH][3];
        VEC_UNROLL
        for (int r = 0; r < GPP_TWO_TAP_BATCH; r++) {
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
        for (int i = 0; i < GPP_TWO_TAP_BATCH * n_components; i++)
            vec_store(out + i * pitch + x, result[i / n_components][i % n_components]);
        plan.windows += n_windows;
        plan.offsets += n_windows;
    }
}

VEC_INLINE void choose_windows(const GppRowFilter *filter, const uint8_t *const *rows, int16_t *out,
                               const Arithmetic arithmetic, const int n_components)
{
    const int n_windows = ((const TwoTapPlan *)filter->plan.data)->n_windows;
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

void gpp_simd_two_tap_rows(const GppRowFilter *filter, const uint8_t *const *rows, int16_t *out)
{
    const Arithmetic arithmetic = ((const TwoTapPlan *)filter->plan.data)->arithmetic;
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
    const TwoTapPlan *plan = filter->plan.data;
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
    else if (filter->shape.step == 3 && n_components == 3)
        halve(filter, rows, out, 3, 3);
    else if (filter->shape.step == 3)
        halve(filter, rows, out, 3, n_components);
    else
        halve(filter, rows, out, 4, n_components);
}
