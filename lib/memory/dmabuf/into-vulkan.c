/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Each dma-buf of a frame becomes a storage buffer. */
#include <glob.h>
#include <unistd.h>

#include "kernels/vulkan/backend.h"
#include "lib/memory/dmabuf/dmabuf.h"

typedef struct Imported {
    GppBackend *backend;
    GppBlock block;
} Imported;

static void clear_imported(gpointer data)
{
    Imported *imported = data;
    gpp_backend_release(imported->backend, &imported->block);
    gpp_backend_unref(imported->backend);
}

static void unref_imported(gpointer imported)
{
    g_atomic_rc_box_release_full(imported, clear_imported);
}

static Imported *find_or_import(GppMemory *context, const GppDmabufPlane *plane, GError **error)
{
    Imported *imported = gpp_dmabuf_cache_find(context, plane, unref_imported);
    if (imported)
        return imported;

    GppBlock block;
    if (!gpp_vulkan_import_dma_buf(context->backend, plane->fd, plane->fd_size, &block, error))
        return NULL;
    imported = g_atomic_rc_box_new(Imported);
    *imported = (Imported){gpp_backend_ref(context->backend), block};
    gpp_dmabuf_cache_add(context, plane, imported, unref_imported);
    return imported;
}

static void release_planes(GppImport *import)
{
    for (int p = 0; p < import->n_maps; p++)
        unref_imported(import->plane_state[p]);
    import->n_maps = 0;
}

static gboolean import_planes(GppMemory *context, const GppDmabufPlane *planes, GppImport *import,
                              GError **error)
{
    for (int p = 0; p < import->frame.format->n_planes; p++) {
        Imported *imported = find_or_import(context, &planes[p], error);
        if (!imported) {
            release_planes(import);
            return FALSE;
        }
        import->plane_state[import->n_maps++] = imported;
        import->frame.plane[p] = (GppPlane){imported->block, planes[p].offset, planes[p].stride};
    }
    return TRUE;
}

static gboolean try_fd(GppBackend *backend, int fd, GError **error)
{
    GppBlock block;
    if (!gpp_vulkan_import_dma_buf(backend, fd, 1, &block, error))
        return FALSE;
    gpp_backend_release(backend, &block);
    return TRUE;
}

/* Drivers import through a DRM device, and offer no such extension without one. */
static bool has_render_node(void)
{
    glob_t nodes = {0};
    bool usable = false;
    if (!glob("/dev/dri/renderD*", GLOB_NOSORT, NULL, &nodes))
        for (size_t i = 0; i < nodes.gl_pathc; i++)
            usable |= !access(nodes.gl_pathv[i], R_OK | W_OK);
    globfree(&nodes);
    return usable;
}

const GppDmabufGpu gpp_dmabuf_vulkan = {
    .is_likely = has_render_node,
    .is_able = gpp_vulkan_imports_dma_buf,
    .try_fd = try_fd,
    .import = import_planes,
    .release = release_planes,
};
