/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "config.h"
#include "lib/memory/kinds.h"

#ifdef HAVE_CUDA
#include "lib/memory/cuda/cuda.h"
#endif

/* clang-format off */
const GppImporter *const gpp_importers[] = {
#ifdef HAVE_CUDA
    &gpp_nvmm_importer,
    &gpp_cuda_importer,
#endif
#ifdef HAVE_GST_VULKAN
    &gpp_vulkan_image_importer,
    &gpp_vulkan_buffer_importer,
#endif
    &gpp_dmabuf_importer,
    &gpp_system_importer,
    NULL,
};

const GppStorage *const gpp_storages[] = {
#ifdef HAVE_CUDA
    &gpp_nvmm_storage,
    &gpp_cuda_video_storage,
    &gpp_cuda_tensor_storage,
#endif
#ifdef HAVE_GST_VULKAN
    &gpp_vulkan_buffer_storage,
#endif
    &gpp_system_storage,
    NULL,
};
/* clang-format on */

guint gpp_all_backends(void)
{
    return GPP_ALL_BACKENDS;
}

void gpp_memory_init(GppMemory *memory, GstElement *element)
{
    *memory = (GppMemory){.element = element};
}

void gpp_memory_stop(GppMemory *memory)
{
    gpp_memory_set_backend(memory, NULL);
    gst_clear_query(&memory->allocation);
    gst_clear_caps(&memory->product.caps);
    g_datalist_clear(&memory->contexts_asked_for);
    g_clear_error(&memory->copy_cause);
    memory->has_copied = false;
}

GppBackend *gpp_memory_open_backend(GppMemory *memory, GppBackendKind kind, GError **error)
{
#ifdef HAVE_CUDA
    if (kind == GPP_BACKEND_CUDA)
        return gpp_cuda_open_on_pipelines_gpu(memory, error);
#endif
    if (memory->backend && memory->backend->kind == kind && !memory->backend->borrowed)
        return gpp_backend_ref(memory->backend);
    return gpp_backend_open(kind, &memory->options, error);
}

/* GStreamer's own pools call the driver too. */
static void drop_pool(GppMemory *memory)
{
    if (!memory->pool)
        return;
    const gboolean entered = gpp_device_enter(memory->backend->device, NULL);
    gst_buffer_pool_set_active(memory->pool, FALSE);
    gst_clear_object(&memory->pool);
    if (entered)
        gpp_device_leave(memory->backend->device);
}

void gpp_memory_set_backend(GppMemory *memory, GppBackend *backend)
{
    g_clear_pointer(&memory->queued_imports, gpp_release_queue_free);
    g_datalist_clear(&memory->state);
    drop_pool(memory);
    g_clear_pointer(&memory->backend, gpp_backend_unref);
    memory->backend = backend ? gpp_backend_ref(backend) : NULL;
}

void gpp_memory_set_output(GppMemory *memory, const GppStorage *storage, const GppProduct *product)
{
    g_autoptr(GstCaps) before = memory->product.caps;
    if (!before || !gst_caps_is_equal(before, product->caps)) {
        drop_pool(memory);
        gst_clear_query(&memory->allocation);
    }
    memory->storage = storage;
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

static void propose_pool(GppMemory *memory, GstQuery *query, const GppVideo *video,
                         GppReportFunc report)
{
    GstCaps *caps;
    gboolean wants_pool;
    gst_query_parse_allocation(query, &caps, &wants_pool);
    g_autoptr(GstBufferPool) pool = wants_pool ? video->importer->new_pool(memory, video) : NULL;
    if (!pool)
        return;

    guint size = (guint)video->info.size;
    GstStructure *config = gst_buffer_pool_get_config(pool);
    gst_buffer_pool_config_set_params(config, caps, size, 0, 0);
    if (!gst_buffer_pool_set_config(pool, config))
        return;
    gpp_pool_report_failures(pool, memory->element, report);
    g_autoptr(GstStructure) accepted = gst_buffer_pool_get_config(pool);
    gst_buffer_pool_config_get_params(accepted, NULL, &size, NULL, NULL);
    gst_query_add_allocation_pool(query, pool, size, frames_held_downstream(memory, video), 0);
}

void gpp_memory_propose_allocation(GppMemory *memory, GstQuery *query, const GppVideo *video,
                                   GppReportFunc report)
{
    gst_query_add_allocation_meta(query, GST_VIDEO_META_API_TYPE, NULL);
    gst_query_add_allocation_meta(query, GST_VIDEO_CROP_META_API_TYPE, NULL);
    if (memory->backend && video && video->importer->new_pool &&
        gpp_device_enter(memory->backend->device, NULL)) {
        propose_pool(memory, query, video, report);
        gpp_device_leave(memory->backend->device);
    }
}

/* GStreamer's pools give no cause. A lost device, which is the other one, fails the wait too. */
static void explain_empty_pool(GppMemory *memory, GError **error)
{
    g_autoptr(GError) cause = gpp_pool_take_failure(memory->pool);
    if (cause && cause->code != GPP_ERROR_NO_MEMORY)
        g_propagate_error(error, g_steal_pointer(&cause));
    else if (gpp_backend_finish(memory->backend, error))
        g_set_error(error, GPP_ERROR, GPP_ERROR_NO_MEMORY,
                    "Out of memory for an output buffer of %zu bytes on %s; use a smaller size or "
                    "batch, or hold fewer buffers downstream",
                    memory->product.size, memory->backend->name);
}

GstFlowReturn gpp_memory_acquire(GppMemory *memory, GstBuffer **output, GError **error)
{
    if (!gpp_device_enter(memory->backend->device, error))
        return GST_FLOW_ERROR;
    if (!memory->pool)
        memory->pool = memory->storage->new_pool(memory, error);

    GstFlowReturn flow = GST_FLOW_ERROR;
    GstBufferPool *pool = memory->pool;
    if (pool && (gst_buffer_pool_is_active(pool) || gst_buffer_pool_set_active(pool, TRUE)))
        flow = gst_buffer_pool_acquire_buffer(pool, output, NULL);
    if (pool && flow == GST_FLOW_ERROR)
        explain_empty_pool(memory, error);
    gpp_device_leave(memory->backend->device);
    return flow;
}

static gboolean submit(GppMemory *memory, GppWrite *write, GppFence **fence, GError **error)
{
    GppImport *const *imports = write->imports;
    for (int i = 0; i < write->n_imports; i++)
        if (imports[i]->importer->before_job)
            imports[i]->importer->before_job(imports[i]);
    const gboolean submitted =
        memory->storage->submit
            ? memory->storage->submit(memory, write, fence, error)
            : gpp_backend_submit(memory->backend, &write->job, &write->report, fence, error);
    for (int i = 0; i < write->n_imports; i++)
        if (imports[i]->importer->after_job)
            imports[i]->importer->after_job(imports[i]);
    return submitted;
}

static gboolean hold_imports(GppMemory *memory, const GppWrite *write, GppFence *fence,
                             GError **error)
{
    if (!fence || g_atomic_int_get(&fence->done))
        return TRUE;
    if (!memory->queued_imports)
        memory->queued_imports = gpp_release_queue_new((GDestroyNotify)gpp_import_unref);
    for (int i = 0; i < write->n_imports; i++)
        gpp_import_ref(write->imports[i]);
    return gpp_release_queue_push(memory->queued_imports, fence, (void *const *)write->imports,
                                  write->n_imports, error);
}

static gboolean run(GppMemory *memory, GppWrite *write, GError **error)
{
    write->job.target = memory->product.target;
    write->job.target.patches.n_copies = write->n_copies;
    if (!memory->storage->begin(memory, write, error))
        return FALSE;
    for (int c = 0; c < 3; c++)
        write->job.target.offset[c] += write->offset;

    g_autoptr(GppFence) fence = NULL;
    const gboolean submitted = submit(memory, write, &fence, error);
    const gboolean ended = memory->storage->end(write, fence, submitted ? error : NULL);
    return hold_imports(memory, write, fence, submitted && ended ? error : NULL) && submitted &&
           ended;
}

gboolean gpp_memory_write(GppMemory *memory, GppWrite *write, GError **error)
{
    if (!gpp_device_enter(memory->backend->device, error))
        return FALSE;
    const gboolean written = run(memory, write, error);
    gpp_device_leave(memory->backend->device);
    return written;
}

/* Both outputs keep the copy's fence: a consumer may write to the first, or free it. */
static gboolean copy(GppMemory *memory, GppWrite *from, GppWrite *to, const GArray *items,
                     GError **error)
{
    const GppStorage *storage = memory->storage;
    if (!storage->begin(memory, from, error))
        return FALSE;
    g_autoptr(GppFence) fence = NULL;
    gboolean copied = storage->begin(memory, to, error);
    if (copied) {
        const GppBlockCopy blocks = {from->job.target.block, to->job.target.block,
                                     (const GppCopy *)items->data, items->len};
        copied = gpp_backend_copy(memory->backend, &blocks, &fence, error);
        copied &= storage->end(to, fence, copied ? error : NULL);
    }
    return storage->end(from, fence, copied ? error : NULL) && copied;
}

gboolean gpp_memory_copy(GppMemory *memory, GstBuffer *from, GstBuffer *to, const GArray *items,
                         GError **error)
{
    if (!gpp_device_enter(memory->backend->device, error))
        return FALSE;
    const gboolean copied = copy(memory, &(GppWrite){from}, &(GppWrite){to}, items, error);
    gpp_device_leave(memory->backend->device);
    return copied;
}

gboolean gpp_memory_finish(GppMemory *memory, GError **error)
{
    return !memory->queued_imports || gpp_release_queue_drain(memory->queued_imports, error);
}
