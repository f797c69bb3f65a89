/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Compiles only if gstcuda.h agrees with GStreamer's own headers. It is part of no library: the
 * build tries it, to learn whether a newer GStreamer can be trusted. */
#define GST_USE_UNSTABLE_API
#include <gst/cuda/gstcudamemory.h>

#include "lib/memory/cuda/gstcuda.h"

#define SAME_MEMBER(ours, theirs, member)                                 \
    G_STATIC_ASSERT(offsetof(ours, member) == offsetof(theirs, member) && \
                    sizeof((ours *)0)->member == sizeof((theirs *)0)->member)

SAME_MEMBER(GppGstCudaMemory, GstCudaMemory, context);
SAME_MEMBER(GppGstCudaMemory, GstCudaMemory, info);
G_STATIC_ASSERT(GPP_GST_CUDA_MAP == GST_MAP_CUDA);
G_STATIC_ASSERT(GPP_GST_CUDA_NEEDS_UPLOAD == GST_CUDA_MEMORY_TRANSFER_NEED_UPLOAD);
#if GST_CHECK_VERSION(1, 24, 0)
SAME_MEMBER(GppGstCudaStream, GstCudaStream, context);
#endif
