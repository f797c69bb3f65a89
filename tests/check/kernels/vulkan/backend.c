/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/check/kernels/vulkan/helpers.h"

#include <glib/gstdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "config.h"
#include "kernels/vulkan/pipelines.h"

enum {
    EXIT_SKIP = 77
};

static void test_device_choice(void)
{
    g_autoptr(GError) missing = NULL, refused = NULL;
    g_autoptr(GppBackend) first = gpp_vulkan_open(&(GppBackendOptions){.device = 0}, NULL);
    g_assert_nonnull(first);
    g_assert_null(gpp_vulkan_open(&(GppBackendOptions){.device = 1000}, &missing));
    g_assert_error(missing, GPP_ERROR, GPP_ERROR_UNAVAILABLE);

    const GppBackendOptions hardware = {.device = 0, .hardware_only = true};
    g_autoptr(GppBackend) real = gpp_vulkan_open(&hardware, &refused);
    if (strstr(first->name, "llvmpipe"))
        g_assert_error(refused, GPP_ERROR, GPP_ERROR_UNAVAILABLE);
    else
        g_assert_nonnull(real);
}

static void test_tuning(gconstpointer tuning)
{
    g_autoptr(GppBackend) backend = open_tuned(*(const GppVulkanTuning *)tuning);
    check_drawn_cases(backend, 16, gpp_backend_run);
}

/* Parts share one staged target, which is copied once. */
static void test_parts(void)
{
    g_autoptr(GppBackend) backend =
        open_tuned((GppVulkanTuning){GPP_VULKAN_ACCESS_TRANSFER, GPP_VULKAN_ACCESS_TRANSFER});
    backend->part_limit.bytes = 1024;
    g_autofree Case *c = simple_case("NV12", 64, 80, 33, 30);
    c->slots[0].orientation = GPP_ORIENTATION_90R;
    c->target.backend_memory = true;
    g_assert_cmpuint(check_case(backend, c, gpp_backend_run).output_bytes_copied, ==,
                     3 * 33 * 30 * sizeof(float));
    g_assert_cmpuint(gpp_vulkan_count_submissions(backend), >, 4);
    check_drawn_cases(backend, 16, gpp_backend_run);
}

/* Each loader and each way to store, since drawn cases seldom have aligned frames. */
static void test_fast_shaders(void)
{
    static const struct {
        const char *format;
        GppType type;
        CaseTarget target;
    } forms[] = {
        {"BGR", GPP_TYPE_UINT8, {.interleaved = true}},
        {"xRGB", GPP_TYPE_FLOAT32, {.interleaved = true}},
        {"NV12", GPP_TYPE_FLOAT32},
        {"I420", GPP_TYPE_INT8, {.row_padding = 1}},
        {"P010_10LE", GPP_TYPE_FLOAT16},
    };
    g_autoptr(GppBackend) backend = open_tuned((GppVulkanTuning){
        .write = GPP_VULKAN_ACCESS_TRANSFER, .fast_shaders = true, .row_groups = 3});
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
        g_autofree Case *c = simple_case(forms[i].format, 312, 54, 140, 45);
        c->scaling.fit = GPP_FIT_LETTERBOX;
        c->values = gpp_values_default(GPP_ORDER_RGB, forms[i].type);
        c->target = forms[i].target;
        check_case(backend, c, gpp_backend_run);
        g_autofree Case *thirds = g_memdup2(c, sizeof *c);
        thirds->width = c->frames[0].width / 3;
        check_case(backend, thirds, gpp_backend_run);
        thirds->slots[0].orientation = GPP_ORIENTATION_90R;
        thirds->scaling.antialias = i % 2;
        if (i < 2 || g_test_thorough())
            check_case(backend, thirds, gpp_backend_run);
        c->scaling.antialias = true;
        if (forms[i].type == GPP_TYPE_FLOAT32 || g_test_thorough())
            check_case(backend, c, gpp_backend_run);
    }
    /* Software takes minutes to compile all that these need. */
    if (g_test_thorough())
        check_drawn_cases(backend, 16, gpp_backend_run);
}

/* The picture as it is, flipped, and no picture. */
static Case *fast_path_case(const char *format, int source_width, int source_height, int width,
                            int height)
{
    Case *c = simple_case(format, source_width, source_height, width, height);
    c->n_slots = 3;
    c->slots[1] = c->slots[0];
    c->slots[1].orientation = GPP_ORIENTATION_VERT;
    c->slots[2].frame = -1;
    c->scaling.fit = GPP_FIT_LETTERBOX;
    c->frames[0].memory = CASE_MEMORY_BACKEND;
    return c;
}

/* Each size of vector, with rows that begin at every place in one, and borders within runs. */
static void test_halving(void)
{
    static const struct {
        const char *format;
        GppChannelOrder order;
        GppType type;
        CaseTarget target;
    } forms[] = {
        {"RGB", GPP_ORDER_RGB, GPP_TYPE_UINT8, {.interleaved = true}},
        {"xBGR", GPP_ORDER_RGB, GPP_TYPE_FLOAT32},
        {"BGR", GPP_ORDER_RGB, GPP_TYPE_FLOAT16, {.interleaved = true}},
        {"RGBA", GPP_ORDER_BGR, GPP_TYPE_UINT8, {.interleaved = true, .fourth_byte = true}},
        {"RGB", GPP_ORDER_GRAY, GPP_TYPE_INT8},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
        for (int variation = 0; variation < 4; variation++) {
            const bool padded = variation & 1, cut_up = variation & 2;
            g_autoptr(GppBackend) backend = open_tuned((GppVulkanTuning){
                .binding_bytes = cut_up ? 4096 : 0, .row_groups = 2, .fast_shaders = true});
            g_autofree Case *c = fast_path_case(forms[i].format, 254, 22, padded ? 133 : 127, 12);
            c->scaling.fit_width = 127;
            /* Rows of 768 or 1024 bytes, or an odd number. */
            c->frames[0].width = 256;
            c->frames[0].row_padding[0] = padded;
            c->frames[0].bottom_up = cut_up;
            c->values = gpp_values_default(forms[i].order, forms[i].type);
            c->target = forms[i].target;
            check_case(backend, c, gpp_backend_run);
        }
    }
}

/* Through device memory, without which a discrete GPU takes two passes. */
static void test_one_pass(void)
{
    const GppVulkanTuning tuning = {GPP_VULKAN_ACCESS_TRANSFER, GPP_VULKAN_ACCESS_TRANSFER,
                                    .fast_shaders = true};
    g_autoptr(GppBackend) backend = open_tuned(tuning);
    g_autofree Case *c = fast_path_case("RGB", 80, 200, 21, 44);
    c->scaling.antialias = true;
    check_case(backend, c, gpp_backend_run);

    g_autoptr(Lender) lender = lender_new();
    g_autoptr(GppBackend) borrowed = gpp_vulkan_open_borrowed(&lender->handles, NULL);
    gpp_vulkan_tune(borrowed, &tuning);
    /* As the least of devices. */
    ((GppVulkanDevice *)borrowed->device)->properties.limits.maxComputeWorkGroupInvocations = 128;
    g_autofree Case *clamped = fast_path_case("xBGR", 23, 250, 11, 125);
    clamped->frames[0].row_padding[0] = 1;
    clamped->frames[0].pattern = REF_PATTERN_EXTREMES;
    clamped->scaling.method = GPP_METHOD_LANCZOS;
    clamped->values = gpp_values_default(GPP_ORDER_GRAY, GPP_TYPE_FLOAT32);
    check_case(borrowed, clamped, gpp_backend_run);
}

/* Software compiles a variant in seconds, so only a thorough run takes every format. */
static void test_one_pass_formats(void)
{
    static const CaseTarget targets[] = {{0}, {.interleaved = true}, {.row_padding = 1}};
    static const GppMethod methods[] = {GPP_METHOD_BICUBIC, GPP_METHOD_BILINEAR, GPP_METHOD_LANCZOS,
                                        GPP_METHOD_AREA};
    g_autoptr(GppBackend) backend = open_tuned((GppVulkanTuning){
        GPP_VULKAN_ACCESS_TRANSFER, GPP_VULKAN_ACCESS_TRANSFER, .fast_shaders = true});
    for (int i = 0; i < ref_n_kernel_formats; i++) {
        const char *format = ref_formats[i].name;
        const bool deep = !strcmp(format, "P010_10LE");
        if (!g_test_thorough() && !deep && strcmp(format, "NV12") != 0)
            continue;
        g_autofree Case *c = fast_path_case(format, 101, 301, 45, 117);
        c->frames[0].row_padding[0] = i % 2 * 2;
        c->frames[0].bottom_up = i % 3 == 1;
        c->frames[0].color.tone_map = deep;
        c->frames[0].color.transfer = GPP_TRANSFER_HLG;
        c->scaling.antialias = true;
        c->scaling.method = methods[i % G_N_ELEMENTS(methods)];
        c->values = gpp_values_default(i % 2 ? GPP_ORDER_BGR : GPP_ORDER_RGB, i % GPP_N_TYPES);
        c->target = targets[i % G_N_ELEMENTS(targets)];
        g_assert_cmpstr(check_case(backend, c, gpp_backend_run).kernel, ==, "separable");
    }
}

/* A GPU's shaders in each pass, through staging, and cut up to fit small bindings. */
static void test_composed(void)
{
    static const struct {
        GppChannelOrder order;
        GppType type;
        GppMethod method;
        size_t binding_bytes;
        CaseTarget target;
    } forms[] = {
        {GPP_ORDER_RGB,
         GPP_TYPE_FLOAT16,
         GPP_METHOD_BICUBIC,
         0,
         {.patch_size = 14, .patch_merge = 2, .patch_frames = 2, .patch_copies = 1}},
        {GPP_ORDER_GRADIENT, GPP_TYPE_FLOAT32, GPP_METHOD_BILINEAR, 4096},
        {GPP_ORDER_YUV,
         GPP_TYPE_UINT8,
         GPP_METHOD_BILINEAR,
         2048,
         {.row_padding = 3, .chroma_step = 2}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
        g_autoptr(GppBackend) backend = open_tuned(
            (GppVulkanTuning){GPP_VULKAN_ACCESS_TRANSFER, GPP_VULKAN_ACCESS_TRANSFER,
                              .binding_bytes = forms[i].binding_bytes, .fast_shaders = true});
        g_autofree Case *c = fast_path_case("RGB", 80, 49, 84, 56);
        c->scaling.method = forms[i].method;
        c->values = gpp_values_default(forms[i].order, forms[i].type);
        c->target = forms[i].target;
        check_case(backend, c, gpp_backend_run);
    }
}

/* The shaders of a GPU, on frames that are bound whole and on frames that cannot be. */
static void test_warps(void)
{
    static const GppMethod methods[] = {GPP_METHOD_BILINEAR, GPP_METHOD_BICUBIC, GPP_METHOD_AREA};
    for (int i = 0; i < (g_test_thorough() ? 6 : 3); i++) {
        g_autoptr(GppBackend) backend =
            open_tuned((GppVulkanTuning){.binding_bytes = i % 2 * 8192, .fast_shaders = true});
        g_autofree Case *c = simple_case(i == 2 ? "RGB" : "NV12", 200, 302, 67, 41);
        c->frames[0].memory = CASE_MEMORY_BACKEND;
        c->frames[0].bottom_up = i == 3;
        c->scaling = (GppScaling){GPP_FIT_LETTERBOX, .method = methods[i / 2]};
        add_warps(c);
        g_assert_cmpstr(check_case(backend, c, gpp_backend_run).kernel, ==, "warp");
    }
}

/* Frames, targets and scratch all pass the limit, in every orientation. */
static void test_small_bindings(void)
{
    static const GppMethod methods[] = {GPP_METHOD_BILINEAR, GPP_METHOD_BICUBIC,
                                        GPP_METHOD_LANCZOS};
    g_autoptr(GppBackend) backend = open_tuned((GppVulkanTuning){.binding_bytes = 4096});
    for (size_t i = 0; i < G_N_ELEMENTS(methods); i++) {
        for (int orientation = 0; orientation <= GPP_ORIENTATION_UR_LL; orientation++) {
            g_autofree Case *c = simple_case("NV12", 201, 303, 67, 41);
            c->frames[0].memory = orientation % 3;
            c->frames[0].bottom_up = orientation & 2;
            c->slots[0].orientation = orientation;
            c->scaling = (GppScaling){GPP_FIT_LETTERBOX, .method = methods[i]};
            check_case(backend, c, gpp_backend_run);
        }
    }

    g_autofree Case *wide = simple_case("NV12", 16, 16, 8, 8);
    wide->frames[0].memory = CASE_MEMORY_BACKEND;
    wide->frames[0].row_padding[0] = 8192;
    g_autofree char *failure = try_case(backend, wide, gpp_backend_run, &(GppReport){0});
    g_assert_nonnull(strstr(failure, "stride"));
}

static gboolean run_from_many_buffers(GppBackend *backend, const GppJob *job, GppReport *report,
                                      GError **error)
{
    g_autoptr(Rehomed) copy = rehomed_new(job);
    for (guint i = 0; i < copy->planes->len; i++) {
        GppBlock *block = &((GppPlane *)copy->planes->pdata[i])->block;
        const GppBlock old = *block;
        g_assert_true(gpp_backend_alloc(backend, old.size, GPP_PURPOSE_UPLOAD, block, NULL));
        g_assert_cmpuint((uintptr_t)block->data % GPP_BLOCK_ALIGNMENT, ==, 0);
        memcpy(block->data, old.data, old.size);
    }
    const gboolean ok = gpp_backend_run(backend, &copy->job, report, error);
    for (guint i = 0; i < copy->planes->len; i++)
        gpp_backend_release(backend, &((GppPlane *)copy->planes->pdata[i])->block);
    return ok;
}

static void test_many_buffers(void)
{
    g_autoptr(GppBackend) backend = open_tuned((GppVulkanTuning){0});
    g_autoptr(GRand) rand = g_rand_new_with_seed(1);
    g_autofree Case *c = simple_case("NV12", 40, 30, 7, 5);
    for (; c->n_slots < GPP_MAX_SLOTS; c->n_slots++)
        c->slots[c->n_slots] = (CaseSlot){0, case_draw_crop(rand, 40, 30), 1};
    c->scaling.antialias = true;
    g_assert_cmpuint(check_case(backend, c, run_from_many_buffers).input_bytes_copied, ==, 0);
}

/* More than the device keeps at once, in one job, and then new ones in the next. */
static void test_many_tables(void)
{
    g_autoptr(GppBackend) backend = open_tuned((GppVulkanTuning){0});
    g_autofree Case *c = simple_case("GRAY8", GPP_MAX_SIDE, 1, 16, 1);
    c->scaling.method = GPP_METHOD_LANCZOS;
    for (; c->n_slots < 50; c->n_slots++)
        c->slots[c->n_slots] = (CaseSlot){0, {0, 0, GPP_MAX_SIDE - c->n_slots, 1}, 1};
    check_case(backend, c, gpp_backend_run);
    g_assert_cmpuint(gpp_vulkan_count_submissions(backend), ==, 2);
    c->n_slots = 20;
    check_case(backend, c, gpp_backend_run);
    g_assert_cmpuint(gpp_vulkan_count_submissions(backend), ==, 3);
}

static void expect_copies(GppVulkanAccess route, const Case *c, uint64_t input, uint64_t output)
{
    g_autoptr(GppBackend) backend = open_tuned((GppVulkanTuning){route, route});
    const GppReport report = check_case(backend, c, gpp_backend_run);
    g_assert_cmpuint(report.input_bytes_copied, ==, input);
    g_assert_cmpuint(report.output_bytes_copied, ==, output);
}

static void test_bytes_copied(void)
{
    /* Two slots of one frame, which read two rows in every eight. */
    g_autofree Case *c = simple_case("GRAY8", 64, 80, 32, 10);
    c->slots[c->n_slots++] = c->slots[0];
    const uint64_t needed = 64 * 20, spanned = 64 * 74, output = 2 * 3 * 32 * 10 * sizeof(float);
    expect_copies(GPP_VULKAN_ACCESS_DIRECT, c, needed, 0);
    expect_copies(GPP_VULKAN_ACCESS_TRANSFER, c, needed + spanned, output);

    c->frames[0].memory = CASE_MEMORY_BACKEND;
    c->target.backend_memory = true;
    expect_copies(GPP_VULKAN_ACCESS_AUTO, c, 0, 0);
    expect_copies(GPP_VULKAN_ACCESS_TRANSFER, c, spanned, output);
}

/* For a tensor of one row. Another back end reads the device's copy as a grey picture. */
static gboolean run_through_device_memory(GppBackend *backend, const GppJob *job, GppReport *report,
                                          GError **error)
{
    GppJob queued = *job;
    const size_t guard = job->target.offset[0];
    const int size = (int)job->target.slot_stride;
    g_assert_true(
        gpp_backend_alloc(backend, guard + size, GPP_PURPOSE_DEVICE, &queued.target.block, NULL));
    g_assert_null(queued.target.block.data);
    for (int i = 0; i < 10; i++)
        g_assert_true(gpp_backend_run(backend, &queued, report, NULL));

    const GppFrame frame = {ref_kernel_format("GRAY8"), size, 1,
                            .plane = {{queued.target.block, guard, size}}};
    const GppSlotRequest request = {&frame, .scaling = &(GppScaling){0}, size, 1, GPP_ORDER_GRAY};
    const GppValues bytes = gpp_values_default(GPP_ORDER_GRAY, GPP_TYPE_UINT8);
    GppSlot slot;
    GppJob fetch = {&slot, 1,
                    .target = dense_target(size, 1, GPP_LAYOUT_NCHW, bytes.order, bytes.type)};
    fetch.target.block = job->target.block;
    fetch.target.offset[0] = guard;
    plan_crop(request, (GppRect){0, 0, size, 1}, GPP_ORIENTATION_IDENTITY, NULL, &slot);
    g_assert_true(gpp_plan_encoding(&bytes, &fetch.encoding, NULL));

    g_autoptr(GppBackend) reader = open_tuned((GppVulkanTuning){0});
    const gboolean ok = gpp_backend_run(reader, &fetch, &(GppReport){0}, error) &&
                        gpp_backend_finish(backend, error);
    gpp_backend_release(backend, &queued.target.block);
    return ok;
}

static void test_device_target(void)
{
    g_autoptr(GppBackend) backend = open_tuned((GppVulkanTuning){0});
    g_autofree Case *c = simple_case("NV12", 64, 48, 20, 15);
    g_assert_cmpuint(check_case(backend, c, run_through_device_memory).output_bytes_copied, ==, 0);
}

/* lavapipe takes a memfd for a dma-buf. It is closed before the job, and its number is reused. */
static gboolean run_from_dma_bufs(GppBackend *backend, const GppJob *job, GppReport *report,
                                  GError **error)
{
    g_autoptr(Rehomed) copy = rehomed_new(job);
    for (guint i = 0; i < copy->planes->len; i++) {
        GppBlock *block = &((GppPlane *)copy->planes->pdata[i])->block;
        const int fd = memfd_create("frame", MFD_CLOEXEC);
        g_assert_cmpint(write(fd, block->data, block->size), ==, block->size);
        g_assert_no_errno(ftruncate(fd, (block->size | 4095) + 1));
        g_assert_false(
            gpp_vulkan_import_dma_buf(backend, fd, block->size + 8192, &(GppBlock){0}, NULL));
        gpp_vulkan_import_dma_buf(backend, fd, block->size, block, error);
        g_assert_no_error(*error);
        close(fd);
    }
    const gboolean ok = gpp_backend_run(backend, &copy->job, report, error);
    g_assert_cmpuint(report->input_bytes_copied, ==, 0);
    for (guint i = 0; i < copy->planes->len; i++)
        gpp_backend_release(backend, &((GppPlane *)copy->planes->pdata[i])->block);
    return ok;
}

static void test_dma_buf(void)
{
    g_autoptr(GppBackend) backend = open_tuned((GppVulkanTuning){0});
    g_autoptr(GError) error = NULL;
    g_assert_false(gpp_vulkan_import_dma_buf(backend, -1, 4096, &(GppBlock){0}, &error));
    const bool imports = gpp_vulkan_imports_dma_buf(backend);
    g_assert_error(error, GPP_ERROR, (imports ? GPP_ERROR_FRAME : GPP_ERROR_UNAVAILABLE));
    if (imports && strstr(backend->name, "llvmpipe"))
        check_drawn_cases(backend, 16, run_from_dma_bufs);
    else
        g_test_skip("Needs lavapipe 25, which imports a memfd as a dma-buf");
}

static size_t bytes_offered;

static VkResult note_cache_data(VkDevice device, const VkPipelineCacheCreateInfo *info,
                                const VkAllocationCallbacks *allocator, VkPipelineCache *cache)
{
    bytes_offered = info->initialDataSize;
    return vkCreatePipelineCache(device, info, allocator, cache);
}

/* Loads and saves. Returns how much the driver was given. */
static size_t cycle_cache(const GppVulkanDevice *real)
{
    GppVulkanDevice device = *real;
    device.vk.vkCreatePipelineCache = note_cache_data;
    VkPipelineCache cache = gpp_vulkan_pipeline_cache_load(&device);
    g_assert_true(cache != VK_NULL_HANDLE);
    gpp_vulkan_pipeline_cache_save(&device, cache);
    vkDestroyPipelineCache(device.handle, cache, NULL);
    return bytes_offered;
}

static void test_pipeline_cache(void)
{
    GppVulkanDevice *device = gpp_vulkan_device_open(&(GppBackendOptions){.device = -1}, NULL);
    g_autofree char *folder = g_build_filename(g_get_user_cache_dir(), PACKAGE, NULL);
    remove_folder(folder);
    g_assert_cmpuint(cycle_cache(device), ==, 0);
    g_assert_cmpuint(cycle_cache(device), >, 0);

    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    g_autofree char *file = g_build_filename(folder, g_dir_read_name(listing), NULL),
                    *contents = NULL;
    gsize size;
    g_assert_true(g_file_get_contents(file, &contents, &size, NULL));
    contents[size - 1] ^= 1;
    for (gsize length = size; length; length /= 4) {
        g_assert_true(g_file_set_contents(file, contents, length, NULL));
        g_assert_cmpuint(cycle_cache(device), ==, 0);
        g_assert_cmpuint(cycle_cache(device), >, 0);
    }

    /* Not even root can write below a file. */
    remove_folder(folder);
    g_assert_true(g_file_set_contents(folder, "", 0, NULL));
    g_assert_cmpuint(cycle_cache(device), ==, 0);
    g_assert_cmpuint(cycle_cache(device), ==, 0);
    g_remove(folder);
    gpp_device_unref(&device->base);
}

static void add_tests(void)
{
    static const GppVulkanTuning transfers = {GPP_VULKAN_ACCESS_TRANSFER,
                                              GPP_VULKAN_ACCESS_TRANSFER};
    static const GppVulkanTuning direct = {GPP_VULKAN_ACCESS_DIRECT, GPP_VULKAN_ACCESS_DIRECT};
    static const GppVulkanTuning cramped = {.binding_bytes = 32768, .staging_bytes = 1};
    g_test_add_func("/vulkan/device-choice", test_device_choice);
    g_test_add_data_func("/vulkan/transfers", &transfers, test_tuning);
    g_test_add_data_func("/vulkan/direct", &direct, test_tuning);
    g_test_add_data_func("/vulkan/cramped", &cramped, test_tuning);
    g_test_add_func("/vulkan/parts", test_parts);
    g_test_add_func("/vulkan/fast-shaders", test_fast_shaders);
    g_test_add_func("/vulkan/composed", test_composed);
    g_test_add_func("/vulkan/halving", test_halving);
    g_test_add_func("/vulkan/one-pass", test_one_pass);
    g_test_add_func("/vulkan/one-pass-formats", test_one_pass_formats);
    g_test_add_func("/vulkan/warps", test_warps);
    g_test_add_func("/vulkan/small-bindings", test_small_bindings);
    g_test_add_func("/vulkan/many-buffers", test_many_buffers);
    g_test_add_func("/vulkan/many-tables", test_many_tables);
    g_test_add_func("/vulkan/bytes-copied", test_bytes_copied);
    g_test_add_func("/vulkan/device-target", test_device_target);
    g_test_add_func("/vulkan/dma-buf", test_dma_buf);
    g_test_add_func("/vulkan/pipeline-cache", test_pipeline_cache);
    add_borrowing_tests();
    add_fault_tests();
}

/* Away from the user's files. Mesa's shader cache stays where it is, since it saves much time. */
static char *move_cache_home(void)
{
    const char *home = g_getenv("XDG_CACHE_HOME");
    g_autofree char *usual =
        home ? g_strdup(home) : g_build_filename(g_get_home_dir(), ".cache", NULL);
    char *temporary = g_dir_make_tmp(NULL, NULL);
    g_assert_nonnull(temporary);
    g_setenv("MESA_SHADER_CACHE_DIR", usual, FALSE);
    g_setenv("XDG_CACHE_HOME", temporary, TRUE);
    return temporary;
}

int main(int argc, char **argv)
{
    g_autofree char *cache_home = move_cache_home();
    g_test_init(&argc, &argv, NULL);
    add_tests();

    /* Held throughout, so that the tests share its compiled pipelines. */
    g_autoptr(GError) error = NULL;
    GppBackend *backend = gpp_vulkan_open(&(GppBackendOptions){.device = -1}, &error);
    const int status = backend                           ? g_test_run()
                       : gpp_error_is_unsupported(error) ? EXIT_SKIP
                                                         : EXIT_FAILURE;
    if (error)
        g_print("%s\n", error->message);
    g_clear_pointer(&backend, gpp_backend_unref);
    remove_folder(cache_home);
    return status;
}
