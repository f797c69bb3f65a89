/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Contenders made of GStreamer elements. */
#pragma once

#include "tests/benchmarks/feed.h"
#include "tests/benchmarks/race.h"

typedef struct BenchPipeline {
    const char *name;
    const char *launch;
    const BenchWorkload *workload; /* what these elements compute */
    BenchMemory memory;            /* of the input */
    const char *output_memory;     /* a caps feature; NULL: system memory */
    int n_streams;                 /* request pads; 0: the one sink pad */
    bool approximate;              /* its bytes need only be close to ours */
    bool optional;                 /* if it cannot run, that is noted, and is no failure */
    char **active_backend; /* optional: gets that property of a lone element, after the race */
} BenchPipeline;

/* Times a frame from its push until its output is released. With output in a GPU's memory, where
 * work is only queued, it gives what each frame adds to a long run. */
BenchContender bench_pipeline_contender(const BenchPipeline *pipeline);
