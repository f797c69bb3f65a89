/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What outlives a back end: the device that frees its memory, and the fences of its jobs. Neither
 * holds threads, kernels or staging. All of this is for any thread. */
#pragma once

#include "kernels/job.h"

typedef enum GppBackendKind {
    GPP_BACKEND_CPU,
    GPP_BACKEND_CUDA,
    GPP_BACKEND_VULKAN,
} GppBackendKind;

typedef enum GppPurpose {
    GPP_PURPOSE_UPLOAD,   /* the CPU writes it, the back end reads it */
    GPP_PURPOSE_DOWNLOAD, /* the back end writes it, the CPU reads it */
    GPP_PURPOSE_DEVICE,   /* stays on the GPU; has no `data` */
} GppPurpose;

enum {
    GPP_BLOCK_ALIGNMENT = 256
};

typedef struct GppDevice GppDevice;

/* Tells when the GPU has done some work. */
typedef struct GppFence {
    GppDevice *device;
    uint64_t handle;       /* a CUevent or a VkFence */
    gint done, references; /* atomic */
} GppFence;

/* All but `destroy` are called between `enter` and `leave`. */
typedef struct GppDeviceOps {
    gboolean (*alloc)(GppDevice *device, size_t size, GppPurpose purpose, GppBlock *block,
                      GError **error);
    void (*release)(GppDevice *device, const GppBlock *block);
    void (*destroy)(GppDevice *device);

    /* For GPUs. */
    gboolean (*create_fence)(GppFence *fence, GError **error);
    bool (*poll_fence)(GppFence *fence);
    gboolean (*sleep_on_fence)(GppFence *fence, GError **error);
    void (*destroy_fence)(GppFence *fence);

    /* Optional: these prepare the calling thread for the driver, and nest. */
    gboolean (*enter)(GppDevice *device, GError **error);
    void (*leave)(GppDevice *device);
} GppDeviceOps;

/* The first member of each back end's own struct. */
struct GppDevice {
    const GppDeviceOps *ops;
    GppBackendKind kind;
    bool unified_memory; /* it works on host memory as fast as on its own */
    bool uncached_host;  /* the CPU is slow to read that device's host memory */
    gint waits_long;     /* atomic: the last wait outlasted all polling */
    unsigned epoch;
    gint references; /* atomic */
};

/* Sets up the base with one reference. A GPU's driver must be loaded by now. */
void gpp_device_init(GppDevice *device, const GppDeviceOps *ops, GppBackendKind kind);
GppDevice *gpp_device_ref(GppDevice *device);
/* For lists that hold no reference: fails if the device is being destroyed. */
bool gpp_device_try_ref(GppDevice *device);
void gpp_device_unref(GppDevice *device);

/* Whether this is a forked child of the process that opened the GPU, or the process is exiting.
 * The driver may then not be called, so the device's memory and fences are left to the system. */
bool gpp_device_is_abandoned(const GppDevice *device);
/* Fails if it is. */
gboolean gpp_device_check_usable(const GppDevice *device, GError **error);

/* Enclose any call that may reach the driver, also through another library. */
gboolean gpp_device_enter(GppDevice *device, GError **error);
void gpp_device_leave(GppDevice *device);

/* Memory that the device reaches fastest for the purpose. The caller keeps a reference to the
 * device until it has released the block, and releases it only when no job uses it. */
gboolean gpp_device_alloc(GppDevice *device, size_t size, GppPurpose purpose, GppBlock *block,
                          GError **error);
void gpp_device_release(GppDevice *device, const GppBlock *block);

/* Calls `poll` until it is true, for a short while, and then `sleep`, whose result it returns. */
gboolean gpp_device_wait(GppDevice *device, bool (*poll)(void *work),
                         gboolean (*sleep)(void *work, GError **error), void *work, GError **error);

/* For back ends, which then have the GPU signal it. */
GppFence *gpp_fence_new(GppDevice *device, GError **error);

/* These take NULL, which stands for work that is already done. */
GppFence *gpp_fence_ref(GppFence *fence);
void gpp_fence_unref(GppFence *fence);
void gpp_fence_replace(GppFence **place, GppFence *fence);
/* Polls briefly, and then sleeps. After a failure the work's result is undefined. */
gboolean gpp_fence_wait(GppFence *fence, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(GppFence, gpp_fence_unref)
