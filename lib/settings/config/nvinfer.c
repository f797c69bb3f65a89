/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The [property] group of a DeepStream nvinfer file. */
#include "lib/settings/config/deepstream.h"
#include "lib/settings/config/readers.h"

bool gpp_is_nvinfer(const GppSection *root)
{
    /* Other DeepStream elements have a [property] group too. */
    static const char *const own_keys[] = {"net-scale-factor",
                                           "offsets",
                                           "mean-file",
                                           "model-color-format",
                                           "infer-dims",
                                           "input-dims",
                                           "uff-input-dims",
                                           "network-input-order",
                                           "maintain-aspect-ratio",
                                           "scaling-filter",
                                           "gie-unique-id",
                                           "model-engine-file",
                                           "onnx-file",
                                           NULL};
    const GppSection property = gpp_section_group(root, "property");
    return gpp_section_any(&property, own_keys);
}

static bool is_channel_count(double number)
{
    return number == 1 || number == 3;
}

/* The two older keys end with the axis order of a UFF model. */
static const char *dims_key(const GppSection *property)
{
    if (gpp_section_node(property, "infer-dims"))
        return "infer-dims";
    return gpp_section_node(property, "uff-input-dims") ? "uff-input-dims" : "input-dims";
}

static void check_uff_order(const GppSection *property, const char *key, double order)
{
    if (order && !gpp_section_node(property, "network-input-order"))
        gpp_section_refuse(property, key,
                           "a UFF model's axis order does not tell the tensor's; add "
                           "network-input-order=0 for NCHW or 1 for NHWC");
}

/* Returns the number of channels, or 0 if the size is left to the model. */
static double read_dims(const GppSection *property, GppModelInput *input)
{
    const char *key = dims_key(property);
    double dims[4] = {0};
    const int count =
        gpp_section_numbers(property, key, dims, g_str_equal(key, "infer-dims") ? 3 : 4);
    if (!count)
        return 0;
    check_uff_order(property, key, dims[3]);

    /* The order is C;H;W whatever the layout, but people do write H;W;C for NHWC models. */
    const bool channels_last = input->layout == GPP_LAYOUT_NHWC && !is_channel_count(dims[0]);
    const double n_channels = dims[channels_last ? 2 : 0];
    if (count < 3 || !is_channel_count(n_channels))
        gpp_section_refuse(property, key, "expected channels;height;width, with 1 or 3 channels");
    input->height = gpp_section_check_side(property, key, dims[channels_last ? 0 : 1]);
    input->width = gpp_section_check_side(property, key, dims[channels_last ? 1 : 2]);
    return n_channels;
}

void gpp_read_nvinfer(const GppSection *root, GppModelInput *input)
{
    static const char *const handover_keys[] = {"input-tensor-from-meta", "input-tensor-meta"};
    const GppSection property = gpp_section_group(root, "property");
    for (size_t i = 0; i < G_N_ELEMENTS(handover_keys); i++)
        if (gpp_section_flag(&property, handover_keys[i], false))
            gpp_section_refuse(&property, handover_keys[i],
                               "nvinfer does no preprocessing then; give the nvdspreprocess file");
    check_uff_order(&property, "uff-input-order",
                    gpp_section_integer(&property, "uff-input-order", 0, 2, 0));

    gpp_read_deepstream_geometry(&property, "scaling-compute-hw", input);
    const double n_channels = read_dims(&property, input);
    input->values.order = gpp_read_deepstream_order(&property, "model-color-format", n_channels);
    gpp_read_deepstream_values(&property, "net-scale-factor", input);
}
