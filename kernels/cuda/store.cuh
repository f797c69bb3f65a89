/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* From filtered samples to the output: colour, type, turn, layout and padding. */
#pragma once

#include "kernels/cuda/tile.cuh"

/* Where the pixels of a tile go: straight to the output, or to shared memory first. */
struct Canvas {
    uint8_t *channel[3]; /* of the tile's first pixel */
    int64_t step_x, step_y;
};

/* A tile after its turn. */
struct Placement {
    int64_t offset; /* from the output's first pixel */
    int width, height;
};

GPP_DEVICE Placement place_tile(const GppCudaOutput &output, const GppCudaSlot &slot, Tile tile)
{
    const int x = slot.flip_x ? slot.columns - tile.x - tile.width : tile.x;
    const int y = slot.flip_y ? slot.rows - tile.y - tile.height : tile.y;
    const int u = slot.place_x + (slot.transpose ? y : x);
    const int v = slot.place_y + (slot.transpose ? x : y);
    return {slot.index * output.slot_stride + v * output.row_stride + u * output.pixel_bytes,
            slot.transpose ? tile.height : tile.width, slot.transpose ? tile.width : tile.height};
}

/* With the canvas's pitch, this gives every byte the place within a chunk that it has in the
 * output. */
GPP_DEVICE int canvas_plane_at(const GppCudaOutput &output, const GppCudaSlot &slot,
                               Placement placement, int plane)
{
    const int phase = (output.channel[plane] + placement.offset) % GPP_CUDA_CHUNK;
    return slot.canvas_at + plane * slot.canvas_plane_bytes + phase;
}

GPP_DEVICE Canvas open_canvas(const GppCudaOutput &output, const GppCudaSlot &slot, Tile tile)
{
    const Placement placement = place_tile(output, slot, tile);
    const int64_t pitch = slot.canvas_pitch ? slot.canvas_pitch : output.row_stride;
    const int64_t across = slot.transpose ? pitch : output.pixel_bytes;
    const int64_t down = slot.transpose ? output.pixel_bytes : pitch;
    const int64_t corner =
        (slot.flip_x ? tile.width - 1 : 0) * across + (slot.flip_y ? tile.height - 1 : 0) * down;

    Canvas canvas = {{}, slot.flip_x ? -across : across, slot.flip_y ? -down : down};
#pragma unroll
    for (int c = 0; c < 3; c++) {
        if (!slot.canvas_pitch)
            canvas.channel[c] = (uint8_t *)output.channel[c] + placement.offset + corner;
        else if (c && output.n_planes == 1)
            canvas.channel[c] = canvas.channel[0] + c * output.element_bytes;
        else
            canvas.channel[c] =
                shared_memory + canvas_plane_at(output, slot, placement, c) + corner;
    }
    return canvas;
}

template <int N>
GPP_DEVICE void convert_colors(const GppCudaOutput &output, const GppCudaSlot &slot,
                               int32_t (&pixels)[N][3])
{
    if (slot.yuv) {
#pragma unroll
        for (int i = 0; i < N; i++) {
            const int32_t yuv[3] = {pixels[i][0], pixels[i][1], pixels[i][2]};
            gpp_yuv_to_color(&slot.matrix, yuv, pixels[i]);
        }
    }
    if (output.n_channels == 1) {
#pragma unroll
        for (int i = 0; i < N; i++)
            pixels[i][0] = gpp_to_gray(pixels[i]);
    }
}

template <typename Element, int N, typename Encode>
GPP_DEVICE void draw_channels(const Canvas &canvas, int64_t offset, int n_channels, int n_pixels,
                              const int32_t (&pixels)[N][3], Encode encode)
{
#pragma unroll
    for (int c = 0; c < 3; c++) {
        if (c == 1 && n_channels == 1)
            return;
        uint8_t *to = canvas.channel[c] + offset;
#pragma unroll
        for (int i = 0; i < N; i++, to += canvas.step_y) {
            const Element element = encode(pixels[i][c], c);
            if (i < n_pixels)
                *(Element *)to = element;
        }
    }
}

/* Draws `n_pixels` from (x, y) of the tile downwards. RGB samples must be clamped already. */
template <int N>
GPP_DEVICE void draw(const GppCudaOutput &output, const GppCudaSlot &slot, const Canvas &canvas,
                     int x, int y, int n_pixels, int32_t (&pixels)[N][3])
{
    convert_colors(output, slot, pixels);
    const int64_t offset = x * canvas.step_x + y * canvas.step_y;
    const auto as_float = [&](int32_t sample, int c) {
        return gpp_normalize(sample, output.normalizer[c]);
    };
    const auto as_half = [&](int32_t sample, int c) { return half_bits(as_float(sample, c)); };
    const auto as_integer = [&](int32_t sample, int c) {
        return gpp_quantize(sample, output.quantizer[c]) ^ output.sign_flip;
    };

    if (output.element_bytes == 4) {
        draw_channels<float>(canvas, offset, output.n_channels, n_pixels, pixels, as_float);
    } else if (output.element_bytes == 2) {
        draw_channels<uint16_t>(canvas, offset, output.n_channels, n_pixels, pixels, as_half);
    } else {
        draw_channels<uint8_t>(canvas, offset, output.n_channels, n_pixels, pixels, as_integer);
        if (output.pixel_bytes == 4)
            draw_channels<uint8_t>(canvas, offset + 3, 1, n_pixels, pixels,
                                   [](int32_t, int) { return 255; });
    }
}

/* THREADS neighbours write a span: in aligned chunks, with single bytes at its two ends. */
template <int THREADS, typename ByteAt, typename ChunkAt>
GPP_DEVICE void write_span(uint64_t to, int n_bytes, ByteAt byte_at, ChunkAt chunk_at)
{
    const int lane = threadIdx.x % THREADS;
    const int head = min(n_bytes, (int)(-to % GPP_CUDA_CHUNK));
    const int body = (n_bytes - head) & -GPP_CUDA_CHUNK;
#pragma unroll 1
    for (int i = head + lane * GPP_CUDA_CHUNK; i < head + body; i += THREADS * GPP_CUDA_CHUNK)
        *(uint4 *)(to + i) = chunk_at(i);
#pragma unroll 1
    for (int loose = lane; loose < n_bytes - body; loose += THREADS) {
        const int i = loose < head ? loose : loose + body;
        *(uint8_t *)(to + i) = byte_at(i);
    }
}

GPP_DEVICE void store_canvas(const GppCudaOutput &output, const GppCudaSlot &slot, Tile tile)
{
    constexpr int THREADS_PER_ROW = 16;
    if (!slot.canvas_pitch)
        return;
    __syncthreads();

    const Placement placement = place_tile(output, slot, tile);
#pragma unroll 1
    for (int plane = 0; plane < output.n_planes; plane++) {
        const int plane_at = canvas_plane_at(output, slot, placement, plane);
#pragma unroll 1
        for (int row = threadIdx.x / THREADS_PER_ROW; row < placement.height;
             row += blockDim.x / THREADS_PER_ROW) {
            const int at = plane_at + row * slot.canvas_pitch;
            write_span<THREADS_PER_ROW>(
                output.channel[plane] + placement.offset + row * output.row_stride,
                placement.width * output.pixel_bytes,
                [&](int i) { return shared<uint8_t>(at + i); },
                [&](int i) { return shared<uint4>(at + i); });
        }
    }
}

GPP_DEVICE void pad_span(const GppCudaOutput &output, int plane, uint64_t row, Span pixels)
{
    const uint32_t *pattern = output.padding[plane];
    const bool uniform = pattern[0] == pattern[1] && pattern[1] == pattern[2];
    const auto word_at = [&](uint32_t i) {
        const uint32_t word = i / 4 % 3;
        return __funnelshift_r(pattern[word], pattern[(word + 1) % 3], i * 8);
    };
    const uint64_t to = row + pixels.first * output.pixel_bytes;
    const uint32_t aligned = word_at(-to % GPP_CUDA_CHUNK);
    write_span<32>(to, (pixels.end - pixels.first) * output.pixel_bytes, word_at, [&](int i) {
        if (uniform)
            return uint4{aligned, aligned, aligned, aligned};
        return uint4{word_at(i), word_at(i + 4), word_at(i + 8), word_at(i)};
    });
}

GPP_DEVICE void pad_rows(const GppCudaOutput &output, const GppCudaSlot &slot)
{
    const int y = (blockIdx.x - slot.n_tiles) * GPP_CUDA_PADDING_ROWS + threadIdx.x / 32;
    if (threadIdx.x / 32 >= GPP_CUDA_PADDING_ROWS || y >= output.height)
        return;

    const bool has_picture = y >= slot.place_y && y < slot.place_y + slot.place_height;
    const Span left = {0, has_picture ? slot.place_x : output.width};
    const Span right = {has_picture ? slot.place_x + slot.place_width : output.width, output.width};
    const int64_t offset = slot.index * output.slot_stride + y * output.row_stride;
#pragma unroll 1
    for (int i = 0; i < 2 * output.n_planes; i++) {
        const Span span = i % 2 ? right : left;
        if (span.first < span.end)
            pad_span(output, i / 2, output.channel[i / 2] + offset, span);
    }
}
