/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Formats, recipes, ratios, filters, outputs, turns, odd sizes, regions and warps, each against its
 * own floor. */
#pragma once

#include "tests/benchmarks/race.h"
#include "tests/benchmarks/workload.h"

typedef struct BenchSweepPair {
    BenchContender floor, ours;
} BenchSweepPair;

typedef BenchSweepPair (*BenchSweepEntry)(const BenchWorkload *workload, void *data);

/* Times every case that the command line selects, by its name or its group's, and prints a table
 * for each group. */
void bench_sweep(BenchSweepEntry entry, void *data);
