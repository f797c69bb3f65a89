/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What tone mapping and gamut conversion add to the same frame without them, on each back end. */
#include "config.h"

#include "tests/benchmarks/bench.h"
#include "tests/benchmarks/host.h"
#include "tests/benchmarks/table.h"

#ifdef HAVE_CUDA
#include "tests/benchmarks/cuda-rig.h"
#endif
#ifdef HAVE_VULKAN
#include "tests/benchmarks/vulkan-rig.h"
#endif

static const struct {
    const char *name;
    GppTransfer transfer;
    GppPrimaries primaries;
} kinds[] = {
    {"plain"},
    {"pq", GPP_TRANSFER_PQ, GPP_PRIMARIES_BT2020},
    {"hlg", GPP_TRANSFER_HLG, GPP_PRIMARIES_BT2020},
    {"bt2020", GPP_TRANSFER_SDR, GPP_PRIMARIES_BT2020},
};

typedef BenchContender (*Enter)(void *device, const BenchWorkload *workload, int n_frames);

static void add_row(BenchTable *table, BenchWorkload workload, Enter enter, void *device,
                    int n_frames)
{
    BenchWorkload workloads[G_N_ELEMENTS(kinds)];
    BenchContender raced[G_N_ELEMENTS(kinds)];
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        workloads[i] = workload;
        workloads[i].transfer = kinds[i].transfer;
        workloads[i].primaries = kinds[i].primaries;
        raced[i] = enter(device, &workloads[i], n_frames);
        raced[i].name = kinds[i].name;
    }
    bench_race(workload.name, raced, G_N_ELEMENTS(raced));

    bench_table_text(table, "%s", workload.name);
    bench_table_number(table, raced[0].micros);
    for (size_t i = 1; i < G_N_ELEMENTS(raced); i++) {
        bench_table_number(table, raced[i].micros);
        bench_table_ratio(table, raced[i].micros / raced[0].micros);
    }
}

static void add_rows(BenchTable *table, const char *title, Enter enter, void *device, int n_frames)
{
    for (GppFit fit = GPP_FIT_STRETCH; fit <= GPP_FIT_LETTERBOX; fit++) {
        BenchWorkload workload = bench_workloads[BENCH_W2];
        workload.format = "P010_10LE";
        workload.fit = fit;
        g_snprintf(workload.name, sizeof workload.name, "%s, %s", title,
                   fit == GPP_FIT_STRETCH ? "stretch" : "letterbox");
        if (bench_selects(bench_options.workloads, workload.name))
            add_row(table, workload, enter, device, n_frames);
    }
}

static BenchContender enter_cpu(void *backend, const BenchWorkload *workload, int n_frames)
{
    return bench_backend_contender("ours", backend, workload);
}

#ifdef HAVE_CUDA
static BenchContender enter_cuda(void *cuda, const BenchWorkload *workload, int n_frames)
{
    return bench_cuda_ours(cuda, workload, n_frames);
}
#endif

#ifdef HAVE_VULKAN
static BenchContender enter_vulkan(void *memory, const BenchWorkload *workload, int n_frames)
{
    return bench_vulkan_contender("ours", memory, workload, n_frames,
                                  (GppVulkanTuning){.timestamps = true});
}

static void add_vulkan_rows(BenchTable *table)
{
    g_autoptr(GppBackend) vulkan = bench_open_backend(GPP_BACKEND_VULKAN, 0);
    if (!vulkan)
        return;
    BenchVulkanMemory memory =
        bench_vulkan_memory_new(vulkan, GPP_PURPOSE_DEVICE, GPP_PURPOSE_DEVICE);
    add_rows(table, "Vulkan", enter_vulkan, &memory, 1);
    add_rows(table, "Vulkan, 32 at once", enter_vulkan, &memory, 32);
    bench_vulkan_memory_clear(&memory);
}
#endif

void bench_section_tones(void)
{
    bench_note("P010 1920×1080 to 640×640 float32. Random pixels are the worst case for the "
               "curves' lookups.");
    BenchTable *table = bench_table_new(1, "|plain|PQ|÷ plain|HLG|÷ plain|BT.2020|÷ plain");
    g_autoptr(GppBackend) cpu = bench_open_backend(GPP_BACKEND_CPU, 1);
    if (cpu)
        add_rows(table, "One CPU thread", enter_cpu, cpu, 1);
#ifdef HAVE_CUDA
    /* It stays open, because its context holds the GPU's clocks up for Vulkan too. */
    g_autoptr(BenchCuda) cuda = bench_cuda_open();
    if (cuda) {
        add_rows(table, "CUDA", enter_cuda, cuda, 1);
        add_rows(table, "CUDA, 32 at once", enter_cuda, cuda, BENCH_CUDA_FRAMES);
    }
#endif
#ifdef HAVE_VULKAN
    add_vulkan_rows(table);
#endif
    bench_table_finish(table);
}
