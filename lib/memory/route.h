/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The ways in and out. Each kind of memory has an importer, an exporter or both, and the engine
 * knows nothing else about it. Unless stated, functions are called by the streaming thread. */
#pragma once

#include <gst/video/video.h>

#include "kernels/backend.h"

#define GPP_BACKEND_BIT(kind) (1u << (kind))
#define GPP_ALL_BACKENDS                                                    \
    (GPP_BACKEND_BIT(GPP_BACKEND_CPU) | GPP_BACKEND_BIT(GPP_BACKEND_CUDA) | \
     GPP_BACKEND_BIT(GPP_BACKEND_VULKAN))

/* What an element's routes share, from start to stop. */
typedef struct GppRouteContext {
    GstElement *element;
    GppBackendOptions options;
    GppBackend *backend; /* NULL until one is chosen */
    GData *state;        /* routes keep their caches here; dropped before the back end is */
    bool asked_for_cuda_context;
} GppRouteContext;

/* Returns a back end of that kind which reaches the route's memory: a reference to the context's
 * own if that does, else a new one. `buffer` is a frame in that memory, or NULL if there is none.
 * NULL with no error means that any will do. */
typedef GppBackend *(*GppBindFunc)(GppRouteContext *context, GppBackendKind kind, GstBuffer *buffer,
                                   GError **error);

typedef struct GppImporter GppImporter;

/* A stream of frames, as its caps describe it. */
typedef struct GppVideo {
    const GppImporter *importer; /* by caps feature */
    GstVideoInfo info;
    const GppFormat *format;
    GppColor color;
} GppVideo;

/* One buffer, made readable for the back end. It stays so until the last reference goes, which may
 * happen on any thread. */
typedef struct GppImport {
    GstBuffer *buffer;
    GppBackend *backend;
    /* Format, size and colour come filled in from the caps and GstVideoMeta; an importer adds the
     * planes, and may correct the rest where the memory knows better. */
    GppFrame frame;
    const char *route; /* for `stats`; static */
    guint64 bytes_copied;

    /* The importer's own. */
    const GppImporter *importer;
    GstMapInfo maps[GPP_MAX_PLANES];
    int n_maps;
    void *state, *plane_state[GPP_MAX_PLANES];

    gatomicrefcount references;
    GstAtomicQueue *spares; /* where it goes to be used again */
} GppImport;

struct GppImporter {
    const char *feature;
    const char *kindred_feature; /* optional: where video stays on the GPU if not in `feature` */
    /* Bits of the back ends that can take this memory on this machine. For any thread, and must
     * load no driver. `backend=auto` tries the GPUs among them, unless this is system memory. */
    guint (*backends)(void);
    /* Optional: the GPUs worth trying for `auto`, where the others could only copy. */
    guint (*likely_gpus)(void);
    /* Optional: the caps to offer, when they are not `formats` under the feature. Any thread. */
    GstCaps *(*caps)(const GstCaps *formats);
    /* Optional: replaces gst_video_info_from_caps(). */
    gboolean (*parse_caps)(const GstCaps *caps, GstVideoInfo *info, GError **error);
    /* Optional: whether a buffer is in this memory although its caps do not say so. */
    gboolean (*recognizes)(GstBuffer *buffer);
    GppBindFunc bind; /* optional */
    /* Optional: a pool to offer upstream, not yet configured; NULL for none. */
    GstBufferPool *(*new_pool)(GppRouteContext *context, const GppVideo *video);
    /* Also called with a back end that it cannot serve. GPP_ERROR_UNAVAILABLE passes the buffer on
     * to `fallback`, with one warning. A failure leaves nothing to release. */
    gboolean (*import)(GppRouteContext *context, const GppVideo *video, GppImport *import,
                       GError **error);
    /* Optional: these enclose each job that reads the import, and may be repeated for one job. */
    void (*before_job)(GppImport *import);
    void (*after_job)(GppImport *import);
    void (*release)(GppImport *import);
    /* Optional: takes what `import` passes on, and counts its own copies. */
    const GppImporter *fallback;
};

/* What an output pool must hold. */
typedef struct GppProduct {
    GstCaps *caps;
    bool is_video;
    GstVideoInfo info; /* of video */
    gsize size;
    GppTarget target; /* dense for a tensor, with the default strides for video; no block */
} GppProduct;

/* One output buffer while it is being written. */
typedef struct GppExport {
    GstBuffer *buffer;
    GppTarget target;  /* comes as the product's; the exporter adds the block and its own strides */
    const char *route; /* for `stats`; static */
    /* What the job reads. An exporter that leaves work queued references them until it is done. */
    GppImport *const *imports;
    int n_imports;

    /* The exporter's own. */
    GstMapInfo map;
    void *state;
} GppExport;

typedef struct GppExporter {
    const char *feature;
    bool for_tensors, for_video;
    const char *video_formats; /* as caps write them; NULL: all */
    guint (*backends)(void);   /* as an importer's */
    GppBindFunc bind;          /* optional; an input's comes first */
    /* Returns a configured pool. `allocation` is downstream's answer, or NULL. */
    GstBufferPool *(*new_pool)(GppRouteContext *context, const GppProduct *product,
                               GstQuery *allocation, GError **error);
    gboolean (*begin)(GppRouteContext *context, const GppProduct *product, GppExport *export,
                      GError **error);
    /* Optional: replaces gpp_backend_run(). */
    gboolean (*run)(GppRouteContext *context, GppExport *export, const GppJob *job,
                    GppReport *report, GError **error);
    /* Follows every successful begin(), also when the job failed. */
    gboolean (*end)(GppRouteContext *context, GppExport *export, GError **error);
} GppExporter;

/* In order of preference, with system memory last, then NULL. */
extern const GppImporter *const gpp_importers[];
extern const GppExporter *const gpp_exporters[];
extern const GppImporter gpp_system_importer;
extern const GppExporter gpp_system_exporter;

/* Answers a neighbour that asks for a GPU context. For any thread. */
gboolean gpp_routes_answer_context_query(GstElement *element, GstQuery *query);
