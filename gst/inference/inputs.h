/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A model's inputs: the image, which decides the caps of upstream's tensor, and further ones that
 * follow from the tensor's geometry. */
#pragma once

#include "gst/inference/session.h"
#include "lib/meta.h"

typedef struct GppInputs GppInputs;

/* Fails for a model that takes no image, or an input that cannot be filled in. */
GppInputs *gpp_inputs_new(GppModelInfo *info, GError **error);
void gpp_inputs_free(GppInputs *self);

/* What the model takes, in system memory. An axis that it fixes is a field named like gpupreproc's
 * property, since `dimensions` cannot leave any open. */
GstCaps *gpp_inputs_caps(const GppInputs *self);
/* Fails if the model cannot take such a tensor. */
gboolean gpp_inputs_set_caps(GppInputs *self, const GstCaps *caps, GError **error);

/* The size, under the current caps, of the image's first axis if it has that name. Otherwise
 * GPP_DYNAMIC_AXIS. */
gint64 gpp_inputs_axis_size(const GppInputs *self, GQuark name);

/* The values for one run. */
typedef struct GppModelRun {
    GppModelValues *inputs; /* for each of the model's; they last until gpp_inputs_unbind() */
    int n_slots;            /* that run, of `batch_size` */
    int batch_size;
    bool rows_are_patches; /* so a slot has many steps of the first axis */
} GppModelRun;

/* With no tensor, this gives as few black slots as the model takes. */
gboolean gpp_inputs_bind(GppInputs *self, GstBuffer *tensor, GppModelRun *run, GError **error);
void gpp_inputs_unbind(GppInputs *self);

/* The image's name and the shape of its last run, for a message. */
char *gpp_inputs_describe(const GppInputs *self);
