/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "lib/settings/config/deepstream.h"

#include "lib/settings/config/values.h"

/* NvBufSurfTransform_Inter and NvBufSurfTransform_Compute */
enum {
    FILTER_CUBIC = 2,
    FILTER_VIC_NICEST = 5,
    FILTER_DEFAULT = 6,
    HARDWARE_VIC = 2,
};

static GppMethod read_filter(const GppSection *property, const char *hardware_key)
{
    static const GppMethod methods[] = {GPP_METHOD_NEAREST, GPP_METHOD_BILINEAR, GPP_METHOD_BICUBIC,
                                        GPP_METHOD_AREA, GPP_METHOD_LANCZOS};
    const int filter = gpp_section_integer(property, "scaling-filter", 0, FILTER_DEFAULT, 0);
    const bool on_vic =
        gpp_section_integer(property, hardware_key, 0, HARDWARE_VIC, 0) == HARDWARE_VIC;
    if (filter == FILTER_DEFAULT)
        return GPP_METHOD_NEAREST;
    if (filter == FILTER_VIC_NICEST || (on_vic && filter >= FILTER_CUBIC)) {
        gpp_section_refuse(
            property, "scaling-filter",
            "this is a filter of Jetson's VIC, which cannot be reproduced; use 0 or 1, "
            "or 2 to 4 with %s=1",
            hardware_key);
        return GPP_METHOD_NEAREST;
    }
    return methods[filter];
}

void gpp_read_deepstream_geometry(const GppSection *property, const char *hardware_key,
                                  GppModelInput *input)
{
    const bool centred = gpp_section_flag(property, "symmetric-padding", false);
    input->scaling = (GppScaling){.method = read_filter(property, hardware_key)};
    if (gpp_section_flag(property, "maintain-aspect-ratio", false)) {
        input->scaling.fit = GPP_FIT_LETTERBOX;
        input->scaling.rounding = GPP_ROUNDING_DOWN;
        input->scaling.anchor = centred ? GPP_ANCHOR_CENTER : GPP_ANCHOR_TOP_LEFT;
    }
    gpp_fill_channels(input->values.pad_color, 0);
    input->values.pad_with_mean = false;
    input->layout = gpp_section_integer(property, "network-input-order", 0, 1, 0) ? GPP_LAYOUT_NHWC
                                                                                  : GPP_LAYOUT_NCHW;
}

GppChannelOrder gpp_read_deepstream_order(const GppSection *property, const char *key,
                                          double n_channels)
{
    static const GppChannelOrder orders[] = {GPP_ORDER_RGB, GPP_ORDER_BGR, GPP_ORDER_GRAY};
    const GppChannelOrder order =
        orders[gpp_section_integer(property, key, 0, 2, n_channels == 1 ? 2 : 0)];
    if (n_channels && n_channels != gpp_order_channels(order))
        gpp_section_refuse(property, key,
                           "the input's shape has %g channels, and this format has %d", n_channels,
                           gpp_order_channels(order));
    return order;
}

void gpp_read_deepstream_values(const GppSection *keys, const char *factor_key,
                                GppModelInput *input)
{
    if (gpp_section_active(keys, "mean-file"))
        gpp_section_refuse(keys, "mean-file",
                           "a mean image is not supported; give each channel's mean as offsets");
    double gain[3], bias[3] = {0};
    gpp_fill_channels(gain, gpp_section_number(keys, factor_key, 1e-9, 1e6, 1));
    gpp_section_channels(keys, "offsets", gpp_order_channels(input->values.order), bias);
    for (int c = 0; c < 3; c++)
        bias[c] *= -gain[c];
    gpp_set_linear_values(input, gain, bias);
}
