/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* ONNX Runtime, opened when an element first needs it, so that the plugin loads without it. */
#pragma once

#include "gst/inference/ort-functions.h"
#include "kernels/error.h"

typedef struct GppRuntime {
#define GPP_ORT_MEMBER(place, result, name, ...) result (*name)(__VA_ARGS__);
    GPP_ORT_FUNCTIONS(GPP_ORT_MEMBER)
#undef GPP_ORT_MEMBER
    const char *version;
    OrtEnv *environment;
    OrtAllocator *allocator; /* of the names that the runtime hands out */
} GppRuntime;

/* `path` is the library or its folder. Where it is NULL, GPUPREPROC_ONNXRUNTIME stands in, then the
 * build's onnxruntime-prefix, the loader's path, and the copy that scripts/fetch-onnxruntime.sh
 * keeps. A runtime stays open until the process ends. For any thread. */
const GppRuntime *gpp_runtime_open(const char *path, GError **error);

/* TRUE for no status. Otherwise it is freed, and the error has its words. */
gboolean gpp_runtime_check(const GppRuntime *ort, OrtStatus *status, GError **error);
#define GPP_ORT_CALL(ort, error, function, ...) \
    gpp_runtime_check(ort, (ort)->function(__VA_ARGS__), error)

/* The name is the runtime's, such as "CUDAExecutionProvider". */
gboolean gpp_runtime_has_provider(const GppRuntime *ort, const char *name);

typedef struct GppOnnxType {
    const char *name; /* as the caps' `types` has it */
    guint bytes;
} GppOnnxType;

typedef enum GppOnnxTypeNumber {
    GPP_ONNX_FLOAT32 = 1,
    GPP_ONNX_UINT8,
    GPP_ONNX_INT8,
    GPP_ONNX_UINT16,
    GPP_ONNX_INT16,
    GPP_ONNX_INT32,
    GPP_ONNX_INT64,
    GPP_ONNX_BOOL = 9,
    GPP_ONNX_FLOAT16,
    GPP_ONNX_FLOAT64,
    GPP_ONNX_UINT32,
    GPP_ONNX_UINT64,
    GPP_ONNX_BFLOAT16 = 16,
} GppOnnxTypeNumber;

/* NULL for what caps cannot describe, such as text. */
const GppOnnxType *gpp_onnx_type(int number);
