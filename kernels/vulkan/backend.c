/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "kernels/vulkan/backend.h"

#include "kernels/vulkan/commands.h"

enum {
    /* Of pageable frames, for one submission. */
    PART_BYTES = 2 << 20,
    /* A stage keeps room for skipped rows, and so takes up to three times that. */
    SKIPPED_ROW_PERCENT = 34,
    /* Of a target or of frames that are copied on the device, for one submission. */
    STAGING_BYTES = 256 << 20,
    /* Shaders compute addresses in signed 32-bit integers. */
    MAX_BINDING_BYTES = 1 << 30,
};

typedef struct Backend {
    GppBackend base;
    GppVulkanDevice *device;
    GppVulkanTuning tuning; /* with the defaults filled in */
    GppVulkanQueue queue;
    GppCopier *copier;
    GppVulkanTables tables;
    GppVulkanSources sources;
    GppVulkanTarget target;
    GppVulkanSchedule schedule;
    GppVulkanBuffer scratch;
} Backend;

static Backend *from_base(GppBackend *base)
{
    return (Backend *)base;
}

static const char *kernel_name(const GppJob *job)
{
    static const char *const names[] = {
        [GPP_FILTER_NEAREST] = "nearest",
        [GPP_FILTER_LINEAR] = "linear",
        [GPP_FILTER_TABLE] = "separable",
        [GPP_FILTER_WARP] = "warp",
    };
    int most = -1;
    for (int n = 0; n < job->n_slots; n++)
        if (job->slots[n].frame)
            most = MAX(most, (int)job->slots[n].filter);
    return most < 0 ? "padding" : names[most];
}

/* One submission, of as many of the slots as it can take. Leaves their number in `job`. With the
 * last of them, it also delivers the target of `completed`, if there is one. */
static gboolean submit(Backend *self, GppJob *job, const GppJob *completed, bool ends_job,
                       GppReport *report, GError **error)
{
    GppVulkanQueue *queue = &self->queue;
    const GppVulkanWork work = {self->device,  &self->tuning,  job,
                                &self->tables, &self->sources, &self->target};
    const int n_slots = job->n_slots;
    if (!gpp_vulkan_tables_upload(&self->tables, queue, job, error) ||
        !gpp_vulkan_sources_prepare(&self->sources, queue, &self->tuning, job, report, error))
        return FALSE;
    if (job->n_slots < n_slots)
        completed = NULL;
    return gpp_vulkan_schedule_plan(&self->schedule, &work, error) &&
           gpp_vulkan_queue_reserve(queue, &self->scratch, self->schedule.scratch_bytes,
                                    GPP_VULKAN_MEMORY_DEVICE, error) &&
           gpp_vulkan_record(queue, &work, &self->schedule, &self->scratch, completed, report,
                             error) &&
           gpp_vulkan_queue_submit(queue, completed && ends_job, error);
}

static gboolean submit_parts(Backend *self, const GppJob *job, bool ends_job, GppReport *report,
                             GError **error)
{
    GppParts parts = gpp_parts_begin(job, self->base.part_limit);
    for (int n_parts = 0; gpp_parts_remain(&parts); n_parts++) {
        GppJob rest = gpp_parts_next(&parts);
        const bool more = gpp_parts_remain(&parts);
        gpp_copier_expect_more(self->copier, more && !self->base.device->unified_memory);
        if (!n_parts && more && !gpp_vulkan_tables_reserve(&self->tables, &self->queue, job, error))
            return FALSE;
        while (rest.n_slots) {
            GppJob taken = rest;
            if (!submit(self, &taken, more ? NULL : job, ends_job, report, error))
                return FALSE;
            rest = gpp_job_slice(&rest, taken.n_slots, rest.n_slots - taken.n_slots);
        }
    }
    return TRUE;
}

static gboolean run(GppBackend *base, const GppJob *job, GppReport *report, GppFence **fence,
                    GError **error)
{
    Backend *self = from_base(base);
    report->kernel = kernel_name(job);
    self->sources.next_stage = 0;
    gboolean ok = TRUE;
    for (GppJob rest = *job; ok && rest.n_slots;) {
        const int n_slots = gpp_vulkan_target_capacity(self->device, &self->tuning, &rest);
        const GppJob taken = gpp_job_slice(&rest, 0, n_slots);
        rest = gpp_job_slice(&rest, n_slots, rest.n_slots - n_slots);
        ok = gpp_vulkan_target_prepare(&self->target, &self->queue, &self->tuning, &taken, error) &&
             submit_parts(self, &taken, !rest.n_slots, report, error) &&
             gpp_vulkan_target_complete(&self->target, &self->queue, &taken, error);
    }
    gpp_vulkan_queue_forget_additions(&self->queue);
    /* After a failure the caller may free any block. */
    if (!ok)
        gpp_vulkan_queue_wait(&self->queue, self->queue.submitted, NULL);
    else if (fence)
        *fence = gpp_fence_ref(gpp_vulkan_queue_last_fence(&self->queue));
    return ok;
}

static gboolean copy_blocks(GppBackend *base, const GppBlockCopy *copy, GppFence **fence,
                            GError **error)
{
    GppVulkanQueue *queue = &from_base(base)->queue;
    if (!gpp_vulkan_record_block_copy(queue, copy, error) ||
        !gpp_vulkan_queue_submit(queue, true, error))
        return FALSE;
    *fence = gpp_fence_ref(gpp_vulkan_queue_last_fence(queue));
    return TRUE;
}

static gboolean finish(GppBackend *base, GError **error)
{
    GppVulkanQueue *queue = &from_base(base)->queue;
    return gpp_vulkan_queue_wait(queue, queue->submitted, error);
}

gboolean gpp_vulkan_import_dma_buf(GppBackend *backend, int fd, size_t size, GppBlock *block,
                                   GError **error)
{
    GppVulkanBuffer buffer;
    if (!gpp_vulkan_buffer_import(from_base(backend)->device, &buffer, fd, size, error))
        return FALSE;
    *block = gpp_vulkan_buffer_block(g_memdup2(&buffer, sizeof buffer));
    block->size = size;
    return TRUE;
}

static void destroy(GppBackend *base)
{
    Backend *self = from_base(base);
    gpp_vulkan_queue_clear(&self->queue);
    gpp_vulkan_tables_clear(&self->tables, self->device);
    gpp_vulkan_sources_clear(&self->sources, self->device);
    gpp_vulkan_target_clear(&self->target, self->device);
    gpp_vulkan_schedule_clear(&self->schedule);
    gpp_vulkan_buffer_clear(self->device, &self->scratch);
    gpp_copier_free(self->copier);
    g_free(self);
}

static GppBackend *open_on(GppVulkanDevice *device, int n_threads)
{
    static const GppBackendOps ops = {run, finish, destroy, copy_blocks};
    if (!device)
        return NULL;

    Backend *self = g_new0(Backend, 1);
    gpp_backend_init(&self->base, &ops, &device->base, device->properties.deviceName);
    self->base.borrowed = !device->owned;
    self->base.part_limit = (GppPartLimit){PART_BYTES, SKIPPED_ROW_PERCENT};
    self->device = device;
    gpp_vulkan_queue_init(&self->queue, &self->base);
    gpp_vulkan_tables_init(&self->tables);
    self->copier = gpp_copier_new(n_threads);
    gpp_vulkan_sources_init(&self->sources, self->copier);
    gpp_vulkan_schedule_init(&self->schedule);
    gpp_vulkan_tune(&self->base, &(GppVulkanTuning){0});
    return &self->base;
}

GppBackend *gpp_vulkan_open(const GppBackendOptions *options, GError **error)
{
    return open_on(gpp_vulkan_device_open(options, error), options->n_threads);
}

GppBackend *gpp_vulkan_open_borrowed(const GppVulkanHandles *handles, GError **error)
{
    return open_on(gpp_vulkan_device_borrow(handles, error), handles->n_threads);
}

void *gpp_vulkan_lender(const GppBackend *backend)
{
    return backend && backend->borrowed ? ((const Backend *)backend)->device->handles.user_data
                                        : NULL;
}

void gpp_vulkan_tune(GppBackend *backend, const GppVulkanTuning *tuning)
{
    const GppVulkanDevice *device = from_base(backend)->device;
    const size_t range = MIN(device->properties.limits.maxStorageBufferRange, MAX_BINDING_BYTES);

    from_base(backend)->tuning = (GppVulkanTuning){
        .read = tuning->read,
        .write = tuning->write,
        .binding_bytes = tuning->binding_bytes ? MIN(tuning->binding_bytes, range) : range,
        .staging_bytes = tuning->staging_bytes ? tuning->staging_bytes : STAGING_BYTES,
        .fast_shaders = tuning->fast_shaders || !gpp_vulkan_is_software(device),
        .row_groups = tuning->row_groups,
        .timestamps = tuning->timestamps && device->timestamp_bits,
    };
}

void gpp_vulkan_add_image_barrier(GppBackend *backend, const VkImageMemoryBarrier *barrier)
{
    g_array_append_vals(from_base(backend)->queue.image_barriers, barrier, 1);
}

void gpp_vulkan_add_wait(GppBackend *backend, VkSemaphore semaphore, uint64_t value)
{
    gpp_vulkan_semaphores_add(&from_base(backend)->queue.waits, semaphore, value);
}

void gpp_vulkan_add_signal(GppBackend *backend, VkSemaphore semaphore, uint64_t value)
{
    gpp_vulkan_semaphores_add(&from_base(backend)->queue.signals, semaphore, value);
}

uint64_t gpp_vulkan_count_submissions(GppBackend *backend)
{
    return from_base(backend)->queue.submitted;
}

gboolean gpp_vulkan_device_time(GppBackend *backend, double *microseconds, GError **error)
{
    return gpp_vulkan_queue_last_time(&from_base(backend)->queue, microseconds, error);
}
