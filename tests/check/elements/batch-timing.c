/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* gpubatch: which frames share a batch, at which rate, and how streams are sought and end. */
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

GST_START_TEST(test_flush_lets_time_start_again)
{
    g_auto(Cameras) cameras = cameras_new("", 1, __i__);
    cameras_push(&cameras, 0, 800);
    cameras_check_batch(&cameras, 800, "0@800");
    flush(cameras.harness[0]);
    cameras_push(&cameras, 0, 0);
    cameras_check_batch(&cameras, 0, "0@0");
}
GST_END_TEST

GST_START_TEST(test_start_time)
{
    g_auto(Cameras) cameras = cameras_new("start-time-selection=set start-time=80000000", 1, __i__);
    for (int time = 0; time <= 120; time += 40)
        cameras_push(&cameras, 0, time);
    cameras_check_batch(&cameras, 80, "0@80");
    cameras_check_batch(&cameras, 120, "0@120");
    assert_equals_uint64(cameras_stat(&cameras, 0, "dropped"), 2);
}
GST_END_TEST

/* Both frames have their batch's timestamp, and running time goes on without a break. `origin` is
 * the first batch's timestamp, and `step` that from one to the next. */
static void check_own_times(Pipeline *pipeline, int count, GstClockTime origin, gint64 step,
                            GstClockTime *running_time)
{
    for (int i = 0; i < count; i++) {
        g_autoptr(GstSample) sample = pipeline_pull(pipeline, "sink");
        fail_unless(sample, "Only %d of %d batches came", i, count);
        GstBuffer *batch = gst_sample_get_buffer(sample);
        const GstClockTime time = GST_BUFFER_PTS(batch);
        assert_equals_uint64(time, origin + i * step);
        assert_equals_int(meta_n_slots(meta_of(batch)), 2);
        for (int slot = 0; slot < 2; slot++)
            check_fields(slot_of(batch, slot), "pts=(guint64)%" G_GUINT64_FORMAT, time);

        const GstSegment *segment = gst_sample_get_segment(sample);
        const GstClockTime start = step < 0 ? time + GST_BUFFER_DURATION(batch) : time;
        assert_equals_uint64(gst_segment_to_running_time(segment, GST_FORMAT_TIME, start),
                             *running_time);
        *running_time += (GstClockTime)(FRAME_TIME / ABS(segment->rate));
    }
}

static Pipeline *start_two_sources(void)
{
    Pipeline *pipeline = pipeline_new("gpubatch name=b width=8 height=8 ! " TEST_SINK
                                      " " TEST_SOURCE " ! b.sink_0 " TEST_SOURCE " ! b.sink_1",
                                      -1, -1);
    gst_element_set_state(pipeline, GST_STATE_PAUSED);
    gst_element_get_state(pipeline, NULL, NULL, GST_CLOCK_TIME_NONE);
    return pipeline;
}

static void seek(Pipeline *pipeline, double rate, GstSeekFlags flags, int from, int to)
{
    fail_unless(gst_element_seek(pipeline, rate, GST_FORMAT_TIME, flags, GST_SEEK_TYPE_SET,
                                 from * FRAME_TIME, GST_SEEK_TYPE_SET, to * FRAME_TIME));
}

GST_START_TEST(test_playback_rates)
{
    static const double speeds[] = {2, 0.5, -1};
    const double rate = speeds[__i__];
    GstClockTime running_time = 0;
    g_autoptr(Pipeline) pipeline = start_two_sources();
    seek(pipeline, rate, GST_SEEK_FLAG_FLUSH, 10, 20);
    pipeline_play(pipeline);
    check_own_times(pipeline, 10, (rate < 0 ? 19 : 10) * FRAME_TIME,
                    rate < 0 ? -FRAME_TIME : FRAME_TIME, &running_time);
}
GST_END_TEST

GST_START_TEST(test_segment_loop)
{
    GstClockTime running_time = 0;
    g_autoptr(Pipeline) pipeline = start_two_sources();
    seek(pipeline, 1, GST_SEEK_FLAG_FLUSH | GST_SEEK_FLAG_SEGMENT, 5, 10);
    pipeline_play(pipeline);
    for (int lap = 0; lap < 3; lap++) {
        check_own_times(pipeline, 5, 5 * FRAME_TIME, FRAME_TIME, &running_time);
        gst_message_unref(gst_bus_timed_pop_filtered(GST_ELEMENT_BUS(pipeline), GST_CLOCK_TIME_NONE,
                                                     GST_MESSAGE_SEGMENT_DONE));
        seek(pipeline, 1, GST_SEEK_FLAG_SEGMENT, 5, 10);
    }
}
GST_END_TEST

/* As a demuxer does for a key-unit seek, this begins earlier than it was asked to. */
static GstPadProbeReturn snap_to_start(GstPad *pad, GstPadProbeInfo *info, gpointer unused)
{
    GstEvent *asked = GST_PAD_PROBE_INFO_EVENT(info);
    if (GST_EVENT_TYPE(asked) == GST_EVENT_SEEK) {
        info->data = gst_event_new_seek(1, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH, GST_SEEK_TYPE_SET,
                                        2 * FRAME_TIME, GST_SEEK_TYPE_SET, 12 * FRAME_TIME);
        gst_event_set_seqnum(info->data, gst_event_get_seqnum(asked));
        gst_event_unref(asked);
    }
    return GST_PAD_PROBE_OK;
}

GST_START_TEST(test_key_unit_seek)
{
    GstClockTime running_time = 0;
    g_autoptr(Pipeline) pipeline = start_two_sources();
    for (const GList *pad = pipeline_child(pipeline, "b")->sinkpads; pad; pad = pad->next)
        gst_pad_add_probe(GST_PAD_PEER(pad->data), GST_PAD_PROBE_TYPE_EVENT_UPSTREAM, snap_to_start,
                          NULL, NULL);
    seek(pipeline, 1, GST_SEEK_FLAG_FLUSH | GST_SEEK_FLAG_KEY_UNIT, 9, 12);
    pipeline_play(pipeline);
    check_own_times(pipeline, 10, 2 * FRAME_TIME, FRAME_TIME, &running_time);
}
GST_END_TEST

GST_START_TEST(test_shorter_segment_holds_nothing_up)
{
    g_auto(Cameras) cameras = cameras_new("", 2, false);
    gst_harness_push_event(cameras.harness[0], gst_event_new_segment_done(GST_FORMAT_TIME, 0));
    cameras_push(&cameras, 1, 0);
    cameras_check_batch(&cameras, 0, "- 1@0");
    fail_if(rig_take_event(cameras.rig, GST_EVENT_SEGMENT_DONE));
    gst_harness_push_event(cameras.harness[1], gst_event_new_segment_done(GST_FORMAT_TIME, 0));
    gst_event_unref(wait_for_event(cameras.rig, GST_EVENT_SEGMENT_DONE));

    cameras_push(&cameras, 1, 40);
    cameras_push(&cameras, 0, 40);
    cameras_check_batch(&cameras, 40, "0@40 1@40");
}
GST_END_TEST

/* One source is free to choose. The other is slower than the batches, as any pad may be. */
GST_START_TEST(test_rate_goes_upstream)
{
    g_autoptr(Pipeline) pipeline = pipeline_new(
        "gpubatch name=b width=8 height=8 ! other/tensors,framerate=10/1 ! " TEST_SINK
        " videotestsrc num-buffers=6 ! video/x-raw,width=16,height=16 ! b.sink_0"
        " videotestsrc num-buffers=3 ! video/x-raw,width=16,height=16,framerate=5/1 ! b.sink_1");
    pipeline_play(pipeline);
    g_autoptr(GPtrArray) batches = pipeline_pull_all(pipeline);
    assert_equals_int(batches->len, 6);
    assert_equals_uint64(GST_BUFFER_PTS(batches->pdata[5]), 500 * GST_MSECOND);
}
GST_END_TEST

GST_START_TEST(test_file_is_never_thinned_out)
{
    g_auto(Cameras) cameras = cameras_new("", 0, false);
    gst_harness_set_sink_caps_str(cameras.rig->harness, TENSOR_CAPS "framerate=10/1");
    cameras_add(&cameras, 0, NULL);
    cameras_push(&cameras, 0, 0);
    rig_check_error(cameras.rig, "framerate=25/1|framerate=10/1");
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
    tcase_add_loop_test(tests, test_flush_lets_time_start_again, 0, 2);
    tcase_add_loop_test(tests, test_start_time, 0, 2);
    tcase_add_loop_test(tests, test_playback_rates, 0, 3);
    tcase_add_test(tests, test_segment_loop);
    tcase_add_test(tests, test_key_unit_seek);
    tcase_add_test(tests, test_shorter_segment_holds_nothing_up);
    tcase_add_test(tests, test_rate_goes_upstream);
    tcase_add_test(tests, test_file_is_never_thinned_out);
}
