/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Video in GStreamer's CUDA memory, in and out. */
#include "lib/memory/cuda/cuda.h"
#include "lib/memory/cuda/gstcuda.h"

#define FEATURE "memory:CUDAMemory"

static guint backends(void)
{
    return gpp_gst_cuda_is_possible() ? GPP_BACKEND_BIT(GPP_BACKEND_CUDA) : 0;
}

static GppGstCudaMemory *cuda_memory_of(GstBuffer *buffer)
{
    GstMemory *memory = gst_buffer_n_memory(buffer) == 1 ? gst_buffer_peek_memory(buffer, 0) : NULL;
    return memory && gpp_gst_cuda.is_cuda_memory(memory) ? (GppGstCudaMemory *)memory : NULL;
}

/* `device` wins over where the frames are. They are then copied, and a warning says why. */
static GppBackend *bind_to_frames(GppMemory *context, GppBackendKind kind, GstBuffer *buffer,
                                  GError **error)
{
    if (!gpp_gst_cuda_load(error))
        return NULL;
    const GppGstCudaMemory *memory = buffer ? cuda_memory_of(buffer) : NULL;
    return gpp_cuda_bind_input(context, memory ? memory->context : NULL, error);
}

static bool is_backends(const GppMemory *context, GstObject *shared)
{
    return gpp_gst_cuda.context_get_handle(shared) == gpp_cuda_context(context->backend);
}

static GstBufferPool *new_frame_pool(GppMemory *context, const GppVideo *video)
{
    if (context->backend->kind != GPP_BACKEND_CUDA ||
        !gpp_gst_cuda_can_allocate(GST_VIDEO_INFO_FORMAT(&video->info)))
        return NULL;
    /* Some decoders would take a pool of another context than their own. */
    g_autoptr(GstObject) upstream =
        gpp_context_find(context, GPP_GST_CUDA_CONTEXT_TYPE, GPP_CONTEXT_UPSTREAM, NULL, NULL);
    g_autoptr(GstObject) shared = gpp_cuda_backend_context(context, NULL);
    if (!shared || (upstream && !is_backends(context, upstream)))
        return NULL;
    return gpp_gst_cuda.buffer_pool_new(upstream ? upstream : shared);
}

/* As when gpubatch's decoders have a context each. An event of ours cannot be recorded there. */
static gboolean reach_other_context(GppMemory *context, GppGstCudaMemory *memory, const void *data,
                                    CUdeviceptr *address, GError **error)
{
    const int theirs = gpp_gst_cuda_context_device(memory->context);
    GppCudaDevice *device = (GppCudaDevice *)context->backend->device;
    const int ours = device->ordinal;
    if (theirs != ours)
        return gpp_fail(error, GPP_ERROR_UNAVAILABLE,
                        "they are on GPU %d, and the element runs on device=%d", theirs, ours);
    if (!gpp_cuda_reach(device, data, address, NULL))
        return gpp_fail(error, GPP_ERROR_UNAVAILABLE,
                        "they are in several CUDA contexts; give the whole pipeline one");

    if (!gpp_cuda_push(gpp_gst_cuda.context_get_handle(memory->context), error))
        return FALSE;
    const gboolean written =
        gpp_cuda_wait_for_stream(device, gpp_gst_cuda_memory_stream(memory), error);
    gpp_cuda_pop();
    return written;
}

/* The NEED_SYNC flag is not consulted: another reader clears it before its own wait is over. */
static gboolean follow_producer(GppMemory *context, GppGstCudaMemory *memory, const GstMapInfo *map,
                                CUdeviceptr *address, GError **error)
{
    if (!is_backends(context, memory->context))
        return reach_other_context(context, memory, map->data, address, error);
    *address = (CUdeviceptr)map->data;
    return gpp_cuda_follow(context->backend, gpp_gst_cuda_memory_stream(memory), error);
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

static gboolean map_frame(GppMemory *context, const GppVideo *video, GppImport *import,
                          GError **error)
{
    if (context->backend->kind != GPP_BACKEND_CUDA)
        return gpp_fail(error, GPP_ERROR_UNAVAILABLE, "%s cannot read CUDA memory",
                        context->backend->name);
    if (!gpp_gst_cuda_load(error))
        return FALSE;
    GppGstCudaMemory *memory = cuda_memory_of(import->buffer);
    if (!memory)
        return gpp_fail(error, GPP_ERROR_UNAVAILABLE,
                        "their caps say " FEATURE ", but a buffer is not one such memory");

    /* What the CPU wrote is uploaded by this map. */
    GstMapInfo *map = &import->maps[0];
    if (GST_MEMORY_FLAG_IS_SET(memory, GPP_GST_CUDA_NEEDS_UPLOAD))
        import->bytes_copied = memory->parent.size;
    if (!gst_memory_map(&memory->parent, map, GST_MAP_READ | GPP_GST_CUDA_MAP))
        return gpp_fail(error, GPP_ERROR_FRAME, "The frame's CUDA memory cannot be mapped");

    CUdeviceptr address;
    import->route = "cuda";
    if (follow_producer(context, memory, map, &address, error) &&
        place_planes(import, video, memory,
                     (GppBlock){GPP_SPACE_CUDA, .handle = address, .size = map->size}, error))
        return TRUE;
    unmap_frame(import);
    return FALSE;
}

/* Mapping makes the allocator download the frame, at the same pitch. */
static gboolean download_frame(GppMemory *context, const GppVideo *video, GppImport *import,
                               GError **error)
{
    const GppGstCudaMemory *memory =
        gpp_gst_cuda_load(NULL) ? cuda_memory_of(import->buffer) : NULL;
    const GppVideo pitched = with_pitch_of(memory, video);
    import->importer = &gpp_system_importer;
    import->bytes_copied = gst_buffer_get_size(import->buffer);
    return gpp_system_importer.import(context, &pitched, import, error);
}

static const GppImporter downloader = {.import = download_frame};

const GppImporter gpp_cuda_importer = {
    .feature = FEATURE,
    .backends = backends,
    .bind = bind_to_frames,
    .new_pool = new_frame_pool,
    .import = map_frame,
    .release = unmap_frame,
    .fallback = &downloader,
};

/* Output is written on the memory's stream, where the last consumer's reads may still be queued.
 * From 1.24 the next one follows that stream. Before, it expects the frame to be finished. */

/* On its own stream a consumer need not wait on the host. */
static GppGstCudaStream *downstream_stream(GstQuery *allocation, GstObject *shared)
{
    g_autoptr(GstBufferPool) pool = NULL;
    if (allocation && gst_query_get_n_allocation_pools(allocation))
        gst_query_parse_nth_allocation_pool(allocation, 0, &pool, NULL, NULL, NULL);
    if (!pool)
        return NULL;

    g_autoptr(GstStructure) config = gst_buffer_pool_get_config(pool);
    GppGstCudaStream *stream = gpp_gst_cuda.pool_config_get_stream(config);
    if (!stream || stream->context == shared)
        return stream;
    gst_mini_object_unref(&stream->parent);
    return NULL;
}

static void set_stream(GstStructure *config, GstQuery *allocation, GstObject *shared)
{
    GppGstCudaStream *stream = downstream_stream(allocation, shared);
    if (!stream)
        stream = gpp_gst_cuda.stream_new(shared);
    if (!stream)
        return;
    gpp_gst_cuda.pool_config_set_stream(config, stream);
    gst_mini_object_unref(&stream->parent);
}

static GstBufferPool *new_video_pool(GppMemory *context, GError **error)
{
    g_autoptr(GstObject) shared = gpp_cuda_backend_context(context, error);
    if (!shared)
        return NULL;
    GstBufferPool *pool = gpp_gst_cuda.buffer_pool_new(shared);
    GstStructure *config = gst_buffer_pool_get_config(pool);
    gst_buffer_pool_config_add_option(config, GST_BUFFER_POOL_OPTION_VIDEO_META);
    if (gpp_gst_cuda.stream_new)
        set_stream(config, context->allocation, shared);
    return gpp_pool_configure(pool, config, &context->product, context->product.size, error);
}

/* At an odd height GStreamer 1.22 starts I420's V in the middle of a row, where its downloads and
 * textures do not find it. */
static bool has_split_row(const GstVideoInfo *info)
{
    return GST_VIDEO_INFO_FORMAT(info) == GST_VIDEO_FORMAT_I420 &&
           (info->offset[2] - info->offset[1]) % (gsize)info->stride[1];
}

static gboolean begin_frame(GppMemory *context, GppWrite *write, GError **error)
{
    GppGstCudaMemory *memory = (GppGstCudaMemory *)gst_buffer_peek_memory(write->output, 0);
    if (has_split_row(&memory->info))
        return gpp_fail(error, GPP_ERROR_NEGOTIATION,
                        "This GStreamer's CUDA memory cannot hold I420 with %d rows; use an even "
                        "height, or NV12",
                        memory->info.height);
    GstMapInfo *map = &write->map;
    /* Whatever the CPU last wrote there need not be uploaded first. */
    GST_MEMORY_FLAG_UNSET(memory, GPP_GST_CUDA_NEEDS_UPLOAD);
    if (!gst_memory_map(&memory->parent, map, GST_MAP_WRITE | GPP_GST_CUDA_MAP))
        return gpp_fail(error, GPP_ERROR_FRAME, "The output's CUDA memory cannot be mapped");

    GppTarget *target = &write->job.target;
    target->block = (GppBlock){GPP_SPACE_CUDA, .handle = (CUdeviceptr)map->data, .size = map->size};
    target->row_stride = memory->info.stride[0];
    target->slot_stride = map->size;
    for (int c = 0; c < 3 && target->pixel_elements == 1; c++)
        target->offset[c] = GST_VIDEO_INFO_COMP_OFFSET(&memory->info, c);
    target->chroma_stride = memory->info.stride[1];
    write->route = "cuda";
    return TRUE;
}

static CUstream stream_of(const GppWrite *write)
{
    return gpp_gst_cuda_memory_stream((GppGstCudaMemory *)write->map.memory);
}

static gboolean submit_frame(GppMemory *context, GppWrite *write, GppFence **fence, GError **error)
{
    return gpp_cuda_submit_on(context->backend, stream_of(write), &write->job, &write->report,
                              fence, error);
}

static gboolean end_frame(GppWrite *write, GppFence *fence, GError **error)
{
    const bool consumer_follows = stream_of(write) != NULL;
    gst_memory_unmap(write->map.memory, &write->map);
    return consumer_follows || gpp_fence_wait(fence, error);
}

const GppStorage gpp_cuda_video_storage = {
    .feature = FEATURE,
    .for_video = true,
    /* Its pools have no grey. */
    .video_formats = "{ RGB, BGR, RGBA, BGRA, RGBx, BGRx, RGBP, NV12, I420 }",
    .backends = backends,
    .bind = gpp_cuda_bind_pipeline,
    .new_pool = new_video_pool,
    .begin = begin_frame,
    .submit = submit_frame,
    .end = end_frame,
};
