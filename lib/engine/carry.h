/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Takes other elements' metas from a frame to what was made of it. */
#pragma once

#include <gst/video/video.h>

#include "lib/engine/placement.h"

/* Those that do not depend on the picture. */
void gpp_carry_plain_metas(GstBuffer *output, GstBuffer *frame);

/* Also regions, detections and whatever else can follow the picture to its new geometry. */
void gpp_carry_video_metas(GstBuffer *output, const GppPlacement *placement,
                           const GstVideoInfo *frame_info, const GstVideoInfo *output_info);
