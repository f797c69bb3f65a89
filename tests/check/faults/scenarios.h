/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The pipelines that meet faults. */
#pragma once

#include <stdbool.h>

#define SOURCE(frames, format, width, height)                                           \
    "videotestsrc num-buffers=" #frames " ! video/x-raw,framerate=25/1,format=" #format \
    ",width=" #width ",height=" #height " ! "

/* Enough work that backend=auto looks for a GPU. */
#define HEAVY_PIPELINE           \
    SOURCE(1, GRAY8, 1920, 1080) \
    "gpupreproc name=subject n-threads=1 method=lanczos width=16 height=8"

typedef struct Scenario {
    const char *name; /* NULL ends the list */
    const char *description;
    const char *targets[4]; /* that it is for; none: all */
    bool gpu_output;        /* its consumer's map can fail */
    bool automatic;         /* backend=auto, and each run starts the device afresh */
    bool dma_bufs;          /* its frames pass an identity named "dmabuf" */
} Scenario;

extern const Scenario scenarios[];
