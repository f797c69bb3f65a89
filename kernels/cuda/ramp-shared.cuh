/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Ramps over any source: what lies under a tile is first brought into shared memory. */
#pragma once

#include "kernels/cuda/load.cuh"
#include "kernels/cuda/ramp.cuh"

/* The two rows of one plane behind one row of the tile. Shared memory begins with these. */
struct __align__(16) RowPair
{
    int origin[2];
    int32_t weight;
};
static_assert(sizeof(RowPair) == GPP_CUDA_CHUNK, "the host sets one chunk aside for each");

GPP_DEVICE RowPair &row_pair(const GppCudaSlot &slot, int plane, int y)
{
    return shared<RowPair>((plane * slot.tile_rows + y) * (int)sizeof(RowPair));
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

GPP_DEVICE void filter_packed(const GppCudaSlot &slot, GppTap tap, int y, RowGroup &pixels)
{
#pragma unroll
    for (int i = 0; i < GPP_CUDA_ROW_GROUP; i++) {
        const RowPair pair = row_pair(slot, 0, y + i);
        int32_t rows[2][3];
#pragma unroll
        for (int next = 0; next < 2; next++) {
            const int at = pair.origin[next] + tap.index * slot.lanes[0].step;
            lerp_packed(slot, &shared<uint32_t>(at & ~3), at, tap.weight, rows[next]);
        }
#pragma unroll
        for (int c = 0; c < 3; c++)
            pixels[i][c] = gpp_lerp(rows[0][c], rows[1][c], pair.weight);
    }
}

template <typename Stored>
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
        const auto lerp_row = [&](int origin) {
            const int at = origin + component.offset + tap.index * component.step;
            return lerp_stored(slot, shared<Stored>(at), shared<Stored>(at + component.step),
                               tap.weight);
        };
#pragma unroll
        for (int i = 0; i < GPP_CUDA_ROW_GROUP; i++) {
            const RowPair pair = row_pair(slot, component.plane, y + i);
            pixels[i][c] =
                gpp_lerp(lerp_row(pair.origin[0]), lerp_row(pair.origin[1]), pair.weight);
        }
    }
}

GPP_DEVICE void shared_ramp_tile(const GppCudaOutput &output, const GppCudaSlot &slot,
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
    await_fetches();

    draw_column(output, slot, tile, [&](int y, RowGroup &pixels) {
        if (slot.packed)
            filter_packed(slot, taps[0], y, pixels);
        else if (slot.deep)
            filter_components<uint16_t>(slot, taps, y, pixels);
        else
            filter_components<uint8_t>(slot, taps, y, pixels);
    });
    store_canvas(output, slot, tile);
}
