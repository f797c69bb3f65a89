/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The parts of a frame that each get a slot. */
#pragma once

#include "lib/engine/detections.h"
#include "lib/engine/region-shape.h"

/* A frame's regions, where its client knows them better than the settings do. */
typedef struct GppGivenRegions {
    const GArray *boxes;    /* of GppRegion, whose rectangles and ids are read */
    const GArray *outlines; /* of GppOutline */
    bool keep_places;       /* so a skipped region still comes, and is marked */
} GppGivenRegions;

/* Walks the regions of one frame. Nothing is stored, so there may be any number. */
typedef struct GppRegionWalk {
    const GppSettings *settings;
    GstBuffer *buffer;
    GppRegionSpace space;
    GppGivenRegions given;

    int index;
    const GstVideoCropMeta *crop_meta;
    gpointer next_meta;
    GppDetectionWalk detections;
    int n_metas, n_detections; /* so far */
    bool past_metas;

    int n_skipped;        /* so far */
    bool lacks_landmarks; /* some region did, for `align` */
} GppRegionWalk;

GppRegionWalk gpp_regions_walk(const GppSettings *settings, GstBuffer *buffer,
                               const GppRegionSpace *space, GppGivenRegions given);
/* Skips those of which nothing usable is left. */
bool gpp_regions_next(GppRegionWalk *walk, GppRegion *region);

/* How many regions each frame has; 0 if only the frames can tell. */
int gpp_regions_count(const GppSettings *settings);
/* The picture that the output's size follows, if nobody says otherwise. */
GppExtent gpp_regions_typical(const GppSettings *settings, const GppRegionSpace *space);

/* A rectangle that `meta` holds, in the visible frame. `crop_meta` is the buffer's, or NULL. */
GppRect gpp_meta_rect_in_visible(GppRect rect, const GstMeta *meta,
                                 const GstVideoCropMeta *crop_meta);
GppRect gpp_roi_rect(const GstVideoRegionOfInterestMeta *roi, const GstVideoCropMeta *crop_meta);

/* The `points` of a `landmarks` or `quad` parameter of `meta`, in the visible frame. Returns how
 * many there are, and writes those that fit. What is no number becomes NaN. */
int gpp_param_points(const GstStructure *param, const GstMeta *meta,
                     const GstVideoCropMeta *crop_meta, GppPoint *points, int capacity);
