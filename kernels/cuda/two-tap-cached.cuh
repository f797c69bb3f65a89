/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Nearest and two-tap filters over the GPU's own memory. A thread keeps one column, whose taps it
 * works out once, and gathers four rows at a time. So the host lays out no shared memory for a
 * source, and any ratio takes the same tiles. */
#pragma once

#include "kernels/cuda/gather.cuh"

template <typename Reader, bool MAY_MAP_TONES>
GPP_DEVICE void draw_gathered(const GppCudaOutput &output, const GppCudaSlot &slot,
                              const GppCudaFrame &frame, Tile tile)
{
    const Pitched planes = pitched_planes<false>(slot, frame);
    const int x = tile.x + thread_column(slot);
    const GppTap across[2] = {ramp_tap(slot, slot.x[0], x), ramp_tap(slot, slot.x[1], x)};
    draw_column<MAY_MAP_TONES>(output, slot, tile, [&](int y, RowGroup &pixels) {
        PointTaps taps[GPP_CUDA_ROW_GROUP];
#pragma unroll
        for (int i = 0; i < GPP_CUDA_ROW_GROUP; i++) {
            /* Rows past the picture repeat its last. */
            const int row = min(tile.y + y + i, slot.rows - 1);
            taps[i] = {{across[0], across[1]},
                       {ramp_tap(slot, slot.y[0], row), ramp_tap(slot, slot.y[1], row)}};
        }
        gather<Reader>(slot, planes, taps, pixels);
    });
}

/* In both, each reader has a loop, so that none sets up for another before its first load. */

/* The usual formats, which need few registers. */
GPP_DEVICE void cached_interleaved_tile(const GppCudaOutput &output, const GppCudaSlot &slot,
                                        Tile tile, const GppCudaFrame &frame)
{
    if (slot.reader == GPP_CUDA_READ_SEMI_PLANAR)
        draw_gathered<SemiPlanarReader, false>(output, slot, frame, tile);
    else
        draw_gathered<PackedReader, false>(output, slot, frame, tile);
    store_canvas(output, slot, tile);
}

GPP_DEVICE void cached_components_tile(const GppCudaOutput &output, const GppCudaSlot &slot,
                                       Tile tile, const GppCudaFrame &frame)
{
    if (slot.deep)
        draw_gathered<ComponentReader<uint16_t>, true>(output, slot, frame, tile);
    else
        draw_gathered<ComponentReader<uint8_t>, true>(output, slot, frame, tile);
    store_canvas(output, slot, tile);
}
