/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "lib/engine/regions.h"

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

static bool next_roi(GppRegionWalk *walk, GppRegion *region)
{
    while (!walk->past_metas) {
        GstVideoRegionOfInterestMeta *roi = (gpointer)gst_buffer_iterate_meta_filtered(
            walk->buffer, &walk->next_meta, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE);
        const int index = walk->n_metas++;
        walk->past_metas = !roi;
        if (roi && label_wanted(walk->settings, roi->roi_type) &&
            object_wanted(walk, gpp_roi_rect(roi, walk->crop_meta), roi)) {
            *region =
                (GppRegion){gpp_roi_rect(roi, walk->crop_meta), roi->id, GPP_REGION_OF_ROI, index};
            return true;
        }
    }
    return false;
}

/* An object that has a region meta too has had its turn. */
static bool next_detection(GppRegionWalk *walk, GppRegion *region)
{
    for (GppDetection found; gpp_detections_next(&walk->detections, &found);) {
        const int index = walk->n_detections++;
        if (label_wanted(walk->settings, found.type) &&
            !gpp_detection_find_roi(&walk->detections, &found) &&
            object_wanted(walk, found.rect, NULL)) {
            *region = (GppRegion){found.rect, found.id, GPP_REGION_OF_DETECTION, index};
            return true;
        }
    }
    return false;
}

static bool next_unclipped(GppRegionWalk *walk, GppRegion *region)
{
    const GppSettings *settings = walk->settings;
    const int index = walk->index;
    if (walk->regions) {
        if ((guint)index == walk->regions->len)
            return false;
        *region = g_array_index(walk->regions, GppRegion, walk->index++);
        return true;
    }

    *region = (GppRegion){.id = index, .origin = GPP_REGION_OF_SETTINGS};
    switch (gpp_settings_number(settings, GPP_KEY_REGIONS)) {
    case GPP_REGIONS_META:
        return next_roi(walk, region) || next_detection(walk, region);
    case GPP_REGIONS_LIST:
        if ((guint)index >= settings->region_list->len)
            return false;
        region->rect = g_array_index(settings->region_list, GppRect, index);
        break;
    case GPP_REGIONS_TILES:
        if (index >= count_tiles(settings))
            return false;
        region->rect = tile_rect(settings, walk->bounds, index);
        break;
    default:
        if (index)
            return false;
        region->rect = walk->bounds;
    }
    walk->index++;
    return true;
}

GppRegionWalk gpp_regions_walk(const GppSettings *settings, GstBuffer *buffer, GppRect bounds,
                               const GArray *regions)
{
    GppRegionWalk walk = {settings, buffer, bounds, regions};
    if (gpp_settings_number(settings, GPP_KEY_REGIONS) == GPP_REGIONS_META) {
        walk.crop_meta = gst_buffer_get_video_crop_meta(buffer);
        walk.detections = gpp_detections_walk(buffer);
    }
    return walk;
}

bool gpp_regions_next(GppRegionWalk *walk, GppRegion *region)
{
    while (next_unclipped(walk, region))
        if (gpp_rect_clip(region->rect, walk->bounds, &region->rect))
            return true;
    return false;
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

GppRect gpp_regions_typical(const GppSettings *settings, GppRect bounds)
{
    if (gpp_settings_number(settings, GPP_KEY_REGIONS) == GPP_REGIONS_TILES)
        return tile_rect(settings, bounds, 0);
    return bounds;
}
