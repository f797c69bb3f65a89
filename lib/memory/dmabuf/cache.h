/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Keeps what a back end made of a dma-buf for the next frame that comes in it.
 *
 * The key is the dma-buf's inode, which cannot be reused while an import holds it open. A value is
 * dropped when the GstMemory that brought it is freed, when the context's back end goes, or as the
 * least recently used. Values are atomic GRcBoxes, so a queued job keeps its own alive. */
#pragma once

#include "lib/memory/dmabuf/dmabuf.h"

enum {
    GPP_DMABUF_CACHE_SIZE = 128 /* for each element: 16 cameras with 8 buffers */
};

/* Returns a new reference to a value that was added with this `unref`, or NULL. */
gpointer gpp_dmabuf_cache_find(GppRouteContext *context, const GppDmabufPlane *plane,
                               GDestroyNotify unref);

/* Adds a reference, in place of any earlier value. `unref` may be called on any thread. */
void gpp_dmabuf_cache_add(GppRouteContext *context, const GppDmabufPlane *plane, gpointer value,
                          GDestroyNotify unref);
