/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The costs that do not grow with the pixels: of each frame, and of starting. */
#include <math.h>
#include <stdio.h>

#include "tests/benchmarks/bench.h"
#include "tests/benchmarks/elements.h"
#include "tests/benchmarks/host.h"
#include "tests/benchmarks/input.h"
#include "tests/benchmarks/table.h"

enum {
    TINY_SIDE = 16,
    N_STARTS = 3,
};

static void print_frame_costs(GppBackend **backends)
{
    const BenchWorkload tiny = bench_workload_at_size(BENCH_W1, TINY_SIDE, TINY_SIDE);
    BenchTable *table = bench_table_new(1, "16×16 → 8×8|gpupreproc|back end alone|difference");
    for (int kind = 0; kind < BENCH_N_BACKENDS; kind++) {
        if (!backends[kind])
            continue;
        const char *name = gpp_backend_kind_name(kind);
        BenchContender raced[] = {
            bench_element_contender((BenchPipeline){name, .workload = &tiny}),
            bench_backend_contender(name, backends[kind], &tiny),
        };
        bench_race(tiny.name, raced, G_N_ELEMENTS(raced));
        bench_table_text(table, "%s", name);
        bench_table_number(table, raced[0].micros);
        bench_table_number(table, raced[1].micros);
        bench_table_number(table, raced[0].micros - raced[1].micros);
    }
    bench_table_finish(table);
}

void bench_time_first_tensor(const char *backend)
{
    bench_noise();
    const double start = bench_micros();
    if (!bench_load_plugin())
        return;
    const BenchContender element =
        bench_element_contender((BenchPipeline){backend, .workload = &bench_workloads[BENCH_W1]});
    const double micros = bench_micros() - start;
    if (!element.measure)
        return;

    GError *error = NULL;
    if (element.check(element.state, &error))
        printf("%.0f\n", micros);
    else
        bench_report_failure(backend, error);
    element.destroy(element.state);
}

static double first_tensor_in_new_process(const char *backend)
{
    const char *argv[] = {"/proc/self/exe", "--first-tensor", backend, NULL};
    g_autofree char *output = NULL;
    GError *error = NULL;
    if (g_spawn_sync(NULL, (char **)argv, NULL, G_SPAWN_DEFAULT, NULL, NULL, &output, NULL, NULL,
                     &error)) {
        const double micros = g_ascii_strtod(output, NULL);
        if (micros > 0)
            return micros;
        error = g_error_new(GPP_ERROR, GPP_ERROR_DEVICE, "it printed \"%s\"", g_strchomp(output));
    }
    bench_report_failure("a new process", error);
    return NAN;
}

static void add_start_row(BenchTable *table, const char *backend)
{
    double micros[N_STARTS];
    for (int i = 0; i < N_STARTS; i++)
        micros[i] = first_tensor_in_new_process(backend);
    bench_table_text(table, "%s", backend);
    bench_table_number(table, micros[0] / 1000);
    bench_table_number(table, bench_median(micros, N_STARTS) / 1000);
}

void bench_section_overhead(void)
{
    GppBackend *backends[BENCH_N_BACKENDS];
    if (!bench_elements_open(backends))
        return;
    print_frame_costs(backends);

    bool available[BENCH_N_BACKENDS];
    for (int kind = 0; kind < BENCH_N_BACKENDS; kind++)
        available[kind] = backends[kind] != NULL;
    /* A GPU that another process holds starts faster. */
    bench_elements_close(backends);

    bench_note("In a new process, from loading the plugin to the first W1 tensor:");
    BenchTable *table = bench_table_new(1, "backend|first run, ms|median of 3, ms");
    for (int kind = 0; kind < BENCH_N_BACKENDS; kind++)
        if (available[kind])
            add_start_row(table, gpp_backend_kind_name(kind));
    if (bench_selects(bench_options.contenders, "auto"))
        add_start_row(table, "auto");
    bench_table_finish(table);
}
