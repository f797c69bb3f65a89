/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Tensor caps: NNStreamer's static format, with our `layout` and `channel-order`. */
#pragma once

#include <gst/gst.h>

#include "kernels/shape.h"

/* Reads a `dimensions` string, whose sizes run from the fastest axis to the slowest, as a layout.
 * It may have any rank: missing sizes are 1, and any past the layout's last must be. Only a
 * `gradient` has two channels. */
gboolean gpp_dimensions_read(const char *text, GppLayout layout, bool gradient, GppShape *shape,
                             GError **error);
/* The same for the rows and columns of patches, which do not tell the picture's size. */
gboolean gpp_dimensions_read_matrix(const char *text, int64_t sizes[2], GError **error);
/* Whether the string has that shape's sizes. */
bool gpp_dimensions_match(const char *text, GppShape shape);
char *gpp_dimensions_write(GppShape shape);

/* Sets what caps say of a shape: `dimensions`, unless it is there, and for patches all that those
 * leave open. */
void gpp_tensor_caps_set_shape(GstStructure *tensor, GppShape shape);

typedef struct GppTensorInfo {
    GppShape shape;
    GppChannelOrder order;
    GppType type;
    gsize size;
} GppTensorInfo;

gboolean gpp_tensor_info_from_caps(GppTensorInfo *info, const GstCaps *caps, GError **error);
gboolean gpp_tensor_info_check_buffer(const GppTensorInfo *info, GstBuffer *buffer, GError **error);
