/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The stages that change a picture's tones: the grey window, and kernels/tone-map.h. */
#include "kernels/cpu/simd/vector.h"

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
            v = vec_apply_window(v, window) | vec_apply_window(v >> 8, window) << 8;
        else if (big_endian)
            v = swap_bytes(vec_apply_window(swap_bytes(v), window));
        else
            v = vec_apply_window(v, window);
        vec_store(out + at, (Vec)v);
    }
}

VEC_INLINE Ints light_index(Ints light)
{
    const VecFloat value = __builtin_convertvector(light + GPP_LIGHT_BIAS, VecFloat);
    return ((Ints)value - GPP_INDEX_ORIGIN) >> GPP_INDEX_SHIFT;
}

/* Sets out[i] to table[indices[i]], for whole vectors. Plain loads do this at least as fast as
 * AVX2's gathers, which AMD's and many of Intel's processors run in microcode, and NEON has none.
 * The empty statement keeps the compiler from making gathers of them after all. */
#define LOOK_UP(out, table, indices, count)                      \
    for (int first = 0; first < (count); first += VEC_SAMPLES) { \
        VEC_UNROLL                                               \
        for (int i = 0; i < VEC_SAMPLES; i++) {                  \
            size_t index = (indices)[first + i];                 \
            __asm__("" : "+r"(index));                           \
            (out)[first + i] = (table)[index];                   \
        }                                                        \
    }

typedef uint32_t Row[GPP_TONE_COLUMNS];

VEC_INLINE void to_colors(const GppMatrix *yuv_matrix, const GppBlend row[3], int count,
                          int16_t colors[3][GPP_TONE_COLUMNS])
{
    const VecMatrix matrix = vec_matrix(yuv_matrix ? yuv_matrix : &(GppMatrix){0});
    const GppBlend own_row[3] = {row[0], row[1], row[2]};
    for (int x = 0; x < count; x += VEC_SAMPLES) {
        Vec v[3];
        VEC_UNROLL
        for (int c = 0; c < 3; c++)
            v[c] = vec_blend(own_row[c], x);
        if (yuv_matrix)
            vec_yuv_to_color(&matrix, v);
        VEC_UNROLL
        for (int c = 0; c < 3; c++)
            vec_store(colors[c] + x, yuv_matrix ? v[c] : vec_clamp16(v[c], 0, GPP_WHITE));
    }
}

VEC_INLINE void find_gains(const GppToneMapper *mapper, Row light[3], int count, Row gains)
{
    int32_t weight[3];
    memcpy(weight, mapper->map->luminance, sizeof weight);
    for (int x = 0; x < count; x += VEC_FLOATS) {
        Ints luminance = {0};
        VEC_UNROLL
        for (int c = 0; c < 3; c++)
            luminance += (Ints)vec_load(light[c] + x) * weight[c];
        vec_store(gains + x, (Vec)light_index(luminance >> GPP_GAIN_BITS));
    }
    const uint16_t *table = mapper->lookup->gain;
    LOOK_UP(gains, table, gains, count);
}

/* Replaces the light by its index into `to_srgb`. Only HLG has gains. */
VEC_INLINE void to_indices(const GppToneMap *map, Row light[3], const uint32_t *gains, int count)
{
    int32_t gamut[3][2];
    memcpy(gamut, map->gamut, sizeof gamut);
    for (int x = 0; x < count; x += VEC_FLOATS) {
        const Ints own[3] = {(Ints)vec_load(light[0] + x), (Ints)vec_load(light[1] + x),
                             (Ints)vec_load(light[2] + x)};
        /* A channel's lead over the one after the next is minus that one's lead over its next. */
        const Ints lead[3] = {own[0] - own[1], own[1] - own[2], own[2] - own[0]};
        VEC_UNROLL
        for (int c = 0; c < 3; c++) {
            const Ints leads = lead[c] * gamut[c][0] - lead[(c + 2) % 3] * gamut[c][1];
            const Ints mixed = own[c] + ((leads + (1 << (GPP_GAMUT_BITS - 1))) >> GPP_GAMUT_BITS);
            UnsignedInts shown = (UnsignedInts)vec_max32((Vec)mixed, vec_splat32(0));
            if (gains)
                shown = shown * (UnsignedInts)vec_load(gains + x) >> GPP_GAIN_BITS;
            vec_store(light[c] + x, (Vec)light_index((Ints)shown));
        }
    }
}

/* Vector arithmetic and lookups take turns, and meet in rows that stay in the first-level cache. */
void gpp_simd_map_tones(const GppToneMapper *mapper, const GppBlend row[3], int count,
                        int16_t out[3][GPP_TONE_COLUMNS])
{
    _Alignas(GPP_CACHE_LINE) Row light[3], gains;
    const GppToneLookup *lookup = mapper->lookup;
    count = gpp_round_up(count, VEC_SAMPLES);

    to_colors(mapper->matrix, row, count, out);
    for (int c = 0; c < 3; c++)
        LOOK_UP(light[c], lookup->to_light, out[c], count);
    if (mapper->map->transfer == GPP_TRANSFER_HLG) {
        find_gains(mapper, light, count, gains);
        to_indices(mapper->map, light, gains, count);
    } else {
        to_indices(mapper->map, light, NULL, count);
    }
    for (int c = 0; c < 3; c++)
        LOOK_UP(out[c], lookup->to_srgb, light[c], count);
}
