/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Takes a band of a slot's picture through all stages and into the target. */
#pragma once

#include "kernels/cpu/resampler.h"

/* One thread's working memory. Starts zeroed. */
typedef struct GppPainter {
    _Alignas(GPP_CACHE_LINE) GppResampler resampler[3]; /* threads share no cache line */
    GppScratch turn_block;
} GppPainter;

/* Draws rows `from` to `to` (exclusive) of the picture of slot n, as the frame is stored. False
 * when memory is short. */
bool gpp_paint_picture(GppPainter *painter, const GppStages *stages, const GppJob *job, int32_t n,
                       int32_t from, int32_t to);
void gpp_painter_clear(GppPainter *painter);

/* The same for a warp. Its colours need no matrix any more, and `place` is its first pixel. */
void gpp_paint_warp(const GppStages *stages, const GppSlot *slot, const GppToneMapper *mapper,
                    const GppWriter *writer, uint8_t *place, int32_t from, int32_t to);
