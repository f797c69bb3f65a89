/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Nearest and two-tap filters. */
#pragma once

#include "kernels/cuda/load.cuh"
#include "kernels/cuda/store.cuh"

/* The two rows of one plane behind one row of the tile. Shared memory begins with these. */
struct __align__(16) RowPair
{
    int origin[2];
    int32_t weight;
};
static_assert(sizeof(RowPair) == GPP_CUDA_CHUNK, "the host sets one chunk aside for each");

using RowGroup = int32_t[GPP_CUDA_ROW_GROUP][3];

GPP_DEVICE RowPair &row_pair(const GppCudaSlot &slot, int plane, int y)
{
    return shared<RowPair>((plane * slot.tile_rows + y) * (int)sizeof(RowPair));
}

/* gpp_ramp_tap() without 64-bit comparisons. The index counts from the start of the component. */
GPP_DEVICE GppTap axis_tap(const GppCudaSlot &slot, const GppCudaAxis &axis, uint32_t i)
{
    const int64_t position = axis.ramp.start + axis.ramp.step * i;
    const int index = (int)(position >> 32), last = axis.n_samples - 1;
    const bool between = (uint32_t)index < (uint32_t)last && !slot.nearest;
    return {axis.first + min(max(index, 0), last),
            between ? (int32_t)((uint32_t)position >> (32 - GPP_LINEAR_BITS)) : 0};
}

GPP_DEVICE Span ramp_reads(const GppCudaSlot &slot, const GppCudaAxis &axis, int from, int count)
{
    const GppTap last = axis_tap(slot, axis, from + count - 1);
    return {axis_tap(slot, axis, from).index, last.index + (last.weight ? 2 : 1)};
}

/* A row of no weight is not read. */
GPP_DEVICE void load_ramp_strip(const GppCudaSlot &slot, const GppCudaPlane &plane, int p,
                                Tile tile, const Span samples[2])
{
    const GppCudaStrip &strip = slot.strip[p];
    const GppCudaAxis &axis = slot.y[strip.y_axis];
    const Span bytes = strip_bytes(strip, samples);
    const Span rows =
        strip.paired ? Span{0, 2 * tile.height} : ramp_reads(slot, axis, tile.y, tile.height);

    load_strip(slot, plane, strip, bytes, rows.end - rows.first, [&](int position) {
        if (!strip.paired)
            return rows.first + position;
        const GppTap tap = axis_tap(slot, axis, tile.y + position / 2);
        return position % 2 == 0 ? tap.index : tap.weight ? tap.index + 1 : -1;
    });

    /* Rows past the picture repeat its last, so that a whole group can always be computed. */
    const int y = threadIdx.x;
    if (y < slot.tile_rows) {
        const int shown = min(y, tile.height - 1);
        const GppTap tap = axis_tap(slot, axis, tile.y + shown);
        const int position = strip.paired ? 2 * shown : tap.index - rows.first;
        const int next = tap.weight ? 1 : 0;
        row_pair(slot, p,
                 y) = {{row_origin(slot, plane, strip, bytes, tap.index, position),
                        row_origin(slot, plane, strip, bytes, tap.index + next, position + next)},
                       tap.weight};
    }
}

/* gpp_lerp() of two widened bytes is their weighted sum, rounded by this many bits. */
constexpr int BYTE_LERP_BITS = GPP_LINEAR_BITS - GPP_SAMPLE_BITS;
constexpr int32_t BYTE_LERP_HALF = 1 << (BYTE_LERP_BITS - 1);

/* 8-bit RGB in one plane: the two pixels come as one 8-byte window. */
GPP_DEVICE void filter_packed(const GppCudaSlot &slot, GppTap tap, int y, RowGroup &pixels)
{
    const GppCudaLanes &lanes = slot.lanes[0];
    const uint32_t weights = tap.weight << 16 | ((1 << GPP_LINEAR_BITS) - tap.weight);
#pragma unroll
    for (int i = 0; i < GPP_CUDA_ROW_GROUP; i++) {
        const RowPair pair = row_pair(slot, 0, y + i);
        int32_t across[2][3];
#pragma unroll
        for (int row = 0; row < 2; row++) {
            const int at = pair.origin[row] + tap.index * lanes.step;
            const uint32_t *words = &shared<uint32_t>(at & ~3);
            const uint32_t low = __funnelshift_r(words[0], words[1], at * 8);
            const uint32_t high = __funnelshift_r(words[1], words[2], at * 8);
            const uint32_t first_two = permute(low, high, lanes.selector[0]);
            const uint32_t last = permute(low, high, lanes.selector[1]);
            across[row][0] = dot_low(weights, first_two, BYTE_LERP_HALF) >> BYTE_LERP_BITS;
            across[row][1] = dot_high(weights, first_two, BYTE_LERP_HALF) >> BYTE_LERP_BITS;
            across[row][2] = dot_low(weights, last, BYTE_LERP_HALF) >> BYTE_LERP_BITS;
        }
#pragma unroll
        for (int c = 0; c < 3; c++)
            pixels[i][c] = gpp_lerp(across[0][c], across[1][c], pair.weight);
    }
}

template <bool DEEP>
GPP_DEVICE int32_t lerp_across(const GppCudaSlot &slot, int at, int step, int32_t weight)
{
    if (DEEP)
        return gpp_lerp(widen_stored_word(slot, shared<uint16_t>(at)),
                        widen_stored_word(slot, shared<uint16_t>(at + step)), weight);
    return (shared<uint8_t>(at) * ((1 << GPP_LINEAR_BITS) - weight) +
            shared<uint8_t>(at + step) * weight + BYTE_LERP_HALF) >>
           BYTE_LERP_BITS;
}

template <bool DEEP>
GPP_DEVICE void filter_components(const GppCudaSlot &slot, const GppTap taps[2], int y,
                                  RowGroup &pixels)
{
#pragma unroll
    for (int c = 0; c < 3; c++) {
        if (c == 1 && slot.gray) {
#pragma unroll
            for (int i = 0; i < GPP_CUDA_ROW_GROUP; i++)
                pixels[i][1] = pixels[i][2] = pixels[i][0];
            return;
        }
        const GppCudaComponent component = slot.component[c];
        const GppTap tap = taps[c > 0];
        const int byte = component.offset + tap.index * component.step;
#pragma unroll
        for (int i = 0; i < GPP_CUDA_ROW_GROUP; i++) {
            const RowPair pair = row_pair(slot, component.plane, y + i);
            pixels[i][c] =
                gpp_lerp(lerp_across<DEEP>(slot, pair.origin[0] + byte, component.step, tap.weight),
                         lerp_across<DEEP>(slot, pair.origin[1] + byte, component.step, tap.weight),
                         pair.weight);
        }
    }
}

/* RGB needs no clamp here: a lerp stays between its samples. */
GPP_DEVICE void ramp_tile(const GppCudaOutput &output, const GppCudaSlot &slot,
                          const GppCudaFrame &frame)
{
    const Tile tile = block_tile(slot);
    Span samples[2];
    samples[0] = ramp_reads(slot, slot.x[0], tile.x, tile.width);
    samples[1] = slot.yuv ? ramp_reads(slot, slot.x[1], tile.x, tile.width) : samples[0];
#pragma unroll 1
    for (int p = 0; p < slot.n_planes; p++)
        load_ramp_strip(slot, frame.plane[p], p, tile, samples);

    const int x = thread_column(slot);
    GppTap taps[2];
    taps[0] = axis_tap(slot, slot.x[0], tile.x + x);
    taps[1] = slot.yuv ? axis_tap(slot, slot.x[1], tile.x + x) : taps[0];
    const Canvas canvas = open_canvas(output, slot, tile);
    await_fetches();

    const int n_rows = x < tile.width ? tile.height : 0;
#pragma unroll 1
    for (int y = thread_row(slot) * GPP_CUDA_ROW_GROUP; y < n_rows;
         y += (blockDim.x >> slot.tile_shift) * GPP_CUDA_ROW_GROUP) {
        RowGroup pixels;
        if (slot.lanes[0].count == 3)
            filter_packed(slot, taps[0], y, pixels);
        else if (slot.deep)
            filter_components<true>(slot, taps, y, pixels);
        else
            filter_components<false>(slot, taps, y, pixels);
        draw(output, slot, canvas, x, y, n_rows - 1, pixels);
    }
    store_canvas(output, slot, tile);
}
