/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A job described as plain data: fixed ones, and ones drawn from a seed. */
#pragma once

#include "tests/check/reference.h"

enum {
    CASE_MAX_FRAMES = 4
};

typedef enum CaseMemory {
    CASE_MEMORY_BEFORE_GUARD, /* host memory that ends where an unreadable page begins */
    CASE_MEMORY_AFTER_GUARD,  /* host memory that begins where one ends */
    CASE_MEMORY_BACKEND,      /* from gpp_backend_alloc() */
    CASE_N_MEMORIES,
} CaseMemory;

typedef struct CaseFrame {
    const char *format;
    int width, height;
    GppColor color;
    RefPattern pattern;
    CaseMemory memory;
    bool separate_blocks, bottom_up;
    int lead[GPP_MAX_PLANES], row_padding[GPP_MAX_PLANES]; /* bytes before a plane, after a row */
} CaseFrame;

typedef struct CaseSlot {
    int frame; /* -1: none */
    GppRect crop;
    double pixel_aspect;
    GppOrientation orientation;
    RefWarp warp;
} CaseSlot;

typedef struct CaseTarget {
    bool interleaved, fourth_byte, backend_memory;
    int lead, row_padding; /* in elements */
    int spare_rows;        /* after each plane */
    /* With a size: `patch_copies` of the frames of each patch, from `patch_time` on. */
    int patch_size, patch_merge, patch_frames, patch_time, patch_copies;
    int chroma_step; /* 1: I420. 2: NV12. */
} CaseTarget;

typedef struct Case {
    const char *name;
    uint32_t picture_seed;
    int n_frames, n_slots;
    CaseFrame frames[CASE_MAX_FRAMES];
    CaseSlot slots[GPP_MAX_SLOTS];
    GppScaling scaling;
    int width, height;
    GppValues values;
    CaseTarget target;
} Case;

/* Arrays of Case pointers. The large ones take gigabytes and minutes. */
GPtrArray *case_list_fixed(void);
GPtrArray *case_list_large(void);

/* Free with g_free(). */
Case *case_draw(uint32_t seed, uint32_t number);
Case *case_draw_warps(uint32_t seed, uint32_t number);
/* Gives a drawn case blur, YUV, a gradient, patches or subsampled chroma, or several of them. */
void case_draw_steps(uint32_t seed, uint32_t number, Case *c);
char *case_describe(const Case *c);

/* Shared by fixed and drawn cases. */
GppRect case_draw_crop(GRand *rand, int width, int height);
void case_set_imagenet(GppValues *values);
