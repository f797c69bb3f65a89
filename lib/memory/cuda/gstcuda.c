/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "lib/memory/cuda/gstcuda.h"

#include "config.h"
#include "kernels/loader.h"

GppGstCuda gpp_gst_cuda;

bool gpp_gst_cuda_is_possible(void)
{
    guint major, minor, micro, nano;
    gst_version(&major, &minor, &micro, &nano);
    return minor >= 22 && minor <= GST_CUDA_LAST_MINOR && gpp_machine_has_nvidia_gpu();
}

static gboolean start(GError **error)
{
    if (!gpp_gst_cuda.load_library())
        return gpp_fail(
            error, GPP_ERROR_UNAVAILABLE,
            "GStreamer's CUDA library cannot use this NVIDIA driver. Update the driver");
    gpp_gst_cuda.memory_init_once();
    return TRUE;
}

gboolean gpp_gst_cuda_load(GError **error)
{
    static const char *const libraries[] = {"libgstcuda-1.0.so.0", NULL};
    static const GppSymbol symbols[] = {
        {"gst_cuda_load_library", (void *)&gpp_gst_cuda.load_library},
        {"gst_cuda_memory_init_once", (void *)&gpp_gst_cuda.memory_init_once},
        {"gst_is_cuda_memory", (void *)&gpp_gst_cuda.is_cuda_memory},
        {"gst_cuda_context_new_wrapped", (void *)&gpp_gst_cuda.context_new_wrapped},
        {"gst_cuda_context_get_handle", (void *)&gpp_gst_cuda.context_get_handle},
        {"gst_cuda_buffer_pool_new", (void *)&gpp_gst_cuda.buffer_pool_new},
        {"gst_cuda_stream_new", (void *)&gpp_gst_cuda.stream_new, true},
        {"gst_cuda_stream_get_handle", (void *)&gpp_gst_cuda.stream_get_handle, true},
        {"gst_cuda_memory_get_stream", (void *)&gpp_gst_cuda.memory_get_stream, true},
        {"gst_buffer_pool_config_get_cuda_stream", (void *)&gpp_gst_cuda.pool_config_get_stream,
         true},
        {"gst_buffer_pool_config_set_cuda_stream", (void *)&gpp_gst_cuda.pool_config_set_stream,
         true},
        {NULL},
    };
    static GppLibrary library = {"CUDA library of GStreamer", "Install gst-plugins-bad", libraries,
                                 symbols, start};
    return gpp_cuda_load_driver(error) && gpp_library_load(&library, error);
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
