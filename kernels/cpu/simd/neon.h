/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The operations of vector.h, in ARMv8.0 NEON. avx2.h describes them. */
#pragma once

#include <arm_neon.h>

enum {
    VEC_LANES = 1
};

typedef int16x8_t Vec;
typedef float32x4_t VecFloat;

/* The two products of a pair are summed apart, and added only at the end. */
typedef struct VecSums {
    int32x4_t low, high;
} VecSums;

typedef struct VecMatrix {
    int16x8_t coefficients;
    int32x4_t offset[3];
} VecMatrix;

/* clang-format off */
VEC_INLINE uint8x16_t as_u8(Vec v) { return vreinterpretq_u8_s16(v); }
VEC_INLINE uint16x8_t as_u16(Vec v) { return vreinterpretq_u16_s16(v); }
VEC_INLINE int32x4_t as_s32(Vec v) { return vreinterpretq_s32_s16(v); }
VEC_INLINE int64x2_t as_s64(Vec v) { return vreinterpretq_s64_s16(v); }

VEC_INLINE Vec vec_load(const void *p) { return (Vec)vld1q_u8(p); }
VEC_INLINE void vec_store(void *p, Vec v) { vst1q_u8(p, as_u8(v)); }
VEC_INLINE Vec vec_load_lanes(const void *const p[VEC_LANES]) { return vec_load(p[0]); }
VEC_INLINE void vec_store_lanes(void *const p[VEC_LANES], Vec v) { vec_store(p[0], v); }
VEC_INLINE Vec vec_splat16(int16_t value) { return vdupq_n_s16(value); }
VEC_INLINE Vec vec_splat32(int32_t value) { return (Vec)vdupq_n_s32(value); }
VEC_INLINE Vec vec_shuffle(Vec v, Vec indices) { return (Vec)vqtbl1q_u8(as_u8(v), as_u8(indices)); }
VEC_INLINE Vec vec_high_bytes(Vec v) { return (Vec)vshrq_n_u16(as_u16(v), 8); }
VEC_INLINE Vec vec_zip16_low(Vec a, Vec b) { return vzip1q_s16(a, b); }
VEC_INLINE Vec vec_zip16_high(Vec a, Vec b) { return vzip2q_s16(a, b); }
VEC_INLINE Vec vec_zip32_low(Vec a, Vec b) { return (Vec)vzip1q_s32(as_s32(a), as_s32(b)); }
VEC_INLINE Vec vec_zip32_high(Vec a, Vec b) { return (Vec)vzip2q_s32(as_s32(a), as_s32(b)); }
VEC_INLINE Vec vec_zip64_low(Vec a, Vec b) { return (Vec)vzip1q_s64(as_s64(a), as_s64(b)); }
VEC_INLINE Vec vec_zip64_high(Vec a, Vec b) { return (Vec)vzip2q_s64(as_s64(a), as_s64(b)); }
VEC_INLINE Vec vec_and(Vec a, Vec b) { return vandq_s16(a, b); }
VEC_INLINE Vec vec_xor(Vec a, Vec b) { return veorq_s16(a, b); }
VEC_INLINE Vec vec_add16(Vec a, Vec b) { return (Vec)vaddq_u16(as_u16(a), as_u16(b)); }
VEC_INLINE Vec vec_sub16(Vec a, Vec b) { return (Vec)vsubq_u16(as_u16(a), as_u16(b)); }
VEC_INLINE Vec vec_min16(Vec a, Vec b) { return vminq_s16(a, b); }
VEC_INLINE Vec vec_max16(Vec a, Vec b) { return vmaxq_s16(a, b); }
VEC_INLINE Vec vec_min_unsigned16(Vec a, Vec b) { return (Vec)vminq_u16(as_u16(a), as_u16(b)); }
VEC_INLINE Vec vec_sub_saturated16(Vec a, Vec b) { return (Vec)vqsubq_u16(as_u16(a), as_u16(b)); }
VEC_INLINE Vec vec_shift16(Vec v, int bits) { return vshlq_s16(v, vdupq_n_s16(-bits)); }
VEC_INLINE Vec vec_multiply_round15(Vec a, Vec b) { return vqrdmulhq_s16(a, b); }
VEC_INLINE Vec vec_add32(Vec a, Vec b) { return (Vec)vaddq_u32((uint32x4_t)a, (uint32x4_t)b); }
VEC_INLINE Vec vec_min32(Vec a, Vec b) { return (Vec)vminq_s32(as_s32(a), as_s32(b)); }
VEC_INLINE Vec vec_max32(Vec a, Vec b) { return (Vec)vmaxq_s32(as_s32(a), as_s32(b)); }
VEC_INLINE Vec vec_shift32(Vec v, int n) { return (Vec)vshlq_s32(as_s32(v), vdupq_n_s32(-n)); }
VEC_INLINE Vec vec_narrow(Vec a, Vec b) { return vqmovn_high_s32(vqmovn_s32(as_s32(a)), as_s32(b)); }
VEC_INLINE Vec vec_join_lanes(Vec v) { return v; }
VEC_INLINE Vec vec_sums_finish(VecSums sums) { return (Vec)vpaddq_s32(sums.low, sums.high); }

VEC_INLINE VecFloat vec_load_floats(const float *p) { return vld1q_f32(p); }
VEC_INLINE VecFloat vec_splat_float(float value) { return vdupq_n_f32(value); }
/* clang-format on */

/* As a float, so that it does not take the slow way through a general register. */
VEC_INLINE Vec vec_splat_pair(const int16_t pair[2])
{
    float both;
    memcpy(&both, pair, sizeof both);
    return (Vec)vdupq_n_f32(both);
}

/* Likewise as floats. */
VEC_INLINE Vec vec_gather32(const uint8_t *origin, const int32_t offsets[4])
{
    float words[4];
    VEC_UNROLL
    for (int i = 0; i < 4; i++)
        memcpy(&words[i], origin + offsets[i], sizeof words[i]);
    return (Vec)(float32x4_t){words[0], words[1], words[2], words[3]};
}

VEC_INLINE VecSums vec_sums_start(int32_t value)
{
    const int32x4_t once_a_pair = (int32x4_t)vdupq_n_u64((uint32_t)value);
    return (VecSums){once_a_pair, once_a_pair};
}

VEC_INLINE VecSums vec_sums_add(VecSums sums, Vec samples, Vec weights)
{
    return (VecSums){vmlal_s16(sums.low, vget_low_s16(samples), vget_low_s16(weights)),
                     vmlal_high_s16(sums.high, samples, weights)};
}

VEC_INLINE Vec vec_reverse16(Vec v)
{
    return vec_shuffle(v, (Vec)(uint8x16_t){14, 15, 12, 13, 10, 11, 8, 9, 6, 7, 4, 5, 2, 3, 0, 1});
}

VEC_INLINE Vec vec_weigh_bytes(Vec pairs, Vec weights)
{
    return (Vec)vpaddq_u16(vmull_u8(vget_low_u8(as_u8(pairs)), vget_low_u8(as_u8(weights))),
                           vmull_high_u8(as_u8(pairs), as_u8(weights)));
}

VEC_INLINE Vec vec_lerp_bytes(Vec pairs, Vec doubled_weight)
{
    const uint8x16_t order = {0, 2, 4, 6, 8, 10, 12, 14, 1, 3, 5, 7, 9, 11, 13, 15};
    const uint8x16_t apart = vqtbl1q_u8(as_u8(pairs), order);
    const Vec sample = (Vec)vshll_n_u8(vget_low_u8(apart), GPP_SAMPLE_BITS);
    const Vec next = (Vec)vshll_high_n_u8(apart, GPP_SAMPLE_BITS);
    return vec_add16(sample, vec_multiply_round15(vec_sub16(next, sample), doubled_weight));
}

VEC_INLINE Vec vec_widen_words(Vec words, GppWidening widening)
{
    const uint16x8_t top = vshlq_u16(as_u16(words), vdupq_n_s16(widening.shift));
    const uint16x8_t value = vandq_u16(top, vdupq_n_u16(widening.mask));
    const uint16x8_t gain = vdupq_n_u16(widening.gain);
    return vuzp2q_s16((Vec)vmull_u16(vget_low_u16(value), vget_low_u16(gain)),
                      (Vec)vmull_high_u16(value, gain));
}

VEC_INLINE VecMatrix vec_matrix(const GppMatrix *m)
{
    return (VecMatrix){
        {m->luma, m->first_from_2, m->middle_from_1, m->middle_from_2, m->last_from_1},
        {vdupq_n_s32(m->offset[0]), vdupq_n_s32(m->offset[1]), vdupq_n_s32(m->offset[2])},
    };
}

VEC_INLINE void vec_yuv_to_color(const VecMatrix *m, Vec v[3])
{
    const int16x8_t k = m->coefficients;
    const int32x4_t luma_low = vmull_laneq_s16(vget_low_s16(v[0]), k, 0);
    const int32x4_t luma_high = vmull_high_laneq_s16(v[0], k, 0);
    int32x4_t low[3], high[3];
    VEC_UNROLL
    for (int c = 0; c < 3; c++) {
        low[c] = vaddq_s32(luma_low, m->offset[c]);
        high[c] = vaddq_s32(luma_high, m->offset[c]);
    }
    low[0] = vmlal_laneq_s16(low[0], vget_low_s16(v[2]), k, 1);
    high[0] = vmlal_high_laneq_s16(high[0], v[2], k, 1);
    low[1] = vmlal_laneq_s16(low[1], vget_low_s16(v[1]), k, 2);
    high[1] = vmlal_high_laneq_s16(high[1], v[1], k, 2);
    low[1] = vmlal_laneq_s16(low[1], vget_low_s16(v[2]), k, 3);
    high[1] = vmlal_high_laneq_s16(high[1], v[2], k, 3);
    low[2] = vmlal_laneq_s16(low[2], vget_low_s16(v[1]), k, 4);
    high[2] = vmlal_high_laneq_s16(high[2], v[1], k, 4);
    VEC_UNROLL
    for (int c = 0; c < 3; c++) {
        const uint16x8_t color =
            vqshrun_high_n_s32(vqshrun_n_s32(low[c], GPP_MATRIX_BITS), high[c], GPP_MATRIX_BITS);
        v[c] = (Vec)vminq_u16(color, vdupq_n_u16(GPP_WHITE));
    }
}

VEC_INLINE Vec vec_to_gray(const Vec rgb[3])
{
    int32x4_t low = vmull_n_s16(vget_low_s16(rgb[0]), GPP_GRAY_RED);
    int32x4_t high = vmull_high_n_s16(rgb[0], GPP_GRAY_RED);
    low = vmlal_n_s16(low, vget_low_s16(rgb[1]), GPP_GRAY_GREEN);
    high = vmlal_high_n_s16(high, rgb[1], GPP_GRAY_GREEN);
    low = vmlal_n_s16(low, vget_low_s16(rgb[2]), GPP_GRAY_BLUE);
    high = vmlal_high_n_s16(high, rgb[2], GPP_GRAY_BLUE);
    return vrshrn_high_n_s32(vrshrn_n_s32(low, GPP_GRAY_BITS), high, GPP_GRAY_BITS);
}

VEC_INLINE Vec vec_quantize(Vec samples, GppQuantizer quantizer)
{
    const int32x4_t offset = vdupq_n_s32(quantizer.offset), shift = vdupq_n_s32(-quantizer.shift);
    const int32x4_t low = vmlal_n_s16(offset, vget_low_s16(samples), quantizer.multiplier);
    const int32x4_t high = vmlal_high_n_s16(offset, samples, quantizer.multiplier);
    const uint16x8_t levels =
        vqmovun_high_s32(vqmovun_s32(vshlq_s32(low, shift)), vshlq_s32(high, shift));
    return (Vec)vminq_u16(levels, vdupq_n_u16(255));
}

VEC_INLINE void vec_interleave(Vec v[3])
{
    static const uint8_t order[3][16] = {
        {0, 1, 16, 17, 32, 33, 2, 3, 18, 19, 34, 35, 4, 5, 20, 21},
        {36, 37, 6, 7, 22, 23, 38, 39, 8, 9, 24, 25, 40, 41, 10, 11},
        {26, 27, 42, 43, 12, 13, 28, 29, 44, 45, 14, 15, 30, 31, 46, 47},
    };
    const uint8x16x3_t channels = {{as_u8(v[0]), as_u8(v[1]), as_u8(v[2])}};
    VEC_UNROLL
    for (int i = 0; i < 3; i++)
        v[i] = (Vec)vqtbl3q_u8(channels, vld1q_u8(order[i]));
}

VEC_INLINE VecFloat vec_normalize(Vec samples, int half, VecFloat bias, VecFloat gain)
{
    /* Under this exponent a sample counts from 2^23. A conversion would wait for the one pipe that
     * also multiplies. */
    const Vec exponent = vec_splat16(0x4b00);
    const Vec wide = half ? vec_zip16_high(samples, exponent) : vec_zip16_low(samples, exponent);
    return vmulq_f32(vsubq_f32(vsubq_f32((VecFloat)wide, vdupq_n_f32(0x1p23f)), bias), gain);
}

/* Arm cores stream unasked when they see whole lines being written. */
VEC_INLINE void vec_stream_lane(float *p, VecFloat v, int lane)
{
    vst1q_f32(p, v);
}

VEC_INLINE void vec_store_float32(uint8_t *p, const VecFloat v[2])
{
    vec_store(p, (Vec)v[0]);
    vec_store(p + 16, (Vec)v[1]);
}

VEC_INLINE void vec_store_float16(uint8_t *p, const VecFloat v[2])
{
    vec_store(p, (Vec)vcvt_high_f16_f32(vcvt_f16_f32(v[0]), v[1]));
}

VEC_INLINE void vec_store_bfloat16(uint8_t *p, const VecFloat v[2])
{
    uint32x4_t bits[2], rounding[2];
    VEC_UNROLL
    for (int half = 0; half < 2; half++) {
        bits[half] = vreinterpretq_u32_f32(v[half]);
        rounding[half] = vsraq_n_u32(vdupq_n_u32(0x7fff), vshlq_n_u32(bits[half], 15), 31);
    }
    vec_store(p, (Vec)vaddhn_high_u32(vaddhn_u32(bits[0], rounding[0]), bits[1], rounding[1]));
}

VEC_INLINE void vec_store_levels(uint8_t *p, Vec v)
{
    vst1_u8(p, vmovn_u16(as_u16(v)));
}

VEC_INLINE void vec_store_levels3(uint8_t *p, const Vec v[3])
{
    const uint8x8x3_t channels = {
        {vmovn_u16(as_u16(v[0])), vmovn_u16(as_u16(v[1])), vmovn_u16(as_u16(v[2]))}};
    vst3_u8(p, channels);
}

VEC_INLINE void vec_store_levels4(uint8_t *p, const Vec v[3])
{
    const Vec ab = (Vec)vtrn1q_u8(as_u8(v[0]), as_u8(v[1]));
    const Vec c_opaque = vorrq_s16(v[2], vec_splat16((int16_t)0xff00));
    vec_store(p, vec_zip16_low(ab, c_opaque));
    vec_store(p + 16, vec_zip16_high(ab, c_opaque));
}
