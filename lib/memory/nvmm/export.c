/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Pitched RGBA surfaces for NVIDIA's elements. */
#include "lib/memory/cuda/pool.h"
#include "lib/memory/cuda/routes.h"
#include "lib/memory/nvmm/allocator.h"
#include "lib/memory/nvmm/routes.h"

static GstBufferPool *new_surface_pool(GppRouteContext *routes, const GppProduct *product,
                                       GstQuery *allocation, GError **error)
{
    gsize size;
    GstAllocator *allocator = gpp_nvmm_allocator_new(routes->backend, product->info.width,
                                                     product->info.height, &size, error);
    return allocator ? gpp_cuda_pool_of(allocator, product, size, error) : NULL;
}

static gboolean begin_surface(GppRouteContext *routes, const GppProduct *product, GppExport *export,
                              GError **error)
{
    const GppPlane *pixels = gpp_nvmm_memory_pixels(gst_buffer_peek_memory(export->buffer, 0));
    GppTarget *target = &export->target;
    target->block = pixels->block;
    target->row_stride = pixels->stride;
    target->slot_stride = pixels->block.size;
    for (int c = 0; c < 3; c++)
        target->offset[c] += pixels->offset;
    export->route = "nvmm";
    return TRUE;
}

/* A surface carries nothing that a consumer could wait for. */
static gboolean end_surface(GppRouteContext *routes, GppExport *export, GError **error)
{
    return gpp_backend_finish(routes->backend, error);
}

const GppExporter gpp_nvmm_exporter = {
    .feature = GPP_NVMM_FEATURE,
    .for_video = true,
    .video_formats = "RGBA",
    .backends = gpp_nvmm_backends,
    .bind = gpp_cuda_bind_device,
    .new_pool = new_surface_pool,
    .begin = begin_surface,
    .end = end_surface,
};
