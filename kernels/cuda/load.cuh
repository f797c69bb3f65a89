/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* From a pitched plane or an array into shared memory. Filters see no difference after this. */
#pragma once

#include "kernels/cuda/tile.cuh"

enum {
    LINE_BYTES = 128,
    BURST_BYTES = 5 * LINE_BYTES,
    THREADS_PER_LINE = LINE_BYTES / GPP_CUDA_CHUNK,
    ROWS_AT_ONCE = GPP_CUDA_THREADS / THREADS_PER_LINE,
};

/* A row keeps its place within a chunk, except that 16-bit words always end up aligned. */
GPP_DEVICE int chunk_phase(const GppCudaSlot &slot, uint32_t address)
{
    return address & (GPP_CUDA_CHUNK - 1 - slot.deep);
}

/* Where byte 0 of `row` would be, when those `bytes` of it were loaded to `at`. */
GPP_DEVICE int row_origin(const GppCudaSlot &slot, const GppCudaPlane &plane, int row, Span bytes,
                          int at)
{
    const uint32_t address = (uint32_t)plane.origin + row * (uint32_t)plane.stride + bytes.first;
    return at + chunk_phase(slot, address) - bytes.first;
}

GPP_DEVICE int stored_row(const GppCudaPlane &plane, int row)
{
    return plane.has_row_map ? __ldg((const uint16_t *)plane.begin + row) : row;
}

GPP_DEVICE uint64_t row_address(const GppCudaPlane &plane, int row)
{
    return plane.origin + stored_row(plane, row) * plane.stride;
}

GPP_DEVICE uint2 read_texel(const GppCudaPlane &plane, int x, int row)
{
    const uint4 texel = tex2D<uint4>(plane.texture, x + 0.5f, row + 0.5f);
    const uint2 words = {permute(texel.x, texel.y, 0x5410), permute(texel.z, texel.w, 0x5410)};
    return {plane.channel_bytes == 1 ? permute(words.x, words.y, 0x6420) : words.x, words.y};
}

GPP_DEVICE void keep_texel(int at, uint2 texel, int n_bytes)
{
    if (n_bytes == 1)
        shared<uint8_t>(at) = texel.x;
    else if (n_bytes == 2)
        shared<uint16_t>(at) = texel.x;
    else if (n_bytes == 4)
        shared<uint32_t>(at) = texel.x;
    else
        shared<uint2>(at) = texel;
}

GPP_DEVICE void load_array_row(const GppCudaPlane &plane, int row, Span bytes, int at)
{
    constexpr int IN_FLIGHT = 4;
    const int size = plane.texel_bytes, last = (bytes.end - 1) / size;
    const int origin = at - (bytes.first & -GPP_CUDA_CHUNK);
#pragma unroll 1
    for (int x = bytes.first / size + threadIdx.x % THREADS_PER_LINE; x <= last;) {
        uint2 texels[IN_FLIGHT];
#pragma unroll
        for (int i = 0; i < IN_FLIGHT; i++)
            texels[i] = read_texel(plane, min(x + i * THREADS_PER_LINE, last), row);
#pragma unroll
        for (int i = 0; i < IN_FLIGHT; i++, x += THREADS_PER_LINE)
            if (x <= last)
                keep_texel(origin + x * size, texels[i], size);
    }
}

/* For chunks that stick out of the block, and for 16-bit words at odd addresses. */
GPP_DEVICE void load_row_with_care(const GppCudaPlane &plane, uint64_t from, Span wanted, int at)
{
#pragma unroll 1
    for (int i = threadIdx.x % THREADS_PER_LINE * GPP_CUDA_CHUNK; i < wanted.end; i += LINE_BYTES) {
        if (from % 2 == 0 && from + i >= plane.begin && from + i + GPP_CUDA_CHUNK <= plane.end) {
            fetch(at + i, from + i);
            continue;
        }
#pragma unroll 1
        for (int j = max(i, wanted.first); j < min(i + GPP_CUDA_CHUNK, wanted.end); j++)
            shared<uint8_t>(at + j) = __ldg((const uint8_t *)from + j);
    }
}

/* Fetches the chunks of `n_rows` rows that lie ROWS_AT_ONCE apart, and so begin alike within one.
 * Neighbouring threads take the chunks of one cache line, which is what host memory needs. */
GPP_DEVICE void fetch_rows(uint64_t first, int32_t stride, int n_bytes, int n_rows, int at,
                           int pitch)
{
    int i = threadIdx.x % THREADS_PER_LINE * GPP_CUDA_CHUNK - (int)(first % LINE_BYTES);
#pragma unroll 1
    do {
        uint64_t from = first + i;
        int to = at + i, n = n_rows;
#pragma unroll 1
        do {
#pragma unroll
            for (int line = 0; line < BURST_BYTES; line += LINE_BYTES)
                fetch(to + line, from + line, (uint32_t)(i + line) < (uint32_t)n_bytes);
            from = step_address(from, ROWS_AT_ONCE, stride);
            to += ROWS_AT_ONCE * pitch;
        } while (--n);
    } while ((i += BURST_BYTES) < n_bytes);
}

GPP_DEVICE void load_row(const GppCudaSlot &slot, const GppCudaPlane &plane, int row, Span bytes,
                         int at)
{
    if (plane.texel_bytes) {
        load_array_row(plane, row, bytes, at);
        return;
    }
    const uint64_t address = row_address(plane, row) + bytes.first;
    const int phase = chunk_phase(slot, (uint32_t)address), end = phase + bytes.end - bytes.first;
    const uint64_t from = address - phase;
    if (from % 2 || from < plane.begin || from + end + GPP_CUDA_CHUNK > plane.end)
        load_row_with_care(plane, from, {phase, end}, at);
    else
        fetch_rows(from, 0, end, 1, at, 0);
}

/* Whether no row needs a look of its own. */
GPP_DEVICE bool has_plain_rows(const GppCudaSlot &slot, const GppCudaPlane &plane)
{
    return plane.cached & (plane.stride == (int32_t)plane.stride) &
           !((plane.begin | plane.end) % GPP_CUDA_CHUNK |
             (plane.origin | plane.stride) & slot.deep);
}

/* The block loads consecutive rows, the first to `at`. */
GPP_DEVICE void load_rows(const GppCudaSlot &slot, const GppCudaPlane &plane, Span rows, Span bytes,
                          int at, int pitch)
{
    int row = rows.first + threadIdx.x / THREADS_PER_LINE;
    at += threadIdx.x / THREADS_PER_LINE * pitch;
    if (row >= rows.end)
        return;
    if (has_plain_rows(slot, plane)) {
        const uint64_t address = step_address(plane.origin + bytes.first, row, plane.stride);
        const int phase = address % GPP_CUDA_CHUNK;
        fetch_rows(address - phase, plane.stride, phase + bytes.end - bytes.first,
                   (uint32_t)(rows.end - row + ROWS_AT_ONCE - 1) / ROWS_AT_ONCE, at, pitch);
        return;
    }
#pragma unroll 1
    for (; row < rows.end; row += ROWS_AT_ONCE, at += ROWS_AT_ONCE * pitch)
        load_row(slot, plane, row, bytes, at);
}

GPP_DEVICE uint32_t read_byte(const GppCudaPlane &plane, int row, int byte)
{
    if (!plane.texel_bytes)
        return __ldg((const uint8_t *)row_address(plane, row) + byte);
    /* A texel's size is a power of two. */
    const int within = plane.texel_bytes - 1;
    const uint2 texel = read_texel(plane, byte >> __popc(within), row);
    return permute(texel.x, texel.y, byte & within) & 0xff;
}

/* One sample, without shared memory. */
GPP_DEVICE int32_t read_sample(const GppCudaSlot &slot, const GppCudaPlane &plane, int row,
                               int byte)
{
    uint32_t stored = read_byte(plane, row, byte);
    if (slot.deep)
        stored = permute(stored | read_byte(plane, row, byte + 1) << 8, 0, slot.byte_order);
    if (slot.gray_window.factor)
        stored = gpp_apply_window(stored, slot.gray_window);
    return slot.deep ? gpp_widen_word(stored, slot.widening) : gpp_widen_byte(stored);
}

/* The block applies the grey window, in place, to `bytes` of shared memory that it has loaded. */
GPP_DEVICE void apply_gray_window(const GppCudaSlot &slot, Span bytes)
{
    const GppGrayWindow window = slot.gray_window;
    const auto apply_to_halves = [&](uint32_t pair) {
        const uint32_t above = __vsubus2(pair & window.mask * 0x10001u, window.low * 0x10001u);
        return __vminu2(above, window.span * 0x10001u) * window.factor;
    };
    const uint32_t order = slot.byte_order == GPP_CUDA_SWAP_BYTE_ORDER ? 0x2301 : 0x3210;
#pragma unroll 1
    for (int at = bytes.first + threadIdx.x * 4; at < bytes.end; at += GPP_CUDA_THREADS * 4) {
        uint32_t &word = shared<uint32_t>(at);
        word = slot.deep ? permute(apply_to_halves(permute(word, 0, order)), 0, order)
                         : apply_to_halves(word) | apply_to_halves(word >> 8) << 8;
    }
    __syncthreads();
}
