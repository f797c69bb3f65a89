/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "lib/engine/regions.h"

#include <math.h>

typedef struct Tile {
    int32_t start, size;
} Tile;

static Tile tile_on_axis(int32_t span, int64_t n_tiles, int64_t overlap, int64_t i)
{
    const int64_t covered = span + (n_tiles - 1) * overlap;
    const int64_t size = MIN((covered + n_tiles - 1) / n_tiles, span);
    return (Tile){n_tiles > 1 ? (int32_t)(i * (span - size) / (n_tiles - 1)) : 0, (int32_t)size};
}

static int count_tiles(const GppSettings *settings)
{
    return gpp_settings_number(settings, GPP_KEY_TILE_COLUMNS) *
           gpp_settings_number(settings, GPP_KEY_TILE_ROWS);
}

static GppRect tile_rect(const GppSettings *settings, GppRect bounds, int index)
{
    const int columns = gpp_settings_number(settings, GPP_KEY_TILE_COLUMNS);
    const int rows = gpp_settings_number(settings, GPP_KEY_TILE_ROWS);
    const int overlap = gpp_settings_number(settings, GPP_KEY_TILE_OVERLAP);
    const Tile x = tile_on_axis(bounds.width, columns, overlap, index % columns);
    const Tile y = tile_on_axis(bounds.height, rows, overlap, index / columns);
    return (GppRect){bounds.x + x.start, bounds.y + y.start, x.size, y.size};
}

static bool label_wanted(const GppSettings *settings, GQuark type)
{
    const char *const *labels = (const char *const *)settings->region_labels;
    return !labels || (type && g_strv_contains(labels, g_quark_to_string(type)));
}

/* videocrop leaves a buffer's metas as they are when it only adds a crop meta. */
GppRect gpp_meta_rect_in_visible(GppRect rect, const GstMeta *meta,
                                 const GstVideoCropMeta *crop_meta)
{
    if (crop_meta && gst_meta_compare_seqnum(meta, &crop_meta->meta) < 0) {
        rect.x = (int32_t)MAX((int64_t)rect.x - crop_meta->x, G_MININT32);
        rect.y = (int32_t)MAX((int64_t)rect.y - crop_meta->y, G_MININT32);
    }
    return rect;
}

/* The fields are unsigned, but detectors store negative origins in them. */
GppRect gpp_roi_rect(const GstVideoRegionOfInterestMeta *roi, const GstVideoCropMeta *crop_meta)
{
    const GppRect rect = {(int32_t)roi->x, (int32_t)roi->y, MIN(roi->w, G_MAXINT32),
                          MIN(roi->h, G_MAXINT32)};
    return gpp_meta_rect_in_visible(rect, &roi->meta, crop_meta);
}

static double number_in(const GValue *value)
{
    GValue number = G_VALUE_INIT;
    if (G_VALUE_HOLDS_DOUBLE(value))
        return g_value_get_double(value);
    return g_value_transform(value, g_value_init(&number, G_TYPE_DOUBLE))
               ? g_value_get_double(&number)
               : NAN;
}

int gpp_param_points(const GstStructure *param, const GstMeta *meta,
                     const GstVideoCropMeta *crop_meta, GppPoint *points, int capacity)
{
    const GValue *numbers = gst_structure_get_value(param, "points");
    const bool is_list = numbers && GST_VALUE_HOLDS_LIST(numbers);
    if (!is_list && !(numbers && GST_VALUE_HOLDS_ARRAY(numbers)))
        return 0;
    const GValue *(*item)(const GValue *, guint) =
        is_list ? gst_value_list_get_value : gst_value_array_get_value;
    const guint size =
        is_list ? gst_value_list_get_size(numbers) : gst_value_array_get_size(numbers);
    const int n_points = size % 2 ? 0 : (int)(size / 2);
    const GppRect origin = gpp_meta_rect_in_visible((GppRect){0}, meta, crop_meta);
    for (int i = 0; i < MIN(n_points, capacity); i++)
        points[i] = (GppPoint){number_in(item(numbers, 2 * i)) + origin.x,
                               number_in(item(numbers, 2 * i + 1)) + origin.y};
    return n_points;
}

/* A DeepStream config may bound the class and size of objects. */
static bool object_wanted(const GppRegionWalk *walk, GppRect box, GstVideoRegionOfInterestMeta *roi)
{
    const GppSourceRules *rules = gpp_settings_sole_source(walk->settings);
    if (!rules)
        return true;
    const GstStructure *detection =
        roi ? gst_video_region_of_interest_meta_get_param(roi, "detection") : NULL;
    int class_id = -1;
    if (detection)
        gst_structure_get_int(detection, "label_id", &class_id);
    return gpp_source_rules_accept(rules, box, class_id);
}

/* Landmarks go where the outline points. */
static void read_points(const GppRegionWalk *walk, GstVideoRegionOfInterestMeta *roi,
                        GppOutline *outline)
{
    const bool aligns = walk->settings->alignment.n_points;
    const GstStructure *param =
        gst_video_region_of_interest_meta_get_param(roi, aligns ? "landmarks" : "quad");
    if (param && aligns) {
        outline->n_landmarks = gpp_param_points(param, &roi->meta, walk->crop_meta,
                                                outline->landmarks, GPP_MAX_LANDMARKS);
    } else if (param) {
        outline->kind = GPP_OUTLINE_QUAD;
        if (gpp_param_points(param, &roi->meta, walk->crop_meta, outline->quad.corner, 4) != 4)
            outline->quad = (GppQuad){0};
    }
}

static void identify(GppRegion *region, int id, GppRegionOrigin origin, int index)
{
    region->id = id;
    region->origin = origin;
    region->index = index;
}

static bool next_roi(GppRegionWalk *walk, GppRegion *region, GppOutline *outline)
{
    const GType api = GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE;
    while (!walk->past_metas) {
        GstVideoRegionOfInterestMeta *roi =
            (gpointer)gst_buffer_iterate_meta_filtered(walk->buffer, &walk->next_meta, api);
        const int index = walk->n_metas++;
        walk->past_metas = !roi;
        if (!roi || !label_wanted(walk->settings, roi->roi_type))
            continue;
        outline->box = gpp_roi_rect(roi, walk->crop_meta);
        if (!object_wanted(walk, outline->box, roi))
            continue;
        identify(region, roi->id, GPP_REGION_OF_ROI, index);
        if (roi->params)
            read_points(walk, roi, outline);
        return true;
    }
    return false;
}

/* An object that has a region meta too has been taken already. */
static bool next_detection(GppRegionWalk *walk, GppRegion *region, GppOutline *outline)
{
    for (GppDetection found; gpp_detections_next(&walk->detections, &found);) {
        const int index = walk->n_detections++;
        if (!label_wanted(walk->settings, found.type) ||
            gpp_detection_find_roi(&walk->detections, &found) ||
            !object_wanted(walk, found.rect, NULL))
            continue;
        identify(region, found.id, GPP_REGION_OF_DETECTION, index);
        outline->kind = found.is_oriented ? GPP_OUTLINE_QUAD : GPP_OUTLINE_BOX;
        outline->box = found.rect;
        outline->quad = found.quad;
        return true;
    }
    return false;
}

static bool next_of_settings(GppRegionWalk *walk, GppRegion *region, GppOutline *outline)
{
    const GppSettings *settings = walk->settings;
    const GArray *list = walk->given.outlines ? walk->given.outlines : settings->region_list;
    const int mode =
        walk->given.outlines ? GPP_REGIONS_LIST : gpp_settings_number(settings, GPP_KEY_REGIONS);
    if (mode == GPP_REGIONS_META)
        return next_roi(walk, region, outline) || next_detection(walk, region, outline);
    if (walk->index == (mode == GPP_REGIONS_LIST ? (int)list->len : gpp_regions_count(settings)))
        return false;

    const int index = walk->index++;
    identify(region, index, GPP_REGION_OF_SETTINGS, 0);
    if (mode == GPP_REGIONS_LIST)
        *outline = g_array_index(list, GppOutline, index);
    else
        outline->box = mode == GPP_REGIONS_TILES ? tile_rect(settings, walk->space.bounds, index)
                                                 : walk->space.bounds;
    return true;
}

static bool next_outline(GppRegionWalk *walk, GppRegion *region, GppOutline *outline)
{
    const GArray *boxes = walk->given.boxes;
    if (!boxes)
        return next_of_settings(walk, region, outline);
    if ((guint)walk->index == boxes->len)
        return false;
    *region = g_array_index(boxes, GppRegion, walk->index++);
    outline->box = region->rect;
    return true;
}

GppRegionWalk gpp_regions_walk(const GppSettings *settings, GstBuffer *buffer,
                               const GppRegionSpace *space, GppGivenRegions given)
{
    GppRegionWalk walk = {settings, buffer, *space, given};
    if (gpp_settings_number(settings, GPP_KEY_REGIONS) == GPP_REGIONS_META) {
        walk.crop_meta = gst_buffer_get_video_crop_meta(buffer);
        walk.detections = gpp_detections_walk(buffer);
    }
    return walk;
}

bool gpp_regions_next(GppRegionWalk *walk, GppRegion *region)
{
    GppPoint landmarks[GPP_MAX_LANDMARKS];
    for (;;) {
        GppOutline outline;
        outline.kind = GPP_OUTLINE_BOX;
        outline.landmarks = landmarks;
        outline.n_landmarks = 0;
        if (!next_outline(walk, region, &outline))
            return false;
        region->is_skipped = !gpp_region_shape(region, &outline, walk->settings, &walk->space);
        if (!region->is_skipped)
            return true;
        walk->n_skipped++;
        walk->lacks_landmarks |= region->origin != GPP_REGION_OF_SETTINGS &&
                                 walk->settings->alignment.n_points &&
                                 outline.n_landmarks != walk->settings->alignment.n_points;
        if (walk->given.keep_places)
            return true;
    }
}

int gpp_regions_count(const GppSettings *settings)
{
    switch (gpp_settings_number(settings, GPP_KEY_REGIONS)) {
    case GPP_REGIONS_FRAME:
        return 1;
    case GPP_REGIONS_TILES:
        return count_tiles(settings);
    case GPP_REGIONS_LIST:
        return (int)settings->region_list->len;
    default:
        return 0;
    }
}

GppExtent gpp_regions_typical(const GppSettings *settings, const GppRegionSpace *space)
{
    const int mode = gpp_settings_number(settings, GPP_KEY_REGIONS);
    GppRegion region = {mode == GPP_REGIONS_TILES ? tile_rect(settings, space->bounds, 0)
                                                  : space->bounds};
    if (settings->grows_regions && (mode == GPP_REGIONS_TILES || mode == GPP_REGIONS_FRAME))
        gpp_region_shape(&region, &(GppOutline){.box = region.rect}, settings, space);
    return gpp_region_extent(&region, space);
}
