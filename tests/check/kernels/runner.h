/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The command line and the loop over cases. */
#pragma once

#include "tests/check/kernels/trial.h"

/* Returns main()'s status: 77 if the back end is unavailable. A test of other memory passes a `run`
 * that copies the job's blocks there, runs it, and copies the target back. */
int runner_main(int argc, char **argv, TrialRun run);
