/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A model's outputs as NNStreamer's static tensors: a memory for each, and caps with their shapes.
 * Every `outputs` has an item for each of the model's. */
#pragma once

#include "gst/inference/inputs.h"

/* Fails for more outputs than a buffer has memories, or for none. */
gboolean gpp_outputs_check(const GppModelInfo *info, GError **error);

/* Fills in the shapes if they all follow from what the model declares, and returns whether they do.
 */
bool gpp_outputs_declared(const GppModelInfo *info, const GppInputs *inputs,
                          GppModelValues *outputs);

/* Appends zeros for the slots that did not run, so that the caps stay as they are. */
gboolean gpp_outputs_pad(const GppModelInfo *info, const GppModelRun *run, GppModelValues *outputs,
                         GError **error);

bool gpp_outputs_have_same_shapes(const GppModelInfo *info, const GppModelValues *a,
                                  const GppModelValues *b);
/* With no frame rate. */
GstCaps *gpp_outputs_caps(const GppModelInfo *info, const GppModelValues *outputs);

/* Takes the memories. */
GstBuffer *gpp_outputs_to_buffer(const GppModelInfo *info, GppModelValues *outputs);
void gpp_outputs_clear(const GppModelInfo *info, GppModelValues *outputs);
