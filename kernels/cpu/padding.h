/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Fills what the pictures leave of their slots. */
#pragma once

#include "kernels/cpu/stages.h"

/* Covers rows `from` to `to` (exclusive) of slot n of the target. */
void gpp_paint_padding(const GppStages *stages, const GppJob *job, int32_t n, int32_t from,
                       int32_t to);
