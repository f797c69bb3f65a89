/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The products of a table's first pass: from a strip to the filtered columns, in shared memory. */
#pragma once

#include <type_traits>

#include "kernels/cuda/band.cuh"

/* The words of two tap groups, which begin at any byte unless they are `aligned`. */
template <int STEP>
GPP_DEVICE void read_groups(const int at[2], bool aligned, uint32_t (&words)[2][2 * STEP])
{
    using Vector = std::conditional_t<STEP % 2, uint2, uint4>;
    if (aligned) {
#pragma unroll
        for (int i = 0; i < sizeof words / sizeof(Vector); i++)
            ((Vector *)words[i % 2])[i / 2] = (&shared<Vector>(at[i % 2]))[i / 2];
        return;
    }
#pragma unroll
    for (int i = 0; i < 4 * STEP; i++) {
        const uint32_t *stored = &shared<uint32_t>(at[i % 2] & ~3) + i / 2;
        words[i % 2][i / 2] = __funnelshift_r(stored[0], stored[1], at[i % 2] * 8);
    }
}

/* One lane of the four samples in STEP words. A selector's byte names where a lane's first two
 * samples lie in two words: see add_lane() in describe.c. */
template <int STEP> GPP_DEVICE uint32_t pick_lane(const uint32_t *words, uint2 selectors, int lane)
{
    if (STEP == 1)
        return words[0];
    const uint32_t selector = lane < 2 ? selectors.x : selectors.y;
    /* The other two lie a word further on. */
    if (STEP == 2)
        return permute(words[0], words[1], (selector >> lane * 8 & 0xff) * 0x101 + 0x4400);
    /* Two samples at a time. With three bytes each, the second two begin half a word in. */
    constexpr int NEXT = (STEP + 1) / 4;
    const uint32_t first = permute(words[0], words[NEXT], selector);
    const uint32_t second =
        permute(words[STEP / 2], words[STEP / 2 + NEXT], selector + STEP % 2 * 0x2222);
    return permute(first, second, lane % 2 ? 0x7632 : 0x5410);
}

/* A warp takes 16 rows in two products, so that each thread gets four in a row. Every other thread
 * gets its two pairs in reverse, which keeps the rows of one product in different banks. */
GPP_DEVICE int row_of_team(int product)
{
    return team() / 2 * 4 + ((team() / 2 + product) % 2) * 2 + team() % 2;
}

/* From what the two products gave, to the four samples' low bytes and then their high bytes. */
GPP_DEVICE uint2 split_bytes(const int32_t samples[4])
{
    const uint32_t first = permute(samples[0], samples[1], 0x5140);
    const uint32_t second = permute(samples[2], samples[3], 0x5140);
    const uint32_t low_halves = place_in_team() % 2 ? 0x1054 : 0x5410;
    return {permute(first, second, low_halves), permute(first, second, low_halves + 0x2222)};
}

/* A thread's part in one band. The strip's rows go by in groups, of which its warp takes some. */
struct Pass {
    Band band;
    int at[2], at_step; /* where it reads, for each of a group's two products */
    bool aligned;
    int row, row_step; /* the first of the four that it gets */
    int filtered_at;   /* of its column, within a component's; negative past the tile */
};

template <int STEP, int LANES>
GPP_DEVICE void sum_rows(const Pass &pass, uint2 selectors, Sums (&sums)[LANES][2])
{
    int at[2] = {pass.at[0], pass.at[1]};
    walk_band(pass.band, [&](uint4 weights) {
        uint32_t words[2][2 * STEP];
        read_groups<STEP>(at, pass.aligned, words);
        at[0] += STRIDE_TAPS * STEP;
        at[1] += STRIDE_TAPS * STEP;
#pragma unroll
        for (int i = 0; i < 2 * LANES; i++) {
            const int lane = i / 2, product = i % 2;
            const uint2 bytes = {pick_lane<STEP>(words[product], selectors, lane),
                                 pick_lane<STEP>(words[product] + STEP, selectors, lane)};
            add_product<uint8_t>(sums[lane][product], weights, bytes);
        }
    });
}

/* The strip holds `n_rows`, which follow `rows_before` in the filtered columns. */
template <int STEP, int LANES>
GPP_DEVICE void filter_strip(const GppCudaSlot &slot, const GppCudaLanes &lanes, Pass pass,
                             int rows_before, int n_rows)
{
    const bool deep = LANES == 2 && slot.deep, clamps = slot.clamps;
    const int32_t highest = slot.highest;
    /* Bytes are widened by rounding less. */
    const int bits = slot.x[lanes.axes].bits - (deep ? 0 : GPP_SAMPLE_BITS);
    const uint2 selectors = {lanes.selector[0], lanes.selector[1]};
    int filtered_at[LANES];
#pragma unroll
    for (int lane = 0; lane < LANES; lane++)
        filtered_at[lane] = lanes.filtered_at[lane] + pass.filtered_at + rows_before * SAMPLE_BYTES;

#pragma unroll 1
    for (int row = pass.row; (row & -GPP_CUDA_PASS_ROWS) < n_rows; row += pass.row_step) {
        Sums sums[LANES][2];
#pragma unroll
        for (int lane = 0; lane < LANES; lane++)
            sums[lane][0] = sums[lane][1] = sums_from(lane && deep ? 0 : 1 << (bits - 1));
        sum_rows<STEP>(pass, selectors, sums);
        pass.at[0] += pass.at_step;
        pass.at[1] += pass.at_step;

#pragma unroll
        for (int lane = 0; lane < LANES && !(lane && deep); lane++) {
            int32_t samples[4];
#pragma unroll
            for (int i = 0; i < 4; i++)
                samples[i] = deep ? join_sums(sums[0][i / 2], sums[LANES - 1][i / 2], i % 2, bits)
                                  : sum_of_line(sums[lane][i / 2], i % 2) >> bits;
            if (clamps) {
#pragma unroll
                for (int i = 0; i < 4; i++)
                    samples[i] = __vimin_s32_relu(samples[i], highest);
            }
            if (pass.filtered_at >= 0 && row < n_rows)
                shared<uint2>(filtered_at[lane] + row * SAMPLE_BYTES) = split_bytes(samples);
        }
    }
}

GPP_DEVICE void filter_any_strip(const GppCudaSlot &slot, const GppCudaLanes &lanes,
                                 const Pass &pass, int rows_before, int n_rows)
{
    /* Rare sets, such as AYUV's luma, take a form with more lanes, which repeat their last. */
    if (lanes.step == 1)
        filter_strip<1, 1>(slot, lanes, pass, rows_before, n_rows);
    else if (lanes.step == 3)
        filter_strip<3, 3>(slot, lanes, pass, rows_before, n_rows);
    else if (lanes.step == 2 && lanes.count == 1)
        filter_strip<2, 1>(slot, lanes, pass, rows_before, n_rows);
    else if (lanes.step == 2)
        filter_strip<2, 2>(slot, lanes, pass, rows_before, n_rows);
    else if (lanes.count == 3)
        filter_strip<4, 3>(slot, lanes, pass, rows_before, n_rows);
    else if (lanes.step == 4)
        filter_strip<4, 2>(slot, lanes, pass, rows_before, n_rows);
    else
        filter_strip<8, 2>(slot, lanes, pass, rows_before, n_rows);
}
