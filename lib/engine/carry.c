/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "lib/engine/carry.h"

#include <math.h>

#include "config.h"
#include "lib/engine/meta.h"
#include "lib/engine/regions.h"

/* From 1.28 detections follow a matrix by themselves, with all that is attached to them. */
#if defined(HAVE_ANALYTICS) && !GST_CHECK_VERSION(1, 28, 0)
#define REBUILD_DETECTIONS
#include <gst/analytics/analytics.h>
#endif

typedef struct Move {
    const GppPlacement *placement;
    GstVideoInfo frame_info, output_info;
    GppRect shown;       /* the picture's part of the output */
    double matrix[2][3]; /* visible frame to output */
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

static bool is_plain(const GstMeta *meta)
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

static void copy_meta(GstBuffer *output, GstMeta *meta, GstBuffer *frame)
{
    GstMetaTransformCopy whole = {FALSE, 0, (gsize)-1};
    transform(output, meta, frame, _gst_meta_transform_copy, &whole);
}

void gpp_carry_plain_metas(GstBuffer *output, GstBuffer *frame)
{
    gpointer state = NULL;
    for (GstMeta *meta; (meta = gst_buffer_iterate_meta(frame, &state));)
        if (is_plain(meta))
            copy_meta(output, meta, frame);
}

/* One row of the matrix: an axis of the crop onto an axis of the scaled picture. */
static void map_axis(double row[3], int axis, const GppPlacement *p, int32_t offset, int32_t size)
{
    const GppTurn turn = gpp_direction_turn(p->direction);
    const bool flip = axis ? turn.flip_y : turn.flip_x;
    const double ratio = (double)size / (axis ? p->crop.height : p->crop.width);
    row[axis] = flip ? -ratio : ratio;
    row[!axis] = 0;
    row[2] = offset + (flip ? size : 0) - row[axis] * (axis ? p->crop.y : p->crop.x);
}

static bool move_rect(const Move *move, GppRect from, GppRect *to)
{
    if (!gpp_rect_clip(from, move->placement->crop, &from))
        return false;

    int32_t start[2], size[2];
    for (int axis = 0; axis < 2; axis++) {
        const double *row = move->matrix[axis];
        const double near = row[0] * from.x + row[1] * from.y + row[2];
        const double far = near + row[0] * from.width + row[1] * from.height;
        start[axis] = (int32_t)lround(MIN(near, far));
        size[axis] = (int32_t)lround(MAX(near, far)) - start[axis];
        /* A box that shrinks to nothing keeps the pixel that it lies in. */
        if (!size[axis]) {
            start[axis] = (int32_t)floor((near + far) / 2);
            size[axis] = 1;
        }
    }
    return gpp_rect_clip((GppRect){start[0], start[1], size[0], size[1]}, move->shown, to);
}

static void move_roi(GstBuffer *output, const GstVideoRegionOfInterestMeta *roi, const Move *move)
{
    GppRect rect;
    if (!move_rect(move, gpp_roi_rect(roi), &rect))
        return;
    GstVideoRegionOfInterestMeta *moved = gst_buffer_add_video_region_of_interest_meta_id(
        output, roi->roi_type, rect.x, rect.y, rect.width, rect.height);
    moved->id = roi->id;
    moved->parent_id = roi->parent_id;
    for (const GList *param = roi->params; param; param = param->next)
        gst_video_region_of_interest_meta_add_param(moved, gst_structure_copy(param->data));
}

#ifdef REBUILD_DETECTIONS
static void move_detections(GstBuffer *output, GstAnalyticsRelationMeta *meta, const Move *move)
{
    GstAnalyticsRelationMeta *moved = gst_buffer_add_analytics_relation_meta(output);
    GstAnalyticsODMtd found, added;
    gpointer state = NULL;
    while (gst_analytics_relation_meta_iterate(meta, &state, gst_analytics_od_mtd_get_mtd_type(),
                                               &found)) {
        GppRect r;
        float confidence;
        if (gst_analytics_od_mtd_get_location(&found, &r.x, &r.y, &r.width, &r.height,
                                              &confidence) &&
            move_rect(move, r, &r))
            gst_analytics_relation_meta_add_od_mtd(moved, gst_analytics_od_mtd_get_obj_type(&found),
                                                   r.x, r.y, r.width, r.height, confidence, &added);
    }
}
#endif

static gboolean move_by_matrix(GstBuffer *output, GstMeta *meta, const Move *move)
{
#if GST_CHECK_VERSION(1, 28, 0)
    /* GStreamer drops a box that so much as touches the bounds, so they are kept well away. */
    const GppPlacement *p = move->placement;
    const int margin = is_analytics(meta) ? GPP_MAX_SIDE : 0;
    GstVideoMetaTransformMatrix moving = {
        .in_info = &move->frame_info,
        .in_rectangle = {0, 0, p->frame_width, p->frame_height},
        .out_info = &move->output_info,
        .out_rectangle = {move->shown.x - margin, move->shown.y - margin,
                          move->shown.width + 2 * margin, move->shown.height + 2 * margin},
        .matrix[2][2] = 1,
    };
    for (int row = 0; row < 2; row++)
        for (int column = 0; column < 3; column++)
            moving.matrix[row][column] = (float)move->matrix[row][column];
    moving.matrix[0][2] -= (float)moving.out_rectangle.x;
    moving.matrix[1][2] -= (float)moving.out_rectangle.y;
    return transform(output, meta, p->frame, gst_video_meta_transform_matrix_get_quark(), &moving);
#else
    return FALSE;
#endif
}

static bool is_plain_stretch(const Move *move)
{
    const GppPlacement *p = move->placement;
    return p->direction == GPP_DIRECTION_IDENTITY && p->crop.width == p->frame_width &&
           p->crop.height == p->frame_height && p->scaled.width == move->output_info.width &&
           p->scaled.height == move->output_info.height;
}

static void move_meta(GstBuffer *output, GstMeta *meta, Move *move)
{
    static const char *const geometric[] = {GST_META_TAG_VIDEO_STR, GST_META_TAG_VIDEO_SIZE_STR,
                                            GST_META_TAG_VIDEO_ORIENTATION_STR, NULL};
    const GType api = meta->info->api;
    if (api == GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE) {
        move_roi(output, (GstVideoRegionOfInterestMeta *)meta, move);
        return;
    }
#ifdef REBUILD_DETECTIONS
    if (is_analytics(meta)) {
        move_detections(output, (GstAnalyticsRelationMeta *)meta, move);
        return;
    }
#endif
    if (api == GST_VIDEO_CROP_META_API_TYPE || api == GST_PARENT_BUFFER_META_API_TYPE ||
        gpp_meta_is_ours(meta) || !has_only_tags(meta, geometric) ||
        move_by_matrix(output, meta, move) || !is_plain_stretch(move))
        return;

    GstVideoMetaTransform scaling = {&move->frame_info, &move->output_info};
    transform(output, meta, move->placement->frame, gst_video_meta_transform_scale_get_quark(),
              &scaling);
}

void gpp_carry_video_metas(GstBuffer *output, const GppPlacement *p, const GstVideoInfo *frame_info,
                           const GstVideoInfo *output_info)
{
    Move move = {p, *frame_info, *output_info};
    move.frame_info.width = p->frame_width;
    move.frame_info.height = p->frame_height;
    gpp_rect_clip(p->scaled, (GppRect){0, 0, output_info->width, output_info->height}, &move.shown);
    const bool transpose = gpp_direction_turn(p->direction).transpose;
    map_axis(move.matrix[0], transpose, p, p->scaled.x, p->scaled.width);
    map_axis(move.matrix[1], !transpose, p, p->scaled.y, p->scaled.height);

    gpointer state = NULL;
    for (GstMeta *meta; (meta = gst_buffer_iterate_meta(p->frame, &state));) {
        if (is_plain(meta))
            copy_meta(output, meta, p->frame);
        else
            move_meta(output, meta, &move);
    }
}
