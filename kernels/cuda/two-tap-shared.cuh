/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Nearest and two-tap filters over any source.
 *
 * The block first copies what lies under its tile into a strip for each plane, in whole cache
 * lines, which is what memory across a bus needs. A row keeps its alignment there, so a small list
 * says where the two rows behind each row of the tile begin:
 *
 *   shared memory  | RowPair[plane][tile row] | canvas, if any | strip 0 | strip 1 | strip 2 |
 *
 * A thread then keeps one column, whose taps it works out once, and takes four rows at a time. */
#pragma once

#include "kernels/cuda/load.cuh"
#include "kernels/cuda/two-tap.cuh"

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

/* The bytes of each row that hold the samples of both x axes. */
GPP_DEVICE Span strip_bytes(const GppCudaStrip &strip, const Span samples[2])
{
    const Span of_0 = {samples[0].first * strip.step[0], samples[0].end * strip.step[0]};
    const Span of_1 = {samples[1].first * strip.step[1], samples[1].end * strip.step[1]};
    return {min(strip.step[0] ? of_0.first : INT32_MAX, strip.step[1] ? of_1.first : INT32_MAX),
            max(of_0.end, of_1.end)};
}

/* A row of no weight is not read. */
GPP_DEVICE void load_strip(const GppCudaSlot &slot, const GppCudaPlane &plane, int p, Tile tile,
                           const Span samples[2])
{
    const GppCudaStrip &strip = slot.strip[p];
    const GppCudaAxis &axis = slot.y[strip.y_axis];
    const Span bytes = strip_bytes(strip, samples);
    Span rows = {};
    if (strip.sparse_rows) {
        const int pairs = strip.sparse_rows - 1;
#pragma unroll 1
        for (int i = threadIdx.x / THREADS_PER_LINE; i < tile.height << pairs; i += ROWS_AT_ONCE) {
            const GppTap tap = axis_tap(slot, axis, tile.y + (i >> pairs));
            if (!(i & pairs) || tap.weight)
                load_row(slot, plane, tap.index + (i & pairs), bytes, strip.at + i * strip.pitch);
        }
    } else {
        rows = ramp_reads(slot, axis, tile.y, tile.height);
        load_rows(slot, plane, rows, bytes, strip.at, strip.pitch);
    }

    /* Rows past the picture repeat its last, so that a whole group can always be computed. */
    const int y = threadIdx.x;
    if (y < slot.tile_rows) {
        const int shown = min(y, tile.height - 1);
        const GppTap tap = axis_tap(slot, axis, tile.y + shown);
        const int position = strip.sparse_rows ? strip.sparse_rows * shown : tap.index - rows.first;
        const auto origin = [&](int next) {
            return row_origin(slot, plane, tap.index + next, bytes,
                              strip.at + (position + next) * strip.pitch);
        };
        row_pair(slot, p, y) = {{origin(0), origin(tap.weight != 0)}, tap.weight};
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
        const int column = component.offset + tap.index * component.step;
        if (c == 0 && slot.uninterpolated) {
#pragma unroll
            for (int i = 0; i < GPP_CUDA_ROW_GROUP; i++) {
                const int origin = row_pair(slot, component.plane, y + i).origin[0];
                pixels[i][0] = widen_stored(slot, shared<Stored>(origin + column));
            }
            continue;
        }
        const auto lerp_row = [&](int origin) {
            return lerp_stored(slot, shared<Stored>(origin + column),
                               shared<Stored>(origin + column + component.step), tap.weight);
        };
#pragma unroll
        for (int i = 0; i < GPP_CUDA_ROW_GROUP; i++) {
            const RowPair pair = row_pair(slot, component.plane, y + i);
            pixels[i][c] =
                gpp_lerp(lerp_row(pair.origin[0]), lerp_row(pair.origin[1]), pair.weight);
        }
    }
}

GPP_DEVICE void two_tap_tile(const GppCudaOutput &output, const GppCudaSlot &slot, Tile tile,
                             const GppCudaFrame &frame)
{
    Span samples[2];
    samples[0] = ramp_reads(slot, slot.x[0], tile.x, tile.width);
    samples[1] = slot.yuv ? ramp_reads(slot, slot.x[1], tile.x, tile.width) : samples[0];
#pragma unroll 1
    for (int p = 0; p < slot.n_planes; p++)
        load_strip(slot, frame.plane[p], p, tile, samples);

    const int x = thread_column(slot);
    GppTap taps[2];
    taps[0] = axis_tap(slot, slot.x[0], tile.x + x);
    taps[1] = slot.yuv ? axis_tap(slot, slot.x[1], tile.x + x) : taps[0];
    await_fetches();
    if (slot.gray_window.factor) {
        const GppCudaStrip &strip = slot.strip[0];
        apply_gray_window(slot, {strip.at, strip.at + strip.rows * strip.pitch});
    }

    draw_column<true>(output, slot, tile, [&](int y, RowGroup &pixels) {
        if (slot.packed)
            filter_packed(slot, taps[0], y, pixels);
        else if (slot.deep)
            filter_components<uint16_t>(slot, taps, y, pixels);
        else
            filter_components<uint8_t>(slot, taps, y, pixels);
    });
    store_canvas(output, slot, tile);
}
