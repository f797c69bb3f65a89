/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/elements/timing.h"

#define FRAME_LASTS "gpupreproc-frame-lasts"

bool gpp_pipeline_is_prerolling(GstElement *element)
{
    g_autoptr(GstObject) top = gst_object_ref(element);
    for (GstObject *parent; (parent = gst_object_get_parent(top)); top = parent)
        gst_object_unref(top);
    return gst_element_get_state(GST_ELEMENT(top), NULL, NULL, 0) == GST_STATE_CHANGE_ASYNC;
}

bool gpp_segment_running_times(const GstSegment *segment, GstClockTime time, GstClockTime duration,
                               GstClockTime *start, GstClockTime *end)
{
    GstClockTime stop = duration < GST_CLOCK_TIME_NONE - time ? time + duration : time;
    if (!gst_segment_clip(segment, GST_FORMAT_TIME, time, stop, &time, &stop))
        return false;
    time = gst_segment_to_running_time(segment, GST_FORMAT_TIME, time);
    stop = gst_segment_to_running_time(segment, GST_FORMAT_TIME, stop);
    *start = MIN(time, stop);
    *end = MAX(time, stop);
    return true;
}

GstEvent *gpp_event_new_frame_lasts(GstClockTime time, GstClockTime duration)
{
    return gst_event_new_custom(GST_EVENT_CUSTOM_DOWNSTREAM,
                                gst_structure_new(FRAME_LASTS, "timestamp", G_TYPE_UINT64, time,
                                                  "duration", G_TYPE_UINT64, duration, NULL));
}

bool gpp_event_parse_no_frame(GstEvent *event, GstClockTime *time, GstClockTime *duration)
{
    if (GST_EVENT_TYPE(event) == GST_EVENT_GAP) {
        gst_event_parse_gap(event, time, duration);
        return true;
    }
    return gst_event_has_name(event, FRAME_LASTS) &&
           gst_structure_get(gst_event_get_structure(event), "timestamp", G_TYPE_UINT64, time,
                             "duration", G_TYPE_UINT64, duration, NULL);
}

bool gpp_peer_denies_being_live(GstPad *sink_pad)
{
    g_autoptr(GstQuery) query =
        gst_query_new_custom(GST_QUERY_CUSTOM, gst_structure_new_empty(GPP_NOT_LIVE_QUERY));
    return gst_pad_peer_query(sink_pad, query);
}

bool gpp_peer_is_live(GstPad *sink_pad)
{
    g_autoptr(GstQuery) query = gst_query_new_latency();
    gboolean live = FALSE;
    if (gst_pad_peer_query(sink_pad, query))
        gst_query_parse_latency(query, &live, NULL, NULL);
    return live && !gpp_peer_denies_being_live(sink_pad);
}
