/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include <gst/gst.h>

#define GPP_AUTHOR "The gst-gpupreproc authors"

GST_ELEMENT_REGISTER_DECLARE(gpupreproc);
GST_ELEMENT_REGISTER_DECLARE(gpuresize);
GST_ELEMENT_REGISTER_DECLARE(gpunormalize);
GST_ELEMENT_REGISTER_DECLARE(gpubatch);
GST_ELEMENT_REGISTER_DECLARE(gpusrc);
GST_ELEMENT_REGISTER_DECLARE(gpuinfer);
GST_ELEMENT_REGISTER_DECLARE(gputensorview);
GST_ELEMENT_REGISTER_DECLARE(gpupostproc);
GST_ELEMENT_REGISTER_DECLARE(gpuoverlay);

/* A custom event with a `timestamp` and a `duration`, in which a stream has no new frame because
 * its latest one lasts. A GAP there would make a compositor blank that frame. */
#define GPP_FRAME_LASTS "gpupreproc-frame-lasts"

/* One live camera makes the latency of all gpupostproc's pads live. It answers this custom query
 * with TRUE on those whose own source is not. */
#define GPP_NOT_LIVE_QUERY "gpupreproc-not-live"

static inline gboolean gpp_peer_denies_being_live(GstPad *sink_pad)
{
    g_autoptr(GstQuery) query =
        gst_query_new_custom(GST_QUERY_CUSTOM, gst_structure_new_empty(GPP_NOT_LIVE_QUERY));
    return gst_pad_peer_query(sink_pad, query);
}

static inline gboolean gpp_peer_is_live(GstPad *sink_pad)
{
    g_autoptr(GstQuery) query = gst_query_new_latency();
    gboolean live = FALSE;
    if (gst_pad_peer_query(sink_pad, query))
        gst_query_parse_latency(query, &live, NULL, NULL);
    return live && !gpp_peer_denies_being_live(sink_pad);
}

/* Whether the outermost bin round the element waits for a sink's first frame or gap. */
static inline gboolean gpp_pipeline_is_prerolling(GstElement *element)
{
    g_autoptr(GstObject) top = gst_object_ref(element);
    for (GstObject *parent; (parent = gst_object_get_parent(top)); top = parent)
        gst_object_unref(top);
    return gst_element_get_state(GST_ELEMENT(top), NULL, NULL, 0) == GST_STATE_CHANGE_ASYNC;
}
