/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "kernels/cuda/driver.h"

#include "kernels/loader.h"

#define LIBRARY "libcuda.so.1"

GppCudaDriver gpp_cuda;

typedef struct Diagnosis {
    GppError code;
    const char *advice;
} Diagnosis;

static Diagnosis diagnose(CUresult result)
{
    switch (result) {
    case CUDA_ERROR_OUT_OF_MEMORY:
        return (Diagnosis){GPP_ERROR_NO_MEMORY,
                           ". Free some GPU memory, or use a smaller size or batch"};
    case CUDA_ERROR_NO_DEVICE:
        return (Diagnosis){GPP_ERROR_UNAVAILABLE, ". Check nvidia-smi and CUDA_VISIBLE_DEVICES"};
    case CUDA_ERROR_STUB_LIBRARY:
        return (Diagnosis){GPP_ERROR_UNAVAILABLE,
                           ". Use the driver's " LIBRARY ", not the toolkit's stub"};
    case CUDA_ERROR_SYSTEM_DRIVER_MISMATCH:
        return (Diagnosis){GPP_ERROR_UNFIT,
                           ". Use the " LIBRARY " that came with the running driver"};
    case CUDA_ERROR_UNSUPPORTED_PTX_VERSION:
        return (Diagnosis){GPP_ERROR_UNFIT,
                           ". The NVIDIA driver is too old for this build; update it"};
    case CUDA_ERROR_NO_BINARY_FOR_GPU:
        return (Diagnosis){GPP_ERROR_UNFIT,
                           ". This build has no code for the GPU, which needs compute capability "
                           "7.5 or more; see the build option cuda-archs"};
    case CUDA_ERROR_ILLEGAL_ADDRESS:
    case CUDA_ERROR_LAUNCH_FAILED:
    case CUDA_ERROR_ECC_UNCORRECTABLE:
        return (Diagnosis){GPP_ERROR_DEVICE,
                           ". CUDA cannot recover from this; restart the process"};
    default:
        return (Diagnosis){GPP_ERROR_DEVICE, ". Check nvidia-smi and the kernel's log"};
    }
}

gboolean gpp_cuda_check(CUresult result, const char *call, GError **error)
{
    if (result == CUDA_SUCCESS)
        return TRUE;

    const char *name, *meaning;
    if (gpp_cuda.cuGetErrorName(result, &name) != CUDA_SUCCESS)
        name = "error";
    if (gpp_cuda.cuGetErrorString(result, &meaning) != CUDA_SUCCESS)
        meaning = "no description";
    const Diagnosis diagnosis = diagnose(result);
    return gpp_fail(error, diagnosis.code, "CUDA's %s failed: %s (%s, %d)%s", call, meaning, name,
                    (int)result, diagnosis.advice);
}

gboolean gpp_cuda_check_or_log(CUresult result, const char *call)
{
    g_autoptr(GError) error = NULL;
    if (gpp_cuda_check(result, call, &error))
        return TRUE;
    g_log("gpupreproc", G_LOG_LEVEL_INFO, "%s", error->message);
    return FALSE;
}

/* Machine code runs on any driver of the toolkit's major version, or a later one. Lists of regions
 * pass 4 KiB of parameters, which was the limit before CUDA 12.1. */
static gboolean check_version(GError **error)
{
    int version;
    if (!GPP_CUDA_CALL(error, cuDriverGetVersion, &version))
        return FALSE;
    const int needed = MAX(CUDA_VERSION / 1000 * 1000, 12010);
    if (version >= needed)
        return TRUE;
    return gpp_fail(error, GPP_ERROR_UNFIT,
                    "The NVIDIA driver is too old: it supports CUDA %d.%d, and this build needs "
                    "CUDA %d.%d. Update the driver%s",
                    version / 1000, version % 1000 / 10, needed / 1000, needed % 1000 / 10,
                    needed > 12010 && version >= 12010 ? ", or build with an older toolkit" : "");
}

static gboolean start_driver(GError **error)
{
    if (check_version(error) && GPP_CUDA_CALL(error, cuInit, 0))
        return TRUE;
    if ((*error)->code != GPP_ERROR_UNAVAILABLE)
        (*error)->code = GPP_ERROR_UNFIT;
    return FALSE;
}

gboolean gpp_cuda_load_driver(GError **error)
{
#define SYMBOL(function) GPP_SYMBOL(gpp_cuda, function),
    static const GppSymbol symbols[] = {GPP_CUDA_FUNCTIONS(SYMBOL){NULL}};
    static const char *const files[] = {LIBRARY, NULL};
    static GppLibrary library = {"NVIDIA driver", "Install one, or choose another backend", files,
                                 symbols, start_driver};
    return gpp_library_load(&library, error);
}

bool gpp_machine_has_nvidia_gpu(void)
{
    static const char *const files[] = {
        "/dev/nvidiactl",
        "/proc/driver/nvidia/version", /* a server makes the device node only on first use */
        "/dev/nvgpu",                  /* Orin */
        "/usr/lib/wsl/lib/libcuda.so.1",
        NULL,
    };
    static int found;
    if (!g_atomic_int_get(&found) && gpp_machine_has("libcuda.so", files))
        g_atomic_int_set(&found, true);
    return g_atomic_int_get(&found);
}

static _Thread_local int n_pushed;
static _Thread_local CUstreamCaptureMode callers_mode;

gboolean gpp_cuda_push(CUcontext context, GError **error)
{
    if (!GPP_CUDA_CALL(error, cuCtxPushCurrent, context))
        return FALSE;
    if (!n_pushed++) {
        callers_mode = CU_STREAM_CAPTURE_MODE_RELAXED;
        GPP_CUDA_CALL_OR_LOG(cuThreadExchangeStreamCaptureMode, &callers_mode);
    }
    return TRUE;
}

void gpp_cuda_pop(void)
{
    CUcontext popped;
    if (!--n_pushed)
        GPP_CUDA_CALL_OR_LOG(cuThreadExchangeStreamCaptureMode, &callers_mode);
    GPP_CUDA_CALL_OR_LOG(cuCtxPopCurrent, &popped);
}
