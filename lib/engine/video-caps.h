/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The video that comes in. */
#pragma once

#include "lib/memory/route.h"
#include "lib/settings/settings.h"

/* Everything that this build can read. */
GstCaps *gpp_video_template_caps(void);
/* Only the memory that the settings' back end can take on this machine. `settings` may be NULL. */
GstCaps *gpp_video_usable_caps(const GppSettings *settings);

/* Bits of the back ends that the `backend` property allows. */
guint gpp_settings_backends(const GppSettings *settings);

gboolean gpp_video_from_caps(GppVideo *video, const GstCaps *caps, GError **error);
bool gpp_caps_are_hdr(const GstCaps *caps);
