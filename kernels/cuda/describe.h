/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A job's parts in the form that the kernels read. */
#pragma once

#include "kernels/cuda/params.h"
#include "kernels/job.h"

/* The target's block is one that the GPU reaches. */
void gpp_cuda_describe_output(const GppTarget *target, const GppEncoding *encoding,
                              GppCudaOutput *output);

/* All but its offset, frame, reader, tables and tiles. Every byte is set, so that slots can be
 * compared. */
void gpp_cuda_describe_slot(const GppSlot *slot, GppCudaSlot *described);
/* Only where its picture lies, which for padding is nowhere. */
void gpp_cuda_describe_place(const GppSlot *slot, GppCudaSlot *described);
/* `mesh` is the address of the slot's, if it has one. */
void gpp_cuda_describe_warp(const GppSlot *slot, uint64_t mesh, GppCudaWarp *described);

/* Whether rows are so far apart that the kernels load only those that have a weight. */
bool gpp_cuda_skips_rows(const GppSlot *slot, const GppAxis *y);
