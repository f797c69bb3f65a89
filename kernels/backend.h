/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The one interface to the CPU, CUDA and Vulkan. Back ends execute jobs and decide nothing. */
#pragma once

#include "kernels/parts.h"

typedef enum GppBackendKind {
    GPP_BACKEND_CPU,
    GPP_BACKEND_CUDA,
    GPP_BACKEND_VULKAN,
} GppBackendKind;

typedef struct GppBackendOptions {
    int device;         /* GPU index; -1: the best one */
    int n_threads;      /* CPU threads; 0: by cores and amount of work */
    bool hardware_only; /* refuse a GPU that is emulated in software */
} GppBackendOptions;

typedef enum GppPurpose {
    GPP_PURPOSE_UPLOAD,   /* the CPU writes it, the back end reads it */
    GPP_PURPOSE_DOWNLOAD, /* the back end writes it, the CPU reads it */
    GPP_PURPOSE_DEVICE,   /* stays on the GPU; has no `data` */
} GppPurpose;

enum {
    GPP_BLOCK_ALIGNMENT = 256
};

/* What one job did. The strings are static. */
typedef struct GppReport {
    const char *kernel;
    /* Pixel and tensor bytes moved by memcpy or a driver's copy, each time they were moved. */
    uint64_t input_bytes_copied, output_bytes_copied;
} GppReport;

typedef struct GppBackend GppBackend;

typedef struct GppBackendOps {
    gboolean (*run)(GppBackend *backend, const GppJob *job, GppReport *report, GError **error);
    gboolean (*finish)(GppBackend *backend, GError **error); /* optional */
    gboolean (*alloc)(GppBackend *backend, size_t size, GppPurpose purpose, GppBlock *block,
                      GError **error);
    void (*release)(GppBackend *backend, const GppBlock *block);
    void (*destroy)(GppBackend *backend);
} GppBackendOps;

/* The first member of each back end's own struct. */
struct GppBackend {
    const GppBackendOps *ops;
    GppBackendKind kind;
    char name[96];       /* such as "cpu/avx2" or "cuda/NVIDIA H100" */
    bool unified_memory; /* it works on host memory as fast as on its own */
    bool borrowed;       /* on someone else's Vulkan device, which was not chosen on its merits */
    GppPartLimit part_limit; /* by which a GPU cuts jobs; tests lower it */
    gatomicrefcount references;
};

/* A GPU's driver is loaded here and no sooner. The error says what is missing. */
GppBackend *gpp_backend_open(GppBackendKind kind, const GppBackendOptions *options, GError **error);
GppBackend *gpp_backend_ref(GppBackend *backend);
void gpp_backend_unref(GppBackend *backend);

/* For one thread at a time. Takes host blocks, and blocks of this back end's own spaces and device.
 *
 * When the target has `data`, it is complete on return. Otherwise the work may only be queued:
 * the job and its host blocks are then free again, but other blocks must stay as they are until
 * gpp_backend_finish(). */
gboolean gpp_backend_run(GppBackend *backend, const GppJob *job, GppReport *report, GError **error);
gboolean gpp_backend_finish(GppBackend *backend, GError **error);

/* Memory that this back end reaches fastest for the purpose. For any thread. The caller keeps a
 * reference to the back end until it has released the block. */
gboolean gpp_backend_alloc(GppBackend *backend, size_t size, GppPurpose purpose, GppBlock *block,
                           GError **error);
void gpp_backend_release(GppBackend *backend, const GppBlock *block);

/* For back ends: sets up the base with one reference. */
void gpp_backend_init(GppBackend *backend, const GppBackendOps *ops, GppBackendKind kind,
                      const char *variant);
const char *gpp_backend_kind_name(GppBackendKind kind);

GppBackend *gpp_cpu_open(const GppBackendOptions *options, GError **error);
GppBackend *gpp_cuda_open(const GppBackendOptions *options, GError **error);
GppBackend *gpp_vulkan_open(const GppBackendOptions *options, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(GppBackend, gpp_backend_unref)
