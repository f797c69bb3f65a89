/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "lib/memory/memory.h"

#include "lib/engine/video-caps.h"
#include "lib/log.h"

void gpp_memory_init(GppMemory *memory, GstElement *element)
{
    *memory = (GppMemory){.routes.element = element, .spare_imports = gst_atomic_queue_new(4)};
}

void gpp_memory_stop(GppMemory *memory)
{
    gpp_memory_set_backend(memory, NULL);
    gst_clear_query(&memory->allocation);
    gst_clear_caps(&memory->product.caps);
    memory->warned_of_copy = memory->routes.asked_for_cuda_context = false;
}

void gpp_memory_clear(GppMemory *memory)
{
    gpp_memory_stop(memory);
    gpp_import_spares_free(memory->spare_imports);
}

static void drop_pool(GppMemory *memory)
{
    if (memory->pool)
        gst_buffer_pool_set_active(memory->pool, FALSE);
    gst_clear_object(&memory->pool);
}

void gpp_memory_set_backend(GppMemory *memory, GppBackend *backend)
{
    g_datalist_clear(&memory->routes.state);
    drop_pool(memory);
    g_clear_pointer(&memory->routes.backend, gpp_backend_unref);
    memory->routes.backend = backend ? gpp_backend_ref(backend) : NULL;
}

void gpp_memory_set_output(GppMemory *memory, const GppExporter *exporter,
                           const GppProduct *product)
{
    g_autoptr(GstCaps) before = memory->product.caps;
    if (!before || !gst_caps_is_equal(before, product->caps)) {
        drop_pool(memory);
        gst_clear_query(&memory->allocation);
    }
    memory->exporter = exporter;
    memory->product = *product;
    gst_caps_ref(product->caps);
}

void gpp_memory_decide_allocation(GppMemory *memory, GstQuery *query)
{
    /* A tensor pool owes nothing to downstream, and pinned memory is slow to allocate again. */
    if (memory->product.is_video)
        drop_pool(memory);
    gst_clear_query(&memory->allocation);
    memory->allocation = gst_query_new_allocation(memory->product.caps, TRUE);

    if (gst_query_find_allocation_meta(query, GST_VIDEO_META_API_TYPE, NULL))
        gst_query_add_allocation_meta(memory->allocation, GST_VIDEO_META_API_TYPE, NULL);
    while (gst_query_get_n_allocation_pools(query)) {
        g_autoptr(GstBufferPool) pool = NULL;
        guint size, min_buffers, max_buffers;
        gst_query_parse_nth_allocation_pool(query, 0, &pool, &size, &min_buffers, &max_buffers);
        gst_query_add_allocation_pool(memory->allocation, pool, size, min_buffers, max_buffers);
        gst_query_remove_nth_allocation_pool(query, 0);
    }
}

/* Frames that pass through stay away from their pool for as long as downstream holds them. */
static guint frames_held_downstream(const GppMemory *memory, const GppVideo *video)
{
    const GstVideoInfo *output = &memory->product.info;
    guint held = 0;
    if (memory->allocation && gst_query_get_n_allocation_pools(memory->allocation) &&
        output->finfo == video->info.finfo && output->width == video->info.width &&
        output->height == video->info.height)
        gst_query_parse_nth_allocation_pool(memory->allocation, 0, NULL, NULL, &held, NULL);
    return held;
}

static void propose_pool(GppMemory *memory, GstQuery *query)
{
    GstCaps *caps;
    gboolean wants_pool;
    GppVideo video;
    gst_query_parse_allocation(query, &caps, &wants_pool);
    if (!wants_pool || !caps || !gst_caps_is_fixed(caps) ||
        !gpp_video_from_caps(&video, caps, NULL) || !video.importer->new_pool)
        return;
    g_autoptr(GstBufferPool) pool = video.importer->new_pool(&memory->routes, &video);
    if (!pool)
        return;

    guint size = (guint)video.info.size;
    GstStructure *config = gst_buffer_pool_get_config(pool);
    gst_buffer_pool_config_set_params(config, caps, size, 0, 0);
    if (!gst_buffer_pool_set_config(pool, config))
        return;
    g_autoptr(GstStructure) accepted = gst_buffer_pool_get_config(pool);
    gst_buffer_pool_config_get_params(accepted, NULL, &size, NULL, NULL);
    gst_query_add_allocation_pool(query, pool, size, frames_held_downstream(memory, &video), 0);
}

void gpp_memory_propose_allocation(GppMemory *memory, GstQuery *query)
{
    gst_query_add_allocation_meta(query, GST_VIDEO_META_API_TYPE, NULL);
    gst_query_add_allocation_meta(query, GST_VIDEO_CROP_META_API_TYPE, NULL);
    if (memory->routes.backend)
        propose_pool(memory, query);
}

GppImport *gpp_memory_import(GppMemory *memory, const GppVideo *video, GstBuffer *frame,
                             GError **error)
{
    g_autoptr(GError) refusal = NULL;
    GppImport *import =
        gpp_import_new(&memory->routes, memory->spare_imports, video, frame, &refusal, error);
    if (refusal && !memory->warned_of_copy) {
        memory->warned_of_copy = true;
        gpp_warn(memory->routes.element, "Frames are copied on their way in: %s", refusal->message);
    }
    return import;
}

GstFlowReturn gpp_memory_acquire(GppMemory *memory, GstBuffer **output, GError **error)
{
    if (!memory->pool)
        memory->pool = memory->exporter->new_pool(&memory->routes, &memory->product,
                                                  memory->allocation, error);
    if (!memory->pool)
        return GST_FLOW_ERROR;

    GstFlowReturn flow = GST_FLOW_ERROR;
    if (gst_buffer_pool_is_active(memory->pool) || gst_buffer_pool_set_active(memory->pool, TRUE))
        flow = gst_buffer_pool_acquire_buffer(memory->pool, output, NULL);
    /* A pool gives no cause. A lost device, which is the other one, fails the wait too. */
    if (flow == GST_FLOW_ERROR && gpp_backend_finish(memory->routes.backend, error))
        g_set_error(error, GPP_ERROR, GPP_ERROR_NO_MEMORY,
                    "Out of memory for an output buffer of %zu bytes on %s; use a smaller size or "
                    "batch, or hold fewer buffers downstream",
                    memory->product.size, memory->routes.backend->name);
    return flow;
}

static gboolean run_job(GppMemory *memory, GppWrite *write, GppExport *export, GError **error)
{
    const GppExporter *exporter = memory->exporter;
    GppImport *const *imports = write->imports;
    for (int i = 0; i < write->n_imports; i++)
        if (imports[i]->importer->before_job)
            imports[i]->importer->before_job(imports[i]);
    const gboolean ran =
        exporter->run ? exporter->run(&memory->routes, export, &write->job, &write->report, error)
                      : gpp_backend_run(memory->routes.backend, &write->job, &write->report, error);
    for (int i = 0; i < write->n_imports; i++)
        if (imports[i]->importer->after_job)
            imports[i]->importer->after_job(imports[i]);
    return ran;
}

gboolean gpp_memory_write(GppMemory *memory, GppWrite *write, GError **error)
{
    GppExport export = {.buffer = write->output,
                        .target = memory->product.target,
                        .imports = write->imports,
                        .n_imports = write->n_imports};
    if (!memory->exporter->begin(&memory->routes, &memory->product, &export, error))
        return FALSE;

    write->route = export.route;
    write->job.target = export.target;
    for (int c = 0; c < 3; c++)
        write->job.target.offset[c] += write->offset;
    const gboolean ran = run_job(memory, write, &export, error);
    return memory->exporter->end(&memory->routes, &export, ran ? error : NULL) && ran;
}
