/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "kernels/format.h"

#include <glib.h>
#include <string.h>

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
