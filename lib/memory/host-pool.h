/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Pools of a back end's host memory: pinned for CUDA, host-visible for Vulkan. To other elements it
 * is system memory, and it keeps the back end alive. */
#pragma once

#include "lib/memory/route.h"

/* Not yet configured. Whichever allocator a configuration names, the pool keeps its own. An upload
 * pool posts its failures from the element, since upstream cannot tell their cause. */
GstBufferPool *gpp_host_pool_new(const GppRouteContext *context, GppPurpose purpose, bool video);

/* The block that a memory lies in, if it came from a pool of that kind of back end. It may be
 * another element's: pinned memory is portable, and Vulkan stages what is another device's. */
const GppBlock *gpp_host_memory_block(GstMemory *memory, const GppBackend *backend);
