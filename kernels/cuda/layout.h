/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Lays out the shared memory of a tile whose size is chosen. Each function returns the bytes that
 * the block then needs, of which `used` were taken before. */
#pragma once

#include "kernels/cuda/params.h"
#include "kernels/plan.h"

enum {
    /* A table's strip holds a multiple of this, unless it has all rows: fewer leave warps idle. */
    GPP_CUDA_STRIP_ROWS = 2 * GPP_CUDA_PASS_ROWS
};

typedef struct GppCudaTableLayout {
    int bytes;       /* 0: over the budget */
    int pitch, rows; /* under the tile, in the largest plane */
} GppCudaTableLayout;

int gpp_cuda_lay_out_canvas(const GppCudaOutput *output, int used, GppCudaSlot *tiled);
/* With a canvas, if columns of this output need one. */
int gpp_cuda_lay_out_stores(const GppCudaOutput *output, int used, GppCudaSlot *tiled);
int gpp_cuda_lay_out_two_tap(const GppCudaOutput *output, GppCudaSlot *tiled);
GppCudaTableLayout gpp_cuda_lay_out_table(const GppSlot *slot, const GppCudaOutput *output,
                                          int budget, GppCudaSlot *tiled);

/* For a picture whose rows, once oriented, begin `pitch` bytes apart. */
GppCudaSteps gpp_cuda_oriented_steps(const GppCudaSlot *tiled, int pixel_bytes, int pitch,
                                     int columns, int rows);
/* The bytes of a plane's rows that the picture's columns `from` to `to` (exclusive) read. */
GppSpan gpp_cuda_plane_bytes(const GppSlot *slot, int plane, int32_t from, int32_t to);
