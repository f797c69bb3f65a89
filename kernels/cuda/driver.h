/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The CUDA driver, opened at run time. Nothing links against it. */
#pragma once

#include <cuda.h>
#include <stdbool.h>

#include "kernels/error.h"

/* Every function that the project calls. All of them must be in the oldest driver we support. */
#define GPP_CUDA_FUNCTIONS(X)            \
    X(cuInit)                            \
    X(cuDriverGetVersion)                \
    X(cuGetErrorName)                    \
    X(cuGetErrorString)                  \
    X(cuDeviceGet)                       \
    X(cuDeviceGetCount)                  \
    X(cuDeviceGetName)                   \
    X(cuDeviceGetAttribute)              \
    X(cuDevicePrimaryCtxRetain)          \
    X(cuDevicePrimaryCtxRelease)         \
    X(cuCtxPushCurrent)                  \
    X(cuCtxPopCurrent)                   \
    X(cuCtxGetDevice)                    \
    X(cuThreadExchangeStreamCaptureMode) \
    X(cuModuleLoadData)                  \
    X(cuModuleUnload)                    \
    X(cuModuleGetFunction)               \
    X(cuFuncGetAttribute)                \
    X(cuLaunchKernelEx)                  \
    X(cuStreamCreate)                    \
    X(cuStreamDestroy)                   \
    X(cuStreamQuery)                     \
    X(cuStreamIsCapturing)               \
    X(cuStreamSynchronize)               \
    X(cuStreamWaitEvent)                 \
    X(cuEventCreate)                     \
    X(cuEventDestroy)                    \
    X(cuEventRecord)                     \
    X(cuEventQuery)                      \
    X(cuEventSynchronize)                \
    X(cuMemAlloc)                        \
    X(cuMemFree)                         \
    X(cuMemHostAlloc)                    \
    X(cuMemFreeHost)                     \
    X(cuMemHostGetDevicePointer)         \
    X(cuMemGetAllocationGranularity)     \
    X(cuMemAddressReserve)               \
    X(cuMemAddressFree)                  \
    X(cuMemCreate)                       \
    X(cuMemRelease)                      \
    X(cuMemMap)                          \
    X(cuMemUnmap)                        \
    X(cuMemSetAccess)                    \
    X(cuMemsetD8Async)                   \
    X(cuMemcpyHtoDAsync)                 \
    X(cuMemcpyDtoHAsync)                 \
    X(cuMemcpyDtoDAsync)                 \
    X(cuPointerGetAttribute)             \
    X(cuImportExternalMemory)            \
    X(cuExternalMemoryGetMappedBuffer)   \
    X(cuDestroyExternalMemory)           \
    X(cuGraphicsUnregisterResource)      \
    X(cuMipmappedArrayGetLevel)          \
    X(cuArrayGetPlane)                   \
    X(cuMemcpy2DAsync)                   \
    X(cuArrayGetDescriptor)              \
    X(cuTexObjectCreate)                 \
    X(cuTexObjectDestroy)

typedef struct GppCudaDriver {
/* NOLINTNEXTLINE(bugprone-macro-parentheses): a member's name */
#define GPP_CUDA_MEMBER(function) __typeof__(function) *function;
    GPP_CUDA_FUNCTIONS(GPP_CUDA_MEMBER)
#undef GPP_CUDA_MEMBER
} GppCudaDriver;

/* Filled in once gpp_cuda_load_driver() has succeeded. */
extern GppCudaDriver gpp_cuda;

/* Opens and starts the driver on the first call, and repeats the outcome after that. For any
 * thread. */
gboolean gpp_cuda_load_driver(GError **error);
/* A guess that loads nothing. */
bool gpp_machine_has_nvidia_gpu(void);

/* TRUE for CUDA_SUCCESS. Otherwise the error names `call`, and says what to do if that is known. */
gboolean gpp_cuda_check(CUresult result, const char *call, GError **error);
/* The same where no caller could act on a failure, as in a destructor: it is logged. */
gboolean gpp_cuda_check_or_log(CUresult result, const char *call);

#define GPP_CUDA_CALL(error, function, ...) \
    gpp_cuda_check(gpp_cuda.function(__VA_ARGS__), #function, error)
#define GPP_CUDA_CALL_OR_LOG(function, ...) \
    gpp_cuda_check_or_log(gpp_cuda.function(__VA_ARGS__), #function)

/* Until the matching pop, `context` is current in this thread, and the thread is in relaxed capture
 * mode. Otherwise, while any thread of the process captures a graph, as PyTorch and ONNX Runtime
 * do, a call that allocates, queries or waits would fail and ruin that capture. */
gboolean gpp_cuda_push(CUcontext context, GError **error);
void gpp_cuda_pop(void);
