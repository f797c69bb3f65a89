/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The way to a surface's pixels, by its kind of memory. */
#include <string.h>

#include "lib/memory/nvmm/surface.h"

typedef enum Way {
    WAY_CUDA_BUFFER, /* Thor */
    WAY_EGL,         /* Orin, whose library may have the other function and refuse it */
    WAY_CPU,
} Way;

struct GppNvmmView {
    GList link;
    const GppNvmmFrame *stored;
    CUcontext context; /* NULL for the CPU */
    Way way;
    int users;
    bool owns_mapping;
    CUgraphicsResource resource;
    GppPlane plane[GPP_MAX_PLANES];
};

static GMutex lock;
static GQueue views = G_QUEUE_INIT;
static Way proven_way = WAY_CUDA_BUFFER;

static bool is_mapped(const GppNvmmFrame *stored, Way way)
{
    return way == WAY_CUDA_BUFFER ? stored->mapped.cuda_buffer != NULL
           : way == WAY_EGL       ? stored->mapped.egl_image != NULL
                                  : stored->mapped.host[0] != NULL;
}

static bool map(GppNvmmSurface *surface, Way way)
{
    switch (way) {
    case WAY_CUDA_BUFFER:
        return !gpp_nvmm.map_cuda_buffer(surface, 0);
    case WAY_EGL:
        return !gpp_nvmm.map_egl_image(surface, 0);
    default:
        return !gpp_nvmm.map(surface, 0, GPP_NVMM_ALL_PLANES, GPP_NVMM_MAP_READ);
    }
}

/* A pointer that stayed behind would pass for someone else's mapping. */
static void unmap(GppNvmmSurface *surface, Way way)
{
    GppNvmmFrame *stored = surface->frames;
    switch (way) {
    case WAY_CUDA_BUFFER:
        gpp_nvmm.unmap_cuda_buffer(surface, 0);
        stored->mapped.cuda_buffer = NULL;
        break;
    case WAY_EGL:
        gpp_nvmm.unmap_egl_image(surface, 0);
        stored->mapped.egl_image = NULL;
        break;
    default:
        gpp_nvmm.unmap(surface, 0, GPP_NVMM_ALL_PLANES);
        memset(stored->mapped.host, 0, sizeof stored->mapped.host);
    }
}

static bool library_has(Way way)
{
    return way == WAY_CUDA_BUFFER ? gpp_nvmm.map_cuda_buffer && gpp_nvmm.unmap_cuda_buffer
           : way == WAY_EGL       ? gpp_nvmm.map_egl_image && gpp_nvmm.unmap_egl_image
                                  : true;
}

static gboolean ensure_mapping(GppNvmmView *view, GppNvmmSurface *surface, GError **error)
{
    static const char *const functions[] = {"NvBufSurfaceMapCudaBuffer", "NvBufSurfaceMapEglImage",
                                            "NvBufSurfaceMap"};
    if (!library_has(view->way))
        return gpp_fail(error, GPP_ERROR_DEVICE, "there is no %s", functions[view->way]);
    if (!is_mapped(view->stored, view->way))
        view->owns_mapping = map(surface, view->way);
    return is_mapped(view->stored, view->way) ||
           gpp_fail(error, GPP_ERROR_DEVICE, "%s failed", functions[view->way]);
}

/* One array holds all planes. */
static gboolean place_mipmap(GppNvmmView *view, const GppFrame *frame, CUmipmappedArray mipmap,
                             GError **error)
{
    CUarray whole;
    if (!GPP_CUDA_CALL(error, cuMipmappedArrayGetLevel, &whole, mipmap, 0))
        return FALSE;
    for (int p = 0; p < frame->format->n_planes; p++) {
        CUarray array = whole;
        if (frame->format->n_planes > 1 && !GPP_CUDA_CALL(error, cuArrayGetPlane, &array, whole, p))
            return FALSE;
        view->plane[p] = (GppPlane){{GPP_SPACE_CUDA_ARRAY, .handle = (uintptr_t)array}};
    }
    return TRUE;
}

static gboolean place_cuda_buffer(GppNvmmView *view, const GppFrame *frame, GError **error)
{
    const GppNvmmFrame *stored = view->stored;
    const GppNvmmCudaBuffer *buffer = stored->mapped.cuda_buffer;
    if (stored->layout == GPP_NVMM_LAYOUT_BLOCK_LINEAR)
        return place_mipmap(view, frame, buffer->mipmap, error);
    if (!buffer->data)
        return gpp_fail(error, GPP_ERROR_DEVICE, "NvBufSurfaceMapCudaBuffer gave no address");
    const GppBlock block = {GPP_SPACE_CUDA, .handle = (uintptr_t)buffer->data,
                            .size = stored->size};
    for (int p = 0; p < frame->format->n_planes; p++)
        view->plane[p] = (GppPlane){block, stored->planes.offset[p], stored->planes.pitch[p]};
    return TRUE;
}

static gboolean place_planes(GppNvmmView *view, const GppFrame *frame, GError **error)
{
    const GppNvmmFrame *stored = view->stored;
    if (view->way == WAY_CUDA_BUFFER)
        return place_cuda_buffer(view, frame, error);
    for (int p = 0; p < frame->format->n_planes; p++) {
        const uint32_t pitch = stored->planes.pitch[p];
        view->plane[p] = (GppPlane){
            {.data = stored->mapped.host[p], .size = gpp_nvmm_plane_extent(frame, p, pitch)},
            .stride = pitch};
        if (view->way == WAY_CPU && !stored->mapped.host[p])
            return gpp_fail(error, GPP_ERROR_DEVICE,
                            "another element has mapped only a part of it");
    }
    return view->way == WAY_CPU || gpp_cuda_egl_register(stored->mapped.egl_image, frame,
                                                         view->plane, &view->resource, error);
}

/* The view must have left the list. */
static void free_view(GppNvmmView *view, GppNvmmSurface *surface)
{
    if (view->resource)
        GPP_CUDA_CALL_OR_LOG(cuGraphicsUnregisterResource, view->resource);
    for (GList *link = views.head; link && view->owns_mapping; link = link->next) {
        GppNvmmView *heir = link->data;
        if (heir->stored == view->stored && heir->way == view->way) {
            heir->owns_mapping = true;
            view->owns_mapping = false;
        }
    }
    if (view->owns_mapping)
        unmap(surface, view->way);
    g_free(view);
}

static GppNvmmView *new_view(GppNvmmSurface *surface, CUcontext context, Way way,
                             const GppFrame *frame, GError **error)
{
    GppNvmmView *view = g_new(GppNvmmView, 1);
    *view = (GppNvmmView){{view}, surface->frames, context, way};
    if (!ensure_mapping(view, surface, error) || !place_planes(view, frame, error)) {
        free_view(view, surface);
        return NULL;
    }
    g_queue_push_head_link(&views, &view->link);
    return view;
}

static GppNvmmView *new_cuda_view(GppNvmmSurface *surface, CUcontext context, const GppFrame *frame,
                                  GError **error)
{
    g_autoptr(GError) first = NULL, second = NULL;
    if (!gpp_cuda_push(context, error))
        return NULL;
    GppNvmmView *view = new_view(surface, context, proven_way, frame, &first);
    if (!view)
        view = new_view(surface, context, proven_way == WAY_EGL ? WAY_CUDA_BUFFER : WAY_EGL, frame,
                        &second);
    gpp_cuda_pop();
    if (view)
        proven_way = view->way;
    else
        g_set_error(error, GPP_ERROR, GPP_ERROR_DEVICE, "%s, and %s", first->message,
                    second->message);
    return view;
}

static GppNvmmView *open_view(GppNvmmSurface *surface, CUcontext context, GppFrame *frame,
                              GError **error)
{
    if (!gpp_nvmm_load(error))
        return NULL;
    g_autoptr(GMutexLocker) locked G_GNUC_UNUSED = g_mutex_locker_new(&lock);
    GppNvmmView *view = NULL;
    for (GList *link = views.head; link && !view; link = link->next) {
        GppNvmmView *other = link->data;
        if (other->stored == surface->frames && other->context == context)
            view = other;
    }
    if (!view)
        view = context ? new_cuda_view(surface, context, frame, error)
                       : new_view(surface, NULL, WAY_CPU, frame, error);
    if (view) {
        view->users++;
        memcpy(frame->plane, view->plane, sizeof frame->plane);
    }
    return view;
}

static GppNvmmView *open_cpu_view(GppNvmmSurface *surface, GppFrame *frame, GError **error)
{
    GppNvmmView *view = open_view(surface, NULL, frame, error);
    if (!view || !gpp_nvmm.sync_for_cpu(surface, 0, GPP_NVMM_ALL_PLANES))
        return view;
    gpp_nvmm_view_close(view, surface);
    g_set_error(error, GPP_ERROR, GPP_ERROR_DEVICE, "NvBufSurfaceSyncForCpu failed");
    return NULL;
}

void gpp_nvmm_view_close(GppNvmmView *view, GppNvmmSurface *surface)
{
    g_autoptr(GMutexLocker) locked G_GNUC_UNUSED = g_mutex_locker_new(&lock);
    if (--view->users)
        return;
    g_queue_unlink(&views, &view->link);
    const bool pushed = view->context && gpp_cuda_push(view->context, NULL);
    free_view(view, surface);
    if (pushed)
        gpp_cuda_pop();
}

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

static gboolean place_in_cuda_memory(const GppNvmmSurface *surface, GppCudaDevice *device,
                                     GppFrame *frame, GError **error)
{
    const GppNvmmFrame *stored = surface->frames;
    CUdeviceptr address;
    if (surface->memory != GPP_NVMM_MEMORY_CUDA_PINNED && (int)surface->gpu != device->ordinal)
        return gpp_fail(error, GPP_ERROR_FRAME,
                        "it is on GPU %u, and the element runs on device=%d", surface->gpu,
                        device->ordinal);
    if (!gpp_cuda_reach(device, stored->data, &address, error))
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

gboolean gpp_nvmm_access_for_cuda(GppNvmmSurface *surface, GppCudaDevice *device, GppFrame *frame,
                                  GppNvmmView **view, GError **error)
{
    *view = NULL;
    switch (surface->memory) {
    case GPP_NVMM_MEMORY_CUDA_PINNED:
    case GPP_NVMM_MEMORY_CUDA_DEVICE:
    case GPP_NVMM_MEMORY_CUDA_UNIFIED:
        return place_in_cuda_memory(surface, device, frame, error);
    case GPP_NVMM_MEMORY_SYSTEM:
        return gpp_nvmm_access_for_cpu(surface, frame, view, error);
    case GPP_NVMM_MEMORY_DEFAULT: /* device memory, or on a Jetson a surface array */
        if (place_in_cuda_memory(surface, device, frame, NULL))
            return TRUE;
        G_GNUC_FALLTHROUGH;
    case GPP_NVMM_MEMORY_SURFACE_ARRAY:
        *view = open_view(surface, device->context, frame, error);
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
        *view = open_cpu_view(surface, frame, error);
        return *view != NULL;
    default:
        return refuse_memory(surface, error);
    }
}
