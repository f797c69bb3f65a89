/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/elements/batch-pad.h"

#include <stdlib.h>
#include <string.h>

#include "gst/elements/upstream.h"

#include "lib/engine/object.h"

G_DEFINE_TYPE_WITH_CODE(GstGpuBatchPad, gst_gpu_batch_pad, GST_TYPE_AGGREGATOR_PAD,
                        G_IMPLEMENT_INTERFACE(GST_TYPE_VIDEO_DIRECTION, NULL))

static void finalize(GObject *object)
{
    GstGpuBatchPad *pad = (GstGpuBatchPad *)object;
    gpp_source_reset(&pad->source);
    gpp_properties_clear(&pad->properties);
    G_OBJECT_CLASS(gst_gpu_batch_pad_parent_class)->finalize(object);
}

static void gst_gpu_batch_pad_class_init(GstGpuBatchPadClass *klass)
{
    G_OBJECT_CLASS(klass)->finalize = finalize;
    gpp_object_install_properties(klass, GPP_GROUP_SOURCE, offsetof(GstGpuBatchPad, properties));
}

static void gst_gpu_batch_pad_init(GstGpuBatchPad *pad)
{
    gpp_properties_init(&pad->properties);
    gpp_upstream_watch(GST_PAD(pad));
}

int gpp_batch_pad_number(const GstGpuBatchPad *pad)
{
    return (int)strtol(GST_OBJECT_NAME(pad) + strlen("sink_"), NULL, 10);
}

gboolean gpp_batch_pad_refresh(GstGpuBatchPad *pad, GError **error)
{
    bool changed = false;
    if (gpp_properties_refresh(&pad->properties, &pad->source.settings, &changed, error))
        return TRUE;
    g_prefix_error(error, "%s::", GST_OBJECT_NAME(pad));
    return FALSE;
}

/* Running times of the part of a buffer that lies within the segment. */
static bool clip_times(GstGpuBatchPad *pad, GstBuffer *buffer, GppWaiting *waiting)
{
    guint64 start = GST_BUFFER_PTS(buffer), stop = GST_CLOCK_TIME_NONE;
    waiting->start = waiting->end = GST_CLOCK_TIME_NONE;
    GST_OBJECT_LOCK(pad);
    const GstSegment segment = pad->parent.segment;
    GST_OBJECT_UNLOCK(pad);
    if (!GST_CLOCK_TIME_IS_VALID(start) || segment.format != GST_FORMAT_TIME)
        return true;

    const bool lasts = GST_BUFFER_DURATION_IS_VALID(buffer);
    stop = lasts ? start + GST_BUFFER_DURATION(buffer) : start;
    if (!gst_segment_clip(&segment, GST_FORMAT_TIME, start, stop, &start, &stop))
        return false;
    start = gst_segment_to_running_time(&segment, GST_FORMAT_TIME, start);
    stop = gst_segment_to_running_time(&segment, GST_FORMAT_TIME, stop);
    waiting->start = MIN(start, stop);
    waiting->end = lasts ? MAX(start, stop) : GST_CLOCK_TIME_NONE;
    return true;
}

GppWaiting gpp_batch_pad_peek(GstGpuBatchPad *pad)
{
    GppWaiting waiting = {GPP_WAITING_NOTHING, GST_CLOCK_TIME_NONE, GST_CLOCK_TIME_NONE};
    g_autoptr(GstBuffer) buffer = gst_aggregator_pad_peek_buffer(&pad->parent);
    if (buffer) {
        waiting.kind = gpp_buffer_is_gap(buffer) ? GPP_WAITING_GAP : GPP_WAITING_FRAME;
        clip_times(pad, buffer, &waiting);
    }
    return waiting;
}

bool gpp_batch_pad_clips(GstGpuBatchPad *pad, GstBuffer *buffer)
{
    GppWaiting unused;
    return !clip_times(pad, buffer, &unused);
}
