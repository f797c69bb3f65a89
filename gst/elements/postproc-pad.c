/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/elements/postproc-pad.h"

#include <gst/video/video.h>

#include "gst/elements/timing.h"
#include "gst/elements/transform.h"

G_DEFINE_TYPE(GppPostprocPad, gpp_postproc_pad, GST_TYPE_PAD)

void gpp_postproc_pad_reset(GppPostprocPad *pad)
{
    g_clear_pointer(&pad->caught_up_with, g_ptr_array_unref);
    pad->flow = GST_FLOW_OK;
    pad->running_time = 0;
    pad->was_fed = false;
}

static bool has_event(GstPad *pad, GstEvent *event)
{
    for (guint i = 0;; i++) {
        g_autoptr(GstEvent) stored = gst_pad_get_sticky_event(pad, GST_EVENT_TYPE(event), i);
        if (!stored || stored == event)
            return stored;
    }
}

static bool has_event_of_type(GstPad *pad, GstEventType type)
{
    g_autoptr(GstEvent) stored = gst_pad_get_sticky_event(pad, type, 0);
    return stored;
}

/* A sticky event needs only those that come before it. So after a flush, the old segment is not
 * sent again ahead of the new one. */
static void catch_up(GppPostprocPad *pad, const GppFrameItem *item)
{
    const bool is_sticky = item->event && GST_EVENT_IS_STICKY(item->event);
    if (pad->caught_up_with == item->sticky)
        return;
    for (guint i = 0; i < item->sticky->len; i++) {
        GstEvent *event = item->sticky->pdata[i];
        if (is_sticky && GST_EVENT_TYPE(event) >= GST_EVENT_TYPE(item->event))
            return;
        if (!has_event(&pad->parent, event))
            gst_pad_push_event(&pad->parent, gst_event_ref(event));
    }
    g_clear_pointer(&pad->caught_up_with, g_ptr_array_unref);
    pad->caught_up_with = g_ptr_array_ref(item->sticky);
}

static bool get_time_segment(GstPad *pad, GstSegment *segment)
{
    g_autoptr(GstEvent) event = gst_pad_get_sticky_event(pad, GST_EVENT_SEGMENT, 0);
    if (event)
        gst_event_copy_segment(event, segment);
    return event && segment->format == GST_FORMAT_TIME;
}

bool gpp_pad_running_times(GstPad *pad, GstClockTime time, GstClockTime duration,
                           GstClockTime *start, GstClockTime *end)
{
    GstSegment segment;
    return GST_CLOCK_TIME_IS_VALID(time) && get_time_segment(pad, &segment) &&
           gpp_segment_running_times(&segment, time, duration, start, end) &&
           GST_CLOCK_TIME_IS_VALID(*end);
}

static void advance(GppPostprocPad *pad, GstClockTime time, GstClockTime duration)
{
    GstClockTime start, end;
    pad->was_fed = true;
    if (gpp_pad_running_times(&pad->parent, time, duration, &start, &end))
        pad->running_time = end;
}

static void start_stream(GppPostprocPad *pad, GstPad *sink_pad)
{
    if (has_event_of_type(&pad->parent, GST_EVENT_STREAM_START))
        return;
    g_autofree char *id =
        gst_pad_create_stream_id_printf(&pad->parent, GST_PAD_PARENT(sink_pad), "%d", pad->stream);
    g_autoptr(GstEvent) of_tensors = gst_pad_get_sticky_event(sink_pad, GST_EVENT_STREAM_START, 0);
    GstEvent *event = gst_event_new_stream_start(id);
    guint group;
    if (of_tensors && gst_event_parse_group_id(of_tensors, &group))
        gst_event_set_group_id(event, group);
    gst_pad_push_event(&pad->parent, event);
}

/* Caps may not follow a segment, so a camera that has never sent any gets some that downstream
 * takes, as a decoder's pad does before its first GAP. */
static void send_default_caps(GstPad *pad)
{
    g_autoptr(GstCaps) any_video =
        gst_caps_from_string("video/x-raw, format=I420; " GST_VIDEO_CAPS_MAKE(
            GST_VIDEO_FORMATS_ALL) "; video/x-raw(ANY)");
    g_autoptr(GstCaps) caps = gst_pad_peer_query_caps(pad, any_video);
    if (gst_caps_is_empty(caps))
        return;
    caps = gst_caps_make_writable(gst_caps_truncate(caps));
    GstStructure *structure = gst_caps_get_structure(caps, 0);
    static const struct {
        const char *field;
        int size;
    } sides[] = {{"width", 320}, {"height", 240}};
    for (size_t i = 0; i < G_N_ELEMENTS(sides); i++) {
        if (gst_structure_has_field(structure, sides[i].field))
            gst_structure_fixate_field_nearest_int(structure, sides[i].field, sides[i].size);
        else
            gst_structure_set(structure, sides[i].field, G_TYPE_INT, sides[i].size, NULL);
    }
    if (!gst_structure_has_field(structure, "framerate"))
        gst_structure_set(structure, "framerate", GST_TYPE_FRACTION, 0, 1, NULL);
    gst_structure_set(structure, GPP_STAND_IN_FIELD, G_TYPE_BOOLEAN, TRUE, NULL);
    caps = gst_caps_fixate(caps);
    gst_pad_push_event(pad, gst_event_new_caps(caps));
}

static void start_segment(GppPostprocPad *pad, GstPad *sink_pad)
{
    if (has_event_of_type(&pad->parent, GST_EVENT_SEGMENT))
        return;
    start_stream(pad, sink_pad);
    if (!gst_pad_has_current_caps(&pad->parent))
        send_default_caps(&pad->parent);
    GstEvent *of_tensors = gst_pad_get_sticky_event(sink_pad, GST_EVENT_SEGMENT, 0);
    GstSegment from_zero;
    gst_segment_init(&from_zero, GST_FORMAT_TIME);
    gst_pad_push_event(&pad->parent, of_tensors ? of_tensors : gst_event_new_segment(&from_zero));
    g_clear_pointer(&pad->caught_up_with, g_ptr_array_unref);
}

static void push_item(GppPostprocPad *pad, GstPad *sink_pad, GppFrameItem *item)
{
    catch_up(pad, item);
    if (item->frame) {
        advance(pad, GST_BUFFER_PTS(item->frame), GST_BUFFER_DURATION(item->frame));
        /* Downstream may say only once that it has had enough, and more frames are under way. */
        if (gst_pad_check_reconfigure(&pad->parent) || pad->flow != GST_FLOW_EOS)
            pad->flow = gst_pad_push(&pad->parent, g_steal_pointer(&item->frame));
        return;
    }
    const GstEventType type = GST_EVENT_TYPE(item->event);
    if (type == GST_EVENT_GAP) {
        GstClockTime time, duration;
        gst_event_parse_gap(item->event, &time, &duration);
        /* A camera that is down at the start sends one ahead of any segment. */
        start_segment(pad, sink_pad);
        advance(pad, time, duration);
    }
    if ((type == GST_EVENT_STREAM_START || type == GST_EVENT_SEGMENT) && pad->flow == GST_FLOW_EOS)
        pad->flow = GST_FLOW_OK;
    gst_pad_push_event(&pad->parent, g_steal_pointer(&item->event));
}

void gpp_postproc_pad_push_items(GppPostprocPad *pad, GstPad *sink_pad, GQueue *items)
{
    for (GppFrameItem *item; (item = g_queue_pop_head(items)); gpp_frame_item_free(item))
        push_item(pad, sink_pad, item);
}

void gpp_postproc_pad_end_batch(GppPostprocPad *pad, GstPad *sink_pad, GstClockTime start,
                                GstClockTime end)
{
    const bool was_fed = pad->was_fed;
    GstSegment segment;
    pad->was_fed = false;
    if (was_fed || GST_PAD_IS_EOS(pad))
        return;
    /* A slower camera's frame lasts through the batches that it misses. A second gpubatch
     * must hear of that, or it would hold up the frames that come before the next. Times may be
     * rounded. */
    const bool frame_lasts = pad->running_time + GST_MSECOND >= end;
    if (!frame_lasts) {
        start_segment(pad, sink_pad);
        start = MAX(start, pad->running_time);
    }
    if (!get_time_segment(&pad->parent, &segment))
        return;
    const GstClockTime from =
        gst_segment_position_from_running_time(&segment, GST_FORMAT_TIME, start);
    const GstClockTime to = gst_segment_position_from_running_time(&segment, GST_FORMAT_TIME, end);
    if (!GST_CLOCK_TIME_IS_VALID(from) || !GST_CLOCK_TIME_IS_VALID(to))
        return;
    pad->running_time = MAX(pad->running_time, end);
    gst_pad_push_event(&pad->parent, (frame_lasts ? gpp_event_new_frame_lasts : gst_event_new_gap)(
                                         MIN(from, to), MAX(from, to) - MIN(from, to)));
}

void gpp_postproc_pad_preroll(GppPostprocPad *pad, GstPad *sink_pad)
{
    if (GST_PAD_IS_EOS(pad))
        return;
    start_segment(pad, sink_pad);
    GstSegment segment;
    GstClockTime time = 0;
    /* A sink ignores a gap that is not within the segment. */
    if (get_time_segment(&pad->parent, &segment)) {
        time = gst_segment_position_from_running_time(&segment, GST_FORMAT_TIME, pad->running_time);
        time = time < segment.stop ? time : segment.start;
    }
    /* With this flag, a compositor goes on showing the latest frame. */
    GstEvent *gap = gst_event_new_gap(time, 0);
    gst_event_set_gap_flags(gap, GST_GAP_FLAG_MISSING_DATA);
    gst_pad_push_event(&pad->parent, gap);
}

void gpp_postproc_pad_end(GppPostprocPad *pad, GstPad *sink_pad, GstEvent *eos)
{
    if (GST_PAD_IS_EOS(pad))
        return;
    start_stream(pad, sink_pad);
    gst_pad_push_event(&pad->parent, gst_event_ref(eos));
}

static void finalize(GObject *object)
{
    gpp_postproc_pad_reset(GPP_POSTPROC_PAD(object));
    G_OBJECT_CLASS(gpp_postproc_pad_parent_class)->finalize(object);
}

static void gpp_postproc_pad_class_init(GppPostprocPadClass *klass)
{
    G_OBJECT_CLASS(klass)->finalize = finalize;
}

static void gpp_postproc_pad_init(GppPostprocPad *pad)
{
}
