/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The one mapping between a slot and its frame. In both, pixel j covers [j, j + 1), and the frame
 * is the visible one, as it is stored. */
#pragma once

#include "kernels/lens.h"

typedef struct GppBox {
    double x, y, width, height;
} GppBox;

typedef enum GppMappingKind {
    GPP_MAPPING_CROP,     /* `crop` is oriented, and scaled onto `scaled` */
    GPP_MAPPING_OVERHANG, /* the same, but `crop` reaches past the frame */
    GPP_MAPPING_QUAD,     /* `quad` takes `scaled` to a quad, which `crop` only bounds */
} GppMappingKind;

/* From the slot to a picture, which is the frame itself unless there is a lens between them. */
typedef struct GppMapping {
    GppRect crop;   /* in the picture */
    GppRect scaled; /* in the slot, past which it may reach on any side */
    GppOrientation orientation;
    GppMappingKind kind;
    GppHomography quad;
    const GppLens *lens;  /* optional */
    GppExtent frame_size; /* with a lens */
} GppMapping;

/* These place a region in an output of that size, by the scaling's fit and anchor. */
gboolean gpp_map_crop(const GppScaling *scaling, GppRect crop, double pixel_aspect,
                      GppOrientation orientation, int width, int height, GppMapping *mapping,
                      GError **error);
gboolean gpp_map_quad(const GppScaling *scaling, const GppQuad *quad, int width, int height,
                      GppMapping *mapping, GError **error);

/* Whether the slot is gathered point by point, and not resampled along the frame's axes. */
static inline bool gpp_mapping_is_warp(const GppMapping *mapping)
{
    return mapping->kind != GPP_MAPPING_CROP || mapping->lens;
}

/* No matrix holds a lens: with one, these lead to and from the undistorted picture. */
GppHomography gpp_mapping_to_frame(const GppMapping *mapping);
GppHomography gpp_mapping_to_slot(const GppMapping *mapping);

/* A point in the padding lands outside the region. One beyond a warp's horizon becomes NaN. */
GppPoint gpp_mapping_point_to_frame(const GppMapping *mapping, GppPoint point);
GppPoint gpp_mapping_point_to_slot(const GppMapping *mapping, GppPoint point);

/* These clip the box to the region, and give the upright box round what a warp makes of it. They
 * leave it unchanged, and return false, if it is not finite or lies wholly outside. */
bool gpp_mapping_box_to_frame(const GppMapping *mapping, GppBox *box);
bool gpp_mapping_box_to_slot(const GppMapping *mapping, GppBox *box);
bool gpp_box_clip(GppBox *box, GppRect bounds);
/* Rounds the edges half up. A box that would shrink to nothing keeps the pixel that it lies in. */
GppRect gpp_box_round(GppBox box);
