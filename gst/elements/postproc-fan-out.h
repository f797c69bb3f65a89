/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Pushes on all of gpupostproc's camera pads at once.
 *
 * A sink blocks on its first frame until every other sink has had one too. One thread that went
 * from pad to pad would stop at the first for good, unless users put a queue on each. Unlike those
 * queues this holds no frame beyond the call, so results get no older and flows are exact. */
#pragma once

#include "gst/elements/postproc-pad.h"

/* What each pad does after it has pushed its waiting items. */
typedef struct GppPadWork {
    GstPad *sink_pad;
    GstClockTime batch_start, batch_end; /* ends that batch, if the start is valid */
    GstEvent *eos;                       /* ends the stream, if it is set */
} GppPadWork;

/* Threads for gpp_fan_out(), which start when they are needed. */
GThreadPool *gpp_fan_out_pool_new(void);
/* Returns when all pads are done. A single pad's work is done by the calling thread. */
void gpp_fan_out(GThreadPool *pool, const GPtrArray *pads, const GppPadWork *work);
