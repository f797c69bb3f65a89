/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* gpuinfer as a link in a stream: events, metas, memory, and starting again. */
#include <dlfcn.h>
#include <gst/video/video.h>
#include <malloc.h>

#include "config.h"
#include "tests/check/inference/stage.h"

static OnnxModel *colour_model(void)
{
    return mean_model(ONNX_FLOAT32, "N,3,H,W", "2,3");
}

static void test_times_and_metas_stay(void)
{
    g_autoptr(Stage) stage = stage_new(colour_model(), "");
    g_autoptr(GstCaps) clock = gst_caps_new_empty_simple("timestamp/x-test");
    GstBuffer *frame = stage_frame(stage, 8, 8, 0);
    GST_BUFFER_PTS(frame) = 7 * GST_SECOND;
    gst_buffer_add_reference_timestamp_meta(frame, clock, 5, GST_CLOCK_TIME_NONE);
    g_autoptr(GstBuffer) outputs = stage_run(stage, frame);
    g_assert_cmpuint(GST_BUFFER_PTS(outputs), ==, 7 * GST_SECOND);
    g_assert_cmpuint(GST_BUFFER_DURATION(outputs), ==, GST_SECOND / 10);
    g_assert_nonnull(gst_buffer_get_reference_timestamp_meta(outputs, clock));
    g_assert_nonnull(gst_buffer_get_custom_meta(outputs, "GstGpuPreprocMeta"));
}

static void check_events(Stage *stage, const char *expected)
{
    g_autoptr(GString) found = g_string_new(NULL);
    for (GstEvent *event; (event = gst_harness_try_pull_event(stage->harness));) {
        g_string_append_printf(found, "%s ", GST_EVENT_TYPE_NAME(event));
        gst_event_unref(event);
    }
    g_assert_cmpstr(g_strchomp(found->str), ==, expected);
}

/* No frame has a region to run on. */
static void check_caps_come_before_gaps(OnnxModel *model, const char *caps)
{
    g_autoptr(Stage) stage = stage_new(model, "regions=meta batch-size=2 width=4 height=4");
    GstBuffer *frame = stage_frame(stage, 8, 8, 0);
    g_assert_cmpint(gst_harness_push(stage->harness, frame), ==, GST_FLOW_OK);
    gst_harness_push_event(stage->harness, gst_event_new_eos());
    check_events(stage, "stream-start caps segment gap eos");
    check_caps(stage->infer, caps);
    g_assert_cmpuint(stage_stat(stage, "frames"), ==, 0);
}

static void test_gaps_follow_caps(void)
{
    check_caps_come_before_gaps(colour_model(), "dimensions=(string)3:2");
    OnnxModel *open = colour_model();
    onnx_model_node(open, "Identity", "image", "copy", NULL);
    onnx_model_output(open, "copy", ONNX_FLOAT32, "N,3,H,W");
    check_caps_come_before_gaps(open, "dimensions=\"3:2,4:4:3:2\"");
}

static void test_same_shapes_send_no_caps(void)
{
    g_autoptr(Stage) stage = stage_new(colour_model(), "");
    for (int width = 4; width < 8; width++)
        gst_buffer_unref(stage_run(stage, stage_frame(stage, width, 4, 0)));
    check_events(stage, "stream-start caps segment segment segment segment");
}

static void check_rate_upstream(OnnxModel *model, const char *caps)
{
    g_autoptr(Stage) stage = stage_new(model, "");
    stage_start(stage);
    gst_harness_set_sink_caps_str(stage->harness, "other/tensors, framerate=5/1");
    g_autoptr(GstCaps) possible = gst_pad_peer_query_caps(stage->harness->srcpad, NULL);
    g_autoptr(GstCaps) expected = gst_caps_from_string(caps);
    g_assert_false(gst_caps_is_empty(possible));
    g_assert_true(gst_caps_is_subset(possible, expected));
}

static void test_frame_rate_goes_upstream(void)
{
    check_rate_upstream(colour_model(), "video/x-raw(ANY), framerate=5/1");
    check_rate_upstream(mean_model(ONNX_FLOAT32, "1,4,3,8,8", "1"),
                        "video/x-raw(ANY), framerate=20/1");
}

static GstPadProbeReturn flush_under_way(GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
    const Stage *stage = data;
    g_autoptr(GstPad) sink = gst_element_get_static_pad(stage->infer, "sink");
    /* The tensor is past the pad's own check by now, as it is when a seek meets a run. */
    GST_PAD_EVENTFUNC(sink)(sink, GST_OBJECT(stage->infer), gst_event_new_flush_start());
    return GST_PAD_PROBE_REMOVE;
}

static void test_flush_ends_a_run(void)
{
    g_autoptr(Stage) stage = stage_new(colour_model(), "");
    g_autoptr(GstPad) sink = gst_element_get_static_pad(stage->infer, "sink");
    gst_pad_add_probe(sink, GST_PAD_PROBE_TYPE_BUFFER, flush_under_way, stage, NULL);
    GstBuffer *frame = stage_frame(stage, 8, 8, 0xff0000);
    g_assert_cmpint(gst_harness_push(stage->harness, frame), ==, GST_FLOW_FLUSHING);
    g_assert_cmpuint(stage_stat(stage, "frames"), ==, 0);

    GstSegment segment;
    gst_segment_init(&segment, GST_FORMAT_TIME);
    gst_harness_push_event(stage->harness, gst_event_new_flush_start());
    gst_harness_push_event(stage->harness, gst_event_new_flush_stop(TRUE));
    gst_harness_push_event(stage->harness, gst_event_new_segment(&segment));
    g_autoptr(GstBuffer) outputs = stage_run(stage, stage_frame(stage, 8, 8, 0x0000ff));
    CHECK_FLOATS(outputs, 0, 0, 0, 1);
}

static void test_restart_with_another_model(void)
{
    OnnxModel *first = colour_model();
    onnx_model_metadata(first, "author", "Ultralytics");
    g_autoptr(Stage) stage = stage_new(first, "width=8 height=8");
    g_autoptr(GstBuffer) before = stage_run(stage, stage_frame(stage, 16, 8, 0xff0000));
    gst_element_set_state(stage->bin, GST_STATE_READY);
    g_free(onnx_model_save(mean_model(ONNX_UINT8, "1,8,8,3", "1,2"), stage->folder));
    gst_harness_play(stage->harness);
    gst_harness_push_event(stage->harness, gst_event_new_stream_start("again"));
    g_autoptr(GstBuffer) after = stage_run(stage, stage_frame(stage, 32, 16, 0xff0000));

    /* Outputs outlive their model, and its letterbox does not. */
    const float grey = 0.5F * 114 / 255;
    CHECK_FLOATS(before, 0, 0.5F + grey, grey, grey);
    CHECK_FLOATS(after, 0, 255, 0, 0);
    g_assert_cmpuint(stage_stat(stage, "frames"), ==, 1);
}

/* The frames are large, so that a run which did not wait for its tensor would read the last one. */
static void test_tensor_is_read_in_place(void)
{
    const bool on_gpu = !g_str_equal(test_provider, "cpu");
    g_autoptr(Stage) stage = stage_new(colour_model(), on_gpu ? "width=2048 height=2048" : "");
    GstBuffer *held[20];
    for (guint i = 0; i < G_N_ELEMENTS(held); i++)
        held[i] = stage_run(stage, stage_frame(stage, 640, 480, i * 10));
    for (guint i = 0; i < G_N_ELEMENTS(held); i++) {
        CHECK_FLOATS(held[i], 0, 0, 0, (float)i * 10 / 255);
        gst_buffer_unref(held[i]);
    }

    g_autoptr(GstStructure) stats = NULL;
    g_autofree char *active = NULL;
    g_object_get(stage->infer, "stats", &stats, "active-provider", &active, NULL);
    g_assert_cmpstr(active, ==, test_provider);
    g_assert_cmpuint(stage_stat(stage, "processing-time"), >, 0);
#ifndef HAVE_CUDA
    if (on_gpu)
        return;
#endif
    g_assert_cmpstr(gst_structure_get_string(stats, "input-route"), ==, on_gpu ? "cuda" : "system");
    g_assert_cmpuint(stage_stat(stage, "bytes-copied"), ==, 0);
}

/* A decoder asks downstream before it makes a CUDA context of its own. */
static void test_decoders_get_the_models_context(void)
{
    const bool on_gpu = !g_str_equal(test_provider, "cpu");
    g_autoptr(Stage) stage = stage_new(colour_model(), "");
    g_autoptr(GstQuery) query = gst_query_new_context("gst.cuda.context");
    const bool answered = gst_pad_query(stage->preproc->sinkpads->data, query);
#ifdef HAVE_CUDA
    g_assert_cmpint(answered, ==, on_gpu && dlopen("libgstcuda-1.0.so.0", RTLD_LAZY));
#else
    g_assert_false(answered);
#endif
    if (on_gpu && !answered)
        g_test_skip("It needs GStreamer's CUDA library, and the CUDA back end");
}

static void test_upload_is_counted(void)
{
    g_autoptr(Stage) stage = stage_new(colour_model(), "backend=cpu");
    g_autoptr(GstBuffer) outputs = stage_run(stage, stage_frame(stage, 8, 4, 0x00ff00));
    CHECK_FLOATS(outputs, 0, 0, 1, 0);
    g_assert_cmpuint(stage_stat(stage, "bytes-copied"), ==,
                     g_str_equal(test_provider, "cpu") ? 0 : sizeof(float[3][4][8]));
}

static gssize heap_after(Stage *stage, guint n_frames)
{
    for (guint i = 0; i < n_frames; i++) {
        const int size = (int)stage->n_frames / 20;
        GstBuffer *frame = stage_frame(stage, 4 + size % 61, 4 + size % 59, i);
        for (guint id = 0; id <= i % 3; id++)
            gst_buffer_add_video_region_of_interest_meta(frame, "thing", 0, 0, 4, 4)->id = (int)id;
        gst_buffer_unref(stage_run(stage, frame));
        for (GstEvent *event; (event = gst_harness_try_pull_event(stage->harness));)
            gst_event_unref(event);
        for (GstEvent *event; (event = gst_harness_try_pull_upstream_event(stage->harness));)
            gst_event_unref(event);
    }
    const struct mallinfo2 heap = mallinfo2();
    return (gssize)(heap.uordblks + heap.hblkhd);
}

static void test_memory_stays_flat(void)
{
    const char *text = g_getenv("GPP_TEST_FRAMES");
    const guint n_frames = text ? (guint)g_ascii_strtoull(text, NULL, 10) : 10000;
    OnnxModel *model = colour_model();
    onnx_model_input(model, "pixel_mask", ONNX_INT64, "N,H,W");
    add_echo(model, "pixel_mask");
    g_autoptr(Stage) stage = stage_new(model, "regions=meta batch-size=3 width=8 height=8");
    const gssize before = heap_after(stage, 1500), growth = heap_after(stage, n_frames) - before;
    g_test_message("The heap grew by %zd bytes in %u frames", growth, n_frames);
    g_assert_cmpint(growth, <, 256 << 10);
}

void add_streaming_tests(void)
{
    g_test_add_func("/streaming/metas", test_times_and_metas_stay);
    g_test_add_func("/streaming/gaps", test_gaps_follow_caps);
    g_test_add_func("/streaming/same-shapes", test_same_shapes_send_no_caps);
    g_test_add_func("/streaming/frame-rate", test_frame_rate_goes_upstream);
    g_test_add_func("/streaming/flush", test_flush_ends_a_run);
    g_test_add_func("/streaming/restart", test_restart_with_another_model);
    g_test_add_func("/streaming/in-place", test_tensor_is_read_in_place);
    g_test_add_func("/streaming/context", test_decoders_get_the_models_context);
    g_test_add_func("/streaming/upload", test_upload_is_counted);
    g_test_add_func("/streaming/memory", test_memory_stays_flat);
}
