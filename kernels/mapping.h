/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The one mapping between a slot and its frame. In both, pixel j covers [j, j + 1), and the frame
 * is the visible one, as it is stored. */
#pragma once

#include "kernels/geometry.h"

typedef struct GppPoint {
    double x, y;
} GppPoint;

typedef struct GppBox {
    double x, y, width, height;
} GppBox;

/* Takes (x, y, 1) to (x', y', w), which stands for the point (x' / w, y' / w). */
typedef struct GppHomography {
    double m[3][3];
} GppHomography;

/* A rectangle of the frame is oriented, and scaled onto a rectangle of the slot. */
typedef struct GppMapping {
    GppRect crop;   /* in the frame */
    GppRect scaled; /* in the slot, past which it may reach on any side */
    GppDirection orientation;
} GppMapping;

GppHomography gpp_mapping_to_frame(const GppMapping *mapping);
GppHomography gpp_mapping_to_slot(const GppMapping *mapping);

GppPoint gpp_homography_apply(const GppHomography *homography, GppPoint point);

/* A point in the padding lands outside the crop. */
GppPoint gpp_mapping_point_to_frame(const GppMapping *mapping, GppPoint point);

/* These clip the box to the picture. They leave it unchanged, and return false, if it is not finite
 * or lies wholly outside. */
bool gpp_mapping_box_to_frame(const GppMapping *mapping, GppBox *box);
bool gpp_mapping_box_to_slot(const GppMapping *mapping, GppBox *box);
