/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "lib/memory/vulkan/watcher.h"

#include "lib/memory/import.h"
#include "lib/memory/vulkan/loan.h"

enum {
    MOST_JOBS = 4
};

typedef struct Job {
    VkFence fence;
    GPtrArray *imports;
} Job;

struct GppVulkanWatcher {
    GstVulkanQueue *queue;
    GThread *thread;
    Job jobs[MOST_JOBS];

    GMutex lock;
    GCond changed;
    guint64 added, ended;
    GError *failure;
    bool stopping;
};

static gpointer watch(gpointer data)
{
    GppVulkanWatcher *self = data;
    g_mutex_lock(&self->lock);
    while (self->ended < self->added || !self->stopping) {
        if (self->ended == self->added) {
            g_cond_wait(&self->changed, &self->lock);
            continue;
        }
        const Job *job = &self->jobs[self->ended % MOST_JOBS];
        GError *failure = NULL;
        g_mutex_unlock(&self->lock);
        if (!self->failure)
            gpp_gst_vulkan_wait(self->queue->device, job->fence, &failure);
        g_ptr_array_set_size(job->imports, 0);
        g_mutex_lock(&self->lock);
        if (failure)
            self->failure = failure;
        self->ended++;
        g_cond_broadcast(&self->changed);
    }
    g_mutex_unlock(&self->lock);
    return NULL;
}

bool gpp_vulkan_watcher_wait(GppVulkanWatcher *watcher, guint64 job)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&watcher->lock);
    job = MIN(job, watcher->added);
    while (watcher->ended < job)
        g_cond_wait(&watcher->changed, &watcher->lock);
    return !watcher->failure;
}

/* The back end's own fences are not for other threads. One on an empty submission says as much. */
static gboolean signal_when_idle(GstVulkanQueue *queue, VkFence fence, GError **error)
{
    gpp_gstvk.gst_vulkan_queue_submit_lock(queue);
    const gboolean queued = GPP_GST_VULKAN_CALL(error, vkQueueSubmit, queue->queue, 0, NULL, fence);
    gpp_gstvk.gst_vulkan_queue_submit_unlock(queue);
    return queued;
}

guint64 gpp_vulkan_watcher_add(GppVulkanWatcher *watcher, const GppExport *export, GError **error)
{
    const guint64 number = watcher->added + 1;
    const Job *job = &watcher->jobs[watcher->added % MOST_JOBS];
    if (!gpp_vulkan_watcher_wait(watcher, number - MIN(number, MOST_JOBS))) {
        g_propagate_error(error, g_error_copy(watcher->failure));
        return 0;
    }
    if (!signal_when_idle(watcher->queue, job->fence, error))
        return 0;
    for (int i = 0; i < export->n_imports; i++)
        g_ptr_array_add(job->imports, gpp_import_ref(export->imports[i]));

    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&watcher->lock);
    g_cond_broadcast(&watcher->changed);
    return watcher->added = number;
}

static void clear(gpointer data)
{
    GppVulkanWatcher *self = data;
    for (int i = 0; i < MOST_JOBS; i++) {
        gpp_gstvk.vkDestroyFence(self->queue->device->device, self->jobs[i].fence, NULL);
        g_ptr_array_unref(self->jobs[i].imports);
    }
    gst_object_unref(self->queue);
    g_clear_error(&self->failure);
    g_cond_clear(&self->changed);
    g_mutex_clear(&self->lock);
}

GppVulkanWatcher *gpp_vulkan_watcher_ref(GppVulkanWatcher *watcher)
{
    return g_atomic_rc_box_acquire(watcher);
}

void gpp_vulkan_watcher_unref(GppVulkanWatcher *watcher)
{
    g_atomic_rc_box_release_full(watcher, clear);
}

static void stop(gpointer data)
{
    GppVulkanWatcher *self = data;
    g_mutex_lock(&self->lock);
    self->stopping = true;
    g_cond_broadcast(&self->changed);
    g_mutex_unlock(&self->lock);
    g_thread_join(self->thread);
    gpp_vulkan_watcher_unref(self);
}

static gboolean start(GppVulkanWatcher *self, GError **error)
{
    const VkFenceCreateInfo info = {VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    for (int i = 0; i < MOST_JOBS; i++)
        if (!GPP_GST_VULKAN_CALL(error, vkCreateFence, self->queue->device->device, &info, NULL,
                                 &self->jobs[i].fence))
            return FALSE;
    self->thread = g_thread_try_new("gpp-vulkan", watch, self, NULL);
    return self->thread || gpp_fail(error, GPP_ERROR_NO_MEMORY, GPP_NO_THREAD_MESSAGE);
}

GppVulkanWatcher *gpp_vulkan_watcher(GppRouteContext *context, GError **error)
{
    GppVulkanWatcher *self = g_datalist_get_data(&context->state, "vulkan-watcher");
    if (self)
        return self;

    self = g_atomic_rc_box_new0(GppVulkanWatcher);
    self->queue = gst_object_ref(gpp_vulkan_backend_queue(context->backend));
    g_mutex_init(&self->lock);
    g_cond_init(&self->changed);
    for (int i = 0; i < MOST_JOBS; i++)
        self->jobs[i].imports = g_ptr_array_new_with_free_func((GDestroyNotify)gpp_import_unref);
    if (!start(self, error)) {
        gpp_vulkan_watcher_unref(self);
        return NULL;
    }
    g_datalist_set_data_full(&context->state, "vulkan-watcher", self, stop);
    return self;
}
