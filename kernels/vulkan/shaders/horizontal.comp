/* SPDX-License-Identifier: LGPL-2.1-or-later */
#version 450
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_samplerless_texture_functions : require
/* The first pass of a table filter: along the source's rows, into scratch. An invocation makes one
 * column of ROWS rows, which share their weights.
 *
 * A buffer can only be read in aligned words. A stream joins each word with the next, so that the
 * first tap lies in byte 0 and every later byte has a place that the compiler knows:
 *
 *   stored   |. . . a|b c d e|f g h .|
 *   stream         |a b c d|e f g h|
 */

#include "kernels/vulkan/shaders/common.glsl"
#include "kernels/vulkan/shaders/source.glsl"
#include "kernels/vulkan/shaders/table.glsl"

layout(binding = GPP_VULKAN_BINDING_SCRATCH) restrict writeonly buffer Scratch
{
    uint scratch[];
};

void filter_samples(int group, int entry, int y[ROWS], out ivec3 samples[ROWS])
{
    const GppVulkanAxis axis = task.x[group];
    const int first = first_sample(axis, entry);
    Sum sums[ROWS];
    UNROLL
    for (int r = 0; r < ROWS; r++)
        sums[r] = EMPTY_SUM;
    for (int t = 0; t < axis.taps; t++) {
        const int weight = weights_from(axis, entry, t)[t % GPP_VULKAN_TAP_GROUP];
        UNROLL
        for (int r = 0; r < ROWS; r++)
            accumulate(sums[r], load_group(group, first + t, y[r]), weight);
    }
    UNROLL
    for (int r = 0; r < ROWS; r++)
        samples[r] = round_sum(sums[r], axis.bits);
}

#if !defined(SOURCE_IMAGES)

/* Hands out the words of a row from any byte on, and loads each only once. */
struct Stream {
    uint address, last_address, shift, held;
};

Stream open_stream(int c, int x, int y, int n_bytes)
{
    const uint address = byte_of(c, x) + y * components[c].stride;
    return Stream(address & ~3, (address + n_bytes - 1) & ~3, address % 4 * 8,
                  load_word(c, address >> 2));
}

uint next_word(int c, inout Stream stream, int taken)
{
    const uint low = stream.held;
    stream.held = load_word(c, min(stream.address + 4 * (taken + 1), stream.last_address) >> 2);
    return join_words(low, stream.held, stream.shift);
}

/* A group of taps is `step` words. Each tap has `count` neighbouring components. */
ivec3 weigh_words(int c, inout Stream stream, int first_tap, int step, int count, ivec4 weights,
                  ivec3 sum)
{
    UNROLL
    for (int w = 0; w < step; w++) {
        const uint word = next_word(c, stream, first_tap / GPP_VULKAN_TAP_GROUP * step + w);
        UNROLL
        for (int b = 0; b < 4; b++) {
            const int tap = (4 * w + b) / step, channel = (4 * w + b) % step;
            const int product = int(bitfieldExtract(word, 8 * b, 8)) * weights[tap];
            sum += ivec3(equal(ivec3(0, 1, 2), ivec3(channel))) * (channel < count ? product : 0);
        }
    }
    return sum;
}

void filter_bytes(int c, int step, int count, int entry, int y[ROWS], out ivec3 samples[ROWS])
{
    const GppVulkanAxis axis = task.x[min(c, 1)];
    const int first = first_sample(axis, entry);
    Stream streams[ROWS];
    UNROLL
    for (int r = 0; r < ROWS; r++) {
        streams[r] = open_stream(c, first, y[r], (axis.taps - 1) * step + count);
        samples[r] = ivec3(0);
    }
    for (int t = 0; t < axis.taps; t += GPP_VULKAN_TAP_GROUP) {
        const ivec4 weights = weights_from(axis, entry, t);
        UNROLL
        for (int r = 0; r < ROWS; r++)
            samples[r] = weigh_words(c, streams[r], t, step, count, weights, samples[r]);
    }
    UNROLL
    for (int r = 0; r < ROWS; r++)
        samples[r] = round_byte_sum(samples[r], axis.bits);
}

void filter_byte_group(int group, int entry, int y[ROWS], out ivec3 samples[ROWS])
{
    if (group == 0) {
        filter_bytes(0, FIRST_STEP, LOADER == GPP_VULKAN_LOADER_PACKED ? 3 : 1, entry, y, samples);
        return;
    }
    const bool paired = LOADER == GPP_VULKAN_LOADER_PAIRS;
    ivec3 last[ROWS];
    filter_bytes(1, OTHER_STEP, paired ? 2 : 1, entry, y, samples);
    if (!paired)
        filter_bytes(2, OTHER_STEP, 1, entry, y, last);
    UNROLL
    for (int r = 0; r < ROWS; r++)
        samples[r].yz = paired ? samples[r].xy : ivec2(samples[r].x, last[r].x);
}

#endif

void find_source_rows(int group, int first, out int y[ROWS])
{
    const GppVulkanScratch rows = task.scratch[group];
    UNROLL
    for (int r = 0; r < ROWS; r++)
        y[r] = rows.first_row + min(first + r, rows.n_rows - 1);
    if (rows.sparse != 0) {
        const GppVulkanAxis axis = task.y[group];
        UNROLL
        for (int r = 0; r < ROWS; r++)
            y[r] = first_sample(axis, int(uint(y[r]) / axis.taps)) + int(uint(y[r]) % axis.taps);
    }
}

void store_samples(int group, int row, int column, ivec3 samples)
{
    const int word = (task.scratch[group].first_row + row) * task.n_columns + column;
    scratch[task.scratch[group].origin + word] = group == 0 ? samples.x : pack_pair(samples);
}

void filter_group(int group, int first, int column)
{
    const int n_rows = task.scratch[group].n_rows;
    if (first >= n_rows)
        return;

    int y[ROWS];
    ivec3 samples[ROWS];
    find_source_rows(group, first, y);
#if !defined(SOURCE_IMAGES)
    if (LOADER != GPP_VULKAN_LOADER_WORDS)
        filter_byte_group(group, task.first_column + column, y, samples);
    else
#endif
        filter_samples(group, task.first_column + column, y, samples);

    UNROLL
    for (int r = 0; r < ROWS; r++) {
        const ivec3 ordered = clamp(in_slot_order(samples[r]), task.lowest, task.highest);
        if (first + r < n_rows) {
            store_samples(group, first + r, column, ordered);
            if (LOADER == GPP_VULKAN_LOADER_PACKED)
                store_samples(1, first + r, column, ordered);
        }
    }
}

void main()
{
    const uint row_group = gl_GlobalInvocationID.x / task.n_columns;
    const int column = int(gl_GlobalInvocationID.x - row_group * task.n_columns);
    load_components();
    filter_group(0, int(row_group) * ROWS, column);
    if (has_second_group())
        filter_group(1, int(row_group) * ROWS, column);
}
