/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Pinned frames on a discrete GPU. The device's context must be current. */
#pragma once

#include "kernels/cuda/needs.h"

/* Whether a copy to the device beats reading the planes from pinned memory, when the copy takes
 * `byte_cost` times as long as usual. */
bool gpp_cuda_copying_pays(const GppCudaNeeds *needs, const GppJob *job, int byte_cost);

/* Where that beats reading the planes in place, queues copies of their needed rectangles into
 * `scratch` and describes those instead. */
gboolean gpp_cuda_route_pinned(const GppCudaNeeds *needs, const GppJob *job, GppBlock *scratch,
                               CUstream stream, GppReport *report, GError **error);
