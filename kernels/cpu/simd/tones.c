/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The stages that change a picture's tones: the grey window, and kernels/tone-map.h. */
#include "kernels/cpu/simd/vector.h"

/* Plain arithmetic needs no operations of its own for each instruction set. */
typedef uint16_t Words __attribute__((vector_size(sizeof(Vec))));
typedef int32_t Ints __attribute__((vector_size(sizeof(Vec))));
typedef uint32_t UnsignedInts __attribute__((vector_size(sizeof(Vec))));

VEC_INLINE Words apply_window(Words stored, GppGrayWindow window)
{
    const Vec above = vec_sub_saturated16((Vec)(stored & window.mask), vec_splat16(window.low));
    return (Words)vec_min_unsigned16(above, vec_splat16(window.span)) * window.factor;
}

VEC_INLINE Words swap_bytes(Words words)
{
    return words << 8 | words >> 8;
}

void gpp_simd_window_row(const GppRowFilter *filter, const uint8_t *row, uint8_t *out)
{
    const GppGrayWindow window = filter->window;
    const bool bytes = filter->shape.sample_bytes == 1, big_endian = filter->shape.big_endian;
    for (ptrdiff_t at = 0, end = filter->row_bytes; at < end; at += sizeof(Vec)) {
        Words v = (Words)vec_load(row + at);
        if (bytes)
            v = apply_window(v, window) | apply_window(v >> 8, window) << 8;
        else if (big_endian)
            v = swap_bytes(apply_window(swap_bytes(v), window));
        else
            v = apply_window(v, window);
        vec_store(out + at, (Vec)v);
    }
}

VEC_INLINE Ints light_index(Ints light)
{
    const VecFloat value = __builtin_convertvector(light + GPP_LIGHT_BIAS, VecFloat);
    return ((Ints)value - GPP_INDEX_ORIGIN) >> GPP_INDEX_SHIFT;
}

VEC_INLINE Ints look_up(const int32_t *table, Ints indices)
{
    return (Ints)vec_look_up(table, (Vec)indices);
}

/* Up to GPP_TONE_COLUMNS pixels as [vector][channel], in the order that vec_narrow() undoes. */
typedef Ints Pixels[GPP_TONE_COLUMNS / VEC_FLOATS][3];

VEC_INLINE void to_light(const GppToneMapper *mapper, const GppBlend row[3], int count,
                         Pixels light)
{
    const VecMatrix matrix = vec_matrix(mapper->matrix ? mapper->matrix : &(GppMatrix){0});
    const int32_t *table = mapper->lookup->to_light;
    for (int x = 0; x < count; x += VEC_SAMPLES, light += 2) {
        Vec v[3];
        VEC_UNROLL
        for (int c = 0; c < 3; c++) {
            v[c] = vec_blend(row[c], x);
            if (!mapper->matrix)
                v[c] = vec_clamp16(v[c], 0, GPP_WHITE);
        }
        if (mapper->matrix)
            vec_yuv_to_color(&matrix, v);
        VEC_UNROLL
        for (int c = 0; c < 3; c++) {
            light[0][c] = look_up(table, (Ints)vec_zip16_low(v[c], vec_splat16(0)));
            light[1][c] = look_up(table, (Ints)vec_zip16_high(v[c], vec_splat16(0)));
        }
    }
}

/* Replaces the light by its index into `to_srgb`. */
VEC_INLINE void to_indices(const GppToneMapper *mapper, int n_vectors, Pixels pixels,
                           const bool hlg)
{
    int32_t gamut[3][2], weight[3];
    memcpy(gamut, mapper->map->gamut, sizeof gamut);
    memcpy(weight, mapper->map->luminance, sizeof weight);
    const int32_t *gains = mapper->lookup->gain;
    for (int i = 0; i < n_vectors; i++) {
        const Ints light[3] = {pixels[i][0], pixels[i][1], pixels[i][2]};
        const Ints luminance = light[0] * weight[0] + light[1] * weight[1] + light[2] * weight[2];
        const Ints gain = hlg ? look_up(gains, light_index(luminance >> GPP_GAIN_BITS)) : (Ints){0};
        /* A channel's lead over the one after the next is minus that one's lead over its next. */
        const Ints lead[3] = {light[0] - light[1], light[1] - light[2], light[2] - light[0]};
        VEC_UNROLL
        for (int c = 0; c < 3; c++) {
            const Ints leads = lead[c] * gamut[c][0] - lead[(c + 2) % 3] * gamut[c][1];
            const Ints mixed = light[c] + ((leads + (1 << (GPP_GAMUT_BITS - 1))) >> GPP_GAMUT_BITS);
            const UnsignedInts clipped = (UnsignedInts)vec_max32((Vec)mixed, vec_splat32(0));
            pixels[i][c] =
                light_index((Ints)(hlg ? clipped * (UnsignedInts)gain >> GPP_GAIN_BITS : clipped));
        }
    }
}

/* Three short loops, not one long one: a processor then has many lookups in flight at once. */
void gpp_simd_map_tones(const GppToneMapper *mapper, const GppBlend row[3], int count,
                        int16_t out[3][GPP_TONE_COLUMNS])
{
    const int n_vectors = gpp_round_up(count, VEC_SAMPLES) / VEC_FLOATS;
    Pixels pixels;
    to_light(mapper, row, count, pixels);
    if (mapper->map->transfer == GPP_TRANSFER_HLG)
        to_indices(mapper, n_vectors, pixels, true);
    else
        to_indices(mapper, n_vectors, pixels, false);

    const int32_t *table = mapper->lookup->to_srgb;
    for (int i = 0; i < n_vectors; i += 2) {
        VEC_UNROLL
        for (int c = 0; c < 3; c++)
            vec_store(out[c] + i * VEC_FLOATS, vec_narrow((Vec)look_up(table, pixels[i][c]),
                                                          (Vec)look_up(table, pixels[i + 1][c])));
    }
}
