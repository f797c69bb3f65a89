/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "lib/engine/detections.h"

#include "config.h"
#include "lib/engine/regions.h"

#ifdef HAVE_ANALYTICS
#include <gst/analytics/analytics.h>
#endif

GppDetectionWalk gpp_detections_walk(GstBuffer *buffer)
{
    GppDetectionWalk walk = {buffer};
#ifdef HAVE_ANALYTICS
    walk.meta = (GstMeta *)gst_buffer_get_analytics_relation_meta(buffer);
    walk.crop_meta = gst_buffer_get_video_crop_meta(buffer);
#endif
    return walk;
}

#ifdef HAVE_ANALYTICS
/* An oriented detection is a box that turns clockwise about its centre. */
static void find_corners(const GppDetectionWalk *walk, const GstAnalyticsODMtd *found,
                         GppDetection *detection)
{
    GppRect box = detection->rect;
    float angle = 0;
#if GST_CHECK_VERSION(1, 26, 0)
    float confidence;
    gst_analytics_od_mtd_get_oriented_location(found, &box.x, &box.y, &box.width, &box.height,
                                               &angle, &confidence);
    box = gpp_meta_rect_in_visible(box, walk->meta, walk->crop_meta);
#endif
    const GppPoint center = {box.x + box.width / 2.0, box.y + box.height / 2.0};
    detection->is_oriented = angle != 0;
    detection->quad = gpp_quad_of_rotated_box(center, (GppExtent){box.width, box.height}, angle);
}
#endif

bool gpp_detections_next(GppDetectionWalk *walk, GppDetection *detection)
{
#ifdef HAVE_ANALYTICS
    GstAnalyticsODMtd found;
    while (walk->meta && gst_analytics_relation_meta_iterate(
                             (GstAnalyticsRelationMeta *)walk->meta, &walk->next_detection,
                             gst_analytics_od_mtd_get_mtd_type(), &found)) {
        GppRect r;
        if (!gst_analytics_od_mtd_get_location(&found, &r.x, &r.y, &r.width, &r.height,
                                               &detection->confidence))
            continue;
        detection->id = (int)found.id;
        detection->type = gst_analytics_od_mtd_get_obj_type(&found);
        detection->rect = gpp_meta_rect_in_visible(r, walk->meta, walk->crop_meta);
        find_corners(walk, &found, detection);
        return true;
    }
#endif
    return false;
}

static bool describes(const GppDetectionWalk *walk, const GstVideoRegionOfInterestMeta *roi,
                      const GstStructure *param, const GppDetection *detection)
{
    /* Elements that scale the two round them differently, so the boxes need only meet. */
    double confidence;
    GppRect shared;
    return roi->roi_type == detection->type &&
           gst_structure_get_double(param, "confidence", &confidence) &&
           (float)confidence == detection->confidence &&
           gpp_rect_clip(gpp_roi_rect(roi, walk->crop_meta), detection->rect, &shared);
}

/* Goes on from the latest match, so that each meta is matched once. */
GstVideoRegionOfInterestMeta *gpp_detection_find_roi(GppDetectionWalk *walk,
                                                     const GppDetection *detection)
{
    gpointer state = walk->next_roi;
    bool any_detected = false;
    for (GstVideoRegionOfInterestMeta *roi;
         !walk->has_no_detected_roi &&
         (roi = (gpointer)gst_buffer_iterate_meta_filtered(
              walk->buffer, &state, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE));) {
        const GstStructure *param = gst_video_region_of_interest_meta_get_param(roi, "detection");
        any_detected |= param != NULL;
        if (param && describes(walk, roi, param, detection)) {
            walk->next_roi = state;
            return roi;
        }
    }
    walk->has_no_detected_roi = !any_detected;
    return NULL;
}
