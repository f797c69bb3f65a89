/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "kernels/cuda/tiling.h"

#include "kernels/cuda/layout.h"
#include "kernels/cuda/memory.h"

enum {
    /* Shared memory for a block: little enough for several to share a multiprocessor. */
    TWO_TAP_BUDGET = 28 << 10,
    TABLE_BUDGET = 43 << 10,

    /* Tiles for one multiprocessor, which hide each other's waits. */
    CACHED_TILES_WANTED = 6,
    TWO_TAP_TILES_WANTED = 3,
    TABLE_TILES_WANTED = 2,
    PADDING_BLOCKS_WANTED = 4,

    CACHED_TILE_SHIFT = 6,
    CACHED_TILE_PIXELS = 1024,
    WARP_TILE_SHIFT = 4,
    UNALIGNED_TILE_SHIFT = 7,
    HALVING_TILE_ROWS = 16,

    TWO_TAP_TILE_SHIFT = 7,
    COMPOSED_TILE_SHIFT = 6, /* squarer, since such tiles may overlap */
    TWO_TAP_TILE_PIXELS = 1024,
    TABLE_TILE_SHIFT = 5, /* a group of windows for each warp */
    TABLE_TILE_ROWS = 64,
    /* A transposed tile's rows become columns, so it is made square. */
    TRANSPOSED_TILE_SHIFT = 5,
};

static int count_tiles(const GppCudaSlot *tiled)
{
    return gpp_divide_up(tiled->columns, 1 << tiled->tile_shift) *
           gpp_divide_up(tiled->rows, tiled->tile_rows);
}

static int widest_shift(const GppCudaSlot *tiled, int shift)
{
    if (tiled->transpose)
        shift = TRANSPOSED_TILE_SHIFT;
    while (shift && 1 << (shift - 1) >= tiled->columns)
        shift--;
    return shift;
}

static void tile_halving(int shift, int wanted_tiles, GppCudaSlot *tiled)
{
    tiled->tile_shift = shift;
    tiled->tile_rows = HALVING_TILE_ROWS;
    while (tiled->tile_rows << shift > GPP_CUDA_THREADS * GPP_CUDA_PIXEL_RUN &&
           count_tiles(tiled) < wanted_tiles)
        tiled->tile_rows /= 2;
}

static int tile_cached(const GppCudaOutput *output, int wanted_tiles, GppCudaSlot *tiled)
{
    tiled->tile_shift = widest_shift(tiled, CACHED_TILE_SHIFT);
    const int least_rows = GPP_CUDA_THREADS * GPP_CUDA_ROW_GROUP >> tiled->tile_shift;
    for (tiled->tile_rows = CACHED_TILE_PIXELS >> tiled->tile_shift;; tiled->tile_rows /= 2) {
        const int bytes = gpp_cuda_lay_out_stores(output, 0, tiled);
        if (tiled->tile_rows == least_rows ||
            (bytes <= TWO_TAP_BUDGET / 2 && count_tiles(tiled) >= wanted_tiles))
            return bytes;
    }
}

/* Each thread has one group of rows. */
static int tile_warp(const GppCudaOutput *output, GppCudaSlot *tiled)
{
    tiled->tile_shift = widest_shift(tiled, WARP_TILE_SHIFT);
    tiled->tile_rows = GPP_CUDA_THREADS * GPP_CUDA_ROW_GROUP >> tiled->tile_shift;
    return gpp_cuda_lay_out_stores(output, 0, tiled);
}

static int tile_two_tap(const GppCudaOutput *output, int wanted_tiles, GppCudaSlot *tiled)
{
    tiled->tile_shift = widest_shift(tiled, output->composition.is_composed ? COMPOSED_TILE_SHIFT
                                                                            : TWO_TAP_TILE_SHIFT);
    tiled->tile_rows = MIN(TWO_TAP_TILE_PIXELS >> tiled->tile_shift, GPP_CUDA_THREADS);
    if (count_tiles(tiled) < wanted_tiles)
        tiled->tile_rows /= 2;

    int bytes;
    while ((bytes = gpp_cuda_lay_out_two_tap(output, tiled)) > TWO_TAP_BUDGET) {
        if (tiled->tile_rows > GPP_CUDA_ROW_GROUP)
            tiled->tile_rows /= 2;
        else
            tiled->tile_shift--;
    }
    return bytes;
}

/* Halving it would leave most of a product unused, and spread little work. */
static bool is_small(const GppCudaSlot *tiled, GppCudaTableLayout layout)
{
    const int pixels = tiled->tile_rows << tiled->tile_shift;
    return pixels == 1 || (pixels <= GPP_CUDA_WINDOW_GROUP * GPP_CUDA_WINDOW_GROUP &&
                           layout.rows * layout.pitch <= TABLE_BUDGET);
}

/* A tile that must shrink stays nearly square, but long source rows cost it columns first. */
static bool loses_rows(const GppCudaSlot *tiled, GppCudaTableLayout layout)
{
    const int columns = 1 << tiled->tile_shift;
    if (columns == 1)
        return tiled->tile_rows > 1;
    if (layout.pitch * GPP_CUDA_STRIP_ROWS > TABLE_BUDGET)
        return false;
    return tiled->tile_rows == columns ? layout.pitch < 3 * layout.rows
                                       : tiled->tile_rows > columns;
}

/* The largest tile that fits and leaves enough of them, since each has much to set up. */
static int tile_table(const GppSlot *slot, const GppCudaOutput *output, int wanted_tiles,
                      GppCudaSlot *tiled)
{
    tiled->tile_shift = widest_shift(tiled, TABLE_TILE_SHIFT);
    tiled->tile_rows = TABLE_TILE_ROWS;
    while (tiled->tile_rows / 2 >= tiled->rows)
        tiled->tile_rows /= 2;

    while (tiled->tile_shift >= 0) {
        const GppCudaTableLayout layout = gpp_cuda_lay_out_table(slot, output, TABLE_BUDGET, tiled);
        if (layout.bytes && (count_tiles(tiled) >= wanted_tiles || is_small(tiled, layout)))
            return layout.bytes;
        if (loses_rows(tiled, layout))
            tiled->tile_rows /= 2;
        else
            tiled->tile_shift--;
    }
    tiled->untiled = true;
    tiled->tile_shift = tiled->canvas_plane_bytes = 0;
    const int totals = 4 * sizeof(int64_t);
    return output->composition.is_composed ? gpp_cuda_lay_out_stores(output, totals, tiled)
                                           : totals;
}

static int choose_tiles(const GppSlot *slot, GppCudaKernel kernel, const GppCudaOutput *output,
                        double multiprocessors, GppCudaSlot *tiled)
{
    const int cached_tiles = (int)(multiprocessors * CACHED_TILES_WANTED);
    switch (kernel) {
    case GPP_CUDA_HALVING:
        tile_halving(CACHED_TILE_SHIFT, cached_tiles, tiled);
        return 0;
    case GPP_CUDA_UNALIGNED_HALVING:
        tile_halving(UNALIGNED_TILE_SHIFT, cached_tiles, tiled);
        return gpp_cuda_lay_out_canvas(output, 0, tiled);
    case GPP_CUDA_CACHED_INTERLEAVED:
    case GPP_CUDA_CACHED_COMPONENTS:
        return tile_cached(output, cached_tiles, tiled);
    case GPP_CUDA_PLAIN_WARP:
    case GPP_CUDA_WARP:
    case GPP_CUDA_COMPOSED_WARP:
        return tile_warp(output, tiled);
    case GPP_CUDA_TWO_TAP:
    case GPP_CUDA_COMPOSED_TWO_TAP:
        return tile_two_tap(output, (int)(multiprocessors * TWO_TAP_TILES_WANTED), tiled);
    default:
        tiled->luma_first = kernel == GPP_CUDA_PLANAR_TABLE;
        return tile_table(slot, output, (int)(multiprocessors * TABLE_TILES_WANTED), tiled);
    }
}

static int count_canvases(GppCudaStride stride, int pixels)
{
    return gpp_divide_up(MAX(pixels - 2 * stride.halo, 1), stride.step);
}

void gpp_cuda_place_tiles(const GppCudaOutput *output, double multiprocessors, GppCudaSlot *tiled)
{
    tiled->tiles_across = tiled->tiles_down = tiled->n_padding_blocks = 0;
    if (tiled->rows && output->composition.is_composed) {
        tiled->tiles_across = count_canvases(tiled->across, tiled->columns);
        tiled->tiles_down = count_canvases(tiled->down, tiled->rows);
    } else if (tiled->rows) {
        tiled->tiles_across = gpp_divide_up(tiled->columns, 1 << tiled->tile_shift);
        tiled->tiles_down = gpp_divide_up(tiled->rows, tiled->tile_rows);
        tiled->in_slot = gpp_cuda_oriented_steps(tiled, output->pixel_bytes, output->row_stride,
                                                 tiled->columns, tiled->rows);
        tiled->in_slot.origin +=
            tiled->place_y * output->row_stride + tiled->place_x * output->pixel_bytes;
    }
    if (tiled->place_width < output->width || tiled->place_height < output->height) {
        /* A row for each warp is done soonest, but on a full GPU fewer blocks cost less. */
        const int most = gpp_divide_up(output->height, GPP_CUDA_THREADS / 32);
        tiled->n_padding_blocks =
            most > multiprocessors * PADDING_BLOCKS_WANTED ? (most + 1) / 2 : most;
    }
}

int gpp_cuda_tile_slot(const GppSlot *slot, GppCudaKernel kernel, const GppCudaOutput *output,
                       double multiprocessors, GppCudaSlot *tiled)
{
    const int shared_bytes =
        slot->frame ? choose_tiles(slot, kernel, output, multiprocessors, tiled) : 0;
    gpp_cuda_place_tiles(output, multiprocessors, tiled);
    return shared_bytes;
}
