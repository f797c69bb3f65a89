/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Composed outputs (see kernels/compose.h). The canvas is a strip of the target's rows, which the
 * usual stages paint as if it were a planar target. */
#include <string.h>

#include "kernels/cpu/padding.h"
#include "kernels/cpu/picture.h"

enum {
    /* A strip stays in the second-level cache, beside the resamplers' rings. */
    STRIP_BYTES = 512 << 10,
    /* Each strip filters the source rows under its first row anew, so it is at least this many
     * times as tall as the filter, as far as a larger cache might hold it. */
    LEAST_FILTER_LENGTHS = 4,
    MAX_STRIP_BYTES = 2 << 20,
    /* Samples that are copied at once when a patch is gathered. */
    COPY_SAMPLES = 16,
    /* From this size on, a slot of patches would not stay in a cache until it is read. */
    STREAMED_SLOT_BYTES = 8 << 20,
    /* Around each row, for repeated edges and whole vectors. */
    MARGIN = 2 * GPP_COLUMN_GROUP,
};

typedef struct Composer {
    const GppStages *stages;
    const GppJob *job;
    const GppSlot *slot;
    uint8_t *output; /* the slot's, to which gpp_job_offset() is added */
    GppRect place;   /* empty for a slot of padding */
    int n_channels;
    bool has_marks;

    /* The canvas, as [row][3][pitch], from row `top` of the target on. */
    int16_t *canvas;
    ptrdiff_t pitch;
    int32_t top;
    int16_t *spare; /* room for three rows and a row of pairs, or for one channel of a patch */
} Composer;

static int16_t *canvas_row(const Composer *composer, int plane, int32_t y)
{
    return composer->canvas + ((y - composer->top) * 3 + plane) * composer->pitch;
}

/* A gradient's two channels follow the grey that they are made of. */
static int16_t *channel_row(const Composer *composer, int c, int32_t y)
{
    return canvas_row(composer, c + (composer->n_channels == 2), y);
}

static GppJob canvas_job(const Composer *composer)
{
    const GppJob *job = composer->job;
    const size_t plane_bytes = composer->pitch * sizeof(int16_t);
    GppJob drawn = {composer->slot, 1, job->encoding};
    drawn.target = (GppTarget){
        /* Where row 0 would be. */
        .block.data = (uint8_t *)((uintptr_t)composer->canvas - 3 * plane_bytes * composer->top),
        .width = job->target.width,
        .height = job->target.height,
        .pixel_elements = 1,
        .offset = {0, plane_bytes, 2 * plane_bytes},
        .row_stride = 3 * plane_bytes,
    };

    /* Of the type, only the size counts. */
    GppEncoding *encoding = &drawn.encoding;
    const bool gray = composer->n_channels < 3;
    encoding->type = GPP_TYPE_FLOAT16;
    encoding->order = gray ? GPP_ORDER_GRAY : GPP_ORDER_RGB;
    for (int c = 0; c < 3; c++)
        encoding->padding[c] = composer->has_marks ? GPP_PADDING_MARK
                               : gray              ? gpp_to_gray(encoding->pad_color)
                                                   : encoding->pad_color[c];
    return drawn;
}

/* Draws what rows `from` to `to` of the target show of the picture. */
static bool draw_picture(const Composer *composer, GppPainter *painter, const GppJob *drawn,
                         int32_t from, int32_t to)
{
    const GppSlot *slot = composer->slot;
    const GppRect place = composer->place;
    const int32_t first = MAX(from - place.y, 0), end = MIN(to - place.y, place.height);
    if (first >= end)
        return true;

    const GppFlips flips = slot->flips;
    const int32_t start =
        (flips.transpose ? flips.flip_x : flips.flip_y) ? place.height - end : first;
    const GppRect area = flips.transpose ? (GppRect){start, 0, end - first, slot->rows}
                                         : (GppRect){0, start, slot->columns, end - first};
    GppStages stages = *composer->stages;
    stages.write = stages.draw;
    return gpp_paint_picture(painter, &stages, drawn, 0, area);
}

static void make_gradient(const Composer *composer, int32_t y)
{
    const GppRect place = composer->place;
    int16_t *across = channel_row(composer, 0, y), *down = channel_row(composer, 1, y);
    int32_t left = 0, right = 0;
    if (y >= place.y && y < place.y + place.height) {
        const int16_t *rows[3];
        for (int i = 0; i < 3; i++) {
            const int32_t row = CLAMP(y + i - 1, place.y, place.y + place.height - 1);
            int16_t *gray = canvas_row(composer, 0, row) + place.x;
            gray[-1] = gray[0];
            gray[place.width] = gray[place.width - 1];
            rows[i] = gray;
        }
        left = place.x;
        right = left + place.width;
        composer->stages->sobel(rows, place.width, across + left, down + left);
    }
    for (int c = 0; c < 2; c++) {
        int16_t *row = c ? down : across;
        memset(row, 0, left * sizeof *row);
        memset(row + right, 0, (composer->job->target.width - right) * sizeof *row);
    }
}

static void make_yuv(const Composer *composer, int32_t y)
{
    int16_t *const row[3] = {canvas_row(composer, 0, y), canvas_row(composer, 1, y),
                             canvas_row(composer, 2, y)};
    composer->stages->to_yuv(&composer->job->encoding.to_yuv, row, composer->job->target.width);
}

/* Replaces the elements that were made of marks. They lie `step` elements apart. */
static void store_padding(const Composer *composer, int c, const int16_t *samples, int count,
                          int step, uint8_t *out)
{
    const GppEncoding *encoding = &composer->job->encoding;
    const size_t step_bytes = (size_t)step * gpp_type_bytes(encoding->type);
    for (int i = 0; composer->has_marks && i < count; i++)
        if (samples[i] == GPP_PADDING_MARK)
            gpp_store_element(encoding->type, encoding->padding[c], out + i * step_bytes);
}

static void store_run(const Composer *composer, int c, const int16_t *samples, int count,
                      uint8_t *out)
{
    composer->stages->encode(&composer->job->encoding, c, samples, count, out);
    store_padding(composer, c, samples, count, 1, out);
}

static uint8_t *element_at(const Composer *composer, int c, int32_t x, int32_t y)
{
    return composer->output + gpp_job_offset(composer->job, c, x, y);
}

/* The two channels have the same values. */
static void store_pairs(const Composer *composer, const int16_t *first, const int16_t *second,
                        int count, uint8_t *out)
{
    int16_t *pairs = composer->spare + 3 * composer->pitch;
    composer->stages->interleave(first, second, count, pairs);
    store_run(composer, 1, pairs, 2 * count, out);
}

static void store_triples(const Composer *composer, int32_t y)
{
    const GppTarget *target = &composer->job->target;
    GppWriter writer = gpp_plan_writer(composer->job);
    GppBlend row[3];
    for (int c = 0; c < 3; c++)
        row[c] = (GppBlend){channel_row(composer, c, y), channel_row(composer, c, y), 0};
    writer.ahead = (ptrdiff_t)target->row_stride;
    composer->stages->write(&writer, row, 1, target->width,
                            composer->output + y * target->row_stride);
    for (int c = 0; c < 3; c++)
        store_padding(composer, c, row[c].top, target->width, 3, element_at(composer, c, 0, y));
}

static void store_row(const Composer *composer, int32_t y)
{
    const GppTarget *target = &composer->job->target;
    if (target->pixel_elements == 3)
        store_triples(composer, y);
    else if (target->pixel_elements == 2)
        store_pairs(composer, channel_row(composer, 0, y), channel_row(composer, 1, y),
                    target->width, element_at(composer, 0, 0, y));
    else
        for (int c = 0; c < (target->chroma_step ? 1 : composer->n_channels); c++)
            store_run(composer, c, channel_row(composer, c, y), target->width,
                      element_at(composer, c, 0, y));
}

/* Of row y and the next, while they are still RGB. */
static void store_chroma(const Composer *composer, int32_t y)
{
    const GppTarget *target = &composer->job->target;
    const int32_t width = target->width, count = (width + 1) / 2;
    int16_t *means[3];
    for (int c = 0; c < 3; c++) {
        int16_t *upper = canvas_row(composer, c, y);
        int16_t *lower = canvas_row(composer, c, MIN(y + 1, target->height - 1));
        upper[width] = upper[width - 1];
        lower[width] = lower[width - 1];
        means[c] = composer->spare + c * composer->pitch;
        composer->stages->subsample(upper, lower, count, means[c]);
    }
    composer->stages->to_yuv(&composer->job->encoding.to_yuv, means, count);
    if (target->chroma_step == 2)
        store_pairs(composer, means[1], means[2], count, element_at(composer, 1, 0, y));
    else
        for (int c = 1; c < 3; c++)
            store_run(composer, c, means[c], count, element_at(composer, c, 0, y));
}

/* Stores the run that has been gathered in `spare`, once for each copy of the frame. */
static void store_copies(const Composer *composer, int c, int count, uint8_t *out)
{
    const GppTarget *target = &composer->job->target;
    const GppEncoding *encoding = &composer->job->encoding;
    const size_t copy_stride = target->patches.size * target->row_stride;
    const bool streams = composer->stages->stream && target->slot_stride >= STREAMED_SLOT_BYTES &&
                         encoding->type == GPP_TYPE_FLOAT32 && !composer->has_marks &&
                         ((uintptr_t)out | count * sizeof(float) | copy_stride) % 16 == 0;
    for (int32_t copy = 0; copy < target->patches.n_copies; copy++, out += copy_stride)
        if (streams)
            composer->stages->stream(encoding->normalizer[c], composer->spare, count, (float *)out);
        else
            store_run(composer, c, composer->spare, count, out);
}

/* Stores `n_rows` rows from y on, which lie in one row of patches. Each channel of a patch is
 * gathered first, so that its short rows make one run, and the target is written in its order. */
static void store_patches(const Composer *composer, int32_t y, int32_t n_rows)
{
    const GppTarget *target = &composer->job->target;
    const int32_t size = target->patches.size;
    const ptrdiff_t row_step = 3 * composer->pitch;
    int16_t *run = composer->spare;
    for (int32_t x = 0; x < target->width; x += size) {
        uint8_t *patch = element_at(composer, 0, x, y) - target->offset[0];
        for (int c = 0; c < composer->n_channels; c++) {
            const int16_t *samples = channel_row(composer, c, y) + x;
            for (int32_t row = 0; row < n_rows; row++, samples += row_step)
                for (int32_t i = 0; i < size; i += COPY_SAMPLES)
                    memcpy(run + row * size + i, samples + i, COPY_SAMPLES * sizeof *run);
            store_copies(composer, c, n_rows * size, patch + target->offset[c]);
        }
    }
}

static void store_strip(const Composer *composer, int32_t from, int32_t to)
{
    const GppJob *job = composer->job;
    const int32_t patch_size = job->target.patches.size;
    for (int32_t y = from, first = from; y < to; y++) {
        if (job->target.chroma_step && y % 2 == 0)
            store_chroma(composer, y);
        if (job->encoding.order == GPP_ORDER_YUV)
            make_yuv(composer, y);
        else if (job->encoding.order == GPP_ORDER_GRADIENT)
            make_gradient(composer, y);

        if (!patch_size) {
            store_row(composer, y);
        } else if ((y + 1) % patch_size == 0 || y + 1 == to) {
            store_patches(composer, first, y + 1 - first);
            first = y + 1;
        }
    }
}

static int32_t strip_rows(const Composer *composer)
{
    const GppSlot *slot = composer->slot;
    const int64_t row_bytes = 3 * composer->pitch * (int64_t)sizeof(int16_t);
    const GppAxis *axis = slot->flips.transpose ? &slot->x[0] : &slot->y[0];
    int64_t rows = slot->flips.transpose ? GPP_COLUMN_GROUP : 1;
    if (axis->table)
        rows = MAX(rows, (int64_t)LEAST_FILTER_LENGTHS * axis->table->taps * axis->table->count /
                             gpp_axis_reads(axis, 0, axis->table->count).count);
    rows = CLAMP(rows, STRIP_BYTES / row_bytes, MAX_STRIP_BYTES / row_bytes);

    const int32_t patch_size = composer->job->target.patches.size;
    return gpp_round_up((int)rows, patch_size && patch_size <= rows ? patch_size : 2);
}

bool gpp_compose_rows(GppPainter *painter, const GppStages *stages, const GppJob *job, int32_t n,
                      int32_t from, int32_t to)
{
    const GppTarget *target = &job->target;
    const GppSlot *slot = &job->slots[n];
    const int32_t halo = job->encoding.order == GPP_ORDER_GRADIENT;
    Composer composer = {
        .stages = stages,
        .job = job,
        .slot = slot,
        .output = target->block.data + n * target->slot_stride,
        .place = slot->frame ? slot->place : (GppRect){0},
        .n_channels = gpp_order_channels(job->encoding.order),
        .has_marks = !job->encoding.pad_color_is_exact,
        .pitch = gpp_round_up(target->width, GPP_COLUMN_GROUP) + MARGIN,
    };
    const int32_t rows = MIN(strip_rows(&composer), to - from);
    const size_t canvas_samples = MARGIN + 3 * composer.pitch * (rows + 2 * halo);
    const size_t spare_samples = 5 * composer.pitch + (size_t)rows * target->patches.size;
    if (!gpp_scratch_reserve(&painter->canvas, (canvas_samples + spare_samples) * sizeof(int16_t)))
        return false;
    composer.canvas = (int16_t *)painter->canvas.data + MARGIN;
    composer.spare = (int16_t *)painter->canvas.data + canvas_samples;

    for (int32_t y = from; y < to; y += rows) {
        const int32_t end = MIN(y + rows, to);
        composer.top = MAX(y - halo, 0);
        const GppJob drawn = canvas_job(&composer);
        if (!halo)
            gpp_paint_padding(stages, &drawn, 0, y, end);
        if (!draw_picture(&composer, painter, &drawn, composer.top, end + halo))
            return false;
        store_strip(&composer, y, end);
#ifdef __x86_64__
        __builtin_ia32_sfence(); /* for the streaming stores */
#endif
    }
    return true;
}
