/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include "kernels/cpu/stages.h"

/* Fills in the fastest stages that the CPU and GPUPREPROC_CPU allow. Returns the name of their
 * instruction set, or NULL if that variable has a bad value. */
const char *gpp_choose_stages(GppStages *stages, GError **error);
