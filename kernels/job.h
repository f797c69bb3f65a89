/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a back end executes: a list of slots, each one rectangle of one frame, into one buffer. */
#pragma once

#include "kernels/compose.h"
#include "kernels/format.h"
#include "kernels/mesh.h"
#include "kernels/table.h"
#include "kernels/tone-map.h"
#include "kernels/values.h"

typedef enum GppSpace {
    GPP_SPACE_HOST,          /* ordinary memory, which every back end takes */
    GPP_SPACE_CUDA,          /* handle: a CUdeviceptr, to device or pinned host memory */
    GPP_SPACE_CUDA_ARRAY,    /* handle: a CUarray that holds one plane; a source only */
    GPP_SPACE_VULKAN_BUFFER, /* handle: a VkBuffer */
    GPP_SPACE_VULKAN_IMAGE,  /* handle: a VkImageView of one plane; a source only */
} GppSpace;

/* A stretch of memory. A back end may read any byte of a source's block, and none outside it. */
typedef struct GppBlock {
    GppSpace space;
    uint8_t *data; /* where the CPU finds it; NULL if it cannot */
    uint64_t handle;
    size_t size;
    void *owner; /* the allocating back end's own record, if any */
} GppBlock;

/* Offset and stride have no alignment, and the stride may be negative. */
typedef struct GppPlane {
    GppBlock block;
    size_t offset; /* of row 0 */
    ptrdiff_t stride;
} GppPlane;

/* Every row of every plane lies within its block. */
typedef struct GppFrame {
    const GppFormat *format;
    int32_t width, height;
    GppColor color;
    GppPlane plane[GPP_MAX_PLANES];
} GppFrame;

typedef enum GppFilter {
    GPP_FILTER_NEAREST, /* axes have ramps; gpp_ramp_tap()'s index alone */
    GPP_FILTER_LINEAR,  /* axes have ramps; gpp_ramp_tap() and gpp_lerp() */
    GPP_FILTER_TABLE,   /* axes have tables; gpp_round_sum() */
    GPP_FILTER_WARP,    /* axes only bound the samples that are read; see warp.h */
} GppFilter;

/* Ramps and tables count from sample `first` of the component, and stay within `n_samples`. */
typedef struct GppAxis {
    int32_t first, n_samples;
    GppRamp ramp;
    const GppTable *table;
} GppAxis;

/* Each component is filtered along its rows, rounded to a sample, and then filtered down its
 * columns, which gives a picture of `columns` by `rows` as the frame is stored. Only what shows in
 * the output is part of that picture.
 *
 * Pixel (u, v) of `place` shows (x, y) = transpose ? (v, u) : (u, v), counted from the far side
 * with flip_x or flip_y. The rest of the slot is padding. */
typedef struct GppSlot {
    const GppFrame *frame; /* NULL: nothing but padding. Slots may share a frame. */
    /* The format's, permuted so that the colours come out in the output's order. */
    GppComponent component[3];
    GppGrayWindow window;
    GppWidening widening; /* for words */
    int32_t max_sample;   /* what the highest code widens to */
    bool has_matrix;      /* YUV has, and so has grey whose range is stretched */
    GppMatrix matrix;
    const GppToneMap *tone_map; /* NULL: the colours stay as they are */

    GppFilter filter;
    bool clamp_between_passes; /* to 0..max_sample */
    GppAxis x[2], y[2];        /* for component 0, and for components 1 and 2 */
    int32_t columns, rows;

    /* A warp's picture is `place` itself, so it is never transposed or flipped. */
    GppWarp warp;
    const GppMesh *mesh; /* NULL: it is affine */

    GppFlips flips;
    GppRect place; /* within the output, and never empty */
} GppSlot;

/* Channel c of pixel (x, y) of slot n begins at byte
 *   offset[c] + n * slot_stride + y * row_stride + x * pixel_elements * element size,
 * and is aligned to its size. Bytes between rows are left as they are. Patches and subsampled
 * chroma have other terms for x and y: see gpp_job_offset(). */
typedef struct GppTarget {
    GppBlock block;
    int32_t width, height;
    /* 1: planar, or grey. 2 or 3: interleaved, so the offsets are consecutive elements.
     * 4: the same, for uint8 colour only, with a fourth byte of 255. */
    int32_t pixel_elements;
    size_t offset[3], row_stride, slot_stride;

    /* Patches are planar, and the sides are whole blocks. `row_stride` is that within a patch. */
    GppPatchGrid patches;
    /* For planar uint8 YUV whose three channels have the same values. The step is 1 for planes of
     * chroma at half the size, 2 for one in which Cb and Cr alternate, and else 0. */
    int32_t chroma_step;
    size_t chroma_stride;
} GppTarget;

typedef struct GppJob {
    const GppSlot *slots; /* those of one pageable frame should be neighbours, to share its copy */
    int32_t n_slots;
    GppEncoding encoding;
    GppTarget target;
} GppJob;

/* `count` runs of bytes from one block to another, which lie `stride` apart in both. */
typedef struct GppCopy {
    size_t from, to, bytes, stride, count;
} GppCopy;

/* See compose.h. */
static inline bool gpp_is_composed(const GppEncoding *encoding, const GppTarget *target)
{
    return encoding->order == GPP_ORDER_YUV || encoding->order == GPP_ORDER_GRADIENT ||
           target->patches.size;
}

static inline bool gpp_job_is_composed(const GppJob *job)
{
    return gpp_is_composed(&job->encoding, &job->target);
}

/* Where channel c of pixel (x, y) of the first slot begins. */
static inline size_t gpp_job_offset(const GppJob *job, int c, int32_t x, int32_t y)
{
    const GppTarget *target = &job->target;
    const size_t element = gpp_type_bytes(job->encoding.type);
    if (target->patches.size)
        return target->offset[c] + gpp_patch_row_offset(&target->patches, y, element) +
               gpp_patch_column_offset(&target->patches, x, element);
    if (target->chroma_step && c)
        return target->offset[c] + y / 2 * target->chroma_stride + x / 2 * target->chroma_step;
    return target->offset[c] + y * target->row_stride + x * element * target->pixel_elements;
}

/* A target can be cut at multiples of this many pixels, on either axis. */
static inline int32_t gpp_target_unit(const GppTarget *target)
{
    return target->patches.size  ? target->patches.size * target->patches.merge
           : target->chroma_step ? 2
                                 : 1;
}
