/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The way to a surface's pixels, by its kind of memory. */
#pragma once

#include "lib/memory/nvmm/view.h"

/* These fill in the planes of a described frame. `view` is set if there is one to close. An error's
 * message is a clause that gives the cause. */
gboolean gpp_nvmm_access_for_cuda(GppNvmmSurface *surface, GppBackend *backend, GppFrame *frame,
                                  GppNvmmView **view, GError **error);
gboolean gpp_nvmm_access_for_cpu(GppNvmmSurface *surface, GppFrame *frame, GppNvmmView **view,
                                 GError **error);
