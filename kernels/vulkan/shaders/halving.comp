/* SPDX-License-Identifier: LGPL-2.1-or-later */
#version 450
#extension GL_GOOGLE_include_directive : require
/* Packed RGB at exactly half size, where a pixel is the mean of four. An invocation makes a run of
 * four neighbouring pixels, so that it loads and stores whole vectors:
 *
 *   source   |RGB RGB|RGB RGB|RGB RGB|RGB RGB|   three pairs of words from each of two rows
 *            |RGB RGB|RGB RGB|RGB RGB|RGB RGB|
 *   target   |   R       R       R       R   |   one vector in each plane
 *
 * Runs are laid on the target's vectors, so a row's first run may begin before the row does. A
 * workgroup is 32 runs across and four rows down. */

#include "kernels/vulkan/shaders/common.glsl"
#include "kernels/vulkan/shaders/source.glsl"
#include "kernels/vulkan/shaders/target.glsl"

const int RUN = GPP_VULKAN_PIXEL_RUN;
const int ROW_LANES = GPP_VULKAN_GROUP_SIZE / RUN;
const int RUN_WORDS = 2 * FIRST_STEP; /* in each of two source rows */
/* A vector is RUN of these: elements, or pixels of four bytes. */
const int ITEM_BYTES = UNIT_BYTES == 0 ? 4 : UNIT_BYTES == 3 ? 1 : UNIT_BYTES;
const int PIXEL_BYTES = INTERLEAVED ? 3 * ITEM_BYTES : ITEM_BYTES;

layout(binding = GPP_VULKAN_BINDING_TARGETS) writeonly buffer TargetPairs
{
    uvec2 pairs[];
}
target_pairs[3];

layout(binding = GPP_VULKAN_BINDING_TARGETS) writeonly buffer TargetQuads
{
    uvec4 quads[];
}
target_quads[3];

void load_aligned(uint byte, out uint words[RUN_WORDS])
{
    UNROLL
    for (int i = 0; i < FIRST_STEP; i++) {
        const uvec2 pair = load_pair_after(0, byte / 8, i) >> (FIRST_STEP == 4 ? byte % 8 * 8 : 0);
        words[2 * i] = pair.x;
        words[2 * i + 1] = pair.y;
    }
}

/* A byte before the binding wraps around, so one limit serves for both ends of a row. */
void load_anywhere(uint byte, uint last_byte, out uint words[RUN_WORDS])
{
    uint low = load_word(0, min(byte, last_byte) / 4);
    UNROLL
    for (int i = 0; i < RUN_WORDS; i++) {
        const uint high = load_word(0, min(byte + 4 * (i + 1), last_byte) / 4);
        words[i] = join_words(low, high, byte % 4 * 8);
        low = high;
    }
}

void halve_run(int u, int v, bool is_inside, out ivec3 colors[RUN])
{
    const uint stride = components[0].stride;
    const uint row = (task.y[0].start + task.y[0].step * v) * stride;
    const uint byte = row + byte_of(0, task.x[0].start + 2 * u);
    uint upper[RUN_WORDS], lower[RUN_WORDS];
    /* The colours of a pixel of four bytes may begin at its second. */
    DONT_FLATTEN
    if (is_inside && stride % 8 == 0 && byte % 8 <= FIRST_STEP - 3) {
        load_aligned(byte, upper);
        load_aligned(byte + stride, lower);
    } else {
        const uint last_byte = row + byte_of(0, task.x[0].start + 2 * task.right - 1) + 2;
        load_anywhere(byte, last_byte, upper);
        load_anywhere(byte + stride, last_byte + stride, lower);
    }

    UNROLL
    for (int i = 0; i < RUN; i++) {
        ivec3 sum = ivec3(0);
        UNROLL
        for (int k = 0; k < 6; k++) {
            const int b = (2 * i + k / 3) * FIRST_STEP + k % 3;
            sum[k % 3] += int(bitfieldExtract(upper[b / 4], b % 4 * 8, 8) +
                              bitfieldExtract(lower[b / 4], b % 4 * 8, 8));
        }
        /* Both lerps are exact, and leave each byte with a quarter of the weight. */
        colors[i] = in_slot_order(sum) << (SAMPLE_BITS - 2);
    }
}

void compute_run(int u, int v, out uvec3 elements[RUN])
{
    const int shown_right = v >= task.top && v < task.bottom ? task.right : -RUN;
    const bool is_inside = u >= task.left && u + RUN <= shown_right;
    if (u + RUN > task.left && u < shown_right) {
        ivec3 colors[RUN];
        halve_run(u, v, is_inside, colors);
        DONT_FLATTEN
        if (encoding.channels == 1) {
            UNROLL
            for (int i = 0; i < RUN; i++)
                elements[i] = uvec3(encode(ivec3(to_gray(colors[i]))).x, 0, 0);
        } else {
            UNROLL
            for (int i = 0; i < RUN; i++)
                elements[i] = encode(colors[i]);
        }
    }
    DONT_FLATTEN
    if (!is_inside) {
        UNROLL
        for (int i = 0; i < RUN; i++) {
            if (u + i < task.left || u + i >= shown_right)
                elements[i] = encoding.padding.xyz;
        }
    }
}

uvec4 pack_items(uvec4 items)
{
    if (ITEM_BYTES == 1)
        return uvec4(items.x + (items.y << 8) + (items.z << 16) + (items.w << 24), 0, 0, 0);
    return ITEM_BYTES == 2 ? uvec4(items.xz + (items.yw << 16), 0, 0) : items;
}

void store_vector(int plane, uint address, uvec4 words)
{
    if (ITEM_BYTES == 1)
        store_word(plane, address / 4, words.x);
    else if (ITEM_BYTES == 2 && plane == 0)
        target_pairs[0].pairs[address / 8] = words.xy;
    else if (ITEM_BYTES == 2 && plane == 1)
        target_pairs[1].pairs[address / 8] = words.xy;
    else if (ITEM_BYTES == 2)
        target_pairs[2].pairs[address / 8] = words.xy;
    else if (plane == 0)
        target_quads[0].quads[address / 16] = words;
    else if (plane == 1)
        target_quads[1].quads[address / 16] = words;
    else
        target_quads[2].quads[address / 16] = words;
}

/* The vector begins `byte` bytes into row `v`, and may reach beyond either end of it. */
void store_in_row(int plane, int v, int byte, uvec4 words)
{
    const int n_bytes = task.width * PIXEL_BYTES;
    const uint address = plane_start(plane) + v * encoding.row_stride + byte;
    if (byte >= 0 && byte + RUN * ITEM_BYTES <= n_bytes) {
        store_vector(plane, address, words);
        return;
    }
    UNROLL
    for (int w = 0; w < ITEM_BYTES; w++) {
        const int before = max(-byte - 4 * w, 0), after = max(byte + 4 * w + 4 - n_bytes, 0);
        if (before + after == 0)
            store_word(plane, address / 4 + w, words[w]);
        else if (ITEM_BYTES < 4 && before + after < 4)
            store_part_of_word(plane, address / 4 + w, words[w],
                               ~0u << 8 * before & ~0u >> 8 * after);
    }
}

void store_planar(int u, int v, uvec3 e[RUN])
{
    uvec4 items[3];
    UNROLL
    for (int c = 0; c < 3; c++)
        items[c] = uvec4(e[0][c], e[1][c], e[2][c], e[3][c]);
    if (UNIT_BYTES == 4)
        items[0] += (items[1] << 8) + (items[2] << 16) + 0xff000000;
    store_in_row(0, v, u * PIXEL_BYTES, pack_items(items[0]));
    if (UNIT_BYTES != 4 && encoding.channels == 3) {
        store_in_row(1, v, u * PIXEL_BYTES, pack_items(items[1]));
        store_in_row(2, v, u * PIXEL_BYTES, pack_items(items[2]));
    }
}

const int CANVAS_VECTORS = INTERLEAVED ? 3 * GPP_VULKAN_GROUP_SIZE : 1;
shared uint canvas[ITEM_BYTES][CANVAS_VECTORS];

void fill_canvas(uvec3 e[RUN])
{
    const uvec4 items[3] = {uvec4(e[0], e[1].x), uvec4(e[1].yz, e[2].xy), uvec4(e[2].z, e[3])};
    UNROLL
    for (int i = 0; i < 3; i++) {
        UNROLL
        for (int w = 0; w < ITEM_BYTES; w++)
            canvas[w][3 * gl_LocalInvocationID.x + i] = pack_items(items[i])[w];
    }
}

/* A run is three vectors. They are dealt out anew, so that neighbours write neighbouring ones. */
void store_canvas(int u, int v)
{
    const int lane = int(gl_LocalInvocationID.x % ROW_LANES);
    UNROLL
    for (int i = 0; i < 3; i++) {
        const int beyond_own = i * ROW_LANES - 2 * lane;
        uvec4 words = uvec4(0);
        UNROLL
        for (int w = 0; w < ITEM_BYTES; w++)
            words[w] = canvas[w][3 * gl_LocalInvocationID.x + beyond_own];
        store_in_row(0, v, u * PIXEL_BYTES + beyond_own * RUN * ITEM_BYTES, words);
    }
}

/* How many pixels before row `v` a vector begins. Three items on are one back, modulo RUN. */
int lead_of(int v)
{
    const uint item = uint(task.target_0 + v * encoding.row_stride) / ITEM_BYTES;
    return int((INTERLEAVED ? -item : item) % RUN);
}

void main()
{
    const uint lane = gl_LocalInvocationID.x;
    const int column = int(gl_WorkGroupID.x * ROW_LANES + lane % ROW_LANES) * RUN;
    const int first = int(gl_WorkGroupID.y) * encoding.rows;
    const int end = min(first + encoding.rows, task.height);
    load_components();
    DONT_UNROLL
    for (int top = first; top < end; top += ROWS) {
        const int v = top + int(lane / ROW_LANES), u = column - lead_of(v);
        uvec3 elements[RUN];
        compute_run(u, v, elements);
        if (INTERLEAVED) {
            if (top != first)
                barrier();
            fill_canvas(elements);
            barrier();
            if (v < end)
                store_canvas(u, v);
        } else if (v < end && u < task.width) {
            store_planar(u, v, elements);
        }
    }
}
