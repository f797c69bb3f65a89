/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The one arithmetic. Every back end gives exactly the results of these functions, by any route.
 *
 * A sample is a 16-bit integer in 1/64ths of an 8-bit level. A pixel goes through:
 * widen, filter along the row, filter down the column, to colour, to grey, to the output type. */
#pragma once

#include <stdint.h>

#ifdef __CUDACC__
#define GPP_INLINE static __host__ __device__ __forceinline__
#else
#define GPP_INLINE static inline
#endif

enum {
    GPP_SAMPLE_BITS = 6, /* fractional bits of a sample */
    GPP_WHITE = 255 << GPP_SAMPLE_BITS,
    GPP_LINEAR_BITS = 14, /* of a two-tap weight */
    GPP_MATRIX_BITS = 13,
    GPP_GRAY_BITS = 15,
    GPP_GRAY_RED = 9798,
    GPP_GRAY_GREEN = 19235,
    GPP_GRAY_BLUE = 3735,
};

/* How a stored 16-bit word, in host byte order, becomes a sample. */
typedef struct GppWidening {
    uint16_t shift; /* moves the value to the top of the word */
    uint16_t mask;  /* drops the bits below it */
    uint16_t gain;  /* in 1/65536ths */
} GppWidening;

/* Luma and two chroma samples to three colour channels. The plan orders the chroma components so
 * that this one shape gives R,G,B or B,G,R. */
typedef struct GppMatrix {
    int32_t luma;
    int32_t first_from_2;
    int32_t middle_from_1, middle_from_2;
    int32_t last_from_1;
    int32_t offset[3]; /* rounding included */
} GppMatrix;

/* Position of resampled sample i, in 32.32 fixed point, where stored sample j lies at j. */
typedef struct GppRamp {
    int64_t start, step;
} GppRamp;

typedef struct GppTap {
    int32_t index;  /* the next sample may not exist; if so, its weight is 0 */
    int32_t weight; /* of the next sample, below 1 << GPP_LINEAR_BITS */
} GppTap;

typedef struct GppNormalizer {
    float bias, gain;
} GppNormalizer;

/* The multiplier fits 16 signed bits, and no sum overflows 32. */
typedef struct GppQuantizer {
    int32_t multiplier, offset, shift;
} GppQuantizer;

GPP_INLINE int32_t gpp_clamp(int32_t value, int32_t low, int32_t high)
{
    return value < low ? low : value > high ? high : value;
}

GPP_INLINE int32_t gpp_widen_byte(uint32_t byte)
{
    return (int32_t)(byte << GPP_SAMPLE_BITS);
}

GPP_INLINE int32_t gpp_widen_word(uint32_t word, GppWidening widening)
{
    return (int32_t)((((word << widening.shift) & widening.mask) * widening.gain) >> 16);
}

/* Nearest-neighbour sampling takes the index and treats the weight as 0. */
GPP_INLINE GppTap gpp_ramp_tap(GppRamp ramp, int32_t i, int32_t n_samples)
{
    const int64_t last = (int64_t)(n_samples - 1) << 32;
    int64_t position = ramp.start + ramp.step * i;
    position = position < 0 ? 0 : position > last ? last : position;
    const GppTap tap = {(int32_t)(position >> 32),
                        (int32_t)((uint32_t)position >> (32 - GPP_LINEAR_BITS))};
    return tap;
}

GPP_INLINE int32_t gpp_lerp(int32_t sample, int32_t next, int32_t weight)
{
    return sample + (((next - sample) * weight + (1 << (GPP_LINEAR_BITS - 1))) >> GPP_LINEAR_BITS);
}

/* Ends a pass: `sum` is the exact sum of weight times sample, and the weights add to 1 << bits. */
GPP_INLINE int32_t gpp_round_sum(int64_t sum, int32_t bits)
{
    return (int32_t)((sum + ((int64_t)1 << (bits - 1))) >> bits);
}

/* RGB and grey samples are only clamped. */
GPP_INLINE int32_t gpp_clamp_color(int32_t sample)
{
    return gpp_clamp(sample, 0, GPP_WHITE);
}

GPP_INLINE void gpp_yuv_to_color(const GppMatrix *m, const int32_t yuv[3], int32_t color[3])
{
    const int32_t luma = yuv[0] * m->luma;
    const int32_t first = luma + yuv[2] * m->first_from_2;
    const int32_t middle = luma + yuv[1] * m->middle_from_1 + yuv[2] * m->middle_from_2;
    const int32_t last = luma + yuv[1] * m->last_from_1;
    color[0] = gpp_clamp_color((first + m->offset[0]) >> GPP_MATRIX_BITS);
    color[1] = gpp_clamp_color((middle + m->offset[1]) >> GPP_MATRIX_BITS);
    color[2] = gpp_clamp_color((last + m->offset[2]) >> GPP_MATRIX_BITS);
}

/* The weights add to one, so a grey source passes unchanged. */
GPP_INLINE int32_t gpp_to_gray(const int32_t rgb[3])
{
    const int32_t sum = rgb[0] * GPP_GRAY_RED + rgb[1] * GPP_GRAY_GREEN + rgb[2] * GPP_GRAY_BLUE;
    return (sum + (1 << (GPP_GRAY_BITS - 1))) >> GPP_GRAY_BITS;
}

/* Subtract, then multiply: no compiler fuses that. The plan rules out subnormals and overflow. */
GPP_INLINE float gpp_normalize(int32_t sample, GppNormalizer normalizer)
{
    return ((float)sample - normalizer.bias) * normalizer.gain;
}

/* An int8 element is this value with its top bit flipped. */
GPP_INLINE uint32_t gpp_quantize(int32_t sample, GppQuantizer quantizer)
{
    const int32_t level = (sample * quantizer.multiplier + quantizer.offset) >> quantizer.shift;
    return (uint32_t)gpp_clamp(level, 0, 255);
}

/* The bits of a float32 within float16's range to those of a float16, rounded to nearest even. */
GPP_INLINE uint32_t gpp_half_from_float_bits(uint32_t bits)
{
    const uint32_t sign = (bits >> 16) & 0x8000;
    const uint32_t exponent = (bits >> 23) & 0xff;
    if (exponent < 102)
        return sign;

    const int subnormal = exponent < 113;
    const uint32_t wide =
        subnormal ? (bits & 0x7fffff) | 0x800000 : (bits & 0x7fffffff) - (112 << 23);
    const uint32_t dropped = subnormal ? 126 - exponent : 13;
    return sign | ((wide + (1u << (dropped - 1)) - 1 + ((wide >> dropped) & 1)) >> dropped);
}
