/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "lib/settings/config/values.h"

#include <math.h>

/* A range such as 0..1 or -1..1 is in the model's real units, and has yet to be quantised. */
#define FEWEST_INTEGER_LEVELS 16

void gpp_read_statistics(const GppSection *keys, const char *mean_key, const char *std_key,
                         GppValues *values)
{
    const int n_channels = gpp_order_channels(values->order);
    gpp_section_channels(keys, mean_key, n_channels, values->mean);
    gpp_section_channels(keys, std_key, n_channels, values->std);
    for (int c = 0; c < 3; c++)
        if (values->std[c] < 1e-9)
            gpp_section_refuse(keys, std_key, "a standard deviation must be above 0");
}

static bool in_integer_units(GppType type, double black, double white)
{
    const double middle = type == GPP_TYPE_INT8 ? -0.5 : 127.5;
    return gpp_type_bytes(type) == 1 && fabs(white - black) >= FEWEST_INTEGER_LEVELS &&
           fabs(black - middle) <= 128 && fabs(white - middle) <= 128;
}

void gpp_set_linear_values(GppModelInput *input, const double gain[3], const double bias[3])
{
    GppValues *values = &input->values;
    bool stored_as_is = true;
    for (int c = 0; c < 3; c++) {
        values->scale[c] = gain[c];
        values->mean[c] = 0 - bias[c]; /* never -0 */
        values->std[c] = 1;
        stored_as_is &= in_integer_units(values->type, bias[c], 255 * gain[c] + bias[c]);
    }
    if (stored_as_is) {
        gpp_fill_channels(values->quant_scale, 1);
        values->zero_point = 0;
        input->has_quant_scale = input->has_zero_point = input->quantization_is_implied = true;
    }
}
