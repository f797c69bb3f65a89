/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The pixels of a warp: the mean of their points, tone mapped, and faded into the padding. */
#include "kernels/cpu/picture.h"

enum {
    WHOLE = 1 << GPP_COVERAGE_BITS,
    ALL_PADDING = 1 << GPP_LINEAR_BITS,
};

static int32_t stored_sample(const GppSlot *slot, int c, int32_t column, int32_t row)
{
    const GppFormat *format = slot->frame->format;
    const GppComponent component = slot->component[c];
    const GppPlane *plane = &slot->frame->plane[component.plane];
    const uint8_t *p = plane->block.data + plane->offset + row * plane->stride +
                       column * component.step + component.offset;
    const bool bytes = gpp_format_sample_bytes(format) == 1;
    uint32_t code = bytes ? p[0] : p[!format->big_endian] << 8 | p[format->big_endian];
    if (slot->window.factor)
        code = gpp_apply_window(code, slot->window);
    return bytes ? gpp_widen_byte(code) : gpp_widen_word(code, slot->widening);
}

static int32_t sample_at(const GppSlot *slot, int c, const int32_t position[2])
{
    const GppFormat *format = slot->frame->format;
    const bool chroma = c > 0 && format->family == GPP_FAMILY_YUV;
    const GppAxis *x = &slot->x[chroma], *y = &slot->y[chroma];
    const int32_t px =
        (position[0] + slot->warp.axis[0].bias[chroma]) >> (chroma ? format->shift_x : 0);
    const int32_t py =
        (position[1] + slot->warp.axis[1].bias[chroma]) >> (chroma ? format->shift_y : 0);

    if (slot->warp.filter == GPP_WARP_BICUBIC) {
        int32_t across[4], down[4], rows[4], samples[4];
        gpp_cubic_weights(px, across);
        gpp_cubic_weights(py, down);
        for (int r = 0; r < 4; r++) {
            for (int t = 0; t < 4; t++)
                samples[t] = stored_sample(slot, c, x->first + gpp_cubic_index(px, t, x->n_samples),
                                           y->first + gpp_cubic_index(py, r, y->n_samples));
            rows[r] = gpp_cubic(samples, across);
        }
        return gpp_cubic(rows, down);
    }

    const GppTap across = gpp_position_tap(px, x->n_samples),
                 down = gpp_position_tap(py, y->n_samples);
    const int32_t left = x->first + across.index, top = y->first + down.index;
    if (slot->warp.filter == GPP_WARP_NEAREST)
        return stored_sample(slot, c, left, top);
    const int32_t right = left + (across.weight > 0), bottom = top + (down.weight > 0);
    return gpp_lerp(gpp_lerp(stored_sample(slot, c, left, top), stored_sample(slot, c, right, top),
                             across.weight),
                    gpp_lerp(stored_sample(slot, c, left, bottom),
                             stored_sample(slot, c, right, bottom), across.weight),
                    down.weight);
}

bool gpp_scalar_warp_row(const GppWarpSource *source, int32_t column, int32_t row, int count,
                         GppWarpRow *out)
{
    const GppSlot *slot = source->slot;
    const GppWarp *warp = &slot->warp;
    bool leaves_frame = false;
    for (int i = 0; i < count; i++, column++) {
        int32_t position[2];
        for (int axis = 0; axis < 2; axis++) {
            const GppRun run =
                slot->mesh ? gpp_mesh_run(slot->mesh, axis, column, row)
                           : gpp_affine_run(&warp->axis[axis],
                                            column >> warp->run_bits << warp->run_bits, row);
            position[axis] = gpp_run_position(run, column, warp->run_bits);
        }
        for (int c = 0; c < 3; c++)
            out->color[c][i] = sample_at(slot, c, position);
        out->coverage[i] = gpp_coverage(warp, position[0], position[1]);
        leaves_frame |= out->coverage[i] < WHOLE;
    }
    return leaves_frame;
}

void gpp_scalar_convert_warp(const GppSlot *slot, int count, GppWarpRow *row)
{
    for (int i = 0; i < count; i++) {
        int32_t sample[3], color[3];
        for (int c = 0; c < 3; c++) {
            sample[c] = row->color[c][i];
            color[c] = gpp_clamp_color(sample[c]);
        }
        if (slot->has_matrix)
            gpp_yuv_to_color(&slot->matrix, sample, color);
        for (int c = 0; c < 3; c++)
            row->color[c][i] = color[c];
    }
}

static GppWarpGroup find_group(const GppSlot *slot, int first)
{
    const GppFormat *format = slot->frame->format;
    const GppComponent *component = slot->component;
    const int size = gpp_format_sample_bytes(format), word = sizeof(uint32_t);
    const bool chroma = first > 0 && format->family == GPP_FAMILY_YUV;
    const int most = format->family == GPP_FAMILY_RGB || chroma ? 3 : 1;

    GppWarpGroup group = {.first = first, .count = 1};
    int low = component[first].offset, high = low + size;
    for (int c = first + 1; c < most && component[c].plane == component[first].plane; c++) {
        if (MAX(high, component[c].offset + size) - MIN(low, component[c].offset) > word)
            break;
        low = MIN(low, component[c].offset);
        high = MAX(high, component[c].offset + size);
        group.count++;
    }
    for (int i = 0; i < group.count; i++)
        group.offset[i] = component[first + i].offset - low;
    group.holds_next = component[first].step + high - low <= word;

    const GppPlane *plane = &slot->frame->plane[component[first].plane];
    const GppAxis *axes[] = {&slot->x[chroma], &slot->y[chroma]};
    const size_t start = plane->offset + axes[1]->first * plane->stride +
                         (size_t)axes[0]->first * component[first].step + low;
    group.origin = plane->block.data + start;
    group.last_safe = (int32_t)MIN((ptrdiff_t)(plane->block.size - start) - word, INT32_MAX);
    for (int axis = 0; axis < 2; axis++) {
        group.last[axis] = axes[axis]->n_samples - 1;
        if (group.last[axis])
            group.step[axis] = axis ? (int32_t)plane->stride : component[first].step;
        group.bias[axis] = slot->warp.axis[axis].bias[chroma];
        group.shift[axis] = !chroma ? 0 : axis ? format->shift_y : format->shift_x;
    }
    return group;
}

static GppWarpSource describe_source(const GppSlot *slot)
{
    const GppFormat *format = slot->frame->format;
    GppWarpSource source = {slot};
    for (int p = 0; p < format->n_planes; p++)
        if (ABS(slot->frame->plane[p].stride) > INT32_MAX / (slot->y[0].n_samples + 1))
            return source;
    for (int c = 0; c < (format->family == GPP_FAMILY_GRAY ? 1 : 3);) {
        source.group[source.n_groups] = find_group(slot, c);
        c += source.group[source.n_groups++].count;
    }
    return source;
}

/* Gives each of `count` pixels the mean colour of its points, and the sum of their coverage. Rows
 * of the grid are added first, which vectorises, and their columns only at the end. */
static bool average(const GppStages *stages, const GppWarpSource *source, int32_t x, int32_t y,
                    int count, GppWarpRow *pixels)
{
    const int n = source->slot->warp.samples, n_points = count * n;
    int32_t sums[4][GPP_WARP_COLUMNS] = {0};
    bool leaves_frame = false;
    for (int r = 0; r < n; r++) {
        if (stages->warp_row(source, x * n, y * n + r, n_points, pixels))
            leaves_frame = true;
        else
            for (int i = 0; i < n_points; i++)
                pixels->coverage[i] = WHOLE;
        stages->convert_warp(source->slot, n_points, pixels);
        for (int i = 0; i < n_points; i++) {
            for (int c = 0; c < 3; c++)
                sums[c][i] += pixels->color[c][i] * (int16_t)pixels->coverage[i];
            sums[3][i] += pixels->coverage[i];
        }
    }

    for (int i = 0; i < count; i++) {
        int32_t sum[4] = {0};
        for (int point = i * n; point < (i + 1) * n; point++)
            for (int c = 0; c < 4; c++)
                sum[c] += sums[c][point];
        for (int c = 0; c < 3; c++)
            pixels->color[c][i] = gpp_covered_mean(sum[c], sum[3]);
        pixels->coverage[i] = sum[3];
    }
    return leaves_frame;
}

/* Leaves each pixel's weight of padding in place of its coverage. */
static void fade_into_padding(const GppEncoding *encoding, int samples, int count,
                              GppWarpRow *pixels)
{
    if (samples == 1)
        for (int i = 0; i < count; i++)
            pixels->coverage[i] = gpp_pad_weight(pixels->coverage[i], 1);
    else
        for (int i = 0; i < count; i++)
            pixels->coverage[i] = gpp_pad_weight(pixels->coverage[i], samples);
    for (int c = 0; c < 3; c++)
        for (int i = 0; i < count; i++)
            pixels->color[c][i] =
                gpp_lerp(pixels->color[c][i], encoding->pad_color[c], pixels->coverage[i]);
}

void gpp_paint_warp(const GppStages *stages, const GppSlot *slot, const GppToneMapper *mapper,
                    const GppWriter *writer, uint8_t *place, int32_t from, int32_t to)
{
    const GppEncoding *encoding = writer->encoding;
    const size_t pixel_bytes = gpp_pixel_bytes(encoding, writer->target);
    const int samples = slot->warp.samples, most = GPP_WARP_COLUMNS / samples;
    /* Stretches are about equally long, so that none is too short for a vector. */
    const int n_stretches = (slot->columns + most - 1) / most;
    const int length = MIN(gpp_round_up((slot->columns + n_stretches - 1) / n_stretches, 16), most);
    const GppWarpSource source = describe_source(slot);
    GppWarpRow pixels = {0};
    GppBlend colors[3], stored[3];
    for (int c = 0; c < 3; c++) {
        colors[c] = (GppBlend){pixels.color[c], pixels.color[c], 0};
        stored[c] = colors[slot->frame->format->family == GPP_FAMILY_GRAY ? 0 : c];
    }
    GppWriter converting = *writer;
    converting.matrix = slot->has_matrix ? &slot->matrix : NULL;

    for (int32_t y = from; y < to; y++) {
        for (int32_t x = 0; x < slot->columns; x += length) {
            const int count = MIN(length, slot->columns - x);
            uint8_t *first = place + y * writer->target->row_stride + x * pixel_bytes;
            const bool leaves_frame = samples == 1 ? stages->warp_row(&source, x, y, count, &pixels)
                                                   : average(stages, &source, x, y, count, &pixels);
            if (samples == 1 && !leaves_frame && !mapper->map) {
                stages->write(&converting, stored, 1, count, first);
                continue;
            }
            if (samples == 1)
                stages->convert_warp(slot, count, &pixels);
            if (mapper->map)
                stages->map_tones(mapper, colors, count, pixels.color);
            if (leaves_frame)
                fade_into_padding(encoding, samples, count, &pixels);
            stages->write(writer, colors, 1, count, first);

            for (int i = 0; leaves_frame && !encoding->pad_color_is_exact && i < count; i++)
                if (pixels.coverage[i] == ALL_PADDING)
                    gpp_store_pixel(encoding, writer->target, encoding->padding,
                                    first + i * pixel_bytes);
        }
    }
}
