/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* All that the engine does with memory: it imports frames, and runs jobs into pooled storage. */
#pragma once

#include "lib/memory/import.h"

typedef struct GppMemory {
    GppRouteContext routes;
    GstAtomicQueue *spare_imports;
    bool warned_of_copy;

    const GppExporter *exporter;
    GppProduct product;
    GstQuery *allocation; /* downstream's answer, if it gave one */
    GstBufferPool *pool;
} GppMemory;

/* The element, if there is one, is asked for the pipeline's GPU contexts. */
void gpp_memory_init(GppMemory *memory, GstElement *element);
void gpp_memory_stop(GppMemory *memory);
void gpp_memory_clear(GppMemory *memory);

/* Drops what belongs to the back end before. `backend` may be NULL. */
void gpp_memory_set_backend(GppMemory *memory, GppBackend *backend);
/* Keeps the pool if the caps are the same. */
void gpp_memory_set_output(GppMemory *memory, const GppExporter *exporter,
                           const GppProduct *product);

/* Keeps downstream's answer, and takes the pools out of it: we run our own. */
void gpp_memory_decide_allocation(GppMemory *memory, GstQuery *query);
/* Offers upstream the metas that we read and, once there is a back end, a pool. */
void gpp_memory_propose_allocation(GppMemory *memory, GstQuery *query);

GppImport *gpp_memory_import(GppMemory *memory, const GppVideo *video, GstBuffer *frame,
                             GError **error);

/* A flow with no error, such as flushing, comes from downstream's pool. */
GstFlowReturn gpp_memory_acquire(GppMemory *memory, GstBuffer **output, GError **error);

/* A job for some or all of an output's slots. An output may take several, one after the other. */
typedef struct GppWrite {
    GstBuffer *output;
    size_t offset; /* of the job's first slot, in bytes */
    GppJob job;    /* with no target */
    GppImport *const *imports;
    int n_imports;

    /* Results. */
    GppReport report;
    const char *route;
} GppWrite;

/* The job may only be queued. The imports are then referenced until it is done. */
gboolean gpp_memory_write(GppMemory *memory, GppWrite *write, GError **error);
