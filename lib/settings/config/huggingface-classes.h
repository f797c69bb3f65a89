/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The image processor classes of transformers that can be reproduced, with their defaults. */
#pragma once

#include "lib/settings/model.h"

typedef enum GppHfStep {
    GPP_HF_CROP = 1 << 0,
    GPP_HF_NORMALIZE = 1 << 1,
    GPP_HF_PAD = 1 << 2,
    GPP_HF_FLIP_CHANNELS = 1 << 3,
} GppHfStep;

/* Classes that depart from the plain resize, crop, normalise and pad. */
typedef enum GppHfFamily {
    GPP_HF_PLAIN,
    GPP_HF_CLIP,
    GPP_HF_CONVNEXT,
    GPP_HF_DETR,
    GPP_HF_DPT,
    GPP_HF_EFFICIENTNET,
    GPP_HF_LEVIT,
    GPP_HF_POOLFORMER,
    GPP_HF_RT_DETR,
    GPP_HF_SAM,
} GppHfFamily;

/* One of the forms of `size`. The other fields are 0. */
typedef struct GppHfSize {
    int32_t width, height;
    int32_t shortest_edge, longest_edge;
    int32_t max_width, max_height;
} GppHfSize;

typedef struct GppHfClass {
    const char *name;        /* without "ImageProcessor" */
    const char *model_types; /* that use it, split by spaces */
    GppHfSize size;
    const GppStatistics *statistics;
    GppMethod method;
    unsigned steps;          /* GppHfStep: on by default */
    unsigned optional_steps; /* those that a file may turn on */
    int32_t crop_side, pad_side;
    GppHfFamily family;
    int32_t size_multiple; /* of a size that follows the source's edges */
    bool integer_is_edge;  /* an integer `size` is the shorter side, not a square */
    bool no_antialias;
} GppHfClass;

/* Takes any of a class's names, such as ViTImageProcessorFast or ViTFeatureExtractor. */
const GppHfClass *gpp_hf_class_named(const char *name);
const GppHfClass *gpp_hf_class_of_model(const char *model_type);
