/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/benchmarks/host.h"

#include "tests/benchmarks/bench.h"
#include "tests/benchmarks/check.h"
#include "tests/benchmarks/input.h"
#include "tests/benchmarks/job.h"

typedef struct Host {
    const BenchLibrary *library;
    void *state;
    BenchWorkload workload;
    size_t frame_bytes;
    uint8_t *output;
    unsigned serial;
    uint8_t *pageable_output;
} Host;

static gboolean measure_host(void *state, double *micros, GError **error)
{
    Host *host = state;
    const uint8_t *frame = bench_next_frame(host->frame_bytes);
    const double start = bench_micros();
    const gboolean ok =
        host->library->process(host->state, ++host->serial, frame, host->output, error);
    *micros = bench_micros() - start;
    return ok;
}

static gboolean check_exact(void *state, GError **error)
{
    const Host *host = state;
    return host->library->process(host->state, 0, bench_noise(), host->output, error) &&
           bench_check_exact(&host->workload, 0, bench_noise(), host->output, error);
}

static gboolean check_close(void *state, GError **error)
{
    const Host *host = state;
    uint8_t *frame = bench_smooth_frame(&host->workload);
    const gboolean ok = host->library->process(host->state, 0, frame, host->output, error) &&
                        bench_check_close(&host->workload, 0, frame, host->output, error);
    bench_free(frame);
    return ok;
}

static void destroy_host(void *state)
{
    Host *host = state;
    host->library->close(host->state);
    bench_free(host->pageable_output);
    g_free(host);
}

static Host *host_new(const BenchLibrary *library, void *state, const BenchWorkload *workload)
{
    Host *host = g_new(Host, 1);
    *host = (Host){library, state, *workload, bench_workload_layout(workload).size,
                   bench_alloc(bench_workload_output_bytes(workload))};
    host->pageable_output = host->output;
    return host;
}

BenchContender bench_library_contender(const BenchLibrary *library, const BenchWorkload *workload)
{
    void *state = library->open(workload);
    if (!state)
        return (BenchContender){library->name};
    return (BenchContender){library->name, measure_host, check_close, destroy_host,
                            host_new(library, state, workload)};
}

typedef struct Ours {
    GppBackend *backend;
    BenchJob *job;
    GppBlock pinned_output; /* a GPU writes no other host memory */
} Ours;

static gboolean process_ours(void *state, unsigned serial, const uint8_t *input, uint8_t *output,
                             GError **error)
{
    const Ours *ours = state;
    BenchJob *job = ours->job;
    if (job->workload.n_regions)
        bench_job_plan(job, serial);
    bench_job_set_input(job, 0, bench_host_block(input, job->layout.size), 0);
    const GppBlock pageable = bench_host_block(output, bench_workload_output_bytes(&job->workload));
    bench_job_set_output(job, ours->pinned_output.data ? ours->pinned_output : pageable, 0);
    GppReport report;
    return gpp_backend_run(ours->backend, &job->job, &report, error);
}

static void close_ours(void *state)
{
    Ours *ours = state;
    bench_job_free(ours->job);
    if (ours->pinned_output.data)
        gpp_backend_release(ours->backend, &ours->pinned_output);
    gpp_backend_unref(ours->backend);
    g_free(ours);
}

BenchContender bench_backend_contender(const char *name, GppBackend *backend,
                                       const BenchWorkload *workload)
{
    static const BenchLibrary library = {.process = process_ours, .close = close_ours};
    Ours *ours = g_new(Ours, 1);
    *ours = (Ours){gpp_backend_ref(backend), bench_job_new(workload, 1)};
    Host *host = host_new(&library, ours, workload);
    if (backend->kind != GPP_BACKEND_CPU) {
        GError *error = NULL;
        gpp_backend_alloc(backend, bench_workload_output_bytes(workload), GPP_PURPOSE_DOWNLOAD,
                          &ours->pinned_output, &error);
        bench_require(error);
        host->output = ours->pinned_output.data;
    }
    return (BenchContender){name, measure_host, check_exact, destroy_host, host};
}
