/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reading a buffer back, and the tolerances. */
#include "tests/check/reference.h"

#include <math.h>
#include <string.h>

#define WORST_ALLOWED 0.5
#define MEAN_ALLOWED 0.1

enum {
    /* Fewer elements than this make no average. */
    LEAST_FOR_MEAN = 256
};

RefOutput ref_tensor(int width, int height, bool interleaved, const GppValues *values)
{
    const size_t element = gpp_type_bytes(values->type);
    const size_t channels = gpp_order_channels(values->order);
    RefOutput output = {width, height, *values};
    output.pixel_stride = interleaved ? element * channels : element;
    output.row_stride = output.pixel_stride * width;
    output.slot_stride = element * channels * width * height;
    for (size_t c = 0; c < channels; c++)
        output.offset[c] = c * (interleaved ? element : output.row_stride * height);
    return output;
}

RefOutput ref_patches(int width, int height, int size, int merge, int frames, int clip_length,
                      const GppValues *values)
{
    const size_t element = gpp_type_bytes(values->type);
    const size_t channels = gpp_order_channels(values->order);
    const size_t layers = (clip_length + frames - 1) / frames;
    RefOutput output = {width,
                        height,
                        *values,
                        .pixel_stride = element,
                        .patch_size = size,
                        .patch_merge = merge,
                        .patch_frames = frames};
    output.row_stride = channels * frames * size * size * element;
    output.slot_stride = layers * (width / size) * (height / size) * output.row_stride;
    for (size_t c = 0; c < channels; c++)
        output.offset[c] = c * output.row_stride / channels;
    return output;
}

size_t ref_locate(const RefOutput *output, int slot, int channel, int x, int y)
{
    const size_t start = output->offset[channel] + slot * output->slot_stride;
    if (output->chroma_step && channel)
        return start + y / 2 * output->chroma_stride + x / 2 * output->chroma_step;
    if (!output->patch_size)
        return start + y * output->row_stride + x * output->pixel_stride;

    const int size = output->patch_size, merge = output->patch_merge, side = size * merge;
    const size_t block = y / side * (output->width / side) + x / side;
    const size_t row = (block * merge + y % side / size) * merge + x % side / size;
    return start + row * output->row_stride + (y % size * size + x % size) * output->pixel_stride;
}

double ref_half_to_double(uint16_t bits)
{
    const int exponent = bits >> 10 & 31, fraction = bits & 1023;
    const double size = exponent == 31 ? (fraction ? NAN : INFINITY)
                        : exponent     ? ldexp(1024 + fraction, exponent - 25)
                                       : ldexp(fraction, -24);
    return bits & 0x8000 ? -size : size;
}

double ref_read(const RefOutput *output, const void *buffer, int slot, int channel, int x, int y)
{
    const uint8_t *element = (const uint8_t *)buffer + ref_locate(output, slot, channel, x, y);
    float single;
    uint16_t half;
    switch (output->values.type) {
    case GPP_TYPE_FLOAT32:
        memcpy(&single, element, sizeof single);
        return single;
    case GPP_TYPE_FLOAT16:
        memcpy(&half, element, sizeof half);
        return ref_half_to_double(half);
    case GPP_TYPE_BFLOAT16:
        memcpy(&half, element, sizeof half);
        memcpy(&single, &(uint32_t){(uint32_t)half << 16}, sizeof single);
        return single;
    case GPP_TYPE_INT8:
        return (int8_t)*element;
    default:
        return *element;
    }
}

static bool is_integer(const GppValues *values)
{
    return values->type == GPP_TYPE_UINT8 || values->type == GPP_TYPE_INT8;
}

double ref_to_level(const GppValues *values, int channel, double stored)
{
    if (is_integer(values))
        stored = (stored - values->zero_point) * values->quant_scale[channel];
    return (stored * values->std[channel] + values->mean[channel]) / values->scale[channel];
}

/* The number that stands for a level, saturated but not rounded. */
static double from_level(const GppValues *values, int c, double level)
{
    const double out = (level * values->scale[c] - values->mean[c]) / values->std[c];
    if (!is_integer(values))
        return out;
    const double lowest = values->type == GPP_TYPE_INT8 ? -128 : 0;
    const double steps = out / values->quant_scale[c] + values->zero_point;
    return CLAMP(steps, lowest, lowest + 255);
}

/* Half the gap between the numbers that the type can hold near `stored`. */
static double rounding_allowance(const GppValues *values, double stored)
{
    if (values->type == GPP_TYPE_FLOAT16)
        return ldexp(1, MAX(ilogb(stored), -14) - 11);
    if (values->type == GPP_TYPE_BFLOAT16)
        return ldexp(1, MAX(ilogb(stored), -126) - 8);
    return is_integer(values) ? 0.5 : 0;
}

typedef struct Worst {
    double error, stored, ideal;
    int x, y, channel;
} Worst;

/* Returns the sum of the errors. */
static double measure_channel(const RefOutput *output, const double *levels, const double *slack,
                              const void *buffer, int index, int c, Worst *worst)
{
    const GppValues *values = &output->values;
    const size_t channels = gpp_order_channels(values->order);
    const double levels_per_unit = fabs(ref_to_level(values, c, 1) - ref_to_level(values, c, 0));
    double sum = 0;

    for (int y = 0; y < output->height; y++) {
        for (int x = 0; x < output->width; x++) {
            const size_t i = ((size_t)y * output->width + x) * channels + c;
            const double ideal = from_level(values, c, levels[i]);
            const double stored = ref_read(output, buffer, index, c, x, y);
            const double excess = isfinite(stored)
                                      ? fabs(stored - ideal) - rounding_allowance(values, stored)
                                      : INFINITY;
            const double error = fmax(excess * levels_per_unit - slack[i], 0);
            sum += error;
            if (error > worst->error)
                *worst = (Worst){error, stored, ideal, x, y, c};
        }
    }
    return sum;
}

char *ref_compare(const RefSlot *slot, const RefOutput *output, const void *buffer, int index,
                  RefDistance *distance)
{
    g_autofree double *slack = NULL;
    g_autofree double *levels = ref_levels(slot, output, &slack);
    const int channels = gpp_order_channels(output->values.order);
    const double n_elements = (double)output->width * output->height * channels;
    Worst worst = {0};
    double mean = 0;
    for (int c = 0; c < channels; c++)
        mean += measure_channel(output, levels, slack, buffer, index, c, &worst) / n_elements;
    if (n_elements < LEAST_FOR_MEAN)
        mean = 0;
    if (distance)
        *distance = (RefDistance){worst.error, mean};

    if (worst.error <= WORST_ALLOWED && mean <= MEAN_ALLOWED)
        return NULL;
    return g_strdup_printf("slot %d is up to %.3f levels from the reference, %.3f on average; "
                           "channel %d at x=%d y=%d is %g and should be %g",
                           index, worst.error, mean, worst.channel, worst.x, worst.y, worst.stored,
                           worst.ideal);
}
