/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Tensors and video for a consumer on the CPU. */
#include "config.h"
#include "lib/memory/cuda/routes.h"
#include "lib/memory/host-pool.h"
#include "lib/memory/route.h"

static gboolean configure_pool(GstBufferPool *pool, const GppProduct *product, guint min_buffers,
                               guint max_buffers, bool video_meta)
{
    GstStructure *config = gst_buffer_pool_get_config(pool);
    gst_buffer_pool_config_set_params(config, product->caps, (guint)product->size, min_buffers,
                                      max_buffers);
    if (video_meta)
        gst_buffer_pool_config_add_option(config, GST_BUFFER_POOL_OPTION_VIDEO_META);
    return gst_buffer_pool_set_config(pool, config);
}

/* Writing into a sink's or an encoder's own buffers saves it a copy. A GPU would need that copy to
 * reach them, and planar video may come in several memories, so those keep to our pool. */
static GstBufferPool *downstream_pool(GppRouteContext *context, const GppProduct *product,
                                      GstQuery *allocation)
{
    if (context->backend->kind != GPP_BACKEND_CPU || !product->is_video ||
        GST_VIDEO_INFO_N_PLANES(&product->info) != 1 || !allocation ||
        !gst_query_get_n_allocation_pools(allocation))
        return NULL;

    GstBufferPool *pool;
    guint min_buffers, max_buffers;
    gst_query_parse_nth_allocation_pool(allocation, 0, &pool, NULL, &min_buffers, &max_buffers);
    const bool video_meta =
        gst_query_find_allocation_meta(allocation, GST_VIDEO_META_API_TYPE, NULL);
    if (pool && !configure_pool(pool, product, min_buffers, max_buffers, video_meta))
        gst_clear_object(&pool);
    return pool;
}

static GstBufferPool *new_output_pool(GppRouteContext *context, const GppProduct *product,
                                      GstQuery *allocation, GError **error)
{
    GstBufferPool *pool = downstream_pool(context, product, allocation);
    if (pool)
        return pool;

    /* No maximum: a consumer that holds every buffer must not stall the pipeline. */
    pool = gpp_host_pool_new(context, GPP_PURPOSE_DOWNLOAD, product->is_video);
    if (!configure_pool(pool, product, 0, 0, product->is_video)) {
        g_set_error(error, GPP_ERROR, GPP_ERROR_NEGOTIATION,
                    "No pool takes output buffers of %zu bytes", product->size);
        gst_clear_object(&pool);
    }
    return pool;
}

/* Downstream's buffers may have their own offset and stride. */
static gboolean place_video(const GppProduct *product, GppExport *export, GError **error)
{
    const GstVideoMeta *meta = gst_buffer_get_video_meta(export->buffer);
    if (GST_VIDEO_INFO_N_PLANES(&product->info) != 1)
        return TRUE;

    GppTarget *target = &export->target;
    const size_t offset = meta ? meta->offset[0] : 0;
    const gint64 stride = meta ? meta->stride[0] : (gint64)target->row_stride;
    const gint64 row_bytes = (gint64)target->width * target->pixel_elements;
    if (stride < row_bytes || offset > export->map.size ||
        (size_t)(stride * (target->height - 1) + row_bytes) > export->map.size - offset)
        return gpp_fail(error, GPP_ERROR_FRAME,
                        "Downstream's buffer of %zu bytes, with stride %d, does not hold a %dx%d "
                        "frame",
                        export->map.size, (int)stride, target->width, target->height);
    target->row_stride = stride;
    for (int c = 0; c < 3; c++)
        target->offset[c] += offset;
    return TRUE;
}

static gboolean map_output(GppRouteContext *context, const GppProduct *product, GppExport *export,
                           GError **error)
{
    GstMapInfo *map = &export->map;
    if (!gst_buffer_map(export->buffer, map, GST_MAP_WRITE))
        return gpp_fail(error, GPP_ERROR_FRAME, "The output buffer cannot be mapped");
    if (product->is_video && !place_video(product, export, error)) {
        gst_buffer_unmap(export->buffer, map);
        return FALSE;
    }

    const GppBlock *pooled = gpp_host_memory_block(map->memory, context->backend);
    export->target.block = pooled && pooled->data == map->data
                               ? *pooled
                               : (GppBlock){.data = map->data, .size = map->size};
    export->route = export->target.block.space == GPP_SPACE_HOST ? "system" : "pinned";
    return TRUE;
}

static gboolean unmap_output(GppRouteContext *context, GppExport *export, GError **error)
{
    gst_buffer_unmap(export->buffer, &export->map);
    return TRUE;
}

static guint system_backends(void)
{
    return GPP_ALL_BACKENDS;
}

const GppExporter gpp_system_exporter = {
    .feature = GST_CAPS_FEATURE_MEMORY_SYSTEM_MEMORY,
    .for_tensors = true,
    .for_video = true,
    .backends = system_backends,
#ifdef HAVE_CUDA
    .bind = gpp_cuda_bind_device,
#endif
    .new_pool = new_output_pool,
    .begin = map_output,
    .end = unmap_output,
};
