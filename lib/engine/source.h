/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One stream of frames: its caps and tags, under its source properties. */
#pragma once

#include "lib/memory/route.h"
#include "lib/settings/settings.h"

typedef struct GppSource {
    const GppSettings *settings; /* only the source group is read */
    GppVideo video;              /* no format until there are caps */
    GstCaps *caps;               /* those, as they came */
    guint64 n_frames;            /* so far, for `interval` */
    GppRect visible;             /* of the latest frame, in the stored one */
    GppDirection global_tag, stream_tag;
    bool has_stream_tag, warned_of_hdr;
} GppSource;

void gpp_source_reset(GppSource *source);

gboolean gpp_source_set_caps(GppSource *source, GstElement *element, const GstCaps *caps,
                             GError **error);

/* Notes orientation tags and new streams. Takes the event, and returns the one to pass on. */
GstEvent *gpp_source_handle_event(GppSource *source, GstEvent *event);

/* Finds the visible part of the next frame. */
gboolean gpp_source_see_buffer(GppSource *source, GstBuffer *buffer, GError **error);

GppDirection gpp_source_direction(const GppSource *source);
double gpp_source_pixel_aspect(const GppSource *source);
void gpp_source_override_color(const GppSource *source, GppColor *color);

/* The `crop` property, clipped to the visible frame and in its coordinates. */
gboolean gpp_source_crop(const GppSource *source, GppRect *crop, GError **error);

/* A GAP flag on an empty buffer stands for no frame. */
bool gpp_buffer_is_gap(GstBuffer *buffer);
