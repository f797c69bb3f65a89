/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "kernels/vulkan/queue.h"

#include "kernels/vulkan/pipelines.h"

static GppVulkanSemaphores new_semaphores(void)
{
    return (GppVulkanSemaphores){g_array_new(FALSE, FALSE, sizeof(VkSemaphore)),
                                 g_array_new(FALSE, FALSE, sizeof(uint64_t)),
                                 g_array_new(FALSE, FALSE, sizeof(VkPipelineStageFlags))};
}

void gpp_vulkan_semaphores_add(GppVulkanSemaphores *list, VkSemaphore semaphore, uint64_t value)
{
    const VkPipelineStageFlags stage = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    g_array_append_vals(list->handles, &semaphore, 1);
    g_array_append_val(list->values, value);
    g_array_append_val(list->stages, stage);
}

static void empty_semaphores(GppVulkanSemaphores *list)
{
    g_array_set_size(list->handles, 0);
    g_array_set_size(list->values, 0);
    g_array_set_size(list->stages, 0);
}

static void free_semaphores(GppVulkanSemaphores *list)
{
    g_array_unref(list->handles);
    g_array_unref(list->values);
    g_array_unref(list->stages);
}

static bool has_timeline(const GppVulkanSemaphores *list)
{
    for (guint i = 0; i < list->values->len; i++)
        if (g_array_index(list->values, uint64_t, i))
            return true;
    return false;
}

void gpp_vulkan_queue_forget_additions(GppVulkanQueue *queue)
{
    g_array_set_size(queue->image_barriers, 0);
    empty_semaphores(&queue->waits);
    empty_semaphores(&queue->signals);
}

static void clear_sets(GppVulkanDevice *device, GppVulkanSets *sets)
{
    device->vk.vkDestroyDescriptorPool(device->handle, sets->pool, NULL);
    g_free(sets->sets);
    *sets = (GppVulkanSets){0};
}

gboolean gpp_vulkan_sets_reserve(GppVulkanDevice *device, GppVulkanSets *sets, bool images,
                                 guint count, GError **error)
{
    if (count <= sets->count)
        return TRUE;
    clear_sets(device, sets);
    count *= 2;

    const VkDescriptorPoolSize sizes[] = {
        {VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, count},
        {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, count * GPP_VULKAN_STORAGE_BUFFERS},
        {VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE, count * 3},
    };
    const VkDescriptorPoolCreateInfo pool_info = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
        .maxSets = count,
        .poolSizeCount = G_N_ELEMENTS(sizes),
        .pPoolSizes = sizes,
    };
    VkDescriptorPool pool;
    if (!GPP_VULKAN_CALL(device, error, vkCreateDescriptorPool, device->handle, &pool_info, NULL,
                         &pool))
        return FALSE;
    sets->pool = pool;
    sets->sets = g_new(VkDescriptorSet, count);

    const GppVulkanLayout layout = gpp_vulkan_layout(device->pipelines, images);
    const VkDescriptorSetAllocateInfo info = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, NULL,
                                              pool, 1, &layout.set};
    for (; sets->count < count; sets->count++)
        if (!GPP_VULKAN_CALL(device, error, vkAllocateDescriptorSets, device->handle, &info,
                             &sets->sets[sets->count]))
            return FALSE;
    return TRUE;
}

static void clear_submission(GppVulkanDevice *device, GppVulkanSubmission *submission)
{
    device->vk.vkDestroyCommandPool(device->handle, submission->pool, NULL);
    device->vk.vkDestroyQueryPool(device->handle, submission->timestamps, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(submission->sets); i++)
        clear_sets(device, &submission->sets[i]);
    gpp_vulkan_buffer_clear(device, &submission->tasks);
    *submission = (GppVulkanSubmission){0};
}

static gboolean create_submission(GppVulkanDevice *device, GppVulkanSubmission *submission,
                                  GError **error)
{
    const VkCommandPoolCreateInfo pool = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
        .queueFamilyIndex = device->handles.queue_family,
    };
    VkCommandBufferAllocateInfo commands = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
        .commandBufferCount = 1,
    };
    if (!GPP_VULKAN_CALL(device, error, vkCreateCommandPool, device->handle, &pool, NULL,
                         &commands.commandPool))
        return FALSE;

    VkCommandBuffer buffer;
    if (GPP_VULKAN_CALL(device, error, vkAllocateCommandBuffers, device->handle, &commands,
                        &buffer)) {
        *submission = (GppVulkanSubmission){.pool = commands.commandPool, .commands = buffer};
        return TRUE;
    }
    device->vk.vkDestroyCommandPool(device->handle, commands.commandPool, NULL);
    return FALSE;
}

void gpp_vulkan_queue_init(GppVulkanQueue *queue, GppBackend *backend)
{
    *queue = (GppVulkanQueue){
        .backend = backend,
        .device = (GppVulkanDevice *)backend->device,
        .image_barriers = g_array_new(FALSE, FALSE, sizeof(VkImageMemoryBarrier)),
        .waits = new_semaphores(),
        .signals = new_semaphores(),
    };
}

void gpp_vulkan_queue_clear(GppVulkanQueue *queue)
{
    gpp_vulkan_queue_wait(queue, queue->submitted, NULL);
    for (int i = 0; i < GPP_VULKAN_RING_SIZE; i++) {
        gpp_fence_unref(queue->ring[i].fence);
        if (!g_atomic_int_get(&queue->device->hung))
            clear_submission(queue->device, &queue->ring[i]);
    }
    g_array_unref(queue->image_barriers);
    free_semaphores(&queue->waits);
    free_semaphores(&queue->signals);
}

static GppVulkanSubmission *submission_of(GppVulkanQueue *queue, uint64_t serial)
{
    return &queue->ring[serial % GPP_VULKAN_RING_SIZE];
}

gboolean gpp_vulkan_queue_wait(GppVulkanQueue *queue, uint64_t serial, GError **error)
{
    for (; queue->done < serial; queue->done++) {
        GppVulkanSubmission *submission = submission_of(queue, queue->done + 1);
        if (!gpp_fence_wait(submission->fence, error))
            return FALSE;
        g_clear_pointer(&submission->fence, gpp_fence_unref);
    }
    return TRUE;
}

GppFence *gpp_vulkan_queue_last_fence(GppVulkanQueue *queue)
{
    return submission_of(queue, queue->submitted)->fence;
}

GppVulkanSubmission *gpp_vulkan_queue_begin(GppVulkanQueue *queue, GError **error)
{
    GppVulkanDevice *device = queue->device;
    const uint64_t serial = queue->submitted + 1;
    GppVulkanSubmission *submission = submission_of(queue, serial);
    const VkCommandBufferBeginInfo info = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
        .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT,
    };
    const VkResult state = g_atomic_int_get(&device->lost) ? VK_ERROR_DEVICE_LOST : VK_SUCCESS;

    if (gpp_vulkan_check(state, "Vulkan", error) &&
        gpp_vulkan_queue_wait(queue, serial - MIN(serial, GPP_VULKAN_RING_SIZE), error) &&
        (submission->pool || create_submission(device, submission, error)) &&
        GPP_VULKAN_CALL(device, error, vkResetCommandPool, device->handle, submission->pool, 0) &&
        GPP_VULKAN_CALL(device, error, vkBeginCommandBuffer, submission->commands, &info))
        return submission;
    return NULL;
}

static VkResult submit_locked(const GppVulkanDevice *device, const VkSubmitInfo *info,
                              VkFence fence, bool ends_job)
{
    const GppVulkanHandles *handles = &device->handles;
    if (handles->lock_queue)
        handles->lock_queue(handles->user_data);
    const VkResult result = device->vk.vkQueueSubmit(handles->queue, 1, info, fence);
    if (result == VK_SUCCESS && handles->submitted)
        handles->submitted(handles->user_data, ends_job);
    if (handles->unlock_queue)
        handles->unlock_queue(handles->user_data);
    return result;
}

gboolean gpp_vulkan_queue_submit(GppVulkanQueue *queue, bool ends_job, GError **error)
{
    GppVulkanDevice *device = queue->device;
    GppVulkanSubmission *submission = submission_of(queue, queue->submitted + 1);
    const GppVulkanSemaphores *waits = &queue->waits, *signals = &queue->signals;
    const VkTimelineSemaphoreSubmitInfo timeline = {
        .sType = VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
        .waitSemaphoreValueCount = waits->values->len,
        .pWaitSemaphoreValues = (void *)waits->values->data,
        .signalSemaphoreValueCount = ends_job ? signals->values->len : 0,
        .pSignalSemaphoreValues = (void *)signals->values->data,
    };
    const VkSubmitInfo info = {
        .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
        .pNext = has_timeline(waits) || has_timeline(signals) ? &timeline : NULL,
        .waitSemaphoreCount = timeline.waitSemaphoreValueCount,
        .pWaitSemaphores = (void *)waits->handles->data,
        .pWaitDstStageMask = (void *)waits->stages->data,
        .commandBufferCount = 1,
        .pCommandBuffers = &submission->commands,
        .signalSemaphoreCount = timeline.signalSemaphoreValueCount,
        .pSignalSemaphores = (void *)signals->handles->data,
    };
    g_autoptr(GppFence) fence = gpp_backend_take_fence(queue->backend, error);
    VkFence handle = fence ? (VkFence)fence->handle : VK_NULL_HANDLE;
    if (!fence || !GPP_VULKAN_CALL(device, error, vkEndCommandBuffer, submission->commands) ||
        !GPP_VULKAN_CALL(device, error, vkResetFences, device->handle, 1, &handle) ||
        !gpp_vulkan_check_alive(device, submit_locked(device, &info, handle, ends_job),
                                "vkQueueSubmit", error))
        return FALSE;

    submission->fence = g_steal_pointer(&fence);
    queue->submitted++;
    g_array_set_size(queue->image_barriers, 0);
    empty_semaphores(&queue->waits);
    return TRUE;
}

gboolean gpp_vulkan_queue_last_time(GppVulkanQueue *queue, double *microseconds, GError **error)
{
    GppVulkanDevice *device = queue->device;
    VkQueryPool pool = submission_of(queue, queue->submitted)->timestamps;
    if (!pool)
        return gpp_fail(error, GPP_ERROR_UNAVAILABLE, "The last submission had no timestamps");

    uint64_t ticks[2];
    if (!gpp_vulkan_queue_wait(queue, queue->submitted, error) ||
        !GPP_VULKAN_CALL(device, error, vkGetQueryPoolResults, device->handle, pool, 0, 2,
                         sizeof ticks, ticks, sizeof *ticks, VK_QUERY_RESULT_64_BIT))
        return FALSE;
    const uint64_t elapsed = (ticks[1] - ticks[0]) & UINT64_MAX >> (64 - device->timestamp_bits);
    *microseconds = (double)elapsed * device->properties.limits.timestampPeriod / 1000;
    return TRUE;
}

gboolean gpp_vulkan_queue_reserve(GppVulkanQueue *queue, GppVulkanBuffer *buffer, size_t size,
                                  GppVulkanMemory kind, GError **error)
{
    if (size <= buffer->size)
        return TRUE;
    if (!gpp_vulkan_queue_wait(queue, queue->submitted, error))
        return FALSE;
    /* With room to spare from the second time on, so that changing regions soon stop it growing. */
    const size_t roomy = MAX(size, MIN(buffer->size + buffer->size / 2, GPP_MAX_BUFFER_BYTES / 2));
    gpp_vulkan_buffer_clear(queue->device, buffer);
    return gpp_vulkan_buffer_init(queue->device, buffer, roomy, kind, error);
}
