/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Tensors and video in memory:VulkanBuffer. The job is only queued: later work on the pipeline's
 * queue sees its result, and mapping waits for it. */
#include "lib/memory/vulkan/loan.h"
#include "lib/memory/vulkan/output-memory.h"
#include "lib/memory/vulkan/routes.h"

static GstBufferPool *new_output_pool(GppRouteContext *context, const GppProduct *product,
                                      GstQuery *allocation, GError **error)
{
    const GstVulkanQueue *queue = gpp_vulkan_backend_queue(context->backend);
    if (!queue) {
        g_set_error(error, GPP_ERROR, GPP_ERROR_NEGOTIATION, "%s cannot write memory:VulkanBuffer",
                    context->backend->name);
        return NULL;
    }
    GppVulkanWatcher *watcher = gpp_vulkan_watcher(context, error);
    if (!watcher)
        return NULL;

    /* Kernels never write the bytes between rows. */
    g_autoptr(GstAllocator) allocator =
        gpp_vulkan_output_allocator_new(queue->device, watcher, product->is_video);
    GstBufferPool *pool = gst_buffer_pool_new();
    GstStructure *config = gst_buffer_pool_get_config(pool);
    gst_buffer_pool_config_set_params(config, product->caps, (guint)product->size, 0, 0);
    gst_buffer_pool_config_set_allocator(config, allocator, NULL);
    gst_buffer_pool_set_config(pool, config);
    return pool;
}

static gboolean begin(GppRouteContext *context, const GppProduct *product, GppExport *export,
                      GError **error)
{
    export->target.block = gpp_gst_vulkan_buffer_block(gst_buffer_peek_memory(export->buffer, 0));
    export->route = "vulkan-buffer";
    export->state = gpp_vulkan_watcher(context, error);
    return export->state != NULL;
}

static gboolean end(GppRouteContext *context, GppExport *export, GError **error)
{
    const guint64 job = gpp_vulkan_watcher_add(export->state, export, error);
    if (!job) {
        gpp_backend_finish(context->backend, NULL);
        return FALSE;
    }
    gpp_vulkan_output_note_job(gst_buffer_peek_memory(export->buffer, 0), job);
    return TRUE;
}

const GppExporter gpp_vulkan_buffer_exporter = {
    .feature = GST_CAPS_FEATURE_MEMORY_VULKAN_BUFFER,
    .for_tensors = true,
    .for_video = true,
    .backends = gpp_gst_vulkan_output_backends,
    .bind = gpp_vulkan_bind_output,
    .new_pool = new_output_pool,
    .begin = begin,
    .end = end,
};
