/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/benchmarks/vulkan-rig.h"

#include <string.h>

#include "tests/benchmarks/bench.h"
#include "tests/benchmarks/check.h"
#include "tests/benchmarks/floor.h"
#include "tests/benchmarks/input.h"
#include "tests/benchmarks/job.h"

enum {
    MOST_FRAMES = 32, /* in a submission, or in a stream of them */
};

typedef struct Rig {
    BenchVulkanMemory *memory;
    BenchJob *job;
    GppVulkanTuning tuning;
    BenchVulkanClock clock;
    unsigned serial;
} Rig;

static void tune(GppBackend *backend, const GppVulkanTuning *tuning)
{
    if (backend->kind == GPP_BACKEND_VULKAN)
        gpp_vulkan_tune(backend, tuning);
}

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
    tune(backend, &(GppVulkanTuning){0});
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

static gboolean queue_job(Rig *rig, GError **error)
{
    BenchVulkanMemory *memory = rig->memory;
    BenchJob *job = rig->job;
    const size_t output_bytes = job->n_frames * bench_workload_output_bytes(&job->workload);
    for (int i = 0; i < job->n_frames; i++)
        bench_job_set_input(job, i, memory->noise,
                            take(&memory->next_input, job->layout.size, &memory->noise));
    bench_job_set_output(job, memory->output,
                         take(&memory->next_output, output_bytes, &memory->output));
    if (job->workload.n_regions)
        bench_job_plan(job, rig->serial++);
    return gpp_backend_run(memory->backend, &job->job, &(GppReport){0}, error);
}

static gboolean measure(void *state, double *micros, GError **error)
{
    Rig *rig = state;
    GppBackend *backend = rig->memory->backend;
    const int n_jobs = rig->clock == BENCH_VULKAN_STREAM ? MOST_FRAMES : 1;
    tune(backend, &rig->tuning);

    const double start = bench_micros();
    for (int i = 0; i < n_jobs; i++)
        if (!queue_job(rig, error))
            return FALSE;
    const double queued = bench_micros();
    if (!gpp_backend_finish(backend, error))
        return FALSE;
    *micros = (rig->clock == BENCH_VULKAN_HOST ? queued : bench_micros()) - start;
    if (rig->tuning.timestamps && !gpp_vulkan_device_time(backend, micros, error))
        return FALSE;
    *micros /= n_jobs * rig->job->n_frames;
    return TRUE;
}

static gboolean check(void *state, GError **error)
{
    Rig *rig = state;
    BenchVulkanMemory *memory = rig->memory;
    const BenchWorkload *workload = &rig->job->workload;
    memory->next_input = memory->next_output = 0;
    tune(memory->backend, &rig->tuning);
    if (!queue_job(rig, error))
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

BenchContender bench_vulkan_batched(BenchVulkanMemory *memory, const BenchWorkload *workload)
{
    const size_t fitting = memory->output.size / bench_workload_output_bytes(workload);
    const int n_frames =
        MIN((int)MIN(fitting, MOST_FRAMES), GPP_MAX_SLOTS / MAX(workload->n_regions, 1));
    return bench_vulkan_contender("batched", memory, workload, n_frames,
                                  (GppVulkanTuning){.timestamps = true});
}

BenchContender bench_vulkan_contender_by(const char *name, BenchVulkanMemory *memory,
                                         const BenchWorkload *workload, BenchVulkanClock clock)
{
    const BenchContender contender =
        bench_vulkan_contender(name, memory, workload, 1, (GppVulkanTuning){0});
    ((Rig *)contender.state)->clock = clock;
    return contender;
}

typedef struct Floor {
    BenchContender fastest;
    double share; /* of its bytes */
} Floor;

static gboolean measure_floor(void *state, double *micros, GError **error)
{
    const Floor *floor = state;
    if (!floor->fastest.measure(floor->fastest.state, micros, error))
        return FALSE;
    *micros *= floor->share;
    return TRUE;
}

static void destroy_floor(void *state)
{
    destroy(((Floor *)state)->fastest.state);
    g_free(state);
}

BenchContender bench_vulkan_floor(BenchVulkanMemory *memory, const BenchWorkload *workload)
{
    const BenchWorkload *fastest = &bench_workloads[BENCH_W1];
    Floor *floor = g_new(Floor, 1);
    *floor = (Floor){bench_vulkan_batched(memory, fastest),
                     (double)bench_floor_bytes(workload) / (double)bench_floor_bytes(fastest)};
    return (BenchContender){"floor", measure_floor, NULL, destroy_floor, floor};
}
