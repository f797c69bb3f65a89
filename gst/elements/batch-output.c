/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/elements/batch.h"
#include "gst/elements/timing.h"
#include "lib/log.h"

static GstGpuBatchPad *pad_at(const GstGpuBatch *self, guint index)
{
    return self->pads->pdata[index];
}

/* Taking from the queues, with the lock held */

static void list_pads(GstGpuBatch *self)
{
    const GPtrArray *cameras = self->schedule.cameras;
    g_ptr_array_unref(self->pads);
    self->pads = g_ptr_array_new_full(cameras->len, gst_object_unref);
    for (guint i = 0; i < cameras->len; i++)
        g_ptr_array_add(self->pads, gst_object_ref(gpp_batch_pad_of(cameras->pdata[i])));
    self->pads_changed = false;
    self->timing_changed = self->must_negotiate = true;
}

/* Takes the events at the head of the pad's queue, and the frame after them if `takes_frame`. */
static void take_from_queue(GstGpuBatchPad *pad, bool takes_frame)
{
    while (pad->queue.length && GST_IS_EVENT(pad->queue.head->data))
        g_queue_push_tail_link(&pad->events, g_queue_pop_head_link(&pad->queue));
    if (takes_frame)
        pad->frame = g_queue_pop_head(&pad->queue);
    g_cond_signal(&pad->room);
}

static bool has_events_at_head(const GstGpuBatch *self)
{
    for (guint i = 0; i < self->pads->len; i++) {
        const GList *head = pad_at(self, i)->queue.head;
        if (head && GST_IS_EVENT(head->data))
            return true;
    }
    return false;
}

static bool have_all_ended(const GstGpuBatch *self)
{
    for (guint i = 0; i < self->pads->len; i++)
        if (!pad_at(self, i)->camera.ended || pad_at(self, i)->camera.waiting.length)
            return false;
    return self->pads->len > 0;
}

static void stop_with(GstGpuBatch *self, GstFlowReturn flow)
{
    self->flow = flow;
    for (guint i = 0; i < self->schedule.cameras->len; i++) {
        GstGpuBatchPad *pad = gpp_batch_pad_of(self->schedule.cameras->pdata[i]);
        if (pad->flow == GST_FLOW_OK)
            gpp_batch_discard(pad, flow);
    }
}

/* Events */

/* Downstream hears of it once, when no pad has any of the segment left. */
static void check_segment_done(GstGpuBatch *self, GstGpuBatchPad *done, GstEvent *event)
{
    bool all_done = true;
    g_mutex_lock(&self->lock);
    done->camera.between_segments = true;
    for (guint i = 0; i < self->pads->len; i++)
        all_done &= pad_at(self, i)->camera.between_segments || pad_at(self, i)->camera.ended;
    for (guint i = 0; all_done && i < self->pads->len; i++)
        pad_at(self, i)->camera.between_segments = false;
    g_mutex_unlock(&self->lock);
    if (all_done)
        gst_pad_push_event(self->parent.srcpad, gst_event_ref(event));
}

static void set_caps(GstGpuBatch *self, GstGpuBatchPad *pad, GstEvent *event)
{
    const GppRate before = {pad->source.video.info.fps_n, pad->source.video.info.fps_d};
    GstCaps *caps;
    gst_event_parse_caps(event, &caps);
    g_clear_error(&pad->caps_error);
    g_autoptr(GstCaps) usable = gpp_client_sink_caps(&self->client);
    if (gpp_source_set_caps(&pad->source, caps, &pad->caps_error) &&
        !gst_caps_can_intersect(caps, usable)) {
        g_autofree char *text = gst_caps_to_string(caps);
        g_set_error(&pad->caps_error, GPP_ERROR, GPP_ERROR_NEGOTIATION,
                    "This back end cannot read %s", text);
        pad->source.video.format = NULL;
    }
    self->rate_may_change |= pad->may_change_rate && (pad->source.video.info.fps_n != before.n ||
                                                      pad->source.video.info.fps_d != before.d);
    self->timing_changed = self->must_negotiate = true;
}

static gboolean handle_event(GstGpuBatch *self, GstGpuBatchPad *pad, GstEvent *event,
                             GError **error)
{
    const GstEventType type = GST_EVENT_TYPE(event);
    GstClockTime time, duration;
    if ((type == GST_EVENT_CAPS || type == GST_EVENT_TAG) && !gpp_batch_pad_refresh(pad, error))
        return FALSE;
    gpp_frame_sender_add_event(self->sender, pad->number, event);
    if (type == GST_EVENT_CAPS)
        set_caps(self, pad, event);
    else if (type == GST_EVENT_SEGMENT_DONE)
        check_segment_done(self, pad, event);
    else if (type != GST_EVENT_EOS && !gpp_event_parse_no_frame(event, &time, &duration))
        gpp_aggregator_class()->sink_event(
            &self->parent, &pad->parent,
            gpp_source_handle_event(&pad->source, gst_event_ref(event)));
    if (type == GST_EVENT_SEGMENT)
        pad->segment_seqnum = gst_event_get_seqnum(event);
    return TRUE;
}

static GstFlowReturn handle_events(GstGpuBatch *self)
{
    GError *error = NULL;
    for (guint i = 0; i < self->pads->len; i++) {
        GstGpuBatchPad *pad = pad_at(self, i);
        for (GstEvent *event; (event = g_queue_pop_head(&pad->events)); gst_event_unref(event))
            if (!error)
                handle_event(self, pad, event, &error);
        gpp_batch_pad_announce(pad, GST_ELEMENT(self));
    }
    return error ? gpp_post_error(self, error) : GST_FLOW_OK;
}

/* The output's time */

static GstClockTime position_in(const GstSegment *segment, GstClockTime running_time)
{
    return segment->format == GST_FORMAT_TIME
               ? gst_segment_position_from_running_time(segment, GST_FORMAT_TIME, running_time)
               : GST_CLOCK_TIME_NONE;
}

/* A batch's timestamp is its running time until there has been a seek. After that it is in the
 * segment that upstream has made of the seek, which may begin at a key frame, or follow a loop. */
static void follow_segment(GstGpuBatch *self, const GstGpuBatchPad *leader, GstClockTime start)
{
    if (!self->sought)
        return;
    const bool fits = GST_CLOCK_TIME_IS_VALID(position_in(&self->segment, start));
    if (fits && self->segment_seqnum != GST_SEQNUM_INVALID &&
        gst_util_seqnum_compare(leader->segment_seqnum, self->segment_seqnum) <= 0)
        return;

    GST_OBJECT_LOCK(leader);
    self->segment = leader->parent.segment;
    GST_OBJECT_UNLOCK(leader);
    if (!GST_CLOCK_TIME_IS_VALID(position_in(&self->segment, start)))
        gst_segment_init(&self->segment, GST_FORMAT_TIME);
    self->segment_seqnum = leader->segment_seqnum;
    gst_aggregator_update_segment(&self->parent, &self->segment);
}

/* From running time to the segment's, where a batch that is played backwards begins at its end. */
static GppBatchTime stamp_of(const GstSegment *segment, const GppBatchTime *batch)
{
    const GstClockTime from = position_in(segment, batch->start);
    GstClockTime to = position_in(segment, batch->start + batch->duration);
    if (!GST_CLOCK_TIME_IS_VALID(to))
        to = segment->rate < 0 ? segment->start : segment->stop;
    return (GppBatchTime){MIN(from, to), MAX(from, to) - MIN(from, to)};
}

static GstFlowReturn push(GstGpuBatch *self, GstBuffer *buffer, GppBatchTime stamp)
{
    GST_BUFFER_PTS(buffer) = stamp.start;
    GST_BUFFER_DURATION(buffer) = stamp.duration;
    return gst_aggregator_finish_buffer(&self->parent, buffer);
}

/* Before 1.26 only a buffer makes the base class send its pending segment. */
GstPadProbeReturn gpp_batch_send_empty_as_gap(GstPad *pad, GstPadProbeInfo *info, gpointer unused)
{
    GstBuffer *empty = GST_PAD_PROBE_INFO_BUFFER(info);
    if (gst_buffer_n_memory(empty))
        return GST_PAD_PROBE_OK;
    if (GST_BUFFER_PTS_IS_VALID(empty))
        gst_pad_push_event(pad,
                           gst_event_new_gap(GST_BUFFER_PTS(empty), GST_BUFFER_DURATION(empty)));
    return GST_PAD_PROBE_DROP;
}

/* A batch */

static void emit_buffer_consumed(GstGpuBatchPad *pad)
{
    gboolean emits;
    g_object_get(pad, "emit-signals", &emits, NULL);
    if (emits)
        g_signal_emit_by_name(pad, "buffer-consumed", pad->frame);
}

/* Here and in the engine, what is wrong with a frame goes into its pad's outcome. */
static void look_at_frame(GstGpuBatchPad *pad)
{
    GError **error = &pad->outcome.error;
    if (pad->caps_error)
        *error = g_error_copy(pad->caps_error);
    else if (!pad->source.video.format)
        g_set_error(error, GPP_ERROR, GPP_ERROR_NEGOTIATION, "It sent a frame before any caps");
    else
        gpp_source_see_buffer(&pad->source, pad->frame, error);
}

static void give_to_engine(GstGpuBatch *self, GstGpuBatchPad *pad, int slot)
{
    GppEngine *engine = &self->client.engine;
    const bool whole = gpp_settings_number(engine->settings, GPP_KEY_REGIONS) == GPP_REGIONS_FRAME;
    const GppInput input = {&pad->source,
                            pad->frame,
                            &pad->parent.segment,
                            pad->number,
                            .first_slot = whole ? slot : 0,
                            .outcome = &pad->outcome};
    GppIntake intake = {0};
    if (!pad->outcome.error)
        gpp_engine_push(engine, &input, &intake, &pad->outcome.error);
    if (intake.is_empty)
        gpp_batch_pad_set_trouble(pad, GST_ELEMENT(self), NULL);
    gpp_frame_sender_add_frame(self->sender, pad->number, intake.serial, pad->frame);
    emit_buffer_consumed(pad);
    gst_clear_buffer(&pad->frame);
}

static void note_outcomes(GstGpuBatch *self)
{
    for (guint i = 0; i < self->pads->len; i++) {
        GstGpuBatchPad *pad = pad_at(self, i);
        GppOutcome *outcome = &pad->outcome;
        if (outcome->error || outcome->tally.frames)
            gpp_batch_pad_set_trouble(pad, GST_ELEMENT(self), outcome->error);
        if (outcome->tally.input.name)
            gpp_stats_add(&pad->stats, &outcome->tally);
        g_clear_error(&outcome->error);
        *outcome = (GppOutcome){0};
    }
}

/* Frames with many regions give several tensors, and those with none a gap. */
static GstFlowReturn push_tensors(GstGpuBatch *self, GppBatchTime stamp)
{
    GstFlowReturn flow;
    bool has_pushed = false;
    for (GstBuffer *tensor;
         (flow = gpp_client_pull(&self->client, &tensor)) == GST_FLOW_OK && tensor;) {
        if (!gpp_meta_get(tensor)->n_slots) {
            gst_buffer_unref(tensor);
            continue;
        }
        has_pushed = true;
        note_outcomes(self);
        if ((flow = push(self, tensor, stamp)) != GST_FLOW_OK)
            break;
    }
    gpp_engine_flush(&self->client.engine);
    note_outcomes(self);
    return flow == GST_FLOW_OK && !has_pushed ? push(self, gst_buffer_new(), stamp) : flow;
}

static GstFlowReturn look_at_frames(GstGpuBatch *self)
{
    GError *error = NULL;
    for (guint i = 0; i < self->pads->len; i++) {
        GstGpuBatchPad *pad = pad_at(self, i);
        const GppSettings *before = pad->source.settings;
        if (!pad->frame)
            continue;
        if (!gpp_batch_pad_refresh(pad, &error))
            return gpp_post_error(self, error);
        /* Its `interval` counts for the output's rate. */
        if (pad->source.settings != before)
            self->timing_changed = self->rate_may_change = true;
        look_at_frame(pad);
    }
    return GST_FLOW_OK;
}

static GstFlowReturn send_batch(GstGpuBatch *self, const GppBatchTime *batch)
{
    GstFlowReturn flow = look_at_frames(self);
    if (flow != GST_FLOW_OK || (flow = gpp_batch_configure(self)) != GST_FLOW_OK)
        return flow;

    follow_segment(self, batch->leader ? gpp_batch_pad_of(batch->leader) : pad_at(self, 0),
                   batch->start);
    const GppBatchTime stamp = stamp_of(&self->segment, batch);
    if (batch->leader)
        gst_aggregator_selected_samples(&self->parent, stamp.start, GST_CLOCK_TIME_NONE,
                                        stamp.duration, NULL);
    for (guint slot = 0; slot < self->pads->len; slot++)
        if (pad_at(self, slot)->frame)
            give_to_engine(self, pad_at(self, slot), (int)slot);

    flow = push_tensors(self, stamp);
    const GstFlowReturn frames_flow = gpp_frame_sender_release(self->sender, GPP_NO_FRAME);
    return flow == GST_FLOW_OK ? frames_flow : flow;
}

/* The thread's work */

typedef enum Step {
    STEP_WAIT,
    STEP_EVENTS,
    STEP_BATCH,
} Step;

/* Events come first, since they can change the period and so the batch. */
static Step take_step(GstGpuBatch *self, GppBatchTime *batch)
{
    const GstClockTime now = gpp_batch_now(self);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    if (self->pads_changed)
        list_pads(self);
    Step step = STEP_EVENTS;
    if (!self->timing_changed && !has_events_at_head(self))
        step = gpp_schedule_next(&self->schedule, now, batch) ? STEP_BATCH : STEP_WAIT;
    /* Dropping a frame may have brought the events behind it to the head. */
    if (step == STEP_WAIT && has_events_at_head(self))
        step = STEP_EVENTS;
    if (step == STEP_WAIT && have_all_ended(self))
        stop_with(self, GST_FLOW_EOS);

    for (guint i = 0; i < self->pads->len; i++) {
        GstGpuBatchPad *pad = pad_at(self, i);
        take_from_queue(pad, step == STEP_BATCH && pad->camera.taken);
        pad->state = pad->camera.state;
        pad->missed = pad->camera.missed;
    }
    return step;
}

static void finish_batch(GstGpuBatch *self)
{
    const GstClockTime now = gpp_batch_now(self);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    gpp_schedule_finish(&self->schedule, now);
    for (guint i = 0; i < self->pads->len; i++) {
        gst_clear_buffer(&pad_at(self, i)->frame);
        g_clear_error(&pad_at(self, i)->outcome.error);
        g_cond_signal(&pad_at(self, i)->room);
    }
}

/* Keeps the first reason to stop, and returns the one that holds. */
static GstFlowReturn note_flow(GstGpuBatch *self, GstFlowReturn flow)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    if (self->flow == GST_FLOW_OK && flow != GST_FLOW_OK)
        stop_with(self, flow);
    return self->flow;
}

static GstFlowReturn send_what_is_due(GstGpuBatch *self)
{
    GstFlowReturn flow = GST_FLOW_OK;
    for (Step step = STEP_EVENTS;;) {
        /* While a seek stops this thread, the base class discards batches and reports success. */
        if (GST_PAD_IS_FLUSHING(self->parent.srcpad))
            return GST_FLOW_FLUSHING;
        flow = note_flow(self, flow);
        if (flow != GST_FLOW_OK || step == STEP_WAIT || self->n_queries)
            return flow;

        GppBatchTime batch;
        gpp_batch_update_timing(self);
        step = take_step(self, &batch);
        flow = handle_events(self);
        if (step == STEP_BATCH) {
            flow = flow == GST_FLOW_OK ? send_batch(self, &batch) : flow;
            finish_batch(self);
        }
    }
}

static gboolean end_pad(GstElement *element, GstPad *pad, gpointer unused)
{
    return gpp_aggregator_class()->sink_event(GST_AGGREGATOR(element), GST_AGGREGATOR_PAD(pad),
                                              gst_event_new_eos());
}

/* The event is only a call to wake up. To stop, the base class must get the flow from aggregate(),
 * which it calls at once if it takes all pads to have ended. */
gboolean gpp_batch_sink_event(GstAggregator *aggregator, GstAggregatorPad *pad, GstEvent *event)
{
    gst_event_unref(event);
    const GstFlowReturn flow = send_what_is_due((GstGpuBatch *)aggregator);
    if (flow != GST_FLOW_OK && flow != GST_FLOW_FLUSHING)
        gst_element_foreach_sink_pad(GST_ELEMENT(aggregator), end_pad, NULL);
    return TRUE;
}

GstFlowReturn gpp_batch_aggregate(GstAggregator *aggregator, gboolean timeout)
{
    return send_what_is_due((GstGpuBatch *)aggregator);
}

/* The base class adds the latency again. */
GstClockTime gpp_batch_next_time(GstAggregator *aggregator)
{
    GstGpuBatch *self = (GstGpuBatch *)aggregator;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    const GppSchedule *schedule = &self->schedule;
    if (!self->playing || self->flow != GST_FLOW_OK || !GST_CLOCK_TIME_IS_VALID(schedule->due))
        return GST_CLOCK_TIME_NONE;
    return schedule->due - MIN(schedule->latency, schedule->due);
}
