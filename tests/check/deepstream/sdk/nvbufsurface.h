/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Stands in for DeepStream's header of this name. The library reads these structs too, so they do
 * have the real layout, that of DeepStream 8 and 9. */
#pragma once

#include <stdint.h>

typedef struct NvBufSurfaceParams {
    uint32_t width, height;
    uint64_t rest[51];
} NvBufSurfaceParams;

typedef struct NvBufSurface {
    uint32_t gpuId, batchSize, numFilled;
    uint32_t more[3];
    NvBufSurfaceParams *surfaceList;
    uint64_t rest[5];
} NvBufSurface;
