/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Takes other elements' metas from a frame to what was made of it. */
#pragma once

#include "lib/meta.h"

/* Whether a meta is another element's, and does not depend on the picture or its memory. */
bool gpp_meta_is_plain(const GstMeta *meta);
void gpp_meta_copy(GstBuffer *output, GstMeta *meta, GstBuffer *frame);

/* Gives video the regions, detections and whatever else can follow the picture into the slot. */
void gpp_metas_follow_picture(GstBuffer *output, const GstVideoInfo *output_info, GstBuffer *frame,
                              const GstVideoInfo *frame_info, const GppSlotInfo *slot);
