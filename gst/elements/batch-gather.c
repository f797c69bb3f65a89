/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Which frames make up the next batch, and when it goes out. All times are running times. */
#include "gst/elements/batch.h"
#include "lib/log.h"
#include "lib/memory/import.h"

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
            gpp_stats_add(&self->engine.stats, &(GppTally){.dropped = 1});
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

static gboolean take_frame(GstGpuBatch *self, guint slot, GError **error)
{
    GstGpuBatchPad *pad = self->pads->pdata[slot];
    GppPick *pick = &self->engine.picks[slot];
    GstBuffer *frame = gst_aggregator_pad_pop_buffer(&pad->parent);
    if (!frame)
        return TRUE;
    g_ptr_array_add(self->frames, frame);
    g_ptr_array_add(self->sources, &pad->source);
    *pick = (GppPick){.source = &pad->source, .stream = gpp_batch_pad_number(pad)};

    if (!pad->source.video.format)
        return gpp_fail(error, GPP_ERROR_NEGOTIATION, "%s got a frame without usable caps",
                        GST_OBJECT_NAME(pad));
    if (!gpp_batch_pad_refresh(pad, error))
        return FALSE;
    if (gpp_source_see_buffer(&pad->source, frame, error) &&
        gpp_source_crop(&pad->source, &pick->crop, error))
        return TRUE;
    g_prefix_error(error, "%s: ", GST_OBJECT_NAME(pad));
    return FALSE;
}

static gboolean take_frames(GstGpuBatch *self, GstClockTime start, GError **error)
{
    const GstClockTime end = start + self->window - MIN(TIMESTAMP_SLACK, self->window / 2);
    for (guint slot = 0; slot < self->pads->len; slot++) {
        const GppWaiting waiting = gpp_batch_pad_peek(self->pads->pdata[slot]);
        const bool due = !GST_CLOCK_TIME_IS_VALID(waiting.start) || waiting.start <= end;
        if (waiting.kind == GPP_WAITING_FRAME && due && !take_frame(self, slot, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean import_frames(GstGpuBatch *self, GError **error)
{
    GppEngine *engine = &self->engine;
    GstBuffer *const *frames = (GstBuffer *const *)self->frames->pdata;
    /* The choice lasts, so cameras that miss this batch count too. */
    for (guint slot = 0; slot < self->pads->len; slot++) {
        GstGpuBatchPad *pad = self->pads->pdata[slot];
        if (!engine->picks[slot].source && pad->source.video.format)
            g_ptr_array_add(self->sources, &pad->source);
    }
    if (!gpp_engine_choose_backend(engine, (const GppSource *const *)self->sources->pdata,
                                   (int)self->sources->len, frames, (int)self->frames->len, error))
        return FALSE;
    for (guint slot = 0; slot < self->pads->len; slot++) {
        GppPick *pick = &engine->picks[slot];
        if (pick->source &&
            !(pick->import = gpp_engine_import(engine, pick->source, *frames++, error)))
            return FALSE;
    }
    return TRUE;
}

static void release_frames(GstGpuBatch *self)
{
    for (guint slot = 0; slot < self->pads->len; slot++) {
        GppPick *pick = &self->engine.picks[slot];
        g_clear_pointer(&pick->import, gpp_import_unref);
        pick->source = NULL;
    }
    g_ptr_array_set_size(self->frames, 0);
    g_ptr_array_set_size(self->sources, 0);
}

static GstFlowReturn finish_batch(GstGpuBatch *self, GstClockTime start)
{
    GError *error = NULL;
    GstBuffer *batch = NULL;
    GstFlowReturn flow = GST_FLOW_OK;
    /* A flush may have taken the frames since the survey. */
    if (take_frames(self, start, &error) && self->frames->len && import_frames(self, &error) &&
        gpp_engine_plan(&self->engine, &error))
        flow = gpp_engine_run(&self->engine, &batch);
    release_frames(self);
    if (!batch)
        return error ? gpp_post_error(self, error) : flow;

    if (GST_CLOCK_TIME_IS_VALID(self->last_start))
        start = MAX(start, self->last_start);
    self->last_start = start;
    return finish(self, batch, start, self->window);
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
