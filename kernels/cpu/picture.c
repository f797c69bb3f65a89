/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "kernels/cpu/picture.h"

enum {
    MAX_TILE_COLUMNS = 2048,
    /* Tiles get narrower as the vertical filter gets longer, so that the rings stay this small. */
    RING_BYTES = 384 << 10,
    /* Memory answers a prefetch in about the time that this many pixels take to write. */
    PIXELS_AHEAD = 256,
    /* A band's samples stay in the first-level cache. */
    BAND_PIXELS = 1280,
};

/* A rectangle of a slot's picture, on its way to the target. */
typedef struct Tile {
    GppPainter *painter;
    const GppStages *stages;
    const GppSlot *slot;
    GppSpan group[3]; /* the components that each resampler serves */
    int n_groups;
    GppToneMapper mapper; /* all NULL unless the slot has a tone map */
    GppWriter writer;
    uint8_t *place; /* the first pixel of the slot's place */
    GppRect area;
} Tile;

static void group_components(Tile *tile)
{
    const GppFormat *format = tile->slot->frame->format;
    const GppComponent *component = tile->slot->component;
    for (int c = 0; c < (format->family == GPP_FAMILY_GRAY ? 1 : 3); c++) {
        const bool first_chroma = c == 1 && format->family == GPP_FAMILY_YUV;
        if (c == 0 || first_chroma || component[c].plane != component[c - 1].plane)
            tile->group[tile->n_groups++].first = c;
        tile->group[tile->n_groups - 1].count++;
    }
}

static bool only_rounds(GppQuantizer quantizer)
{
    return quantizer.shift >= GPP_SAMPLE_BITS &&
           quantizer.multiplier == 1 << (quantizer.shift - GPP_SAMPLE_BITS) &&
           quantizer.offset == 1 << (quantizer.shift - 1);
}

/* In bytes. Reaching further would only crowd the first-level cache. */
static ptrdiff_t prefetch_distance(const GppJob *job, const GppSlot *slot)
{
    const GppFlips flips = slot->flips;
    const int32_t run = flips.transpose ? GPP_TRANSPOSE_ROWS : slot->columns;
    const bool upwards = flips.transpose ? flips.flip_x : flips.flip_y;
    if (!upwards && run > PIXELS_AHEAD && run == job->target.width)
        return PIXELS_AHEAD * gpp_pixel_bytes(&job->encoding, &job->target);
    const ptrdiff_t rows = (PIXELS_AHEAD + run - 1) / run;
    return (upwards ? -rows : rows) * (ptrdiff_t)job->target.row_stride;
}

GppWriter gpp_plan_writer(const GppJob *job)
{
    GppWriter writer = {.encoding = &job->encoding, .target = &job->target, .plain_levels = true};
    for (int i = 0; i < GPP_CHANNEL_CYCLE; i++) {
        writer.bias[i] = job->encoding.normalizer[i % 3].bias;
        writer.gain[i] = job->encoding.normalizer[i % 3].gain;
    }
    for (int c = 0; c < gpp_order_channels(job->encoding.order); c++)
        writer.plain_levels &= only_rounds(job->encoding.quantizer[c]);
    return writer;
}

/* The curves depend on the transfer alone. */
static const GppToneLookup *find_lookup(const GppToneMap *map)
{
    static GppToneLookup lookups[GPP_TRANSFER_HLG + 1];
    static gsize made[G_N_ELEMENTS(lookups)];
    GppToneLookup *lookup = &lookups[map->transfer];
    if (g_once_init_enter(&made[map->transfer])) {
        for (int i = 0; i <= GPP_WHITE; i++)
            lookup->to_light[i] = gpp_curve_at(map->to_light, i);
        for (int i = 0; i < GPP_LIGHT_INDICES; i++) {
            lookup->gain[i] = gpp_curve_at(map->gain, i);
            lookup->to_srgb[i] = gpp_curve_at(map->to_srgb, i);
        }
        g_once_init_leave(&made[map->transfer], true);
    }
    return lookup;
}

static GppToneMapper plan_mapper(const GppSlot *slot)
{
    if (!slot->tone_map)
        return (GppToneMapper){0};
    return (GppToneMapper){slot->has_matrix ? &slot->matrix : NULL, slot->tone_map,
                           find_lookup(slot->tone_map)};
}

static void write_tone_mapped(const Tile *tile, const GppBlend samples[3], int count,
                              uint8_t *pixel)
{
    _Alignas(GPP_CACHE_LINE) int16_t mapped[3][GPP_TONE_COLUMNS];
    const GppWriter *writer = &tile->writer;
    for (int x = 0; x < count; x += GPP_TONE_COLUMNS) {
        const int n = MIN(count - x, GPP_TONE_COLUMNS);
        GppBlend in[3], out[3];
        for (int c = 0; c < 3; c++) {
            in[c] = (GppBlend){samples[c].top + x, samples[c].bottom + x, samples[c].weight};
            out[c] = (GppBlend){mapped[c], mapped[c], 0};
        }
        tile->stages->map_tones(&tile->mapper, in, n, mapped);
        tile->stages->write(writer, out, 1, n,
                            pixel + x * gpp_pixel_bytes(writer->encoding, writer->target));
    }
}

static inline void next_rows(const Tile *tile, int n_rows, GppBlend *rows)
{
    int c = 0;
    for (int g = 0; g < tile->n_groups; c += tile->group[g++].count)
        gpp_resampler_next(&tile->painter->resampler[g], n_rows, rows + c);
    for (int i = 0; c < 3 && i < n_rows; i++, rows += 3)
        rows[1] = rows[2] = rows[0];
}

/* `run` is the part of the picture that becomes a band of the target. The samples are in the
 * target's order. */
static inline void write_run(const Tile *tile, const GppBlend *samples, GppRect run)
{
    const GppSlot *slot = tile->slot;
    const GppFlips flips = slot->flips;
    const GppWriter *writer = &tile->writer;
    const int32_t x = flips.flip_x ? slot->columns - run.x - run.width : run.x;
    const int32_t y = flips.flip_y ? slot->rows - run.y - run.height : run.y;
    uint8_t *pixel = tile->place + (flips.transpose ? x : y) * writer->target->row_stride +
                     (flips.transpose ? y : x) * gpp_pixel_bytes(writer->encoding, writer->target);
    const int32_t count = flips.transpose ? run.height : run.width;
    const int32_t n_rows = flips.transpose ? run.width : run.height;
    if (!slot->tone_map)
        tile->stages->write(writer, samples, n_rows, count, pixel);
    for (int i = 0; slot->tone_map && i < n_rows; i++)
        write_tone_mapped(tile, samples + 3 * i, count, pixel + i * writer->target->row_stride);
}

static void paint_bands(const Tile *tile, int band_rows)
{
    const GppRect area = tile->area;
    for (int32_t y = area.y, end = y + area.height; y < end; y += band_rows) {
        const int n_rows = MIN(band_rows, end - y);
        GppBlend rows[GPP_BAND_ROWS * 3];
        next_rows(tile, n_rows, rows);
        write_run(tile, rows, (GppRect){area.x, y, area.width, n_rows});
    }
}

static bool paint_mirrored(const Tile *tile)
{
    const GppRect area = tile->area;
    const int pitch = GPP_COLUMN_GROUP + gpp_round_up(area.width, GPP_COLUMN_GROUP);
    GppScratch *scratch = &tile->painter->oriented_rows;
    if (!gpp_scratch_reserve(scratch, sizeof(int16_t) * 3 * pitch))
        return false;

    for (int32_t y = area.y; y < area.y + area.height; y++) {
        GppBlend row[3];
        next_rows(tile, 1, row);
        for (int c = 0; c < 3; c++) {
            int16_t *mirrored = (int16_t *)scratch->data + c * pitch + GPP_COLUMN_GROUP;
            tile->stages->blend_mirrored(&row[c], area.width, mirrored);
            row[c] = (GppBlend){mirrored, mirrored, 0};
        }
        write_run(tile, row, (GppRect){area.x, y, area.width, 1});
    }
    return true;
}

/* `block` holds `n_rows` rows from row `y` on, in the target's order, as
 * [GPP_TRANSPOSE_ROWS][3][pitch].
 */
static void write_columns(const Tile *tile, const int16_t *block, int pitch, int32_t y, int n_rows)
{
    _Alignas(GPP_CACHE_LINE) int16_t columns[3][GPP_TRANSPOSE_COLUMNS][GPP_TRANSPOSE_ROWS];
    for (int32_t x = 0; x < tile->area.width; x += GPP_TRANSPOSE_COLUMNS) {
        const int n_columns = MIN(tile->area.width - x, GPP_TRANSPOSE_COLUMNS);
        GppBlend samples[GPP_TRANSPOSE_COLUMNS * 3];
        for (int c = 0; c < 3; c++) {
            tile->stages->transpose(block + c * pitch + x, 3 * pitch, n_rows, columns[c][0]);
            for (int i = 0; i < n_columns; i++) {
                const int16_t *column =
                    columns[c][tile->slot->flips.flip_x ? n_columns - 1 - i : i];
                samples[i * 3 + c] = (GppBlend){column, column, 0};
            }
        }
        write_run(tile, samples, (GppRect){tile->area.x + x, y, n_columns, n_rows});
    }
}

static bool paint_transposed(const Tile *tile)
{
    /* An odd number of cache lines, so that a column spreads over all cache sets. */
    const int pitch = gpp_round_up(tile->area.width, GPP_COLUMN_GROUP) | GPP_COLUMN_GROUP;
    GppScratch *scratch = &tile->painter->oriented_rows;
    if (!gpp_scratch_reserve(scratch, sizeof(int16_t) * GPP_TRANSPOSE_ROWS * 3 * pitch))
        return false;

    int16_t *block = scratch->data;
    const int32_t end = tile->area.y + tile->area.height;
    for (int32_t y = tile->area.y, n_rows; y < end; y += n_rows) {
        /* The last two blocks share their rows, so that neither is too short for a vector. */
        const int32_t left = end - y;
        n_rows = left <= GPP_TRANSPOSE_ROWS          ? left
                 : left < GPP_TRANSPOSE_ROWS * 3 / 2 ? GPP_TRANSPOSE_ROWS / 2
                                                     : GPP_TRANSPOSE_ROWS;
        for (int i = 0; i < n_rows; i++) {
            GppBlend row[3];
            next_rows(tile, 1, row);
            const int place = tile->slot->flips.flip_y ? n_rows - 1 - i : i;
            for (int c = 0; c < 3; c++)
                tile->stages->blend(&row[c], tile->area.width, block + (place * 3 + c) * pitch);
        }
        write_columns(tile, block, pitch, y, n_rows);
    }
    return true;
}

static bool paint_tile(const Tile *tile)
{
    const GppFlips flips = tile->slot->flips;
    const bool is_upright = !flips.transpose && !flips.flip_x && !flips.flip_y;
    const int band_rows = is_upright ? CLAMP(BAND_PIXELS / tile->area.width, 1, GPP_BAND_ROWS) : 1;
    for (int g = 0; g < tile->n_groups; g++)
        if (!gpp_resampler_start(&tile->painter->resampler[g], tile->stages, tile->slot,
                                 tile->group[g], tile->area, band_rows))
            return false;
    if (flips.transpose)
        return paint_transposed(tile);
    if (flips.flip_x)
        return paint_mirrored(tile);
    paint_bands(tile, band_rows);
    return true;
}

/* Tiles of an area are about equally wide. */
static int32_t tile_columns(const GppSlot *slot, int32_t columns)
{
    const GppTable *table = slot->y[0].table;
    const int32_t ring_rows = (table ? table->taps + 2 * GPP_TABLE_BATCH : 0) +
                              (slot->flips.transpose ? GPP_TRANSPOSE_ROWS : 1);
    const int32_t fitting = RING_BYTES / (ring_rows * 3 * (int32_t)sizeof(int16_t));
    const int32_t widest = CLAMP(fitting, GPP_COLUMN_GROUP, MAX_TILE_COLUMNS);
    const int32_t n_tiles = (columns + widest - 1) / widest;
    return gpp_round_up((columns + n_tiles - 1) / n_tiles, GPP_COLUMN_GROUP);
}

bool gpp_paint_picture(GppPainter *painter, const GppStages *stages, const GppJob *job, int32_t n,
                       GppRect area)
{
    const GppSlot *slot = &job->slots[n];
    const GppTarget *target = &job->target;
    Tile tile = {
        .painter = painter,
        .stages = stages,
        .slot = slot,
        .mapper = plan_mapper(slot),
        .writer = gpp_plan_writer(job),
        .place = target->block.data + n * target->slot_stride + slot->place.y * target->row_stride +
                 slot->place.x * gpp_pixel_bytes(&job->encoding, target),
    };
    tile.writer.ahead = prefetch_distance(job, slot);
    if (slot->filter == GPP_FILTER_WARP) {
        tile.mapper.matrix = NULL;
        gpp_paint_warp(stages, slot, &tile.mapper, &tile.writer, tile.place, area.y,
                       area.y + area.height);
        return true;
    }

    tile.writer.matrix = slot->has_matrix && !slot->tone_map ? &slot->matrix : NULL;
    group_components(&tile);
    const int32_t width = tile_columns(slot, area.width), end = area.x + area.width;
    for (int32_t x = area.x; x < end; x += width) {
        tile.area = (GppRect){x, area.y, MIN(width, end - x), area.height};
        if (!paint_tile(&tile))
            return false;
    }
    return true;
}

void gpp_painter_clear(GppPainter *painter)
{
    for (size_t g = 0; g < G_N_ELEMENTS(painter->resampler); g++)
        gpp_resampler_clear(&painter->resampler[g]);
    gpp_scratch_clear(&painter->oriented_rows);
    gpp_scratch_clear(&painter->canvas);
}
