/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Frames and tensors in CUDA's memory. */
#pragma once

#include "lib/memory/route.h"

#define GPP_CUDA_MEMORY_FEATURE "memory:CUDAMemory"

guint gpp_cuda_memory_backends(void);
/* A GppBindFunc: in the primary context of the GPU that the pipeline uses. */
GppBackend *gpp_cuda_bind_device(GppRouteContext *routes, GppBackendKind kind, GstBuffer *buffer,
                                 GError **error);

extern const GppImporter gpp_cuda_importer;
extern const GppExporter gpp_cuda_video_exporter;
extern const GppExporter gpp_cuda_tensor_exporter;
