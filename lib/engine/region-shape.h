/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* From an outline to what its slot shows: margin, aspect, the frame's edge, and alignment. */
#pragma once

#include "lib/meta.h"
#include "lib/settings/settings.h"

/* The picture that regions are cut from, and the output that they are for. */
typedef struct GppRegionSpace {
    GppRect bounds;        /* the source's `crop` */
    int32_t width, height; /* of the visible frame */
    double pixel_aspect;
    GppOrientation orientation;
    GppExtent output; /* 0 while it is unknown */
} GppRegionSpace;

typedef struct GppRegion {
    GppRect rect; /* in the visible frame; not that of a quad */
    int id;
    GppRegionOrigin origin;
    int index; /* of a meta or detection, among all that the frame has */
    GppMappingKind kind;
    GppQuad quad;
    bool is_skipped; /* so its slot is padding */
} GppRegion;

/* Sets the kind, and the rectangle or quad. False if nothing usable is left. */
bool gpp_region_shape(GppRegion *region, const GppOutline *outline, const GppSettings *settings,
                      const GppRegionSpace *space);

/* The size of its picture, as it is shown. */
GppExtent gpp_region_extent(const GppRegion *region, const GppRegionSpace *space);

/* Places it in the space's output. */
gboolean gpp_region_map(const GppRegion *region, const GppSettings *settings,
                        const GppScaling *scaling, const GppRegionSpace *space, GppMapping *mapping,
                        GError **error);
