/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* memory:DMABuf caps, which name a video format before GStreamer 1.24 and a DRM one since. */
#pragma once

#include <gst/video/video.h>

GstCaps *gpp_dmabuf_caps(const GstCaps *formats);
gboolean gpp_dmabuf_parse_caps(const GstCaps *caps, GstVideoInfo *info, GError **error);
