/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Every stage in plain C, straight from kernels/arithmetic.h. */
#include <string.h>

#include "kernels/cpu/stages.h"

static void window_row(const GppRowFilter *filter, const uint8_t *row, uint8_t *out)
{
    const int size = filter->shape.sample_bytes, low = filter->shape.big_endian;
    for (int32_t at = 0; at < filter->row_bytes; at += size) {
        if (size == 1) {
            out[at] = gpp_apply_window(row[at], filter->window);
            continue;
        }
        const uint32_t word = gpp_apply_window(row[at + !low] << 8 | row[at + low], filter->window);
        out[at + low] = word;
        out[at + !low] = word >> 8;
    }
}

static int32_t stored_sample(const GppRowFilter *filter, const uint8_t *row, int c, int32_t index)
{
    const uint8_t *p = row + index * filter->shape.step + filter->shape.offset[c];
    if (filter->shape.sample_bytes == 1)
        return gpp_widen_byte(p[0]);
    const uint32_t word = filter->shape.big_endian ? p[0] << 8 | p[1] : p[1] << 8 | p[0];
    return gpp_widen_word(word, filter->widening);
}

static int16_t two_tap_sample(const GppRowFilter *filter, const uint8_t *row, int c, int32_t i)
{
    const GppTap tap = gpp_shape_tap(&filter->shape, i);
    const int32_t sample = stored_sample(filter, row, c, tap.index);
    if (!tap.weight)
        return sample;
    return gpp_lerp(sample, stored_sample(filter, row, c, tap.index + 1), tap.weight);
}

static void two_tap_rows(const GppRowFilter *filter, const uint8_t *const *rows, int16_t *out)
{
    for (int r = 0; r < GPP_TWO_TAP_BATCH; r++)
        for (int c = 0; c < filter->shape.n_components; c++, out += filter->pitch)
            for (int32_t i = 0; i < filter->shape.count; i++)
                out[i] = two_tap_sample(filter, rows[r], c, i);
}

static int16_t table_sample(const GppRowFilter *filter, const uint8_t *row, int c, int32_t i)
{
    const GppTable *table = filter->table;
    const int32_t column = filter->shape.from + i;
    const int32_t start = table->start[column] - filter->shape.origin;
    const int16_t *weights = table->weights + (size_t)column * table->taps;

    int64_t sum = 0;
    for (int32_t t = 0; t < table->taps; t++)
        sum += weights[t] * stored_sample(filter, row, c, start + t);
    return gpp_clamp(gpp_round_sum(sum, table->bits), filter->low, filter->high);
}

static void table_rows(const GppRowFilter *filter, const uint8_t *const *rows, int16_t *out)
{
    for (int r = 0; r < GPP_TABLE_BATCH; r += 2)
        for (int c = 0; c < filter->shape.n_components; c++, out += 2 * filter->pitch)
            for (int32_t i = 0; i < 2 * filter->shape.count; i++)
                out[i] = table_sample(filter, rows[r + i % 2], c, i / 2);
}

static void table_columns(const GppRowPair *pairs, int n_pairs, int bits, int count, int16_t *out)
{
    for (int i = 0; i < count; i++) {
        int64_t sum = 0;
        for (const GppRowPair *pair = pairs; pair < pairs + n_pairs; pair++)
            for (int r = 0; r < 2; r++)
                sum += pair->weight[r] * pair->samples[2 * i + r];
        out[i] = gpp_round_sum(sum, bits);
    }
}

static int16_t blended(const GppBlend *row, int i)
{
    return gpp_lerp(row->top[i], row->bottom[i], row->weight);
}

static void blend(const GppBlend *row, int count, int16_t *out)
{
    for (int i = 0; i < count; i++)
        out[i] = blended(row, i);
}

static void blend_mirrored(const GppBlend *row, int count, int16_t *out)
{
    for (int i = 0; i < count; i++)
        out[count - 1 - i] = blended(row, i);
}

static void transpose(const int16_t *in, int pitch, int n_rows, int16_t *out)
{
    for (int x = 0; x < GPP_TRANSPOSE_COLUMNS; x++)
        for (int y = 0; y < n_rows; y++)
            out[x * GPP_TRANSPOSE_ROWS + y] = in[y * pitch + x];
}

static void pixel_color(const GppMatrix *matrix, const GppBlend row[3], int i, int32_t color[3])
{
    int32_t sample[3];
    for (int c = 0; c < 3; c++) {
        sample[c] = blended(&row[c], i);
        color[c] = gpp_clamp_color(sample[c]);
    }
    if (matrix)
        gpp_yuv_to_color(matrix, sample, color);
}

static void map_tones(const GppToneMapper *mapper, const GppBlend row[3], int count,
                      int16_t out[3][GPP_TONE_COLUMNS])
{
    for (int i = 0; i < count; i++) {
        int32_t color[3];
        pixel_color(mapper->matrix, row, i, color);
        gpp_map_tones(mapper->map, mapper->map->transfer == GPP_TRANSFER_HLG, color);
        for (int c = 0; c < 3; c++)
            out[c][i] = color[c];
    }
}

void gpp_store_element(GppType type, uint32_t bits, uint8_t *element)
{
    if (gpp_type_bytes(type) == sizeof(uint32_t))
        memcpy(element, &bits, sizeof(uint32_t));
    else if (gpp_type_bytes(type) == sizeof(uint16_t))
        memcpy(element, &(uint16_t){bits}, sizeof(uint16_t));
    else
        *element = bits;
}

void gpp_store_pixel(const GppEncoding *encoding, const GppTarget *target, const uint32_t bits[3],
                     uint8_t *pixel)
{
    for (int c = 0; c < gpp_order_channels(encoding->order); c++)
        gpp_store_element(encoding->type, bits[c], pixel + target->offset[c]);
    if (target->pixel_elements == 4)
        pixel[target->offset[0] + 3] = 255;
}

void gpp_scalar_write(const GppWriter *writer, const GppBlend *rows, int n_rows, int count,
                      uint8_t *pixel)
{
    const GppEncoding *encoding = writer->encoding;
    const size_t pixel_bytes = gpp_pixel_bytes(encoding, writer->target);
    for (int y = 0; y < n_rows; y++, rows += 3, pixel += writer->target->row_stride) {
        for (int i = 0; i < count; i++) {
            int32_t color[3];
            uint32_t bits[3] = {0};
            pixel_color(writer->matrix, rows, i, color);
            if (encoding->order == GPP_ORDER_GRAY)
                color[0] = gpp_to_gray(color);
            for (int c = 0; c < gpp_order_channels(encoding->order); c++)
                bits[c] = gpp_encode(encoding, c, color[c]);
            gpp_store_pixel(encoding, writer->target, bits, pixel + i * pixel_bytes);
        }
    }
}

static void fill(const uint8_t pattern[GPP_PATTERN_BYTES], size_t bytes, uint8_t *out)
{
    for (size_t done = 0; done < bytes; done += GPP_PATTERN_BYTES)
        memcpy(out + done, pattern, MIN(bytes - done, GPP_PATTERN_BYTES));
}

void gpp_scalar_draw(const GppWriter *writer, const GppBlend *rows, int n_rows, int count,
                     uint8_t *pixel)
{
    const GppEncoding *encoding = writer->encoding;
    for (int y = 0; y < n_rows; y++, rows += 3, pixel += writer->target->row_stride) {
        for (int i = 0; i < count; i++) {
            int32_t color[3];
            pixel_color(writer->matrix, rows, i, color);
            if (encoding->order == GPP_ORDER_GRAY)
                color[0] = gpp_to_gray(color);
            gpp_store_pixel(encoding, writer->target, (uint32_t *)color,
                            pixel + i * sizeof(int16_t));
        }
    }
}

static void to_yuv(const GppYuvMatrix *matrix, int16_t *const row[3], int count)
{
    for (int i = 0; i < count; i++) {
        int32_t color[3] = {row[0][i], row[1][i], row[2][i]};
        if (color[0] == GPP_PADDING_MARK)
            continue;
        gpp_to_yuv(matrix, color);
        for (int c = 0; c < 3; c++)
            row[c][i] = color[c];
    }
}

static void sobel(const int16_t *const rows[3], int count, int16_t *across, int16_t *down)
{
    const int16_t *above = rows[0], *at = rows[1], *below = rows[2];
    for (int i = 0; i < count; i++) {
        across[i] = gpp_sobel(above[i + 1] - above[i - 1], at[i + 1] - at[i - 1],
                              below[i + 1] - below[i - 1]);
        down[i] = gpp_sobel(below[i - 1] - above[i - 1], below[i] - above[i],
                            below[i + 1] - above[i + 1]);
    }
}

static void subsample(const int16_t *upper, const int16_t *lower, int count, int16_t *out)
{
    for (int i = 0; i < count; i++)
        out[i] =
            gpp_mean_of_four(upper[2 * i] + upper[2 * i + 1] + lower[2 * i] + lower[2 * i + 1]);
}

static void interleave(const int16_t *first, const int16_t *second, int count, int16_t *out)
{
    for (int i = 0; i < count; i++) {
        out[2 * i] = first[i];
        out[2 * i + 1] = second[i];
    }
}

void gpp_scalar_encode(const GppEncoding *encoding, int c, const int16_t *samples, int count,
                       uint8_t *out)
{
    for (int i = 0; i < count; i++, out += gpp_type_bytes(encoding->type))
        gpp_store_element(encoding->type, gpp_encode(encoding, c, samples[i]), out);
}

void gpp_stages_init_scalar(GppStages *stages)
{
    *stages = (GppStages){
        .window_row = window_row,
        .two_tap_rows = two_tap_rows,
        .table_rows = table_rows,
        .table_columns = table_columns,
        .blend = blend,
        .blend_mirrored = blend_mirrored,
        .transpose = transpose,
        .map_tones = map_tones,
        .warp_row = gpp_scalar_warp_row,
        .convert_warp = gpp_scalar_convert_warp,
        .write = gpp_scalar_write,
        .fill = fill,
        .draw = gpp_scalar_draw,
        .to_yuv = to_yuv,
        .sobel = sobel,
        .subsample = subsample,
        .interleave = interleave,
        .encode = gpp_scalar_encode,
    };
}
