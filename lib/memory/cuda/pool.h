/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Output pools. They have no maximum, so a consumer that holds every buffer stalls nothing. */
#pragma once

#include "lib/memory/route.h"

/* Configures a pool for the product, or fails and frees it. Takes the pool and `config`. */
GstBufferPool *gpp_cuda_configure_pool(GstBufferPool *pool, GstStructure *config,
                                       const GppProduct *product, gsize size, GError **error);

/* A configured pool of an allocator's memories. Takes the allocator. */
GstBufferPool *gpp_cuda_pool_of(GstAllocator *allocator, const GppProduct *product, gsize size,
                                GError **error);
