/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Cuts a slot into tiles. */
#pragma once

#include "kernels/cuda/params.h"
#include "kernels/plan.h"

/* `tiled` is described but for its tiles. They are made small enough to keep the slot's share of
 * the multiprocessors busy. Returns the bytes of shared memory that a block needs. */
int gpp_cuda_tile_slot(const GppSlot *slot, GppCudaKernel kernel, const GppCudaOutput *output,
                       double multiprocessors, GppCudaSlot *tiled);
/* Its last step, once the size of a tile is chosen: counts the blocks, and finds the picture in the
 * slot. */
void gpp_cuda_place_tiles(const GppCudaOutput *output, double multiprocessors, GppCudaSlot *tiled);
