/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One stream of frames: its caps and tags, under its source properties. */
#pragma once

#include "lib/memory/memory.h"
#include "lib/settings/settings.h"

typedef struct GppSource {
    const GppSettings *settings; /* only the source group is read */
    GppVideo video;              /* no format until there are caps */
    GstCaps *caps;               /* those, as they came */
    guint64 n_frames;            /* so far, for `interval` */
    GppRect visible;             /* of the latest frame, in the stored one */
    bool states_range;           /* in its caps */
    bool stream_states_matrix, stream_states_full_range; /* see GPP_STREAM_COLORIMETRY */

    /* The stream's latest list with an orientation, whose own scope goes before the global one. */
    GstTagList *orientation_tags;
    GppOrientation tagged;    /* what that list says */
    GppOrientation passed_on; /* what downstream has been told is left to do */
} GppSource;

void gpp_source_reset(GppSource *source);

gboolean gpp_source_set_caps(GppSource *source, const GstCaps *caps, GError **error);

/* Notes orientation tags and new streams. Takes the event, and returns the one to pass on. */
GstEvent *gpp_source_handle_event(GppSource *source, GstEvent *event);

/* A tag event to send ahead of the next frame, where a new `video-direction` has changed what is
 * left for downstream to turn. Otherwise NULL. */
GstEvent *gpp_source_tag_update(GppSource *source);

/* Finds the visible part of the next frame, and checks that the properties suit it. */
gboolean gpp_source_see_buffer(GppSource *source, GstBuffer *buffer, GError **error);

GppOrientation gpp_source_orientation(const GppSource *source);
double gpp_source_pixel_aspect(const GppSource *source);
/* Applies what the coded stream states, then `color-matrix`, `color-range`, `tone-map` and
 * `window`. */
void gpp_source_override_color(const GppSource *source, GppColor *color);

/* How a frame's codes are read, in the properties' words. The strings are static. */
typedef struct GppColorInUse {
    const char *matrix, *range; /* the matrix is "none" but for YUV */
    bool matrix_guessed, range_guessed;
} GppColorInUse;

/* `frame` is the imported one, whose memory may know better than the caps. NULL goes by those. */
GppColorInUse gpp_source_color_in_use(const GppSource *source, const GppFrame *frame);

/* The `crop` property, clipped to the visible frame and in its coordinates. */
gboolean gpp_source_crop(const GppSource *source, GppRect *crop, GError **error);

/* A GAP flag on an empty buffer stands for no frame. */
bool gpp_buffer_is_gap(GstBuffer *buffer);
