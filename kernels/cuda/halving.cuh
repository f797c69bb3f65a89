/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Packed RGB at exactly half size, from and to the GPU's own memory.
 *
 * Every result is the mean of two by two pixels, so there are no taps to look up. A thread makes a
 * run of four neighbouring pixels, because eight source pixels are a whole number of 8-byte loads
 * at three or four bytes each, and four elements are one vector store.
 *
 *   row 2y      RGB RGB | RGB RGB | RGB RGB | RGB RGB     three loads of 8 bytes
 *   row 2y + 1  RGB RGB | RGB RGB | RGB RGB | RGB RGB     three more
 *               pixel 0   pixel 1   pixel 2   pixel 3
 *
 * A byte permutation puts a channel's two neighbours side by side, and one dp2a adds both. Where
 * rows are not aligned, loads are shifted into place and the stores go through a canvas. */
#pragma once

#include "kernels/cuda/store.cuh"

using PixelRun = int32_t[GPP_CUDA_PIXEL_RUN][3];

/* Both lerps are exact, and leave each of the four bytes with this weight. */
constexpr uint32_t QUARTER_WEIGHTS = 0x10001 << (GPP_SAMPLE_BITS - 2);

GPP_DEVICE int first_tap(const GppCudaAxis &axis)
{
    return axis.first + (int)(axis.ramp.start >> 32);
}

template <int STEP> GPP_DEVICE void read_aligned_run(uint64_t from, uint32_t (&words)[2 * STEP])
{
#pragma unroll
    for (int i = 0; i < STEP; i++) {
        const uint2 two = __ldg((const uint2 *)from + i);
        words[2 * i] = two.x;
        words[2 * i + 1] = two.y;
    }
}

/* Reads only those pairs of words that hold some of the `n_bytes`. */
template <int STEP>
GPP_DEVICE void read_any_run(uint64_t from, int n_bytes, uint32_t (&words)[2 * STEP])
{
    const int lead = from % sizeof(uint2);
    uint32_t stored[2 * STEP + 2];
#pragma unroll
    for (int i = 0; i <= STEP; i++) {
        const bool wanted = i * (int)sizeof(uint2) < lead + n_bytes;
        const uint2 two = wanted ? __ldg((const uint2 *)(from - lead) + i) : uint2{};
        stored[2 * i] = two.x;
        stored[2 * i + 1] = two.y;
    }
#pragma unroll
    for (int i = 0; i < 2 * STEP; i++)
        words[i] = __funnelshift_r(lead < 4 ? stored[i] : stored[i + 1],
                                   lead < 4 ? stored[i + 1] : stored[i + 2], lead * 8);
}

template <int STEP, bool ALIGNED>
GPP_DEVICE void halve_run(const GppCudaSlot &slot, const GppCudaPlane &plane, int x, int y,
                          PixelRun &pixels)
{
    const int column = first_tap(slot.x[0]) + 2 * x;
    const int row = first_tap(slot.y[0]) + 2 * y;
    uint32_t words[2][2 * STEP];
#pragma unroll
    for (int next = 0; next < 2; next++) {
        const uint64_t from =
            step_address(plane.origin + column * STEP, row + next, (int32_t)plane.stride);
        if (ALIGNED)
            read_aligned_run<STEP>(from, words[next]);
        else
            read_any_run<STEP>(from, 2 * STEP * min(slot.columns - x, GPP_CUDA_PIXEL_RUN),
                               words[next]);
    }
#pragma unroll
    for (int i = 0; i < GPP_CUDA_PIXEL_RUN; i++) {
        const int word = i * STEP / 2;
        const uint32_t skew = i * STEP % 2 ? 0x2222 : 0;
        int32_t *pixel = pixels[i];
        pixel[0] = pixel[1] = pixel[2] = 0;
#pragma unroll
        for (int next = 0; next < 2; next++) {
            const uint32_t low = words[next][word], high = words[next][word + 1];
            const uint32_t first_two = permute(low, high, slot.lanes[0].selector[0] + skew);
            const uint32_t last = permute(low, high, slot.lanes[0].selector[1] + skew);
            pixel[0] = dot_low(QUARTER_WEIGHTS, first_two, pixel[0]);
            pixel[1] = dot_high(QUARTER_WEIGHTS, first_two, pixel[1]);
            pixel[2] = dot_low(QUARTER_WEIGHTS, last, pixel[2]);
        }
    }
}

template <typename Element> struct alignas(GPP_CUDA_PIXEL_RUN * sizeof(Element)) Vector {
    Element element[GPP_CUDA_PIXEL_RUN];
};

/* Stores ELEMENTS channels of each pixel, from `channel` on. */
template <int ELEMENTS, typename Encode>
GPP_DEVICE void store_run(uint64_t to, const PixelRun &pixels, int channel, Encode encode)
{
    using Element = decltype(encode(0, 0));
#pragma unroll
    for (int v = 0; v < ELEMENTS; v++) {
        Vector<Element> vector;
#pragma unroll
        for (int i = 0; i < GPP_CUDA_PIXEL_RUN; i++) {
            const int at = v * GPP_CUDA_PIXEL_RUN + i, c = channel + at % ELEMENTS;
            vector.element[i] = c < 3 ? encode(pixels[at / ELEMENTS][c], c) : 255;
        }
        ((Vector<Element> *)to)[v] = vector;
    }
}

GPP_DEVICE void draw_run(const GppCudaOutput &output, const GppCudaSlot &slot, int x, int y,
                         PixelRun &pixels)
{
    with_encoder(output, [&](auto encode) {
        constexpr int ELEMENT_BYTES = sizeof(encode(0, 0));
        const uint64_t to = output_address(output, slot, 0, x, y);
        if (output.pixel_bytes == 3 * ELEMENT_BYTES) {
            store_run<3>(to, pixels, 0, encode);
        } else if (ELEMENT_BYTES == 1 && output.pixel_bytes == 4) {
            store_run<4>(to, pixels, 0, encode);
        } else {
            store_run<1>(to, pixels, 0, encode);
            if (output.n_channels == 3) {
                store_run<1>(output_address(output, slot, 1, x, y), pixels, 1, encode);
                store_run<1>(output_address(output, slot, 2, x, y), pixels, 2, encode);
            }
        }
    });
}

/* The canvas has room for the pixels past the picture. */
GPP_DEVICE void draw_run_on_canvas(const GppCudaOutput &output, const GppCudaSlot &slot, Tile tile,
                                   int x, int y, PixelRun &pixels)
{
    const int run_at = offset_of(slot.in_canvas, x, y), step = slot.in_canvas.step_x;
    with_encoder(output, [&](auto encode) {
        using Element = decltype(encode(0, 0));
#pragma unroll
        for (int c = 0; c < 3 && c < output.n_channels; c++) {
            const int at = channel_in_canvas(output, slot, tile, c) + run_at;
#pragma unroll
            for (int i = 0; i < GPP_CUDA_PIXEL_RUN; i++) {
                shared<Element>(at + i * step) = encode(pixels[i][c], c);
                if (sizeof(Element) == 1 && c == 2 && output.pixel_bytes == 4)
                    shared<uint8_t>(at + i * step + 1) = 255;
            }
        }
    });
}

/* Without ALIGNED, rows may begin and end anywhere, and the tile has a canvas. */
template <bool ALIGNED>
GPP_DEVICE void halving_tile(const GppCudaOutput &output, const GppCudaSlot &slot, Tile tile,
                             const GppCudaFrame &frame)
{
    const int first = threadIdx.x * GPP_CUDA_PIXEL_RUN, x = first & ((1 << slot.tile_shift) - 1);
#pragma unroll 1
    for (int y = first >> slot.tile_shift; x < tile.width && y < tile.height;
         y += GPP_CUDA_THREADS * GPP_CUDA_PIXEL_RUN >> slot.tile_shift) {
        PixelRun pixels;
        if (slot.lanes[0].step == 3)
            halve_run<3, ALIGNED>(slot, frame.plane[0], tile.x + x, tile.y + y, pixels);
        else
            halve_run<4, ALIGNED>(slot, frame.plane[0], tile.x + x, tile.y + y, pixels);

        make_gray_if_wanted(output, pixels);
        if (ALIGNED)
            draw_run(output, slot, tile.x + x, tile.y + y, pixels);
        else
            draw_run_on_canvas(output, slot, tile, x, y, pixels);
    }
    if (!ALIGNED)
        store_canvas(output, slot, tile);
}
