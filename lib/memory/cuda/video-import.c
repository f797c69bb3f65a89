/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Frames in GStreamer's CUDA memory, read where they are. */
#include "lib/memory/cuda/context.h"
#include "lib/memory/cuda/routes.h"
#include "lib/memory/cuda/timeline.h"
#include "lib/memory/import.h"

guint gpp_cuda_memory_backends(void)
{
    return gpp_gst_cuda_is_possible() ? GPP_BACKEND_BIT(GPP_BACKEND_CUDA) : 0;
}

static GppGstCudaMemory *cuda_memory_of(GstBuffer *buffer)
{
    GstMemory *memory = gst_buffer_n_memory(buffer) == 1 ? gst_buffer_peek_memory(buffer, 0) : NULL;
    return memory && gpp_gst_cuda.is_cuda_memory(memory) ? (GppGstCudaMemory *)memory : NULL;
}

/* `device` wins over where the frames are. They are then copied, and a warning says why. */
static GppBackend *bind_to_frames(GppRouteContext *routes, GppBackendKind kind, GstBuffer *buffer,
                                  GError **error)
{
    if (!gpp_gst_cuda_load(error))
        return NULL;
    const GppGstCudaMemory *memory = buffer ? cuda_memory_of(buffer) : NULL;
    g_autoptr(GstObject) context =
        memory ? gst_object_ref(memory->context) : gpp_cuda_upstream_context(routes->element);
    if (!context)
        return gpp_cuda_bind_pipeline(routes, kind, buffer, error);
    if (!gpp_cuda_device_is_allowed(routes, gpp_gst_cuda_context_device(context)))
        return NULL;
    return gpp_cuda_bind_shared(routes, context, error);
}

static bool is_backends(const GppRouteContext *routes, GstObject *context)
{
    return gpp_gst_cuda.context_get_handle(context) == gpp_cuda_context(routes->backend);
}

static GstBufferPool *new_frame_pool(GppRouteContext *routes, const GppVideo *video)
{
    if (routes->backend->kind != GPP_BACKEND_CUDA ||
        !gpp_gst_cuda_can_allocate(GST_VIDEO_INFO_FORMAT(&video->info)))
        return NULL;
    /* Some decoders would take a pool of another context than their own. */
    g_autoptr(GstObject) upstream = gpp_cuda_upstream_context(routes->element);
    g_autoptr(GstObject) context = gpp_cuda_backend_context(routes, NULL);
    if (!context || (upstream && !is_backends(routes, upstream)))
        return NULL;
    return gpp_gst_cuda.buffer_pool_new(upstream ? upstream : context);
}

/* As when gpubatch's decoders have a context each. An event of ours cannot be recorded there. */
static gboolean reach_other_context(GppRouteContext *routes, GppGstCudaMemory *memory,
                                    const void *data, CUdeviceptr *address, GError **error)
{
    const int theirs = gpp_gst_cuda_context_device(memory->context);
    const int ours = gpp_cuda_device(routes->backend);
    if (theirs != ours)
        return gpp_fail(error, GPP_ERROR_UNAVAILABLE,
                        "they are on GPU %d, and the element runs on device=%d", theirs, ours);
    if (!gpp_cuda_reach(routes->backend, data, address, NULL))
        return gpp_fail(error, GPP_ERROR_UNAVAILABLE,
                        "they are in several CUDA contexts; give the whole pipeline one");

    if (!gpp_cuda_push(gpp_gst_cuda.context_get_handle(memory->context), error))
        return FALSE;
    const gboolean written =
        GPP_CUDA_CALL(error, cuStreamSynchronize, gpp_gst_cuda_memory_stream(memory));
    gpp_cuda_pop();
    return written;
}

/* The NEED_SYNC flag is not consulted: another reader clears it before its own wait is over. */
static gboolean follow_producer(GppRouteContext *routes, GppGstCudaMemory *memory,
                                const GstMapInfo *map, CUdeviceptr *address, GError **error)
{
    if (!is_backends(routes, memory->context))
        return reach_other_context(routes, memory, map->data, address, error);
    *address = (CUdeviceptr)map->data;
    return gpp_cuda_timeline_follow(gpp_cuda_timeline_get(routes),
                                    gpp_gst_cuda_memory_stream(memory), error);
}

/* With no video meta, only the memory knows its pitch. */
static GppVideo with_pitch_of(const GppGstCudaMemory *memory, const GppVideo *video)
{
    GppVideo pitched = *video;
    if (memory && memory->info.finfo == video->info.finfo)
        pitched.info = memory->info;
    return pitched;
}

static gboolean place_planes(GppImport *import, const GppVideo *video,
                             const GppGstCudaMemory *memory, GppBlock block, GError **error)
{
    const GppVideo pitched = with_pitch_of(memory, video);
    for (int plane = 0; plane < import->frame.format->n_planes; plane++) {
        GppPlaneBytes bytes;
        if (!gpp_import_locate_plane(import, &pitched, plane, &bytes, error))
            return FALSE;
        import->frame.plane[plane] = (GppPlane){block, bytes.start + bytes.row0, bytes.stride};
    }
    return TRUE;
}

static void unmap_frame(GppImport *import)
{
    gst_memory_unmap(import->maps[0].memory, &import->maps[0]);
}

static gboolean map_frame(GppRouteContext *routes, const GppVideo *video, GppImport *import,
                          GError **error)
{
    if (routes->backend->kind != GPP_BACKEND_CUDA)
        return gpp_fail(error, GPP_ERROR_UNAVAILABLE, "%s cannot read CUDA memory",
                        routes->backend->name);
    if (!gpp_gst_cuda_load(error))
        return FALSE;
    GppGstCudaMemory *memory = cuda_memory_of(import->buffer);
    if (!memory)
        return gpp_fail(error, GPP_ERROR_UNAVAILABLE,
                        "their caps say " GPP_CUDA_MEMORY_FEATURE
                        ", but a buffer is not one such memory");

    /* What the CPU wrote is uploaded by this map. */
    GstMapInfo *map = &import->maps[0];
    if (GST_MEMORY_FLAG_IS_SET(memory, GPP_GST_CUDA_NEEDS_UPLOAD))
        import->bytes_copied = memory->parent.size;
    if (!gst_memory_map(&memory->parent, map, GST_MAP_READ | GPP_GST_CUDA_MAP))
        return gpp_fail(error, GPP_ERROR_FRAME, "The frame's CUDA memory cannot be mapped");

    CUdeviceptr address;
    import->route = "cuda";
    if (follow_producer(routes, memory, map, &address, error) &&
        place_planes(import, video, memory,
                     (GppBlock){GPP_SPACE_CUDA, .handle = address, .size = map->size}, error))
        return TRUE;
    unmap_frame(import);
    return FALSE;
}

/* Mapping makes the allocator download the frame, at the same pitch. */
static gboolean download_frame(GppRouteContext *routes, const GppVideo *video, GppImport *import,
                               GError **error)
{
    const GppGstCudaMemory *memory =
        gpp_gst_cuda_load(NULL) ? cuda_memory_of(import->buffer) : NULL;
    const GppVideo pitched = with_pitch_of(memory, video);
    import->importer = &gpp_system_importer;
    import->bytes_copied = gst_buffer_get_size(import->buffer);
    return gpp_system_importer.import(routes, &pitched, import, error);
}

static const GppImporter downloader = {.import = download_frame};

const GppImporter gpp_cuda_importer = {
    .feature = GPP_CUDA_MEMORY_FEATURE,
    .backends = gpp_cuda_memory_backends,
    .bind = bind_to_frames,
    .new_pool = new_frame_pool,
    .import = map_frame,
    .release = unmap_frame,
    .fallback = &downloader,
};
