/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the headers of coded video and of picture files say. Broken headers say nothing. */
#pragma once

#include <gst/video/video.h>

/* From the H.264, HEVC or AV1 parameter sets in the `codec_data` of these caps. Fields that they do
 * not state are unknown. */
GstVideoColorimetry gpp_codec_data_colorimetry(const GstCaps *caps);

/* The `image-orientation` tag for the EXIF data of a JPEG, PNG, WebP or TIFF file; NULL if there is
 * none. Reads headers only, and only of a regular file. */
char *gpp_exif_orientation(const char *path, gboolean with_tiff);
