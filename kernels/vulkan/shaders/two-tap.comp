/* SPDX-License-Identifier: LGPL-2.1-or-later */
#version 450
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_samplerless_texture_functions : require
/* Nearest and linear sampling, from source to target in one pass. */

#include "kernels/vulkan/shaders/common.glsl"
#include "kernels/vulkan/shaders/output.glsl"
#include "kernels/vulkan/shaders/source.glsl"

const int MOST_ROWS = GPP_VULKAN_MAX_ROW_GROUPS * ROWS * ROW_STEP;

/* For each group of components. Those of rows are the same for the whole workgroup. */
Tap column_taps[2];
shared ivec4 row_taps[2][MOST_ROWS];
int first_row;

void prepare_column(int u, int top, int end)
{
    const int lane = int(gl_LocalInvocationID.x);
    UNROLL
    for (int group = 0; group < (LOADER == GPP_VULKAN_LOADER_PACKED ? 1 : 2); group++) {
        column_taps[group] = TRANSPOSED ? find_tap(task.y[group], u) : find_tap(task.x[group], u);
        for (int row = lane; row < MOST_ROWS; row += INVOCATIONS) {
            const int v = clamp(top + row, task.top, task.bottom - 1);
            const Tap tap = TRANSPOSED ? find_tap(task.x[group], v) : find_tap(task.y[group], v);
            row_taps[group][row] = ivec4(tap.index, tap.next, tap.weight, 0);
        }
    }
    first_row = top;
    load_components();
    barrier();
}

ivec3 sample_group(int group, int v, bool single)
{
    const ivec4 stored = row_taps[group][v - first_row];
    const Tap row = Tap(stored.x, stored.y, stored.z);
    const Tap x = TRANSPOSED ? row : column_taps[group], y = TRANSPOSED ? column_taps[group] : row;
    /* The compiler drops the loads and the arithmetic that this repeats. */
    if (single)
        return interpolate_row(group, Tap(x.index, x.index, 0), y.index);
    return interpolate(group, x, y);
}

/* Whether no tap of group 0 has a second sample, as at 1:1 and 3:1. */
bool takes_single_samples()
{
    const uint weights =
        (task.x[0].start_fraction | task.y[0].start_fraction) >> (32 - LINEAR_BITS);
    return task.weight_mask == 0 ||
           (task.x[0].step_fraction | task.y[0].step_fraction | weights) == 0;
}

void interpolate_row_group(int top, bool single, out ivec3 colors[ROWS])
{
    UNROLL
    for (int r = 0; r < ROWS; r++)
        colors[r] = sample_group(0, top + r * ROW_STEP, single);
    if (has_second_group()) {
        UNROLL
        for (int r = 0; r < ROWS; r++)
            colors[r].yz = sample_group(1, top + r * ROW_STEP, false).yz;
    }
}

void compute_colors(int u, int top, out ivec3 colors[ROWS])
{
    /* Both groups on each side, so that their loads go out together. Software devices, which take a
     * row at a time, would only compile for longer. */
    DONT_FLATTEN
    if (ROWS > 1 && takes_single_samples())
        interpolate_row_group(top, true, colors);
    else
        interpolate_row_group(top, false, colors);
    UNROLL
    for (int r = 0; r < ROWS; r++)
        colors[r] = interpolated_color(in_slot_order(colors[r]));
    map_tones(colors);
}
