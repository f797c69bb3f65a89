/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "kernels/cpu/simd/ramp-plan.h"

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
    const RampPlan plan = *(const RampPlan *)filter->plan.data;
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

bool gpp_simd_prepare_ramp(GppRowFilter *filter)
{
    int n_windows = 1;
    while (n_windows < LANE_SAMPLES && !windows_suffice(&filter->shape, n_windows))
        n_windows *= 2;

    RampPlan *plan;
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
