/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/benchmarks/cuda-rig.h"

#include "tests/benchmarks/bench.h"
#include "tests/benchmarks/check.h"
#include "tests/benchmarks/floor.h"
#include "tests/benchmarks/input.h"
#include "tests/benchmarks/job.h"
#include "tests/cuda-call.h"

enum {
    /* Passes over the frames in one graph, which spread the cost of starting it. */
    GRAPH_PASSES = 4
};

GppBlock bench_cuda_alloc(const BenchCuda *cuda, size_t size, GppPurpose purpose)
{
    GppBlock block;
    GError *error = NULL;
    gpp_backend_alloc(cuda->backend, size, purpose, &block, &error);
    bench_require(error);
    return block;
}

static void upload(const BenchCuda *cuda, GppBlock block, const uint8_t *data)
{
    CUDA_MUST(cuMemcpyHtoDAsync, block.handle, data, block.size, cuda->stream);
    CUDA_MUST(cuStreamSynchronize, cuda->stream);
}

BenchCuda *bench_cuda_open(void)
{
    GppBackend *backend = bench_open_backend(GPP_BACKEND_CUDA, 0);
    if (!backend)
        return NULL;
    BenchCuda *cuda = g_new(BenchCuda, 1);
    *cuda = (BenchCuda){backend, gpp_cuda_stream(backend)};
    CUDA_MUST(cuCtxPushCurrent, gpp_cuda_context(backend));
    CUDA_MUST(cuEventCreate, &cuda->start, CU_EVENT_DEFAULT);
    CUDA_MUST(cuEventCreate, &cuda->stop, CU_EVENT_DEFAULT);
    cuda->noise = bench_cuda_alloc(cuda, BENCH_MIN_NOISE_BYTES, GPP_PURPOSE_DEVICE);
    upload(cuda, cuda->noise, bench_noise());
    return cuda;
}

void bench_cuda_close(BenchCuda *cuda)
{
    CUDA_MUST(cuEventDestroy, cuda->start);
    CUDA_MUST(cuEventDestroy, cuda->stop);
    gpp_backend_release(cuda->backend, &cuda->noise);
    CUDA_MUST(cuCtxPopCurrent, &(CUcontext){NULL});
    gpp_backend_unref(cuda->backend);
    g_free(cuda);
}

static double micros_since_start(const BenchCuda *cuda)
{
    float millis;
    CUDA_MUST(cuEventRecord, cuda->stop, cuda->stream);
    CUDA_MUST(cuEventSynchronize, cuda->stop);
    CUDA_MUST(cuEventElapsedTime, &millis, cuda->start, cuda->stop);
    return millis * 1e3;
}

typedef struct Timed {
    const BenchCuda *cuda;
    BenchWorkload workload;
    BenchCudaWork work;
    BenchCudaFrames frames;
    BenchCudaClock clock;
    CUgraphExec graph;
} Timed;

static gboolean capture_graph(Timed *timed, GError **error)
{
    const BenchCudaWork *work = &timed->work;
    if (!work->queue(work->state, &timed->frames, error))
        return FALSE;

    CUgraph graph;
    gboolean queued = TRUE;
    CUDA_MUST(cuStreamBeginCapture, timed->cuda->stream, CU_STREAM_CAPTURE_MODE_RELAXED);
    for (int pass = 0; queued && pass < GRAPH_PASSES; pass++)
        queued = work->queue(work->state, &timed->frames, error);
    CUDA_MUST(cuStreamEndCapture, timed->cuda->stream, &graph);
    CUDA_MUST(cuGraphInstantiateWithFlags, &timed->graph, graph, 0);
    CUDA_MUST(cuGraphDestroy, graph);
    return queued;
}

/* The back end has one list of slots on the GPU, which another contender may have replaced since
 * the capture. So each replay follows a pass outside the graph. */
static gboolean measure_graph(void *state, double *micros, GError **error)
{
    Timed *timed = state;
    if ((!timed->graph && !capture_graph(timed, error)) ||
        !timed->work.queue(timed->work.state, &timed->frames, error))
        return FALSE;
    CUDA_MUST(cuEventRecord, timed->cuda->start, timed->cuda->stream);
    CUDA_MUST(cuGraphLaunch, timed->graph, timed->cuda->stream);
    *micros = micros_since_start(timed->cuda) / (GRAPH_PASSES * timed->frames.count);
    return TRUE;
}

static gboolean measure_wall(void *state, double *micros, GError **error)
{
    Timed *timed = state;
    timed->frames.serial += timed->frames.count;
    const double start = bench_micros();
    const gboolean queued = timed->work.queue(timed->work.state, &timed->frames, error);
    const double all_queued = bench_micros();
    CUDA_MUST(cuStreamSynchronize, timed->cuda->stream);
    const double end = timed->clock == BENCH_CUDA_HOST ? all_queued : bench_micros();
    *micros = (end - start) / timed->frames.count;
    return queued;
}

/* Runs all the frames from one input, and checks the last. */
static gboolean check_output(void *state, GError **error)
{
    const Timed *timed = state;
    const BenchCuda *cuda = timed->cuda;
    const BenchWorkload *workload = &timed->workload;
    uint8_t *smooth = timed->work.approximate ? bench_smooth_frame(workload) : NULL;
    const uint8_t *input = smooth ? smooth : bench_noise();

    BenchCudaFrames frames = timed->frames;
    frames.input = bench_cuda_alloc(cuda, bench_workload_layout(workload).size, GPP_PURPOSE_DEVICE);
    frames.n_inputs = 1;
    upload(cuda, frames.input, input);
    const gboolean queued = timed->work.queue(timed->work.state, &frames, error);

    const size_t size = bench_workload_output_bytes(workload), last = frames.count - 1;
    g_autofree uint8_t *output = g_malloc(size);
    CUDA_MUST(cuMemcpyDtoHAsync, output, frames.output.handle + last * size, size, cuda->stream);
    CUDA_MUST(cuStreamSynchronize, cuda->stream);
    const gboolean right = queued && (smooth ? bench_check_close : bench_check_exact)(
                                         workload, frames.serial + last, input, output, error);
    gpp_backend_release(cuda->backend, &frames.input);
    g_clear_pointer(&smooth, bench_free);
    return right;
}

static void destroy_timed(void *state)
{
    Timed *timed = state;
    if (timed->graph)
        CUDA_MUST(cuGraphExecDestroy, timed->graph);
    timed->work.destroy(timed->work.state);
    gpp_backend_release(timed->cuda->backend, &timed->frames.output);
    g_free(timed);
}

BenchContender bench_cuda_contender(const BenchCuda *cuda, const BenchWorkload *workload,
                                    BenchCudaWork work, BenchCudaClock clock)
{
    const size_t output_bytes = BENCH_CUDA_FRAMES * bench_workload_output_bytes(workload);
    const BenchCudaFrames frames = {
        .input = cuda->noise,
        .output = bench_cuda_alloc(cuda, output_bytes, GPP_PURPOSE_DEVICE),
        .n_inputs = (int)(cuda->noise.size / bench_workload_layout(workload).size),
        .count = BENCH_CUDA_FRAMES,
    };
    Timed *timed = g_new(Timed, 1);
    *timed = (Timed){cuda, *workload, work, frames, clock};
    return (BenchContender){work.name, clock == BENCH_CUDA_GRAPH ? measure_graph : measure_wall,
                            check_output, destroy_timed, timed};
}

typedef struct Ours {
    GppBackend *backend;
    BenchJob *job;
} Ours;

static gboolean queue_ours(void *state, const BenchCudaFrames *frames, GError **error)
{
    const Ours *ours = state;
    BenchJob *job = ours->job;
    for (int first = 0; first < frames->count; first += job->n_frames) {
        if (job->workload.n_regions)
            bench_job_plan(job, frames->serial + first);
        for (int i = 0; i < job->n_frames; i++)
            bench_job_set_input(job, i, frames->input,
                                (first + i) % frames->n_inputs * job->layout.size);
        bench_job_set_output(job, frames->output,
                             first * bench_workload_output_bytes(&job->workload));
        GppReport report;
        if (!gpp_backend_run(ours->backend, &job->job, &report, error))
            return FALSE;
    }
    return TRUE;
}

static void destroy_ours(void *state)
{
    bench_job_free(((Ours *)state)->job);
    g_free(state);
}

static BenchCudaWork our_work(const BenchCuda *cuda, const char *name,
                              const BenchWorkload *workload, int frames_per_launch)
{
    Ours *ours = g_new(Ours, 1);
    *ours = (Ours){cuda->backend, bench_job_new(workload, frames_per_launch)};
    return (BenchCudaWork){name, false, queue_ours, destroy_ours, ours};
}

BenchContender bench_cuda_ours(const BenchCuda *cuda, const BenchWorkload *workload,
                               int frames_per_launch)
{
    const char *name = frames_per_launch > 1 ? "batched" : "ours";
    return bench_cuda_contender(cuda, workload, our_work(cuda, name, workload, frames_per_launch),
                                bench_cuda_clock(workload));
}

BenchContender bench_cuda_ours_by(const BenchCuda *cuda, const BenchWorkload *workload,
                                  BenchCudaClock clock)
{
    static const char *const names[] = {"gpu", "wall", "host"};
    return bench_cuda_contender(cuda, workload, our_work(cuda, names[clock], workload, 1), clock);
}

typedef struct Floor {
    const BenchCuda *cuda;
    GppBlock copy;
    size_t bytes;
} Floor;

static gboolean measure_floor(void *state, double *micros, GError **error)
{
    const Floor *floor = state;
    const BenchCuda *cuda = floor->cuda;
    /* The first copy keeps the GPU busy while the others are queued. */
    for (int pass = 0; pass <= GRAPH_PASSES; pass++) {
        CUDA_MUST(cuMemcpyDtoDAsync, floor->copy.handle, cuda->noise.handle, cuda->noise.size,
                  cuda->stream);
        if (!pass)
            CUDA_MUST(cuEventRecord, cuda->start, cuda->stream);
    }
    const double bytes_moved = 2.0 * GRAPH_PASSES * (double)cuda->noise.size;
    *micros = micros_since_start(cuda) * (double)floor->bytes / bytes_moved;
    return TRUE;
}

static void destroy_floor(void *state)
{
    Floor *floor = state;
    gpp_backend_release(floor->cuda->backend, &floor->copy);
    g_free(floor);
}

BenchContender bench_cuda_floor(const BenchCuda *cuda, const BenchWorkload *workload)
{
    Floor *floor = g_new(Floor, 1);
    *floor = (Floor){cuda, bench_cuda_alloc(cuda, cuda->noise.size, GPP_PURPOSE_DEVICE),
                     bench_floor_bytes(workload)};
    return (BenchContender){"floor", measure_floor, NULL, destroy_floor, floor};
}
