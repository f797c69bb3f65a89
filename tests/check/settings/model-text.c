/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/check/settings/model-text.h"

static void add_channels(GString *text, const char *name, const double channels[3], double usual)
{
    const bool uniform = channels[0] == channels[1] && channels[0] == channels[2];
    if (!uniform)
        g_string_append_printf(text, " %s=%g,%g,%g", name, channels[0], channels[1], channels[2]);
    else if (channels[0] != usual)
        g_string_append_printf(text, " %s=%g", name, channels[0]);
}

static void add_pair(GString *text, const char *name, int32_t first, int32_t second)
{
    if (first || second)
        g_string_append_printf(text, " %s%dx%d", name, first, second);
}

static void add_geometry(GString *text, const GppModelInput *input)
{
    static const char *const fits[] = {"", " letterbox", " crop", " height"};
    static const char *const roundings[] = {"", " half-up", " down", " up"};
    static const char *const anchors[] = {"", " center-even", " top-left"};
    static const char *const methods[] = {" nearest", "", " bicubic", " lanczos", " area"};
    const GppScaling *scaling = &input->scaling;
    const GppSizeRule *rule = &input->size_rule;

    add_pair(text, "", input->width, input->height);
    add_pair(text, "edges=", rule->shortest_edge, rule->longest_edge);
    add_pair(text, rule->kind == GPP_SIZE_NEAR_BOX ? "near=" : "within=", rule->box_width,
             rule->box_height);
    if (rule->multiple)
        g_string_append_printf(text, " multiple=%d", rule->multiple);
    add_pair(text, "pixels=", rule->min_pixels, rule->max_pixels);
    if (scaling->rule.kind != GPP_SIZE_NONE)
        g_string_append(text, " by-rule");
    g_string_append(text, fits[scaling->fit]);
    add_pair(text, "box=", scaling->fit_width, scaling->fit_height);
    g_string_append_printf(text, "%s%s%s%s", roundings[scaling->rounding], anchors[scaling->anchor],
                           methods[scaling->method], scaling->antialias ? " antialias" : "");
}

static void add_values(GString *text, const GppModelInput *input)
{
    static const char *const orders[] = {"", " bgr", " gray"};
    static const char *const types[] = {"", " float16", " uint8", " int8"};
    const GppValues *values = &input->values;

    add_channels(text, "pad", values->pad_color, 0);
    g_string_append_printf(text, "%s%s%s%s", values->pad_with_mean ? " pad=mean" : "",
                           orders[values->order], types[values->type],
                           input->layout == GPP_LAYOUT_NHWC ? " nhwc" : "");
    add_channels(text, "scale", values->scale, 1.0 / 255);
    add_channels(text, "mean", values->mean, 0);
    add_channels(text, "std", values->std, 1);
    if (input->has_quant_scale)
        add_channels(text, "quant-scale", values->quant_scale, 0);
    if (input->has_zero_point)
        g_string_append_printf(text, " zero-point=%d", values->zero_point);
    if (input->batch_size)
        g_string_append_printf(text, " batch=%d", input->batch_size);
}

char *gpp_test_describe_model(const GppModelInput *input)
{
    GString *text = g_string_new(NULL);
    add_geometry(text, input);
    add_values(text, input);
    return g_strchug(g_string_free(text, FALSE));
}
