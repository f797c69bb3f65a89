/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "lib/engine/regions.h"

#include "config.h"

#ifdef HAVE_ANALYTICS
#include <gst/analytics/analytics.h>
#endif

enum {
    DEFAULT_SLOTS = 8
};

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

GppRect gpp_roi_rect(const GstVideoRegionOfInterestMeta *roi)
{
    return (GppRect){MIN(roi->x, G_MAXINT32), MIN(roi->y, G_MAXINT32), MIN(roi->w, G_MAXINT32),
                     MIN(roi->h, G_MAXINT32)};
}

static bool next_roi(GppRegionWalk *walk, GppRegion *region)
{
    while (!walk->past_metas) {
        const GstVideoRegionOfInterestMeta *roi = (gpointer)gst_buffer_iterate_meta_filtered(
            walk->buffer, &walk->next_meta, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE);
        walk->past_metas = !roi;
        if (roi && label_wanted(walk->settings, roi->roi_type)) {
            *region = (GppRegion){gpp_roi_rect(roi), roi->id};
            return true;
        }
    }
    return false;
}

static bool next_detection(GppRegionWalk *walk, GppRegion *region)
{
#ifdef HAVE_ANALYTICS
    GstAnalyticsRelationMeta *meta = gst_buffer_get_analytics_relation_meta(walk->buffer);
    GstAnalyticsODMtd found;
    while (meta && gst_analytics_relation_meta_iterate(
                       meta, &walk->next_detection, gst_analytics_od_mtd_get_mtd_type(), &found)) {
        GppRect *rect = &region->rect;
        float confidence;
        region->id = (int)found.id;
        if (label_wanted(walk->settings, gst_analytics_od_mtd_get_obj_type(&found)) &&
            gst_analytics_od_mtd_get_location(&found, &rect->x, &rect->y, &rect->width,
                                              &rect->height, &confidence))
            return true;
    }
#endif
    return false;
}

static bool next_unclipped(GppRegionWalk *walk, GppRegion *region)
{
    const GppSettings *settings = walk->settings;
    const int index = region->id = walk->index;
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

GppRegionWalk gpp_regions_walk(const GppSettings *settings, GstBuffer *buffer, GppRect bounds)
{
    return (GppRegionWalk){.settings = settings, .buffer = buffer, .bounds = bounds};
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
        return settings->region_list->len ? (int)settings->region_list->len : DEFAULT_SLOTS;
    default:
        return DEFAULT_SLOTS;
    }
}

GppRect gpp_regions_typical(const GppSettings *settings, GppRect bounds)
{
    if (gpp_settings_number(settings, GPP_KEY_REGIONS) == GPP_REGIONS_TILES)
        return tile_rect(settings, bounds, 0);
    return bounds;
}
