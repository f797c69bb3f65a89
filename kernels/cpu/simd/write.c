/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The last stage: blend, colour, encoding and store in one loop, so that the arithmetic is done
 * while the stores wait for memory. */
#include "kernels/cpu/simd/vector.h"

enum {
    FILL_BYTES_AHEAD = 2048
};

typedef enum Elements {
    ELEMENTS_FLOAT32,
    ELEMENTS_FLOAT16,
    ELEMENTS_BFLOAT16,
    ELEMENTS_LEVELS,    /* 8 bits, only rounded */
    ELEMENTS_QUANTIZED, /* 8 bits */
    ELEMENTS_SAMPLES,   /* of a canvas */
} Elements;

typedef enum Layout {
    LAYOUT_GRAY,
    LAYOUT_PLANAR,
    LAYOUT_INTERLEAVED,
    LAYOUT_FOUR_BYTES,
} Layout;

/* The loop's own copy of all it needs, which no store to the target can alias. */
typedef struct Run {
    Vec sign_flip;
    VecMatrix matrix;
    VecFloat bias[3], gain[3]; /* by channel; if interleaved, by place in the cycle */
    uint8_t *channel[3];
    ptrdiff_t ahead;
    GppQuantizer quantizer[3];
} Run;

/* The same for one row. */
typedef struct Source {
    Vec negated_weight[3]; /* and doubled */
    const int16_t *top[3], *bottom[3];
    bool blends;
} Source;

VEC_INLINE bool are_bytes(const Elements elements)
{
    return elements == ELEMENTS_LEVELS || elements == ELEMENTS_QUANTIZED;
}

VEC_INLINE Run start_run(const GppWriter *writer, uint8_t *pixel, const bool yuv,
                         const Layout layout)
{
    Run run;
    run.sign_flip = vec_splat16(writer->encoding->type == GPP_TYPE_INT8 ? 0x80 : 0);
    run.ahead = writer->ahead;
    run.matrix = vec_matrix(yuv ? writer->matrix : &(GppMatrix){0});
    VEC_UNROLL
    for (int c = 0; c < 3; c++) {
        run.quantizer[c] = writer->encoding->quantizer[c];
        run.channel[c] = pixel + writer->target->offset[layout == LAYOUT_PLANAR ? c : 0];

        const bool cycles = layout == LAYOUT_INTERLEAVED;
        const int phase = c * VEC_FLOATS % 3;
        run.bias[c] =
            cycles ? vec_load_floats(writer->bias + phase) : vec_splat_float(writer->bias[c]);
        run.gain[c] =
            cycles ? vec_load_floats(writer->gain + phase) : vec_splat_float(writer->gain[c]);
    }
    return run;
}

VEC_INLINE Source start_source(const GppBlend row[3])
{
    Source source;
    source.blends = row[0].weight | row[1].weight | row[2].weight;
    VEC_UNROLL
    for (int c = 0; c < 3; c++) {
        source.top[c] = row[c].top;
        source.bottom[c] = row[c].bottom;
        source.negated_weight[c] = vec_splat16(-2 * row[c].weight);
    }
    return source;
}

VEC_INLINE void load_colors(const Run *run, const Source *source, ptrdiff_t x, Vec v[3],
                            const bool yuv)
{
    VEC_UNROLL
    for (int c = 0; c < 3; c++)
        v[c] = vec_load(source->top[c] + x);
    if (source->blends) {
        /* vec_lerp() with both signs changed, so that the bottom row needs no register. */
        VEC_UNROLL
        for (int c = 0; c < 3; c++)
            v[c] = vec_add16(v[c],
                             vec_multiply_round15(vec_sub16(v[c], vec_load(source->bottom[c] + x)),
                                                  source->negated_weight[c]));
    }

    if (yuv) {
        vec_yuv_to_color(&run->matrix, v);
    } else if (!source->blends) {
        /* Only a table overshoots, and its rows are never blended. */
        VEC_UNROLL
        for (int c = 0; c < 3; c++)
            v[c] = vec_clamp16(v[c], 0, GPP_WHITE);
    }
}

VEC_INLINE int element_bytes(const Elements elements)
{
    return elements == ELEMENTS_FLOAT32 ? 4 : are_bytes(elements) ? 1 : 2;
}

VEC_INLINE int pixel_bytes(const Elements elements, const Layout layout)
{
    return element_bytes(elements) * (layout == LAYOUT_INTERLEAVED  ? 3
                                      : layout == LAYOUT_FOUR_BYTES ? 4
                                                                    : 1);
}

VEC_INLINE void store_floats(const Run *run, ptrdiff_t at, Vec v[3], const Elements elements,
                             const Layout layout)
{
    const bool interleaved = layout == LAYOUT_INTERLEAVED;
    if (interleaved)
        vec_interleave(v);

    const int n_vectors = layout == LAYOUT_GRAY ? 1 : 3;
    VEC_UNROLL
    for (int i = 0; i < n_vectors; i++) {
        VecFloat values[2];
        VEC_UNROLL
        for (int half = 0; half < 2; half++) {
            const int c = interleaved ? (2 * i + half) % 3 : i;
            values[half] = vec_normalize(v[i], half, run->bias[c], run->gain[c]);
        }
        uint8_t *out =
            run->channel[i] + at + (interleaved ? i * VEC_SAMPLES * element_bytes(elements) : 0);
        prefetch_target(out, run->ahead);
        if (elements == ELEMENTS_FLOAT32)
            vec_store_float32(out, values);
        else if (elements == ELEMENTS_FLOAT16)
            vec_store_float16(out, values);
        else
            vec_store_bfloat16(out, values);
    }
}

VEC_INLINE void store_bytes(const Run *run, ptrdiff_t at, Vec v[3], const Elements elements,
                            const Layout layout)
{
    const int n_channels = layout == LAYOUT_GRAY ? 1 : 3;
    VEC_UNROLL
    for (int c = 0; c < n_channels; c++) {
        const Vec levels =
            elements == ELEMENTS_QUANTIZED
                ? vec_quantize(v[c], run->quantizer[c])
                : vec_multiply_round15(v[c], vec_splat16(1 << (15 - GPP_SAMPLE_BITS)));
        v[c] = vec_xor(levels, run->sign_flip);
    }

    if (layout == LAYOUT_INTERLEAVED) {
        prefetch_target(run->channel[0] + at, run->ahead);
        vec_store_levels3(run->channel[0] + at, v);
    } else if (layout == LAYOUT_FOUR_BYTES) {
        prefetch_target(run->channel[0] + at, run->ahead);
        vec_store_levels4(run->channel[0] + at, v);
    } else {
        VEC_UNROLL
        for (int c = 0; c < n_channels; c++) {
            prefetch_target(run->channel[c] + at, run->ahead);
            vec_store_levels(run->channel[c] + at, v[c]);
        }
    }
}

VEC_INLINE void store_samples(const Run *run, ptrdiff_t at, const Vec v[3], const Layout layout)
{
    const int n_channels = layout == LAYOUT_GRAY ? 1 : 3;
    VEC_UNROLL
    for (int c = 0; c < n_channels; c++)
        vec_store(run->channel[c] + at, v[c]);
}

VEC_INLINE void store_colors(const Run *run, ptrdiff_t at, Vec v[3], const Elements elements,
                             const Layout layout)
{
    if (layout == LAYOUT_GRAY)
        v[0] = vec_to_gray(v);
    if (elements == ELEMENTS_SAMPLES)
        store_samples(run, at, v, layout);
    else if (are_bytes(elements))
        store_bytes(run, at, v, elements, layout);
    else
        store_floats(run, at, v, elements, layout);
}

/* With YUV a vector takes longer from load to store than a core can look ahead, so its colours are
 * made before the one before it is stored. This loop then takes most of the time, and would leave
 * memory idle, so it also prefetches source rows. */
VEC_INLINE void write_run(const GppWriter *writer, const GppBlend *rows, int n_rows, int count,
                          uint8_t *pixel, const bool yuv, const Elements elements,
                          const Layout layout)
{
    const Run run = start_run(writer, pixel, yuv, layout);
    const ptrdiff_t last = count - VEC_SAMPLES, row_stride = writer->target->row_stride;
    const ptrdiff_t pace = rows[0].upcoming_bytes * VEC_SAMPLES / GPP_COLUMN_GROUP;
    /* The first store is of nothing, to where the second goes. */
    Vec next[3] = {vec_splat16(0), vec_splat16(0), vec_splat16(0)};
    ptrdiff_t due = 0;
    for (ptrdiff_t row_start = 0; n_rows; n_rows--, rows += 3, row_start += row_stride) {
        const Source source = start_source(rows);
        const uint8_t *luma = rows[0].upcoming ? rows[0].upcoming : pixel;
        const uint8_t *chroma = rows[2].upcoming ? rows[2].upcoming : pixel;
        ptrdiff_t column = 0;
        do {
            Vec v[3] = {next[0], next[1], next[2]};
            if (yuv) {
                __builtin_prefetch(luma, 0, 2);
                __builtin_prefetch(chroma, 0, 2);
                luma += pace;
                chroma += pace;
            }
            /* A last, partial vector overlaps the one before, so nothing is stored past the end. */
            const ptrdiff_t x = MIN(column, last);
            load_colors(&run, &source, x, next, yuv);
            if (yuv)
                store_colors(&run, due, v, elements, layout);
            due = row_start + x * pixel_bytes(elements, layout);
            if (!yuv)
                store_colors(&run, due, next, elements, layout);
        } while ((column += VEC_SAMPLES) < count);
    }
    if (yuv)
        store_colors(&run, due, next, elements, layout);
}

VEC_INLINE void choose_layout(const GppWriter *writer, const GppBlend *rows, int n_rows, int count,
                              uint8_t *pixel, const bool yuv, const Elements elements)
{
    if (writer->encoding->order == GPP_ORDER_GRAY)
        write_run(writer, rows, n_rows, count, pixel, yuv, elements, LAYOUT_GRAY);
    else if (elements == ELEMENTS_SAMPLES || writer->target->pixel_elements == 1)
        write_run(writer, rows, n_rows, count, pixel, yuv, elements, LAYOUT_PLANAR);
    else if (are_bytes(elements) && writer->target->pixel_elements == 4)
        write_run(writer, rows, n_rows, count, pixel, yuv, elements, LAYOUT_FOUR_BYTES);
    else
        write_run(writer, rows, n_rows, count, pixel, yuv, elements, LAYOUT_INTERLEAVED);
}

VEC_INLINE void choose_elements(const GppWriter *writer, const GppBlend *rows, int n_rows,
                                int count, uint8_t *pixel, const bool yuv)
{
    switch (writer->encoding->type) {
    case GPP_TYPE_FLOAT32:
        choose_layout(writer, rows, n_rows, count, pixel, yuv, ELEMENTS_FLOAT32);
        break;
    case GPP_TYPE_FLOAT16:
        choose_layout(writer, rows, n_rows, count, pixel, yuv, ELEMENTS_FLOAT16);
        break;
    case GPP_TYPE_BFLOAT16:
        choose_layout(writer, rows, n_rows, count, pixel, yuv, ELEMENTS_BFLOAT16);
        break;
    case GPP_TYPE_UINT8:
    case GPP_TYPE_INT8:
        if (writer->plain_levels)
            choose_layout(writer, rows, n_rows, count, pixel, yuv, ELEMENTS_LEVELS);
        else
            choose_layout(writer, rows, n_rows, count, pixel, yuv, ELEMENTS_QUANTIZED);
        break;
    }
}

void gpp_simd_write(const GppWriter *writer, const GppBlend *rows, int n_rows, int count,
                    uint8_t *pixel)
{
    if (count < VEC_SAMPLES)
        gpp_scalar_write(writer, rows, n_rows, count, pixel);
    else if (writer->matrix)
        choose_elements(writer, rows, n_rows, count, pixel, true);
    else
        choose_elements(writer, rows, n_rows, count, pixel, false);
}

void gpp_simd_draw(const GppWriter *writer, const GppBlend *rows, int n_rows, int count,
                   uint8_t *pixel)
{
    if (count < VEC_SAMPLES)
        gpp_scalar_draw(writer, rows, n_rows, count, pixel);
    else if (writer->matrix)
        choose_layout(writer, rows, n_rows, count, pixel, true, ELEMENTS_SAMPLES);
    else
        choose_layout(writer, rows, n_rows, count, pixel, false, ELEMENTS_SAMPLES);
}

void gpp_simd_fill(const uint8_t pattern[GPP_PATTERN_BYTES], size_t bytes, uint8_t *out)
{
    Vec v[GPP_PATTERN_BYTES / sizeof(Vec)];
    VEC_UNROLL
    for (size_t i = 0; i < G_N_ELEMENTS(v); i++)
        v[i] = vec_load(pattern + i * sizeof(Vec));
    for (; bytes >= sizeof v; bytes -= sizeof v, out += sizeof v) {
        VEC_UNROLL
        for (size_t at = 0; at < sizeof v; at += sizeof(Vec)) {
            if (at % GPP_CACHE_LINE == 0)
                prefetch_target(out + at, FILL_BYTES_AHEAD);
            vec_store(out + at, v[at / sizeof(Vec)]);
        }
    }
    memcpy(out, pattern, bytes);
}
