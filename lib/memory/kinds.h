/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The kinds of memory, and what they share. The engine does not include this. */
#pragma once

#include "lib/memory/memory.h"

extern const GppImporter gpp_cuda_importer, gpp_nvmm_importer, gpp_dmabuf_importer,
    gpp_vulkan_image_importer, gpp_vulkan_buffer_importer;
extern const GppStorage gpp_cuda_tensor_storage, gpp_cuda_video_storage, gpp_nvmm_storage,
    gpp_vulkan_buffer_storage;

/* Importing */

/* The bytes of the buffer that one plane's rows cover. */
typedef struct GppPlaneBytes {
    gsize start, size;
    gsize row0; /* from `start` */
    ptrdiff_t stride;
} GppPlaneBytes;

/* By GstVideoMeta, else by the caps. Fails if the rows do not lie within the buffer. */
gboolean gpp_import_locate_plane(const GppImport *import, const GppVideo *video, int plane,
                                 GppPlaneBytes *bytes, GError **error);
/* The one memory that holds those bytes, or NULL. `row0` is where row 0 lies in its maxsize. */
GstMemory *gpp_import_find_memory(const GppImport *import, GppPlaneBytes bytes, gsize *row0);

/* Says why a frame could not be read in place. */
void gpp_memory_note_copy(GppMemory *memory, const GError *cause);

/* The pipeline's GPU contexts */

/* They are asked in this order, which GstContext lays down. */
typedef enum GppContextSource {
    GPP_CONTEXT_OWN = 1 << 0,
    GPP_CONTEXT_DOWNSTREAM = 1 << 1,
    GPP_CONTEXT_UPSTREAM = 1 << 2,
    GPP_CONTEXT_APPLICATION = 1 << 3,
    GPP_CONTEXT_ANY = (1 << 4) - 1,
} GppContextSource;

/* A reference to the first object that a GstContext of that type holds and that `accept`, if there
 * is one, takes. NULL if there is none, or no element to ask through. */
gpointer gpp_context_find(GppMemory *memory, const char *type, guint sources,
                          bool (*accept)(gpointer object, gconstpointer data), gconstpointer data);
GstContext *gpp_context_new(const char *type, bool persistent, gpointer object);
/* The element gives it to neighbours that ask, and may announce it on the bus. Takes `context`. */
void gpp_context_share(GppMemory *memory, GstContext *context, bool announce);

/* Allocating */

G_DECLARE_FINAL_TYPE(GppAllocator, gpp_allocator, GPP, ALLOCATOR, GstAllocator)

/* A kind of GstMemory. A share of one has only the first `shared_size` bytes of its struct. */
typedef struct GppAllocatorOps {
    const char *mem_type;
    size_t struct_size, shared_size;
    /* Gets a zeroed struct, whose GstMemory is set up afterwards. */
    gboolean (*init)(GppAllocator *allocator, GstMemory *memory, gsize maxsize,
                     const GstAllocationParams *params, GError **error);
    void (*clear)(GppAllocator *allocator, GstMemory *memory);
    GstMemoryMapFullFunction map;
    GstMemoryUnmapFullFunction unmap; /* optional */
    GstMemoryCopyFunction copy;       /* optional; the default copies into system memory */
} GppAllocatorOps;

/* Its memory may outlive the element, so it holds a device and no back end. */
struct _GppAllocator {
    GstAllocator parent;
    const GppAllocatorOps *ops;
    GppDevice *device;
    int width, height; /* of the product's pictures */

    /* Under the object's lock. A failure goes to `report`, or else stays for the next to ask. */
    GWeakRef element;
    GppReportFunc report;
    GError *failure;
};

GstAllocator *gpp_allocator_new(const GppAllocatorOps *ops, const GppMemory *memory);
/* The whole that a memory is a share of, or else the memory itself. */
static inline gpointer gpp_whole_memory(GstMemory *memory)
{
    return memory->parent ? memory->parent : memory;
}
/* Of the allocator that a pool is configured with, if it is one of ours. */
GError *gpp_pool_take_failure(GstBufferPool *pool);
void gpp_pool_report_failures(GstBufferPool *pool, GstElement *element, GppReportFunc report);

/* Output pools have no maximum, so that a consumer that holds every buffer stalls nothing. These
 * take the pool and `config`, or the allocator. */
GstBufferPool *gpp_pool_configure(GstBufferPool *pool, GstStructure *config,
                                  const GppProduct *product, gsize size, GError **error);
GstBufferPool *gpp_pool_new(GstAllocator *allocator, const GppProduct *product, gsize size,
                            GError **error);

/* A pool of the back end's host memory for upstream to write frames into, not yet configured. */
GstBufferPool *gpp_upload_pool_new(GppMemory *memory, const GppVideo *video);
/* The block that a memory lies in, if it is host memory of that kind of back end. It may be another
 * element's: pinned memory is portable, and Vulkan stages what is another device's. */
const GppBlock *gpp_host_memory_block(GstMemory *memory, const GppBackend *backend);
