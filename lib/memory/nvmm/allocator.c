/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "lib/memory/nvmm/allocator.h"

#include "kernels/cuda/backend.h"
#include "lib/log.h"
#include "lib/memory/nvmm/access.h"
#include "lib/memory/nvmm/describe.h"

G_DECLARE_FINAL_TYPE(GppNvmmAllocator, gpp_nvmm_allocator, GPP, NVMM_ALLOCATOR, GstAllocator)

typedef struct Surface {
    GppNvmmSurface *descriptor;
    GppNvmmView *view;
    GppPlane pixels;
} Surface;

struct _GppNvmmAllocator {
    GstAllocator parent;
    GppBackend *backend;
    GppNvmmRequest request;
};

G_DEFINE_TYPE(GppNvmmAllocator, gpp_nvmm_allocator, GST_TYPE_ALLOCATOR)

typedef struct SurfaceMemory {
    GstMemory parent;
    Surface surface; /* the parent memory's, if there is one */
} SurfaceMemory;

static void destroy_surface(const Surface *surface)
{
    if (surface->view)
        gpp_nvmm_view_close(surface->view, surface->descriptor);
    gpp_nvmm.destroy(surface->descriptor);
}

static gboolean open_pixels(const GppNvmmAllocator *self, Surface *surface, GError **error)
{
    GppFrame frame = {0};
    if (!gpp_nvmm_describe(surface->descriptor, &frame, error) ||
        !gpp_nvmm_access_for_cuda(surface->descriptor, self->backend, &frame, &surface->view,
                                  error))
        return FALSE;
    surface->pixels = frame.plane[0];
    if (surface->pixels.block.space == GPP_SPACE_CUDA &&
        frame.width >= (int32_t)self->request.width &&
        frame.height >= (int32_t)self->request.height)
        return TRUE;
    return gpp_fail(error, GPP_ERROR_DEVICE, "it is not the pitched surface that was asked for");
}

static gboolean create_surface(const GppNvmmAllocator *self, Surface *surface, GError **error)
{
    GppNvmmRequest request = self->request;
    *surface = (Surface){0};
    if (gpp_nvmm.create(&surface->descriptor, 1, &request))
        return gpp_fail(error, GPP_ERROR_NO_MEMORY,
                        "NvBufSurfaceCreate failed for %ux%u RGBA; free some memory, or use a "
                        "smaller size",
                        request.width, request.height);
    surface->descriptor->n_filled = 1;
    if (open_pixels(self, surface, error))
        return TRUE;
    g_prefix_error(error, "%s cannot write to an NVMM surface: ", self->backend->name);
    destroy_surface(surface);
    return FALSE;
}

static GstMemory *alloc_memory(GstAllocator *allocator, gsize size, GstAllocationParams *params)
{
    Surface surface;
    g_autoptr(GError) error = NULL;
    if (!create_surface(GPP_NVMM_ALLOCATOR(allocator), &surface, &error)) {
        GST_WARNING_OBJECT(allocator, "%s", error->message);
        return NULL;
    }
    SurfaceMemory *memory = g_new(SurfaceMemory, 1);
    gst_memory_init(&memory->parent, 0, allocator, NULL, size, 0, 0, size);
    memory->surface = surface;
    return &memory->parent;
}

static void free_memory(GstAllocator *allocator, GstMemory *memory)
{
    if (!memory->parent)
        destroy_surface(&((SurfaceMemory *)memory)->surface);
    g_free(memory);
}

static gpointer map_memory(GstMemory *memory, gsize maxsize, GstMapFlags flags)
{
    return ((SurfaceMemory *)memory)->surface.descriptor;
}

static void unmap_memory(GstMemory *memory)
{
}

/* For copies too: any copy of a descriptor points to the same pixels, so it has to keep them from
 * being written again or freed. */
static GstMemory *share_memory(GstMemory *memory, gssize offset, gssize size)
{
    SurfaceMemory *shared = g_new(SurfaceMemory, 1);
    gst_memory_init(&shared->parent, 0, memory->allocator, memory->parent ? memory->parent : memory,
                    memory->maxsize, 0, memory->offset + offset,
                    size < 0 ? memory->size - offset : (gsize)size);
    shared->surface = ((SurfaceMemory *)memory)->surface;
    return &shared->parent;
}

static void finalize(GObject *object)
{
    gpp_backend_unref(GPP_NVMM_ALLOCATOR(object)->backend);
    G_OBJECT_CLASS(gpp_nvmm_allocator_parent_class)->finalize(object);
}

static void gpp_nvmm_allocator_class_init(GppNvmmAllocatorClass *klass)
{
    G_OBJECT_CLASS(klass)->finalize = finalize;
    GST_ALLOCATOR_CLASS(klass)->alloc = alloc_memory;
    GST_ALLOCATOR_CLASS(klass)->free = free_memory;
}

static void gpp_nvmm_allocator_init(GppNvmmAllocator *self)
{
    GstAllocator *allocator = GST_ALLOCATOR(self);
    allocator->mem_type = "GpuPreprocNvmmMemory";
    allocator->mem_map = map_memory;
    allocator->mem_unmap = unmap_memory;
    allocator->mem_share = share_memory;
    allocator->mem_copy = share_memory;
    GST_OBJECT_FLAG_SET(self, GST_ALLOCATOR_FLAG_CUSTOM_ALLOC);
}

GstAllocator *gpp_nvmm_allocator_new(GppBackend *backend, int width, int height, gsize *size,
                                     GError **error)
{
    if (!gpp_nvmm_load(error))
        return NULL;
    GppNvmmAllocator *self = gst_object_ref_sink(g_object_new(gpp_nvmm_allocator_get_type(), NULL));
    self->backend = gpp_backend_ref(backend);
    self->request = (GppNvmmRequest){.gpu = gpp_cuda_device(backend),
                                     .width = width,
                                     .height = height,
                                     .format = GPP_NVMM_FORMAT_RGBA,
                                     .layout = GPP_NVMM_LAYOUT_PITCH,
                                     .memory = GPP_NVMM_MEMORY_DEFAULT};
    *size = gpp_nvmm.get_device_info ? GPP_NVMM_LONG_SURFACE_SIZE : GPP_NVMM_SURFACE_SIZE;

    /* A pool cannot say why it has no buffer. */
    Surface trial;
    if (!create_surface(self, &trial, error)) {
        gst_object_unref(self);
        return NULL;
    }
    destroy_surface(&trial);
    return GST_ALLOCATOR(self);
}

const GppPlane *gpp_nvmm_memory_pixels(GstMemory *memory)
{
    return &((SurfaceMemory *)memory)->surface.pixels;
}
