/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The stages in this folder are written once, over the few operations that avx2.h and neon.h both
 * define. A vector is VEC_LANES lanes of 16 bytes, and shuffles and zips stay within a lane. */
#pragma once

#include <string.h>

#include "kernels/cpu/simd/simd.h"

/* Such functions take constants that choose a variant, and the compiler drops the other branches.
 */
#define VEC_INLINE static inline __attribute__((always_inline))
/* Arrays of vectors stay in registers only if the loops over them are unrolled early. Clang does
 * that by itself, and would take the hint before it knows the constants. */
#ifdef __clang__
#define VEC_UNROLL
#else
#define VEC_UNROLL _Pragma("GCC unroll 16")
#endif

#ifdef __aarch64__
#include "kernels/cpu/simd/neon.h"
#else
#include "kernels/cpu/simd/avx2.h"
#endif

enum {
    LANE_BYTES = 16,
    LANE_SAMPLES = 8,
    VEC_SAMPLES = LANE_SAMPLES * VEC_LANES,
    VEC_FLOATS = VEC_SAMPLES / 2,
};

/* Plain arithmetic needs no operations of its own for each instruction set. */
typedef uint16_t Words __attribute__((vector_size(sizeof(Vec))));
typedef int32_t Ints __attribute__((vector_size(sizeof(Vec))));
typedef uint32_t UnsignedInts __attribute__((vector_size(sizeof(Vec))));

VEC_INLINE Words vec_apply_window(Words stored, GppGrayWindow window)
{
    const Vec above = vec_sub_saturated16((Vec)(stored & window.mask), vec_splat16(window.low));
    return (Words)vec_min_unsigned16(above, vec_splat16(window.span)) * window.factor;
}

/* The vector form of gpp_lerp(). Weights are doubled, so that they have 15 bits. */
VEC_INLINE Vec vec_lerp(Vec sample, Vec next, Vec doubled_weight)
{
    return vec_add16(sample, vec_multiply_round15(vec_sub16(next, sample), doubled_weight));
}

/* From column x on. */
VEC_INLINE Vec vec_blend(GppBlend row, int x)
{
    return vec_lerp(vec_load(row.top + x), vec_load(row.bottom + x), vec_splat16(2 * row.weight));
}

VEC_INLINE Vec vec_clamp16(Vec v, int16_t low, int16_t high)
{
    return vec_min16(vec_max16(v, vec_splat16(low)), vec_splat16(high));
}

/* In each lane, 32-bit element j of in[i] becomes element i of out[j]. */
VEC_INLINE void vec_transpose32(const Vec in[4], Vec out[4])
{
    const Vec low01 = vec_zip32_low(in[0], in[1]), high01 = vec_zip32_high(in[0], in[1]);
    const Vec low23 = vec_zip32_low(in[2], in[3]), high23 = vec_zip32_high(in[2], in[3]);
    out[0] = vec_zip64_low(low01, low23);
    out[1] = vec_zip64_high(low01, low23);
    out[2] = vec_zip64_low(high01, high23);
    out[3] = vec_zip64_high(high01, high23);
}

VEC_INLINE void prefetch_target(const uint8_t *p, ptrdiff_t ahead)
{
    __builtin_prefetch((const void *)((uintptr_t)p + ahead), 1, 3);
}

/* The two shuffle indices that fetch a 16-bit sample, or an 8-bit one and the one after it. */
static inline uint16_t shuffle_indices(const GppRowShape *shape, int component)
{
    const int first = shape->offset[component];
    if (shape->sample_bytes == 1)
        return first | (first + shape->step) << 8;
    return shape->big_endian ? (first + 1) | first << 8 : first | (first + 1) << 8;
}

/* Added to shuffle_indices(), moves both on by some bytes. */
static inline uint16_t shuffle_advance(int bytes)
{
    return bytes * 0x101;
}
