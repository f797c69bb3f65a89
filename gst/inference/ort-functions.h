/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The functions of ONNX Runtime's C API that we call, each with its place in the OrtApi table.
 *
 * Debian 12, JetPack and Microsoft's wheels have no header for the runtime, so the build needs
 * none. The table only ever grows at its end. tests/check/inference/ort-abi.c compares this file
 * with the real header wherever that is installed. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
    /* The first in which a provider can be given a CUDA stream: ONNX Runtime 1.16. */
    GPP_ORT_API_VERSION = 16,
    GPP_ORT_LOG_WARNING = 2,
    GPP_ORT_DEVICE_ALLOCATOR = 0,
    GPP_ORT_MEMORY_DEFAULT = 0,
    GPP_ORT_INVALID_PROTOBUF = 7,
};

#ifndef ORT_API_VERSION
typedef struct OrtAllocator OrtAllocator;
typedef struct OrtCUDAProviderOptionsV2 OrtCUDAProviderOptionsV2;
typedef struct OrtEnv OrtEnv;
typedef struct OrtMemoryInfo OrtMemoryInfo;
typedef struct OrtModelMetadata OrtModelMetadata;
typedef struct OrtRunOptions OrtRunOptions;
typedef struct OrtSession OrtSession;
typedef struct OrtSessionOptions OrtSessionOptions;
typedef struct OrtStatus OrtStatus;
typedef struct OrtTensorRTProviderOptionsV2 OrtTensorRTProviderOptionsV2;
typedef struct OrtTensorTypeAndShapeInfo OrtTensorTypeAndShapeInfo;
typedef struct OrtTypeInfo OrtTypeInfo;
typedef struct OrtValue OrtValue;
typedef int ONNXTensorElementDataType, OrtAllocatorType, OrtErrorCode, OrtLoggingLevel, OrtMemType;
typedef void (*OrtLoggingFunction)(void *data, OrtLoggingLevel severity, const char *category,
                                   const char *log_id, const char *location, const char *message);
#endif

/* X(place, result, name, parameters...) */
/* clang-format off */
#define GPP_ORT_FUNCTIONS(X) \
    X(1, OrtErrorCode, GetErrorCode, const OrtStatus *) \
    X(2, const char *, GetErrorMessage, const OrtStatus *) \
    X(4, OrtStatus *, CreateEnvWithCustomLogger, OrtLoggingFunction, void *, OrtLoggingLevel, \
      const char *, OrtEnv **) \
    X(7, OrtStatus *, CreateSession, const OrtEnv *, const char *, const OrtSessionOptions *, \
      OrtSession **) \
    X(9, OrtStatus *, Run, OrtSession *, const OrtRunOptions *, const char *const *, \
      const OrtValue *const *, size_t, const char *const *, size_t, OrtValue **) \
    X(10, OrtStatus *, CreateSessionOptions, OrtSessionOptions **) \
    X(17, OrtStatus *, DisableMemPattern, OrtSessionOptions *) \
    X(24, OrtStatus *, SetIntraOpNumThreads, OrtSessionOptions *, int) \
    X(30, OrtStatus *, SessionGetInputCount, const OrtSession *, size_t *) \
    X(31, OrtStatus *, SessionGetOutputCount, const OrtSession *, size_t *) \
    X(33, OrtStatus *, SessionGetInputTypeInfo, const OrtSession *, size_t, OrtTypeInfo **) \
    X(34, OrtStatus *, SessionGetOutputTypeInfo, const OrtSession *, size_t, OrtTypeInfo **) \
    X(36, OrtStatus *, SessionGetInputName, const OrtSession *, size_t, OrtAllocator *, char **) \
    X(37, OrtStatus *, SessionGetOutputName, const OrtSession *, size_t, OrtAllocator *, char **) \
    X(39, OrtStatus *, CreateRunOptions, OrtRunOptions **) \
    X(46, OrtStatus *, RunOptionsSetTerminate, OrtRunOptions *) \
    X(47, OrtStatus *, RunOptionsUnsetTerminate, OrtRunOptions *) \
    X(49, OrtStatus *, CreateTensorWithDataAsOrtValue, const OrtMemoryInfo *, void *, size_t, \
      const int64_t *, size_t, ONNXTensorElementDataType, OrtValue **) \
    X(51, OrtStatus *, GetTensorMutableData, OrtValue *, void **) \
    X(55, OrtStatus *, CastTypeInfoToTensorInfo, const OrtTypeInfo *, \
      const OrtTensorTypeAndShapeInfo **) \
    X(60, OrtStatus *, GetTensorElementType, const OrtTensorTypeAndShapeInfo *, \
      ONNXTensorElementDataType *) \
    X(61, OrtStatus *, GetDimensionsCount, const OrtTensorTypeAndShapeInfo *, size_t *) \
    X(62, OrtStatus *, GetDimensions, const OrtTensorTypeAndShapeInfo *, int64_t *, size_t) \
    X(63, OrtStatus *, GetSymbolicDimensions, const OrtTensorTypeAndShapeInfo *, const char **, \
      size_t) \
    X(65, OrtStatus *, GetTensorTypeAndShape, const OrtValue *, OrtTensorTypeAndShapeInfo **) \
    X(68, OrtStatus *, CreateMemoryInfo, const char *, OrtAllocatorType, int, OrtMemType, \
      OrtMemoryInfo **) \
    X(76, OrtStatus *, AllocatorFree, OrtAllocator *, void *) \
    X(78, OrtStatus *, GetAllocatorWithDefaultOptions, OrtAllocator **) \
    X(93, void, ReleaseStatus, OrtStatus *) \
    X(94, void, ReleaseMemoryInfo, OrtMemoryInfo *) \
    X(95, void, ReleaseSession, OrtSession *) \
    X(96, void, ReleaseValue, OrtValue *) \
    X(97, void, ReleaseRunOptions, OrtRunOptions *) \
    X(98, void, ReleaseTypeInfo, OrtTypeInfo *) \
    X(99, void, ReleaseTensorTypeAndShapeInfo, OrtTensorTypeAndShapeInfo *) \
    X(100, void, ReleaseSessionOptions, OrtSessionOptions *) \
    X(111, OrtStatus *, SessionGetModelMetadata, const OrtSession *, OrtModelMetadata **) \
    X(116, OrtStatus *, ModelMetadataLookupCustomMetadataMap, const OrtModelMetadata *, \
      OrtAllocator *, const char *, char **) \
    X(118, void, ReleaseModelMetadata, OrtModelMetadata *) \
    X(123, OrtStatus *, ModelMetadataGetCustomMetadataMapKeys, const OrtModelMetadata *, \
      OrtAllocator *, char ***, int64_t *) \
    X(125, OrtStatus *, GetAvailableProviders, char ***, int *) \
    X(126, OrtStatus *, ReleaseAvailableProviders, char **, int) \
    X(130, OrtStatus *, AddSessionConfigEntry, OrtSessionOptions *, const char *, const char *) \
    X(170, OrtStatus *, SessionOptionsAppendExecutionProvider_TensorRT_V2, OrtSessionOptions *, \
      const OrtTensorRTProviderOptionsV2 *) \
    X(171, OrtStatus *, CreateTensorRTProviderOptions, OrtTensorRTProviderOptionsV2 **) \
    X(172, OrtStatus *, UpdateTensorRTProviderOptions, OrtTensorRTProviderOptionsV2 *, \
      const char *const *, const char *const *, size_t) \
    X(174, void, ReleaseTensorRTProviderOptions, OrtTensorRTProviderOptionsV2 *) \
    X(204, OrtStatus *, SessionOptionsAppendExecutionProvider_CUDA_V2, OrtSessionOptions *, \
      const OrtCUDAProviderOptionsV2 *) \
    X(205, OrtStatus *, CreateCUDAProviderOptions, OrtCUDAProviderOptionsV2 **) \
    X(206, OrtStatus *, UpdateCUDAProviderOptions, OrtCUDAProviderOptionsV2 *, \
      const char *const *, const char *const *, size_t) \
    X(208, void, ReleaseCUDAProviderOptions, OrtCUDAProviderOptionsV2 *) \
    X(261, OrtStatus *, UpdateTensorRTProviderOptionsWithValue, OrtTensorRTProviderOptionsV2 *, \
      const char *, void *) \
    X(263, OrtStatus *, UpdateCUDAProviderOptionsWithValue, OrtCUDAProviderOptionsV2 *, \
      const char *, void *)
/* clang-format on */
