/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What `stats` and `active-backend` show. Thread-safe. */
#pragma once

#include "lib/engine/source.h"

typedef struct GppRouteUse {
    const char *name; /* static; NULL before the first frame */
    bool copied;
} GppRouteUse;

typedef struct GppTally {
    guint64 frames, bytes_copied, processing_time, dropped, regions_skipped;
    GppRouteUse input, output;
    GppColorInUse color; /* has no range before the first frame */
} GppTally;

typedef struct GppStats {
    GMutex lock;
    GppTally total;
    const char *backend; /* interned */
} GppStats;

void gpp_stats_init(GppStats *stats);
void gpp_stats_clear(GppStats *stats);
void gpp_stats_reset(GppStats *stats);

/* Adds the counts, and takes the routes and the colour that are named. */
void gpp_stats_add(GppStats *stats, const GppTally *tally);
void gpp_stats_set_backend(GppStats *stats, const char *name);
const char *gpp_stats_backend(GppStats *stats);

/* Adds `color-matrix`, `color-range` and whether each was guessed, once there has been a frame. */
void gpp_stats_describe_color(GstStructure *stats, GppColorInUse color);
GstStructure *gpp_stats_to_structure(GppStats *stats, bool with_dropped);
