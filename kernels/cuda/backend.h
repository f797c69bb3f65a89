/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the CUDA back end offers beyond kernels/backend.h.
 *
 * A GPP_SPACE_CUDA block with `data` is mapped pinned memory. A GPP_SPACE_CUDA_ARRAY plane is a 2D
 * array with 1, 2 or 4 unsigned channels of 8 or 16 bits, whose rows hold the bytes of the plane's
 * rows; its offset, stride and size are not read. GPP_PURPOSE_DEVICE memory is valid in the
 * primary context as well as in the back end's. */
#pragma once

#include "kernels/backend.h"
#include "kernels/cuda/device.h"

GppBackend *gpp_cuda_open_with(const GppCudaOptions *options, GError **error);

CUcontext gpp_cuda_context(const GppBackend *backend);
/* The device's ordinal, as GppCudaOptions counts them. */
CUdevice gpp_cuda_device(const GppBackend *backend);
/* The back end's own stream, which gpp_backend_run() uses. It does not wait for the NULL stream. */
CUstream gpp_cuda_stream(const GppBackend *backend);

/* Later jobs wait for the work so far on a stream of the back end's context. */
gboolean gpp_cuda_follow(GppBackend *backend, CUstream stream, GError **error);

/* gpp_backend_submit() on any stream of the back end's context, where NULL is the default stream.
 * The stream need only live until this returns. Jobs run in the order given whatever their streams,
 * and gpp_backend_finish() waits for all of them. */
gboolean gpp_cuda_submit_on(GppBackend *backend, CUstream stream, const GppJob *job,
                            GppReport *report, GppFence **fence, GError **error);
