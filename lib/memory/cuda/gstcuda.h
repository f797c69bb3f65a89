/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* GStreamer's CUDA library, opened at run time: 1.20 has none, and later ones may not be
 * installed. These declarations hold from 1.22 to GST_CUDA_LAST_MINOR; see gstcuda-abi.c. */
#pragma once

#include <gst/video/video.h>
#include <stdbool.h>

#include "kernels/cuda/driver.h"

#define GPP_GST_CUDA_CONTEXT_TYPE "gst.cuda.context"
#define GPP_GST_CUDA_MAP (GST_MAP_FLAG_LAST << 1)
#define GPP_GST_CUDA_NEEDS_UPLOAD (GST_MEMORY_FLAG_LAST << 1)

/* The public heads of GstCudaMemory and GstCudaStream. A context is a GstCudaContext. */
typedef struct GppGstCudaMemory {
    GstMemory parent;
    GstObject *context;
    GstVideoInfo info;
} GppGstCudaMemory;

typedef struct GppGstCudaStream {
    GstMiniObject parent;
    GstObject *context;
} GppGstCudaStream;

typedef struct GppGstCuda {
    gboolean (*load_library)(void);
    void (*memory_init_once)(void);
    gboolean (*is_cuda_memory)(GstMemory *memory);
    GstObject *(*context_new_wrapped)(CUcontext handle, CUdevice device);
    CUcontext (*context_get_handle)(GstObject *context);
    GstBufferPool *(*buffer_pool_new)(GstObject *context);

    /* NULL before 1.24. */
    GppGstCudaStream *(*stream_new)(GstObject *context);
    CUstream (*stream_get_handle)(GppGstCudaStream *stream);
    GppGstCudaStream *(*memory_get_stream)(GppGstCudaMemory *memory);
    GppGstCudaStream *(*pool_config_get_stream)(GstStructure *config);
    void (*pool_config_set_stream)(GstStructure *config, GppGstCudaStream *stream);
} GppGstCuda;

/* Filled in once gpp_gst_cuda_load() has succeeded. */
extern GppGstCuda gpp_gst_cuda;

/* Whether there can be CUDAMemory here. Loads nothing. */
bool gpp_gst_cuda_is_possible(void);
/* Starts the driver too. For any thread. */
gboolean gpp_gst_cuda_load(GError **error);

/* The stream that orders work on the memory; NULL is the default one. */
CUstream gpp_gst_cuda_memory_stream(GppGstCudaMemory *memory);
int gpp_gst_cuda_context_device(GstObject *context);
/* Whether its pools take the format. They abort on others in 1.22. */
bool gpp_gst_cuda_can_allocate(GstVideoFormat format);
