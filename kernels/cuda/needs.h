/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A job's frames, and what its slots read of those in host memory. */
#pragma once

#include "kernels/cuda/memory.h"
#include "kernels/cuda/params.h"

/* Each frame once. */
typedef struct GppCudaSources {
    int n_frames;
    const GppFrame *frames[GPP_MAX_SLOTS];
    GppCudaFrame described[GPP_MAX_SLOTS];
    int16_t frame_of_slot[GPP_MAX_SLOTS]; /* 0 for padding */
} GppCudaSources;

typedef struct GppPlaneNeeds {
    const GppPlane *plane;
    GppCudaPlane *described;
    int32_t first_byte, end_byte, first_row, end_row;
    size_t bytes_read; /* by all slots, so some count more than once */
    int32_t n_rows;
    uint16_t *rows; /* for each row of the plane: not 0 if it is read */
} GppPlaneNeeds;

/* Begins zeroed. */
typedef struct GppCudaNeeds {
    GppPlaneNeeds *planes;
    int n_planes;
    GppHostScratch plane_storage, row_storage;
} GppCudaNeeds;

/* For the planes that have `data` and lie in `space`. */
gboolean gpp_cuda_needs_gather(GppCudaNeeds *needs, const GppJob *job, GppCudaSources *sources,
                               GppSpace space, GError **error);
void gpp_cuda_needs_clear(GppCudaNeeds *needs);
