/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Filters too long for shared memory, past ratios of some hundreds: a block for each pixel. */
#pragma once

#include "kernels/cuda/table.cuh"

/* Counts from the start of the component. */
GPP_DEVICE int table_start(const GppCudaAxis &axis, int i)
{
    return axis.first + __ldg((const int32_t *)(axis.windows + i * axis.window_bytes));
}

GPP_DEVICE int64_t table_weight(const GppCudaAxis &axis, int i, int tap)
{
    const int8_t *window = (const int8_t *)(axis.windows + i * axis.window_bytes);
    const int8_t *low = window + gpp_cuda_weight_at(__ldg((const int32_t *)window), tap);
    return __ldg(low + 4) * -256 - __ldg(low);
}

/* This thread's share of the second pass's sum. */
GPP_DEVICE int64_t sum_thread_rows(const GppCudaSlot &slot, const GppCudaFrame &frame, Tile pixel,
                                   int c)
{
    const GppCudaComponent &component = slot.component[c];
    const GppCudaAxis &across = slot.x[c > 0], &down = slot.y[c > 0];
    const int first_byte = component.offset + table_start(across, pixel.x) * component.step;

    int64_t total = 0;
#pragma unroll 1
    for (int row_tap = threadIdx.x; row_tap < down.taps; row_tap += GPP_CUDA_THREADS) {
        const int row = table_start(down, pixel.y) + row_tap;
        int64_t sum = 0;
#pragma unroll 1
        for (int tap = 0; tap < across.taps; tap++)
            sum += table_weight(across, pixel.x, tap) *
                   read_sample(slot, frame.plane[component.plane], row,
                               first_byte + tap * component.step);
        const int32_t sample = gpp_round_sum(sum, across.bits);
        total += table_weight(down, pixel.y, row_tap) *
                 (slot.clamps ? gpp_clamp(sample, 0, slot.highest) : sample);
    }
    return total;
}

GPP_DEVICE void untiled_pixel(const GppCudaOutput &output, const GppCudaSlot &slot, Tile pixel,
                              const GppCudaFrame &frame)
{
    unsigned long long *totals = &shared<unsigned long long>(0);
    if (threadIdx.x < 3)
        totals[threadIdx.x] = 0;
    __syncthreads();
#pragma unroll 1
    for (int c = 0; c < (slot.gray ? 1 : 3); c++) {
        const int64_t share = sum_thread_rows(slot, frame, pixel, c);
        if (share)
            atomicAdd(&totals[c], (unsigned long long)share);
    }
    __syncthreads();
    if (threadIdx.x)
        return;

    int32_t samples[1][3];
#pragma unroll
    for (int c = 0; c < 3; c++) {
        const int32_t sample = gpp_round_sum(totals[slot.gray ? 0 : c], slot.y[c > 0].bits);
        samples[0][c] = slot.has_matrix ? sample : gpp_clamp_color(sample);
    }
    draw<true>(output, slot, open_canvas(output, slot, pixel, 0), 0, 0, samples);
}
