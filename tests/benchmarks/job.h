/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A workload planned for a back end, over memory that the caller allocates. */
#pragma once

#include "tests/benchmarks/workload.h"

typedef struct BenchJob {
    GppJob job; /* for gpp_backend_run(), once inputs and output are set */
    BenchWorkload workload;
    BenchLayout layout;
    int n_frames;
    GppFrame *frames;
    GppSlot *slots;
    GppTableCache *tables;
} BenchJob;

/* `n_frames` frames in one submission, with the regions of serial 0. */
BenchJob *bench_job_new(const BenchWorkload *workload, int n_frames);
void bench_job_free(BenchJob *job);

/* Plans every slot again, as new regions need. Frame i gets the regions of `serial + i`. */
void bench_job_plan(BenchJob *job, unsigned serial);
/* The frame takes `layout.size` bytes of the block from `offset` on. */
void bench_job_set_input(BenchJob *job, int frame, GppBlock block, size_t offset);
/* The output takes `n_frames * bench_workload_output_bytes()` bytes from `offset` on. */
void bench_job_set_output(BenchJob *job, GppBlock block, size_t offset);

GppBlock bench_host_block(const uint8_t *data, size_t size);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(BenchJob, bench_job_free)
