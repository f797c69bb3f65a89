/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* gpubatch: its pads, their slots and its caps. */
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

    cameras_add(&cameras, 7, NULL);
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
    {"", "crop=500,0,8,8", NULL, "sink_1|crop=500,0,8,8"},
    {"", "crop=", "height=100", "does not hold"},
    {"", "crop=", "width=20000", "16384"},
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

void add_batch_tests(TCase *tests)
{
    tcase_add_test(tests, test_slots_follow_pad_numbers);
    tcase_add_test(tests, test_slots_equal_single_frames);
    tcase_add_test(tests, test_pad_properties_in_a_launch_line);
    tcase_add_test(tests, test_pads_come_and_go);
    tcase_add_test(tests, test_batch_size_holds_the_caps);
    tcase_add_test(tests, test_changes_while_playing);
    tcase_add_test(tests, test_takes_a_batch_size_that_holds_all_pads);
    tcase_add_test(tests, test_refusal_outlasts_a_seek);
    tcase_add_loop_test(tests, test_error, 0, G_N_ELEMENTS(errors));
}
