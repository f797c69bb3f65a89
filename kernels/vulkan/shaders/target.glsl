/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Turns colours into elements, and writes words of the target. */

layout(push_constant) uniform Constants
{
    GppVulkanEncoding encoding;
};

layout(binding = GPP_VULKAN_BINDING_TARGETS) buffer Target
{
    uint words[];
}
targets[3];

void store_word(int plane, uint word, uint bits)
{
    if (plane == 0)
        targets[0].words[word] = bits;
    else if (plane == 1)
        targets[1].words[word] = bits;
    else
        targets[2].words[word] = bits;
}

/* The word's other bytes belong to another workgroup, or to nobody. */
void store_part_of_word(int plane, uint word, uint bits, uint mask)
{
    if (plane == 0) {
        atomicAnd(targets[0].words[word], ~mask);
        atomicOr(targets[0].words[word], bits & mask);
    } else if (plane == 1) {
        atomicAnd(targets[1].words[word], ~mask);
        atomicOr(targets[1].words[word], bits & mask);
    } else {
        atomicAnd(targets[2].words[word], ~mask);
        atomicOr(targets[2].words[word], bits & mask);
    }
}

int plane_start(int plane)
{
    return plane == 0 ? task.target_0 : plane == 1 ? task.target_1 : task.target_2;
}

/* UNIT_BYTES is how many bytes of the target a word of the canvas holds: an element, or a pixel of
 * interleaved bytes. It is 0 for planes of float32, which need no canvas. */
bool holds_bytes()
{
    return UNIT_BYTES == 1 || UNIT_BYTES == 3 ||
           (UNIT_BYTES == 4 && encoding.type != GPP_VULKAN_TYPE_FLOAT32);
}

uvec3 encode(ivec3 color)
{
    if (KEEPS_LEVELS)
        return uvec3(color + (1 << (SAMPLE_BITS - 1))) >> SAMPLE_BITS;
    if (holds_bytes()) {
        const ivec3 levels =
            (color * encoding.multiplier.xyz + encoding.offset.xyz) >> encoding.shift.xyz;
        return uvec3(clamp(levels, 0, 255)) ^ (encoding.type == GPP_VULKAN_TYPE_INT8 ? 0x80 : 0);
    }
    precise const vec3 values = (vec3(color) - encoding.bias.xyz) * encoding.gain.xyz;
    const uvec3 bits = floatBitsToUint(values);
    if (UNIT_BYTES != 2)
        return bits;
    DONT_FLATTEN
    if (encoding.type == GPP_VULKAN_TYPE_BFLOAT16)
        return (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
    return uvec3(half_from_float_bits(bits.x), half_from_float_bits(bits.y),
                 half_from_float_bits(bits.z));
}
