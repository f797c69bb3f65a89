/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The back end's host memory: pinned for CUDA, host-visible for Vulkan. To other elements it is
 * system memory. It holds outputs for a consumer on the CPU, and frames that upstream writes. */
#include <string.h>

#include "lib/memory/kinds.h"

typedef struct HostMemory {
    GstMemory parent;
    GppBlock block;
    guint8 *data; /* within the block, at the alignment that was asked for */
} HostMemory;

static gboolean init_memory(GppAllocator *allocator, GstMemory *memory, gsize maxsize,
                            const GstAllocationParams *params, GError **error)
{
    HostMemory *host = (HostMemory *)memory;
    const gsize slack = params->align >= GPP_BLOCK_ALIGNMENT ? params->align : 0;
    if (!gpp_device_alloc(allocator->device, maxsize + slack, GPP_PURPOSE_DOWNLOAD, &host->block,
                          error))
        return FALSE;
    host->data = host->block.data + (-(guintptr)host->block.data & params->align);
    if (params->flags & (GST_MEMORY_FLAG_ZERO_PREFIXED | GST_MEMORY_FLAG_ZERO_PADDED))
        memset(host->data, 0, maxsize);
    return TRUE;
}

static void clear_memory(GppAllocator *allocator, GstMemory *memory)
{
    gpp_device_release(allocator->device, &((HostMemory *)memory)->block);
}

static gpointer map_memory(GstMemory *memory, GstMapInfo *info, gsize maxsize)
{
    return ((HostMemory *)memory)->data;
}

static const GppAllocatorOps host_ops = {
    "GpuPreprocHostMemory", sizeof(HostMemory), sizeof(HostMemory), init_memory,
    clear_memory,           map_memory,
};

const GppBlock *gpp_host_memory_block(GstMemory *memory, const GppBackend *backend)
{
    const GppAllocator *allocator = (GppAllocator *)memory->allocator;
    if (!GPP_IS_ALLOCATOR(memory->allocator) || allocator->ops != &host_ops ||
        allocator->device->kind != backend->kind)
        return NULL;
    return &((HostMemory *)memory)->block;
}

/* A video pool that keeps its allocator, whichever one upstream's configuration names. */
G_DECLARE_FINAL_TYPE(GppUploadPool, gpp_upload_pool, GPP, UPLOAD_POOL, GstVideoBufferPool)

struct _GppUploadPool {
    GstVideoBufferPool parent;
    GstAllocator *allocator;
};

G_DEFINE_TYPE(GppUploadPool, gpp_upload_pool, GST_TYPE_VIDEO_BUFFER_POOL)

static gboolean set_pool_config(GstBufferPool *pool, GstStructure *config)
{
    GstAllocationParams params;
    gst_buffer_pool_config_get_allocator(config, NULL, &params);
    gst_buffer_pool_config_set_allocator(config, GPP_UPLOAD_POOL(pool)->allocator, &params);
    return GST_BUFFER_POOL_CLASS(gpp_upload_pool_parent_class)->set_config(pool, config);
}

static void finalize_pool(GObject *object)
{
    gst_object_unref(GPP_UPLOAD_POOL(object)->allocator);
    G_OBJECT_CLASS(gpp_upload_pool_parent_class)->finalize(object);
}

static void gpp_upload_pool_class_init(GppUploadPoolClass *klass)
{
    G_OBJECT_CLASS(klass)->finalize = finalize_pool;
    GST_BUFFER_POOL_CLASS(klass)->set_config = set_pool_config;
}

static void gpp_upload_pool_init(GppUploadPool *self)
{
}

bool gpp_frame_is_from_upload_pool(const GstBuffer *frame)
{
    return GPP_IS_UPLOAD_POOL(frame->pool);
}

GstBufferPool *gpp_upload_pool_new(GppMemory *memory, const GppVideo *video)
{
    /* Software decoders read the frames that they have written, to predict the next. */
    if (memory->backend->device->uncached_host)
        return NULL;
    GppUploadPool *pool = g_object_new(gpp_upload_pool_get_type(), NULL);
    pool->allocator = gpp_allocator_new(&host_ops, memory);
    return gst_object_ref_sink(pool);
}

/* Writing into a sink's or an encoder's own buffers saves it a copy. A GPU would need that copy to
 * reach them, and planar video may come in several memories, so those keep to our pool. */
static GstBufferPool *downstream_pool(GppMemory *context)
{
    const GppProduct *product = &context->product;
    GstQuery *allocation = context->allocation;
    if (context->backend->kind != GPP_BACKEND_CPU || !product->is_video ||
        GST_VIDEO_INFO_N_PLANES(&product->info) != 1 || !allocation ||
        !gst_query_get_n_allocation_pools(allocation))
        return NULL;

    g_autoptr(GstBufferPool) pool = NULL;
    guint min_buffers, max_buffers;
    gst_query_parse_nth_allocation_pool(allocation, 0, &pool, NULL, &min_buffers, &max_buffers);
    if (!pool)
        return NULL;
    GstStructure *config = gst_buffer_pool_get_config(pool);
    gst_buffer_pool_config_set_params(config, product->caps, (guint)product->size, min_buffers,
                                      max_buffers);
    if (gst_query_find_allocation_meta(allocation, GST_VIDEO_META_API_TYPE, NULL))
        gst_buffer_pool_config_add_option(config, GST_BUFFER_POOL_OPTION_VIDEO_META);
    return gst_buffer_pool_set_config(pool, config) ? g_steal_pointer(&pool) : NULL;
}

static GstBufferPool *new_output_pool(GppMemory *context, GError **error)
{
    const GppProduct *product = &context->product;
    GstBufferPool *pool = downstream_pool(context);
    return pool
               ? pool
               : gpp_pool_new(gpp_allocator_new(&host_ops, context), product, product->size, error);
}

/* Downstream's buffers may have their own offset and stride. */
static gboolean place_in_downstreams(GppWrite *write, GError **error)
{
    const GstVideoMeta *meta = gst_buffer_get_video_meta(write->output);
    GppTarget *target = &write->job.target;
    const size_t size = write->map.size, offset = meta ? meta->offset[0] : 0;
    const gint64 stride = meta ? meta->stride[0] : (gint64)target->row_stride;
    const gint64 row_bytes = (gint64)target->width * target->pixel_elements;
    if (stride < row_bytes || offset > size ||
        (size_t)(stride * (target->height - 1) + row_bytes) > size - offset)
        return gpp_fail(error, GPP_ERROR_FRAME,
                        "Downstream's buffer of %zu bytes, with stride %d, does not hold a %dx%d "
                        "frame",
                        size, (int)stride, target->width, target->height);
    target->block = (GppBlock){.data = write->map.data, .size = size};
    target->row_stride = stride;
    write->offset += offset;
    return TRUE;
}

static gboolean map_output(GppMemory *context, GppWrite *write, GError **error)
{
    if (!gst_buffer_map(write->output, &write->map, GST_MAP_WRITE))
        return gpp_fail(error, GPP_ERROR_FRAME, "The output buffer cannot be mapped");
    write->route = context->backend->kind == GPP_BACKEND_CPU ? "system" : "pinned";
    /* Downstream's pool may be another of our elements' upload pool. */
    const GppBlock *block = gpp_host_memory_block(write->map.memory, context->backend);
    if (block && !GPP_IS_UPLOAD_POOL(write->output->pool)) {
        write->job.target.block = *block;
        return TRUE;
    }
    if (place_in_downstreams(write, error))
        return TRUE;
    gst_buffer_unmap(write->output, &write->map);
    return FALSE;
}

static gboolean unmap_output(GppWrite *write, GppFence *fence, GError **error)
{
    gst_buffer_unmap(write->output, &write->map);
    return TRUE;
}

const GppStorage gpp_system_storage = {
    .feature = GST_CAPS_FEATURE_MEMORY_SYSTEM_MEMORY,
    .for_tensors = true,
    .for_video = true,
    .backends = gpp_all_backends,
    .new_pool = new_output_pool,
    .begin = map_output,
    .end = unmap_output,
};
