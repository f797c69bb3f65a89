/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "kernels/cuda/device.h"

static gboolean count_multiprocessors(CUdevice device, int *count, GError **error)
{
    return GPP_CUDA_CALL(error, cuDeviceGetAttribute, count,
                         CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, device);
}

static gboolean find_largest(int n_devices, CUdevice *largest, GError **error)
{
    int most = -1;
    for (int i = 0; i < n_devices; i++) {
        CUdevice device;
        int multiprocessors;
        if (!GPP_CUDA_CALL(error, cuDeviceGet, &device, i) ||
            !count_multiprocessors(device, &multiprocessors, error))
            return FALSE;
        if (multiprocessors > most) {
            most = multiprocessors;
            *largest = device;
        }
    }
    return TRUE;
}

static gboolean find_by_index(int index, CUdevice *device, GError **error)
{
    int n_devices;
    if (!GPP_CUDA_CALL(error, cuDeviceGetCount, &n_devices))
        return FALSE;
    if (!n_devices)
        return gpp_cuda_check(CUDA_ERROR_NO_DEVICE, "cuDeviceGetCount", error);
    if (index >= n_devices)
        return gpp_fail(error, GPP_ERROR_UNAVAILABLE,
                        "device=%d does not exist: the last CUDA GPU here is number %d", index,
                        n_devices - 1);
    if (index < 0)
        return find_largest(n_devices, device, error);
    return GPP_CUDA_CALL(error, cuDeviceGet, device, index);
}

static gboolean find_by_context(CUcontext context, CUdevice *device, GError **error)
{
    if (!gpp_cuda_push(context, error))
        return FALSE;
    const gboolean found = GPP_CUDA_CALL(error, cuCtxGetDevice, device);
    gpp_cuda_pop();
    return found;
}

static gboolean describe(GppCudaDevice *device, GError **error)
{
    int integrated, virtual_memory;
    if (!GPP_CUDA_CALL(error, cuDeviceGetName, device->name, sizeof device->name,
                       device->ordinal) ||
        !count_multiprocessors(device->ordinal, &device->multiprocessors, error) ||
        !GPP_CUDA_CALL(error, cuDeviceGetAttribute, &integrated, CU_DEVICE_ATTRIBUTE_INTEGRATED,
                       device->ordinal) ||
        !GPP_CUDA_CALL(error, cuDeviceGetAttribute, &virtual_memory,
                       CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED, device->ordinal))
        return FALSE;
    device->integrated |= integrated;
    device->has_virtual_memory = virtual_memory;
    return TRUE;
}

gboolean gpp_cuda_device_open(GppCudaDevice *device, const GppCudaOptions *options, GError **error)
{
    *device =
        (GppCudaDevice){.borrowed = options->context, .integrated = options->force_integrated};
    if (!gpp_cuda_load_driver(error))
        return FALSE;

    CUcontext context = options->context;
    const gboolean found = context ? find_by_context(context, &device->ordinal, error)
                                   : find_by_index(options->device, &device->ordinal, error);
    if (!found || !describe(device, error))
        return FALSE;
    if (!context && !GPP_CUDA_CALL(error, cuDevicePrimaryCtxRetain, &context, device->ordinal))
        return FALSE;
    device->context = context;
    return TRUE;
}

void gpp_cuda_device_close(GppCudaDevice *device)
{
    if (device->context && !device->borrowed)
        GPP_CUDA_CALL_OR_LOG(cuDevicePrimaryCtxRelease, device->ordinal);
}
