/* SPDX-License-Identifier: LGPL-2.1-or-later */
#version 450
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_samplerless_texture_functions : require
/* kernels/warp.h in GLSL: each pixel is gathered straight from the frame's planes.
 *
 *   pixel --> its n by n points of the grid --> positions, affine or from the mesh
 *         --> samples --> colours --> their mean --> tone map --> fade into the padding
 *
 * Each step is done for a whole row group, so that its loads are in flight together. */

#define WARP
#include "kernels/vulkan/shaders/common.glsl"
#include "kernels/vulkan/shaders/output.glsl"
#include "kernels/vulkan/shaders/source.glsl"
#include "kernels/vulkan/shaders/table.glsl"

const int POSITION_BITS = 16;
const int COVERAGE_BITS = 10;
const int WHOLE = 1 << COVERAGE_BITS;
const int ONE = 1 << LINEAR_BITS;

#define warp task.warp

int affine_position(GppVulkanWarpAxis axis, int column, int row)
{
    const int along_run = column & ((1 << warp.run_bits) - 1);
    Fixed start = Fixed(axis.origin_fraction, axis.origin);
    start = add_steps(start, Fixed(axis.across_fraction, axis.across), column - along_run);
    start = add_steps(start, Fixed(axis.down_fraction, axis.down), row);

    const int pixels = clamp(start.whole, GPP_VULKAN_WARP_LOWEST, GPP_VULKAN_WARP_HIGHEST);
    const bool is_clamped = pixels != start.whole || pixels == GPP_VULKAN_WARP_HIGHEST;
    const int fraction = is_clamped ? 0 : int(start.fraction >> (32 - POSITION_BITS));
    return (pixels << POSITION_BITS) + fraction + axis.run_step * along_run;
}

ivec2 mesh_position(int column, int row)
{
    const int bits = warp.run_bits, mask = (1 << bits) - 1;
    const int node = warp.mesh + (row >> bits) * warp.mesh_columns + (column >> bits);
    const ivec4 left = tables[node], right = tables[node + 1];
    const ivec2 start = left.xy + left.zw * (row & mask), end = right.xy + right.zw * (row & mask);
    return start + ((end - start) >> bits) * (column & mask);
}

void find_positions(int column, int rows[ROWS], int below, out ivec2 positions[ROWS])
{
    DONT_FLATTEN
    if (warp.mesh_columns != 0) {
        UNROLL
        for (int r = 0; r < ROWS; r++)
            positions[r] = mesh_position(column, rows[r] + below);
    } else {
        UNROLL
        for (int r = 0; r < ROWS; r++)
            positions[r] = ivec2(affine_position(warp.x, column, rows[r] + below),
                                 affine_position(warp.y, column, rows[r] + below));
    }
}

Tap position_tap(int position, int last)
{
    position = clamp(position, 0, last << POSITION_BITS);
    const int index = position >> POSITION_BITS;
    const int weight = position >> (POSITION_BITS - LINEAR_BITS) & (ONE - 1) & task.weight_mask;
    return Tap(index, index + min(weight, 1), weight);
}

ivec4 cubic_weights(int position)
{
    const int t = position >> (POSITION_BITS - LINEAR_BITS) & (ONE - 1);
    const int product = (t * (ONE - t) + ONE / 2) >> LINEAR_BITS;
    const ivec3 terms =
        (product * ivec3(3 * (ONE - t), 5 * t - ONE, 3 * t) + 2 * ONE) >> (LINEAR_BITS + 2);
    return ivec4(-terms.x, ONE + terms.x - (t + terms.y) + terms.z, t + terms.y, -terms.z);
}

ivec3 interpolate_cubic(int group, ivec2 position, ivec2 last)
{
    const ivec4 across = cubic_weights(position.x), down = cubic_weights(position.y);
    const ivec2 first = (position >> POSITION_BITS) - 1;
    ivec3 sum = ivec3(ONE / 2);
    UNROLL
    for (int r = 0; r < 4; r++) {
        const int y = clamp(first.y + r, 0, last.y);
        ivec3 row_sum = ivec3(0);
        UNROLL
        for (int t = 0; t < 4; t++)
            row_sum += load_group(group, clamp(first.x + t, 0, last.x), y) * across[t];
        sum += (((row_sum << LOAD_WIDENING) + ONE / 2) >> LINEAR_BITS) * down[r];
    }
    return sum >> LINEAR_BITS;
}

ivec3 sample_group(int group, ivec2 position)
{
    const ivec2 last =
        group == 0 ? ivec2(warp.x.last_0, warp.y.last_0) : ivec2(warp.x.last_1, warp.y.last_1);
    if (group == 0)
        position += ivec2(warp.x.bias_0, warp.y.bias_0);
    else
        position = (position + ivec2(warp.x.bias_1, warp.y.bias_1)) >>
                   ivec2(warp.x.subsampling, warp.y.subsampling);
    if (BICUBIC)
        return interpolate_cubic(group, position, last);
    return interpolate(group, position_tap(position.x, last.x), position_tap(position.y, last.y));
}

void gather_colors(ivec2 positions[ROWS], out ivec3 colors[ROWS])
{
    UNROLL
    for (int r = 0; r < ROWS; r++)
        colors[r] = sample_group(0, positions[r]);
    if (has_second_group()) {
        UNROLL
        for (int r = 0; r < ROWS; r++)
            colors[r].yz = sample_group(1, positions[r]).yz;
    }
    UNROLL
    for (int r = 0; r < ROWS; r++) {
        const ivec3 samples = in_slot_order(colors[r]);
        colors[r] = BICUBIC ? to_color(samples) : interpolated_color(samples);
    }
}

int coverage_at(ivec2 position)
{
    const ivec2 depth =
        min(position - ivec2(warp.x.low, warp.y.low), ivec2(warp.x.high, warp.y.high) - position);
    const ivec2 shares = task.weight_mask == 0
                             ? clamp(depth, 0, 1) * WHOLE
                             : clamp(depth >> (POSITION_BITS - COVERAGE_BITS), 0, WHOLE);
    return warp.is_covered != 0 ? WHOLE : (shares.x * shares.y + WHOLE / 2) >> COVERAGE_BITS;
}

/* Gives each pixel the mean colour of its points, and the sum of their coverage. */
void average(int column, int rows[ROWS], out ivec3 colors[ROWS], out int coverage[ROWS])
{
    ivec4 sums[ROWS];
    UNROLL
    for (int r = 0; r < ROWS; r++)
        sums[r] = ivec4(0);
    DONT_UNROLL
    for (int below = 0; below < warp.samples; below++) {
        DONT_UNROLL
        for (int beside = 0; beside < warp.samples; beside++) {
            ivec2 positions[ROWS];
            find_positions(column + beside, rows, below, positions);
            gather_colors(positions, colors);
            UNROLL
            for (int r = 0; r < ROWS; r++)
                sums[r] += ivec4(colors[r], 1) * coverage_at(positions[r]);
        }
    }
    UNROLL
    for (int r = 0; r < ROWS; r++) {
        colors[r] = ivec3(uvec3(sums[r].xyz + (sums[r].w >> 1)) / uint(max(sums[r].w, 1)));
        coverage[r] = sums[r].w;
    }
}

void prepare_column(int u, int top, int end)
{
    load_components();
}

void compute_colors(int u, int top, out ivec3 colors[ROWS])
{
    const int n = AVERAGES ? warp.samples : 1, column = (warp.x.first_pixel + u) * n;
    int rows[ROWS], coverage[ROWS];
    ivec2 positions[ROWS];
    UNROLL
    for (int r = 0; r < ROWS; r++)
        rows[r] = (warp.y.first_pixel + shown_row(top, r)) * n;
    if (AVERAGES) {
        average(column, rows, colors, coverage);
    } else {
        find_positions(column, rows, 0, positions);
        gather_colors(positions, colors);
    }
    map_tones(colors);

    DONT_FLATTEN
    if (warp.is_covered == 0) {
        const ivec3 pad_color = ivec3(warp.pad_color_0, warp.pad_color_1, warp.pad_color_2);
        UNROLL
        for (int r = 0; r < ROWS; r++) {
            const uint sum = AVERAGES ? coverage[r] : coverage_at(positions[r]);
            const int share = int((sum << (LINEAR_BITS - COVERAGE_BITS)) / (n * n));
            colors[r] = lerp(colors[r], pad_color, ONE - share, 0);
            padded_rows |= share == 0 ? 1 << r : 0;
        }
    }
}
