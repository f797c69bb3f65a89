/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The enumerations of properties, as GTypes. */
#pragma once

#include <glib-object.h>

#include "kernels/device.h"

typedef enum GppEnum {
    GPP_ENUM_BACKEND,
    GPP_ENUM_DIRECTION,
    GPP_ENUM_COLOR_MATRIX,
    GPP_ENUM_COLOR_RANGE,
    GPP_ENUM_FIT,
    GPP_ENUM_ROUNDING,
    GPP_ENUM_ANCHOR,
    GPP_ENUM_METHOD,
    GPP_ENUM_CHANNEL_ORDER,
    GPP_ENUM_LAYOUT,
    GPP_ENUM_DTYPE,
    GPP_ENUM_REGIONS,
    GPP_ENUM_REGION_ASPECT,
    GPP_ENUM_REGION_EDGE,
    GPP_N_ENUMS
} GppEnum;

/* The first value of each enumeration that has `auto`. */
enum {
    GPP_AUTO = 0
};

typedef enum GppRange {
    GPP_RANGE_AUTO = GPP_AUTO,
    GPP_RANGE_LIMITED,
    GPP_RANGE_FULL,
} GppRange;

typedef enum GppRegionSource {
    GPP_REGIONS_FRAME,
    GPP_REGIONS_LIST,
    GPP_REGIONS_META,
    GPP_REGIONS_TILES,
} GppRegionSource;

typedef enum GppRegionAspect {
    GPP_REGION_ASPECT_KEEP,
    GPP_REGION_ASPECT_SQUARE,
    GPP_REGION_ASPECT_OUTPUT,
} GppRegionAspect;

typedef enum GppRegionEdge {
    GPP_REGION_EDGE_CLIP,
    GPP_REGION_EDGE_PAD,
    GPP_REGION_EDGE_REPEAT,
} GppRegionEdge;

GType gpp_enum_type(GppEnum which);
const char *gpp_enum_nick(GppEnum which, int value);

/* What a value of `backend` or `color-matrix` names. For `auto` they set nothing, and are false. */
bool gpp_enum_to_backend(int value, GppBackendKind *kind);
bool gpp_enum_to_matrix(int value, GppColorMatrix *matrix);
