/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Many slots in one submission: regions of a frame, and streams through gpubatch. */
#include "tests/benchmarks/bench.h"
#include "tests/benchmarks/elements.h"
#include "tests/benchmarks/host.h"
#include "tests/benchmarks/table.h"

enum {
    N_STREAMS = 8
};

static void add_region_row(BenchTable *table, BenchPipeline pipeline)
{
    pipeline.workload = &bench_workloads[BENCH_W7];
    if (!bench_selects(bench_options.workloads, pipeline.workload->name))
        return;
    BenchContender element = bench_element_contender(pipeline);
    bench_race(pipeline.workload->name, &element, 1);
    bench_add_route_cells(table, &pipeline);
    bench_table_number(table, element.micros);
    bench_table_number(table, element.micros / pipeline.workload->n_regions);
}

/* With almost no pixels to make, the metas are not lost in the noise of the kernels' time. */
static void print_meta_cost(void)
{
    BenchWorkload workload = bench_workloads[BENCH_W7];
    workload.out_width = workload.out_height = 2;
    if (!bench_selects(bench_options.workloads, workload.name))
        return;
    g_autoptr(GppBackend) backend = bench_open_backend(GPP_BACKEND_CPU, 0);
    if (!backend)
        return;
    BenchContender raced[] = {
        bench_element_contender((BenchPipeline){"cpu", .workload = &workload}),
        bench_backend_contender("cpu", backend, &workload),
    };
    bench_race(workload.name, raced, G_N_ELEMENTS(raced));

    BenchTable *table = bench_table_new(1, "|gpupreproc|planning and kernels|metas and the rest");
    bench_table_text(table, "W7 to 2×2 slots, cpu");
    bench_table_number(table, raced[0].micros);
    bench_table_number(table, raced[1].micros);
    bench_table_number(table, raced[0].micros - raced[1].micros);
    bench_table_finish(table);
}

static void add_batch_rows(BenchTable *table, BenchPipeline single)
{
    static const int named[] = {BENCH_W1, BENCH_W2, BENCH_W3};
    for (size_t i = 0; i < G_N_ELEMENTS(named); i++) {
        single.workload = &bench_workloads[named[i]];
        if (!bench_selects(bench_options.workloads, single.workload->name))
            continue;
        BenchPipeline batch = single;
        batch.n_streams = N_STREAMS;
        BenchContender raced[] = {bench_element_contender(batch), bench_element_contender(single)};
        bench_race(single.workload->name, raced, G_N_ELEMENTS(raced));
        bench_add_route_cells(table, &single);
        bench_table_number(table, raced[0].micros);
        bench_table_number(table, raced[1].micros);
        bench_table_ratio(table, raced[1].micros / raced[0].micros);
    }
}

void bench_section_regions(void)
{
    if (bench_print_routes("gpupreproc regions=meta|a region", add_region_row))
        print_meta_cost();
}

void bench_section_batches(void)
{
    bench_print_routes("gpubatch, 8 streams|gpupreproc|÷ gpubatch", add_batch_rows);
}
