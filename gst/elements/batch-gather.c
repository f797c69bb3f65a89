/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Which frames make up the next batch, and when it goes out. All times are running times. */
#include "gst/elements/batch.h"
#include "lib/log.h"

/* Timestamps are rounded to nanoseconds or, in many containers, to milliseconds. Without this
 * margin a frame that begins just as the window ends would sometimes count as within it. */
#define TIMESTAMP_SLACK GST_MSECOND

/* A frame with no timestamp follows the latest batch. */
static GstClockTime start_of(const GstGpuBatch *self, GppWaiting waiting)
{
    if (GST_CLOCK_TIME_IS_VALID(waiting.start))
        return waiting.start;
    return GST_CLOCK_TIME_IS_VALID(self->last_start) ? self->last_start + self->window : 0;
}

static GstClockTime end_of(const GstGpuBatch *self, GppWaiting waiting)
{
    return GST_CLOCK_TIME_IS_VALID(waiting.end) ? waiting.end : start_of(self, waiting);
}

typedef struct Survey {
    GstClockTime frame_start, gap_start, gap_end; /* the earliest of each */
    bool all_ended, incomplete;
} Survey;

static gboolean survey_pad(GstElement *element, GstPad *pad, gpointer data)
{
    const GstGpuBatch *self = (GstGpuBatch *)element;
    Survey *survey = data;
    const GppWaiting waiting = gpp_batch_pad_peek((GstGpuBatchPad *)pad);
    const bool ended = gst_aggregator_pad_is_eos(GST_AGGREGATOR_PAD(pad));
    survey->all_ended &= ended;
    survey->incomplete |= !ended && waiting.kind == GPP_WAITING_NOTHING;
    if (waiting.kind == GPP_WAITING_FRAME) {
        survey->frame_start = MIN(survey->frame_start, start_of(self, waiting));
    } else if (waiting.kind == GPP_WAITING_GAP) {
        survey->gap_start = MIN(survey->gap_start, start_of(self, waiting));
        survey->gap_end = MIN(survey->gap_end, end_of(self, waiting));
    }
    return TRUE;
}

static Survey survey_pads(GstGpuBatch *self)
{
    Survey survey = {GST_CLOCK_TIME_NONE, GST_CLOCK_TIME_NONE, GST_CLOCK_TIME_NONE, true};
    survey.all_ended &= gst_element_foreach_sink_pad(GST_ELEMENT(self), survey_pad, &survey);
    return survey;
}

GstClockTime gpp_batch_next_time(GstAggregator *aggregator)
{
    const Survey survey = survey_pads((GstGpuBatch *)aggregator);
    return MIN(survey.frame_start, survey.gap_end);
}

/* Drops gaps that are over and live frames that came too late. What follows them may belong in the
 * batch, so the caller then waits for data again. */
static bool drop_outdated(GstGpuBatch *self, GstClockTime start)
{
    bool dropped = false;
    for (guint i = 0; i < self->pads->len; i++) {
        GstGpuBatchPad *pad = self->pads->pdata[i];
        const GppWaiting waiting = gpp_batch_pad_peek(pad);
        const bool late = waiting.kind == GPP_WAITING_FRAME &&
                          GST_CLOCK_TIME_IS_VALID(self->last_start) &&
                          start_of(self, waiting) < self->last_start &&
                          GST_CLOCK_TIME_IS_VALID(gst_aggregator_get_latency(&self->parent));
        if (late || (waiting.kind == GPP_WAITING_GAP && end_of(self, waiting) <= start))
            dropped |= gst_aggregator_pad_drop_buffer(&pad->parent);
        if (late) {
            GST_DEBUG_OBJECT(pad, "Dropping a frame older than the latest batch");
            gpp_stats_add(&self->client.engine.stats, &(GppTally){.dropped = 1});
        }
    }
    return dropped;
}

static GstFlowReturn finish(GstGpuBatch *self, GstBuffer *buffer, GstClockTime start,
                            GstClockTime duration)
{
    GstSegment *segment = &GST_AGGREGATOR_PAD(self->parent.srcpad)->segment;
    GST_OBJECT_LOCK(self);
    const GstClockTime from =
        gst_segment_position_from_running_time(segment, GST_FORMAT_TIME, start);
    const GstClockTime to =
        gst_segment_position_from_running_time(segment, GST_FORMAT_TIME, start + duration);
    if (GST_CLOCK_TIME_IS_VALID(from))
        segment->position = GST_CLOCK_TIME_IS_VALID(to) ? to : from;
    GST_BUFFER_PTS(buffer) = MIN(MIN(from, to), segment->position);
    GST_OBJECT_UNLOCK(self);
    if (GST_CLOCK_TIME_IS_VALID(from) && GST_CLOCK_TIME_IS_VALID(to))
        GST_BUFFER_DURATION(buffer) = MAX(from, to) - MIN(from, to);
    return gst_aggregator_finish_buffer(&self->parent, buffer);
}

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

/* Before 1.26 only a buffer makes the base class send its pending segment and tags. */
static GstFlowReturn finish_gap(GstGpuBatch *self, Survey survey)
{
    GstClockTime start = survey.gap_start;
    if (GST_CLOCK_TIME_IS_VALID(self->last_start))
        start = MAX(start, self->last_start);
    drop_outdated(self, survey.gap_end);
    if (survey.gap_end < start)
        return GST_FLOW_OK;
    return finish(self, gst_buffer_new(), start, survey.gap_end - start);
}

/* A flush may have taken the frame since the survey. */
static gboolean take_frame(GstGpuBatch *self, guint slot, bool *taken, GError **error)
{
    GppEngine *engine = &self->client.engine;
    GstGpuBatchPad *pad = self->pads->pdata[slot];
    g_autoptr(GstBuffer) frame = gst_aggregator_pad_pop_buffer(&pad->parent);
    if (!frame)
        return TRUE;
    *taken = true;
    if (!pad->source.video.format)
        return gpp_fail(error, GPP_ERROR_NEGOTIATION, "%s got a frame without usable caps",
                        GST_OBJECT_NAME(pad));
    if (!gpp_batch_pad_refresh(pad, error))
        return FALSE;

    const bool whole = gpp_settings_number(engine->settings, GPP_KEY_REGIONS) == GPP_REGIONS_FRAME;
    const GppInput input = {&pad->source, frame, &pad->parent.segment, gpp_batch_pad_number(pad),
                            .first_slot = whole ? (int)slot : 0};
    GppIntake intake;
    if (gpp_source_see_buffer(&pad->source, frame, error) &&
        gpp_engine_push(engine, &input, &intake, error))
        return TRUE;
    g_prefix_error(error, "%s: ", GST_OBJECT_NAME(pad));
    return FALSE;
}

static gboolean take_frames(GstGpuBatch *self, GstClockTime start, bool *taken, GError **error)
{
    const GstClockTime end = start + self->window - MIN(TIMESTAMP_SLACK, self->window / 2);
    for (guint slot = 0; slot < self->pads->len; slot++) {
        const GppWaiting waiting = gpp_batch_pad_peek(self->pads->pdata[slot]);
        const bool due = !GST_CLOCK_TIME_IS_VALID(waiting.start) || waiting.start <= end;
        if (waiting.kind == GPP_WAITING_FRAME && due && !take_frame(self, slot, taken, error))
            return FALSE;
    }
    return TRUE;
}

/* Frames with many regions give several tensors, and those with none a gap. */
static GstFlowReturn finish_batch(GstGpuBatch *self, GstClockTime start)
{
    GError *error = NULL;
    GstBuffer *batch = NULL;
    bool taken = false;
    GstFlowReturn flow = take_frames(self, start, &taken, &error)
                             ? gpp_client_pull(&self->client, &batch)
                             : gpp_post_error(self, error);
    if (flow == GST_FLOW_OK && taken) {
        if (GST_CLOCK_TIME_IS_VALID(self->last_start))
            start = MAX(start, self->last_start);
        self->last_start = start;
        batch = batch ? batch : gst_buffer_new();
    }
    while (batch &&
           (flow = finish(self, g_steal_pointer(&batch), start, self->window)) == GST_FLOW_OK)
        flow = gpp_client_pull(&self->client, &batch);
    gpp_engine_flush(&self->client.engine);
    return flow;
}

GstFlowReturn gpp_batch_aggregate(GstAggregator *aggregator, gboolean timeout)
{
    GstGpuBatch *self = (GstGpuBatch *)aggregator;
    const Survey survey = survey_pads(self);
    if (survey.all_ended)
        return GST_FLOW_EOS;
    /* The base class counts a frame as there before it has clipped it to the segment. */
    if (survey.incomplete && !timeout)
        return GST_AGGREGATOR_FLOW_NEED_DATA;
    const GstFlowReturn flow = gpp_batch_configure(self);
    if (flow != GST_FLOW_OK)
        return flow;

    if (GST_CLOCK_TIME_IS_VALID(survey.frame_start))
        return drop_outdated(self, survey.frame_start) ? GST_FLOW_OK
                                                       : finish_batch(self, survey.frame_start);
    return GST_CLOCK_TIME_IS_VALID(survey.gap_end) ? finish_gap(self, survey)
                                                   : GST_AGGREGATOR_FLOW_NEED_DATA;
}
