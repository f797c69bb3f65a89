/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A model that is loaded and ready to run. */
#pragma once

#include "gst/inference/model-info.h"
#include "gst/inference/provider.h"

/* The values of an input or an output in one run. */
typedef struct GppModelValues {
    guint rank;
    gint64 shape[GPP_MODEL_MAX_RANK]; /* slowest first */
    GstMemory *memory;
} GppModelValues;

typedef struct GppSession GppSession;

/* If provider=auto passed over a GPU that should have served, `warning` says why. */
GppSession *gpp_session_open(const GppInferSettings *settings, char **warning, GError **error);
void gpp_session_close(GppSession *self);

GppModelInfo *gpp_session_info(const GppSession *self);
GppProviderKind gpp_session_provider(const GppSession *self);
/* The GPU whose tensors are read in place, or -1. */
int gpp_session_device(const GppSession *self);
/* The GPU that holds a memory, or -1 for the host. */
int gpp_memory_device(GstMemory *memory);

/* Takes one item for each input of the model, whose memory may be longer than its shape needs.
 * Fills in one for each output, in system memory that the caller then owns. Adds to `bytes_copied`
 * the input that had to go between the host and a GPU. */
gboolean gpp_session_run(GppSession *self, const GppModelValues *inputs, GppModelValues *outputs,
                         gboolean interruptible, guint64 *bytes_copied, GError **error);

/* While this is on, interruptible runs fail as soon as they can. For any thread. */
void gpp_session_interrupt(GppSession *self, gboolean interrupt);

gsize gpp_model_values_count(const GppModelValues *values);
/* As in 1x3x640x640, with ? for a dynamic axis. */
char *gpp_model_shape_to_string(const gint64 *shape, guint rank);
