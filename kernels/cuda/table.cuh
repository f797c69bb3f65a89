/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Filters of any length, as two passes that meet in shared memory. */
#pragma once

#include "kernels/cuda/load.cuh"
#include "kernels/cuda/store.cuh"

/* Counts from the start of the component. */
GPP_DEVICE int window_start(const GppCudaAxis &axis, int i)
{
    return axis.first + __ldg((const int32_t *)axis.starts + i);
}

GPP_DEVICE Span table_reads(const GppCudaAxis &axis, int from, int count)
{
    return {window_start(axis, from), window_start(axis, from + count - 1) + axis.taps};
}

GPP_DEVICE void load_weights(const GppCudaAxis &axis, int from, int count)
{
#pragma unroll 1
    for (int i = threadIdx.x * sizeof(uint2); i < count * axis.weight_pitch;
         i += blockDim.x * sizeof(uint2))
        fetch<uint2>(axis.weights_at + i, axis.weights + from * axis.weight_pitch + i);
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
         at < last.at + last.rows * last.pitch; at += blockDim.x * sizeof(uint2)) {
        const uint2 words = shared<uint2>(at);
        shared<uint2>(at) = {(uint32_t)widen_pair(words.x), (uint32_t)widen_pair(words.y)};
    }
    __syncthreads();
}

/* Four taps at a time: STEP words are realigned, and each pair of taps is sorted by lane. */
template <int STEP, int LANES>
GPP_DEVICE void sum_window(const uint32_t selector[2], int at, int weights_at, int taps,
                           int32_t sums[3])
{
    const uint32_t *stored = &shared<uint32_t>(at & ~3);
    const uint2 *weights = &shared<uint2>(weights_at);
    uint32_t previous = *stored++;
#pragma unroll 1
    for (int left = taps; left > 0; left -= GPP_CUDA_TAP_GROUP) {
        uint32_t words[STEP];
#pragma unroll
        for (int i = 0; i < STEP; i++) {
            const uint32_t next = *stored++;
            words[i] = __funnelshift_r(previous, next, at * 8);
            previous = next;
        }
        const uint2 group = *weights++;
        if (STEP == 1)
            sums[0] = dot_high(group.y, words[0], dot_low(group.x, words[0], sums[0]));
#pragma unroll
        for (int pair = 0; STEP > 1 && pair < 2; pair++) {
            const int first = pair * STEP / 2, second = first + (STEP + 1) / 4;
            const uint32_t skew = pair * STEP % 2 ? 0x2222 : 0, two = pair ? group.y : group.x;
            const uint32_t bytes = permute(words[first], words[second], selector[0] + skew);
            sums[0] = dot_low(two, bytes, sums[0]);
            sums[1] = dot_high(two, bytes, sums[1]);
            if (LANES == 3)
                sums[2] =
                    dot_low(two, permute(words[first], words[second], selector[1] + skew), sums[2]);
        }
    }
}

GPP_DEVICE int16_t &filtered(const GppCudaSlot &slot, int component, int x, int row)
{
    return shared<int16_t>(slot.component[component].filtered_at +
                           ((row << slot.tile_shift) + x) * (int)sizeof(int16_t));
}

/* What one batch holds of one plane. */
struct Batch {
    Span bytes, rows;
    int rows_before;
};

GPP_DEVICE Batch strip_batch(const GppCudaStrip &strip, const Span samples[2], const Span rows[2],
                             int batch)
{
    const Span all = strip.y_axis ? rows[1] : rows[0];
    const int before = batch * strip.rows, first = all.first + before;
    return {strip_bytes(strip, samples), {first, min(first + strip.rows, all.end)}, before};
}

template <int STEP, int LANES>
GPP_DEVICE void filter_lanes(const GppCudaSlot &slot, const GppCudaFrame &frame,
                             const GppCudaLanes &lanes, const Batch &batch, int start)
{
    const GppCudaAxis &axis = slot.x[lanes.x_axis];
    const int x = thread_column(slot), weights_at = axis.weights_at + x * axis.weight_pitch;
    const int byte = start * STEP + lanes.offset;
    const int byte_bits = axis.bits - GPP_SAMPLE_BITS;

#pragma unroll 1
    for (int i = thread_row(slot); i < batch.rows.end - batch.rows.first;
         i += blockDim.x >> slot.tile_shift) {
        const int origin = row_origin(slot, frame.plane[lanes.plane], slot.strip[lanes.plane],
                                      batch.bytes, batch.rows.first + i, i);
        int32_t sums[3] = {};
        sum_window<STEP, LANES>(lanes.selector, origin + byte, weights_at, axis.taps, sums);

        const auto keep = [&](int lane, int32_t sample) {
            filtered(slot, lanes.component[lane], x, batch.rows_before + i) =
                min(max(sample, slot.lowest), slot.highest);
        };
        if (LANES == 2 && slot.deep) {
            keep(0, gpp_round_sum((int64_t)sums[1] * 256 + sums[0], axis.bits));
            continue;
        }
        /* gpp_round_sum() of the widened bytes, in 32 bits. */
#pragma unroll
        for (int lane = 0; lane < LANES; lane++)
            keep(lane, (sums[lane] + (1 << (byte_bits - 1))) >> byte_bits);
    }
}

GPP_DEVICE void filter_across(const GppCudaSlot &slot, const GppCudaFrame &frame,
                              const GppCudaLanes &lanes, const Batch &batch, int start)
{
    if (lanes.count == 3 && lanes.step == 3)
        filter_lanes<3, 3>(slot, frame, lanes, batch, start);
    else if (lanes.count == 3)
        filter_lanes<4, 3>(slot, frame, lanes, batch, start);
    else if (lanes.step == 1)
        filter_lanes<1, 1>(slot, frame, lanes, batch, start);
    else if (lanes.step == 2)
        filter_lanes<2, 2>(slot, frame, lanes, batch, start);
    else if (lanes.step == 4)
        filter_lanes<4, 2>(slot, frame, lanes, batch, start);
    else
        filter_lanes<8, 2>(slot, frame, lanes, batch, start);
}

/* The first pass over every row under the tile, as many rows at a time as the strips hold. */
GPP_DEVICE void filter_rows(const GppCudaSlot &slot, const GppCudaFrame &frame, Tile tile,
                            const Span rows[2])
{
    const int x = tile.x + min(thread_column(slot), tile.width - 1);
    const int starts[2] = {window_start(slot.x[0], x), window_start(slot.x[1], x)};
    const Span samples[2] = {table_reads(slot.x[0], tile.x, tile.width),
                             table_reads(slot.x[1], tile.x, tile.width)};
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
        for (int i = 0; i < slot.n_lane_sets && thread_column(slot) < tile.width; i++) {
            const GppCudaLanes &lanes = slot.lanes[i];
            filter_across(slot, frame, lanes,
                          strip_batch(slot.strip[lanes.plane], samples, rows, b),
                          lanes.x_axis ? starts[1] : starts[0]);
        }
        __syncthreads();
    }
}

/* The second pass, for N components from FIRST on. */
template <int FIRST, int N>
GPP_DEVICE void filter_down(const GppCudaSlot &slot, Tile tile, Span rows, int y, int32_t pixel[3])
{
    const GppCudaAxis &axis = slot.y[FIRST];
    const int16_t *weights = &shared<int16_t>(axis.weights_at + y * axis.weight_pitch);
    const int row = window_start(axis, tile.y + y) - rows.first;
    int64_t sums[N] = {};
#pragma unroll 2
    for (int t = 0; t < axis.taps; t++) {
#pragma unroll
        for (int i = 0; i < N; i++)
            sums[i] +=
                (int64_t)weights[t] * filtered(slot, FIRST + i, thread_column(slot), row + t);
    }
#pragma unroll
    for (int i = 0; i < N; i++)
        pixel[FIRST + i] = gpp_round_sum(sums[i], axis.bits);
}

GPP_DEVICE void draw_pixel(const GppCudaOutput &output, const GppCudaSlot &slot,
                           const Canvas &canvas, int x, int y, const int32_t samples[3])
{
    int32_t pixel[1][3];
#pragma unroll
    for (int c = 0; c < 3; c++) {
        const int32_t sample = slot.gray ? samples[0] : samples[c];
        pixel[0][c] = slot.yuv ? sample : gpp_clamp_color(sample);
    }
    draw(output, slot, canvas, x, y, y, pixel);
}

GPP_DEVICE void table_tile(const GppCudaOutput &output, const GppCudaSlot &slot,
                           const GppCudaFrame &frame)
{
    const Tile tile = block_tile(slot);
    const Span rows[2] = {table_reads(slot.y[0], tile.y, tile.height),
                          table_reads(slot.y[1], tile.y, tile.height)};
#pragma unroll 1
    for (int i = 0; i <= slot.yuv; i++) {
        load_weights(slot.x[i], tile.x, tile.width);
        load_weights(slot.y[i], tile.y, tile.height);
    }
    filter_rows(slot, frame, tile, rows);

    const int x = thread_column(slot);
    if (x < tile.width && thread_row(slot) < tile.height) {
        const Canvas canvas = open_canvas(output, slot, tile);
#pragma unroll 1
        for (int y = thread_row(slot); y < tile.height; y += blockDim.x >> slot.tile_shift) {
            int32_t samples[3] = {};
            if (!slot.yuv && !slot.gray) {
                filter_down<0, 3>(slot, tile, rows[0], y, samples);
            } else {
                filter_down<0, 1>(slot, tile, rows[0], y, samples);
                if (slot.yuv)
                    filter_down<1, 2>(slot, tile, rows[1], y, samples);
            }
            draw_pixel(output, slot, canvas, x, y, samples);
        }
    }
    store_canvas(output, slot, tile);
}
