/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* gpubatch: its pads, their slots and its caps. */
#include <gst/base/gstaggregator.h>

#include "tests/check/elements/cameras.h"
#include "tests/check/elements/pipeline.h"
#include "tests/check/elements/subjects.h"

GST_START_TEST(test_slots_follow_pad_numbers)
{
    static const int numbers[] = {10, 2, 0, 3, 1};
    g_auto(Cameras) cameras = cameras_new("", 0, false);
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        cameras_add(&cameras, numbers[i], numbers[i] == 3 ? "framerate=50/1" : NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        cameras_push(&cameras, numbers[i], 0);
    cameras_check_batch(&cameras, 0, "0@0 1@0 2@0 3@0 10@0");
    rig_check_caps(cameras.rig, "framerate=50/1, types=float32, layout=nchw");
    assert_equals_uint64(stat_of(cameras.rig->element, "frames"), 5);
}
GST_END_TEST

GST_START_TEST(test_slots_equal_single_frames)
{
    static const char *const sources[] = {"crop=3,5,21,17 color-range=full", "video-direction=90l",
                                          "color-matrix=bt2020"};
    g_auto(Cameras) cameras = cameras_new("recipe=clip dtype=float16 layout=nhwc", 0, false);
    for (int number = 0; number < 3; number++) {
        cameras_add(&cameras, number, "pixel-aspect-ratio=4/3");
        set_properties(cameras_pad(&cameras, number), "%s", sources[number]);
        gst_harness_push_event(cameras.harness[number], orientation_event("rotate-90"));
    }
    for (int number = 0; number < 3; number++)
        cameras_push(&cameras, number, 0);
    g_autoptr(GstBuffer) batch = gst_harness_pull(cameras.rig->harness);

    for (int number = 0; number < 3; number++) {
        g_autoptr(Rig) rig =
            rig_new("gpupreproc width=16 height=12 recipe=clip dtype=float16 layout=nhwc", NULL);
        set_properties(rig->element, "%s", sources[number]);
        rig_set_input(rig, cameras.picture[number], "pixel-aspect-ratio=4/3");
        gst_harness_push_event(rig->harness, orientation_event("rotate-90"));
        g_autoptr(GstBuffer) single = rig_process(rig, frame_new(cameras.picture[number]));
        check_slot_bytes(batch, number, single);
    }
}
GST_END_TEST

GST_START_TEST(test_pad_properties_in_a_launch_line)
{
    g_autoptr(Pipeline) pipeline =
        pipeline_new("gpubatch name=b width=8 height=8 sink_1::crop=2,4,6,8 ! " TEST_SINK
                     " " TEST_SOURCE " ! b.sink_0 " TEST_SOURCE " ! b.sink_1",
                     1, 1);
    pipeline_play(pipeline);
    g_autoptr(GPtrArray) batches = pipeline_pull_all(pipeline);
    assert_equals_int(batches->len, 1);
    check_fields(slot_of(batches->pdata[0], 0), "crop-x=0, crop-width=64");
    check_fields(slot_of(batches->pdata[0], 1), "crop-x=2, crop-width=6");
}
GST_END_TEST

GST_START_TEST(test_pads_come_and_go)
{
    g_auto(Cameras) cameras = cameras_new("", 1, false);
    cameras_push(&cameras, 0, 0);
    cameras_check_batch(&cameras, 0, "0@0");

    cameras_add(&cameras, 4, NULL);
    cameras_push(&cameras, 0, 40);
    cameras_push(&cameras, 4, 40);
    cameras_check_batch(&cameras, 40, "0@40 4@40");

    /* The batch is waiting for the pad that goes. */
    cameras_push(&cameras, 4, 80);
    cameras_remove(&cameras, 0);
    cameras_check_batch(&cameras, 80, "4@80");

    cameras_remove(&cameras, 4);
    cameras_add(&cameras, 1, NULL);
    cameras_push(&cameras, 1, 120);
    cameras_check_batch(&cameras, 120, "1@120");
}
GST_END_TEST

GST_START_TEST(test_batch_size_holds_the_caps)
{
    g_auto(Cameras) cameras = cameras_new("batch-size=3", 1, false);
    cameras_push(&cameras, 0, 0);
    cameras_check_batch(&cameras, 0, "0@0 - -");
    gst_event_unref(rig_take_event(cameras.rig, GST_EVENT_CAPS));

    cameras_add(&cameras, 7, __i__ ? "framerate=50/1" : "framerate=5/1");
    cameras_push(&cameras, 7, 40);
    cameras_push(&cameras, 0, 40);
    cameras_check_batch(&cameras, 40, "0@40 7@40 -");
    cameras_remove(&cameras, 0);
    cameras_push(&cameras, 7, 80);
    cameras_check_batch(&cameras, 80, "7@80 - -");
    fail_if(rig_take_event(cameras.rig, GST_EVENT_CAPS));
}
GST_END_TEST

GST_START_TEST(test_changes_while_playing)
{
    g_auto(Cameras) cameras = cameras_new("", 2, false);
    cameras_push(&cameras, 0, 0);
    cameras_push(&cameras, 1, 0);
    cameras_check_batch(&cameras, 0, "0@0 1@0");

    /* New caps wait behind the frame that came before them. */
    g_autoptr(RefPicture) later = noise("I420", 22, 50);
    g_autoptr(GstCaps) later_caps = frame_caps(later, NULL);
    cameras_push(&cameras, 0, 40);
    gst_harness_push_event(cameras.harness[0], gst_event_new_caps(later_caps));
    cameras_push(&cameras, 1, 40);
    cameras_check_batch(&cameras, 40, "0@40 1@40");

    ref_picture_free(cameras.picture[0]);
    cameras.picture[0] = g_steal_pointer(&later);
    gst_harness_set_sink_caps_str(cameras.rig->harness, TENSOR_CAPS "dimensions=16:12:3:3");
    cameras_push(&cameras, 0, 80);
    cameras_push(&cameras, 1, 80);
    cameras_check_batch(&cameras, 80, "0@80 1@80 -");
}
GST_END_TEST

GST_START_TEST(test_takes_a_batch_size_that_holds_all_pads)
{
    g_auto(Cameras) cameras = cameras_new("", 0, false);
    gst_harness_set_sink_caps_str(cameras.rig->harness,
                                  TENSOR_CAPS "dimensions=(string){16:12:3:1, 16:12:3:3}");
    for (int number = 0; number < 2; number++)
        cameras_add(&cameras, number, NULL);
    for (int number = 0; number < 2; number++)
        cameras_push(&cameras, number, 0);
    cameras_check_batch(&cameras, 0, "0@0 1@0 -");
}
GST_END_TEST

static void check_too_many_pads(Pipeline *pipeline)
{
    GstMessage *message;
    while ((message = gst_bus_timed_pop_filtered(GST_ELEMENT_BUS(pipeline), 20 * GST_SECOND,
                                                 GST_MESSAGE_ERROR)) &&
           GST_MESSAGE_SRC(message) != GST_OBJECT(pipeline_child(pipeline, "b")))
        gst_message_unref(message);
    check_words(message, "2 pads|batch-size=1");
    gst_message_unref(message);
}

GST_START_TEST(test_refusal_outlasts_a_seek)
{
    g_autoptr(Pipeline) pipeline =
        pipeline_new("gpubatch name=b width=8 height=8 ! fakesink " TEST_SOURCE
                     " ! b.sink_0 " TEST_SOURCE " ! b.sink_1",
                     -1, -1);
    pipeline_play(pipeline);
    gst_element_get_state(pipeline, NULL, NULL, 20 * GST_SECOND);
    set_properties(pipeline_child(pipeline, "b"), "batch-size=1");
    check_too_many_pads(pipeline);
    fail_unless(gst_element_seek_simple(pipeline, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH, 0));
    check_too_many_pads(pipeline);
    gst_bus_set_flushing(GST_ELEMENT_BUS(pipeline), TRUE);
}
GST_END_TEST

static const struct {
    const char *properties, *pad_properties, *fields, *words;
} errors[] = {
    {"batch-size=1", "crop=", NULL, "2 pads|batch-size=1"},
    {"width=0 height=0", "crop=", NULL, "size|width"},
    {"height=0", "crop=", NULL, "size|height"},
    {"", "crop=1,2", NULL, "sink_1::crop=1,2"},
};

GST_START_TEST(test_error)
{
    g_auto(Cameras) cameras = cameras_new(errors[__i__].properties, 1, false);
    cameras_add(&cameras, 1, errors[__i__].fields);
    set_properties(cameras_pad(&cameras, 1), "%s", errors[__i__].pad_properties);
    for (int number = 0; number < 2; number++)
        gst_harness_push(cameras.harness[number], frame_new(cameras.picture[number]));
    rig_check_error(cameras.rig, errors[__i__].words);
    gst_element_set_state(cameras.rig->element, GST_STATE_NULL);
    gst_bus_set_flushing(cameras.rig->bus, TRUE);
}
GST_END_TEST

static const struct {
    const char *pad_properties, *fields, *words;
    bool needs_live;
} troubles[] = {
    {"crop=500,0,8,8", NULL, "sink_1|crop=500,0,8,8"},
    {"crop=", "height=100", "sink_1|does not hold"},
    {"crop=", "width=20000", "sink_1|16384"},
    {"crop=", "interlace-mode=alternate", "sink_1", true},
    {"crop=", "format=nonsense", "sink_1", true},
};

GST_START_TEST(test_trouble_is_that_cameras)
{
    g_auto(Cameras) cameras = cameras_new("", 2, troubles[__i__].needs_live);
    GstHarness *troubled = cameras.harness[1];
    set_properties(cameras_pad(&cameras, 1), "%s", troubles[__i__].pad_properties);
    gst_harness_set_src_caps(troubled, frame_caps(cameras.picture[1], troubles[__i__].fields));
    for (int time = 0; time <= 40; time += 40) {
        cameras_push(&cameras, 0, time);
        cameras_push(&cameras, 1, time);
        if (!time) {
            cameras_check_news(&cameras, "1 lost");
            g_autoptr(GstMessage) warning =
                gst_bus_pop_filtered(cameras.rig->bus, GST_MESSAGE_WARNING);
            check_words(warning, troubles[__i__].words);
        }
        cameras_check_batch(&cameras, time, time ? "0@40 -" : "0@0 -");
    }

    set_properties(cameras_pad(&cameras, 1), "crop=");
    gst_harness_set_src_caps(troubled, frame_caps(cameras.picture[1], NULL));
    cameras_push(&cameras, 0, 80);
    cameras_push(&cameras, 1, 80);
    cameras_check_batch(&cameras, 80, "0@80 1@80");
    cameras_check_news(&cameras, "1 back");
    assert_equals_uint64(cameras_stat(&cameras, 0, "frames"), 3);
    assert_equals_uint64(cameras_stat(&cameras, 1, "frames"), 1);
}
GST_END_TEST

GST_START_TEST(test_stats_of_each_pad)
{
    g_auto(Cameras) cameras = cameras_new("", 2, false);
    cameras_push(&cameras, 1, 80);
    for (int time = 0; time < 80; time += 40) {
        cameras_push(&cameras, 0, time);
        gst_buffer_unref(gst_harness_pull(cameras.rig->harness));
    }
    cameras_push(&cameras, 0, 80);
    cameras_check_batch(&cameras, 80, "0@80 1@80");

    g_autoptr(GstStructure) all = NULL;
    g_autoptr(GstStructure) busy = NULL;
    g_autoptr(GstStructure) idle = NULL;
    g_object_get(cameras.rig->element, "stats", &all, NULL);
    g_object_get(cameras_pad(&cameras, 0), "stats", &busy, NULL);
    g_object_get(cameras_pad(&cameras, 1), "stats", &idle, NULL);
    check_fields(busy,
                 "frames=(guint64)3, dropped=(guint64)0, missed=(guint64)0, color-range=limited");
    check_fields(idle,
                 "frames=(guint64)1, dropped=(guint64)0, missed=(guint64)2, color-range=full");
    for (const char *const *route = (const char *[]){"input-route", "output-route", NULL}; *route;
         route++)
        assert_equals_string(gst_structure_get_string(busy, *route),
                             gst_structure_get_string(all, *route));
}
GST_END_TEST

static void push_with_regions(Cameras *cameras, int number, int milliseconds, int n_regions)
{
    GstBuffer *frame = frame_new(cameras->picture[number]);
    GST_BUFFER_PTS(frame) = milliseconds * GST_MSECOND;
    for (int i = 0; i < n_regions; i++)
        frame_add_region(frame, "car", 10 * number + i, (GppRect){2 * i, 4, 20, 14});
    assert_equals_int(gst_harness_push(cameras->harness[number], frame), GST_FLOW_OK);
}

GST_START_TEST(test_regions_of_all_cameras_fill_the_slots)
{
    static const int counts[] = {2, 0, 3}, ids[] = {0, 1, 20, 21, 22};
    g_auto(Cameras) cameras = cameras_new("regions=meta batch-size=3", 3, false);
    for (int number = 0; number < 3; number++)
        push_with_regions(&cameras, number, 0, 0);
    for (int number = 0; number < 3; number++)
        push_with_regions(&cameras, number, 40, counts[number]);

    for (int done = 0; done < 5; done += 3) {
        g_autoptr(GstBuffer) batch = gst_harness_pull(cameras.rig->harness);
        assert_equals_uint64(GST_BUFFER_PTS(batch), 40 * GST_MSECOND);
        assert_equals_int(meta_n_slots(meta_of(batch)), MIN(3, 5 - done));
        for (int slot = 0; slot < MIN(3, 5 - done); slot++) {
            const int id = ids[done + slot];
            check_fields(slot_of(batch, slot), "stream=%d, region-id=%d", id / 10, id);
            check_slot("a region", batch, slot,
                       part(cameras.picture[id / 10], (GppRect){2 * (id % 10), 4, 20, 14}),
                       plain_tensor(SLOT_WIDTH, SLOT_HEIGHT));
        }
    }
    g_autoptr(GstEvent) gap = rig_take_event(cameras.rig, GST_EVENT_GAP);
    fail_unless(gap);
}
GST_END_TEST

GST_START_TEST(test_each_camera_has_its_interval)
{
    static const char *const batches[] = {"0@0 1@0", NULL, "0@80 -", "- 1@120", "0@160 -"};
    g_auto(Cameras) cameras = cameras_new("", 2, false);
    set_properties(cameras_pad(&cameras, 0), "interval=2");
    set_properties(cameras_pad(&cameras, 1), "interval=3");
    for (size_t i = 0; i < G_N_ELEMENTS(batches); i++) {
        cameras_push(&cameras, 0, 40 * (int)i);
        cameras_push(&cameras, 1, 40 * (int)i);
        if (batches[i])
            cameras_check_batch(&cameras, 40 * (int)i, batches[i]);
    }
    rig_check_caps(cameras.rig, "framerate=25/2");
}
GST_END_TEST

/* The pictures are 40x30 and 46x28, so the first is the taller when they are as wide. */
GST_START_TEST(test_size_follows_all_cameras)
{
    g_auto(Cameras) cameras =
        cameras_new("width=64 height=64 fit=letterbox size-multiple=8", 2, false);
    cameras_push(&cameras, 0, 40);
    cameras_push(&cameras, 1, 0);
    gst_buffer_unref(gst_harness_pull(cameras.rig->harness));
    rig_check_caps(cameras.rig, "dimensions=64:48:3:2");

    cameras_remove(&cameras, 0);
    cameras_push(&cameras, 1, 40);
    gst_buffer_unref(gst_harness_pull(cameras.rig->harness));
    rig_check_caps(cameras.rig, "dimensions=64:40:3:1");
}
GST_END_TEST

GST_START_TEST(test_width_follows_the_regions)
{
    g_auto(Cameras) cameras = cameras_new("regions=meta batch-size=2 fit=height width=0", 2, false);
    g_autoptr(GstBuffer) wide = frame_new(cameras.picture[1]);
    GST_BUFFER_PTS(wide) = 0;
    frame_add_region(wide, "text", 1, (GppRect){0, 0, 40, 4});
    push_with_regions(&cameras, 0, 0, 1);
    assert_equals_int(gst_harness_push(cameras.harness[1], gst_buffer_ref(wide)), GST_FLOW_OK);
    gst_buffer_unref(gst_harness_pull(cameras.rig->harness));
    rig_check_caps(cameras.rig, "dimensions=120:12:3:2");
}
GST_END_TEST

static void note_samples(GstAggregator *batch, GstSegment *segment, guint64 pts, guint64 dts,
                         guint64 duration, GstStructure *info, GString *seen)
{
    g_string_append_printf(seen, "batch %d:", (int)GST_TIME_AS_MSECONDS(pts));
    for (const GList *pad = GST_ELEMENT(batch)->sinkpads; pad; pad = pad->next) {
        g_autoptr(GstSample) sample = gst_aggregator_peek_next_sample(batch, pad->data);
        g_string_append(seen, sample && gst_sample_get_caps(sample) ? " frame" : " none");
    }
}

static void note_consumed(GstPad *pad, GstBuffer *frame, GString *seen)
{
    g_string_append_printf(seen, ", consumed %d", (int)GST_TIME_AS_MSECONDS(GST_BUFFER_PTS(frame)));
}

GST_START_TEST(test_signals)
{
    g_autoptr(GString) seen = g_string_new(NULL);
    g_auto(Cameras) cameras = cameras_new("emit-signals=true", 2, false);
    set_properties(cameras_pad(&cameras, 1), "emit-signals=true");
    g_signal_connect(cameras.rig->element, "samples-selected", G_CALLBACK(note_samples), seen);
    g_signal_connect(cameras_pad(&cameras, 1), "buffer-consumed", G_CALLBACK(note_consumed), seen);
    cameras_push(&cameras, 0, 200);
    cameras_push(&cameras, 1, 80);
    cameras_check_batch(&cameras, 80, "- 1@80");
    assert_equals_string(seen->str, "batch 80: none frame, consumed 80");
}
GST_END_TEST

void add_batch_tests(TCase *tests)
{
    tcase_add_test(tests, test_slots_follow_pad_numbers);
    tcase_add_test(tests, test_slots_equal_single_frames);
    tcase_add_test(tests, test_pad_properties_in_a_launch_line);
    tcase_add_test(tests, test_pads_come_and_go);
    /* The pad that comes is slower than the one that goes, or faster. */
    tcase_add_loop_test(tests, test_batch_size_holds_the_caps, 0, 2);
    tcase_add_test(tests, test_changes_while_playing);
    tcase_add_test(tests, test_takes_a_batch_size_that_holds_all_pads);
    tcase_add_test(tests, test_refusal_outlasts_a_seek);
    tcase_add_loop_test(tests, test_error, 0, G_N_ELEMENTS(errors));
    tcase_add_loop_test(tests, test_trouble_is_that_cameras, 0, G_N_ELEMENTS(troubles));
    tcase_add_test(tests, test_stats_of_each_pad);
    tcase_add_test(tests, test_regions_of_all_cameras_fill_the_slots);
    tcase_add_test(tests, test_each_camera_has_its_interval);
    tcase_add_test(tests, test_size_follows_all_cameras);
    tcase_add_test(tests, test_width_follows_the_regions);
    tcase_add_test(tests, test_signals);
}
