/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* gpupreproc's per-pixel steps, for CUDA kernels of your own and for C. The plugin's kernels call
 * the same functions, so these give the bytes of the same release. Include as
 * <gst/gpupreproc/pixel.h>.
 *
 * The steps pass samples: integers in 1/64ths of an 8-bit level, from 0 to GPP_WHITE.
 *
 * Private, and free to change: the fields of the structures, every constant but GPP_WHITE,
 * GPP_INLINE, gpp_fixed_point(), gpp_ramp_from(), gpp_matrix_from(), gpp_clamp(), gpp_scale() and
 * gpp_lerp(). */
#pragma once

#include <math.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __CUDACC__
#define GPP_INLINE static __host__ __device__ __forceinline__
#else
#define GPP_INLINE static inline
#endif

enum {
    GPP_SAMPLE_BITS = 6, /* fractional bits of a sample */
    GPP_WHITE = 255 << GPP_SAMPLE_BITS,
    GPP_LINEAR_BITS = 14,   /* of a two-tap weight */
    GPP_POSITION_BITS = 16, /* fractional bits of a position */
    GPP_MATRIX_BITS = 13,
    GPP_NEUTRAL_CHROMA = 128 << GPP_SAMPLE_BITS,
    GPP_GRAY_BITS = 15,
    GPP_GRAY_RED = 9798,
    GPP_GRAY_GREEN = 19235,
    GPP_GRAY_BLUE = 3735,
};

/* Position of resampled sample i, in 32.32 fixed point, where stored sample j lies at j. */
typedef struct GppRamp {
    int64_t start, step;
} GppRamp;

typedef struct GppTap {
    int32_t index;  /* the next sample may not exist; if so, its weight is 0 */
    int32_t weight; /* of the next sample, below 1 << GPP_LINEAR_BITS */
} GppTap;

/* Luma and two chroma samples to three colour channels. The plan orders the chroma components so
 * that this one shape gives R,G,B or B,G,R. */
typedef struct GppMatrix {
    int32_t luma;
    int32_t first_from_2;
    int32_t middle_from_1, middle_from_2;
    int32_t last_from_1;
    int32_t offset[3]; /* rounding included */
} GppMatrix;

/* The other way. Weights and gains have GPP_GRAY_BITS, and are all below one. */
typedef struct GppYuvMatrix {
    int32_t red, green, blue;
    int32_t luma_loss, black; /* which limit the range */
    int32_t cb_gain, cr_gain;
} GppYuvMatrix;

typedef struct GppNormalizer {
    float bias, gain;
} GppNormalizer;

GPP_INLINE int32_t gpp_clamp(int32_t value, int32_t low, int32_t high)
{
    return value < low ? low : value > high ? high : value;
}

/* To 32.32 fixed point. It rounds as llround() does, which would be a call. */
GPP_INLINE int64_t gpp_fixed_point(double value)
{
    return (int64_t)(value * 4294967296.0 + copysign(0.5, value));
}

/* Steps of span / scaled, from `first`, where stored sample j covers j to j + 1. */
GPP_INLINE GppRamp gpp_ramp_from(double first, int32_t span, int64_t scaled)
{
    /* Half a step of the weight is added, so that taps round by truncating. */
    const GppRamp ramp = {gpp_fixed_point(first - 0.5) + (1 << (31 - GPP_LINEAR_BITS)),
                          (((int64_t)span << 32) + scaled - 1) / scaled};
    return ramp;
}

/* One axis of a bilinear resize from `span` pixels to `scaled`. Make it once, on the host. */
GPP_INLINE GppRamp gpp_bilinear_ramp(int32_t span, int32_t scaled)
{
    return gpp_ramp_from(0.5 * span / scaled, span, scaled);
}

/* Where resampled sample i lies among the `n_samples` stored ones. */
GPP_INLINE GppTap gpp_ramp_tap(GppRamp ramp, int32_t i, int32_t n_samples)
{
    const int64_t last = (int64_t)(n_samples - 1) << 32;
    int64_t position = ramp.start + ramp.step * i;
    position = position < 0 ? 0 : position > last ? last : position;
    const GppTap tap = {(int32_t)(position >> 32),
                        (int32_t)((uint32_t)position >> (32 - GPP_LINEAR_BITS))};
    return tap;
}

/* For warps: a coordinate in pixels, within 32767 of the origin, where stored sample j lies at j.
 */
GPP_INLINE int32_t gpp_position(double pixels)
{
    return (int32_t)floor(pixels * (1 << GPP_POSITION_BITS) + 0.5);
}

/* Where such a position lies among the `n_samples` stored ones, whose edge repeats. */
GPP_INLINE GppTap gpp_position_tap(int32_t position, int32_t n_samples)
{
    const int32_t last = (n_samples - 1) << GPP_POSITION_BITS;
    position = position < 0 ? 0 : position > last ? last : position;
    const GppTap tap = {position >> GPP_POSITION_BITS,
                        position >> (GPP_POSITION_BITS - GPP_LINEAR_BITS) &
                            ((1 << GPP_LINEAR_BITS) - 1)};
    return tap;
}

/* The stored sample that tap 0, 1, 2 or 3 of a bicubic sample at that position reads. */
GPP_INLINE int32_t gpp_cubic_index(int32_t position, int32_t tap, int32_t n_samples)
{
    const int32_t index = (position >> GPP_POSITION_BITS) + tap - 1;
    return index < 0 ? 0 : index < n_samples ? index : n_samples - 1;
}

/* Their weights, with OpenCV's a = -0.75. All are polynomials in t and t(1 - t). */
GPP_INLINE void gpp_cubic_weights(int32_t position, int32_t weights[4])
{
    const int32_t one = 1 << GPP_LINEAR_BITS, half = one / 2;
    const int32_t t = position >> (GPP_POSITION_BITS - GPP_LINEAR_BITS) & (one - 1);
    const int32_t product = (t * (one - t) + half) >> GPP_LINEAR_BITS;
    weights[0] = -((3 * product * (one - t) + 4 * half) >> (GPP_LINEAR_BITS + 2));
    weights[3] = -((3 * product * t + 4 * half) >> (GPP_LINEAR_BITS + 2));
    weights[2] = t + ((product * (5 * t - one) + 4 * half) >> (GPP_LINEAR_BITS + 2));
    weights[1] = one - weights[0] - weights[2] - weights[3];
}

/* Filter each of four rows with this, then their results, and clamp that to 0..GPP_WHITE. */
GPP_INLINE int32_t gpp_cubic(const int32_t samples[4], const int32_t weights[4])
{
    const int32_t sum = samples[0] * weights[0] + samples[1] * weights[1] +
                        samples[2] * weights[2] + samples[3] * weights[3];
    return (sum + (1 << (GPP_LINEAR_BITS - 1))) >> GPP_LINEAR_BITS;
}

GPP_INLINE int32_t gpp_widen_byte(uint32_t byte)
{
    return (int32_t)(byte << GPP_SAMPLE_BITS);
}

GPP_INLINE int32_t gpp_lerp(int32_t sample, int32_t next, int32_t weight)
{
    return sample + (((next - sample) * weight + (1 << (GPP_LINEAR_BITS - 1))) >> GPP_LINEAR_BITS);
}

/* The bilinear sample of an 8-bit channel whose pixel (0, 0) is at `channel`. */
GPP_INLINE int32_t gpp_sample_bilinear(const uint8_t *channel, ptrdiff_t pixel_bytes,
                                       ptrdiff_t row_bytes, GppTap x, GppTap y)
{
    const uint8_t *upper = channel + y.index * row_bytes + x.index * pixel_bytes;
    const uint8_t *lower = y.weight ? upper + row_bytes : upper;
    const ptrdiff_t right = x.weight ? pixel_bytes : 0;
    return gpp_lerp(gpp_lerp(gpp_widen_byte(upper[0]), gpp_widen_byte(upper[right]), x.weight),
                    gpp_lerp(gpp_widen_byte(lower[0]), gpp_widen_byte(lower[right]), x.weight),
                    y.weight);
}

/* RGB and grey samples are only clamped. */
GPP_INLINE int32_t gpp_clamp_color(int32_t sample)
{
    return gpp_clamp(sample, 0, GPP_WHITE);
}

/* From filtered Y, Cb and Cr to R, G and B. */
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

/* `first` and `last` are the shares of luma of the first and the last colour. `full_white` is the
 * sample that full-range white widens to, or 0 for limited range. */
GPP_INLINE GppMatrix gpp_matrix_from(double first, double last, double middle, int32_t full_white)
{
    const double one = 1 << GPP_MATRIX_BITS;
    const double luma_gain = full_white ? (double)GPP_WHITE / full_white : 255.0 / 219;
    const double gain = full_white ? luma_gain : 255.0 / 224;
    GppMatrix m;
    /* Rounded up, so that white reaches the clamp and comes out exact. */
    m.luma = (int32_t)ceil(luma_gain * one);
    m.first_from_2 = (int32_t)lround(gain * 2 * (1 - first) * one);
    m.middle_from_1 = (int32_t)lround(-gain * 2 * (1 - last) * last / middle * one);
    m.middle_from_2 = (int32_t)lround(-gain * 2 * (1 - first) * first / middle * one);
    m.last_from_1 = (int32_t)lround(gain * 2 * (1 - last) * one);

    /* From the rounded coefficients, so that black is exact and grey stays grey. */
    const int32_t black = full_white ? 0 : gpp_widen_byte(16);
    const int32_t base = (1 << (GPP_MATRIX_BITS - 1)) - black * m.luma;
    m.offset[0] = base - GPP_NEUTRAL_CHROMA * m.first_from_2;
    m.offset[1] = base - GPP_NEUTRAL_CHROMA * (m.middle_from_1 + m.middle_from_2);
    m.offset[2] = base - GPP_NEUTRAL_CHROMA * m.last_from_1;
    return m;
}

/* For 8-bit YUV with these Kr and Kb: 0.299 and 0.114 in BT.601, 0.2126 and 0.0722 in BT.709. Make
 * it once, on the host. */
GPP_INLINE GppMatrix gpp_rgb_matrix(double kr, double kb, int full_range)
{
    return gpp_matrix_from(kr, kb, 1 - kr - kb, full_range ? GPP_WHITE : 0);
}

/* 0.299 R + 0.587 G + 0.114 B. The weights add to one, so grey passes unchanged. */
GPP_INLINE int32_t gpp_to_gray(const int32_t rgb[3])
{
    const int32_t sum = rgb[0] * GPP_GRAY_RED + rgb[1] * GPP_GRAY_GREEN + rgb[2] * GPP_GRAY_BLUE;
    return (sum + (1 << (GPP_GRAY_BITS - 1))) >> GPP_GRAY_BITS;
}

/* For gpp_to_yuv(). channel-order=yuv has 0.299, 0.114 and full range. Make it once, on the host.
 */
GPP_INLINE GppYuvMatrix gpp_yuv_matrix(double kr, double kb, int full_range)
{
    const double one = 1 << GPP_GRAY_BITS, chroma_range = full_range ? 1 : 224.0 / 255;
    GppYuvMatrix m;
    m.red = (int32_t)lround(kr * one);
    m.green = (int32_t)lround((1 - kr - kb) * one);
    m.blue = (1 << GPP_GRAY_BITS) - m.red - m.green;
    m.luma_loss = full_range ? 0 : (int32_t)lround(36.0 / 255 * one);
    m.black = full_range ? 0 : gpp_widen_byte(16);
    m.cb_gain = (int32_t)lround(chroma_range / (2 - 2 * kb) * one);
    m.cr_gain = (int32_t)lround(chroma_range / (2 - 2 * kr) * one);
    return m;
}

GPP_INLINE int32_t gpp_scale(int32_t sample, int32_t gain)
{
    return (sample * gain + (1 << (GPP_GRAY_BITS - 1))) >> GPP_GRAY_BITS;
}

/* From R, G and B to Y, Cb and Cr, in place. */
GPP_INLINE void gpp_to_yuv(const GppYuvMatrix *m, int32_t color[3])
{
    const int32_t red = color[0], blue = color[2];
    const int32_t luma = gpp_scale(red * m->red + color[1] * m->green + blue * m->blue, 1);
    color[0] = luma - gpp_scale(luma, m->luma_loss) + m->black;
    color[1] = gpp_clamp_color(gpp_scale(blue - luma, m->cb_gain) + GPP_NEUTRAL_CHROMA);
    color[2] = gpp_clamp_color(gpp_scale(red - luma, m->cr_gain) + GPP_NEUTRAL_CHROMA);
}

/* One channel of channel-order=gradient: Sobel / 8. Each argument is the grey sample after the
 * pixel less the one before it, on the pixel's own line and the two beside it. The result may be
 * negative, which gpp_normalize() takes. */
GPP_INLINE int32_t gpp_sobel(int32_t one_side, int32_t own, int32_t other_side)
{
    return (one_side + 2 * own + other_side + 4) >> 3;
}

/* For out = (pixel * scale - mean) / std. Make it once, on the host. */
GPP_INLINE GppNormalizer gpp_normalizer(double scale, double mean, double std)
{
    /* On this grid a sample less the bias is never subnormal, which some GPUs flush to zero. */
    const double grid = 1.0 / 65536, samples_per_level = 1 << GPP_SAMPLE_BITS;
    const GppNormalizer normalizer = {
        (float)(round(mean / scale * samples_per_level / grid) * grid),
        (float)(scale / std / samples_per_level)};
    return normalizer;
}

/* Subtract, then multiply: no compiler fuses that. */
GPP_INLINE float gpp_normalize(int32_t sample, GppNormalizer normalizer)
{
    return ((float)sample - normalizer.bias) * normalizer.gain;
}
