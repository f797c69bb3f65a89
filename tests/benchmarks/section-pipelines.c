/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* W1 by each memory route, beside GStreamer's own CUDA elements. */
#include "tests/benchmarks/bench.h"
#include "tests/benchmarks/elements.h"
#include "tests/benchmarks/table.h"

#define STOCK_SCALER "cudaconvertscale"

enum {
    STOCK = BENCH_N_BACKENDS,
    N_CONTENDERS,
};

static BenchContender stock_contender(const BenchWorkload *workload, BenchMemory memory)
{
    BenchWorkload video = bench_workload_as_video(workload);
    video.layout = GPP_LAYOUT_NCHW;
    const bool on_gpu = memory == BENCH_MEMORY_CUDA;
    return bench_pipeline_contender(&(BenchPipeline){
        .name = "stock",
        .launch = on_gpu ? STOCK_SCALER : "cudaupload ! " STOCK_SCALER " ! cudadownload",
        .workload = &video,
        .memory = memory,
        .output_memory = on_gpu ? "memory:CUDAMemory" : NULL,
        .approximate = true,
        .optional = true,
    });
}

static void add_row(BenchTable *table, GppBackend **backends, int named, BenchMemory memory,
                    const char *route)
{
    const BenchWorkload *workload = &bench_workloads[named];
    if (!bench_selects(bench_options.workloads, workload->name))
        return;
    BenchContender raced[N_CONTENDERS] = {0};
    for (int kind = 0; kind < BENCH_N_BACKENDS; kind++) {
        if (!backends[kind] || (memory == BENCH_MEMORY_CUDA && kind != GPP_BACKEND_CUDA))
            continue;
        BenchPipeline pipeline = bench_route(kind, memory);
        pipeline.workload = workload;
        raced[kind] = bench_element_contender(pipeline);
    }
    if (bench_has_element(STOCK_SCALER))
        raced[STOCK] = stock_contender(workload, memory);
    bench_race(route, raced, N_CONTENDERS);

    bench_table_text(table, "%s, %s", workload->name, route);
    for (int i = 0; i < N_CONTENDERS; i++)
        bench_table_number(table, raced[i].micros);
    bench_table_ratio(table, raced[STOCK].micros / raced[GPP_BACKEND_CUDA].micros);
    bench_table_ratio(table, raced[GPP_BACKEND_VULKAN].micros / raced[GPP_BACKEND_CUDA].micros);
}

void bench_section_pipelines(void)
{
    GppBackend *backends[BENCH_N_BACKENDS];
    if (!bench_elements_open(backends))
        return;
    if (bench_has_element(STOCK_SCALER))
        bench_note("Stock is `cudaupload ! " STOCK_SCALER " ! cudadownload`, or its middle alone. "
                   "It writes 8-bit RGBP, a quarter of our bytes.");
    else
        bench_note("Skipped stock: GStreamer has no " STOCK_SCALER " here.");

    BenchTable *table = bench_table_new(1, "|cpu|cuda|vulkan|stock|stock ÷ cuda|vulkan ÷ cuda");
    add_row(table, backends, BENCH_W1, BENCH_MEMORY_POOL, "host to host, the offered pool");
    add_row(table, backends, BENCH_W1, BENCH_MEMORY_PAGEABLE, "host to host, pageable memory");
    for (int named = BENCH_W1; named <= BENCH_W2 && bench_has_element("cudaupload"); named++)
        add_row(table, backends, named, BENCH_MEMORY_CUDA, "CUDA memory to CUDA memory");
    bench_table_finish(table);
    bench_elements_close(backends);
}
