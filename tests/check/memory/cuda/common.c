/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/check/memory/cuda/common.h"

enum {
    DELAY_MICROS = 5000,
    MOST_READS = 32,
    MOST_READ_BYTES = 1 << 16,
};

const SurfaceDouble *surfaces;

RefPicture *numbered_noise(const char *format, int number)
{
    return ref_picture_new(format, 162, 90, REF_PATTERN_NOISE, number);
}

void set_input_in(GstHarness *harness, const char *memory, const RefPicture *picture)
{
    GstCaps *caps = frame_caps(picture, NULL);
    gst_caps_set_features_simple(caps, gst_caps_features_from_string(memory));
    gst_harness_set_src_caps(harness, caps);
}

GstBuffer *cpu_result(const char *element, const RefPicture *picture, const char *fields)
{
    g_autofree char *chain = g_strconcat(element, " backend=cpu", NULL);
    g_autoptr(Rig) rig = rig_new(chain, NULL);
    return rig_convert(rig, picture, fields);
}

void check_as_cpu(GstBuffer *tensor, const char *element, const RefPicture *picture)
{
    g_autoptr(GstBuffer) expected = cpu_result(element, picture, NULL);
    check_same_bytes(tensor, expected);
}

GPtrArray *cpu_results(const char *source, const char *elements)
{
    test_backend = "cpu";
    Pipeline *pipeline = pipeline_new("%s ! %s ! " TEST_SINK, source, elements);
    pipeline_play(pipeline);
    GPtrArray *results = pipeline_pull_all(pipeline);
    pipeline_free(pipeline);
    test_backend = "cuda";
    return results;
}

void check_routes(GstElement *element, const char *input, const char *output)
{
    g_autoptr(GstStructure) stats = NULL;
    g_object_get(element, "stats", &stats, NULL);
    assert_equals_string(gst_structure_get_string(stats, "input-route"), input);
    assert_equals_string(gst_structure_get_string(stats, "output-route"), output);
    assert_equals_int(stat_of(element, "bytes-copied") > 0,
                      g_str_has_suffix(input, "+copy") || g_str_has_suffix(output, "+copy"));
}

void check_one_warning(Rig *rig, const char *words)
{
    g_autoptr(GstMessage) warning = gst_bus_pop_filtered(rig->bus, GST_MESSAGE_WARNING);
    check_words(warning, words);
    check_no_complaint(rig->bus);
}

void check_batch_of_two(const char *const memory[2], GstBuffer *frames[2],
                        RefPicture *const pictures[2])
{
    g_autoptr(Rig) rig = rig_new("gpubatch width=48 height=40", CUDA_TENSOR);
    GstHarness *inputs[] = {gst_harness_new_with_element(rig->element, "sink_0", NULL),
                            gst_harness_new_with_element(rig->element, "sink_1", NULL)};
    for (int i = 0; i < 2; i++) {
        gst_harness_set_live(inputs[i], FALSE);
        set_input_in(inputs[i], memory[i], pictures[i]);
    }
    for (int i = 0; i < 2; i++) {
        GST_BUFFER_PTS(frames[i]) = 0;
        assert_equals_int(gst_harness_push(inputs[i], frames[i]), GST_FLOW_OK);
    }

    g_autoptr(GstBuffer) batch = gst_harness_pull(rig->harness);
    check_no_complaint(rig->bus);
    for (int i = 0; i < 2; i++) {
        g_autoptr(GstBuffer) expected = cpu_result(SCALER, pictures[i], NULL);
        check_slot_bytes(batch, i, expected);
    }
    assert_equals_uint64(stat_of(rig->element, "bytes-copied"), 0);
    gst_harness_teardown(inputs[0]);
    gst_harness_teardown(inputs[1]);
}

void check_regions_of(const char *memory, GstBuffer *frame, const RefPicture *picture)
{
#define TILER SCALER " regions=tiles batch-size=3 method=bicubic antialias=true"
    g_autoptr(Rig) gpu = rig_new(TILER, CUDA_TENSOR);
    g_autoptr(Rig) cpu = rig_new(TILER " backend=cpu", NULL);
    set_input_in(gpu->harness, memory, picture);
    g_autoptr(GstBuffer) one = rig_process(gpu, frame);
    g_autoptr(GstBuffer) two = gst_harness_pull(gpu->harness);
    g_autoptr(GstBuffer) expected_one = rig_convert(cpu, picture, NULL);
    g_autoptr(GstBuffer) expected_two = gst_harness_pull(cpu->harness);
    check_same_bytes(one, expected_one);
    check_same_bytes(two, expected_two);
    assert_equals_uint64(stat_of(gpu->element, "bytes-copied"), 0);
}

GstBuffer *process_numbered(Rig *rig, int number)
{
    g_autoptr(RefPicture) picture = numbered_noise("NV12", number);
    if (!number)
        rig_set_input(rig, picture, NULL);
    return rig_process(rig, frame_new_numbered(picture, number));
}

static void sleep_a_while(void *unused)
{
    g_usleep(DELAY_MICROS);
}

void delay_stream(CUstream stream)
{
    CUDA_MUST(cuLaunchHostFunc, stream, sleep_a_while, NULL);
}

struct Consumer {
    CUstream stream;
    uint8_t *results; /* pinned, so that reads do not wait on the host */
    size_t size;
    int n_reads;
};

Consumer *consumer_new(void)
{
    Consumer *consumer = g_new0(Consumer, 1);
    CUDA_MUST(cuCtxPushCurrent, primary_context);
    CUDA_MUST(cuStreamCreate, &consumer->stream, CU_STREAM_NON_BLOCKING);
    CUDA_MUST(cuMemAllocHost, (void **)&consumer->results, MOST_READS * MOST_READ_BYTES);
    CUDA_MUST(cuCtxPopCurrent, &(CUcontext){NULL});
    return consumer;
}

void consumer_free(Consumer *consumer)
{
    CUDA_MUST(cuCtxPushCurrent, primary_context);
    CUDA_MUST(cuStreamSynchronize, consumer->stream);
    CUDA_MUST(cuStreamDestroy, consumer->stream);
    CUDA_MUST(cuMemFreeHost, consumer->results);
    CUDA_MUST(cuCtxPopCurrent, &(CUcontext){NULL});
    g_free(consumer);
}

void consumer_take(Consumer *consumer, GstBuffer *tensor, bool slowly)
{
    GstMemory *plain = gst_buffer_peek_memory(tensor, 0);
    GppCudaTensorMemory *memory = (GppCudaTensorMemory *)plain;
    fail_unless(gst_memory_is_type(plain, GPP_CUDA_TENSOR_MEMORY_TYPE));
    fail_unless(plain->size <= MOST_READ_BYTES && consumer->n_reads < MOST_READS);
    assert_equals_int(memory->pointer % 256, 0);
    consumer->size = plain->size;

    fail_unless(memory->acquire(memory, consumer->stream, NULL));
    CUDA_MUST(cuCtxPushCurrent, primary_context);
    if (slowly)
        delay_stream(consumer->stream);
    cuda_require(REAL(cuMemcpyDtoHAsync)(consumer->results + consumer->n_reads++ * MOST_READ_BYTES,
                                         memory->pointer + plain->offset, plain->size,
                                         consumer->stream),
                 "Reading a tensor");
    CUDA_MUST(cuCtxPopCurrent, &(CUcontext){NULL});
    fail_unless(memory->release(memory, consumer->stream, NULL));
    gst_buffer_unref(tensor);
}

GstBuffer *consumer_result(Consumer *consumer, int number)
{
    CUDA_MUST(cuCtxPushCurrent, primary_context);
    CUDA_MUST(cuStreamSynchronize, consumer->stream);
    CUDA_MUST(cuCtxPopCurrent, &(CUcontext){NULL});
    return gst_buffer_new_memdup(consumer->results + number * MOST_READ_BYTES, consumer->size);
}

void consumer_check_all(Consumer *consumer, const char *format)
{
    for (int n = 0; n < consumer->n_reads; n++) {
        g_autoptr(RefPicture) picture = numbered_noise(format, n);
        g_autoptr(GstBuffer) result = consumer_result(consumer, n);
        check_as_cpu(result, SCALER, picture);
    }
}

Surface *surface_of(GstBuffer *buffer)
{
    GstMapInfo map;
    fail_unless(gst_buffer_map(buffer, &map, GST_MAP_READ));
    Surface *surface = (Surface *)map.data;
    assert_equals_int(map.size, surfaces->surface_size);
    gst_buffer_unmap(buffer, &map);
    return surface;
}
