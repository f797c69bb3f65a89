/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/selftest/routes.h"

/* More frames than any pool has buffers, each unlike the last, so that old pixels show. */
#define FRAMES " num-buffers=40"
#define PATTERN_IN(format)                         \
    "videotestsrc horizontal-speed=6" FRAMES " ! " \
    "video/x-raw,width=1920,height=1080,framerate=1000/1,format=" format
#define PATTERN PATTERN_IN("NV12")
/* The same, in the program's own folder. */
#define CLIP "filesrc location=clip.h264 ! h264parse"
#define JPEGS(format) PATTERN_IN(format) " ! jpegenc ! jpegparse"
#define USB_CAMERA "v4l2src io-mode=dmabuf" FRAMES " ! video/x-raw"

#define NVMM "video/x-raw(memory:NVMM)"
#define CUDA "video/x-raw(memory:CUDAMemory)"
#define TO_NVMM(format) PATTERN " ! " NVMM_CONVERTER " ! " NVMM ",format=" format
#define BLOCK_LINEAR PATTERN " ! nvvidconv bl-output=true ! " NVMM ",format=NV12"
#define PITCHED PATTERN " ! " NVMM_CONVERTER " bl-output=false ! " NVMM ",format=NV12"
#define FROM_NVMM(format) NVMM_CONVERTER " ! video/x-raw,format=" format
#define FROM_CUDA(format) "cudadownload ! video/x-raw,format=" format
#define TENSOR "other/tensors"
#define CUDA_TENSOR "other/tensors(memory:CUDATensor)"

const Route routes[] = {
    {"CPU", PATTERN, NULL, "cpu", TENSOR, ROUTE_BASELINE},
    {"Vulkan, our pool", PATTERN, NULL, "vulkan", TENSOR},
    {"CUDA, our pool", PATTERN, NULL, "cuda", TENSOR},
    {"CUDA, upstream's memory", PATTERN, "identity", "cuda", TENSOR},
    {"CUDA, our pool, CUDA tensor", PATTERN, NULL, "cuda", CUDA_TENSOR},
    {"CUDAMemory", PATTERN " ! cudaupload ! " CUDA, FROM_CUDA("NV12"), "cuda", CUDA_TENSOR},
    {"CUDAMemory to RGBA", PATTERN " ! cudaupload ! " CUDA, FROM_CUDA("NV12"), "cuda",
     CUDA " ! " FROM_CUDA("RGBA")},
    {"nvh264dec", CLIP " ! nvh264dec ! " CUDA, FROM_CUDA("NV12"), "cuda", CUDA_TENSOR},

    {"NVMM block-linear", BLOCK_LINEAR, FROM_NVMM("NV12"), "cuda", CUDA_TENSOR, ROUTE_REGISTERS},
    {"NVMM pitched", PITCHED, FROM_NVMM("NV12"), "cuda", CUDA_TENSOR, ROUTE_REGISTERS},
    {"NVMM RGBA", TO_NVMM("RGBA"), FROM_NVMM("RGBA"), "cuda", CUDA_TENSOR},
    {"NVMM, system tensor", TO_NVMM("NV12"), FROM_NVMM("NV12"), "cuda", TENSOR},
    {"NVMM to RGBA", TO_NVMM("NV12"), FROM_NVMM("NV12"), "cuda", NVMM " ! " FROM_NVMM("RGBA")},
    {"NVMM beside a display", BLOCK_LINEAR, FROM_NVMM("NV12"), "cuda", CUDA_TENSOR,
     ROUTE_DISPLAYED},
    {"NVMM to a display", BLOCK_LINEAR, FROM_NVMM("NV12"), "cuda", NVMM " ! " FROM_NVMM("RGBA"),
     ROUTE_DISPLAYED},
    {"nvvideoconvert", PATTERN " ! nvvideoconvert ! " NVMM ",format=NV12",
     "nvvideoconvert ! video/x-raw,format=NV12", "cuda", CUDA_TENSOR},
    {"nvv4l2decoder, H.264", CLIP " ! " NVMM_DECODER " ! " NVMM, FROM_NVMM("NV12"), "cuda",
     CUDA_TENSOR, ROUTE_REGISTERS},
    {"nvv4l2decoder, MJPEG 4:2:0", JPEGS("I420"), "jpegdec", "cuda", CUDA_TENSOR, ROUTE_JPEG},
    {"nvv4l2decoder, MJPEG 4:2:2", JPEGS("Y42B"), "jpegdec", "cuda", CUDA_TENSOR, ROUTE_JPEG},
    {"gpudspreproc", CLIP " ! " NVMM_DECODER " ! " NVMM, FROM_NVMM("NV12"), "cuda", NVMM,
     ROUTE_DEEPSTREAM | ROUTE_REGISTERS},

    {"nvarguscamerasrc", "nvarguscamerasrc" FRAMES " ! " NVMM, FROM_NVMM("NV12"), "cuda",
     CUDA_TENSOR, ROUTE_CAMERA | ROUTE_REGISTERS},
    {"nvv4l2camerasrc", "nvv4l2camerasrc" FRAMES " ! " NVMM, FROM_NVMM("UYVY"), "cuda", CUDA_TENSOR,
     ROUTE_CAMERA | ROUTE_REGISTERS},
    {"v4l2src dma-buf, CUDA", USB_CAMERA, "identity", "cuda", CUDA_TENSOR, ROUTE_CAMERA},
    {"v4l2src dma-buf, Vulkan", USB_CAMERA, "identity", "vulkan", TENSOR, ROUTE_CAMERA},
    {NULL},
};
