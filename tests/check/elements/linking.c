/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Negotiation through other elements, and with links that are made late. */
#include "tests/check/elements/pipeline.h"
#include "tests/check/elements/subjects.h"

#define MODEL_CAPS \
    "other/tensors,format=static,num_tensors=1,dimensions=(string)3:32:20:1,types=uint8"
#define MODEL_SINK TEST_SINK " caps=\"" MODEL_CAPS "\""

static void check_model_is_fed(Pipeline *pipeline, const char *sink)
{
    g_autoptr(GstSample) sample = pipeline_pull(pipeline, sink);
    fail_unless(sample);
    check_fields(gst_caps_get_structure(gst_sample_get_caps(sample), 0),
                 "dimensions=3:32:20:1, types=uint8, layout=nhwc");
    assert_equals_uint64(gst_buffer_get_size(gst_sample_get_buffer(sample)), 3 * 32 * 20);
}

static const char *const ways_to_a_model[] = {
    "gpupreproc ! " MODEL_SINK,
    "queue ! gpupreproc ! queue ! identity ! " MODEL_SINK,
    "gpupreproc ! " MODEL_CAPS " ! " TEST_SINK,
    "gpupreproc ! tee name=t ! queue ! fakesink t. ! queue ! " MODEL_SINK,
    "tee name=t ! queue ! gpupreproc recipe=vit ! fakesink t. ! queue ! gpupreproc ! " MODEL_SINK,
    "videoscale ! gpupreproc ! " MODEL_SINK,
    "videoscale ! queue ! gpunormalize ! queue ! " MODEL_SINK,
    "videoscale ! gpunormalize video-direction=90r ! " MODEL_SINK,
    "gpuresize ! gpunormalize ! " MODEL_SINK,
    "gpuresize ! queue ! gpunormalize ! tee ! " MODEL_SINK,
    "gpubatch ! queue ! " MODEL_SINK,
};

GST_START_TEST(test_model_is_reached)
{
    g_autoptr(Pipeline) pipeline = pipeline_new(TEST_SOURCE " ! %s", 2, ways_to_a_model[__i__]);
    pipeline_play(pipeline);
    check_model_is_fed(pipeline, "sink");
    check_model_is_fed(pipeline, "sink");
    fail_if(pipeline_pull(pipeline, "sink"));
}
GST_END_TEST

GST_START_TEST(test_scaler_in_front_stays_idle)
{
    g_autoptr(Pipeline) pipeline =
        pipeline_new(TEST_SOURCE " ! videoscale ! gpupreproc ! " MODEL_SINK, 1);
    pipeline_play(pipeline);
    g_autoptr(GstSample) sample = pipeline_pull(pipeline, "sink");
    check_fields(slot_of(gst_sample_get_buffer(sample), 0), "frame-width=64, frame-height=48");
}
GST_END_TEST

/* As behind decodebin. */
GST_START_TEST(test_source_is_linked_late)
{
    g_autoptr(Pipeline) pipeline = pipeline_new("gpupreproc name=ours ! " MODEL_SINK);
    pipeline_play(pipeline);
    GstElement *source = gst_element_factory_make("videotestsrc", NULL);
    gst_bin_add(GST_BIN(pipeline), source);
    fail_unless(gst_element_link(source, pipeline_child(pipeline, "ours")));
    gst_element_sync_state_with_parent(source);
    check_model_is_fed(pipeline, "sink");
}
GST_END_TEST

GST_START_TEST(test_model_is_linked_late)
{
    g_autoptr(RefPicture) picture = noise("NV12", 64, 48);
    g_autoptr(Rig) rig = rig_new("gpupreproc", TENSOR_CAPS "dimensions=(string)32:20:3:1");
    g_autoptr(GstPad) src_pad = gst_element_get_static_pad(rig->element, "src");
    gst_pad_unlink(src_pad, rig->harness->sinkpad);
    rig_set_input(rig, picture, NULL);
    assert_equals_int(gst_harness_push(rig->harness, frame_new(picture)), GST_FLOW_NOT_LINKED);

    assert_equals_int(gst_pad_link(src_pad, rig->harness->sinkpad), GST_PAD_LINK_OK);
    g_autoptr(GstBuffer) tensor = rig_process(rig, frame_new(picture));
    check_plain_tensor(tensor, whole(picture), 32, 20);
}
GST_END_TEST

void add_linking_tests(TCase *tests)
{
    tcase_add_loop_test(tests, test_model_is_reached, 0, G_N_ELEMENTS(ways_to_a_model));
    tcase_add_test(tests, test_scaler_in_front_stays_idle);
    tcase_add_test(tests, test_source_is_linked_late);
    tcase_add_test(tests, test_model_is_linked_late);
}
