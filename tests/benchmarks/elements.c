/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/benchmarks/elements.h"

#include "tests/benchmarks/bench.h"

#define PLUGIN_FROM_PROGRAM "../../gst/libgstgpupreproc.so"

bool bench_load_plugin(void)
{
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *folder = g_path_get_dirname(program ? program : ".");
    g_autofree char *path = g_canonicalize_filename(PLUGIN_FROM_PROGRAM, folder);
    GError *error = NULL;
    g_autoptr(GstPlugin) plugin = g_file_test(path, G_FILE_TEST_EXISTS)
                                      ? gst_plugin_load_file(path, &error)
                                      : gst_plugin_load_by_name("gpupreproc");
    if (error)
        bench_report_failure("the plugin", error);
    else if (!plugin)
        bench_note("Skipped: the gpupreproc plugin is not built, nor in GST_PLUGIN_PATH.");
    return plugin != NULL;
}

static GppBackend *open_selected(GppBackendKind kind)
{
    const char *name = gpp_backend_kind_name(kind);
    if (!bench_selects(bench_options.contenders, name))
        return NULL;
    const GppBackendOptions options = {.device = -1, .hardware_only = !bench_options.contenders};
    return bench_open_backend_with(kind, &options);
}

bool bench_elements_open(GppBackend *backends[BENCH_N_BACKENDS])
{
    if (!bench_load_plugin())
        return false;
    g_autoptr(GString) names = g_string_new(NULL);
    for (int kind = 0; kind < BENCH_N_BACKENDS; kind++) {
        backends[kind] = open_selected(kind);
        if (backends[kind])
            g_string_append_printf(names, "%s%s", names->len ? ", " : "", backends[kind]->name);
    }
    if (names->len)
        bench_note("Back ends: %s.", names->str);
    return true;
}

void bench_elements_close(GppBackend *backends[BENCH_N_BACKENDS])
{
    for (int kind = 0; kind < BENCH_N_BACKENDS; kind++)
        g_clear_pointer(&backends[kind], gpp_backend_unref);
}

char *bench_element_launch(const BenchWorkload *workload, const char *backend, int n_streams)
{
    g_autofree char *geometry = bench_workload_geometry_properties(workload);
    g_autofree char *values = bench_workload_value_properties(workload);
    if (workload->video)
        return g_strdup_printf("gpuresize backend=%s %s", backend, geometry);
    if (n_streams)
        return g_strdup_printf("gpubatch backend=%s %s %s", backend, geometry, values);
    if (workload->n_regions)
        return g_strdup_printf("gpupreproc backend=%s %s %s regions=meta batch-size=%d", backend,
                               geometry, values, workload->n_regions);
    return g_strdup_printf("gpupreproc backend=%s %s %s", backend, geometry, values);
}

BenchContender bench_element_contender(BenchPipeline pipeline)
{
    g_autofree char *launch =
        bench_element_launch(pipeline.workload, pipeline.name, pipeline.n_streams);
    pipeline.launch = launch;
    return bench_pipeline_contender(&pipeline);
}

BenchPipeline bench_route(GppBackendKind kind, BenchMemory memory)
{
    const bool on_gpu = memory == BENCH_MEMORY_CUDA;
    return (BenchPipeline){gpp_backend_kind_name(kind), .memory = memory,
                           .output_memory = on_gpu ? "memory:CUDATensor" : NULL,
                           .optional = on_gpu};
}

bool bench_print_routes(const char *headings, void (*add_rows)(BenchTable *, BenchPipeline route))
{
    GppBackend *backends[BENCH_N_BACKENDS];
    if (!bench_elements_open(backends))
        return false;
    g_autofree char *all_headings = g_strconcat("|backend|memory|", headings, NULL);
    BenchTable *table = bench_table_new(3, all_headings);
    for (int kind = 0; kind < BENCH_N_BACKENDS; kind++) {
        if (backends[kind])
            add_rows(table, bench_route(kind, BENCH_MEMORY_POOL));
        if (backends[kind] && kind == GPP_BACKEND_CUDA && bench_has_element("cudaupload"))
            add_rows(table, bench_route(kind, BENCH_MEMORY_CUDA));
    }
    bench_table_finish(table);
    bench_elements_close(backends);
    return true;
}

void bench_add_route_cells(BenchTable *table, const BenchPipeline *route)
{
    bench_table_text(table, "%s", route->workload->name);
    bench_table_text(table, "%s", route->name);
    bench_table_text(table, route->output_memory ? "CUDA to CUDA" : "pool to host");
}
