/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The vertical pass for filters of any length. */
#include "kernels/cpu/simd/total.h"

enum {
    N_TOTALS = 2 * GPP_COLUMN_GROUP / VEC_SAMPLES
};

VEC_INLINE void filter_columns(const GppRowPair *pairs, int n_pairs, int bits, ptrdiff_t count,
                               int16_t *out, const bool wide)
{
    for (ptrdiff_t x = 0; x < count; x += GPP_COLUMN_GROUP) {
        Total total[N_TOTALS];
        VEC_UNROLL
        for (int i = 0; i < N_TOTALS; i++)
            total[i] = total_start(bits);
        const GppRowPair *pair = pairs;
        do {
            const Vec weight = vec_splat_pair(pair->weight);
            VEC_UNROLL
            for (int i = 0; i < N_TOTALS; i++)
                total_add(&total[i], vec_load(pair->samples + 2 * x + i * VEC_SAMPLES), weight,
                          wide);
        } while (++pair < pairs + n_pairs);
        VEC_UNROLL
        for (int i = 0; i < N_TOTALS / 2; i++) {
            const Vec samples = vec_narrow(total_finish(total[2 * i], bits, wide),
                                           total_finish(total[2 * i + 1], bits, wide));
            vec_store(out + x + i * VEC_SAMPLES, vec_join_lanes(samples));
        }
    }
}

void gpp_simd_table_columns(const GppRowPair *pairs, int n_pairs, int bits, int count, int16_t *out)
{
    if (bits <= GPP_NARROW_BITS)
        filter_columns(pairs, n_pairs, bits, count, out, false);
    else
        filter_columns(pairs, n_pairs, bits, count, out, true);
}
