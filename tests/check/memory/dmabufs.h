/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Frames in memfds, which stand in for dma-bufs where the kernel exports none. */
#pragma once

#include <gst/allocators/allocators.h>

#include "tests/check/memory/feed.h"

#define DMABUF GST_CAPS_FEATURE_MEMORY_DMABUF

/* Each memory of the frame, which is taken, moves to an offset in a file of its own. No driver
 * imports one that is `read_only`. */
GstBuffer *move_to_dmabufs(GstBuffer *frame, bool read_only);
int frame_fd(GstBuffer *frame);

/* How often those files are open or mapped in this process. */
int count_dmabuf_uses(void);

/* What every back end that reads dma-bufs in place must pass. */
void add_in_place_tests(TCase *tests);
void add_cache_tests(TCase *tests);
