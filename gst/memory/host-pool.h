/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Pools of a back end's host memory: pinned for CUDA, host-visible for Vulkan. To other elements it
 * is system memory, and it keeps the back end alive. */
#pragma once

#include <gst/gst.h>

#include "kernels/backend.h"

/* Not yet configured. Whichever allocator a configuration names, the pool keeps its own. */
GstBufferPool *gpp_host_pool_new(GppBackend *backend, GppPurpose purpose, bool video);

/* The block that a memory lies in, if it came from a pool of that back end. */
const GppBlock *gpp_host_memory_block(GstMemory *memory, const GppBackend *backend);
