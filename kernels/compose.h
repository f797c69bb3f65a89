/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Composed outputs are those that are not simply each pixel's colours, row by row: YUV, gradients,
 * patches and subsampled video. Every back end makes them the same way, and in the one pass. Its
 * usual kernels draw a tile of samples onto a canvas, which stays in the cache or in shared memory,
 * and the tile's elements are composed from there:
 *
 *   planes -> resample, convert, orient -> canvas -> YUV or gradient -> rows, patches or 4:2:0
 *
 * A canvas holds R, G and B (or B, G and R), or grey for one or two channels. */
#pragma once

#include "kernels/arithmetic.h"

enum {
    /* On a canvas: a pixel that gets the encoding's `padding`, which no colour need give. */
    GPP_PADDING_MARK = -1
};

/* Patches of size x size pixels make blocks of merge x merge. Within a patch, a channel's rows
 * follow each other, and then again for each further copy. Strides are in bytes. */
typedef struct GppPatchGrid {
    int32_t size; /* 0: there are no patches */
    int32_t merge, n_copies;
    uint32_t patch_stride, block_row_stride;
} GppPatchGrid;

/* A pixel's offset is the sum of these two. Neither ever decreases. */
GPP_INLINE uint32_t gpp_patch_column_offset(const GppPatchGrid *grid, uint32_t x,
                                            uint32_t element_bytes)
{
    const uint32_t patch = x / grid->size, block = patch / grid->merge;
    return (block * grid->merge * (grid->merge - 1) + patch) * grid->patch_stride +
           (x - patch * grid->size) * element_bytes;
}

GPP_INLINE uint32_t gpp_patch_row_offset(const GppPatchGrid *grid, uint32_t y,
                                         uint32_t element_bytes)
{
    const uint32_t patch = y / grid->size, block = patch / grid->merge;
    return block * grid->block_row_stride +
           (patch - block * grid->merge) * grid->merge * grid->patch_stride +
           (y - patch * grid->size) * grid->size * element_bytes;
}

/* Subsampled chroma is that of the mean colour of two by two pixels. Where the output's last row or
 * column has no partner, it counts twice. */
GPP_INLINE int32_t gpp_mean_of_four(int32_t sum)
{
    return (sum + 2) >> 2;
}
