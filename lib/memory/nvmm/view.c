/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The way to a surface's pixels, by its kind of memory. */
#include <string.h>

#include "lib/memory/dmabuf/dmabuf.h"
#include "lib/memory/nvmm/surface.h"

typedef enum Way {
    WAY_CUDA_BUFFER, /* Thor */
    WAY_EGL,         /* Orin */
    WAY_CPU,
} Way;

struct GppNvmmView {
    /* The private descriptor, as long as the library may take it to be. */
    union {
        GppNvmmSurface known;
        uint8_t bytes[GPP_NVMM_LONG_SURFACE_SIZE];
    } surface;
    union {
        GppNvmmFrame known;
        uint8_t bytes[GPP_NVMM_LONG_FRAME_SIZE];
    } frame;
    GppNvmmSurface *original; /* only where the library refuses the copy */

    Way way;
    bool is_mapped;
    GppDevice *device; /* NULL for the CPU */
    CUgraphicsResource resource;
    GppPlane plane[GPP_MAX_PLANES];
};

static bool map(GppNvmmSurface *surface, Way way)
{
    const GppNvmmMappings *mapped = &surface->frames->mapped;
    switch (way) {
    case WAY_CUDA_BUFFER:
        return gpp_nvmm.map_cuda_buffer && gpp_nvmm.unmap_cuda_buffer &&
               !gpp_nvmm.map_cuda_buffer(surface, 0) && mapped->cuda_buffer;
    case WAY_EGL:
        return gpp_nvmm.map_egl_image && gpp_nvmm.unmap_egl_image &&
               !gpp_nvmm.map_egl_image(surface, 0) && mapped->egl_image;
    default:
        return !gpp_nvmm.map(surface, 0, GPP_NVMM_ALL_PLANES, GPP_NVMM_MAP_READ) && mapped->host[0];
    }
}

static bool unmap(GppNvmmSurface *surface, Way way)
{
    switch (way) {
    case WAY_CUDA_BUFFER:
        return !gpp_nvmm.unmap_cuda_buffer(surface, 0);
    case WAY_EGL:
        return !gpp_nvmm.unmap_egl_image(surface, 0);
    default:
        return !gpp_nvmm.unmap(surface, 0, GPP_NVMM_ALL_PLANES);
    }
}

static bool sync_for_cpu(GppNvmmSurface *surface, Way way)
{
    return !gpp_nvmm.sync_for_cpu(surface, 0, GPP_NVMM_ALL_PLANES);
}

/* An original descriptor holds the view's mapping for this one call, and then again what others had
 * left there. The lock is among our own elements, and one of many so that cameras seldom meet. */
static bool call_library(GppNvmmView *view, bool (*function)(GppNvmmSurface *, Way))
{
    static GMutex locks[61];
    if (!view->original)
        return function(&view->surface.known, view->way);

    GppNvmmMappings *shared = &view->original->frames->mapped;
    GMutex *lock = &locks[(uintptr_t)shared % G_N_ELEMENTS(locks)];
    g_mutex_lock(lock);
    const GppNvmmMappings others = *shared;
    *shared = view->frame.known.mapped;
    const bool succeeded = function(view->original, view->way);
    view->frame.known.mapped = *shared;
    *shared = others;
    g_mutex_unlock(lock);
    return succeeded;
}

static gboolean map_view(GppNvmmView *view, GppNvmmSurface *original, GError **error)
{
    static const char *const functions[] = {"NvBufSurfaceMapCudaBuffer", "NvBufSurfaceMapEglImage",
                                            "NvBufSurfaceMap"};
    view->is_mapped = call_library(view, map);
    if (!view->is_mapped) {
        view->original = original;
        view->is_mapped = call_library(view, map);
    }
    return view->is_mapped || gpp_fail(error, GPP_ERROR_DEVICE, "%s failed", functions[view->way]);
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
    const GppNvmmFrame *stored = &view->frame.known;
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
    const GppNvmmFrame *stored = &view->frame.known;
    if (view->way == WAY_CUDA_BUFFER)
        return place_cuda_buffer(view, frame, error);
    for (int p = 0; p < frame->format->n_planes; p++) {
        const uint32_t pitch = stored->planes.pitch[p];
        view->plane[p] = (GppPlane){
            {.data = stored->mapped.host[p], .size = gpp_nvmm_plane_extent(frame, p, pitch)},
            .stride = pitch};
    }
    return view->way == WAY_CPU || gpp_cuda_egl_register(stored->mapped.egl_image, frame,
                                                         view->plane, &view->resource, error);
}

static void clear_view(gpointer data)
{
    GppNvmmView *view = data;
    if (!view->device || gpp_device_enter(view->device, NULL)) {
        if (view->resource)
            GPP_CUDA_CALL_OR_LOG(cuGraphicsUnregisterResource, view->resource);
        if (view->is_mapped)
            call_library(view, unmap);
        if (view->device)
            gpp_device_leave(view->device);
    }
    g_clear_pointer(&view->device, gpp_device_unref);
}

void gpp_nvmm_view_unref(gpointer view)
{
    g_atomic_rc_box_release_full(view, clear_view);
}

/* The device, if there is one, has been entered. */
static GppNvmmView *new_view(GppNvmmSurface *surface, GppDevice *device, Way way,
                             const GppFrame *frame, GError **error)
{
    GppNvmmView *view = g_atomic_rc_box_new0(GppNvmmView);
    memcpy(view->surface.bytes, surface, gpp_nvmm_surface_size());
    memcpy(view->frame.bytes, surface->frames, gpp_nvmm_frame_size());
    view->surface.known.batch_size = view->surface.known.n_filled = 1;
    view->surface.known.frames = &view->frame.known;
    view->frame.known.mapped = (GppNvmmMappings){0};
    view->way = way;
    view->device = device ? gpp_device_ref(device) : NULL;
    if (!map_view(view, surface, error) || !place_planes(view, frame, error))
        g_clear_pointer(&view, gpp_nvmm_view_unref);
    return view;
}

/* Under Orin's driver the library prints a complaint whenever it is asked for a CUDA buffer. It
 * cannot always tell the driver, as in some containers, so EGL stays once it has worked. */
static GppNvmmView *new_cuda_view(GppNvmmSurface *surface, GppDevice *device, GppMemory *context,
                                  const GppFrame *frame, GError **error)
{
    const GQuark proven = g_quark_from_static_string("nvmm-way-plus-one");
    const int known =
        context ? GPOINTER_TO_INT(g_datalist_id_get_data(&context->state, proven)) : 0;
    const bool egl_only = known ? known - 1 == WAY_EGL : gpp_nvmm_has_nvgpu_driver();

    g_autoptr(GError) refusal = NULL;
    GppNvmmView *view =
        egl_only ? NULL : new_view(surface, device, WAY_CUDA_BUFFER, frame, &refusal);
    if (!view)
        view = new_view(surface, device, WAY_EGL, frame, error);
    if (!view && refusal)
        g_prefix_error(error, "%s, and ", refusal->message);
    if (view && context && !known)
        g_datalist_id_set_data(&context->state, proven, GINT_TO_POINTER(view->way + 1));
    return view;
}

static bool has_same_layout(const GppNvmmFrame *a, const GppNvmmFrame *b)
{
    return a->width == b->width && a->height == b->height && a->format == b->format &&
           a->layout == b->layout &&
           !memcmp(a->planes.pitch, b->planes.pitch, sizeof a->planes.pitch) &&
           !memcmp(a->planes.offset, b->planes.offset, sizeof a->planes.offset);
}

/* The cache goes by the surface's dma-buf. Descriptors come and go: DeepStream's muxer and demuxer
 * make new ones for every frame, and a producer's next pool may get the old addresses. */
static GppNvmmView *open_cuda_view(GppNvmmSurface *surface, GppCudaDevice *device,
                                   GppMemory *context, const GppFrame *frame, GError **error)
{
    const GppDmabufPlane key = {.fd = (int)surface->frames->fd};
    const bool caches = context && context->caches_surfaces && key.fd > 0;
    GppNvmmView *view = caches ? gpp_dmabuf_cache_find(context, &key, gpp_nvmm_view_unref) : NULL;
    if (view && has_same_layout(&view->frame.known, surface->frames))
        return view;
    g_clear_pointer(&view, gpp_nvmm_view_unref);

    if (!gpp_nvmm_load(error) || !gpp_device_enter(&device->base, error))
        return NULL;
    view = new_cuda_view(surface, &device->base, context, frame, error);
    gpp_device_leave(&device->base);
    if (caches && view && !view->original)
        gpp_dmabuf_cache_add(context, &key, view, gpp_nvmm_view_unref);
    return view;
}

static GppNvmmView *open_cpu_view(GppNvmmSurface *surface, const GppFrame *frame, GError **error)
{
    GppNvmmView *view =
        gpp_nvmm_load(error) ? new_view(surface, NULL, WAY_CPU, frame, error) : NULL;
    if (!view || call_library(view, sync_for_cpu))
        return view;
    gpp_nvmm_view_unref(view);
    g_set_error(error, GPP_ERROR, GPP_ERROR_DEVICE, "NvBufSurfaceSyncForCpu failed");
    return NULL;
}

static gboolean take_planes(const GppNvmmView *view, GppFrame *frame)
{
    if (view)
        memcpy(frame->plane, view->plane, sizeof frame->plane);
    return view != NULL;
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

gboolean gpp_nvmm_access_for_cuda(GppNvmmSurface *surface, GppCudaDevice *device,
                                  GppMemory *context, GppFrame *frame, GppNvmmView **view,
                                  GError **error)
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
        *view = open_cuda_view(surface, device, context, frame, error);
        return take_planes(*view, frame);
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
        return take_planes(*view, frame);
    default:
        return refuse_memory(surface, error);
    }
}
