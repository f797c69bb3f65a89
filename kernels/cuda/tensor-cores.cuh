/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Applies a filter table with the tensor cores' integer matrix product. Both passes use this.
 *
 * A window is the weights of one output sample. Eight neighbouring windows, each shifted to where
 * its taps begin, make a matrix of weights. A warp multiplies that with eight lines of stored bytes
 * (rows in the first pass, columns in the second), 32 taps at a time:
 *
 *               taps 0..31                     lines 0..7          lines 0..7
 *   window 0  | w w w w w 0 0 0 0 0 |         | b b ... b |       | sums, by    |
 *   window 1  | 0 0 w w w w w 0 0 0 |  times  | b b ... b |   =   | window and  |
 *   ...       | 0 0 0 0 w w w w w 0 |         |   taps    |       | line        |
 *
 * The hardware multiplies bytes, and a weight has two. So the matrix has 16 rows, the windows' low
 * bytes above their high bytes, and sum_of_line() puts the two sums together. A 16-bit sample is
 * split as well, into two products. Nothing is rounded on the way, so the result is the CPU's.
 *
 * The instruction deals its operands out to quads of four threads. Quad q supplies the weights of
 * window q and the bytes of line q, and each of its threads eight taps of both. It receives the
 * sums of window q, and each of its threads those of two neighbouring lines. */
#pragma once

#include "kernels/cuda/tile.cuh"

enum {
    SAMPLE_BYTES = sizeof(int16_t), /* and those of a weight */
    QUAD_THREADS = 4,
    PRODUCT_TAPS = QUAD_THREADS * GPP_CUDA_TAP_GROUP, /* in one product */
};

GPP_DEVICE int quad()
{
    return threadIdx.x / QUAD_THREADS % GPP_CUDA_WINDOW_GROUP;
}

GPP_DEVICE int place_in_quad()
{
    return threadIdx.x % QUAD_THREADS;
}

/* Of the tile's windows, in shared memory. */
GPP_DEVICE int window_start(const GppCudaAxis &axis, int i)
{
    return shared<int32_t>(axis.windows_at + i * axis.window_bytes);
}

/* One thread's place in the matrix of a group of windows. */
struct WeightMatrix {
    int first_sample;       /* counts from the axis's first */
    int weights_at, offset; /* of its tap group within its window, which it may lie outside */
    int end_offset;
    uint32_t weight_bytes;
};

/* From window `first` of the `count` that the tile has. Quads past the last repeat it. */
GPP_DEVICE WeightMatrix open_matrix(const GppCudaAxis &axis, int first, int count)
{
    const int own = min(first + quad(), count - 1);
    const int start = window_start(axis, min(first, count - 1)) & -GPP_CUDA_TAP_GROUP;
    const int end = window_start(axis, min(first + GPP_CUDA_WINDOW_GROUP, count) - 1) + axis.taps;
    const int sample = start + place_in_quad() * GPP_CUDA_TAP_GROUP;
    const int offset = (sample - (window_start(axis, own) & -GPP_CUDA_TAP_GROUP)) * SAMPLE_BYTES;
    return {sample, axis.windows_at + own * axis.window_bytes + GPP_CUDA_WINDOW_HEAD, offset,
            offset + (end - start) * SAMPLE_BYTES,
            (uint32_t)axis.window_bytes - GPP_CUDA_WINDOW_HEAD};
}

GPP_DEVICE uint4 weights_of(const WeightMatrix &matrix, int offset)
{
    const bool inside = (uint32_t)offset < matrix.weight_bytes;
    return inside ? shared<uint4>(matrix.weights_at + offset) : uint4{};
}

/* Calls `multiply` with the weights of each product: 32 taps. */
template <typename Multiply>
GPP_DEVICE void for_each_product(const WeightMatrix &matrix, Multiply multiply)
{
    int offset = matrix.offset;
#pragma unroll 1
    do {
        multiply(weights_of(matrix, offset));
    } while ((offset += PRODUCT_TAPS * SAMPLE_BYTES) < matrix.end_offset);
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

/* Warps take a group of windows each. With too few groups, `n_sharing` warps take the same one, and
 * divide its lines among them by their `rank`. */
struct Share {
    int first_window, rank, n_sharing;
};

GPP_DEVICE Share share_windows(int n_windows)
{
    static_assert(WARPS == 1 << 2, "the largest shift");
    const int shift = n_windows > 2 * GPP_CUDA_WINDOW_GROUP ? 2 : n_windows > GPP_CUDA_WINDOW_GROUP;
    const int warp = threadIdx.x / 32;
    return {(warp & ((1 << shift) - 1)) * GPP_CUDA_WINDOW_GROUP, warp >> shift, WARPS >> shift};
}
