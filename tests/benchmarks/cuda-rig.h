/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Contenders whose frames and outputs stay in the GPU's memory. */
#pragma once

#include "kernels/cuda/backend.h"
#include "tests/benchmarks/race.h"
#include "tests/benchmarks/workload.h"

enum {
    BENCH_CUDA_FRAMES = 32
};

/* The back end's context is current for as long as this lives. */
typedef struct BenchCuda {
    GppBackend *backend;
    CUstream stream;
    CUevent start, stop;
    GppBlock noise;
} BenchCuda;

/* NULL, after a note, if there is no GPU. */
BenchCuda *bench_cuda_open(void);
void bench_cuda_close(BenchCuda *cuda);
GppBlock bench_cuda_alloc(const BenchCuda *cuda, size_t size, GppPurpose purpose);

/* Frame i begins `i % n_inputs` frames into `input`, and its output i outputs into `output`. */
typedef struct BenchCudaFrames {
    GppBlock input, output;
    int n_inputs, count;
    unsigned serial; /* of the first one's regions */
} BenchCudaFrames;

typedef struct BenchCudaWork {
    const char *name;
    bool approximate; /* a peer, which is checked on a smooth frame */
    /* Queues the work on the rig's stream. The first call may allocate. */
    gboolean (*queue)(void *state, const BenchCudaFrames *frames, GError **error);
    GDestroyNotify destroy;
    void *state;
} BenchCudaWork;

typedef enum BenchCudaClock {
    BENCH_CUDA_GRAPH, /* events round a graph of the launches: the GPU's time alone */
    BENCH_CUDA_WALL,  /* from planning the first frame until the GPU has done the last */
    BENCH_CUDA_HOST,  /* until the last is queued: the CPU's time alone */
} BenchCudaClock;

/* The one by which contenders are compared. Regions change, so the host's time counts for them. */
static inline BenchCudaClock bench_cuda_clock(const BenchWorkload *workload)
{
    return workload->n_regions ? BENCH_CUDA_WALL : BENCH_CUDA_GRAPH;
}

BenchContender bench_cuda_contender(const BenchCuda *cuda, const BenchWorkload *workload,
                                    BenchCudaWork work, BenchCudaClock clock);
BenchContender bench_cuda_ours(const BenchCuda *cuda, const BenchWorkload *workload,
                               int frames_per_launch);
/* One frame a launch, and named after the clock. */
BenchContender bench_cuda_ours_by(const BenchCuda *cuda, const BenchWorkload *workload,
                                  BenchCudaClock clock);
/* The time that a device-to-device copy takes to move as many bytes as the workload must. */
BenchContender bench_cuda_floor(const BenchCuda *cuda, const BenchWorkload *workload);

BenchContender bench_cvcuda_contender(const BenchCuda *cuda, const BenchWorkload *workload);
BenchContender bench_npp_contender(const BenchCuda *cuda, const BenchWorkload *workload);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(BenchCuda, bench_cuda_close)
