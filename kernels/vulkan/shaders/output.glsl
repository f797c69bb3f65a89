/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The frame of the passes that write the target. A workgroup makes a tile of GROUP_SIZE columns
 * and ROWS rows, and an invocation one column of it, with all channels.
 *
 * Each pixel is fetched once, which unified memory asks for, and neighbouring invocations write
 * neighbouring words, which memory across a bus asks for. Where a pixel is not one word to a
 * plane, the tile passes through shared memory to keep both. */

layout(push_constant) uniform Constants {
    GppVulkanEncoding encoding;
};

layout(binding = GPP_VULKAN_BINDING_TARGETS) buffer Target {
    uint words[];
} targets[3];

/* Defined by the pass: the colours of column u at the given rows, all within the picture. */
void compute_colors(int u, int v[ROWS], out ivec3 colors[ROWS]);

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

uint row_address(int plane, int v)
{
    const int start = plane == 0 ? piece.target_0 : plane == 1 ? piece.target_1 : piece.target_2;
    return uint(start + v * encoding.row_stride);
}

/* UNIT_BYTES is how many bytes of the target a word of the tile holds: an element, or a pixel of
 * interleaved bytes. It is 0 for planes of float32, which need no tile. */
bool holds_bytes()
{
    return UNIT_BYTES == 1 || UNIT_BYTES == 3 ||
           (UNIT_BYTES == 4 && encoding.type != GPP_VULKAN_TYPE_FLOAT32);
}

uvec3 encode(ivec3 color)
{
    if (holds_bytes()) {
        const ivec3 levels = (color * encoding.multiplier.xyz + encoding.offset.xyz) >> encoding.shift.xyz;
        return uvec3(clamp(levels, 0, 255)) ^ (encoding.type == GPP_VULKAN_TYPE_INT8 ? 0x80 : 0);
    }
    precise const vec3 values = (vec3(color) - encoding.bias.xyz) * encoding.gain.xyz;
    const uvec3 bits = floatBitsToUint(values);
    if (UNIT_BYTES != 2)
        return bits;
    return uvec3(half_from_float_bits(bits.x), half_from_float_bits(bits.y), half_from_float_bits(bits.z));
}

void compute_elements(int u, int top, out uvec3 elements[ROWS])
{
    [[unroll]] for (int r = 0; r < ROWS; r++)
        elements[r] = encoding.padding.xyz;
    if (u < piece.left || u >= piece.right || top + ROWS <= piece.top || top >= piece.bottom)
        return;

    int v[ROWS];
    ivec3 colors[ROWS];
    [[unroll]] for (int r = 0; r < ROWS; r++)
        v[r] = clamp(top + r, piece.top, piece.bottom - 1);
    compute_colors(u, v, colors);

    if (encoding.channels == 1) {
        [[unroll]] for (int r = 0; r < ROWS; r++)
            colors[r].x = to_gray(colors[r]);
    }
    [[unroll]] for (int r = 0; r < ROWS; r++) {
        if (v[r] == top + r)
            elements[r] = encode(colors[r]);
    }
}

void store_planes(int u, int top, uvec3 elements[ROWS])
{
    [[unroll]] for (int r = 0; r < ROWS; r++) {
        if (u >= piece.width || top + r >= piece.height)
            continue;
        store_word(0, (row_address(0, top + r) >> 2) + u, elements[r].x);
        if (encoding.channels == 3) {
            store_word(1, (row_address(1, top + r) >> 2) + u, elements[r].y);
            store_word(2, (row_address(2, top + r) >> 2) + u, elements[r].z);
        }
    }
}

/* Words that straddle the ends of a line are put together from units beyond them. */
const int MARGIN = 4;
const int ROW_UNITS = 3 * GPP_VULKAN_GROUP_SIZE;
const int TILE_UNITS = UNIT_BYTES == 0 ? 1 : ROWS * ROW_UNITS + 2 * MARGIN;
const int LINE_LANES = 32;
shared uint tile[TILE_UNITS];

bool unit_is_pixel()
{
    return UNIT_BYTES >= 3 && holds_bytes();
}

void fill_tile(uvec3 elements[ROWS])
{
    const int lane = int(gl_LocalInvocationID.x);
    const int pixel_step = encoding.pixel_elements;
    const int channel_step = pixel_step == 1 ? GPP_VULKAN_GROUP_SIZE : 1;
    [[unroll]] for (int r = 0; r < ROWS; r++) {
        const int row = MARGIN + r * ROW_UNITS;
        const uvec3 e = elements[r];
        if (unit_is_pixel()) {
            tile[row + lane] = e.x | e.y << 8 | e.z << 16 | (UNIT_BYTES == 4 ? 0xff000000 : 0);
        } else {
            [[unroll]] for (int c = 0; c < 3; c++)
                tile[row + lane * pixel_step + c * channel_step] = e[c];
        }
    }
}

uint unit_at(uint index)
{
    return bitfieldExtract(tile[index], 0, 8 * UNIT_BYTES);
}

/* The four bytes from this one on, counted over the tile's units. */
uint gather_word(uint byte)
{
    const uint unit = byte / max(UNIT_BYTES, 1), shift = (byte - unit * UNIT_BYTES) * 8;
    if (UNIT_BYTES == 1)
        return unit_at(unit) | unit_at(unit + 1) << 8 | unit_at(unit + 2) << 16 | tile[unit + 3] << 24;
    if (UNIT_BYTES == 2)
        return unit_at(unit) | tile[unit + 1] << 16;
    return unit_at(unit) >> shift | tile[unit + 1] << 8 << ((8 * UNIT_BYTES - 8 - shift) & 31);
}

/* One row of one plane of the tile. */
void store_line(int plane, uint address, int first_unit, int n_bytes)
{
    const int lead = int(address & 3), lane = int(gl_LocalInvocationID.x % LINE_LANES);
    for (int byte = 4 * lane - lead; byte < n_bytes; byte += 4 * LINE_LANES) {
        const uint word = (address + byte) >> 2;
        const uint bits = gather_word(first_unit * UNIT_BYTES + byte);
        if (byte >= 0 && byte + 4 <= n_bytes) {
            store_word(plane, word, bits);
        } else {
            const uint mask = ~0u << 8 * max(-byte, 0) & ~0u >> 8 * max(byte + 4 - n_bytes, 0);
            store_part_of_word(plane, word, bits, mask);
        }
    }
}

void store_tile(int left, int top)
{
    const int pixel_bytes = unit_is_pixel() ? UNIT_BYTES : UNIT_BYTES * encoding.pixel_elements;
    const int n_bytes = min(piece.width - left, GPP_VULKAN_GROUP_SIZE) * pixel_bytes;
    const int n_planes = encoding.pixel_elements == 1 && !unit_is_pixel() ? encoding.channels : 1;
    const int first_line = int(gl_LocalInvocationID.x / LINE_LANES);
    for (int line = first_line; line < n_planes * ROWS; line += GPP_VULKAN_GROUP_SIZE / LINE_LANES) {
        const int plane = unit_is_pixel() ? 0 : line / ROWS, r = line - plane * ROWS;
        if (top + r < piece.height)
            store_line(plane, row_address(plane, top + r) + left * pixel_bytes,
                       MARGIN + r * ROW_UNITS + plane * GPP_VULKAN_GROUP_SIZE, n_bytes);
    }
}

void main()
{
    const int left = int(gl_WorkGroupID.x) * GPP_VULKAN_GROUP_SIZE;
    const int top = int(gl_WorkGroupID.y) * ROWS;
    const int u = left + int(gl_LocalInvocationID.x);
    if (left >= piece.width || top >= piece.height)
        return;

    uvec3 elements[ROWS];
    compute_elements(u, top, elements);
    if (UNIT_BYTES == 0) {
        store_planes(u, top, elements);
    } else {
        fill_tile(elements);
        barrier();
        store_tile(left, top);
    }
}
