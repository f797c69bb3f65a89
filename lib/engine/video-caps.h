/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The video that comes in. */
#pragma once

#include "lib/memory/memory.h"
#include "lib/settings/settings.h"

/* Everything that this build can read. */
GstCaps *gpp_video_template_caps(void);
/* Only the memory that the settings' back end can take on this machine. `settings` may be NULL. */
GstCaps *gpp_video_usable_caps(const GppSettings *settings);
/* The answer to a caps query. It keeps the filter's order, but for the common formats, which come
 * before all others. `filter` may be NULL. */
GstCaps *gpp_video_filter_caps(GstCaps *possible, GstCaps *filter);

/* Bits of the back ends that the `backend` property allows. */
guint gpp_settings_backends(const GppSettings *settings);

gboolean gpp_video_from_caps(GppVideo *video, const GstCaps *caps, GError **error);

/* What the caps themselves say, with no defaults filled in. `caps` may be NULL. */
GstVideoColorimetry gpp_stated_colorimetry(const GstCaps *caps);
bool gpp_colorimetry_is_hdr_or_wide(const char *text);

/* A field of NVMM caps: the colorimetry that the coded stream itself states. Where the caps agree
 * with it, it overrules the surfaces' own label. */
#define GPP_STREAM_COLORIMETRY "gpupreproc-stream-colorimetry"
GstVideoColorimetry gpp_stream_colorimetry(const GstCaps *caps);
