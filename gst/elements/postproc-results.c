/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/elements/postproc-results.h"

#include <math.h>

#include "config.h"
#include "lib/engine/detections.h"
#include "lib/engine/regions.h"
#include "lib/meta-structure.h"
#include "lib/output.h"

#ifdef HAVE_ANALYTICS
#include <gst/analytics/analytics.h>
#endif

typedef GstVideoRegionOfInterestMeta Roi;

/* A frame that is getting its results. */
typedef struct Target {
    const GppFrameResults *from;
    GstBuffer *frame;
    const GstVideoCropMeta *crop_meta;
    GPtrArray *rois;         /* that it came with */
    GArray *detections;      /* GppDetection, likewise */
    GHashTable *twin_of_roi; /* Roi to GppDetection, where both describe one object */
    GHashTable *used_ids;
    int next_id;
} Target;

/* What a slot showed: a region meta, an analytics detection, both or neither. */
typedef struct Parent {
    Roi *roi;
    const GppDetection *detection;
} Parent;

GppFrameResults *gpp_frame_results_new(void)
{
    GppFrameResults *results = g_new0(GppFrameResults, 1);
    gpp_results_init(&results->results);
    results->slots = g_array_new(FALSE, FALSE, sizeof(GppResultRegion));
    results->outputs = g_ptr_array_new_with_free_func(g_object_unref);
    return results;
}

void gpp_frame_results_free(gpointer data)
{
    GppFrameResults *results = data;
    gpp_results_clear(&results->results);
    g_array_unref(results->slots);
    g_clear_pointer(&results->labels, g_ptr_array_unref);
    g_ptr_array_unref(results->outputs);
    g_free(results);
}

/* gst_buffer_make_writable() would copy memory that may not be shared, and would let a pool take
 * its buffer back while the pixels are still in use. */
static GstBuffer *make_metas_writable(GstBuffer *frame)
{
    if (gst_buffer_is_writable(frame))
        return frame;
    GstBuffer *shell = gst_buffer_new();
    for (guint i = 0; i < gst_buffer_n_memory(frame); i++)
        gst_buffer_append_memory(shell, gst_buffer_get_memory(frame, i));
    gst_buffer_copy_into(shell, frame, GST_BUFFER_COPY_FLAGS | GST_BUFFER_COPY_TIMESTAMPS, 0, -1);
    /* gst_buffer_copy_into() leaves out the video meta unless it copies the memory too. */
    gpointer state = NULL;
    for (GstMeta *meta; (meta = gst_buffer_iterate_meta(frame, &state));)
        if (meta->info->transform_func)
            meta->info->transform_func(shell, meta, frame, _gst_meta_transform_copy,
                                       &(GstMetaTransformCopy){FALSE, 0, (gsize)-1});
    gst_buffer_add_parent_buffer_meta(shell, frame);
    gst_buffer_unref(frame);
    return shell;
}

static void survey(Target *target)
{
    gpointer state = NULL;
    target->crop_meta = gst_buffer_get_video_crop_meta(target->frame);
    for (Roi *roi; (roi = (Roi *)gst_buffer_iterate_meta_filtered(
                        target->frame, &state, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE));) {
        g_ptr_array_add(target->rois, roi);
        g_hash_table_add(target->used_ids, GINT_TO_POINTER(roi->id));
    }
    GppDetectionWalk walk = gpp_detections_walk(target->frame);
    for (GppDetection detection; gpp_detections_next(&walk, &detection);)
        g_array_append_val(target->detections, detection);
    for (guint i = 0; i < target->detections->len; i++) {
        GppDetection *detection = &g_array_index(target->detections, GppDetection, i);
        Roi *roi = gpp_detection_find_roi(&walk, detection);
        if (roi)
            g_hash_table_insert(target->twin_of_roi, roi, detection);
        else
            g_hash_table_add(target->used_ids, GINT_TO_POINTER(detection->id));
    }
}

/* By its place on the frame, since many elements give all their metas the same id. */
static Parent find_parent(const Target *target, const GppResultRegion *region)
{
    const guint index = region->index;
    if (region->origin == GPP_REGION_OF_ROI && index < target->rois->len) {
        Roi *roi = target->rois->pdata[index];
        return (Parent){roi, g_hash_table_lookup(target->twin_of_roi, roi)};
    }
    if (region->origin == GPP_REGION_OF_DETECTION && index < target->detections->len)
        return (Parent){NULL, &g_array_index(target->detections, GppDetection, index)};
    return (Parent){0};
}

static Roi *add_roi(Target *target, GQuark type, GppRect rect)
{
    Roi *roi = gst_buffer_add_video_region_of_interest_meta_id(target->frame, type, rect.x, rect.y,
                                                               rect.width, rect.height);
    while (g_hash_table_contains(target->used_ids, GINT_TO_POINTER(target->next_id)))
        target->next_id++;
    roi->id = target->next_id++;
    roi->parent_id = -1;
    return roi;
}

static GstStructure *describe_points(const GppResult *result, const GppLandmark *landmarks)
{
    const bool is_pose = result->kind == GPP_RESULT_POSE;
    const int count = (int)result->n_points;
    g_autofree GppPoint *points = g_new(GppPoint, count);
    g_autofree double *confidences = g_new(double, count);
    for (int i = 0; i < count; i++) {
        points[i] = landmarks[i].at;
        confidences[i] = landmarks[i].confidence;
    }
    GstStructure *param = gst_structure_new_empty(is_pose ? "landmarks" : "quad");
    gpp_structure_set_doubles(param, "points", &points->x, 2 * count);
    if (is_pose)
        gpp_structure_set_doubles(param, "confidences", confidences, count);
    return param;
}

#ifdef HAVE_ANALYTICS
static GstAnalyticsRelationMeta *relation_meta(GstBuffer *frame)
{
    GstAnalyticsRelationMeta *meta = gst_buffer_get_analytics_relation_meta(frame);
    return meta ? meta : gst_buffer_add_analytics_relation_meta(frame);
}

static gboolean add_od_mtd(const Target *target, const GppResult *result, const Roi *roi,
                           GstAnalyticsODMtd *added)
{
    GstAnalyticsRelationMeta *meta = relation_meta(target->frame);
    /* All detections share one meta, whose age says if they are in the visible frame. */
    const GppRect origin =
        gpp_meta_rect_in_visible((GppRect){0}, (GstMeta *)meta, target->crop_meta);
#if GST_CHECK_VERSION(1, 26, 0)
    if (result->kind == GPP_RESULT_QUAD) {
        const GppLandmark *corners = gpp_result_points(&target->from->results, result);
        const GppPoint a = corners[0].at, b = corners[1].at, c = corners[2].at;
        const double width = hypot(b.x - a.x, b.y - a.y), height = hypot(c.x - b.x, c.y - b.y);
        const double angle = fmod(atan2(b.y - a.y, b.x - a.x) + 2 * G_PI, 2 * G_PI);
        const GppBox box = {(a.x + c.x - width) / 2, (a.y + c.y - height) / 2, width, height};
        const GppRect r = fabs(box.x) + fabs(box.y) + width + height < G_MAXINT32 / 2
                              ? gpp_box_round(box)
                              : gpp_box_round(result->box);
        return gst_analytics_relation_meta_add_oriented_od_mtd(meta, roi->roi_type, r.x - origin.x,
                                                               r.y - origin.y, r.width, r.height,
                                                               (float)angle, result->score, added);
    }
#endif
    return gst_analytics_relation_meta_add_od_mtd(meta, roi->roi_type, (int)roi->x - origin.x,
                                                  (int)roi->y - origin.y, (int)roi->w, (int)roi->h,
                                                  result->score, added);
}
#endif

static void add_detection(Target *target, const GppResult *result, GQuark label, Parent parent)
{
    Roi *roi = add_roi(target, label, gpp_box_round(result->box));
    roi->parent_id = parent.roi ? parent.roi->id : parent.detection ? parent.detection->id : -1;
    gst_video_region_of_interest_meta_add_param(
        roi, gst_structure_new("detection", "confidence", G_TYPE_DOUBLE, (double)result->score,
                               "label_id", G_TYPE_INT, result->label_id, NULL));
    if (result->n_points)
        gst_video_region_of_interest_meta_add_param(
            roi, describe_points(result, gpp_result_points(&target->from->results, result)));
#ifdef HAVE_ANALYTICS
    GstAnalyticsODMtd added;
    if (add_od_mtd(target, result, roi, &added) && parent.detection) {
        gst_analytics_relation_meta_set_relation(added.meta, GST_ANALYTICS_REL_TYPE_CONTAIN,
                                                 parent.detection->id, added.id);
        gst_analytics_relation_meta_set_relation(added.meta, GST_ANALYTICS_REL_TYPE_IS_PART_OF,
                                                 added.id, parent.detection->id);
    }
#endif
}

/* One that an earlier classifier made for the same part of the frame. */
static Roi *find_classified(const Target *target, GppRect rect)
{
    for (guint i = 0; i < target->rois->len; i++) {
        Roi *roi = target->rois->pdata[i];
        const GppRect other = gpp_roi_rect(roi, target->crop_meta);
        if (!memcmp(&rect, &other, sizeof rect) && roi->params &&
            gst_structure_has_name(roi->params->data, "classification"))
            return roi;
    }
    return NULL;
}

/* A region meta for a detection that has none. With its confidence, the two still count as one. */
static Roi *add_twin(Target *target, const GppDetection *detection)
{
    Roi *roi = add_roi(target, detection->type, detection->rect);
    gst_video_region_of_interest_meta_add_param(
        roi, gst_structure_new("detection", "confidence", G_TYPE_DOUBLE,
                               (double)detection->confidence, NULL));
    return roi;
}

/* Returns the box of the region that gets it. */
static GppBox add_class(Target *target, const GppResult *result, GQuark label, Parent parent)
{
    const GppRect shown = gpp_box_round(result->box);
    Roi *roi = parent.roi         ? parent.roi
               : parent.detection ? add_twin(target, parent.detection)
                                  : find_classified(target, shown);
    if (!roi)
        roi = add_roi(target, label, shown);
    gst_video_region_of_interest_meta_add_param(
        roi, gst_structure_new("classification", "label", G_TYPE_STRING, g_quark_to_string(label),
                               "confidence", G_TYPE_DOUBLE, (double)result->score, "label_id",
                               G_TYPE_INT, result->label_id, NULL));
#ifdef HAVE_ANALYTICS
    GstAnalyticsClsMtd added;
    if (gst_analytics_relation_meta_add_one_cls_mtd(relation_meta(target->frame), result->score,
                                                    label, &added) &&
        parent.detection)
        gst_analytics_relation_meta_set_relation(added.meta, GST_ANALYTICS_REL_TYPE_RELATE_TO,
                                                 parent.detection->id, added.id);
#endif
    const GppRect rect = gpp_roi_rect(roi, target->crop_meta);
    return (GppBox){rect.x, rect.y, rect.width, rect.height};
}

static GQuark label_of(const GPtrArray *labels, int id)
{
    if (labels && (guint)id < labels->len)
        return g_quark_from_string(labels->pdata[id]);
    char number[16];
    g_snprintf(number, sizeof number, "%d", id);
    return g_quark_from_string(number);
}

static void attach_results(Target *target, int stream, GstElement *announcer)
{
    const GppFrameResults *from = target->from;
    for (guint i = 0; i < from->results.list->len; i++) {
        const GppResult *result = gpp_results_at(&from->results, i);
        const GppResultRegion *region = &g_array_index(from->slots, GppResultRegion, result->slot);
        const GQuark label = label_of(from->labels, result->label_id);
        GppBox box = result->box;
        if (result->kind == GPP_RESULT_CLASS)
            box = add_class(target, result, label, find_parent(target, region));
        else
            add_detection(target, result, label, find_parent(target, region));
        if (!announcer)
            continue;
        /* clang-format off */
        GstStructure *message = gst_structure_new("gpupreproc-result",
            "stream", G_TYPE_INT, stream,
            "region-id", G_TYPE_INT, region->id,
            "pts", G_TYPE_UINT64, GST_BUFFER_PTS(target->frame),
            "label", G_TYPE_STRING, g_quark_to_string(label),
            "label-id", G_TYPE_INT, result->label_id,
            "score", G_TYPE_DOUBLE, (double)result->score,
            "x", G_TYPE_DOUBLE, box.x,
            "y", G_TYPE_DOUBLE, box.y,
            "width", G_TYPE_DOUBLE, box.width,
            "height", G_TYPE_DOUBLE, box.height,
            NULL);
        /* clang-format on */
        gst_element_post_message(announcer,
                                 gst_message_new_element(GST_OBJECT(announcer), message));
    }
}

GstBuffer *gpp_frame_results_attach(const GppFrameResults *results, GstBuffer *frame, int stream,
                                    GstElement *announcer)
{
    if (!results->results.list->len && !results->outputs->len)
        return frame;
    frame = make_metas_writable(frame);
    for (guint i = 0; i < results->outputs->len; i++)
        gpp_raw_output_attach(frame, results->outputs->pdata[i]);

    g_autoptr(GPtrArray) rois = g_ptr_array_new();
    g_autoptr(GArray) detections = g_array_new(FALSE, FALSE, sizeof(GppDetection));
    g_autoptr(GHashTable) twins = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) used_ids = g_hash_table_new(NULL, NULL);
    Target target = {results, frame, NULL, rois, detections, twins, used_ids};
    survey(&target);
    attach_results(&target, stream, announcer);
    return frame;
}
