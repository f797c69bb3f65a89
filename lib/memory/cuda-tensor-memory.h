/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The memory of `memory:CUDATensor` buffers, for its consumers. It needs no CUDA header. */
#pragma once

#include <gst/gst.h>

/* The number changes whenever the struct does. */
#define GPP_CUDA_TENSOR_MEMORY_TYPE "GpuPreprocCudaTensor1"

typedef struct GppCudaTensorMemory GppCudaTensorMemory;

/* The functions are for any thread, and block it only while the stream is being captured into a
 * graph. `stream` is a CUstream of the device's primary context; NULL and CUDA's other special
 * handles mean that context's. */
struct GppCudaTensorMemory {
    GstMemory parent;
    guint64 pointer; /* valid in the primary context; add parent.offset */
    int device;

    /* Later work on the stream waits until the tensor is written. */
    gboolean (*acquire)(GppCudaTensorMemory *memory, gpointer stream, GError **error);
    /* The memory is not written again or freed before the stream's work so far is done. */
    gboolean (*release)(GppCudaTensorMemory *memory, gpointer stream, GError **error);
};
