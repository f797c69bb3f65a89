/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Fails a pipeline's first call, then its second, and so on until a run meets no fault.
 * It does so with each kind of fault. */
#pragma once

#include "tests/check/faults/injector.h"
#include "tests/check/faults/scenarios.h"

typedef struct Sweep {
    const Scenario *scenario;
    const char *backend; /* under test */
    bool every_call;     /* otherwise one for each call stack that no earlier sweep has failed */
} Sweep;

/* A GTestDataFunc for a Sweep. */
void sweep_run(gconstpointer data);
