/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds or opens the pipeline's device and queue, and runs a back end on them. */
#include "lib/memory/vulkan/library.h"

#define INSTANCE GST_VULKAN_INSTANCE_CONTEXT_TYPE_STR
#define DEVICE GST_VULKAN_DEVICE_CONTEXT_TYPE_STR
#define QUEUE GST_VULKAN_QUEUE_CONTEXT_TYPE_STR

static bool computes_on(gpointer object, gconstpointer wanted)
{
    const GstVulkanQueue *queue = object;
    const GstVulkanDevice *device = wanted;
    return queue->device == device &&
           device->physical_device->queue_family_props[queue->family].queueFlags &
               VK_QUEUE_COMPUTE_BIT;
}

static guint best_gpu(const GstVulkanInstance *instance)
{
    static const VkPhysicalDeviceType ranking[] = {VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU,
                                                   VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU,
                                                   VK_PHYSICAL_DEVICE_TYPE_VIRTUAL_GPU};
    for (size_t rank = 0; rank < G_N_ELEMENTS(ranking); rank++)
        for (guint i = 0; i < instance->n_physical_devices; i++) {
            VkPhysicalDeviceProperties properties;
            gpp_gstvk.vkGetPhysicalDeviceProperties(instance->physical_devices[i], &properties);
            if (properties.deviceType == ranking[rank])
                return i;
        }
    return 0;
}

static GstVulkanDevice *open_device(GstVulkanInstance *instance, int index, GError **error)
{
    if (!gpp_gstvk.gst_vulkan_instance_open(instance, error))
        return NULL;
    if (MAX(index, 0) >= (int)instance->n_physical_devices) {
        g_set_error(error, GPP_ERROR, GPP_ERROR_UNAVAILABLE, "device=%d, but it has %u devices",
                    index, instance->n_physical_devices);
        return NULL;
    }
    GstVulkanDevice *device = gpp_gstvk.gst_vulkan_device_new_with_index(
        instance, index < 0 ? best_gpu(instance) : (guint)index);
    if (!gpp_gstvk.gst_vulkan_device_open(device, error))
        gst_clear_object(&device);
    return device;
}

/* The application's or a neighbour's, else a new one. */
static GstVulkanDevice *find_device(GppMemory *context, GError **error)
{
    GstVulkanDevice *device = gpp_context_find(context, DEVICE, GPP_CONTEXT_ANY, NULL, NULL);
    if (device)
        return device;

    GstVulkanInstance *known = gpp_context_find(context, INSTANCE, GPP_CONTEXT_ANY, NULL, NULL);
    GstVulkanInstance *instance = known ? known : gpp_gstvk.gst_vulkan_instance_new();
    g_autoptr(GError) cause = NULL;
    device = open_device(instance, context->options.device, &cause);
    if (!device)
        g_set_error(error, GPP_ERROR, GPP_ERROR_UNAVAILABLE,
                    "GStreamer cannot open a Vulkan device: %s; check with vulkaninfo",
                    cause ? cause->message : "no reason given");
    else if (!known)
        gpp_context_share(context, gpp_context_new(INSTANCE, false, instance), true);
    gst_object_unref(instance);
    return device;
}

static gboolean take_if_computing(GstVulkanDevice *device, GstVulkanQueue *queue, gpointer data)
{
    GstVulkanQueue **found = data;
    if (!*found && computes_on(queue, device))
        *found = gst_object_ref(queue);
    return !*found;
}

GstVulkanQueue *gpp_vulkan_find_queue(GppMemory *context, GstVulkanDevice *device, GError **error)
{
    GstVulkanQueue *queue =
        gpp_context_find(context, QUEUE, GPP_CONTEXT_UPSTREAM, computes_on, device);
    if (!queue)
        queue = gpp_context_find(context, QUEUE, GPP_CONTEXT_OWN | GPP_CONTEXT_DOWNSTREAM,
                                 computes_on, device);
    if (!queue)
        gpp_gstvk.gst_vulkan_device_foreach_queue(device, take_if_computing, &queue);
    if (!queue)
        g_set_error(error, GPP_ERROR, GPP_ERROR_UNAVAILABLE,
                    "The pipeline's Vulkan device, %s, has no queue for compute work",
                    device->physical_device->properties.deviceName);
    return queue;
}

typedef struct Lender {
    GstVulkanQueue *queue;
    GPtrArray *claimed; /* images; the queue is locked while there are any */
} Lender;

GstVulkanQueue *gpp_vulkan_backend_queue(const GppBackend *backend)
{
    const Lender *lender = gpp_vulkan_lender(backend);
    return lender ? lender->queue : NULL;
}

bool gpp_vulkan_backend_is_on(const GppBackend *backend, const GstVulkanDevice *device)
{
    const GstVulkanQueue *queue = gpp_vulkan_backend_queue(backend);
    return queue && queue->device == device;
}

static void lock_queue(void *data)
{
    const Lender *lender = data;
    if (!lender->claimed->len)
        gpp_gstvk.gst_vulkan_queue_submit_lock(lender->queue);
}

static void unlock_queue(void *data)
{
    const Lender *lender = data;
    if (!lender->claimed->len)
        gpp_gstvk.gst_vulkan_queue_submit_unlock(lender->queue);
}

static void submitted(void *data, bool ends_job)
{
    const Lender *lender = data;
    for (guint i = 0; i < lender->claimed->len; i++) {
        /* The layout changes with the first submission, even if the job then fails. */
        GstVulkanImageMemory *image = lender->claimed->pdata[i];
        image->barrier.image_layout = GPP_VULKAN_SAMPLING_LAYOUT;
        if (ends_job)
            gpp_vulkan_image_note_read(image, GPP_VULKAN_SAMPLING_LAYOUT);
    }
    if (ends_job)
        g_ptr_array_set_size(lender->claimed, 0);
}

void gpp_vulkan_claim_image(GppBackend *backend, GstVulkanImageMemory *image)
{
    Lender *lender = gpp_vulkan_lender(backend);
    if (g_ptr_array_find(lender->claimed, image, NULL))
        return;
    lock_queue(lender);
    g_ptr_array_add(lender->claimed, image);

    const VkImageMemoryBarrier barrier =
        gpp_vulkan_image_transition(image, GPP_VULKAN_SAMPLING_LAYOUT);
    if (barrier.oldLayout != barrier.newLayout)
        gpp_vulkan_add_image_barrier(backend, &barrier);
    uint64_t value;
    VkSemaphore semaphore = gpp_vulkan_image_semaphore(image, &value);
    if (semaphore) {
        gpp_vulkan_add_wait(backend, semaphore, value);
        gpp_vulkan_add_signal(backend, semaphore, value + 1);
    }
}

void gpp_vulkan_drop_claims(GppBackend *backend)
{
    Lender *lender = gpp_vulkan_lender(backend);
    if (!lender->claimed->len)
        return;
    g_ptr_array_set_size(lender->claimed, 0);
    unlock_queue(lender);
}

static void free_lender(void *data)
{
    Lender *lender = data;
    g_ptr_array_unref(lender->claimed);
    gst_object_unref(lender->queue);
    g_free(lender);
}

static GppBackend *borrow(GppMemory *context, GstVulkanDevice *device, GError **error)
{
    if (gpp_vulkan_backend_is_on(context->backend, device))
        return gpp_backend_ref(context->backend);
    GstVulkanQueue *queue = gpp_vulkan_find_queue(context, device, error);
    if (!queue)
        return NULL;

    Lender *lender = g_new(Lender, 1);
    *lender = (Lender){queue, g_ptr_array_new()};
    const GppVulkanHandles handles = {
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
        .release = free_lender,
        .user_data = lender,
    };
    GppBackend *backend = gpp_vulkan_open_borrowed(&handles, error);
    if (!backend)
        return NULL;
    gpp_context_share(context, gpp_context_new(INSTANCE, false, device->instance), false);
    gpp_context_share(context, gpp_context_new(DEVICE, false, device), false);
    gpp_context_share(context, gpp_context_new(QUEUE, false, queue), false);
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

static GppBackend *bind(GppMemory *context, GstBuffer *buffer, bool required, GError **error)
{
    if (!gpp_gst_vulkan_load(error))
        return NULL;
    const int named = context->options.device;
    GstVulkanDevice *device = device_of(buffer);
    device = device ? gst_object_ref(device) : find_device(context, error);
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

GppBackend *gpp_vulkan_bind_input(GppMemory *context, GppBackendKind kind, GstBuffer *buffer,
                                  GError **error)
{
    return bind(context, buffer, false, error);
}

GppBackend *gpp_vulkan_bind_output(GppMemory *context, GppBackendKind kind, GstBuffer *buffer,
                                   GError **error)
{
    return bind(context, NULL, true, error);
}
