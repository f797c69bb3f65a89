/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The Vulkan back end without GStreamer: its kernels, its routes over the bus, and its start. */
#include "config.h"

#include <glib/gstdio.h>
#include <math.h>
#include <stdio.h>

#include "tests/benchmarks/bench.h"
#include "tests/benchmarks/host.h"
#include "tests/benchmarks/input.h"
#include "tests/benchmarks/table.h"
#include "tests/benchmarks/vulkan-rig.h"

enum {
    BATCH = 32,
    N_STARTS = 3,
};

typedef void (*AddRow)(BenchTable *table, BenchVulkanMemory *memory, const BenchWorkload *workload);

static void add_race(BenchTable *table, const BenchWorkload *workload, BenchContender *raced,
                     int n_raced)
{
    bench_race(workload->name, raced, n_raced);
    bench_table_text(table, "%s", workload->name);
    for (int i = 0; i < n_raced; i++)
        bench_table_number(table, raced[i].micros);
}

static void add_kernel_row(BenchTable *table, BenchVulkanMemory *memory,
                           const BenchWorkload *workload)
{
    const GppVulkanTuning timed = {.timestamps = true};
    BenchContender raced[] = {
        bench_vulkan_contender("single", memory, workload, 1, timed),
        bench_vulkan_contender("batched", memory, workload, BATCH, timed),
        bench_vulkan_contender("wall", memory, workload, 1, (GppVulkanTuning){0}),
    };
    add_race(table, workload, raced, G_N_ELEMENTS(raced));
}

static BenchContender routed(const char *name, BenchVulkanMemory *memory,
                             const BenchWorkload *workload, GppVulkanAccess read,
                             GppVulkanAccess write)
{
    return bench_vulkan_contender(name, memory, workload, 1, (GppVulkanTuning){read, write});
}

static void add_route_row(BenchTable *table, BenchVulkanMemory *memory,
                          const BenchWorkload *workload)
{
    const GppVulkanAccess direct = GPP_VULKAN_ACCESS_DIRECT, transfer = GPP_VULKAN_ACCESS_TRANSFER;
    g_autoptr(GppBackend) untuned = bench_open_backend(GPP_BACKEND_VULKAN, 0);
    BenchContender raced[] = {
        routed("direct", memory, workload, direct, direct),
        routed("transfer-in", memory, workload, transfer, direct),
        routed("transfer-out", memory, workload, direct, transfer),
        routed("transfer-both", memory, workload, transfer, transfer),
        routed("default", memory, workload, GPP_VULKAN_ACCESS_AUTO, GPP_VULKAN_ACCESS_AUTO),
        bench_backend_contender("pageable", untuned, workload),
    };
    add_race(table, workload, raced, G_N_ELEMENTS(raced));
}

/* The named workloads, and then W1 in the forms that kernels write in other ways. */
static GArray *list_workloads(void)
{
    static const struct {
        const char *name;
        GppLayout layout;
        GppType type;
        int width;
    } forms[] = {
        {"W1 NHWC", GPP_LAYOUT_NHWC, GPP_TYPE_FLOAT32, 960},
        {"W1 float16", GPP_LAYOUT_NCHW, GPP_TYPE_FLOAT16, 960},
        {"W1 uint8", GPP_LAYOUT_NCHW, GPP_TYPE_UINT8, 960},
        {"W1 uint8 959 wide", GPP_LAYOUT_NCHW, GPP_TYPE_UINT8, 959},
    };
    GArray *list = g_array_new(FALSE, FALSE, sizeof(BenchWorkload));
    g_array_append_vals(list, bench_workloads, BENCH_N_WORKLOADS);
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
        BenchWorkload workload = bench_workloads[BENCH_W1];
        g_strlcpy(workload.name, forms[i].name, sizeof workload.name);
        workload.layout = forms[i].layout;
        workload.type = forms[i].type;
        workload.imagenet = forms[i].type != GPP_TYPE_UINT8;
        workload.out_width = forms[i].width;
        g_array_append_val(list, workload);
    }
    return list;
}

static void print_table(BenchVulkanMemory memory, const char *headings, AddRow add_row)
{
    g_autoptr(GArray) workloads = list_workloads();
    BenchTable *table = bench_table_new(1, headings);
    for (guint i = 0; i < workloads->len; i++) {
        const BenchWorkload *workload = &g_array_index(workloads, BenchWorkload, i);
        if (bench_selects(bench_options.workloads, workload->name))
            add_row(table, &memory, workload);
    }
    bench_table_finish(table);
    bench_vulkan_memory_clear(&memory);
}

void bench_time_vulkan_start(void)
{
    bench_noise();
    const double start = bench_micros();
    g_autoptr(GppBackend) backend = bench_open_backend(GPP_BACKEND_VULKAN, 0);
    if (!backend)
        return;
    const double opening = bench_micros() - start;

    const BenchContender first =
        bench_backend_contender("vulkan", backend, &bench_workloads[BENCH_W1]);
    GError *error = NULL;
    double first_job;
    if (first.measure(first.state, &first_job, &error) && first.check(first.state, &error))
        printf("%.0f %.0f\n", opening, first_job);
    bench_require(error);
    first.destroy(first.state);
}

/* The drivers' own shader caches are off, so that they do not hide ours. */
static void start_in_new_process(const char *cache_home, double *opening, double *first_job)
{
    const char *argv[] = {"/proc/self/exe", "--vulkan-start", NULL};
    g_auto(GStrv) environment =
        g_environ_setenv(g_get_environ(), "XDG_CACHE_HOME", cache_home, TRUE);
    environment = g_environ_setenv(environment, "__GL_SHADER_DISK_CACHE", "0", TRUE);
    environment = g_environ_setenv(environment, "MESA_SHADER_CACHE_DISABLE", "true", TRUE);

    g_autofree char *output = NULL;
    GError *error = NULL;
    g_spawn_sync(NULL, (char **)argv, environment, G_SPAWN_DEFAULT, NULL, NULL, &output, NULL, NULL,
                 &error);
    bench_require(error);
    char *rest;
    *opening = g_ascii_strtod(output, &rest);
    *first_job = g_ascii_strtod(rest, NULL);
    if (*first_job <= 0) {
        bench_report_failure("a new process", g_error_new(GPP_ERROR, GPP_ERROR_DEVICE,
                                                          "it timed no start: %s", output));
        *opening = *first_job = NAN;
    }
}

static void remove_pipeline_cache(const char *cache_home)
{
    g_autofree char *folder = g_build_filename(cache_home, PACKAGE, NULL);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        g_remove(path);
    }
    g_rmdir(folder);
}

static void print_starts(void)
{
    GError *error = NULL;
    g_autofree char *cache_home = g_dir_make_tmp(NULL, &error);
    bench_require(error);
    double opening[2][N_STARTS], first_job[2][N_STARTS];
    for (int i = 0; i < N_STARTS; i++) {
        for (int cached = 0; cached < 2; cached++)
            start_in_new_process(cache_home, &opening[cached][i], &first_job[cached][i]);
        remove_pipeline_cache(cache_home);
    }
    g_rmdir(cache_home);

    BenchTable *table = bench_table_new(1, "new process|opening the device, ms|first W1 job, ms");
    for (int cached = 0; cached < 2; cached++) {
        bench_table_text(table, "%s", cached ? "with the pipeline cache" : "without it");
        bench_table_number(table, bench_median(opening[cached], N_STARTS) / 1000);
        bench_table_number(table, bench_median(first_job[cached], N_STARTS) / 1000);
    }
    bench_table_finish(table);
}

void bench_section_vulkan(void)
{
    GppBackend *backend = bench_open_backend(GPP_BACKEND_VULKAN, 0);
    if (!backend)
        return;
    /* NVIDIA's clocks fall between short Vulkan jobs, but not while a CUDA context exists. */
    GppBackend *cuda = gpp_backend_open(GPP_BACKEND_CUDA, &(GppBackendOptions){.device = -1}, NULL);
    if (cuda)
        bench_note("An idle CUDA context holds the GPU's clocks where the CUDA section has them.");
    bench_note("%s, device memory to device memory. The first two columns are between timestamps "
               "around one submission; the last is the caller's time, with planning and the wait.",
               backend->name);
    print_table(bench_vulkan_memory_new(backend, GPP_PURPOSE_DEVICE, GPP_PURPOSE_DEVICE),
                "|1 a submission|32 a submission|1, wall", add_kernel_row);

    bench_note("Host to host. Kernels reach the back end's own host-visible memory directly, or "
               "through a transfer to or from device memory. Pageable memory is staged.");
    print_table(bench_vulkan_memory_new(backend, GPP_PURPOSE_UPLOAD, GPP_PURPOSE_DOWNLOAD),
                "|direct|transfer in|transfer out|transfer both|default|pageable", add_route_row);

    /* A GPU that another process holds starts faster. */
    gpp_backend_unref(backend);
    g_clear_pointer(&cuda, gpp_backend_unref);
    if (bench_selects(bench_options.workloads, "start"))
        print_starts();
}
