/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Resamples the components that share a plane and axes, one row after another. Only the source
 * rows that have weight are read, each once, into a small ring. */
#pragma once

#include "kernels/cpu/stages.h"
#include "kernels/plan.h"

/* The source rows of one resampled row, counted among those that are needed. */
typedef struct GppWindow {
    int32_t first, count;
    int32_t weight; /* of the second row, with two taps */
} GppWindow;

/* Starts zeroed, and keeps its memory and its derived tables from one use to the next. */
typedef struct GppResampler {
    const GppStages *stages;
    GppRowFilter filter;
    bool halves; /* on both axes, so that one stage does both passes */

    const uint8_t *block_end; /* of the source */

    const GppTable *table;   /* of the vertical axis */
    int32_t row;             /* the next resampled one */
    const GppWindow *window; /* its window */

    int32_t batch_rows, ring_rows;
    size_t ring_row_length; /* in samples, with all components */
    int32_t ring_head;      /* where the next batch goes */
    int32_t rows_loaded, n_rows;
    int32_t upcoming_row, upcoming_bytes; /* see GppBlend */

    GppScratch source_rows; /* where the filter begins in each row that is needed */
    GppScratch windows, ring, pairs, result, copied_rows;
} GppResampler;

/* Aims at `area` of the slot's picture, for some of its components, in bands of up to `band_rows`.
 * False when memory is short. */
bool gpp_resampler_start(GppResampler *resampler, const GppStages *stages, const GppSlot *slot,
                         GppSpan components, GppRect area, int band_rows);
/* Gives the next rows of each component, as rows[row][3]. They are valid until the next call. */
void gpp_resampler_next(GppResampler *resampler, int n_rows, GppBlend *rows);
void gpp_resampler_clear(GppResampler *resampler);
