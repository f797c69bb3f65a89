/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* From HDR or wide-gamut R'G'B' to sRGB, in integers with 32-bit products.
 *
 *   sample --to_light--> light --gamut, clip at 0--> light --to_srgb--> sample
 *                          |                           ^
 *                          +--luminance--> gain -------+   (HLG only)
 *
 * Light is linear, and a signal's peak is GPP_PEAK_LIGHT whatever that is in cd/m². HLG's gain is
 * the same for all three channels, so it can follow the matrix. `to_srgb` holds the division by
 * reference white, the highlights' roll-off and the sRGB curve.
 *
 * A curve is a few hundred straight segments, which a GPU keeps in its first-level cache. The two
 * that take light are indexed by its logarithm, so that they are as fine in shadows as in
 * highlights. */
#pragma once

#include <string.h>

#include "kernels/arithmetic.h"
#include "kernels/format.h"

enum {
    GPP_SEGMENT_BITS = 5, /* a segment covers 32 indices */
    GPP_CURVE_BITS = 10,  /* fractional bits of a segment's numbers */
    GPP_OCTAVE_BITS = 9,  /* twice the light is 512 indices further on */
    /* Added to light before its logarithm is taken, so that black has index 0. */
    GPP_LIGHT_BIAS = 1 << GPP_OCTAVE_BITS,
    /* Leaves room for the products, and lies where a segment begins, so that white is exact. */
    GPP_PEAK_LIGHT = (3 << 18) - GPP_LIGHT_BIAS,
    /* Enough for twice the peak: the matrix takes a pure colour past it. */
    GPP_LIGHT_INDICES = 12 << GPP_OCTAVE_BITS,
    GPP_GAMUT_BITS = 12,
    GPP_GAIN_BITS = 11, /* of HLG's gain, and of the weights of luminance */

    /* A float32's bits, less this and shifted by that, are its rounded index. */
    GPP_INDEX_SHIFT = 23 - GPP_OCTAVE_BITS,
    GPP_INDEX_ORIGIN = ((127 + GPP_OCTAVE_BITS) << 23) - (1 << (GPP_INDEX_SHIFT - 1)),
};

/* Aligned, so that a GPU loads it at once. */
typedef struct __attribute__((aligned(8))) GppSegment {
    int32_t start, slope; /* rounding included */
} GppSegment;

/* Immutable, and copied to a GPU as it is. Channels are in the output's order. */
typedef struct GppToneMap {
    uint64_t id; /* no filter table has it, so back ends keep both in one cache */
    /* Every row of a gamut matrix adds up to one. So a channel is itself, plus these shares of its
     * lead over the next channel and over the one after that. Grey stays exactly grey. */
    int32_t gamut[3][2];
    int32_t luminance[3];
    int32_t transfer; /* GppTransfer */
    GppSegment to_light[(GPP_WHITE >> GPP_SEGMENT_BITS) + 1];
    GppSegment gain[GPP_LIGHT_INDICES >> GPP_SEGMENT_BITS];
    GppSegment to_srgb[GPP_LIGHT_INDICES >> GPP_SEGMENT_BITS];
} GppToneMap;

/* NULL if the colours need none. A map lives as long as the process. For any thread. */
const GppToneMap *gpp_tone_map_get(const GppColor *color, bool blue_first);

GPP_INLINE int32_t gpp_curve_at(const GppSegment *curve, uint32_t index)
{
    const GppSegment segment = curve[index >> GPP_SEGMENT_BITS];
    const int32_t along = index & ((1 << GPP_SEGMENT_BITS) - 1);
    return (segment.start + segment.slope * along) >> GPP_CURVE_BITS;
}

/* The conversion is exact. It only finds the highest bit, and the bits that follow it. */
GPP_INLINE uint32_t gpp_light_index(int32_t light)
{
    const float value = (float)(light + GPP_LIGHT_BIAS);
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return (bits - GPP_INDEX_ORIGIN) >> GPP_INDEX_SHIFT;
}

/* Takes and gives samples from 0 to GPP_WHITE. `hlg` says whether the map's transfer is HLG. */
GPP_INLINE void gpp_map_tones(const GppToneMap *map, bool hlg, int32_t color[3])
{
    int32_t light[3], luminance = 0;
    for (int c = 0; c < 3; c++) {
        light[c] = gpp_curve_at(map->to_light, color[c]);
        luminance += light[c] * map->luminance[c];
    }
    const uint32_t gain =
        hlg ? gpp_curve_at(map->gain, gpp_light_index(luminance >> GPP_GAIN_BITS)) : 0;

    for (int c = 0; c < 3; c++) {
        const int32_t leads = (light[c] - light[(c + 1) % 3]) * map->gamut[c][0] +
                              (light[c] - light[(c + 2) % 3]) * map->gamut[c][1];
        const int32_t mixed = light[c] + ((leads + (1 << (GPP_GAMUT_BITS - 1))) >> GPP_GAMUT_BITS);
        const uint32_t clipped = mixed < 0 ? 0 : mixed;
        const uint32_t shown = hlg ? (clipped * gain) >> GPP_GAIN_BITS : clipped;
        color[c] = gpp_curve_at(map->to_srgb, gpp_light_index((int32_t)shown));
    }
}
