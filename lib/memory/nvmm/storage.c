/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Pitched RGBA surfaces for NVIDIA's elements. A memory is the descriptor of one, which is mapped
 * for CUDA for all its life. */
#include "lib/memory/nvmm/surface.h"

typedef struct Surface {
    GstMemory parent;
    GppNvmmSurface *descriptor;
    GppNvmmView *view;
    GppPlane pixels;
} Surface;

static void clear_surface(GppAllocator *allocator, GstMemory *memory)
{
    const Surface *surface = (Surface *)memory;
    const gboolean entered = gpp_device_enter(allocator->device, NULL);
    if (surface->view)
        gpp_nvmm_view_unref(surface->view);
    gpp_nvmm.destroy(surface->descriptor);
    if (entered)
        gpp_device_leave(allocator->device);
}

static gboolean open_pixels(const GppAllocator *allocator, Surface *surface, GError **error)
{
    GppFrame frame = {0};
    if (!gpp_nvmm_describe(surface->descriptor, &frame, false, error) ||
        !gpp_nvmm_access_for_cuda(surface->descriptor, (GppCudaDevice *)allocator->device, NULL,
                                  &frame, &surface->view, error))
        return FALSE;
    surface->pixels = frame.plane[0];
    if (surface->pixels.block.space == GPP_SPACE_CUDA && frame.width >= allocator->width &&
        frame.height >= allocator->height)
        return TRUE;
    return gpp_fail(error, GPP_ERROR_DEVICE, "it is not the pitched surface that was asked for");
}

static gboolean init_surface(GppAllocator *allocator, GstMemory *memory, gsize maxsize,
                             const GstAllocationParams *params, GError **error)
{
    Surface *surface = (Surface *)memory;
    GppNvmmRequest request = {.gpu = ((GppCudaDevice *)allocator->device)->ordinal,
                              .width = allocator->width,
                              .height = allocator->height,
                              .format = GPP_NVMM_FORMAT_RGBA,
                              .layout = GPP_NVMM_LAYOUT_PITCH,
                              .memory = GPP_NVMM_MEMORY_DEFAULT};
    if (gpp_nvmm.create(&surface->descriptor, 1, &request))
        return gpp_fail(error, GPP_ERROR_DEVICE,
                        "NvBufSurfaceCreate failed for %ux%u RGBA; free some memory, or use a "
                        "smaller size",
                        request.width, request.height);
    surface->descriptor->n_filled = 1;
    if (open_pixels(allocator, surface, error))
        return TRUE;
    g_prefix_error(error, "CUDA cannot write to an NVMM surface: ");
    clear_surface(allocator, memory);
    return FALSE;
}

static gpointer map_descriptor(GstMemory *memory, GstMapInfo *info, gsize maxsize)
{
    return ((Surface *)memory)->descriptor;
}

/* Any copy of a descriptor points to the same pixels, so it has to keep them from being written
 * again or freed. */
static GstMemory *copy_descriptor(GstMemory *memory, gssize offset, gssize size)
{
    return memory->allocator->mem_share(memory, offset, size);
}

static GstBufferPool *new_pool(GppMemory *context, GError **error)
{
    static const GppAllocatorOps ops = {
        .mem_type = "GpuPreprocNvmmMemory",
        .struct_size = sizeof(Surface),
        .shared_size = sizeof(Surface),
        .init = init_surface,
        .clear = clear_surface,
        .map = map_descriptor,
        .copy = copy_descriptor,
    };
    if (!gpp_nvmm_load(error))
        return NULL;
    return gpp_pool_new(gpp_allocator_new(&ops, context), &context->product,
                        gpp_nvmm_surface_size(), error);
}

static gboolean begin(GppMemory *context, GppWrite *write, GError **error)
{
    const GppPlane *pixels = &((Surface *)gst_buffer_peek_memory(write->output, 0))->pixels;
    GppTarget *target = &write->job.target;
    target->block = pixels->block;
    target->row_stride = pixels->stride;
    target->slot_stride = pixels->block.size;
    write->offset += pixels->offset;
    write->route = "nvmm";
    return TRUE;
}

/* A surface carries nothing that a consumer could wait for. */
static gboolean end(GppWrite *write, GppFence *fence, GError **error)
{
    return gpp_fence_wait(fence, error);
}

const GppStorage gpp_nvmm_storage = {
    .feature = GPP_NVMM_FEATURE,
    .for_video = true,
    .video_formats = "RGBA",
    .backends = gpp_nvmm_backends,
    .new_pool = new_pool,
    .begin = begin,
    .end = end,
};
