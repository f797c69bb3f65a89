/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <dlfcn.h>
#include <gst/check/gstcheck.h>

#include "tests/check/memory/cuda/doubles/doubles.h"

Platform platform;
CUcontext primary_context;

static GMutex lock;
static GData *counts;
static const char *failing;

bool call_succeeds(const char *function)
{
    g_autoptr(GMutexLocker) locked G_GNUC_UNUSED = g_mutex_locker_new(&lock);
    if (!g_strcmp0(function, failing))
        return false;
    g_datalist_set_data(&counts, function, GINT_TO_POINTER(calls_to(function) + 1));
    return true;
}

int calls_to(const char *function)
{
    return GPOINTER_TO_INT(g_datalist_get_data(&counts, function));
}

void fail_calls_to(const char *function)
{
    g_autoptr(GMutexLocker) locked G_GNUC_UNUSED = g_mutex_locker_new(&lock);
    failing = function;
}

void reset_doubles(void)
{
    static const char *const pairs[][2] = {
        {"image_new", "image_free"},
        {"NvBufSurfaceMap", "NvBufSurfaceUnMap"},
        {"NvBufSurfaceMapEglImage", "NvBufSurfaceUnMapEglImage"},
        {"NvBufSurfaceMapCudaBuffer", "NvBufSurfaceUnMapCudaBuffer"},
        {"cuGraphicsEGLRegisterImage", "cuGraphicsUnregisterResource"},
        {"eglCreateImageKHR", "eglDestroyImageKHR"},
        {"cuImportExternalMemory", "cuDestroyExternalMemory"},
        {"cuExternalMemoryGetMappedBuffer", "cuMemFree of external memory"},
    };
    const char *unbalanced = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++)
        if (calls_to(pairs[i][0]) != calls_to(pairs[i][1]))
            unbalanced = pairs[i][0];
    g_datalist_clear(&counts);
    fail_calls_to(NULL);
    during_registration = NULL;
    platform = PLATFORM_DISCRETE;
    fail_if(unbalanced, "Not every %s was undone once", unbalanced ? unbalanced : "");
}

gpointer real_driver_function(const char *name)
{
    static void *driver;
    if (g_once_init_enter(&driver))
        g_once_init_leave(&driver, dlopen("libcuda.so.1", RTLD_LAZY));
    return dlsym(driver, name);
}

#define COUNTED(call) (call_succeeds(ANY_COPY) ? (call) : CUDA_ERROR_UNKNOWN)

static CUresult upload(CUdeviceptr to, const void *from, size_t size, CUstream stream)
{
    return COUNTED(REAL(cuMemcpyHtoDAsync)(to, from, size, stream));
}

static CUresult download(void *to, CUdeviceptr from, size_t size, CUstream stream)
{
    return COUNTED(REAL(cuMemcpyDtoHAsync)(to, from, size, stream));
}

static CUresult copy_on_device(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream)
{
    return COUNTED(REAL(cuMemcpyDtoDAsync)(to, from, size, stream));
}

static CUresult copy_rows(const CUDA_MEMCPY2D *rows)
{
    return COUNTED(REAL(cuMemcpy2D)(rows));
}

static CUresult queue_rows(const CUDA_MEMCPY2D *rows, CUstream stream)
{
    return COUNTED(REAL(cuMemcpy2DAsync)(rows, stream));
}

static CUresult uncounted_copy(void)
{
    g_error("A copy function was called that this file does not count");
    return CUDA_ERROR_UNKNOWN;
}

static CUresult get_attribute(int *value, CUdevice_attribute attribute, CUdevice device)
{
    if (attribute != CU_DEVICE_ATTRIBUTE_INTEGRATED)
        return REAL(cuDeviceGetAttribute)(value, attribute, device);
    *value = platform != PLATFORM_DISCRETE;
    return CUDA_SUCCESS;
}

/* The back end's scratch comes in whole pages, and the tests' tensors do not. */
static CUresult allocate(CUdeviceptr *address, size_t size)
{
    return size % 4096 == 0 || call_succeeds(TENSOR_ALLOCATION) ? REAL(cuMemAlloc)(address, size)
                                                                : CUDA_ERROR_OUT_OF_MEMORY;
}

static CUresult record_event(CUevent event, CUstream stream)
{
    return call_succeeds("cuEventRecord") ? REAL(cuEventRecord)(event, stream) : CUDA_ERROR_UNKNOWN;
}

static const Replacement spies[] = {
    {G_STRINGIFY(cuMemcpyHtoDAsync), upload},
    {G_STRINGIFY(cuMemcpyDtoHAsync), download},
    {G_STRINGIFY(cuMemcpyDtoDAsync), copy_on_device},
    {G_STRINGIFY(cuMemcpy2D), copy_rows},
    {G_STRINGIFY(cuMemcpy2DAsync), queue_rows},
    {"cuDeviceGetAttribute", get_attribute},
    {G_STRINGIFY(cuMemAlloc), allocate},
    {"cuEventRecord", record_event},
    {NULL},
};

static gpointer find_replacement(const char *name)
{
    const Replacement *const lists[] = {spies, egl_replacements, dmabuf_replacements};
    /* GStreamer's own EGL code is left with the real library. */
    if (platform == PLATFORM_DISCRETE && g_str_has_prefix(name, "egl"))
        return NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        for (const Replacement *replacement = lists[i]; replacement->name; replacement++)
            if (g_str_equal(replacement->name, name))
                return replacement->function;
    return g_str_has_prefix(name, ANY_COPY) ? uncounted_copy : NULL;
}

gboolean g_module_symbol(GModule *module, const gchar *symbol_name, gpointer *symbol)
{
    __typeof__(g_module_symbol) *real = dlsym(RTLD_NEXT, "g_module_symbol");
    *symbol = find_replacement(symbol_name);
    return *symbol || real(module, symbol_name, symbol);
}

GModule *g_module_open(const gchar *file_name, GModuleFlags flags)
{
    const bool replaced = platform != PLATFORM_DISCRETE && !g_strcmp0(file_name, "libEGL.so.1");
    return g_module_open_full(replaced ? NULL : file_name, flags, NULL);
}
