/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/elements/src-queue.h"

enum {
    CAPACITY = 2
};

/* The times are the monotonic clock's, in microseconds. */
typedef struct Pacing {
    GppLiveFlow *flow;
    GMutex lock;
    GCond taken;
    bool unblocked;
    gint64 waiting_since; /* for downstream to take a frame */
    gint64 interval;      /* the newest frame's duration */
    gint64 shown_at;      /* when a sink would let that frame go */
} Pacing;

static G_DEFINE_QUARK(gpp - live - queue, pacing)

static guint level_of(GstElement *queue)
{
    guint level;
    g_object_get(queue, "current-level-buffers", &level, NULL);
    return level;
}

static GstClockTime age_of(GstPad *pad, GstBuffer *frame)
{
    g_autoptr(GstEvent) event = gst_pad_get_sticky_event(pad, GST_EVENT_SEGMENT, 0);
    const GstClockTime now = gst_element_get_current_running_time(GST_PAD_PARENT(pad));
    const GstSegment *segment = NULL;
    if (event)
        gst_event_parse_segment(event, &segment);
    if (!segment || segment->format != GST_FORMAT_TIME || !GST_CLOCK_TIME_IS_VALID(now))
        return 0;
    const GstClockTime start =
        gst_segment_to_running_time(segment, GST_FORMAT_TIME, GST_BUFFER_PTS(frame));
    return now - MIN(start, now);
}

static GstPadProbeReturn on_frame_in(GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
    Pacing *pacing = data;
    GstBuffer *frame = GST_PAD_PROBE_INFO_BUFFER(info);
    const GstClockTime duration = GST_BUFFER_DURATION(frame);
    const GstClockTimeDiff hold = GST_CLOCK_DIFF(age_of(pad, frame), pacing->flow->sink_latency);
    const gint64 now = g_get_monotonic_time();

    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pacing->lock);
    pacing->interval =
        GST_TIME_AS_USECONDS(duration && duration <= GST_SECOND ? duration : GST_SECOND / 30);
    pacing->shown_at = now + hold / (gint64)GST_USECOND;
    if (!level_of(GST_PAD_PARENT(pad)))
        pacing->waiting_since = now;
    return GST_PAD_PROBE_OK;
}

static GstPadProbeReturn on_frame_out(GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
    Pacing *pacing = data;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pacing->lock);
    pacing->waiting_since = g_get_monotonic_time();
    g_cond_signal(&pacing->taken);
    return GST_PAD_PROBE_OK;
}

/* The queue drops its oldest frame if it is still full after this. A downstream that takes frames
 * faster than the camera makes them is catching up, so it gets one frame's time to do so. */
static void on_full(GstElement *queue, Pacing *pacing)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pacing->lock);
    while (!pacing->unblocked && level_of(queue) >= CAPACITY) {
        const gint64 deadline = MAX(pacing->shown_at, pacing->waiting_since + pacing->interval);
        if (g_get_monotonic_time() >= deadline) {
            pacing->flow->dropped++;
            return;
        }
        g_cond_wait_until(&pacing->taken, &pacing->lock, deadline);
    }
}

static void pacing_free(gpointer data)
{
    Pacing *pacing = data;
    g_mutex_clear(&pacing->lock);
    g_cond_clear(&pacing->taken);
    g_free(pacing);
}

GstElement *gpp_live_queue_new(GppLiveFlow *flow)
{
    GstElement *queue = gst_element_factory_make("queue", "queue");
    if (!queue)
        return NULL;
    Pacing *pacing = g_new0(Pacing, 1);
    pacing->flow = flow;
    g_mutex_init(&pacing->lock);
    g_cond_init(&pacing->taken);
    g_object_set_qdata_full(G_OBJECT(queue), pacing_quark(), pacing, pacing_free);

    g_object_set(queue, "max-size-buffers", CAPACITY, "max-size-bytes", 0, "max-size-time",
                 (guint64)0, NULL);
    gst_util_set_object_arg(G_OBJECT(queue), "leaky", "downstream");
    g_signal_connect(queue, "overrun", G_CALLBACK(on_full), pacing);
    gst_pad_add_probe(queue->sinkpads->data, GST_PAD_PROBE_TYPE_BUFFER, on_frame_in, pacing, NULL);
    gst_pad_add_probe(queue->srcpads->data, GST_PAD_PROBE_TYPE_BUFFER, on_frame_out, pacing, NULL);
    return queue;
}

bool gpp_live_queue_is_empty(GstElement *queue)
{
    return !level_of(queue);
}

void gpp_live_queue_unblock(GstElement *queue)
{
    Pacing *pacing = g_object_get_qdata(G_OBJECT(queue), pacing_quark());
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pacing->lock);
    pacing->unblocked = true;
    g_cond_signal(&pacing->taken);
}
