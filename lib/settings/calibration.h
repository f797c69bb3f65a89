/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads a camera's calibration: ROS camera_info, or what OpenCV's FileStorage writes. */
#pragma once

#include "kernels/lens.h"

/* These return a reference. Messages name the field, and callers prefix the property. */
const GppLens *gpp_calibration_read(const char *path, GError **error);
const GppLens *gpp_calibration_parse(const char *text, GError **error);
