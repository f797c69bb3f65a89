/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A camera's calibration, in the models of OpenCV and ROS. */
#pragma once

#include "kernels/homography.h"

enum {
    GPP_MAX_LENS_TERMS = 8
};

/* It has no padding, so that it can be compared as bytes. */
typedef struct GppLens {
    int32_t width, height; /* of the frames that were calibrated */
    int64_t is_fisheye;
    GppPoint focal_length, center; /* the camera matrix, where pixel centres are whole numbers */
    /* k1, k2, p1, p2, k3, k4, k5, k6; of a fisheye k1 to k4. */
    double terms[GPP_MAX_LENS_TERMS];
    /* From the undistorted picture, in the same convention, to a ray from the camera. */
    GppHomography to_ray;
} GppLens;

/* Lenses are shared by reference. */
const GppLens *gpp_lens_new(const GppLens *lens);
const GppLens *gpp_lens_ref(const GppLens *lens);
void gpp_lens_unref(const GppLens *lens);

/* Fails unless frames of that size have the calibration's aspect. */
gboolean gpp_lens_check_size(const GppLens *lens, int32_t width, int32_t height, GError **error);

/* From the undistorted picture to the real frame, both of that size, and back. In both, pixel j
 * covers [j, j + 1). The result is NaN where the one does not see the other's point. */
GppPoint gpp_lens_distort(const GppLens *lens, GppExtent size, GppPoint point);
GppPoint gpp_lens_undistort(const GppLens *lens, GppExtent size, GppPoint point);
