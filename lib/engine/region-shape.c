/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "lib/engine/region-shape.h"

#include <math.h>

/* A warp's positions are right only for sides up to this. */
#define LONGEST_OVERHANG (1 << 28)
/* Of a warp's sides. fit=crop could not scale a thinner one. */
#define MOST_ASPECT 50000

static bool is_sliver(GppExtent size)
{
    return fmax(size.width, size.height) > MOST_ASPECT * fmin(size.width, size.height);
}

/* Width over height; 0 leaves a region's own. */
static double wanted_aspect(const GppSettings *settings, const GppRegionSpace *space)
{
    switch (gpp_settings_number(settings, GPP_KEY_REGION_ASPECT)) {
    case GPP_REGION_ASPECT_SQUARE:
        return 1;
    case GPP_REGION_ASPECT_OUTPUT:
        return space->output.height ? space->output.width / space->output.height : 0;
    default:
        return 0;
    }
}

static GppExtent grow(GppExtent size, const GppSettings *settings, double aspect)
{
    const double factor = 1 + 2 * gpp_settings_real(settings, GPP_KEY_REGION_MARGIN);
    size = (GppExtent){size.width * factor, size.height * factor};
    if (!aspect)
        return size;
    return (GppExtent){fmax(size.width, size.height * aspect),
                       fmax(size.height, size.width / aspect)};
}

/* The aspect is that of the picture as it is shown. */
static GppRect grow_box(GppRect box, const GppSettings *settings, const GppRegionSpace *space)
{
    double aspect = wanted_aspect(settings, space);
    if (aspect && gpp_orientation_flips(space->orientation).transpose)
        aspect = 1 / aspect;
    const GppExtent size =
        grow((GppExtent){box.width, box.height}, settings, aspect / space->pixel_aspect);
    return gpp_outline_of_box(box.x + box.width / 2.0 - size.width / 2,
                              box.y + box.height / 2.0 - size.height / 2, size.width, size.height)
        .box;
}

static bool shape_box(GppRegion *region, GppRect box, const GppSettings *settings,
                      const GppRegionSpace *space)
{
    if (settings->grows_regions && box.width > 0 && box.height > 0)
        box = grow_box(box, settings, space);
    region->kind = GPP_MAPPING_CROP;
    if (!gpp_rect_clip(box, space->bounds, &region->rect))
        return false;
    if (gpp_settings_number(settings, GPP_KEY_REGION_EDGE) == GPP_REGION_EDGE_CLIP)
        return true;

    region->rect = box;
    if (box.x < 0 || box.y < 0 || box.width > space->width - box.x ||
        box.height > space->height - box.y)
        region->kind = GPP_MAPPING_OVERHANG;
    return box.width < LONGEST_OVERHANG && box.height < LONGEST_OVERHANG &&
           !is_sliver((GppExtent){box.width, box.height});
}

static GppQuad grow_quad(const GppQuad *quad, const GppSettings *settings,
                         const GppRegionSpace *space)
{
    const GppExtent size = gpp_quad_extent(quad);
    const GppExtent grown = grow(size, settings, wanted_aspect(settings, space));
    return gpp_quad_grow(quad, grown.width / size.width, grown.height / size.height);
}

bool gpp_region_shape(GppRegion *region, const GppOutline *outline, const GppSettings *settings,
                      const GppRegionSpace *space)
{
    const GppTemplate *alignment = &settings->alignment;
    if (alignment->n_points) {
        if (outline->n_landmarks != alignment->n_points)
            return false;
        const double scale = alignment->width ? space->output.width / alignment->width : 1;
        region->quad = gpp_quad_of_landmarks(outline->landmarks, alignment->points,
                                             alignment->n_points, scale, space->output);
    } else if (outline->kind == GPP_OUTLINE_QUAD) {
        region->quad = settings->grows_regions && gpp_quad_is_usable(&outline->quad)
                           ? grow_quad(&outline->quad, settings, space)
                           : outline->quad;
    } else {
        return shape_box(region, outline->box, settings, space);
    }
    region->kind = GPP_MAPPING_QUAD;
    return gpp_quad_is_usable(&region->quad) && !is_sliver(gpp_quad_extent(&region->quad));
}

GppExtent gpp_region_extent(const GppRegion *region, const GppRegionSpace *space)
{
    return region->kind == GPP_MAPPING_QUAD
               ? gpp_quad_extent(&region->quad)
               : gpp_shown_extent(region->rect, space->pixel_aspect, space->orientation);
}

gboolean gpp_region_map(const GppRegion *region, const GppSettings *settings,
                        const GppScaling *scaling, const GppRegionSpace *space, GppMapping *mapping,
                        GError **error)
{
    static const GppScaling whole_output = {GPP_FIT_STRETCH};
    const int width = (int)space->output.width, height = (int)space->output.height;
    if (region->kind == GPP_MAPPING_QUAD)
        return gpp_map_quad(settings->alignment.n_points ? &whole_output : scaling, &region->quad,
                            width, height, mapping, error);
    const gboolean mapped = gpp_map_crop(scaling, region->rect, space->pixel_aspect,
                                         space->orientation, width, height, mapping, error);
    mapping->kind = region->kind;
    return mapped;
}
