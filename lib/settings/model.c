/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "lib/settings/model.h"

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
    input->scaling.fit_width = scale_box(input->scaling.fit_width, input->width, width);
    input->scaling.fit_height = scale_box(input->scaling.fit_height, input->height, height);
    input->width = width;
    input->height = height;
}

/* The order of operations here and below is that of transformers, whose roundings it repeats. */
static GppExtent size_by_edges(const GppModelInput *input, GppExtent source)
{
    const double shorter = MIN(source.width, source.height),
                 longer = MAX(source.width, source.height);
    if (!input->shortest_edge) {
        const double ratio = input->longest_edge ? input->longest_edge / longer : 1;
        return (GppExtent){floor(source.width * ratio + 0.5), floor(source.height * ratio + 0.5)};
    }

    double exact = input->shortest_edge;
    if (input->longest_edge && longer / shorter * exact > input->longest_edge)
        exact = input->longest_edge * shorter / longer;
    const double new_shorter = nearbyint(exact);
    const bool upright = source.width < source.height;
    /* A shorter side that is already right leaves the picture alone; YOLOS rescales an upright one.
     */
    const bool kept = new_shorter == shorter && !(upright && input->size_rule.multiple);
    const double new_longer = floor(kept ? longer : exact * longer / shorter);
    return upright ? (GppExtent){new_shorter, new_longer} : (GppExtent){new_longer, new_shorter};
}

static GppExtent size_by_box(const GppSizeRule *rule, GppExtent source)
{
    const double across = rule->box_width / source.width, down = rule->box_height / source.height;
    double ratio = MIN(across, down);
    if (rule->kind == GPP_SIZE_NEAR_BOX)
        ratio = fabs(1 - across) < fabs(1 - down) ? across : down;
    return (GppExtent){source.width * ratio, source.height * ratio};
}

static double round_side(const GppSizeRule *rule, double side)
{
    const double multiple = MAX(rule->multiple, 1), count = side / multiple;
    return MAX(rule->kind == GPP_SIZE_NEAR_BOX ? nearbyint(count) : floor(count), 1) * multiple;
}

GppExtent gpp_model_input_natural_size(const GppModelInput *input, GppExtent source)
{
    const GppSizeRule *rule = &input->size_rule;
    const GppExtent size =
        rule->kind == GPP_SIZE_EDGES ? size_by_edges(input, source) : size_by_box(rule, source);
    return (GppExtent){round_side(rule, size.width), round_side(rule, size.height)};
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
