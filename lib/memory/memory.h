/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* All that the engine does with memory: it imports frames, and runs jobs into pooled storage.
 *
 * Each kind of memory has a GppImporter, a GppStorage or both, and the engine knows nothing else
 * about it. Unless stated, functions are for the thread that runs jobs. */
#pragma once

#include <gst/video/video.h>

#include "kernels/backend.h"
#include "kernels/release-queue.h"

#define GPP_BACKEND_BIT(kind) (1u << (kind))
#define GPP_ALL_BACKENDS                                                    \
    (GPP_BACKEND_BIT(GPP_BACKEND_CPU) | GPP_BACKEND_BIT(GPP_BACKEND_CUDA) | \
     GPP_BACKEND_BIT(GPP_BACKEND_VULKAN))

#define GPP_RGB_AND_GRAY_FORMATS "RGB, BGR, RGBA, BGRA, RGBx, BGRx, RGBP, GRAY8"

typedef struct GppImporter GppImporter;
typedef struct GppStorage GppStorage;

/* What each output buffer must hold. */
typedef struct GppProduct {
    GstCaps *caps;
    bool is_video;
    GstVideoInfo info; /* of video */
    gsize size;
    GppTarget target; /* dense for a tensor, with the default strides for video; no block */
} GppProduct;

/* The memory of one element or processor. */
typedef struct GppMemory {
    GstElement *element; /* is asked for the pipeline's GPU contexts; may be NULL */
    GppBackendOptions options;
    bool may_decline_gpu; /* the back end is being chosen freely, and the CPU would do */
    bool caches_surfaces; /* the property */
    GppBackend *backend;  /* NULL until one is chosen */
    GData *state;         /* each kind of memory's caches; dropped before the back end is */
    GData *contexts_asked_for;
    GppReleaseQueue *queued_imports;

    /* Why frames are copied, from the first time that one is. The caller may take it to warn. */
    GError *copy_cause;
    bool has_copied;

    const GppStorage *storage;
    GppProduct product;
    GstQuery *allocation; /* downstream's answer, if it gave one */
    GstBufferPool *pool;
} GppMemory;

/* Returns a back end of that kind which reaches this kind of memory: a reference to the context's
 * own if that does, else a new one. `buffer` is a frame in that memory, or NULL if there is none.
 * NULL with no error means that any will do. */
typedef GppBackend *(*GppBindFunc)(GppMemory *context, GppBackendKind kind, GstBuffer *buffer,
                                   GError **error);

/* A stream of frames, as its caps describe it. */
typedef struct GppVideo {
    const GppImporter *importer; /* by caps feature */
    GstVideoInfo info;
    const GppFormat *format;
    GppColor color;
    bool states_matrix; /* which is otherwise a guess */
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
    bool ignores_caps_format; /* the memory says what it holds, so nothing is ever unpacked */
    /* Optional: replaces gst_video_info_from_caps(). */
    gboolean (*parse_caps)(const GstCaps *caps, GstVideoInfo *info, GError **error);
    /* Optional: whether a buffer is in this memory although its caps do not say so. */
    gboolean (*recognizes)(GstBuffer *buffer);
    GppBindFunc bind; /* optional */
    /* Optional: a pool to offer upstream, not yet configured; NULL for none. */
    GstBufferPool *(*new_pool)(GppMemory *context, const GppVideo *video);
    /* Also called with a back end that it cannot serve. GPP_ERROR_UNAVAILABLE passes the buffer on
     * to `fallback`, with one warning. A failure leaves nothing to release. */
    gboolean (*import)(GppMemory *context, const GppVideo *video, GppImport *import,
                       GError **error);
    /* Optional: these enclose each job that reads the import, and may be repeated for one job. */
    void (*before_job)(GppImport *import);
    void (*after_job)(GppImport *import);
    void (*release)(GppImport *import); /* optional */
    /* Optional: takes what `import` passes on, and counts its own copies. */
    const GppImporter *fallback;
};

/* A job for some or all of an output's slots. An output may take several, one after the other. */
typedef struct GppWrite {
    GstBuffer *output;
    size_t offset; /* of the job's first slot, in bytes */
    int n_copies;  /* of each frame, in a target of patches */
    GppJob job;    /* with no target */
    GppImport *const *imports;
    int n_imports;

    /* Results. */
    GppReport report;
    const char *route; /* for `stats`; static */

    GstMapInfo map; /* the storage's own */
} GppWrite;

/* Where the bytes of outputs live. How they leave, and with which metas, is the engine's matter. */
struct GppStorage {
    const char *feature;
    bool for_tensors, for_video;
    const char *video_formats; /* as caps write them; NULL: all */
    guint (*backends)(void);   /* as an importer's */
    GppBindFunc bind;          /* optional; an input's comes first */
    /* Returns a configured pool for the context's product. */
    GstBufferPool *(*new_pool)(GppMemory *context, GError **error);
    /* Sets the route, and adds the block and any strides of its own to the job's target. */
    gboolean (*begin)(GppMemory *context, GppWrite *write, GError **error);
    /* Optional: replaces gpp_backend_submit(). */
    gboolean (*submit)(GppMemory *context, GppWrite *write, GppFence **fence, GError **error);
    /* Follows every successful begin(), also when the job failed. It leaves the job's fence where
     * consumers will find it, or else waits for it. */
    gboolean (*end)(GppWrite *write, GppFence *fence, GError **error);
};

/* In order of preference, with system memory last, then NULL. */
extern const GppImporter *const gpp_importers[];
extern const GppStorage *const gpp_storages[];
extern const GppImporter gpp_system_importer;
extern const GppStorage gpp_system_storage;
/* The `backends` of memory that the CPU can map. */
guint gpp_all_backends(void);

void gpp_memory_init(GppMemory *memory, GstElement *element);
/* Frees all that it holds. It may be used again. */
void gpp_memory_stop(GppMemory *memory);

/* A back end for when no kind of memory binds one: the current one, if it will do. */
GppBackend *gpp_memory_open_backend(GppMemory *memory, GppBackendKind kind, GError **error);
/* Drops what belongs to the back end before. `backend` may be NULL. */
void gpp_memory_set_backend(GppMemory *memory, GppBackend *backend);
/* Keeps the pool if the caps are the same. */
void gpp_memory_set_output(GppMemory *memory, const GppStorage *storage, const GppProduct *product);

/* Keeps downstream's answer, and takes the pools out of it: we run our own. */
void gpp_memory_decide_allocation(GppMemory *memory, GstQuery *query);
/* Offers upstream the metas that we read and, once there is a back end, a pool for `video`, which
 * may be NULL. Upstream cannot tell why that pool has no buffer, so `report` is given the element
 * and the error to keep, on upstream's thread. */
typedef void (*GppReportFunc)(GstElement *element, GError *error);
void gpp_memory_propose_allocation(GppMemory *memory, GstQuery *query, const GppVideo *video,
                                   GppReportFunc report);
/* Whether upstream took that pool for system memory. With a GPU it would then be pinned. */
bool gpp_frame_is_from_upload_pool(const GstBuffer *frame);
/* Answers a neighbour that asks for a GPU context. For any thread. */
gboolean gpp_memory_answer_context_query(GstElement *element, GstQuery *query);

/* The importer of the memory that a buffer is really in. */
const GppImporter *gpp_importer_for_buffer(const GppVideo *video, GstBuffer *buffer);
GppImport *gpp_memory_import(GppMemory *memory, const GppVideo *video, GstBuffer *frame,
                             GError **error);
GppImport *gpp_import_ref(GppImport *import);
void gpp_import_unref(GppImport *import);

/* A flow with no error, such as flushing, comes from downstream's pool. */
GstFlowReturn gpp_memory_acquire(GppMemory *memory, GstBuffer **output, GError **error);
/* The job may only be queued. The imports are then referenced until it is done. */
gboolean gpp_memory_write(GppMemory *memory, GppWrite *write, GError **error);
/* From one output to another, in order with the jobs. `items` is of GppCopy. */
gboolean gpp_memory_copy(GppMemory *memory, GstBuffer *from, GstBuffer *to, const GArray *items,
                         GError **error);
/* Waits until all outputs so far are written, and their imports are let go. */
gboolean gpp_memory_finish(GppMemory *memory, GError **error);
