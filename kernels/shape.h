/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The shape of a dense tensor. Its axes have names, and its layout puts them in order. */
#pragma once

#include "kernels/job.h"

enum {
    GPP_MAX_RANK = 5
};

/* Each name spells the axes, slowest first: n slots, t frames of a clip, c channels, h rows and
 * w columns. */
typedef enum GppLayout {
    GPP_LAYOUT_NCHW,
    GPP_LAYOUT_NHWC,
    GPP_LAYOUT_NTCHW,
    GPP_LAYOUT_NCTHW,
    GPP_LAYOUT_NTHWC,
    GPP_N_LAYOUTS
} GppLayout;

typedef struct GppShape {
    GppLayout layout;
    int32_t width, height, channels, batch_size;
    int32_t clip_length; /* 1 in a layout with no time axis */
} GppShape;

const char *gpp_layout_name(GppLayout layout);
bool gpp_layout_has_time(GppLayout layout);

/* Writes the size of each axis, slowest first, and returns how many there are. */
int gpp_shape_sizes(GppShape shape, int64_t sizes[GPP_MAX_RANK]);
/* The reverse. False unless the rank is the layout's and there are 1 or 3 channels. */
bool gpp_shape_from_sizes(GppLayout layout, const int64_t *sizes, int rank, GppShape *shape);

/* The elements from one step along an axis to the next; 0 if the layout lacks the axis. */
uint64_t gpp_shape_stride(GppShape shape, char axis);
uint64_t gpp_shape_bytes(GppShape shape, GppType type);

/* Checks the limits on sides, slots and bytes. */
gboolean gpp_shape_check(GppShape shape, GppType type, GError **error);

/* Where the first frame of each slot lies. The caller fills in the block. */
GppTarget gpp_shape_target(GppShape shape, GppType type);
