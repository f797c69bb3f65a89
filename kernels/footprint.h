/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Which bytes of a frame a slot reads. Cutting a job into parts, staging on either GPU and Vulkan's
 * bindings all ask here, so a new kind of slot is taught to these functions alone. */
#pragma once

#include "kernels/plan.h"

/* A rectangle of one plane, in bytes across and rows down. All zeros is empty. */
typedef struct GppFootprint {
    int32_t first_byte, end_byte, first_row, end_row;
} GppFootprint;

/* Around all that the slot reads of the plane. It may be larger than need be, never smaller. */
GppFootprint gpp_footprint(const GppSlot *slot, int plane);
/* The same for only the first `n_rows` of the slot's picture. */
GppFootprint gpp_footprint_of_rows(const GppSlot *slot, int plane, int32_t n_rows);
/* The bytes of each row that columns `from` to `to` (exclusive) of the picture read. */
GppSpan gpp_footprint_bytes(const GppSlot *slot, int plane, int32_t from, int32_t to);

/* A filter that shrinks with few taps passes over rows. This is a bound on how many of the plane's
 * rows the first `n_rows` of the picture read, where rows that are read twice count twice. */
int64_t gpp_footprint_most_rows(const GppSlot *slot, int plane, int32_t n_rows);
/* Sets `marks` for each row of the plane that has a weight, which include the footprint's first.
 * Kernels may load the others too, but their bytes make no difference. */
void gpp_footprint_mark_rows(const GppSlot *slot, int plane, uint8_t *marks);

/* Grows `footprint` to take in `other`, which is not empty. */
void gpp_footprint_add(GppFootprint *footprint, GppFootprint other);

static inline size_t gpp_footprint_width(GppFootprint footprint)
{
    return footprint.end_byte - footprint.first_byte;
}

static inline size_t gpp_footprint_height(GppFootprint footprint)
{
    return footprint.end_row - footprint.first_row;
}
