/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The Vulkan back end as a contender, on frames and tensors in memory of its own. By the caller's
 * clocks, CUDA can run beside it in the same way. */
#pragma once

#include "kernels/vulkan/backend.h"
#include "tests/benchmarks/race.h"
#include "tests/benchmarks/workload.h"

/* Frames and tensors take turns in these, so that none is in a cache. */
typedef struct BenchVulkanMemory {
    GppBackend *backend;
    GppBlock noise, output;
    size_t next_input, next_output;
} BenchVulkanMemory;

BenchVulkanMemory bench_vulkan_memory_new(GppBackend *backend, GppPurpose input, GppPurpose output);
void bench_vulkan_memory_clear(BenchVulkanMemory *memory);

/* With `tuning.timestamps` the time is the device's. Otherwise it is the caller's, with the
 * planning of regions and the wait. */
BenchContender bench_vulkan_contender(const char *name, BenchVulkanMemory *memory,
                                      const BenchWorkload *workload, int n_frames,
                                      GppVulkanTuning tuning);

/* Between timestamps, with up to 32 frames a submission: as many as fit a job and the memory. */
BenchContender bench_vulkan_batched(BenchVulkanMemory *memory, const BenchWorkload *workload);

/* All begin with the planning of regions. */
typedef enum BenchVulkanClock {
    BENCH_VULKAN_WAIT,   /* until the job is done */
    BENCH_VULKAN_HOST,   /* until it is queued: the CPU's time alone */
    BENCH_VULKAN_STREAM, /* of each of many jobs, with a wait only after the last */
} BenchVulkanClock;

BenchContender bench_vulkan_contender_by(const char *name, BenchVulkanMemory *memory,
                                         const BenchWorkload *workload, BenchVulkanClock clock);
/* The time to move as many bytes as the workload must, at the rate of W1, which memory bounds. A
 * compute queue's own copies are several times slower. */
BenchContender bench_vulkan_floor(BenchVulkanMemory *memory, const BenchWorkload *workload);
