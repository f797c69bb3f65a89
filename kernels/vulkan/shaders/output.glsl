/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The frame of the passes that write the target. A workgroup makes GROUP_SIZE columns of a few
 * bands of ROWS rows, and an invocation one column, with all channels. */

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
    const int first = int(gl_WorkGroupID.y) * encoding.bands * ROWS;
    const int end = min(first + encoding.bands * ROWS, piece.height);
    const int u = left + int(gl_LocalInvocationID.x);
    if (left >= piece.width || first >= end)
        return;
    prepare_column(u, first);

    /* The rows of this column that show the picture. */
    const int shown_top = piece.top;
    const int shown_bottom = u >= piece.left && u < piece.right ? piece.bottom : 0;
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
        store_band(left, top, min(end - top, ROWS), elements);
    }
}
