/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Cuts a job into smaller ones that each read little pageable memory. A GPU's staging then stays
 * small, and the CPU fills it for one part while the GPU runs the one before. */
#pragma once

#include "kernels/job.h"

/* Parts exceed it where they would otherwise read the same bytes too often: for regions that crowd
 * one frame, and for very long filters. */
typedef struct GppPartLimit {
    size_t bytes; /* of the rectangles that a part reads */
    /* How much the rows count that a two-tap filter passes over. They are not copied, but may take
     * room. */
    int skipped_row_percent;
} GppPartLimit;

typedef struct GppParts {
    const GppJob *job;
    GppPartLimit limit;
    int32_t next_slot;
    int32_t singles_end; /* slots before this one share a part with no other */
    int32_t rows_done;   /* of the next slot's picture, in the target's order */
    GppSlot strip;
    GppTable strip_tables[2];
} GppParts;

GppParts gpp_parts_begin(const GppJob *job, GppPartLimit limit);

static inline bool gpp_parts_remain(const GppParts *parts)
{
    return parts->next_slot < parts->job->n_slots;
}

/* A run of slots, or a strip of the rows of one, that is valid until the next call. Together the
 * parts write each byte of the target once. */
GppJob gpp_parts_next(GppParts *parts);

/* The job of `count` slots from `first` on. */
GppJob gpp_job_slice(const GppJob *job, int32_t first, int32_t count);
