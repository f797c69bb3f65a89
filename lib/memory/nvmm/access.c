/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "lib/memory/nvmm/access.h"

#include "lib/memory/cuda/context.h"

static gboolean place_in_block(const GppNvmmFrame *stored, GppBlock block, GppFrame *frame,
                               GError **error)
{
    if (stored->layout != GPP_NVMM_LAYOUT_PITCH || !stored->data)
        return gpp_fail(error, GPP_ERROR_FRAME, "it has no address of pitched pixels");
    block.size = stored->size;
    for (int p = 0; p < frame->format->n_planes; p++)
        frame->plane[p] = (GppPlane){block, stored->planes.offset[p], stored->planes.pitch[p]};
    return TRUE;
}

static gboolean place_in_cuda_memory(const GppNvmmSurface *surface, GppBackend *backend,
                                     GppFrame *frame, GError **error)
{
    const GppNvmmFrame *stored = surface->frames;
    const int device = gpp_cuda_device(backend);
    CUdeviceptr address;
    if (surface->memory != GPP_NVMM_MEMORY_CUDA_PINNED && (int)surface->gpu != device)
        return gpp_fail(error, GPP_ERROR_FRAME,
                        "it is on GPU %u, and the element runs on device=%d", surface->gpu, device);
    if (!gpp_cuda_reach(backend, stored->data, &address, error))
        return FALSE;
    uint8_t *host = surface->memory == GPP_NVMM_MEMORY_CUDA_PINNED ? stored->data : NULL;
    return place_in_block(stored, (GppBlock){GPP_SPACE_CUDA, host, address}, frame, error);
}

static gboolean refuse_memory(const GppNvmmSurface *surface, GError **error)
{
    return gpp_fail(error, GPP_ERROR_FRAME,
                    "memory type %u is not supported; set nvbuf-memory-type upstream to another",
                    surface->memory);
}

gboolean gpp_nvmm_access_for_cuda(GppNvmmSurface *surface, GppBackend *backend, GppFrame *frame,
                                  GppNvmmView **view, GError **error)
{
    *view = NULL;
    switch (surface->memory) {
    case GPP_NVMM_MEMORY_CUDA_PINNED:
    case GPP_NVMM_MEMORY_CUDA_DEVICE:
    case GPP_NVMM_MEMORY_CUDA_UNIFIED:
        return place_in_cuda_memory(surface, backend, frame, error);
    case GPP_NVMM_MEMORY_SYSTEM:
        return gpp_nvmm_access_for_cpu(surface, frame, view, error);
    case GPP_NVMM_MEMORY_DEFAULT: /* device memory, or on a Jetson a surface array */
        if (place_in_cuda_memory(surface, backend, frame, NULL))
            return TRUE;
        G_GNUC_FALLTHROUGH;
    case GPP_NVMM_MEMORY_SURFACE_ARRAY:
        *view = gpp_nvmm_view_for_cuda(surface, backend, frame, error);
        return *view != NULL;
    default:
        return refuse_memory(surface, error);
    }
}

gboolean gpp_nvmm_access_for_cpu(GppNvmmSurface *surface, GppFrame *frame, GppNvmmView **view,
                                 GError **error)
{
    const GppNvmmFrame *stored = surface->frames;
    *view = NULL;
    switch (surface->memory) {
    case GPP_NVMM_MEMORY_CUDA_PINNED:
    case GPP_NVMM_MEMORY_CUDA_UNIFIED:
    case GPP_NVMM_MEMORY_SYSTEM:
        return place_in_block(stored, (GppBlock){.data = stored->data}, frame, error);
    case GPP_NVMM_MEMORY_CUDA_DEVICE:
        return gpp_fail(error, GPP_ERROR_FRAME, "only CUDA reads device memory");
    case GPP_NVMM_MEMORY_DEFAULT:
    case GPP_NVMM_MEMORY_SURFACE_ARRAY:
        if (stored->layout != GPP_NVMM_LAYOUT_PITCH)
            return gpp_fail(error, GPP_ERROR_FRAME, "only CUDA reads a block-linear layout");
        *view = gpp_nvmm_view_for_cpu(surface, frame, error);
        return *view != NULL;
    default:
        return refuse_memory(surface, error);
    }
}
