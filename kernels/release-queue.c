/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Uses pthreads rather than GMutex, whose futexes ThreadSanitizer cannot see. */
#include "kernels/release-queue.h"

#include <pthread.h>
#include <stdatomic.h>

enum {
    /* Waking a thread costs more than a launch, so while jobs come this fast neither side sleeps.
     */
    POLLING_MICROSECONDS = 100
};

typedef struct Entry {
    GppFence *fence;
    GPtrArray *items;
} Entry;

struct GppReleaseQueue {
    Entry entries[GPP_MAX_QUEUED_JOBS];
    _Atomic uint64_t n_pushed, n_released;
    _Atomic(GError *) failure; /* the first */
    atomic_bool stopping;

    bool started;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    atomic_int n_sleepers;
};

typedef bool (*Condition)(GppReleaseQueue *queue);

static bool has_room(GppReleaseQueue *queue)
{
    return queue->n_pushed - queue->n_released < GPP_MAX_QUEUED_JOBS;
}

static bool is_empty(GppReleaseQueue *queue)
{
    return queue->n_pushed == queue->n_released;
}

static bool has_job_or_stops(GppReleaseQueue *queue)
{
    return queue->stopping || !is_empty(queue);
}

/* Returns whether the wait was short. */
static bool wait_until(GppReleaseQueue *queue, Condition holds, bool poll)
{
    if (holds(queue))
        return true;
    const gint64 deadline = g_get_monotonic_time() + POLLING_MICROSECONDS;
    while (poll && g_get_monotonic_time() < deadline)
        if (holds(queue))
            return true;

    pthread_mutex_lock(&queue->lock);
    queue->n_sleepers++;
    while (!holds(queue))
        pthread_cond_wait(&queue->changed, &queue->lock);
    queue->n_sleepers--;
    pthread_mutex_unlock(&queue->lock);
    return g_get_monotonic_time() < deadline;
}

static void wake(GppReleaseQueue *queue)
{
    if (!queue->n_sleepers)
        return;
    pthread_mutex_lock(&queue->lock);
    pthread_cond_broadcast(&queue->changed);
    pthread_mutex_unlock(&queue->lock);
}

static void release_entry(GppReleaseQueue *queue, Entry *entry)
{
    GppDevice *device = entry->fence->device;
    /* The last reference to a frame may free memory of the same driver. */
    const gboolean entered = gpp_device_enter(device, NULL);
    GError *error = NULL;
    if (!gpp_fence_wait(entry->fence, queue->failure ? NULL : &error) && error)
        queue->failure = error;
    g_ptr_array_set_size(entry->items, 0);
    if (entered)
        gpp_device_leave(device);
    g_clear_pointer(&entry->fence, gpp_fence_unref);
}

static void *release_entries(void *data)
{
    GppReleaseQueue *queue = data;
    pthread_setname_np(pthread_self(), "gpp-release");
    for (bool busy = false;;) {
        busy = wait_until(queue, has_job_or_stops, busy);
        if (is_empty(queue))
            return NULL;
        release_entry(queue, &queue->entries[queue->n_released % GPP_MAX_QUEUED_JOBS]);
        queue->n_released++;
        wake(queue);
    }
}

GppReleaseQueue *gpp_release_queue_new(GDestroyNotify release)
{
    GppReleaseQueue *queue = g_new0(GppReleaseQueue, 1);
    for (int i = 0; i < GPP_MAX_QUEUED_JOBS; i++)
        queue->entries[i].items = g_ptr_array_new_full(1, release);
    pthread_mutex_init(&queue->lock, NULL);
    pthread_cond_init(&queue->changed, NULL);
    return queue;
}

void gpp_release_queue_free(GppReleaseQueue *queue)
{
    queue->stopping = true;
    wake(queue);
    if (queue->started)
        pthread_join(queue->thread, NULL);
    for (int i = 0; i < GPP_MAX_QUEUED_JOBS; i++)
        g_ptr_array_unref(queue->entries[i].items);
    if (queue->failure)
        g_error_free(queue->failure);
    pthread_cond_destroy(&queue->changed);
    pthread_mutex_destroy(&queue->lock);
    g_free(queue);
}

gboolean gpp_release_queue_drain(GppReleaseQueue *queue, GError **error)
{
    wait_until(queue, is_empty, true);
    if (queue->failure)
        g_propagate_error(error, g_error_copy(queue->failure));
    return !queue->failure;
}

gboolean gpp_release_queue_push(GppReleaseQueue *queue, GppFence *fence, void *const *items,
                                int n_items, GError **error)
{
    wait_until(queue, has_room, true);
    Entry *entry = &queue->entries[queue->n_pushed % GPP_MAX_QUEUED_JOBS];
    entry->fence = gpp_fence_ref(fence);
    for (int i = 0; i < n_items; i++)
        g_ptr_array_add(entry->items, items[i]);

    if (!queue->started)
        queue->started = !pthread_create(&queue->thread, NULL, release_entries, queue);
    if (queue->started) {
        queue->n_pushed++;
        wake(queue);
    } else {
        /* With no thread to be had, the caller waits for the GPU. */
        release_entry(queue, entry);
    }
    return !queue->failure || gpp_release_queue_drain(queue, error);
}
