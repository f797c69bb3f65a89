/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a model found in one frame: the way from slots to the frame, and suppression. */
#pragma once

#include <glib.h>

#include "kernels/mapping.h"

typedef enum GppResultKind {
    GPP_RESULT_BOX,
    GPP_RESULT_POSE,  /* its points are landmarks */
    GPP_RESULT_QUAD,  /* its points are the top left, top right, bottom right and bottom left */
    GPP_RESULT_CLASS, /* of the whole slot */
} GppResultKind;

typedef struct GppLandmark {
    GppPoint at;
    float confidence; /* 1 where the model gives none */
} GppLandmark;

typedef struct GppResult {
    GppResultKind kind;
    int label_id;
    float score;
    GppBox box;
    guint first_point, n_points;
    bool is_final; /* the model reports no duplicates within a slot */

    /* Set on the way to the frame. */
    guint slot;       /* the caller's number for it */
    GppBox unclipped; /* the box, before it was clipped to the picture */
    /* Tiles are upright only before a lens bends them, so these two are in that picture. */
    GppBox part; /* the box */
    GppBox view; /* what the slot shows */
    bool in_tile, is_bent;
} GppResult;

typedef struct GppResults {
    GArray *list;   /* GppResult */
    GArray *points; /* GppLandmark */
} GppResults;

void gpp_results_init(GppResults *results);
void gpp_results_clear(GppResults *results);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(GppResults, gpp_results_clear)

static inline GppResult *gpp_results_at(const GppResults *results, guint index)
{
    return &g_array_index(results->list, GppResult, index);
}

static inline GppLandmark *gpp_result_points(const GppResults *results, const GppResult *result)
{
    GArray *points = results->points;
    return points->len ? &g_array_index(points, GppLandmark, result->first_point) : NULL;
}

GppBox gpp_points_bounds(const GppLandmark *points, guint n_points);

typedef struct GppResultSlot {
    guint number;
    const GppMapping *mapping;
    int32_t width, height, frame_width, frame_height;
    bool is_tile; /* it may show a part of an object, of which another slot shows more */
} GppResultSlot;

/* Takes the results from index `first` on from a slot to its frame, and clips their boxes. Drops
 * those that are not finite, or lie in the padding. */
void gpp_results_to_frame(GppResults *results, guint first, const GppResultSlot *slot);

/* Sorts by falling score, and keeps at most `max_results`. A box that overlaps a better one of its
 * class by more than `iou` is dropped, and the parts of an object that tiles cut are joined. */
void gpp_results_suppress(GppResults *results, double iou, guint max_results);
