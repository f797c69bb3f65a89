/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Stands in for nvstreammux: batches of NVMM surfaces, with their batch meta. The surfaces are in
 * device memory where there is a GPU, and else in system memory. */
#pragma once

#include <gstnvdsmeta.h>
#include <nvbufsurface.h>

#include "tests/check/picture.h"
#include "tests/cuda-call.h"

/* NULL with no GPU. */
extern CUcontext primary_context;

typedef struct BatchFrame {
    guint source_id;
    const RefPicture *picture; /* NV12 or RGBA */
} BatchFrame;

/* The frame metas are in the order given, and the surfaces in the opposite one. */
GstBuffer *batch_new(const BatchFrame *frames, int n_frames);
NvBufSurface *batch_surface(GstBuffer *batch);
NvDsFrameMeta *batch_frame(GstBuffer *batch, guint source_id);

NvDsObjectMeta *batch_add_object(GstBuffer *batch, guint source_id, NvOSD_RectParams box);

/* What is at a tensor's address now. Like nvinfer, this waits for no stream. */
GstBuffer *read_tensor(const void *data, size_t size);
