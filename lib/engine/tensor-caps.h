/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Tensor caps as a consumer reads them. The installed library shares this, so it uses no GType of
 * the plugin's. */
#pragma once

#include <gst/gst.h>

#include "lib/engine/dimensions.h"

typedef struct GppTensorInfo {
    GppShape shape;
    GppLayout layout;
    GppChannelOrder order;
    GppType type;
    gsize size;
} GppTensorInfo;

gboolean gpp_tensor_info_from_caps(GppTensorInfo *info, const GstCaps *caps, GError **error);
gboolean gpp_tensor_info_check_buffer(const GppTensorInfo *info, GstBuffer *buffer, GError **error);

const char *gpp_tensor_type_name(GppType type);
