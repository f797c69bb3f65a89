/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "kernels/values.h"

#include <math.h>
#include <string.h>

#define SAMPLES_PER_LEVEL ((double)(1 << GPP_SAMPLE_BITS))
#define FLOAT16_MAX 65504.0

/* Within these bounds no float32 step gives a subnormal, which some GPUs flush to zero. */
#define SMALLEST_GAIN 0x1p-100
#define LARGEST_FLOAT 0x1p100

enum {
    MAX_QUANTIZER_SHIFT = 22
};

GppValues gpp_values_default(GppChannelOrder order, GppType type)
{
    GppValues values = {.order = order, .type = type};
    values.zero_point = type == GPP_TYPE_INT8 ? -128 : 0;
    for (int c = 0; c < 3; c++) {
        values.scale[c] = values.quant_scale[c] = 1.0 / 255;
        values.std[c] = 1;
    }
    return values;
}

static uint32_t encode_float(GppType type, float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return type == GPP_TYPE_FLOAT16 ? gpp_half_from_float_bits(bits) : bits;
}

static uint32_t encode_integer(GppType type, uint32_t unsigned_level)
{
    return type == GPP_TYPE_INT8 ? unsigned_level ^ 0x80 : unsigned_level;
}

uint32_t gpp_encode(const GppEncoding *encoding, int channel, int32_t sample)
{
    if (gpp_type_bytes(encoding->type) == 1)
        return encode_integer(encoding->type, gpp_quantize(sample, encoding->quantizer[channel]));
    return encode_float(encoding->type, gpp_normalize(sample, encoding->normalizer[channel]));
}

/* The unsigned level that stands for 0. */
static double unsigned_zero_point(const GppValues *values)
{
    return values->zero_point + (values->type == GPP_TYPE_INT8 ? 128.0 : 0.0);
}

/* level = (sample - bias) * slope + zero_point */
static GppQuantizer plan_quantizer(double bias, double slope, double zero_point)
{
    /* The first and last steps that samples cross. */
    const double black = zero_point + 0.5 - bias * slope, white = black + GPP_WHITE * slope;
    const double first = MAX(ceil(MIN(black, white)), 1), last = MIN(floor(MAX(black, white)), 255);
    if (first > last)
        return (GppQuantizer){.offset = (int32_t)CLAMP(black, 0, 255)};

    int32_t shift = MAX_QUANTIZER_SHIFT;
    while (shift > 0 && fabs(ldexp(slope, shift)) > INT16_MAX)
        shift--;
    const double multiplier = CLAMP(round(ldexp(slope, shift)), -INT16_MAX, INT16_MAX);

    /* The rounded line meets the true one midway between those steps. */
    const double level = (first + last) / 2, sample = CLAMP((level - black) / slope, 0, GPP_WHITE);
    const double offset = round(ldexp(level, shift) - sample * multiplier);
    return (GppQuantizer){(int32_t)multiplier, (int32_t)offset, shift};
}

static int32_t pad_sample(const GppValues *values, int channel)
{
    int32_t rgb[3];
    for (int c = 0; c < 3; c++)
        rgb[c] = gpp_clamp_color((int32_t)lround(values->pad_color[c] * SAMPLES_PER_LEVEL));
    if (values->order == GPP_ORDER_GRAY)
        return gpp_to_gray(rgb);
    return rgb[values->order == GPP_ORDER_BGR ? 2 - channel : channel];
}

static gboolean plan_channel(const GppValues *values, int c, GppEncoding *encoding, GError **error)
{
    const bool integer = gpp_type_bytes(values->type) == 1;
    const double bias = values->mean[c] / values->scale[c] * SAMPLES_PER_LEVEL;
    const double divisor = values->std[c] * (integer ? values->quant_scale[c] : 1);
    const double gain = values->scale[c] / divisor / SAMPLES_PER_LEVEL;
    const double largest = MAX(fabs(bias), fabs(GPP_WHITE - bias)) * fabs(gain);
    const double limit = values->type == GPP_TYPE_FLOAT16 ? FLOAT16_MAX : LARGEST_FLOAT;

    /* Written so that NaN fails. */
    if (!(fabs(gain) >= SMALLEST_GAIN && fabs(bias) <= LARGEST_FLOAT && largest <= limit))
        return gpp_fail(error, GPP_ERROR_SETTINGS,
                        "scale=%g, mean=%g and std=%g give values too %s for the dtype%s",
                        values->scale[c], values->mean[c], values->std[c],
                        fabs(gain) < SMALLEST_GAIN ? "small" : "large",
                        integer ? " at this quant-scale" : "");

    const double zero_point = unsigned_zero_point(values);
    if (integer)
        encoding->quantizer[c] = plan_quantizer(bias, gain, zero_point);
    else
        encoding->normalizer[c] = gpp_normalizer(values->scale[c], values->mean[c], values->std[c]);

    if (!values->pad_with_mean)
        encoding->padding[c] = gpp_encode(encoding, c, pad_sample(values, c));
    else if (integer)
        encoding->padding[c] = encode_integer(values->type, (uint32_t)CLAMP(zero_point, 0, 255));
    return TRUE;
}

gboolean gpp_plan_encoding(const GppValues *values, GppEncoding *encoding, GError **error)
{
    *encoding = (GppEncoding){.order = values->order, .type = values->type};
    for (int c = 0; c < gpp_order_channels(values->order); c++)
        if (!plan_channel(values, c, encoding, error))
            return FALSE;
    return TRUE;
}
