/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* CUDA's kernels on frames that are on the GPU already. */
#include "config.h"

#include <sys/resource.h>

#include "tests/benchmarks/bench.h"
#include "tests/benchmarks/cuda-rig.h"
#include "tests/benchmarks/floor.h"
#include "tests/benchmarks/sweep.h"
#include "tests/benchmarks/table.h"
#include "tests/cuda-call.h"

enum {
    FLOOR,
    OURS,
    BATCHED,
    CVCUDA,
    NPP,
    N_CONTENDERS,
};

static void add_row(BenchTable *table, const BenchCuda *cuda, const BenchWorkload *workload)
{
    BenchContender contenders[N_CONTENDERS] = {
        [FLOOR] = bench_cuda_floor(cuda, workload),
        [OURS] = bench_cuda_ours(cuda, workload, 1),
    };
    if (!workload->n_regions)
        contenders[BATCHED] = bench_cuda_ours(cuda, workload, BENCH_CUDA_FRAMES);
#ifdef HAVE_CVCUDA
    contenders[CVCUDA] = bench_cvcuda_contender(cuda, workload);
#endif
#ifdef HAVE_NPP
    contenders[NPP] = bench_npp_contender(cuda, workload);
#endif
    bench_race(workload->name, contenders, N_CONTENDERS);

    const double floor = contenders[FLOOR].micros;
    bench_table_text(table, "%s", workload->name);
    bench_table_number(table, (double)bench_floor_bytes(workload) / floor / 1e3);
    for (int i = 0; i < CVCUDA; i++)
        bench_table_number(table, contenders[i].micros);
    bench_table_number(table, 100 * floor / contenders[BATCHED].micros);
    for (int i = CVCUDA; i < N_CONTENDERS; i++) {
        bench_table_number(table, contenders[i].micros);
        bench_table_ratio(table, contenders[i].micros / contenders[OURS].micros);
    }
}

static void add_clock_row(BenchTable *table, const BenchCuda *cuda, const BenchWorkload *workload)
{
    BenchContender contenders[] = {
        bench_cuda_ours_by(cuda, workload, BENCH_CUDA_GRAPH),
        bench_cuda_ours_by(cuda, workload, BENCH_CUDA_HOST),
        bench_cuda_ours_by(cuda, workload, BENCH_CUDA_WALL),
    };
    bench_race(workload->name, contenders, G_N_ELEMENTS(contenders));
    bench_table_text(table, "%s", workload->name);
    for (size_t i = 0; i < G_N_ELEMENTS(contenders); i++)
        bench_table_number(table, contenders[i].micros);
}

static double thread_micros(void)
{
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    return 1e6 * (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
           (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec);
}

/* Copies stand for a model. The thread's time is counted in ticks, so it is a mean of many. */
static void add_wait_row(BenchTable *table, const BenchCuda *cuda, int n_copies)
{
    enum {
        N_WAITS = 100
    };
    GppBlock copy = bench_cuda_alloc(cuda, cuda->noise.size, GPP_PURPOSE_DEVICE);
    const double wall = bench_micros(), cpu = thread_micros();
    for (int wait = 0; wait < N_WAITS; wait++) {
        for (int i = 0; i < n_copies; i++)
            CUDA_MUST(cuMemcpyDtoDAsync, copy.handle, cuda->noise.handle, copy.size, cuda->stream);
        GError *error = NULL;
        gpp_backend_finish(cuda->backend, &error);
        bench_require(error);
    }
    bench_table_text(table, "%d × 256 MiB", n_copies);
    bench_table_number(table, (thread_micros() - cpu) / N_WAITS);
    bench_table_number(table, (bench_micros() - wall) / N_WAITS);
    gpp_backend_release(cuda->backend, &copy);
}

void bench_section_cuda_clocks(void)
{
    g_autoptr(BenchCuda) cuda = bench_cuda_open();
    if (!cuda)
        return;
    bench_note("Ours is %s, with one frame a launch. The CPU plans new regions, and queues a frame "
               "while the GPU runs those before it.",
               cuda->backend->name);
    BenchTable *table = bench_table_new(1, "|GPU|CPU|wall");
    for (int i = 0; i < BENCH_N_WORKLOADS; i++)
        if (bench_selects(bench_options.workloads, bench_workloads[i].name))
            add_clock_row(table, cuda, &bench_workloads[i]);
    bench_table_finish(table);

    if (!bench_selects(bench_options.workloads, "waits"))
        return;
    table = bench_table_new(1, "Queuing copies and waiting for them|CPU|wall");
    add_wait_row(table, cuda, 2);
    add_wait_row(table, cuda, 30);
    bench_table_finish(table);
}

void bench_section_cuda(void)
{
    g_autoptr(BenchCuda) cuda = bench_cuda_open();
    if (!cuda)
        return;
    bench_note("Ours is %s. Events time a graph over %d frames; regions are by wall time, planning "
               "included. The floor is the needed bytes at the speed of a copy. NPP's W3 is a box "
               "filter. CV-CUDA draws no borders, and has one scale for all channels.",
               cuda->backend->name, BENCH_CUDA_FRAMES);
    BenchTable *table = bench_table_new(1, "|copy, GB/s|floor|ours, one a launch|ours, batched|% "
                                           "of copy|CV-CUDA|÷ ours|NPP chain|÷ ours");
    for (int i = 0; i < BENCH_N_WORKLOADS; i++)
        if (bench_selects(bench_options.workloads, bench_workloads[i].name))
            add_row(table, cuda, &bench_workloads[i]);
    bench_table_finish(table);
}

static BenchSweepPair enter(const BenchWorkload *workload, void *cuda)
{
    return (BenchSweepPair){
        bench_cuda_floor(cuda, workload),
        bench_cuda_ours(cuda, workload, workload->n_regions ? 1 : BENCH_CUDA_FRAMES)};
}

void bench_section_cuda_formats(void)
{
    g_autoptr(BenchCuda) cuda = bench_cuda_open();
    if (!cuda)
        return;
    bench_note("Ours is %s, with %d frames a launch. Regions are by wall time, a frame at a time.",
               cuda->backend->name, BENCH_CUDA_FRAMES);
    bench_sweep(enter, cuda);
}
