/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The arithmetic of warps, which gather each pixel straight from the frame's planes.
 *
 * A pixel of the slot is the mean of n by n points of a grid. Along a row of that grid, positions
 * in the frame are straight runs: a start, and a step from each point to the next.
 *
 *   affine:  starts come from one exact formula     mesh:  o-------o-------o   nodes, exact
 *                                                          |       |       |
 *            x . . . . . . . x . . . . . . . x             x . . . x . . . x   a row of the grid
 *                                                          o-------o-------o
 *
 * So perspective and lenses need no division, and every back end finds the same positions. */
#pragma once

#include "kernels/arithmetic.h"

enum {
    GPP_MAX_WARP_SAMPLES = 8, /* n */
    GPP_COVERAGE_BITS = 10,
    /* Starts and nodes are clamped to these positions, which lie well outside any frame. A run is
     * no longer than half that margin, so one that starts there stays outside, and nothing
     * overflows. */
    GPP_WARP_MARGIN = 8000 * (1 << GPP_POSITION_BITS),
    GPP_WARP_LOWEST = -GPP_WARP_MARGIN,
    GPP_WARP_HIGHEST = GPP_WARP_MARGIN + (16400 << GPP_POSITION_BITS),
};

typedef enum GppWarpFilter {
    GPP_WARP_NEAREST,
    GPP_WARP_BILINEAR,
    GPP_WARP_BICUBIC,
} GppWarpFilter;

/* One coordinate of the positions, x or y. */
typedef struct GppWarpAxis {
    int64_t origin, across, down; /* without a mesh: of grid point (0, 0), in 32.32 fixed point */
    int32_t low, high;            /* the frame's share is 0 at these positions, and rises inside */
    /* For component 0, and for 1 and 2: add this to a position and shift by the subsampling, to get
     * one that counts from the first sample of the slot's axis. */
    int32_t bias[2];
} GppWarpAxis;

typedef struct GppWarp {
    GppWarpAxis axis[2];
    int32_t filter;     /* GppWarpFilter */
    int32_t samples;    /* n */
    int32_t run_bits;   /* a run, and a side of a mesh's cell, has 1 << run_bits points */
    int32_t is_covered; /* every point lies in the frame, or its edge repeats; else it pads */
} GppWarp;

typedef struct GppRun {
    int32_t start, step;
} GppRun;

/* The run that begins at grid point (column, row). */
GPP_INLINE GppRun gpp_affine_run(const GppWarpAxis *axis, int32_t column, int32_t row)
{
    const int shift = 32 - GPP_POSITION_BITS;
    const int64_t start = (axis->origin + axis->across * column + axis->down * row) >> shift;
    const GppRun run = {(int32_t)(start < GPP_WARP_LOWEST    ? (int64_t)GPP_WARP_LOWEST
                                  : start > GPP_WARP_HIGHEST ? (int64_t)GPP_WARP_HIGHEST
                                                             : start),
                        (int32_t)((axis->across + (1 << (shift - 1))) >> shift)};
    return run;
}

GPP_INLINE GppRun gpp_run_between(int32_t start, int32_t next_start, int32_t run_bits)
{
    const GppRun run = {start, (next_start - start) >> run_bits};
    return run;
}

/* Point i of the grid, which lies in this run. */
GPP_INLINE int32_t gpp_run_position(GppRun run, int32_t i, int32_t run_bits)
{
    return run.start + run.step * (i & ((1 << run_bits) - 1));
}

/* Where a row of the grid crosses the edge from one node of a mesh to the one below. */
GPP_INLINE int32_t gpp_mesh_start(int32_t upper, int32_t lower, int32_t row, int32_t run_bits)
{
    return gpp_run_position(gpp_run_between(upper, lower, run_bits), row, run_bits);
}

/* The share of the bilinear weights that lies in the frame, along one axis. */
GPP_INLINE int32_t gpp_axis_coverage(const GppWarpAxis *axis, int32_t filter, int32_t position)
{
    const int32_t from_low = position - axis->low, from_high = axis->high - position;
    const int32_t depth = from_low < from_high ? from_low : from_high;
    if (filter == GPP_WARP_NEAREST)
        return depth > 0 ? 1 << GPP_COVERAGE_BITS : 0;
    return gpp_clamp(depth >> (GPP_POSITION_BITS - GPP_COVERAGE_BITS), 0, 1 << GPP_COVERAGE_BITS);
}

GPP_INLINE int32_t gpp_coverage(const GppWarp *warp, int32_t x, int32_t y)
{
    if (warp->is_covered)
        return 1 << GPP_COVERAGE_BITS;
    return (gpp_axis_coverage(&warp->axis[0], warp->filter, x) *
                gpp_axis_coverage(&warp->axis[1], warp->filter, y) +
            (1 << (GPP_COVERAGE_BITS - 1))) >>
           GPP_COVERAGE_BITS;
}

/* A pixel's colour, from the sums over its points of coverage times colour, and of coverage. */
GPP_INLINE int32_t gpp_covered_mean(int32_t weighted_sum, int32_t coverage_sum)
{
    return coverage_sum
               ? (int32_t)(((uint32_t)weighted_sum + coverage_sum / 2) / (uint32_t)coverage_sum)
               : 0;
}

/* The weight for gpp_lerp() from that colour to the pad colour. A pixel whose weight is
 * 1 << GPP_LINEAR_BITS is padding outright. */
GPP_INLINE int32_t gpp_pad_weight(int32_t coverage_sum, int32_t samples)
{
    return (1 << GPP_LINEAR_BITS) -
           (coverage_sum << (GPP_LINEAR_BITS - GPP_COVERAGE_BITS)) / (samples * samples);
}
