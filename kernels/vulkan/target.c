/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "kernels/vulkan/target.h"

/* Walks the target's rows, joining those that follow each other in memory. */
typedef struct Copies {
    const GppJob *job;
    size_t next, count, bytes; /* of lines: rows, or whole planes where rows have no gaps */
    size_t per_plane;
} Copies;

static Copies list_copies(const GppJob *job)
{
    const GppTarget *target = &job->target;
    const size_t row_bytes = target->width * gpp_vulkan_pixel_bytes(job);
    const size_t per_plane = row_bytes == target->row_stride ? 1 : target->height;
    return (Copies){job, 0, per_plane * gpp_vulkan_target_planes(job) * job->n_slots,
                    row_bytes * (target->height / per_plane), per_plane};
}

static size_t line_offset(const Copies *copies, size_t index)
{
    const GppTarget *target = &copies->job->target;
    const size_t plane = index / copies->per_plane,
                 n_planes = gpp_vulkan_target_planes(copies->job);
    return target->offset[plane % n_planes] + plane / n_planes * target->slot_stride +
           index % copies->per_plane * target->row_stride;
}

static bool next_copy(Copies *copies, size_t *offset, size_t *size)
{
    if (copies->next == copies->count)
        return false;
    *offset = line_offset(copies, copies->next);
    for (*size = 0;
         copies->next < copies->count && line_offset(copies, copies->next) == *offset + *size;
         copies->next++)
        *size += copies->bytes;
    return true;
}

void gpp_vulkan_target_clear(GppVulkanTarget *target, GppVulkanDevice *device)
{
    gpp_vulkan_buffer_clear(device, &target->on_device);
}

static void measure(const GppJob *job, size_t *origin, size_t *extent)
{
    const GppTarget *target = &job->target;
    size_t first = SIZE_MAX, last = 0;
    for (int p = 0; p < gpp_vulkan_target_planes(job); p++) {
        first = MIN(first, target->offset[p]);
        last = MAX(last, target->offset[p]);
    }
    *origin = first;
    *extent = last - first + (job->n_slots - 1) * target->slot_stride +
              (target->height - 1) * target->row_stride +
              target->width * gpp_vulkan_pixel_bytes(job);
}

/* Kernels write parts of words with atomics, which crawl across a bus. */
static bool rows_are_whole_words(const GppJob *job)
{
    const GppTarget *target = &job->target;
    size_t bits =
        target->row_stride | target->width * gpp_vulkan_pixel_bytes(job) | target->slot_stride;
    for (int p = 0; p < gpp_vulkan_target_planes(job); p++)
        bits |= target->offset[p];
    return bits % sizeof(uint32_t) == 0;
}

static bool needs_transfer(const GppVulkanDevice *device, const GppVulkanTuning *tuning,
                           const GppJob *job)
{
    const GppBlock *block = &job->target.block;
    if (block->data && tuning->write == GPP_VULKAN_ACCESS_AUTO)
        return !gpp_vulkan_has_unified_memory(device) && !rows_are_whole_words(job);
    if (block->data)
        return tuning->write == GPP_VULKAN_ACCESS_TRANSFER;

    size_t origin, extent;
    measure(job, &origin, &extent);
    const GppVulkanBuffer *buffer = gpp_vulkan_own_buffer(device, block);
    return buffer && !gpp_vulkan_is_bindable(buffer, origin + extent);
}

int gpp_vulkan_target_capacity(const GppVulkanDevice *device, const GppVulkanTuning *tuning,
                               const GppJob *job)
{
    if (!needs_transfer(device, tuning, job))
        return job->n_slots;
    return CLAMP(tuning->staging_bytes / MAX(job->target.slot_stride, 1), 1, (size_t)job->n_slots);
}

gboolean gpp_vulkan_target_prepare(GppVulkanTarget *target, GppVulkanQueue *queue,
                                   const GppVulkanTuning *tuning, const GppJob *job, GError **error)
{
    const GppVulkanBuffer *buffer = gpp_vulkan_own_buffer(queue->device, &job->target.block);
    if (!buffer)
        return gpp_fail(error, GPP_ERROR_FRAME, "The output is in memory that %s cannot write",
                        queue->device->properties.deviceName);
    measure(job, &target->origin, &target->extent);
    target->written = target->delivered = buffer;

    if (needs_transfer(queue->device, tuning, job)) {
        if (!(target->delivered->usage & VK_BUFFER_USAGE_TRANSFER_DST_BIT))
            return gpp_fail(error, GPP_ERROR_FRAME,
                            "The output's Vulkan buffer can be neither bound nor copied to; give "
                            "it TRANSFER_DST usage");
        target->written = &target->on_device;
        if (!gpp_vulkan_queue_reserve(queue, &target->on_device, target->extent,
                                      GPP_VULKAN_MEMORY_DEVICE, error))
            return FALSE;
    }
    /* Or the CPU's cache could later overwrite the result with what it wrote before. */
    return gpp_vulkan_buffer_flush(queue->device, buffer, error);
}

void gpp_vulkan_target_record_copy(const GppVulkanTarget *target, const GppVulkanDevice *device,
                                   VkCommandBuffer commands, const GppJob *job, GppReport *report)
{
    VkBuffer from = target->written->handle, to = target->delivered->handle;
    Copies copies = list_copies(job);
    for (size_t offset, size; next_copy(&copies, &offset, &size);) {
        device->vk.vkCmdCopyBuffer(commands, from, to, 1,
                                   &(VkBufferCopy){offset - target->origin, offset, size});
        report->output_bytes_copied += size;
    }
}

gboolean gpp_vulkan_target_complete(const GppVulkanTarget *target, GppVulkanQueue *queue,
                                    const GppJob *job, GError **error)
{
    return !job->target.block.data ||
           (gpp_vulkan_queue_wait(queue, queue->submitted, error) &&
            gpp_vulkan_buffer_invalidate(queue->device, target->delivered, error));
}
