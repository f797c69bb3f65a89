/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The pixel formats that kernels read. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "kernels/arithmetic.h"

enum {
    GPP_MAX_PLANES = 3
};

typedef enum GppModel {
    GPP_MODEL_RGB,
    GPP_MODEL_YUV,
    GPP_MODEL_GRAY,
} GppModel;

typedef enum GppDepth {
    GPP_DEPTH_8,
    GPP_DEPTH_10_LOW,  /* in the low bits of a little-endian word */
    GPP_DEPTH_10_HIGH, /* in its high bits */
    GPP_DEPTH_16_LE,
    GPP_DEPTH_16_BE,
} GppDepth;

/* Sample j of a component begins `offset + j * step` bytes into a row of its plane. */
typedef struct GppComponent {
    uint8_t plane, offset, step;
} GppComponent;

typedef struct GppFormat {
    const char *name; /* GStreamer's */
    GppModel model;
    GppDepth depth;
    uint8_t n_planes;          /* without an alpha plane */
    uint8_t shift_x, shift_y;  /* log2 of the subsampling of components 1 and 2 */
    GppComponent component[3]; /* R,G,B or Y,U,V; grey repeats its one component */
} GppFormat;

extern const GppFormat gpp_formats[];
extern const int gpp_n_formats;

/* NULL if no kernel reads that format. */
const GppFormat *gpp_format_find(const char *name);

int gpp_format_bits(const GppFormat *format);
/* For depths above 8 bits. */
GppWidening gpp_format_widening(const GppFormat *format);
/* The sample that the highest code widens to. */
int32_t gpp_format_max_sample(const GppFormat *format);

/* The extent of one plane of a frame. A row holds whole pixels, or whole pairs for YUY2's kind. */
size_t gpp_format_row_bytes(const GppFormat *format, int plane, int width);
int gpp_format_plane_rows(const GppFormat *format, int plane, int height);
