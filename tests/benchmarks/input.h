/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Input pixels in ordinary host memory. */
#pragma once

#include "tests/benchmarks/workload.h"

enum {
    BENCH_MIN_NOISE_BYTES = 256 << 20
};

/* Random bytes, the same in every run: at least BENCH_MIN_NOISE_BYTES, and several times the CPU's
 * last cache. Outputs are checked on the frames at its start. */
const uint8_t *bench_noise(void);
size_t bench_noise_bytes(void);
/* The stretch of the noise that was used longest ago, and so is in no cache. */
const uint8_t *bench_next_frame(size_t size);

/* A frame of slow waves, for 8-bit formats. Peers place and round samples in their own ways, which
 * noise would magnify. Free it with bench_free(). */
uint8_t *bench_smooth_frame(const BenchWorkload *workload);

/* Aligned as a back end's blocks are, and already paged in. */
uint8_t *bench_alloc(size_t size);
void bench_free(void *memory);
