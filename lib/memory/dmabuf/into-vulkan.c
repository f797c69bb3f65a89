/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Each dma-buf of a frame becomes a storage buffer. */
#include <glob.h>
#include <string.h>
#include <sys/utsname.h>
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

/* Arm's GPUs do not look into the CPU's cache, but for Tegra's. */
static bool gpu_may_miss_cpu_writes(void)
{
    struct utsname system;
    return !uname(&system) &&
           (g_str_has_prefix(system.machine, "aarch64") ||
            g_str_has_prefix(system.machine, "arm")) &&
           access("/etc/nv_tegra_release", F_OK) != 0;
}

/* The kernel copies a USB camera's frames into vmalloc memory, through that cache. This exporter
 * cleans it only when a dma-buf is first attached, and has no sync operation. */
static gboolean check_coherent(int fd, GError **error)
{
    g_autofree char *path = g_strdup_printf("/proc/self/fdinfo/%d", fd), *facts = NULL;
    if (!gpu_may_miss_cpu_writes() ||
        (g_file_get_contents(path, &facts, NULL, NULL) && !strstr(facts, "videobuf2_vmalloc")))
        return TRUE;
    return gpp_fail(error, GPP_ERROR_UNAVAILABLE,
                    "their pixels may still be in the CPU's cache, where this GPU does not look");
}

/* The end of the last row that the frame has in that plane's dma-buf. */
static size_t bytes_needed(const GppFrame *frame, const GppDmabufPlane *planes, int plane)
{
    size_t end = 0;
    for (int p = 0; p < frame->format->n_planes; p++) {
        const int rows = gpp_format_plane_rows(frame->format, p, frame->height);
        const size_t last_row = planes[p].offset + MAX(planes[p].stride, 0) * (size_t)(rows - 1);
        if (planes[p].fd == planes[plane].fd)
            end = MAX(end, last_row + gpp_format_row_bytes(frame->format, p, frame->width));
    }
    return end;
}

static Imported *find_or_import(GppMemory *context, const GppDmabufPlane *plane, size_t size,
                                GError **error)
{
    Imported *imported = gpp_dmabuf_cache_find(context, plane, unref_imported);
    if (imported && imported->block.size >= size)
        return imported;
    g_clear_pointer(&imported, unref_imported);

    GppBlock block;
    if (!check_coherent(plane->fd, error) ||
        !gpp_vulkan_import_dma_buf(context->backend, plane->fd, size, &block, error))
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
        Imported *imported =
            find_or_import(context, &planes[p], bytes_needed(&import->frame, planes, p), error);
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
    if (!check_coherent(fd, error) || !gpp_vulkan_import_dma_buf(backend, fd, 1, &block, error))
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
