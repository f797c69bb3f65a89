/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* GStreamer's raw video formats, as the kernels read them. For any thread. */
#pragma once

#include "lib/memory/memory.h"

/* The layout that reaches the kernels: the format's own, or planes once it is unpacked. NULL if the
 * running GStreamer cannot unpack it. The result is static. */
const GppFormat *gpp_video_format(GstVideoFormat format);

/* Whether frames of this format must be unpacked first, which takes system memory and a copy. */
bool gpp_video_format_needs_unpacking(GstVideoFormat format);
extern const GppImporter gpp_unpacking_importer;
