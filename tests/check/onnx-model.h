/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Writes tiny ONNX models, of operator set 13, for tests. A shape is text such as "N,3,24,32", in
 * which a word or -1 is a dynamic axis. */
#pragma once

#include <glib.h>

typedef enum OnnxType {
    ONNX_FLOAT32 = 1,
    ONNX_UINT8 = 2,
    ONNX_INT8 = 3,
    ONNX_INT32 = 6,
    ONNX_INT64 = 7,
    ONNX_STRING = 8,
    ONNX_BOOL = 9,
    ONNX_FLOAT16 = 10,
    ONNX_FLOAT64 = 11,
    ONNX_BFLOAT16 = 16,
} OnnxType;

typedef struct OnnxModel OnnxModel;

OnnxModel *onnx_model_new(void);
void onnx_model_input(OnnxModel *model, const char *name, OnnxType type, const char *shape);
/* With a NULL shape the model declares none. */
void onnx_model_output(OnnxModel *model, const char *name, OnnxType type, const char *shape);
void onnx_model_constant(OnnxModel *model, const char *name, OnnxType type, const char *shape,
                         const void *values);
/* Inputs are like "a,b". Attributes are NULL, or like "axes=[2,3] keepdims=0". */
void onnx_model_node(OnnxModel *model, const char *operation, const char *inputs,
                     const char *output, const char *attributes);
void onnx_model_metadata(OnnxModel *model, const char *key, const char *value);

/* An output that is the same in every run. If its first axis is dynamic, the values are one
 * slot's, and are repeated for each slot of the first input. */
void onnx_model_fixed_output(OnnxModel *model, const char *name, OnnxType type, const char *shape,
                             const void *values);

/* Frees the model, and returns the path of FOLDER/model.onnx. The folder is made if need be. */
char *onnx_model_save(OnnxModel *model, const char *folder);
