/* SPDX-License-Identifier: LGPL-2.1-or-later */
#version 450
#extension GL_GOOGLE_include_directive : require
/* Both passes of a table filter, from packed RGB to planes of float32. A workgroup makes ROWS rows
 * of a narrow strip, and keeps the filtered source rows for them in shared memory.
 *
 *   source                       shared memory         target
 *   [--window 0--]               | 0 1 ... 7 |         | 0 1 ... 7 |
 *       [--window 1--]    --->   |  up to 80 |  --->   |   ROWS    |
 *           ...                  |   rows    |
 *
 * An invocation keeps to one column, so its weights stay in registers while it goes down. */

#include "kernels/vulkan/shaders/common.glsl"
#include "kernels/vulkan/shaders/source.glsl"
#include "kernels/vulkan/shaders/table.glsl"
#include "kernels/vulkan/shaders/target.glsl"

const uint COLUMNS = GPP_VULKAN_STRIP_COLUMNS;
const int ROWS_AT_ONCE = GPP_VULKAN_GROUP_SIZE / GPP_VULKAN_STRIP_COLUMNS;

/* What one filtered pixel reads of a row, and the pairs of words that hold it at any alignment. */
const int WINDOW_BYTES = (TAPS_ACROSS - 1) * FIRST_STEP + 3;
const int WINDOW_WORDS = (WINDOW_BYTES + 3) / 4;
const int WINDOW_PAIRS = (WINDOW_WORDS + 3) / 2;

shared uvec2 filtered[GPP_VULKAN_STRIP_ROWS * COLUMNS];

/* Of this invocation's column. */
ivec4 weights[(TAPS_ACROSS + GPP_VULKAN_TAP_GROUP - 1) / GPP_VULKAN_TAP_GROUP];

uint filtered_index(int row)
{
    return row * COLUMNS + gl_LocalInvocationID.x % COLUMNS;
}

/* Reads no pair that holds none of the window. */
void load_window(uint byte, out uint window[WINDOW_WORDS])
{
    uint words[2 * WINDOW_PAIRS];
    UNROLL
    for (int i = 0; i < WINDOW_PAIRS; i++) {
        const uint last = (byte + WINDOW_BYTES - 1) / 8;
        const uvec2 pair = load_pair(8 * i < WINDOW_BYTES ? byte / 8 + i : last);
        words[2 * i] = pair.x;
        words[2 * i + 1] = pair.y;
    }
    UNROLL
    for (int i = 0; i <= WINDOW_WORDS; i++)
        words[i] = (byte & 4) != 0 ? words[i + 1] : words[i];
    UNROLL
    for (int i = 0; i < WINDOW_WORDS; i++)
        window[i] = join_words(words[i], words[i + 1], byte % 4 * 8);
}

ivec3 weigh_window(uint byte)
{
    uint window[WINDOW_WORDS];
    load_window(byte, window);
    ivec3 sum = ivec3(0);
    UNROLL
    for (int b = 0; b < WINDOW_BYTES; b++) {
        const int tap = b / FIRST_STEP, channel = b % FIRST_STEP;
        const int weight = weights[tap / GPP_VULKAN_TAP_GROUP][tap % GPP_VULKAN_TAP_GROUP];
        if (channel < 3)
            sum[channel] += int(bitfieldExtract(window[b / 4], b % 4 * 8, 8)) * weight;
    }
    return sum;
}

void filter_rows(int u, int first_row, int n_rows)
{
    const GppVulkanAxis axis = task.x[0];
    const int entry = axis.start + axis.step * u;
    load_components();
    const uint start = byte_of(0, first_sample(axis, entry)) + first_row * components[0].stride;
    UNROLL
    for (int t = 0; t < TAPS_ACROSS; t += GPP_VULKAN_TAP_GROUP)
        weights[t / GPP_VULKAN_TAP_GROUP] = weights_from(axis, entry, t);

    DONT_UNROLL
    for (int row = int(gl_LocalInvocationID.x / COLUMNS); row < n_rows; row += ROWS_AT_ONCE) {
        ivec3 samples = round_byte_sum(weigh_window(start + row * components[0].stride), axis.bits);
        if (CLAMPS)
            samples = clamp(samples, 0, WHITE);
        filtered[filtered_index(row)] =
            uvec2(samples.x, bitfieldInsert(samples.y, samples.z, 16, 16));
    }
}

int entry_of(int v)
{
    return task.y[0].start + task.y[0].step * v;
}

ivec3 filter_column(int v, int first_row)
{
    const GppVulkanAxis axis = task.y[0];
    const int entry = entry_of(v);
    const uint top = filtered_index(first_sample(axis, entry) - first_row);
    Sum sum = EMPTY_SUM;
    UNROLL
    for (int t = 0; t < TAPS_DOWN; t++) {
        const ivec2 words = ivec2(filtered[top + t * COLUMNS]);
        const ivec3 samples = ivec3(words.x, bitfieldExtract(words.y, 0, 16), words.y >> 16);
        accumulate(sum, samples, weights_from(axis, entry, t)[t % GPP_VULKAN_TAP_GROUP]);
    }
    return clamp(in_slot_order(round_sum(sum, axis.bits)), 0, WHITE);
}

void store_pixel(int u, int v, uvec3 elements)
{
    UNROLL
    for (int c = 0; c < 3; c++) {
        if (c == 0 || encoding.channels == 3)
            store_word(c, uint(plane_start(c) + v * encoding.row_stride) / 4 + u, elements[c]);
    }
}

void main()
{
    const int u = int(gl_WorkGroupID.x * COLUMNS + gl_LocalInvocationID.x % COLUMNS);
    const int top = int(gl_WorkGroupID.y) * ROWS, end = min(top + ROWS, task.height);
    /* The rows of this column that show the picture. */
    const int shown_top = max(top, task.top);
    const int shown_bottom = u >= task.left && u < task.right ? min(end, task.bottom) : 0;

    int first_row;
    if (shown_top < shown_bottom) {
        const int upper = first_sample(task.y[0], entry_of(shown_top));
        const int lower = first_sample(task.y[0], entry_of(shown_bottom - 1));
        first_row = min(upper, lower);
        filter_rows(u, first_row, abs(lower - upper) + TAPS_DOWN);
    }
    barrier();
    if (u >= task.width)
        return;

    DONT_UNROLL
    for (int v = top + int(gl_LocalInvocationID.x / COLUMNS); v < end; v += ROWS_AT_ONCE) {
        uvec3 elements = encoding.padding.xyz;
        if (v >= shown_top && v < shown_bottom) {
            const ivec3 color = filter_column(v, first_row);
            elements = encode(encoding.channels == 1 ? ivec3(to_gray(color)) : color);
        }
        store_pixel(u, v, elements);
    }
}
