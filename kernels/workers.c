/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Uses pthreads rather than GMutex, whose futexes ThreadSanitizer cannot see. */
#include "kernels/workers.h"

#include <glib.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <unistd.h>

enum {
    POLLING_MICROSECONDS = 300
};

/* Each has its own condition, so that equal runs take the same threads, on cores that are warm. */
typedef struct Helper {
    GppWorkers *workers;
    pthread_t thread;
    pthread_cond_t wake;
} Helper;

struct GppWorkers {
    int n_started;
    pid_t process; /* in which they run */

    pthread_mutex_t lock;
    pthread_cond_t idle;
    int n_wanted; /* helpers of the current run, until its tasks are all taken */
    int n_busy;
    bool stopping;

    bool more_expected;
    _Atomic gint64 polling_end; /* 0: threads sleep at once */
    atomic_uint n_signals;      /* of any condition, for threads that poll */

    /* Constant while any helper is busy. */
    GppTaskFunc func;
    void *context;
    int n_tasks;

    atomic_int next_task;

    Helper helpers[];
};

static void take_tasks(GppWorkers *workers, int thread)
{
    for (int task; (task = atomic_fetch_add(&workers->next_task, 1)) < workers->n_tasks;)
        workers->func(workers->context, thread, task);
}

static bool is_polling(const GppWorkers *workers)
{
    return workers->polling_end && g_get_monotonic_time() < workers->polling_end;
}

static void lock(GppWorkers *workers)
{
    while (is_polling(workers))
        if (!pthread_mutex_trylock(&workers->lock))
            return;
    pthread_mutex_lock(&workers->lock);
}

/* As pthread_cond_wait(), which may also return early. */
static void await(GppWorkers *workers, pthread_cond_t *condition)
{
    if (!is_polling(workers)) {
        pthread_cond_wait(condition, &workers->lock);
        return;
    }
    const unsigned seen = workers->n_signals;
    pthread_mutex_unlock(&workers->lock);
    /* Only helpers yield: on busy cores the caller would lose a whole time slice. */
    while (workers->n_signals == seen && is_polling(workers))
        if (condition != &workers->idle)
            sched_yield();
    lock(workers);
}

static void *helper_main(void *data)
{
    Helper *helper = data;
    GppWorkers *workers = helper->workers;
    const int thread = 1 + (int)(helper - workers->helpers);
    pthread_setname_np(pthread_self(), "gpupreproc");

    lock(workers);
    while (!workers->stopping) {
        if (thread > workers->n_wanted) {
            await(workers, &helper->wake);
            continue;
        }
        workers->n_busy++;
        pthread_mutex_unlock(&workers->lock);

        take_tasks(workers, thread);

        lock(workers);
        workers->n_wanted = 0;
        if (--workers->n_busy == 0) {
            workers->n_signals++;
            pthread_cond_signal(&workers->idle);
        }
    }
    pthread_mutex_unlock(&workers->lock);
    return NULL;
}

/* A forked child inherits the bookkeeping but not the threads. */
static void forget_parents_helpers(GppWorkers *workers)
{
    const pid_t process = getpid();
    if (workers->process != process)
        *workers = (GppWorkers){.process = process,
                                .lock = PTHREAD_MUTEX_INITIALIZER,
                                .idle = PTHREAD_COND_INITIALIZER,
                                .more_expected = workers->more_expected};
}

/* Returns how many there are, up to `wanted`. */
static int start_helpers(GppWorkers *workers, int wanted)
{
    for (; workers->n_started < wanted; workers->n_started++) {
        Helper *helper = &workers->helpers[workers->n_started];
        *helper = (Helper){workers, .wake = PTHREAD_COND_INITIALIZER};
        if (pthread_create(&helper->thread, NULL, helper_main, helper))
            break;
    }
    return MIN(workers->n_started, wanted);
}

void gpp_workers_run(GppWorkers *workers, int n_threads, int n_tasks, GppTaskFunc func,
                     void *context)
{
    if (MIN(n_threads, n_tasks) <= 1 && !workers->polling_end && !workers->more_expected) {
        for (int task = 0; task < n_tasks; task++)
            func(context, 0, task);
        return;
    }
    forget_parents_helpers(workers);
    const int n_helpers = start_helpers(workers, MIN(n_threads, n_tasks) - 1);
    if (workers->more_expected || workers->polling_end)
        workers->polling_end = g_get_monotonic_time() + POLLING_MICROSECONDS;

    lock(workers);
    workers->func = func;
    workers->context = context;
    workers->n_tasks = n_tasks;
    workers->next_task = 0;
    workers->n_wanted = n_helpers;
    workers->n_signals++;
    pthread_mutex_unlock(&workers->lock);
    for (int i = 0; i < n_helpers; i++)
        pthread_cond_signal(&workers->helpers[i].wake);

    take_tasks(workers, 0);

    /* A helper that has not woken by now is not waited for. */
    lock(workers);
    workers->n_wanted = 0;
    while (workers->n_busy)
        await(workers, &workers->idle);
    if (!workers->more_expected)
        workers->polling_end = 0;
    pthread_mutex_unlock(&workers->lock);
}

void gpp_workers_expect_more(GppWorkers *workers, bool more)
{
    workers->more_expected = more;
}

GppWorkers *gpp_workers_new(int max_threads)
{
    return g_malloc0(sizeof(GppWorkers) + (max_threads - 1) * sizeof(Helper));
}

void gpp_workers_free(GppWorkers *workers)
{
    forget_parents_helpers(workers);
    pthread_mutex_lock(&workers->lock);
    workers->stopping = true;
    pthread_mutex_unlock(&workers->lock);
    for (int i = 0; i < workers->n_started; i++)
        pthread_cond_signal(&workers->helpers[i].wake);
    for (int i = 0; i < workers->n_started; i++) {
        pthread_join(workers->helpers[i].thread, NULL);
        pthread_cond_destroy(&workers->helpers[i].wake);
    }

    pthread_cond_destroy(&workers->idle);
    pthread_mutex_destroy(&workers->lock);
    g_free(workers);
}

int gpp_usable_cores(void)
{
    /* Older GLib counts cores that the affinity mask rules out. */
    cpu_set_t cores;
    if (sched_getaffinity(0, sizeof cores, &cores))
        return (int)g_get_num_processors();
    return CPU_COUNT(&cores);
}
