/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* libnvbufsurface, opened at run time.
 *
 * JetPack 7 and DeepStream 8 made these structs longer. What is declared here is in the same place
 * before and after, which is not so for any frame of a surface but the first. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "kernels/error.h"

enum {
    GPP_NVMM_MAX_PLANES = 4,
    GPP_NVMM_SURFACE_SIZE = 64,
    GPP_NVMM_LONG_SURFACE_SIZE = 72,
    GPP_NVMM_FRAME_SIZE = 384,
    GPP_NVMM_LONG_FRAME_SIZE = 416,
    GPP_NVMM_ALL_PLANES = -1,
    GPP_NVMM_MAP_READ = 0,
    GPP_NVMM_LAYOUT_PITCH = 0,
    GPP_NVMM_LAYOUT_BLOCK_LINEAR = 1,
    GPP_NVMM_FORMAT_RGBA = 19,
    GPP_NVMM_DRIVER_NVGPU = 1,
};

typedef enum GppNvmmMemory {
    GPP_NVMM_MEMORY_DEFAULT,
    GPP_NVMM_MEMORY_CUDA_PINNED,
    GPP_NVMM_MEMORY_CUDA_DEVICE,
    GPP_NVMM_MEMORY_CUDA_UNIFIED,
    GPP_NVMM_MEMORY_SURFACE_ARRAY,
    GPP_NVMM_MEMORY_HANDLE,
    GPP_NVMM_MEMORY_SYSTEM,
    GPP_NVMM_MEMORY_CUDA_ARRAY,
} GppNvmmMemory;

/* NvBufSurfaceCudaBuffer. */
typedef struct GppNvmmCudaBuffer {
    void *base, *data, *external_memory, *mipmap;
} GppNvmmCudaBuffer;

/* NvBufSurfaceMappedAddr, where the library notes one mapping of each kind. */
typedef struct GppNvmmMappings {
    uint8_t *host[GPP_NVMM_MAX_PLANES];
    void *egl_image;
    void *nvmm_buffer; /* these two are reserved, and NULL, in the shorter layout */
    GppNvmmCudaBuffer *cuda_buffer;
} GppNvmmMappings;

/* NvBufSurfaceParams, with its plane parameters and mapped addresses. */
typedef struct GppNvmmFrame {
    uint32_t width, height, pitch, format, layout;
    uint64_t fd;
    uint32_t size;
    uint8_t *data;
    struct {
        uint32_t count;
        uint32_t width[GPP_NVMM_MAX_PLANES], height[GPP_NVMM_MAX_PLANES];
        uint32_t pitch[GPP_NVMM_MAX_PLANES], offset[GPP_NVMM_MAX_PLANES];
        uint32_t size[GPP_NVMM_MAX_PLANES], pixel_bytes[GPP_NVMM_MAX_PLANES];
        void *reserved[16];
    } planes;
    GppNvmmMappings mapped;
} GppNvmmFrame;

/* NvBufSurface, which is what mapping an NVMM GstBuffer gives. */
typedef struct GppNvmmSurface {
    uint32_t gpu, batch_size, n_filled;
    uint8_t contiguous;
    uint32_t memory; /* GppNvmmMemory */
    GppNvmmFrame *frames;
} GppNvmmSurface;

/* NvBufSurfaceCreateParams, at its longer size. */
typedef struct GppNvmmRequest {
    uint32_t gpu, width, height, size;
    uint8_t contiguous;
    uint32_t format, layout, memory;
    void *reserved[4];
} GppNvmmRequest;

/* NvBufSurfaceDeviceInfo, with room to grow. */
typedef struct GppNvmmDeviceInfo {
    uint32_t driver;
    uint32_t rest[31];
} GppNvmmDeviceInfo;

/* They return 0 on success. */
typedef struct GppNvmmLibrary {
    int (*create)(GppNvmmSurface **surface, uint32_t batch_size, GppNvmmRequest *request);
    int (*destroy)(GppNvmmSurface *surface);
    int (*map)(GppNvmmSurface *surface, int index, int plane, int access);
    int (*unmap)(GppNvmmSurface *surface, int index, int plane);
    int (*sync_for_cpu)(GppNvmmSurface *surface, int index, int plane);

    /* NULL where the library lacks them. */
    int (*map_egl_image)(GppNvmmSurface *surface, int index);
    int (*unmap_egl_image)(GppNvmmSurface *surface, int index);
    int (*map_cuda_buffer)(GppNvmmSurface *surface, int index);
    int (*unmap_cuda_buffer)(GppNvmmSurface *surface, int index);
    int (*get_device_info)(GppNvmmDeviceInfo *info); /* came with the longer structs */
} GppNvmmLibrary;

/* Filled in once gpp_nvmm_load() has succeeded. */
extern GppNvmmLibrary gpp_nvmm;

/* Loads nothing. Both are for any thread. */
bool gpp_nvmm_is_installed(void);
gboolean gpp_nvmm_load(GError **error);

/* The rest needs the library loaded. */
static inline size_t gpp_nvmm_surface_size(void)
{
    return gpp_nvmm.get_device_info ? GPP_NVMM_LONG_SURFACE_SIZE : GPP_NVMM_SURFACE_SIZE;
}

static inline size_t gpp_nvmm_frame_size(void)
{
    return gpp_nvmm.get_device_info ? GPP_NVMM_LONG_FRAME_SIZE : GPP_NVMM_FRAME_SIZE;
}

/* That is Orin's. Thor and discrete GPUs have another. */
bool gpp_nvmm_has_nvgpu_driver(void);
