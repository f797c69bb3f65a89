/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "lib/memory/cuda/pool.h"

GstBufferPool *gpp_cuda_configure_pool(GstBufferPool *pool, GstStructure *config,
                                       const GppProduct *product, gsize size, GError **error)
{
    gst_buffer_pool_config_set_params(config, product->caps, (guint)size, 0, 0);
    if (gst_buffer_pool_set_config(pool, config))
        return pool;
    gst_object_unref(pool);
    g_set_error(error, GPP_ERROR, GPP_ERROR_NO_MEMORY,
                "The GPU has no memory for output buffers of %zu bytes; use a smaller size",
                product->size);
    return NULL;
}

GstBufferPool *gpp_cuda_pool_of(GstAllocator *allocator, const GppProduct *product, gsize size,
                                GError **error)
{
    GstBufferPool *pool = gst_buffer_pool_new();
    GstStructure *config = gst_buffer_pool_get_config(pool);
    gst_buffer_pool_config_set_allocator(config, allocator, NULL);
    gst_object_unref(allocator);
    return gpp_cuda_configure_pool(pool, config, product, size, error);
}
