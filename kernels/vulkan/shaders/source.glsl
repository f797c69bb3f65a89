/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads stored samples: bytes as they are, and anything else widened. */

GppVulkanComponent components[3];
uvec2 addresses[3];

/* Once, so that no loop reads them again. */
void load_components()
{
    components = task.component;
    addresses = uvec2[](task.address_0, task.address_1, task.address_2);
}

#if defined(SOURCE_IMAGES)

layout(binding = GPP_VULKAN_BINDING_SOURCES) uniform texture2D images[3];

int load_sample(int c, int x, int y)
{
    const GppVulkanComponent from = components[c];
    const ivec2 at = ivec2(from.start + x * from.step, from.stride + y);
    const vec4 texel = c == 0   ? texelFetch(images[0], at, 0)
                       : c == 1 ? texelFetch(images[1], at, 0)
                                : texelFetch(images[2], at, 0);
    /* Only bytes have this shift. */
    const float highest = task.word_shift == 8 ? 255.0 : 65535.0;
    return widen_word(uint(texel[from.channel] * highest + 0.5));
}

#else

/* The loads that end in "after" give what lies `i` after the word or the pair of words named. With
 * a constant `i`, neighbouring loads share the work on their address. */
#if defined(SOURCE_ADDRESSES)

/* A dispatch then takes any number of frames, and a driver adds no check of bounds to each load. */
layout(buffer_reference, buffer_reference_align = 4) restrict readonly buffer Words
{
    uint words[];
};

layout(buffer_reference, buffer_reference_align = 8) restrict readonly buffer Pairs
{
    uvec2 pairs[];
};

/* No buffer with an address crosses a multiple of 4 GiB. */
uvec2 address_of(int c, uint byte)
{
    return uvec2(addresses[c].x + byte, addresses[c].y);
}

uint load_word(int c, uint word)
{
    return Words(addresses[c]).words[word];
}

uint load_word_after(int c, uint word, int i)
{
    return Words(address_of(c, 4 * word)).words[i];
}

uvec2 load_pair_after(int c, uint pair, int i)
{
    return Pairs(address_of(c, 8 * pair)).pairs[i];
}

#else

/* Each component has a binding. */
layout(binding = GPP_VULKAN_BINDING_SOURCES) restrict readonly buffer Source
{
    uint words[];
}
sources[3];

layout(binding = GPP_VULKAN_BINDING_SOURCES) readonly buffer SourcePairs
{
    uvec2 pairs[];
}
source_pairs[3];

uint load_word(int c, uint word)
{
    return c == 0   ? sources[0].words[word]
           : c == 1 ? sources[1].words[word]
                    : sources[2].words[word];
}

uint load_word_after(int c, uint word, int i)
{
    return load_word(c, word + i);
}

uvec2 load_pair_after(int c, uint pair, int i)
{
    return c == 0   ? source_pairs[0].pairs[pair + i]
           : c == 1 ? source_pairs[1].pairs[pair + i]
                    : source_pairs[2].pairs[pair + i];
}

#endif

int byte_of(int c, int x)
{
    return components[c].start + x * components[c].step;
}

/* With aligned strides, all that concerns the byte is the same for every row. */
uint load_word_around(int c, int byte, int y)
{
    const int mask = ALIGNED ? ~3 : ~0;
    return load_word(c, uint((byte & mask) + y * (components[c].stride & mask)) >> 2);
}

uint shift_of(int c, int byte, int y)
{
    return uint(ALIGNED ? byte : byte + y * components[c].stride) % 4 * 8;
}

/* The four bytes that begin `shift` bits into `low`. A factor, unlike a shift, can drop `high`. */
uint join_words(uint low, uint high, uint shift)
{
    return (low >> shift) + high * (2u << (31 - shift));
}

/* Up to three bytes, with anything above them. Reads no word that holds none of them. */
uint load_bytes(int c, int count, int x, int y)
{
    const int byte = byte_of(c, x);
    const uint low = load_word_around(c, byte, y);
    /* Pixels of three bytes straddle words however the rows are aligned. */
    if (count == 1 || (ALIGNED && FIRST_STEP != 3))
        return low >> shift_of(c, byte, y);
    return join_words(low, load_word_around(c, byte + count - 1, y), shift_of(c, byte, y));
}

ivec3 low_bytes(uint word)
{
    return ivec3(word & 0xff, bitfieldExtract(word, 8, 8), bitfieldExtract(word, 16, 8));
}

ivec3 load_neighbours(int c, int count, int x, int y)
{
    return low_bytes(load_bytes(c, count, x, y));
}

/* Two neighbouring pixels of three bytes lie in three words. */
void load_two_triples(Tap x, int y, out ivec3 first, out ivec3 next)
{
    const int byte = byte_of(0, x.index), reach = 3 * (x.next - x.index) + 2;
    const uint shift = shift_of(0, byte, y), middle = load_word_around(0, byte + min(reach, 4), y);
    const uint low = join_words(load_word_around(0, byte, y), middle, shift);
    const uint high = join_words(middle, load_word_around(0, byte + reach, y), shift);
    first = low_bytes(low);
    next = ivec3(low >> 24, low_bytes(high).xy);
}

int load_sample(int c, int x, int y)
{
    if (LOADER == GPP_VULKAN_LOADER_WORDS)
        return widen_word(load_bytes(c, WINDOWED_BYTES == 1 ? 1 : 2, x, y));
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
           (LOADER != GPP_VULKAN_LOADER_PACKED && task.family != GPP_VULKAN_FAMILY_GRAY);
}

ivec3 in_slot_order(ivec3 samples)
{
    if (LOADER == GPP_VULKAN_LOADER_PACKED)
        return task.reversed != 0 ? samples.zyx : samples;
    if (LOADER == GPP_VULKAN_LOADER_PAIRS)
        return task.reversed != 0 ? samples.xzy : samples;
    return samples;
}

/* The bits by which what is loaded falls short of a sample. */
const int LOAD_WIDENING = LOADER == GPP_VULKAN_LOADER_WORDS ? 0 : SAMPLE_BITS;

ivec3 interpolate_row(int group, Tap x, int y)
{
#if !defined(SOURCE_IMAGES)
    if (LOADER == GPP_VULKAN_LOADER_PACKED && FIRST_STEP == 3) {
        ivec3 first, next;
        load_two_triples(x, y, first, next);
        return lerp(first, next, x.weight, SAMPLE_BITS);
    }
#endif
    return lerp(load_group(group, x.index, y), load_group(group, x.next, y), x.weight,
                LOAD_WIDENING);
}

ivec3 interpolate(int group, Tap x, Tap y)
{
    return lerp(interpolate_row(group, x, y.index), interpolate_row(group, x, y.next), y.weight, 0);
}

/* to_color() with less work. Packed bytes are RGB, and interpolation keeps them in range. */
ivec3 interpolated_color(ivec3 samples)
{
    return LOADER == GPP_VULKAN_LOADER_PACKED  ? samples
           : LOADER == GPP_VULKAN_LOADER_PAIRS ? yuv_to_color(samples)
                                               : to_color(samples);
}
