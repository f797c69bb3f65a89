/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A table's first pass, along the source's rows.
 *
 * The rows under a tile may not fit shared memory together, so they go through a strip, as many at
 * a time as it holds. Samples lie there as the frame stores them, with their components
 * interleaved. A lane is one byte of every sample: an 8-bit component, or a half of a deeper one.
 * Byte permutations extract a lane, tensor-cores.cuh filters it, and the results are written by
 * column, so that the second pass finds its taps side by side too.
 *
 *    strip (NV12's chroma)        lanes              filtered columns of U, and likewise of V
 *   row 0  U V U V U V ...      U U U ...            column 0  rows 0-3 low bytes, high bytes,
 *   row 1  U V U V U V ...  ->  V V V ...  -> sums ->          rows 4-7 low bytes, high bytes, ...
 *   ...                                              column 1  ...
 *
 * Deep samples are first widened in place. Their two lanes' sums then make one result. */
#pragma once

#include <type_traits>

#include "kernels/cuda/load.cuh"
#include "kernels/cuda/tensor-cores.cuh"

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
template <int STEP>
GPP_DEVICE uint32_t extract_lane(const uint32_t *words, uint2 selectors, int lane)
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
GPP_DEVICE int row_of_quad(int product)
{
    return quad() / 2 * 4 + ((quad() / 2 + product) % 2) * 2 + quad() % 2;
}

/* From what the two products gave, to the four samples' low bytes and then their high bytes. */
GPP_DEVICE uint2 split_bytes(const int32_t samples[4])
{
    const uint32_t first = permute(samples[0], samples[1], 0x5140);
    const uint32_t second = permute(samples[2], samples[3], 0x5140);
    const uint32_t low_halves = place_in_quad() % 2 ? 0x1054 : 0x5410;
    return {permute(first, second, low_halves), permute(first, second, low_halves + 0x2222)};
}

/* A thread's part in a group of windows. The strip's rows go by in groups, of which its warp takes
 * some. */
struct Pass {
    WeightMatrix matrix;
    int at[2], at_step; /* where it reads, for each of a group's two products */
    bool aligned;
    int row, row_step; /* the first of the four that it gets */
    int filtered_at;   /* of its column, within a component's; negative past the tile */
};

template <int STEP, int LANES>
GPP_DEVICE void sum_rows(const Pass &pass, uint2 selectors, Sums (&sums)[LANES][2])
{
    int at[2] = {pass.at[0], pass.at[1]};
    for_each_product(pass.matrix, [&](uint4 weights) {
        uint32_t words[2][2 * STEP];
        read_groups<STEP>(at, pass.aligned, words);
        at[0] += PRODUCT_TAPS * STEP;
        at[1] += PRODUCT_TAPS * STEP;
#pragma unroll
        for (int i = 0; i < 2 * LANES; i++) {
            const int lane = i / 2, product = i % 2;
            const uint2 bytes = {extract_lane<STEP>(words[product], selectors, lane),
                                 extract_lane<STEP>(words[product] + STEP, selectors, lane)};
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

/* filter_strip<1, 1>() for windows that two products cover, as when luma shrinks up to five times.
 * Their weights stay in registers, and no load waits for a product. */
GPP_DEVICE void filter_short_luma(const GppCudaSlot &slot, const GppCudaLanes &lanes, Pass pass,
                                  int rows_before, int n_rows)
{
    const WeightMatrix &matrix = pass.matrix;
    const uint4 weights[2] = {weights_of(matrix, matrix.offset),
                              weights_of(matrix, matrix.offset + PRODUCT_TAPS * SAMPLE_BYTES)};
    const int bits = slot.x[0].bits - GPP_SAMPLE_BITS;
    const int32_t lowest = slot.clamps ? 0 : INT32_MIN,
                  highest = slot.clamps ? slot.highest : INT32_MAX;
    const int filtered_at = lanes.filtered_at[0] + pass.filtered_at + rows_before * SAMPLE_BYTES;
#pragma unroll 2
    for (int row = pass.row; (row & -GPP_CUDA_PASS_ROWS) < n_rows; row += pass.row_step) {
        int32_t samples[4];
#pragma unroll
        for (int product = 0; product < 2; product++) {
            Sums sums = sums_from(1 << (bits - 1));
#pragma unroll
            for (int i = 0; i < 2; i++)
                add_product<uint8_t>(sums, weights[i],
                                     shared<uint2>(pass.at[product] + i * PRODUCT_TAPS));
            pass.at[product] += pass.at_step;
#pragma unroll
            for (int line = 0; line < 2; line++)
                samples[2 * product + line] =
                    min(max(sum_of_line(sums, line) >> bits, lowest), highest);
        }
        if (pass.filtered_at >= 0 && row < n_rows)
            shared<uint2>(filtered_at + row * SAMPLE_BYTES) = split_bytes(samples);
    }
}

template <bool IS_LUMA_PLANE>
GPP_DEVICE void filter_any_strip(const GppCudaSlot &slot, const GppCudaLanes &lanes,
                                 const Pass &pass, int rows_before, int n_rows)
{
    const bool is_short =
        pass.matrix.end_offset - pass.matrix.offset <= 2 * PRODUCT_TAPS * SAMPLE_BYTES;
    /* Rare sets, such as AYUV's luma, take a form with more lanes, which repeat their last. */
    if (IS_LUMA_PLANE && lanes.step == 1 && pass.aligned && is_short)
        filter_short_luma(slot, lanes, pass, rows_before, n_rows);
    else if (lanes.step == 1)
        filter_strip<1, 1>(slot, lanes, pass, rows_before, n_rows);
    else if (IS_LUMA_PLANE)
        filter_strip<2, 2>(slot, lanes, pass, rows_before, n_rows);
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

template <typename WidenPair> GPP_DEVICE void widen_words(Span bytes, WidenPair widen)
{
#pragma unroll 1
    for (int at = bytes.first + threadIdx.x * GPP_CUDA_CHUNK; at < bytes.end;
         at += GPP_CUDA_THREADS * GPP_CUDA_CHUNK) {
        const uint4 words = shared<uint4>(at);
        shared<uint4>(at) = {widen(words.x), widen(words.y), widen(words.z), widen(words.w)};
    }
}

/* Turns stored words into samples, whose two bytes are then filtered like 8-bit components. */
GPP_DEVICE void widen_strip(const GppCudaSlot &slot, Span bytes)
{
    const GppWidening widening = slot.widening;
    /* YUV codes only move, which two words can do together. */
    if (widening.gain == 1 << 14 && slot.byte_order == GPP_CUDA_KEEP_BYTE_ORDER)
        widen_words(bytes, [&](uint32_t pair) {
            return (pair << widening.shift & (widening.mask & ~3) * 0x10001u) >> 2;
        });
    else
        widen_words(bytes, [&](uint32_t pair) -> uint32_t {
            return widen_stored_word(slot, pair) | widen_stored_word(slot, pair >> 16) << 16;
        });
    __syncthreads();
}

/* Counts from the start of the component. */
GPP_DEVICE Span tile_reads(const GppCudaAxis &axis, int n_windows)
{
    return {axis.first + window_start(axis, 0),
            axis.first + window_start(axis, n_windows - 1) + axis.taps};
}

/* For the strip that begins with `first_row`, and for those a whole number of groups further on. */
GPP_DEVICE Pass plan_pass(const GppCudaSlot &slot, const GppCudaPlane &plane,
                          const GppCudaLanes &lanes, Tile tile, Span bytes, int first_row)
{
    const GppCudaAxis &axis = slot.x[lanes.axes];
    const GppCudaStrip &strip = slot.strip[lanes.plane];
    const Share share = share_windows(tile.width);
    Pass pass = {open_matrix(axis, share.first_window, tile.width)};
    const auto in_row = [&](int product) {
        const int row = min(share.rank * GPP_CUDA_PASS_ROWS + row_of_quad(product), strip.rows - 1);
        return row_origin(slot, plane, first_row + row, bytes, strip.at + row * strip.pitch) +
               (axis.first + pass.matrix.first_sample) * lanes.step + lanes.offset;
    };
    pass.at[0] = in_row(0);
    pass.at[1] = in_row(1);
    pass.aligned = __all_sync(~0u, !((pass.at[0] | pass.at[1]) & (lanes.step % 2 ? 7 : 15)));
    pass.row = share.rank * GPP_CUDA_PASS_ROWS + 4 * place_in_quad();
    pass.row_step = share.n_sharing * GPP_CUDA_PASS_ROWS;
    pass.at_step = pass.row_step * strip.pitch;
    const int x = share.first_window + quad();
    pass.filtered_at = x < tile.width ? x * slot.filtered_pitch[lanes.axes] : INT32_MIN;
    return pass;
}

GPP_DEVICE Span lane_bytes(const GppCudaSlot &slot, const GppCudaLanes &lanes, Tile tile)
{
    const Span samples = tile_reads(slot.x[lanes.axes], tile.width);
    return {samples.first * lanes.step, samples.end * lanes.step};
}

/* Every row under the tile of the plane that holds these sets of lanes, as many at a time as its
 * strip takes. Filtered columns begin with a tap group, and are written in words of four rows. */
template <bool IS_LUMA_PLANE>
GPP_DEVICE void filter_across(const GppCudaSlot &slot, const GppCudaFrame &frame,
                              const GppCudaLanes *sets, Tile tile)
{
    __builtin_assume(!IS_LUMA_PLANE || sets->axes == 0);
    const GppCudaPlane &plane = frame.plane[sets->plane];
    const GppCudaStrip &strip = slot.strip[sets->plane];
    const int n_sets = IS_LUMA_PLANE ? 1 : strip.n_lane_sets;
    Span bytes = lane_bytes(slot, sets[0], tile);
    if (n_sets > 1) {
        const Span others = lane_bytes(slot, sets[1], tile);
        bytes = {min(bytes.first, others.first), max(bytes.end, others.end)};
    }
    const Span rows = tile_reads(slot.y[sets->axes], tile.height);
    const int lead = (rows.first - slot.y[sets->axes].first) & (GPP_CUDA_TAP_GROUP - 1);
    const bool one_plan = n_sets == 1 && strip.rows >= GPP_CUDA_PASS_ROWS;

    Pass pass;
    int first = rows.first - (lead & 3);
#pragma unroll 1
    do {
        const Span loaded = {max(first, rows.first), min(first + strip.rows, rows.end)};
        load_rows(slot, plane, loaded, bytes, strip.at + (loaded.first - first) * strip.pitch,
                  strip.pitch);
        int i = 0;
#pragma unroll 1
        do {
            if (first <= rows.first || !one_plan)
                pass = plan_pass(slot, plane, sets[i], tile, bytes, first);
            if (i == 0) {
                await_fetches();
                const Span held = {strip.at, strip.at + (loaded.end - first) * strip.pitch};
                if (!IS_LUMA_PLANE && slot.gray_window.factor)
                    apply_gray_window(slot, held);
                if (slot.deep)
                    widen_strip(slot, held);
            }
            filter_any_strip<IS_LUMA_PLANE>(slot, sets[i], pass, first - rows.first + lead,
                                            loaded.end - first);
        } while (++i < n_sets);
        __syncthreads();
    } while ((first += strip.rows) < rows.end);
}
