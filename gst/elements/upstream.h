/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Puts right what a stream says, where the elements upstream lose it or leave it stale. */
#pragma once

#include <gst/gst.h>

/* From now on, the caps that pass this pad have the colorimetry that the coded stream states, and
 * its tags have the orientation that the frames still need. Call it once, before data flows. The
 * pad may have either direction, and several watched pads in a row correct nothing twice. */
void gpp_upstream_watch(GstPad *pad);

/* The caps that this pad would have now if it were watched, or NULL. For its streaming thread. */
GstCaps *gpp_upstream_caps(GstPad *pad);

/* The nearest element of this factory that the pad's frames come through, or NULL. */
GstElement *gpp_upstream_element(GstPad *pad, const char *factory);
