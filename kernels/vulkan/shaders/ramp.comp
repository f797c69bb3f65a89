/* SPDX-License-Identifier: LGPL-2.1-or-later */
#version 450
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_samplerless_texture_functions : require
/* Nearest and linear sampling, from source to target in one pass. */

#include "kernels/vulkan/shaders/common.glsl"
#include "kernels/vulkan/shaders/output.glsl"
#include "kernels/vulkan/shaders/source.glsl"

ivec3 interpolate_row(int group, Tap x, int y)
{
    const int widening = LOADER == GPP_VULKAN_LOADER_WORDS ? 0 : SAMPLE_BITS;
    return lerp(load_group(group, x.index, y), load_group(group, x.next, y), x.weight, widening);
}

ivec3 interpolate(int group, int u, int v)
{
    const Tap x = ramp_tap(piece.x[group], TRANSPOSED ? v : u);
    const Tap y = ramp_tap(piece.y[group], TRANSPOSED ? u : v);
    return lerp(interpolate_row(group, x, y.index), interpolate_row(group, x, y.next), y.weight, 0);
}

void compute_colors(int u, int v[ROWS], out ivec3 colors[ROWS])
{
    [[unroll]] for (int r = 0; r < ROWS; r++)
        colors[r] = interpolate(0, u, v[r]);
    if (has_second_group()) {
        [[unroll]] for (int r = 0; r < ROWS; r++)
            colors[r].yz = interpolate(1, u, v[r]).yz;
    }
    [[unroll]] for (int r = 0; r < ROWS; r++) {
        const ivec3 samples = in_slot_order(colors[r]);
        /* Packed bytes are RGB, and interpolation keeps them in range. */
        colors[r] = LOADER == GPP_VULKAN_LOADER_PACKED  ? samples
                    : LOADER == GPP_VULKAN_LOADER_PAIRS ? yuv_to_color(samples)
                                                        : to_color(samples);
    }
}
