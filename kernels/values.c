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

const GppOrderInfo gpp_orders[GPP_N_ORDERS] = {
    [GPP_ORDER_RGB] = {"rgb", 3},           [GPP_ORDER_BGR] = {"bgr", 3},
    [GPP_ORDER_GRAY] = {"gray", 1},         [GPP_ORDER_YUV] = {"yuv", 3},
    [GPP_ORDER_GRADIENT] = {"gradient", 2},
};

const GppTypeInfo gpp_types[GPP_N_TYPES] = {
    [GPP_TYPE_FLOAT32] = {"float32", 4, GPP_KIND_FLOAT},
    [GPP_TYPE_FLOAT16] = {"float16", 2, GPP_KIND_FLOAT},
    [GPP_TYPE_UINT8] = {"uint8", 1, GPP_KIND_UNSIGNED},
    [GPP_TYPE_INT8] = {"int8", 1, GPP_KIND_SIGNED},
    [GPP_TYPE_BFLOAT16] = {"bfloat16", 2, GPP_KIND_BFLOAT},
};

bool gpp_type_from_name(const char *name, GppType *type)
{
    for (int i = 0; i < GPP_N_TYPES; i++) {
        if (!g_strcmp0(name, gpp_types[i].name)) {
            *type = i;
            return true;
        }
    }
    return false;
}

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

static uint32_t float_bits(int32_t sample, GppNormalizer normalizer)
{
    const float value = gpp_normalize(sample, normalizer);
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static uint32_t encode_integer(GppType type, uint32_t unsigned_level)
{
    return type == GPP_TYPE_INT8 ? unsigned_level ^ 0x80 : unsigned_level;
}

uint32_t gpp_encode(const GppEncoding *encoding, int channel, int32_t sample)
{
    const GppNormalizer normalizer = encoding->normalizer[channel];
    switch (encoding->type) {
    case GPP_TYPE_FLOAT32:
        return float_bits(sample, normalizer);
    case GPP_TYPE_FLOAT16:
        return gpp_half_from_float_bits(float_bits(sample, normalizer));
    case GPP_TYPE_BFLOAT16:
        return gpp_bfloat_from_float_bits(float_bits(sample, normalizer));
    case GPP_TYPE_UINT8:
    case GPP_TYPE_INT8:
        return encode_integer(encoding->type, gpp_quantize(sample, encoding->quantizer[channel]));
    }
    g_assert_not_reached();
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

static void plan_pad_color(const GppValues *values, int32_t color[3])
{
    for (int c = 0; c < 3; c++) {
        const int channel = c % gpp_order_channels(values->order);
        const double level = values->pad_with_mean
                                 ? values->mean[channel] / values->scale[channel]
                                 : values->pad_color[values->order == GPP_ORDER_BGR ? 2 - c : c];
        color[c] = (int32_t)lround(fmin(fmax(level, 0), 255) * SAMPLES_PER_LEVEL);
    }
    if (values->pad_with_mean && values->order == GPP_ORDER_YUV) {
        const GppLumaShares shares = gpp_luma_shares[values->yuv_matrix];
        const GppMatrix matrix = gpp_rgb_matrix(shares.red, shares.blue, !values->limited_yuv);
        gpp_yuv_to_color(&matrix, (int32_t[3]){color[0], color[1], color[2]}, color);
    }
}

/* What the pad colour becomes in one of the output's channels. */
static int32_t pad_sample(const GppEncoding *encoding, int c)
{
    int32_t color[3];
    memcpy(color, encoding->pad_color, sizeof color);
    if (encoding->order == GPP_ORDER_YUV)
        gpp_to_yuv(&encoding->to_yuv, color);
    return encoding->order == GPP_ORDER_GRADIENT ? 0
           : encoding->order == GPP_ORDER_GRAY   ? gpp_to_gray(color)
                                                 : color[c];
}

static gboolean plan_channel(const GppValues *values, int c, GppEncoding *encoding, GError **error)
{
    const bool integer = gpp_type_is_integer(values->type);
    const double bias = values->mean[c] / values->scale[c] * SAMPLES_PER_LEVEL;
    const double divisor = values->std[c] * (integer ? values->quant_scale[c] : 1);
    const double gain = values->scale[c] / divisor / SAMPLES_PER_LEVEL;
    const double lowest = values->order == GPP_ORDER_GRADIENT ? -GPP_WHITE / 2.0 : 0;
    const double largest = MAX(fabs(lowest - bias), fabs(GPP_WHITE - bias)) * fabs(gain);
    const double limit = values->type == GPP_TYPE_FLOAT16 ? FLOAT16_MAX : LARGEST_FLOAT;

    /* Written so that NaN fails. */
    if (!(fabs(gain) >= SMALLEST_GAIN && fabs(bias) <= LARGEST_FLOAT && largest <= limit))
        return gpp_fail(error, GPP_ERROR_SETTINGS,
                        "scale=%s, mean=%s and std=%s give values too %s for the dtype%s",
                        GPP_NUMBER(values->scale[c]), GPP_NUMBER(values->mean[c]),
                        GPP_NUMBER(values->std[c]), fabs(gain) < SMALLEST_GAIN ? "small" : "large",
                        integer ? " at this quant-scale" : "");

    const double zero_point = unsigned_zero_point(values);
    if (integer)
        encoding->quantizer[c] = plan_quantizer(bias, gain, zero_point);
    else
        encoding->normalizer[c] = gpp_normalizer(values->scale[c], values->mean[c], values->std[c]);

    const uint32_t encoded = gpp_encode(encoding, c, pad_sample(encoding, c));
    if (!values->pad_with_mean || values->order == GPP_ORDER_GRADIENT)
        encoding->padding[c] = encoded;
    else if (integer)
        encoding->padding[c] = encode_integer(values->type, (uint32_t)CLAMP(zero_point, 0, 255));
    encoding->pad_color_is_exact &= encoding->padding[c] == encoded;
    return TRUE;
}

gboolean gpp_plan_encoding(const GppValues *values, GppEncoding *encoding, GError **error)
{
    *encoding =
        (GppEncoding){.order = values->order, .type = values->type, .pad_color_is_exact = true};
    const GppLumaShares shares = gpp_luma_shares[values->yuv_matrix];
    encoding->to_yuv = gpp_yuv_matrix(shares.red, shares.blue, !values->limited_yuv);
    plan_pad_color(values, encoding->pad_color);
    for (int c = 0; c < gpp_order_channels(values->order); c++)
        if (!plan_channel(values, c, encoding, error))
            return FALSE;
    return TRUE;
}
