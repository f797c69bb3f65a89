/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How a frame stores its pixels, and what their codes mean. Both are plain data, which the user of
 * the kernels fills in. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    GPP_MAX_PLANES = 3
};

typedef enum GppColorFamily {
    GPP_FAMILY_RGB,
    GPP_FAMILY_YUV,
    GPP_FAMILY_GRAY,
} GppColorFamily;

/* Sample j of a component begins `offset + j * step` bytes into a row of its plane. */
typedef struct GppComponent {
    uint8_t plane, offset, step;
} GppComponent;

/* A code of 8 bits is a byte, and a deeper one lies in a 16-bit word. Alpha is not described,
 * because it is never read. */
typedef struct GppFormat {
    const char *name; /* for messages */
    GppColorFamily family;
    uint8_t bits;              /* of a code */
    uint8_t shift;             /* the unused bits below the code in its word */
    bool big_endian;           /* for words only */
    uint8_t n_planes;          /* without an alpha plane */
    uint8_t shift_x, shift_y;  /* log2 of the subsampling of components 1 and 2 */
    GppComponent component[3]; /* R,G,B or Y,U,V; grey repeats its one component */
} GppFormat;

typedef enum GppColorMatrix {
    GPP_MATRIX_BT601,
    GPP_MATRIX_BT709,
    GPP_MATRIX_BT2020,
    GPP_MATRIX_FCC,
    GPP_MATRIX_SMPTE240M,
} GppColorMatrix;

enum {
    /* Video with more rows is taken to be BT.709 where nothing says so, and other video BT.601. */
    GPP_MOST_SD_ROWS = 576
};

/* Kr and Kb. */
typedef struct GppLumaShares {
    double red, blue;
} GppLumaShares;

extern const GppLumaShares gpp_luma_shares[];

typedef enum GppTransfer {
    GPP_TRANSFER_SDR,
    GPP_TRANSFER_PQ,
    GPP_TRANSFER_HLG,
} GppTransfer;

typedef enum GppPrimaries {
    GPP_PRIMARIES_BT709, /* and all others that are left as they are */
    GPP_PRIMARIES_BT2020,
    GPP_PRIMARIES_DISPLAY_P3, /* SMPTE EG 432-1 */
    GPP_PRIMARIES_DCI_P3,     /* SMPTE RP 431-2 */
} GppPrimaries;

/* What a frame's codes mean. */
typedef struct GppColor {
    /* For YUV. */
    GppColorMatrix matrix;
    bool full_range;
    bool cosited_x, cosited_y;

    /* For grey. A window's two codes become 0 and 255, whatever the range. */
    bool limited_gray;
    uint16_t window_low, window_high; /* there is no window unless high is above low */

    /* With `tone_map`, the picture becomes sRGB. Without, the other two are not read. */
    bool tone_map;
    GppTransfer transfer;
    GppPrimaries primaries;
} GppColor;

/* Whether every back end reads such frames in place; no other format may reach one. They read 8 to
 * 16 bits at any shift and in either byte order, with chroma halved on one axis, both or neither,
 * laid out in one of these ways:
 *
 *   planar        a plane for each component                       I420, GBR_12LE, GRAY8
 *   semi-planar   luma, and a plane in which the chromas alternate NV12, NV24, P016_LE
 *   packed        pixels of three or four bytes, or of four words  RGB, AYUV, ARGB64
 *   packed pairs  two pixels in four bytes, or in four words       YUY2, Y210 */
bool gpp_format_is_readable(const GppFormat *format);

static inline int gpp_format_sample_bytes(const GppFormat *format)
{
    return format->bits > 8 ? 2 : 1;
}

/* The extent of one plane of a frame. A row holds whole pixels, or whole pairs for YUY2's kind. */
size_t gpp_format_row_bytes(const GppFormat *format, int plane, int width);
int gpp_format_plane_rows(const GppFormat *format, int plane, int height);
