/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An EGLImage as CUDA memory. */
#pragma once

#include "kernels/cuda/driver.h"
#include "kernels/job.h"

/* In the current context. `planes` come with the strides that a pitched image must have, and get
 * their blocks. The caller unregisters `resource` if it is set, also after a failure. */
gboolean gpp_cuda_egl_register(void *image, const GppFrame *frame, GppPlane *planes,
                               CUgraphicsResource *resource, GError **error);
