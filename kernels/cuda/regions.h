/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Slots that are new in every job, as a list in a kernel's parameters. See GppCudaRegions. */
#pragma once

#include "kernels/cuda/params.h"
#include "kernels/job.h"

/* The blocks of one launch: the most that any of its slots needs. */
typedef struct GppCudaGrid {
    unsigned n_slots, tiles_across, tiles_down, n_padding_blocks, shared_bytes;
} GppCudaGrid;

void gpp_cuda_grid_add(GppCudaGrid *grid, const GppCudaSlot *tiled);

typedef struct GppCudaRegionList {
    GppCudaRegions parameters;
    GppCudaGrid grid;
    bool of_warps;
    double multiprocessors;
    /* Regions fill the pool from its start, and their frames from its end. */
    size_t regions_end, frames_at;
    const GppCudaFrame *last_frame;
    const GppSlot *last_slot;
} GppCudaRegionList;

/* Whether one list can hold both slots, which have frames and are for the same kernel. */
bool gpp_cuda_regions_are_alike(const GppSlot *a, const GppSlot *b);

/* Once the output and the common slot are described. Each slot has that share of the GPU. */
void gpp_cuda_regions_begin(GppCudaRegionList *list, const GppSlot *first, GppCudaKernel kernel,
                            double multiprocessors);
/* Adds slot `index` of the job. False if the list is full. `mesh` is the address of a warp's. */
bool gpp_cuda_regions_add(GppCudaRegionList *list, const GppSlot *slot, int32_t index,
                          const GppCudaFrame *frame, uint64_t mesh);
