/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The sweep on one CPU thread. */
#include "tests/benchmarks/bench.h"
#include "tests/benchmarks/floor.h"
#include "tests/benchmarks/host.h"
#include "tests/benchmarks/sweep.h"

static BenchSweepPair enter(const BenchWorkload *workload, void *backend)
{
    return (BenchSweepPair){bench_floor_contender(workload),
                            bench_backend_contender("ours", backend, workload)};
}

void bench_section_formats(void)
{
    g_autoptr(GppBackend) backend = bench_open_backend(GPP_BACKEND_CPU, 1);
    if (!backend)
        return;
    bench_note("Ours is %s.", backend->name);
    bench_sweep(enter, backend);
}
