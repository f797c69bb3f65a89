/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "lib/memory/cuda/gstcuda.h"

#include "lib/memory/cuda/machine.h"

GppGstCuda gpp_gst_cuda;

bool gpp_gst_cuda_is_possible(void)
{
    guint major, minor, micro, nano;
    gst_version(&major, &minor, &micro, &nano);
    return minor >= 22 && gpp_machine_has_nvidia_gpu();
}

static gpointer load(gpointer unused)
{
    static const char *const libraries[] = {"libgstcuda-1.0.so.0", NULL};
    static const GppSymbol symbols[] = {
        {"gst_cuda_load_library", offsetof(GppGstCuda, load_library)},
        {"gst_cuda_memory_init_once", offsetof(GppGstCuda, memory_init_once)},
        {"gst_is_cuda_memory", offsetof(GppGstCuda, is_cuda_memory)},
        {"gst_cuda_context_new_wrapped", offsetof(GppGstCuda, context_new_wrapped)},
        {"gst_cuda_context_get_handle", offsetof(GppGstCuda, context_get_handle)},
        {"gst_cuda_buffer_pool_new", offsetof(GppGstCuda, buffer_pool_new)},
        {"gst_cuda_stream_new", offsetof(GppGstCuda, stream_new), true},
        {"gst_cuda_stream_get_handle", offsetof(GppGstCuda, stream_get_handle), true},
        {"gst_cuda_memory_get_stream", offsetof(GppGstCuda, memory_get_stream), true},
        {"gst_buffer_pool_config_get_cuda_stream", offsetof(GppGstCuda, pool_config_get_stream),
         true},
        {"gst_buffer_pool_config_set_cuda_stream", offsetof(GppGstCuda, pool_config_set_stream),
         true},
        {NULL},
    };
    GError *error = NULL;
    if (!gpp_cuda_load_driver(&error) ||
        !gpp_load_symbols(libraries, symbols, &gpp_gst_cuda, &error))
        return error;
    if (!gpp_gst_cuda.load_library())
        return g_error_new(GPP_ERROR, GPP_ERROR_UNAVAILABLE, "%s cannot use this NVIDIA driver",
                           libraries[0]);
    gpp_gst_cuda.memory_init_once();
    return NULL;
}

gboolean gpp_gst_cuda_load(GError **error)
{
    static GOnce once = G_ONCE_INIT;
    return gpp_load_once(&once, load, error);
}

CUstream gpp_gst_cuda_memory_stream(GppGstCudaMemory *memory)
{
    GppGstCudaStream *stream =
        gpp_gst_cuda.memory_get_stream ? gpp_gst_cuda.memory_get_stream(memory) : NULL;
    return stream ? gpp_gst_cuda.stream_get_handle(stream) : NULL;
}

int gpp_gst_cuda_context_device(GstObject *context)
{
    guint device;
    g_object_get(context, "cuda-device-id", &device, NULL);
    return (int)device;
}

bool gpp_gst_cuda_can_allocate(GstVideoFormat format)
{
    static const char *const formats[] = {
        "I420", "YV12", "I420_10LE", "Y42B", "I422_10LE", "NV12", "NV21", "P010_10LE",
        "Y444", "RGBP", "BGRP",      "GBR",  "RGBA",      "BGRA", "RGBx", "BGRx",
        "ARGB", "ABGR", "RGB",       "BGR",  "YUY2",      "UYVY", NULL,
    };
    return g_strv_contains(formats, gst_video_format_to_string(format));
}
