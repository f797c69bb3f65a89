/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <math.h>

#include "gst/elements/batch.h"
#include "gst/elements/timing.h"
#include "lib/log.h"

enum {
    MAX_QUEUED = 256 /* frames are bounded by the schedule, so this is for a flood of events */
};

GstClockTime gpp_batch_now(GstGpuBatch *self)
{
    return self->playing ? gst_element_get_current_running_time(GST_ELEMENT(self))
                         : GST_CLOCK_TIME_NONE;
}

static GstFlowReturn wake_with(GstGpuBatch *self, GstGpuBatchPad *pad, GstEvent *event)
{
    return gpp_aggregator_class()->sink_event_pre_queue(&self->parent, &pad->parent, event);
}

bool gpp_batch_wake(GstGpuBatch *self, GstGpuBatchPad *pad)
{
    GstEvent *event = gst_event_new_custom(GST_EVENT_CUSTOM_DOWNSTREAM, NULL);
    return wake_with(self, pad, event) == GST_FLOW_OK;
}

void gpp_batch_drop_frame(GppCamera *camera, gpointer link)
{
    GstGpuBatchPad *pad = gpp_batch_pad_of(camera);
    const GppTally one = {.dropped = 1};
    gpp_stats_add(&pad->stats, &one);
    gpp_stats_add(pad->element_stats, &one);
    gst_buffer_unref(((GList *)link)->data);
    g_queue_delete_link(&pad->queue, link);
    g_cond_signal(&pad->room);
}

/* As on a pad, what describes the stream outlasts a flush. */
static bool outlasts_flush(gpointer item)
{
    return GST_IS_EVENT(item) && GST_EVENT_IS_STICKY(item) &&
           GST_EVENT_TYPE(item) != GST_EVENT_SEGMENT && GST_EVENT_TYPE(item) != GST_EVENT_EOS;
}

void gpp_batch_discard(GstGpuBatchPad *pad, GstFlowReturn flow)
{
    gpp_camera_reset(&pad->camera);
    pad->camera.ended = flow == GST_FLOW_EOS;
    pad->flow = flow;
    for (GList *link = pad->queue.head, *next; link; link = next) {
        next = link->next;
        if (!outlasts_flush(link->data)) {
            gst_mini_object_unref(link->data);
            g_queue_delete_link(&pad->queue, link);
        }
    }
    g_cond_signal(&pad->room);
}

static void set_flushing(GstGpuBatch *self, GstGpuBatchPad *pad, bool flushing)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    gpp_batch_discard(pad, flushing ? GST_FLOW_FLUSHING : GST_FLOW_OK);
}

/* With the lock held. */
static GstFlowReturn wait_for_room(GstGpuBatch *self, GstGpuBatchPad *pad, bool is_timed)
{
    while (pad->flow == GST_FLOW_OK &&
           (pad->queue.length >= MAX_QUEUED || (is_timed && !gpp_camera_has_room(&pad->camera))))
        g_cond_wait(&pad->room, &self->lock);
    return pad->flow;
}

/* The running times of the part of a frame or gap that lies within the segment. Returns false if
 * none does. */
static bool find_times(const GstSegment *segment, GstClockTime start, GstClockTime duration,
                       GppTimedFrame *timed)
{
    *timed = (GppTimedFrame){NULL, GST_CLOCK_TIME_NONE, GST_CLOCK_TIME_NONE, fabs(segment->rate)};
    if (!GST_CLOCK_TIME_IS_VALID(start) || segment->format != GST_FORMAT_TIME)
        return true;

    if (!gpp_segment_running_times(segment, start, duration, &timed->start, &timed->end))
        return false;
    if (duration >= GST_CLOCK_TIME_NONE - start)
        timed->end = GST_CLOCK_TIME_NONE;
    return true;
}

/* Some sources can tell their latency only once they run. */
static void ask_latency(GstGpuBatchPad *pad)
{
    if (!pad->must_ask_latency)
        return;
    pad->must_ask_latency = false;
    g_autoptr(GstQuery) query = gst_query_new_latency();
    gst_pad_peer_query(GST_PAD(pad), query);
}

/* Takes a frame, or an event that says that there is none. */
static GstFlowReturn queue_timed(GstGpuBatch *self, GstGpuBatchPad *pad, gpointer item,
                                 GstClockTime start, GstClockTime duration)
{
    GppTimedFrame timed;
    const bool in_segment = find_times(&pad->arriving_segment, start, duration, &timed);
    ask_latency(pad);

    g_mutex_lock(&self->lock);
    const GstFlowReturn flow = wait_for_room(self, pad, in_segment);
    g_mutex_unlock(&self->lock);
    const GstClockTime now = gpp_batch_now(self);

    g_mutex_lock(&self->lock);
    const bool is_queued = in_segment && pad->flow == GST_FLOW_OK && flow == GST_FLOW_OK;
    bool wakes = false;
    if (is_queued) {
        g_queue_push_tail(&pad->queue, item);
        timed.data = GST_IS_BUFFER(item) ? pad->queue.tail : NULL;
        wakes = !timed.data;
        wakes |= gpp_schedule_add(&self->schedule, &pad->camera, timed, now);
        wakes |= self->timing_changed && !self->schedule.busy;
    }
    g_mutex_unlock(&self->lock);

    if (!is_queued)
        gst_mini_object_unref(item);
    if (wakes)
        gpp_batch_wake(self, pad);
    return flow;
}

static GstFlowReturn chain(GstPad *base_pad, GstObject *parent, GstBuffer *frame)
{
    const GstClockTime start = GST_BUFFER_PTS(frame), duration = GST_BUFFER_DURATION(frame);
    gpointer item = frame;
    if (gpp_buffer_is_gap(frame)) {
        gst_buffer_unref(frame);
        if (!GST_CLOCK_TIME_IS_VALID(start))
            return GST_FLOW_OK;
        item = gst_event_new_gap(start, duration);
    }
    return queue_timed((GstGpuBatch *)parent, (GstGpuBatchPad *)base_pad, item, start, duration);
}

static GstFlowReturn handle_flush(GstGpuBatch *self, GstGpuBatchPad *pad, GstEvent *event)
{
    const bool stops = GST_EVENT_TYPE(event) == GST_EVENT_FLUSH_STOP;
    set_flushing(self, pad, !stops);
    if (stops)
        gst_segment_init(&pad->arriving_segment, GST_FORMAT_UNDEFINED);
    const gboolean handled = gpp_aggregator_class()->sink_event(&self->parent, &pad->parent, event);
    /* The flush may have taken a call to wake up with it. */
    if (stops)
        gpp_batch_wake(self, pad);
    return handled ? GST_FLOW_OK : GST_FLOW_ERROR;
}

/* From GStreamer 1.24 on, this event starts the thread again after the end of all streams. */
static GstFlowReturn queue_stream_start(GstGpuBatch *self, GstGpuBatchPad *pad, GstEvent *event)
{
    g_mutex_lock(&self->lock);
    const bool restarts = pad->flow == GST_FLOW_EOS && self->flow == GST_FLOW_EOS;
    pad->flow = pad->flow == GST_FLOW_EOS ? GST_FLOW_OK : pad->flow;
    if (restarts) {
        self->flow = GST_FLOW_OK;
        gpp_schedule_restart(&self->schedule);
    }
    pad->camera.ended = false;
    g_queue_push_tail(&pad->queue, gst_event_ref(event));
    g_mutex_unlock(&self->lock);

    const GstFlowReturn flow = wake_with(self, pad, event);
    if (restarts && flow != GST_FLOW_OK) {
        g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
        self->flow = GST_FLOW_EOS;
        gpp_batch_discard(pad, flow);
    }
    return flow;
}

GstFlowReturn gpp_batch_queue_event(GstAggregator *aggregator, GstAggregatorPad *base_pad,
                                    GstEvent *event)
{
    GstGpuBatch *self = (GstGpuBatch *)aggregator;
    GstGpuBatchPad *pad = (GstGpuBatchPad *)base_pad;
    const GstEventType type = GST_EVENT_TYPE(event);
    if (type == GST_EVENT_FLUSH_START || type == GST_EVENT_FLUSH_STOP)
        return handle_flush(self, pad, event);
    if (!GST_EVENT_IS_SERIALIZED(event))
        return gpp_aggregator_class()->sink_event(aggregator, base_pad, event) ? GST_FLOW_OK
                                                                               : GST_FLOW_ERROR;
    GstClockTime start, duration;
    if (gpp_event_parse_no_frame(event, &start, &duration))
        return queue_timed(self, pad, event, start, duration);

    pad->must_ask_latency |= type == GST_EVENT_STREAM_START || type == GST_EVENT_CAPS;
    if (type == GST_EVENT_SEGMENT)
        gst_event_copy_segment(event, &pad->arriving_segment);
    g_mutex_lock(&self->lock);
    GstFlowReturn flow = wait_for_room(self, pad, false);
    const bool starts =
        type == GST_EVENT_STREAM_START && (flow == GST_FLOW_OK || flow == GST_FLOW_EOS);
    if (flow == GST_FLOW_OK && !starts) {
        g_queue_push_tail(&pad->queue, g_steal_pointer(&event));
        pad->camera.ended |= type == GST_EVENT_EOS;
    }
    g_mutex_unlock(&self->lock);

    if (starts)
        return queue_stream_start(self, pad, event);
    if (event)
        gst_event_unref(event);
    else
        gpp_batch_wake(self, pad);
    return flow;
}

/* A serialized query comes after the pad's frames have gone, and is answered between two batches.
 */
gboolean gpp_batch_queue_query(GstAggregator *aggregator, GstAggregatorPad *base_pad,
                               GstQuery *query)
{
    GstGpuBatch *self = (GstGpuBatch *)aggregator;
    GstGpuBatchPad *pad = (GstGpuBatchPad *)base_pad;
    if (!GST_QUERY_IS_SERIALIZED(query))
        return gpp_batch_sink_query(aggregator, base_pad, query);

    g_mutex_lock(&self->lock);
    while (pad->flow == GST_FLOW_OK && pad->queue.length)
        g_cond_wait(&pad->room, &self->lock);
    const bool flows = pad->flow == GST_FLOW_OK;
    g_mutex_unlock(&self->lock);
    if (!flows)
        return FALSE;

    self->n_queries++;
    const gboolean answered =
        gpp_aggregator_class()->sink_query_pre_queue(aggregator, base_pad, query);
    self->n_queries--;
    gpp_batch_wake(self, pad);
    return answered;
}

static gboolean activate_mode(GstPad *base_pad, GstObject *parent, GstPadMode mode, gboolean active)
{
    GstGpuBatchPad *pad = (GstGpuBatchPad *)base_pad;
    if (parent)
        set_flushing((GstGpuBatch *)parent, pad, !active);
    return pad->base_activate_mode(base_pad, parent, mode, active);
}

void gpp_batch_prepare_input(GstGpuBatchPad *pad)
{
    pad->base_activate_mode = GST_PAD_ACTIVATEMODEFUNC(pad);
    gst_pad_set_activatemode_function(GST_PAD(pad), activate_mode);
    gst_pad_set_chain_function(GST_PAD(pad), chain);
    gst_pad_add_probe(GST_PAD(pad), GST_PAD_PROBE_TYPE_QUERY_UPSTREAM | GST_PAD_PROBE_TYPE_PUSH,
                      gpp_batch_ask_latency, NULL, NULL);
}
