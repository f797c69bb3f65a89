/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The least that a workload costs: reading the rows that it needs, and writing its output. */
#pragma once

#include "tests/benchmarks/race.h"
#include "tests/benchmarks/workload.h"

/* For one frame. Divide by a device's bandwidth for its floor. */
size_t bench_floor_bytes(const BenchWorkload *workload);

/* Moves those bytes on one CPU thread. */
BenchContender bench_floor_contender(const BenchWorkload *workload);
