/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* kernels/tone-map.h in GLSL. The map lies among the filter tables, as the host has it. */

const int SEGMENT_BITS = 5;
const int CURVE_BITS = 10;
const int OCTAVE_BITS = 9;
const int GAMUT_BITS = 12;
const int GAIN_BITS = 11;
const int INDEX_SHIFT = 23 - OCTAVE_BITS;
const int INDEX_ORIGIN = ((127 + OCTAVE_BITS) << 23) - (1 << (INDEX_SHIFT - 1));

layout(binding = GPP_VULKAN_BINDING_TABLES) readonly buffer TablePairs
{
    ivec2 table_pairs[];
};

ivec2 map_pair(int index)
{
    return table_pairs[task.tone_map + index];
}

int curve_at(int curve, int index)
{
    const ivec2 segment = map_pair(curve + (index >> SEGMENT_BITS));
    return (segment.x + segment.y * (index & ((1 << SEGMENT_BITS) - 1))) >> CURVE_BITS;
}

ivec3 curve_at(int curve, ivec3 indices)
{
    return ivec3(curve_at(curve, indices.x), curve_at(curve, indices.y),
                 curve_at(curve, indices.z));
}

ivec3 light_index(ivec3 light)
{
    return (floatBitsToInt(vec3(light + (1 << OCTAVE_BITS))) - INDEX_ORIGIN) >> INDEX_SHIFT;
}

/* Each step is done for all rows, so that their lookups are in flight together. */
void map_tones(inout ivec3 colors[ROWS])
{
    if (!MAPS_TONES)
        return;
    const ivec2 first = map_pair(GPP_VULKAN_TONES_GAMUT),
                middle = map_pair(GPP_VULKAN_TONES_GAMUT + 1),
                last = map_pair(GPP_VULKAN_TONES_GAMUT + 2);
    const ivec4 luminance_and_transfer =
        ivec4(map_pair(GPP_VULKAN_TONES_LUMINANCE), map_pair(GPP_VULKAN_TONES_LUMINANCE + 1));
    ivec3 light[ROWS];
    UNROLL
    for (int r = 0; r < ROWS; r++) {
        light[r] = curve_at(GPP_VULKAN_TONES_TO_LIGHT, colors[r]);
        const ivec3 leads = (light[r] - light[r].yzx) * ivec3(first.x, middle.x, last.x) +
                            (light[r] - light[r].zxy) * ivec3(first.y, middle.y, last.y);
        colors[r] = max(light[r] + ((leads + (1 << (GAMUT_BITS - 1))) >> GAMUT_BITS), 0);
    }
    DONT_FLATTEN
    if (luminance_and_transfer.w == GPP_VULKAN_TRANSFER_HLG) {
        UNROLL
        for (int r = 0; r < ROWS; r++) {
            const ivec3 shares = light[r] * luminance_and_transfer.xyz;
            const int luminance = (shares.x + shares.y + shares.z) >> GAIN_BITS;
            const uint gain = curve_at(GPP_VULKAN_TONES_GAIN, light_index(ivec3(luminance)).x);
            colors[r] = ivec3(uvec3(colors[r]) * gain >> GAIN_BITS);
        }
    }
    UNROLL
    for (int r = 0; r < ROWS; r++)
        colors[r] = curve_at(GPP_VULKAN_TONES_TO_SRGB, light_index(colors[r]));
}
