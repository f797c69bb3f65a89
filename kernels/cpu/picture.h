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
