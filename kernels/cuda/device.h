/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One GPU and the context that we use on it. */
#pragma once

#include "kernels/cuda/backend.h"

typedef struct GppCudaDevice {
    CUdevice ordinal;
    CUcontext context;
    bool borrowed;
    bool integrated, has_virtual_memory;
    int multiprocessors;
    char name[80];
} GppCudaDevice;

gboolean gpp_cuda_device_open(GppCudaDevice *device, const GppCudaOptions *options, GError **error);
void gpp_cuda_device_close(GppCudaDevice *device);
