/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The part of a slot's picture that a block computes, and a thread's place in it. */
#pragma once

#include "kernels/cuda/intrinsics.cuh"
#include "kernels/cuda/params.h"

constexpr int WARPS = GPP_CUDA_THREADS / 32;

struct Span {
    int first, end;
};

/* A rectangle of the picture, as the frame is stored. */
struct Tile {
    int x, y, width, height;
};

template <typename T> GPP_DEVICE T &shared(int at)
{
    return *(T *)(shared_memory + at);
}

GPP_DEVICE Tile block_tile(const GppCudaSlot &slot)
{
    const int x = blockIdx.x << slot.tile_shift, y = blockIdx.y * slot.tile_rows;
    return {x, y, min(1 << slot.tile_shift, slot.columns - x), min(slot.tile_rows, slot.rows - y)};
}

GPP_DEVICE int thread_column(const GppCudaSlot &slot)
{
    return threadIdx.x & ((1 << slot.tile_shift) - 1);
}

GPP_DEVICE int thread_row(const GppCudaSlot &slot)
{
    return threadIdx.x >> slot.tile_shift;
}

GPP_DEVICE int32_t widen_stored_word(const GppCudaSlot &slot, uint32_t word)
{
    return gpp_widen_word(permute(word, 0, slot.byte_order), slot.widening);
}
