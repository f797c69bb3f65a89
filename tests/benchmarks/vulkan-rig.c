/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/benchmarks/vulkan-rig.h"

#include <string.h>

#include "tests/benchmarks/bench.h"
#include "tests/benchmarks/check.h"
#include "tests/benchmarks/input.h"
#include "tests/benchmarks/job.h"

typedef struct Rig {
    BenchVulkanMemory *memory;
    BenchJob *job;
    GppVulkanTuning tuning;
    unsigned serial;
} Rig;

/* Device memory is reached only by jobs, so bytes go there and back as a grey picture. */
static void copy_as_picture(GppBackend *backend, GppBlock from, GppBlock to, int rows)
{
    if (from.data && to.data) {
        memcpy(to.data, from.data, (size_t)rows * GPP_MAX_SIDE);
        return;
    }
    const BenchWorkload identity = {
        .format = "GRAY8",
        .width = GPP_MAX_SIDE,
        .height = rows,
        .out_width = GPP_MAX_SIDE,
        .out_height = rows,
        .order = GPP_ORDER_GRAY,
        .type = GPP_TYPE_UINT8,
    };
    g_autoptr(BenchJob) job = bench_job_new(&identity, 1);
    bench_job_set_input(job, 0, from, 0);
    bench_job_set_output(job, to, 0);
    GppReport report;
    GError *error = NULL;
    gpp_vulkan_tune(backend, &(GppVulkanTuning){0});
    if (gpp_backend_run(backend, &job->job, &report, &error))
        gpp_backend_finish(backend, &error);
    bench_require(error);
}

BenchVulkanMemory bench_vulkan_memory_new(GppBackend *backend, GppPurpose input, GppPurpose output)
{
    const size_t size = BENCH_MIN_NOISE_BYTES;
    BenchVulkanMemory memory = {backend};
    GError *error = NULL;
    if (gpp_backend_alloc(backend, size, input, &memory.noise, &error))
        gpp_backend_alloc(backend, size, output, &memory.output, &error);
    bench_require(error);
    copy_as_picture(backend, bench_host_block(bench_noise(), size), memory.noise,
                    size / GPP_MAX_SIDE);
    return memory;
}

void bench_vulkan_memory_clear(BenchVulkanMemory *memory)
{
    gpp_backend_release(memory->backend, &memory->noise);
    gpp_backend_release(memory->backend, &memory->output);
}

static size_t take(size_t *next, size_t size, const GppBlock *block)
{
    const size_t offset = *next + size > block->size ? 0 : *next;
    *next = (offset + size + GPP_BLOCK_ALIGNMENT - 1) / GPP_BLOCK_ALIGNMENT * GPP_BLOCK_ALIGNMENT;
    return offset;
}

static gboolean measure(void *state, double *micros, GError **error)
{
    Rig *rig = state;
    BenchVulkanMemory *memory = rig->memory;
    BenchJob *job = rig->job;
    const size_t output_bytes = job->n_frames * bench_workload_output_bytes(&job->workload);
    for (int i = 0; i < job->n_frames; i++)
        bench_job_set_input(job, i, memory->noise,
                            take(&memory->next_input, job->layout.size, &memory->noise));
    bench_job_set_output(job, memory->output,
                         take(&memory->next_output, output_bytes, &memory->output));
    gpp_vulkan_tune(memory->backend, &rig->tuning);

    GppReport report;
    const double start = bench_micros();
    if (job->workload.n_regions)
        bench_job_plan(job, rig->serial++);
    if (!gpp_backend_run(memory->backend, &job->job, &report, error) ||
        !gpp_backend_finish(memory->backend, error))
        return FALSE;
    *micros = bench_micros() - start;
    if (rig->tuning.timestamps && !gpp_vulkan_device_time(memory->backend, micros, error))
        return FALSE;
    *micros /= job->n_frames;
    return TRUE;
}

static gboolean check(void *state, GError **error)
{
    Rig *rig = state;
    BenchVulkanMemory *memory = rig->memory;
    const BenchWorkload *workload = &rig->job->workload;
    double micros;
    memory->next_input = memory->next_output = 0;
    if (!measure(rig, &micros, error))
        return FALSE;

    const int rows = (int)(bench_workload_output_bytes(workload) / GPP_MAX_SIDE) + 1;
    const size_t size = (size_t)rows * GPP_MAX_SIDE;
    GppBlock output;
    if (!gpp_backend_alloc(memory->backend, size, GPP_PURPOSE_DOWNLOAD, &output, error))
        return FALSE;
    copy_as_picture(memory->backend, memory->output, output, rows);
    const gboolean same = bench_check_exact(workload, 0, bench_noise(), output.data, error);
    gpp_backend_release(memory->backend, &output);
    return same;
}

static void destroy(void *state)
{
    bench_job_free(((Rig *)state)->job);
    g_free(state);
}

BenchContender bench_vulkan_contender(const char *name, BenchVulkanMemory *memory,
                                      const BenchWorkload *workload, int n_frames,
                                      GppVulkanTuning tuning)
{
    if (n_frames * workload->n_regions > GPP_MAX_SLOTS)
        return (BenchContender){name};
    Rig *rig = g_new(Rig, 1);
    *rig = (Rig){memory, bench_job_new(workload, n_frames), tuning};
    return (BenchContender){name, measure, check, destroy, rig};
}
