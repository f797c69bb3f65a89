/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The parts of a frame that each get a slot. */
#pragma once

#include "lib/engine/detections.h"
#include "lib/meta.h"
#include "lib/settings/settings.h"

typedef struct GppRegion {
    GppRect rect; /* in the visible frame */
    int id;
    GppRegionOrigin origin;
    int index; /* of a meta or detection, among all that the frame has */
} GppRegion;

/* Walks the regions of one frame. Nothing is stored, so there may be any number. */
typedef struct GppRegionWalk {
    const GppSettings *settings;
    GstBuffer *buffer;
    GppRect bounds;        /* the source's `crop` */
    const GArray *regions; /* optional: these GppRegions, whatever the settings say */

    int index;
    const GstVideoCropMeta *crop_meta;
    gpointer next_meta;
    GppDetectionWalk detections;
    int n_metas, n_detections; /* so far */
    bool past_metas;
} GppRegionWalk;

GppRegionWalk gpp_regions_walk(const GppSettings *settings, GstBuffer *buffer, GppRect bounds,
                               const GArray *regions);
/* The region is clipped to the bounds. Those that leave nothing are skipped. */
bool gpp_regions_next(GppRegionWalk *walk, GppRegion *region);

/* How many regions each frame has; 0 if only the frames can tell. */
int gpp_regions_count(const GppSettings *settings);
/* The rectangle that the output's size follows, if nobody says otherwise. */
GppRect gpp_regions_typical(const GppSettings *settings, GppRect bounds);

/* A rectangle that `meta` holds, in the visible frame. `crop_meta` is the buffer's, or NULL. */
GppRect gpp_meta_rect_in_visible(GppRect rect, const GstMeta *meta,
                                 const GstVideoCropMeta *crop_meta);
GppRect gpp_roi_rect(const GstVideoRegionOfInterestMeta *roi, const GstVideoCropMeta *crop_meta);
