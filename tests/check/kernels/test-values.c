/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* From samples to the elements of each type. */
#include <math.h>
#include <string.h>

#include "tests/check/reference.h"

enum {
    LARGEST_HALF = 0x7bff
};

static uint32_t to_half(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return gpp_half_from_float_bits(bits);
}

/* Rounding only changes at the midpoints, so every float16 and both sides of each is all of it. */
static void test_half_rounds_to_nearest_even(void)
{
    for (uint32_t half = 0; half <= LARGEST_HALF; half++) {
        const float value = (float)ref_half_to_double(half);
        g_assert_cmphex(to_half(value), ==, half);
        g_assert_cmphex(to_half(-value), ==, half | 0x8000);
        if (half == LARGEST_HALF)
            break;
        const float midpoint = (value + (float)ref_half_to_double(half + 1)) / 2;
        g_assert_cmphex(to_half(nextafterf(midpoint, 0)), ==, half);
        g_assert_cmphex(to_half(midpoint), ==, half + half % 2);
        g_assert_cmphex(to_half(nextafterf(midpoint, INFINITY)), ==, half + 1);
    }
    for (int exponent = -149; exponent <= -25; exponent++)
        g_assert_cmphex(to_half(ldexpf(1, exponent)), ==, 0);
}

static void test_bfloat_rounds_to_nearest_even(void)
{
    for (uint32_t upper = 0; upper < 0x7f7f; upper++) {
        const uint32_t midpoint = upper << 16 | 0x8000;
        g_assert_cmphex(gpp_bfloat_from_float_bits(midpoint - 1), ==, upper);
        g_assert_cmphex(gpp_bfloat_from_float_bits(midpoint), ==, upper + upper % 2);
        g_assert_cmphex(gpp_bfloat_from_float_bits((midpoint + 1) | 1u << 31), ==, upper + 0x8001);
    }
}

static GppEncoding planned(const GppValues *values)
{
    g_autoptr(GError) error = NULL;
    GppEncoding encoding;
    gpp_plan_encoding(values, &encoding, &error);
    g_assert_no_error(error);
    return encoding;
}

static double number_in(const GppValues *values, uint32_t bits)
{
    const RefOutput output = ref_tensor(1, 1, false, values);
    return ref_read(&output, &(uint32_t){GUINT32_TO_LE(bits)}, 0, 0, 0, 0);
}

static double random_factor(double decades)
{
    return pow(10, g_test_rand_double_range(-decades, decades)) * (g_test_rand_bit() ? 1 : -1);
}

/* Steps from a millionth of a level to a million levels, in and out of the type's range. */
static GppValues random_quantization(void)
{
    GppValues v =
        gpp_values_default(GPP_ORDER_GRAY, g_test_rand_bit() ? GPP_TYPE_UINT8 : GPP_TYPE_INT8);
    v.scale[0] = random_factor(4);
    v.std[0] = random_factor(4);
    v.mean[0] =
        v.scale[0] * (g_test_rand_bit() ? g_test_rand_double_range(0, 255) : random_factor(6));
    v.quant_scale[0] = v.scale[0] / v.std[0] * random_factor(g_test_rand_bit() ? 3 : 6);
    v.zero_point += g_test_rand_int_range(-20, 276);
    return v;
}

static double quantized(const GppValues *v, double level)
{
    const double lowest = v->type == GPP_TYPE_INT8 ? -128 : 0;
    const double out = (level * v->scale[0] - v->mean[0]) / v->std[0];
    const double steps = floor(out / v->quant_scale[0] + v->zero_point + 0.5);
    return CLAMP(steps, lowest, lowest + 255);
}

/* Each element is what the formula gives for a level close to its sample. */
static void test_quantizer_follows_the_formula(void)
{
    for (int run = 0; run < (g_test_slow() ? 30000 : 1000); run++) {
        const GppValues values = random_quantization();
        const GppEncoding encoding = planned(&values);
        const double step = fabs(values.quant_scale[0] * values.std[0] / values.scale[0]);
        const double slack = 0.02 + MIN(step, 255) / 1000;
        for (int32_t sample = 0; sample <= GPP_WHITE; sample += 3) {
            const double got = number_in(&values, gpp_encode(&encoding, 0, sample));
            const double a = quantized(&values, sample / 64.0 - slack);
            const double b = quantized(&values, sample / 64.0 + slack);
            if (got < MIN(a, b) || got > MAX(a, b))
                g_error("Level %g gave %g, not %g to %g, with steps of %g levels", sample / 64.0,
                        got, a, b, step);
        }
    }
}

static void test_default_integers_are_pixels_rounded_half_up(void)
{
    for (GppType type = GPP_TYPE_UINT8; type <= GPP_TYPE_INT8; type++) {
        const GppValues values = gpp_values_default(GPP_ORDER_GRAY, type);
        const GppEncoding encoding = planned(&values);
        for (int32_t sample = 0; sample <= GPP_WHITE; sample++)
            g_assert_cmpfloat(number_in(&values, gpp_encode(&encoding, 0, sample)), ==,
                              floor(sample / 64.0 + 0.5) + values.zero_point);
    }
}

static void test_black_and_white_are_exact(void)
{
    for (GppType type = GPP_TYPE_FLOAT32; type <= GPP_TYPE_FLOAT16; type++) {
        GppValues values = gpp_values_default(GPP_ORDER_GRAY, type);
        GppEncoding encoding = planned(&values);
        g_assert_cmphex(gpp_encode(&encoding, 0, 0), ==, 0);
        g_assert_cmpfloat(number_in(&values, gpp_encode(&encoding, 0, GPP_WHITE)), ==, 1);

        values.mean[0] = values.std[0] = 0.5;
        encoding = planned(&values);
        g_assert_cmpfloat(number_in(&values, gpp_encode(&encoding, 0, 0)), ==, -1);
        g_assert_cmpfloat(number_in(&values, gpp_encode(&encoding, 0, GPP_WHITE)), ==, 1);
    }
}

static void test_mean_padding_is_zero(void)
{
    for (int type = 0; type < GPP_N_TYPES; type++) {
        GppValues values = gpp_values_default(GPP_ORDER_BGR, type);
        values.pad_with_mean = true;
        values.zero_point = 37;
        for (int c = 0; c < 3; c++)
            values.mean[c] = 0.123 * (c + 1);
        const GppEncoding encoding = planned(&values);
        for (int c = 0; c < 3; c++)
            g_assert_cmpfloat(number_in(&values, encoding.padding[c]), ==,
                              gpp_type_is_integer(type) ? values.zero_point : 0);
    }
}

static void test_values_out_of_range_are_refused(void)
{
    static const struct {
        GppType type;
        double scale, mean, std, quant_scale;
    } refused[] = {
        {GPP_TYPE_FLOAT32, 0, 0, 1},    {GPP_TYPE_FLOAT32, 1, 0, 0},
        {GPP_TYPE_FLOAT32, NAN, 0, 1},  {GPP_TYPE_FLOAT32, 1, NAN, 1},
        {GPP_TYPE_FLOAT32, 1, 0, NAN},  {GPP_TYPE_FLOAT32, 1, INFINITY, 1},
        {GPP_TYPE_FLOAT32, 1e38, 0, 1}, {GPP_TYPE_FLOAT32, 1e-40, 0, 1},
        {GPP_TYPE_FLOAT16, 257, 0, 1},  {GPP_TYPE_FLOAT16, 1, 70000, 1},
        {GPP_TYPE_UINT8, 1, 0, 1, 0},   {GPP_TYPE_INT8, 1, 0, 1, NAN},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(refused); i++) {
        GppValues values = gpp_values_default(GPP_ORDER_RGB, refused[i].type);
        const size_t c = i % 3;
        values.scale[c] = refused[i].scale;
        values.mean[c] = refused[i].mean;
        values.std[c] = refused[i].std;
        values.quant_scale[c] = refused[i].quant_scale;

        g_autoptr(GError) error = NULL;
        g_assert_false(gpp_plan_encoding(&values, &(GppEncoding){0}, &error));
        g_assert_error(error, GPP_ERROR, GPP_ERROR_SETTINGS);
        g_assert_nonnull(strstr(error->message, "scale="));
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/values/half-rounds-to-nearest-even", test_half_rounds_to_nearest_even);
    g_test_add_func("/values/default-integers-are-pixels",
                    test_default_integers_are_pixels_rounded_half_up);
    g_test_add_func("/values/black-and-white-are-exact", test_black_and_white_are_exact);
    g_test_add_func("/values/mean-padding-is-zero", test_mean_padding_is_zero);
    g_test_add_func("/values/out-of-range-is-refused", test_values_out_of_range_are_refused);
    g_test_add_func("/values/quantizer-follows-the-formula", test_quantizer_follows_the_formula);
    g_test_add_func("/values/bfloat16", test_bfloat_rounds_to_nearest_even);
    return g_test_run();
}
