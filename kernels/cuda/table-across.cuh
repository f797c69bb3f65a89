/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A table's first pass: from a strip to the filtered columns, both in shared memory. */
#pragma once

#include "kernels/cuda/load.cuh"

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

/* A set of lanes over one batch. Threads keep it in registers. */
struct Pass {
    GppCudaAxis axis;
    uint2 selectors;
    int n_rows, n_columns, tile_shift;
    int first_at, pitch;            /* of the axis's first sample, were its row aligned */
    uint32_t address, stride, mask; /* give each row's place within a chunk */
    int filtered_at[3], filtered_pitch, lowest, highest;
    bool deep;
};

GPP_DEVICE Pass plan_pass(const GppCudaSlot &slot, const GppCudaFrame &frame,
                          const GppCudaLanes &lanes, Tile tile, const Batch &batch)
{
    const GppCudaStrip &strip = slot.strip[lanes.plane];
    const GppCudaPlane &plane = frame.plane[lanes.plane];
    Pass pass = {slot.x[lanes.x_axis], {lanes.selector[0], lanes.selector[1]}};
    pass.n_rows = batch.rows.end - batch.rows.first;
    pass.n_columns = tile.width;
    pass.tile_shift = slot.tile_shift;
    pass.first_at = strip.at + pass.axis.first * lanes.step + lanes.offset - batch.bytes.first;
    pass.pitch = strip.pitch;
    pass.address = low_address(plane, batch.rows.first, batch.bytes);
    pass.stride = (uint32_t)plane.stride;
    pass.mask = chunk_phase(slot, ~0u);
#pragma unroll
    for (int lane = 0; lane < 3; lane++)
        pass.filtered_at[lane] = slot.component[lanes.component[lane]].filtered_at +
                                 batch.rows_before * (int)sizeof(int16_t);
    pass.filtered_pitch = slot.filtered_pitch[lanes.x_axis];
    pass.lowest = slot.lowest;
    pass.highest = slot.highest;
    pass.deep = slot.deep;
    return pass;
}

/* Adds four taps. The words hold their samples, and each pair of taps is first sorted by lane. */
template <int STEP, int LANES>
GPP_DEVICE void add_tap_group(const uint32_t (&words)[STEP], uint2 weights, uint2 selectors,
                              int32_t (&sums)[3])
{
    if (STEP == 1)
        sums[0] = dot_high(weights.y, words[0], dot_low(weights.x, words[0], sums[0]));
#pragma unroll
    for (int pair = 0; STEP > 1 && pair < 2; pair++) {
        const int first = pair * STEP / 2, second = first + (STEP + 1) / 4;
        const uint32_t skew = pair * STEP % 2 ? 0x2222 : 0, two = pair ? weights.y : weights.x;
        const uint32_t bytes = permute(words[first], words[second], selectors.x + skew);
        sums[0] = dot_low(two, bytes, sums[0]);
        sums[1] = dot_high(two, bytes, sums[1]);
        if (LANES == 3)
            sums[2] =
                dot_low(two, permute(words[first], words[second], selectors.y + skew), sums[2]);
    }
}

/* One window in two rows, where it begins at any byte. */
template <int STEP, int LANES>
GPP_DEVICE void sum_window(const Pass &pass, const int at[2], int weights_at, int32_t (&sums)[2][3])
{
    const uint32_t *stored[2] = {&shared<uint32_t>(at[0] & ~3), &shared<uint32_t>(at[1] & ~3)};
    uint32_t previous[2] = {*stored[0], *stored[1]};
    const int weights_end = weights_at + pass.axis.taps * (int)sizeof(int16_t);
#pragma unroll 1
    do {
        const uint2 weights = shared<uint2>(weights_at);
#pragma unroll
        for (int row = 0; row < 2; row++) {
            uint32_t words[STEP];
#pragma unroll
            for (int i = 0; i < STEP; i++) {
                const uint32_t next = *++stored[row];
                words[i] = __funnelshift_r(previous[row], next, at[row] * 8);
                previous[row] = next;
            }
            add_tap_group<STEP, LANES>(words, weights, pass.selectors, sums[row]);
        }
    } while ((weights_at += sizeof(uint2)) < weights_end);
}

template <int LANES>
GPP_DEVICE void keep_sums(const Pass &pass, int x, int row, const int32_t sums[3])
{
    const int at = x * pass.filtered_pitch + row * (int)sizeof(int16_t);
    const auto keep = [&](int lane, int32_t sample) {
        shared<int16_t>(pass.filtered_at[lane] + at) = min(max(sample, pass.lowest), pass.highest);
    };
    if (LANES == 2 && pass.deep) {
        keep(0, gpp_round_sum((int64_t)sums[1] * 256 + sums[0], pass.axis.bits));
        return;
    }
    /* gpp_round_sum() of the widened bytes, in 32 bits. */
    const int bits = pass.axis.bits - GPP_SAMPLE_BITS;
#pragma unroll
    for (int lane = 0; lane < LANES; lane++)
        keep(lane, (sums[lane] + (1 << (bits - 1))) >> bits);
}

/* Neighbouring threads take neighbouring rows of one column. They share its weights, and seldom
 * meet in a bank whatever the ratio. */
template <int STEP, int LANES> GPP_DEVICE void filter_lanes(const Pass &pass)
{
    constexpr int TEAM = GPP_CUDA_BATCH_ROWS / 2;
#pragma unroll 1
    for (int item = threadIdx.x / TEAM;; item += GPP_CUDA_THREADS / TEAM) {
        const int x = item & ((1 << pass.tile_shift) - 1);
        const int row = (item >> pass.tile_shift) * GPP_CUDA_BATCH_ROWS + threadIdx.x % TEAM;
        if (row >= pass.n_rows)
            return;
        if (x >= pass.n_columns)
            continue;

        const int window_at = pass.axis.windows_at + x * pass.axis.window_bytes;
        const int start_at = pass.first_at + shared<int32_t>(window_at) * STEP;
        const auto in_row = [&](int i) {
            return start_at + i * pass.pitch + (int)((pass.address + i * pass.stride) & pass.mask);
        };
        const bool has_second = row + TEAM < pass.n_rows;
        const int at[2] = {in_row(row), in_row(has_second ? row + TEAM : row)};
        int32_t sums[2][3] = {};
        sum_window<STEP, LANES>(pass, at, window_at + GPP_CUDA_WINDOW_HEAD, sums);
        keep_sums<LANES>(pass, x, row, sums[0]);
        if (has_second)
            keep_sums<LANES>(pass, x, row + TEAM, sums[1]);
    }
}

GPP_DEVICE void filter_across(const GppCudaLanes &lanes, const Pass &pass)
{
    if (lanes.count == 3 && lanes.step == 3)
        filter_lanes<3, 3>(pass);
    else if (lanes.count == 3)
        filter_lanes<4, 3>(pass);
    else if (lanes.step == 1)
        filter_lanes<1, 1>(pass);
    else if (lanes.step == 2)
        filter_lanes<2, 2>(pass);
    else if (lanes.step == 4)
        filter_lanes<4, 2>(pass);
    else
        filter_lanes<8, 2>(pass);
}
