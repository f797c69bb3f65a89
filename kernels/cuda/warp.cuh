/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Warps, by the arithmetic of kernels/warp.h.
 *
 * A thread makes four pixels of one column. For each of a pixel's n by n points it finds the
 * position in the frame, and gathers the taps round it straight from the planes:
 *
 *        tile, 16 columns                      frame
 *      +----------------+                       /\
 *      |    0           |     affine, or       /  \         0  1    the taps of a point, which
 *      |                |  -- by a mesh -->   /  0 \        2  3    the first-level cache shares
 *      |    1           |                     \     \               with the neighbouring threads
 *      |                |                      1    /
 *      :                :                       \  /
 *
 *   taps -> colour -> mean by coverage -> tone map -> fade into the padding -> store.cuh
 *
 * A load costs a cycle for each cache line that a warp of threads touches, and a slanted row of
 * the tile touches a new one every few pixels. That is why tiles are narrow, and why the two halves
 * of a warp of threads take alternate rows. */
#pragma once

#include "kernels/cuda/gather.cuh"

constexpr int32_t ALL_PADDING = 1 << GPP_LINEAR_BITS;

constexpr int ROW_STEP = 2;

/* A thread's pixels of the picture. Those past the last row repeat it. */
struct Column {
    int x, first_y, last_y;

    __device__ int y(int i) const
    {
        return min(first_y + i * ROW_STEP, last_y);
    }
};

/* Over a pixel's points. A pixel of one point keeps that point's colour as it is. */
struct PointSums {
    int32_t color[3], coverage;
};

/* gpp_affine_run(), but only the whole pixels of its start are clamped. Where that differs, the run
 * lies so far outside the frame that its fraction changes nothing. */
GPP_DEVICE GppRun affine_run(const GppWarpAxis &axis, uint32_t column, uint32_t row)
{
    const int64_t start = axis.origin + axis.across * column + axis.down * row;
    const int32_t whole = min(max((int32_t)(start >> 32), GPP_WARP_LOWEST >> GPP_POSITION_BITS),
                              GPP_WARP_HIGHEST >> GPP_POSITION_BITS);
    static_assert(GPP_POSITION_BITS == 16, "two bytes of each");
    return {(int32_t)permute((uint32_t)start, whole, 0x5432), gpp_affine_run(&axis, 0, 0).step};
}

GPP_DEVICE int2 affine_position(const GppWarp &warp, int column, int row)
{
    const int bits = warp.run_bits, first = column >> bits << bits;
    return {gpp_run_position(affine_run(warp.axis[0], first, row), column, bits),
            gpp_run_position(affine_run(warp.axis[1], first, row), column, bits)};
}

GPP_DEVICE int2 mesh_position(const GppCudaWarp &warp, int column, int row)
{
    const int bits = warp.grid.run_bits;
    const int2 *upper =
        (const int2 *)warp.mesh + ((row >> bits) * warp.mesh_columns + (column >> bits));
    const int2 *lower = upper + warp.mesh_columns;
    const int2 nodes[] = {__ldg(upper), __ldg(lower), __ldg(upper + 1), __ldg(lower + 1)};
    const auto along = [&](int32_t top, int32_t bottom, int32_t next_top, int32_t next_bottom) {
        const GppRun run = gpp_run_between(gpp_mesh_start(top, bottom, row, bits),
                                           gpp_mesh_start(next_top, next_bottom, row, bits), bits);
        return gpp_run_position(run, column, bits);
    };
    return {along(nodes[0].x, nodes[1].x, nodes[2].x, nodes[3].x),
            along(nodes[0].y, nodes[1].y, nodes[2].y, nodes[3].y)};
}

/* Among the samples of the slot's axes for component 0, or for 1 and 2. */
GPP_DEVICE int2 sample_position(const GppCudaWarp &warp, int2 position, int group)
{
    return {(position.x + warp.grid.axis[0].bias[group]) >> (group ? warp.shift_x : 0),
            (position.y + warp.grid.axis[1].bias[group]) >> (group ? warp.shift_y : 0)};
}

GPP_DEVICE GppTap position_tap(const GppWarp &warp, const GppCudaAxis &axis, int32_t position)
{
    return tap_at(position >> (GPP_POSITION_BITS - GPP_LINEAR_BITS), axis,
                  warp.filter == GPP_WARP_NEAREST);
}

GPP_DEVICE PointTaps point_taps(const GppCudaSlot &slot, const GppCudaWarp &warp, int2 position)
{
    PointTaps taps;
#pragma unroll
    for (int group = 0; group < 2; group++) {
        const int2 at = sample_position(warp, position, group);
        taps.x[group] = position_tap(warp.grid, slot.x[group], at.x);
        taps.y[group] = position_tap(warp.grid, slot.y[group], at.y);
    }
    return taps;
}

/* `sample(positions, samples)` filters the frame at N positions. */
template <int N, typename Sample>
GPP_DEVICE void sum_points(const GppCudaSlot &slot, const GppCudaWarp &warp, Column column,
                           Sample sample, PointSums (&sums)[N])
{
    const int n = warp.grid.samples;
#pragma unroll
    for (int i = 0; i < N; i++)
        sums[i] = {};
    int across = 0, down = 0;
#pragma unroll 1
    do {
        const auto grid_row = [&](int i) { return column.y(i) * n + down; };
        int2 positions[N];
        if (warp.mesh) {
#pragma unroll
            for (int i = 0; i < N; i++)
                positions[i] = mesh_position(warp, column.x * n + across, grid_row(i));
        } else {
#pragma unroll
            for (int i = 0; i < N; i++)
                positions[i] = affine_position(warp.grid, column.x * n + across, grid_row(i));
        }
        int32_t colors[N][3];
        sample(positions, colors);
        convert_colors<false>(slot, colors);
#pragma unroll
        for (int i = 0; i < N; i++) {
            const int32_t coverage = gpp_coverage(&warp.grid, positions[i].x, positions[i].y);
            sums[i].coverage += coverage;
#pragma unroll
            for (int c = 0; c < 3; c++)
                sums[i].color[c] += colors[i][c] * (n == 1 ? 1 : coverage);
        }
        if (++across == n)
            across = 0, down++;
    } while (down < n);
}

using GroupSums = PointSums[GPP_CUDA_ROW_GROUP];

template <typename Reader>
GPP_DEVICE void sum_gathered(const GppCudaSlot &slot, const GppCudaFrame &frame,
                             const GppCudaWarp &warp, Column column, GroupSums &sums)
{
    const Pitched planes = pitched_planes<true>(slot, frame);
    const auto sample = [&](const int2 *positions, RowGroup &samples) {
        PointTaps taps[GPP_CUDA_ROW_GROUP];
#pragma unroll
        for (int i = 0; i < GPP_CUDA_ROW_GROUP; i++)
            taps[i] = point_taps(slot, warp, positions[i]);
        gather<Reader>(slot, planes, taps, samples);
    };
    sum_points(slot, warp, column, sample, sums);
}

/* Fills an array in a loop that is not unrolled, where an index would move it out of registers. */
template <typename T, int N, typename Compute> GPP_DEVICE void fill(T (&array)[N], Compute compute)
{
#pragma unroll
    for (int j = 0; j < N; j++)
        array[j] = {};
#pragma unroll 1
    for (int i = 0; i < N; i++) {
        const T next = compute(i);
#pragma unroll
        for (int j = 0; j < N; j++)
            array[j] = j + 1 < N ? array[(j + 1) % N] : next;
    }
}

/* In the next two, `read(c, column, row)` gives one widened sample of the slot's axes. */
template <typename Read>
GPP_DEVICE int32_t bicubic_sample(const GppCudaSlot &slot, const GppCudaWarp &warp, int c,
                                  int2 position, Read read)
{
    const GppCudaAxis &x = slot.x[c > 0], &y = slot.y[c > 0];
    const int2 at = sample_position(warp, position, c > 0);
    int32_t across[4], down[4], rows[4];
    gpp_cubic_weights(at.x, across);
    gpp_cubic_weights(at.y, down);
    fill(rows, [&](int r) {
        int32_t samples[4];
#pragma unroll
        for (int t = 0; t < 4; t++)
            samples[t] = read(c, gpp_cubic_index(at.x, t, x.n_samples),
                              gpp_cubic_index(at.y, r, y.n_samples));
        return gpp_cubic(samples, across);
    });
    const int32_t sample = gpp_cubic(rows, down);
    return slot.has_matrix ? sample : gpp_clamp_color(sample);
}

template <typename Read> GPP_DEVICE int32_t bilinear_sample(int c, GppTap x, GppTap y, Read read)
{
    int32_t rows[2];
    fill(rows, [&](int next) {
        const int row = next ? next_index(y) : y.index;
        return gpp_lerp(read(c, x.index, row), read(c, next_index(x), row), x.weight);
    });
    return gpp_lerp(rows[0], rows[1], y.weight);
}

/* One pixel and one component at a time, for filters and memory that would take too much code
 * otherwise. `filter(c, position)` gives a sample. */
template <typename Filter>
GPP_DEVICE void sum_one_by_one(const GppCudaSlot &slot, const GppCudaWarp &warp, Column column,
                               Filter filter, GroupSums &sums)
{
    const auto sample = [&](const int2 *position, int32_t(&samples)[1][3]) {
#pragma unroll
        for (int c = 0; c < 3; c++)
            samples[0][c] = c && slot.gray ? samples[0][0] : filter(c, *position);
    };
    fill(sums, [&](int i) {
        PointSums one[1];
        sum_points(slot, warp, {column.x, column.y(i), column.last_y}, sample, one);
        return one[0];
    });
}

GPP_DEVICE void sum_bicubic_bytes(const GppCudaSlot &slot, const GppCudaFrame &frame,
                                  const GppCudaWarp &warp, Column column, GroupSums &sums)
{
    const Pitched planes = pitched_planes<true>(slot, frame);
    const auto read = [&](int c, int column, int row) {
        const int byte = slot.component[c].offset + column * slot.component[c].step;
        return gpp_widen_byte(__ldg(planes.at<uint8_t>(c, byte, row)));
    };
    const auto filter = [&](int c, int2 at) { return bicubic_sample(slot, warp, c, at, read); };
    sum_one_by_one(slot, warp, column, filter, sums);
}

GPP_DEVICE void sum_anything(const GppCudaSlot &slot, const GppCudaFrame &frame,
                             const GppCudaWarp &warp, Column column, GroupSums &sums)
{
    const auto read = [&](int c, int column, int row) {
        const GppCudaComponent &component = slot.component[c];
        return read_sample(slot, frame.plane[component.plane], slot.y[c > 0].first + row,
                           component.offset + (slot.x[c > 0].first + column) * component.step);
    };
    const auto filter = [&](int c, int2 at) {
        if (warp.grid.filter == GPP_WARP_BICUBIC)
            return bicubic_sample(slot, warp, c, at, read);
        const PointTaps taps = point_taps(slot, warp, at);
        return bilinear_sample(c, taps.x[c > 0], taps.y[c > 0], read);
    };
    sum_one_by_one(slot, warp, column, filter, sums);
}

GPP_DEVICE void sum_any_way(const GppCudaSlot &slot, const GppCudaFrame &frame,
                            const GppCudaWarp &warp, Column column, GroupSums &sums)
{
    const bool bicubic = warp.grid.filter == GPP_WARP_BICUBIC;
    if (slot.reader == GPP_CUDA_READ_ANYTHING || (bicubic && slot.deep))
        sum_anything(slot, frame, warp, column, sums);
    else if (bicubic)
        sum_bicubic_bytes(slot, frame, warp, column, sums);
    else if (slot.deep)
        sum_gathered<ComponentReader<uint16_t>>(slot, frame, warp, column, sums);
    else
        sum_gathered<ComponentReader<uint8_t>>(slot, frame, warp, column, sums);
}

GPP_DEVICE void sum_interleaved(const GppCudaSlot &slot, const GppCudaFrame &frame,
                                const GppCudaWarp &warp, Column column, GroupSums &sums)
{
    if (slot.reader == GPP_CUDA_READ_SEMI_PLANAR)
        sum_gathered<SemiPlanarReader>(slot, frame, warp, column, sums);
    else
        sum_gathered<PackedReader>(slot, frame, warp, column, sums);
}

/* Returns a bit for each pixel that is padding outright. */
GPP_DEVICE uint32_t finish_pixels(const GppCudaOutput &output, const GppCudaSlot &slot,
                                  const GppWarp &warp, const GroupSums &sums, RowGroup &pixels)
{
#pragma unroll
    for (int i = 0; i < 3 * GPP_CUDA_ROW_GROUP; i++)
        pixels[i / 3][i % 3] = sums[i / 3].color[i % 3];
    if (warp.samples > 1) {
#pragma unroll
        for (int i = 0; i < 3 * GPP_CUDA_ROW_GROUP; i++)
            pixels[i / 3][i % 3] = gpp_covered_mean(pixels[i / 3][i % 3], sums[i / 3].coverage);
    }
    if (slot.tone_map)
        map_tones(slot, pixels);
    if (warp.is_covered)
        return 0;

    uint32_t outside = 0;
#pragma unroll
    for (int i = 0; i < GPP_CUDA_ROW_GROUP; i++) {
        const int32_t weight = warp.samples == 1 ? gpp_pad_weight(sums[i].coverage, 1)
                                                 : gpp_pad_weight(sums[i].coverage, warp.samples);
        outside |= (weight == ALL_PADDING) << i;
#pragma unroll
        for (int c = 0; c < 3; c++)
            pixels[i][c] = gpp_lerp(pixels[i][c], output.pad_color[c], weight);
    }
    return outside;
}

template <auto sum>
GPP_DEVICE void draw_warp(const GppCudaOutput &output, const GppCudaSlot &slot, Tile tile,
                          const GppCudaFrame &frame, const GppCudaWarp &warp)
{
    const int x = thread_column(slot), row = thread_row(slot);
    const int y = (row & -ROW_STEP) * GPP_CUDA_ROW_GROUP + (row & (ROW_STEP - 1));
    if (x < tile.width && y < tile.height) {
        const int last_y = y + ((tile.height - 1 - y) & -ROW_STEP);
        const Column column = {tile.x + x, tile.y + y, tile.y + last_y};
        GroupSums sums;
        RowGroup pixels;
        sum(slot, frame, warp, column, sums);
        const uint32_t outside = finish_pixels(output, slot, warp.grid, sums, pixels);
        const Canvas canvas = open_canvas(output, slot, tile, x);
        store_pixels<ROW_STEP>(output, canvas, y, last_y, pixels);
#pragma unroll 1
        for (uint32_t left = output.pad_color_is_exact ? 0 : outside; left; left &= left - 1)
            store_padding(output, canvas, column.y(__ffs(left) - 1) - tile.y);
    }
    store_canvas(output, slot, tile);
}

GPP_DEVICE void warp_tile(const GppCudaOutput &output, const GppCudaSlot &slot, Tile tile,
                          const GppCudaFrame &frame, const GppCudaWarp &warp)
{
    draw_warp<sum_any_way>(output, slot, tile, frame, warp);
}

/* The usual warps: NV12 or packed RGB, one point of at most four taps for each pixel, and no tone
 * map. Knowing that, the compiler needs half the registers. */
GPP_DEVICE void plain_warp_tile(const GppCudaOutput &output, const GppCudaSlot &any_slot, Tile tile,
                                const GppCudaFrame &frame, const GppCudaWarp &any_warp)
{
    GppCudaSlot slot = any_slot;
    GppCudaWarp warp = any_warp;
    slot.tone_map = 0;
    warp.grid.samples = 1;
    draw_warp<sum_interleaved>(output, slot, tile, frame, warp);
}
