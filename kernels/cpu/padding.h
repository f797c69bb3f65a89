/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Fills what the pictures leave of their slots. */
#pragma once

#include "kernels/cpu/stages.h"

enum {
    GPP_PADDING_PIXELS = 1024
};

/* A run of padding pixels for each plane of the target, to copy from. */
typedef struct GppPadding {
    _Alignas(64) uint8_t runs[GPP_PADDING_PIXELS * 3 * sizeof(float)];
    size_t run_bytes;
    int n_planes;
} GppPadding;

void gpp_padding_prepare(GppPadding *padding, const GppJob *job);
/* Covers rows `from` to `to` (exclusive) of slot n of the target. */
void gpp_padding_paint(const GppPadding *padding, const GppJob *job, int32_t n, int32_t from,
                       int32_t to);
