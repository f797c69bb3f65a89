/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Stands in for nvinfer with input-tensor-meta=1: what it takes from a batch, and how it maps a box
 * back. It runs no model. */
#pragma once

#include <gstnvdsmeta.h>

G_BEGIN_DECLS

typedef struct InferSlot {
    NvDsFrameMeta *frame;
    NvDsObjectMeta *object;
    /* nvinfer keeps these four as unsigned integers. */
    guint offset_x, offset_y, origin_x, origin_y;
    double scale_x, scale_y;
    float width, height; /* of the region, to which it clips boxes */
} InferSlot;

/* The tensors of one meta id, for one input. */
typedef struct InferRun {
    guint meta_id, gpu;
    const void *data;
    guint64 size;
    int shape[4];
    const char *type; /* as the dtype property has it */
    GArray *slots;    /* of InferSlot */
} InferRun;

/* The InferRuns for the model with this gie-unique-id and input, by rising meta id. Like nvinfer,
 * it leaves lists of results on each slot. */
GArray *infer_runs(GstBuffer *batch, guint64 unique_id, const char *input);

NvOSD_RectParams infer_box_to_frame(const InferSlot *slot, NvOSD_RectParams box);

G_END_DECLS
