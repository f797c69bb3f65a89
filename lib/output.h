/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How gpupostproc makes the GstGpuPreprocOutputs of decoder=raw, and puts them on a frame. */
#pragma once

#include "lib/gpupreproc.h"
#include "lib/meta.h"

/* One slot's share of one of a model's outputs. */
typedef struct GppRawOutput {
    const char *name;
    const char *dtype; /* static */
    int rank;
    const size_t *shape;
    GBytes *data;

    /* What GstTensorMeta says, for GStreamer's own decoders. */
    const char *stock_id;
    GBytes *stock_data;
    bool is_column_major;
} GppRawOutput;

GstGpuPreprocOutput *gpp_raw_output_new(const GppRawOutput *raw, const GppGeometry *geometry,
                                        const GppSlotInfo *slot);
/* After those that the frame has. */
void gpp_raw_output_attach(GstBuffer *frame, GstGpuPreprocOutput *output);

/* In slot.c. */
GstGpuPreprocSlot *gpp_slot_new(const GppGeometry *geometry, const GppSlotInfo *info);
