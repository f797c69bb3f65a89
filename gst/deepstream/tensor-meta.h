/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Attaches a tensor to a DeepStream batch as nvdspreprocess does. That meta holds std::vector and
 * std::string, which is why this one file is C++. */
#pragma once

#include <gstnvdsmeta.h>

G_BEGIN_DECLS

#include "kernels/geometry.h"
#include "kernels/values.h"

typedef struct GppDsSlot {
    NvDsFrameMeta *frame;
    NvDsObjectMeta *object; /* for second stages */
    GppRect crop, scaled;   /* as in GppMapping */
} GppDsSlot;

typedef struct GppDsTensor {
    GstBuffer *buffer; /* it is referenced until the batch is freed */
    void *data;
    guint64 size; /* of the slots in use */
    int gpu;
    GppType type;
    int slot_sizes[3]; /* the axes after the first */
    bool keeps_aspect;
    const GppDsSlot *slots;
    int n_slots;

    const char *name;
    const GArray *target_ids; /* of int */
} GppDsTensor;

bool gpp_ds_has_type(GppType type);

void gpp_ds_attach_tensor(NvDsBatchMeta *batch, const GppDsTensor *tensor);

G_END_DECLS
