/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "kernels/format.h"

#include <glib.h>
#include <string.h>

/* clang-format off */
#define PACKED(step, r, g, b) {{0, r, step}, {0, g, step}, {0, b, step}}
#define PLANAR(step, a, b, c) {{a, 0, step}, {b, 0, step}, {c, 0, step}}
#define SEMI_PLANAR(step, u, v) {{0, 0, step}, {1, u, 2 * (step)}, {1, v, 2 * (step)}}
#define PAIRS(y, u, v) {{0, y, 2}, {0, u, 4}, {0, v, 4}}

const GppFormat gpp_formats[] = {
    {"NV12",      GPP_FAMILY_YUV,  8,  0, false, 2, 1, 1, SEMI_PLANAR(1, 0, 1)},
    {"I420",      GPP_FAMILY_YUV,  8,  0, false, 3, 1, 1, PLANAR(1, 0, 1, 2)},
    {"RGB",       GPP_FAMILY_RGB,  8,  0, false, 1, 0, 0, PACKED(3, 0, 1, 2)},
    {"BGR",       GPP_FAMILY_RGB,  8,  0, false, 1, 0, 0, PACKED(3, 2, 1, 0)},
    {"RGBA",      GPP_FAMILY_RGB,  8,  0, false, 1, 0, 0, PACKED(4, 0, 1, 2)},
    {"BGRA",      GPP_FAMILY_RGB,  8,  0, false, 1, 0, 0, PACKED(4, 2, 1, 0)},
    {"ARGB",      GPP_FAMILY_RGB,  8,  0, false, 1, 0, 0, PACKED(4, 1, 2, 3)},
    {"ABGR",      GPP_FAMILY_RGB,  8,  0, false, 1, 0, 0, PACKED(4, 3, 2, 1)},
    {"RGBx",      GPP_FAMILY_RGB,  8,  0, false, 1, 0, 0, PACKED(4, 0, 1, 2)},
    {"BGRx",      GPP_FAMILY_RGB,  8,  0, false, 1, 0, 0, PACKED(4, 2, 1, 0)},
    {"xRGB",      GPP_FAMILY_RGB,  8,  0, false, 1, 0, 0, PACKED(4, 1, 2, 3)},
    {"xBGR",      GPP_FAMILY_RGB,  8,  0, false, 1, 0, 0, PACKED(4, 3, 2, 1)},
    {"RGBP",      GPP_FAMILY_RGB,  8,  0, false, 3, 0, 0, PLANAR(1, 0, 1, 2)},
    {"BGRP",      GPP_FAMILY_RGB,  8,  0, false, 3, 0, 0, PLANAR(1, 2, 1, 0)},
    {"GBR",       GPP_FAMILY_RGB,  8,  0, false, 3, 0, 0, PLANAR(1, 2, 0, 1)},
    {"ARGB64",    GPP_FAMILY_RGB,  16, 0, false, 1, 0, 0, PACKED(8, 2, 4, 6)},
    {"NV21",      GPP_FAMILY_YUV,  8,  0, false, 2, 1, 1, SEMI_PLANAR(1, 1, 0)},
    {"NV16",      GPP_FAMILY_YUV,  8,  0, false, 2, 1, 0, SEMI_PLANAR(1, 0, 1)},
    {"YV12",      GPP_FAMILY_YUV,  8,  0, false, 3, 1, 1, PLANAR(1, 0, 2, 1)},
    {"A420",      GPP_FAMILY_YUV,  8,  0, false, 3, 1, 1, PLANAR(1, 0, 1, 2)},
    {"Y42B",      GPP_FAMILY_YUV,  8,  0, false, 3, 1, 0, PLANAR(1, 0, 1, 2)},
    {"Y444",      GPP_FAMILY_YUV,  8,  0, false, 3, 0, 0, PLANAR(1, 0, 1, 2)},
    {"YUY2",      GPP_FAMILY_YUV,  8,  0, false, 1, 1, 0, PAIRS(0, 1, 3)},
    {"UYVY",      GPP_FAMILY_YUV,  8,  0, false, 1, 1, 0, PAIRS(1, 0, 2)},
    {"YVYU",      GPP_FAMILY_YUV,  8,  0, false, 1, 1, 0, PAIRS(0, 3, 1)},
    {"P010_10LE", GPP_FAMILY_YUV,  10, 6, false, 2, 1, 1, SEMI_PLANAR(2, 0, 2)},
    {"I420_10LE", GPP_FAMILY_YUV,  10, 0, false, 3, 1, 1, PLANAR(2, 0, 1, 2)},
    {"I422_10LE", GPP_FAMILY_YUV,  10, 0, false, 3, 1, 0, PLANAR(2, 0, 1, 2)},
    {"Y444_10LE", GPP_FAMILY_YUV,  10, 0, false, 3, 0, 0, PLANAR(2, 0, 1, 2)},
    {"GRAY8",     GPP_FAMILY_GRAY, 8,  0, false, 1, 0, 0, PACKED(1, 0, 0, 0)},
    {"GRAY16_LE", GPP_FAMILY_GRAY, 16, 0, false, 1, 0, 0, PACKED(2, 0, 0, 0)},
    {"GRAY16_BE", GPP_FAMILY_GRAY, 16, 0, true,  1, 0, 0, PACKED(2, 0, 0, 0)},
};
/* clang-format on */

const int gpp_n_formats = G_N_ELEMENTS(gpp_formats);

const GppFormat *gpp_format_find(const char *name)
{
    for (int i = 0; name && i < gpp_n_formats; i++)
        if (!strcmp(gpp_formats[i].name, name))
            return &gpp_formats[i];
    return NULL;
}

/* Whether the codes fit their bytes or words, and those are aligned within a pixel. */
static bool has_whole_samples(const GppFormat *format)
{
    const int size = gpp_format_sample_bytes(format);
    for (int c = 0; c < 3; c++) {
        const GppComponent component = format->component[c];
        if (component.plane >= format->n_planes || component.offset % size ||
            component.offset + size > component.step)
            return false;
    }
    return format->bits >= (format->big_endian ? 9 : 8) && format->bits + format->shift <= 8 * size;
}

static bool has_steps(const GppFormat *format, int first, int others)
{
    const int size = gpp_format_sample_bytes(format);
    return format->component[0].step == first * size &&
           format->component[1].step == others * size && format->component[2].step == others * size;
}

static bool is_packed(const GppFormat *format)
{
    if (format->shift_y)
        return false;
    if (format->shift_x)
        return has_steps(format, 2, 4);
    return has_steps(format, 4, 4) || (format->bits == 8 && has_steps(format, 3, 3));
}

bool gpp_format_is_readable(const GppFormat *format)
{
    const bool yuv = format->family == GPP_FAMILY_YUV;
    if (!has_whole_samples(format) || MAX(format->shift_x, format->shift_y) > (yuv ? 1 : 0))
        return false;
    if (format->family == GPP_FAMILY_GRAY)
        return format->n_planes == 1 && has_steps(format, 1, 1);
    if (format->n_planes == 1)
        return is_packed(format);

    const GppComponent *c = format->component;
    if (c[0].plane == c[1].plane || c[0].plane == c[2].plane)
        return false;
    if (c[1].plane == c[2].plane)
        return yuv && format->n_planes == 2 && has_steps(format, 1, 2);
    return format->n_planes == 3 && has_steps(format, 1, 1);
}

static int subsampled(int size, int shift)
{
    return (size + (1 << shift) - 1) >> shift;
}

size_t gpp_format_row_bytes(const GppFormat *format, int plane, int width)
{
    size_t bytes = 0;
    for (int c = 0; c < 3; c++) {
        const size_t samples = subsampled(width, c ? format->shift_x : 0);
        if (format->component[c].plane == plane)
            bytes = MAX(bytes, samples * format->component[c].step);
    }
    return bytes;
}

int gpp_format_plane_rows(const GppFormat *format, int plane, int height)
{
    return subsampled(height, format->component[0].plane == plane ? 0 : format->shift_y);
}

const GppLumaShares gpp_luma_shares[] = {
    [GPP_MATRIX_BT601] = {0.299, 0.114},     [GPP_MATRIX_BT709] = {0.2126, 0.0722},
    [GPP_MATRIX_BT2020] = {0.2627, 0.0593},  [GPP_MATRIX_FCC] = {0.30, 0.11},
    [GPP_MATRIX_SMPTE240M] = {0.212, 0.087},
};
