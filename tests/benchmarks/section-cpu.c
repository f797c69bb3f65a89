/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The named workloads on one CPU thread, beside the floor and the peers. */
#include "config.h"

#include <gmodule.h>

#include "tests/benchmarks/bench.h"
#include "tests/benchmarks/floor.h"
#include "tests/benchmarks/host.h"
#include "tests/benchmarks/pipeline.h"
#include "tests/benchmarks/table.h"

#define SCALER "videoconvertscale"

static const BenchLibrary *const libraries[] = {
#ifdef HAVE_LIBYUV
    &bench_libyuv,
#endif
#ifdef HAVE_OPENCV
    &bench_opencv,
#endif
#ifdef HAVE_ZIMG
    &bench_zimg,
#endif
    NULL,
};

enum {
    FLOOR,
    OURS,
    STOCK,
    FIRST_LIBRARY,
    N_CONTENDERS = FIRST_LIBRARY + G_N_ELEMENTS(libraries) - 1,
};

static BenchContender stock_contender(const BenchWorkload *workload)
{
    if (!bench_workload_is_plain(workload) || workload->n_regions)
        return (BenchContender){SCALER};
    const bool fused = bench_has_element(SCALER);
    g_autofree char *launch = g_strdup_printf(
        "%s method=%s add-borders=false n-threads=1%s", fused ? SCALER : "videoscale",
        workload->antialias ? "bilinear2" : "bilinear", fused ? "" : " ! videoconvert n-threads=1");
    const BenchWorkload video = bench_workload_as_video(workload);
    return bench_pipeline_contender(
        &(BenchPipeline){SCALER, launch, &video, .approximate = true, .optional = true});
}

static bool gstreamer_has_orc(void)
{
    GModule *process = g_module_open(NULL, 0);
    void *symbol;
    const bool found = g_module_symbol(process, "orc_init", &symbol);
    g_module_close(process);
    return found;
}

static BenchTable *start_table(const GppBackend *backend)
{
    bench_note("Ours is %s. %s writes 8-bit video, without borders.", backend->name,
               bench_has_element(SCALER) ? SCALER : "videoscale ! videoconvert");
    if (!gstreamer_has_orc())
        bench_note("This GStreamer was built without ORC, so its scaler is no fair baseline.");
    g_autoptr(GString) headings = g_string_new("|floor|ours|÷ floor|" SCALER "|÷ ours");
    for (const BenchLibrary *const *library = libraries; *library; library++)
        g_string_append_printf(headings, "|%s %s|÷ ours", (*library)->name, (*library)->version());
    return bench_table_new(1, headings->str);
}

static void add_row(BenchTable *table, GppBackend *backend, const BenchWorkload *workload)
{
    BenchContender contenders[N_CONTENDERS] = {
        [FLOOR] = bench_floor_contender(workload),
        [OURS] = bench_backend_contender("ours", backend, workload),
        [STOCK] = stock_contender(workload),
    };
    for (int i = FIRST_LIBRARY; i < N_CONTENDERS; i++)
        contenders[i] = bench_library_contender(libraries[i - FIRST_LIBRARY], workload);
    bench_race(workload->name, contenders, N_CONTENDERS);

    const double ours = contenders[OURS].micros;
    bench_table_text(table, "%s", workload->name);
    bench_table_number(table, contenders[FLOOR].micros);
    bench_table_number(table, ours);
    bench_table_ratio(table, ours / contenders[FLOOR].micros);
    for (int i = STOCK; i < N_CONTENDERS; i++) {
        bench_table_number(table, contenders[i].micros);
        bench_table_ratio(table, contenders[i].micros / ours);
    }
}

void bench_section_cpu(void)
{
    g_autoptr(GppBackend) backend = bench_open_backend(GPP_BACKEND_CPU, 1);
    if (!backend)
        return;
    BenchTable *table = start_table(backend);
    for (int i = 0; i < BENCH_N_WORKLOADS; i++)
        if (bench_selects(bench_options.workloads, bench_workloads[i].name))
            add_row(table, backend, &bench_workloads[i]);
    bench_table_finish(table);
}
