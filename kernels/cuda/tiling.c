/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "kernels/cuda/tiling.h"

#include "kernels/cuda/memory.h"

enum {
    /* Shared memory for a block: little enough for several to share a multiprocessor. */
    RAMP_BUDGET = 28 << 10,
    TABLE_BUDGET = 36 << 10,

    /* Tiles for one multiprocessor, which hide each other's waits. */
    CACHED_TILES_WANTED = 6,
    RAMP_TILES_WANTED = 3,
    TABLE_TILES_WANTED = 2,

    CACHED_TILE_SHIFT = 6,
    CACHED_TILE_PIXELS = 2048,
    HALVING_TILE_PIXELS = 1024,

    RAMP_TILE_SHIFT = 7,
    RAMP_TILE_PIXELS = 1024,
    TABLE_TILE_SHIFT = 6,
    TABLE_TILE_ROWS = 32,
    /* Below these, too much of what a tile reads is also read by its neighbours. */
    LEAST_TABLE_TILE_SHIFT = 3,
    LEAST_TABLE_TILE_ROWS = 4,
    TABLE_ROW_BYTES = 640, /* of all strips: longer rows leave room for too few */
    LEAST_BATCH_ROWS = 8,
    /* A turned tile's rows become columns, so it is made square. */
    TRANSPOSED_TILE_SHIFT = 5,

    /* Windows of taps are read in whole words and groups, which may end past the last row. */
    OVERREAD_BYTES = 64,
    /* How far luma and chroma in one plane can be out of step. */
    INTERLEAVED_SKEW_BYTES = 8,
};

static int divide_up(int dividend, int divisor)
{
    return (dividend + divisor - 1) / divisor;
}

/* An odd number of chunks, so that rows start in different banks. */
static int pitch_for(int bytes)
{
    return (divide_up(bytes + GPP_CUDA_CHUNK - 1, GPP_CUDA_CHUNK) | 1) * GPP_CUDA_CHUNK;
}

static int take(int *used, int bytes)
{
    const int at = *used;
    *used += (int)gpp_round_up(bytes, GPP_CUDA_CHUNK);
    return at;
}

GppSpan gpp_cuda_plane_bytes(const GppSlot *slot, int plane, int32_t from, int32_t to)
{
    int32_t first = INT32_MAX, end = 0;
    for (int c = 0; c < 3; c++) {
        if (slot->component[c].plane != plane)
            continue;
        const GppSpan samples = gpp_axis_reads(&slot->x[c > 0], from, to);
        first = MIN(first, samples.first * slot->component[c].step);
        end = MAX(end, (samples.first + samples.count) * slot->component[c].step);
    }
    return (GppSpan){first, end - first};
}

static int count_tiles(const GppCudaSlot *tiled)
{
    return divide_up(tiled->columns, 1 << tiled->tile_shift) *
           divide_up(tiled->rows, tiled->tile_rows);
}

static int widest_shift(const GppCudaSlot *tiled, int shift)
{
    if (tiled->transpose)
        shift = TRANSPOSED_TILE_SHIFT;
    while (shift && 1 << (shift - 1) >= tiled->columns)
        shift--;
    return shift;
}

/* For a picture whose turned rows begin `pitch` bytes apart. */
static GppCudaSteps turned_steps(const GppCudaSlot *tiled, int pixel_bytes, int pitch, int columns,
                                 int rows)
{
    const int across = tiled->transpose ? pitch : pixel_bytes;
    const int down = tiled->transpose ? pixel_bytes : pitch;
    return (GppCudaSteps){(tiled->flip_x ? columns - 1 : 0) * across +
                              (tiled->flip_y ? rows - 1 : 0) * down,
                          tiled->flip_x ? -across : across, tiled->flip_y ? -down : down};
}

/* Whether neighbouring threads fill whole sectors, or the GPU's cache does so for little. */
static bool stores_directly(const GppCudaOutput *output, const GppCudaSlot *tiled)
{
    if (tiled->transpose)
        return false;
    if (output->element_bytes == 1)
        return !output->in_host_memory;
    return output->pixel_bytes == output->element_bytes;
}

static void lay_out_canvas(const GppCudaOutput *output, GppCudaSlot *tiled, int *used)
{
    if (stores_directly(output, tiled))
        return;
    const int columns = 1 << tiled->tile_shift;
    const int width = tiled->transpose ? tiled->tile_rows : columns;
    const int height = tiled->transpose ? columns : tiled->tile_rows;
    const int pitch = pitch_for(width * output->pixel_bytes) + output->row_stride % GPP_CUDA_CHUNK;

    /* Kernels add less than a chunk to the origin, which must itself be a whole number of them. */
    tiled->canvas_plane_bytes = (int)gpp_round_up(height * pitch, GPP_CUDA_CHUNK) + GPP_CUDA_CHUNK;
    tiled->in_canvas = turned_steps(tiled, output->pixel_bytes, pitch, columns, tiled->tile_rows);
    tiled->in_canvas.origin = (int)gpp_round_up(tiled->in_canvas.origin, GPP_CUDA_CHUNK) +
                              take(used, output->n_planes * tiled->canvas_plane_bytes);
}

/* At least as many samples as any `count` neighbours read. */
static int ramp_reach(const GppCudaAxis *axis, int count)
{
    return (int)MIN(((count - 1) * axis->ramp.step >> 32) + 3, axis->n_samples);
}

static int lay_out_ramp(const GppCudaOutput *output, GppCudaSlot *tiled)
{
    int used = tiled->n_planes * tiled->tile_rows * GPP_CUDA_CHUNK;
    lay_out_canvas(output, tiled, &used);
    for (int p = 0; p < tiled->n_planes; p++) {
        GppCudaStrip *strip = &tiled->strip[p];
        const int columns = 1 << tiled->tile_shift;
        const int bytes = MAX(strip->step[0] * ramp_reach(&tiled->x[0], columns),
                              strip->step[1] * ramp_reach(&tiled->x[1], columns));
        strip->pitch = pitch_for(bytes + INTERLEAVED_SKEW_BYTES);
        strip->rows = strip->paired ? 2 * tiled->tile_rows
                                    : ramp_reach(&tiled->y[strip->y_axis], tiled->tile_rows);
        strip->at = take(&used, strip->rows * strip->pitch);
    }
    return used + OVERREAD_BYTES;
}

static int tile_halving(int wanted_tiles, GppCudaSlot *tiled)
{
    tiled->tile_shift = widest_shift(tiled, CACHED_TILE_SHIFT);
    tiled->tile_rows = HALVING_TILE_PIXELS >> tiled->tile_shift;
    if (count_tiles(tiled) < wanted_tiles)
        tiled->tile_rows /= 2;
    return 0;
}

static int tile_cached_ramp(const GppCudaOutput *output, int wanted_tiles, GppCudaSlot *tiled)
{
    tiled->tile_shift = widest_shift(tiled, CACHED_TILE_SHIFT);
    const int least_rows = GPP_CUDA_THREADS * GPP_CUDA_ROW_GROUP >> tiled->tile_shift;
    for (tiled->tile_rows = CACHED_TILE_PIXELS >> tiled->tile_shift;; tiled->tile_rows /= 2) {
        int bytes = 0;
        lay_out_canvas(output, tiled, &bytes);
        if (tiled->tile_rows == least_rows ||
            (bytes <= RAMP_BUDGET / 2 && count_tiles(tiled) >= wanted_tiles))
            return bytes;
    }
}

static int tile_ramp(const GppCudaOutput *output, int wanted_tiles, GppCudaSlot *tiled)
{
    tiled->tile_shift = widest_shift(tiled, RAMP_TILE_SHIFT);
    tiled->tile_rows = MIN(RAMP_TILE_PIXELS >> tiled->tile_shift, GPP_CUDA_THREADS);
    if (count_tiles(tiled) < wanted_tiles)
        tiled->tile_rows /= 2;

    int bytes;
    while ((bytes = lay_out_ramp(output, tiled)) > RAMP_BUDGET) {
        if (tiled->tile_rows > GPP_CUDA_ROW_GROUP)
            tiled->tile_rows /= 2;
        else
            tiled->tile_shift--;
    }
    return bytes;
}

/* The most rows of a plane that lie under one tile. */
static int table_rows(const GppAxis *axis, int tile_rows)
{
    int most = 0;
    for (int y = 0; y < axis->table->count; y += tile_rows)
        most = MAX(most, gpp_axis_reads(axis, y, MIN(y + tile_rows, axis->table->count)).count);
    return most;
}

/* Returns their sum. */
static int set_table_pitches(const GppSlot *slot, GppCudaSlot *tiled)
{
    const int columns = 1 << tiled->tile_shift;
    int sum = 0;
    for (int p = 0; p < tiled->n_planes; p++) {
        int most = 0;
        for (int x = 0; x < slot->columns; x += columns)
            most =
                MAX(most, gpp_cuda_plane_bytes(slot, p, x, MIN(x + columns, slot->columns)).count);
        tiled->strip[p].pitch = pitch_for(most);
        sum += tiled->strip[p].pitch;
    }
    return sum;
}

/* Everything but the strips. */
static int lay_out_passes(const GppCudaOutput *output, const int rows[2], GppCudaSlot *tiled)
{
    const int columns = 1 << tiled->tile_shift;
    int used = 0;
    lay_out_canvas(output, tiled, &used);
    for (int i = 0; i < (tiled->yuv ? 2 : 1); i++) {
        tiled->x[i].windows_at = take(&used, columns * tiled->x[i].window_bytes);
        tiled->y[i].windows_at = take(&used, tiled->tile_rows * tiled->y[i].window_bytes);
        /* An odd number of words, so that columns start in different banks. */
        tiled->filtered_pitch[i] = (divide_up(rows[i], 2) | 1) * 4;
    }
    for (int c = 0; c < (tiled->gray ? 1 : 3); c++)
        tiled->component[c].filtered_at =
            take(&used, columns * tiled->filtered_pitch[c && tiled->yuv]);
    return used;
}

static int lay_out_batches(const int rows[2], int used, GppCudaSlot *tiled)
{
    for (int p = 0; p < tiled->n_planes; p++) {
        GppCudaStrip *strip = &tiled->strip[p];
        strip->rows = divide_up(rows[strip->y_axis], tiled->n_batches);
        if (tiled->n_batches > 1 && strip->rows > LEAST_BATCH_ROWS)
            strip->rows = (int)gpp_round_up(strip->rows, GPP_CUDA_BATCH_ROWS);
        strip->at = take(&used, strip->rows * strip->pitch);
    }
    return used + OVERREAD_BYTES;
}

/* Tall tiles repeat fewer rows of their neighbours. Returns 0 if none of this width fits. */
static int fit_table_rows(const GppSlot *slot, const GppCudaOutput *output, int wanted_tiles,
                          GppCudaSlot *tiled)
{
    for (tiled->tile_rows = TABLE_TILE_ROWS; tiled->tile_rows; tiled->tile_rows /= 2) {
        if (tiled->tile_rows > LEAST_TABLE_TILE_ROWS && count_tiles(tiled) < wanted_tiles)
            continue;
        const int rows[2] = {table_rows(&slot->y[0], tiled->tile_rows),
                             table_rows(&slot->y[1], tiled->tile_rows)};
        const int used = lay_out_passes(output, rows, tiled);
        if (used > TABLE_BUDGET / 2)
            continue;
        for (tiled->n_batches = 1;; tiled->n_batches++) {
            const int bytes = lay_out_batches(rows, used, tiled);
            if (bytes <= TABLE_BUDGET)
                return bytes;
        }
    }
    return 0;
}

static int tile_table(const GppSlot *slot, const GppCudaOutput *output, int wanted_tiles,
                      GppCudaSlot *tiled)
{
    for (tiled->tile_shift = widest_shift(tiled, TABLE_TILE_SHIFT); tiled->tile_shift >= 0;
         tiled->tile_shift--) {
        const int pitches = set_table_pitches(slot, tiled);
        if (pitches * LEAST_BATCH_ROWS > TABLE_BUDGET / 2 - OVERREAD_BYTES ||
            (tiled->tile_shift > LEAST_TABLE_TILE_SHIFT && pitches > TABLE_ROW_BYTES))
            continue;
        const int bytes = fit_table_rows(slot, output, wanted_tiles, tiled);
        if (bytes)
            return bytes;
    }
    tiled->untiled = true;
    tiled->tile_shift = tiled->canvas_plane_bytes = 0;
    tiled->tile_rows = 1;
    return 3 * sizeof(int64_t);
}

static int choose_tiles(const GppSlot *slot, GppCudaKernel kernel, const GppCudaOutput *output,
                        double multiprocessors, GppCudaSlot *tiled)
{
    if (kernel == GPP_CUDA_HALVING)
        return tile_halving((int)(multiprocessors * CACHED_TILES_WANTED), tiled);
    if (kernel == GPP_CUDA_CACHED_RAMP)
        return tile_cached_ramp(output, (int)(multiprocessors * CACHED_TILES_WANTED), tiled);
    if (kernel == GPP_CUDA_RAMP)
        return tile_ramp(output, (int)(multiprocessors * RAMP_TILES_WANTED), tiled);
    return tile_table(slot, output, (int)(multiprocessors * TABLE_TILES_WANTED), tiled);
}

int gpp_cuda_tile_slot(const GppSlot *slot, GppCudaKernel kernel, const GppCudaOutput *output,
                       double multiprocessors, GppCudaSlot *tiled)
{
    int shared_bytes = 0;
    if (slot->frame) {
        shared_bytes = choose_tiles(slot, kernel, output, multiprocessors, tiled);
        tiled->tiles_across = divide_up(tiled->columns, 1 << tiled->tile_shift);
        tiled->tiles_down = divide_up(tiled->rows, tiled->tile_rows);
        tiled->in_slot = turned_steps(tiled, output->pixel_bytes, output->row_stride,
                                      tiled->columns, tiled->rows);
        tiled->in_slot.origin +=
            tiled->place_y * output->row_stride + tiled->place_x * output->pixel_bytes;
    }
    if (tiled->place_width < output->width || tiled->place_height < output->height)
        tiled->n_padding_blocks = divide_up(output->height, GPP_CUDA_PADDING_ROWS);
    return shared_bytes;
}
