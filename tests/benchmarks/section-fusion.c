/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What one pass saves over two. */
#include "tests/benchmarks/bench.h"
#include "tests/benchmarks/elements.h"
#include "tests/benchmarks/table.h"

/* It is only close to the fused result, since it rounds to 8 bits on the way. */
static BenchContender two_pass_contender(BenchPipeline pipeline)
{
    g_autofree char *geometry = bench_workload_geometry_properties(pipeline.workload);
    g_autofree char *values = bench_workload_value_properties(pipeline.workload);
    g_autofree char *launch = g_strdup_printf(
        "gpuresize backend=%s %s ! video/x-raw%s,format=RGB ! gpunormalize backend=%s %s",
        pipeline.name, geometry, pipeline.memory == BENCH_MEMORY_CUDA ? "(memory:CUDAMemory)" : "",
        pipeline.name, values);
    pipeline.launch = launch;
    pipeline.approximate = true;
    return bench_pipeline_contender(&pipeline);
}

static void add_rows(BenchTable *table, BenchPipeline pipeline)
{
    static const int named[] = {BENCH_W1, BENCH_W2, BENCH_W3};
    for (size_t i = 0; i < G_N_ELEMENTS(named); i++) {
        pipeline.workload = &bench_workloads[named[i]];
        if (!bench_selects(bench_options.workloads, pipeline.workload->name))
            continue;
        BenchContender raced[] = {bench_element_contender(pipeline), two_pass_contender(pipeline)};
        bench_race(pipeline.workload->name, raced, G_N_ELEMENTS(raced));
        bench_add_route_cells(table, &pipeline);
        bench_table_number(table, raced[0].micros);
        bench_table_number(table, raced[1].micros);
        bench_table_ratio(table, raced[1].micros / raced[0].micros);
    }
}

void bench_section_fusion(void)
{
    bench_print_routes("gpupreproc|gpuresize ! gpunormalize|÷ gpupreproc", add_rows);
}
