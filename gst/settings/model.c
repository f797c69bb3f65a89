/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/settings/model.h"

#include <math.h>
#include <string.h>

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
    input->scaling.fit_width = scale_box(input->scaling.fit_width, input->width, width);
    input->scaling.fit_height = scale_box(input->scaling.fit_height, input->height, height);
    input->width = width;
    input->height = height;
}

GppExtent gpp_model_input_natural_size(const GppModelInput *input, GppExtent source)
{
    return (GppExtent){MAX(floor(source.width + 0.5), 1), MAX(floor(source.height + 0.5), 1)};
}

void gpp_model_input_normalize(GppModelInput *input, const GppStatistics *statistics)
{
    memcpy(input->values.mean, statistics->mean, sizeof statistics->mean);
    memcpy(input->values.std, statistics->std, sizeof statistics->std);
}
