/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Filters of any length, as two passes that meet in shared memory. */
#pragma once

#include "kernels/cuda/store.cuh"
#include "kernels/cuda/table-across.cuh"

/* Counts from the start of the component. */
GPP_DEVICE int window_start(const GppCudaAxis &axis, int i)
{
    return axis.first + __ldg((const int32_t *)(axis.windows + i * axis.window_bytes));
}

GPP_DEVICE Span table_reads(const GppCudaAxis &axis, int from, int count)
{
    return {window_start(axis, from), window_start(axis, from + count - 1) + axis.taps};
}

GPP_DEVICE void load_windows(const GppCudaAxis &axis, int from, int count)
{
#pragma unroll 1
    for (int i = threadIdx.x * sizeof(uint2); i < count * axis.window_bytes;
         i += GPP_CUDA_THREADS * sizeof(uint2))
        fetch<uint2>(axis.windows_at + i, axis.windows + from * axis.window_bytes + i);
}

/* Turns stored words into samples, whose two bytes are then filtered like 8-bit components. */
GPP_DEVICE void widen_strips(const GppCudaSlot &slot)
{
    const GppCudaStrip &last = slot.strip[slot.n_planes - 1];
    const auto widen_pair = [&](uint32_t words) {
        return widen_stored_word(slot, words) | widen_stored_word(slot, words >> 16) << 16;
    };
#pragma unroll 1
    for (int at = slot.strip[0].at + threadIdx.x * sizeof(uint2);
         at < last.at + last.rows * last.pitch; at += GPP_CUDA_THREADS * sizeof(uint2)) {
        const uint2 words = shared<uint2>(at);
        shared<uint2>(at) = {(uint32_t)widen_pair(words.x), (uint32_t)widen_pair(words.y)};
    }
    __syncthreads();
}

/* The first pass over every row under the tile, as many rows at a time as the strips hold. */
GPP_DEVICE void filter_rows(const GppCudaSlot &slot, const GppCudaFrame &frame, Tile tile,
                            const Span samples[2], const Span rows[2])
{
#pragma unroll 1
    for (int b = 0; b < slot.n_batches; b++) {
#pragma unroll 1
        for (int p = 0; p < slot.n_planes; p++) {
            const Batch batch = strip_batch(slot.strip[p], samples, rows, b);
            load_strip(slot, frame.plane[p], slot.strip[p], batch.bytes,
                       batch.rows.end - batch.rows.first,
                       [&](int position) { return batch.rows.first + position; });
        }
        await_fetches();
        if (slot.deep)
            widen_strips(slot);
#pragma unroll 1
        for (int i = 0; i < slot.n_lane_sets; i++) {
            const GppCudaLanes &lanes = slot.lanes[i];
            const Batch batch = strip_batch(slot.strip[lanes.plane], samples, rows, b);
            filter_across(lanes, plan_pass(slot, frame, lanes, tile, batch));
        }
        __syncthreads();
    }
}

/* The second pass, for N components from FIRST on. */
template <int FIRST, int N>
GPP_DEVICE void filter_down(const GppCudaSlot &slot, Span rows, int x, int y, int32_t pixel[3])
{
    const GppCudaAxis &axis = slot.y[FIRST];
    const int window_at = axis.windows_at + y * axis.window_bytes;
    const int row = axis.first + shared<int32_t>(window_at) - rows.first;
    const int at = x * slot.filtered_pitch[FIRST] + row * (int)sizeof(int16_t);
    int64_t sums[N] = {};
    int tap_at = 0;
#pragma unroll 1
    do {
        const uint2 weights = shared<uint2>(window_at + GPP_CUDA_WINDOW_HEAD + tap_at);
#pragma unroll
        for (int i = 0; i < N; i++) {
            const int16_t *samples =
                &shared<int16_t>(slot.component[FIRST + i].filtered_at + at + tap_at);
            /* Four fit 32 bits, because wide tables only meet samples of 14 bits. */
            sums[i] += samples[0] * (int16_t)weights.x + samples[1] * ((int32_t)weights.x >> 16) +
                       samples[2] * (int16_t)weights.y + samples[3] * ((int32_t)weights.y >> 16);
        }
    } while ((tap_at += sizeof(uint2)) < axis.taps * (int)sizeof(int16_t));
#pragma unroll
    for (int i = 0; i < N; i++)
        pixel[FIRST + i] = gpp_round_sum(sums[i], axis.bits);
}

GPP_DEVICE void draw_pixel(const GppCudaOutput &output, const GppCudaSlot &slot,
                           const Canvas &canvas, int y, const int32_t samples[3])
{
    int32_t pixel[1][3];
#pragma unroll
    for (int c = 0; c < 3; c++) {
        const int32_t sample = slot.gray ? samples[0] : samples[c];
        pixel[0][c] = slot.yuv ? sample : gpp_clamp_color(sample);
    }
    draw(output, slot, canvas, y, y, pixel);
}

GPP_DEVICE void table_tile(const GppCudaOutput &output, const GppCudaSlot &slot,
                           const GppCudaFrame &frame)
{
    const Tile tile = block_tile(slot);
    const Span samples[2] = {table_reads(slot.x[0], tile.x, tile.width),
                             table_reads(slot.x[1], tile.x, tile.width)};
    const Span rows[2] = {table_reads(slot.y[0], tile.y, tile.height),
                          table_reads(slot.y[1], tile.y, tile.height)};
#pragma unroll 1
    for (int i = 0; i <= slot.yuv; i++) {
        load_windows(slot.x[i], tile.x, tile.width);
        load_windows(slot.y[i], tile.y, tile.height);
    }
    filter_rows(slot, frame, tile, samples, rows);

    const int x = thread_column(slot);
    if (x < tile.width && thread_row(slot) < tile.height) {
        const Canvas canvas = open_canvas(output, slot, tile, x);
#pragma unroll 1
        for (int y = thread_row(slot); y < tile.height; y += GPP_CUDA_THREADS >> slot.tile_shift) {
            int32_t pixel[3] = {};
            if (!slot.yuv && !slot.gray) {
                filter_down<0, 3>(slot, rows[0], x, y, pixel);
            } else {
                filter_down<0, 1>(slot, rows[0], x, y, pixel);
                if (slot.yuv)
                    filter_down<1, 2>(slot, rows[1], x, y, pixel);
            }
            draw_pixel(output, slot, canvas, y, pixel);
        }
    }
    store_canvas(output, slot, tile);
}
