/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the CUDA back end promises beyond pixels: contexts, order, copies and errors. */
#include <string.h>

#include "kernels/cuda/backend.h"
#include "kernels/plan.h"
#include "tests/check/picture.h"
#include "tests/cuda-call.h"

enum {
    EXIT_SKIP = 77,
    WIDTH = 960,
    HEIGHT = 720,
    FRAME_BYTES = WIDTH * HEIGHT * 3,
    MAX_SLOTS = 40,
};

static GppBackend *cpu, *cuda;
static uint8_t *pixels; /* a frame, with room to begin a few rows later */

/* RGB frames to planar float32. Slot n shows frame `n % n_frames`. */
typedef struct Work {
    GppJob job;
    GppFrame frames[MAX_SLOTS];
    GppSlot slots[MAX_SLOTS];
    size_t output_bytes;
} Work;

typedef struct Shape {
    int n_frames, n_slots, width, height;
    GppMethod method;
} Shape;

static GppBlock host_block(uint8_t *data, size_t size)
{
    return (GppBlock){.space = GPP_SPACE_HOST, .data = data, .size = size};
}

static Work *work_new(Shape shape, int first_row)
{
    Work *work = g_new0(Work, 1);
    const GppValues values = gpp_values_default(GPP_ORDER_RGB, GPP_TYPE_FLOAT32);
    work->job = (GppJob){work->slots, shape.n_slots};
    work->job.target =
        dense_target(shape.width, shape.height, GPP_LAYOUT_NCHW, values.order, values.type);
    work->output_bytes = shape.n_slots * work->job.target.slot_stride;
    g_assert_true(gpp_plan_encoding(&values, &work->job.encoding, NULL));

    GppTableCache *tables = gpp_table_cache_new();
    const GppScaling scaling = {.method = shape.method};
    for (int n = 0; n < shape.n_slots; n++) {
        GppFrame *frame = &work->frames[n % shape.n_frames];
        const size_t offset = (size_t)(first_row + n % shape.n_frames) * WIDTH * 3;
        *frame = (GppFrame){ref_kernel_format("RGB"), WIDTH, HEIGHT};
        frame->plane[0] = (GppPlane){host_block(pixels + offset, FRAME_BYTES), 0, WIDTH * 3};
        const GppSlotRequest request = {frame, .scaling = &scaling, shape.width, shape.height};
        plan_crop(request, (GppRect){0, 0, WIDTH, HEIGHT}, GPP_ORIENTATION_IDENTITY, tables,
                  &work->slots[n]);
    }
    gpp_table_cache_free(tables);
    return work;
}

static void work_free(Work *work)
{
    for (int n = 0; n < work->job.n_slots; n++)
        gpp_slot_clear(&work->slots[n]);
    g_free(work);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Work, work_free)

static GppReport run_into(GppBackend *backend, Work *work, GppBlock target)
{
    GppReport report;
    GError *error = NULL;
    work->job.target.block = target;
    gpp_backend_run(backend, &work->job, &report, &error);
    g_assert_no_error(error);
    return report;
}

static GppBlock allocate(GppBackend *backend, size_t size, GppPurpose purpose)
{
    GppBlock block;
    GError *error = NULL;
    gpp_backend_alloc(backend, size, purpose, &block, &error);
    g_assert_no_error(error);
    g_assert_cmpuint(block.handle % GPP_BLOCK_ALIGNMENT, ==, 0);
    g_assert_true((block.data == NULL) == (purpose == GPP_PURPOSE_DEVICE));
    return block;
}

static void assert_result(Work *work, const uint8_t *result)
{
    g_autofree uint8_t *expected = g_malloc(work->output_bytes);
    run_into(cpu, work, host_block(expected, work->output_bytes));
    g_assert_cmpmem(result, work->output_bytes, expected, work->output_bytes);
}

/* Reads it in the primary context, without waiting for any of the back end's streams. */
static void assert_device_result(Work *work, GppBlock block)
{
    g_autofree uint8_t *result = g_malloc(block.size);
    g_assert_true(gpp_cuda_push(gpp_cuda_context(cuda), NULL));
    CUDA_MUST(cuMemcpyDtoH, result, block.handle, block.size);
    gpp_cuda_pop();
    assert_result(work, result);
}

static GppBackend *open_with(GppCudaOptions options)
{
    GError *error = NULL;
    GppBackend *backend = gpp_cuda_open_with(&options, &error);
    g_assert_no_error(error);
    return backend;
}

static void count_release(gpointer count)
{
    ++*(int *)count;
}

static void test_borrowed_context(void)
{
    CUcontext context, current;
#if CUDA_VERSION >= 13000
    CUDA_MUST(cuCtxCreate, &context, NULL, 0, gpp_cuda_device(cuda));
#else
    CUDA_MUST(cuCtxCreate, &context, 0, gpp_cuda_device(cuda));
#endif
    CUDA_MUST(cuCtxPopCurrent, &current);

    int n_releases = 0;
    GppBackend *backend = open_with((GppCudaOptions){
        .context = context, .context_owner = &n_releases, .release_context_owner = count_release});
    g_assert_true(gpp_cuda_context(backend) == context);

    g_autoptr(Work) work = work_new((Shape){1, 1, 200, 100, GPP_METHOD_LANCZOS}, 0);
    const GppBlock tensor = allocate(backend, work->output_bytes, GPP_PURPOSE_DEVICE);
    run_into(backend, work, tensor);
    g_assert_true(gpp_backend_finish(backend, NULL));
    CUDA_MUST(cuCtxGetCurrent, &current);
    g_assert_null(current);
    assert_device_result(work, tensor);

    gpp_backend_release(backend, &tensor);
    g_assert_cmpint(n_releases, ==, 0);
    gpp_backend_unref(backend);
    g_assert_cmpint(n_releases, ==, 1);
    CUDA_MUST(cuCtxDestroy, context);
}

static void run_on_new_stream(GppBackend *backend, Work *work, GppBlock target)
{
    CUstream stream;
    GppReport report;
    work->job.target.block = target;
    g_assert_true(gpp_cuda_push(gpp_cuda_context(backend), NULL));
    CUDA_MUST(cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING);
    g_assert_true(gpp_cuda_submit_on(backend, stream, &work->job, &report, NULL, NULL));
    CUDA_MUST(cuStreamDestroy, stream);
    gpp_cuda_pop();
}

/* Each part overwrites the staged frames, slots and tables of those that are still queued. */
static void test_queued_jobs(gconstpointer integrated)
{
    enum {
        N_JOBS = 9
    };
    g_autoptr(GppBackend) backend =
        open_with((GppCudaOptions){gpp_cuda_device(cuda), .force_integrated = integrated});
    backend->part_limit.bytes = FRAME_BYTES / 8;
    Work *works[N_JOBS];
    GppBlock tensors[N_JOBS];
    for (int i = 0; i < N_JOBS; i++) {
        const GppMethod method = i % 2 ? GPP_METHOD_AREA : GPP_METHOD_BILINEAR;
        works[i] = work_new((Shape){2, 2, 64 + i, 64, method}, i);
        tensors[i] = allocate(backend, works[i]->output_bytes, GPP_PURPOSE_DEVICE);
    }
    for (int i = 0; i < N_JOBS; i++) {
        if (i % 3)
            run_on_new_stream(backend, works[i], tensors[i]);
        else
            run_into(backend, works[i], tensors[i]);
    }
    g_assert_true(gpp_backend_finish(backend, NULL));
    for (int i = 0; i < N_JOBS; i++) {
        assert_device_result(works[i], tensors[i]);
        gpp_backend_release(backend, &tensors[i]);
        work_free(works[i]);
    }
}

static GppReport run_and_check(GppBackend *backend, Work *work)
{
    const GppBlock result = allocate(backend, work->output_bytes, GPP_PURPOSE_DOWNLOAD);
    const GppReport report = run_into(backend, work, result);
    assert_result(work, result.data);
    gpp_backend_release(backend, &result);
    return report;
}

static void test_more_frames_than_parameters_hold(void)
{
    g_autoptr(Work) work = work_new((Shape){MAX_SLOTS, MAX_SLOTS, 16, 8, GPP_METHOD_BILINEAR}, 0);
    run_and_check(cuda, work);
}

/* At 3:1 only every third row has a weight, and the first column has none. */
static void test_staged_bytes(gconstpointer integrated)
{
    g_autoptr(GppBackend) backend =
        open_with((GppCudaOptions){gpp_cuda_device(cuda), .force_integrated = integrated});
    g_autoptr(Work) work = work_new((Shape){1, 3, WIDTH / 3, HEIGHT / 3, GPP_METHOD_BILINEAR}, 0);
    const GppReport report = run_and_check(backend, work);
    g_assert_cmpuint(report.input_bytes_copied, ==, (HEIGHT / 3) * (WIDTH - 1) * 3);
    g_assert_cmpuint(report.output_bytes_copied, ==, 0);
}

/* Eight slots read the whole frame, so a discrete GPU copies it once, and an integrated one never.
 */
static void test_pinned_bytes(gconstpointer integrated)
{
    g_autoptr(GppBackend) backend =
        open_with((GppCudaOptions){gpp_cuda_device(cuda), .force_integrated = integrated});
    g_assert_true(backend->device->unified_memory || !integrated);
    g_autoptr(Work) work = work_new((Shape){1, 8, 100, 100, GPP_METHOD_AREA}, 0);
    const GppBlock input = allocate(backend, FRAME_BYTES, GPP_PURPOSE_UPLOAD);
    const GppBlock output = allocate(backend, work->output_bytes, GPP_PURPOSE_DOWNLOAD);
    const GppBlock pageable = work->frames[0].plane[0].block;
    memcpy(input.data, pageable.data, FRAME_BYTES);

    work->frames[0].plane[0].block = input;
    const GppReport report = run_into(backend, work, output);
    g_assert_cmpuint(report.input_bytes_copied, ==,
                     backend->device->unified_memory ? 0 : FRAME_BYTES);
    g_assert_cmpuint(report.output_bytes_copied, ==, 0);
    work->frames[0].plane[0].block = pageable;
    assert_result(work, output.data);

    /* A pageable frame takes one copy more. */
    g_assert_cmpuint(run_and_check(backend, work).input_bytes_copied, ==,
                     report.input_bytes_copied + FRAME_BYTES);
    gpp_backend_release(backend, &input);
    gpp_backend_release(backend, &output);
}

static void assert_error(GError **error, GppError code, const char *words)
{
    g_assert_error(*error, GPP_ERROR, (int)code);
    g_assert_nonnull(strstr((*error)->message, words));
    g_clear_error(error);
}

static void test_errors(void)
{
    GError *error = NULL;
    int n_releases = 0;
    const GppCudaOptions options = {
        .device = 1000, .context_owner = &n_releases, .release_context_owner = count_release};
    g_assert_null(gpp_cuda_open_with(&options, &error));
    assert_error(&error, GPP_ERROR_UNAVAILABLE, "device=1000");
    g_assert_cmpint(n_releases, ==, 1);

    GppBlock block;
    g_assert_false(gpp_backend_alloc(cuda, (size_t)1 << 40, GPP_PURPOSE_DEVICE, &block, &error));
    assert_error(&error, GPP_ERROR_NO_MEMORY, "cuMem");
}

static void test_unreadable_arrays(void)
{
    static const struct {
        CUDA_ARRAY_DESCRIPTOR shape;
        const char *words;
    } cases[] = {
        {{WIDTH * 3, HEIGHT, CU_AD_FORMAT_FLOAT, 1}, "only unsigned"},
        {{WIDTH * 3, HEIGHT - 1, CU_AD_FORMAT_UNSIGNED_INT8, 1}, "needs 720 rows"},
        {{WIDTH, HEIGHT, CU_AD_FORMAT_UNSIGNED_INT8, 2}, "rows of 2880"},
    };
    g_autoptr(Work) work = work_new((Shape){1, 1, 8, 8, GPP_METHOD_BILINEAR}, 0);
    const GppBlock pageable = work->frames[0].plane[0].block;
    const GppBlock result = allocate(cuda, work->output_bytes, GPP_PURPOSE_DOWNLOAD);
    work->job.target.block = result;

    g_assert_true(gpp_cuda_push(gpp_cuda_context(cuda), NULL));
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        CUarray array;
        GppReport report;
        GError *error = NULL;
        CUDA_MUST(cuArrayCreate, &array, &cases[i].shape);
        work->frames[0].plane[0].block = (GppBlock){GPP_SPACE_CUDA_ARRAY, NULL, (uintptr_t)array};
        g_assert_false(gpp_backend_run(cuda, &work->job, &report, &error));
        assert_error(&error, GPP_ERROR_FRAME, cases[i].words);
        CUDA_MUST(cuArrayDestroy, array);
    }
    gpp_cuda_pop();
    gpp_backend_release(cuda, &result);

    work->frames[0].plane[0].block = pageable;
    run_and_check(cuda, work);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_autoptr(GError) error = NULL;
    cuda = gpp_backend_open(GPP_BACKEND_CUDA, &(GppBackendOptions){.device = -1}, &error);
    if (!cuda) {
        g_printerr("%s\n", error->message);
        return gpp_error_is_unsupported(error) ? EXIT_SKIP : EXIT_FAILURE;
    }
    cpu = gpp_backend_open(GPP_BACKEND_CPU, &(GppBackendOptions){0}, NULL);
    pixels = g_malloc((size_t)2 * FRAME_BYTES);
    for (int i = 0; i < 2 * FRAME_BYTES; i++)
        pixels[i] = (uint8_t)g_test_rand_int();

    g_test_add_func("/cuda/borrowed-context", test_borrowed_context);
    g_test_add_data_func("/cuda/queued-jobs/native", NULL, test_queued_jobs);
    g_test_add_data_func("/cuda/queued-jobs/integrated", "yes", test_queued_jobs);
    g_test_add_func("/cuda/many-frames", test_more_frames_than_parameters_hold);
    g_test_add_data_func("/cuda/staged-bytes/native", NULL, test_staged_bytes);
    g_test_add_data_func("/cuda/staged-bytes/integrated", "yes", test_staged_bytes);
    g_test_add_data_func("/cuda/pinned-bytes/native", NULL, test_pinned_bytes);
    g_test_add_data_func("/cuda/pinned-bytes/integrated", "yes", test_pinned_bytes);
    g_test_add_func("/cuda/errors", test_errors);
    g_test_add_func("/cuda/unreadable-arrays", test_unreadable_arrays);
    const int status = g_test_run();

    g_free(pixels);
    gpp_backend_unref(cpu);
    gpp_backend_unref(cuda);
    return status;
}
