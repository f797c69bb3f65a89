/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/check/faults/scenarios.h"

#include <stddef.h>

/* Keeps upstream from our pool, so that frames are staged. */
#define PAGEABLE "identity drop-allocation=true ! "
#define SMALL SOURCE(2, NV12, 96, 64)
#define SUBJECT "gpupreproc name=subject width=32 height=24"

/* clang-format off */
const Scenario scenarios[] = {
    {"table", SMALL SUBJECT " method=lanczos"},
    {"regions", SOURCE(2, I420, 96, 64) PAGEABLE SUBJECT " antialias=true batch-size=2 "
                "regions=list region-list=\"0,0,40,40;30,10,60,50;5,5,12,12\""},
    {"resize", SOURCE(2, RGB, 96, 64) "gpuresize name=subject width=40 height=40 fit=letterbox"},
    {"threads", SOURCE(1, RGBA, 800, 400) PAGEABLE
                "gpupreproc name=subject n-threads=3 method=area width=400 height=200"},
    {"parts", SOURCE(1, RGBA, 1280, 720) PAGEABLE SUBJECT " method=area",
     {"vulkan", "cuda", "cuda-stub"}},
    {"batch", SMALL "subject. " SOURCE(2, RGB, 50, 40) "gpubatch name=subject width=32 height=24"},
    /* The last element has an output for each region that got its class. */
    {"model", SMALL SUBJECT " regions=tiles tile-rows=1 batch-size=3 batch-frames=true ! "
              "gpuinfer name=infer provider=cpu n-threads=1 ! gpupostproc ! "
              "gpupreproc backend=cpu regions=meta batch-size=1 width=8 height=8", {"cpu", "cuda"}},
    {"cuda-tensor", SMALL SUBJECT " ! other/tensors(memory:CUDATensor)", {"cuda", "cuda-stub"},
     .gpu_output = true},
    {"cuda-memory", SMALL "cudaupload ! video/x-raw(memory:CUDAMemory) ! " SUBJECT, {"cuda"}},
    {"vulkan-buffer", SMALL SUBJECT " ! other/tensors(memory:VulkanBuffer)", {"vulkan"},
     .gpu_output = true},
    {"vulkan-buffer-input", SOURCE(2, RGBA, 96, 64) "vulkanupload ! "
                            "video/x-raw(memory:VulkanBuffer) ! " SUBJECT, {"vulkan"}},
    /* The download waits for the upload, whose images GStreamer would else free while in use. */
    {"vulkan-image-input", SMALL "vulkanupload name=upload ! "
                           "video/x-raw(memory:VulkanImage) ! tee name=tee ! "
                           "vulkandownload name=download ! queue ! fakesink "
                           "tee. ! " SUBJECT, {"vulkan"}},
    {"dma-buf", SMALL "identity name=dmabuf drop-allocation=true ! " SUBJECT,
     {"cpu", "vulkan", "cuda-stub"}, .dma_bufs = true},
    {"auto", HEAVY_PIPELINE, {"vulkan", "cuda", "cuda-stub"}, .automatic = true},
    {NULL},
};
/* clang-format on */
