/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The back end over a driver that counts its calls, and fails the one that it is told to. */
#include "tests/check/kernels/vulkan/helpers.h"

#include <string.h>
#include <unistd.h>

static struct {
    int n_calls, n_allocations, n_submissions, n_dispatches;
    int last_waiting, first_signalling; /* submissions, counted from 1 */
    int failing_call;                   /* counted from 1 */
    const char *failed_name;            /* of the call that failed */
    VkResult fence_result;              /* what waits give, unless it is VK_SUCCESS */
} driver;

static bool fails(const char *name)
{
    driver.n_allocations += g_str_has_prefix(name, "vkCreate") || g_str_has_prefix(name, "vkAlloc");
    if (++driver.n_calls != driver.failing_call)
        return false;
    driver.failed_name = name;
    return true;
}

#define FALLIBLE(stand_in, name, parameters, arguments)                     \
    static VkResult stand_in parameters                                     \
    {                                                                       \
        return fails(#name) ? VK_ERROR_OUT_OF_HOST_MEMORY : name arguments; \
    }
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define FALLIBLE_CREATION(stand_in, name, Info, Handle) \
    FALLIBLE(stand_in, name,                            \
             (VkDevice d, const Info *i, const VkAllocationCallbacks *a, Handle *h), (d, i, a, h))
/* NOLINTEND(bugprone-macro-parentheses) */

/* clang-format off */
FALLIBLE_CREATION(allocate_memory, vkAllocateMemory, VkMemoryAllocateInfo, VkDeviceMemory)
FALLIBLE_CREATION(create_buffer, vkCreateBuffer, VkBufferCreateInfo, VkBuffer)
FALLIBLE_CREATION(create_command_pool, vkCreateCommandPool, VkCommandPoolCreateInfo, VkCommandPool)
FALLIBLE_CREATION(create_set_pool, vkCreateDescriptorPool, VkDescriptorPoolCreateInfo,
                  VkDescriptorPool)
FALLIBLE_CREATION(create_set_layout, vkCreateDescriptorSetLayout, VkDescriptorSetLayoutCreateInfo,
                  VkDescriptorSetLayout)
FALLIBLE_CREATION(create_fence, vkCreateFence, VkFenceCreateInfo, VkFence)
FALLIBLE_CREATION(create_layout, vkCreatePipelineLayout, VkPipelineLayoutCreateInfo,
                  VkPipelineLayout)
FALLIBLE_CREATION(create_module, vkCreateShaderModule, VkShaderModuleCreateInfo, VkShaderModule)
FALLIBLE(allocate_commands, vkAllocateCommandBuffers,
         (VkDevice d, const VkCommandBufferAllocateInfo *i, VkCommandBuffer *c), (d, i, c))
FALLIBLE(allocate_sets, vkAllocateDescriptorSets,
         (VkDevice d, const VkDescriptorSetAllocateInfo *i, VkDescriptorSet *s), (d, i, s))
FALLIBLE(begin_commands, vkBeginCommandBuffer,
         (VkCommandBuffer c, const VkCommandBufferBeginInfo *i), (c, i))
FALLIBLE(bind_memory, vkBindBufferMemory,
         (VkDevice d, VkBuffer b, VkDeviceMemory m, VkDeviceSize o), (d, b, m, o))
FALLIBLE(create_pipelines, vkCreateComputePipelines,
         (VkDevice d, VkPipelineCache c, uint32_t n, const VkComputePipelineCreateInfo *i,
          const VkAllocationCallbacks *a, VkPipeline *p), (d, c, n, i, a, p))
FALLIBLE(end_commands, vkEndCommandBuffer, (VkCommandBuffer c), (c))
FALLIBLE(map_memory, vkMapMemory,
         (VkDevice d, VkDeviceMemory m, VkDeviceSize o, VkDeviceSize s, VkFlags f, void **p),
         (d, m, o, s, f, p))
FALLIBLE(reset_pool, vkResetCommandPool, (VkDevice d, VkCommandPool p, VkFlags f), (d, p, f))
FALLIBLE(reset_fences, vkResetFences, (VkDevice d, uint32_t n, const VkFence *f), (d, n, f))
/* clang-format on */

static VkResult submit(VkQueue queue, uint32_t count, const VkSubmitInfo *info, VkFence fence)
{
    driver.n_submissions++;
    if (info->waitSemaphoreCount)
        driver.last_waiting = driver.n_submissions;
    if (info->signalSemaphoreCount && !driver.first_signalling)
        driver.first_signalling = driver.n_submissions;
    return fails("vkQueueSubmit") ? VK_ERROR_OUT_OF_HOST_MEMORY
                                  : vkQueueSubmit(queue, count, info, fence);
}

static void dispatch(VkCommandBuffer commands, uint32_t x, uint32_t y, uint32_t z)
{
    driver.n_dispatches++;
    vkCmdDispatch(commands, x, y, z);
}

static VkResult fence_status(VkDevice device, VkFence fence)
{
    return driver.fence_result ? VK_NOT_READY : vkGetFenceStatus(device, fence);
}

static VkResult wait_for_fences(VkDevice device, uint32_t count, const VkFence *fences,
                                VkBool32 all, uint64_t timeout)
{
    g_assert_cmpuint(timeout, <, UINT64_MAX);
    ASSERT_VK(vkWaitForFences(device, count, fences, all, UINT64_MAX));
    return driver.fence_result;
}

static PFN_vkVoidFunction get_device_function(VkDevice device, const char *name)
{
    static const struct {
        const char *name;
        void *function;
    } stand_ins[] = {
        {"vkAllocateCommandBuffers", allocate_commands},
        {"vkAllocateDescriptorSets", allocate_sets},
        {"vkAllocateMemory", allocate_memory},
        {"vkBeginCommandBuffer", begin_commands},
        {"vkBindBufferMemory", bind_memory},
        {"vkCmdDispatch", dispatch},
        {"vkCreateBuffer", create_buffer},
        {"vkCreateCommandPool", create_command_pool},
        {"vkCreateComputePipelines", create_pipelines},
        {"vkCreateDescriptorPool", create_set_pool},
        {"vkCreateDescriptorSetLayout", create_set_layout},
        {"vkCreateFence", create_fence},
        {"vkCreatePipelineLayout", create_layout},
        {"vkCreateShaderModule", create_module},
        {"vkEndCommandBuffer", end_commands},
        {"vkGetFenceStatus", fence_status},
        {"vkMapMemory", map_memory},
        {"vkQueueSubmit", submit},
        {"vkResetCommandPool", reset_pool},
        {"vkResetFences", reset_fences},
        {"vkWaitForFences", wait_for_fences},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(stand_ins); i++)
        if (!strcmp(name, stand_ins[i].name))
            return (PFN_vkVoidFunction)stand_ins[i].function;
    return vkGetDeviceProcAddr(device, name);
}

static PFN_vkVoidFunction get_instance_function(VkInstance instance, const char *name)
{
    if (!strcmp(name, "vkGetDeviceProcAddr"))
        return (PFN_vkVoidFunction)get_device_function;
    return vkGetInstanceProcAddr(instance, name);
}

static GppBackend *open_watched(Lender *lender, int failing_call, GError **error)
{
    memset(&driver, 0, sizeof driver);
    driver.failing_call = failing_call;
    lender->handles.get_instance_proc_addr = get_instance_function;
    return gpp_vulkan_open_borrowed(&lender->handles, error);
}

/* It needs every kind of buffer and both passes. */
static Case *separable_case(void)
{
    Case *c = simple_case("GRAY8", 64, 48, 20, 15);
    c->scaling.antialias = true;
    return c;
}

/* Each failure names its call, and the next job works. The validation layers find any leak. */
static void test_every_call_failing(void)
{
    g_autoptr(Lender) lender = lender_new();
    g_autofree Case *c = separable_case();
    int call = 0;
    do {
        g_autoptr(GError) error = NULL;
        g_autoptr(GppBackend) backend = open_watched(lender, ++call, &error);
        g_autofree char *failure = backend ? try_case(backend, c, gpp_backend_run, &(GppReport){0})
                                           : g_strdup(error->message);
        g_assert_cmpint(!failure, ==, !driver.failed_name);
        if (failure)
            g_assert_true(g_str_has_prefix(failure, driver.failed_name));
        if (failure && backend)
            check_case(backend, c, gpp_backend_run);
    } while (driver.failed_name);
    g_assert_cmpint(call, >, 30);
    g_assert_cmpint(lender->n_releases, ==, call);
}

static void test_steady_state(void)
{
    g_autoptr(Lender) lender = lender_new();
    g_autoptr(GppBackend) backend = open_watched(lender, 0, NULL);
    g_autofree Case *c = separable_case();
    for (; c->n_slots < 20; c->n_slots++)
        c->slots[c->n_slots] =
            (CaseSlot){c->n_slots % 5 ? 0 : -1, {c->n_slots, 0, 40, 20 + c->n_slots}, 1};
    for (int i = 0; i < 8; i++)
        check_case(backend, c, gpp_backend_run);

    memset(&driver, 0, sizeof driver);
    for (int i = 0; i < 20; i++)
        check_case(backend, c, gpp_backend_run);
    /* Only the buffer and the memory of each check's own target. */
    g_assert_cmpint(driver.n_allocations, ==, 2 * 20);
    g_assert_cmpint(driver.n_submissions, ==, 20);
    g_assert_cmpint(driver.n_dispatches, ==, 2 * 20);
}

/* One job signals what the next waits for. */
static void test_semaphores_enclose_parts(void)
{
    g_autoptr(Lender) lender = lender_new();
    g_autoptr(GppBackend) backend = open_watched(lender, 0, NULL);
    g_autofree Case *c = separable_case();
    backend->part_limit.bytes = 1024;
    const VkSemaphoreCreateInfo info = {VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO};
    VkSemaphore semaphore;
    ASSERT_VK(vkCreateSemaphore(lender->handles.device, &info, NULL, &semaphore));

    gpp_vulkan_add_signal(backend, semaphore, 0);
    check_case(backend, c, gpp_backend_run);
    const int n_parts = driver.n_submissions;
    g_assert_cmpint(n_parts, >, 2);
    g_assert_cmpint(driver.first_signalling, ==, n_parts);

    gpp_vulkan_add_wait(backend, semaphore, 0);
    check_case(backend, c, gpp_backend_run);
    g_assert_cmpint(driver.last_waiting, ==, n_parts + 1);
    vkDestroySemaphore(lender->handles.device, semaphore, NULL);
}

static void expect_no_more_jobs(Lender *lender, VkResult result, const char *words)
{
    g_autoptr(GppBackend) backend = open_watched(lender, 0, NULL);
    g_autofree Case *c = separable_case();
    driver.fence_result = result;
    g_autofree char *first = try_case(backend, c, gpp_backend_run, &(GppReport){0});
    g_assert_true(g_str_has_prefix(first, "vkWaitForFences") && strstr(first, words));
    g_autofree char *second = try_case(backend, c, gpp_backend_run, &(GppReport){0});
    g_assert_nonnull(second);
    g_assert_cmpint(driver.n_submissions, ==, 1);
}

static void test_lost_device(void)
{
    g_autoptr(Lender) lender = lender_new();
    expect_no_more_jobs(lender, VK_ERROR_DEVICE_LOST, "lost");
    g_assert_cmpint(lender->n_releases, ==, 1);
}

/* In a process of its own, since nothing on such a device is ever freed. */
static void test_hung_device(void)
{
    if (g_test_subprocess()) {
        expect_no_more_jobs(lender_new(), VK_TIMEOUT, "stopped answering");
        /* The temporary one that main() made. */
        remove_folder(g_get_user_cache_dir());
        _exit(EXIT_SUCCESS);
    }
    g_test_trap_subprocess(NULL, 0,
                           G_TEST_SUBPROCESS_INHERIT_STDOUT | G_TEST_SUBPROCESS_INHERIT_STDERR);
    g_test_trap_assert_passed();
}

void add_fault_tests(void)
{
    g_test_add_func("/vulkan/driver/every-call-failing", test_every_call_failing);
    g_test_add_func("/vulkan/driver/steady-state", test_steady_state);
    g_test_add_func("/vulkan/driver/semaphores", test_semaphores_enclose_parts);
    g_test_add_func("/vulkan/driver/lost", test_lost_device);
    g_test_add_func("/vulkan/driver/hung", test_hung_device);
}
