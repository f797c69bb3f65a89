/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Eight neighbouring windows of a table are a band matrix, which a warp multiplies with eight lines
 * of bytes at a time. Both passes are such products, and exact.
 *
 * A team of four threads supplies one window's weights and one line's bytes, a tap group each. It
 * gets that window's sums, for two neighbouring lines each. */
#pragma once

#include "kernels/cuda/tile.cuh"

enum {
    SAMPLE_BYTES = sizeof(int16_t), /* and those of a weight */
    TEAM_THREADS = 4,
    STRIDE_TAPS = TEAM_THREADS * GPP_CUDA_TAP_GROUP, /* in one product */
};

GPP_DEVICE int team()
{
    return threadIdx.x / TEAM_THREADS % GPP_CUDA_BAND;
}

GPP_DEVICE int place_in_team()
{
    return threadIdx.x % TEAM_THREADS;
}

/* Of the tile's windows, in shared memory. */
GPP_DEVICE int window_start(const GppCudaAxis &axis, int i)
{
    return shared<int32_t>(axis.windows_at + i * axis.window_bytes);
}

/* One thread's part. */
struct Band {
    int first_sample;       /* counts from the axis's first */
    int weights_at, offset; /* of its tap group within its window, which it may lie outside */
    int end_offset;
    uint32_t weight_bytes;
};

/* From window `first` of the `count` that the tile has. Teams past the last repeat it. */
GPP_DEVICE Band open_band(const GppCudaAxis &axis, int first, int count)
{
    const int own = min(first + team(), count - 1);
    const int start = window_start(axis, min(first, count - 1)) & -GPP_CUDA_TAP_GROUP;
    const int end = window_start(axis, min(first + GPP_CUDA_BAND, count) - 1) + axis.taps;
    const int sample = start + place_in_team() * GPP_CUDA_TAP_GROUP;
    const int offset = (sample - (window_start(axis, own) & -GPP_CUDA_TAP_GROUP)) * SAMPLE_BYTES;
    return {sample, axis.windows_at + own * axis.window_bytes + GPP_CUDA_WINDOW_HEAD, offset,
            offset + (end - start) * SAMPLE_BYTES,
            (uint32_t)axis.window_bytes - GPP_CUDA_WINDOW_HEAD};
}

/* Calls `multiply` with the weights of each stride of taps. */
template <typename Multiply> GPP_DEVICE void walk_band(const Band &band, Multiply multiply)
{
    int offset = band.offset;
#pragma unroll 1
    do {
        const bool inside = (uint32_t)offset < band.weight_bytes;
        multiply(inside ? shared<uint4>(band.weights_at + offset) : uint4{});
    } while ((offset += STRIDE_TAPS * SAMPLE_BYTES) < band.end_offset);
}

/* Products with the weights' low and high bytes, for two lines. */
struct Sums {
    int32_t low[2], high[2];
};

/* Weights are negated, so these are too. */
GPP_DEVICE Sums sums_from(int32_t start)
{
    return {{-start, -start}};
}

template <typename Byte> GPP_DEVICE void add_product(Sums &sums, uint4 weights, uint2 bytes)
{
    multiply_matrices<Byte>(weights, bytes, sums.low, sums.high);
}

GPP_DEVICE int32_t sum_of_line(const Sums &sums, int line)
{
    return sums.high[line] * -256 - sums.low[line];
}

/* gpp_round_sum() of 16-bit samples, from the sums over their two bytes. The low one includes the
 * rounding. */
GPP_DEVICE int32_t join_sums(const Sums &low, const Sums &high, int line, int32_t bits)
{
    return (sum_of_line(high, line) + (sum_of_line(low, line) >> 8)) >> (bits - 8);
}

/* A warp's first window, and its turn among those warps that share the lines of that band. */
struct Share {
    int first_window, turn, turns;
};

GPP_DEVICE Share share_bands(int n_windows)
{
    static_assert(WARPS == 1 << 2, "the largest shift");
    const int shift = n_windows > 2 * GPP_CUDA_BAND ? 2 : n_windows > GPP_CUDA_BAND;
    const int warp = threadIdx.x / 32;
    return {(warp & ((1 << shift) - 1)) * GPP_CUDA_BAND, warp >> shift, WARPS >> shift};
}
