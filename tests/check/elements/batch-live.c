/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* gpubatch with live cameras, on a test clock. */
#include "tests/check/elements/cameras.h"
#include "tests/check/elements/subjects.h"

/* A model downstream, which takes as long over each batch as the test likes. */
typedef struct Model {
    GAsyncQueue *begun, *finished;
} Model;

static GstPadProbeReturn run_model(GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
    Model *model = data;
    g_async_queue_push(model->begun, model);
    g_async_queue_pop(model->finished);
    return GST_PAD_PROBE_OK;
}

static void model_start(Model *model, Cameras *cameras)
{
    *model = (Model){g_async_queue_new(), g_async_queue_new()};
    gst_pad_add_probe(cameras->rig->harness->sinkpad, GST_PAD_PROBE_TYPE_BUFFER, run_model, model,
                      NULL);
}

static void model_clear(Model *model)
{
    g_async_queue_unref(model->begun);
    g_async_queue_unref(model->finished);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Model, model_clear)

static void model_wait_for_batch(Model *model)
{
    fail_unless(g_async_queue_timeout_pop(model->begun, 60 * G_TIME_SPAN_SECOND));
}

static void model_finish(Model *model)
{
    g_async_queue_push(model->finished, model);
}

/* Returns when gpubatch's thread is between two batches, and has seen all that came before. The
 * pad must have no frame waiting. */
static void settle(Cameras *cameras, int number)
{
    g_autoptr(GstQuery) query = gst_query_new_drain();
    gst_pad_peer_query(cameras->harness[number]->srcpad, query);
}

static void check_deadline(Cameras *cameras, int absent, int milliseconds)
{
    cameras_set_clock(cameras, milliseconds - 1);
    settle(cameras, absent);
    fail_if(gst_harness_buffers_in_queue(cameras->rig->harness), "The batch did not wait");
    cameras_set_clock(cameras, milliseconds);
}

static void push_now(Cameras *cameras, int number, int milliseconds)
{
    cameras_set_clock(cameras, milliseconds);
    cameras_push(cameras, number, milliseconds);
}

GST_START_TEST(test_stalled_camera)
{
    g_auto(Cameras) cameras = cameras_new("latency=10000000", 2, true);
    cameras_push(&cameras, 0, 0);
    cameras_push(&cameras, 1, 0);
    cameras_check_batch(&cameras, 0, "0@0 1@0");
    assert_equals_uint64(gst_harness_query_latency(cameras.rig->harness), 50 * GST_MSECOND);

    settle(&cameras, 1);
    cameras_push(&cameras, 0, 40);
    check_deadline(&cameras, 1, 90);
    cameras_check_batch(&cameras, 40, "0@40 -");
    settle(&cameras, 1);
    cameras_push(&cameras, 0, 80);
    check_deadline(&cameras, 1, 130);
    cameras_check_batch(&cameras, 80, "0@80 -");

    cameras_push(&cameras, 1, 40);
    cameras_check_news(&cameras, "1 late");
    cameras_push(&cameras, 1, 120);
    cameras_push(&cameras, 0, 120);
    cameras_check_batch(&cameras, 120, "0@120 1@120");
    cameras_check_news(&cameras, "1 back");
    assert_equals_uint64(stat_of(cameras.rig->element, "dropped"), 1);
    assert_equals_uint64(stat_of(cameras.rig->element, "frames"), 6);
    assert_equals_uint64(cameras_stat(&cameras, 1, "dropped"), 1);
    assert_equals_uint64(cameras_stat(&cameras, 1, "missed"), 2);
}
GST_END_TEST

static GstPadProbeReturn refuse(GstPad *pad, GstPadProbeInfo *info, gpointer unused)
{
    return GST_PAD_PROBE_DROP;
}

/* Like a decoder that has had no data, this one cannot tell its latency either. */
GST_START_TEST(test_camera_that_never_starts)
{
    g_auto(Cameras) cameras = cameras_new("", 1, true);
    cameras.harness[1] = gst_harness_new_with_element(cameras.rig->element, "sink_1", NULL);
    gst_pad_add_probe(cameras.harness[1]->srcpad, GST_PAD_PROBE_TYPE_QUERY_UPSTREAM, refuse, NULL,
                      NULL);
    cameras_push(&cameras, 0, 1000);
    check_deadline(&cameras, 1, 1040);
    cameras_check_batch(&cameras, 1000, "0@1000 -");
}
GST_END_TEST

/* No batch is needed for the news, and a camera that is known to be silent delays none. */
GST_START_TEST(test_silence)
{
    g_auto(Cameras) cameras = cameras_new("", 2, true);
    cameras_push(&cameras, 0, 0);
    cameras_push(&cameras, 1, 0);
    cameras_check_batch(&cameras, 0, "0@0 1@0");
    settle(&cameras, 1);
    cameras_set_clock(&cameras, 540);
    cameras_check_news(&cameras, "0 late");
    cameras_check_news(&cameras, "1 late");
    cameras_set_clock(&cameras, 2040);
    cameras_check_news(&cameras, "0 lost");
    cameras_check_news(&cameras, "1 lost");

    push_now(&cameras, 0, 3000);
    cameras_check_batch(&cameras, 3000, "0@3000 -");
    cameras_check_news(&cameras, "0 back");
}
GST_END_TEST

/* The model takes 120 ms, and the cameras 40 and 120 ms for a frame. */
GST_START_TEST(test_slow_model)
{
    const bool leaky = __i__;
    g_auto(Model) model;
    g_auto(Cameras) cameras = cameras_new(leaky ? "" : "leaky=false", 2, true);
    model_start(&model, &cameras);
    cameras_push(&cameras, 0, 0);
    cameras_push(&cameras, 1, 0);
    for (int start = 0; start < 360; start += 120) {
        model_wait_for_batch(&model);
        for (int time = start + 40; time <= start + 120; time += 40)
            push_now(&cameras, 0, time);
        cameras_push(&cameras, 1, start + 120);
        model_finish(&model);
    }
    for (int i = 0; i < 10; i++)
        model_finish(&model);

    for (int time = 0; time <= 360; time += leaky ? 120 : 40) {
        g_autofree char *slots =
            time % 120 ? g_strdup_printf("0@%d -", time) : g_strdup_printf("0@%d 1@%d", time, time);
        cameras_check_batch(&cameras, time, slots);
    }
    assert_equals_uint64(cameras_stat(&cameras, 0, "dropped"), leaky ? 6 : 0);
    assert_equals_uint64(cameras_stat(&cameras, 1, "dropped"), 0);
}
GST_END_TEST

typedef struct Flood {
    Cameras *cameras;
    GstClockTime time, step;
    gint n_taken;
} Flood;

static gpointer flood_pad(gpointer data)
{
    Flood *flood = data;
    for (GstFlowReturn flow = GST_FLOW_OK; flow == GST_FLOW_OK && flood->n_taken < 1000;) {
        GstBuffer *frame = frame_new(flood->cameras->picture[0]);
        GST_BUFFER_PTS(frame) = flood->time += flood->step;
        flow = gst_harness_push(flood->cameras->harness[0], frame);
        g_atomic_int_add(&flood->n_taken, flow == GST_FLOW_OK);
    }
    return NULL;
}

/* Timestamps advance, are frozen, or are missing. */
GST_START_TEST(test_stopped_consumer_holds_the_camera_back)
{
    g_auto(Model) model;
    g_auto(Cameras) cameras = cameras_new("latency=50000000", 1, true);
    Flood flood = {&cameras, __i__ == 2 ? GST_CLOCK_TIME_NONE : 0, __i__ ? 0 : FRAME_TIME};
    model_start(&model, &cameras);
    cameras_push(&cameras, 0, 0);
    model_wait_for_batch(&model);
    cameras_set_clock(&cameras, 5000);

    GThread *thread = g_thread_new("flood", flood_pad, &flood);
    while (g_atomic_int_get(&flood.n_taken) < 24)
        g_usleep(1000);
    g_usleep(20000);
    gst_pad_set_active(cameras_pad(&cameras, 0), FALSE);
    g_thread_join(thread);
    assert_equals_int(flood.n_taken, 24);
    model_finish(&model);
    cameras_check_batch(&cameras, 0, "0@0");
}
GST_END_TEST

GST_START_TEST(test_cameras_without_timestamps)
{
    g_auto(Cameras) cameras = cameras_new("", 0, true);
    for (int number = 0; number < 2; number++)
        cameras_add(&cameras, number, "framerate=0/1");
    for (int time = 0; time < 100; time += 10) {
        cameras_set_clock(&cameras, time);
        cameras_push_at(&cameras, 0, GST_CLOCK_TIME_NONE);
        cameras_push_at(&cameras, 1, GST_CLOCK_TIME_NONE);
        cameras_check_batch(&cameras, time, "0@ 1@");
        settle(&cameras, 1);
    }
    cameras_set_clock(&cameras, 100);
    cameras_push_at(&cameras, 0, GST_CLOCK_TIME_NONE);
    check_deadline(&cameras, 1, 134);
    cameras_check_batch(&cameras, 100, "0@ -");
}
GST_END_TEST

GST_START_TEST(test_frame_far_ahead)
{
    g_auto(Cameras) cameras = cameras_new("", 2, true);
    cameras_push(&cameras, 0, 0);
    cameras_push(&cameras, 1, 7200000);
    cameras_check_batch(&cameras, 0, "0@0 1@7200000");
    settle(&cameras, 1);
    push_now(&cameras, 0, 40);
    push_now(&cameras, 1, 40);
    cameras_check_batch(&cameras, 40, "0@40 1@40");
}
GST_END_TEST

GST_START_TEST(test_clock_that_steps_back)
{
    g_auto(Cameras) cameras = cameras_new("", 1, true);
    push_now(&cameras, 0, 5000);
    cameras_check_batch(&cameras, 5000, "0@5000");
    settle(&cameras, 0);
    for (int time = 40; time <= 560; time += 40) {
        cameras_set_clock(&cameras, 5000 + time);
        cameras_push(&cameras, 0, time);
    }
    cameras_check_batch(&cameras, 5560, "0@560");
    assert_equals_uint64(cameras_stat(&cameras, 0, "dropped"), 13);
}
GST_END_TEST

GST_START_TEST(test_unknown_rate_counts_as_thirty)
{
    g_auto(Cameras) cameras = cameras_new("", 0, true);
    cameras_add(&cameras, 0, "framerate=5/1");
    cameras_add(&cameras, 1, "framerate=0/1");
    cameras_push(&cameras, 0, 0);
    cameras_push(&cameras, 1, 0);
    cameras_check_batch(&cameras, 0, "0@0 1@0");
    rig_check_caps(cameras.rig, "framerate=30/1");

    /* All of these wait for the slow camera, and none is refused or dropped. */
    for (int time = 16; time < 200; time += 16)
        cameras_push(&cameras, 1, time);
    cameras_push(&cameras, 0, 240);
    for (int time = 16; time < 200; time += 16) {
        g_autofree char *slots = g_strdup_printf("- 1@%d", time);
        cameras_check_batch(&cameras, time, slots);
    }
}
GST_END_TEST

GST_START_TEST(test_pace_joins_cameras_that_are_out_of_phase)
{
    g_auto(Cameras) cameras = cameras_new("", 0, true);
    gst_harness_set_sink_caps_str(cameras.rig->harness, TENSOR_CAPS "framerate=10/1");
    for (int number = 0; number < 3; number++)
        cameras_add(&cameras, number, "framerate=0/1");
    for (int start = 0; start < 300; start += 100) {
        for (int number = 0; number < 3; number++)
            push_now(&cameras, number, start + 40 * number);
        g_autofree char *slots = g_strdup_printf("0@%d 1@%d 2@%d", start, start + 40, start + 80);
        cameras_check_batch(&cameras, start, slots);
        settle(&cameras, 0);
    }
    rig_check_caps(cameras.rig, "framerate=10/1");
}
GST_END_TEST

GST_START_TEST(test_pace_thins_out_a_fast_camera)
{
    g_auto(Cameras) cameras = cameras_new("", 0, true);
    gst_harness_set_sink_caps_str(cameras.rig->harness, TENSOR_CAPS "framerate=5/1");
    cameras_add(&cameras, 0, NULL);
    for (int time = 0; time <= 400; time += 40) {
        push_now(&cameras, 0, time);
        g_autofree char *slots = g_strdup_printf("0@%d", time);
        if (time % 200 == 0)
            cameras_check_batch(&cameras, time, slots);
    }
    assert_equals_uint64(cameras_stat(&cameras, 0, "dropped"), 8);
}
GST_END_TEST

void add_batch_live_tests(TCase *tests)
{
    tcase_add_test(tests, test_stalled_camera);
    tcase_add_test(tests, test_camera_that_never_starts);
    tcase_add_test(tests, test_silence);
    tcase_add_loop_test(tests, test_slow_model, 0, 2);
    tcase_add_loop_test(tests, test_stopped_consumer_holds_the_camera_back, 0, 3);
    tcase_add_test(tests, test_cameras_without_timestamps);
    tcase_add_test(tests, test_frame_far_ahead);
    tcase_add_test(tests, test_clock_that_steps_back);
    tcase_add_test(tests, test_unknown_rate_counts_as_thirty);
    tcase_add_test(tests, test_pace_joins_cameras_that_are_out_of_phase);
    tcase_add_test(tests, test_pace_thins_out_a_fast_camera);
}
