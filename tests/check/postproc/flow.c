/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Lost tensors, stalls, seeks, state changes and branches. GPP_TEST_FRAMES sets the soak's length.
 */
#include <dlfcn.h>
#include <unistd.h>

#include "tests/check/postproc/stage.h"

enum {
    FRAMES_IN_FLIGHT = 8,
    ALLOWED_GROWTH = 2 << 20,
};

static GstPad *src_pad_of(Pipeline *pipeline, const char *name)
{
    return pipeline_child(pipeline, name)->srcpads->data;
}

static void wait_until_sent(Pipeline *pipeline, int count)
{
    for (int tries = 0; stage_count_sent(pipeline, "src") < count; tries++) {
        fail_if(tries > 60000, "Only %d frames were sent", stage_count_sent(pipeline, "src"));
        g_usleep(1000);
    }
}

static GstPadProbeReturn stay_blocked(GstPad *pad, GstPadProbeInfo *info, gpointer unused)
{
    return GST_PAD_PROBE_OK;
}

static gulong block_buffers(GstPad *pad)
{
    return gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_BLOCK | GST_PAD_PROBE_TYPE_BUFFER,
                             stay_blocked, NULL, NULL);
}

/* The model is stuck on its first tensor until the queue must have dropped others. */
GST_START_TEST(test_a_leaky_queue_loses_no_frame)
{
    g_autoptr(Pipeline) pipeline = stage_new(
        CAMERA " ! " PRE " %s ! queue name=queue leaky=%s max-size-buffers=1 ! echomodel ! " POST
               " ! " SINK("sink"),
        "src", 40, __i__ / 2 ? "regions=tiles batch-size=1" : "",
        __i__ % 2 ? "upstream" : "downstream");
    const gulong block = block_buffers(src_pad_of(pipeline, "queue"));
    pipeline_play(pipeline);
    wait_until_sent(pipeline, FRAMES_IN_FLIGHT);
    gst_pad_remove_probe(src_pad_of(pipeline, "queue"), block);
    g_autofree char *detections = pull_frames(pipeline, "sink", 0, 39);
    fail_unless(strchr(detections, '0') && detections[strspn(detections, "0")], "%s", detections);
}
GST_END_TEST

static GstPadProbeReturn drop_some(GstPad *pad, GstPadProbeInfo *info, gpointer unused)
{
    return frame_number(info->data) % 3 ? GST_PAD_PROBE_DROP : GST_PAD_PROBE_OK;
}

GST_START_TEST(test_results_stay_with_their_frames_when_tensors_are_lost)
{
    g_autoptr(Pipeline) pipeline =
        stage_new(CAMERA " ! " PRE " ! queue ! echomodel ! " POST " ! " SINK("sink"), "src", 12);
    gst_pad_add_probe(src_pad_of(pipeline, "pre"), GST_PAD_PROBE_TYPE_BUFFER, drop_some, NULL,
                      NULL);
    pipeline_play(pipeline);
    check_frames(pipeline, "sink", "100100100100");
}
GST_END_TEST

static GstElement *valve;

static void work_the_valve(GstBuffer *frame, int number)
{
    g_object_set(valve, "drop", number >= 2 && number < 22, NULL);
}

GST_START_TEST(test_a_closed_valve_pauses_only_the_model)
{
    g_autoptr(Pipeline) pipeline = stage_new(
        CAMERA " ! " PRE " ! valve name=valve ! echomodel ! " POST " ! " SINK("sink"), "src", 24);
    valve = pipeline_child(pipeline, "valve");
    stage_prepare_frames(pipeline, "src", work_the_valve);
    pipeline_play(pipeline);
    check_frames(pipeline, "sink", "110000000000000000000011");
}
GST_END_TEST

/* With no regions only events pass the queue, which has no limit for them. */
GST_START_TEST(test_a_stalled_sink_stops_the_source)
{
    g_autoptr(Pipeline) pipeline =
        stage_new(CAMERA " ! " PRE " %s ! queue ! echomodel ! queue ! " POST
                         " ! " SINK("sink") " async=false",
                  "src", 60, __i__ ? "regions=meta" : "");
    pipeline_play(pipeline);
    wait_until_sent(pipeline, FRAMES_IN_FLIGHT);
    /* Besides those in flight, the sink has one, and one is on its way into the sink. */
    for (int number = 0; number < 60; number++) {
        fail_unless(stage_count_sent(pipeline, "src") <= number + FRAMES_IN_FLIGHT + 2);
        g_autoptr(GstSample) sample = pipeline_pull(pipeline, "sink");
        assert_equals_int(check_frame(gst_sample_get_buffer(sample), number), !__i__);
    }
}
GST_END_TEST

static GstPadProbeReturn end_after_three(GstPad *pad, GstPadProbeInfo *info, gpointer flow)
{
    if (frame_number(info->data) < 3)
        return GST_PAD_PROBE_OK;
    gst_buffer_unref(info->data);
    GST_PAD_PROBE_INFO_FLOW_RETURN(info) = GPOINTER_TO_INT(flow);
    return GST_PAD_PROBE_HANDLED;
}

GST_START_TEST(test_the_source_gets_downstreams_flow)
{
    Pipeline *pipeline =
        stage_new(CAMERA " ! " PRE " regions=meta %s ! echomodel ! " POST " ! fakesink", "src", -1,
                  __i__ % 2 ? "! queue" : "");
    gst_pad_add_probe(src_pad_of(pipeline, "post"), GST_PAD_PROBE_TYPE_BUFFER, end_after_three,
                      GINT_TO_POINTER(__i__ / 2 ? GST_FLOW_NOT_LINKED : GST_FLOW_EOS), NULL);
    pipeline_play(pipeline);
    g_autoptr(GstMessage) message = gst_bus_timed_pop_filtered(
        GST_ELEMENT_BUS(pipeline), 60 * GST_SECOND, GST_MESSAGE_ERROR | GST_MESSAGE_EOS);
    fail_unless(message);
    assert_equals_int(GST_MESSAGE_TYPE(message), __i__ / 2 ? GST_MESSAGE_ERROR : GST_MESSAGE_EOS);
    fail_unless(stage_count_sent(pipeline, "src") <= 5 + FRAMES_IN_FLIGHT);
    pipeline_free(pipeline);
}
GST_END_TEST

/* identity returns EOS for one frame only, which here is not the last of its batch. */
GST_START_TEST(test_one_eos_flow_ends_the_stream)
{
    g_autoptr(Pipeline) pipeline =
        stage_new(CAMERA " ! " PRE " batch-frames=true batch-size=4 %s ! echomodel ! " POST
                         " ! identity eos-after=2 ! " SINK("sink"),
                  "src", 40, __i__ ? "! queue" : "");
    pipeline_play(pipeline);
    check_frames(pipeline, "sink", "1");
}
GST_END_TEST

/* The queue's thread stops, and posts nothing: it leaves that to the source. */
GST_START_TEST(test_a_failure_behind_a_queue_reaches_the_source)
{
    Pipeline *pipeline = stage_new(
        CAMERA " ! " PRE " ! queue name=queue ! echomodel name=model ! " POST " ! fakesink", "src",
        -1);
    gst_pad_add_probe(src_pad_of(pipeline, "model"), GST_PAD_PROBE_TYPE_BUFFER, end_after_three,
                      GINT_TO_POINTER(GST_FLOW_NOT_NEGOTIATED), NULL);
    const gulong block = block_buffers(src_pad_of(pipeline, "queue"));
    pipeline_play(pipeline);
    wait_until_sent(pipeline, FRAMES_IN_FLIGHT);
    gst_pad_remove_probe(src_pad_of(pipeline, "queue"), block);
    check_stage_fails(pipeline, "stream");
}
GST_END_TEST

static const char *const ways[] = {"", "! queue", "batch-frames=true batch-size=3 ! queue"};

GST_START_TEST(test_a_seek_discards_held_frames)
{
    g_autoptr(Pipeline) pipeline = stage_new(
        CAMERA " ! " PRE " %s ! echomodel ! " POST " ! " SINK("sink"), "src", -1, ways[__i__]);
    pipeline_play(pipeline);
    gst_sample_unref(pipeline_pull(pipeline, "sink"));
    for (int round = 1; round <= 20; round++) {
        const int start = round * 37 % 150;
        fail_unless(gst_element_seek(pipeline, 1, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH,
                                     GST_SEEK_TYPE_SET, start * FRAME_TIME, GST_SEEK_TYPE_SET,
                                     (start + 20) * FRAME_TIME - 1));
        /* Some rounds go to the end, and the others leave frames in flight. */
        for (int i = 0; i < (round % 4 ? round % 4 : 20); i++) {
            g_autoptr(GstSample) sample = pipeline_pull(pipeline, "sink");
            assert_equals_uint64(gst_sample_get_segment(sample)->start, start * FRAME_TIME);
            assert_equals_int(check_frame(gst_sample_get_buffer(sample), start + i), 1);
        }
        fail_if(round % 4 == 0 && pipeline_pull(pipeline, "sink"));
    }
}
GST_END_TEST

GST_START_TEST(test_state_changes_start_afresh)
{
    g_autoptr(Pipeline) pipeline = stage_new(
        CAMERA " ! " PRE " %s ! echomodel ! " POST " ! " SINK("sink"), "src", -1, ways[__i__]);
    for (int round = 0; round < 20; round++) {
        pipeline_play(pipeline);
        for (int i = 0; i < round % 5; i++) {
            g_autoptr(GstSample) sample = pipeline_pull(pipeline, "sink");
            assert_equals_int(check_frame(gst_sample_get_buffer(sample), i), 1);
        }
        gst_element_set_state(pipeline, round % 2 ? GST_STATE_NULL : GST_STATE_READY);
        /* An appsink keeps its samples in READY. */
        gst_element_set_state(pipeline_child(pipeline, "sink"), GST_STATE_NULL);
    }
}
GST_END_TEST

#define BRANCH(name) \
    " t. ! queue ! echomodel ! gpupostproc decoder=yolo ! appsink sync=false name=" name

/* Each branch attaches results to the same frame, and must see only its own. */
GST_START_TEST(test_two_models_share_a_tensor)
{
    g_autoptr(Pipeline) pipeline = stage_new(
        CAMERA " ! " PRE " ! tee name=t  t. ! queue ! fakesink" BRANCH("a") BRANCH("b"), "src", 20);
    pipeline_play(pipeline);
    check_frames(pipeline, "a", "11111111111111111111");
    check_frames(pipeline, "b", "11111111111111111111");
}
GST_END_TEST

/* The last queue keeps more frames back than are otherwise in flight, as an encoder does. */
GST_START_TEST(test_a_branch_of_a_tee_may_need_many_frames_to_preroll)
{
    g_autoptr(Pipeline) pipeline =
        stage_new(CAMERA " ! " PRE " ! tee name=t ! queue ! echomodel ! " POST
                         " ! " SINK("sink") " t. ! queue ! echomodel ! gpupostproc decoder=yolo ! "
                                            "queue min-threshold-buffers=14 ! fakesink",
                  "src", 20);
    pipeline_play(pipeline);
    check_frames(pipeline, "sink", "11111111111111111111");
}
GST_END_TEST

GST_START_TEST(test_a_tee_of_frames_keeps_the_other_branch_clean)
{
    g_autoptr(Pipeline) pipeline =
        stage_new(CAMERA " ! tee name=t ! queue ! appsink sync=false name=plain  t. ! queue ! " PRE
                         " ! echomodel ! " POST " ! appsink sync=false name=sink",
                  "src", 5);
    pipeline_play(pipeline);
    check_frames(pipeline, "sink", "11111");
    check_frames(pipeline, "plain", "00000");
}
GST_END_TEST

GST_START_TEST(test_a_branch_can_come_and_go)
{
    g_autoptr(Pipeline) pipeline =
        stage_new(CAMERA " ! " PRE " ! tee name=t allow-not-linked=true ! queue ! echomodel ! " POST
                         " ! " SINK("sink"),
                  "src", -1);
    pipeline_play(pipeline);
    GstElement *tee = pipeline_child(pipeline, "t");
    int number = 0;
    for (int round = 0; round < 3; round++) {
        GstElement *branch =
            gst_parse_bin_from_description("queue ! echomodel ! gpupostproc decoder=yolo ! appsink "
                                           "name=late sync=false async=false",
                                           TRUE, NULL);
        gst_bin_add(GST_BIN(pipeline), branch);
        gst_element_sync_state_with_parent(branch);
        g_autoptr(GstPad) pad = gst_element_request_pad_simple(tee, "src_%u");
        gst_pad_link(pad, branch->sinkpads->data);
        GstAppSink *late = GST_APP_SINK(pipeline_child(pipeline, "late"));
        for (int got = 0; got < 3; number++) {
            g_autoptr(GstSample) sample = pipeline_pull(pipeline, "sink");
            assert_equals_int(check_frame(gst_sample_get_buffer(sample), number), 1);
            g_autoptr(GstSample) other = gst_app_sink_try_pull_sample(late, 0);
            if (!other)
                continue;
            GstBuffer *frame = gst_sample_get_buffer(other);
            check_fields(gst_caps_get_structure(gst_sample_get_caps(other), 0), "width=64");
            got += check_frame(frame, frame_number(frame));
        }
        gst_element_release_request_pad(tee, pad);
        gst_element_set_state(branch, GST_STATE_NULL);
        gst_bin_remove(GST_BIN(pipeline), branch);
    }
    for (int i = 0; i < 30; i++) {
        g_autoptr(GstSample) sample = pipeline_pull(pipeline, "sink");
        assert_equals_int(check_frame(gst_sample_get_buffer(sample), number + i), 1);
    }
}
GST_END_TEST

static gint64 resident_bytes(void)
{
    g_autofree char *statm = NULL;
    fail_unless(g_file_get_contents("/proc/self/statm", &statm, NULL, NULL));
    return g_ascii_strtoll(strchr(statm, ' '), NULL, 10) * sysconf(_SC_PAGESIZE);
}

GST_START_TEST(test_memory_stays_flat)
{
    const char *wanted = g_getenv("GPP_TEST_FRAMES");
    const int n_warm = 1000, n_frames = wanted ? (int)g_ascii_strtoll(wanted, NULL, 10) : 5000;
    g_autoptr(Pipeline) pipeline = stage_new(
        CAMERA " ! " PRE " ! queue leaky=downstream max-size-buffers=4 ! echomodel answer=pose ! "
               "gpupostproc decoder=yolo-pose ! "
               "gpupreproc " FOR_MODEL " regions=meta batch-size=1 ! "
               "echomodel answer=class ! gpupostproc decoder=classify ! "
               "appsink name=sink sync=false max-buffers=64",
        "src", -1);
    pipeline_play(pipeline);
    gint64 before = 0;
    for (int number = 0; number < n_warm + n_frames; number++) {
        g_autoptr(GstSample) sample = pipeline_pull(pipeline, "sink");
        assert_equals_int(frame_number(gst_sample_get_buffer(sample)), number);
        if (number == n_warm)
            before = resident_bytes();
    }
    const gint64 growth = resident_bytes() - before;
    g_print("%d frames: resident memory grew by %d KiB\n", n_frames, (int)(growth / 1024));
    /* AddressSanitizer holds freed memory back, and finds leaks by itself. */
    fail_unless(growth <= ALLOWED_GROWTH || dlsym(RTLD_DEFAULT, "__asan_init"));
}
GST_END_TEST

void add_flow_tests(TCase *tests)
{
    tcase_add_loop_test(tests, test_a_leaky_queue_loses_no_frame, 0, 4);
    tcase_add_test(tests, test_results_stay_with_their_frames_when_tensors_are_lost);
    tcase_add_test(tests, test_a_closed_valve_pauses_only_the_model);
    tcase_add_loop_test(tests, test_a_stalled_sink_stops_the_source, 0, 2);
    tcase_add_loop_test(tests, test_the_source_gets_downstreams_flow, 0, 4);
    tcase_add_loop_test(tests, test_one_eos_flow_ends_the_stream, 0, 2);
    tcase_add_test(tests, test_a_failure_behind_a_queue_reaches_the_source);
    tcase_add_loop_test(tests, test_a_seek_discards_held_frames, 0, G_N_ELEMENTS(ways));
    tcase_add_loop_test(tests, test_state_changes_start_afresh, 0, G_N_ELEMENTS(ways));
    tcase_add_test(tests, test_two_models_share_a_tensor);
    tcase_add_test(tests, test_a_branch_of_a_tee_may_need_many_frames_to_preroll);
    tcase_add_test(tests, test_a_tee_of_frames_keeps_the_other_branch_clean);
    tcase_add_test(tests, test_a_branch_can_come_and_go);
    tcase_add_test(tests, test_memory_stays_flat);
}
