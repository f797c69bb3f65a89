/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/elements/postproc-fan-out.h"

#include "gst/elements/timing.h"
#include "lib/log.h"

#define PATIENCE (100 * G_TIME_SPAN_MILLISECOND)
#define MOST_LAG 256
/* How long one push takes before its pad counts as blocked, and not just as slow. */
#define BLOCKED_IN_PREROLL (2 * PATIENCE)
#define BLOCKED (2 * G_TIME_SPAN_SECOND)
#define WARN_AFTER (10 * G_TIME_SPAN_SECOND)

struct GppFanOut {
    GstPad *sink_pad;
    GThreadPool *pool;
    GMutex lock; /* also for each pad's `tasks` and `blocked_for` */
    GCond task_done;
    guint n_tasks;
    guint lag; /* the tasks that a pad may have left when the next batch starts */
    bool is_live;
};

typedef struct Task {
    GQueue items;
    GppPadWork work;
    bool prerolls;
} Task;

static void do_task(GppFanOut *self, GppPostprocPad *pad, Task *task)
{
    const GppPadWork *work = &task->work;
    gpp_postproc_pad_push_items(pad, self->sink_pad, &task->items);
    if (GST_CLOCK_TIME_IS_VALID(work->batch_start))
        gpp_postproc_pad_end_batch(pad, self->sink_pad, work->batch_start, work->batch_end);
    if (work->eos)
        gpp_postproc_pad_end(pad, self->sink_pad, work->eos);
    if (task->prerolls)
        gpp_postproc_pad_preroll(pad, self->sink_pad);
}

static void run_pad(gpointer data, gpointer fan_out)
{
    GppFanOut *self = fan_out;
    g_autoptr(GppPostprocPad) pad = data;
    g_mutex_lock(&self->lock);
    for (Task *task; (task = g_queue_peek_head(&pad->tasks));) {
        g_mutex_unlock(&self->lock);
        do_task(self, pad, task);
        g_mutex_lock(&self->lock);
        g_free(g_queue_pop_head(&pad->tasks));
        pad->blocked_for = 0;
        self->n_tasks--;
        g_cond_broadcast(&self->task_done);
    }
    g_mutex_unlock(&self->lock);
}

/* With the lock held, as the next four are. */
static void add_task(GppFanOut *self, GppPostprocPad *pad, Task task)
{
    g_queue_push_tail(&pad->tasks, g_memdup2(&task, sizeof task));
    self->n_tasks++;
    if (pad->tasks.length == 1)
        g_thread_pool_push(self->pool, gst_object_ref(pad), NULL);
}

static GppPostprocPad *find_lagging(const GPtrArray *pads, guint lag)
{
    for (guint i = 0; i < pads->len; i++)
        if (((GppPostprocPad *)pads->pdata[i])->tasks.length > lag)
            return pads->pdata[i];
    return NULL;
}

static GppPostprocPad *find_idle(const GPtrArray *pads)
{
    for (guint i = 0; i < pads->len; i++) {
        GppPostprocPad *pad = pads->pdata[i];
        if (!pad->tasks.length && pad->flow == GST_FLOW_OK && !GST_PAD_IS_EOS(pad))
            return pad;
    }
    return NULL;
}

/* The sink that blocks may wait for one whose camera has sent nothing this time. */
static void preroll_idle_pads(GppFanOut *self, const GPtrArray *pads)
{
    for (guint i = 0; i < pads->len; i++)
        if (!((GppPostprocPad *)pads->pdata[i])->tasks.length)
            add_task(self, pads->pdata[i], (Task){.work = {GST_CLOCK_TIME_NONE}, .prerolls = true});
}

static void relieve(GppFanOut *self, GppPostprocPad *blocked, const GppPostprocPad *idle,
                    bool prerolling)
{
    const GTimeSpan blocked_for = blocked->blocked_for += PATIENCE;
    if (blocked_for < (prerolling ? BLOCKED_IN_PREROLL : BLOCKED))
        return;
    g_mutex_unlock(&self->lock);
    self->is_live = gpp_peer_is_live(self->sink_pad);
    if (self->lag < MOST_LAG && (prerolling || !self->is_live))
        self->lag = MAX(2 * self->lag, 1);
    else if (blocked_for == WARN_AFTER)
        GST_ELEMENT_WARNING(GST_PAD_PARENT(self->sink_pad), STREAM, FAILED,
                            ("%s takes no frames, and holds up all cameras. If it waits for later "
                             "frames of %s, put a queue on it that is long enough, or leaky",
                             GST_OBJECT_NAME(blocked), GST_OBJECT_NAME(idle)),
                            (NULL));
    g_mutex_lock(&self->lock);
}

static bool is_playing(GstElement *element)
{
    GstState state = GST_STATE_NULL;
    gst_element_get_state(element, &state, NULL, 0);
    return state == GST_STATE_PLAYING;
}

void gpp_fan_out_push(GppFanOut *self, const GPtrArray *pads, const GppPadWork *work)
{
    GstElement *element = GST_PAD_PARENT(self->sink_pad);
    if (self->lag && self->is_live && !gpp_pipeline_is_prerolling(element))
        self->lag = 0;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    for (guint i = 0; i < pads->len; i++) {
        GppPostprocPad *pad = pads->pdata[i];
        Task task = {pad->waiting, *work};
        g_queue_init(&pad->waiting);
        if (pads->len == 1 && !pad->tasks.length) {
            g_clear_pointer(&locker, g_mutex_locker_free);
            do_task(self, pad, &task);
            return;
        }
        if (task.items.length || GST_CLOCK_TIME_IS_VALID(work->batch_start) || work->eos)
            add_task(self, pad, task);
    }

    bool has_prerolled = false;
    while (find_lagging(pads, work->eos ? 0 : self->lag)) {
        if (g_cond_wait_until(&self->task_done, &self->lock, g_get_monotonic_time() + PATIENCE))
            continue;
        GppPostprocPad *blocked = find_lagging(pads, self->lag), *idle = find_idle(pads);
        const bool prerolling = gpp_pipeline_is_prerolling(element);
        if (blocked && prerolling && !has_prerolled) {
            preroll_idle_pads(self, pads);
            has_prerolled = true;
        }
        if (blocked && idle && (prerolling || is_playing(element)))
            relieve(self, blocked, idle, prerolling);
    }
}

/* A serialized query would overtake the frames of a pad that lags, and then wait for a push that
 * needs the next batch. Upstream can do without the answer. */
static GstPadProbeReturn refuse_if_lagging(GstPad *base, GstPadProbeInfo *info, gpointer fan_out)
{
    GppFanOut *self = fan_out;
    const GppPostprocPad *pad = GPP_POSTPROC_PAD(base);
    if (!GST_QUERY_IS_SERIALIZED(info->data))
        return GST_PAD_PROBE_OK;
    const gint64 deadline = g_get_monotonic_time() + PATIENCE;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    while (pad->tasks.length)
        if (!g_cond_wait_until(&self->task_done, &self->lock, deadline))
            return GST_PAD_PROBE_DROP;
    return GST_PAD_PROBE_OK;
}

void gpp_fan_out_add_pad(GppFanOut *self, GppPostprocPad *pad)
{
    gst_pad_add_probe(GST_PAD(pad), GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM | GST_PAD_PROBE_TYPE_PUSH,
                      refuse_if_lagging, self, NULL);
}

void gpp_fan_out_reset(GppFanOut *self)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    while (self->n_tasks)
        g_cond_wait(&self->task_done, &self->lock);
    self->lag = 0;
}

GppFanOut *gpp_fan_out_new(GstPad *sink_pad)
{
    GppFanOut *self = g_new0(GppFanOut, 1);
    self->sink_pad = sink_pad;
    self->pool = g_thread_pool_new(run_pad, self, -1, FALSE, NULL);
    g_mutex_init(&self->lock);
    g_cond_init(&self->task_done);
    return self;
}

void gpp_fan_out_free(GppFanOut *self)
{
    g_thread_pool_free(self->pool, FALSE, TRUE);
    g_mutex_clear(&self->lock);
    g_cond_clear(&self->task_done);
    g_free(self);
}
