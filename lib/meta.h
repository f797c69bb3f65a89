/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What an output says about itself: where each slot came from, and what its numbers mean.
 *
 * A buffer holds this geometry twice. A native meta shares it by reference, and is what our own
 * code reads. GstGpuPreprocMeta spells it out as a GstStructure for everybody else. Neither has
 * tags, so both survive inference elements. */
#pragma once

#include <gst/video/video.h>

#include "kernels/mapping.h"
#include "kernels/values.h"

#define GPP_META_NAME "GstGpuPreprocMeta"

/* What a region's id counts. */
typedef enum GppRegionOrigin {
    GPP_REGION_OF_SETTINGS,  /* the frame, or an entry of a list or grid: its index */
    GPP_REGION_OF_ROI,       /* a GstVideoRegionOfInterestMeta's id */
    GPP_REGION_OF_DETECTION, /* an analytics detection's id */
} GppRegionOrigin;

typedef struct GppGeometry GppGeometry;

/* A frame, as the slots that show it remember it. */
typedef struct GppFrameInfo {
    guint64 serial; /* counts the frames that the engine was given, of all sources, from 1 */
    int stream;
    GstClockTime pts;
    int32_t width, height; /* of the visible part */
    GstSample *sample;     /* with `keep-frames` */

    /* The frame's own geometry, if gpuresize made it. It no longer applies if another element has
     * since scaled, cropped or mirrored the picture. */
    const GppGeometry *previous;
    bool previous_applies;
} GppFrameInfo;

typedef struct GppSlotInfo {
    int index; /* in the batch */
    int region_id;
    GppRegionOrigin region_origin;
    int region_index; /* among the frame's regions of that origin, since ids need not be unique */
    GppMapping mapping;
    GppFrameInfo frame; /* of a clip: the last one, with the first one's timestamp */
} GppSlotInfo;

/* Shared by reference, and immutable once it is on a buffer. */
struct GppGeometry {
    int32_t width, height, batch_size;
    GppValues values;
    const char *backend; /* interned */
    /* No later output has a slot of the frame with this serial, or of an earlier one. */
    guint64 last_complete_frame;
    int n_slots;         /* in use */
    GppSlotInfo slots[]; /* by rising index */
};

GppGeometry *gpp_geometry_new(int most_slots);
const GppGeometry *gpp_geometry_ref(const GppGeometry *geometry);
void gpp_geometry_unref(const GppGeometry *geometry);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GppGeometry, gpp_geometry_unref)

/* Takes references of its own. */
void gpp_geometry_add_slot(GppGeometry *geometry, const GppSlotInfo *slot);
/* NULL if that slot is not in use. `geometry` may be NULL. */
const GppSlotInfo *gpp_geometry_find_slot(const GppGeometry *geometry, int index);
/* As gpp_mapping_box_to_frame(), and also clips what a warp takes past the frame. */
bool gpp_slot_box_to_frame(const GppSlotInfo *slot, GppBox *box);

void gpp_meta_register(void);
bool gpp_meta_is_ours(const GstMeta *meta);

/* Replaces any geometry that the buffer has. */
void gpp_meta_attach(GstBuffer *buffer, const GppGeometry *geometry);
/* For a pool of outputs, before it resets a buffer: GstGpuPreprocMeta then stays, and the next
 * attachment only overwrites its numbers. */
void gpp_meta_keep_in_pool(GstBuffer *buffer);
/* NULL if there is none. */
const GppGeometry *gpp_meta_get(GstBuffer *buffer);

/* Video also gets a seal: an empty meta, tagged so that any element which scales, crops or mirrors
 * the picture drops it. */
void gpp_meta_seal(GstBuffer *video);
bool gpp_meta_is_sealed(GstBuffer *video);
