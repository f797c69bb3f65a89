/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Beside an application that captures CUDA graphs in global mode, as PyTorch and ONNX Runtime do,
 * or that reads tensors on its threads' default streams. */
#include "tests/check/memory/cuda/common.h"

enum {
    TENSOR_BYTES = 48 * 40 * 3 * sizeof(float)
};

typedef struct Application {
    CUstream stream;
    CUdeviceptr memory;
    void *result; /* pinned */
} Application;

static Application application_begin(void)
{
    Application application;
    CUDA_MUST(cuCtxPushCurrent, primary_context);
    CUDA_MUST(cuStreamCreate, &application.stream, CU_STREAM_NON_BLOCKING);
    CUDA_MUST(cuMemAlloc, &application.memory, 4096);
    CUDA_MUST(cuMemAllocHost, &application.result, TENSOR_BYTES);
    return application;
}

static void application_end(const Application *application)
{
    CUDA_MUST(cuStreamDestroy, application->stream);
    CUDA_MUST(cuMemFree, application->memory);
    CUDA_MUST(cuMemFreeHost, application->result);
    CUDA_MUST(cuCtxPopCurrent, &(CUcontext){NULL});
}

static void begin_capture(const Application *application)
{
    CUDA_MUST(cuStreamBeginCapture, application->stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
    CUDA_MUST(cuMemsetD8Async, application->memory, 0, 4096, application->stream);
}

/* The graph must hold nothing but the application's own work. */
static void end_capture(const Application *application)
{
    CUgraph graph;
    size_t n_nodes;
    CUDA_MUST(cuStreamEndCapture, application->stream, &graph);
    CUDA_MUST(cuGraphGetNodes, graph, NULL, &n_nodes);
    CUDA_MUST(cuGraphDestroy, graph);
    assert_equals_int(n_nodes, 1);
}

GST_START_TEST(a_pipelines_whole_life_leaves_a_capture_alone)
{
    static const char *const outputs[] = {CUDA_TENSOR, "other/tensors"};
    g_autofree char *source = g_strdup_printf(TEST_SOURCE, 20);
    g_autoptr(GPtrArray) expected = cpu_results(source, SCALER " method=lanczos");
    const Application application = application_begin();

    begin_capture(&application);
    Pipeline *pipeline =
        pipeline_new("%s ! " SCALER " method=lanczos ! %s ! " TEST_SINK, source, outputs[__i__]);
    pipeline_play(pipeline);
    GPtrArray *tensors = pipeline_pull_all(pipeline);
    pipeline_free(pipeline);
    assert_equals_int(tensors->len, expected->len);
    for (guint n = 0; n < tensors->len; n++)
        check_same_bytes(tensors->pdata[n], expected->pdata[n]);
    g_ptr_array_unref(tensors);
    end_capture(&application);

    /* The thread has its own mode back. */
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_GLOBAL;
    CUDA_MUST(cuThreadExchangeStreamCaptureMode, &mode);
    assert_equals_int(mode, CU_STREAM_CAPTURE_MODE_GLOBAL);
    application_end(&application);
}
GST_END_TEST

/* Queues a slow read of the first tensor, which is not yet released. */
static GstBuffer *read_slowly(Rig *rig, const Application *application, CUstream stream)
{
    GstBuffer *tensor = process_numbered(rig, 0);
    GppCudaTensorMemory *memory = (GppCudaTensorMemory *)gst_buffer_peek_memory(tensor, 0);
    fail_unless(memory->acquire(memory, stream, NULL));
    for (int i = 0; i < 5; i++)
        delay_stream(stream);
    cuda_require(
        REAL(cuMemcpyDtoHAsync)(application->result, memory->pointer, TENSOR_BYTES, stream),
        "Reading a tensor");
    return tensor;
}

static void give_up(GstBuffer *tensor, CUstream stream)
{
    GppCudaTensorMemory *memory = (GppCudaTensorMemory *)gst_buffer_peek_memory(tensor, 0);
    fail_unless(memory->release(memory, stream, NULL));
    gst_buffer_unref(tensor);
}

static void check_read(const Application *application, CUstream stream)
{
    CUDA_MUST(cuStreamSynchronize, stream);
    g_autoptr(RefPicture) picture = numbered_noise("NV12", 0);
    g_autoptr(GstBuffer) result = gst_buffer_new_memdup(application->result, TENSOR_BYTES);
    check_as_cpu(result, SCALER, picture);
}

GST_START_TEST(a_tensor_is_dropped_while_its_stream_is_captured)
{
    const Application application = application_begin();
    g_autoptr(Rig) rig = rig_new(SCALER, CUDA_TENSOR);
    GstBuffer *tensor = read_slowly(rig, &application, application.stream);

    begin_capture(&application);
    give_up(tensor, application.stream);
    g_autoptr(GstBuffer) next = process_numbered(rig, 1);
    GppCudaTensorMemory *memory = (GppCudaTensorMemory *)gst_buffer_peek_memory(next, 0);
    fail_unless(memory->acquire(memory, application.stream, NULL));
    end_capture(&application);
    check_read(&application, application.stream);
    application_end(&application);
}
GST_END_TEST

static gpointer give_up_per_thread_stream(gpointer tensor)
{
    give_up(tensor, CU_STREAM_PER_THREAD);
    return NULL;
}

GST_START_TEST(another_thread_drops_a_tensor_read_on_the_per_thread_stream)
{
    const Application application = application_begin();
    g_autoptr(Rig) rig = rig_new(SCALER, CUDA_TENSOR);
    GstBuffer *tensor = read_slowly(rig, &application, CU_STREAM_PER_THREAD);
    g_thread_join(g_thread_new("drop", give_up_per_thread_stream, tensor));
    gst_buffer_unref(process_numbered(rig, 1));
    check_read(&application, CU_STREAM_PER_THREAD);
    application_end(&application);
}
GST_END_TEST

void add_capture_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_pipelines_whole_life_leaves_a_capture_alone, 0, 2);
    tcase_add_test(tests, another_thread_drops_a_tensor_read_on_the_per_thread_stream);
    tcase_add_test(tests, a_tensor_is_dropped_while_its_stream_is_captured);
}
