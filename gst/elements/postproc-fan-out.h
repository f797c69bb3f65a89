/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Pushes on all of gpupostproc's camera pads at once.
 *
 * A sink blocks on its first frame until every other sink has had one too. One thread that went
 * from pad to pad would stop at the first for good, unless users put a queue on each. As a rule the
 * next batch waits for all pads, so results get no older and flows are exact.
 *
 * But a pad can also block until another has had later frames: that one's encoder gives its sink
 * nothing before, or the two meet in a compositor or a muxer. So a pad that stays blocked beside an
 * idle one may lag by ever more batches, as in a multiqueue. With live cameras, whose results must
 * be fresh, it may do so only until the pipeline has prerolled. */
#pragma once

#include "gst/elements/postproc-pad.h"

/* What each pad does after it has pushed its waiting items. */
typedef struct GppPadWork {
    GstClockTime batch_start, batch_end; /* ends that batch, if the start is valid */
    GstEvent *eos;                       /* ends the stream, if it is set */
} GppPadWork;

typedef struct GppFanOut GppFanOut;

/* The sink pad is the element's. Its stream lock guards the last two calls. */
GppFanOut *gpp_fan_out_new(GstPad *sink_pad);
void gpp_fan_out_free(GppFanOut *self);
void gpp_fan_out_add_pad(GppFanOut *self, GppPostprocPad *pad);
/* Returns when no pad lags by more than it may. A single pad's work is done by the caller. */
void gpp_fan_out_push(GppFanOut *self, const GPtrArray *pads, const GppPadWork *work);
/* Waits for all work, and lets no pad lag again. The pads must be flushing. */
void gpp_fan_out_reset(GppFanOut *self);
