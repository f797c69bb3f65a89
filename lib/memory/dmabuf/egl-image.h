/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* dma-bufs as EGLImages, with libEGL opened at run time. For any thread. */
#pragma once

#include "lib/memory/dmabuf/dmabuf.h"

/* On the first NVIDIA GPU, whatever DISPLAY says. */
void *gpp_egl_image_new(const GppFrame *frame, const GppDmabufPlane *planes, GError **error);
void gpp_egl_image_free(void *image);
