/* SPDX-License-Identifier: LGPL-2.1-or-later */
#version 450
#extension GL_GOOGLE_include_directive : require
/* The second pass of a table filter: down the columns of scratch, into the target. */

#include "kernels/vulkan/shaders/common.glsl"
#include "kernels/vulkan/shaders/output.glsl"
#include "kernels/vulkan/shaders/table.glsl"

layout(binding = GPP_VULKAN_BINDING_SCRATCH) restrict readonly buffer Scratch
{
    int scratch[];
};

void filter_group(int group, int u, int v[ROWS], out ivec3 samples[ROWS])
{
    const GppVulkanAxis x = task.x[group], y = task.y[group];
    int entries[ROWS], tops[ROWS];
    Sum sums[ROWS];
    UNROLL
    for (int r = 0; r < ROWS; r++) {
        const int column = x.start + x.step * (TRANSPOSED ? v[r] : u) - task.first_column;
        entries[r] = y.start + y.step * (TRANSPOSED ? u : v[r]);
        const int row = first_scratch_row(y, entries[r]);
        tops[r] = task.scratch[group].origin + row * task.n_columns + column;
        sums[r] = EMPTY_SUM;
    }
    for (int t = 0; t < y.taps; t += GPP_VULKAN_TAP_GROUP) {
        UNROLL
        for (int r = 0; r < ROWS; r++) {
            const ivec4 weights = weights_from(y, entries[r], t);
            UNROLL
            for (int k = 0; k < GPP_VULKAN_TAP_GROUP; k++) {
                const int word = scratch[tops[r] + min(t + k, y.taps - 1) * task.n_columns];
                accumulate(sums[r], unpack(group, word), weights[k]);
            }
        }
    }
    UNROLL
    for (int r = 0; r < ROWS; r++)
        samples[r] = round_sum(sums[r], y.bits);
}

void prepare_column(int u, int top, int end)
{
}

void compute_colors(int u, int top, out ivec3 colors[ROWS])
{
    int v[ROWS];
    UNROLL
    for (int r = 0; r < ROWS; r++)
        v[r] = shown_row(top, r);
    filter_group(0, u, v, colors);
    if (task.family != GPP_VULKAN_FAMILY_GRAY) {
        ivec3 others[ROWS];
        filter_group(1, u, v, others);
        UNROLL
        for (int r = 0; r < ROWS; r++)
            colors[r].yz = others[r].yz;
    }
    UNROLL
    for (int r = 0; r < ROWS; r++)
        colors[r] = to_color(colors[r]);
    map_tones(colors);
}
