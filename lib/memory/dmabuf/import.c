/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A dma-buf is imported where the GPU can, and otherwise mapped. */
#include <errno.h>
#include <gst/allocators/allocators.h>
#include <linux/dma-buf.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "config.h"
#include "lib/memory/dmabuf/dmabuf.h"

#define ROUTE "dmabuf"

enum {
    PRODUCER_PATIENCE_MS = 10000
};

static const GppDmabufGpu *const gpus[GPP_BACKEND_VULKAN + 1] = {
    [GPP_BACKEND_CPU] = NULL,
#ifdef HAVE_CUDA
    [GPP_BACKEND_CUDA] = &gpp_dmabuf_cuda,
#endif
#ifdef HAVE_VULKAN
    [GPP_BACKEND_VULKAN] = &gpp_dmabuf_vulkan,
#endif
};

static guint likely_gpus(void)
{
    guint likely = 0;
    for (size_t kind = 0; kind < G_N_ELEMENTS(gpus); kind++)
        if (gpus[kind] && gpus[kind]->is_likely())
            likely |= GPP_BACKEND_BIT(kind);
    return likely;
}

static gboolean is_dmabuf(GstBuffer *buffer)
{
    return gst_buffer_n_memory(buffer) && gst_is_dmabuf_memory(gst_buffer_peek_memory(buffer, 0));
}

/* `auto` came to this GPU to save a copy. If that fails, the CPU reads the frame in place. */
static GppBackend *bind_if_importing(GppMemory *context, GppBackendKind kind, GstBuffer *buffer,
                                     GError **error)
{
    const GppDmabufGpu *gpu = gpus[kind];
    if (!context->may_decline_gpu || !gpu || !gpu->try_fd || !buffer || !is_dmabuf(buffer) ||
        !gpu->is_likely())
        return NULL;

    g_autoptr(GppBackend) backend = gpp_memory_open_backend(context, kind, error);
    g_autoptr(GError) cause = NULL;
    const int fd = gst_dmabuf_memory_get_fd(gst_buffer_peek_memory(buffer, 0));
    if (!backend || gpu->try_fd(backend, fd, &cause))
        return g_steal_pointer(&backend);
    g_set_error_literal(error, GPP_ERROR, GPP_ERROR_UNAVAILABLE, cause->message);
    return NULL;
}

/* Caps from before 1.24 have no modifier, and the VA elements then leave it on the memory. */
static gboolean check_linear(GstMemory *memory, GError **error)
{
    const guint64 *modifier = gst_mini_object_get_qdata(gpp_whole_memory(memory),
                                                        g_quark_from_static_string("DRMModifier"));
    if (modifier && *modifier)
        return gpp_fail(error, GPP_ERROR_FRAME,
                        "The dma-buf is not linear (modifier 0x%016" G_GINT64_MODIFIER
                        "x); ask for system memory with a video/x-raw filter",
                        *modifier);
    return TRUE;
}

/* Leaves `plane` without a memory unless one dma-buf holds all of it. */
static gboolean locate_plane(const GppImport *import, const GppVideo *video, int index,
                             GppDmabufPlane *plane, GError **error)
{
    GppPlaneBytes bytes;
    gsize row0;
    if (!gpp_import_locate_plane(import, video, index, &bytes, error))
        return FALSE;
    GstMemory *memory = gpp_import_find_memory(import, bytes, &row0);
    if (!memory || !gst_is_dmabuf_memory(memory))
        return TRUE;

    const int fd = gst_dmabuf_memory_get_fd(memory);
    const off_t fd_size = lseek(fd, 0, SEEK_END);
    const size_t start = row0 - bytes.row0;
    if (fd_size < 0)
        return gpp_fail(error, GPP_ERROR_FRAME, "The file descriptor of plane %d is no dma-buf: %s",
                        index, g_strerror(errno));
    if ((size_t)fd_size < start + bytes.size)
        return gpp_fail(error, GPP_ERROR_FRAME,
                        "Plane %d ends at byte %zu, but its dma-buf has only %zu", index,
                        start + bytes.size, (size_t)fd_size);
    *plane = (GppDmabufPlane){memory, fd, fd_size, row0, bytes.stride};
    return check_linear(memory, error);
}

static gboolean locate_planes(const GppImport *import, const GppVideo *video,
                              GppDmabufPlane *planes, GError **error)
{
    for (int p = 0; p < import->frame.format->n_planes; p++)
        if (!locate_plane(import, video, p, &planes[p], error))
            return FALSE;
    return TRUE;
}

/* Neither Vulkan nor CUDA looks at the fences that a producer leaves on a dma-buf. */
static gboolean wait_for_producer(const GppDmabufPlane *planes, int n_planes, GError **error)
{
    for (int p = 0; p < n_planes; p++) {
        struct pollfd written = {planes[p].fd, POLLIN};
        if (planes[p].memory && !TEMP_FAILURE_RETRY(poll(&written, 1, PRODUCER_PATIENCE_MS)))
            return gpp_fail(error, GPP_ERROR_DEVICE,
                            "The producer has not finished writing a dma-buf after %d s",
                            PRODUCER_PATIENCE_MS / 1000);
    }
    return TRUE;
}

/* A fault of this frame alone, so the next is tried again. */
static gboolean check_whole(const GppDmabufPlane *planes, int n_planes, GError **error)
{
    for (int p = 0; p < n_planes; p++)
        if (!planes[p].memory)
            return gpp_fail(error, GPP_ERROR_UNAVAILABLE, "plane %d does not lie in one dma-buf",
                            p);
    return TRUE;
}

/* The streams whose import failed, each with the GstVideoInfo that it had then. */
static GHashTable *refused_streams(GppMemory *context)
{
    GHashTable *streams = g_datalist_get_data(&context->state, "dmabuf-refused");
    if (!streams) {
        streams = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)gst_video_info_free);
        g_datalist_set_data_full(&context->state, "dmabuf-refused", streams,
                                 (GDestroyNotify)g_hash_table_unref);
    }
    return streams;
}

static bool was_refused(GppMemory *context, const GppVideo *video)
{
    const GstVideoInfo *then = g_hash_table_lookup(refused_streams(context), video);
    return then && gst_video_info_is_equal(then, &video->info);
}

static gboolean refuse(GppMemory *context, const GppVideo *video, const char *cause, GError **error)
{
    g_hash_table_insert(refused_streams(context), (gpointer)video,
                        gst_video_info_copy(&video->info));
    return gpp_fail(error, GPP_ERROR_UNAVAILABLE, "%s cannot import these dma-bufs: %s",
                    context->backend->name, cause);
}

/* Mapping is done here, since GStreamer's allocator would map each frame anew, and some builds of
 * it leave out DMA_BUF_IOCTL_SYNC. */
static void clear_mapping(gpointer data)
{
    const GppBlock *mapping = data;
    munmap(mapping->data, mapping->size);
}

static void unref_mapping(gpointer mapping)
{
    g_atomic_rc_box_release_full(mapping, clear_mapping);
}

static GppBlock *find_or_map(GppMemory *context, const GppDmabufPlane *plane)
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

static void unmap_planes(GppImport *import)
{
    for (; import->n_maps; import->n_maps--) {
        sync_plane(import, import->n_maps - 1, DMA_BUF_SYNC_END);
        unref_mapping(import->plane_state[import->n_maps - 1]);
    }
}

static bool map_planes(GppMemory *context, const GppDmabufPlane *planes, GppImport *import)
{
    for (int p = 0; p < import->frame.format->n_planes; p++) {
        GppBlock *mapping = planes[p].memory ? find_or_map(context, &planes[p]) : NULL;
        if (!mapping) {
            unmap_planes(import);
            return false;
        }
        import->maps[p].memory = planes[p].memory;
        import->plane_state[import->n_maps++] = mapping;
        import->frame.plane[p] = (GppPlane){*mapping, planes[p].offset, planes[p].stride};
        sync_plane(import, p, DMA_BUF_SYNC_START);
    }
    return true;
}

static const GppImporter mapper;

static gboolean map_frame(GppMemory *context, const GppVideo *video, GppImport *import,
                          GError **error)
{
    GppDmabufPlane planes[GPP_MAX_PLANES] = {0};
    if (!locate_planes(import, video, planes, error))
        return FALSE;
    if (!map_planes(context, planes, import)) {
        import->importer = &gpp_system_importer;
        return gpp_system_importer.import(context, video, import, error);
    }
    import->importer = &mapper;
    import->route = context->backend->kind == GPP_BACKEND_CPU ? ROUTE : "system";
    return TRUE;
}

static const GppImporter mapper = {.import = map_frame, .release = unmap_planes};

static gboolean import_frame(GppMemory *context, const GppVideo *video, GppImport *import,
                             GError **error)
{
    if (context->backend->kind == GPP_BACKEND_CPU || was_refused(context, video))
        return map_frame(context, video, import, error);

    /* Plain caps promised system memory, so treating it as that is worth no warning. */
    const GppDmabufGpu *gpu = gpus[context->backend->kind];
    const char *lack = context->backend->borrowed ? "the pipeline's Vulkan device has no import"
                                                  : "its driver offers no import";
    if (!gpu || !gpu->is_able(context->backend))
        return video->importer == &gpp_dmabuf_importer ? refuse(context, video, lack, error)
                                                       : map_frame(context, video, import, error);

    GppDmabufPlane planes[GPP_MAX_PLANES] = {0};
    g_autoptr(GError) cause = NULL;
    import->route = ROUTE;
    return locate_planes(import, video, planes, error) &&
           check_whole(planes, import->frame.format->n_planes, error) &&
           wait_for_producer(planes, import->frame.format->n_planes, error) &&
           (gpu->import(context, planes, import, &cause) ||
            refuse(context, video, cause->message, error));
}

static void release_frame(GppImport *import)
{
    gpus[import->backend->kind]->release(import);
}

const GppImporter gpp_dmabuf_importer = {
    .feature = GST_CAPS_FEATURE_MEMORY_DMABUF,
    .backends = gpp_all_backends,
    .likely_gpus = likely_gpus,
    .caps = gpp_dmabuf_caps,
    .parse_caps = gpp_dmabuf_parse_caps,
    .recognizes = is_dmabuf,
    .bind = bind_if_importing,
    .import = import_frame,
    .release = release_frame,
    .fallback = &mapper,
};
