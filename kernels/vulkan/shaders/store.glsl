/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Writes a row group of elements, with nothing but 32-bit stores.
 *
 * Each pixel is fetched once, which unified memory asks for, and neighbouring invocations write
 * neighbouring words, which memory across a bus asks for. Where a pixel is not one word to a plane,
 * the rows pass through a canvas in shared memory to keep both. Each word of the canvas holds one
 * unit: an element, or a pixel of interleaved bytes. For float16 in a row that begins in mid-word:
 *
 *   canvas    | a | b | c | d | e |       invocation i puts the unit of column i
 *   target  |. a|b c|d e|                 invocation i gathers word i
 *            ^ not ours, so this word is written with atomics
 */

#include "kernels/vulkan/shaders/target.glsl"

/* From one row of an invocation's row group to the next. */
const int ROW_STEP = INVOCATIONS / COLUMNS;

int own_column()
{
    return int(ROW_STEP == 1 ? gl_LocalInvocationID.x : gl_LocalInvocationID.x % COLUMNS);
}

int own_row()
{
    return ROW_STEP == 1 ? 0 : int(gl_LocalInvocationID.x / COLUMNS);
}

void store_plane(int plane, int u, int top, int n_rows, uvec3 elements[ROWS])
{
    const int start = (plane_start(plane) & ~3) + 4 * u, stride = encoding.row_stride & ~3;
    UNROLL
    for (int r = 0; r < ROWS; r++) {
        if (r < n_rows)
            store_word(plane, uint(start + (top + r * ROW_STEP) * stride) >> 2, elements[r][plane]);
    }
}

/* Words that straddle the ends of a line are put together from units beyond them. */
const int MARGIN = 4;
const int ROW_UNITS = 3 * COLUMNS;
const int CANVAS_UNITS =
    UNIT_BYTES == 0 || STORED_COLUMNS != 0 ? 1 : ROW_STEP * ROWS * ROW_UNITS + 2 * MARGIN;
const int PLANE_LANES = COLUMNS / 4;
shared uint canvas[CANVAS_UNITS];

int first_unit_of(int r)
{
    return MARGIN + (own_row() * ROWS + r) * ROW_UNITS;
}

bool unit_is_pixel()
{
    return UNIT_BYTES >= 3 && holds_bytes();
}

void fill_canvas(uvec3 elements[ROWS])
{
    const int lane = own_column();
    const int pixel_step = encoding.pixel_elements;
    const int channel_step = pixel_step == 1 ? COLUMNS : 1;
    UNROLL
    for (int r = 0; r < ROWS; r++) {
        const int row = first_unit_of(r);
        const uvec3 e = elements[r];
        if (unit_is_pixel()) {
            canvas[row + lane] = e.x | e.y << 8 | e.z << 16 | (UNIT_BYTES == 4 ? 0xff000000 : 0);
        } else {
            UNROLL
            for (int c = 0; c < 3; c++)
                canvas[row + lane * pixel_step + c * channel_step] = e[c];
        }
    }
}

/* The four bytes that begin `shift` bits into a unit. */
uint gather_word(uint unit, uint shift)
{
    const uint low = bitfieldExtract(canvas[unit], 0, 8 * UNIT_BYTES);
    if (UNIT_BYTES == 1)
        return low | (canvas[unit + 1] & 0xff) << 8 | (canvas[unit + 2] & 0xff) << 16 |
               canvas[unit + 3] << 24;
    if (UNIT_BYTES == 2)
        return low | canvas[unit + 1] << 16;
    return (low >> shift) + canvas[unit + 1] * (256u << (8 * UNIT_BYTES - 8 - shift));
}

/* The word that begins `byte` bytes into a line of `n_bytes`, in rows that are aligned alike. */
void store_words(int plane, int address, int first_unit, int n_rows, int byte, int n_bytes)
{
    const uint position = first_unit * UNIT_BYTES + byte;
    const uint unit = position / max(UNIT_BYTES, 1), shift = (position - unit * UNIT_BYTES) * 8;
    const uint word = uint(address + byte) >> 2, stride = uint(ROW_STEP * encoding.row_stride) >> 2;
    if (byte >= 0 && byte + 4 <= n_bytes) {
        UNROLL
        for (int r = 0; r < ROWS; r++) {
            if (r < n_rows)
                store_word(plane, word + r * stride, gather_word(unit + r * ROW_UNITS, shift));
        }
        return;
    }
    const uint mask = ~0u << 8 * max(-byte, 0) & ~0u >> 8 * max(byte + 4 - n_bytes, 0);
    DONT_UNROLL
    for (int r = 0; r < n_rows; r++) {
        const uint bits = gather_word(unit + r * ROW_UNITS, shift);
        store_part_of_word(plane, word + r * stride, bits, mask);
    }
}

void store_canvas(int left, int top, int n_rows)
{
    const int pixel_bytes = unit_is_pixel() ? UNIT_BYTES : UNIT_BYTES * encoding.pixel_elements;
    const int n_bytes = min(task.width - left, COLUMNS) * pixel_bytes;
    const bool has_planes =
        UNIT_BYTES < 3 && encoding.pixel_elements == 1 && encoding.channels == 3;
    const int lanes = has_planes ? PLANE_LANES : COLUMNS;
    const int plane = has_planes ? own_column() / PLANE_LANES : 0;
    const int lane = own_column() - plane * PLANE_LANES;
    const int alike = (ROW_STEP * encoding.row_stride & 3) == 0 ? n_rows : 1;

    DONT_UNROLL
    for (int r = 0; plane < 3 && r < n_rows; r += alike) {
        const int address =
            plane_start(plane) + (top + r * ROW_STEP) * encoding.row_stride + left * pixel_bytes;
        const int first_unit = first_unit_of(r) + plane * COLUMNS;
        DONT_UNROLL
        for (int byte = 4 * lane - (address & 3); byte < n_bytes; byte += 4 * lanes)
            store_words(plane, address, first_unit, alike, byte, n_bytes);
    }
}

void store_row_group(int left, int top, int n_rows, uvec3 elements[ROWS])
{
    const int u = left + own_column();
    if (UNIT_BYTES != 0) {
        barrier();
        fill_canvas(elements);
        barrier();
        store_canvas(left, top, n_rows);
    } else if (u < task.width) {
        store_plane(0, u, top, n_rows, elements);
        if (encoding.channels == 3) {
            store_plane(1, u, top, n_rows, elements);
            store_plane(2, u, top, n_rows, elements);
        }
    }
}
