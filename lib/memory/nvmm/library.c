/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "lib/memory/nvmm/library.h"

#include "kernels/loader.h"

#define LIBRARY "libnvbufsurface.so"

/* Two names for the loader, then where JetPack and DeepStream put it. */
static const char *const libraries[] = {
    LIBRARY ".1.0.0",
    LIBRARY,
    "/usr/lib/aarch64-linux-gnu/nvidia/" LIBRARY ".1.0.0",
    "/usr/lib/aarch64-linux-gnu/tegra/" LIBRARY ".1.0.0",
    "/opt/nvidia/deepstream/deepstream/lib/" LIBRARY,
    NULL,
};

GppNvmmLibrary gpp_nvmm;

bool gpp_nvmm_is_installed(void)
{
    return gpp_machine_has(LIBRARY, libraries + 2);
}

gboolean gpp_nvmm_load(GError **error)
{
    static const GppSymbol symbols[] = {
        {"NvBufSurfaceCreate", (void *)&gpp_nvmm.create},
        {"NvBufSurfaceDestroy", (void *)&gpp_nvmm.destroy},
        {"NvBufSurfaceMap", (void *)&gpp_nvmm.map},
        {"NvBufSurfaceUnMap", (void *)&gpp_nvmm.unmap},
        {"NvBufSurfaceSyncForCpu", (void *)&gpp_nvmm.sync_for_cpu},
        {"NvBufSurfaceMapEglImage", (void *)&gpp_nvmm.map_egl_image, true},
        {"NvBufSurfaceUnMapEglImage", (void *)&gpp_nvmm.unmap_egl_image, true},
        {"NvBufSurfaceMapCudaBuffer", (void *)&gpp_nvmm.map_cuda_buffer, true},
        {"NvBufSurfaceUnMapCudaBuffer", (void *)&gpp_nvmm.unmap_cuda_buffer, true},
        {"NvBufSurfaceGetDeviceInfo", (void *)&gpp_nvmm.get_device_info, true},
        {NULL},
    };
    static GppLibrary library = {LIBRARY, "Install JetPack or DeepStream", libraries, symbols};
    return gpp_library_load(&library, error);
}

/* A library that lacks the function is JetPack 6's. */
bool gpp_nvmm_has_nvgpu_driver(void)
{
    GppNvmmDeviceInfo info = {0};
    return !gpp_nvmm.get_device_info ||
           (!gpp_nvmm.get_device_info(&info) && info.driver == GPP_NVMM_DRIVER_NVGPU);
}
