/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Which CUDA context an element works in, and how it shares that with its neighbours. */
#pragma once

#include "kernels/cuda/backend.h"
#include "lib/memory/cuda/gstcuda.h"
#include "lib/memory/route.h"

/* Back ends, as a GppBindFunc returns them. */
GppBackend *gpp_cuda_bind_primary(GppRouteContext *routes, int device, GError **error);
/* In a GstCudaContext, which the element then gives to neighbours that ask. */
GppBackend *gpp_cuda_bind_shared(GppRouteContext *routes, GstObject *context, GError **error);
/* A GppBindFunc: in the pipeline's GstCudaContext. With none, it offers the primary context. */
GppBackend *gpp_cuda_bind_pipeline(GppRouteContext *routes, GppBackendKind kind, GstBuffer *buffer,
                                   GError **error);

/* Whether the `device` property allows that GPU. */
bool gpp_cuda_device_is_allowed(const GppRouteContext *routes, int device);

/* These return a reference to a GstCudaContext. First the one that upstream uses, or NULL. */
GstObject *gpp_cuda_upstream_context(GstElement *element);
/* One for the back end's context. */
GstObject *gpp_cuda_backend_context(GppRouteContext *routes, GError **error);

/* Where the back end's kernels find memory of any context. Fails if they cannot reach it. */
gboolean gpp_cuda_reach(GppBackend *backend, const void *memory, CUdeviceptr *address,
                        GError **error);
