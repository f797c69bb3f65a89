/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What happens to a pipeline while it runs. */
#include "tests/check/elements/pipeline.h"
#include "tests/check/elements/subjects.h"

typedef struct Setter {
    GstElement *element;
    gint stop; /* atomic */
} Setter;

static void set_variant(GstElement *element, bool other)
{
    g_object_set(element, "width", other ? 20 : 12, "mean", other ? "0.5" : "0", "crop",
                 other ? "1,1,30,30" : NULL, "height", other ? 8 : 16, NULL);
}

static gpointer alternate_variants(gpointer data)
{
    Setter *setter = data;
    for (bool other = false; !g_atomic_int_get(&setter->stop); other = !other) {
        g_autoptr(GstStructure) stats = NULL;
        set_variant(setter->element, other);
        g_object_get(setter->element, "stats", &stats, NULL);
        g_thread_yield();
    }
    return NULL;
}

GST_START_TEST(test_properties_apply_whole)
{
    g_autoptr(RefPicture) picture = noise("NV12", 64, 48);
    g_autoptr(Rig) rig = rig_new("gpupreproc", NULL);
    set_variant(rig->element, false);
    g_autoptr(GstBuffer) one = rig_convert(rig, picture, NULL);
    set_variant(rig->element, true);
    g_autoptr(GstBuffer) other = rig_convert(rig, picture, NULL);

    /* Static, since a failed check does not stop the thread. */
    static Setter setter;
    setter = (Setter){rig->element};
    GThread *thread = g_thread_new("setter", alternate_variants, &setter);
    bool was_other = true;
    for (int n_changes = 0; n_changes < 40;) {
        g_autoptr(GstBuffer) tensor = rig_process(rig, frame_new(picture));
        const bool is_other = gst_buffer_get_size(tensor) == gst_buffer_get_size(other);
        check_same_bytes(tensor, is_other ? other : one);
        rig_check_caps(rig, is_other ? "dimensions=20:8:3:1" : "dimensions=12:16:3:1");
        n_changes += is_other != was_other;
        was_other = is_other;
        g_thread_yield();
    }
    g_atomic_int_set(&setter.stop, true);
    g_thread_join(thread);
}
GST_END_TEST

GST_START_TEST(test_caps_flap)
{
    g_autoptr(RefPicture) small = noise("NV12", 32, 18);
    g_autoptr(RefPicture) large = noise("BGRx", 50, 70);
    g_autoptr(Rig) following = rig_new("gpuresize ! gpunormalize dtype=uint8", NULL);
    g_autoptr(Rig) fixed = rig_new("gpupreproc width=16 height=16", NULL);
    const GppValues bytes = gpp_values_default(GPP_ORDER_RGB, GPP_TYPE_UINT8);
    for (int i = 0; i < 20; i++) {
        const RefPicture *picture = i % 2 ? large : small;
        g_autoptr(GstBuffer) tensor = rig_convert(following, picture, NULL);
        check_slot("following", tensor, 0, whole(picture),
                   ref_tensor(picture->width, picture->height, false, &bytes));
        rig_check_plain(fixed, whole(picture), NULL, 16, 16);
    }
    gst_event_unref(rig_take_event(fixed, GST_EVENT_CAPS));
    fail_if(rig_take_event(fixed, GST_EVENT_CAPS), "The model was sent the same caps again");
}
GST_END_TEST

GST_START_TEST(test_late_frames_are_dropped)
{
    g_autoptr(RefPicture) picture = noise("NV12", 64, 48);
    g_autoptr(Rig) rig = rig_new("gpupreproc qos=true regions=tiles batch-size=2", NULL);
    rig_set_input(rig, picture, NULL);
    gst_harness_push_upstream_event(
        rig->harness, gst_event_new_qos(GST_QOS_TYPE_UNDERFLOW, 2, FRAME_TIME / 4, FRAME_TIME));
    for (int number = 0; number < 3; number++)
        assert_equals_int(gst_harness_push(rig->harness, frame_new_numbered(picture, number)),
                          GST_FLOW_OK);

    assert_equals_uint64(stat_of(rig->element, "frames"), 1);
    for (int i = 0; i < 2; i++) {
        g_autoptr(GstBuffer) batch = gst_harness_pull(rig->harness);
        assert_equals_uint64(GST_BUFFER_PTS(batch), 2 * FRAME_TIME);
        assert_equals_int(GST_BUFFER_IS_DISCONT(batch), i == 0);
    }
}
GST_END_TEST

GST_START_TEST(test_gaps_pass)
{
    g_autoptr(RefPicture) picture = noise("NV12", 64, 48);
    g_autoptr(Rig) rig = rig_new("gpupreproc", NULL);
    rig_set_input(rig, picture, NULL);
    gst_harness_push_event(rig->harness, gst_event_new_gap(0, FRAME_TIME));
    g_autoptr(GstEvent) forwarded = rig_take_event(rig, GST_EVENT_GAP);
    fail_unless(forwarded);

    GstBuffer *empty = frame_new_numbered(picture, 1);
    gst_buffer_remove_all_memory(empty);
    GST_BUFFER_FLAG_SET(empty, GST_BUFFER_FLAG_GAP);
    assert_equals_int(gst_harness_push(rig->harness, empty), GST_FLOW_OK);
    g_autoptr(GstEvent) made = rig_take_event(rig, GST_EVENT_GAP);
    fail_unless(made);

    /* videorate flags the frames that it repeats. */
    GstBuffer *repeated = frame_new_numbered(picture, 2);
    GST_BUFFER_FLAG_SET(repeated, GST_BUFFER_FLAG_GAP);
    g_autoptr(GstBuffer) tensor = rig_process(rig, repeated);
    check_plain_tensor(tensor, whole(picture), 64, 48);
}
GST_END_TEST

GST_START_TEST(test_held_tensors_outlive_the_element)
{
    g_autoptr(GPtrArray) held = g_ptr_array_new_with_free_func((GDestroyNotify)gst_buffer_unref);
    Rig *rig = rig_new("gpupreproc width=16 height=16", NULL);
    for (int i = 0; i < 100; i++) {
        g_autoptr(RefPicture) picture = noise("NV12", 20 + i, 20);
        g_ptr_array_add(held, rig_convert(rig, picture, NULL));
    }
    rig_free(rig);

    for (int i = 0; i < 100; i++) {
        g_autoptr(RefPicture) picture = noise("NV12", 20 + i, 20);
        check_plain_tensor(held->pdata[i], whole(picture), 16, 16);
        check_fields(slot_of(held->pdata[i], 0), "frame-width=%d", 20 + i);
    }
}
GST_END_TEST

#define ENDLESS "videotestsrc ! video/x-raw,width=64,height=48,framerate=25/1"

static const struct {
    const char *description;
    guint buffers_per_frame;
} seekable[] = {
    {ENDLESS " ! gpuresize width=32 ! queue ! gpunormalize ! " TEST_SINK, 1},
    {ENDLESS " ! gpupreproc regions=tiles batch-size=1 ! " TEST_SINK, 4},
    {"gpubatch name=b width=8 height=8 ! " TEST_SINK " " ENDLESS " ! b. " ENDLESS " ! b.", 1},
};

static void seek_to_frames(Pipeline *pipeline, int start, int end)
{
    assert_equals_int(gst_element_get_state(pipeline, NULL, NULL, 60 * GST_SECOND),
                      GST_STATE_CHANGE_SUCCESS);
    fail_unless(gst_element_seek(pipeline, 1, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH,
                                 GST_SEEK_TYPE_SET, start * FRAME_TIME, GST_SEEK_TYPE_SET,
                                 end * FRAME_TIME - 1));
}

/* In mid-stream, after the end, and after a restart. */
GST_START_TEST(test_flushing_seeks)
{
    static const int starts[] = {50, 3, 1000, 0};
    const guint per_frame = seekable[__i__].buffers_per_frame;
    g_autoptr(Pipeline) pipeline = pipeline_new("%s", seekable[__i__].description);
    for (int round = 0; round < 8; round++) {
        const int start = starts[round % G_N_ELEMENTS(starts)];
        if (round % G_N_ELEMENTS(starts) == 0) {
            gst_element_set_state(pipeline, GST_STATE_READY);
            pipeline_play(pipeline);
        }
        seek_to_frames(pipeline, 7, 5000);
        seek_to_frames(pipeline, start, start + 3);
        g_autoptr(GPtrArray) pulled = pipeline_pull_all(pipeline);
        assert_equals_int(pulled->len, 3 * per_frame);
        for (guint i = 0; i < pulled->len; i++) {
            const GstClockTime time = (start + i / per_frame) * FRAME_TIME;
            assert_equals_uint64(GST_BUFFER_PTS(pulled->pdata[i]), time);
            check_fields(slot_of(pulled->pdata[i], 0), "pts=(guint64)%" G_GUINT64_FORMAT, time);
        }
    }
}
GST_END_TEST

void add_running_tests(TCase *tests)
{
    tcase_add_test(tests, test_properties_apply_whole);
    tcase_add_test(tests, test_caps_flap);
    tcase_add_test(tests, test_late_frames_are_dropped);
    tcase_add_test(tests, test_gaps_pass);
    tcase_add_test(tests, test_held_tensors_outlive_the_element);
    tcase_add_loop_test(tests, test_flushing_seeks, 0, G_N_ELEMENTS(seekable));
}
