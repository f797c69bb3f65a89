/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Where a source rectangle lands in the output. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "kernels/error.h"

enum {
    GPP_MAX_SIDE = 16384,
    GPP_MAX_SLOTS = 1024,
};
#define GPP_MAX_BUFFER_BYTES (UINT64_C(1) << 31)

typedef struct GppRect {
    int32_t x, y, width, height;
} GppRect;

typedef enum GppFit {
    GPP_FIT_STRETCH,
    GPP_FIT_LETTERBOX,
    GPP_FIT_CROP,
} GppFit;

typedef enum GppRounding {
    GPP_ROUNDING_HALF_EVEN,
    GPP_ROUNDING_HALF_UP,
    GPP_ROUNDING_DOWN,
} GppRounding;

typedef enum GppAnchor {
    GPP_ANCHOR_CENTER,
    GPP_ANCHOR_CENTER_EVEN,
    GPP_ANCHOR_TOP_LEFT,
} GppAnchor;

typedef enum GppMethod {
    GPP_METHOD_NEAREST,
    GPP_METHOD_BILINEAR,
    GPP_METHOD_BICUBIC,
    GPP_METHOD_LANCZOS,
    GPP_METHOD_AREA,
} GppMethod;

/* The values of GstVideoOrientationMethod. */
typedef enum GppDirection {
    GPP_DIRECTION_IDENTITY,
    GPP_DIRECTION_90R,
    GPP_DIRECTION_180,
    GPP_DIRECTION_90L,
    GPP_DIRECTION_HORIZ,
    GPP_DIRECTION_VERT,
    GPP_DIRECTION_UL_LR,
    GPP_DIRECTION_UR_LL,
} GppDirection;

/* A direction as steps back from the turned picture: first swap x and y, then mirror. */
typedef struct GppTurn {
    bool transpose, flip_x, flip_y;
} GppTurn;

typedef struct GppScaling {
    GppFit fit;
    int32_t fit_width, fit_height; /* 0: the output's */
    GppRounding rounding;
    GppAnchor anchor;
    GppMethod method;
    bool antialias;
} GppScaling;

typedef struct GppExtent {
    double width, height;
} GppExtent;

GppTurn gpp_direction_turn(GppDirection direction);

/* False if nothing is left. Coordinates may be anything: nothing overflows. */
bool gpp_rect_clip(GppRect rect, GppRect bounds, GppRect *clipped);

/* The size of `crop` as it is shown: in square pixels, and turned. */
GppExtent gpp_shown_extent(GppRect crop, double pixel_aspect, GppDirection direction);

/* The scaled picture's size and offset. It may reach past the output on any side. */
gboolean gpp_fit_picture(const GppScaling *scaling, GppExtent shown, int width, int height,
                         GppRect *scaled, GError **error);
