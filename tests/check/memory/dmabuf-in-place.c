/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* dma-bufs that are read where they are, by the CPU or by a GPU. */
#include <gst/app/gstappsrc.h>
#include <unistd.h>

#include "tests/check/memory/dmabufs.h"

static void check_read_in_place(Pipeline *pipeline)
{
    check_routes(pipeline, "dmabuf", testing_cpu() ? "system" : "pinned");
}

GST_START_TEST(every_format_and_layout_is_read_in_place)
{
    g_autoptr(Pipeline) pipeline = pipeline_new(FEED " ! " PREPROC " ! " TEST_SINK);
    for (int i = 0; i < ref_n_formats; i++) {
        g_autoptr(RefPicture) picture = noise(ref_formats[i].name, 67, 45);
        const FrameStorage storage = {10, 6, .memory_per_plane = i % 2, .bottom_up = i % 3 == 2};
        feed(pipeline, "src", picture, DMABUF, move_to_dmabufs(frame_new(picture), false));
        check_next(pipeline, PREPROC, picture);
        feed(pipeline, "src", picture, DMABUF,
             move_to_dmabufs(frame_new_stored(picture, storage), false));
        check_next(pipeline, PREPROC, picture);
    }
    check_read_in_place(pipeline);
}
GST_END_TEST

GST_START_TEST(plain_caps_may_hide_a_dmabuf)
{
    g_autoptr(Pipeline) pipeline = pipeline_new(FEED " ! " PREPROC " ! " TEST_SINK);
    g_autoptr(RefPicture) picture = noise("YUY2", 64, 48);
    feed(pipeline, "src", picture, NULL, move_to_dmabufs(frame_new(picture), false));
    check_next(pipeline, PREPROC, picture);
    check_read_in_place(pipeline);
}
GST_END_TEST

/* The harshest way to recycle: one GstMemory and one number, with another file behind them. */
GST_START_TEST(recycled_fds_give_fresh_pixels)
{
    g_autoptr(Pipeline) pipeline = pipeline_new(FEED " ! " PREPROC " ! " TEST_SINK);
    g_autoptr(GstBuffer) frame = NULL;
    for (uint32_t seed = 0; seed < 4; seed++) {
        g_autoptr(RefPicture) picture = ref_picture_new("NV12", 64, 48, REF_PATTERN_NOISE, seed);
        g_autoptr(GstBuffer) fresh = move_to_dmabufs(frame_new(picture), false);
        if (frame)
            fail_if(dup2(frame_fd(fresh), frame_fd(frame)) < 0);
        else
            frame = gst_buffer_ref(fresh);
        feed(pipeline, "src", picture, DMABUF, gst_buffer_ref(frame));
        check_next(pipeline, PREPROC, picture);
    }
    check_read_in_place(pipeline);
}
GST_END_TEST

GST_START_TEST(a_rewritten_dmabuf_gives_fresh_pixels)
{
    g_autoptr(Pipeline) pipeline = pipeline_new(FEED " ! " PREPROC " ! " TEST_SINK);
    g_autoptr(RefPicture) one = noise("NV12", 64, 48);
    g_autoptr(RefPicture) two = ref_picture_new("NV12", 64, 48, REF_PATTERN_STRIPES, 1);
    g_autoptr(GstBuffer) frame = move_to_dmabufs(frame_new(one), false);
    feed(pipeline, "src", one, DMABUF, gst_buffer_ref(frame));
    check_next(pipeline, PREPROC, one);

    g_autoptr(GstBuffer) pixels = frame_new(two);
    guint8 bytes[64 * 48 * 3 / 2];
    gst_buffer_extract(pixels, 0, bytes, sizeof bytes);
    const off_t offset = gst_buffer_peek_memory(frame, 0)->offset;
    assert_equals_int(pwrite(frame_fd(frame), bytes, sizeof bytes, offset), sizeof bytes);
    feed(pipeline, "src", two, DMABUF, gst_buffer_ref(frame));
    check_next(pipeline, PREPROC, two);
}
GST_END_TEST

GST_START_TEST(regions_share_one_dmabuf)
{
    const char *chain = PREPROC " regions=tiles tile-overlap=5";
    g_autoptr(Pipeline) pipeline = pipeline_new(FEED " ! %s ! " TEST_SINK, chain);
    g_autoptr(RefPicture) picture = noise("NV12", 64, 48);
    feed(pipeline, "src", picture, DMABUF, move_to_dmabufs(frame_new(picture), false));
    check_next(pipeline, chain, picture);
    check_read_in_place(pipeline);
}
GST_END_TEST

GST_START_TEST(a_batch_mixes_dmabufs_and_system_memory)
{
    g_autoptr(Pipeline) pipeline = pipeline_new("gpubatch name=pre width=24 height=20 ! " TEST_SINK
                                                " " FEED "0 ! pre.sink_0 " FEED "1 ! pre.sink_1");
    g_autoptr(RefPicture) one = noise("NV12", 64, 48), two = noise("RGB", 50, 30);
    feed(pipeline, "src0", one, DMABUF, move_to_dmabufs(frame_new(one), false));
    feed(pipeline, "src1", two, NULL, frame_new(two));
    check_next_batch(pipeline, one, two);
}
GST_END_TEST

GST_START_TEST(a_short_dmabuf_is_an_error)
{
    g_autoptr(Pipeline) pipeline = pipeline_new(FEED " ! " PREPROC " ! " TEST_SINK);
    g_autoptr(RefPicture) picture = noise("RGBA", 64, 48);
    GstBuffer *frame = move_to_dmabufs(frame_new(picture), false);
    fail_if(ftruncate(frame_fd(frame), 4096));
    feed(pipeline, "src", picture, DMABUF, frame);
    check_complaint(pipeline, GST_MESSAGE_ERROR, "dma-buf|4096");
}
GST_END_TEST

GST_START_TEST(a_tiled_dmabuf_from_va_is_an_error)
{
    static guint64 intel_y_tiled = G_GUINT64_CONSTANT(0x0100000000000002);
    g_autoptr(Pipeline) pipeline = pipeline_new(FEED " ! " PREPROC " ! " TEST_SINK);
    g_autoptr(RefPicture) picture = noise("NV12", 64, 48);
    GstBuffer *frame = move_to_dmabufs(frame_new(picture), false);
    gst_mini_object_set_qdata(GST_MINI_OBJECT(gst_buffer_peek_memory(frame, 0)),
                              g_quark_from_static_string("DRMModifier"), &intel_y_tiled, NULL);
    feed(pipeline, "src", picture, DMABUF, frame);
    check_complaint(pipeline, GST_MESSAGE_ERROR, "not linear|video/x-raw");
}
GST_END_TEST

#if GST_CHECK_VERSION(1, 24, 0)
static GstCaps *drm_caps(const char *drm_format)
{
    GstCaps *caps = gst_caps_from_string("video/x-raw(" DMABUF
                                         "), format=DMA_DRM, width=64, height=48, framerate=25/1");
    gst_caps_set_simple(caps, "drm-format", G_TYPE_STRING, drm_format, NULL);
    return caps;
}

GST_START_TEST(drm_caps_name_the_format)
{
    static const char *const names[][2] = {{"NV12", "NV12"}, {"YU12", "I420"},
                                           {"YUYV", "YUY2"}, {"AR24", "BGRA"},
                                           {"XB24", "RGBx"}, {"P010", "P010_10LE"}};
    g_autoptr(Pipeline) pipeline = pipeline_new(FEED " ! " PREPROC " ! " TEST_SINK);
    GstElement *source = pipeline_child(pipeline, "src");
    play(pipeline);
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autoptr(RefPicture) picture = noise(names[i][1], 64, 48);
        g_autoptr(GstCaps) caps = drm_caps(names[i][0]);
        GstBuffer *frame =
            frame_new_stored(picture, (FrameStorage){16, 8, .memory_per_plane = true});
        /* Producers differ in which format they give the meta. */
        if (i % 2)
            gst_buffer_get_video_meta(frame)->format = GST_VIDEO_FORMAT_DMA_DRM;
        gst_app_src_set_caps(GST_APP_SRC(source), caps);
        gst_app_src_push_buffer(GST_APP_SRC(source), move_to_dmabufs(frame, false));
        check_next(pipeline, PREPROC, picture);
    }
    check_read_in_place(pipeline);
}
GST_END_TEST

GST_START_TEST(only_linear_layouts_are_offered)
{
    g_autoptr(Pipeline) pipeline = pipeline_new(PREPROC " ! " TEST_SINK);
    g_autoptr(GstPad) pad = gst_element_get_static_pad(pipeline_child(pipeline, "pre"), "sink");
    g_autoptr(GstCaps) offered = gst_pad_query_caps(pad, NULL);
    g_autoptr(GstCaps) linear = drm_caps("NV12"), tiled = drm_caps("NV12:0x0100000000000002");
    fail_unless(gst_caps_can_intersect(offered, linear));
    fail_if(gst_caps_can_intersect(offered, tiled));
    fail_if(gst_pad_query_accept_caps(pad, tiled));
}
GST_END_TEST
#endif

void add_in_place_tests(TCase *tests)
{
    tcase_add_test(tests, every_format_and_layout_is_read_in_place);
    tcase_add_test(tests, plain_caps_may_hide_a_dmabuf);
    tcase_add_test(tests, recycled_fds_give_fresh_pixels);
    tcase_add_test(tests, a_rewritten_dmabuf_gives_fresh_pixels);
    tcase_add_test(tests, regions_share_one_dmabuf);
    tcase_add_test(tests, a_batch_mixes_dmabufs_and_system_memory);
    tcase_add_test(tests, a_short_dmabuf_is_an_error);
    tcase_add_test(tests, a_tiled_dmabuf_from_va_is_an_error);
#if GST_CHECK_VERSION(1, 24, 0)
    tcase_add_test(tests, drm_caps_name_the_format);
    tcase_add_test(tests, only_linear_layouts_are_offered);
#endif
}
