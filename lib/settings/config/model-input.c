/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "lib/settings/config/model-input.h"

#include <math.h>
#include <string.h>

/* A range such as 0..1 or -1..1 is in the model's real units, and has yet to be quantised. */
#define FEWEST_INTEGER_LEVELS 16

const GppStatistics gpp_statistics_imagenet = {{0.485, 0.456, 0.406}, {0.229, 0.224, 0.225}};
const GppStatistics gpp_statistics_clip = {{0.48145466, 0.4578275, 0.40821073},
                                           {0.26862954, 0.26130258, 0.27577711}};
const GppStatistics gpp_statistics_half = {{0.5, 0.5, 0.5}, {0.5, 0.5, 0.5}};

GppModelInput gpp_model_input_default(void)
{
    return (GppModelInput){
        .scaling.method = GPP_METHOD_BILINEAR,
        .values = gpp_values_default(GPP_ORDER_RGB, GPP_TYPE_FLOAT32),
    };
}

static int32_t scale_box(int32_t box, int32_t from, int32_t to)
{
    if (!box || !from)
        return box;
    return (int32_t)CLAMP((int64_t)box * to / from, 1, INT32_MAX);
}

void gpp_model_input_resize(GppModelInput *input, int32_t width, int32_t height)
{
    if (width != input->width || height != input->height)
        input->scaling.rule = (GppSizeRule){0};
    input->scaling.fit_width = scale_box(input->scaling.fit_width, input->width, width);
    input->scaling.fit_height = scale_box(input->scaling.fit_height, input->height, height);
    input->width = width;
    input->height = height;
}

void gpp_model_input_normalize(GppModelInput *input, const GppStatistics *statistics)
{
    memcpy(input->values.mean, statistics->mean, sizeof statistics->mean);
    memcpy(input->values.std, statistics->std, sizeof statistics->std);
}

static bool in_integer_units(GppType type, double black, double white)
{
    const double middle = type == GPP_TYPE_INT8 ? -0.5 : 127.5;
    return gpp_type_is_integer(type) && fabs(white - black) >= FEWEST_INTEGER_LEVELS &&
           fabs(black - middle) <= 128 && fabs(white - middle) <= 128;
}

void gpp_model_input_set_linear(GppModelInput *input, const double gain[3], const double bias[3])
{
    GppValues *values = &input->values;
    bool stored_as_is = true;
    for (int c = 0; c < 3; c++) {
        values->scale[c] = gain[c];
        values->mean[c] = 0 - bias[c]; /* never -0 */
        values->std[c] = 1;
        stored_as_is &= in_integer_units(values->type, bias[c], 255 * gain[c] + bias[c]);
    }
    input->has_scale = true;
    if (stored_as_is) {
        gpp_fill_channels(values->quant_scale, 1);
        values->zero_point = 0;
        input->has_quant_scale = input->has_zero_point = input->quantization_is_implied = true;
    }
}
