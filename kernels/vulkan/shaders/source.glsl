/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads stored samples: bytes as they are, and anything else widened. */

#if defined(SOURCE_IMAGES)

layout(binding = GPP_VULKAN_BINDING_SOURCES) uniform texture2D images[3];

int load_sample(int c, int x, int y)
{
    const GppVulkanComponent from = piece.component[c];
    const ivec2 at = ivec2(from.start + x * from.step, from.stride + y);
    const vec4 texel = c == 0   ? texelFetch(images[0], at, 0)
                       : c == 1 ? texelFetch(images[1], at, 0)
                                : texelFetch(images[2], at, 0);
    /* Only bytes have this shift. */
    const float highest = piece.word_shift == 8 ? 255.0 : 65535.0;
    return widen_word(uint(texel[from.binding] * highest + 0.5));
}

#else

#if defined(SOURCE_INDEXED)
layout(binding = GPP_VULKAN_BINDING_SOURCES) restrict readonly buffer Source {
    uint words[];
} sources[MAX_SOURCES];

uint load_word(int c, uint word)
{
    return sources[piece.component[c].binding].words[word];
}
#else
/* For devices that cannot choose a buffer at run time: each component has a binding. */
layout(binding = GPP_VULKAN_BINDING_SOURCES) restrict readonly buffer Source {
    uint words[];
} sources[3];

uint load_word(int c, uint word)
{
    return c == 0 ? sources[0].words[word] : c == 1 ? sources[1].words[word] : sources[2].words[word];
}
#endif

uint address_of(int c, int x, int y)
{
    const GppVulkanComponent from = piece.component[c];
    return uint((from.start + x * from.step) + y * from.stride);
}

/* Up to three bytes from any address, with anything above them. Reads no other words. */
uint load_bytes(int c, int count, uint address)
{
    const uint shift = address * 8;
    const uint low = load_word(c, address >> 2) >> (shift & 31);
    return count == 1 ? low : low | load_word(c, (address + count - 1) >> 2) << (-shift & 31);
}

ivec3 load_neighbours(int c, int count, int x, int y)
{
    const uint bytes = load_bytes(c, count, address_of(c, x, y));
    return ivec3(bytes & 0xff, bitfieldExtract(bytes, 8, 8), bitfieldExtract(bytes, 16, 8));
}

int load_sample(int c, int x, int y)
{
    if (LOADER == GPP_VULKAN_LOADER_WORDS)
        return widen_word(load_bytes(c, 2, address_of(c, x, y)));
    return load_neighbours(c, 1, x, y).x;
}

#endif

/* Group 0 is component 0, or all three if they are packed. Group 1 is components 1 and 2. */
ivec3 load_group(int group, int x, int y)
{
#if !defined(SOURCE_IMAGES)
    if (LOADER == GPP_VULKAN_LOADER_PACKED)
        return load_neighbours(0, 3, x, y);
    if (LOADER == GPP_VULKAN_LOADER_PAIRS && group == 1)
        return ivec3(0, load_neighbours(1, 2, x, y).xy);
#endif
    if (group == 0)
        return ivec3(load_sample(0, x, y), 0, 0);
    return ivec3(0, load_sample(1, x, y), load_sample(2, x, y));
}

bool has_second_group()
{
    return LOADER == GPP_VULKAN_LOADER_PAIRS ||
           (LOADER != GPP_VULKAN_LOADER_PACKED && piece.model != GPP_VULKAN_MODEL_GRAY);
}

ivec3 in_slot_order(ivec3 samples)
{
    if (LOADER == GPP_VULKAN_LOADER_PACKED)
        return piece.reversed != 0 ? samples.zyx : samples;
    if (LOADER == GPP_VULKAN_LOADER_PAIRS)
        return piece.reversed != 0 ? samples.xzy : samples;
    return samples;
}
