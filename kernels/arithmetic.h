/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The one arithmetic. Every back end gives exactly the results of these functions, by any route.
 *
 * A sample is a 16-bit integer in 1/64ths of an 8-bit level. A pixel goes through:
 * window, widen, filter along the row, filter down the column, to colour, map tones, to grey, YUV
 * or a gradient, and to the output type. The steps that users may call too are in pixel.h, and
 * tone-map.h has its own. */
#pragma once

#include "kernels/pixel.h"

/* Clamps a stored byte or word of grey, and spreads what is left over at least half of the byte or
 * word. A whole factor loses nothing, and bytes stay bytes for the filters that want them. The
 * slot's matrix does the rest of the stretch, after the filter. */
typedef struct GppGrayWindow {
    uint16_t mask, low, span; /* at the code's place in the word */
    uint16_t factor;          /* 0: there is no window */
} GppGrayWindow;

/* How a stored 16-bit word, in host byte order, becomes a sample. */
typedef struct GppWidening {
    uint16_t shift; /* moves the value to the top of the word */
    uint16_t mask;  /* drops the bits below it */
    uint16_t gain;  /* in 1/65536ths */
} GppWidening;

/* The multiplier fits 16 signed bits, and no sum overflows 32. */
typedef struct GppQuantizer {
    int32_t multiplier, offset, shift;
} GppQuantizer;

GPP_INLINE uint32_t gpp_apply_window(uint32_t stored, GppGrayWindow window)
{
    return gpp_clamp((int32_t)(stored & window.mask) - window.low, 0, window.span) * window.factor;
}

GPP_INLINE int32_t gpp_widen_word(uint32_t word, GppWidening widening)
{
    return (int32_t)((((word << widening.shift) & widening.mask) * widening.gain) >> 16);
}

/* Ends a pass: `sum` is the exact sum of weight times sample, and the weights add to 1 << bits. */
GPP_INLINE int32_t gpp_round_sum(int64_t sum, int32_t bits)
{
    return (int32_t)((sum + ((int64_t)1 << (bits - 1))) >> bits);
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

/* The bits of a finite float32 to those of a bfloat16, rounded to nearest even. */
GPP_INLINE uint32_t gpp_bfloat_from_float_bits(uint32_t bits)
{
    return (bits + 0x7fff + ((bits >> 16) & 1)) >> 16;
}
