/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Video in GStreamer's CUDA memory. It is written on the memory's stream, where the last consumer's
 * reads may still be queued. From 1.24 the next one follows that stream. Before, it expects the
 * frame to be finished. */
#include "lib/memory/cuda/context.h"
#include "lib/memory/cuda/pool.h"
#include "lib/memory/cuda/routes.h"
#include "lib/memory/cuda/timeline.h"

/* On its own stream a consumer need not wait on the host. */
static GppGstCudaStream *downstream_stream(GstQuery *allocation, GstObject *context)
{
    g_autoptr(GstBufferPool) pool = NULL;
    if (allocation && gst_query_get_n_allocation_pools(allocation))
        gst_query_parse_nth_allocation_pool(allocation, 0, &pool, NULL, NULL, NULL);
    if (!pool)
        return NULL;

    g_autoptr(GstStructure) config = gst_buffer_pool_get_config(pool);
    GppGstCudaStream *stream = gpp_gst_cuda.pool_config_get_stream(config);
    if (!stream || stream->context == context)
        return stream;
    gst_mini_object_unref(&stream->parent);
    return NULL;
}

static void set_stream(GstStructure *config, GstQuery *allocation, GstObject *context)
{
    GppGstCudaStream *stream = downstream_stream(allocation, context);
    if (!stream)
        stream = gpp_gst_cuda.stream_new(context);
    if (!stream)
        return;
    gpp_gst_cuda.pool_config_set_stream(config, stream);
    gst_mini_object_unref(&stream->parent);
}

static GstBufferPool *new_video_pool(GppRouteContext *routes, const GppProduct *product,
                                     GstQuery *allocation, GError **error)
{
    g_autoptr(GstObject) context = gpp_cuda_backend_context(routes, error);
    if (!context)
        return NULL;
    GstBufferPool *pool = gpp_gst_cuda.buffer_pool_new(context);
    GstStructure *config = gst_buffer_pool_get_config(pool);
    gst_buffer_pool_config_add_option(config, GST_BUFFER_POOL_OPTION_VIDEO_META);
    if (gpp_gst_cuda.stream_new)
        set_stream(config, allocation, context);
    return gpp_cuda_configure_pool(pool, config, product, product->size, error);
}

static gboolean begin_frame(GppRouteContext *routes, const GppProduct *product, GppExport *export,
                            GError **error)
{
    GppGstCudaMemory *memory = (GppGstCudaMemory *)gst_buffer_peek_memory(export->buffer, 0);
    GstMapInfo *map = &export->map;
    /* Whatever the CPU last wrote there need not be uploaded first. */
    GST_MEMORY_FLAG_UNSET(memory, GPP_GST_CUDA_NEEDS_UPLOAD);
    if (!gst_memory_map(&memory->parent, map, GST_MAP_WRITE | GPP_GST_CUDA_MAP))
        return gpp_fail(error, GPP_ERROR_FRAME, "The output's CUDA memory cannot be mapped");

    GppTarget *target = &export->target;
    target->block = (GppBlock){GPP_SPACE_CUDA, .handle = (CUdeviceptr)map->data, .size = map->size};
    target->row_stride = memory->info.stride[0];
    target->slot_stride = map->size;
    for (int c = 0; c < 3 && target->pixel_elements == 1; c++)
        target->offset[c] = memory->info.offset[c];
    export->route = "cuda";
    return TRUE;
}

static CUstream stream_of(const GppExport *export)
{
    return gpp_gst_cuda_memory_stream((GppGstCudaMemory *)export->map.memory);
}

static gboolean write_frame(GppRouteContext *routes, GppExport *export, const GppJob *job,
                            GppReport *report, GError **error)
{
    return gpp_cuda_timeline_run_on(gpp_cuda_timeline_get(routes), stream_of(export), job, report,
                                    error);
}

static gboolean end_frame(GppRouteContext *routes, GppExport *export, GError **error)
{
    CUstream stream = stream_of(export);
    gst_memory_unmap(export->map.memory, &export->map);
    if (!stream)
        return gpp_backend_finish(routes->backend, error);
    return gpp_cuda_timeline_add(gpp_cuda_timeline_get(routes), stream, export, error) != 0;
}

const GppExporter gpp_cuda_video_exporter = {
    .feature = GPP_CUDA_MEMORY_FEATURE,
    .for_video = true,
    .video_formats = "{ RGB, BGR, RGBA, BGRA, RGBx, BGRx, RGBP }", /* its pools have no grey */
    .backends = gpp_cuda_memory_backends,
    .bind = gpp_cuda_bind_pipeline,
    .new_pool = new_video_pool,
    .begin = begin_frame,
    .run = write_frame,
    .end = end_frame,
};
