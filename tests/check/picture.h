/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Seeded test pictures, and how each pixel format stores them. The formats are described here
 * without GStreamer's help on purpose, so that a wrong description in the library shows. */
#pragma once

#include "kernels/plan.h"

typedef enum RefPattern {
    REF_PATTERN_NOISE,
    REF_PATTERN_STRIPES,  /* lowest and highest codes, which expose rounded weights */
    REF_PATTERN_FLAT,     /* one colour */
    REF_PATTERN_EXTREMES, /* lowest and highest codes at random, which make filters overshoot */
    REF_PATTERN_HIGHEST,  /* the highest code everywhere */
    REF_N_PATTERNS,
} RefPattern;

typedef struct RefFormat {
    const char *name; /* GStreamer's */
    /* What repeats along a row of each plane. L is grey; x is alpha or filling. */
    const char *planes[5];
    int bits;
    int columns_per_chroma, rows_per_chroma;
    int unused_low_bits;
    bool big_endian;
} RefFormat;

/* The first `ref_n_formats` are the common ones, which tests send through every kind of memory.
 * The others complete the layouts that kernels read. */
extern const RefFormat ref_formats[];
extern const int ref_n_formats, ref_n_kernel_formats;

/* R,G,B or Y,U,V or grey, each at its own resolution. Tests may overwrite the codes. */
typedef struct RefComponent {
    int width, height;
    uint16_t *codes;
} RefComponent;

typedef struct RefPicture {
    const RefFormat *format;
    int width, height;
    GppColor color; /* starts as limited-range BT.601, co-sited horizontally */
    bool yuv;
    int n_components;
    RefComponent component[3];
} RefPicture;

/* Both abort on an unknown name. */
const RefFormat *ref_format_find(const char *name);
const GppFormat *ref_kernel_format(const char *name);

/* Where the kernels write an unpadded tensor. The caller fills in the block. */
GppTarget dense_target(int width, int height, GppLayout layout, GppChannelOrder order,
                       GppType type);
/* Plans a rectangle of square pixels, and returns where the scaled picture lies. */
GppRect plan_crop(GppSlotRequest request, GppRect crop, GppOrientation orientation,
                  GppTableCache *tables, GppSlot *slot);

RefPicture *ref_picture_new(const char *format, int width, int height, RefPattern pattern,
                            uint32_t seed);
void ref_picture_free(RefPicture *picture);

/* Planes are counted as GStreamer does, alpha included. */
int ref_picture_n_planes(const RefPicture *picture);
int ref_picture_rows(const RefPicture *picture, int plane);
size_t ref_picture_row_bytes(const RefPicture *picture, int plane);

/* Alpha, filling and the unused bits of words get junk. */
void ref_picture_store(const RefPicture *picture, int plane, uint8_t *row_0, ptrdiff_t stride);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(RefPicture, ref_picture_free)
