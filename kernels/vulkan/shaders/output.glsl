/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The main loop of every pass that gives an invocation one column of the target, with all channels.
 * The pass supplies colours; this encodes them, adds padding and stores them.
 *
 * A workgroup writes a tile of COLUMNS by encoding.rows pixels. An invocation does ROWS rows at a
 * time, a row group, whose loads are in flight together. Where a tile is narrower than the
 * workgroup, the invocations of one column take its rows in turn. With 64 columns and ROWS = 2:
 *
 *   row 0   invocations  0 ...  63  \
 *   row 1   invocations 64 ... 127   |  one round of the loop
 *   row 2   invocations  0 ...  63   |
 *   row 3   invocations 64 ... 127  /
 */

#include "kernels/vulkan/shaders/store.glsl"
#include "kernels/vulkan/shaders/tone-map.glsl"

/* Defined by the pass. All invocations call the first, with the rows of the tile. The second is for
 * columns within the picture, maps tones too, and gives any colour for rows outside the picture. */
void prepare_column(int u, int top, int end);
void compute_colors(int u, int top, out ivec3 colors[ROWS]);

/* compute_colors() may set bit r, to make row r of its group padding. */
int padded_rows;

/* Row r of the group that begins at `top`, or the nearest one in the picture. */
int shown_row(int top, int r)
{
    return clamp(top + r * ROW_STEP, task.top, task.bottom - 1);
}

void compute_elements(int u, int top, out uvec3 elements[ROWS])
{
    ivec3 colors[ROWS];
    compute_colors(u, top, colors);
    DONT_FLATTEN
    if (encoding.channels == 1) {
        UNROLL
        for (int r = 0; r < ROWS; r++)
            elements[r] = uvec3(encode(ivec3(to_gray(colors[r]))).x, 0, 0);
    } else {
        UNROLL
        for (int r = 0; r < ROWS; r++)
            elements[r] = encode(colors[r]);
    }
}

#include "kernels/vulkan/shaders/compose.glsl"

void main()
{
    if (STORED_COLUMNS != 0) {
        compose();
        return;
    }
    const int left = int(gl_WorkGroupID.x) * COLUMNS, u = left + own_column();
    const int first = int(gl_WorkGroupID.y) * encoding.rows;
    const int end = min(first + encoding.rows, task.height);
    if (left >= task.width || first >= end)
        return;
    prepare_column(u, first, end);

    /* The rows of this column that show the picture. */
    const int shown_top = task.top;
    const int shown_end = u >= task.left && u < task.right ? min(task.bottom, end) : 0;
    DONT_UNROLL
    for (int round_top = first; round_top < end; round_top += ROWS * ROW_STEP) {
        const int top = round_top + own_row(), bottom = top + (ROWS - 1) * ROW_STEP;
        uvec3 elements[ROWS];
        padded_rows = 0;
        if (bottom >= shown_top && top < shown_end)
            compute_elements(u, top, elements);
        DONT_FLATTEN
        if (top < shown_top || bottom >= shown_end || padded_rows != 0) {
            UNROLL
            for (int r = 0; r < ROWS; r++) {
                const int v = top + r * ROW_STEP;
                if (v < shown_top || v >= shown_end || (padded_rows >> r & 1) != 0)
                    elements[r] = encoding.padding.xyz;
            }
        }
        const int n_rows = int(uint(end - top + ROW_STEP - 1) / ROW_STEP);
        store_row_group(left, top, min(n_rows, ROWS), elements);
    }
}
