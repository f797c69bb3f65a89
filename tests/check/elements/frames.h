/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The reference's pictures as GStreamer caps and buffers. */
#pragma once

#include <gst/video/video.h>

#include "tests/check/picture.h"

/* Of the 25 frames a second that frame_caps() states. */
#define FRAME_TIME (40 * GST_MSECOND)

typedef struct FrameStorage {
    int lead;        /* bytes before each plane */
    int row_padding; /* bytes after a row, times the plane's number plus one */
    bool memory_per_plane, bottom_up;
} FrameStorage;

/* Different noise for every format and size. */
RefPicture *noise(const char *format, int width, int height);
RefPicture *flat_picture(const char *format, int width, int height, const int codes[3]);

/* `fields`, such as "chroma-site=jpeg", are added or replace others. It may be NULL. */
GstCaps *frame_caps(const RefPicture *picture, const char *fields);

/* With GStreamer's default strides and no meta, at time 0. */
GstBuffer *frame_new(const RefPicture *picture);
/* As frame_new(), as the frame of that number in its stream. */
GstBuffer *frame_new_numbered(const RefPicture *picture, int number);
/* With a GstVideoMeta. */
GstBuffer *frame_new_stored(const RefPicture *picture, FrameStorage storage);

void frame_add_crop(GstBuffer *frame, guint x, guint y, guint width, guint height);
GstVideoRegionOfInterestMeta *frame_add_region(GstBuffer *frame, const char *label, int id,
                                               GppRect rect);

GstEvent *orientation_event(const char *orientation);
/* The value of `video-direction`. */
const char *direction_nick(GppOrientation orientation);
