/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The sum of weight times sample, for narrow and wide tables. */
#pragma once

#include "kernels/cpu/simd/vector.h"

enum {
    SPLIT_BITS = 7
};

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
