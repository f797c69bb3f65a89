/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Scalar C against the float64 reference, and every other implementation against scalar C. */
#include "tests/check/kernels/runner.h"

int main(int argc, char **argv)
{
    return runner_main(argc, argv, gpp_backend_run);
}
