/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The gatherer: frames and their regions go in, and the slots of jobs come out. It decides what
 * shares an output, and touches no pixel. */
#pragma once

#include "lib/engine/regions.h"
#include "lib/engine/stats.h"

/* What has come of one frame among those of other sources. */
typedef struct GppOutcome {
    GError *error;  /* why its slots are padding */
    GppTally tally; /* its count, routes and colour */
} GppOutcome;

/* A frame, as a client hands it in. */
typedef struct GppInput {
    GppSource *source; /* must have seen the buffer, and stay as it is until the frame is done */
    GstBuffer *buffer;
    const GstSegment *segment; /* optional, for a kept frame */
    int stream;
    int first_slot;          /* those before it are left to other frames, or to padding */
    GppGivenRegions regions; /* optional; must live until the frame is done */
    GppOutcome *outcome;     /* optional; with it, a frame that cannot be read fails no pull */
} GppInput;

/* What will come of it. */
typedef struct GppIntake {
    guint64 serial;
    bool is_empty; /* it was due, but has no region */
} GppIntake;

/* A frame with regions that are still to go out. */
typedef struct GppQueuedFrame {
    const GppSource *source;
    GstBuffer *buffer;
    GppFrameInfo info;
    int first_slot;
    GppRegionWalk walk;
    GppRegion next;
    GppOutcome *outcome;
    bool has_failed;

    /* Made when first needed, and shared by all the frame's outputs. */
    GppImport *import;
    GPtrArray *plain_metas;
} GppQueuedFrame;

typedef struct GppAssignment {
    GppQueuedFrame *frame; /* NULL: padding */
    GppRegion region;
} GppAssignment;

/* The work of one job: a run of an output's slots, at one time of a clip. */
typedef struct GppGathered {
    const GppAssignment *slots;
    int first_slot, n_slots;
    int time;
    bool completes; /* the output */

    /* Of the output so far. */
    GstClockTime pts, duration;
    guint64 last_complete_frame;
} GppGathered;

typedef struct GppGatherPolicy {
    int n_slots;
    bool batch_frames;          /* an output waits for later frames to fill its slots */
    int clip_length, clip_step; /* 1 and 1 without clips */
} GppGatherPolicy;

typedef struct GppGatherer {
    GppGatherPolicy policy;
    GArray *frames; /* of GppQueuedFrame */
    guint head;     /* the first with regions left */
    guint64 serial;
    GppAssignment *slots;

    /* The output that is being filled. */
    int next_slot;
    int time;            /* negative between clips that lie apart */
    GstClockTime *times; /* the timestamp at each time */
    GstClockTime duration;
    bool draining;

    /* Until the engine takes them. */
    int n_skipped;
    bool lacks_landmarks;
} GppGatherer;

void gpp_gatherer_init(GppGatherer *gatherer);
void gpp_gatherer_clear(GppGatherer *gatherer);
/* Also flushes. */
void gpp_gatherer_set_policy(GppGatherer *gatherer, GppGatherPolicy policy);

/* Add frames, and then take jobs until there are none, before adding more. */
void gpp_gatherer_add(GppGatherer *gatherer, const GppSettings *settings, const GppInput *input,
                      const GppRegionSpace *space, GppIntake *intake);
bool gpp_gatherer_next(GppGatherer *gatherer, GppGathered *gathered);
/* Ends the job. Frames are let go once the last of them has no region left. */
void gpp_gatherer_finish_job(GppGatherer *gatherer);

/* Whether an output has been begun, and waits for more frames. */
bool gpp_gatherer_is_filling(const GppGatherer *gatherer);
/* Makes a last job pad that output. An unfinished clip is dropped instead. */
void gpp_gatherer_drain(GppGatherer *gatherer);
/* Forgets the regions that are left, but not the output that is being filled. */
void gpp_gatherer_drop_frames(GppGatherer *gatherer);
void gpp_gatherer_flush(GppGatherer *gatherer);
