/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The allocator of GppCudaTensorMemory. Its memory may outlive the element and the pipeline. */
#pragma once

#include "lib/memory/cuda/timeline.h"

GstAllocator *gpp_cuda_tensor_allocator_new(GppRouteContext *routes);

/* Gives the tensor's block, and makes the back end's next job wait for its earlier users. */
gboolean gpp_cuda_tensor_begin_job(GstMemory *memory, GppBlock *block, GError **error);
/* Names the job on the timeline that writes it. */
void gpp_cuda_tensor_set_job(GstMemory *memory, guint64 job);
