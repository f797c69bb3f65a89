/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a model expects of its input. A recipe, a config file, downstream caps and properties each
 * overwrite the fields that they name, in that order. */
#pragma once

#include "kernels/plan.h"

typedef struct GppModelInput {
    int32_t width, height; /* 0: follows the source */
    /* The size with no width and height. With fit=height, its multiple and longest edge shape the
     * width; a letterbox shrinks to its multiple only if the property is set. */
    GppSizeRule size_rule;
    bool rounds_width_down; /* with fit=height, once it passes `width` */
    bool needs_size;        /* a config's letterbox, which must not follow the source */
    bool budget_spans_clip;
    bool aligns_faces;   /* unless `align` or `regions` says otherwise */
    int32_t batch_size;  /* 0: unset */
    int32_t clip_length; /* 0: no clips */
    GppPatches patches;  /* a config's; all 0 for one that gives pictures */
    GppScaling scaling;
    GppLayout layout;
    GppValues values;
    bool has_scale, has_quant_scale, has_zero_point; /* whether anything has set these */
    bool quantization_is_implied; /* by a config's type and values, so it holds only with those */
    bool filter_is_ambiguous;     /* the config names another filter on a Jetson than elsewhere */
} GppModelInput;

GppModelInput gpp_model_input_default(void);

/* Changes the output size, and scales a fit box with it. A rule for the picture holds only with the
 * size that came with it, and gives way to the fit. */
void gpp_model_input_resize(GppModelInput *input, int32_t width, int32_t height);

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
