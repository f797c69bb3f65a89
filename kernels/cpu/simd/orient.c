/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The stages that only a rotated or mirrored picture goes through. */
#include "kernels/cpu/simd/vector.h"

G_STATIC_ASSERT((int)GPP_TRANSPOSE_COLUMNS == LANE_SAMPLES);

void gpp_simd_blend(const GppBlend *row, int count, int16_t *out)
{
    const GppBlend copy = *row;
    for (int x = 0; x < count; x += VEC_SAMPLES)
        vec_store(out + x, vec_blend(copy, x));
}

void gpp_simd_blend_mirrored(const GppBlend *row, int count, int16_t *out)
{
    const GppBlend copy = *row;
    for (int x = 0; x < count; x += VEC_SAMPLES)
        vec_store(out + count - VEC_SAMPLES - x, vec_reverse16(vec_blend(copy, x)));
}

void gpp_simd_transpose(const int16_t *in, int pitch, int n_rows, int16_t *out)
{
    for (ptrdiff_t y = 0; y < n_rows; y += VEC_SAMPLES) {
        Vec rows[LANE_SAMPLES], left[4], right[4], columns[LANE_SAMPLES];
        VEC_UNROLL
        for (int r = 0; r < LANE_SAMPLES; r++) {
            const void *lanes[VEC_LANES];
            for (int lane = 0; lane < VEC_LANES; lane++)
                lanes[lane] = in + (y + lane * LANE_SAMPLES + r) * pitch;
            rows[r] = vec_load_lanes(lanes);
        }
        VEC_UNROLL
        for (int i = 0; i < 4; i++) {
            left[i] = vec_zip16_low(rows[2 * i], rows[2 * i + 1]);
            right[i] = vec_zip16_high(rows[2 * i], rows[2 * i + 1]);
        }
        vec_transpose32(left, columns);
        vec_transpose32(right, columns + 4);
        VEC_UNROLL
        for (int x = 0; x < LANE_SAMPLES; x++)
            vec_store(out + x * GPP_TRANSPOSE_ROWS + y, columns[x]);
    }
}
