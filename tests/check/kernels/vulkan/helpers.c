/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/check/kernels/vulkan/helpers.h"

#include <glib/gstdio.h>
#include <string.h>

static const GppBackendOptions any_device = {.device = -1};

GppBackend *open_tuned(GppVulkanTuning tuning)
{
    g_autoptr(GError) error = NULL;
    GppBackend *backend = gpp_backend_open(GPP_BACKEND_VULKAN, &any_device, &error);
    g_assert_no_error(error);
    gpp_vulkan_tune(backend, &tuning);
    return backend;
}

void remove_folder(const char *folder)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        remove_folder(path);
    }
    g_remove(folder);
}

Case *simple_case(const char *format, int source_width, int source_height, int width, int height)
{
    Case *c = g_new0(Case, 1);
    c->name = format;
    c->n_frames = c->n_slots = 1;
    c->frames[0] = (CaseFrame){format, source_width, source_height};
    c->slots[0] = (CaseSlot){0, {0, 0, source_width, source_height}, 1};
    c->scaling.method = GPP_METHOD_BILINEAR;
    c->width = width;
    c->height = height;
    c->values = gpp_values_default(GPP_ORDER_RGB, GPP_TYPE_FLOAT32);
    return c;
}

void add_warps(Case *c)
{
    const double w = c->frames[0].width, h = c->frames[0].height;
    const RefWarp warps[] = {
        {.is_quad = true, .corners = {{w / 2, -h / 4}, {w, h / 4}, {w / 2, h}, {0, h / 2}}},
        {.is_quad = true,
         .corners = {{w / 8, h / 8}, {w - 2, 1}, {w * 0.75, h * 0.75}, {3, h * 0.9}}},
        {.lens = {0.8, false, {w, w}, {w / 2, h / 2}, {-0.2, 0.03}}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(warps); i++) {
        CaseSlot *slot = &c->slots[c->n_slots++];
        *slot = (CaseSlot){0, {0, 0, c->frames[0].width, c->frames[0].height}, 1, .warp = warps[i]};
        slot->warp.is_warp = true;
        slot->warp.visible = slot->crop;
    }
}

char *try_case(GppBackend *backend, const Case *c, TrialRun run, GppReport *report)
{
    g_autoptr(GppBackend) cpu = gpp_backend_open(GPP_BACKEND_CPU, &any_device, NULL);
    g_autoptr(Trial) trial = trial_new(c);
    GppTableCache *tables = gpp_table_cache_new();
    g_assert_true(trial_plan(trial, tables, NULL));
    gpp_table_cache_free(tables);
    g_assert_cmpstr(trial_run_first(trial, cpu), ==, NULL);
    return trial_run_again(trial, backend, run, report);
}

GppReport check_case(GppBackend *backend, const Case *c, TrialRun run)
{
    GppReport report;
    const char *failure = try_case(backend, c, run, &report);
    if (failure)
        g_error("%s\n%s", failure, case_describe(c));
    return report;
}

void check_drawn_cases(GppBackend *backend, int count, TrialRun run)
{
    for (int i = 0; i < (g_test_thorough() ? 10 * count : count); i++) {
        g_autofree Case *c = case_draw(1, i);
        check_case(backend, c, run);
    }
}

Rehomed *rehomed_new(const GppJob *job)
{
    Rehomed *rehomed = g_new(Rehomed, 1);
    rehomed->job = *job;
    rehomed->job.slots = memcpy(rehomed->slots, job->slots, job->n_slots * sizeof *job->slots);
    rehomed->planes = g_ptr_array_new();
    for (int n = 0; n < job->n_slots; n++) {
        if (!job->slots[n].frame)
            continue;
        GppFrame *frame = &rehomed->frames[n];
        *frame = *job->slots[n].frame;
        rehomed->slots[n].frame = frame;
        for (int p = 0; p < frame->format->n_planes; p++)
            g_ptr_array_add(rehomed->planes, &frame->plane[p]);
    }
    return rehomed;
}

void rehomed_free(Rehomed *rehomed)
{
    g_ptr_array_unref(rehomed->planes);
    g_free(rehomed);
}

static void count_lock(void *lender)
{
    ((Lender *)lender)->n_locks++;
}

static void count_unlock(void *lender)
{
    ((Lender *)lender)->n_unlocks++;
}

static void count_submission(void *data, bool ends_job)
{
    Lender *lender = data;
    lender->n_ends_of_jobs += ends_job;
    if (ends_job)
        lender->last_end_of_job = lender->n_locks;
}

static void count_release(void *lender)
{
    ((Lender *)lender)->n_releases++;
}

static void create_device(Lender *lender)
{
    GppVulkanHandles *handles = &lender->handles;
    VkQueueFamilyProperties families[16];
    vkGetPhysicalDeviceQueueFamilyProperties(handles->physical_device,
                                             &(uint32_t){G_N_ELEMENTS(families)}, families);
    while (!(families[handles->queue_family].queueFlags & VK_QUEUE_COMPUTE_BIT))
        handles->queue_family++;

    VkPhysicalDeviceTimelineSemaphoreFeatures timelines = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_TIMELINE_SEMAPHORE_FEATURES};
    vkGetPhysicalDeviceFeatures2(
        handles->physical_device,
        &(VkPhysicalDeviceFeatures2){VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &timelines});
    lender->has_timelines = timelines.timelineSemaphore;

    const VkDeviceQueueCreateInfo queue = {
        .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
        .queueFamilyIndex = handles->queue_family,
        .queueCount = 1,
        .pQueuePriorities = &(float){1},
    };
    const VkDeviceCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
        .pNext = lender->has_timelines ? &timelines : NULL,
        .queueCreateInfoCount = 1,
        .pQueueCreateInfos = &queue,
        .enabledExtensionCount = lender->has_timelines,
        .ppEnabledExtensionNames = &(const char *){VK_KHR_TIMELINE_SEMAPHORE_EXTENSION_NAME},
    };
    ASSERT_VK(vkCreateDevice(handles->physical_device, &info, NULL, &handles->device));
    vkGetDeviceQueue(handles->device, handles->queue_family, 0, &handles->queue);
}

Lender *lender_new(void)
{
    Lender *lender = g_new0(Lender, 1);
    GppVulkanHandles *handles = &lender->handles;
    *handles = (GppVulkanHandles){.lock_queue = count_lock,
                                  .unlock_queue = count_unlock,
                                  .submitted = count_submission,
                                  .release = count_release,
                                  .user_data = lender};

    const VkApplicationInfo application = {VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                           .apiVersion = VK_API_VERSION_1_1};
    const VkInstanceCreateInfo instance = {VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                           .pApplicationInfo = &application};
    ASSERT_VK(vkCreateInstance(&instance, NULL, &handles->instance));
    g_assert_cmpint(
        vkEnumeratePhysicalDevices(handles->instance, &(uint32_t){1}, &handles->physical_device),
        >=, VK_SUCCESS);
    create_device(lender);

    const VkCommandPoolCreateInfo pool = {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                          .queueFamilyIndex = handles->queue_family};
    ASSERT_VK(vkCreateCommandPool(handles->device, &pool, NULL, &lender->pool));
    return lender;
}

void lender_free(Lender *lender)
{
    g_assert_cmpint(lender->n_locks, ==, lender->n_unlocks);
    vkDestroyCommandPool(lender->handles.device, lender->pool, NULL);
    vkDestroyDevice(lender->handles.device, NULL);
    vkDestroyInstance(lender->handles.instance, NULL);
    g_free(lender);
}

VkDeviceMemory lender_allocate(const Lender *lender, VkMemoryRequirements needs,
                               VkMemoryPropertyFlags flags)
{
    VkPhysicalDeviceMemoryProperties offered;
    vkGetPhysicalDeviceMemoryProperties(lender->handles.physical_device, &offered);
    VkMemoryAllocateInfo info = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, NULL, needs.size};
    while (!(needs.memoryTypeBits >> info.memoryTypeIndex & 1) ||
           (offered.memoryTypes[info.memoryTypeIndex].propertyFlags & flags) != flags)
        info.memoryTypeIndex++;
    VkDeviceMemory memory;
    ASSERT_VK(vkAllocateMemory(lender->handles.device, &info, NULL, &memory));
    return memory;
}
