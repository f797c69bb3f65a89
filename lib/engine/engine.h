/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What all elements share: settings -> plan -> import -> one job -> output.
 *
 * It knows no base class. Only the property functions may be called outside the streaming thread.
 */
#pragma once

#include "lib/engine/negotiate.h"
#include "lib/engine/placement.h"
#include "lib/engine/source.h"
#include "lib/engine/stats.h"
#include "lib/settings/properties.h"

/* One slot's work: a rectangle of an imported frame. */
typedef struct GppPick {
    GppImport *import; /* NULL: padding */
    const GppSource *source;
    GppRect crop; /* in the visible frame */
    int stream, region_id;
} GppPick;

typedef struct GppEngine {
    GppProperties properties;
    GppGroup groups;
    GppStats stats;
    bool counts_dropped;

    const GppSettings *settings; /* as of the latest frame boundary */
    GppOutput output;
    bool square_pixels; /* ignore the sources' pixel aspect ratio */

    GppRouteContext routes;
    bool backend_settled, pool_offered, warned_of_copy;
    guint failed_backends;
    GstQuery *allocation; /* downstream's answer */
    GstBufferPool *pool;
    GstAtomicQueue *spare_imports;
    GppTableCache *tables;

    /* One of each for every slot of the output. */
    GppPick *picks; /* the element's to fill */
    GppSlot *slots;
    GppPlacement *placements;
    GppImport **imports;
} GppEngine;

void gpp_engine_init(GppEngine *engine, GstElement *element, GppGroup groups);
void gpp_engine_clear(GppEngine *engine);

void gpp_engine_install_properties(GObjectClass *klass, GppGroup groups);
void gpp_engine_get_property(GppEngine *engine, guint id, GValue *value);

gboolean gpp_engine_start(GppEngine *engine, GError **error);
void gpp_engine_stop(GppEngine *engine);

/* Takes up the properties that were set since the last call, and then sets `changed`. */
gboolean gpp_engine_refresh(GppEngine *engine, bool *changed, GError **error);

/* Decides `output` with the peer of `src_pad`. The element sends the caps. */
gboolean gpp_engine_negotiate(GppEngine *engine, GstPad *src_pad, const GppDemand *demand,
                              GError **error);

/* Keeps downstream's answer, and takes the pools out of it: the engine runs its own. */
void gpp_engine_decide_allocation(GppEngine *engine, GstQuery *query);

/* Makes sure of a back end for these sources. The first `n_frames` have a frame at hand.
 * Cheap unless something was negotiated since it last saw frames. */
gboolean gpp_engine_choose_backend(GppEngine *engine, const GppSource *const *sources,
                                   int n_sources, GstBuffer *const *frames, int n_frames,
                                   GError **error);

/* Offers a pool only once there is a back end. */
void gpp_engine_propose_allocation(GppEngine *engine, GstQuery *query);

/* The source must have seen the frame. */
GppImport *gpp_engine_import(GppEngine *engine, const GppSource *source, GstBuffer *frame,
                             GError **error);

/* Plans `picks`, which fills `slots` and `placements`. */
gboolean gpp_engine_plan(GppEngine *engine, GError **error);

/* Runs the plan into a new buffer, which has its meta but no timestamps. Posts its own errors. */
GstFlowReturn gpp_engine_run(GppEngine *engine, GstBuffer **output);

/* Gives a buffer the meta of the plan, and posts its messages. */
void gpp_engine_attach_meta(GppEngine *engine, GstBuffer *buffer);
