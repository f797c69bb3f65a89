/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* From host memory to host memory on each back end, and whether backend=auto finds the best. */
#include <math.h>

#include "tests/benchmarks/bench.h"
#include "tests/benchmarks/elements.h"
#include "tests/benchmarks/table.h"

enum {
    AUTO = BENCH_N_BACKENDS,
    N_CONTENDERS,
};

static void add_row(BenchTable *table, GppBackend **backends, const BenchWorkload *workload,
                    BenchMemory memory)
{
    g_autofree char *chosen = NULL;
    BenchPipeline pipeline = {.workload = workload, .memory = memory};
    BenchContender contenders[N_CONTENDERS] = {0};
    for (int kind = 0; kind < BENCH_N_BACKENDS; kind++) {
        pipeline.name = gpp_backend_kind_name(kind);
        if (backends[kind])
            contenders[kind] = bench_element_contender(pipeline);
    }
    pipeline.name = "auto";
    pipeline.active_backend = &chosen;
    contenders[AUTO] = bench_element_contender(pipeline);
    bench_race(workload->name, contenders, N_CONTENDERS);

    double best = NAN;
    for (int kind = 0; kind < BENCH_N_BACKENDS; kind++)
        best = fmin(best, contenders[kind].micros);
    bench_table_text(table, "%s", workload->name);
    bench_table_text(table, "%s", chosen ? g_strdelimit(chosen, "/", '\0') : "");
    for (int i = 0; i < N_CONTENDERS; i++)
        bench_table_number(table, contenders[i].micros);
    bench_table_ratio(table, contenders[AUTO].micros / best);
}

static void print_table(GppBackend **backends, BenchMemory memory, const char *title)
{
    static const int shapes[] = {BENCH_W1, BENCH_W2};
    static const int sizes[][2] = {{256, 256},   {640, 480},   {1280, 720},
                                   {1920, 1080}, {3840, 2160}, {7680, 4320}};
    g_autofree char *headings =
        g_strconcat(title, "|auto ran on|cpu|cuda|vulkan|auto|auto ÷ best", NULL);
    BenchTable *table = bench_table_new(2, headings);
    for (size_t shape = 0; shape < G_N_ELEMENTS(shapes); shape++) {
        for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
            const BenchWorkload workload =
                bench_workload_at_size(shapes[shape], sizes[i][0], sizes[i][1]);
            if (bench_selects(bench_options.workloads, workload.name))
                add_row(table, backends, &workload, memory);
        }
    }
    bench_table_finish(table);
}

void bench_section_sizes(void)
{
    GppBackend *backends[BENCH_N_BACKENDS];
    if (!bench_elements_open(backends))
        return;
    bench_note("W1 halves each frame; W2 always gives 640×640. The CPU has n-threads=0.");
    print_table(backends, BENCH_MEMORY_PAGEABLE, "From pageable memory");
    print_table(backends, BENCH_MEMORY_POOL, "From the offered pool");
    bench_elements_close(backends);
}
