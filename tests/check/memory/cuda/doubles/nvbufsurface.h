/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The stand-in for libnvbufsurface. It is built as JetPack 6 lays these structs out, and with
 * LONG_LAYOUT as JetPack 7 does. Tests touch only the members that are alike in both. */
#pragma once

#include <stddef.h>

#include "tests/check/memory/cuda/doubles/doubles.h"

enum {
    MEM_DEFAULT,
    MEM_PINNED,
    MEM_DEVICE,
    MEM_UNIFIED,
    MEM_SURFACE_ARRAY,
    MEM_HANDLE,
    MEM_SYSTEM,
    MEM_CUDA_ARRAY,
};

enum {
    PITCH,
    BLOCK_LINEAR
};

typedef struct SurfaceParams {
    uint32_t width, height, pitch;
    int color_format, layout;
    uint64_t buffer_desc;
    uint32_t data_size;
    void *data_ptr;
    uint32_t num_planes, widths[4], heights[4], pitches[4], offsets[4], sizes[4], pixel_bytes[4];
    Image *image; /* these two are in space that is reserved */
    struct SurfaceParams *original;
    void *planes_reserved[14];
    void *addr[4], *egl_image;
#ifdef LONG_LAYOUT
    void *nvmm_ptr, **cuda_ptr;
#endif
    void *mapped_reserved[4], *extended;
#ifdef LONG_LAYOUT
    void *cuda_buffer, *reserved[4];
#else
    void *reserved[3];
#endif
} SurfaceParams;

typedef struct Surface {
    uint32_t gpu_id, batch_size, num_filled;
    bool is_contiguous;
    int mem_type;
    SurfaceParams *list;
#ifdef LONG_LAYOUT
    bool is_imported;
#endif
    void *reserved[4];
} Surface;

typedef struct DeviceInfo {
    enum {
        DRIVER_NVGPU = 1,
        DRIVER_RM
    } driver_type;
    uint8_t rest[68];
} DeviceInfo;

typedef struct CreateParams {
    uint32_t gpu_id, width, height, size;
    bool is_contiguous;
    int color_format, layout, mem_type;
#ifdef LONG_LAYOUT
    void *reserved[4];
#endif
} CreateParams;

#ifdef LONG_LAYOUT
G_STATIC_ASSERT(sizeof(Surface) == 72 && sizeof(SurfaceParams) == 416 &&
                sizeof(CreateParams) == 64);
G_STATIC_ASSERT(offsetof(SurfaceParams, cuda_ptr) == 280 + 48);
#else
G_STATIC_ASSERT(sizeof(Surface) == 64 && sizeof(SurfaceParams) == 384 &&
                sizeof(CreateParams) == 32);
#endif
G_STATIC_ASSERT(offsetof(Surface, mem_type) == 16 && offsetof(Surface, list) == 24);
G_STATIC_ASSERT(offsetof(SurfaceParams, data_ptr) == 40 && offsetof(SurfaceParams, addr) == 280);

/* For fail_calls_to(): the library then maps only the descriptors that it made itself. */
#define COPIED_DESCRIPTOR "a copied descriptor"

typedef struct SurfaceKind {
    int mem_type, layout, color_format;
} SurfaceKind;

/* What the library exports as "surface_double" for tests. */
typedef struct SurfaceDouble {
    size_t surface_size;
    /* An NVMM buffer that owns a new surface. */
    GstBuffer *(*new_buffer)(const RefPicture *picture, SurfaceKind kind);
    int (*map_egl_image)(Surface *surface, int index);
    int (*unmap_egl_image)(Surface *surface, int index);
} SurfaceDouble;
