/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Cuts a slot into tiles, and lays out the shared memory of one. */
#pragma once

#include "kernels/cuda/params.h"
#include "kernels/plan.h"

/* The bytes of a plane's rows that the picture's columns `from` to `to` (exclusive) read. */
GppSpan gpp_cuda_plane_bytes(const GppSlot *slot, int plane, int32_t from, int32_t to);

/* `tiled` is described but for its tiles. They are made small enough to keep the slot's share of
 * the multiprocessors busy. Returns the bytes of shared memory that a block needs. */
int gpp_cuda_tile_slot(const GppSlot *slot, GppCudaKernel kernel, const GppCudaOutput *output,
                       double multiprocessors, GppCudaSlot *tiled);
