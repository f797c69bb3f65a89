/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "lib/memory/vulkan/loan.h"

#include "lib/memory/vulkan/contexts.h"
#include "lib/memory/vulkan/image-state.h"

typedef struct Loan {
    GstVulkanQueue *queue;
    GPtrArray *claimed; /* images; the queue is locked while there are any */
} Loan;

GstVulkanQueue *gpp_vulkan_backend_queue(const GppBackend *backend)
{
    const Loan *loan = gpp_vulkan_lender(backend);
    return loan ? loan->queue : NULL;
}

bool gpp_vulkan_backend_is_on(const GppBackend *backend, const GstVulkanDevice *device)
{
    const GstVulkanQueue *queue = gpp_vulkan_backend_queue(backend);
    return queue && queue->device == device;
}

static void lock_queue(void *data)
{
    const Loan *loan = data;
    if (!loan->claimed->len)
        gpp_gstvk.gst_vulkan_queue_submit_lock(loan->queue);
}

static void unlock_queue(void *data)
{
    const Loan *loan = data;
    if (!loan->claimed->len)
        gpp_gstvk.gst_vulkan_queue_submit_unlock(loan->queue);
}

static void submitted(void *data, bool ends_job)
{
    const Loan *loan = data;
    for (guint i = 0; i < loan->claimed->len && ends_job; i++)
        gpp_vulkan_image_note_read(loan->claimed->pdata[i], GPP_VULKAN_SAMPLING_LAYOUT);
    if (ends_job)
        g_ptr_array_set_size(loan->claimed, 0);
}

void gpp_vulkan_claim_image(GppBackend *backend, GstVulkanImageMemory *image)
{
    Loan *loan = gpp_vulkan_lender(backend);
    if (g_ptr_array_find(loan->claimed, image, NULL))
        return;
    lock_queue(loan);
    g_ptr_array_add(loan->claimed, image);

    const VkImageMemoryBarrier barrier =
        gpp_vulkan_image_transition(image, GPP_VULKAN_SAMPLING_LAYOUT);
    if (barrier.oldLayout != barrier.newLayout)
        gpp_vulkan_add_image_barrier(backend, &barrier);
    uint64_t value;
    VkSemaphore timeline = gpp_vulkan_image_timeline(image, &value);
    if (timeline) {
        gpp_vulkan_add_wait(backend, timeline, value);
        gpp_vulkan_add_signal(backend, timeline, value + 1);
    }
}

void gpp_vulkan_drop_claims(GppBackend *backend)
{
    Loan *loan = gpp_vulkan_lender(backend);
    if (!loan->claimed->len)
        return;
    g_ptr_array_set_size(loan->claimed, 0);
    unlock_queue(loan);
}

static void end_loan(void *data)
{
    Loan *loan = data;
    g_ptr_array_unref(loan->claimed);
    gst_object_unref(loan->queue);
    g_free(loan);
}

static GppBackend *borrow(GppRouteContext *context, GstVulkanDevice *device, GError **error)
{
    if (gpp_vulkan_backend_is_on(context->backend, device))
        return gpp_backend_ref(context->backend);
    GstVulkanQueue *queue = gpp_vulkan_find_queue(context->element, device, error);
    if (!queue)
        return NULL;

    Loan *loan = g_new(Loan, 1);
    *loan = (Loan){queue, g_ptr_array_new()};
    const GppVulkanHandles terms = {
        .get_instance_proc_addr = gpp_gstvk.vkGetInstanceProcAddr,
        .instance = device->instance->instance,
        .physical_device = device->physical_device->device,
        .device = device->device,
        .queue = queue->queue,
        .queue_family = queue->family,
        .n_threads = context->options.n_threads,
        .lock_queue = lock_queue,
        .unlock_queue = unlock_queue,
        .submitted = submitted,
        .release = end_loan,
        .user_data = loan,
    };
    GppBackend *backend = gpp_vulkan_open_borrowed(&terms, error);
    if (!backend)
        return NULL;
    gpp_vulkan_share_queue(context->element, queue);
    return backend;
}

static GstVulkanDevice *device_of(GstBuffer *buffer)
{
    if (!buffer || !gst_buffer_n_memory(buffer))
        return NULL;
    GstMemory *memory = gst_buffer_peek_memory(buffer, 0);
    if (gpp_gstvk.gst_is_vulkan_image_memory(memory))
        return ((GstVulkanImageMemory *)memory)->device;
    if (gpp_gstvk.gst_is_vulkan_buffer_memory(memory))
        return ((GstVulkanBufferMemory *)memory)->device;
    return NULL;
}

static GppBackend *bind(GppRouteContext *context, GstBuffer *buffer, bool required, GError **error)
{
    if (!gpp_gst_vulkan_load(error))
        return NULL;
    const int named = context->options.device;
    GstVulkanDevice *device = device_of(buffer);
    device =
        device ? gst_object_ref(device) : gpp_vulkan_find_device(context->element, named, error);
    if (!device)
        return NULL;

    GppBackend *backend = NULL;
    const int index = (int)device->physical_device->device_index;
    if (named < 0 || named == index)
        backend = borrow(context, device, error);
    else if (required)
        g_set_error(error, GPP_ERROR, GPP_ERROR_SETTINGS,
                    "device=%d, but the pipeline's Vulkan memory is on device %d; leave it at -1",
                    named, index);
    gst_object_unref(device);
    return backend;
}

GppBackend *gpp_vulkan_bind_input(GppRouteContext *context, GppBackendKind kind, GstBuffer *buffer,
                                  GError **error)
{
    return bind(context, buffer, false, error);
}

GppBackend *gpp_vulkan_bind_output(GppRouteContext *context, GppBackendKind kind, GstBuffer *buffer,
                                   GError **error)
{
    return bind(context, NULL, true, error);
}
