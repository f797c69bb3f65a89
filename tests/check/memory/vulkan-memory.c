/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* memory:VulkanImage and memory:VulkanBuffer, in and out. */
#include "tests/check/memory/dmabufs.h"
#include "tests/check/memory/vulkan-frames.h"

#define UPLOAD(memory) "vulkanupload ! video/x-raw(" memory ")"
#define TENSOR_SINK "other/tensors(" VULKAN_BUFFER ") ! " TEST_SINK
#define BATCH "gpubatch name=pre width=24 height=20"

static GstVulkanQueue *queue;

/* The pipeline runs on `queue`. */
static Pipeline *on_queue(Pipeline *pipeline)
{
    give_queue(pipeline, queue);
    return pipeline;
}

/* Before 1.24, vulkanupload expects a memory for each plane. */
static void feed_planes(Pipeline *pipeline, const char *source, const RefPicture *picture)
{
    feed(pipeline, source, picture, NULL,
         frame_new_stored(picture, (FrameStorage){.memory_per_plane = true}));
}

/* Before 1.24, vulkanupload makes buffers only of frames from its own pool, which appsrc's are not.
 */
#define PATTERN "videotestsrc num-buffers=1 ! video/x-raw,format=%s,width=66,height=46 ! "

/* Kernels cannot bind the buffers of that pool. */
GST_START_TEST(uploaded_buffers_give_the_bytes_of_the_cpu)
{
    for (int i = 0; i < ref_n_formats; i++) {
        const char *format = ref_formats[i].name;
        g_autoptr(Pipeline) pipeline = on_queue(
            pipeline_new(PATTERN UPLOAD(VULKAN_BUFFER) " ! " PREPROC " ! " TEST_SINK, format));
        play(pipeline);
        g_autoptr(GstBuffer) actual = pull_buffer(pipeline);
        g_autofree char *plain = g_strdup_printf(PATTERN PREPROC, format);
        g_autoptr(GstBuffer) expected = cpu_result(plain, NULL);
        check_same_bytes(actual, expected);
        check_routes(pipeline, "vulkan-buffer+copy", "pinned");
    }
}
GST_END_TEST

#if GST_CHECK_VERSION(1, 24, 0)
GST_START_TEST(buffers_of_our_pool_are_read_in_place)
{
    g_autoptr(Pipeline) pipeline =
        pipeline_new(FEED " ! " UPLOAD(VULKAN_BUFFER) " ! " PREPROC " ! " TEST_SINK);
    g_autoptr(RefPicture) picture = noise("NV12", 66, 46);
    feed_planes(pipeline, "src", picture);
    check_next(pipeline, PREPROC, picture);
    check_routes(pipeline, "vulkan-buffer", "pinned");
}
GST_END_TEST
#endif

/* Few drivers have images with three bytes to a texel. */
static bool can_upload_image(const RefPicture *picture)
{
    const GstVideoFormat format = gst_video_format_from_string(picture->format->name);
    if (format == GST_VIDEO_FORMAT_RGB || format == GST_VIDEO_FORMAT_BGR)
        return false;
    g_autoptr(GstElement) element = gst_element_factory_make("gpupreproc", NULL);
    g_autoptr(GstCaps) caps = frame_caps(picture, NULL);
    gst_caps_set_features(caps, 0, gst_caps_features_from_string(VULKAN_IMAGE));
    return gst_pad_query_accept_caps(element->sinkpads->data, caps);
}

GST_START_TEST(uploaded_images_give_the_bytes_of_the_cpu)
{
    int n_uploaded = 0;
    for (int i = 0; i < ref_n_formats; i++) {
        g_autoptr(RefPicture) picture = noise(ref_formats[i].name, 64, 46);
        if (!can_upload_image(picture))
            continue;
        g_autoptr(Pipeline) pipeline =
            on_queue(pipeline_new(FEED " ! " UPLOAD(VULKAN_IMAGE) " ! " PREPROC " ! " TEST_SINK));
        /* Before 1.24, GStreamer holds a 16-bit sample as two channels. */
        const bool copied = !GST_CHECK_VERSION(1, 24, 0) && picture->format->bits == 16;
        feed_planes(pipeline, "src", picture);
        if (copied)
            check_complaint(pipeline, GST_MESSAGE_WARNING, "cannot be sampled");
        check_next(pipeline, PREPROC, picture);
        check_routes(pipeline, copied ? "vulkan-image+copy" : "vulkan-image", "pinned");
        n_uploaded++;
    }
    fail_unless(n_uploaded > 10);
}
GST_END_TEST

GST_START_TEST(auto_follows_frames_into_a_vulkan_tensor)
{
    const char *chain = PREPROC " antialias=true regions=tiles";
    g_autoptr(Pipeline) pipeline =
        pipeline_new(FEED " ! " UPLOAD(VULKAN_IMAGE) " ! %s ! " TENSOR_SINK, chain);
    set_properties(pipeline_child(pipeline, "pre"), "backend=auto");
    for (uint32_t seed = 0; seed < 8; seed++) {
        g_autoptr(RefPicture) picture = ref_picture_new("NV12", 64, 48, REF_PATTERN_NOISE, seed);
        feed_planes(pipeline, "src", picture);
        check_next(pipeline, chain, picture);
    }
    check_routes(pipeline, "vulkan-image", "vulkan-buffer");
}
GST_END_TEST

GST_START_TEST(an_image_is_read_by_several_jobs)
{
    g_autoptr(Pipeline) pipeline = pipeline_new(
        FEED " ! " UPLOAD(VULKAN_IMAGE) " ! " PREPROC " regions=tiles batch-size=1 ! " TENSOR_SINK);
    g_autoptr(RefPicture) picture = noise("NV12", 64, 48);
    g_autoptr(GstBuffer) all = cpu_result(PREPROC " regions=tiles", picture);
    feed_planes(pipeline, "src", picture);
    for (int tile = 0; tile < 4; tile++) {
        g_autoptr(GstBuffer) tensor = pull_buffer(pipeline);
        check_slot_bytes(all, tile, tensor);
    }
}
GST_END_TEST

GST_START_TEST(a_tensor_is_exact_and_ready_on_the_queue)
{
    const char *chain = "gpupreproc name=pre width=7 height=5 dtype=uint8";
    g_autoptr(Pipeline) pipeline = on_queue(pipeline_new(FEED " ! %s ! " TENSOR_SINK, chain));
    g_autoptr(RefPicture) picture = noise("I420", 67, 45);
    GstBuffer *frame = frame_new_stored(picture, (FrameStorage){10, 6});
    feed(pipeline, "src", picture, VULKAN_BUFFER, move_to_vulkan_buffers(frame, queue->device));

    g_autoptr(GstBuffer) tensor = pull_buffer(pipeline), read = read_on_queue(tensor, queue);
    g_autoptr(GstBuffer) expected = cpu_result(chain, picture), copy = gst_buffer_copy_deep(tensor);
    assert_equals_int(gst_buffer_n_memory(tensor), 1);
    fail_unless(((GstVulkanBufferMemory *)gst_buffer_peek_memory(tensor, 0))->device ==
                queue->device);
    check_same_bytes(read, expected);
    check_same_bytes(copy, expected);
    check_routes(pipeline, "vulkan-buffer", "vulkan-buffer");

    g_clear_pointer(&pipeline, pipeline_free);
    check_same_bytes(tensor, expected);
}
GST_END_TEST

/* After a first frame, which opens the back end, feeds one whose job cannot start yet. */
static Blockage *feed_behind_blockage(Pipeline *pipeline, const RefPicture *picture, gint *released)
{
    feed(pipeline, "src", picture, VULKAN_BUFFER,
         move_to_vulkan_buffers(frame_new(picture), queue->device));
    check_next(pipeline, PREPROC, picture);

    GstBuffer *frame = move_to_vulkan_buffers(frame_new(picture), queue->device);
    flag_when_freed(frame, released);
    Blockage *blockage = block_queue(queue);
    feed(pipeline, "src", picture, VULKAN_BUFFER, frame);
    return blockage;
}

GST_START_TEST(a_queued_job_holds_its_frame_and_nothing_else_waits)
{
    g_autoptr(Pipeline) pipeline = on_queue(pipeline_new(FEED " ! " PREPROC " ! " TENSOR_SINK));
    g_autoptr(RefPicture) picture = noise("NV12", 64, 48);
    gint released = FALSE;
    Blockage *blockage = feed_behind_blockage(pipeline, picture, &released);
    g_autoptr(GstBuffer) tensor = pull_buffer(pipeline);
    const bool released_early = g_atomic_int_get(&released);
    unblock_queue(blockage);

    fail_if(released_early);
    wait_for_flag(&released);
    g_autoptr(GstBuffer) expected = cpu_result(PREPROC, picture);
    check_same_bytes(tensor, expected);
}
GST_END_TEST

static gpointer unblock_later(gpointer blockage)
{
    g_usleep(100 * G_TIME_SPAN_MILLISECOND);
    unblock_queue(blockage);
    return NULL;
}

/* A sink would wait too, to copy its last tensor. */
static GstPadProbeReturn drop_drain_queries(GstPad *pad, GstPadProbeInfo *info, gpointer unused)
{
    return GST_QUERY_TYPE(info->data) == GST_QUERY_DRAIN ? GST_PAD_PROBE_DROP : GST_PAD_PROBE_OK;
}

/* A decoder asks this before it frees its frames' memory. */
GST_START_TEST(a_drain_query_waits_until_frames_are_let_go)
{
    g_autoptr(Pipeline) pipeline = on_queue(pipeline_new(
        FEED " ! %s width=24 height=20 ! " TENSOR_SINK, __i__ ? "gpubatch" : "gpupreproc"));
    GstPad *sink = pipeline_child(pipeline, "sink")->sinkpads->data;
    gst_pad_add_probe(sink, GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM, drop_drain_queries, NULL, NULL);
    g_autoptr(RefPicture) picture = noise("NV12", 64, 48);
    gint released = FALSE;
    Blockage *blockage = feed_behind_blockage(pipeline, picture, &released);
    g_autoptr(GstBuffer) tensor G_GNUC_UNUSED = pull_buffer(pipeline);

    GThread *unblocker = g_thread_new(NULL, unblock_later, blockage);
    g_autoptr(GstQuery) drain = gst_query_new_drain();
    gst_pad_peer_query(pipeline_child(pipeline, "src")->srcpads->data, drain);
    const bool released_in_time = g_atomic_int_get(&released);
    g_thread_join(unblocker);
    fail_unless(released_in_time);
}
GST_END_TEST

GST_START_TEST(system_memory_reaches_a_tensor_on_a_device_of_our_own)
{
    g_autoptr(Pipeline) pipeline = pipeline_new(FEED " ! " PREPROC " ! " TENSOR_SINK);
    g_autoptr(RefPicture) picture = noise("NV12", 64, 48);
    feed_planes(pipeline, "src", picture);
    check_next(pipeline, PREPROC, picture);
    check_routes(pipeline, "system+copy", "vulkan-buffer");
}
GST_END_TEST

GST_START_TEST(resized_frames_stay_on_the_gpu)
{
    const char *chain = "gpuresize width=25 height=20 ! gpunormalize name=pre";
    g_autoptr(Pipeline) pipeline =
        pipeline_new(FEED " ! " UPLOAD(VULKAN_IMAGE) " ! %s ! " TENSOR_SINK, chain);
    g_autoptr(RefPicture) picture = noise("NV12", 64, 48);
    feed_planes(pipeline, "src", picture);
    check_next(pipeline, chain, picture);
    check_routes(pipeline, "vulkan-buffer", "vulkan-buffer");
}
GST_END_TEST

static void check_image_is_copied(const char *video_format, VkFormat format)
{
    g_autoptr(Pipeline) pipeline = on_queue(pipeline_new(FEED " ! " PREPROC " ! " TENSOR_SINK));
    for (uint32_t n = 0; n < 3; n++) {
        g_autoptr(RefPicture) picture = ref_picture_new(video_format, 66, 46, REF_PATTERN_NOISE, n);
        feed(pipeline, "src", picture, VULKAN_IMAGE, image_frame_new(picture, queue, format));
        if (!n)
            check_complaint(pipeline, GST_MESSAGE_WARNING, "cannot be sampled");
        check_next(pipeline, PREPROC, picture);
    }
    check_routes(pipeline, "vulkan-image+copy", "vulkan-buffer");
}

GST_START_TEST(an_srgb_image_is_copied_with_one_warning)
{
    check_image_is_copied("BGRA", VK_FORMAT_B8G8R8A8_SRGB);
}
GST_END_TEST

GST_START_TEST(a_decoders_image_is_copied_with_one_warning)
{
    check_image_is_copied("NV12", VK_FORMAT_G8_B8R8_2PLANE_420_UNORM);
}
GST_END_TEST

GST_START_TEST(a_small_image_is_an_error)
{
    g_autoptr(Pipeline) pipeline = on_queue(pipeline_new(FEED " ! " PREPROC " ! " TEST_SINK));
    g_autoptr(RefPicture) small = noise("RGBA", 32, 48), claimed = noise("RGBA", 64, 48);
    feed(pipeline, "src", claimed, VULKAN_IMAGE,
         image_frame_new(small, queue, VK_FORMAT_R8G8B8A8_UNORM));
    check_complaint(pipeline, GST_MESSAGE_ERROR, "32x48|64x48");
}
GST_END_TEST

GST_START_TEST(frames_of_another_device_are_copied_with_one_warning)
{
    GstVulkanQueue *other = open_queue(NULL);
    g_autoptr(RefPicture) first = noise("RGBA", 64, 48), second = noise("RGBA", 50, 30);
    for (int images = 0; images < 2; images++) {
        g_autoptr(Pipeline) pipeline =
            pipeline_new(BATCH " ! " TENSOR_SINK " " FEED "0 ! pre.sink_0 " FEED "1 ! pre.sink_1");
        const VkFormat format = VK_FORMAT_R8G8B8A8_UNORM;
        feed(pipeline, "src0", first, VULKAN_IMAGE, image_frame_new(first, queue, format));
        feed(pipeline, "src1", second, images ? VULKAN_IMAGE : VULKAN_BUFFER,
             images ? image_frame_new(second, other, format)
                    : move_to_vulkan_buffers(frame_new(second), other->device));
        check_complaint(pipeline, GST_MESSAGE_WARNING, "another device");
        check_next_batch(pipeline, first, second);
        check_routes(pipeline, "vulkan-image+copy", "vulkan-buffer");
    }
    gst_object_unref(other);
}
GST_END_TEST

GST_START_TEST(the_uploads_of_a_batch_share_a_device)
{
    g_autoptr(Pipeline) pipeline = pipeline_new(BATCH " ! " TENSOR_SINK " " FEED "0 ! " UPLOAD(
        VULKAN_IMAGE) " ! pre.sink_0 " FEED "1 ! " UPLOAD(VULKAN_IMAGE) " ! pre.sink_1");
    g_autoptr(RefPicture) first = noise("NV12", 64, 48), second = noise("BGRx", 48, 30);
    feed_planes(pipeline, "src0", first);
    feed_planes(pipeline, "src1", second);
    check_next_batch(pipeline, first, second);
    check_routes(pipeline, "vulkan-image", "vulkan-buffer");
}
GST_END_TEST

GST_START_TEST(a_batch_takes_one_image_twice)
{
    g_autoptr(Pipeline) pipeline = pipeline_new(BATCH " ! " TEST_SINK " " FEED " ! " UPLOAD(
        VULKAN_IMAGE) " ! tee name=tee ! queue ! pre.sink_0 tee. ! queue ! pre.sink_1");
    g_autoptr(RefPicture) picture = noise("NV12", 64, 48);
    feed_planes(pipeline, "src", picture);
    check_next_batch(pipeline, picture, picture);
    check_routes(pipeline, "vulkan-image", "pinned");
}
GST_END_TEST

GST_START_TEST(a_batch_mixes_a_dmabuf_and_an_image)
{
    g_autoptr(Pipeline) pipeline =
        pipeline_new(BATCH " ! " TEST_SINK " " FEED "0 ! pre.sink_0 " FEED
                           "1 ! " UPLOAD(VULKAN_IMAGE) " ! pre.sink_1");
    set_properties(pipeline_child(pipeline, "pre"), "backend=auto");
    g_autoptr(RefPicture) first = noise("YUY2", 64, 48), second = noise("NV21", 48, 30);
    feed(pipeline, "src0", first, NULL, move_to_dmabufs(frame_new(first), false));
    feed_planes(pipeline, "src1", second);
    check_next_batch(pipeline, first, second);
}
GST_END_TEST

int main(int argc, char **argv)
{
    start_tests(&argc, &argv);
    g_autoptr(GError) error = NULL;
    if (!gst_registry_check_feature_version(gst_registry_get(), "vulkanupload", 1, 20, 0))
        return skip_tests("there is no vulkanupload");
    if (!(queue = open_queue(&error)))
        return skip_tests(error ? error->message : "there is no Vulkan device");

    TCase *tests = tcase_create("vulkan-memory");
    tcase_add_test(tests, uploaded_buffers_give_the_bytes_of_the_cpu);
#if GST_CHECK_VERSION(1, 24, 0)
    tcase_add_test(tests, buffers_of_our_pool_are_read_in_place);
#endif
    tcase_add_test(tests, uploaded_images_give_the_bytes_of_the_cpu);
    tcase_add_test(tests, auto_follows_frames_into_a_vulkan_tensor);
    tcase_add_test(tests, an_image_is_read_by_several_jobs);
    tcase_add_test(tests, a_tensor_is_exact_and_ready_on_the_queue);
    tcase_add_test(tests, a_queued_job_holds_its_frame_and_nothing_else_waits);
    tcase_add_loop_test(tests, a_drain_query_waits_until_frames_are_let_go, 0, 2);
    tcase_add_test(tests, system_memory_reaches_a_tensor_on_a_device_of_our_own);
    tcase_add_test(tests, resized_frames_stay_on_the_gpu);
    tcase_add_test(tests, an_srgb_image_is_copied_with_one_warning);
    tcase_add_test(tests, a_small_image_is_an_error);
    tcase_add_test(tests, frames_of_another_device_are_copied_with_one_warning);
    tcase_add_test(tests, the_uploads_of_a_batch_share_a_device);
    tcase_add_test(tests, a_batch_takes_one_image_twice);
    tcase_add_test(tests, a_batch_mixes_a_dmabuf_and_an_image);
    if (has_image_format(queue->device, VK_FORMAT_G8_B8R8_2PLANE_420_UNORM))
        tcase_add_test(tests, a_decoders_image_is_copied_with_one_warning);
    else
        g_print("Skipped a decoder's image: the device has no two-plane format\n");
    const int status = run_tests("vulkan", tests);
    gst_object_unref(queue);
    return status;
}
