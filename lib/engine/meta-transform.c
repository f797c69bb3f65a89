/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "lib/engine/meta-transform.h"

#include "config.h"
#include "lib/engine/regions.h"
#include "lib/meta-structure.h"

#ifdef HAVE_ANALYTICS
#include <gst/analytics/analytics.h>
#endif

typedef struct Move {
    GstBuffer *frame, *output;
    GstVideoInfo frame_info, output_info; /* the first has the visible part's size */
    const GstVideoCropMeta *crop_meta;
    const GppMapping *mapping;
    GppRect shown; /* the picture's part of the output */
} Move;

static bool has_only_tags(const GstMeta *meta, const char *const *allowed)
{
    const char *const *tags = gst_meta_api_type_get_tags(meta->info->api);
    for (; tags && *tags; tags++)
        if (!g_strv_contains(allowed, *tags))
            return false;
    return true;
}

static bool is_analytics(const GstMeta *meta)
{
    return g_str_equal(g_type_name(meta->info->api), "GstAnalyticsRelationMetaAPI");
}

bool gpp_meta_is_plain(const GstMeta *meta)
{
    static const char *const harmless[] = {GST_META_TAG_VIDEO_STR, NULL};
    /* Older releases leave these two untagged, although they hold memory and coordinates. */
    return has_only_tags(meta, harmless) && meta->info->api != GST_PARENT_BUFFER_META_API_TYPE &&
           !is_analytics(meta) && !gpp_meta_is_ours(meta);
}

static gboolean transform(GstBuffer *output, GstMeta *meta, GstBuffer *frame, GQuark type,
                          gpointer data)
{
    return meta->info->transform_func &&
           meta->info->transform_func(output, meta, frame, type, data);
}

void gpp_meta_copy(GstBuffer *output, GstMeta *meta, GstBuffer *frame)
{
    GstMetaTransformCopy whole = {FALSE, 0, (gsize)-1};
    transform(output, meta, frame, _gst_meta_transform_copy, &whole);
}

static bool move_rect(const Move *move, GppRect *rect)
{
    GppBox box = {rect->x, rect->y, rect->width, rect->height};
    if (rect->width <= 0 || rect->height <= 0 || !gpp_mapping_box_to_slot(move->mapping, &box))
        return false;
    return gpp_rect_clip(gpp_box_round(box), move->shown, rect);
}

/* A region's landmarks and quad move with it. */
static GstStructure *move_param(const Move *move, const GstMeta *meta, const GstStructure *param)
{
    GstStructure *moved = gst_structure_copy(param);
    if (!gst_structure_has_name(param, "landmarks") && !gst_structure_has_name(param, "quad"))
        return moved;

    const int n_points = gpp_param_points(param, meta, move->crop_meta, NULL, 0);
    g_autofree GppPoint *points = g_new(GppPoint, n_points);
    gpp_param_points(param, meta, move->crop_meta, points, n_points);
    /* Landmarks count pixel centres as whole numbers, and the mapping counts edges. */
    const double shift = gst_structure_has_name(param, "landmarks") ? 0.5 : 0;
    for (int i = 0; i < n_points; i++) {
        const GppPoint p = gpp_mapping_point_to_slot(
            move->mapping, (GppPoint){points[i].x + shift, points[i].y + shift});
        points[i] = (GppPoint){p.x - shift, p.y - shift};
    }
    if (n_points)
        gpp_structure_set_doubles(moved, "points", &points->x, 2 * n_points);
    return moved;
}

static void move_roi(const Move *move, const GstVideoRegionOfInterestMeta *roi)
{
    GppRect rect = gpp_roi_rect(roi, move->crop_meta);
    if (!move_rect(move, &rect))
        return;
    GstVideoRegionOfInterestMeta *moved = gst_buffer_add_video_region_of_interest_meta_id(
        move->output, roi->roi_type, rect.x, rect.y, rect.width, rect.height);
    moved->id = roi->id;
    moved->parent_id = roi->parent_id;
    for (const GList *param = roi->params; param; param = param->next)
        gst_video_region_of_interest_meta_add_param(moved,
                                                    move_param(move, &roi->meta, param->data));
}

#ifdef HAVE_ANALYTICS
static void move_detections(const Move *move, GstMeta *meta)
{
    GstAnalyticsRelationMeta *moved = gst_buffer_add_analytics_relation_meta(move->output);
    GstAnalyticsODMtd found, added;
    gpointer state = NULL;
    while (gst_analytics_relation_meta_iterate((GstAnalyticsRelationMeta *)meta, &state,
                                               gst_analytics_od_mtd_get_mtd_type(), &found)) {
        GppRect r = {0};
        float confidence;
        gst_analytics_od_mtd_get_location(&found, &r.x, &r.y, &r.width, &r.height, &confidence);
        r = gpp_meta_rect_in_visible(r, meta, move->crop_meta);
        if (move_rect(move, &r))
            gst_analytics_relation_meta_add_od_mtd(moved, gst_analytics_od_mtd_get_obj_type(&found),
                                                   r.x, r.y, r.width, r.height, confidence, &added);
    }
}
#endif

/* Where the coordinates of a meta have their origin, in the visible frame. */
static GppRect origin_of(const Move *move, const GstMeta *meta)
{
    return gpp_meta_rect_in_visible((GppRect){0}, meta, move->crop_meta);
}

static gboolean move_by_matrix(const Move *move, GstMeta *meta)
{
#if GST_CHECK_VERSION(1, 28, 0)
    /* GStreamer drops a box that so much as touches the bounds, so they are kept well away. */
    const int margin = is_analytics(meta) ? GPP_MAX_SIDE : 0;
    const GppRect origin = origin_of(move, meta);
    GstVideoMetaTransformMatrix moving = {
        .in_info = &move->frame_info,
        .in_rectangle = {-origin.x, -origin.y, move->frame_info.width, move->frame_info.height},
        .out_info = &move->output_info,
        .out_rectangle = {move->shown.x - margin, move->shown.y - margin,
                          move->shown.width + 2 * margin, move->shown.height + 2 * margin},
    };
    const GppHomography to_slot = gpp_mapping_to_slot(move->mapping);
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 3; column++)
            moving.matrix[row][column] = (float)to_slot.m[row][column];
    moving.matrix[0][2] -= (float)moving.out_rectangle.x;
    moving.matrix[1][2] -= (float)moving.out_rectangle.y;
    return transform(move->output, meta, move->frame, gst_video_meta_transform_matrix_get_quark(),
                     &moving);
#else
    return FALSE;
#endif
}

static bool is_plain_stretch(const Move *move, const GstMeta *meta)
{
    const GppMapping *m = move->mapping;
    const GppRect origin = origin_of(move, meta);
    return !origin.x && !origin.y && m->orientation == GPP_ORIENTATION_IDENTITY &&
           m->crop.width == move->frame_info.width && m->crop.height == move->frame_info.height &&
           m->scaled.width == move->output_info.width &&
           m->scaled.height == move->output_info.height;
}

static void move_meta(Move *move, GstMeta *meta)
{
    static const char *const geometric[] = {GST_META_TAG_VIDEO_STR, GST_META_TAG_VIDEO_SIZE_STR,
                                            GST_META_TAG_VIDEO_ORIENTATION_STR, NULL};
    const GType api = meta->info->api;
    if (api == GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE) {
        move_roi(move, (GstVideoRegionOfInterestMeta *)meta);
        return;
    }
#ifdef HAVE_ANALYTICS
    /* From 1.28 detections follow a matrix by themselves, with all that is attached to them. */
    if (is_analytics(meta) && (!GST_CHECK_VERSION(1, 28, 0) || move->mapping->lens)) {
        move_detections(move, meta);
        return;
    }
#endif
    if (api == GST_VIDEO_CROP_META_API_TYPE || api == GST_PARENT_BUFFER_META_API_TYPE ||
        gpp_meta_is_ours(meta) || !has_only_tags(meta, geometric) || move->mapping->lens ||
        move_by_matrix(move, meta) || !is_plain_stretch(move, meta))
        return;

    GstVideoMetaTransform scaling = {&move->frame_info, &move->output_info};
    transform(move->output, meta, move->frame, gst_video_meta_transform_scale_get_quark(),
              &scaling);
}

void gpp_metas_follow_picture(GstBuffer *output, const GstVideoInfo *output_info, GstBuffer *frame,
                              const GstVideoInfo *frame_info, const GppSlotInfo *slot)
{
    const GstVideoCropMeta *crop_meta = gst_buffer_get_video_crop_meta(frame);
    Move move = {frame, output, *frame_info, *output_info, crop_meta, &slot->mapping};
    move.frame_info.width = slot->frame.width;
    move.frame_info.height = slot->frame.height;
    gpp_rect_clip(slot->mapping.scaled, (GppRect){0, 0, output_info->width, output_info->height},
                  &move.shown);

    gpointer state = NULL;
    for (GstMeta *meta; (meta = gst_buffer_iterate_meta(frame, &state));)
        if (!gpp_meta_is_plain(meta))
            move_meta(&move, meta);
}
