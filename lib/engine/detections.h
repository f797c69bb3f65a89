/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A buffer's analytics detections. Before GStreamer 1.24 it never has any. */
#pragma once

#include <gst/video/video.h>

#include "kernels/mapping.h"

/* In the visible frame. */
typedef struct GppDetection {
    int id;
    GQuark type;
    float confidence;
    GppRect rect; /* upright, and round the whole of an oriented one */
    bool is_oriented;
    GppQuad quad; /* top left, top right, bottom right, bottom left */
} GppDetection;

typedef struct GppDetectionWalk {
    GstBuffer *buffer;
    GstMeta *meta;
    const GstVideoCropMeta *crop_meta;
    gpointer next_detection, next_roi;
    bool has_no_detected_roi;
} GppDetectionWalk;

GppDetectionWalk gpp_detections_walk(GstBuffer *buffer);
bool gpp_detections_next(GppDetectionWalk *walk, GppDetection *detection);

/* gpupostproc, like DL Streamer, describes an object both as a detection and as a region meta.
 * Returns that meta, or NULL. It takes constant time while the two come in the same order. */
GstVideoRegionOfInterestMeta *gpp_detection_find_roi(GppDetectionWalk *walk,
                                                     const GppDetection *detection);
