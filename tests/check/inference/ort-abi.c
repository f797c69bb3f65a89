/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Compares our declarations of ONNX Runtime's functions with its own header. */
#include <glib.h>
#include <onnxruntime_c_api.h>

#include "gst/inference/runtime.h"

#define SAME(ours, theirs) g_assert_cmpint((int)(ours), ==, (int)(theirs))
#define CHECK_FUNCTION(place, result, name, ...)          \
    SAME(place, offsetof(OrtApi, name) / sizeof(void *)); \
    g_assert_true(__builtin_types_compatible_p(__typeof__(api.name), __typeof__(runtime.name)));

int main(void)
{
    OrtApi api;
    GppRuntime runtime;
    GPP_ORT_FUNCTIONS(CHECK_FUNCTION)
    SAME(0, offsetof(OrtApiBase, GetApi));
    SAME(sizeof(void *), offsetof(OrtApiBase, GetVersionString));
    SAME(GPP_ORT_LOG_WARNING, ORT_LOGGING_LEVEL_WARNING);
    SAME(GPP_ORT_DEVICE_ALLOCATOR, OrtDeviceAllocator);
    SAME(GPP_ORT_MEMORY_DEFAULT, OrtMemTypeDefault);
    SAME(GPP_ORT_INVALID_PROTOBUF, ORT_INVALID_PROTOBUF);
    SAME(GPP_ONNX_INT64, ONNX_TENSOR_ELEMENT_DATA_TYPE_INT64);
    SAME(GPP_ONNX_UINT64, ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT64);
    SAME(GPP_ONNX_BFLOAT16, ONNX_TENSOR_ELEMENT_DATA_TYPE_BFLOAT16);
    return 0;
}
