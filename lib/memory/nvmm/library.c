/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "lib/memory/nvmm/library.h"

#include "lib/memory/cuda/machine.h"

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

static gpointer load(gpointer unused)
{
    static const GppSymbol symbols[] = {
        {"NvBufSurfaceCreate", offsetof(GppNvmmLibrary, create)},
        {"NvBufSurfaceDestroy", offsetof(GppNvmmLibrary, destroy)},
        {"NvBufSurfaceMap", offsetof(GppNvmmLibrary, map)},
        {"NvBufSurfaceUnMap", offsetof(GppNvmmLibrary, unmap)},
        {"NvBufSurfaceSyncForCpu", offsetof(GppNvmmLibrary, sync_for_cpu)},
        {"NvBufSurfaceMapEglImage", offsetof(GppNvmmLibrary, map_egl_image), true},
        {"NvBufSurfaceUnMapEglImage", offsetof(GppNvmmLibrary, unmap_egl_image), true},
        {"NvBufSurfaceMapCudaBuffer", offsetof(GppNvmmLibrary, map_cuda_buffer), true},
        {"NvBufSurfaceUnMapCudaBuffer", offsetof(GppNvmmLibrary, unmap_cuda_buffer), true},
        {"NvBufSurfaceGetDeviceInfo", offsetof(GppNvmmLibrary, get_device_info), true},
        {NULL},
    };
    GError *error = NULL;
    gpp_load_symbols(libraries, symbols, &gpp_nvmm, &error);
    return error;
}

gboolean gpp_nvmm_load(GError **error)
{
    static GOnce once = G_ONCE_INIT;
    return gpp_load_once(&once, load, error);
}
