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
    {"NV12",      GPP_MODEL_YUV,  GPP_DEPTH_8,       2, 1, 1, SEMI_PLANAR(1, 0, 1)},
    {"I420",      GPP_MODEL_YUV,  GPP_DEPTH_8,       3, 1, 1, PLANAR(1, 0, 1, 2)},
    {"RGB",       GPP_MODEL_RGB,  GPP_DEPTH_8,       1, 0, 0, PACKED(3, 0, 1, 2)},
    {"BGR",       GPP_MODEL_RGB,  GPP_DEPTH_8,       1, 0, 0, PACKED(3, 2, 1, 0)},
    {"RGBA",      GPP_MODEL_RGB,  GPP_DEPTH_8,       1, 0, 0, PACKED(4, 0, 1, 2)},
    {"BGRA",      GPP_MODEL_RGB,  GPP_DEPTH_8,       1, 0, 0, PACKED(4, 2, 1, 0)},
    {"ARGB",      GPP_MODEL_RGB,  GPP_DEPTH_8,       1, 0, 0, PACKED(4, 1, 2, 3)},
    {"ABGR",      GPP_MODEL_RGB,  GPP_DEPTH_8,       1, 0, 0, PACKED(4, 3, 2, 1)},
    {"RGBx",      GPP_MODEL_RGB,  GPP_DEPTH_8,       1, 0, 0, PACKED(4, 0, 1, 2)},
    {"BGRx",      GPP_MODEL_RGB,  GPP_DEPTH_8,       1, 0, 0, PACKED(4, 2, 1, 0)},
    {"xRGB",      GPP_MODEL_RGB,  GPP_DEPTH_8,       1, 0, 0, PACKED(4, 1, 2, 3)},
    {"xBGR",      GPP_MODEL_RGB,  GPP_DEPTH_8,       1, 0, 0, PACKED(4, 3, 2, 1)},
    {"RGBP",      GPP_MODEL_RGB,  GPP_DEPTH_8,       3, 0, 0, PLANAR(1, 0, 1, 2)},
    {"BGRP",      GPP_MODEL_RGB,  GPP_DEPTH_8,       3, 0, 0, PLANAR(1, 2, 1, 0)},
    {"GBR",       GPP_MODEL_RGB,  GPP_DEPTH_8,       3, 0, 0, PLANAR(1, 2, 0, 1)},
    {"ARGB64",    GPP_MODEL_RGB,  GPP_DEPTH_16_LE,   1, 0, 0, PACKED(8, 2, 4, 6)},
    {"NV21",      GPP_MODEL_YUV,  GPP_DEPTH_8,       2, 1, 1, SEMI_PLANAR(1, 1, 0)},
    {"NV16",      GPP_MODEL_YUV,  GPP_DEPTH_8,       2, 1, 0, SEMI_PLANAR(1, 0, 1)},
    {"YV12",      GPP_MODEL_YUV,  GPP_DEPTH_8,       3, 1, 1, PLANAR(1, 0, 2, 1)},
    {"A420",      GPP_MODEL_YUV,  GPP_DEPTH_8,       3, 1, 1, PLANAR(1, 0, 1, 2)},
    {"Y42B",      GPP_MODEL_YUV,  GPP_DEPTH_8,       3, 1, 0, PLANAR(1, 0, 1, 2)},
    {"Y444",      GPP_MODEL_YUV,  GPP_DEPTH_8,       3, 0, 0, PLANAR(1, 0, 1, 2)},
    {"YUY2",      GPP_MODEL_YUV,  GPP_DEPTH_8,       1, 1, 0, PAIRS(0, 1, 3)},
    {"UYVY",      GPP_MODEL_YUV,  GPP_DEPTH_8,       1, 1, 0, PAIRS(1, 0, 2)},
    {"YVYU",      GPP_MODEL_YUV,  GPP_DEPTH_8,       1, 1, 0, PAIRS(0, 3, 1)},
    {"P010_10LE", GPP_MODEL_YUV,  GPP_DEPTH_10_HIGH, 2, 1, 1, SEMI_PLANAR(2, 0, 2)},
    {"I420_10LE", GPP_MODEL_YUV,  GPP_DEPTH_10_LOW,  3, 1, 1, PLANAR(2, 0, 1, 2)},
    {"I422_10LE", GPP_MODEL_YUV,  GPP_DEPTH_10_LOW,  3, 1, 0, PLANAR(2, 0, 1, 2)},
    {"Y444_10LE", GPP_MODEL_YUV,  GPP_DEPTH_10_LOW,  3, 0, 0, PLANAR(2, 0, 1, 2)},
    {"GRAY8",     GPP_MODEL_GRAY, GPP_DEPTH_8,       1, 0, 0, PACKED(1, 0, 0, 0)},
    {"GRAY16_LE", GPP_MODEL_GRAY, GPP_DEPTH_16_LE,   1, 0, 0, PACKED(2, 0, 0, 0)},
    {"GRAY16_BE", GPP_MODEL_GRAY, GPP_DEPTH_16_BE,   1, 0, 0, PACKED(2, 0, 0, 0)},
};

static const struct {
    int bits;
    GppWidening widening;
} depths[] = {
    [GPP_DEPTH_8]       = {8,  {8, 0xff00, 1 << 14}},
    [GPP_DEPTH_10_LOW]  = {10, {6, 0xffc0, 1 << 14}},
    [GPP_DEPTH_10_HIGH] = {10, {0, 0xffc0, 1 << 14}},
    /* 65535 becomes exactly GPP_WHITE, so that deep RGB needs no matrix. */
    [GPP_DEPTH_16_LE]   = {16, {0, 0xffff, GPP_WHITE + 1}},
    [GPP_DEPTH_16_BE]   = {16, {0, 0xffff, GPP_WHITE + 1}},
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

int gpp_format_bits(const GppFormat *format)
{
    return depths[format->depth].bits;
}

GppWidening gpp_format_widening(const GppFormat *format)
{
    return depths[format->depth].widening;
}

int32_t gpp_format_max_sample(const GppFormat *format)
{
    return gpp_widen_word(0xffff, gpp_format_widening(format));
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
