/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Tensor caps: NNStreamer's static format, with our `layout` and `channel-order`. */
#pragma once

#include <gst/gst.h>

#include "kernels/shape.h"

/* Reads a `dimensions` string, whose sizes run from the fastest axis to the slowest, as a layout.
 * It may have any rank: missing sizes are 1, and any past the layout's last must be. */
gboolean gpp_dimensions_read(const char *text, GppLayout layout, GppShape *shape, GError **error);
char *gpp_dimensions_write(GppShape shape);

typedef struct GppTensorInfo {
    GppShape shape;
    GppChannelOrder order;
    GppType type;
    gsize size;
} GppTensorInfo;

gboolean gpp_tensor_info_from_caps(GppTensorInfo *info, const GstCaps *caps, GError **error);
gboolean gpp_tensor_info_check_buffer(const GppTensorInfo *info, GstBuffer *buffer, GError **error);
