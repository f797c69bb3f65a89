/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Where a source rectangle lands in the output. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "kernels/error.h"

enum {
    GPP_MAX_SIDE = 16384,
    GPP_MAX_SLOTS = 1024,
    GPP_MAX_BLUR = 16,
};
#define GPP_MAX_BUFFER_BYTES (UINT64_C(1) << 31)

typedef struct GppRect {
    int32_t x, y, width, height;
} GppRect;

typedef enum GppFit {
    GPP_FIT_STRETCH,
    GPP_FIT_LETTERBOX,
    GPP_FIT_CROP,
    GPP_FIT_HEIGHT,
} GppFit;

typedef enum GppRounding {
    GPP_ROUNDING_HALF_EVEN,
    GPP_ROUNDING_HALF_UP,
    GPP_ROUNDING_DOWN,
    GPP_ROUNDING_UP,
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
typedef enum GppOrientation {
    GPP_ORIENTATION_IDENTITY,
    GPP_ORIENTATION_90R,
    GPP_ORIENTATION_180,
    GPP_ORIENTATION_90L,
    GPP_ORIENTATION_HORIZ,
    GPP_ORIENTATION_VERT,
    GPP_ORIENTATION_UL_LR,
    GPP_ORIENTATION_UR_LL,
} GppOrientation;

/* An orientation as steps back from the oriented picture: first swap x and y, then mirror. */
typedef struct GppFlips {
    bool transpose, flip_x, flip_y;
} GppFlips;

/* How a size follows a picture's. Sides are rounded down unless it says otherwise. */
typedef enum GppSizeKind {
    GPP_SIZE_NONE,   /* no rule; an output then has the source's size */
    GPP_SIZE_SOURCE, /* the picture's own */
    GPP_SIZE_BOX,    /* the box's */

    GPP_SIZE_WITHIN_BOX, /* as large as fits in the box */
    GPP_SIZE_SHRINK,     /* the same, but never larger than the picture */
    GPP_SIZE_PIXTRAL,    /* the same again, by a division */
    GPP_SIZE_NEAR_BOX,   /* one side is the box's: whichever needs the least scaling */

    GPP_SIZE_EDGES, /* the shorter side is the shortest edge, unless the other passes the longest */
    GPP_SIZE_YOLOS, /* two variants of that, which differ by a pixel */
    GPP_SIZE_VILT,
    GPP_SIZE_GROW,       /* the same, but the shorter side only ever grows to its edge */
    GPP_SIZE_IDEFICS2,   /* shrunk to the longest edge; then each side grows to the shortest */
    GPP_SIZE_SHORT_EDGE, /* one side is the shortest edge, and the other is rounded */
    GPP_SIZE_LONG_EDGE,  /* one side is the longest edge; the other rounded, and at least the
                            shortest */
    GPP_SIZE_LONG_EDGE_BY_ASPECT, /* the same, from the aspect ratio */

    GPP_SIZE_QWEN,       /* the picture's own, for a budget of pixels */
    GPP_SIZE_QWEN_GROWN, /* the same, after growing to at least one multiple */
} GppSizeKind;

/* The kind gives a size, whose sides are then rounded to the multiple. If that is outside the
 * budget of pixels, the size is scaled to it instead. A number that is 0 does not apply. */
typedef struct GppSizeRule {
    GppSizeKind kind;
    int32_t box_width, box_height;
    int32_t shortest_edge, longest_edge;
    GppRounding rounding;
    int32_t multiple;
    GppRounding multiple_rounding;
    int32_t min_pixels, max_pixels;
    int32_t budget_frames; /* that share the budget */
} GppSizeRule;

typedef struct GppScaling {
    GppFit fit;
    int32_t fit_width, fit_height; /* 0: the output's */
    GppRounding rounding;
    GppAnchor anchor;
    GppMethod method;
    bool antialias;
    double blur;      /* a Gaussian's sigma, in output pixels; not for warps */
    GppSizeRule rule; /* if it has a kind, it gives the scaled size in place of the fit */
} GppScaling;

typedef struct GppExtent {
    double width, height;
} GppExtent;

GppFlips gpp_orientation_flips(GppOrientation orientation);

/* False if nothing is left. Coordinates may be anything: nothing overflows. */
bool gpp_rect_clip(GppRect rect, GppRect bounds, GppRect *clipped);

/* The size of `crop` as it is shown: in square pixels, and oriented. */
GppExtent gpp_shown_extent(GppRect crop, double pixel_aspect, GppOrientation orientation);

double gpp_round(double number, GppRounding rounding);
/* At least one multiple. A multiple of 0 counts as 1. */
double gpp_round_to_multiple(double side, int32_t multiple, GppRounding rounding);

/* Whole numbers from 1 up, which may pass the limits. */
GppExtent gpp_size_by_rule(const GppSizeRule *rule, GppExtent source);

/* The scaled picture's size and offset. It may reach past the output on any side. */
gboolean gpp_fit_picture(const GppScaling *scaling, GppExtent shown, int width, int height,
                         GppRect *scaled, GError **error);
