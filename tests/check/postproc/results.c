/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What gpupostproc puts on frames and on the bus, and what it refuses. */
#include "config.h"
#include "lib/gpupreproc.h"
#include "tests/check/postproc/stage.h"

#ifdef HAVE_ANALYTICS
#include <gst/analytics/analytics.h>
#endif

#define STAGE(pre, answer, post) \
    "gpupreproc " FOR_MODEL " " pre " ! echomodel answer=" answer " ! gpupostproc " post
#define DETECT(pre) STAGE(pre, "box", "decoder=yolo post-messages=true")
#define CLASSIFY(pre) STAGE(pre, "class", "decoder=classify post-messages=true")

typedef GstVideoRegionOfInterestMeta Roi;

/* Frame 1 after `stages`. `messages`, unless it is NULL, gets that frame's results. */
static GstBuffer *run(const char *stages, void (*prepare)(GstBuffer *, int), GPtrArray **messages)
{
    g_autoptr(Pipeline) pipeline = stage_new(CAMERA " ! %s ! " SINK("sink"), "src", 2, stages);
    if (prepare)
        stage_prepare_frames(pipeline, "src", prepare);
    pipeline_play(pipeline);
    g_autoptr(GPtrArray) frames = pipeline_pull_all(pipeline);
    assert_equals_int(frames->len, 2);
    if (messages)
        *messages = g_ptr_array_new_with_free_func((GDestroyNotify)gst_structure_free);
    for (GstMessage *message; messages && (message = gst_bus_pop_filtered(GST_ELEMENT_BUS(pipeline),
                                                                          GST_MESSAGE_ELEMENT));
         gst_message_unref(message)) {
        const GstStructure *fields = gst_message_get_structure(message);
        guint64 pts;
        if (gst_structure_has_name(fields, "gpupreproc-result") &&
            gst_structure_get_uint64(fields, "pts", &pts) && pts == FRAME_TIME)
            g_ptr_array_add(*messages, gst_structure_copy(fields));
    }
    return gst_buffer_ref(frames->pdata[1]);
}

static Roi *nth_roi(GstBuffer *frame, int nth)
{
    gpointer state = NULL;
    GstMeta *meta;
    do
        meta = gst_buffer_iterate_meta_filtered(frame, &state,
                                                GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE);
    while (meta && nth--);
    fail_unless(meta);
    return (Roi *)meta;
}

static const GstStructure *param_of(GstBuffer *frame, int nth, const char *name)
{
    const GstStructure *param =
        gst_video_region_of_interest_meta_get_param(nth_roi(frame, nth), name);
    fail_unless(param, "Region %d has no %s", nth, name);
    return param;
}

static void check_numbers(const GstStructure *param, const char *field, const char *expected)
{
    g_autoptr(GString) text = g_string_new(NULL);
    const GValue *array = gst_structure_get_value(param, field);
    for (guint i = 0; i < gst_value_array_get_size(array); i++) {
        char number[G_ASCII_DTOSTR_BUF_SIZE];
        g_ascii_formatd(number, sizeof number, "%.4g",
                        g_value_get_double(gst_value_array_get_value(array, i)));
        g_string_append_printf(text, "%s%s", i ? " " : "", number);
    }
    assert_equals_string(text->str, expected);
}

GST_START_TEST(test_a_detection_and_its_message)
{
    g_autoptr(GPtrArray) messages = NULL;
    g_autoptr(GstBuffer) frame = run(DETECT("crop=3,1,18,30"), NULL, &messages);
    check_regions(frame, "1 0 8,9,9,7");
    assert_equals_int(nth_roi(frame, 0)->parent_id, -1);
    check_fields(param_of(frame, 0, "detection"), "confidence=(double)0.75, label_id=(int)1");
    assert_equals_int(messages->len, 1);
    check_fields(messages->pdata[0],
                 "stream=0, region-id=0, label=(string)1, label-id=1, score=0.75, "
                 "x=7.5, y=8.5, width=9.0, height=7.5");
}
GST_END_TEST

static const struct {
    const char *stage, *regions;
} placements[] = {
    {DETECT("video-direction=90r"), "1 0 16,12,16,24"},
    {DETECT("video-direction=horiz crop=0,0,32,48"), "1 0 8,12,16,12"},
    /* The picture is rows 6 to 9 of the slot, and then rows 0 to 3, above the box. */
    {DETECT("fit=letterbox crop=0,8,64,16"), "0 0 16,8,32,8"},
    {DETECT("fit=letterbox crop=0,8,64,16 anchor=top-left"), ""},
    {DETECT("") " threshold=0.75", ""},
    /* The slot's top is on the right; and its left half is outside the frame. */
    {DETECT("region-list=rotated:32,24,32,16,90"), "1 0 32,16,4,16"},
    {DETECT("region-edge=pad region-list=-16,0,32,32"), "1 0 0,8,8,8"},
    {DETECT("regions=tiles") " max-results=2", "1 0 8,6,16,6; 1 1 40,6,16,6"},
    {DETECT("region-list=0,0,32,32;1,0,32,32"), "1 0 8,8,16,8"},
    {DETECT("region-list=0,0,32,32;1,0,32,32") " iou=0.95", "1 0 8,8,16,8; 1 1 9,8,16,8"},
};

GST_START_TEST(test_boxes_are_in_frame_coordinates)
{
    g_autoptr(GstBuffer) frame = run(placements[__i__].stage, NULL, NULL);
    check_regions(frame, placements[__i__].regions);
}
GST_END_TEST

GST_START_TEST(test_landmarks_and_quads)
{
    g_autoptr(GstBuffer) pose = run(STAGE("", "pose", "decoder=yolo-pose"), NULL, NULL);
    check_numbers(param_of(pose, 0, "landmarks"), "points", "16 12 32 18");
    check_numbers(param_of(pose, 0, "landmarks"), "confidences", "1 0.25");

    g_autoptr(GstBuffer) oriented = run(STAGE("", "obb", "decoder=yolo-obb"), NULL, NULL);
    check_regions(oriented, "1 0 24,12,16,24");
    check_numbers(param_of(oriented, 0, "quad"), "points", "40 12 40 36 24 36 24 12");

    /* The second stage cuts that quad, so its box lies in it on its side. */
    g_autoptr(GstBuffer) nested =
        run(STAGE("", "obb", "decoder=yolo-obb") " ! " DETECT("regions=meta"), NULL, NULL);
    check_regions(nested, "1 0 24,12,16,24; 1 1 32,18,4,12");

    g_autoptr(GstBuffer) resized =
        run(STAGE("", "pose", "decoder=yolo-pose") " ! gpuresize crop=8,0,32,48 width=16 height=12",
            NULL, NULL);
    check_numbers(param_of(resized, 0, "landmarks"), "points", "3.75 2.625 11.75 4.125");
}
GST_END_TEST

/* Many elements leave all ids 0. The second region is brighter, so it gets another class. */
static void add_two_regions(GstBuffer *frame, int number)
{
    frame_add_region(frame, "ignored", 0, (GppRect){0, 0, 8, 8});
    frame_add_region(frame, "car", 0, (GppRect){0, 0, 32, 16});
    frame_add_region(frame, "car", 0, (GppRect){32, 32, 32, 16});
    gst_buffer_memset(frame, (gsize)64 * 24, 50, (gsize)64 * 24);
}

GST_START_TEST(test_a_class_goes_on_its_own_region)
{
    g_autoptr(GPtrArray) messages = NULL;
    g_autoptr(GstBuffer) frame = run(CLASSIFY("region-label=car"), add_two_regions, &messages);
    check_regions(frame, "ignored 0 0,0,8,8; car 0 0,0,32,16; car 0 32,32,32,16");
    fail_if(nth_roi(frame, 0)->params);
    check_fields(param_of(frame, 1, "classification"),
                 "label=(string)1, label_id=1, confidence=0.75");
    check_fields(param_of(frame, 2, "classification"), "label=(string)50");
    check_fields(messages->pdata[1], "label-id=50, x=32.0, y=32.0, width=32.0, height=16.0");
}
GST_END_TEST

GST_START_TEST(test_classifiers_share_a_region_of_the_whole_frame)
{
    g_autoptr(GPtrArray) messages = NULL;
    g_autoptr(GstBuffer) frame = run(CLASSIFY("") " ! " CLASSIFY("fit=crop"), NULL, &messages);
    check_regions(frame, "1 0 0,0,64,48");
    assert_equals_int(g_list_length(nth_roi(frame, 0)->params), 2);
    check_fields(messages->pdata[1], "x=0.0, y=0.0, width=64.0, height=48.0");
}
GST_END_TEST

GST_START_TEST(test_later_stages_build_on_earlier_ones)
{
    g_autoptr(GPtrArray) messages = NULL;
    g_autoptr(GstBuffer) frame = run(DETECT("regions=tiles tile-rows=1") " ! " DETECT(
                                         "regions=meta") " ! " CLASSIFY("regions=meta"),
                                     NULL, &messages);
    check_regions(frame, "1 0 8,12,16,12; 1 1 40,12,16,12; 1 2 12,15,8,3; 1 3 44,15,8,3");
    assert_equals_int(nth_roi(frame, 2)->parent_id, 0);
    assert_equals_int(nth_roi(frame, 3)->parent_id, 1);
    assert_equals_int(messages->len, 2 + 2 + 4);
    for (int i = 0; i < 4; i++) {
        assert_equals_int(g_list_length(nth_roi(frame, i)->params), 2);
        check_fields(messages->pdata[4 + i], "region-id=%d", i);
    }
#ifdef HAVE_ANALYTICS
    GstAnalyticsRelationMeta *meta = gst_buffer_get_analytics_relation_meta(frame);
    GstAnalyticsODMtd child;
    GppRect box;
    float confidence;
    assert_equals_int(gst_analytics_relation_get_length(meta), 4 + 4);
    fail_unless(gst_analytics_relation_meta_get_od_mtd(meta, 3, &child));
    gst_analytics_od_mtd_get_location(&child, &box.x, &box.y, &box.width, &box.height, &confidence);
    fail_unless(box.x == 44 && box.y == 15 && box.width == 8 && box.height == 3 &&
                confidence == 0.75f);
    assert_equals_int(gst_analytics_relation_meta_get_relation(meta, 1, 3),
                      GST_ANALYTICS_REL_TYPE_CONTAIN);
    assert_equals_int(gst_analytics_relation_meta_get_relation(meta, 3, 7),
                      GST_ANALYTICS_REL_TYPE_RELATE_TO);
#endif
}
GST_END_TEST

static void add_region_then_crop(GstBuffer *frame, int number)
{
    frame_add_region(frame, "car", 5, (GppRect){16, 16, 32, 16});
    GstVideoCropMeta *crop = gst_buffer_add_video_crop_meta(frame);
    crop->x = crop->y = 8;
    crop->width = 48;
    crop->height = 32;
}

/* `keep-frames` shares the frame, so its metas are copied, and must keep their order. */
GST_START_TEST(test_results_are_in_the_visible_frame)
{
    g_autoptr(GPtrArray) messages = NULL;
    g_autoptr(GstBuffer) frame =
        run(DETECT("regions=meta keep-frames=true") " ! tee ! " CLASSIFY("regions=meta"),
            add_region_then_crop, &messages);
    check_regions(frame, "car 5 16,16,32,16; 1 0 16,12,16,4");
    assert_equals_int(nth_roi(frame, 1)->parent_id, 5);
    check_fields(messages->pdata[1], "region-id=5, x=8.0, y=8.0");
    check_fields(messages->pdata[2], "region-id=0, x=16.0, y=12.0");
}
GST_END_TEST

GST_START_TEST(test_raw_outputs_come_with_their_slots)
{
    g_autoptr(GstBuffer) frame =
        run(STAGE("region-label=car batch-size=3 keep-frames=true", "box", "decoder=raw"),
            add_two_regions, NULL);
    assert_equals_int(gst_gpu_preproc_buffer_get_n_outputs(frame), 2);
    fail_if(gst_gpu_preproc_buffer_get_output(frame, 2));
    g_autoptr(GstBuffer) copy = gst_buffer_copy(frame);
    g_autoptr(GstGpuPreprocOutput) output = gst_gpu_preproc_buffer_get_output(copy, 1);
    guint rank;
    const gint64 *shape = gst_gpu_preproc_output_get_shape(output, &rank);
    fail_unless(rank == 2 && shape[0] == 1 && shape[1] == 6);
    assert_equals_string(gst_gpu_preproc_output_get_name(output), "0");
    assert_equals_string(gst_gpu_preproc_output_get_dtype(output), "float32");
    assert_equals_uint64(gst_gpu_preproc_output_get_size(output), 24);
    const float *numbers = gst_gpu_preproc_output_get_host_pointer(output);
    fail_unless(numbers[5] == 50);

    g_autoptr(GstGpuPreprocSlot) slot = gst_gpu_preproc_output_get_slot(output);
    double corner[] = {numbers[0], numbers[1]};
    gst_gpu_preproc_slot_points_to_frame(slot, corner, 1);
    fail_unless(corner[0] == 40 && corner[1] == 36);
#if defined(HAVE_ANALYTICS) && GST_CHECK_VERSION(1, 26, 0)
    GstTensorMeta *meta = gst_buffer_get_tensor_meta(copy);
    assert_equals_int(meta->num_tensors, 2);
    const GstTensor *tensor = meta->tensors[1];
    fail_unless(tensor->num_dims == 3 && tensor->dims[0] == 1 && tensor->dims[2] == 6);
    assert_equals_int(tensor->data_type, GST_TENSOR_DATA_TYPE_FLOAT32);
    fail_if(gst_buffer_memcmp(tensor->data, 0, numbers, 24));
#endif
}
GST_END_TEST

GST_START_TEST(test_labels_are_text)
{
    char *folder = make_folder();
    write_file(folder, "labels.txt",
               "\xef\xbb\xbfzero\r\n100%s <b>caf\xc3\xa9, \"x\" & y \r\n\r\n");
    g_autofree char *stage = g_strdup_printf("%s labels=%s/labels.txt", DETECT(""), folder);
    g_autoptr(GstBuffer) frame = run(stage, NULL, NULL);
    check_regions(frame, "100%s <b>caf\xc3\xa9, \"x\" & y 0 16,12,32,12");

    check_stage_fails(stage_new(CAMERA " ! %s ! fakesink", "src", 3, stage),
                      "class 2|only 2 names|labels");
    check_stage_fails(
        stage_new(CAMERA " ! " CLASSIFY("") " labels=%s/labels.txt ! fakesink", "src", 1, folder),
        "labels.txt|2 names|256 classes");
    remove_folder(folder);
}
GST_END_TEST

static const struct {
    const char *stages, *words;
} refusals[] = {
    {DETECT("") " labels=/no/such/labels.txt", "labels=/no/such/labels.txt"},
    {DETECT("") " threshold=25", "threshold=25|0 to 1"},
    {DETECT("") " iou=-0.5", "iou=-0.5|0 to 1"},
    {DETECT("") " max-results=0", "max-results=0"},
    {STAGE("", "box", ""), "decoder=auto|[1,1,6]|decoder=yolo|decoder=raw"},
    {STAGE("", "class", "decoder=detr"), "decoder=detr|256|logits"},
    {STAGE("", "short", "decoder=yolo"), "20 bytes|caps"},
};

GST_START_TEST(test_refusals)
{
    check_stage_fails(stage_new(CAMERA " ! %s ! fakesink", "src", 30, refusals[__i__].stages),
                      refusals[__i__].words);
}
GST_END_TEST

static void strip_metas(GstBuffer *tensor, int number)
{
    gpointer state = NULL;
    for (GstMeta *meta; (meta = gst_buffer_iterate_meta(tensor, &state)); state = NULL)
        gst_buffer_remove_meta(tensor, meta);
}

GST_START_TEST(test_tensors_need_their_source)
{
    check_stage_fails(stage_new("fakesrc num-buffers=1 ! other/tensors,format=static,types=float32,"
                                "dimensions=(string)6:1 ! gpupostproc ! fakesink"),
                      "no frames|gpupreproc");
    check_stage_fails(stage_new("funnel name=f ! echomodel ! " POST " ! fakesink " CAMERA " ! " PRE
                                " ! f. " CAMERA " ! "
                                "gpupreproc " FOR_MODEL " ! f.",
                                "a", 3, "b", 3),
                      "one element|gpubatch");
    Pipeline *pipeline =
        stage_new(CAMERA " ! " PRE " ! echomodel name=model ! " POST " ! fakesink", "src", 1);
    stage_prepare_frames(pipeline, "model", strip_metas);
    check_stage_fails(pipeline, "GstGpuPreprocMeta|keep");
}
GST_END_TEST

void add_result_tests(TCase *tests)
{
    tcase_add_test(tests, test_a_detection_and_its_message);
    tcase_add_loop_test(tests, test_boxes_are_in_frame_coordinates, 0, G_N_ELEMENTS(placements));
    tcase_add_test(tests, test_landmarks_and_quads);
    tcase_add_test(tests, test_a_class_goes_on_its_own_region);
    tcase_add_test(tests, test_classifiers_share_a_region_of_the_whole_frame);
    tcase_add_test(tests, test_later_stages_build_on_earlier_ones);
    tcase_add_test(tests, test_results_are_in_the_visible_frame);
    tcase_add_test(tests, test_raw_outputs_come_with_their_slots);
    tcase_add_test(tests, test_labels_are_text);
    tcase_add_loop_test(tests, test_refusals, 0, G_N_ELEMENTS(refusals));
    tcase_add_test(tests, test_tensors_need_their_source);
}
