/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the CUDA back end offers beyond kernels/backend.h.
 *
 * A GPP_SPACE_CUDA block with `data` is mapped pinned memory. A GPP_SPACE_CUDA_ARRAY plane is a 2D
 * array with 1, 2 or 4 unsigned channels of 8 or 16 bits, whose rows hold the bytes of the plane's
 * rows; its offset, stride and size are not read. GPP_PURPOSE_DEVICE memory is valid in the
 * primary context as well as in the back end's. */
#pragma once

#include "kernels/backend.h"
#include "kernels/cuda/driver.h"

typedef struct GppCudaOptions {
    int device;        /* -1: the one with the most multiprocessors. Not read with a context. */
    CUcontext context; /* borrowed; NULL: the device's primary context */
    /* What keeps a borrowed context alive. It is released after the back end's last use of the
     * context, also when opening fails. */
    gpointer context_owner;
    GDestroyNotify release_context_owner;
    int n_threads;         /* that copy pageable memory; 0: by cores */
    bool force_integrated; /* behave as on a GPU that shares the CPU's memory; for tests */
} GppCudaOptions;

GppBackend *gpp_cuda_open_with(const GppCudaOptions *options, GError **error);

CUcontext gpp_cuda_context(const GppBackend *backend);
/* The device's ordinal, as GppCudaOptions counts them. */
CUdevice gpp_cuda_device(const GppBackend *backend);
/* The back end's own stream, which gpp_backend_run() uses. It does not wait for the NULL stream. */
CUstream gpp_cuda_stream(const GppBackend *backend);

/* gpp_backend_run() on any stream of the back end's context, where NULL is the default stream. The
 * stream need only live until this returns. Jobs run in the order given whatever their streams,
 * and gpp_backend_finish() waits for all of them. */
gboolean gpp_cuda_run_on(GppBackend *backend, CUstream stream, const GppJob *job, GppReport *report,
                         GError **error);
