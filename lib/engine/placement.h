/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Where one slot's picture came from and where it went. */
#pragma once

#include <gst/gst.h>

#include "kernels/geometry.h"

typedef struct GppPlacement {
    GstBuffer *frame; /* NULL: the slot is not in use */
    int stream, region_id;
    int32_t frame_width, frame_height; /* visible */
    GppRect crop;                      /* in the visible frame */
    GppRect scaled;                    /* in the output */
    GppDirection direction;
} GppPlacement;
