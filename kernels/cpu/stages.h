/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The inner loops of the CPU back end. Plain C fills the table, and SIMD code overwrites it. */
#pragma once

#include "kernels/cpu/scratch.h"
#include "kernels/job.h"

enum {
    /* A stage may read this many bytes past the last sample that it needs from a source row. */
    GPP_OVERREAD = 128,
    /* Rows of samples have room for a multiple of this many columns. */
    GPP_COLUMN_GROUP = 32,
    /* Source rows that are filtered together, to share the weights and overlap their fetches. */
    GPP_TWO_TAP_BATCH = 2,
    GPP_TABLE_BATCH = 8,
    /* Narrow rows are resampled and stored in bands, to spread the cost of starting each stage. */
    GPP_BAND_ROWS = 8,
    /* Rows after a batch that are prefetched during it. */
    GPP_ROWS_AHEAD = 8,
    /* The block of samples that one call transposes, at most. */
    GPP_TRANSPOSE_COLUMNS = 8,
    GPP_TRANSPOSE_ROWS = 64,
    /* Three channels, repeated so that a vector of floats can start at any of them. */
    GPP_CHANNEL_CYCLE = 10,
    /* Pixels whose tones are mapped at a time: they wait in the first-level cache. */
    GPP_TONE_COLUMNS = 256,
    /* Points of a warp that are gathered at a time. Their tones are mapped in place. */
    GPP_WARP_COLUMNS = GPP_TONE_COLUMNS,
    /* Whole pixels of any size, and whole vectors. */
    GPP_PATTERN_BYTES = 192,
};

/* Everything that decides what the horizontal pass does to the components that share a plane and
 * an axis. It has no padding, so that it can be compared as bytes. */
typedef struct GppRowShape {
    GppRamp ramp;
    uint64_t table_id;
    int32_t filter; /* GppFilter */
    int16_t sample_bytes, big_endian;
    int32_t n_samples;
    int32_t from, count; /* the resampled columns that are wanted */
    int32_t origin;      /* the stored sample at which the rows that a stage gets begin */
    int32_t n_components;
    int32_t step, offset[3]; /* in bytes */
    int32_t pixel_bytes;     /* up to the end of the last component */
} GppRowShape;

typedef struct GppRowFilter {
    GppRowShape shape;
    const GppTable *table;
    GppGrayWindow window;
    GppWidening widening;
    int16_t low, high; /* the clamp after a table */
    int32_t row_bytes; /* that are needed of a source row */
    int32_t pitch;     /* `count`, rounded up to GPP_COLUMN_GROUP */
    GppScratch plan;   /* what the `prepare` stage derived from the shape */
} GppRowFilter;

/* Filters one batch of source rows. `rows` goes on for GPP_ROWS_AHEAD more. */
typedef void (*GppRowsFunc)(const GppRowFilter *filter, const uint8_t *const *rows, int16_t *out);

/* Two source rows whose samples alternate, and their weights. */
typedef struct GppRowPair {
    const int16_t *samples;
    int16_t weight[2];
} GppRowPair;

/* One component of a resampled row: gpp_lerp(top, bottom, weight). */
typedef struct GppBlend {
    const int16_t *top, *bottom;
    int32_t weight;
    /* Optional: a source row that is needed soon, and how much of it to prefetch in a column group.
     */
    int32_t upcoming_bytes;
    const uint8_t *upcoming;
} GppBlend;

/* How resampled rows become pixels of the target. */
typedef struct GppWriter {
    const GppEncoding *encoding;
    const GppTarget *target;
    const GppMatrix *matrix; /* NULL if the samples are colours already */
    ptrdiff_t ahead;         /* from a pixel to one that is written soon, in bytes */
    float bias[GPP_CHANNEL_CYCLE], gain[GPP_CHANNEL_CYCLE];
    bool plain_levels; /* the quantizers only round samples to 8 bits */
} GppWriter;

/* A tone map's curves at every index. One load costs a CPU less than a segment's arithmetic. */
typedef struct GppToneLookup {
    int32_t to_light[GPP_WHITE + 1];
    int32_t gain[GPP_LIGHT_INDICES];
    int16_t to_srgb[GPP_LIGHT_INDICES];
} GppToneLookup;

typedef struct GppToneMapper {
    const GppMatrix *matrix; /* NULL if the samples are colours already */
    const GppToneMap *map;
    const GppToneLookup *lookup;
} GppToneMapper;

/* A stretch of a row of a warp's grid. */
typedef struct GppWarpRow {
    _Alignas(GPP_CACHE_LINE) int16_t color[3][GPP_WARP_COLUMNS];
    int32_t coverage[GPP_WARP_COLUMNS];
} GppWarpRow;

/* Components whose samples one 32-bit word holds, and where to find those words. */
typedef struct GppWarpGroup {
    int first, count;
    int offset[3];         /* of each component in the word */
    bool holds_next;       /* the next pixel's samples too */
    const uint8_t *origin; /* the word of the first sample of both axes */
    int32_t step[2];       /* to the next sample along each axis, in bytes; 0 if there is none */
    int32_t last_safe;     /* the highest offset from which a whole word lies in the block */
    int32_t bias[2], shift[2], last[2];
} GppWarpGroup;

typedef struct GppWarpSource {
    const GppSlot *slot;
    GppWarpGroup group[3];
    int n_groups; /* 0: its offsets need more than 32 bits */
} GppWarpSource;

typedef struct GppStages {
    /* Optional. False when memory is short. */
    bool (*prepare_two_tap)(GppRowFilter *filter);
    bool (*prepare_table)(GppRowFilter *filter);

    /* Applies the filter's grey window to a source row, which may be `out` itself. `out` has room
     * for GPP_OVERREAD more bytes. */
    void (*window_row)(const GppRowFilter *filter, const uint8_t *row, uint8_t *out);

    /* The horizontal pass. Writes out[row][component][pitch]. */
    GppRowsFunc two_tap_rows;
    /* The same, but writes out[row / 2][component][pitch][row % 2]. */
    GppRowsFunc table_rows;

    /* Optional: both passes at once, for bytes where each result is the mean of two by two. Takes
     * a two-tap batch and writes out[component][pitch]. */
    GppRowsFunc halve_rows;

    /* The vertical pass, over `count` samples and perhaps the rest of their column group. */
    void (*table_columns)(const GppRowPair *pairs, int n_pairs, int bits, int count, int16_t *out);
    void (*blend)(const GppBlend *row, int count, int16_t *out);
    /* The same, last column first. `out` has room for a column group before it. */
    void (*blend_mirrored)(const GppBlend *row, int count, int16_t *out);

    /* From in[n_rows][pitch] to out[GPP_TRANSPOSE_COLUMNS][GPP_TRANSPOSE_ROWS]. Both have room for
     * GPP_TRANSPOSE_ROWS rows. */
    void (*transpose)(const int16_t *in, int pitch, int n_rows, int16_t *out);

    /* Blends, converts and maps `count` pixels, and perhaps the rest of their column group. */
    void (*map_tones)(const GppToneMapper *mapper, const GppBlend row[3], int count,
                      int16_t out[3][GPP_TONE_COLUMNS]);

    /* Samples `count` points of a warp, and perhaps the rest of their column group. Returns whether
     * any lies outside the frame: only then is their coverage written. */
    bool (*warp_row)(const GppWarpSource *source, int32_t column, int32_t row, int count,
                     GppWarpRow *out);
    /* Makes colours of those samples. */
    void (*convert_warp)(const GppSlot *slot, int count, GppWarpRow *row);

    /* Blends, converts and stores exactly `count` pixels of each row of a band, which is given as
     * [row][component]. The target's offsets are yet to be added to `pixel`. */
    void (*write)(const GppWriter *writer, const GppBlend *rows, int n_rows, int count,
                  uint8_t *pixel);
    void (*fill)(const uint8_t pattern[GPP_PATTERN_BYTES], size_t bytes, uint8_t *out);

    /* For composed outputs. This is `write` for a canvas: a planar target of 16-bit samples. */
    void (*draw)(const GppWriter *writer, const GppBlend *rows, int n_rows, int count,
                 uint8_t *pixel);
    /* These four make `count` samples or pairs, and perhaps the rest of their column group. */
    /* In place. Marks of padding stay. */
    void (*to_yuv)(const GppYuvMatrix *matrix, int16_t *const row[3], int count);
    /* From the rows above, at and below, which have a sample before and after them. */
    void (*sobel)(const int16_t *const rows[3], int count, int16_t *across, int16_t *down);
    /* The means of two by two. */
    void (*subsample)(const int16_t *upper, const int16_t *lower, int count, int16_t *out);
    void (*interleave)(const int16_t *first, const int16_t *second, int count, int16_t *out);
    /* Stores exactly `count` neighbouring elements, with channel c's values. */
    void (*encode)(const GppEncoding *encoding, int c, const int16_t *samples, int count,
                   uint8_t *out);
    /* The same past the caches, for whole and aligned groups of four floats. May be NULL. */
    void (*stream)(GppNormalizer normalizer, const int16_t *samples, int count, float *out);
} GppStages;

void gpp_stages_init_scalar(GppStages *stages);
void gpp_scalar_write(const GppWriter *writer, const GppBlend *rows, int n_rows, int count,
                      uint8_t *pixel);
void gpp_scalar_draw(const GppWriter *writer, const GppBlend *rows, int n_rows, int count,
                     uint8_t *pixel);
void gpp_scalar_encode(const GppEncoding *encoding, int c, const int16_t *samples, int count,
                       uint8_t *out);
void gpp_store_element(GppType type, uint32_t bits, uint8_t *element);
bool gpp_scalar_warp_row(const GppWarpSource *source, int32_t column, int32_t row, int count,
                         GppWarpRow *out);
void gpp_scalar_convert_warp(const GppSlot *slot, int count, GppWarpRow *row);
void gpp_store_pixel(const GppEncoding *encoding, const GppTarget *target, const uint32_t bits[3],
                     uint8_t *pixel);

/* The tap of wanted column i, counted from the shape's origin. */
static inline GppTap gpp_shape_tap(const GppRowShape *shape, int32_t i)
{
    const GppTap tap = gpp_ramp_tap(shape->ramp, shape->from + i, shape->n_samples);
    return (GppTap){tap.index - shape->origin,
                    shape->filter == GPP_FILTER_NEAREST ? 0 : tap.weight};
}

/* From one pixel of a row of the target to the next. */
static inline size_t gpp_pixel_bytes(const GppEncoding *encoding, const GppTarget *target)
{
    return (size_t)gpp_type_bytes(encoding->type) * target->pixel_elements;
}
