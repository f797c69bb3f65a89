/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Someone else's device, buffers, images and semaphores. */
#include "tests/check/kernels/vulkan/helpers.h"

#include <string.h>

enum {
    TRANSFER_USAGE = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT
};

static Lender *lender;
static VkBufferUsageFlags lent_usage;

typedef struct Buffer {
    GppVulkanBuffer record; /* the back end is not told that it is mapped */
    VkDeviceMemory memory;
    uint8_t *data;
} Buffer;

typedef struct Image {
    GppVulkanImage record;
    VkImage handle;
    VkDeviceMemory memory;
    Buffer *upload;
    VkSemaphore uploaded;
} Image;

static Buffer *buffer_new(size_t size, VkBufferUsageFlags usage)
{
    VkDevice device = lender->handles.device;
    Buffer *buffer = g_new0(Buffer, 1);
    buffer->record = (GppVulkanBuffer){.size = size, .usage = usage};
    const VkBufferCreateInfo info = {VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = size, usage};
    ASSERT_VK(vkCreateBuffer(device, &info, NULL, &buffer->record.handle));
    VkMemoryRequirements needs;
    vkGetBufferMemoryRequirements(device, buffer->record.handle, &needs);
    buffer->memory = lender_allocate(lender, needs, VK_MEMORY_PROPERTY_HOST_COHERENT_BIT);
    ASSERT_VK(vkBindBufferMemory(device, buffer->record.handle, buffer->memory, 0));
    ASSERT_VK(vkMapMemory(device, buffer->memory, 0, size, 0, (void **)&buffer->data));
    return buffer;
}

static void buffer_free(void *pointer)
{
    Buffer *buffer = pointer;
    vkDestroyBuffer(lender->handles.device, buffer->record.handle, NULL);
    vkFreeMemory(lender->handles.device, buffer->memory, NULL);
    g_free(buffer);
}

static Buffer *move_to_buffer(GppBlock *block, GPtrArray *buffers)
{
    Buffer *buffer = buffer_new(block->size, lent_usage);
    memcpy(buffer->data, block->data, block->size);
    *block = gpp_vulkan_buffer_block(&buffer->record);
    g_ptr_array_add(buffers, buffer);
    return buffer;
}

static gboolean run_on_buffers(GppBackend *backend, const GppJob *job, GppReport *report,
                               GError **error)
{
    g_autoptr(Rehomed) copy = rehomed_new(job);
    g_autoptr(GPtrArray) buffers = g_ptr_array_new_with_free_func(buffer_free);
    for (guint i = 0; i < copy->planes->len; i++)
        move_to_buffer(&((GppPlane *)copy->planes->pdata[i])->block, buffers);
    const Buffer *target = move_to_buffer(&copy->job.target.block, buffers);

    const gboolean ok =
        gpp_backend_run(backend, &copy->job, report, error) && gpp_backend_finish(backend, error);
    memcpy(job->target.block.data, target->data, job->target.block.size);
    return ok;
}

static void set_up(GppBackend **backend, gconstpointer unused)
{
    g_autoptr(GError) error = NULL;
    lender = lender_new();
    *backend = gpp_vulkan_open_borrowed(&lender->handles, &error);
    g_assert_no_error(error);
}

static void tear_down(GppBackend **backend, gconstpointer unused)
{
    g_assert_cmpuint(lender->n_locks, ==, gpp_vulkan_count_submissions(*backend));
    g_assert_cmpint(lender->n_releases, ==, 0);
    gpp_backend_unref(*backend);
    g_assert_cmpint(lender->n_releases, ==, 1);
    g_clear_pointer(&lender, lender_free);
}

static void test_buffers(GppBackend **backend, gconstpointer unused)
{
    g_autofree Case *c = simple_case("NV12", 64, 48, 20, 15);
    lent_usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT;
    GppReport report = check_case(*backend, c, run_on_buffers);
    g_assert_cmpuint(report.input_bytes_copied + report.output_bytes_copied, ==, 0);

    lent_usage = TRANSFER_USAGE;
    report = check_case(*backend, c, run_on_buffers);
    g_assert_cmpuint(report.input_bytes_copied, >, 0);
    g_assert_cmpuint(report.output_bytes_copied, ==, 3 * 20 * 15 * sizeof(float));
    check_drawn_cases(*backend, 6, run_on_buffers);

    /* Only buffers that end within a word are copied. */
    lent_usage |= VK_BUFFER_USAGE_STORAGE_BUFFER_BIT;
    check_drawn_cases(*backend, 6, run_on_buffers);

    lent_usage = VK_BUFFER_USAGE_TRANSFER_DST_BIT;
    g_autofree char *unreadable = try_case(*backend, c, run_on_buffers, &report);
    g_assert_nonnull(strstr(unreadable, "TRANSFER_SRC"));
    lent_usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT;
    g_autofree char *unwritable = try_case(*backend, c, run_on_buffers, &report);
    g_assert_nonnull(strstr(unwritable, "TRANSFER_DST"));
}

static VkSemaphore semaphore_new(bool timeline)
{
    const VkSemaphoreTypeCreateInfo type = {VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO, NULL,
                                            VK_SEMAPHORE_TYPE_TIMELINE};
    const VkSemaphoreCreateInfo info = {VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO,
                                        timeline ? &type : NULL};
    VkSemaphore semaphore;
    ASSERT_VK(vkCreateSemaphore(lender->handles.device, &info, NULL, &semaphore));
    return semaphore;
}

static VkImageMemoryBarrier transition(VkImage image, VkImageLayout from, VkImageLayout to)
{
    const bool before_upload = to == VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL;
    return (VkImageMemoryBarrier){
        .sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
        .srcAccessMask = before_upload ? 0 : VK_ACCESS_TRANSFER_WRITE_BIT,
        .dstAccessMask = before_upload ? VK_ACCESS_TRANSFER_WRITE_BIT : VK_ACCESS_SHADER_READ_BIT,
        .oldLayout = from,
        .newLayout = to,
        .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
        .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
        .image = image,
        .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1},
    };
}

/* Leaves the image in the layout of a transfer. */
static void submit_upload(Image *image, VkExtent3D extent)
{
    const VkCommandBufferAllocateInfo info = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                              .commandPool = lender->pool, .commandBufferCount = 1};
    VkCommandBuffer commands;
    ASSERT_VK(vkAllocateCommandBuffers(lender->handles.device, &info, &commands));
    ASSERT_VK(vkBeginCommandBuffer(
        commands, &(VkCommandBufferBeginInfo){VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO}));
    const VkImageMemoryBarrier barrier =
        transition(image->handle, VK_IMAGE_LAYOUT_UNDEFINED, VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL);
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT,
                         VK_PIPELINE_STAGE_TRANSFER_BIT, 0, 0, NULL, 0, NULL, 1, &barrier);
    const VkBufferImageCopy region = {.imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1},
                                      .imageExtent = extent};
    vkCmdCopyBufferToImage(commands, image->upload->record.handle, image->handle, barrier.newLayout,
                           1, &region);
    ASSERT_VK(vkEndCommandBuffer(commands));

    image->uploaded = semaphore_new(false);
    const VkSubmitInfo submit = {VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, &commands,
                                 1, &image->uploaded};
    ASSERT_VK(vkQueueSubmit(lender->handles.queue, 1, &submit, VK_NULL_HANDLE));
}

static int texel_bytes(const GppFormat *format, int plane)
{
    int c = 0;
    while (format->component[c].plane != plane)
        c++;
    return format->component[c].step;
}

static VkFormat image_format(const GppFormat *format, int plane)
{
    static const VkFormat bytes[] = {VK_FORMAT_R8_UNORM, VK_FORMAT_R8G8_UNORM,
                                     VK_FORMAT_R8G8B8_UNORM, VK_FORMAT_R8G8B8A8_UNORM};
    static const VkFormat words[] = {VK_FORMAT_R16_UNORM, VK_FORMAT_R16G16_UNORM,
                                     VK_FORMAT_R16G16B16_UNORM, VK_FORMAT_R16G16B16A16_UNORM};
    const int size = texel_bytes(format, plane);
    return format->bits == 8 ? bytes[size - 1] : words[size / 2 - 1];
}

static void create_image(Image *image, VkFormat format, VkExtent3D extent)
{
    VkDevice device = lender->handles.device;
    const VkImageCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
        .imageType = VK_IMAGE_TYPE_2D,
        .format = format,
        .extent = extent,
        .mipLevels = 1,
        .arrayLayers = 1,
        .samples = VK_SAMPLE_COUNT_1_BIT,
        .usage = VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT,
    };
    ASSERT_VK(vkCreateImage(device, &info, NULL, &image->handle));
    VkMemoryRequirements needs;
    vkGetImageMemoryRequirements(device, image->handle, &needs);
    image->memory = lender_allocate(lender, needs, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
    ASSERT_VK(vkBindImageMemory(device, image->handle, image->memory, 0));

    const VkImageViewCreateInfo view = {
        .sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
        .image = image->handle,
        .viewType = VK_IMAGE_VIEW_TYPE_2D,
        .format = format,
        .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1},
    };
    ASSERT_VK(vkCreateImageView(device, &view, NULL, &image->record.view));
}

static Image *move_to_image(GppBackend *backend, GppFrame *frame, int p)
{
    GppPlane *plane = &frame->plane[p];
    const size_t row_bytes = gpp_format_row_bytes(frame->format, p, frame->width);
    const VkExtent3D extent = {row_bytes / texel_bytes(frame->format, p),
                               gpp_format_plane_rows(frame->format, p, frame->height), 1};
    Image *image = g_new0(Image, 1);
    create_image(image, image_format(frame->format, p), extent);
    image->upload = buffer_new(row_bytes * extent.height, TRANSFER_USAGE);
    for (ptrdiff_t y = 0; y < extent.height; y++)
        memcpy(image->upload->data + y * row_bytes,
               plane->block.data + plane->offset + y * plane->stride, row_bytes);
    submit_upload(image, extent);

    image->record.layout = p ? VK_IMAGE_LAYOUT_GENERAL : VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL;
    const VkImageMemoryBarrier barrier =
        transition(image->handle, VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL, image->record.layout);
    gpp_vulkan_add_wait(backend, image->uploaded, 0);
    gpp_vulkan_add_image_barrier(backend, &barrier);
    *plane = (GppPlane){gpp_vulkan_image_block(&image->record)};
    return image;
}

static void image_free(void *pointer)
{
    Image *image = pointer;
    VkDevice device = lender->handles.device;
    vkDestroySemaphore(device, image->uploaded, NULL);
    vkDestroyImageView(device, image->record.view, NULL);
    vkDestroyImage(device, image->handle, NULL);
    vkFreeMemory(device, image->memory, NULL);
    buffer_free(image->upload);
    g_free(image);
}

static gboolean run_on_images(GppBackend *backend, const GppJob *job, GppReport *report,
                              GError **error)
{
    g_autoptr(Rehomed) copy = rehomed_new(job);
    g_autoptr(GPtrArray) images = g_ptr_array_new_with_free_func(image_free);
    for (int n = 0; n < job->n_slots; n++)
        for (int p = 0; job->slots[n].frame && p < copy->frames[n].format->n_planes; p++)
            g_ptr_array_add(images, move_to_image(backend, &copy->frames[n], p));
    return gpp_backend_run(backend, &copy->job, report, error);
}

static bool can_sample(const GppFormat *format)
{
    VkFormatProperties properties;
    vkGetPhysicalDeviceFormatProperties(lender->handles.physical_device, image_format(format, 0),
                                        &properties);
    return properties.optimalTilingFeatures & VK_FORMAT_FEATURE_SAMPLED_IMAGE_BIT;
}

static void test_images(GppBackend **backend, gconstpointer unused)
{
    for (int i = 0; i < 2 * ref_n_kernel_formats; i++) {
        const GppFormat *format = ref_kernel_format(ref_formats[i / 2].name);
        if (!can_sample(format)) {
            g_test_message("The device has no images for %s", format->name);
            continue;
        }
        g_autofree Case *c = simple_case(format->name, 45, 31, 20, 15);
        c->slots[c->n_slots++] = (CaseSlot){-1};
        c->slots[c->n_slots++] = (CaseSlot){0, {3, 5, 33, 24}, 1, GPP_ORIENTATION_180};
        c->scaling = (GppScaling){GPP_FIT_LETTERBOX,
                                  .method = i % 2 ? GPP_METHOD_LANCZOS : GPP_METHOD_BILINEAR};
        if (i % 2 == 0)
            add_warps(c);
        c->values.order = i % 4 < 2 ? GPP_ORDER_RGB : GPP_ORDER_BGR;
        g_assert_cmpuint(check_case(*backend, c, run_on_images).input_bytes_copied, ==, 0);
    }
}

static gboolean run_image_and_pageable(GppBackend *backend, const GppJob *job, GppReport *report,
                                       GError **error)
{
    g_autoptr(Rehomed) copy = rehomed_new(job);
    Image *image = move_to_image(backend, &copy->frames[1], 0);
    const uint64_t before = gpp_vulkan_count_submissions(backend);
    const gboolean ran = gpp_backend_run(backend, &copy->job, report, error);
    g_assert_cmpuint(gpp_vulkan_count_submissions(backend), >, before + 1);
    g_assert_cmpuint(lender->last_end_of_job, ==, gpp_vulkan_count_submissions(backend));
    g_assert_cmpint(lender->n_ends_of_jobs, ==, 1);
    image_free(image);
    return ran;
}

/* The lender keeps its images from other users until it hears of the end. */
static void test_image_job_in_parts(GppBackend **backend, gconstpointer unused)
{
    g_autofree Case *c = simple_case("GRAY8", 45, 31, 20, 15);
    c->slots[c->n_slots++] = c->slots[0];
    (*backend)->part_limit.bytes = 256;
    g_assert_cmpuint(check_case(*backend, c, run_image_and_pageable).input_bytes_copied, >, 256);
}

/* The frame gets its pixels only after the job is queued. */
static gboolean run_before_the_producer(GppBackend *backend, const GppJob *job, GppReport *report,
                                        GError **error)
{
    VkDevice device = lender->handles.device;
    g_autoptr(Rehomed) copy = rehomed_new(job);
    g_autoptr(GPtrArray) buffers = g_ptr_array_new_with_free_func(buffer_free);
    const GppBlock pixels = copy->frames[0].plane[0].block;
    const Buffer *source = move_to_buffer(&copy->frames[0].plane[0].block, buffers);
    const Buffer *target = move_to_buffer(&copy->job.target.block, buffers);
    memset(source->data, 0, pixels.size);

    VkSemaphore timeline = semaphore_new(true);
    gpp_vulkan_add_wait(backend, timeline, 7);
    gpp_vulkan_add_signal(backend, timeline, 8);
    g_autoptr(GppFence) fence = NULL;
    g_assert_true(gpp_backend_submit(backend, &copy->job, report, &fence, NULL));
    g_assert_false(backend->device->ops->poll_fence(fence));

    memcpy(source->data, pixels.data, pixels.size);
    const PFN_vkSignalSemaphore signal_semaphore =
        (PFN_vkSignalSemaphore)vkGetDeviceProcAddr(device, "vkSignalSemaphoreKHR");
    const PFN_vkWaitSemaphores wait_semaphores =
        (PFN_vkWaitSemaphores)vkGetDeviceProcAddr(device, "vkWaitSemaphoresKHR");
    ASSERT_VK(
        signal_semaphore(device, &(VkSemaphoreSignalInfo){VK_STRUCTURE_TYPE_SEMAPHORE_SIGNAL_INFO,
                                                          NULL, timeline, 7}));
    g_assert_true(gpp_fence_wait(fence, NULL));
    const VkSemaphoreWaitInfo signalled = {VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO,
                                           .semaphoreCount = 1, &timeline, &(uint64_t){8}};
    ASSERT_VK(wait_semaphores(device, &signalled, UINT64_C(10000000000)));

    vkDestroySemaphore(device, timeline, NULL);
    memcpy(job->target.block.data, target->data, job->target.block.size);
    return TRUE;
}

static void test_timeline(GppBackend **backend, gconstpointer unused)
{
    g_autofree Case *c = simple_case("GRAY8", 64, 48, 20, 15);
    lent_usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT;
    if (lender->has_timelines)
        check_case(*backend, c, run_before_the_producer);
    else
        g_test_skip("The device has no timeline semaphores");
}

void add_borrowing_tests(void)
{
    g_test_add("/vulkan/borrowed/buffers", GppBackend *, NULL, set_up, test_buffers, tear_down);
    g_test_add("/vulkan/borrowed/images", GppBackend *, NULL, set_up, test_images, tear_down);
    g_test_add("/vulkan/borrowed/image-job-in-parts", GppBackend *, NULL, set_up,
               test_image_job_in_parts, tear_down);
    g_test_add("/vulkan/borrowed/timeline", GppBackend *, NULL, set_up, test_timeline, tear_down);
}
