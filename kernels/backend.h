/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The one interface to the CPU, CUDA and Vulkan. Back ends execute jobs and decide nothing. */
#pragma once

#include "kernels/device.h"
#include "kernels/parts.h"

typedef struct GppBackendOptions {
    int device;         /* GPU index; -1: the best one */
    int n_threads;      /* CPU threads; 0: by cores and amount of work */
    bool hardware_only; /* refuse a GPU that is emulated in software */
} GppBackendOptions;

enum {
    GPP_N_SPARE_FENCES = 16
};

/* What one job did. The strings are static. */
typedef struct GppReport {
    const char *kernel;
    /* Pixel and tensor bytes moved by memcpy or a driver's copy, each time they were moved. */
    uint64_t input_bytes_copied, output_bytes_copied;
} GppReport;

/* Between two blocks that a back end's jobs write. */
typedef struct GppBlockCopy {
    GppBlock from, to;
    const GppCopy *items;
    size_t n_items;
} GppBlockCopy;

typedef struct GppBackend GppBackend;

typedef struct GppBackendOps {
    /* `fence` may be NULL. Otherwise it is set if the work is only queued. */
    gboolean (*run)(GppBackend *backend, const GppJob *job, GppReport *report, GppFence **fence,
                    GError **error);
    gboolean (*finish)(GppBackend *backend, GError **error); /* optional */
    void (*destroy)(GppBackend *backend);
    /* For GPUs, between blocks that the CPU cannot see. */
    gboolean (*copy)(GppBackend *backend, const GppBlockCopy *copy, GppFence **fence,
                     GError **error);
} GppBackendOps;

/* The first member of each back end's own struct. */
struct GppBackend {
    const GppBackendOps *ops;
    GppDevice *device;
    GppBackendKind kind;
    char name[96]; /* such as "cpu/avx2" or "cuda/NVIDIA H100" */
    bool borrowed; /* on someone else's Vulkan device, which was not chosen on its merits */
    GppPartLimit part_limit; /* by which a GPU cuts jobs; tests lower it */
    GppFence *fences[GPP_N_SPARE_FENCES];
    unsigned n_fences_made;
    gatomicrefcount references;
};

/* A GPU's driver is loaded here and no sooner. The error says what is missing. */
GppBackend *gpp_backend_open(GppBackendKind kind, const GppBackendOptions *options, GError **error);
/* Whether this process has one open, so that another need not start the driver. */
bool gpp_backend_is_in_use(GppBackendKind kind);
GppBackend *gpp_backend_ref(GppBackend *backend);
void gpp_backend_unref(GppBackend *backend);

/* For one thread at a time. Frames may be in host blocks, or in blocks of this back end's own
 * spaces and device. A GPU's target must be in the latter.
 *
 * When the target has `data`, it is complete on return, and `fence` is set to NULL. Otherwise the
 * work may only be queued: the job and its host blocks are then free again, but other blocks must
 * stay as they are until the fence is signalled. A failure leaves nothing queued. */
gboolean gpp_backend_submit(GppBackend *backend, const GppJob *job, GppReport *report,
                            GppFence **fence, GError **error);
/* The same with no fence. gpp_backend_finish() waits for all jobs so far. */
gboolean gpp_backend_run(GppBackend *backend, const GppJob *job, GppReport *report, GError **error);
gboolean gpp_backend_finish(GppBackend *backend, GError **error);

/* Follows the jobs so far, and precedes later ones. `fence` is set as by gpp_backend_submit(). */
gboolean gpp_backend_copy(GppBackend *backend, const GppBlockCopy *copy, GppFence **fence,
                          GError **error);

/* gpp_device_alloc() and gpp_device_release() on its device. */
gboolean gpp_backend_alloc(GppBackend *backend, size_t size, GppPurpose purpose, GppBlock *block,
                           GError **error);
void gpp_backend_release(GppBackend *backend, const GppBlock *block);

/* For back ends: sets up the base with one reference, and takes the caller's to the device. */
void gpp_backend_init(GppBackend *backend, const GppBackendOps *ops, GppDevice *device,
                      const char *variant);
/* For back ends: a reference to a fence that nobody else holds, to be signalled anew. */
GppFence *gpp_backend_take_fence(GppBackend *backend, GError **error);
const char *gpp_backend_kind_name(GppBackendKind kind);

GppBackend *gpp_cpu_open(const GppBackendOptions *options, GError **error);
GppBackend *gpp_cuda_open(const GppBackendOptions *options, GError **error);
GppBackend *gpp_vulkan_open(const GppBackendOptions *options, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(GppBackend, gpp_backend_unref)
