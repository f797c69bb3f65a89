/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* gpubatch: the element is in gpubatch.c, and what it does with frames in batch-gather.c. */
#pragma once

#include "gst/elements/batch-pad.h"
#include "gst/elements/client.h"

typedef struct GstGpuBatch {
    GstAggregator parent;
    GppClient client;
    gint pads_changed; /* atomic: one came, went or got new caps */

    /* The aggregator's thread's. */
    GPtrArray *pads;         /* by number, as negotiated */
    GstClockTime window;     /* one output frame's duration */
    GstClockTime last_start; /* running time of the latest batch */
} GstGpuBatch;

/* Brings settings, pads and caps up to date. Posts its own errors. */
GstFlowReturn gpp_batch_configure(GstGpuBatch *self);

GstFlowReturn gpp_batch_aggregate(GstAggregator *aggregator, gboolean timeout);
GstClockTime gpp_batch_next_time(GstAggregator *aggregator);
GstPadProbeReturn gpp_batch_send_empty_as_gap(GstPad *pad, GstPadProbeInfo *info, gpointer unused);
