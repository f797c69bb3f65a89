/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* gpubatch.
 *
 *   gpubatch.c        the class, its pads and its states
 *   batch-input.c     upstream's threads: frames and events go into their pad's queue
 *   batch-schedule.c  the rule for which frames share a batch, and when
 *   batch-output.c    the aggregator's thread: batches come out
 *   batch-caps.c      caps, frame rates and latency
 *
 * GstAggregator gives the thread, the wait for a deadline, seeks and flushes. Its
 * queues stay empty. They are bounded only by timestamps, cannot drop a frame while the thread is
 * downstream, and cost a pass over all pads for each frame. Instead the thread is woken by an
 * event, and makes batches in both sink_event() and aggregate(). */
#pragma once

#include "gst/elements/batch-pad.h"
#include "gst/elements/client.h"
#include "gst/elements/frame-sender.h"

typedef struct GppRate {
    int n, d;
} GppRate;

typedef struct GstGpuBatch {
    GstAggregator parent;
    GppClient client;
    GppFrameSender *sender;
    atomic_bool playing;
    atomic_bool timing_changed;  /* a pad's rate, latency or liveness may have */
    atomic_bool latency_changed; /* and downstream has not been told */
    atomic_bool sought;          /* since the start */
    atomic_int n_queries;        /* serialized ones, which wait for the aggregator's thread */

    /* The base class holds its own lock when it calls us, so it is never called with this one. */
    GMutex lock;
    GppSchedule schedule; /* its cameras are the pads' by number */
    GstFlowReturn flow;   /* why no more batches are made */
    bool pads_changed;
    bool has_rate;

    /* The aggregator's thread's. */
    GPtrArray *pads;            /* as of the latest look at the schedule */
    GPtrArray *negotiated_pads; /* the engine knows their sources */
    bool must_negotiate, must_allocate, rate_may_change;
    GppRate rate;
    GstSegment segment; /* the base class changes its own as soon as a seek passes */
    guint32 segment_seqnum;
} GstGpuBatch;

static inline GstAggregatorClass *gpp_aggregator_class(void)
{
    return g_type_class_peek(GST_TYPE_AGGREGATOR);
}

/* batch-input.c */

void gpp_batch_prepare_input(GstGpuBatchPad *pad);
GstFlowReturn gpp_batch_queue_event(GstAggregator *aggregator, GstAggregatorPad *pad,
                                    GstEvent *event);
gboolean gpp_batch_queue_query(GstAggregator *aggregator, GstAggregatorPad *pad, GstQuery *query);
/* Makes the aggregator's thread look at the schedule, which fails while that pad flushes. Not with
 * the lock held. */
bool gpp_batch_wake(GstGpuBatch *self, GstGpuBatchPad *pad);
/* With the lock held. Drops the pad's frames, and gives upstream that flow from now on. */
void gpp_batch_discard(GstGpuBatchPad *pad, GstFlowReturn flow);
void gpp_batch_drop_frame(GppCamera *camera, gpointer link);
/* The running time, if the clock runs. Not with the lock held. */
GstClockTime gpp_batch_now(GstGpuBatch *self);

/* batch-output.c */

gboolean gpp_batch_sink_event(GstAggregator *aggregator, GstAggregatorPad *pad, GstEvent *event);
GstFlowReturn gpp_batch_aggregate(GstAggregator *aggregator, gboolean timeout);
GstClockTime gpp_batch_next_time(GstAggregator *aggregator);
GstPadProbeReturn gpp_batch_send_empty_as_gap(GstPad *pad, GstPadProbeInfo *info, gpointer unused);

/* batch-caps.c */

gboolean gpp_batch_sink_query(GstAggregator *aggregator, GstAggregatorPad *pad, GstQuery *query);
GstPadProbeReturn gpp_batch_ask_latency(GstPad *pad, GstPadProbeInfo *info, gpointer unused);
/* Applies `start-time-selection`, unless the first batch has gone. */
void gpp_batch_select_start_time(GstGpuBatch *self);
/* Gives the schedule the period and latency that the pads and downstream now call for. */
void gpp_batch_update_timing(GstGpuBatch *self);
/* Brings the settings and the output's caps up to date. Posts its own errors. */
GstFlowReturn gpp_batch_configure(GstGpuBatch *self);
gboolean gpp_batch_negotiate(GstAggregator *aggregator);
