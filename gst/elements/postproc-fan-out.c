/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/elements/postproc-fan-out.h"

#include "gst/elements/timing.h"

#define PATIENCE (100 * G_TIME_SPAN_MILLISECOND)

typedef struct Round {
    const GppPadWork *work;
    GMutex lock;
    GCond finished;
    guint n_running;
} Round;

typedef struct Branch {
    Round *round;
    GppPostprocPad *pad;
    bool is_running, is_nudged;
} Branch;

static bool has_work(const GppPostprocPad *pad, const GppPadWork *work)
{
    return pad->waiting.length || GST_CLOCK_TIME_IS_VALID(work->batch_start) || work->eos;
}

static void do_work(GppPostprocPad *pad, const GppPadWork *work)
{
    gpp_postproc_pad_push_waiting(pad);
    if (GST_CLOCK_TIME_IS_VALID(work->batch_start))
        gpp_postproc_pad_end_batch(pad, work->sink_pad, work->batch_start, work->batch_end);
    if (work->eos)
        gpp_postproc_pad_end(pad, work->sink_pad, work->eos);
}

static void run_branch(gpointer data, gpointer unused)
{
    Branch *branch = data;
    Round *round = branch->round;
    if (branch->is_nudged)
        gpp_postproc_pad_preroll(branch->pad, round->work->sink_pad);
    else
        do_work(branch->pad, round->work);

    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&round->lock);
    branch->is_running = false;
    if (!--round->n_running)
        g_cond_signal(&round->finished);
}

GThreadPool *gpp_fan_out_pool_new(void)
{
    return g_thread_pool_new(run_branch, NULL, -1, FALSE, NULL);
}

/* With the lock held. */
static void start_branch(GThreadPool *pool, Branch *branch)
{
    branch->is_running = true;
    branch->round->n_running++;
    g_thread_pool_push(pool, branch, NULL);
}

/* The sink that blocks waits for one whose camera has sent nothing this time. */
static void nudge_idle_branches(GThreadPool *pool, Branch *branches, guint count)
{
    for (Branch *branch = branches; branch < branches + count; branch++) {
        if (branch->is_running || branch->is_nudged)
            continue;
        branch->is_nudged = true;
        start_branch(pool, branch);
    }
}

void gpp_fan_out(GThreadPool *pool, const GPtrArray *pads, const GppPadWork *work)
{
    if (pads->len == 1) {
        do_work(pads->pdata[0], work);
        return;
    }
    Round round = {work};
    Branch *branches = g_new(Branch, pads->len);
    g_mutex_init(&round.lock);
    g_cond_init(&round.finished);

    g_mutex_lock(&round.lock);
    for (guint i = 0; i < pads->len; i++) {
        branches[i] = (Branch){&round, pads->pdata[i]};
        if (has_work(branches[i].pad, work))
            start_branch(pool, &branches[i]);
    }
    while (round.n_running)
        if (!g_cond_wait_until(&round.finished, &round.lock, g_get_monotonic_time() + PATIENCE) &&
            round.n_running && gpp_pipeline_is_prerolling(GST_PAD_PARENT(work->sink_pad)))
            nudge_idle_branches(pool, branches, pads->len);
    g_mutex_unlock(&round.lock);

    g_free(branches);
    g_cond_clear(&round.finished);
    g_mutex_clear(&round.lock);
}
