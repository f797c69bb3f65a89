/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Packaging: how written bytes leave, as a tensor or as video. */
#pragma once

#include "lib/engine/gather.h"
#include "lib/engine/negotiate.h"

/* Gives an output what it inherits from a frame: timestamps, flags, and the metas that do not
 * depend on the picture. */
void gpp_package_inherit(GstBuffer *output, GppQueuedFrame *frame);

/* Gives video the frame's regions and detections, moved with the picture, and its seal. */
void gpp_package_video(GstBuffer *output, const GppOutput *decided, const GppQueuedFrame *frame,
                       const GppSlotInfo *slot);

/* Whether an imported frame already is the video that would be made of it. `allocation` is
 * downstream's answer, or NULL. */
bool gpp_package_can_pass_through(const GppOutput *decided, GstQuery *allocation,
                                  const GppQueuedFrame *frame, const GppMapping *mapping);
/* Takes such a frame, and returns it writable. */
GstBuffer *gpp_package_pass_through(GstBuffer *frame);
