/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Checks a contender's output against the scalar CPU back end. */
#pragma once

#include "tests/benchmarks/workload.h"

/* Call before any thread starts: it changes the environment for a moment. */
void bench_check_init(void);
void bench_check_deinit(void);

/* `input` and `output` are one frame's, in host memory; `serial` names its regions. */

/* For ours: the same bytes. */
gboolean bench_check_exact(const BenchWorkload *workload, unsigned serial, const uint8_t *input,
                           const uint8_t *output, GError **error);
/* For peers, on bench_smooth_frame(): within a few 8-bit levels. For float32 and uint8. */
gboolean bench_check_close(const BenchWorkload *workload, unsigned serial, const uint8_t *input,
                           const uint8_t *output, GError **error);
