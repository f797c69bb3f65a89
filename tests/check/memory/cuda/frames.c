/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* memory:CUDAMemory, in and out. */
#include "lib/memory/cuda/gstcuda.h"
#include "tests/check/memory/cuda/common.h"

#define ONE_ROW "gpuresize width=64 height=1"
#define ROW_BYTES (64 * 3)

/* Frames in a context that is not the primary one, as a decoder's are. */
typedef struct Producer {
    GstObject *context;
    GstBufferPool *pool;
    CUstream stream; /* the default one before 1.24 */
} Producer;

static GstObject *new_context(void)
{
    GModule *library = g_module_open("libgstcuda-1.0.so.0", G_MODULE_BIND_LAZY);
    GstObject *(*context_new)(guint device);
    fail_unless(g_module_symbol(library, "gst_cuda_context_new", (gpointer *)&context_new));
    return context_new(0);
}

/* Contexts are slow to make. */
static GstObject *shared_context(void)
{
    static GstObject *context;
    if (!context)
        context = new_context();
    return context;
}

static Producer *producer_new(GstObject *context, const char *format, guint n_buffers)
{
    g_autoptr(RefPicture) picture = numbered_noise(format, 0);
    g_autoptr(GstCaps) caps = frame_caps(picture, NULL);
    Producer *producer = g_new(Producer, 1);
    *producer = (Producer){context, gpp_gst_cuda.buffer_pool_new(context)};
    GstStructure *config = gst_buffer_pool_get_config(producer->pool);
    gst_buffer_pool_config_set_params(config, caps, 1, 0, n_buffers);
    if (gpp_gst_cuda.stream_new) {
        GppGstCudaStream *stream = gpp_gst_cuda.stream_new(context);
        gpp_gst_cuda.pool_config_set_stream(config, stream);
        producer->stream = gpp_gst_cuda.stream_get_handle(stream);
        gst_mini_object_unref(&stream->parent);
    }
    fail_unless(gst_buffer_pool_set_config(producer->pool, config));
    fail_unless(gst_buffer_pool_set_active(producer->pool, TRUE));
    return producer;
}

static void producer_free(Producer *producer)
{
    gst_buffer_pool_set_active(producer->pool, FALSE);
    gst_object_unref(producer->pool);
    g_free(producer);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Producer, producer_free)

/* Pinned, since an upload from other memory would wait for the stream. */
static uint8_t *next_staging(size_t size)
{
    enum {
        N_AREAS = 16,
        AREA_BYTES = 1 << 18
    };
    static uint8_t *areas;
    static int used;
    fail_unless(size <= AREA_BYTES);
    if (!areas)
        CUDA_MUST(cuMemHostAlloc, (void **)&areas, N_AREAS * AREA_BYTES, CU_MEMHOSTALLOC_PORTABLE);
    return areas + used++ % N_AREAS * AREA_BYTES;
}

/* The frame is not written yet on return. */
static GstBuffer *produce(Producer *producer, const RefPicture *picture, bool slowly)
{
    GstBuffer *frame;
    GstMapInfo map;
    assert_equals_int(gst_buffer_pool_acquire_buffer(producer->pool, &frame, NULL), GST_FLOW_OK);
    fail_unless(gst_buffer_map(frame, &map, GST_MAP_WRITE | GPP_GST_CUDA_MAP));
    CUDA_MUST(cuCtxPushCurrent, gpp_gst_cuda.context_get_handle(producer->context));

    const GstVideoMeta *meta = gst_buffer_get_video_meta(frame);
    uint8_t *staging = next_staging(map.size);
    for (guint p = 0; p < meta->n_planes; p++)
        ref_picture_store(picture, (int)p, staging + meta->offset[p], meta->stride[p]);
    if (slowly)
        delay_stream(producer->stream);
    cuda_require(
        REAL(cuMemcpyHtoDAsync)((CUdeviceptr)map.data, staging, map.size, producer->stream),
        "Writing a frame");
    CUDA_MUST(cuCtxPopCurrent, &(CUcontext){NULL});
    gst_buffer_unmap(frame, &map);
    return frame;
}

static GstObject *context_of(GstBuffer *frame)
{
    GstMemory *memory = gst_buffer_peek_memory(frame, 0);
    fail_unless(gpp_gst_cuda.is_cuda_memory(memory));
    return ((GppGstCudaMemory *)memory)->context;
}

static void give_context(GstElement *element, GstObject *context)
{
    g_autoptr(GstContext) wrapper = gst_context_new(GPP_GST_CUDA_CONTEXT_TYPE, TRUE);
    gst_structure_set(gst_context_writable_structure(wrapper), GPP_GST_CUDA_CONTEXT_TYPE,
                      G_OBJECT_TYPE(context), context, NULL);
    gst_element_set_context(element, wrapper);
}

static void check_answers_with(GstPad *asker, GstObject *expected)
{
    g_autoptr(GstQuery) query = gst_query_new_context(GPP_GST_CUDA_CONTEXT_TYPE);
    GstContext *wrapper;
    fail_unless(gst_pad_peer_query(asker, query));
    gst_query_parse_context(query, &wrapper);
    assert_equals_pointer(g_value_get_object(gst_structure_get_value(
                              gst_context_get_structure(wrapper), GPP_GST_CUDA_CONTEXT_TYPE)),
                          expected);
}

static void remove_video_meta(GstBuffer *frame)
{
    GstMeta *meta = &gst_buffer_get_video_meta(frame)->meta;
    GST_META_FLAG_UNSET(meta, GST_META_FLAG_LOCKED);
    gst_buffer_remove_meta(frame, meta);
}

static const char *const input_formats[] = {"NV12", "I420", "P010_10LE", "RGB", "BGRA", "YUY2"};

GST_START_TEST(frames_are_read_in_place)
{
    g_autoptr(RefPicture) picture = numbered_noise(input_formats[__i__], 0);
    g_autoptr(Producer) producer = producer_new(shared_context(), input_formats[__i__], 0);
    g_autoptr(Rig) rig = rig_new(SCALER " backend=auto", CUDA_TENSOR);
    GstBuffer *frame = produce(producer, picture, false);
    if (__i__ % 2)
        remove_video_meta(frame);
    set_input_in(rig->harness, CUDA_MEMORY, picture);
    g_autoptr(GstBuffer) tensor = rig_process(rig, frame);
    assert_equals_int(calls_to(ANY_COPY), 0);
    check_routes(rig->element, "cuda", "cuda");
    check_as_cpu(tensor, SCALER, picture);
}
GST_END_TEST

/* A slow consumer holds up the kernel, so a frame that was given back early is overwritten. */
GST_START_TEST(tensor_n_holds_frame_n)
{
    const bool slow_producer = __i__ % 2;
    g_autoptr(Producer) producer = producer_new(shared_context(), "NV12", 1 + __i__ / 2);
    g_autoptr(Consumer) consumer = consumer_new();
    g_autoptr(Rig) rig = rig_new(SCALER, CUDA_TENSOR);
    for (int n = 0; n < 12; n++) {
        g_autoptr(RefPicture) picture = numbered_noise("NV12", n);
        if (!n)
            set_input_in(rig->harness, CUDA_MEMORY, picture);
        consumer_take(consumer, rig_process(rig, produce(producer, picture, slow_producer)),
                      !slow_producer);
    }
    consumer_check_all(consumer, "NV12");
    assert_equals_int(calls_to(ANY_COPY), 0);
}
GST_END_TEST

GST_START_TEST(upstream_gets_a_pool_in_the_pipelines_context)
{
    g_autoptr(RefPicture) picture = numbered_noise("NV12", 0);
    g_autoptr(Rig) rig = rig_new(SCALER, NULL);
    give_context(rig->element, shared_context());
    set_input_in(rig->harness, CUDA_MEMORY, picture);
    g_autoptr(GstCaps) caps = gst_pad_get_current_caps(rig->harness->srcpad);
    g_autoptr(GstQuery) query = gst_query_new_allocation(caps, TRUE);
    g_autoptr(GstBufferPool) pool = NULL;
    GstBuffer *frame;
    fail_unless(gst_pad_peer_query(rig->harness->srcpad, query));
    gst_query_parse_nth_allocation_pool(query, 0, &pool, NULL, NULL, NULL);
    fail_unless(gst_buffer_pool_set_active(pool, TRUE));
    assert_equals_int(gst_buffer_pool_acquire_buffer(pool, &frame, NULL), GST_FLOW_OK);
    assert_equals_pointer(context_of(frame), shared_context());

    /* What the CPU writes there has to be uploaded, and that counts. */
    GstMapInfo map;
    const GstVideoMeta *meta = gst_buffer_get_video_meta(frame);
    fail_unless(gst_buffer_map(frame, &map, GST_MAP_WRITE));
    for (int p = 0; p < 2; p++)
        ref_picture_store(picture, p, map.data + meta->offset[p], meta->stride[p]);
    gst_buffer_unmap(frame, &map);
    g_autoptr(GstBuffer) tensor = rig_process(rig, frame);
    check_as_cpu(tensor, SCALER, picture);
    fail_unless(stat_of(rig->element, "bytes-copied") >= map.size);
    gst_buffer_pool_set_active(pool, FALSE);
}
GST_END_TEST

GST_START_TEST(other_memory_under_cuda_caps_is_copied)
{
    g_autoptr(RefPicture) picture = numbered_noise("NV12", 0);
    g_autoptr(Rig) rig = rig_new(SCALER, CUDA_TENSOR);
    set_input_in(rig->harness, CUDA_MEMORY, picture);
    for (int n = 0; n < 2; n++) {
        g_autoptr(GstBuffer) tensor = rig_process(rig, frame_new(picture));
        check_as_cpu(tensor, SCALER, picture);
    }
    check_one_warning(rig, "copied|" CUDA_MEMORY);
}
GST_END_TEST

GST_START_TEST(the_cpu_downloads_frames_at_their_pitch)
{
    g_autoptr(RefPicture) picture = numbered_noise("NV12", 0);
    g_autoptr(Producer) producer = producer_new(shared_context(), "NV12", 0);
    g_autoptr(Rig) rig = rig_new(SCALER, NULL);
    set_input_in(rig->harness, CUDA_MEMORY, picture);
    gst_buffer_unref(rig_process(rig, produce(producer, picture, false)));

    rig->any_backend = TRUE;
    gst_util_set_object_arg(G_OBJECT(rig->element), "backend", "cpu");
    GstBuffer *frame = produce(producer, picture, false);
    CUDA_MUST(cuCtxPushCurrent, gpp_gst_cuda.context_get_handle(producer->context));
    CUDA_MUST(cuStreamSynchronize, producer->stream);
    CUDA_MUST(cuCtxPopCurrent, &(CUcontext){NULL});
    if (__i__)
        remove_video_meta(frame);
    g_autoptr(GstBuffer) tensor = rig_process(rig, frame);
    check_as_cpu(tensor, SCALER, picture);
    check_routes(rig->element, "system+copy", "system");
    check_one_warning(rig, "copied|CUDA memory");
}
GST_END_TEST

GST_START_TEST(frames_do_not_override_device)
{
    g_autoptr(RefPicture) picture = numbered_noise("NV12", 0);
    g_autoptr(Producer) producer = producer_new(shared_context(), "NV12", 0);
    g_autoptr(Rig) rig = rig_new(SCALER " device=60", NULL);
    set_input_in(rig->harness, CUDA_MEMORY, picture);
    rig_check_rejects(rig, produce(producer, picture, false), "device=60");
}
GST_END_TEST

static const char *const output_formats[] = {"RGB", "BGRx", "RGBA", "RGBP", "NV12", "I420"};

GST_START_TEST(gpuresize_writes_in_the_frames_context)
{
    g_autofree char *caps =
        g_strconcat("video/x-raw(" CUDA_MEMORY "), format=", output_formats[__i__], NULL);
    g_autoptr(RefPicture) picture = numbered_noise("NV12", 0);
    g_autoptr(Producer) producer = producer_new(shared_context(), "NV12", 0);
    g_autoptr(Rig) rig = rig_new("gpuresize width=51 height=34 backend=auto", caps);
    set_input_in(rig->harness, CUDA_MEMORY, picture);
    g_autoptr(GstBuffer) video = rig_process(rig, produce(producer, picture, true));
    /* The kernel that writes YUV reads its slot's description from device memory. */
    const bool yuv = GST_VIDEO_FORMAT_INFO_IS_YUV(
        gst_video_format_get_info(gst_video_format_from_string(output_formats[__i__])));
    assert_equals_int(calls_to(ANY_COPY), yuv);
    check_routes(rig->element, "cuda", "cuda");
    assert_equals_pointer(context_of(video), shared_context());
    check_answers_with(rig->harness->sinkpad, shared_context());
    rig_check_video(rig, video, whole(picture));
}
GST_END_TEST

/* Some releases of GStreamer lay such I420 out wrongly. */
GST_START_TEST(odd_heights_are_right_or_refused)
{
    const char *format = __i__ ? "I420" : "NV12";
    g_autofree char *caps = g_strconcat("video/x-raw(" CUDA_MEMORY "), format=", format, NULL);
    g_autoptr(RefPicture) picture = numbered_noise("NV12", 0);
    g_autoptr(Rig) rig = rig_new("gpuresize width=51 height=33", caps);
    rig_set_input(rig, picture, NULL);
    if (gst_harness_push(rig->harness, frame_new(picture)) == GST_FLOW_OK) {
        g_autoptr(GstBuffer) video = gst_harness_pull(rig->harness);
        rig_check_video(rig, video, whole(picture));
    } else {
        rig_check_error(rig, "I420|33 rows|NV12");
        assert_equals_string(format, "I420");
    }
}
GST_END_TEST

GST_START_TEST(gpuresize_takes_or_offers_a_context)
{
    g_autoptr(RefPicture) picture = numbered_noise("NV12", 0);
    g_autoptr(Rig) rig = rig_new("gpuresize width=51 height=33", "video/x-raw(" CUDA_MEMORY ")");
    if (__i__)
        give_context(rig->element, shared_context());
    g_autoptr(GstBuffer) video = rig_convert(rig, picture, NULL);
    g_autoptr(GstMessage) offer = gst_bus_pop_filtered(rig->bus, GST_MESSAGE_HAVE_CONTEXT);
    assert_equals_int(offer != NULL, !__i__);
    assert_equals_pointer(gpp_gst_cuda.context_get_handle(context_of(video)),
                          __i__ ? gpp_gst_cuda.context_get_handle(shared_context())
                                : primary_context);
    check_answers_with(rig->harness->srcpad, context_of(video));
    check_answers_with(rig->harness->sinkpad, context_of(video));
    rig_check_video(rig, video, whole(picture));
}
GST_END_TEST

/* The reader gives each frame back with its read still queued, as GStreamer's elements do. */
GST_START_TEST(gpuresize_waits_for_reads_of_its_last_frame)
{
    enum {
        N_FRAMES = 4
    };
    uint8_t *reads[N_FRAMES];
    g_autoptr(Producer) producer = producer_new(shared_context(), "NV12", 2);
    g_autoptr(Rig) rig = rig_new(ONE_ROW, "video/x-raw(" CUDA_MEMORY "), format=RGB");
    CUDA_MUST(cuCtxPushCurrent, gpp_gst_cuda.context_get_handle(shared_context()));
    CUstream stream = NULL;
    for (int n = 0; n < N_FRAMES; n++) {
        g_autoptr(RefPicture) picture = numbered_noise("NV12", n);
        if (!n)
            set_input_in(rig->harness, CUDA_MEMORY, picture);
        g_autoptr(GstBuffer) video = rig_process(rig, produce(producer, picture, n % 2));
        GstMapInfo map;
        fail_unless(gst_buffer_map(video, &map, GST_MAP_READ | GPP_GST_CUDA_MAP));
        stream = gpp_gst_cuda_memory_stream((GppGstCudaMemory *)map.memory);
        reads[n] = next_staging(ROW_BYTES);
        delay_stream(stream);
        CUDA_MUST(cuMemcpyDtoHAsync, reads[n], (CUdeviceptr)map.data, ROW_BYTES, stream);
        gst_buffer_unmap(video, &map);
    }
    CUDA_MUST(cuStreamSynchronize, stream);
    CUDA_MUST(cuCtxPopCurrent, &(CUcontext){NULL});
    for (int n = 0; n < N_FRAMES; n++) {
        g_autoptr(RefPicture) picture = numbered_noise("NV12", n);
        g_autoptr(GstBuffer) row = gst_buffer_new_memdup(reads[n], ROW_BYTES);
        check_as_cpu(row, ONE_ROW, picture);
    }
}
GST_END_TEST

GST_START_TEST(tiles_are_read_in_place)
{
    g_autoptr(RefPicture) picture = numbered_noise("NV12", 0);
    g_autoptr(Producer) producer = producer_new(shared_context(), "NV12", 1);
    check_regions_of(CUDA_MEMORY, produce(producer, picture, true), picture);
}
GST_END_TEST

GST_START_TEST(batch_reads_frames_of_one_or_two_contexts)
{
    g_autoptr(GstObject) other = __i__ ? new_context() : gst_object_ref(shared_context());
    g_autoptr(RefPicture) one = numbered_noise("NV12", 0), two = numbered_noise("RGBA", 1);
    g_autoptr(Producer) a = producer_new(shared_context(), "NV12", 1);
    g_autoptr(Producer) b = producer_new(other, "RGBA", 1);
    check_batch_of_two((const char *[]){CUDA_MEMORY, CUDA_MEMORY},
                       (GstBuffer *[]){produce(a, one, true), produce(b, two, true)},
                       (RefPicture *[]){one, two});
}
GST_END_TEST

GST_START_TEST(chain_stays_on_the_gpu)
{
    g_autoptr(Producer) producer = producer_new(shared_context(), "NV12", 2);
    g_autoptr(Consumer) consumer = consumer_new();
    g_autoptr(Rig) gpu =
        rig_new("gpuresize width=48 height=40 backend=auto ! gpunormalize", CUDA_TENSOR);
    g_autoptr(Rig) cpu =
        rig_new("gpuresize width=48 height=40 backend=cpu ! gpunormalize backend=cpu", NULL);
    for (int n = 0; n < 8; n++) {
        g_autoptr(RefPicture) picture = numbered_noise("NV12", n);
        if (!n) {
            set_input_in(gpu->harness, CUDA_MEMORY, picture);
            rig_set_input(cpu, picture, NULL);
        }
        consumer_take(consumer, rig_process(gpu, produce(producer, picture, n < 4)), n >= 4);
        assert_equals_int(gst_harness_push(cpu->harness, frame_new(picture)), GST_FLOW_OK);
    }
    for (int n = 0; n < 8; n++) {
        g_autoptr(GstBuffer) result = consumer_result(consumer, n);
        g_autoptr(GstBuffer) expected = gst_harness_pull(cpu->harness);
        check_same_bytes(result, expected);
    }
    assert_equals_int(calls_to(ANY_COPY), 0);
    check_routes(gpu->element, "cuda", "cuda");
}
GST_END_TEST

void add_frame_tests(TCase *tests)
{
    tcase_add_loop_test(tests, frames_are_read_in_place, 0, G_N_ELEMENTS(input_formats));
    tcase_add_loop_test(tests, tensor_n_holds_frame_n, 0, 4);
    tcase_add_test(tests, upstream_gets_a_pool_in_the_pipelines_context);
    tcase_add_test(tests, other_memory_under_cuda_caps_is_copied);
    tcase_add_loop_test(tests, the_cpu_downloads_frames_at_their_pitch, 0, 2);
    tcase_add_test(tests, frames_do_not_override_device);
    tcase_add_loop_test(tests, gpuresize_writes_in_the_frames_context, 0,
                        G_N_ELEMENTS(output_formats));
    tcase_add_loop_test(tests, odd_heights_are_right_or_refused, 0, 2);
    tcase_add_loop_test(tests, gpuresize_takes_or_offers_a_context, 0, 2);
    tcase_add_test(tests, gpuresize_waits_for_reads_of_its_last_frame);
    tcase_add_test(tests, tiles_are_read_in_place);
    tcase_add_test(tests, chain_stays_on_the_gpu);
    tcase_add_loop_test(tests, batch_reads_frames_of_one_or_two_contexts, 0, 2);
}
