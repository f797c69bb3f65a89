/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "lib/memory/cuda/timeline.h"

#include <stdatomic.h>

#include "lib/memory/import.h"

enum {
    /* Enough to keep a GPU busy. Each job holds frames that upstream cannot use meanwhile. */
    MOST_JOBS = 8,
    /* Waking a thread costs more than a launch, so while jobs come this fast it stays awake. */
    SPIN_MICROS = 100,
};

typedef struct Job {
    CUevent done;
    GPtrArray *imports;
} Job;

struct GppCudaTimeline {
    GppBackend *backend;
    CUevent link;
    Job jobs[MOST_JOBS]; /* by number, which counts from 1 */
    _Atomic guint64 added, finished;
    atomic_bool stopping;

    GThread *releaser;
    GMutex lock;
    GCond changed;
    atomic_int sleepers;
};

typedef bool (*Condition)(GppCudaTimeline *timeline);

static bool has_room(GppCudaTimeline *timeline)
{
    return timeline->added - timeline->finished < MOST_JOBS;
}

static bool has_job_or_stops(GppCudaTimeline *timeline)
{
    return timeline->stopping || timeline->added > timeline->finished;
}

/* Returns whether the wait was short. */
static bool wait_until(GppCudaTimeline *timeline, Condition holds, bool spin)
{
    if (holds(timeline))
        return true;
    const gint64 deadline = g_get_monotonic_time() + SPIN_MICROS;
    while (spin && g_get_monotonic_time() < deadline)
        if (holds(timeline))
            return true;

    g_mutex_lock(&timeline->lock);
    timeline->sleepers++;
    while (!holds(timeline))
        g_cond_wait(&timeline->changed, &timeline->lock);
    timeline->sleepers--;
    g_mutex_unlock(&timeline->lock);
    return g_get_monotonic_time() < deadline;
}

static void wake(GppCudaTimeline *timeline)
{
    if (!timeline->sleepers)
        return;
    g_mutex_lock(&timeline->lock);
    g_cond_broadcast(&timeline->changed);
    g_mutex_unlock(&timeline->lock);
}

/* After a failure the GPU runs nothing more, and the next launch reports it. */
static void finish_oldest(GppCudaTimeline *timeline)
{
    Job *job = &timeline->jobs[(timeline->finished + 1) % MOST_JOBS];
    if (gpp_cuda_push(gpp_cuda_context(timeline->backend), NULL)) {
        GPP_CUDA_CALL_OR_LOG(cuEventSynchronize, job->done);
        gpp_cuda_pop();
    }
    g_ptr_array_set_size(job->imports, 0);
    timeline->finished++;
    wake(timeline);
}

static gpointer release_jobs(gpointer data)
{
    GppCudaTimeline *timeline = data;
    for (bool busy = false;;) {
        busy = wait_until(timeline, has_job_or_stops, busy);
        if (timeline->added == timeline->finished)
            return NULL;
        finish_oldest(timeline);
    }
}

static void clear(gpointer data)
{
    GppCudaTimeline *timeline = data;
    const gboolean pushed = gpp_cuda_push(gpp_cuda_context(timeline->backend), NULL);
    for (int i = 0; i < MOST_JOBS; i++) {
        if (timeline->jobs[i].done)
            GPP_CUDA_CALL_OR_LOG(cuEventDestroy, timeline->jobs[i].done);
        g_ptr_array_unref(timeline->jobs[i].imports);
    }
    if (timeline->link)
        GPP_CUDA_CALL_OR_LOG(cuEventDestroy, timeline->link);
    if (pushed)
        gpp_cuda_pop();
    g_cond_clear(&timeline->changed);
    g_mutex_clear(&timeline->lock);
    gpp_backend_unref(timeline->backend);
}

GppCudaTimeline *gpp_cuda_timeline_ref(GppCudaTimeline *timeline)
{
    return g_atomic_rc_box_acquire(timeline);
}

void gpp_cuda_timeline_unref(GppCudaTimeline *timeline)
{
    g_atomic_rc_box_release_full(timeline, clear);
}

static void stop(gpointer data)
{
    GppCudaTimeline *timeline = data;
    timeline->stopping = true;
    wake(timeline);
    if (timeline->releaser)
        g_thread_join(timeline->releaser);
    gpp_cuda_timeline_unref(timeline);
}

static G_DEFINE_QUARK(GstGpuPreprocCudaTimeline, timeline)

GppCudaTimeline *gpp_cuda_timeline_get(GppRouteContext *routes)
{
    GppCudaTimeline *timeline = g_datalist_id_get_data(&routes->state, timeline_quark());
    if (timeline)
        return timeline;

    timeline = g_atomic_rc_box_new0(GppCudaTimeline);
    timeline->backend = gpp_backend_ref(routes->backend);
    for (int i = 0; i < MOST_JOBS; i++)
        timeline->jobs[i].imports = g_ptr_array_new_full(1, (GDestroyNotify)gpp_import_unref);
    g_mutex_init(&timeline->lock);
    g_cond_init(&timeline->changed);
    g_datalist_id_set_data_full(&routes->state, timeline_quark(), timeline, stop);
    return timeline;
}

static gboolean record(CUevent *event, CUstream stream, GError **error)
{
    return (*event || GPP_CUDA_CALL(error, cuEventCreate, event, CU_EVENT_DISABLE_TIMING)) &&
           GPP_CUDA_CALL(error, cuEventRecord, *event, stream);
}

static gboolean link_streams(GppCudaTimeline *timeline, CUstream earlier, CUstream later,
                             GError **error)
{
    if (!gpp_cuda_push(gpp_cuda_context(timeline->backend), error))
        return FALSE;
    const gboolean linked = gpp_cuda.cuStreamQuery(earlier) == CUDA_SUCCESS ||
                            (record(&timeline->link, earlier, error) &&
                             GPP_CUDA_CALL(error, cuStreamWaitEvent, later, timeline->link, 0));
    gpp_cuda_pop();
    return linked;
}

gboolean gpp_cuda_timeline_follow(GppCudaTimeline *timeline, CUstream stream, GError **error)
{
    return link_streams(timeline, stream, gpp_cuda_stream(timeline->backend), error);
}

gboolean gpp_cuda_timeline_run_on(GppCudaTimeline *timeline, CUstream stream, const GppJob *job,
                                  GppReport *report, GError **error)
{
    return link_streams(timeline, gpp_cuda_stream(timeline->backend), stream, error) &&
           gpp_cuda_submit_on(timeline->backend, stream, job, report, NULL, error);
}

static gboolean mark_end(GppCudaTimeline *timeline, Job *job, CUstream stream, GError **error)
{
    if (!gpp_cuda_push(gpp_cuda_context(timeline->backend), error))
        return FALSE;
    const gboolean marked = record(&job->done, stream, error);
    gpp_cuda_pop();
    return marked;
}

guint64 gpp_cuda_timeline_add(GppCudaTimeline *timeline, CUstream stream, const GppExport *export,
                              GError **error)
{
    if (!timeline->releaser)
        timeline->releaser = g_thread_try_new("gpupreproc-cuda", release_jobs, timeline, NULL);
    if (!timeline->releaser)
        g_set_error_literal(error, GPP_ERROR, GPP_ERROR_NO_MEMORY, GPP_NO_THREAD_MESSAGE);
    wait_until(timeline, has_room, true);

    const guint64 number = timeline->added + 1;
    Job *job = &timeline->jobs[number % MOST_JOBS];
    if (!timeline->releaser || !mark_end(timeline, job, stream, error)) {
        gpp_backend_finish(timeline->backend, NULL);
        return 0;
    }
    for (int i = 0; i < export->n_imports; i++)
        g_ptr_array_add(job->imports, gpp_import_ref(export->imports[i]));
    timeline->added = number;
    wake(timeline);
    return number;
}

/* Should a later job take over the event meanwhile, the wait is only longer than it need be. */
gboolean gpp_cuda_timeline_precede(GppCudaTimeline *timeline, guint64 job, CUstream stream,
                                   GError **error)
{
    return timeline->finished >= job ||
           GPP_CUDA_CALL(error, cuStreamWaitEvent, stream, timeline->jobs[job % MOST_JOBS].done, 0);
}
