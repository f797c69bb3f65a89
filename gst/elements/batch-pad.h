/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One camera of gpubatch. */
#pragma once

#include <gst/base/gstaggregator.h>

#include "lib/engine/source.h"
#include "lib/settings/properties.h"

#define GPP_TYPE_BATCH_PAD (gst_gpu_batch_pad_get_type())

typedef struct GstGpuBatchPad {
    GstAggregatorPad parent;
    GppProperties properties;
    GppSource source; /* the aggregator's thread's */
} GstGpuBatchPad;

typedef GstAggregatorPadClass GstGpuBatchPadClass;

GType gst_gpu_batch_pad_get_type(void);

int gpp_batch_pad_number(const GstGpuBatchPad *pad);

/* Takes up the pad's properties. */
gboolean gpp_batch_pad_refresh(GstGpuBatchPad *pad, GError **error);

/* What waits on a pad, in running time. */
typedef struct GppWaiting {
    enum {
        GPP_WAITING_NOTHING,
        GPP_WAITING_GAP,
        GPP_WAITING_FRAME,
    } kind;
    GstClockTime start, end; /* either may be unknown */
} GppWaiting;

GppWaiting gpp_batch_pad_peek(GstGpuBatchPad *pad);

/* Whether none of a buffer lies within the pad's segment. */
bool gpp_batch_pad_clips(GstGpuBatchPad *pad, GstBuffer *buffer);
