/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The engine makes outputs of frames. Elements and the processor object are its clients:
 *
 *   start; for each frame { refresh; negotiate if stale; push; pull until nothing comes }; stop
 *
 * Only the properties and `stats` are for other threads than the one that does this. */
#pragma once

#include "lib/engine/gather.h"
#include "lib/engine/negotiate.h"
#include "lib/engine/stats.h"
#include "lib/memory/memory.h"
#include "lib/settings/properties.h"

/* What kind of client it serves. */
typedef struct GppRole {
    GppGroup groups;
    bool makes_video;
    bool many_sources;       /* so outputs follow no source's size, and inherit from no frame */
    bool leaves_spare_slots; /* unwritten, since its consumer is told how many are in use */
} GppRole;

typedef struct GppEngine {
    GppProperties properties; /* first: see object.h */
    GppRole role;
    GstElement *element; /* optional: for GPU contexts and warnings */
    GppStats stats;

    const GppSettings *settings; /* as of the latest refresh */

    GppPictures pictures; /* of the latest frames that had any */

    /* The latest negotiation. */
    const GppSettings *negotiated_settings;
    GppExtent negotiated_source;
    GPtrArray *sources;
    GppOutput output;
    bool warned_of_spare_slots, warned_of_landmarks;
    const char *latest_warning;

    bool backend_settled;
    int n_jobs_timed;          /* on the CPU, for `auto` */
    GstClockTime shortest_job; /* of those */
    guint failed_backends;     /* which `auto` need not try again */
    guint backends_adopted;    /* lets a client notice a change */

    GppGatherer gatherer;
    GppMemory memory;
    GppTableCache *tables;
    GArray *slots;      /* of GppSlot, for one job */
    GPtrArray *imports; /* that it reads */

    /* The output that is being filled. */
    GstBuffer *buffer;
    GppGeometry *geometry;
} GppEngine;

void gpp_engine_init(GppEngine *engine, GppRole role, GstElement *element);
void gpp_engine_clear(GppEngine *engine);

gboolean gpp_engine_start(GppEngine *engine, GError **error);
void gpp_engine_stop(GppEngine *engine);

/* Takes up the properties that were set since the last call. */
gboolean gpp_engine_refresh(GppEngine *engine, GError **error);

/* Of a source that has seen its frame, and with no output. */
gboolean gpp_engine_region_space(const GppEngine *engine, const GppSource *source,
                                 GppRegionSpace *space, GError **error);
/* Those that will be skipped included. */
int gpp_engine_count_regions(const GppEngine *engine, const GppInput *input);

/* Call with the frames of the next pull, before the demand. With fit=height, or a letterbox with
 * size-multiple, the output's size follows their regions. */
void gpp_engine_see_pictures(GppEngine *engine, const GppInput *inputs, int n_inputs);

/* What one source asks of the output, if its picture is oriented that way. */
gboolean gpp_engine_demand(const GppEngine *engine, const GppSource *source,
                           GppOrientation orientation, GppDemand *demand, GError **error);
/* What that many sources ask, whose fastest has that rate. */
GppDemand gpp_engine_demand_of_many(const GppEngine *engine, int n_sources, int fps_n, int fps_d);
/* Whether the settings, or the size of the source or its pictures, ask for a new output. */
bool gpp_engine_is_stale(const GppEngine *engine, const GppDemand *demand);

/* Whether an output that is being filled could go on under the result of gpp_negotiate(). If not,
 * drain first. */
bool gpp_engine_can_continue(const GppEngine *engine, const GppOutput *output);
/* Takes that result. The back end is chosen for all of `sources`, which must live until the next
 * call or the stop. */
void gpp_engine_set_output(GppEngine *engine, GppOutput *output, const GppDemand *demand,
                           GppSource *const *sources, int n_sources);

/* Chooses the back end now, so that upstream can be offered its memory. The first frames choose
 * again. */
gboolean gpp_engine_choose_backend(GppEngine *engine, GError **error);

/* After its first jobs on the CPU, the engine chooses once more by their time. */
void gpp_engine_note_job_time(GppEngine *engine, GstClockTime time);

/* Frames that are pushed before one pull share outputs. */
gboolean gpp_engine_push(GppEngine *engine, const GppInput *input, GppIntake *intake,
                         GError **error);
/* Gives the next complete output, or NULL. A failure flushes; it has no error if downstream's pool
 * only refused a buffer. */
GstFlowReturn gpp_engine_pull(GppEngine *engine, GstBuffer **output, GError **error);

/* Makes the next pull give the batch that is being filled. An unfinished clip is dropped. */
void gpp_engine_drain(GppEngine *engine);
/* Drops all frames, and any unfinished output. */
void gpp_engine_flush(GppEngine *engine);
