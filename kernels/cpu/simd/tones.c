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

/* A vector of this type, of table[indices[i]]. Plain loads do this at least as fast as AVX2's
 * gathers, which AMD's and many of Intel's processors run in microcode, and NEON has none. */
#define LOOK_UP(Type, table, indices)                               \
    ({                                                              \
        Type found = {0};                                           \
        VEC_UNROLL                                                  \
        for (size_t i = 0; i < sizeof found / sizeof found[0]; i++) \
            found[i] = (table)[(indices)[i]];                       \
        found;                                                      \
    })

typedef int32_t Row[GPP_TONE_COLUMNS];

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

/* Gives the indices into `to_srgb`. HLG still lacks its gain: it gives the light itself, and the
 * indices into `gain`. */
VEC_INLINE void to_light(const GppToneMapper *mapper, const int16_t *const colors[3], int count,
                         Row light[3], Row gain_indices, const bool hlg)
{
    int32_t weight[3], gamut[3][2];
    memcpy(weight, mapper->map->luminance, sizeof weight);
    memcpy(gamut, mapper->map->gamut, sizeof gamut);
    const int32_t *table = mapper->lookup->to_light;
    for (int x = 0; x < count; x += VEC_FLOATS) {
        Ints own[3], luminance = {0};
        VEC_UNROLL
        for (int c = 0; c < 3; c++) {
            own[c] = LOOK_UP(Ints, table, colors[c] + x);
            luminance += own[c] * weight[c];
        }
        if (hlg)
            vec_store(gain_indices + x, (Vec)light_index(luminance >> GPP_GAIN_BITS));
        /* A channel's lead over the one after the next is minus that one's lead over its next. */
        const Ints lead[3] = {own[0] - own[1], own[1] - own[2], own[2] - own[0]};
        VEC_UNROLL
        for (int c = 0; c < 3; c++) {
            const Ints leads = lead[c] * gamut[c][0] - lead[(c + 2) % 3] * gamut[c][1];
            const Ints mixed = own[c] + ((leads + (1 << (GPP_GAMUT_BITS - 1))) >> GPP_GAMUT_BITS);
            const Vec clipped = vec_max32((Vec)mixed, vec_splat32(0));
            vec_store(light[c] + x, hlg ? clipped : (Vec)light_index((Ints)clipped));
        }
    }
}

VEC_INLINE void apply_gains(const int32_t *table, const Row gain_indices, int count, Row light[3])
{
    for (int x = 0; x < count; x += VEC_FLOATS) {
        const UnsignedInts gain = (UnsignedInts)LOOK_UP(Ints, table, gain_indices + x);
        VEC_UNROLL
        for (int c = 0; c < 3; c++) {
            const UnsignedInts shown = (UnsignedInts)vec_load(light[c] + x) * gain >> GPP_GAIN_BITS;
            vec_store(light[c] + x, (Vec)light_index((Ints)shown));
        }
    }
}

/* Each loop begins with its lookups, whose indices the one before left in the first-level cache. */
void gpp_simd_map_tones(const GppToneMapper *mapper, const GppBlend row[3], int count,
                        int16_t out[3][GPP_TONE_COLUMNS])
{
    _Alignas(GPP_CACHE_LINE) Row light[3], gain_indices;
    const GppToneLookup *lookup = mapper->lookup;
    count = gpp_round_up(count, VEC_SAMPLES);

    to_colors(mapper->matrix, row, count, out);
    const int16_t *const colors[] = {out[0], out[1], out[2]};
    if (mapper->map->transfer == GPP_TRANSFER_HLG) {
        to_light(mapper, colors, count, light, gain_indices, true);
        apply_gains(lookup->gain, gain_indices, count, light);
    } else {
        to_light(mapper, colors, count, light, NULL, false);
    }
    for (int c = 0; c < 3; c++)
        for (int x = 0; x < count; x += VEC_SAMPLES)
            vec_store(out[c] + x, (Vec)LOOK_UP(Words, lookup->to_srgb, light[c] + x));
}
