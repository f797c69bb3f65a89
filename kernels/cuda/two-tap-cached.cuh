/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Nearest and two-tap filters over the GPU's own memory: threads read their taps directly, and the
 * cache merges them. Nothing without a weight is read, so nothing that does not exist is. */
#pragma once

#include "kernels/cuda/two-tap.cuh"

using RowTaps = GppTap[GPP_CUDA_ROW_GROUP];

/* Rows past the picture repeat its last. */
GPP_DEVICE void find_row_taps(const GppCudaSlot &slot, const GppCudaAxis &axis, int y,
                              RowTaps &taps)
{
#pragma unroll
    for (int i = 0; i < GPP_CUDA_ROW_GROUP; i++)
        taps[i] = axis_tap(slot, axis, min(y + i, slot.rows - 1));
}

template <typename T>
GPP_DEVICE const T *in_row(const GppCudaPlane &plane, uint64_t in_row_0, GppTap tap, int next)
{
    const int row = tap.index + (next && tap.weight);
    return (const T *)step_address(in_row_0, row, (int32_t)plane.stride);
}

GPP_DEVICE void gather_packed(const GppCudaSlot &slot, const GppCudaPlane &plane, GppTap across,
                              int y, RowGroup &pixels)
{
    const uint64_t address = plane.origin + across.index * slot.lanes[0].step;
    const int end = address % 4 + (across.weight ? 2 : 1) * slot.lanes[0].step;
    RowTaps down;
    find_row_taps(slot, slot.y[0], y, down);
#pragma unroll
    for (int i = 0; i < GPP_CUDA_ROW_GROUP; i++) {
        int32_t rows[2][3];
#pragma unroll
        for (int next = 0; next < 2; next++) {
            const uint32_t *stored = in_row<uint32_t>(plane, address & ~3ull, down[i], next);
            const uint32_t words[3] = {__ldg(stored), end > 4 ? __ldg(stored + 1) : 0,
                                       end > 8 ? __ldg(stored + 2) : 0};
            lerp_packed(slot, words, (uint32_t)address, across.weight, rows[next]);
        }
#pragma unroll
        for (int c = 0; c < 3; c++)
            pixels[i][c] = gpp_lerp(rows[0][c], rows[1][c], down[i].weight);
    }
}

/* Everything is loaded before anything is used, so that a thread waits for memory only once. */
template <typename Stored>
GPP_DEVICE void gather_components(const GppCudaSlot &slot, const GppCudaFrame &frame,
                                  const GppTap across[2], int y, RowGroup &pixels)
{
    RowTaps down[2];
    Stored stored[3][GPP_CUDA_ROW_GROUP][2][2];
#pragma unroll
    for (int c = 0; c < 3; c++) {
        if (c < 2)
            find_row_taps(slot, slot.y[c], y, down[c]);
        const GppCudaComponent component = slot.component[c];
        const GppCudaPlane &plane = frame.plane[component.plane];
        const GppTap tap = across[c > 0];
        const uint64_t left = plane.origin + (component.offset + tap.index * component.step);
        const uint64_t right = left + (tap.weight ? component.step : 0);
#pragma unroll
        for (int i = 0; i < 2 * GPP_CUDA_ROW_GROUP; i++) {
            const GppTap row = down[c > 0][i / 2];
            stored[c][i / 2][i % 2][0] = __ldg(in_row<Stored>(plane, left, row, i % 2));
            stored[c][i / 2][i % 2][1] = __ldg(in_row<Stored>(plane, right, row, i % 2));
        }
    }
#pragma unroll
    for (int i = 0; i < 3 * GPP_CUDA_ROW_GROUP; i++) {
        const int c = i / GPP_CUDA_ROW_GROUP, row = i % GPP_CUDA_ROW_GROUP;
        const auto &taps = stored[c][row];
        const int32_t weight = across[c > 0].weight;
        pixels[row][c] =
            gpp_lerp(lerp_stored(slot, taps[0][0], taps[0][1], weight),
                     lerp_stored(slot, taps[1][0], taps[1][1], weight), down[c > 0][row].weight);
    }
}

template <typename Stored, bool MAPS_TONES>
GPP_DEVICE void draw_components(const GppCudaOutput &output, const GppCudaSlot &slot,
                                const GppCudaFrame &frame, Tile tile)
{
    const int x = tile.x + thread_column(slot);
    const GppTap across[2] = {axis_tap(slot, slot.x[0], x), axis_tap(slot, slot.x[1], x)};
    draw_column<MAPS_TONES>(output, slot, tile, [&](int y, RowGroup &pixels) {
        gather_components<Stored>(slot, frame, across, tile.y + y, pixels);
    });
}

template <bool MAPS_TONES>
GPP_DEVICE void cached_components_tile(const GppCudaOutput &output, const GppCudaSlot &slot,
                                       const GppCudaFrame &frame)
{
    const Tile tile = block_tile(slot);
    /* A loop for each, so that neither sets up for the other before its first load. */
    if (slot.deep)
        draw_components<uint16_t, MAPS_TONES>(output, slot, frame, tile);
    else
        draw_components<uint8_t, MAPS_TONES>(output, slot, frame, tile);
    store_canvas(output, slot, tile);
}

GPP_DEVICE void cached_packed_tile(const GppCudaOutput &output, const GppCudaSlot &slot,
                                   const GppCudaFrame &frame)
{
    const Tile tile = block_tile(slot);
    const GppTap across = axis_tap(slot, slot.x[0], tile.x + thread_column(slot));
    draw_column<false>(output, slot, tile, [&](int y, RowGroup &pixels) {
        gather_packed(slot, frame.plane[0], across, tile.y + y, pixels);
    });
    store_canvas(output, slot, tile);
}
