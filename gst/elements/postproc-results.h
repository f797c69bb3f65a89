/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What gpupostproc gathers for a frame from its tensors, and how that goes onto the frame. */
#pragma once

#include "gst/decode/results.h"
#include "lib/meta.h"

/* What is kept of a slot, to which results refer by its place in `slots`. */
typedef struct GppResultRegion {
    int id, index;
    GppRegionOrigin origin;
} GppResultRegion;

typedef struct GppFrameResults {
    GppResults results;
    GArray *slots;      /* GppResultRegion */
    GPtrArray *labels;  /* or NULL, for numbers */
    GPtrArray *outputs; /* GstGpuPreprocOutput, with decoder=raw */
} GppFrameResults;

GppFrameResults *gpp_frame_results_new(void);
void gpp_frame_results_free(gpointer data);

/* Takes the frame, and returns it or another buffer with the same memory. `announcer`, unless it
 * is NULL, posts a message for each result. */
GstBuffer *gpp_frame_results_attach(const GppFrameResults *results, GstBuffer *frame, int stream,
                                    GstElement *announcer);
