/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The documented arithmetic in float64, and the documented tolerances. It borrows the kernels'
 * plain descriptions of settings, and calls none of their code. */
#pragma once

#include "tests/check/picture.h"

/* With its camera matrix, and a view through that matrix with its focal length zoomed. */
typedef struct RefLens {
    double zoom; /* 0: there is no lens */
    bool is_fisheye;
    double focal_length[2], center[2], terms[8];
} RefLens;

/* A warp's region counts from the visible part, and may lie anywhere. */
typedef struct RefWarp {
    bool is_warp, repeats_edge;
    GppRect visible; /* all zero: the whole picture */
    bool is_quad;    /* else the region is the slot's crop */
    double corners[4][2];
    RefLens lens;
} RefWarp;

typedef struct RefSlot {
    const RefPicture *picture; /* NULL: nothing but padding */
    GppRect crop;              /* within the picture; all zero: the whole of it */
    double pixel_aspect;       /* 0: square */
    GppOrientation orientation;
    GppScaling scaling; /* beware: a zeroed `method` is nearest */
    RefWarp warp;
} RefSlot;

/* What a buffer holds, and where. Strides and offsets are in bytes. */
typedef struct RefOutput {
    int width, height;
    GppValues values;
    size_t offset[3], pixel_stride, row_stride, slot_stride;

    /* With a size, a slot is a matrix with a row of `row_stride` for each patch. A channel has room
     * there for `patch_frames` frames, and the offsets are those of one of them. */
    int patch_size, patch_merge, patch_frames;
    /* With a step, channels 1 and 2 have an element for each two by two pixels. */
    size_t chroma_step, chroma_stride;
} RefOutput;

/* An unpadded tensor: NHWC if `interleaved`, else NCHW. For video, change the strides after. */
RefOutput ref_tensor(int width, int height, bool interleaved, const GppValues *values);

/* The first frame of a clip of `clip_length` in layout=patches. */
RefOutput ref_patches(int width, int height, int size, int merge, int frames, int clip_length,
                      const GppValues *values);

/* The whole scaled picture's size and offset. */
GppRect ref_scaled_rect(const RefSlot *slot, int width, int height);

/* Codes are clamped to this before they are filtered, and between some filters' passes. */
typedef struct RefCodeRange {
    int lowest, highest;
} RefCodeRange;

RefCodeRange ref_code_range(const RefPicture *picture);
/* From filtered codes to clamped R'G'B', in 8-bit levels. */
void ref_codes_to_rgb(const RefPicture *picture, const double codes[3], double rgb[3]);
bool ref_maps_tones(const GppColor *color);
/* From R'G'B' to sRGB, both in 8-bit levels. This magnifies the rounding before it, most for bright
 * colours on the edge of sRGB's gamut, and `slack` gets by how many levels. */
void ref_map_tones(const GppColor *color, double rgb[3], double slack[3]);

/* A slot before normalisation, in 8-bit levels: rows of pixels of channels. `slack` gets that of
 * each element, which is 0 without tone mapping or a warp. Free both with g_free(). */
double *ref_levels(const RefSlot *slot, const RefOutput *output, double **slack);

/* Its parts. */
/* For a gradient this gives grey, twice. */
void ref_put_in_order(const GppValues *values, const double rgb[3], double *pixel);
void ref_put_slack_in_order(const GppValues *values, const double rgb[3], double *pixel);
/* The R, G and B that a warp fades to. */
void ref_pad_color(const GppValues *values, double rgb[3]);
/* From grey, in place. */
void ref_take_gradient(const RefSlot *slot, const RefOutput *output, double *levels, double *slack);
/* Gives each pixel the chroma of its block. */
void ref_subsample_chroma(const RefOutput *output, double *levels);
void ref_draw_warp(const RefSlot *slot, const RefOutput *output, double *levels, double *slack);
/* From the undistorted picture to the frame, where pixel j covers [j, j + 1). */
void ref_through_lens(const RefLens *lens, double p[2]);

size_t ref_locate(const RefOutput *output, int slot, int channel, int x, int y);
/* The number stored for one element, and the 8-bit level that it stands for. */
double ref_read(const RefOutput *output, const void *buffer, int slot, int channel, int x, int y);
double ref_to_level(const GppValues *values, int channel, double stored);
double ref_half_to_double(uint16_t bits);

/* In levels, beyond what the rounding of the output type accounts for. */
typedef struct RefDistance {
    double worst, mean;
} RefDistance;

/* Compares slot `index` of a buffer with the reference. Returns NULL if it is within tolerance,
 * else a message to free. `distance` may be NULL. */
char *ref_compare(const RefSlot *slot, const RefOutput *output, const void *buffer, int index,
                  RefDistance *distance);
