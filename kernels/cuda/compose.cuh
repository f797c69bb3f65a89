/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Composed outputs (see kernels/compose.h). The usual tile functions draw on planes of samples in
 * shared memory, which they take for a planar output. The block then stores its share of the real
 * one, with its threads side by side in the output's rows, whatever the orientation.
 *
 * A gradient, and chroma whose pairs straddle two blocks, need the pixels beside that share. The
 * canvases then overlap, and each pixel is stored by the block that has its neighbours too:
 *
 *   block 0 draws   0 1 2 3 4 5 6 7            and stores 0 to 6
 *   block 1 draws               6 7 8 9 ...    and stores from 7 on
 */
#pragma once

#include "kernels/cuda/store.cuh"

/* In the output. */
struct Area {
    Span x, y;
};

/* The canvas, as seen from the output. Pixel (x, y) lies `offset_of(steps, x, y)` bytes in. */
struct SampleView {
    GppCudaSteps steps;
    int plane_bytes;
    Area picture;
};

GPP_DEVICE Area picture_area(const GppCudaSlot &slot)
{
    return {{slot.place_x, slot.place_x + slot.place_width},
            {slot.place_y, slot.place_y + slot.place_height}};
}

GPP_DEVICE Span drawn_span(GppCudaStride stride, int block, int n_pixels)
{
    return {block * stride.step, min((block + 1) * stride.step + 2 * stride.halo, n_pixels)};
}

GPP_DEVICE GppCudaOutput canvas_as_output(const GppCudaOutput &output, const GppCudaSlot &slot,
                                          Span x, Span y)
{
    GppCudaOutput canvas = {};
    canvas.encoder = GPP_CUDA_SAMPLES;
    canvas.n_channels = canvas.n_planes = output.n_channels == 3 ? 3 : 1;
    canvas.element_bytes = canvas.pixel_bytes = sizeof(int16_t);
    canvas.pad_color_is_exact = output.pad_color_is_exact;
    const int corner = slot.samples_at - offset_of(slot.in_slot, x.first, y.first);
#pragma unroll
    for (int c = 0; c < 3; c++) {
        canvas.channel[c] = (uint64_t)shared_memory +
                            (corner + c * slot.samples_plane_bytes - repeated_offset(slot));
        canvas.pad_color[c] = output.pad_color[c];
        canvas.padding[c][0] = (uint32_t)GPP_PADDING_MARK;
    }
    return canvas;
}

/* One tile, unless the filter is so long that tiles are smaller than the least canvas. */
template <auto compute_tile, typename... Sources>
GPP_DEVICE void draw_canvas(const GppCudaOutput &output, const GppCudaSlot &slot, Span x, Span y,
                            const Sources &...sources)
{
    const GppCudaOutput canvas = canvas_as_output(output, slot, x, y);
    const int columns = 1 << slot.tile_shift;
#pragma unroll 1
    for (int left = x.first, top = y.first; top < y.end;) {
        const Tile tile = {left, top, min(columns, x.end - left), min(slot.tile_rows, y.end - top)};
        compute_tile(canvas, slot, tile, sources...);
        __syncthreads();
        left += columns;
        if (left >= x.end) {
            left = x.first;
            top += slot.tile_rows;
        }
    }
}

/* One of the picture's axes, as it lies along one of the output's. */
struct PlacedAxis {
    Span stored;
    int origin, step; /* the output's pixel i lies origin + i * step bytes into the canvas */
};

GPP_DEVICE PlacedAxis place_axis(GppCudaStride stride, Span drawn, int n_pixels, bool flip,
                                 int place, int step)
{
    const int first = drawn.first ? drawn.first + stride.halo : 0;
    const int end = drawn.end < n_pixels ? drawn.end - stride.halo : n_pixels;
    if (flip)
        return {{place + n_pixels - end, place + n_pixels - first},
                (place + n_pixels - 1 - drawn.first) * step,
                -step};
    return {{place + first, place + end}, -(place + drawn.first) * step, step};
}

/* Pairs belong to whoever has their second pixel, or else their first. */
GPP_DEVICE Span in_whole_pairs(Span span, Span picture, int size)
{
    return {span.first & -2,
            span.end == picture.end ? min((span.end + 1) & -2, size) : span.end & -2};
}

GPP_DEVICE Area as_stored(const GppCudaOutput &output, Area area, Area picture)
{
    if (!output.composition.chroma_step)
        return area;
    return {in_whole_pairs(area.x, picture.x, output.width),
            in_whole_pairs(area.y, picture.y, output.height)};
}

/* What lies above, below, left or right of the picture, within the rows of one block. */
GPP_DEVICE Area padding_area(const GppCudaOutput &output, Area picture, Span rows, int side)
{
    const Span beside = {max(rows.first, picture.y.first), min(rows.end, picture.y.end)};
    if (side == 0)
        return {{0, output.width}, {rows.first, min(rows.end, picture.y.first)}};
    if (side == 1)
        return {{0, output.width}, {max(rows.first, picture.y.end), rows.end}};
    if (side == 2)
        return {{0, picture.x.first}, beside};
    return {{picture.x.end, output.width}, beside};
}

GPP_DEVICE bool contains(Span span, int i)
{
    return i >= span.first && i < span.end;
}

/* A table's resampled rows may serve as the canvas, and then have not been clamped. */
GPP_DEVICE int32_t read_sample(int at)
{
    return __vimin_s32_relu(shared<int16_t>(at), GPP_WHITE);
}

/* False for padding. */
GPP_DEVICE bool read_color(const GppCudaOutput &output, const SampleView &view, int x, int y,
                           int32_t color[3])
{
    if (!contains(view.picture.x, x) || !contains(view.picture.y, y))
        return false;
    const int at = offset_of(view.steps, x, y);
    const int plane_bytes = output.n_channels == 3 ? view.plane_bytes : 0;
#pragma unroll
    for (int c = 0; c < 3; c++)
        color[c] = read_sample(at + c * plane_bytes);
    return output.pad_color_is_exact || shared<int16_t>(at) != GPP_PADDING_MARK;
}

GPP_DEVICE void read_gradient(const SampleView &view, int x, int y, int32_t gradient[3])
{
    const int at = offset_of(view.steps, x, y);
    const int across[3] = {x > view.picture.x.first ? -view.steps.step_x : 0, 0,
                           x + 1 < view.picture.x.end ? view.steps.step_x : 0};
    const int down[3] = {y > view.picture.y.first ? -view.steps.step_y : 0, 0,
                         y + 1 < view.picture.y.end ? view.steps.step_y : 0};
    const auto gray = [&](int i, int j) { return shared<int16_t>(at + across[i] + down[j]); };
    gradient[0] =
        gpp_sobel(gray(2, 0) - gray(0, 0), gray(2, 1) - gray(0, 1), gray(2, 2) - gray(0, 2));
    gradient[1] =
        gpp_sobel(gray(0, 2) - gray(0, 0), gray(1, 2) - gray(1, 0), gray(2, 2) - gray(2, 0));
}

/* Calls `visit(x, rows, step)` so that the threads cover the area's columns, at most `period` of
 * them at a time and never across a multiple of that. A thread takes every `step`-th of the rows.
 */
template <typename Visit> GPP_DEVICE void for_each_column(Area area, uint32_t period, Visit visit)
{
#pragma unroll 1
    for (uint32_t left = area.x.first, width; (int)left < area.x.end; left += width) {
        width = min(min(period - left % period, area.x.end - left), (uint32_t)GPP_CUDA_THREADS);
        const uint32_t row = threadIdx.x / width, step = GPP_CUDA_THREADS / width;
        if (row < step)
            visit(left + threadIdx.x - row * width, Span{area.y.first + (int)row, area.y.end},
                  step);
    }
}

/* All but subsampled chroma. The rows of a patch follow each other, so threads that take one patch
 * at a time write one run. */
template <typename Encode>
GPP_DEVICE void store_channels(const GppCudaOutput &output, int64_t slot_offset,
                               const SampleView &view, Area area, Encode encode)
{
    using Element = decltype(encode(0, 0));
    const GppCudaComposition &composition = output.composition;
    const GppPatchGrid &patches = composition.patches;
    const int n_channels = composition.chroma_step ? 1 : output.n_channels;
    const uint32_t copy_bytes = patches.size * output.row_stride;

    for_each_column(area, patches.size ? patches.size : INT32_MAX, [&](int x, Span rows, int step) {
        const uint32_t column = patches.size ? gpp_patch_column_offset(&patches, x, sizeof(Element))
                                             : x * output.pixel_bytes;
#pragma unroll 1
        for (int y = rows.first; y < rows.end; y += step) {
            int32_t samples[3];
            Element elements[3];
            const bool shown = read_color(output, view, x, y, samples);
            if (shown && composition.is_gradient)
                read_gradient(view, x, y, samples);
            else if (shown && composition.is_yuv)
                gpp_to_yuv(&composition.to_yuv, samples);
#pragma unroll
            for (int c = 0; c < 3; c++) {
                if (shown)
                    elements[c] = encode(samples[c], c);
                else
                    memcpy(&elements[c], &composition.padding[c], sizeof(Element));
            }

            uint32_t offset =
                column + (patches.size ? gpp_patch_row_offset(&patches, y, sizeof(Element))
                                       : y * output.row_stride);
#pragma unroll 1
            for (int copy = max(patches.n_copies, 1); copy; copy--, offset += copy_bytes) {
#pragma unroll
                for (int c = 0; c < 3; c++) {
                    const uint64_t to = output.channel[c] + slot_offset + offset;
                    if (c < n_channels)
                        *(Element *)__cvta_global_to_generic(to) = elements[c];
                }
            }
        }
    });
}

GPP_DEVICE bool is_whole_quads(const GppCudaOutput &output, Area area)
{
    const uint32_t size = output.composition.patches.size;
    return !(area.x.first % size | area.x.end % size | (area.y.first | area.y.end) & 1);
}

/* What store_channels() does for the usual patches, in a fraction of the instructions: the area is
 * whole patches wide, pairs of rows high and all picture. A thread stores four elements at one
 * place of each patch. They are two pairs of pixels, of which the second may begin the next row. */
template <typename Encode>
GPP_DEVICE void store_quads(const GppCudaOutput &output, int64_t slot_offset,
                            const SampleView &view, Area area, Encode encode)
{
    using Element = decltype(encode(0, 0));
    struct alignas(4 * sizeof(Element)) Quad {
        Element elements[4];
    };
    const GppPatchGrid &patches = output.composition.patches;
    const uint32_t size = patches.size, merge = patches.merge;
    __builtin_assume(size && merge);
    const uint32_t n_pixels = (area.y.end - area.y.first) * size;
    const uint32_t first_patch = gpp_patch_column_offset(&patches, area.x.first, 0);
    const uint32_t first_in_block = area.x.first / size % merge;
    const uint32_t other_rows = (merge - 1) * merge * patches.patch_stride;
    const int step_x = view.steps.step_x;

#pragma unroll 1
    for (uint32_t i = 4 * threadIdx.x; i < n_pixels; i += 4 * GPP_CUDA_THREADS) {
        const uint32_t column = i % size, y = area.y.first + i / size;
        const int to_third =
            2 * step_x + (column + 2 < size ? 0 : view.steps.step_y - size * step_x);
        const int pixel[4] = {0, step_x, to_third, to_third + step_x};
        uint32_t in_block = first_in_block;
        uint32_t offset = first_patch + gpp_patch_row_offset(&patches, y, sizeof(Element)) +
                          column * sizeof(Element);
#pragma unroll 1
        for (int x = area.x.first; x < area.x.end; x += size) {
            const int at = offset_of(view.steps, x + column, y);
            Quad quads[3];
#pragma unroll
            for (int k = 0; k < 3 * 4; k++)
                quads[k / 4].elements[k % 4] =
                    encode(read_sample(at + pixel[k % 4] + k / 4 * view.plane_bytes), k / 4);
            uint64_t to = slot_offset + offset;
#pragma unroll 1
            for (int copy = patches.n_copies; copy; copy--, to += size * output.row_stride) {
#pragma unroll
                for (int c = 0; c < 3; c++)
                    *(Quad *)__cvta_global_to_generic(output.channel[c] + to) = quads[c];
            }
            in_block = in_block + 1 < merge ? in_block + 1 : 0;
            offset += patches.patch_stride + (in_block ? 0 : other_rows);
        }
    }
}

/* Channel c of the block of two by two whose first pixel is (x, y). */
GPP_DEVICE uint8_t block_chroma(const GppCudaOutput &output, const SampleView &view, int c, int x,
                                int y)
{
    int32_t mean[3] = {};
#pragma unroll
    for (int i = 0; i < 4; i++) {
        int32_t color[3];
        const bool shown = read_color(output, view, min(x + i % 2, output.width - 1),
                                      min(y + i / 2, output.height - 1), color);
#pragma unroll
        for (int k = 0; k < 3; k++)
            mean[k] += shown ? color[k] : output.pad_color[k];
    }
#pragma unroll
    for (int k = 0; k < 3; k++)
        mean[k] = gpp_mean_of_four(mean[k]);
    gpp_to_yuv(&output.composition.to_yuv, mean);
    return gpp_quantize(c == 1 ? mean[1] : mean[2], output.quantizer[1]);
}

/* Neighbouring threads write neighbouring bytes, be they one channel's or Cb and Cr in turn. */
GPP_DEVICE void store_chroma(const GppCudaOutput &output, int64_t slot_offset,
                             const SampleView &view, Area area)
{
    const int shift = output.composition.chroma_step - 1;
    const Area bytes = {{area.x.first / 2 << shift, (area.x.end + 1) / 2 << shift},
                        {area.y.first / 2, (area.y.end + 1) / 2}};
    for_each_column(bytes, INT32_MAX, [&](int byte, Span rows, int step) {
#pragma unroll 1
        for (int plane = 1; plane < 3 - shift; plane++) {
            const uint64_t column = (plane == 1 ? output.channel[1] : output.channel[2]) + byte;
#pragma unroll 1
            for (int y = rows.first; y < rows.end; y += step)
                *(uint8_t *)(column + slot_offset + y * output.composition.chroma_stride) =
                    block_chroma(output, view, plane + (byte & shift), 2 * (byte >> shift), 2 * y);
        }
    });
}

template <auto compute_tile, typename... Sources>
GPP_DEVICE void run_composed_block(const GppCudaOutput &output, const GppCudaSlot &slot,
                                   const Sources &...sources)
{
    __builtin_assume(output.encoder != GPP_CUDA_SAMPLES);
    await_earlier_kernels();
    const bool pads = blockIdx.y >= slot.tiles_down;
    const uint32_t padding_block = (blockIdx.y - slot.tiles_down) * gridDim.x + blockIdx.x;
    if (pads ? padding_block >= slot.n_padding_blocks : blockIdx.x >= slot.tiles_across)
        return;

    const Span x = drawn_span(slot.across, blockIdx.x, slot.columns);
    const Span y = drawn_span(slot.down, blockIdx.y, slot.rows);
    if (!pads)
        draw_canvas<compute_tile>(output, slot, x, y, sources...);

    const bool turned = slot.transpose;
    const PlacedAxis a = place_axis(slot.across, x, slot.columns, slot.flip_x,
                                    turned ? slot.place_y : slot.place_x, slot.in_slot.step_x);
    const PlacedAxis b = place_axis(slot.down, y, slot.rows, slot.flip_y,
                                    turned ? slot.place_x : slot.place_y, slot.in_slot.step_y);
    const SampleView view = {
        {slot.samples_at + a.origin + b.origin, turned ? b.step : a.step, turned ? a.step : b.step},
        slot.samples_plane_bytes,
        picture_area(slot)};
    const Area drawn = turned ? Area{b.stored, a.stored} : Area{a.stored, b.stored};
    if (!pads && output.composition.stores_quads && is_whole_quads(output, drawn)) {
        with_encoder(output, [&](auto encode) {
            store_quads(output, repeated_offset(slot), view, drawn, encode);
        });
        return;
    }

    const Area stored = as_stored(output, pads ? view.picture : drawn, view.picture);

    const int share = pads ? ((output.height - 1) / (int)slot.n_padding_blocks + 2) & -2 : 0;
    const Span rows = {(int)padding_block * share,
                       min((int)(padding_block + 1) * share, output.height)};
#pragma unroll 1
    for (int side = 0; side < (pads ? 4 : 1); side++) {
        const Area area = pads ? padding_area(output, stored, rows, side) : stored;
        if (area.x.first >= area.x.end || area.y.first >= area.y.end)
            continue;
        with_encoder(output, [&](auto encode) {
            store_channels(output, repeated_offset(slot), view, area, encode);
        });
        if (output.composition.chroma_step)
            store_chroma(output, repeated_offset(slot), view, area);
    }
}
