/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The base of the elements with one video input. */
#pragma once

#include <gst/base/gstbasetransform.h>

#include "gst/elements/client.h"
#include "gst/elements/frame-sender.h"

#define GPP_TYPE_TRANSFORM (gpp_transform_get_type())

/* A field of the caps that gpupostproc makes up for a camera that has sent none. No frame has them.
 */
#define GPP_STAND_IN_FIELD "stand-in"

typedef struct GppTransform {
    GstBaseTransform parent;
    GppClient client;
    GppSource source;
    GppFrameSender *sender;
    guint span;      /* how many frames gpupostproc may hold back for one batch */
    guint n_waiting; /* frames and gaps since the batch that is being filled began */
    guint64 first_waiting;

    /* For queries, which come on any thread. */
    gint transposed;      /* atomic: whether the orientation swaps width and height */
    GstClockTime latency; /* object lock: how long a frame waits for the rest of its output */
    bool makes_clips;     /* object lock */
} GppTransform;

typedef struct GppTransformClass {
    GstBaseTransformClass parent;
    GppRole role;
} GppTransformClass;

GType gpp_transform_get_type(void);

/* The part of an element's latency that only its tensors have: a clip is stamped with its first
 * frame's time, but no frame waits for it. It is 0 for an element of another type. */
GstClockTime gpp_transform_get_clip_latency(GstElement *element);

/* For a subclass's class_init: installs its properties and pads. */
void gpp_transform_class_setup(GppTransformClass *klass, GppRole role);
