/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A table's first pass: the rows of a plane go through its strip, and are filtered there. */
#pragma once

#include "kernels/cuda/load.cuh"
#include "kernels/cuda/table-strip.cuh"

template <typename WidenPair> GPP_DEVICE void widen_words(Span bytes, WidenPair widen)
{
#pragma unroll 1
    for (int at = bytes.first + threadIdx.x * GPP_CUDA_CHUNK; at < bytes.end;
         at += GPP_CUDA_THREADS * GPP_CUDA_CHUNK) {
        const uint4 words = shared<uint4>(at);
        shared<uint4>(at) = {widen(words.x), widen(words.y), widen(words.z), widen(words.w)};
    }
}

/* Turns stored words into samples, whose two bytes are then filtered like 8-bit components. */
GPP_DEVICE void widen_strip(const GppCudaSlot &slot, Span bytes)
{
    const GppWidening widening = slot.widening;
    /* YUV codes only move, which two words can do together. */
    if (widening.gain == 1 << 14 && slot.byte_order == GPP_CUDA_KEEP_BYTE_ORDER)
        widen_words(bytes, [&](uint32_t pair) {
            return (pair << widening.shift & (widening.mask & ~3) * 0x10001u) >> 2;
        });
    else
        widen_words(bytes, [&](uint32_t pair) -> uint32_t {
            return widen_stored_word(slot, pair) | widen_stored_word(slot, pair >> 16) << 16;
        });
    __syncthreads();
}

/* Counts from the start of the component. */
GPP_DEVICE Span tile_reads(const GppCudaAxis &axis, int n_windows)
{
    return {axis.first + window_start(axis, 0),
            axis.first + window_start(axis, n_windows - 1) + axis.taps};
}

/* For the strip that begins with `first_row`, and for those a whole number of groups further on. */
GPP_DEVICE Pass plan_pass(const GppCudaSlot &slot, const GppCudaPlane &plane,
                          const GppCudaLanes &lanes, Tile tile, Span bytes, int first_row)
{
    const GppCudaAxis &axis = slot.x[lanes.axes];
    const GppCudaStrip &strip = slot.strip[lanes.plane];
    const Share share = share_bands(tile.width);
    Pass pass = {open_band(axis, share.first_window, tile.width)};
    const auto in_row = [&](int product) {
        const int row = min(share.turn * GPP_CUDA_PASS_ROWS + row_of_team(product), strip.rows - 1);
        return row_origin(slot, plane, first_row + row, bytes, strip.at + row * strip.pitch) +
               (axis.first + pass.band.first_sample) * lanes.step + lanes.offset;
    };
    pass.at[0] = in_row(0);
    pass.at[1] = in_row(1);
    pass.aligned = __all_sync(~0u, !((pass.at[0] | pass.at[1]) & (lanes.step % 2 ? 7 : 15)));
    pass.row = share.turn * GPP_CUDA_PASS_ROWS + 4 * place_in_team();
    pass.row_step = share.turns * GPP_CUDA_PASS_ROWS;
    pass.at_step = pass.row_step * strip.pitch;
    const int x = share.first_window + team();
    pass.filtered_at = x < tile.width ? x * slot.filtered_pitch[lanes.axes] : INT32_MIN;
    return pass;
}

GPP_DEVICE Span lane_bytes(const GppCudaSlot &slot, const GppCudaLanes &lanes, Tile tile)
{
    const Span samples = tile_reads(slot.x[lanes.axes], tile.width);
    return {samples.first * lanes.step, samples.end * lanes.step};
}

/* Every row under the tile of the plane that holds these sets of lanes, as many at a time as its
 * strip takes. Filtered columns begin with a tap group, and are written in words of four rows. */
GPP_DEVICE void filter_across(const GppCudaSlot &slot, const GppCudaFrame &frame,
                              const GppCudaLanes *sets, Tile tile)
{
    const GppCudaPlane &plane = frame.plane[sets->plane];
    const GppCudaStrip &strip = slot.strip[sets->plane];
    const int n_sets = strip.n_lane_sets;
    Span bytes = lane_bytes(slot, sets[0], tile);
    if (n_sets > 1) {
        const Span others = lane_bytes(slot, sets[1], tile);
        bytes = {min(bytes.first, others.first), max(bytes.end, others.end)};
    }
    const Span rows = tile_reads(slot.y[sets->axes], tile.height);
    const int lead = (rows.first - slot.y[sets->axes].first) & (GPP_CUDA_TAP_GROUP - 1);
    const bool one_plan = n_sets == 1 && strip.rows >= GPP_CUDA_PASS_ROWS;

    Pass pass;
    int first = rows.first - (lead & 3);
#pragma unroll 1
    do {
        const Span loaded = {max(first, rows.first), min(first + strip.rows, rows.end)};
        load_rows(slot, plane, loaded, bytes, strip.at + (loaded.first - first) * strip.pitch,
                  strip.pitch);
        int i = 0;
#pragma unroll 1
        do {
            if (first <= rows.first || !one_plan)
                pass = plan_pass(slot, plane, sets[i], tile, bytes, first);
            if (i == 0) {
                await_fetches();
                const Span held = {strip.at, strip.at + (loaded.end - first) * strip.pitch};
                if (slot.window.factor)
                    window_strip(slot, held);
                if (slot.deep)
                    widen_strip(slot, held);
            }
            filter_any_strip(slot, sets[i], pass, first - rows.first + lead, loaded.end - first);
        } while (++i < n_sets);
        __syncthreads();
    } while ((first += strip.rows) < rows.end);
}
