/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* On Thor each dma-buf becomes external memory, which is kept. On Orin the frame becomes an
 * EGLImage, anew each time. Discrete GPUs are left out: an import there can succeed and yet read
 * the wrong pages. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "kernels/cuda/backend.h"
#include "lib/memory/cuda/egl.h"
#include "lib/memory/dmabuf/cache.h"
#include "lib/memory/dmabuf/egl-image.h"

#define EGL_WORKS "dmabuf-egl-works"

enum {
    HANDLE_TYPE_DMABUF_FD = 9 /* from CUDA 13 */
};

/* An atomic GRcBox, made in one of the two ways. */
typedef struct Imported {
    GppBackend *backend;
    CUexternalMemory memory;
    CUdeviceptr address;
    void *image;
    CUgraphicsResource resource;
} Imported;

static Imported *new_imported(GppBackend *backend)
{
    Imported *imported = g_atomic_rc_box_new0(Imported);
    imported->backend = gpp_backend_ref(backend);
    return imported;
}

static void clear_imported(gpointer data)
{
    Imported *imported = data;
    const gboolean pushed = gpp_cuda_push(gpp_cuda_context(imported->backend), NULL);
    if (imported->address)
        GPP_CUDA_CALL_OR_LOG(cuMemFree, imported->address);
    if (imported->memory)
        GPP_CUDA_CALL_OR_LOG(cuDestroyExternalMemory, imported->memory);
    if (imported->resource)
        GPP_CUDA_CALL_OR_LOG(cuGraphicsUnregisterResource, imported->resource);
    if (pushed)
        gpp_cuda_pop();
    g_clear_pointer(&imported->image, gpp_egl_image_free);
    gpp_backend_unref(imported->backend);
}

static void unref_imported(gpointer imported)
{
    g_atomic_rc_box_release_full(imported, clear_imported);
}

static void release_planes(GppImport *import)
{
    for (int p = 0; p < import->n_maps; p++)
        unref_imported(import->plane_state[p]);
    import->n_maps = 0;
}

static gboolean map_external(const GppDmabufPlane *plane, Imported *imported, GError **error)
{
    const CUDA_EXTERNAL_MEMORY_HANDLE_DESC file = {
        .type = (CUexternalMemoryHandleType)HANDLE_TYPE_DMABUF_FD,
        .handle.fd = fcntl(plane->fd, F_DUPFD_CLOEXEC, 0),
        .size = plane->fd_size,
    };
    const CUDA_EXTERNAL_MEMORY_BUFFER_DESC whole = {.size = plane->fd_size};
    CUexternalMemory memory;
    CUdeviceptr address;
    if (file.handle.fd < 0)
        return gpp_fail(error, GPP_ERROR_DEVICE, "its descriptor cannot be duplicated: %s",
                        g_strerror(errno));
    /* Only success hands the descriptor over. */
    if (!GPP_CUDA_CALL(error, cuImportExternalMemory, &memory, &file)) {
        close(file.handle.fd);
        return FALSE;
    }
    imported->memory = memory;
    if (!GPP_CUDA_CALL(error, cuExternalMemoryGetMappedBuffer, &address, memory, &whole))
        return FALSE;
    imported->address = address;
    return TRUE;
}

static gboolean import_external(GppRouteContext *context, const GppDmabufPlane *planes,
                                GppImport *import, GError **error)
{
    for (int p = 0; p < import->frame.format->n_planes; p++) {
        Imported *cached = gpp_dmabuf_cache_find(context, &planes[p], unref_imported);
        Imported *imported = cached ? cached : new_imported(context->backend);
        import->plane_state[import->n_maps++] = imported;
        if (!cached && !map_external(&planes[p], imported, error)) {
            release_planes(import);
            return FALSE;
        }
        if (!cached)
            gpp_dmabuf_cache_add(context, &planes[p], imported, unref_imported);
        const GppBlock block = {GPP_SPACE_CUDA, NULL, imported->address, planes[p].fd_size};
        import->frame.plane[p] = (GppPlane){block, planes[p].offset, planes[p].stride};
    }
    return TRUE;
}

static gboolean import_through_egl(GppRouteContext *context, const GppDmabufPlane *planes,
                                   GppImport *import, GError **error)
{
    GppFrame *frame = &import->frame;
    for (int p = 0; p < frame->format->n_planes; p++)
        frame->plane[p].stride = planes[p].stride;

    Imported *imported = new_imported(context->backend);
    import->plane_state[import->n_maps++] = imported;
    imported->image = gpp_egl_image_new(frame, planes, error);
    if (!imported->image ||
        !gpp_cuda_egl_register(imported->image, frame, frame->plane, &imported->resource, error)) {
        release_planes(import);
        return FALSE;
    }
    g_datalist_set_data(&context->state, EGL_WORKS, GINT_TO_POINTER(TRUE));
    return TRUE;
}

static gboolean import_planes(GppRouteContext *context, const GppDmabufPlane *planes,
                              GppImport *import, GError **error)
{
    if (!gpp_cuda_push(gpp_cuda_context(context->backend), error))
        return FALSE;
    g_autoptr(GError) refusal = NULL;
    const gboolean imported = (!g_datalist_get_data(&context->state, EGL_WORKS) &&
                               import_external(context, planes, import, &refusal)) ||
                              import_through_egl(context, planes, import, error);
    gpp_cuda_pop();
    if (!imported && refusal)
        g_prefix_error(error, "%s, and ", refusal->message);
    return imported;
}

static bool is_tegra(void)
{
    return !access("/dev/nvmap", F_OK);
}

static bool is_integrated(GppBackend *backend)
{
    return backend->device->unified_memory;
}

const GppDmabufGpu gpp_dmabuf_cuda = {
    .is_likely = is_tegra,
    .is_able = is_integrated,
    .import = import_planes,
    .release = release_planes,
};
