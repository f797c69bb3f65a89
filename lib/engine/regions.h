/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The rectangles of a frame that each get a slot. */
#pragma once

#include <gst/video/video.h>

#include "lib/settings/settings.h"

typedef struct GppRegion {
    GppRect rect; /* in the visible frame, and not empty */
    int id;
} GppRegion;

/* Walks the regions of one frame. Nothing is stored, so there may be any number. */
typedef struct GppRegionWalk {
    const GppSettings *settings;
    GstBuffer *buffer;
    GppRect bounds;
    int index;
    gpointer next_meta, next_detection;
    bool past_metas;
} GppRegionWalk;

/* `bounds` is the source's crop. */
GppRegionWalk gpp_regions_walk(const GppSettings *settings, GstBuffer *buffer, GppRect bounds);
bool gpp_regions_next(GppRegionWalk *walk, GppRegion *region);

/* How many slots the regions need, if nobody says otherwise. */
int gpp_regions_count(const GppSettings *settings);
/* The rectangle that the output's size follows, if nobody says otherwise. */
GppRect gpp_regions_typical(const GppSettings *settings, GppRect bounds);

/* The meta's fields are unsigned, and may hold more than a GppRect. */
GppRect gpp_roi_rect(const GstVideoRegionOfInterestMeta *roi);
