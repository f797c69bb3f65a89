/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A source pad of gpupostproc: one stream of frames, with that stream's own events. Everything here
 * is for one thread at a time, which the fan-out sees to. */
#pragma once

#include "gst/elements/frame-queue.h"

#define GPP_TYPE_POSTPROC_PAD (gpp_postproc_pad_get_type())
G_DECLARE_FINAL_TYPE(GppPostprocPad, gpp_postproc_pad, GPP, POSTPROC_PAD, GstPad)

struct _GppPostprocPad {
    GstPad parent;
    int stream;
    GQueue waiting; /* of GppFrameItem, for the fan-out to take */
    GQueue tasks;   /* the fan-out's, as is the next; the first is running */
    GTimeSpan blocked_for;
    _Atomic GstFlowReturn flow;
    GPtrArray *caught_up_with; /* the sticky events that it is known to have */
    GstClockTime running_time; /* up to which it has had frames or gaps */
    bool was_fed;              /* since the latest batch */
};

/* For a flush, and for the start. */
void gpp_postproc_pad_reset(GppPostprocPad *pad);
/* Pushes and frees the items. */
void gpp_postproc_pad_push_items(GppPostprocPad *pad, GstPad *sink_pad, GQueue *items);
/* Sends a GAP of no length, which is enough for a sink to preroll. */
void gpp_postproc_pad_preroll(GppPostprocPad *pad, GstPad *sink_pad);
/* After each batch, whose running times these are: a camera that missed it gets a GAP, or word that
 * its frame lasts. */
void gpp_postproc_pad_end_batch(GppPostprocPad *pad, GstPad *sink_pad, GstClockTime start,
                                GstClockTime end);
/* Pushes the EOS of the tensors, unless the stream has had its own. */
void gpp_postproc_pad_end(GppPostprocPad *pad, GstPad *sink_pad, GstEvent *eos);

/* The running times between which something lasts, by a pad's segment. */
bool gpp_pad_running_times(GstPad *pad, GstClockTime time, GstClockTime duration,
                           GstClockTime *start, GstClockTime *end);
