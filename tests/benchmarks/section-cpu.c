/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The named workloads on one CPU thread, beside the floor and the peers. */
#include "config.h"

#include "tests/benchmarks/bench.h"
#include "tests/benchmarks/floor.h"
#include "tests/benchmarks/host.h"
#include "tests/benchmarks/table.h"

void bench_section_cpu(void)
{
    g_autoptr(GppBackend) backend = bench_open_backend(GPP_BACKEND_CPU, 1);
    if (!backend)
        return;
    bench_note("%s", backend->name);
    BenchTable *table = bench_table_new(1, "|floor|ours|ours ÷ floor");
    for (int w = 0; w < BENCH_N_WORKLOADS; w++) {
        const BenchWorkload *workload = &bench_workloads[w];
        if (!bench_selects(bench_options.workloads, workload->name))
            continue;
        BenchContender c[] = {bench_floor_contender(workload),
                              bench_backend_contender("ours", backend, workload)};
        bench_race(workload->name, c, 2);
        bench_table_text(table, "%s", workload->name);
        bench_table_number(table, c[0].micros);
        bench_table_number(table, c[1].micros);
        bench_table_ratio(table, c[1].micros / c[0].micros);
    }
    bench_table_finish(table);
}
