/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Works out, once and for every back end, how a slot is computed. */
#pragma once

#include "kernels/mapping.h"
#include "kernels/shape.h"
#include "kernels/table-cache.h"

typedef struct GppSlotRequest {
    const GppFrame *frame; /* its planes are not read, and may change while the slot lives */
    GppRect visible;       /* its part in which the mapping counts */
    const GppMapping *mapping;
    const GppScaling *scaling;
    int32_t width, height; /* of the output */
    GppChannelOrder order;
    bool repeats_edge; /* a warp's points outside the visible part; else they are padding */
} GppSlotRequest;

/* Release the slot with gpp_slot_clear(); a failure leaves it cleared. */
gboolean gpp_plan_slot(const GppSlotRequest *request, GppTableCache *tables, GppSlot *slot,
                       GError **error);
/* Its part for a warp, once the slot has its frame and place. */
gboolean gpp_plan_warp(const GppSlotRequest *request, GppTableCache *tables, GppSlot *slot,
                       GError **error);
/* Leaves a slot of padding. */
void gpp_slot_clear(GppSlot *slot);

/* The samples that resampled samples `from` to `to` (exclusive) read, counted from the start of
 * the component. The last may have no weight. */
typedef struct GppSpan {
    int32_t first, count;
} GppSpan;
GppSpan gpp_axis_reads(const GppAxis *axis, int32_t from, int32_t to);
/* Whether each of the ramp's `count` samples lies midway between its own two stored ones. */
bool gpp_axis_halves(const GppAxis *axis, int32_t count);
