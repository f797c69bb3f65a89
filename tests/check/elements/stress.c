/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Many starts, many pipelines and large sizes. GPP_TEST_CYCLES sets the number of starts, and
 * GPP_TEST_LARGE=1 adds the largest buffer that there can be. */
#include "tests/check/elements/pipeline.h"
#include "tests/check/elements/subjects.h"

/* Has every element that has a back end. */
static Pipeline *new_full_pipeline(int n_frames)
{
    return pipeline_new(TEST_SOURCE " ! gpuresize width=40 ! tee name=t "
                                    "! queue ! gpubatch recipe=clip width=16 ! " TEST_SINK
                                    " t. ! queue ! gpunormalize ! fakesink"
                                    " t. ! queue ! gpupreproc regions=tiles ! fakesink",
                        n_frames);
}

GST_START_TEST(test_start_stop_cycles)
{
    const guint n_cycles = number_from_environment("GPP_TEST_CYCLES", testing_cpu() ? 1000 : 20);
    g_autoptr(Pipeline) pipeline = new_full_pipeline(-1);
    g_autoptr(GstBuffer) expected = NULL;
    for (guint cycle = 0; cycle < n_cycles; cycle++) {
        pipeline_play(pipeline);
        /* Every fourth is stopped wherever it happens to be. */
        if (cycle % 4 != 3) {
            g_autoptr(GstSample) sample = pipeline_pull(pipeline, "sink");
            GstBuffer *tensor = gst_sample_get_buffer(sample);
            expected = expected ? expected : gst_buffer_ref(tensor);
            check_slot_bytes(tensor, 0, expected);
        }
        check_no_complaint(GST_ELEMENT_BUS(pipeline));
        gst_element_set_state(pipeline, cycle % 2 ? GST_STATE_NULL : GST_STATE_READY);
        /* A source that is stopped while it negotiates may report that. */
        gst_bus_set_flushing(GST_ELEMENT_BUS(pipeline), TRUE);
        gst_bus_set_flushing(GST_ELEMENT_BUS(pipeline), FALSE);
    }
}
GST_END_TEST

typedef struct Negotiator {
    GstPad *pad;
    GstCaps *caps;
    gint n_answers, stop; /* atomic */
} Negotiator;

static bool answers_allocation_query(const Negotiator *negotiator)
{
    g_autoptr(GstQuery) query = gst_query_new_allocation(negotiator->caps, TRUE);
    return gst_pad_query(negotiator->pad, query);
}

static gpointer negotiate_for_ever(gpointer data)
{
    Negotiator *negotiator = data;
    for (guint n = 0; !g_atomic_int_get(&negotiator->stop); n++) {
        if (n % 4 == 0)
            gst_pad_send_event(negotiator->pad, gst_event_new_caps(negotiator->caps));
        g_atomic_int_add(&negotiator->n_answers, answers_allocation_query(negotiator));
        g_thread_yield();
    }
    return NULL;
}

/* In a pipeline, upstream stops later than the element does. */
GST_START_TEST(test_upstream_negotiates_through_stops)
{
    const guint n_cycles = number_from_environment("GPP_TEST_CYCLES", testing_cpu() ? 1000 : 20);
    g_autoptr(RefPicture) picture = noise("NV12", 64, 48);
    g_autoptr(GstCaps) caps = frame_caps(picture, NULL);
    g_autoptr(GstElement) element = gst_element_factory_make("gpupreproc", NULL);
    g_autoptr(GstPad) pad = gst_element_get_static_pad(element, "sink");
    use_test_backend(element);

    /* Static, since a failed check does not stop the thread. */
    static Negotiator negotiator;
    negotiator = (Negotiator){pad, caps};
    GThread *thread = g_thread_new("upstream", negotiate_for_ever, &negotiator);
    for (guint cycle = 0; cycle < n_cycles; cycle++) {
        const int n_answers = g_atomic_int_get(&negotiator.n_answers);
        assert_equals_int(gst_element_set_state(element, GST_STATE_PAUSED),
                          GST_STATE_CHANGE_SUCCESS);
        while (g_atomic_int_get(&negotiator.n_answers) < n_answers + 2)
            g_thread_yield();
        gst_element_set_state(element, GST_STATE_NULL);
    }
    g_atomic_int_set(&negotiator.stop, true);
    g_thread_join(thread);
    fail_if(answers_allocation_query(&negotiator));
}
GST_END_TEST

GST_START_TEST(test_sixteen_pipelines)
{
    enum {
        N_PIPELINES = 16,
        N_FRAMES = 10,
    };
    Pipeline *pipelines[N_PIPELINES];
    for (int p = 0; p < N_PIPELINES; p++)
        pipeline_play(pipelines[p] = new_full_pipeline(N_FRAMES));
    for (int frame = 0; frame < N_FRAMES; frame++) {
        g_autoptr(GstSample) expected = pipeline_pull(pipelines[0], "sink");
        for (int p = 1; p < N_PIPELINES; p++) {
            g_autoptr(GstSample) other = pipeline_pull(pipelines[p], "sink");
            check_same_bytes(gst_sample_get_buffer(other), gst_sample_get_buffer(expected));
        }
    }
    for (int p = 0; p < N_PIPELINES; p++)
        pipeline_free(pipelines[p]);
}
GST_END_TEST

GST_START_TEST(test_8k)
{
    g_autoptr(RefPicture) picture = noise("NV12", 7680, 4320);
    g_autoptr(GstBuffer) frame = frame_new(picture);
    g_autoptr(Rig) rig = rig_new("gpupreproc width=96 height=54", NULL);
    RefSlot slot = whole(picture);
    picture->color.matrix = GPP_MATRIX_BT709;
    rig_set_input(rig, picture, NULL);
    g_autoptr(GstBuffer) sampled = rig_process(rig, gst_buffer_ref(frame));
    check_plain_tensor(sampled, slot, 96, 54);

    set_properties(rig->element, "method=area");
    slot.scaling.method = GPP_METHOD_AREA;
    g_autoptr(GstBuffer) averaged = rig_process(rig, gst_buffer_ref(frame));
    check_plain_tensor(averaged, slot, 96, 54);
}
GST_END_TEST

GST_START_TEST(test_longest_sides)
{
    g_autoptr(RefPicture) wide = noise("YUY2", 16384, 2);
    g_autoptr(RefPicture) tall = noise("RGB", 1, 16384);
    g_autoptr(Rig) rig = rig_new("gpupreproc width=3 height=16384", NULL);
    rig_check_plain(rig, whole(wide), "colorimetry=bt601", 3, 16384);
    set_properties(rig->element, "width=16384 height=1");
    rig_check_plain(rig, whole(tall), NULL, 16384, 1);
}
GST_END_TEST

/* Tiles a 64x64 picture with 1024 slots, and checks every `step`th from the last. */
static void check_1024_tiles(int width, int height, int step)
{
    g_autoptr(RefPicture) picture = noise("NV12", 64, 64);
    g_autoptr(Rig) rig =
        rig_new("gpupreproc regions=tiles tile-columns=32 tile-rows=32 channel-order=gray", NULL);
    set_properties(rig->element, "width=%d height=%d", width, height);
    g_autoptr(GstBuffer) batch = rig_convert(rig, picture, NULL);
    const GppValues gray = gpp_values_default(GPP_ORDER_GRAY, GPP_TYPE_FLOAT32);
    assert_equals_int(meta_n_slots(meta_of(batch)), 1024);
    for (int i = 1023; i >= 0; i -= step)
        check_slot("tile", batch, i, part(picture, (GppRect){i % 32 * 2, i / 32 * 2, 2, 2}),
                   ref_tensor(width, height, false, &gray));
}

GST_START_TEST(test_1024_slots)
{
    check_1024_tiles(9, 7, 1);
}
GST_END_TEST

GST_START_TEST(test_buffer_of_2_gib)
{
    check_1024_tiles(1024, 512, 341);
}
GST_END_TEST

void add_stress_tests(TCase *tests)
{
    tcase_add_test(tests, test_start_stop_cycles);
    tcase_add_test(tests, test_upstream_negotiates_through_stops);
    tcase_add_test(tests, test_sixteen_pipelines);
    tcase_add_test(tests, test_8k);
    tcase_add_test(tests, test_longest_sides);
    tcase_add_test(tests, test_1024_slots);
    if (number_from_environment("GPP_TEST_LARGE", 0))
        tcase_add_test(tests, test_buffer_of_2_gib);
}
