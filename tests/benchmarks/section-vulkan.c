/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The Vulkan back end without GStreamer: its kernels, a job's time, routes over the bus, and the
 * start. */
#include "config.h"

#include <glib/gstdio.h>
#include <math.h>
#include <stdio.h>

#include "tests/benchmarks/bench.h"
#include "tests/benchmarks/host.h"
#include "tests/benchmarks/input.h"
#include "tests/benchmarks/sweep.h"
#include "tests/benchmarks/table.h"
#include "tests/benchmarks/vulkan-rig.h"

#ifdef HAVE_CUDA
#include "tests/benchmarks/cuda-rig.h"
#endif

enum {
    N_STARTS = 3
};

/* Vulkan, and CUDA if there is any. NVIDIA's clocks fall between short Vulkan jobs, but not while a
 * CUDA context exists. */
typedef struct Gpus {
    BenchVulkanMemory vulkan, cuda;
    struct BenchCuda *cuda_rig;
} Gpus;

typedef void (*AddRow)(BenchTable *table, Gpus *gpus, const BenchWorkload *workload);

static bool open_gpus(Gpus *gpus, GppPurpose input, GppPurpose output)
{
    GppBackend *vulkan = bench_open_backend(GPP_BACKEND_VULKAN, 0);
    if (!vulkan)
        return false;
    *gpus = (Gpus){bench_vulkan_memory_new(vulkan, input, output)};
#ifdef HAVE_CUDA
    gpus->cuda_rig = bench_cuda_open();
    if (gpus->cuda_rig)
        gpus->cuda = bench_vulkan_memory_new(gpus->cuda_rig->backend, GPP_PURPOSE_DEVICE,
                                             GPP_PURPOSE_DEVICE);
#endif
    bench_note("Ours is %s.", vulkan->name);
    return true;
}

static void close_gpus(Gpus *gpus)
{
    bench_vulkan_memory_clear(&gpus->vulkan);
    gpp_backend_unref(gpus->vulkan.backend);
#ifdef HAVE_CUDA
    if (gpus->cuda_rig) {
        bench_vulkan_memory_clear(&gpus->cuda);
        bench_cuda_close(gpus->cuda_rig);
    }
#endif
}

static void add_race(BenchTable *table, const BenchWorkload *workload, BenchContender *raced,
                     int n_raced)
{
    bench_race(workload->name, raced, n_raced);
    bench_table_text(table, "%s", workload->name);
    for (int i = 0; i < n_raced; i++)
        bench_table_number(table, raced[i].micros);
}

static void add_kernel_row(BenchTable *table, Gpus *gpus, const BenchWorkload *workload)
{
    BenchContender raced[] = {
        bench_vulkan_contender("single", &gpus->vulkan, workload, 1,
                               (GppVulkanTuning){.timestamps = true}),
        bench_vulkan_batched(&gpus->vulkan, workload),
        {0},
    };
#ifdef HAVE_CUDA
    if (gpus->cuda_rig)
        raced[2] = workload->n_regions
                       ? bench_cuda_ours_by(gpus->cuda_rig, workload, BENCH_CUDA_GRAPH)
                       : bench_cuda_ours(gpus->cuda_rig, workload, BENCH_CUDA_FRAMES);
#endif
    raced[2].name = "cuda";
    add_race(table, workload, raced, G_N_ELEMENTS(raced));
    bench_table_ratio(table, raced[1].micros / raced[2].micros);
}

static void add_clock_row(BenchTable *table, Gpus *gpus, const BenchWorkload *workload)
{
    BenchContender raced[] = {
        bench_vulkan_contender_by("host", &gpus->vulkan, workload, BENCH_VULKAN_HOST),
        bench_vulkan_contender_by("stream", &gpus->vulkan, workload, BENCH_VULKAN_STREAM),
        bench_vulkan_contender_by("wall", &gpus->vulkan, workload, BENCH_VULKAN_WAIT),
        gpus->cuda_rig ? bench_vulkan_contender_by("cuda", &gpus->cuda, workload, BENCH_VULKAN_WAIT)
                       : (BenchContender){"cuda"},
    };
    add_race(table, workload, raced, G_N_ELEMENTS(raced));
    bench_table_ratio(table, raced[2].micros / raced[3].micros);
}

static BenchContender routed(const char *name, BenchVulkanMemory *memory,
                             const BenchWorkload *workload, GppVulkanAccess read,
                             GppVulkanAccess write)
{
    return bench_vulkan_contender(name, memory, workload, 1, (GppVulkanTuning){read, write});
}

static void add_route_row(BenchTable *table, Gpus *gpus, const BenchWorkload *workload)
{
    BenchVulkanMemory *memory = &gpus->vulkan;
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

static void print_table(Gpus *gpus, const char *headings, AddRow add_row)
{
    g_autoptr(GArray) workloads = list_workloads();
    BenchTable *table = bench_table_new(1, headings);
    for (guint i = 0; i < workloads->len; i++) {
        const BenchWorkload *workload = &g_array_index(workloads, BenchWorkload, i);
        if (bench_selects(bench_options.workloads, workload->name))
            add_row(table, gpus, workload);
    }
    bench_table_finish(table);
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
    Gpus gpus;
    if (!open_gpus(&gpus, GPP_PURPOSE_DEVICE, GPP_PURPOSE_DEVICE))
        return;
    bench_note("Device memory to device memory, between timestamps around one submission. A batch "
               "has 32 frames, or up to 256 regions. CUDA takes regions a frame at a time.");
    print_table(&gpus, "|1 a submission|batched|CUDA|÷ CUDA", add_kernel_row);
    bench_note("The caller's time for jobs of one frame, planning included.");
    print_table(&gpus, "|CPU|wall, back to back|wall, with a wait|CUDA, with a wait|÷ CUDA",
                add_clock_row);
    close_gpus(&gpus);
}

void bench_section_vulkan_host(void)
{
    Gpus gpus;
    if (!open_gpus(&gpus, GPP_PURPOSE_UPLOAD, GPP_PURPOSE_DOWNLOAD))
        return;
    bench_note("Kernels reach the back end's own host-visible memory directly, or through a "
               "transfer to or from device memory. Pageable memory is staged.");
    print_table(&gpus, "|direct|transfer in|transfer out|transfer both|default|pageable",
                add_route_row);
    /* A GPU that another process holds starts faster. */
    close_gpus(&gpus);
    if (bench_selects(bench_options.workloads, "start"))
        print_starts();
}

static BenchSweepPair enter(const BenchWorkload *workload, void *memory)
{
    return (BenchSweepPair){bench_vulkan_floor(memory, workload),
                            bench_vulkan_batched(memory, workload)};
}

void bench_section_vulkan_formats(void)
{
    Gpus gpus;
    if (!open_gpus(&gpus, GPP_PURPOSE_DEVICE, GPP_PURPOSE_DEVICE))
        return;
    bench_note("Times are between timestamps around a batch. The floor is the needed bytes at the "
               "rate of W1.");
    bench_sweep(enter, &gpus.vulkan);
    close_gpus(&gpus);
}
