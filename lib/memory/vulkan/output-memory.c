/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "lib/memory/vulkan/output-memory.h"

#include "lib/log.h"

enum {
    COHERENT = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT,
};

typedef struct Allocator {
    GstVulkanBufferMemoryAllocator parent;
    GstVulkanDevice *device;
    GppVulkanWatcher *watcher;
    bool zeroed;
} Allocator;

typedef struct Output {
    uint8_t *data;
    guint64 job;
} Output;

static GstAllocatorClass *parent_class;

static G_DEFINE_QUARK(GstGpuPreprocVulkanOutput, output);

static Output *output_of(GstMemory *memory)
{
    return gst_mini_object_get_qdata(GST_MINI_OBJECT(memory), output_quark());
}

void gpp_vulkan_output_note_job(GstMemory *memory, guint64 job)
{
    GstVulkanBarrierMemoryInfo *last_use = &((GstVulkanBufferMemory *)memory)->barrier.parent;
    last_use->pipeline_stages = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    last_use->access_flags = VK_ACCESS_MEMORY_WRITE_BIT;
    output_of(memory)->job = job;
}

static GstMemory *alloc_memory(GstAllocator *allocator, gsize size, GstAllocationParams *params)
{
    static const VkMemoryPropertyFlags kinds[] = {COHERENT | VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT,
                                                  COHERENT, 0};
    const Allocator *self = (Allocator *)allocator;
    Output output = {0};
    g_autoptr(GError) error = NULL;
    GstMemory *memory = gpp_gst_vulkan_alloc(self->device, size, kinds, &output.data, &error);
    if (!memory) {
        GST_WARNING_OBJECT(allocator, "%s", error->message);
        return NULL;
    }
    if (self->zeroed)
        memset(output.data, 0, size);
    gst_mini_object_set_qdata(GST_MINI_OBJECT(memory), output_quark(),
                              g_memdup2(&output, sizeof output), g_free);
    gst_object_replace((GstObject **)&memory->allocator, GST_OBJECT(allocator));
    return memory;
}

/* The memory's qdata has gone by now. */
static void free_memory(GstAllocator *allocator, GstMemory *memory)
{
    gpp_vulkan_watcher_wait(((Allocator *)allocator)->watcher, G_MAXUINT64);
    parent_class->free(allocator, memory);
}

static gpointer map_memory(GstMemory *memory, GstMapInfo *info, gsize maxsize)
{
    const Output *output = output_of(memory);
    const Allocator *self = (Allocator *)memory->allocator;
    return gpp_vulkan_watcher_wait(self->watcher, output->job) ? output->data : NULL;
}

static void unmap_memory(GstMemory *memory, GstMapInfo *info)
{
}

/* The parent class makes no copies, which fails gst_buffer_copy_deep(). */
static GstMemory *copy_to_host(GstMemory *memory, gssize offset, gssize size)
{
    const uint8_t *data = map_memory(memory, NULL, 0);
    const gsize bytes = size < 0 ? memory->size - offset : (gsize)size;
    uint8_t *copy = data ? g_try_malloc(MAX(bytes, 1)) : NULL;
    if (!copy)
        return NULL;
    memcpy(copy, data + memory->offset + offset, bytes);
    return gst_memory_new_wrapped(0, copy, bytes, 0, bytes, copy, g_free);
}

static void finalize(GObject *object)
{
    Allocator *self = (Allocator *)object;
    gpp_vulkan_watcher_unref(self->watcher);
    gst_object_unref(self->device);
    G_OBJECT_CLASS(parent_class)->finalize(object);
}

static void class_init(gpointer klass, gpointer unused)
{
    parent_class = g_type_class_peek_parent(klass);
    G_OBJECT_CLASS(klass)->finalize = finalize;
    GST_ALLOCATOR_CLASS(klass)->alloc = alloc_memory;
    GST_ALLOCATOR_CLASS(klass)->free = free_memory;
}

static void instance_init(GTypeInstance *instance, gpointer klass)
{
    GstAllocator *allocator = GST_ALLOCATOR(instance);
    allocator->mem_map_full = map_memory;
    allocator->mem_unmap_full = unmap_memory;
    allocator->mem_copy = copy_to_host;
    GST_OBJECT_FLAG_SET(allocator, GST_ALLOCATOR_FLAG_CUSTOM_ALLOC);
}

/* Not G_DEFINE_TYPE, since the parent type is found at run time. */
static GType allocator_type(void)
{
    static gsize type;
    if (g_once_init_enter(&type))
        g_once_init_leave(&type, g_type_register_static_simple(
                                     gpp_gstvk.gst_vulkan_buffer_memory_allocator_get_type(),
                                     "GstGpuPreprocVulkanAllocator",
                                     sizeof(GstVulkanBufferMemoryAllocatorClass), class_init,
                                     sizeof(Allocator), instance_init, 0));
    return type;
}

GstAllocator *gpp_vulkan_output_allocator_new(GstVulkanDevice *device, GppVulkanWatcher *watcher,
                                              bool zeroed)
{
    Allocator *self = g_object_new(allocator_type(), NULL);
    self->device = gst_object_ref(device);
    self->watcher = gpp_vulkan_watcher_ref(watcher);
    self->zeroed = zeroed;
    return gst_object_ref_sink(self);
}
