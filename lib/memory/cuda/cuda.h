/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the kinds of memory that CUDA reads and writes have in common. */
#pragma once

#include "kernels/cuda/backend.h"
#include "lib/memory/kinds.h"

/* Back ends, as a GppBindFunc returns them. First one in a GPU's primary context. */
GppBackend *gpp_cuda_bind_primary(GppMemory *context, int device, GError **error);
/* The same on the GPU that `device` names, or else that the pipeline uses. */
GppBackend *gpp_cuda_open_on_pipelines_gpu(GppMemory *context, GError **error);
/* In the GstCudaContext of the frames or of upstream, which `device` may overrule. */
GppBackend *gpp_cuda_bind_input(GppMemory *context, GstObject *frames_context, GError **error);
/* A GppBindFunc: in the pipeline's GstCudaContext. With none, it offers the primary context. */
GppBackend *gpp_cuda_bind_pipeline(GppMemory *context, GppBackendKind kind, GstBuffer *buffer,
                                   GError **error);

/* Answers a context query with the pipeline's GstCudaContext. With none, it offers the primary
 * context of that GPU, or of the best one for -1. For any thread. */
gboolean gpp_cuda_answer_with_primary(GstElement *element, int device, GstQuery *query);

/* A reference to a GstCudaContext for the back end's context. */
GstObject *gpp_cuda_backend_context(GppMemory *context, GError **error);

/* Where the device's kernels find memory of any context. Fails if they cannot reach it. */
gboolean gpp_cuda_reach(GppCudaDevice *device, const void *memory, CUdeviceptr *address,
                        GError **error);

/* Makes CUDA memory of an EGLImage, in the current context. `planes` come with the strides that a
 * pitched image must have, and get their blocks. The caller unregisters `resource` if it is set,
 * also after a failure. */
gboolean gpp_cuda_egl_register(void *image, const GppFrame *frame, GppPlane *planes,
                               CUgraphicsResource *resource, GError **error);
