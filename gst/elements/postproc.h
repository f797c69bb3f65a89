/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* gpupostproc.
 *
 *   gpupostproc.c        the class, and the stream of tensors and marks that lets frames go
 *   postproc-model.c     a model's outputs become results
 *   postproc-results.c   results become metas and messages
 *   postproc-pad.c       one stream's frames and events leave
 *   postproc-fan-out.c   all streams leave at once
 *   postproc-upstream.c  events and queries from downstream */
#pragma once

#include <stdatomic.h>

#include "gst/elements/postproc-fan-out.h"
#include "gst/elements/postproc-model.h"

#define GPU_POSTPROC(object) ((GstGpuPostproc *)(object))

typedef struct GppPostprocOptions {
    double threshold, iou;
    int max_results;
    bool post_messages;
} GppPostprocOptions;

typedef struct GstGpuPostproc {
    GstElement parent;
    GstPad *sink_pad;
    GppPostprocPad *src_pad;
    GppFrameQueue *queue;
    GppFanOut *fan_out;
    atomic_bool reader_is_stale;

    /* Under the object lock. */
    GppPostprocOptions options;
    GppDecoderChoice choice;
    char *labels_path;
    guint32 latest_seek;
    gboolean seek_result;

    /* Under the sink pad's stream lock. */
    GppModelReader reader;
    GstFlowReturn failure;
    bool has_checked_upstream;
    GstClockTime batch_start, batch_end; /* running times of the tensors since the latest mark */
} GstGpuPostproc;

/* Our own queries are between the elements of one stage, and must not reach the next. */
bool gpp_query_is_within_stage(GstQuery *query);
gboolean gpp_postproc_src_event(GstPad *pad, GstObject *parent, GstEvent *event);
gboolean gpp_postproc_src_query(GstPad *pad, GstObject *parent, GstQuery *query);
