/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The shape of a dense tensor. Its axes have names, and its layout puts them in order. */
#pragma once

#include "kernels/job.h"

enum {
    GPP_MAX_RANK = 5,
    GPP_MAX_PATCH_BLOCK = 512, /* pixels on a side */
};

/* Each name spells the axes, slowest first: n slots, t frames of a clip, c channels, h rows and
 * w columns. Patches are the exception: a matrix with a row for each patch. Rows run by slot, time,
 * block row, block column, and row and column within the block; a row by channel, frame, y, x. */
typedef enum GppLayout {
    GPP_LAYOUT_NCHW,
    GPP_LAYOUT_NHWC,
    GPP_LAYOUT_NTCHW,
    GPP_LAYOUT_NCTHW,
    GPP_LAYOUT_NTHWC,
    GPP_LAYOUT_PATCHES,
    GPP_N_LAYOUTS
} GppLayout;

/* A patch has size x size pixels of `frames` frames, and a block has merge x merge patches. A clip
 * whose length is no multiple of `frames` repeats its last frame. */
typedef struct GppPatches {
    int32_t size, merge, frames;
} GppPatches;

typedef struct GppShape {
    GppLayout layout;
    int32_t width, height, channels, batch_size;
    int32_t clip_length; /* 1 without clips */
    GppPatches patches;  /* all 0 in other layouts */
} GppShape;

const char *gpp_layout_name(GppLayout layout);
/* Whether it has a time axis of its own, which patches have not. */
bool gpp_layout_has_time(GppLayout layout);

/* Writes the size of each axis, slowest first, and returns how many there are. */
int gpp_shape_sizes(GppShape shape, int64_t sizes[GPP_MAX_RANK]);
/* The reverse, but not for patches. False unless the rank is the layout's and there are 1 to 3
 * channels. */
bool gpp_shape_from_sizes(GppLayout layout, const int64_t *sizes, int rank, GppShape *shape);

/* The patches of a slot along time, height and width. */
void gpp_shape_patch_grid(GppShape shape, int32_t grid[3]);
/* The bytes before a slot's frame at one time of a clip. */
size_t gpp_shape_frame_offset(GppShape shape, GppType type, int32_t slot, int32_t time);
/* How often the frame of that time is written. */
int32_t gpp_shape_frame_copies(GppShape shape, int32_t time);
uint64_t gpp_shape_bytes(GppShape shape, GppType type);

gboolean gpp_patches_check(GppPatches patches, GError **error);
/* Checks the limits on sides, slots and bytes, and that patches cover the picture. */
gboolean gpp_shape_check(GppShape shape, GppType type, GError **error);

/* Where the first frame of each slot lies. The caller fills in the block. */
GppTarget gpp_shape_target(GppShape shape, GppType type);

/* The GppCopy items that begin a clip with the frames of the one that began `step` frames before.
 */
GArray *gpp_shape_plan_overlap(GppShape shape, GppType type, int32_t step);
