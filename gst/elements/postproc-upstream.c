/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What comes from downstream goes round the model if it is about one stream's frames, and else
 * through it. */
#include "gst/elements/postproc.h"
#include "gst/elements/timing.h"
#include "gst/elements/transform.h"

bool gpp_query_is_within_stage(GstQuery *query)
{
    const GstStructure *structure = gst_query_get_structure(query);
    return gpp_query_is_model_info(query) ||
           (GST_QUERY_TYPE(query) == GST_QUERY_CUSTOM && structure &&
            g_str_has_prefix(gst_structure_get_name(structure), "gpupreproc-"));
}

/* Each sink of a pipeline sends the same seek. */
static gboolean seek_once(GstGpuPostproc *self, GstEvent *event)
{
    const guint32 seqnum = gst_event_get_seqnum(event);
    GST_OBJECT_LOCK(self);
    const bool is_repeat = self->latest_seek == seqnum;
    gboolean result = self->seek_result |= !is_repeat;
    self->latest_seek = seqnum;
    GST_OBJECT_UNLOCK(self);
    if (is_repeat) {
        gst_event_unref(event);
        return result;
    }
    result = gst_pad_push_event(self->sink_pad, event);
    GST_OBJECT_LOCK(self);
    self->seek_result = result;
    GST_OBJECT_UNLOCK(self);
    return result;
}

gboolean gpp_postproc_src_event(GstPad *pad, GstObject *parent, GstEvent *event)
{
    GstGpuPostproc *self = GPU_POSTPROC(parent);
    const GstEventType type = GST_EVENT_TYPE(event);
    if (type == GST_EVENT_SEEK && GPP_POSTPROC_PAD(pad) != self->src_pad)
        return seek_once(self, event);
    /* These are about one stream's frames, and are nothing to the model or to other cameras. */
    if (type == GST_EVENT_QOS || type == GST_EVENT_NAVIGATION || type == GST_EVENT_RECONFIGURE ||
        type == GST_EVENT_CUSTOM_UPSTREAM) {
        g_autoptr(GstPad) input =
            gpp_frame_queue_get_input(self->queue, GPP_POSTPROC_PAD(pad)->stream);
        if (input)
            return gst_pad_push_event(input, event);
    }
    return gst_pad_push_event(self->sink_pad, event);
}

/* A sink would hold each frame for that long, and a camera has too few buffers for it. */
static void deduct_clip_latency(GstQuery *query, GstPad *input)
{
    g_autoptr(GstElement) first = gst_pad_get_parent_element(input);
    gboolean live;
    GstClockTime least, most;
    gst_query_parse_latency(query, &live, &least, &most);
    const GstClockTime clip = MIN(gpp_transform_get_clip_latency(first), least);
    gst_query_set_latency(query, live, least - clip,
                          GST_CLOCK_TIME_IS_VALID(most) ? most - MIN(clip, most) : most);
}

gboolean gpp_postproc_src_query(GstPad *pad, GstObject *parent, GstQuery *query)
{
    g_autoptr(GstPad) input =
        gpp_frame_queue_get_input(GPU_POSTPROC(parent)->queue, GPP_POSTPROC_PAD(pad)->stream);
    if (gpp_query_is_within_stage(query))
        return input &&
               gst_structure_has_name(gst_query_get_structure(query), GPP_NOT_LIVE_QUERY) &&
               !gpp_peer_is_live(input);
    if (GST_QUERY_TYPE(query) != GST_QUERY_CAPS) {
        const gboolean answered = gst_pad_query_default(pad, parent, query);
        if (answered && input && GST_QUERY_TYPE(query) == GST_QUERY_LATENCY)
            deduct_clip_latency(query, input);
        return answered;
    }
    GstCaps *filter;
    gst_query_parse_caps(query, &filter);
    g_autoptr(GstCaps) ours = gst_pad_get_pad_template_caps(input ? input : pad);
    g_autoptr(GstCaps) offered =
        input ? gst_pad_peer_query_caps(input, filter) : gst_caps_ref(filter ? filter : ours);
    g_autoptr(GstCaps) caps = gst_caps_intersect_full(offered, ours, GST_CAPS_INTERSECT_FIRST);
    gst_query_set_caps_result(query, caps);
    return TRUE;
}
