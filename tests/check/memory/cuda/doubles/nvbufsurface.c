/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Every mapping is a new one, noted in the descriptor that is given, over any that was there.
 * Unmapping what is not mapped, or is still registered with CUDA, ends the program. */
#include "tests/check/memory/cuda/doubles/nvbufsurface.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define NO_ADDRESS ((void *)0xdead0000)

int NvBufSurfaceCreate(Surface **surface, uint32_t batch_size, CreateParams *params);
int NvBufSurfaceDestroy(Surface *surface);
int NvBufSurfaceMap(Surface *surface, int index, int plane, int access);
int NvBufSurfaceUnMap(Surface *surface, int index, int plane);
int NvBufSurfaceSyncForCpu(Surface *surface, int index, int plane);
int NvBufSurfaceMapEglImage(Surface *surface, int index);
int NvBufSurfaceUnMapEglImage(Surface *surface, int index);
int NvBufSurfaceMapCudaBuffer(Surface *surface, int index);
int NvBufSurfaceUnMapCudaBuffer(Surface *surface, int index);
int NvBufSurfaceGetDeviceInfo(DeviceInfo *info);

static int resolve(int mem_type)
{
    if (mem_type != MEM_DEFAULT)
        return mem_type;
    return platform == PLATFORM_DISCRETE ? MEM_DEVICE : MEM_SURFACE_ARRAY;
}

static Storage storage_for(SurfaceKind kind)
{
    if (!primary_context || kind.mem_type == MEM_SYSTEM)
        return STORAGE_HOST;
    return kind.mem_type == MEM_PINNED    ? STORAGE_PINNED
           : kind.mem_type == MEM_UNIFIED ? STORAGE_MANAGED
           : kind.layout == PITCH         ? STORAGE_PITCHED
                                          : STORAGE_ARRAYS;
}

static void *address_of(const Image *image, int mem_type)
{
    if (mem_type == MEM_DEVICE)
        return (void *)image->device;
    return mem_type <= MEM_UNIFIED || mem_type == MEM_SYSTEM ? image->host : NO_ADDRESS;
}

static Surface *new_surface(const RefPicture *picture, SurfaceKind kind)
{
    Image *image = image_new(picture, storage_for(kind));
    SurfaceParams *params = g_new(SurfaceParams, 1);
    *params = (SurfaceParams){.width = image->width,
                              .height = image->height,
                              .pitch = image->pitch[0],
                              .color_format = kind.color_format,
                              .layout = kind.layout,
                              .buffer_desc = memfd_create("surface", MFD_CLOEXEC),
                              .data_size = image->size,
                              .data_ptr = address_of(image, resolve(kind.mem_type)),
                              .num_planes = image->n_planes,
                              .image = image};
    for (int p = 0; p < image->n_planes; p++) {
        params->widths[p] = picture->component[p].width;
        params->heights[p] = image->rows[p];
        params->pitches[p] = image->pitch[p];
        params->offsets[p] = image->offset[p];
        params->sizes[p] = image->pitch[p] * image->rows[p];
        params->pixel_bytes[p] = image->row_bytes[p] / params->widths[p];
    }
    params->original = params;
    Surface *surface = g_new(Surface, 1);
    *surface = (Surface){.batch_size = 1, .mem_type = kind.mem_type, .list = params};
    return surface;
}

int NvBufSurfaceCreate(Surface **surface, uint32_t batch_size, CreateParams *params)
{
    const CreateParams all = *params;
    g_assert_true(batch_size == 1 && !all.size && all.color_format == 19);
    if (!call_succeeds("NvBufSurfaceCreate"))
        return -1;
    g_autoptr(RefPicture) junk =
        ref_picture_new("RGBA", (int)all.width, (int)all.height, REF_PATTERN_NOISE, 1);
    *surface =
        new_surface(junk, (SurfaceKind){resolve(all.mem_type), all.layout, all.color_format});
    return 0;
}

int NvBufSurfaceDestroy(Surface *surface)
{
    g_assert_true(!surface->list->addr[0] && !surface->list->egl_image);
    close((int)surface->list->buffer_desc);
    image_unref(surface->list->image);
    g_free(surface->list);
    g_free(surface);
    return 0;
}

static bool is_hardware(const Surface *surface, int index)
{
    const bool is_copy = surface->list != surface->list->original;
    return index == 0 && resolve(surface->mem_type) == MEM_SURFACE_ARRAY &&
           (!is_copy || call_succeeds(COPIED_DESCRIPTOR));
}

/* The pixels show only after the sync. */
int NvBufSurfaceMap(Surface *surface, int index, int plane, int access)
{
    SurfaceParams *params = surface->list;
    g_assert_true(!params->addr[0] && plane == -1);
    if (!is_hardware(surface, index) || !call_succeeds("NvBufSurfaceMap"))
        return -1;
    for (uint32_t p = 0; p < params->num_planes; p++)
        params->addr[p] = g_malloc0(params->sizes[p]);
    return 0;
}

int NvBufSurfaceSyncForCpu(Surface *surface, int index, int plane)
{
    const SurfaceParams *params = surface->list;
    if (!params->addr[0] || !call_succeeds("NvBufSurfaceSyncForCpu"))
        return -1;
    image_read(params->image);
    for (uint32_t p = 0; p < params->num_planes; p++)
        memcpy(params->addr[p], params->image->host + params->offsets[p], params->sizes[p]);
    return 0;
}

int NvBufSurfaceUnMap(Surface *surface, int index, int plane)
{
    g_assert_nonnull(surface->list->addr[0]);
    for (int p = 0; p < 4; p++)
        g_clear_pointer(&surface->list->addr[p], g_free);
    return !call_succeeds("NvBufSurfaceUnMap");
}

int NvBufSurfaceMapEglImage(Surface *surface, int index)
{
    if (platform != PLATFORM_ORIN || !is_hardware(surface, index) ||
        !call_succeeds("NvBufSurfaceMapEglImage"))
        return -1;
    surface->list->egl_image = egl_image_new(surface->list->image);
    return 0;
}

int NvBufSurfaceUnMapEglImage(Surface *surface, int index)
{
    g_assert_nonnull(surface->list->egl_image);
    g_clear_pointer(&surface->list->egl_image, egl_image_free);
    return !call_succeeds("NvBufSurfaceUnMapEglImage");
}

#ifdef LONG_LAYOUT
int NvBufSurfaceMapCudaBuffer(Surface *surface, int index)
{
    SurfaceParams *params = surface->list;
    if (platform == PLATFORM_ORIN)
        g_error("NvBufSurfaceMapCudaBufferImpl: API is not supported on this platform");
    if (platform != PLATFORM_THOR || !is_hardware(surface, index) ||
        !call_succeeds("NvBufSurfaceMapCudaBuffer"))
        return -1;
    const bool pitched = params->layout == PITCH;
    void *const pointers[] = {NULL, pitched ? (void *)params->image->device : NO_ADDRESS,
                              NO_ADDRESS, pitched ? NULL : params->image};
    params->cuda_ptr = g_memdup2(pointers, sizeof pointers);
    return 0;
}

int NvBufSurfaceUnMapCudaBuffer(Surface *surface, int index)
{
    g_assert_nonnull(surface->list->cuda_ptr);
    g_clear_pointer(&surface->list->cuda_ptr, g_free);
    return !call_succeeds("NvBufSurfaceUnMapCudaBuffer");
}

int NvBufSurfaceGetDeviceInfo(DeviceInfo *info)
{
    *info = (DeviceInfo){platform == PLATFORM_ORIN ? DRIVER_NVGPU : DRIVER_RM};
    return 0;
}
#endif

static void destroy_surface(gpointer surface)
{
    NvBufSurfaceDestroy(surface);
}

static GstBuffer *new_buffer(const RefPicture *picture, SurfaceKind kind)
{
    Surface *surface = new_surface(picture, kind);
    surface->num_filled = 1;
    GstBuffer *buffer =
        gst_buffer_new_wrapped_full(GST_MEMORY_FLAG_NO_SHARE, surface, sizeof *surface, 0,
                                    sizeof *surface, surface, destroy_surface);
    GST_BUFFER_PTS(buffer) = 0;
    return buffer;
}

const SurfaceDouble surface_double = {sizeof(Surface), new_buffer, NvBufSurfaceMapEglImage,
                                      NvBufSurfaceUnMapEglImage};
