/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Filters of any length. A block runs both passes for its tile, and they meet in shared memory:
 *
 *   planes -> strip -> filtered columns -> resampled rows -> target
 *       load.cuh   table-rows.cuh    filter_down()     store.cuh
 *
 * The resampled rows take the strip's place, which is no longer needed by then. Luma in a plane of
 * its own goes through both passes first, so that chroma's filtered columns can take the place of
 * luma's. */
#pragma once

#include "kernels/cuda/store.cuh"
#include "kernels/cuda/table-rows.cuh"

/* A warp for each axis. */
GPP_DEVICE void load_windows(const GppCudaSlot &slot, Tile tile)
{
    const int warp = threadIdx.x / 32, down = warp % 2;
    const GppCudaAxis &axis = (down ? slot.y : slot.x)[warp / 2];
    const uint64_t first = step_address(axis.windows, down ? tile.y : tile.x, axis.window_bytes);
    const int at = axis.windows_at, n_bytes = (down ? tile.height : tile.width) * axis.window_bytes;
#pragma unroll 1
    for (int i = threadIdx.x % 32 * GPP_CUDA_CHUNK; i < n_bytes && warp / 2 <= slot.yuv;
         i += 32 * GPP_CUDA_CHUNK)
        fetch(at + i, first + i);
    await_fetches();
}

/* The second pass, for N components from FIRST on. */
template <int FIRST, int N> GPP_DEVICE void filter_down(const GppCudaSlot &slot, Tile tile)
{
    const GppCudaAxis &axis = slot.y[FIRST];
    const int first_row = window_start(axis, 0) & -GPP_CUDA_TAP_GROUP;
    const int pitch = slot.filtered_pitch[FIRST], bits = axis.bits;
    int filtered_at[N], resampled_at[N];
#pragma unroll
    for (int i = 0; i < N; i++) {
        filtered_at[i] = slot.component[FIRST + i].filtered_at;
        resampled_at[i] = slot.component[FIRST + i].resampled_at;
    }

    const Share share = share_windows(tile.height);
#pragma unroll 1
    for (int first = share.first_window; first < tile.height;
         first += WARPS * GPP_CUDA_WINDOW_GROUP) {
        const WeightMatrix matrix = open_matrix(axis, first, tile.height);
        const int to = (first + quad()) * slot.resampled_pitch + place_in_quad() * 2 * SAMPLE_BYTES;
#pragma unroll 1
        for (int x = share.rank * GPP_CUDA_WINDOW_GROUP; x < tile.width;
             x += share.n_sharing * GPP_CUDA_WINDOW_GROUP) {
            Sums low[N], high[N] = {};
#pragma unroll
            for (int i = 0; i < N; i++)
                low[i] = sums_from(1 << (bits - 1));
            int at = min(x + quad(), tile.width - 1) * pitch +
                     (matrix.first_sample - first_row) * SAMPLE_BYTES;
            for_each_product(matrix, [&](uint4 weights) {
#pragma unroll
                for (int i = 0; i < N; i++) {
                    const uint4 bytes = shared<uint4>(filtered_at[i] + at);
                    add_product<uint8_t>(low[i], weights, {bytes.x, bytes.z});
                    add_product<int8_t>(high[i], weights, {bytes.y, bytes.w});
                }
                at += PRODUCT_TAPS * SAMPLE_BYTES;
            });
#pragma unroll
            for (int i = 0; i < N; i++)
                shared<uint32_t>(resampled_at[i] + to + x * SAMPLE_BYTES) =
                    permute(join_sums(low[i], high[i], 0, bits),
                            join_sums(low[i], high[i], 1, bits), 0x5410);
        }
    }
}

GPP_DEVICE void read_resampled(const GppCudaSlot &slot, int y, RowGroup &pixels)
{
    const int pitch = slot.resampled_pitch;
    const int at = y * pitch + thread_column(slot) * SAMPLE_BYTES;
#pragma unroll
    for (int i = 0; i < 3 * GPP_CUDA_ROW_GROUP; i++)
        pixels[i / 3][i % 3] =
            shared<int16_t>(slot.component[i % 3].resampled_at + at + i / 3 * pitch);
    if (!slot.has_matrix) {
#pragma unroll
        for (int i = 0; i < 3 * GPP_CUDA_ROW_GROUP; i++)
            pixels[i / 3][i % 3] = gpp_clamp_color(pixels[i / 3][i % 3]);
    }
}

template <bool LUMA_FIRST>
GPP_DEVICE void table_tile(const GppCudaOutput &output, const GppCudaSlot &slot, Tile tile,
                           const GppCudaFrame &frame)
{
    load_windows(slot, tile);
    __builtin_assume(!LUMA_FIRST || slot.yuv);
    if (LUMA_FIRST) {
        filter_across<true>(slot, frame, slot.lanes, tile);
        filter_down<0, 1>(slot, tile);
    }
#pragma unroll 1
    for (int i = LUMA_FIRST; i < slot.n_lane_sets; i += slot.strip[slot.lanes[i].plane].n_lane_sets)
        filter_across<false>(slot, frame, &slot.lanes[i], tile);

    if (!slot.yuv && !slot.gray) {
        filter_down<0, 3>(slot, tile);
    } else {
        if (!LUMA_FIRST)
            filter_down<0, 1>(slot, tile);
        if (slot.yuv)
            filter_down<1, 2>(slot, tile);
    }
    __syncthreads();
    if (output.encoder == GPP_CUDA_SAMPLES && slot.samples_at == slot.component[0].resampled_at)
        return;
    draw_column<true>(output, slot, tile,
                      [&](int y, RowGroup &pixels) { read_resampled(slot, y, pixels); });
    store_canvas(output, slot, tile);
}
