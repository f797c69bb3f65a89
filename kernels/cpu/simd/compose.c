/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The stages that make a composed output of a canvas. */
#include "kernels/cpu/simd/vector.h"

enum {
    ENCODE_BYTES_AHEAD = 2048
};

VEC_INLINE Vec pair_of(int32_t first, int32_t second)
{
    return vec_splat_pair((int16_t[2]){first, second});
}

/* Adds the weighted sum of a and b to sums that vec_narrow() puts back in their order. */
VEC_INLINE void add_weighted(VecSums sums[2], Vec a, Vec b, Vec weights)
{
    sums[0] = vec_sums_add(sums[0], vec_zip16_low(a, b), weights);
    sums[1] = vec_sums_add(sums[1], vec_zip16_high(a, b), weights);
}

VEC_INLINE Vec narrow_sums(const VecSums sums[2], int bits)
{
    return vec_narrow(vec_shift32(vec_sums_finish(sums[0]), bits),
                      vec_shift32(vec_sums_finish(sums[1]), bits));
}

VEC_INLINE Vec chroma_of(Vec color, Vec luma, Vec gain)
{
    const Vec scaled = vec_multiply_round15(vec_sub16(color, luma), gain);
    return vec_clamp16(vec_add16(scaled, vec_splat16(GPP_NEUTRAL_CHROMA)), 0, GPP_WHITE);
}

void gpp_simd_to_yuv(const GppYuvMatrix *matrix, int16_t *const row[3], int count)
{
    const Vec red_green = pair_of(matrix->red, matrix->green), blue = pair_of(matrix->blue, 0);
    const Vec luma_loss = vec_splat16(matrix->luma_loss), black = vec_splat16(matrix->black);
    const Vec cb_gain = vec_splat16(matrix->cb_gain), cr_gain = vec_splat16(matrix->cr_gain);
    const VecSums half = vec_sums_start(1 << (GPP_GRAY_BITS - 1));
    int16_t *const at[3] = {row[0], row[1], row[2]};
    for (int x = 0; x < count; x += VEC_SAMPLES) {
        const Vec r = vec_load(at[0] + x), g = vec_load(at[1] + x), b = vec_load(at[2] + x);
        VecSums sums[2] = {half, half};
        add_weighted(sums, r, g, red_green);
        add_weighted(sums, b, b, blue);
        const Vec luma = narrow_sums(sums, GPP_GRAY_BITS), marks = vec_shift16(r, 15);
        const Vec y = vec_add16(vec_sub16(luma, vec_multiply_round15(luma, luma_loss)), black);
        vec_store(at[0] + x, y | marks);
        vec_store(at[1] + x, chroma_of(b, luma, cb_gain) | marks);
        vec_store(at[2] + x, chroma_of(r, luma, cr_gain) | marks);
    }
}

VEC_INLINE Vec difference(const int16_t *after, const int16_t *before)
{
    return vec_sub16(vec_load(after), vec_load(before));
}

/* The two sides together still fit 16 bits. */
VEC_INLINE Vec vec_sobel(Vec one_side, Vec own, Vec other_side)
{
    VecSums sums[2] = {vec_sums_start(4), vec_sums_start(4)};
    add_weighted(sums, vec_add16(one_side, other_side), own, pair_of(1, 2));
    return narrow_sums(sums, 3);
}

void gpp_simd_sobel(const int16_t *const rows[3], int count, int16_t *across, int16_t *down)
{
    for (int x = 0; x < count; x += VEC_SAMPLES) {
        const int16_t *above = rows[0] + x, *at = rows[1] + x, *below = rows[2] + x;
        const Vec dx = vec_sobel(difference(above + 1, above - 1), difference(at + 1, at - 1),
                                 difference(below + 1, below - 1));
        const Vec dy = vec_sobel(difference(below - 1, above - 1), difference(below, above),
                                 difference(below + 1, above + 1));
        vec_store(across + x, dx);
        vec_store(down + x, dy);
    }
}

void gpp_simd_subsample(const int16_t *upper, const int16_t *lower, int count, int16_t *out)
{
    for (int x = 0; x < count; x += VEC_SAMPLES) {
        VecSums sums[2];
        VEC_UNROLL
        for (int half = 0; half < 2; half++) {
            const int from = 2 * x + half * VEC_SAMPLES;
            const Vec columns = vec_add16(vec_load(upper + from), vec_load(lower + from));
            sums[half] = vec_sums_add(vec_sums_start(2), columns, vec_splat16(1));
        }
        vec_store(out + x, vec_join_lanes(narrow_sums(sums, 2)));
    }
}

void gpp_simd_interleave(const int16_t *first, const int16_t *second, int count, int16_t *out)
{
    for (int x = 0; x < count; x += VEC_SAMPLES) {
        const Vec a = vec_join_lanes(vec_load(first + x)), b = vec_join_lanes(vec_load(second + x));
        vec_store(out + 2 * x, vec_zip16_low(a, b));
        vec_store(out + 2 * x + VEC_SAMPLES, vec_zip16_high(a, b));
    }
}

/* Unlike vec_normalize(), this takes the negative samples of a gradient. */
VEC_INLINE void normalize_signed(Vec samples, VecFloat bias, VecFloat gain, VecFloat values[2])
{
    const Vec spread = vec_join_lanes(samples), signs = vec_shift16(spread, 15);
    const Ints wide[2] = {(Ints)vec_zip16_low(spread, signs), (Ints)vec_zip16_high(spread, signs)};
    VEC_UNROLL
    for (int half = 0; half < 2; half++)
        values[half] = (__builtin_convertvector(wide[half], VecFloat) - bias) * gain;
}

VEC_INLINE void encode_run(const GppEncoding *encoding, int c, const int16_t *samples, int count,
                           uint8_t *out, const GppType type)
{
    const VecFloat bias = vec_splat_float(encoding->normalizer[c].bias);
    const VecFloat gain = vec_splat_float(encoding->normalizer[c].gain);
    const GppQuantizer quantizer = encoding->quantizer[c];
    const Vec sign_flip = vec_splat16(encoding->type == GPP_TYPE_INT8 ? 0x80 : 0);
    const int size = type == GPP_TYPE_FLOAT32 ? 4 : type == GPP_TYPE_UINT8 ? 1 : 2;
    for (ptrdiff_t next = 0; next < count; next += VEC_SAMPLES) {
        /* A last, partial vector overlaps the one before, so nothing is stored past the end. */
        const ptrdiff_t x = MIN(next, count - VEC_SAMPLES);
        const Vec v = vec_load(samples + x);
        uint8_t *to = out + x * size;
        VecFloat values[2];
        normalize_signed(v, bias, gain, values);
        prefetch_target(to, ENCODE_BYTES_AHEAD);
        if (type == GPP_TYPE_FLOAT32)
            vec_store_float32(to, values);
        else if (type == GPP_TYPE_FLOAT16)
            vec_store_float16(to, values);
        else if (type == GPP_TYPE_BFLOAT16)
            vec_store_bfloat16(to, values);
        else
            vec_store_levels(to, vec_xor(vec_quantize(v, quantizer), sign_flip));
    }
}

void gpp_simd_encode(const GppEncoding *encoding, int c, const int16_t *samples, int count,
                     uint8_t *out)
{
    if (count < VEC_SAMPLES) {
        gpp_scalar_encode(encoding, c, samples, count, out);
        return;
    }
    switch (encoding->type) {
    case GPP_TYPE_FLOAT32:
        encode_run(encoding, c, samples, count, out, GPP_TYPE_FLOAT32);
        break;
    case GPP_TYPE_FLOAT16:
        encode_run(encoding, c, samples, count, out, GPP_TYPE_FLOAT16);
        break;
    case GPP_TYPE_BFLOAT16:
        encode_run(encoding, c, samples, count, out, GPP_TYPE_BFLOAT16);
        break;
    case GPP_TYPE_UINT8:
    case GPP_TYPE_INT8:
        encode_run(encoding, c, samples, count, out, GPP_TYPE_UINT8);
        break;
    }
}

void gpp_simd_stream(GppNormalizer normalizer, const int16_t *samples, int count, float *out)
{
    const VecFloat bias = vec_splat_float(normalizer.bias), gain = vec_splat_float(normalizer.gain);
    for (int x = 0; x < count; x += VEC_SAMPLES) {
        VecFloat values[2];
        normalize_signed(vec_load(samples + x), bias, gain, values);
        VEC_UNROLL
        for (int i = 0; i < 2 * VEC_LANES; i++)
            if (x + 4 * i < count)
                vec_stream_lane(out + x + 4 * i, values[i / VEC_LANES], i % VEC_LANES);
    }
}
