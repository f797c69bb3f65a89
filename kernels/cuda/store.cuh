/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* From filtered samples to the output: colour, type, orientation, layout and padding.
 *
 * Neighbouring threads hold neighbouring columns of the stored frame. If their elements are not
 * neighbours in the output too, the tile is first drawn on a canvas in shared memory, laid out like
 * the output, and then copied in aligned chunks. */
#pragma once

#include "kernels/cuda/tile.cuh"

/* Where one column of a tile goes: straight to the output, or to shared memory first. */
struct Canvas {
    uint64_t channel[3];
    int step_y;
};

GPP_DEVICE int offset_of(GppCudaSteps steps, int x, int y)
{
    return steps.origin + x * steps.step_x + y * steps.step_y;
}

/* An index that is not constant would force the output that compose.cuh makes into memory. */
template <typename T> GPP_DEVICE T one_of(const T (&three)[3], int i)
{
    const T first = three[0], second = three[1], third = three[2];
    return i == 0 ? first : i == 1 ? second : third;
}

GPP_DEVICE int64_t repeated_offset(const GppCudaSlot &slot)
{
    return slot.offset + (int64_t)((uint64_t)blockIdx.z * slot.repeat_stride);
}

GPP_DEVICE uint64_t output_address(const GppCudaOutput &output, const GppCudaSlot &slot,
                                   int channel, int x, int y)
{
    return one_of(output.channel, channel) +
           (repeated_offset(slot) + offset_of(slot.in_slot, x, y));
}

/* Each byte has the place within a chunk that it will have in the output. */
GPP_DEVICE int canvas_at(const GppCudaOutput &output, const GppCudaSlot &slot, Tile tile, int plane)
{
    const int phase = output_address(output, slot, plane, tile.x, tile.y) % GPP_CUDA_CHUNK;
    return plane * slot.canvas_plane_bytes + phase;
}

GPP_DEVICE int channel_in_canvas(const GppCudaOutput &output, const GppCudaSlot &slot, Tile tile,
                                 int c)
{
    return output.n_planes == 1 ? canvas_at(output, slot, tile, 0) + c * output.element_bytes
                                : canvas_at(output, slot, tile, c);
}

GPP_DEVICE Canvas open_canvas(const GppCudaOutput &output, const GppCudaSlot &slot, Tile tile,
                              int x)
{
    if (!slot.canvas_plane_bytes)
        return {{output_address(output, slot, 0, tile.x + x, tile.y),
                 output_address(output, slot, 1, tile.x + x, tile.y),
                 output_address(output, slot, 2, tile.x + x, tile.y)},
                slot.in_slot.step_y};

    Canvas canvas = {{}, slot.in_canvas.step_y};
#pragma unroll
    for (int c = 0; c < 3; c++)
        canvas.channel[c] = (uint64_t)(shared_memory + channel_in_canvas(output, slot, tile, c) +
                                       offset_of(slot.in_canvas, x, 0));
    return canvas;
}

template <int N> GPP_DEVICE void map_tones(const GppCudaSlot &slot, int32_t (&pixels)[N][3])
{
    const GppToneMap *map = (const GppToneMap *)slot.tone_map;
    __builtin_assume(__isGlobal(map));
    /* The branch is outside the loops, so that the lookups of all pixels are in flight together. */
    if (map->transfer == GPP_TRANSFER_HLG) {
#pragma unroll
        for (int i = 0; i < N; i++)
            gpp_map_tones(map, true, pixels[i]);
    } else {
#pragma unroll
        for (int i = 0; i < N; i++)
            gpp_map_tones(map, false, pixels[i]);
    }
}

template <bool MAY_MAP_TONES, int N>
GPP_DEVICE void convert_colors(const GppCudaSlot &slot, int32_t (&pixels)[N][3])
{
    if (slot.has_matrix) {
#pragma unroll
        for (int i = 0; i < N; i++) {
            const int32_t yuv[3] = {pixels[i][0], pixels[i][1], pixels[i][2]};
            gpp_yuv_to_color(&slot.matrix, yuv, pixels[i]);
        }
    }
    if (MAY_MAP_TONES && slot.tone_map)
        map_tones(slot, pixels);
}

template <int N>
GPP_DEVICE void make_gray_if_wanted(const GppCudaOutput &output, int32_t (&pixels)[N][3])
{
    if (output.n_channels == 1) {
#pragma unroll
        for (int i = 0; i < N; i++)
            pixels[i][0] = gpp_to_gray(pixels[i]);
    }
}

/* Calls `use` with the function that makes an element of a sample and its channel. */
template <typename Use> GPP_DEVICE void with_encoder(const GppCudaOutput &output, Use use)
{
    admit_next_kernel();
    const auto as_float = [&](int32_t sample, int c) {
        return gpp_normalize(sample, output.normalizer[c]);
    };
    if (output.encoder == GPP_CUDA_SAMPLES)
        use([](int32_t sample, int) { return (int16_t)sample; });
    else if (output.encoder == GPP_CUDA_FLOAT32)
        use(as_float);
    else if (output.encoder == GPP_CUDA_QUANTIZED)
        use([&](int32_t sample, int c) -> uint8_t {
            return gpp_quantize(sample, output.quantizer[c]) ^ output.sign_flip;
        });
    else
        /* One more copy of the stores would cost more than this choice does. */
        use([&](int32_t sample, int c) {
            const float value = as_float(sample, c);
            return output.encoder == GPP_CUDA_FLOAT16 ? half_bits(value) : bfloat_bits(value);
        });
}

/* Stores colours in every ROW_STEP-th row from row y of the tile. Pixels past `last_y` must repeat
 * the one there. */
template <int ROW_STEP = 1, int N>
GPP_DEVICE void store_pixels(const GppCudaOutput &output, const Canvas &canvas, int y, int last_y,
                             int32_t (&pixels)[N][3])
{
    make_gray_if_wanted(output, pixels);
    int rows[N];
#pragma unroll
    for (int i = 0; i < N; i++)
        rows[i] = min(y + i * ROW_STEP, last_y);

    with_encoder(output, [&](auto encode) {
        using Element = decltype(encode(0, 0));
#pragma unroll
        for (int c = 0; c < 3; c++) {
            if (c == 1 && output.n_channels == 1)
                return;
#pragma unroll
            for (int i = 0; i < N; i++)
                *(Element *)step_address(canvas.channel[c], rows[i], canvas.step_y) =
                    encode(pixels[i][c], c);
        }
        if (sizeof(Element) == 1 && output.pixel_bytes == 4) {
#pragma unroll
            for (int i = 0; i < N; i++)
                ((uint8_t *)step_address(canvas.channel[0], rows[i], canvas.step_y))[3] = 255;
        }
    });
}

/* The same for samples. Those that meet no matrix must be clamped already. */
template <bool MAY_MAP_TONES, int N>
GPP_DEVICE void draw(const GppCudaOutput &output, const GppCudaSlot &slot, const Canvas &canvas,
                     int y, int last_y, int32_t (&pixels)[N][3])
{
    convert_colors<MAY_MAP_TONES>(slot, pixels);
    store_pixels(output, canvas, y, last_y, pixels);
}

/* Replaces a pixel that the thread has stored. */
GPP_DEVICE void store_padding(const GppCudaOutput &output, const Canvas &canvas, int y)
{
#pragma unroll
    for (int plane = 0; plane < 3; plane++) {
        uint8_t *pixel = (uint8_t *)step_address(canvas.channel[plane], y, canvas.step_y);
#pragma unroll 1
        for (int i = 0; plane < output.n_planes && i < output.pixel_bytes; i++)
            pixel[i] = one_of(output.padding[plane], i / 4) >> i % 4 * 8;
    }
}

using RowGroup = int32_t[GPP_CUDA_ROW_GROUP][3];

/* A thread takes a few rows of one column. `filter(y, pixels)` gives them from row y of the tile.
 */
template <bool MAY_MAP_TONES, typename Filter>
GPP_DEVICE void draw_column(const GppCudaOutput &output, const GppCudaSlot &slot, Tile tile,
                            Filter filter)
{
    const int x = thread_column(slot), n_rows = x < tile.width ? tile.height : 0;
    const Canvas canvas = open_canvas(output, slot, tile, x);
#pragma unroll 1
    for (int y = thread_row(slot) * GPP_CUDA_ROW_GROUP; y < n_rows;
         y += (GPP_CUDA_THREADS >> slot.tile_shift) * GPP_CUDA_ROW_GROUP) {
        RowGroup pixels;
        filter(y, pixels);
        draw<MAY_MAP_TONES>(output, slot, canvas, y, n_rows - 1, pixels);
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
    constexpr int THREADS_PER_ROW = 8;
    if (!slot.canvas_plane_bytes)
        return;
    __syncthreads();

    /* The pixel that comes first in memory. */
    const int x = slot.flip_x ? tile.width - 1 : 0, y = slot.flip_y ? tile.height - 1 : 0;
    const int row_bytes = (slot.transpose ? tile.height : tile.width) * output.pixel_bytes;
    const int n_rows = slot.transpose ? tile.width : tile.height;
    const int pitch = abs(slot.transpose ? slot.in_canvas.step_x : slot.in_canvas.step_y);
#pragma unroll 1
    for (int plane = 0; plane < output.n_planes; plane++) {
        const int from = canvas_at(output, slot, tile, plane) + offset_of(slot.in_canvas, x, y);
        const uint64_t to = output_address(output, slot, plane, tile.x + x, tile.y + y);
#pragma unroll 1
        for (int row = threadIdx.x / THREADS_PER_ROW; row < n_rows;
             row += GPP_CUDA_THREADS / THREADS_PER_ROW) {
            const int at = from + row * pitch;
            write_span<THREADS_PER_ROW>(
                to + row * output.row_stride, row_bytes,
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

GPP_DEVICE void pad_row(const GppCudaOutput &output, const GppCudaSlot &slot, int y)
{
    const bool has_picture = y >= slot.place_y && y < slot.place_y + slot.place_height;
    const Span left = {0, has_picture ? slot.place_x : output.width};
    const Span right = {has_picture ? slot.place_x + slot.place_width : output.width, output.width};
    const int64_t offset = repeated_offset(slot) + y * output.row_stride;
#pragma unroll 1
    for (int i = 0; i < 2 * output.n_planes; i++) {
        const Span span = i % 2 ? right : left;
        if (span.first < span.end)
            pad_span(output, i / 2, output.channel[i / 2] + offset, span);
    }
}

GPP_DEVICE void pad_rows(const GppCudaOutput &output, const GppCudaSlot &slot)
{
    const uint32_t block = (blockIdx.y - slot.tiles_down) * gridDim.x + blockIdx.x;
    if (block >= slot.n_padding_blocks)
        return;
#pragma unroll 1
    for (int y = block * WARPS + threadIdx.x / 32; y < output.height;
         y += slot.n_padding_blocks * WARPS)
        pad_row(output, slot, y);
}
