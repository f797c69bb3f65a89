/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A ramp, worked out for the horizontal pass.
 *
 * The eight columns of a lane are fetched through 1, 2, 4 or 8 windows of 16 source bytes: as few
 * as the ratio allows. One shuffle sorts a window by component, and zips join the windows. */
#pragma once

#include "kernels/cpu/simd/vector.h"

typedef enum Arithmetic {
    ARITHMETIC_WORDS,
    ARITHMETIC_BYTES,
    /* Whole 64ths need no rounding. Nearest has them, and so do ratios such as 1, 3:2, 2 and 3. */
    ARITHMETIC_BYTES_IN_64THS,
} Arithmetic;

typedef struct Window {
    uint16_t indices[VEC_LANES][LANE_SAMPLES];
} Window;

/* The head of GppRowFilter.plan. */
typedef struct RampPlan {
    _Alignas(GPP_CACHE_LINE) Arithmetic arithmetic;
    int n_windows;                 /* of a lane */
    Window *windows;               /* [vector][window] */
    int32_t (*offsets)[VEC_LANES]; /* the same; in bytes */
    int16_t *weights;              /* [column]: doubled, or a byte for each tap */
} RampPlan;
