/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Enough of a driver for the plugin's own code to run. Memory that the CPU sees is real; the
 * GPU's is only a number, and kernels and copies do nothing. */
#include <cuda.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/check/faults/driver.h"

enum {
    HANDLE = 1 << 20,
    ALIGNMENT = 4096,
};

static CUresult succeed(void)
{
    return CUDA_SUCCESS;
}

static CUresult give_handle(Word *handle)
{
    *handle = HANDLE;
    return CUDA_SUCCESS;
}

static CUresult give_zero(int *number)
{
    *number = 0;
    return CUDA_SUCCESS;
}

static CUresult count_devices(int *count)
{
    *count = 1;
    return CUDA_SUCCESS;
}

static CUresult get_version(int *version)
{
    *version = CUDA_VERSION;
    return CUDA_SUCCESS;
}

static CUresult get_name(char *name, int size)
{
    g_strlcpy(name, "stub", size);
    return CUDA_SUCCESS;
}

static CUresult get_attribute(int *value, CUdevice_attribute attribute)
{
    *value = attribute != CU_DEVICE_ATTRIBUTE_INTEGRATED || machine.imports_dma_bufs;
    return CUDA_SUCCESS;
}

static CUresult describe_error(CUresult result, const char **text)
{
    *text = result == CUDA_ERROR_OUT_OF_MEMORY ? "out of memory" : "injected";
    return CUDA_SUCCESS;
}

static CUresult alloc_host(void **data, size_t size)
{
    *data = aligned_alloc(ALIGNMENT, (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT);
    return *data ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

static CUresult free_host(void *data)
{
    g_free(data); /* free() would count in the ledger */
    return CUDA_SUCCESS;
}

static CUresult import_memory(Word *handle, const CUDA_EXTERNAL_MEMORY_HANDLE_DESC *file)
{
    close(file->handle.fd);
    return give_handle(handle);
}

static _Thread_local CUstreamCaptureMode capture_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;

static CUresult exchange_capture_mode(CUstreamCaptureMode *mode)
{
    const CUstreamCaptureMode before = capture_mode;
    capture_mode = *mode;
    *mode = before;
    return CUDA_SUCCESS;
}

bool cuda_stub_is_relaxed(void)
{
    return capture_mode == CU_STREAM_CAPTURE_MODE_RELAXED;
}

void *cuda_stub_function(const char *name)
{
    static const struct {
        const char *pattern;
        void *function;
    } functions[] = {
        {"cuDriverGetVersion", get_version},
        {"cuThreadExchangeStreamCaptureMode", exchange_capture_mode},
        {"cuGetError*", describe_error},
        {"cuDeviceGet", give_zero},
        {"cuCtxGetDevice*", give_zero},
        {"cuFuncGetAttribute", give_zero},
        {"cuDeviceGetCount", count_devices},
        {"cuDeviceGetName", get_name},
        {"cuDeviceGetAttribute", get_attribute},
        {"cuMemHostAlloc", alloc_host},
        {"cuMemFreeHost", free_host},
        {"cuImportExternalMemory", import_memory},
        {"cu*Get*", give_handle},
        {"cu*Create*", give_handle},
        {"cuMemAlloc*", give_handle},
        {"cuMemAddressReserve", give_handle},
        {"cuModuleLoadData", give_handle},
        {"cuDevicePrimaryCtxRetain", give_handle},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(functions); i++)
        if (g_pattern_match_simple(functions[i].pattern, name))
            return functions[i].function;
    return succeed;
}
