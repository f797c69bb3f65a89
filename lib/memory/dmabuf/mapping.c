/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "lib/memory/dmabuf/mapping.h"

#include <errno.h>
#include <gst/allocators/allocators.h>
#include <linux/dma-buf.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "lib/memory/dmabuf/cache.h"

static void clear_mapping(gpointer data)
{
    const GppBlock *mapping = data;
    munmap(mapping->data, mapping->size);
}

static void unref_mapping(gpointer mapping)
{
    g_atomic_rc_box_release_full(mapping, clear_mapping);
}

static GppBlock *find_or_map(GppRouteContext *context, const GppDmabufPlane *plane)
{
    GppBlock *mapping = gpp_dmabuf_cache_find(context, plane, unref_mapping);
    if (mapping)
        return mapping;

    void *data = mmap(NULL, plane->fd_size, PROT_READ, MAP_SHARED, plane->fd, 0);
    if (data == MAP_FAILED)
        return NULL;
    mapping = g_atomic_rc_box_new(GppBlock);
    *mapping = (GppBlock){.data = data, .size = plane->fd_size};
    gpp_dmabuf_cache_add(context, plane, mapping, unref_mapping);
    return mapping;
}

/* Waits for the producer and keeps the caches right, once for planes that share a dma-buf. Files
 * that only pose as one need neither, so a failure is no error. */
static void sync_plane(const GppImport *import, int plane, guint64 edge)
{
    if (plane && import->plane_state[plane] == import->plane_state[plane - 1])
        return;
    const struct dma_buf_sync sync = {edge | DMA_BUF_SYNC_READ};
    const int fd = gst_dmabuf_memory_get_fd(import->maps[plane].memory);
    while (ioctl(fd, DMA_BUF_IOCTL_SYNC, &sync) && (errno == EINTR || errno == EAGAIN))
        continue;
}

void gpp_dmabuf_unmap(GppImport *import)
{
    for (; import->n_maps; import->n_maps--) {
        sync_plane(import, import->n_maps - 1, DMA_BUF_SYNC_END);
        unref_mapping(import->plane_state[import->n_maps - 1]);
    }
}

bool gpp_dmabuf_map(GppRouteContext *context, const GppDmabufPlane *planes, GppImport *import)
{
    for (int p = 0; p < import->frame.format->n_planes; p++) {
        GppBlock *mapping = planes[p].memory ? find_or_map(context, &planes[p]) : NULL;
        if (!mapping) {
            gpp_dmabuf_unmap(import);
            return false;
        }
        import->maps[p].memory = planes[p].memory;
        import->plane_state[import->n_maps++] = mapping;
        import->frame.plane[p] = (GppPlane){*mapping, planes[p].offset, planes[p].stride};
        sync_plane(import, p, DMA_BUF_SYNC_START);
    }
    return true;
}
