/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Frames in linear dma-bufs, and what a GPU back end supplies to read them in place. */
#pragma once

#include "lib/memory/kinds.h"

/* Every row lies within the dma-buf. */
typedef struct GppDmabufPlane {
    GstMemory *memory;
    int fd;
    size_t fd_size;
    size_t offset; /* of row 0, in the dma-buf */
    ptrdiff_t stride;
} GppDmabufPlane;

typedef struct GppDmabufGpu {
    /* Whether this machine looks as if it could import. For any thread; loads no driver. */
    bool (*is_likely)(void);
    /* Whether an open back end has any way to import. */
    bool (*is_able)(GppBackend *backend);
    /* Optional: whether it takes this very dma-buf. `backend=auto` passes it over if not. */
    gboolean (*try_fd)(GppBackend *backend, int fd, GError **error);
    /* Fills in the frame's planes, once the producer's writes are done. A failure leaves nothing to
     * release, and the stream is mapped from then on. */
    gboolean (*import)(GppMemory *context, const GppDmabufPlane *planes, GppImport *import,
                       GError **error);
    void (*release)(GppImport *import);
} GppDmabufGpu;

extern const GppDmabufGpu gpp_dmabuf_cuda;
extern const GppDmabufGpu gpp_dmabuf_vulkan;

/* The cache keeps what a back end made of a dma-buf for the next frame that comes in it.
 *
 * The key is the dma-buf's inode, which cannot be reused while an import holds it open. A value is
 * dropped when the GstMemory that brought it is freed, when the context's back end goes, or as the
 * least recently used. One that came with no memory goes once a thousand lookups have passed it
 * by. Values are atomic GRcBoxes, so a queued job keeps its own alive. */
enum {
    GPP_DMABUF_CACHE_SIZE = 128 /* for each element: 16 cameras with 8 buffers */
};

/* Returns a new reference to a value that was added with this `unref`, or NULL. */
gpointer gpp_dmabuf_cache_find(GppMemory *context, const GppDmabufPlane *plane,
                               GDestroyNotify unref);

/* Adds a reference, in place of any earlier value. `unref` may be called on any thread. */
void gpp_dmabuf_cache_add(GppMemory *context, const GppDmabufPlane *plane, gpointer value,
                          GDestroyNotify unref);

/* memory:DMABuf caps, which name a video format before GStreamer 1.24 and a DRM one since. */
GstCaps *gpp_dmabuf_caps(const GstCaps *formats);
gboolean gpp_dmabuf_parse_caps(const GstCaps *caps, GstVideoInfo *info, GError **error);
