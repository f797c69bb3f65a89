/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the elements find out, and tell each other, about a stream's time. */
#pragma once

#include <gst/gst.h>
#include <stdbool.h>

/* Whether the outermost bin round the element waits for a sink's first frame or gap. */
bool gpp_pipeline_is_prerolling(GstElement *element);

/* The running times between which something lasts, as far as it lies in a time segment. Returns
 * false if none of it does. With no duration, the two are the same. */
bool gpp_segment_running_times(const GstSegment *segment, GstClockTime time, GstClockTime duration,
                               GstClockTime *start, GstClockTime *end);

/* Says that a stream has no new frame for so long, because its latest one lasts. A GAP there would
 * make a compositor blank that frame. */
GstEvent *gpp_event_new_frame_lasts(GstClockTime time, GstClockTime duration);
/* Reads that event or a GAP, and returns false for any other. */
bool gpp_event_parse_no_frame(GstEvent *event, GstClockTime *time, GstClockTime *duration);

/* One live camera makes the latency of all gpupostproc's pads live. It answers this custom query
 * with TRUE on those whose own source is not. */
#define GPP_NOT_LIVE_QUERY "gpupreproc-not-live"
bool gpp_peer_denies_being_live(GstPad *sink_pad);
/* By the latency query and that one. */
bool gpp_peer_is_live(GstPad *sink_pad);
