/* SPDX-License-Identifier: LGPL-2.1-or-later */
#version 450
#extension GL_GOOGLE_include_directive : require
/* Both passes of a table filter. A workgroup first filters all the source rows under its tile into
 * a strip in shared memory, and then filters down the strip's columns.
 *
 *   source                       strip                     tile of the target
 *   [--window 0--]               | 0 1 2 ... | group 0     | 0 1 2 ... |
 *       [--window 1--]    --->   |           |       --->  |           |
 *           ...                  | 0 1 2 ... | group 1
 *
 * An invocation keeps to one column, so its weights stay in registers while it goes down. The
 * filter's lengths are constants, which gives every byte of a window a place that the compiler
 * knows. */

#include "kernels/vulkan/shaders/common.glsl"
#include "kernels/vulkan/shaders/output.glsl"
#include "kernels/vulkan/shaders/source.glsl"
#include "kernels/vulkan/shaders/table.glsl"

const bool PACKED = LOADER == GPP_VULKAN_LOADER_PACKED;
const bool LOADS_PAIRS = FIRST_STEP > 1;
const int SAMPLE_BYTES = LOADER == GPP_VULKAN_LOADER_WORDS ? 2 : 1;
const int MOST_TAPS = FIRST_TAPS_ACROSS > OTHER_TAPS_ACROSS ? FIRST_TAPS_ACROSS : OTHER_TAPS_ACROSS;
/* Of a window at any alignment, in whole pairs. */
const int MOST_WORDS = MOST_TAPS * (FIRST_STEP > OTHER_STEP ? FIRST_STEP : OTHER_STEP) / 4 + 4;

shared int strip[STRIP_ROWS * COLUMNS];
/* For each group: where the strip would hold source row 0 of this invocation's column. */
int strip_origin[2];
/* For each group: the source rows under the tile, and where this invocation's windows begin. */
int first_row[2], end_row[2], first_column[2];

ivec4 weights[(MOST_TAPS + GPP_VULKAN_TAP_GROUP - 1) / GPP_VULKAN_TAP_GROUP];
uint window[MOST_WORDS];

/* Both loads leave the first byte in the window's first word, and read nothing that holds no byte
 * of the window. Wider loads pay for windows of more than a byte to a tap. */
void load_pairs(int c, uint byte, int n_bytes)
{
    const int n_words = (n_bytes + 3) / 4;
    UNROLL
    for (int i = 0; i < (n_words + 3) / 2; i++) {
        const uvec2 pair = 8 * i < n_bytes ? load_pair_after(c, byte / 8, i)
                                           : load_pair_after(c, (byte + n_bytes - 1) / 8, 0);
        window[2 * i] = pair.x;
        window[2 * i + 1] = pair.y;
    }
    UNROLL
    for (int i = 0; i <= n_words; i++)
        window[i] = (byte & 4) != 0 ? window[i + 1] : window[i];
}

void load_words(int c, uint byte, int n_bytes)
{
    UNROLL
    for (int i = 0; i <= (n_bytes + 3) / 4; i++)
        window[i] = 4 * i < n_bytes ? load_word_after(c, byte / 4, i)
                                    : load_word(c, (byte + n_bytes - 1) / 4);
}

/* Filters `count` components of row y that lie `gap` bytes apart, from component c on. */
ivec3 weigh_window(int c, int count, int gap, int x, int y)
{
    const int taps = c == 0 ? FIRST_TAPS_ACROSS : OTHER_TAPS_ACROSS;
    const int step = c == 0 ? FIRST_STEP : OTHER_STEP;
    const int n_bytes = (taps - 1) * step + (count - 1) * gap + SAMPLE_BYTES;
    const uint byte = byte_of(c, x) + y * components[c].stride;
    /* An invocation's rows are a multiple of four apart, so its windows are aligned alike. */
    const uint shift = shift_of(c, byte_of(c, x), first_row[min(c, 1)] + own_row());
    if (LOADS_PAIRS)
        load_pairs(c, byte, n_bytes);
    else
        load_words(c, byte, n_bytes);
    UNROLL
    for (int i = 0; i < (n_bytes + 3) / 4; i++)
        window[i] = join_words(window[i], window[i + 1], shift);

    Sum sum = EMPTY_SUM;
    UNROLL
    for (int t = 0; t < taps; t++) {
        ivec3 stored = ivec3(0);
        UNROLL
        for (int k = 0; k < count; k++) {
            const int b = t * step + k * gap;
            stored[k] = int(bitfieldExtract(window[b / 4], b % 4 * 8, 8 * SAMPLE_BYTES));
            if (SAMPLE_BYTES == 2)
                stored[k] = widen_word(stored[k]);
        }
        const int weight = weights[t / GPP_VULKAN_TAP_GROUP][t % GPP_VULKAN_TAP_GROUP];
        if (SAMPLE_BYTES == 1)
            sum.low += stored * weight;
        else
            accumulate(sum, stored, weight);
    }
    const int bits = c == 0 ? FIRST_BITS_ACROSS : OTHER_BITS_ACROSS;
    return SAMPLE_BYTES == 1 ? round_byte_sum(sum.low, bits) : round_sum(sum, bits);
}

ivec3 filter_row(int group, int x, int y)
{
    ivec3 samples = ivec3(0);
    if (group == 0)
        samples = weigh_window(0, PACKED ? 3 : 1, 1, x, y);
    else if (PAIR_GAP > 0)
        samples.yz = weigh_window(1, 2, PAIR_GAP, x, y).xy;
    else if (PAIR_GAP < 0)
        samples.zy = weigh_window(2, 2, -PAIR_GAP, x, y).xy;
    else
        samples.yz = ivec2(weigh_window(1, 1, 0, x, y).x, weigh_window(2, 1, 0, x, y).x);
    return CLAMPS ? clamp(samples, 0, SAMPLE_BYTES == 1 ? WHITE : task.highest) : samples;
}

int entry_of(GppVulkanAxis axis, int pixel)
{
    return axis.start + axis.step * pixel;
}

int taps_down(int group)
{
    return group == 0 || PACKED ? FIRST_TAPS_DOWN : OTHER_TAPS_DOWN;
}

void find_windows(int group, int u, int top, int bottom)
{
    const int upper = first_sample(task.y[group], entry_of(task.y[group], top));
    const int lower = first_sample(task.y[group], entry_of(task.y[group], bottom));
    first_row[group] = min(upper, lower);
    end_row[group] = max(upper, lower) + taps_down(group);
    first_column[group] = first_sample(task.x[group], entry_of(task.x[group], u));
}

/* The loop over rows would wait for memory once in every round. This asks for a word of each of
 * the invocation's rows at once, spread across the tile, so that the loop finds them in the cache.
 * Group 0 takes up to two thirds of the strip. */
uint prefetch_rows(int group)
{
    const int most_rows = PACKED       ? STRIP_ROWS / 2
                          : group == 0 ? STRIP_ROWS * 2 / 3
                                       : STRIP_ROWS / 3;
    const int last_byte =
        group == 0 ? (FIRST_TAPS_ACROSS - 1) * FIRST_STEP : (OTHER_TAPS_ACROSS - 1) * OTHER_STEP;
    const uint byte =
        byte_of(group, first_column[group]) + own_column() * last_byte / (COLUMNS - 1);
    uint all_words = 0;
    UNROLL
    for (int r = 0; r < most_rows; r += ROW_STEP) {
        const int y = min(first_row[group] + own_row() + r, end_row[group] - 1);
        all_words ^= load_word(group, (byte + y * components[group].stride) / 4);
    }
    return all_words;
}

void filter_rows(int group, int u)
{
    const int entry = entry_of(task.x[group], u), x = first_column[group], end = end_row[group];
    UNROLL
    for (int t = 0; t < (group == 0 ? FIRST_TAPS_ACROSS : OTHER_TAPS_ACROSS);
         t += GPP_VULKAN_TAP_GROUP)
        weights[t / GPP_VULKAN_TAP_GROUP] = weights_from(task.x[group], entry, t);

    DONT_UNROLL
    for (int y = first_row[group] + own_row(); y < end; y += ROW_STEP) {
        const ivec3 samples = filter_row(group, x, y);
        if (group == 0)
            strip[strip_origin[0] + y * COLUMNS] = samples.x;
        if (group == 1 || PACKED)
            strip[strip_origin[1] + y * COLUMNS] = pack_pair(samples);
    }
}

void prepare_column(int u, int top, int end)
{
    top = max(top, task.top);
    end = min(end, task.bottom);
    if (top < end && u >= task.left && u < task.right) {
        load_components();
        find_windows(0, u, top, end - 1);
        if (has_second_group())
            find_windows(1, u, top, end - 1);
        strip_origin[0] = own_column() - first_row[0] * COLUMNS;
        strip_origin[1] =
            strip_origin[0] + (PACKED ? STRIP_ROWS / 2 : end_row[0] - first_row[1]) * COLUMNS;

        /* The store is overwritten at once. It keeps the compiler from dropping the loads. */
        const uint fetched = prefetch_rows(0) ^ (has_second_group() ? prefetch_rows(1) : 0);
        if (first_row[0] + own_row() < end_row[0])
            strip[own_row() * COLUMNS + own_column()] = int(fetched);

        filter_rows(0, u);
        if (has_second_group())
            filter_rows(1, u);
    }
    barrier();
}

ivec3 filter_column(int group, int v)
{
    const GppVulkanAxis axis = task.y[PACKED ? 0 : group];
    const int entry = entry_of(axis, v);
    const int top = strip_origin[group] + first_sample(axis, entry) * COLUMNS;
    Sum sum = EMPTY_SUM;
    UNROLL
    for (int t = 0; t < taps_down(group); t++)
        accumulate(sum, unpack(group, strip[top + t * COLUMNS]),
                   weights_from(axis, entry, t)[t % GPP_VULKAN_TAP_GROUP]);
    return round_sum(sum, axis.bits);
}

/* ROWS is 1, so the row is one of those that the strip was filled for. */
void compute_colors(int u, int top, out ivec3 colors[ROWS])
{
    ivec3 samples = filter_column(0, top);
    if (PACKED || has_second_group())
        samples.yz = filter_column(1, top).yz;
    samples = in_slot_order(samples);
    colors[0] = PACKED ? clamp(samples, 0, WHITE) : to_color(samples);
    map_tones(colors);
}
