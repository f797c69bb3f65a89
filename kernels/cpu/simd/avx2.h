/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The operations of vector.h, in AVX2 and F16C. */
#pragma once

#include <immintrin.h>

enum {
    VEC_LANES = 2
};

typedef int8_t VecBytes __attribute__((vector_size(32)));
/* The same 16 shuffle indices for both lanes. */
#define LANE_INDICES(...) ((Vec)(VecBytes){__VA_ARGS__, __VA_ARGS__})

typedef __m256i Vec;
typedef __m256 VecFloat;
/* Running 32-bit sums, one for each pair of 16-bit elements. */
typedef int32_t VecSums __attribute__((vector_size(32)));

typedef struct VecMatrix {
    Vec first, middle_from_1, middle_from_2, last;
    VecSums offset[3];
} VecMatrix;

/* clang-format off */
VEC_INLINE Vec vec_load(const void *p) { return _mm256_loadu_si256(p); }
VEC_INLINE void vec_store(void *p, Vec v) { _mm256_storeu_si256(p, v); }
VEC_INLINE Vec vec_splat16(int16_t value) { return _mm256_set1_epi16(value); }
VEC_INLINE Vec vec_splat32(int32_t value) { return _mm256_set1_epi32(value); }
VEC_INLINE Vec vec_shuffle(Vec bytes, Vec indices) { return _mm256_shuffle_epi8(bytes, indices); }
VEC_INLINE Vec vec_high_bytes(Vec v) { return _mm256_srli_epi16(v, 8); }
VEC_INLINE Vec vec_zip16_low(Vec a, Vec b) { return _mm256_unpacklo_epi16(a, b); }
VEC_INLINE Vec vec_zip16_high(Vec a, Vec b) { return _mm256_unpackhi_epi16(a, b); }
VEC_INLINE Vec vec_zip32_low(Vec a, Vec b) { return _mm256_unpacklo_epi32(a, b); }
VEC_INLINE Vec vec_zip32_high(Vec a, Vec b) { return _mm256_unpackhi_epi32(a, b); }
VEC_INLINE Vec vec_zip64_low(Vec a, Vec b) { return _mm256_unpacklo_epi64(a, b); }
VEC_INLINE Vec vec_zip64_high(Vec a, Vec b) { return _mm256_unpackhi_epi64(a, b); }
VEC_INLINE Vec vec_and(Vec a, Vec b) { return _mm256_and_si256(a, b); }
VEC_INLINE Vec vec_xor(Vec a, Vec b) { return _mm256_xor_si256(a, b); }
VEC_INLINE Vec vec_add16(Vec a, Vec b) { return _mm256_add_epi16(a, b); }
VEC_INLINE Vec vec_sub16(Vec a, Vec b) { return _mm256_sub_epi16(a, b); }
VEC_INLINE Vec vec_min16(Vec a, Vec b) { return _mm256_min_epi16(a, b); }
VEC_INLINE Vec vec_max16(Vec a, Vec b) { return _mm256_max_epi16(a, b); }
VEC_INLINE Vec vec_min_unsigned16(Vec a, Vec b) { return _mm256_min_epu16(a, b); }
VEC_INLINE Vec vec_sub_saturated16(Vec a, Vec b) { return _mm256_subs_epu16(a, b); }
VEC_INLINE Vec vec_shift16(Vec v, int bits) { return _mm256_srai_epi16(v, bits); }
VEC_INLINE Vec vec_multiply_round15(Vec a, Vec b) { return _mm256_mulhrs_epi16(a, b); }
VEC_INLINE Vec vec_add32(Vec a, Vec b) { return _mm256_add_epi32(a, b); }
VEC_INLINE Vec vec_min32(Vec a, Vec b) { return _mm256_min_epi32(a, b); }
VEC_INLINE Vec vec_max32(Vec a, Vec b) { return _mm256_max_epi32(a, b); }
VEC_INLINE Vec vec_shift32(Vec v, int bits) { return _mm256_srav_epi32(v, vec_splat32(bits)); }
/* In each lane, a's 32-bit elements and then b's, saturated to 16 bits. */
VEC_INLINE Vec vec_narrow(Vec a, Vec b) { return _mm256_packs_epi32(a, b); }
/* Puts the result of vec_narrow() in the order of all of a and then all of b. */
VEC_INLINE Vec vec_join_lanes(Vec v) { return _mm256_permute4x64_epi64(v, 0xd8); }

VEC_INLINE VecSums vec_sums_start(int32_t value) { return (VecSums)vec_splat32(value); }
VEC_INLINE Vec vec_sums_finish(VecSums sums) { return (Vec)sums; }

VEC_INLINE VecFloat vec_load_floats(const float *p) { return _mm256_loadu_ps(p); }
VEC_INLINE VecFloat vec_splat_float(float value) { return _mm256_set1_ps(value); }
/* clang-format on */

VEC_INLINE VecSums vec_sums_add(VecSums sums, Vec samples, Vec weights)
{
    return sums + (VecSums)_mm256_madd_epi16(samples, weights);
}

VEC_INLINE Vec vec_splat_pair(const int16_t pair[2])
{
    int32_t both;
    memcpy(&both, pair, sizeof both);
    return vec_splat32(both);
}

VEC_INLINE Vec vec_load_lanes(const void *const p[VEC_LANES])
{
    return _mm256_loadu2_m128i(p[1], p[0]);
}

/* The 32-bit words at these offsets. With the gather instruction a warp takes twice as long on
 * Zen 3. */
VEC_INLINE Vec vec_gather32(const uint8_t *origin, const int32_t offsets[8])
{
    __m128i lanes[2];
    VEC_UNROLL
    for (int lane = 0; lane < 2; lane++, offsets += 4) {
        int32_t words[4];
        VEC_UNROLL
        for (int i = 0; i < 4; i++)
            memcpy(&words[i], origin + offsets[i], sizeof words[i]);
        lanes[lane] = _mm_insert_epi32(_mm_cvtsi32_si128(words[0]), words[1], 1);
        lanes[lane] = _mm_insert_epi32(_mm_insert_epi32(lanes[lane], words[2], 2), words[3], 3);
    }
    return _mm256_set_m128i(lanes[1], lanes[0]);
}

VEC_INLINE void vec_store_lanes(void *const p[VEC_LANES], Vec v)
{
    _mm256_storeu2_m128i(p[1], p[0], v);
}

VEC_INLINE Vec avx2_weights(int32_t even, int32_t odd)
{
    return vec_splat32((int32_t)((uint32_t)odd << 16 | (uint16_t)even));
}

VEC_INLINE Vec vec_reverse16(Vec v)
{
    const Vec order = LANE_INDICES(14, 15, 12, 13, 10, 11, 8, 9, 6, 7, 4, 5, 2, 3, 0, 1);
    return _mm256_permute4x64_epi64(vec_shuffle(v, order), 0x4e);
}

/* Sums the two bytes of each 16-bit element, with weights of up to 64. */
VEC_INLINE Vec vec_weigh_bytes(Vec pairs, Vec weights)
{
    return _mm256_maddubs_epi16(pairs, weights);
}

/* Widens and interpolates the two bytes of each 16-bit element. */
VEC_INLINE Vec vec_lerp_bytes(Vec pairs, Vec doubled_weight)
{
    const int one = 1 << GPP_SAMPLE_BITS;
    const Vec sample = _mm256_maddubs_epi16(pairs, vec_splat16(one));
    const Vec difference = _mm256_maddubs_epi16(pairs, vec_splat16(one << 8 | (uint8_t)-one));
    return vec_add16(sample, vec_multiply_round15(difference, doubled_weight));
}

VEC_INLINE Vec vec_widen_words(Vec words, GppWidening widening)
{
    const Vec top = _mm256_mullo_epi16(words, vec_splat16(1 << widening.shift));
    return _mm256_mulhi_epu16(vec_and(top, vec_splat16(widening.mask)), vec_splat16(widening.gain));
}

VEC_INLINE VecMatrix vec_matrix(const GppMatrix *m)
{
    return (VecMatrix){
        .first = avx2_weights(m->luma, m->first_from_2),
        .middle_from_1 = avx2_weights(m->luma, m->middle_from_1),
        .middle_from_2 = avx2_weights(0, m->middle_from_2),
        .last = avx2_weights(m->luma, m->last_from_1),
        .offset = {vec_sums_start(m->offset[0]), vec_sums_start(m->offset[1]),
                   vec_sums_start(m->offset[2])},
    };
}

VEC_INLINE void vec_yuv_to_color(const VecMatrix *m, Vec v[3])
{
    const Vec with_1[2] = {vec_zip16_low(v[0], v[1]), vec_zip16_high(v[0], v[1])};
    const Vec with_2[2] = {vec_zip16_low(v[0], v[2]), vec_zip16_high(v[0], v[2])};
    VecSums sum[3][2];
    VEC_UNROLL
    for (int half = 0; half < 2; half++) {
        sum[0][half] = vec_sums_add(m->offset[0], with_2[half], m->first);
        sum[1][half] = vec_sums_add(m->offset[1], with_1[half], m->middle_from_1);
        sum[1][half] = vec_sums_add(sum[1][half], with_2[half], m->middle_from_2);
        sum[2][half] = vec_sums_add(m->offset[2], with_1[half], m->last);
    }
    VEC_UNROLL
    for (int c = 0; c < 3; c++) {
        const Vec color = _mm256_packus_epi32((Vec)(sum[c][0] >> GPP_MATRIX_BITS),
                                              (Vec)(sum[c][1] >> GPP_MATRIX_BITS));
        v[c] = _mm256_min_epu16(color, vec_splat16(GPP_WHITE));
    }
}

VEC_INLINE Vec avx2_gray(Vec red_green, Vec blue_one)
{
    const VecSums sum =
        (VecSums)_mm256_madd_epi16(red_green, avx2_weights(GPP_GRAY_RED, GPP_GRAY_GREEN));
    const Vec blue_and_half = avx2_weights(GPP_GRAY_BLUE, 1 << (GPP_GRAY_BITS - 1));
    return (Vec)(vec_sums_add(sum, blue_one, blue_and_half) >> GPP_GRAY_BITS);
}

VEC_INLINE Vec vec_to_gray(const Vec rgb[3])
{
    const Vec one = vec_splat16(1);
    return vec_narrow(avx2_gray(vec_zip16_low(rgb[0], rgb[1]), vec_zip16_low(rgb[2], one)),
                      avx2_gray(vec_zip16_high(rgb[0], rgb[1]), vec_zip16_high(rgb[2], one)));
}

VEC_INLINE Vec vec_quantize(Vec samples, GppQuantizer quantizer)
{
    const Vec zero = vec_splat16(0), multiplier = vec_splat16(quantizer.multiplier);
    const VecSums offset = vec_sums_start(quantizer.offset);
    const Vec low = (Vec)vec_sums_add(offset, vec_zip16_low(samples, zero), multiplier);
    const Vec high = (Vec)vec_sums_add(offset, vec_zip16_high(samples, zero), multiplier);
    const Vec levels =
        _mm256_packus_epi32(vec_shift32(low, quantizer.shift), vec_shift32(high, quantizer.shift));
    return _mm256_min_epu16(levels, vec_splat16(255));
}

/* Three channels become three vectors of pixels, in order. */
VEC_INLINE void vec_interleave(Vec v[3])
{
    /* Each channel goes where it belongs in whichever of the three vectors takes it there. */
    const Vec order[3] = {
        LANE_INDICES(0, 1, 6, 7, 12, 13, 2, 3, 8, 9, 14, 15, 4, 5, 10, 11),
        LANE_INDICES(10, 11, 0, 1, 6, 7, 12, 13, 2, 3, 8, 9, 14, 15, 4, 5),
        LANE_INDICES(4, 5, 10, 11, 0, 1, 6, 7, 12, 13, 2, 3, 8, 9, 14, 15),
    };
    const Vec a = vec_shuffle(v[0], order[0]);
    const Vec b = vec_shuffle(v[1], order[1]);
    const Vec c = vec_shuffle(v[2], order[2]);
    const Vec first = _mm256_blend_epi16(_mm256_blend_epi16(a, b, 0x92), c, 0x24);
    const Vec second = _mm256_blend_epi16(_mm256_blend_epi16(c, a, 0x92), b, 0x24);
    const Vec third = _mm256_blend_epi16(_mm256_blend_epi16(b, c, 0x92), a, 0x24);
    v[0] = _mm256_permute2x128_si256(first, second, 0x20);
    v[1] = _mm256_blend_epi32(third, first, 0xf0);
    v[2] = _mm256_permute2x128_si256(second, third, 0x31);
}

/* The first or the second half of a vector of clamped samples. */
VEC_INLINE VecFloat vec_normalize(Vec samples, int half, VecFloat bias, VecFloat gain)
{
    const Vec spread = vec_join_lanes(samples), zero = _mm256_setzero_si256();
    const Vec wide = half ? vec_zip16_high(spread, zero) : vec_zip16_low(spread, zero);
    return _mm256_mul_ps(_mm256_sub_ps(_mm256_cvtepi32_ps(wide), bias), gain);
}

/* Four floats go past the caches, which saves reading the line that they replace. */
VEC_INLINE void vec_stream_lane(float *p, VecFloat v, int lane)
{
    _mm_stream_ps(p, lane ? _mm256_extractf128_ps(v, 1) : _mm256_castps256_ps128(v));
}

VEC_INLINE void vec_store_float32(uint8_t *p, const VecFloat v[2])
{
    _mm256_storeu_ps((float *)p, v[0]);
    _mm256_storeu_ps((float *)p + 8, v[1]);
}

VEC_INLINE void vec_store_float16(uint8_t *p, const VecFloat v[2])
{
    _mm_storeu_si128((void *)p, _mm256_cvtps_ph(v[0], _MM_FROUND_TO_NEAREST_INT));
    _mm_storeu_si128((void *)(p + 16), _mm256_cvtps_ph(v[1], _MM_FROUND_TO_NEAREST_INT));
}

VEC_INLINE void vec_store_bfloat16(uint8_t *p, const VecFloat v[2])
{
    Vec upper[2];
    VEC_UNROLL
    for (int half = 0; half < 2; half++) {
        const Vec bits = _mm256_castps_si256(v[half]);
        const Vec odd = vec_and(vec_shift32(bits, 16), vec_splat32(1));
        upper[half] = vec_shift32(vec_add32(vec_add32(bits, vec_splat32(0x7fff)), odd), 16);
    }
    vec_store(p, vec_join_lanes(vec_narrow(upper[0], upper[1])));
}

/* These three take levels from 0 to 255, in 16-bit elements. */
VEC_INLINE void vec_store_levels(uint8_t *p, Vec v)
{
    _mm_storeu_si128((void *)p, _mm256_castsi256_si128(vec_join_lanes(_mm256_packus_epi16(v, v))));
}

VEC_INLINE void vec_store_levels3(uint8_t *p, const Vec v[3])
{
    const Vec head_ab = LANE_INDICES(0, 8, -1, 1, 9, -1, 2, 10, -1, 3, 11, -1, 4, 12, -1, 5);
    const Vec head_c = LANE_INDICES(-1, -1, 0, -1, -1, 2, -1, -1, 4, -1, -1, 6, -1, -1, 8, -1);
    const Vec tail_ab = LANE_INDICES(-1, 3, 11, -1, 4, 12, -1, 5, 13, -1, 6, 14, -1, 7, 15, -1);
    const Vec tail_c = LANE_INDICES(4, -1, -1, 6, -1, -1, 8, -1, -1, 10, -1, -1, 12, -1, -1, 14);
    const Vec ab = _mm256_packus_epi16(v[0], v[1]);
    /* A lane's 24 bytes, as the first 16 and the last 16. */
    const Vec head = _mm256_or_si256(vec_shuffle(ab, head_ab), vec_shuffle(v[2], head_c));
    const Vec tail = _mm256_or_si256(vec_shuffle(ab, tail_ab), vec_shuffle(v[2], tail_c));
    vec_store_lanes((void *[]){p, p + 24}, head);
    vec_store_lanes((void *[]){p + 8, p + 32}, tail);
}

VEC_INLINE void vec_store_levels4(uint8_t *p, const Vec v[3])
{
    const Vec ab = _mm256_or_si256(v[0], _mm256_slli_epi16(v[1], 8));
    const Vec c_opaque = _mm256_or_si256(v[2], vec_splat16((int16_t)0xff00));
    vec_store_lanes((void *[]){p, p + 32}, vec_zip16_low(ab, c_opaque));
    vec_store_lanes((void *[]){p + 16, p + 48}, vec_zip16_high(ab, c_opaque));
}
