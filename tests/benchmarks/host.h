/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Contenders that take a frame from ordinary host memory and leave their output there. */
#pragma once

#include "kernels/backend.h"
#include "tests/benchmarks/race.h"
#include "tests/benchmarks/workload.h"

/* Ours, through kernels/backend.h. Regions are planned while the clock runs. */
BenchContender bench_backend_contender(const char *name, GppBackend *backend,
                                       const BenchWorkload *workload);

/* A library that does a workload. */
typedef struct BenchLibrary {
    const char *name;
    const char *(*version)(void);
    void *(*open)(const BenchWorkload *workload); /* NULL if it has no calls for that work */
    /* `output` is the same in every call, and only the library writes to it. */
    gboolean (*process)(void *state, unsigned serial, const uint8_t *input, uint8_t *output,
                        GError **error);
    void (*close)(void *state);
} BenchLibrary;

BenchContender bench_library_contender(const BenchLibrary *library, const BenchWorkload *workload);

extern const BenchLibrary bench_libyuv, bench_opencv, bench_zimg;
