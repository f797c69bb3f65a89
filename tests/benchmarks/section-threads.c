/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How the CPU back end scales, and how well it chooses a thread count by itself. */
#include <math.h>

#include "tests/benchmarks/bench.h"
#include "tests/benchmarks/host.h"
#include "tests/benchmarks/table.h"

enum {
    MAX_COUNTS = 12
};

/* The last is 0. */
typedef struct Counts {
    int length;
    char name[MAX_COUNTS][24];
    GppBackend *backend[MAX_COUNTS];
} Counts;

static void add_count(Counts *counts, int n_threads)
{
    const GppBackendOptions options = {.device = -1, .n_threads = n_threads};
    GError *error = NULL;
    g_snprintf(counts->name[counts->length], sizeof counts->name[0], "%d", n_threads);
    counts->backend[counts->length++] = gpp_backend_open(GPP_BACKEND_CPU, &options, &error);
    bench_require(error);
}

static void add_row(BenchTable *table, const Counts *counts, const BenchWorkload *workload)
{
    if (!bench_selects(bench_options.workloads, workload->name))
        return;
    BenchContender contenders[MAX_COUNTS] = {0};
    for (int i = 0; i < counts->length; i++)
        contenders[i] = bench_backend_contender(counts->name[i], counts->backend[i], workload);
    bench_race(workload->name, contenders, counts->length);

    double best = NAN;
    bench_table_text(table, "%s", workload->name);
    for (int i = 0; i < counts->length; i++)
        bench_table_number(table, contenders[i].micros);
    for (int i = 0; i < counts->length - 1; i++)
        best = fmin(best, contenders[i].micros);
    bench_table_ratio(table, contenders[0].micros / best);
    bench_table_ratio(table, contenders[counts->length - 1].micros / best);
}

void bench_section_threads(void)
{
    const int cores = (int)g_get_num_processors();
    Counts counts = {0};
    for (int n = 1; n < cores && counts.length < MAX_COUNTS - 2; n *= 2)
        add_count(&counts, n);
    add_count(&counts, cores);
    add_count(&counts, 0);

    g_autoptr(GString) headings = g_string_new("n-threads");
    for (int i = 0; i < counts.length; i++)
        g_string_append_printf(headings, "|%s", counts.name[i]);
    g_string_append(headings, "|1 ÷ best|0 ÷ best");
    bench_note("Ours is %s.", counts.backend[0]->name);

    BenchTable *table = bench_table_new(1, headings->str);
    for (int i = 0; i < BENCH_N_WORKLOADS; i++)
        add_row(table, &counts, &bench_workloads[i]);
    static const int other_sizes[][2] = {{256, 256}, {640, 480}, {3840, 2160}};
    for (size_t i = 0; i < G_N_ELEMENTS(other_sizes); i++) {
        const BenchWorkload workload =
            bench_workload_at_size(BENCH_W1, other_sizes[i][0], other_sizes[i][1]);
        add_row(table, &counts, &workload);
    }
    bench_table_finish(table);
    for (int i = 0; i < counts.length; i++)
        gpp_backend_unref(counts.backend[i]);
}
