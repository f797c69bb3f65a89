/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The rule of `backend=auto` between system memory and system memory. docs/performance.md says how
 * its numbers were measured. */
#pragma once

#include "lib/engine/negotiate.h"
#include "lib/engine/source.h"

/* Microseconds for one output buffer, transfers included. */
typedef struct GppEstimate {
    double cpu, gpu;
} GppEstimate;

/* `n_threads` is the property's value. */
GppEstimate gpp_estimate(const GppSource *const *sources, int n_sources, const GppOutput *output,
                         int n_threads);

/* Whether a GPU saves enough on each frame to repay its start. */
bool gpp_estimate_favours_gpu(GppEstimate estimate);
