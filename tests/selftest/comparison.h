/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One route in a real pipeline, beside the CPU on the same frames. */
#pragma once

#include <stdbool.h>

#include "tests/selftest/routes.h"

typedef enum Verdict {
    VERDICT_SAME,
    VERDICT_SKIPPED,
    VERDICT_DIFFERENT,
    VERDICT_FAILED,
} Verdict;

/* Returns `verdict` (int) and perhaps a `remark`. A run that got to the end adds `micros` for each
 * frame, `memory` and `backend`. */
GstStructure *compare_with_cpu(const Route *route, bool cache_surfaces);

/* The first tensor that gpudspreproc attached to a batch, or NULL. Built with DeepStream only. */
G_BEGIN_DECLS
GstBuffer *tensor_on_batch(GstBuffer *batch);
G_END_DECLS
