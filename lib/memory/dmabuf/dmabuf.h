/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Frames in linear dma-bufs, and what a GPU back end supplies to read them in place. */
#pragma once

#include "lib/memory/route.h"

extern const GppImporter gpp_dmabuf_importer;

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
    gboolean (*import)(GppRouteContext *context, const GppDmabufPlane *planes, GppImport *import,
                       GError **error);
    void (*release)(GppImport *import);
} GppDmabufGpu;

extern const GppDmabufGpu gpp_dmabuf_cuda;
extern const GppDmabufGpu gpp_dmabuf_vulkan;
