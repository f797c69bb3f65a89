/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One GPU, the context that we use on it, and its memory and fences. For any thread. */
#pragma once

#include "kernels/cuda/driver.h"
#include "kernels/device.h"

typedef struct GppCudaOptions {
    int device;        /* -1: the one with the most multiprocessors. Not read with a context. */
    CUcontext context; /* borrowed; NULL: the device's primary context */
    /* What keeps a borrowed context alive. It is released after the device's last use of the
     * context, also when opening fails. */
    gpointer context_owner;
    GDestroyNotify release_context_owner;
    int n_threads;         /* that copy pageable memory; 0: by cores */
    bool force_integrated; /* behave as on a GPU that shares the CPU's memory; for tests */
} GppCudaOptions;

typedef struct GppCudaDevice {
    GppDevice base;
    GppCudaOptions options;
    CUdevice ordinal;
    CUcontext context;
    /* Beside a borrowed context it is retained only on first use, since it is large. */
    CUcontext primary; /* atomic */
    bool has_virtual_memory;
    int multiprocessors;
    char name[80];
} GppCudaDevice;

GppCudaDevice *gpp_cuda_device_open(const GppCudaOptions *options, GError **error);

/* gpp_cuda_push() of the device's primary context. */
gboolean gpp_cuda_push_primary(GppCudaDevice *device, GError **error);

/* The rest needs a current context, which for a stream is that stream's. */

/* Polls briefly, and then sleeps. */
gboolean gpp_cuda_wait_for_stream(GppCudaDevice *device, CUstream stream, GError **error);

/* Has the stream signal the fence after its work so far. */
gboolean gpp_cuda_fence_record(GppFence *fence, CUstream stream, GError **error);
/* Later work on the stream, which may be of any context, waits for the fence. NULL is done. */
gboolean gpp_cuda_fence_precede(GppFence *fence, CUstream stream, GError **error);
/* For a fence that gpp_fence_new() or gpp_backend_take_fence() gave. */
static inline CUevent gpp_cuda_fence_event(const GppFence *fence)
{
    return (CUevent)(uintptr_t)fence->handle;
}
