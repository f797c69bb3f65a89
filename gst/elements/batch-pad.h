/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One camera of gpubatch. */
#pragma once

#include <gst/base/gstaggregator.h>
#include <stdatomic.h>

#include "gst/elements/batch-schedule.h"
#include "lib/engine/object.h"

#define GPP_TYPE_BATCH_PAD (gst_gpu_batch_pad_get_type())

typedef struct GstGpuBatchPad {
    GstAggregatorPad parent;
    GppProperties properties;
    GppStats stats, *element_stats;
    _Atomic guint64 missed;
    int number;
    GstPadActivateModeFunction base_activate_mode;

    /* Upstream's thread's. */
    GstSegment arriving_segment;
    bool must_ask_latency;

    /* Under the element's lock. */
    GppCamera camera;
    GQueue queue; /* frames and events in their order; the camera's frames are links of it */
    GCond room;
    GstFlowReturn flow; /* what upstream is told */
    GstClockTime upstream_latency;
    bool upstream_is_live; /* also for a file that has been in a batch with live cameras */

    /* The aggregator's thread's. */
    GQueue events;    /* those before `frame`, still to be handled */
    GstBuffer *frame; /* in the batch that is being made */
    GppOutcome outcome;
    GppSource source;
    GError *caps_error; /* why the source has no format */
    guint32 segment_seqnum;
    GppCameraState state, announced_state;
    bool in_trouble;
    bool may_change_rate; /* it was there before the output had a rate */
} GstGpuBatchPad;

typedef GstAggregatorPadClass GstGpuBatchPadClass;

GType gst_gpu_batch_pad_get_type(void);

static inline GstGpuBatchPad *gpp_batch_pad_of(GppCamera *camera)
{
    return (GstGpuBatchPad *)((char *)camera - offsetof(GstGpuBatchPad, camera));
}

/* Forgets all but its properties and its totals. No thread may be streaming. */
void gpp_batch_pad_reset(GstGpuBatchPad *pad);
/* Takes up the pad's properties. */
gboolean gpp_batch_pad_refresh(GstGpuBatchPad *pad, GError **error);

/* Notes that its latest frame was of no use, with a warning if the one before was, or with NULL
 * that it was used. */
void gpp_batch_pad_set_trouble(GstGpuBatchPad *pad, GstElement *element, const GError *error);
/* Posts `gpupreproc-stream` if there is news. */
void gpp_batch_pad_announce(GstGpuBatchPad *pad, GstElement *element);
