/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* After gpubatch, each camera leaves by a pad of its own. */
#include "tests/check/postproc/stage.h"

#define BATCH "gpubatch name=b " FOR_MODEL
/* With no queue before it, a sink that waited at its end would hold up the other cameras. */
#define OUT(n) " post.src_" #n " ! appsink sync=false async=false wait-on-eos=false name=out" #n
#define SMALL_CAMERA                                       \
    "videotestsrc name=%s pattern=black num-buffers=%d ! " \
    "video/x-raw,format=GRAY8,width=32,height=16,framerate=25/1"

GST_START_TEST(test_each_camera_gets_its_own_frames)
{
    g_autoptr(Pipeline) pipeline = stage_new(
        BATCH " sink_5::interval=2 %s ! echomodel ! " POST " " CAMERA " ! b.sink_0 " CAMERA
              " ! b.sink_2 " SMALL_CAMERA " ! b.sink_5" OUT(0) OUT(5),
        __i__ ? "! queue" : "", "a", 20, "unwanted", 12, "c", 7);
    pipeline_play(pipeline);
    check_frames(pipeline, "out0", "11111111111111111111");
    check_frames(pipeline, "out5", "1010101");
    g_autoptr(GstCaps) caps =
        gst_pad_get_current_caps(pipeline_child(pipeline, "out5")->sinkpads->data);
    check_fields(gst_caps_get_structure(caps, 0), "width=32, height=16");
}
GST_END_TEST

static void add_regions(GstBuffer *frame, int number)
{
    for (int i = 0; i < number % 3; i++)
        frame_add_region(frame, "thing", i, (GppRect){16 * i, 0, 16, 16});
}

GST_START_TEST(test_regions_of_all_cameras_share_tensors)
{
    g_autoptr(Pipeline) pipeline =
        stage_new(BATCH " regions=meta batch-size=3 ! queue ! echomodel ! " POST " " CAMERA
                        " ! b.sink_0 " CAMERA " ! b.sink_1" OUT(0) OUT(1),
                  "a", 7, "c", 7);
    stage_prepare_frames(pipeline, "a", add_regions);
    stage_prepare_frames(pipeline, "c", add_regions);
    pipeline_play(pipeline);
    check_frames(pipeline, "out0", "0120120");
    check_frames(pipeline, "out1", "0120120");
}
GST_END_TEST

/* The slow camera's next frame is further off than the second gpubatch can queue the other's. */
GST_START_TEST(test_a_second_batch_does_not_wait_for_a_slow_camera)
{
    g_autoptr(Pipeline) pipeline = stage_new(
        "gpubatch name=first " FOR_MODEL " ! echomodel ! gpupostproc name=p decoder=yolo " CAMERA
        " ! first.sink_0 videotestsrc pattern=black num-buffers=2 ! "
        "video/x-raw,format=GRAY8,width=64,height=48,framerate=2/1 ! first.sink_1 " BATCH
        " regions=meta ! echomodel ! " POST " p.src_0 ! b.sink_0 p.src_1 ! b.sink_1" OUT(0),
        "a", 20);
    pipeline_play(pipeline);
    check_frames(pipeline, "out0", "22222222222222222222");
    g_autoptr(GstQuery) query = gst_query_new_seeking(GST_FORMAT_TIME);
    gboolean seekable = FALSE;
    fail_unless(gst_element_query(pipeline, query));
    gst_query_parse_seeking(query, NULL, &seekable, NULL, NULL);
    fail_unless(seekable);
}
GST_END_TEST

GST_START_TEST(test_a_slow_second_stage_drops_nothing_of_a_file_beside_a_camera)
{
    g_autoptr(Pipeline) pipeline = stage_new(
        "gpubatch name=first " FOR_MODEL " ! echomodel ! gpupostproc name=p decoder=yolo " CAMERA
        " ! first.sink_0 videotestsrc is-live=true ! video/x-raw,width=16,height=16 ! "
        "first.sink_1 " BATCH " regions=meta ! identity sleep-time=70000 ! echomodel ! " POST
        " p.src_0 ! b.sink_0" OUT(0),
        "a", 8);
    pipeline_play(pipeline);
    check_frames(pipeline, "out0", "22222222");
}
GST_END_TEST

static GstPadProbeReturn write_down(GstPad *pad, GstPadProbeInfo *info, gpointer log)
{
    GstClockTime time, duration;
    if (info->type & GST_PAD_PROBE_TYPE_BUFFER) {
        g_string_append_printf(log, "%d ", frame_number(info->data));
    } else if (GST_EVENT_TYPE(info->data) == GST_EVENT_GAP) {
        gst_event_parse_gap(info->data, &time, &duration);
        g_string_append_printf(log, "gap%d+%d ", (int)(time / FRAME_TIME),
                               (int)(duration / FRAME_TIME));
    } else {
        g_string_append_printf(log, "%s ", GST_EVENT_TYPE_NAME(info->data));
    }
    return GST_PAD_PROBE_OK;
}

static GstPadProbeReturn drop_two(GstPad *pad, GstPadProbeInfo *info, gpointer unused)
{
    const int number = frame_number(info->data);
    return number == 1 || number == 2 ? GST_PAD_PROBE_DROP : GST_PAD_PROBE_OK;
}

static void watch(Pipeline *pipeline, const char *sink, GString *log)
{
    gst_pad_add_probe(pipeline_child(pipeline, sink)->sinkpads->data,
                      GST_PAD_PROBE_TYPE_DATA_DOWNSTREAM, write_down, log, NULL);
}

/* The pad of a camera that does not exist must let its sink preroll too. */
GST_START_TEST(test_an_absent_camera_gets_gaps)
{
    g_autoptr(GString) patchy = g_string_new(NULL);
    g_autoptr(GString) missing = g_string_new(NULL);
    g_autoptr(Pipeline) pipeline = stage_new(
        BATCH
        " ! echomodel ! " POST " " CAMERA " ! b.sink_0 " CAMERA " ! b.sink_1 "
        "post.src_1 ! queue ! fakesink name=patchy  post.src_7 ! queue ! fakesink name=missing",
        "a", 4, "c", 4);
    gst_pad_add_probe(pipeline_child(pipeline, "c")->srcpads->data, GST_PAD_PROBE_TYPE_BUFFER,
                      drop_two, NULL, NULL);
    watch(pipeline, "patchy", patchy);
    watch(pipeline, "missing", missing);
    pipeline_play(pipeline);
    g_autoptr(GstMessage) message = gst_bus_timed_pop_filtered(
        GST_ELEMENT_BUS(pipeline), 60 * GST_SECOND, GST_MESSAGE_ERROR | GST_MESSAGE_EOS);
    fail_unless(message && GST_MESSAGE_TYPE(message) == GST_MESSAGE_EOS);
    assert_equals_string(patchy->str, "stream-start caps segment 0 gap1+1 gap2+1 3 eos ");
    assert_equals_string(missing->str,
                         "stream-start caps segment gap0+1 gap1+1 gap2+1 gap3+1 eos ");
}
GST_END_TEST

GST_START_TEST(test_an_absent_cameras_crop_stops_nobody)
{
    g_autoptr(Pipeline) pipeline =
        stage_new(BATCH " ! echomodel ! " POST " " CAMERA
                        " ! b.sink_0" OUT(0) " post.src_1 ! " PRE
                                             " crop=1000,500,64,64 ! fakesink async=false",
                  "a", 3);
    pipeline_play(pipeline);
    check_frames(pipeline, "out0", "111");
    g_autoptr(GstMessage) error =
        gst_bus_pop_filtered(GST_ELEMENT_BUS(pipeline), GST_MESSAGE_ERROR);
    fail_if(error);
    fail_unless(gst_pad_has_current_caps(pipeline_child(pipeline, "pre")->srcpads->data));
}
GST_END_TEST

static GstPadProbeReturn count_seeks(GstPad *pad, GstPadProbeInfo *info, gpointer count)
{
    if (GST_EVENT_TYPE(info->data) == GST_EVENT_SEEK)
        g_atomic_int_inc((int *)count);
    return GST_PAD_PROBE_OK;
}

GST_START_TEST(test_a_seek_goes_upstream_once)
{
    int n_seeks = 0;
    g_autoptr(Pipeline) pipeline =
        stage_new(BATCH " %s ! echomodel ! " POST " " CAMERA " ! b.sink_0 " CAMERA " ! b.sink_1 "
                        "post.src_0 ! queue ! " SINK("out0") " post.src_1 ! queue ! " SINK("out1"),
                  __i__ ? "! queue" : "", "a", -1, "c", -1);
    gst_pad_add_probe(pipeline_child(pipeline, "post")->sinkpads->data,
                      GST_PAD_PROBE_TYPE_EVENT_UPSTREAM, count_seeks, &n_seeks, NULL);
    pipeline_play(pipeline);
    for (int round = 1; round <= 5; round++) {
        gst_element_get_state(pipeline, NULL, NULL, 60 * GST_SECOND);
        fail_unless(gst_element_seek(pipeline, 1, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH,
                                     GST_SEEK_TYPE_SET, round * GST_SECOND, GST_SEEK_TYPE_SET,
                                     round * GST_SECOND + 4 * FRAME_TIME - 1));
        assert_equals_int(g_atomic_int_get(&n_seeks), round);
        for (int camera = 0; camera < 2; camera++) {
            g_autofree char *got =
                pull_frames(pipeline, camera ? "out1" : "out0", 25 * round, 25 * round + 3);
            assert_equals_string(got, "1111");
        }
    }
}
GST_END_TEST

static void change_state(Pipeline *pipeline, GstState state)
{
    gst_element_set_state(pipeline, state);
    assert_equals_int(gst_element_get_state(pipeline, NULL, NULL, 60 * GST_SECOND),
                      GST_STATE_CHANGE_SUCCESS);
}

/* Each sink blocks until all have prerolled: at the start, in a pause and after a seek. One camera
 * has a frame only for every 250th batch, and one does not exist. */
GST_START_TEST(test_sinks_need_no_queues)
{
    g_autoptr(Pipeline) pipeline = pipeline_new(
        BATCH " %s ! echomodel ! " POST " " CAMERA " ! b.sink_0 "
              "videotestsrc ! video/x-raw,width=16,height=16,framerate=1/10 ! b.sink_1 "
              "post.src_0 ! " SINK("out0") " post.src_1 ! fakesink post.src_2 ! fakesink",
        __i__ ? "! queue" : "", "a", -1);
    GstElement *sink = pipeline_child(pipeline, "out0");
    g_object_set(sink, "drop", TRUE, "wait-on-eos", FALSE, NULL);
    for (int round = 0; round < 2; round++) {
        change_state(pipeline, GST_STATE_PLAYING);
        for (int i = 0; i < 3; i++)
            gst_sample_unref(pipeline_pull(pipeline, "out0"));
        change_state(pipeline, GST_STATE_PAUSED);
    }
    fail_unless(gst_element_seek(pipeline, 1, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH,
                                 GST_SEEK_TYPE_SET, 0, GST_SEEK_TYPE_SET, 4 * FRAME_TIME));
    change_state(pipeline, GST_STATE_PLAYING);
    g_autoptr(GstMessage) message = gst_bus_timed_pop_filtered(
        GST_ELEMENT_BUS(pipeline), 60 * GST_SECOND, GST_MESSAGE_ERROR | GST_MESSAGE_EOS);
    fail_unless(message && GST_MESSAGE_TYPE(message) == GST_MESSAGE_EOS);
}
GST_END_TEST

/* The queue keeps frames back as an encoder does, while the other sink blocks on its first. */
GST_START_TEST(test_a_branch_may_need_many_frames_to_preroll)
{
    g_autoptr(Pipeline) pipeline =
        stage_new(BATCH " ! echomodel ! " POST " " CAMERA " ! b.sink_0 " CAMERA " ! b.sink_1 "
                        "post.src_0 ! queue min-threshold-buffers=6 ! fakesink "
                        "post.src_1 ! appsink name=out1 sync=false",
                  "a", -1, "c", -1);
    change_state(pipeline, GST_STATE_PAUSED);
    fail_unless(gst_element_seek(pipeline, 1, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH,
                                 GST_SEEK_TYPE_SET, GST_SECOND, GST_SEEK_TYPE_SET,
                                 2 * GST_SECOND - 1));
    change_state(pipeline, GST_STATE_PLAYING);
    g_autofree char *got = pull_frames(pipeline, "out1", 25, 49);
    assert_equals_string(got, "1111111111111111111111111");
}
GST_END_TEST

GST_START_TEST(test_a_live_branch_may_need_many_frames_to_preroll)
{
    g_autoptr(Pipeline) pipeline = pipeline_new(
        BATCH " ! echomodel ! " POST
              " videotestsrc is-live=true ! b.sink_0 videotestsrc is-live=true ! b.sink_1 "
              "post.src_0 ! queue min-threshold-buffers=3 ! fakesink post.src_1 ! appsink "
              "name=out1 sync=false");
    pipeline_play(pipeline);
    for (int i = 0; i < 5; i++)
        gst_sample_unref(pipeline_pull(pipeline, "out1"));
}
GST_END_TEST

/* As from a gpusrc that is down. An aggregator cannot place a gap without a segment. */
GST_START_TEST(test_a_first_gap_gets_a_segment)
{
    g_autoptr(GString) log = g_string_new(NULL);
    g_autoptr(Pipeline) pipeline = pipeline_new(
        "identity name=camera ! " BATCH " ! echomodel ! " POST " post.src_0 ! fakesink name=sink");
    GstPad *camera = pipeline_child(pipeline, "camera")->srcpads->data;
    watch(pipeline, "sink", log);
    pipeline_play(pipeline);
    gst_pad_push_event(camera, gst_event_new_stream_start("camera"));
    gst_pad_push_event(camera, gst_event_new_gap(0, FRAME_TIME));
    change_state(pipeline, GST_STATE_PLAYING);
    gst_element_set_state(pipeline, GST_STATE_NULL);
    fail_unless(g_str_has_prefix(log->str, "stream-start caps segment gap0+1 "), "%s", log->str);
}
GST_END_TEST

/* A compositor takes the fast camera's frames only once it has the slow one's next. */
GST_START_TEST(test_cameras_of_different_rates_may_meet_again)
{
    g_autoptr(Pipeline) pipeline = stage_new(
        BATCH " ! echomodel ! " POST " " CAMERA " ! b.sink_0 videotestsrc num-buffers=3 ! "
              "video/x-raw,format=GRAY8,width=64,height=48,framerate=5/1 ! b.sink_1 "
              "post.src_0 ! tee name=t ! videoconvert ! compositor name=both ! fakesink "
              "post.src_1 ! videoconvert ! both. "
              "t. ! appsink name=out0 sync=false async=false wait-on-eos=false",
        "a", 15);
    pipeline_play(pipeline);
    check_frames(pipeline, "out0", "111111111111111");
}
GST_END_TEST

GST_START_TEST(test_each_camera_negotiates_with_its_own_sink)
{
    g_autoptr(Pipeline) pipeline = pipeline_new(
        BATCH
        " ! echomodel ! " POST
        " videotestsrc num-buffers=1 ! b.sink_0 videotestsrc num-buffers=1 ! b.sink_1 "
        "post.src_0 ! video/x-raw,format=RGB,width=20,height=10 ! appsink name=out0 async=false "
        "post.src_1 ! video/x-raw,format=GRAY8,width=8,height=8 ! appsink name=out1 async=false");
    pipeline_play(pipeline);
    g_autoptr(GstSample) one = pipeline_pull(pipeline, "out0");
    g_autoptr(GstSample) other = pipeline_pull(pipeline, "out1");
    assert_equals_uint64(gst_buffer_get_size(gst_sample_get_buffer(one)), 600);
    assert_equals_uint64(gst_buffer_get_size(gst_sample_get_buffer(other)), 64);
}
GST_END_TEST

GST_START_TEST(test_the_wrong_kind_of_pad_is_an_error)
{
    check_stage_fails(stage_new(CAMERA " ! " BATCH " ! echomodel ! " POST " ! fakesink", "a", 2),
                      "gpubatch|src_%u");
    check_stage_fails(
        stage_new(CAMERA " ! " PRE " ! echomodel ! " POST " post.src_0 ! fakesink", "a", 2),
        "src_0|link src");
}
GST_END_TEST

void add_camera_tests(TCase *tests)
{
    tcase_add_loop_test(tests, test_each_camera_gets_its_own_frames, 0, 2);
    tcase_add_test(tests, test_regions_of_all_cameras_share_tensors);
    tcase_add_test(tests, test_a_second_batch_does_not_wait_for_a_slow_camera);
    tcase_add_test(tests, test_a_slow_second_stage_drops_nothing_of_a_file_beside_a_camera);
    tcase_add_test(tests, test_an_absent_camera_gets_gaps);
    tcase_add_test(tests, test_an_absent_cameras_crop_stops_nobody);
    tcase_add_loop_test(tests, test_a_seek_goes_upstream_once, 0, 2);
    tcase_add_loop_test(tests, test_sinks_need_no_queues, 0, 2);
    tcase_add_test(tests, test_a_branch_may_need_many_frames_to_preroll);
    tcase_add_test(tests, test_a_live_branch_may_need_many_frames_to_preroll);
    tcase_add_test(tests, test_a_first_gap_gets_a_segment);
    tcase_add_test(tests, test_cameras_of_different_rates_may_meet_again);
    tcase_add_test(tests, test_each_camera_negotiates_with_its_own_sink);
    tcase_add_test(tests, test_the_wrong_kind_of_pad_is_an_error);
}
