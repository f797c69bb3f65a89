/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A model is a protocol buffer, and the field numbers here are those of onnx.proto. */
#include "tests/check/onnx-model.h"

#include <string.h>

enum {
    IR_VERSION = 8,
    OPERATOR_SET = 13,
    MODEL_IR_VERSION = 1,
    MODEL_GRAPH = 7,
    MODEL_OPERATOR_SET = 8,
    MODEL_METADATA = 14,
    GRAPH_NODE = 1,
    GRAPH_NAME = 2,
    GRAPH_CONSTANT = 5,
    GRAPH_INPUT = 11,
    GRAPH_OUTPUT = 12,
    ATTRIBUTE_IS_INT = 2,
    ATTRIBUTE_IS_INTS = 7,
};

struct OnnxModel {
    GByteArray *fields, *graph;
    char *first_input;
};

static void put_varint(GByteArray *message, guint64 number)
{
    do {
        const guint8 byte = (number & 127) | (number > 127 ? 128 : 0);
        g_byte_array_append(message, &byte, 1);
    } while (number >>= 7);
}

static void put_number(GByteArray *message, guint field, gint64 number)
{
    put_varint(message, field << 3);
    put_varint(message, number);
}

static void put_bytes(GByteArray *message, guint field, const void *bytes, gsize size)
{
    put_varint(message, field << 3 | 2);
    put_varint(message, size);
    if (size)
        g_byte_array_append(message, bytes, size);
}

static void put_text(GByteArray *message, guint field, const char *text)
{
    put_bytes(message, field, text, strlen(text));
}

/* Frees the inner message. */
static void put_message(GByteArray *message, guint field, GByteArray *inner)
{
    put_bytes(message, field, inner->data, inner->len);
    g_byte_array_unref(inner);
}

OnnxModel *onnx_model_new(void)
{
    OnnxModel *model = g_new0(OnnxModel, 1);
    model->fields = g_byte_array_new();
    model->graph = g_byte_array_new();
    return model;
}

static GByteArray *encode_shape(const char *shape)
{
    GByteArray *axes = g_byte_array_new();
    g_auto(GStrv) sizes = g_strsplit(shape, ",", -1);
    for (char **size = sizes; *size; size++) {
        GByteArray *axis = g_byte_array_new();
        if (g_ascii_isdigit(**size))
            put_number(axis, 1, g_ascii_strtoll(*size, NULL, 10));
        else
            put_text(axis, 2, *size);
        put_message(axes, 1, axis);
    }
    return axes;
}

static GByteArray *encode_value_info(const char *name, OnnxType type, const char *shape)
{
    GByteArray *info = g_byte_array_new(), *kind = g_byte_array_new(), *tensor = g_byte_array_new();
    put_number(tensor, 1, type);
    if (shape)
        put_message(tensor, 2, encode_shape(shape));
    put_message(kind, 1, tensor);
    put_text(info, 1, name);
    put_message(info, 2, kind);
    return info;
}

void onnx_model_input(OnnxModel *model, const char *name, OnnxType type, const char *shape)
{
    if (!model->first_input)
        model->first_input = g_strdup(name);
    put_message(model->graph, GRAPH_INPUT, encode_value_info(name, type, shape));
}

void onnx_model_output(OnnxModel *model, const char *name, OnnxType type, const char *shape)
{
    put_message(model->graph, GRAPH_OUTPUT, encode_value_info(name, type, shape));
}

void onnx_model_constant(OnnxModel *model, const char *name, OnnxType type, const char *shape,
                         const void *values)
{
    static const guint8 element_bytes[] = {
        [ONNX_FLOAT32] = 4, [ONNX_UINT8] = 1,   [ONNX_INT8] = 1,
        [ONNX_INT32] = 4,   [ONNX_INT64] = 8,   [ONNX_BOOL] = 1,
        [ONNX_FLOAT16] = 2, [ONNX_FLOAT64] = 8, [ONNX_BFLOAT16] = 2,
    };
    GByteArray *tensor = g_byte_array_new();
    g_auto(GStrv) sizes = g_strsplit(shape, ",", -1);
    gsize bytes = element_bytes[type];
    for (char **text = sizes; *text; text++) {
        const gint64 size = g_ascii_isdigit(**text) ? g_ascii_strtoll(*text, NULL, 10) : 1;
        put_number(tensor, 1, size);
        bytes *= size;
    }
    put_number(tensor, 2, type);
    put_text(tensor, 8, name);
    put_bytes(tensor, 9, values, bytes);
    put_message(model->graph, GRAPH_CONSTANT, tensor);
}

static GByteArray *encode_attribute(const char *text)
{
    GByteArray *attribute = g_byte_array_new();
    g_auto(GStrv) parts = g_strsplit(text, "=", 2);
    const gboolean is_list = parts[1][0] == '[';
    g_auto(GStrv) items = g_strsplit(parts[1] + is_list, ",", -1);
    put_text(attribute, 1, parts[0]);
    for (char **item = items; *item; item++)
        put_number(attribute, is_list ? 8 : 3, g_ascii_strtoll(*item, NULL, 10));
    put_number(attribute, 20, is_list ? ATTRIBUTE_IS_INTS : ATTRIBUTE_IS_INT);
    return attribute;
}

void onnx_model_node(OnnxModel *model, const char *operation, const char *inputs,
                     const char *output, const char *attributes)
{
    GByteArray *node = g_byte_array_new();
    g_auto(GStrv) names = g_strsplit(inputs, ",", -1);
    g_auto(GStrv) settings = g_strsplit(attributes ? attributes : "", " ", -1);
    for (char **name = names; *name; name++)
        put_text(node, 1, *name);
    put_text(node, 2, output);
    put_text(node, 4, operation);
    for (char **setting = settings; *setting; setting++)
        put_message(node, 5, encode_attribute(*setting));
    put_message(model->graph, GRAPH_NODE, node);
}

void onnx_model_metadata(OnnxModel *model, const char *key, const char *value)
{
    GByteArray *entry = g_byte_array_new();
    put_text(entry, 1, key);
    put_text(entry, 2, value);
    put_message(model->fields, MODEL_METADATA, entry);
}

void onnx_model_fixed_output(OnnxModel *model, const char *name, OnnxType type, const char *shape,
                             const void *values)
{
    g_autofree char *constant = g_strconcat(name, "/values", NULL);
    onnx_model_constant(model, constant, type, shape, values);
    onnx_model_output(model, name, type, shape);
    if (!*shape || g_ascii_isdigit(*shape)) {
        onnx_model_node(model, "Identity", constant, name, NULL);
        return;
    }

    /* Expand broadcasts the values to N, 1, 1 and so on. */
    static const gint64 zero = 0, ones[] = {1, 1, 1, 1, 1, 1, 1};
    g_auto(GStrv) axes = g_strsplit(shape, ",", -1);
    g_autofree char *other_axes = g_strdup_printf("%u", g_strv_length(axes) - 1);
    g_autofree char *list =
        g_strdup_printf("%1$s/zero %1$s/ones %1$s/shape %1$s/shape,%1$s/zero %1$s/slots "
                        "%1$s/slots,%1$s/ones %1$s/repeats %1$s/values,%1$s/repeats",
                        name);
    g_auto(GStrv) names = g_strsplit(list, " ", -1);
    onnx_model_constant(model, names[0], ONNX_INT64, "1", &zero);
    onnx_model_constant(model, names[1], ONNX_INT64, other_axes, ones);
    onnx_model_node(model, "Shape", model->first_input, names[2], NULL);
    onnx_model_node(model, "Gather", names[3], names[4], NULL);
    onnx_model_node(model, "Concat", names[5], names[6], "axis=0");
    onnx_model_node(model, "Expand", names[7], name, NULL);
}

char *onnx_model_save(OnnxModel *model, const char *folder)
{
    GByteArray *operator_set = g_byte_array_new();
    put_number(operator_set, 2, OPERATOR_SET);
    put_text(model->graph, GRAPH_NAME, "test");
    put_number(model->fields, MODEL_IR_VERSION, IR_VERSION);
    put_message(model->fields, MODEL_OPERATOR_SET, operator_set);
    put_message(model->fields, MODEL_GRAPH, model->graph);

    g_autoptr(GError) error = NULL;
    char *path = g_build_filename(folder, "model.onnx", NULL);
    g_assert_no_errno(g_mkdir_with_parents(folder, 0700));
    g_file_set_contents(path, (const char *)model->fields->data, model->fields->len, &error);
    g_assert_no_error(error);
    g_byte_array_unref(model->fields);
    g_free(model->first_input);
    g_free(model);
    return path;
}
