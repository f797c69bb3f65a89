/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "kernels/cuda/layout.h"

#include "kernels/cuda/memory.h"

enum {
    /* A canvas of samples is at least this large, where blocks need their neighbours' pixels. */
    LEAST_CANVAS_SIDE = 4,
    LEAST_STRIP_ROWS = 8, /* for a tile of one column */
    /* Taps are read in whole words, or 32 samples at a time, which may end past the last row. */
    TWO_TAP_OVERREAD_BYTES = 64,
    TABLE_OVERREAD_BYTES = 32 * 8 + GPP_CUDA_CHUNK,
};

/* As a pitch, so that rows start in different banks. */
static int odd_multiple(int bytes, int unit)
{
    return (gpp_divide_up(bytes, unit) | 1) * unit;
}

/* For a row that begins anywhere within a chunk. */
static int pitch_for(int bytes)
{
    return odd_multiple(bytes + GPP_CUDA_CHUNK - 1, GPP_CUDA_CHUNK);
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

GppCudaSteps gpp_cuda_oriented_steps(const GppCudaSlot *tiled, int pixel_bytes, int pitch,
                                     int columns, int rows)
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

int gpp_cuda_lay_out_canvas(const GppCudaOutput *output, int used, GppCudaSlot *tiled)
{
    const int columns = 1 << tiled->tile_shift;
    const int width = tiled->transpose ? tiled->tile_rows : columns;
    const int height = tiled->transpose ? columns : tiled->tile_rows;
    const int pitch = pitch_for(width * output->pixel_bytes) + output->row_stride % GPP_CUDA_CHUNK;

    /* Kernels add less than a chunk to the origin, which must itself be a whole number of them. */
    tiled->canvas_plane_bytes = (int)gpp_round_up(height * pitch, GPP_CUDA_CHUNK) + GPP_CUDA_CHUNK;
    tiled->in_canvas =
        gpp_cuda_oriented_steps(tiled, output->pixel_bytes, pitch, columns, tiled->tile_rows);
    tiled->in_canvas.origin = (int)gpp_round_up(tiled->in_canvas.origin, GPP_CUDA_CHUNK) +
                              take(&used, output->n_planes * tiled->canvas_plane_bytes);
    return used;
}

/* For tiles of `size` pixels. The picture's first pixel lies at `origin` on the output's axis, or
 * ends there if it is mirrored. */
static GppCudaStride choose_stride(const GppCudaComposition *composition, int size, int origin,
                                   bool along_rows, bool may_move)
{
    const int side = MAX(size, LEAST_CANVAS_SIDE), patch = composition->patches.size;
    if (composition->is_gradient || (composition->chroma_step && (origin % 2 || may_move)))
        return (GppCudaStride){(int16_t)(side - 2), 1};
    if (composition->chroma_step)
        return (GppCudaStride){(int16_t)side};
    /* Whole rows of a patch make long runs of bytes, which is worth a few idle threads. */
    if (along_rows && patch && origin % patch == 0 && 4 * (size % patch) <= size)
        size -= size % patch;
    return (GppCudaStride){(int16_t)size};
}

static int lay_out_samples(const GppCudaOutput *output, int used, GppCudaSlot *tiled)
{
    const GppCudaComposition *composition = &output->composition;
    const bool turned = tiled->transpose;
    const int x = (turned ? tiled->place_y : tiled->place_x) + (tiled->flip_x ? tiled->columns : 0);
    const int y = (turned ? tiled->place_x : tiled->place_y) + (tiled->flip_y ? tiled->rows : 0);
    tiled->across =
        choose_stride(composition, 1 << tiled->tile_shift, x, !turned, tiled->stands_for_regions);
    tiled->down =
        choose_stride(composition, tiled->tile_rows, y, turned, tiled->stands_for_regions);

    const int columns = tiled->across.step + 2 * tiled->across.halo;
    const int pitch = odd_multiple(columns * (int)sizeof(int16_t), sizeof(int32_t));
    tiled->in_slot = (GppCudaSteps){0, sizeof(int16_t), pitch};
    tiled->samples_plane_bytes = pitch * (tiled->down.step + 2 * tiled->down.halo);
    tiled->samples_at = take(&used, (output->n_channels == 3 ? 3 : 1) * tiled->samples_plane_bytes);
    return used;
}

/* Tiles of `size` pixels begin at multiples of this. A canvas may take several small ones. */
static int tile_period(GppCudaStride stride, int size)
{
    return !stride.step ? size : stride.step + 2 * stride.halo <= size ? stride.step : 1;
}

int gpp_cuda_lay_out_stores(const GppCudaOutput *output, int used, GppCudaSlot *tiled)
{
    if (output->composition.is_composed)
        return lay_out_samples(output, used, tiled);
    return stores_directly(output, tiled) ? used : gpp_cuda_lay_out_canvas(output, used, tiled);
}

/* At least as many samples as any `count` neighbours read. */
static int ramp_reach(const GppCudaAxis *axis, int count)
{
    return (int)MIN(((count - 1) * axis->ramp.step >> 32) + 3, axis->n_samples);
}

int gpp_cuda_lay_out_two_tap(const GppCudaOutput *output, GppCudaSlot *tiled)
{
    int used = tiled->n_planes * tiled->tile_rows * GPP_CUDA_CHUNK;
    used = gpp_cuda_lay_out_stores(output, used, tiled);
    for (int p = 0; p < tiled->n_planes; p++) {
        GppCudaStrip *strip = &tiled->strip[p];
        const int columns = 1 << tiled->tile_shift;
        const int bytes = MAX(strip->step[0] * ramp_reach(&tiled->x[0], columns),
                              strip->step[1] * ramp_reach(&tiled->x[1], columns));
        /* Luma and chroma in one plane can be this far out of step. */
        const int skew = 2 * MAX(strip->step[1], 4);
        strip->pitch = pitch_for(bytes + skew);
        const int rows = strip->sparse_rows
                             ? strip->sparse_rows * tiled->tile_rows
                             : ramp_reach(&tiled->y[strip->y_axis], tiled->tile_rows);
        strip->rows = (int16_t)rows;
        strip->at = take(&used, rows * strip->pitch);
    }
    return used + TWO_TAP_OVERREAD_BYTES;
}

/* The most rows of a plane that lie under one tile, in whole words of four. */
static int table_rows(const GppTable *table, const GppCudaSlot *tiled)
{
    const int tile_rows = tiled->tile_rows, period = tile_period(tiled->down, tile_rows);
    int most = 0;
    for (int y = 0; y < table->count; y += period) {
        const int last = MIN(y + tile_rows, table->count) - 1;
        most = MAX(most, table->start[last] - (table->start[y] & -4));
    }
    return (int)gpp_round_up(most + table->taps, 4);
}

/* Returns the largest. A quad reads 32 bytes in a row of samples of an odd size, so such rows are
 * that much out of step. */
static int set_table_pitches(const GppSlot *slot, GppCudaSlot *tiled)
{
    const int columns = 1 << tiled->tile_shift, period = tile_period(tiled->across, columns);
    int largest = 0;
    for (int p = 0; p < tiled->n_planes; p++) {
        GppCudaStrip *strip = &tiled->strip[p];
        int most = 0;
        for (int x = 0; x < slot->columns; x += period)
            most =
                MAX(most, gpp_cuda_plane_bytes(slot, p, x, MIN(x + columns, slot->columns)).count);
        const int unit = (strip->step[0] | strip->step[1]) % 2 ? 32 : GPP_CUDA_CHUNK;
        strip->pitch = odd_multiple(most + GPP_CUDA_CHUNK - 1, unit);
        largest = MAX(largest, strip->pitch);
    }
    return largest;
}

static int resampled_bytes(const GppCudaSlot *tiled)
{
    return MAX(tiled->tile_rows, GPP_CUDA_WINDOW_GROUP) * tiled->resampled_pitch;
}

/* Everything between the stores and the strips. Products read past their taps on both sides, so
 * what borders on the filtered columns and the strips is the windows, which never change. */
static int lay_out_passes(int used, const int rows[2], GppCudaSlot *tiled)
{
    const int columns = 1 << tiled->tile_shift;
    int luma_end = 0;
    for (int c = 0; c < (tiled->gray ? 1 : 3); c++) {
        const int i = c && tiled->yuv;
        if (c == 1 && tiled->luma_first) {
            luma_end = used;
            used = tiled->component[0].filtered_at;
        }
        /* The rows may begin with the second word of a tap group. */
        tiled->filtered_pitch[i] = odd_multiple((rows[i] + 4) * (int)sizeof(int16_t), 32);
        tiled->component[c].filtered_at = take(&used, columns * tiled->filtered_pitch[i]);
    }
    used = MAX(used, luma_end);
    tiled->resampled_pitch = odd_multiple((int)sizeof(int16_t) << tiled->tile_shift, 16);
    for (int i = 0; i < tiled->n_lane_sets; i++)
        for (int lane = 0; lane < 3; lane++)
            tiled->lanes[i].filtered_at[lane] =
                tiled->component[tiled->lanes[i].component[lane]].filtered_at;
    for (int i = 0; i < (tiled->yuv ? 2 : 1); i++) {
        tiled->x[i].windows_at = take(&used, columns * tiled->x[i].window_bytes);
        if (i && tiled->luma_first)
            tiled->component[0].resampled_at = take(&used, resampled_bytes(tiled));
        tiled->y[i].windows_at = take(&used, tiled->tile_rows * tiled->y[i].window_bytes);
    }
    return used;
}

static int lay_out_resampled(int used, GppCudaSlot *tiled)
{
    for (int c = tiled->luma_first; c < 3; c++)
        tiled->component[c].resampled_at = c && tiled->gray ? tiled->component[0].resampled_at
                                                            : take(&used, resampled_bytes(tiled));
    return used;
}

/* Returns 0 if the budget leaves a strip too few rows. */
static int lay_out_strips(const int rows[2], int at, int budget, GppCudaSlot *tiled)
{
    const int least = tiled->tile_shift ? GPP_CUDA_STRIP_ROWS : LEAST_STRIP_ROWS;
    int end = lay_out_resampled(at, tiled);
    for (int p = 0; p < tiled->n_planes; p++) {
        GppCudaStrip *strip = &tiled->strip[p];
        const int room = (budget - TABLE_OVERREAD_BYTES - at) / strip->pitch;
        const int all = (int)gpp_round_up(rows[strip->y_axis], GPP_CUDA_PASS_ROWS);
        if (room < MIN(all, least))
            return 0;
        strip->at = at;
        strip->rows = (int16_t)(all <= room ? all : MAX(room & -GPP_CUDA_STRIP_ROWS, least));
        end = MAX(end, at + strip->rows * strip->pitch + TABLE_OVERREAD_BYTES);
    }
    return end <= budget ? end : 0;
}

/* A canvas that takes only one tile is drawn when the filtered columns have served. */
static bool draws_canvas_at_once(const GppCudaOutput *output, const GppCudaSlot *tiled)
{
    return output->composition.is_composed &&
           tiled->across.step + 2 * tiled->across.halo <= 1 << tiled->tile_shift &&
           tiled->down.step + 2 * tiled->down.halo <= tiled->tile_rows;
}

/* Resampled RGB lacks only its clamping, so for plain patches it is the canvas. */
static void share_resampled_rows(const GppSlot *slot, const GppCudaOutput *output,
                                 GppCudaSlot *tiled)
{
    if (!output->composition.stores_quads || slot->has_matrix || slot->tone_map || tiled->gray ||
        tiled->yuv)
        return;
    tiled->samples_at = tiled->component[0].resampled_at;
    tiled->samples_plane_bytes = tiled->component[1].resampled_at - tiled->samples_at;
    tiled->in_slot.step_y = tiled->resampled_pitch;
}

GppCudaTableLayout gpp_cuda_lay_out_table(const GppSlot *slot, const GppCudaOutput *output,
                                          int budget, GppCudaSlot *tiled)
{
    const int used = gpp_cuda_lay_out_stores(output, 0, tiled);
    const int pitch = set_table_pitches(slot, tiled);
    const int rows[2] = {table_rows(slot->y[0].table, tiled), table_rows(slot->y[1].table, tiled)};
    int at = lay_out_passes(draws_canvas_at_once(output, tiled) ? 0 : used, rows, tiled);
    if (tiled->x[0].windows_at < used)
        at = lay_out_passes(used, rows, tiled);
    const int bytes = lay_out_strips(rows, at, budget, tiled);
    share_resampled_rows(slot, output, tiled);
    return (GppCudaTableLayout){bytes, pitch, rows[0]};
}
