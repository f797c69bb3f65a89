/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One route in a real pipeline, beside the CPU on the same frames. */
#pragma once

#include <gst/gst.h>

typedef struct Route {
    const char *name;
    const char *producer;
    /* What gives the CPU the producer's frames in system memory. NULL: a producer of its own, which
     * leaves the first one free to use the pool that it is offered. */
    const char *download;
    const char *backend;
    /* Caps and elements after ours. A tensor is made unless they begin with video caps. */
    const char *consumer;
    gboolean uses_camera;
} Route;

typedef enum Verdict {
    VERDICT_SAME,
    VERDICT_SKIPPED,
    VERDICT_DIFFERENT,
    VERDICT_FAILED,
} Verdict;

typedef struct Result {
    Verdict verdict;
    char *remark;        /* an error or a warning, or NULL */
    GstStructure *stats; /* NULL unless it ran to the end */
    double micros;       /* for each frame, until the GPU is done */
} Result;

Result run_trial(const Route *route);
