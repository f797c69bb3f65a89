/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Filters of any length, reduced to integer weights. */
#pragma once

#include "kernels/geometry.h"

enum {
    /* With weights of up to this many bits, a sum over samples fits 32 bits. */
    GPP_NARROW_BITS = 16,
    /* Very long filters need more. Sums over bytes still fit 32 bits, and so do separate sums over
     * a sample's high and low 7 bits: such tables only meet samples from 0 to 16383. */
    GPP_WIDE_BITS = 23,
};

/* One axis of one plane: `span` pixels become `scaled` samples, of which `count` from `skip` on
 * are wanted. The struct has no padding, so that it can be hashed and compared as bytes. */
typedef struct GppResampling {
    int32_t phase; /* how far into a subsampled sample the span begins: 0 or 1 pixel */
    int32_t span, scaled, skip, count;
    int32_t shift;   /* log2 of the plane's subsampling */
    int32_t cosited; /* only with a shift */
    int32_t method;  /* GppMethod */
    int32_t antialias;
    int32_t blur_radius; /* in resampled samples; 0: none */
    double blur;         /* its sigma */
} GppResampling;

/* Resampled sample i is the sum over t of weights[i * taps + t] * stored[start[i] + t], where
 * stored[0] is the first sample under the span. No window leaves the span's samples, and `start`
 * never decreases. Tables are immutable. */
typedef struct GppTable {
    uint64_t id; /* never reused in a process, so back ends key their own copies by it */
    int32_t count, taps;
    int32_t bits; /* each sample's weights add to 1 << bits; at least 14 */
    const int32_t *start;
    const int16_t *weights;
} GppTable;

/* How many stored samples lie under the span. */
static inline int32_t gpp_resampling_n_samples(const GppResampling *r)
{
    return (r->phase + r->span + (1 << r->shift) - 1) >> r->shift;
}

/* Where wanted sample i lies, when stored sample j covers [j, j + 1). */
static inline double gpp_resampling_position(const GppResampling *r, int32_t i)
{
    const double pixel = r->phase + (r->skip + i + 0.5) * r->span / r->scaled;
    return r->shift ? pixel / 2 + (r->cosited ? 0.25 : 0) : pixel;
}

/* The stored sample that nearest-neighbour sampling picks. */
int32_t gpp_resampling_nearest(const GppResampling *resampling, int32_t i);

/* NULL when memory is short. */
const GppTable *gpp_table_new(const GppResampling *resampling);
const GppTable *gpp_table_ref(const GppTable *table);
void gpp_table_unref(const GppTable *table);
size_t gpp_table_bytes(const GppTable *table);

/* A view of `count` samples from `first` on, with an id of its own that is the same each time. It
 * lives as long as the table, and can be neither referenced nor sliced again. */
GppTable gpp_table_slice(const GppTable *table, int32_t first, int32_t count);
