/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* gpubatch: which frames share a batch, live or not, and how streams stall and end. */
#include "tests/check/elements/cameras.h"
#include "tests/check/elements/pipeline.h"
#include "tests/check/elements/subjects.h"

GST_START_TEST(test_window)
{
    g_auto(Cameras) cameras = cameras_new("", 2, false);
    cameras_push(&cameras, 0, 0);
    cameras_push(&cameras, 1, 38);
    cameras_check_batch(&cameras, 0, "0@0 1@38");
    cameras_push(&cameras, 0, 40);
    cameras_push(&cameras, 1, 80);
    cameras_check_batch(&cameras, 40, "0@40 -");
    cameras_push(&cameras, 0, 100);
    cameras_check_batch(&cameras, 80, "0@100 1@80");

    /* When nothing is live, an old frame is kept and time stands still. */
    cameras_push(&cameras, 0, 10);
    cameras_push(&cameras, 1, 20);
    cameras_check_batch(&cameras, 80, "0@10 1@20");
    assert_equals_uint64(stat_of(cameras.rig->element, "dropped"), 0);
}
GST_END_TEST

GST_START_TEST(test_window_without_a_rate_and_in_running_time)
{
    g_auto(Cameras) cameras = cameras_new("", 0, false);
    GstSegment late_start;
    gst_segment_init(&late_start, GST_FORMAT_TIME);
    late_start.start = 5 * GST_SECOND;
    cameras_add(&cameras, 0, "framerate=0/1");
    cameras_add(&cameras, 1, "framerate=0/1");
    gst_harness_push_event(cameras.harness[1], gst_event_new_segment(&late_start));

    cameras_push(&cameras, 1, 4000);
    cameras_push(&cameras, 0, 0);
    cameras_push(&cameras, 1, 5030);
    cameras_check_batch(&cameras, 0, "0@0 1@5030");
    rig_check_caps(cameras.rig, "framerate=0/1");
    cameras_push(&cameras, 0, 135);
    cameras_push(&cameras, 1, 5100);
    cameras_check_batch(&cameras, 100, "- 1@5100");
}
GST_END_TEST

static const struct {
    const char *rate[2];
    int n_frames[2];
} rates[] = {
    {{"10/1", "30/1"}, {10, 30}},
    {{"30000/1001", "25/1"}, {60, 50}},
    {{"30/1", "30/1"}, {3, 20}},
};

GST_START_TEST(test_every_frame_comes_once)
{
    const int *n_frames = rates[__i__].n_frames;
    g_autoptr(Pipeline) pipeline =
        pipeline_new("gpubatch name=b width=8 height=8 ! " TEST_SINK
                     " videotestsrc num-buffers=%d ! video/x-raw,width=32,framerate=%s ! b.sink_0"
                     " videotestsrc num-buffers=%d ! video/x-raw,width=48,framerate=%s ! b.sink_1",
                     n_frames[0], rates[__i__].rate[0], n_frames[1], rates[__i__].rate[1]);
    pipeline_play(pipeline);
    g_autoptr(GPtrArray) batches = pipeline_pull_all(pipeline);
    assert_equals_int(batches->len, MAX(n_frames[0], n_frames[1]));

    int seen[2] = {0};
    guint64 earliest_next[2] = {0};
    for (guint b = 0; b < batches->len; b++) {
        for (int i = 0; i < meta_n_slots(meta_of(batches->pdata[b])); i++) {
            int stream;
            guint64 pts;
            gst_structure_get(slot_of(batches->pdata[b], i), "stream", G_TYPE_INT, &stream, "pts",
                              G_TYPE_UINT64, &pts, NULL);
            fail_unless(pts >= earliest_next[stream]);
            fail_unless(pts - GST_BUFFER_PTS(batches->pdata[b]) <
                        GST_BUFFER_DURATION(batches->pdata[b]));
            earliest_next[stream] = pts + 1;
            seen[stream]++;
        }
    }
    assert_equals_int(seen[0], n_frames[0]);
    assert_equals_int(seen[1], n_frames[1]);
}
GST_END_TEST

static GstEvent *wait_for_event(Rig *rig, GstEventType type)
{
    GstEvent *event;
    while ((event = gst_harness_pull_event(rig->harness)) && GST_EVENT_TYPE(event) != type)
        gst_event_unref(event);
    fail_unless(event, "No %s event", gst_event_type_get_name(type));
    return event;
}

GST_START_TEST(test_ended_camera)
{
    g_auto(Cameras) cameras = cameras_new("", 2, __i__);
    gst_harness_push_event(cameras.harness[0], gst_event_new_eos());
    cameras_push(&cameras, 1, 0);
    cameras_check_batch(&cameras, 0, "- 1@0");
    fail_if(rig_take_event(cameras.rig, GST_EVENT_EOS));

    cameras_push(&cameras, 1, 40);
    gst_harness_push_event(cameras.harness[1], gst_event_new_eos());
    cameras_check_batch(&cameras, 40, "- 1@40");
    gst_event_unref(wait_for_event(cameras.rig, GST_EVENT_EOS));
}
GST_END_TEST

static GstPadProbeReturn check_not_empty(GstPad *pad, GstPadProbeInfo *info, gpointer unused)
{
    g_assert_cmpuint(gst_buffer_get_size(GST_PAD_PROBE_INFO_BUFFER(info)), >, 0);
    return GST_PAD_PROBE_OK;
}

GST_START_TEST(test_gaps)
{
    g_auto(Cameras) cameras = cameras_new("", 2, false);
    gst_pad_add_probe(cameras.rig->element->srcpads->data, GST_PAD_PROBE_TYPE_BUFFER,
                      check_not_empty, NULL, NULL);
    gst_harness_push_event(cameras.harness[0], gst_event_new_gap(0, FRAME_TIME));
    gst_harness_push_event(cameras.harness[1], gst_event_new_gap(0, 3 * FRAME_TIME));
    gst_event_unref(wait_for_event(cameras.rig, GST_EVENT_SEGMENT));
    g_autoptr(GstEvent) gap = wait_for_event(cameras.rig, GST_EVENT_GAP);
    GstClockTime time, duration;
    gst_event_parse_gap(gap, &time, &duration);
    assert_equals_uint64(time, 0);
    assert_equals_uint64(duration, FRAME_TIME);

    cameras_push(&cameras, 0, 40);
    cameras_check_batch(&cameras, 40, "0@40 -");
    cameras_push(&cameras, 0, 80);
    cameras_check_batch(&cameras, 80, "0@80 -");
    cameras_push(&cameras, 0, 120);
    cameras_push(&cameras, 1, 120);
    cameras_check_batch(&cameras, 120, "0@120 1@120");
}
GST_END_TEST

/* Moves the test clock to what gpubatch waits for. New data cancels a wait, so this may have to
 * serve several. */
static void check_deadline(Cameras *cameras, int milliseconds)
{
    GstHarness *harness = cameras->rig->harness;
    g_autoptr(GstTestClock) clock = gst_harness_get_testclock(harness);
    const gint64 patience = g_get_monotonic_time() + 20 * G_TIME_SPAN_SECOND;
    fail_if(gst_harness_buffers_in_queue(harness), "The batch did not wait");
    while (!gst_harness_buffers_in_queue(harness) && g_get_monotonic_time() < patience) {
        const GstClockTime next = gst_test_clock_get_next_entry_time(clock);
        if (GST_CLOCK_TIME_IS_VALID(next)) {
            gst_test_clock_set_time(clock, MAX(next, gst_clock_get_time(GST_CLOCK(clock))));
            GstClockID served = gst_test_clock_process_next_clock_id(clock);
            g_clear_pointer(&served, gst_clock_id_unref);
        }
        g_usleep(200);
    }
    assert_equals_uint64(gst_clock_get_time(GST_CLOCK(clock)), milliseconds * GST_MSECOND);
}

GST_START_TEST(test_stalled_live_camera)
{
    g_auto(Cameras) cameras = cameras_new("latency=10000000", 2, true);
    cameras_push(&cameras, 0, 0);
    cameras_push(&cameras, 1, 0);
    cameras_check_batch(&cameras, 0, "0@0 1@0");
    assert_equals_uint64(gst_harness_query_latency(cameras.rig->harness), 50 * GST_MSECOND);

    cameras_push(&cameras, 0, 40);
    check_deadline(&cameras, 90);
    cameras_check_batch(&cameras, 40, "0@40 -");
    cameras_push(&cameras, 0, 80);
    check_deadline(&cameras, 130);
    cameras_check_batch(&cameras, 80, "0@80 -");

    cameras_push(&cameras, 1, 40);
    cameras_push(&cameras, 1, 120);
    cameras_push(&cameras, 0, 120);
    cameras_check_batch(&cameras, 120, "0@120 1@120");
    assert_equals_uint64(stat_of(cameras.rig->element, "dropped"), 1);
    assert_equals_uint64(stat_of(cameras.rig->element, "frames"), 6);
}
GST_END_TEST

GST_START_TEST(test_live_camera_that_never_starts)
{
    g_auto(Cameras) cameras = cameras_new("", 1, true);
    cameras.harness[1] = gst_harness_new_with_element(cameras.rig->element, "sink_1", NULL);
    cameras_push(&cameras, 0, 1000);
    check_deadline(&cameras, 1040);
    cameras_check_batch(&cameras, 1000, "0@1000 -");
}
GST_END_TEST

GST_START_TEST(test_flush_lets_time_start_again)
{
    g_auto(Cameras) cameras = cameras_new("", 1, true);
    cameras_push(&cameras, 0, 4000);
    cameras_check_batch(&cameras, 4000, "0@4000");
    flush(cameras.harness[0]);
    cameras_push(&cameras, 0, 0);
    cameras_check_batch(&cameras, 0, "0@0");
}
GST_END_TEST

void add_batch_timing_tests(TCase *tests)
{
    tcase_add_test(tests, test_window);
    tcase_add_test(tests, test_window_without_a_rate_and_in_running_time);
    tcase_add_loop_test(tests, test_every_frame_comes_once, 0, G_N_ELEMENTS(rates));
    /* Not live, and live. */
    tcase_add_loop_test(tests, test_ended_camera, 0, 2);
    tcase_add_test(tests, test_gaps);
    tcase_add_test(tests, test_stalled_live_camera);
    tcase_add_test(tests, test_live_camera_that_never_starts);
    tcase_add_test(tests, test_flush_lets_time_start_again);
}
