/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/decode/array.h"

#include <stdint.h>
#include <string.h>

#define MAX_BYTES ((guint64)2 << 30)

static const struct {
    const char *name;
    size_t bytes;
} scalars[] = {
    [GPP_SCALAR_FLOAT32] = {"float32", 4},   [GPP_SCALAR_FLOAT16] = {"float16", 2},
    [GPP_SCALAR_BFLOAT16] = {"bfloat16", 2}, [GPP_SCALAR_FLOAT64] = {"float64", 8},
    [GPP_SCALAR_INT8] = {"int8", 1},         [GPP_SCALAR_UINT8] = {"uint8", 1},
    [GPP_SCALAR_INT16] = {"int16", 2},       [GPP_SCALAR_UINT16] = {"uint16", 2},
    [GPP_SCALAR_INT32] = {"int32", 4},       [GPP_SCALAR_UINT32] = {"uint32", 4},
    [GPP_SCALAR_INT64] = {"int64", 8},       [GPP_SCALAR_UINT64] = {"uint64", 8},
};

const char *gpp_scalar_name(GppScalar type)
{
    return scalars[type].name;
}

size_t gpp_scalar_bytes(GppScalar type)
{
    return scalars[type].bytes;
}

static bool parse_type(const char *name, GppScalar *type)
{
    for (*type = 0; *type < G_N_ELEMENTS(scalars); (*type)++)
        if (g_str_equal(name, scalars[*type].name))
            return true;
    return false;
}

static bool parse_shape(const char *text, GppArray *output)
{
    g_auto(GStrv) sizes = g_strsplit(text, ":", GPP_ARRAY_MAX_RANK);
    guint64 bytes = gpp_scalar_bytes(output->type);
    output->rank = (int)g_strv_length(sizes);
    for (int i = 0; i < output->rank; i++) {
        guint64 size;
        if (!g_ascii_string_to_unsigned(g_strstrip(sizes[i]), 10, 0, MAX_BYTES, &size, NULL))
            return false;
        bytes *= MAX(size, 1);
        if (bytes > MAX_BYTES)
            return false;
        output->shape[output->rank - 1 - i] = size;
    }
    return output->rank > 0;
}

GArray *gpp_arrays_parse(const char *dimensions, const char *types, GError **error)
{
    /* NNStreamer also takes a full stop between tensors, since a comma needs quotes in caps. */
    g_auto(GStrv) shapes = g_strsplit_set(dimensions, ",.", -1);
    g_auto(GStrv) names = g_strsplit_set(types, ",.", -1);
    g_autoptr(GArray) outputs = g_array_new(FALSE, FALSE, sizeof(GppArray));
    bool valid = shapes[0] && g_strv_length(shapes) == g_strv_length(names);
    for (guint i = 0; valid && shapes[i]; i++) {
        GppArray output = {.name = ""};
        valid = parse_type(g_strstrip(names[i]), &output.type) && parse_shape(shapes[i], &output);
        g_array_append_val(outputs, output);
    }
    if (valid)
        return g_steal_pointer(&outputs);
    g_set_error(error, GPP_ERROR, GPP_ERROR_NEGOTIATION,
                "dimensions=\"%s\", types=\"%s\": give each output a shape such as 8400:84:1 and a "
                "type such as float32, within 16 axes and 2 GiB",
                dimensions, types);
    return NULL;
}

char *gpp_arrays_describe(const GppArray *outputs, int n_outputs)
{
    GString *text = g_string_new(NULL);
    for (int i = 0; i < n_outputs; i++) {
        const GppArray *output = &outputs[i];
        g_string_append_printf(text, "%s%s%s%s[", i ? ", " : "", output->name,
                               *output->name ? " " : "", gpp_scalar_name(output->type));
        for (int axis = 0; axis < output->rank; axis++)
            g_string_append_printf(text, "%s%zu", axis ? "," : "", output->shape[axis]);
        g_string_append_c(text, ']');
    }
    return g_string_free(text, FALSE);
}

size_t gpp_array_count(const GppArray *output)
{
    size_t count = 1;
    for (int axis = 0; axis < output->rank; axis++)
        count *= output->shape[axis];
    return count;
}

size_t gpp_array_bytes(const GppArray *output)
{
    return gpp_array_count(output) * gpp_scalar_bytes(output->type);
}

bool gpp_array_slot(const GppArray *output, int batch_size, int slot, GppArray *share)
{
    int axis = 0;
    while (batch_size > 1 && axis < output->rank && output->shape[axis] == 1)
        axis++;
    *share = *output;
    if (axis == output->rank || output->shape[axis] != (size_t)batch_size)
        return batch_size == 1;

    share->rank -= axis + 1;
    memcpy(share->shape, output->shape + axis + 1, share->rank * sizeof *share->shape);
    if (output->data)
        share->data = (const char *)output->data + slot * gpp_array_bytes(share);
    return true;
}

bool gpp_array_as_table(const GppArray *output, size_t *rows, size_t *columns)
{
    for (int axis = 0; axis < output->rank - 2; axis++)
        if (output->shape[axis] != 1)
            return false;
    *rows = output->rank > 1 ? output->shape[output->rank - 2] : 1;
    *columns = output->rank > 0 ? output->shape[output->rank - 1] : 1;
    return true;
}

bool gpp_array_is_vector(const GppArray *output)
{
    int n_long_axes = 0;
    for (int axis = 0; axis < output->rank; axis++)
        n_long_axes += output->shape[axis] != 1;
    return n_long_axes <= 1;
}

static inline float float_from_bits(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Has no branch, so that loops over it are vectorized. Most of a detector's scores are subnormal
 * in float16. They are found by a subtraction, since a subnormal factor makes a CPU very slow. */
static inline float float_from_half(uint16_t half)
{
    const uint32_t exponent = half & 0x7c00, rebias = (127 - 15) << 23;
    const uint32_t subnormal = -(uint32_t)(exponent == 0),
                   special = -(uint32_t)(exponent == 0x7c00);
    const uint32_t sign = (uint32_t)(half & 0x8000) << 16;
    const uint32_t bits =
        ((uint32_t)(half & 0x7fff) << 13) + rebias + (special & rebias) + (subnormal & 1 << 23);
    return float_from_bits(sign | bits) -
           float_from_bits(subnormal & (sign | (rebias + (1 << 23))));
}

static inline float float_from_bfloat(uint16_t bfloat)
{
    return float_from_bits((uint32_t)bfloat << 16);
}

/* The data need not be aligned. */
#define CONVERT(Type, to_float)                                       \
    for (size_t i = 0; i < count; i++) {                              \
        Type value;                                                   \
        memcpy(&value, data + i * step * sizeof value, sizeof value); \
        scratch[i] = to_float(value);                                 \
    }                                                                 \
    break

/* Inlined, so that a step of 1 gets loops of its own. */
static inline __attribute__((always_inline)) void convert(const GppArray *output, size_t first,
                                                          size_t step, size_t count, float *scratch)
{
    const char *data = (const char *)output->data + first * gpp_scalar_bytes(output->type);
    switch (output->type) {
    case GPP_SCALAR_FLOAT32:
        CONVERT(float, (float));
    case GPP_SCALAR_FLOAT16:
        CONVERT(uint16_t, float_from_half);
    case GPP_SCALAR_BFLOAT16:
        CONVERT(uint16_t, float_from_bfloat);
    case GPP_SCALAR_FLOAT64:
        CONVERT(double, (float));
    case GPP_SCALAR_INT8:
        CONVERT(int8_t, (float));
    case GPP_SCALAR_UINT8:
        CONVERT(uint8_t, (float));
    case GPP_SCALAR_INT16:
        CONVERT(int16_t, (float));
    case GPP_SCALAR_UINT16:
        CONVERT(uint16_t, (float));
    case GPP_SCALAR_INT32:
        CONVERT(int32_t, (float));
    case GPP_SCALAR_UINT32:
        CONVERT(uint32_t, (float));
    case GPP_SCALAR_INT64:
        CONVERT(int64_t, (float));
    case GPP_SCALAR_UINT64:
        CONVERT(uint64_t, (float));
    }
}

const float *gpp_array_read(const GppArray *output, size_t first, size_t count, float *scratch)
{
    if (output->type == GPP_SCALAR_FLOAT32 && (uintptr_t)output->data % sizeof(float) == 0)
        return (const float *)output->data + first;
    convert(output, first, 1, count, scratch);
    return scratch;
}

void gpp_array_gather(const GppArray *output, size_t first, size_t step, size_t count,
                      float *numbers)
{
    convert(output, first, step, count, numbers);
}

float gpp_array_at(const GppArray *output, size_t index)
{
    float scratch = 0;
    return *gpp_array_read(output, index, 1, &scratch);
}
