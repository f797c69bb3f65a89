/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a model expects of its input. A recipe, a config file, downstream caps and properties each
 * overwrite the fields that they name, in that order. */
#pragma once

#include "kernels/plan.h"

typedef enum GppSizeKind {
    GPP_SIZE_EDGES,      /* by shortest_edge and longest_edge */
    GPP_SIZE_WITHIN_BOX, /* as large as fits in the box */
    GPP_SIZE_NEAR_BOX,   /* one side is the box's: whichever needs the least scaling */
} GppSizeKind;

/* How a size follows the source. Each is the arithmetic of a transformers image processor. */
typedef struct GppSizeRule {
    GppSizeKind kind;
    int32_t box_width, box_height;
    int32_t
        multiple; /* of both sides, or 0: the nearest with GPP_SIZE_NEAR_BOX, else the next below */
} GppSizeRule;

typedef struct GppModelInput {
    int32_t width, height; /* 0: follows the source */
    /* With no width and height, the source is scaled so that its shorter side is `shortest_edge`,
     * or less if the longer would pass `longest_edge`. Either may be 0. */
    int32_t shortest_edge, longest_edge;
    GppSizeRule size_rule;
    int32_t batch_size; /* 0: unset */
    GppScaling scaling;
    GppLayout layout;
    GppValues values;
    bool has_scale, has_quant_scale, has_zero_point; /* whether anything has set these */
    bool quantization_is_implied; /* by a config's type and values, so it holds only with those */
    bool filter_is_ambiguous;     /* the config names another filter on a Jetson than elsewhere */
} GppModelInput;

GppModelInput gpp_model_input_default(void);

/* Changes the output size, and scales a fit box with it. */
void gpp_model_input_resize(GppModelInput *input, int32_t width, int32_t height);

/* The output size for a source, when `input` has neither side. It may pass the limits. */
GppExtent gpp_model_input_natural_size(const GppModelInput *input, GppExtent source);

typedef struct GppStatistics {
    double mean[3], std[3];
} GppStatistics;
extern const GppStatistics gpp_statistics_imagenet, gpp_statistics_clip, gpp_statistics_half;

void gpp_model_input_normalize(GppModelInput *input, const GppStatistics *statistics);

/* out = pixel * gain + bias. Set the type first: for an integer type, a result that is plainly in
 * the integer's own units is stored as it is. */
void gpp_model_input_set_linear(GppModelInput *input, const double gain[3], const double bias[3]);

static inline void gpp_fill_channels(double channels[3], double value)
{
    channels[0] = channels[1] = channels[2] = value;
}
