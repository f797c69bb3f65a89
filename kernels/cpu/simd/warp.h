/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the filters of a warp share: its points, and how words are fetched and read. */
#pragma once

#include "kernels/cpu/simd/vector.h"

enum {
    WORD_BYTES = 4,
    ZERO = 0x80, /* as a shuffle index */
    /* A run's last vector may reach past the stretch. */
    ROOM = GPP_WARP_COLUMNS + VEC_SAMPLES,
    /* One point in so many prefetches, in turn from row to row, for a point some rows below it:
     * about so many points later. Without that a warp takes twice as long. */
    PREFETCH_SPACING = 8,
    PREFETCH_POINTS = 2048,
    ONE = 1 << GPP_POSITION_BITS,
};

typedef GppWarpGroup Group;

typedef struct Points {
    _Alignas(GPP_CACHE_LINE) int32_t position[2][ROOM];
    int count;                     /* a multiple of VEC_SAMPLES */
    int32_t lowest[2], highest[2]; /* to within a pixel */
    int32_t down[2];               /* about how far the next row lies */
    int rows_ahead, phase;         /* of the prefetches */
} Points;

VEC_INLINE Ints load_ints(const int32_t *p)
{
    return (Ints)vec_load(p);
}

VEC_INLINE Ints min_ints(Ints a, int32_t b)
{
    return (Ints)vec_min32((Vec)a, vec_splat32(b));
}

VEC_INLINE Ints clamp_ints(Ints v, int32_t low, int32_t high)
{
    return min_ints((Ints)vec_max32((Vec)v, vec_splat32(low)), high);
}

/* The bytes that are missing at the very end of a block have no weight. */
__attribute__((noinline, unused)) static Vec fetch_carefully(const Group *group, int32_t further,
                                                             const int32_t *offsets)
{
    int32_t words[VEC_FLOATS] = {0};
    for (int i = 0; i < VEC_FLOATS; i++) {
        const int64_t left = (int64_t)group->last_safe + WORD_BYTES - offsets[i] - further;
        memcpy(&words[i], group->origin + offsets[i] + further, MIN(left, WORD_BYTES));
    }
    return vec_load(words);
}

VEC_INLINE Vec fetch(const Group *group, const uint8_t *origin, int32_t further,
                     const int32_t *offsets, bool near_end)
{
    return near_end ? fetch_carefully(group, further, offsets)
                    : vec_gather32(origin + further, offsets);
}

VEC_INLINE bool any_above(Vec highest, int32_t limit)
{
    const Ints above = (Ints)highest > limit;
    uint64_t parts[sizeof above / sizeof(uint64_t)], any = 0;
    memcpy(parts, &above, sizeof above);
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        any |= parts[i];
    return any;
}

VEC_INLINE ptrdiff_t bytes_ahead(const Group *g, const Points *points)
{
    ptrdiff_t bytes = 0;
    for (int axis = 0; axis < 2; axis++)
        bytes +=
            ((((int64_t)points->down[axis] * points->rows_ahead >> g->shift[axis]) + ONE / 2) >>
             GPP_POSITION_BITS) *
            g->step[axis];
    return bytes;
}

/* How one component's stored codes become samples. */
typedef struct Reader {
    int low, high; /* where a code's bytes are in the word */
    bool bytes;
    GppGrayWindow window;
    GppWidening widening;
} Reader;

VEC_INLINE Reader start_reader(const GppSlot *slot, const Group *group, int i)
{
    const GppFormat *format = slot->frame->format;
    const bool bytes = gpp_format_sample_bytes(format) == 1;
    return (Reader){group->offset[i] + format->big_endian,
                    bytes ? ZERO : group->offset[i] + !format->big_endian, bytes, slot->window,
                    slot->widening};
}

VEC_INLINE Vec to_samples(const Reader *reader, Vec stored)
{
    Words codes = (Words)stored;
    if (reader->window.factor)
        codes = vec_apply_window(codes, reader->window);
    return reader->bytes ? (Vec)(codes << GPP_SAMPLE_BITS)
                         : vec_widen_words((Vec)codes, reader->widening);
}

VEC_INLINE bool has_plain_bytes(const GppSlot *slot)
{
    return !slot->window.factor && gpp_format_sample_bytes(slot->frame->format) == 1;
}

/* These fill the group's components of `out`. */
void gpp_simd_sample_linear(const GppSlot *slot, const Group *g, const Points *points,
                            GppWarpRow *out);
void gpp_simd_sample_cubic(const GppSlot *slot, const Group *g, const Points *points,
                           GppWarpRow *out);
