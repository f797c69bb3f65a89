/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The Vulkan back end as a contender, on frames and tensors in memory of its own. */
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
