/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Takes a strip of a slot's picture through all stages and into the target. */
#pragma once

#include "kernels/cpu/resampler.h"

/* One thread's working memory. Starts zeroed. */
typedef struct GppPainter {
    _Alignas(GPP_CACHE_LINE) GppResampler resampler[3]; /* threads share no cache line */
    GppScratch oriented_rows, canvas;
} GppPainter;

/* Draws an area of the picture of slot n, as the frame is stored. That of a warp has whole rows.
 * False when memory is short. */
bool gpp_paint_picture(GppPainter *painter, const GppStages *stages, const GppJob *job, int32_t n,
                       GppRect area);
void gpp_painter_clear(GppPainter *painter);

/* Makes rows `from` to `to` (exclusive) of slot n of a composed output, with their padding. `from`
 * is a multiple of the target's unit. False when memory is short. */
bool gpp_compose_rows(GppPainter *painter, const GppStages *stages, const GppJob *job, int32_t n,
                      int32_t from, int32_t to);
/* The writer for rows of that job's target, from samples that need no matrix. */
GppWriter gpp_plan_writer(const GppJob *job);

/* Draws rows of a warp. The mapper and the writer have no matrix, and `place` is its first pixel.
 */
void gpp_paint_warp(const GppStages *stages, const GppSlot *slot, const GppToneMapper *mapper,
                    const GppWriter *writer, uint8_t *place, int32_t from, int32_t to);
