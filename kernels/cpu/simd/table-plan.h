/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A table, rearranged for the horizontal pass.
 *
 * That pass transposes the rows of a batch, a strip at a time, so that a vector holds one pair of
 * neighbouring samples from each of several rows. Filtering is then such a vector times one pair of
 * weights, whatever the format, the ratio and the length. */
#pragma once

#include "kernels/cpu/simd/vector.h"

enum {
    /* Strips hold whole blocks of this many columns. */
    BLOCK_COLUMNS = 8
};

typedef struct Strip {
    int32_t first_byte, end_byte; /* of a source row */
    int32_t end_column;
} Strip;

typedef struct WeightPair {
    int16_t weight[2];
} WeightPair;

/* The head of GppRowFilter.plan. */
typedef struct TablePlan {
    _Alignas(GPP_CACHE_LINE) uint8_t indices[VEC_LANES][LANE_BYTES];
    int32_t window_pairs;   /* of each component, in 16 source bytes */
    int32_t column_pairs;   /* that each column reads */
    Vec *transposed;        /* one strip, as [pair][component] */
    const Vec **first_pair; /* [column] */
    WeightPair *weights;    /* [block][pair][column in the block] */
    Strip *strips;
} TablePlan;
