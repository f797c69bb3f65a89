/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* GstGpuPreprocMeta and the gpupreproc-geometry message. */
#pragma once

#include "lib/engine/placement.h"
#include "lib/settings/model.h"

#define GPP_META_NAME "GstGpuPreprocMeta"

void gpp_meta_register(void);
bool gpp_meta_is_ours(const GstMeta *meta);

/* Replaces any such meta on `output`, which may be a slot's own frame. `announcer`, unless it is
 * NULL, posts a message for each slot in use. */
void gpp_meta_attach(GstBuffer *output, const GppModelInput *model, const GppPlacement *slots,
                     const char *backend, GstElement *announcer);

/* Overwrites what a buffer's meta, if it has one, says about the values. */
void gpp_meta_read_values(GstBuffer *buffer, GppValues *values);
