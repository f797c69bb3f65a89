/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "lib/memory/vulkan/contexts.h"

#define INSTANCE GST_VULKAN_INSTANCE_CONTEXT_TYPE_STR
#define DEVICE GST_VULKAN_DEVICE_CONTEXT_TYPE_STR
#define QUEUE GST_VULKAN_QUEUE_CONTEXT_TYPE_STR

typedef struct Search {
    const char *type;
    const GstVulkanDevice *device; /* of the queue that is sought */
    gpointer found;
} Search;

static bool computes_on(const GstVulkanQueue *queue, const GstVulkanDevice *device)
{
    return queue->device == device &&
           device->physical_device->queue_family_props[queue->family].queueFlags &
               VK_QUEUE_COMPUTE_BIT;
}

/* Each of these contexts holds its object in a field named like itself. */
static bool take_from(Search *search, const GstContext *context)
{
    const GValue *value =
        context ? gst_structure_get_value(gst_context_get_structure(context), search->type) : NULL;
    gpointer object = value && G_VALUE_HOLDS_OBJECT(value) ? g_value_get_object(value) : NULL;
    if (object && (!search->device || computes_on(object, search->device)))
        search->found = gst_object_ref(object);
    return search->found;
}

static bool ask_element(GstElement *element, Search *search)
{
    g_autoptr(GstContext) context = gst_element_get_context(element, search->type);
    return take_from(search, context);
}

static gboolean ask_peer(GstElement *element, GstPad *pad, gpointer data)
{
    Search *search = data;
    g_autoptr(GstQuery) query = gst_query_new_context(search->type);
    GstContext *context = NULL;
    if (gst_pad_peer_query(pad, query))
        gst_query_parse_context(query, &context);
    return !take_from(search, context);
}

static bool ask_upstream(GstElement *element, Search *search)
{
    gst_element_foreach_sink_pad(element, ask_peer, search);
    return search->found;
}

static bool ask_downstream(GstElement *element, Search *search)
{
    gst_element_foreach_src_pad(element, ask_peer, search);
    return search->found;
}

static gpointer find(GstElement *element, const char *type)
{
    Search search = {type};
    if (!ask_element(element, &search) && !ask_downstream(element, &search) &&
        !ask_upstream(element, &search)) {
        gst_element_post_message(element, gst_message_new_need_context(GST_OBJECT(element), type));
        ask_element(element, &search);
    }
    return search.found;
}

static GstContext *new_context(const char *type, gpointer object)
{
    GstContext *context = gst_context_new(type, FALSE);
    gst_structure_set(gst_context_writable_structure(context), type, G_OBJECT_TYPE(object), object,
                      NULL);
    return context;
}

static void share(GstElement *element, const char *type, gpointer object)
{
    g_autoptr(GstContext) context = new_context(type, object);
    gst_element_set_context(element, context);
}

void gpp_vulkan_share_queue(GstElement *element, GstVulkanQueue *queue)
{
    share(element, INSTANCE, queue->device->instance);
    share(element, DEVICE, queue->device);
    share(element, QUEUE, queue);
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

GstVulkanDevice *gpp_vulkan_find_device(GstElement *element, int index, GError **error)
{
    GstVulkanDevice *device = find(element, DEVICE);
    if (device)
        return device;

    GstVulkanInstance *known = find(element, INSTANCE);
    GstVulkanInstance *instance = known ? known : gpp_gstvk.gst_vulkan_instance_new();
    g_autoptr(GError) cause = NULL;
    device = open_device(instance, index, &cause);
    if (!device)
        g_set_error(error, GPP_ERROR, GPP_ERROR_UNAVAILABLE,
                    "GStreamer cannot open a Vulkan device: %s; check with vulkaninfo",
                    cause ? cause->message : "no reason given");
    else if (!known)
        gst_element_post_message(
            element,
            gst_message_new_have_context(GST_OBJECT(element), new_context(INSTANCE, instance)));
    gst_object_unref(instance);
    return device;
}

static gboolean take_if_computing(GstVulkanDevice *device, GstVulkanQueue *queue, gpointer data)
{
    Search *search = data;
    if (!search->found && computes_on(queue, device))
        search->found = gst_object_ref(queue);
    return !search->found;
}

GstVulkanQueue *gpp_vulkan_find_queue(GstElement *element, GstVulkanDevice *device, GError **error)
{
    Search search = {QUEUE, device};
    if (!ask_upstream(element, &search) && !ask_element(element, &search) &&
        !ask_downstream(element, &search))
        gpp_gstvk.gst_vulkan_device_foreach_queue(device, take_if_computing, &search);
    if (!search.found)
        g_set_error(error, GPP_ERROR, GPP_ERROR_UNAVAILABLE,
                    "The pipeline's Vulkan device, %s, has no queue for compute work",
                    device->physical_device->properties.deviceName);
    return search.found;
}
