/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "kernels/vulkan/target.h"

enum {
    COPIES_AT_ONCE = 256
};

/* What a slot has in one plane: `count` runs of bytes. */
typedef struct Plane {
    size_t bytes, stride, count;
} Plane;

static Plane describe_plane(const GppJob *job, int p)
{
    const GppTarget *target = &job->target;
    const GppPatchGrid *patches = &target->patches;
    if (patches->size)
        return (Plane){target->row_stride * patches->size * patches->n_copies,
                       patches->patch_stride,
                       (size_t)(target->width / patches->size) * (target->height / patches->size)};
    if (target->chroma_step && p)
        return (Plane){(size_t)(target->width + 1) / 2 * target->chroma_step, target->chroma_stride,
                       (target->height + 1) / 2};
    return (Plane){target->width * gpp_vulkan_pixel_bytes(job), target->row_stride, target->height};
}

GppVulkanRange gpp_vulkan_target_range(const GppJob *job, int plane, GppRect area)
{
    const GppTarget *target = &job->target;
    const size_t last =
        gpp_job_offset(job, plane, area.x + area.width - 1, area.y + area.height - 1);
    size_t end = last + (target->chroma_step && plane ? (size_t)target->chroma_step
                                                      : gpp_vulkan_pixel_bytes(job));
    if (target->patches.size)
        end += target->row_stride * target->patches.size * (target->patches.n_copies - 1);
    return (GppVulkanRange){(int64_t)gpp_job_offset(job, plane, area.x, area.y), (int64_t)end};
}

void gpp_vulkan_target_clear(GppVulkanTarget *target, GppVulkanDevice *device)
{
    gpp_vulkan_buffer_clear(device, &target->on_device);
}

static void measure(const GppJob *job, size_t *origin, size_t *extent)
{
    const GppTarget *target = &job->target;
    int64_t first = INT64_MAX, end = 0;
    for (int p = 0; p < gpp_vulkan_target_planes(job); p++) {
        const GppVulkanRange range =
            gpp_vulkan_target_range(job, p, (GppRect){0, 0, target->width, target->height});
        first = MIN(first, range.first);
        end = MAX(end, range.end);
    }
    *origin = first;
    *extent = end - first + (job->n_slots - 1) * target->slot_stride;
}

/* Kernels write parts of words with atomics, which crawl across a bus. */
static bool rows_are_whole_words(const GppJob *job)
{
    const GppTarget *target = &job->target;
    size_t bits = target->row_stride | target->slot_stride;
    for (int p = 0; p < gpp_vulkan_target_planes(job); p++) {
        const Plane plane = describe_plane(job, p);
        bits |= target->offset[p] | plane.bytes | plane.stride;
    }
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

void gpp_vulkan_record_copy(const GppVulkanDevice *device, VkCommandBuffer commands,
                            const GppVulkanBuffer *from, const GppVulkanBuffer *to, GppCopy copy)
{
    if (copy.bytes == copy.stride)
        copy = (GppCopy){copy.from, copy.to, copy.bytes * copy.count, 0, 1};
    VkBufferCopy regions[COPIES_AT_ONCE];
    for (size_t done = 0; done < copy.count;) {
        uint32_t n = 0;
        for (; n < COPIES_AT_ONCE && done < copy.count; n++, done++)
            regions[n] = (VkBufferCopy){copy.from + done * copy.stride,
                                        copy.to + done * copy.stride, copy.bytes};
        device->vk.vkCmdCopyBuffer(commands, from->handle, to->handle, n, regions);
    }
}

void gpp_vulkan_target_record_copy(const GppVulkanTarget *target, const GppVulkanDevice *device,
                                   VkCommandBuffer commands, const GppJob *job, GppReport *report)
{
    const GppVulkanBuffer *from = target->written, *to = target->delivered;
    const int n_planes = gpp_vulkan_target_planes(job);
    size_t bytes = 0;
    for (int p = 0; p < n_planes; p++)
        bytes += describe_plane(job, p).bytes * describe_plane(job, p).count * job->n_slots;
    report->output_bytes_copied += bytes;
    if (bytes == target->extent) {
        gpp_vulkan_record_copy(device, commands, from, to,
                               (GppCopy){0, target->origin, bytes, 0, 1});
        return;
    }

    for (int32_t n = 0; n < job->n_slots; n++) {
        for (int p = 0; p < n_planes; p++) {
            const Plane plane = describe_plane(job, p);
            const size_t offset = job->target.offset[p] + n * job->target.slot_stride;
            gpp_vulkan_record_copy(
                device, commands, from, to,
                (GppCopy){offset - target->origin, offset, plane.bytes, plane.stride, plane.count});
        }
    }
}

gboolean gpp_vulkan_target_complete(const GppVulkanTarget *target, GppVulkanQueue *queue,
                                    const GppJob *job, GError **error)
{
    return !job->target.block.data ||
           (gpp_vulkan_queue_wait(queue, queue->submitted, error) &&
            gpp_vulkan_buffer_invalidate(queue->device, target->delivered, error));
}
