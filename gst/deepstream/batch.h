/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Takes a DeepStream batch apart into the frames and regions that the engine is given. */
#pragma once

#include <gstnvdsmeta.h>

#include "gst/deepstream/muxer.h"
#include "lib/engine/gather.h"

/* A frame of the batch that is to be processed. */
typedef struct GppDsFrame {
    NvDsFrameMeta *meta;
    GstBuffer *surface; /* an NVMM buffer of this frame alone */
    /* It belongs to this place in the batch, not to a camera: a batch may have two frames of one
     * camera, and even in two sizes. */
    GppSource source;
    GppDsColor color;   /* that `source` was given */
    GArray *regions;    /* of GppRegion */
    bool has_regions;   /* or else the settings choose them */
    GPtrArray *objects; /* of NvDsObjectMeta, by region id; empty unless the regions are objects */
} GppDsFrame;

/* The latest batch, and what is remembered from one to the next. */
typedef struct GppDsBatch {
    NvDsBatchMeta *meta;
    GPtrArray *frames; /* of GppDsFrame; those past `n_frames` are spare */
    int n_frames;
    int64_t most_slots; /* that they can fill */

    GstCaps *caps;
    GppDsMuxerWatch *muxer_watch;
    guint64 number;
    GHashTable *cameras; /* by source id */
} GppDsBatch;

void gpp_ds_batch_init(GppDsBatch *batch);
void gpp_ds_batch_clear(GppDsBatch *batch);
void gpp_ds_batch_set_caps(GppDsBatch *batch, GstCaps *caps);

/* Takes note if this is the event by which DeepStream's REST server moves a source's regions. */
void gpp_ds_batch_see_event(GppDsBatch *batch, GstEvent *event);

/* Also asks nvdsosd to draw the config's regions. Close the batch after a failure too. */
gboolean gpp_ds_batch_open(GppDsBatch *batch, GstBuffer *buffer, const GppSettings *settings,
                           GError **error);
void gpp_ds_batch_close(GppDsBatch *batch);
