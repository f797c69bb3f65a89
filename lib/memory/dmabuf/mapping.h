/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* dma-bufs as the CPU reads them. GStreamer's allocator would map each frame anew, and some builds
 * of it leave out DMA_BUF_IOCTL_SYNC. */
#pragma once

#include "lib/memory/dmabuf/dmabuf.h"

/* Fills in the frame's planes. A failure leaves nothing to release. */
bool gpp_dmabuf_map(GppRouteContext *context, const GppDmabufPlane *planes, GppImport *import);
void gpp_dmabuf_unmap(GppImport *import);
