/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* From host memory to host memory through the CUDA back end, beside the CPU's. */
#include <string.h>
#include <time.h>

#include "tests/benchmarks/bench.h"
#include "tests/benchmarks/check.h"
#include "tests/benchmarks/cuda-rig.h"
#include "tests/benchmarks/host.h"
#include "tests/benchmarks/input.h"
#include "tests/benchmarks/job.h"
#include "tests/benchmarks/table.h"
#include "tests/cuda-call.h"

/* All of these write pinned memory. */
typedef enum Route {
    ROUTE_PAGEABLE,
    ROUTE_PINNED,
    ROUTE_COPIES, /* pinned memory, which the benchmark copies to the GPU and back */
} Route;

typedef struct Host {
    BenchCuda *cuda;
    GppBackend *one_thread, *threads;
    GppBlock pinned_noise;
} Host;

typedef struct Trip {
    const Host *host;
    Route route;
    BenchJob *job;
    GppBlock output, device_input, device_output;
    unsigned serial;
} Trip;

static gboolean run_with_copies(const Trip *trip, size_t offset, GError **error)
{
    const BenchCuda *cuda = trip->host->cuda;
    GppReport report;
    bench_job_set_input(trip->job, 0, trip->device_input, 0);
    bench_job_set_output(trip->job, trip->device_output, 0);
    return GPP_CUDA_CALL(error, cuMemcpyHtoDAsync, trip->device_input.handle,
                         trip->host->pinned_noise.data + offset, trip->device_input.size,
                         cuda->stream) &&
           gpp_backend_run(cuda->backend, &trip->job->job, &report, error) &&
           GPP_CUDA_CALL(error, cuMemcpyDtoHAsync, trip->output.data, trip->device_output.handle,
                         trip->output.size, cuda->stream) &&
           gpp_backend_finish(cuda->backend, error);
}

/* Serial 0 reads the start of the noise. */
static gboolean run_trip(const Trip *trip, GError **error)
{
    BenchJob *job = trip->job;
    const size_t size = job->layout.size;
    const size_t offset = trip->serial % (trip->host->pinned_noise.size / size) * size;
    if (job->workload.n_regions)
        bench_job_plan(job, trip->serial);
    if (trip->route == ROUTE_COPIES)
        return run_with_copies(trip, offset, error);

    const uint8_t *pageable = trip->serial ? bench_next_frame(size) : bench_noise();
    if (trip->route == ROUTE_PAGEABLE)
        bench_job_set_input(job, 0, bench_host_block(pageable, size), 0);
    else
        bench_job_set_input(job, 0, trip->host->pinned_noise, offset);
    bench_job_set_output(job, trip->output, 0);
    GppReport report;
    return gpp_backend_run(trip->host->cuda->backend, &job->job, &report, error);
}

static gboolean measure_trip(void *state, double *micros, GError **error)
{
    Trip *trip = state;
    trip->serial++;
    const double start = bench_micros();
    const gboolean ok = run_trip(trip, error);
    *micros = bench_micros() - start;
    return ok;
}

static gboolean check_trip(void *state, GError **error)
{
    const Trip *trip = state;
    return run_trip(trip, error) &&
           bench_check_exact(&trip->job->workload, 0, bench_noise(), trip->output.data, error);
}

static void destroy_trip(void *state)
{
    Trip *trip = state;
    GppBackend *backend = trip->host->cuda->backend;
    gpp_backend_release(backend, &trip->output);
    gpp_backend_release(backend, &trip->device_input);
    gpp_backend_release(backend, &trip->device_output);
    bench_job_free(trip->job);
    g_free(trip);
}

static BenchContender trip_contender(const char *name, const Host *host, Route route,
                                     const BenchWorkload *workload)
{
    const size_t output_bytes = bench_workload_output_bytes(workload);
    Trip *trip = g_new(Trip, 1);
    *trip = (Trip){
        host,
        route,
        bench_job_new(workload, 1),
        bench_cuda_alloc(host->cuda, output_bytes, GPP_PURPOSE_DOWNLOAD),
        bench_cuda_alloc(host->cuda, bench_workload_layout(workload).size, GPP_PURPOSE_DEVICE),
        bench_cuda_alloc(host->cuda, output_bytes, GPP_PURPOSE_DEVICE),
    };
    return (BenchContender){name, measure_trip, check_trip, destroy_trip, trip};
}

static void add_row(BenchTable *table, const Host *host, const BenchWorkload *workload)
{
    if (!bench_selects(bench_options.workloads, workload->name))
        return;
    BenchContender contenders[] = {
        bench_backend_contender("one-thread", host->one_thread, workload),
        bench_backend_contender("threads", host->threads, workload),
        trip_contender("pageable", host, ROUTE_PAGEABLE, workload),
        trip_contender("pinned", host, ROUTE_PINNED, workload),
        trip_contender("copies", host, ROUTE_COPIES, workload),
    };
    bench_race_for(workload->name, contenders, G_N_ELEMENTS(contenders), 100000);
    bench_table_text(table, "%s", workload->name);
    for (size_t i = 0; i < G_N_ELEMENTS(contenders); i++)
        bench_table_number(table, contenders[i].micros);
}

static void print_table(const Host *host)
{
    static const int shapes[] = {BENCH_W1, BENCH_W2};
    static const int sizes[][2] = {{256, 256}, {640, 480}, {1280, 720}, {3840, 2160}, {7680, 4320}};
    BenchTable *table = bench_table_new(1, "|CPU, one thread|CPU, n-threads=0|"
                                           "pageable → pinned|pinned → pinned|the same by copies");
    for (int i = 0; i < BENCH_N_WORKLOADS; i++)
        add_row(table, host, &bench_workloads[i]);
    for (size_t shape = 0; shape < G_N_ELEMENTS(shapes); shape++) {
        for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
            const BenchWorkload workload =
                bench_workload_at_size(shapes[shape], sizes[i][0], sizes[i][1]);
            add_row(table, host, &workload);
        }
    }
    bench_table_finish(table);
}

/* Only the first use of CUDA in a process pays for it. */
static void print_cold_start(void)
{
    if (gpp_cuda.cuInit)
        return;
    const double start = bench_micros();
    g_autoptr(GppBackend) backend =
        gpp_backend_open(GPP_BACKEND_CUDA, &(GppBackendOptions){.device = -1}, NULL);
    const double opening = bench_micros() - start;
    if (!backend)
        return;

    double first_frame;
    GError *error = NULL;
    const BenchContender ours = bench_backend_contender("", backend, &bench_workloads[BENCH_W1]);
    ours.measure(ours.state, &first_frame, &error);
    ours.destroy(ours.state);
    bench_require(error);
    bench_note("From cold, opening the back end takes %.0f µs, and its first W1 frame %.0f.",
               opening, first_frame);
}

static void keep_gpu_busy(void *unused)
{
    g_usleep(20000);
}

static double thread_micros(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return 1e6 * (double)time.tv_sec + (double)time.tv_nsec / 1e3;
}

static void print_cost_of_waiting(const Host *host)
{
    enum {
        N_WAITS = 20
    };
    const BenchContender trip = trip_contender("", host, ROUTE_PINNED, &bench_workloads[BENCH_W1]);
    GError *error = NULL;
    double waited = 0, micros;
    const double start = thread_micros();
    for (int i = 0; i < N_WAITS && !error; i++) {
        CUDA_MUST(cuLaunchHostFunc, host->cuda->stream, keep_gpu_busy, NULL);
        trip.measure(trip.state, &micros, &error);
        waited += micros;
    }
    const double used = thread_micros() - start;
    trip.destroy(trip.state);
    bench_require(error);
    bench_note("A W1 frame that waits %.0f µs behind other work takes %.0f µs of CPU time.",
               waited / N_WAITS, used / N_WAITS);
}

void bench_section_cuda_host(void)
{
    print_cold_start();
    g_autoptr(BenchCuda) cuda = bench_cuda_open();
    if (!cuda)
        return;
    g_autoptr(GppBackend) one_thread = bench_open_backend(GPP_BACKEND_CPU, 1);
    g_autoptr(GppBackend) threads = bench_open_backend(GPP_BACKEND_CPU, 0);
    const Host host = {cuda, one_thread, threads,
                       bench_cuda_alloc(cuda, BENCH_MIN_NOISE_BYTES, GPP_PURPOSE_UPLOAD)};
    memcpy(host.pinned_noise.data, bench_noise(), host.pinned_noise.size);

    bench_note("Wall time on %s and %s. W1 halves each frame; W2 always gives 640×640.",
               cuda->backend->name, threads->name);
    print_table(&host);
    print_cost_of_waiting(&host);
    gpp_backend_release(cuda->backend, &host.pinned_noise);
}
