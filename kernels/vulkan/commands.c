/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "kernels/vulkan/commands.h"

#include <string.h>

enum {
    OUR_STAGES = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT,
    OUR_READS = VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_TRANSFER_READ_BIT,
    OUR_WRITES = VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_WRITE_BIT,
};

typedef struct Recorder {
    GppVulkanDevice *device;
    const GppVulkanWork *work;
    const GppVulkanBuffer *scratch;
    GppVulkanSubmission *submission;
    VkCommandBuffer commands;
    guint sets_used[2];
} Recorder;

static void order(const Recorder *recorder, VkPipelineStageFlags from, VkAccessFlags written,
                  VkPipelineStageFlags to, VkAccessFlags accessed)
{
    const VkMemoryBarrier barrier = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL, written, accessed};
    recorder->device->vk.vkCmdPipelineBarrier(recorder->commands, from, to, 0, 1, &barrier, 0, NULL,
                                              0, NULL);
}

static void order_own_steps(const Recorder *recorder)
{
    order(recorder, OUR_STAGES, OUR_WRITES, OUR_STAGES, OUR_READS | OUR_WRITES);
}

static void follow_earlier_work(const Recorder *recorder)
{
    order(recorder, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_ACCESS_MEMORY_WRITE_BIT, OUR_STAGES,
          OUR_READS | OUR_WRITES);
}

static void precede_later_work(const Recorder *recorder)
{
    order(recorder, OUR_STAGES, OUR_WRITES,
          VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT,
          VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT | VK_ACCESS_HOST_READ_BIT);
}

/* Takes dma-bufs from their producers, or hands them back. */
static void pass_ownership(const Recorder *recorder, bool acquire)
{
    const GppVulkanDevice *device = recorder->device;
    const GArray *imported = recorder->work->sources->imported;
    const uint32_t ours = device->handles.queue_family, theirs = device->outside_family;
    const VkPipelineStageFlags all = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    for (guint i = 0; i < imported->len; i++) {
        const VkBufferMemoryBarrier barrier = {
            .sType = VK_STRUCTURE_TYPE_BUFFER_MEMORY_BARRIER,
            .dstAccessMask = acquire ? OUR_READS : 0,
            .srcQueueFamilyIndex = acquire ? theirs : ours,
            .dstQueueFamilyIndex = acquire ? ours : theirs,
            .buffer = g_array_index(imported, VkBuffer, i),
            .size = VK_WHOLE_SIZE,
        };
        device->vk.vkCmdPipelineBarrier(recorder->commands, all, all, 0, 0, NULL, 1, &barrier, 0,
                                        NULL);
    }
}

static void record_entry(const Recorder *recorder, const GArray *image_barriers)
{
    const VkPipelineStageFlags all = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    if (image_barriers->len)
        recorder->device->vk.vkCmdPipelineBarrier(recorder->commands, all, all, 0, 0, NULL, 0, NULL,
                                                  image_barriers->len,
                                                  (void *)image_barriers->data);
    pass_ownership(recorder, true);
    follow_earlier_work(recorder);
}

static void record_exit(const Recorder *recorder)
{
    pass_ownership(recorder, false);
    precede_later_work(recorder);
}

static void record_uploads(const Recorder *recorder)
{
    const GppVulkanSources *sources = recorder->work->sources;
    for (guint i = 0; i < sources->copies->len; i++) {
        const GppVulkanCopy *copy = &g_array_index(sources->copies, GppVulkanCopy, i);
        recorder->device->vk.vkCmdCopyBuffer(recorder->commands, copy->from,
                                             sources->on_device.handle, 1, &copy->region);
    }
    if (sources->copies->len)
        order_own_steps(recorder);
}

static VkWriteDescriptorSet write_buffers(VkDescriptorSet set, uint32_t binding, uint32_t count,
                                          const VkDescriptorBufferInfo *buffers)
{
    return (VkWriteDescriptorSet){
        .sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
        .dstSet = set,
        .dstBinding = binding,
        .descriptorCount = count,
        .descriptorType = binding == GPP_VULKAN_BINDING_TASKS ? VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER
                                                              : VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
        .pBufferInfo = buffers,
    };
}

static size_t tasks_range(const GppVulkanDevice *device)
{
    return gpp_vulkan_max_tasks(device) * sizeof(GppVulkanTask);
}

static VkDescriptorBufferInfo or_else(VkDescriptorBufferInfo buffer, VkDescriptorBufferInfo filler)
{
    return buffer.buffer ? buffer : filler;
}

/* Unused descriptors are written too. Those in arrays must be valid, and lavapipe 22 follows even
 * the others to buffers that are long gone. */
static void fill_set(const Recorder *recorder, VkDescriptorSet set,
                     const GppVulkanDispatch *dispatch)
{
    const GppVulkanDevice *device = recorder->device;
    const VkDescriptorBufferInfo tasks = {recorder->submission->tasks.handle,
                                          dispatch->tasks_offset, tasks_range(device)};
    const VkDescriptorBufferInfo tables = or_else(
        (VkDescriptorBufferInfo){recorder->work->tables->buffer.handle, 0, VK_WHOLE_SIZE}, tasks);
    const VkDescriptorBufferInfo scratch =
        or_else((VkDescriptorBufferInfo){recorder->scratch->handle, 0, VK_WHOLE_SIZE}, tasks);
    VkDescriptorBufferInfo targets[3], sources[3];
    for (int i = 0; i < 3; i++) {
        targets[i] = or_else(dispatch->targets[i], tasks);
        sources[i] = or_else(dispatch->sources[i], tasks);
    }

    VkWriteDescriptorSet writes[] = {
        write_buffers(set, GPP_VULKAN_BINDING_SOURCES, 3, sources),
        write_buffers(set, GPP_VULKAN_BINDING_TARGETS, 3, targets),
        write_buffers(set, GPP_VULKAN_BINDING_TASKS, 1, &tasks),
        write_buffers(set, GPP_VULKAN_BINDING_TABLES, 1, &tables),
        write_buffers(set, GPP_VULKAN_BINDING_SCRATCH, 1, &scratch),
    };
    if (dispatch->variant.images) {
        writes[0].descriptorType = VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE;
        writes[0].pImageInfo = dispatch->images;
    }
    device->vk.vkUpdateDescriptorSets(device->handle, G_N_ELEMENTS(writes), writes, 0, NULL);
}

static gboolean record_dispatch(Recorder *recorder, const GppVulkanDispatch *dispatch,
                                GError **error)
{
    const GppVulkanDevice *device = recorder->device;
    VkPipeline pipeline = gpp_vulkan_pipeline(device->pipelines, dispatch->variant, error);
    if (!pipeline)
        return FALSE;

    const bool images = dispatch->variant.images;
    VkPipelineLayout layout = gpp_vulkan_layout(device->pipelines, images).pipeline;
    VkDescriptorSet set = recorder->submission->sets[images].sets[recorder->sets_used[images]++];
    fill_set(recorder, set, dispatch);

    const GppVulkanEncoding encoding = gpp_vulkan_encoding(recorder->work->job, dispatch->rows);
    VkCommandBuffer commands = recorder->commands;
    device->vk.vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    device->vk.vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, 1, &set,
                                       0, NULL);
    device->vk.vkCmdPushConstants(commands, layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof encoding,
                                  &encoding);
    device->vk.vkCmdDispatch(commands, dispatch->groups[0], dispatch->groups[1],
                             dispatch->groups[2]);
    return TRUE;
}

static gboolean provide_for(const Recorder *recorder, GppVulkanQueue *queue,
                            const GppVulkanSchedule *schedule, GError **error)
{
    GppVulkanSubmission *submission = recorder->submission;
    guint n_sets[2] = {0};
    size_t size = 0;
    for (guint i = 0; i < schedule->dispatches->len; i++) {
        const GppVulkanDispatch *dispatch =
            &g_array_index(schedule->dispatches, GppVulkanDispatch, i);
        n_sets[dispatch->variant.images]++;
        size = dispatch->tasks_offset + tasks_range(recorder->device);
    }
    if (!gpp_vulkan_sets_reserve(recorder->device, &submission->sets[0], false, n_sets[0], error) ||
        !gpp_vulkan_sets_reserve(recorder->device, &submission->sets[1], true, n_sets[1], error) ||
        !gpp_vulkan_queue_reserve(queue, &submission->tasks, size, GPP_VULKAN_MEMORY_CONSTANTS,
                                  error))
        return FALSE;
    memcpy(submission->tasks.data, schedule->tasks->data, schedule->tasks->len);
    return TRUE;
}

static gboolean start_clock(const Recorder *recorder, GError **error)
{
    const GppVulkanDevice *device = recorder->device;
    const VkQueryPoolCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
        .queryType = VK_QUERY_TYPE_TIMESTAMP,
        .queryCount = 2,
    };
    VkQueryPool pool = recorder->submission->timestamps;
    if (!pool &&
        !GPP_VULKAN_CALL(device, error, vkCreateQueryPool, device->handle, &info, NULL, &pool))
        return FALSE;
    recorder->submission->timestamps = pool;
    device->vk.vkCmdResetQueryPool(recorder->commands, pool, 0, 2);
    device->vk.vkCmdWriteTimestamp(recorder->commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, pool,
                                   0);
    return TRUE;
}

gboolean gpp_vulkan_record(GppVulkanQueue *queue, const GppVulkanWork *work,
                           const GppVulkanSchedule *schedule, const GppVulkanBuffer *scratch,
                           const GppJob *completed, GppReport *report, GError **error)
{
    Recorder recorder = {queue->device, work, scratch, gpp_vulkan_queue_begin(queue, error)};
    if (!recorder.submission || !provide_for(&recorder, queue, schedule, error))
        return FALSE;
    recorder.commands = recorder.submission->commands;

    record_entry(&recorder, queue->image_barriers);
    if (work->tuning->timestamps && !start_clock(&recorder, error))
        return FALSE;
    record_uploads(&recorder);
    for (guint i = 0; i < schedule->dispatches->len; i++) {
        if (i)
            order_own_steps(&recorder);
        if (!record_dispatch(&recorder, &g_array_index(schedule->dispatches, GppVulkanDispatch, i),
                             error))
            return FALSE;
    }
    if (completed && work->target->written != work->target->delivered) {
        order_own_steps(&recorder);
        gpp_vulkan_target_record_copy(work->target, queue->device, recorder.commands, completed,
                                      report);
    }
    if (work->tuning->timestamps)
        queue->device->vk.vkCmdWriteTimestamp(recorder.commands,
                                              VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT,
                                              recorder.submission->timestamps, 1);
    record_exit(&recorder);
    return TRUE;
}

gboolean gpp_vulkan_record_block_copy(GppVulkanQueue *queue, const GppBlockCopy *copy,
                                      GError **error)
{
    const GppVulkanBuffer *from = gpp_vulkan_own_buffer(queue->device, &copy->from);
    const GppVulkanBuffer *to = gpp_vulkan_own_buffer(queue->device, &copy->to);
    if (!from || !to || !(from->usage & VK_BUFFER_USAGE_TRANSFER_SRC_BIT) ||
        !(to->usage & VK_BUFFER_USAGE_TRANSFER_DST_BIT))
        return gpp_fail(error, GPP_ERROR_FRAME, "The output is in memory that %s cannot copy",
                        queue->device->properties.deviceName);
    Recorder recorder = {queue->device, .submission = gpp_vulkan_queue_begin(queue, error)};
    if (!recorder.submission)
        return FALSE;
    recorder.commands = recorder.submission->commands;

    follow_earlier_work(&recorder);
    for (size_t i = 0; i < copy->n_items; i++)
        gpp_vulkan_record_copy(queue->device, recorder.commands, from, to, copy->items[i]);
    precede_later_work(&recorder);
    return TRUE;
}
