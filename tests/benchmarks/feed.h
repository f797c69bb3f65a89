/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A workload's frames as GstBuffers, in each kind of memory that upstream may use. */
#pragma once

#include <gst/video/video.h>

#include "tests/benchmarks/rig.h"
#include "tests/benchmarks/workload.h"

typedef enum BenchMemory {
    BENCH_MEMORY_PAGEABLE, /* upstream's own */
    BENCH_MEMORY_POOL,     /* from the pool that the first element offers */
    BENCH_MEMORY_CUDA,     /* from cudaupload */
} BenchMemory;

typedef struct BenchFeed BenchFeed;

BenchFeed *bench_feed_new(const BenchWorkload *workload, BenchMemory memory, GError **error);
void bench_feed_free(BenchFeed *feed);

/* These two keep their reference. The context is NULL unless the memory belongs to one. */
GstCaps *bench_feed_caps(const BenchFeed *feed);
GstContext *bench_feed_context(const BenchFeed *feed);

/* Asks the rig for its pool, if that is the memory. Call it before the functions below. */
gboolean bench_feed_connect(BenchFeed *feed, BenchRig *rig, GError **error);
/* These pixels, which must outlive the buffer, with the ROI metas of serial 0. */
GstBuffer *bench_feed_frame_of(BenchFeed *feed, const uint8_t *pixels, GError **error);
/* Random pixels that are in no cache, with new regions. The first call fills a ring of buffers. */
GstBuffer *bench_feed_next(BenchFeed *feed, GError **error);

/* Copies between buffers of any stride. */
gboolean bench_copy_frame(GstCaps *caps, GstBuffer *to, GstBuffer *from, GError **error);
