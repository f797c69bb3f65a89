/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The base of the elements with one video input. */
#pragma once

#include <gst/base/gstbasetransform.h>

#include "lib/engine/engine.h"
#include "lib/engine/regions.h"

#define GPP_TYPE_TRANSFORM (gpp_transform_get_type())
#define GPP_TRANSFORM(object) ((GppTransform *)(object))
#define GPP_TRANSFORM_GET_CLASS(object) ((GppTransformClass *)G_OBJECT_GET_CLASS(object))

/* What the output's size follows. */
typedef struct GppFollowed {
    int32_t width, height;
    bool transposed;
} GppFollowed;

/* A frame with regions that are still to go out. */
typedef struct GppPending {
    GppImport *import; /* NULL: there is none */
    GppRegionWalk walk;
    GppRegion next;
} GppPending;

typedef struct GppTransform {
    GstBaseTransform parent;
    GppEngine engine;
    GppSource source;
    GppPending pending;
    GppFollowed negotiated_for;
    bool settings_changed;
    gint transposed; /* atomic: the same, for caps queries */
} GppTransform;

typedef struct GppTransformClass {
    GstBaseTransformClass parent;
    GppGroup groups;
    bool makes_video;
} GppTransformClass;

GType gpp_transform_get_type(void);

/* For a subclass's class_init: installs its properties and pads. */
void gpp_transform_class_setup(GppTransformClass *klass, GppGroup groups, bool makes_video);

/* For a subclass's G_DEFINE_TYPE_WITH_CODE, once the class has a `video-direction` property. */
#define GPP_IMPLEMENT_VIDEO_DIRECTION G_IMPLEMENT_INTERFACE(GST_TYPE_VIDEO_DIRECTION, NULL)

/* transform-frame.c */
GstFlowReturn gpp_transform_generate_output(GstBaseTransform *base, GstBuffer **output);
/* Forgets the rest of a frame, which remains when downstream has refused one of its buffers. */
void gpp_transform_drop_pending(GppTransform *self);
