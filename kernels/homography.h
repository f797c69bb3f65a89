/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Projective maps of the plane, and the quads that they make of a square. */
#pragma once

#include "kernels/geometry.h"

typedef struct GppPoint {
    double x, y;
} GppPoint;

/* Takes (x, y, 1) to (x', y', w), which stands for the point (x' / w, y' / w). */
typedef struct GppHomography {
    double m[3][3];
} GppHomography;

/* Top left, top right, bottom right and bottom left, as a slot shows them. */
typedef struct GppQuad {
    GppPoint corner[4];
} GppQuad;

/* NaN for a point beyond the horizon, where w is not positive. */
GppPoint gpp_homography_apply(const GppHomography *homography, GppPoint point);
/* First `inner`, then `outer`. */
GppHomography gpp_homography_compose(const GppHomography *outer, const GppHomography *inner);
/* Not finite if there is no inverse. */
GppHomography gpp_homography_invert(const GppHomography *homography);
bool gpp_homography_is_finite(const GppHomography *homography);

/* Takes the rectangle's corners to those of a usable quad. It is exactly affine for a
 * parallelogram. */
GppHomography gpp_homography_to_quad(GppRect rect, const GppQuad *quad);

/* Whether it is convex, has an area, and lies within 2^28 pixels of the origin. */
bool gpp_quad_is_usable(const GppQuad *quad);
/* The lengths of its longer horizontal and its longer vertical edge. */
GppExtent gpp_quad_extent(const GppQuad *quad);
/* Grows it about its centre, in its own perspective, to these multiples of its sides. */
GppQuad gpp_quad_grow(const GppQuad *quad, double across, double down);

/* The angle runs clockwise on screen. */
GppQuad gpp_quad_of_rotated_box(GppPoint center, GppExtent size, double radians);
/* What an output of that size shows once the least-squares similarity has taken the landmarks to
 * the template. Both count pixel centres as whole numbers, as OpenCV does. */
GppQuad gpp_quad_of_landmarks(const GppPoint *landmarks, const GppPoint *targets, int n_points,
                              double template_scale, GppExtent output);
