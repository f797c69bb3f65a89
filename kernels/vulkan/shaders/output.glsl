/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The main loop of every pass that gives an invocation one column of the target, with all channels.
 * The pass supplies colours; this maps their tones, encodes them, adds padding and stores them.
 *
 *   invocation   0 1 2 ... 127
 *              +---------------+
 *              | | | |       | |  ROWS rows: a row group, whose loads are in flight together
 *              +---------------+
 *              | | | |       | |  up to MAX_ROW_GROUPS of them, which share the column's set-up
 *              +---------------+
 */

#include "kernels/vulkan/shaders/store.glsl"
#include "kernels/vulkan/shaders/tone-map.glsl"

/* Defined by the pass. All invocations call the first, with the workgroup's first row. The second
 * is for columns within the picture, and gives any colour for rows outside it. */
void prepare_column(int u, int top);
void compute_colors(int u, int top, out ivec3 colors[ROWS]);

void compute_elements(int u, int top, out uvec3 elements[ROWS])
{
    ivec3 colors[ROWS];
    compute_colors(u, top, colors);
    if (MAPS_TONES)
        map_tones(colors);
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

void main()
{
    const int left = int(gl_WorkGroupID.x) * GPP_VULKAN_GROUP_SIZE;
    const int first = int(gl_WorkGroupID.y) * encoding.row_groups * ROWS;
    const int end = min(first + encoding.row_groups * ROWS, task.height);
    const int u = left + int(gl_LocalInvocationID.x);
    if (left >= task.width || first >= end)
        return;
    prepare_column(u, first);

    /* The rows of this column that show the picture. */
    const int shown_top = task.top;
    const int shown_bottom = u >= task.left && u < task.right ? task.bottom : 0;
    DONT_UNROLL
    for (int top = first; top < end; top += ROWS) {
        uvec3 elements[ROWS];
        if (top + ROWS > shown_top && top < shown_bottom)
            compute_elements(u, top, elements);
        DONT_FLATTEN
        if (top < shown_top || top + ROWS > shown_bottom) {
            UNROLL
            for (int r = 0; r < ROWS; r++) {
                if (top + r < shown_top || top + r >= shown_bottom)
                    elements[r] = encoding.padding.xyz;
            }
        }
        store_row_group(left, top, min(end - top, ROWS), elements);
    }
}
