/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The main loop for composed outputs (see kernels/compose.h). A workgroup draws its tile's samples
 * into shared memory. Its invocations then take the words of the target in turn, each computing the
 * elements that lie in its word.
 *
 * A gradient's task has one more pixel on every side than it stores, and so has each tile. */

const bool MAKES_GRADIENT = PLANES * PIXEL_ELEMENTS == 2;
const int HALO = MAKES_GRADIENT ? 1 : 0;
const int ELEMENT_BYTES = UNIT_BYTES == 0 ? 4 : UNIT_BYTES;
const int PADDING_MARK = -1;
const int NEUTRAL_CHROMA = 128 << SAMPLE_BITS;

/* The first channel or the mark, and the other two as a pair. */
shared ivec2 drawn[STORED_COLUMNS == 0 ? 1 : GPP_VULKAN_COMPOSED_PIXELS];
ivec2 tile_corner;

ivec3 scale(ivec3 samples, ivec3 gains)
{
    return (samples * gains + (1 << 14)) >> 15;
}

ivec3 to_yuv(ivec3 color)
{
    const ivec3 weighted = color * (encoding.to_yuv & 0xffff), gains = encoding.to_yuv >> 16;
    const int luma = (weighted.x + weighted.y + weighted.z + (1 << 14)) >> 15;
    const ivec3 scaled = scale(ivec3(luma, color.z - luma, color.x - luma), gains);
    const int black = gains.x == 0 ? 0 : 16 << SAMPLE_BITS;
    return ivec3(luma - scaled.x + black, clamp(scaled.yz + NEUTRAL_CHROMA, 0, WHITE));
}

/* Subsampled chroma is made of the colours, those of padding too. Else samples are final. */
ivec2 pack_samples(ivec3 color, bool shown)
{
    if (CHROMA_STEP != 0)
        color = shown ? color : encoding.pad_color;
    else if (!shown)
        return ivec2(PADDING_MARK);
    else if (MAKES_YUV)
        color = to_yuv(color);
    else if (PLANES * PIXEL_ELEMENTS < 3)
        color.x = to_gray(color);
    return ivec2(color.x, color.y | color.z << 16);
}

void draw_tile(int end)
{
    const int u = tile_corner.x + own_column();
    prepare_column(u, tile_corner.y, end);
    const int shown_end = u >= task.left && u < task.right ? min(task.bottom, end) : 0;
    DONT_UNROLL
    for (int top = tile_corner.y + own_row(); top < end; top += ROWS * ROW_STEP) {
        ivec3 colors[ROWS];
        padded_rows = 0;
        if (top + (ROWS - 1) * ROW_STEP >= task.top && top < shown_end)
            compute_colors(u, top, colors);
        UNROLL
        for (int r = 0; r < ROWS; r++) {
            const int v = top + r * ROW_STEP;
            const bool shown = v >= task.top && v < shown_end && (padded_rows >> r & 1) == 0;
            if (v < end)
                drawn[(v - tile_corner.y) * COLUMNS + own_column()] =
                    pack_samples(colors[r], shown);
        }
    }
}

ivec3 samples_at(int x, int y)
{
    const ivec2 packed = drawn[(y - tile_corner.y) * COLUMNS + x - tile_corner.x];
    return ivec3(packed.x, packed.y & 0xffff, packed.y >> 16);
}

ivec2 gradient_at(int x, int y)
{
    const int left = max(x - 1, task.left), right = min(x + 1, task.right - 1);
    const int top = max(y - 1, task.top), bottom = min(y + 1, task.bottom - 1);
    const int falling = samples_at(right, bottom).x - samples_at(left, top).x;
    const int rising = samples_at(right, top).x - samples_at(left, bottom).x;
    const ivec2 own = ivec2(samples_at(right, y).x - samples_at(left, y).x,
                            samples_at(x, bottom).x - samples_at(x, top).x);
    return (ivec2(falling + rising, falling - rising) + 2 * own + 4) >> 3;
}

/* Of the block of two by two that begins at the pixel. */
ivec3 mean_at(int x, int y)
{
    const int right = min(x + 1, task.width - 1), bottom = min(y + 1, task.height - 1);
    return (samples_at(x, y) + samples_at(right, y) + samples_at(x, bottom) +
            samples_at(right, bottom) + 2) >>
           2;
}

uvec3 elements_at(int x, int y, bool chroma)
{
    ivec3 samples = samples_at(x, y);
    if (CHROMA_STEP != 0)
        return encode(to_yuv(chroma ? mean_at(x, y) : samples));
    if (samples.x == PADDING_MARK)
        return encoding.padding;
    if (MAKES_GRADIENT)
        samples.xy = gradient_at(x, y);
    return encode(samples);
}

/* From the task's first stored pixel, which begins a block. */
int offset_of(int x, int y, bool chroma)
{
    if (chroma)
        return (y >> 1) * encoding.outer_stride + (x >> 1) * CHROMA_STEP;
    if (PATCH_SIZE == 0)
        return y * encoding.row_stride + x * PIXEL_ELEMENTS * ELEMENT_BYTES;
    const uint size = max(PATCH_SIZE, 1), merge = max(PATCH_MERGE, 1);
    const uvec2 pixel = uvec2(x, y), cell = pixel / size, block = cell / merge;
    const uvec2 in_patch = pixel - cell * size, in_block = cell - block * merge;
    return int(block.y * encoding.outer_stride +
               ((block.x * merge + in_block.y) * merge + in_block.x) * encoding.patch_stride +
               (in_patch.y * size + in_patch.x) * ELEMENT_BYTES);
}

/* Word `word` of a run of `n_elements` that begins at pixel (x, y) and at byte `address`. */
void store_run_word(int plane, uint address, int word, int x, int y, int n_elements, bool chroma)
{
    const int interleaved = chroma ? CHROMA_STEP : PIXEL_ELEMENTS;
    const int skipped = ELEMENT_BYTES == 4 ? 0 : int(address & 3) / ELEMENT_BYTES;
    uint bits = 0, mask = 0;
    UNROLL
    for (int k = 0; k < 4 / ELEMENT_BYTES; k++) {
        const uint i = word * (4 / ELEMENT_BYTES) + k - skipped;
        if (i < uint(n_elements)) {
            const int pixel = int(i / max(interleaved, 1)),
                      c = plane + int(i) - pixel * interleaved;
            const uvec3 elements = elements_at(x + (chroma ? 2 * pixel : pixel), y, chroma);
            const uint own = ~0u >> (32 - 8 * ELEMENT_BYTES) << 8 * ELEMENT_BYTES * k;
            bits |= (c == 0   ? elements.x
                     : c == 1 ? elements.y
                              : elements.z)
                        << 8 * ELEMENT_BYTES * k &
                    own;
            mask |= own;
        }
    }
    if (mask == ~0u)
        store_word(plane, (address >> 2) + word, bits);
    else if (mask != 0)
        store_part_of_word(plane, (address >> 2) + word, bits, mask);
}

/* Where an element is a word of its own plane, a pixel is worked out once for all its words. */
void store_pixel(int x, int y)
{
    const uvec3 elements = elements_at(x, y, false);
    uint offset = offset_of(x - HALO, y - HALO, false);
    DONT_UNROLL
    for (int copy = PATCH_SIZE == 0 ? 1 : encoding.n_copies; copy > 0; copy--) {
        UNROLL
        for (int plane = 0; plane < PLANES; plane++)
            store_word(plane, (plane_start(plane) + offset) >> 2, elements[plane]);
        offset += PATCH_SIZE * PATCH_SIZE * ELEMENT_BYTES;
    }
}

/* A rectangle each of whose rows is one run of bytes in each plane. The rows of a patch follow each
 * other, and so do the words of neighbouring invocations. */
void store_runs(ivec2 first, ivec2 end, bool chroma)
{
    const int widest = PATCH_SIZE == 0 ? STORED_COLUMNS : min(PATCH_SIZE, STORED_COLUMNS);
    const int most_bytes =
        chroma ? widest / 2 * CHROMA_STEP : widest * PIXEL_ELEMENTS * ELEMENT_BYTES;
    const uint most_words = (most_bytes + 7 - ELEMENT_BYTES) / 4;
    const ivec2 size = chroma ? (end - first + 1) >> 1 : end - first;
    const int n_elements = size.x * (chroma ? CHROMA_STEP : PIXEL_ELEMENTS);
    const int first_plane = chroma ? 1 : 0;
    const int end_plane = chroma ? 4 - CHROMA_STEP : CHROMA_STEP != 0 ? 1 : PLANES;

    DONT_UNROLL
    for (uint i = gl_LocalInvocationID.x; i < most_words * size.y; i += INVOCATIONS) {
        const int row = int(i / most_words), word = int(i - row * most_words);
        const int y = first.y + (chroma ? 2 * row : row);
        if (ELEMENT_BYTES == 4 && PIXEL_ELEMENTS == 1) {
            if (word < n_elements)
                store_pixel(first.x + word, y);
            continue;
        }
        int offset = offset_of(first.x - HALO, y - HALO, chroma);
        DONT_UNROLL
        for (int copy = PATCH_SIZE == 0 ? 1 : encoding.n_copies; copy > 0; copy--) {
            UNROLL
            for (int plane = 0; plane < 3; plane++) {
                if (plane >= first_plane && plane < end_plane)
                    store_run_word(plane, plane_start(plane) + offset, word, first.x, y, n_elements,
                                   chroma);
            }
            offset += PATCH_SIZE * PATCH_SIZE * ELEMENT_BYTES;
        }
    }
}

void compose()
{
    tile_corner = ivec2(gl_WorkGroupID.xy) * ivec2(STORED_COLUMNS, encoding.rows - 2 * HALO);
    const ivec2 first = tile_corner + HALO;
    const ivec2 end = min(tile_corner + ivec2(STORED_COLUMNS + HALO, encoding.rows - HALO),
                          ivec2(task.width, task.height) - HALO);
    if (first.x >= end.x || first.y >= end.y)
        return;
    draw_tile(end.y + HALO);
    barrier();

    DONT_UNROLL
    for (int left = first.x, right; left < end.x; left = right) {
        const int in_patch = int(uint(left - HALO) % max(PATCH_SIZE, 1));
        right = PATCH_SIZE == 0 ? end.x : min(left - in_patch + PATCH_SIZE, end.x);
        store_runs(ivec2(left, first.y), ivec2(right, end.y), false);
    }
    if (CHROMA_STEP != 0)
        store_runs(first, end, true);
}
