/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Resamples the components that share a plane and axes, one row after another. Only the source
 * rows that have weight are read, each once, into a small ring. */
#pragma once

#include "kernels/cpu/stages.h"
#include "kernels/plan.h"

/* Starts zeroed, and keeps its memory and its derived tables from one use to the next. */
typedef struct GppResampler {
    const GppStages *stages;
    GppRowFilter filter;
    const GppAxis *y;

    const uint8_t *source;    /* where the filter begins in the vertical axis's first row */
    const uint8_t *block_end; /* of the source */
    ptrdiff_t stride;
    size_t row_bytes; /* that the filter needs */

    /* The search for the source rows to load. */
    int32_t searched_row, end_row; /* resampled */
    int32_t source_row, source_end;
    GppBatch next;

    int32_t batch_rows, ring_rows;
    int32_t ring_head;   /* where the next batch goes */
    int32_t rows_loaded; /* from the start of `window` on */
    int32_t row;         /* the next resampled one */
    GppSpan window;      /* the source rows of the one before */

    GppScratch ring, pairs, result, edge_rows;
} GppResampler;

/* Aims at `area` of the slot's picture, for the listed components. False when memory is short. */
bool gpp_resampler_start(GppResampler *resampler, const GppStages *stages, const GppSlot *slot,
                         const int *components, int n_components, GppRect area);
/* The next row of the first component; each further one lies `filter.pitch` samples on. It is
 * valid until the next call. */
GppBlend gpp_resampler_next(GppResampler *resampler);
void gpp_resampler_clear(GppResampler *resampler);
