/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Watches the frames that go into nvstreammux. Its caps say nothing of a source's colours, and
 * NVIDIA's decoder may have put a default on the surface in place of what the stream states. */
#pragma once

#include <gstnvdsmeta.h>

#include "lib/memory/nvmm/surface.h"

/* The caps fields that tell a frame's colours. They are interned strings, or NULL. */
typedef struct GppDsColor {
    const char *colorimetry;
    const char *stream_colorimetry; /* see GPP_STREAM_COLORIMETRY */
} GppDsColor;

typedef struct GppDsMuxerWatch GppDsMuxerWatch;

GppDsMuxerWatch *gpp_ds_muxer_watch_new(void);
void gpp_ds_muxer_watch_free(GppDsMuxerWatch *watch);

/* Starts on the muxers upstream of this sink pad, unless it has. Only later frames are seen. */
void gpp_ds_muxer_watch_upstream(GppDsMuxerWatch *watch, GstPad *pad);

/* What gpupreproc would have known of this frame in the muxer's place. Both fields are NULL if the
 * frame was not seen, or if its colours have been converted since. `surface` holds this frame
 * alone. Ask for a source's frames in their order. */
GppDsColor gpp_ds_muxer_watch_take(GppDsMuxerWatch *watch, const NvDsFrameMeta *meta,
                                   const GppNvmmSurface *surface);
