/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The queue behind a live source's decoder, which drops the oldest frames when downstream is slow.
 *
 * A plain leaky queue cannot tell slowness from two harmless things. Networks deliver frames in
 * bursts, and a sink that follows the clock holds each frame for the pipeline's latency. This one
 * makes the decoder wait through both. */
#pragma once

#include <gst/gst.h>
#include <stdatomic.h>
#include <stdbool.h>

/* What outlasts the queue of one connection. */
typedef struct GppLiveFlow {
    _Atomic guint64 dropped;
    _Atomic GstClockTime sink_latency; /* 0 while no sink follows the clock */
} GppLiveFlow;

/* A floating stock queue, or NULL if there is none. `flow` must outlive its streaming. */
GstElement *gpp_live_queue_new(GppLiveFlow *flow);
bool gpp_live_queue_is_empty(GstElement *queue);
/* Ends the decoder's wait for good, so that it can be stopped. */
void gpp_live_queue_unblock(GstElement *queue);
