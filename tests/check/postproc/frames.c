/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Every frame comes back once, in order, as it went in, and with its own results. */
#include "tests/check/postproc/stage.h"

static const char *const links[] = {"!", "! queue !", "! queue max-size-buffers=1 !"};
#define N_LINKS ((int)G_N_ELEMENTS(links))

static void add_some_regions(GstBuffer *frame, int number)
{
    for (int i = 0; i < number % 4; i++)
        frame_add_region(frame, "thing", i, (GppRect){16 * i, 0, 16, 16});
}

static const struct {
    const char *properties, *detections;
} gatherings[] = {
    {"", "111111111111111111111111"},
    {"keep-frames=true", "111"},
    {"interval=3", "1001001001"},
    {"regions=meta batch-size=2", "012301230"},
    {"regions=tiles batch-size=3", "4444"},
    {"batch-frames=true batch-size=4", "1111111111"},
    {"batch-frames=true batch-size=3 interval=2", "10101010101"},
    {"batch-frames=true batch-size=4 regions=meta", "01230123012301"},
    {"batch-frames=true batch-size=5 regions=tiles tile-rows=1 tile-columns=3", "333333"},
    {"batch-frames=true batch-size=12", "11111111111111111111111111111"},
    {"clip-length=3", "00100100"},
    {"clip-length=4 clip-step=2", "000101010"},
    {"clip-length=2 clip-step=3 interval=2", "001000001000"},
};

GST_START_TEST(test_every_frame_comes_back)
{
    const char *link = links[__i__ % N_LINKS], *detections = gatherings[__i__ / N_LINKS].detections;
    g_autoptr(Pipeline) pipeline =
        stage_new(CAMERA " ! " PRE " %s %s echomodel %s " POST " ! " SINK("sink"), "src",
                  (int)strlen(detections), gatherings[__i__ / N_LINKS].properties, link, link);
    stage_prepare_frames(pipeline, "src", add_some_regions);
    pipeline_play(pipeline);
    check_frames(pipeline, "sink", detections);
}
GST_END_TEST

GST_START_TEST(test_gpunormalize_gives_its_own_frames_back)
{
    g_autoptr(Pipeline) pipeline = stage_new(
        CAMERA " ! gpuresize width=16 height=16 ! gpunormalize dtype=uint8 channel-order=gray ! "
               "echomodel ! " POST " ! " SINK("sink"),
        "src", 1);
    pipeline_play(pipeline);
    g_autoptr(GstSample) sample = pipeline_pull(pipeline, "sink");
    check_fields(gst_caps_get_structure(gst_sample_get_caps(sample), 0), "width=16, height=16");
    check_regions(gst_sample_get_buffer(sample), "0 0 4,4,8,4");
}
GST_END_TEST

static void add_one_early_region(GstBuffer *frame, int number)
{
    if (number == 0)
        frame_add_region(frame, "thing", 0, (GppRect){0, 0, 16, 16});
}

GST_START_TEST(test_a_batch_that_never_fills_holds_few_frames)
{
    g_autoptr(Pipeline) pipeline = stage_new(
        CAMERA " ! " PRE " regions=meta batch-frames=true batch-size=4 ! echomodel ! " POST
               " ! " SINK("sink"),
        "src", -1);
    stage_prepare_frames(pipeline, "src", add_one_early_region);
    gst_element_set_state(pipeline, GST_STATE_PAUSED);
    g_autoptr(GstSample) earliest = gst_app_sink_try_pull_preroll(
        GST_APP_SINK(pipeline_child(pipeline, "sink")), 60 * GST_SECOND);
    fail_unless(earliest);
    assert_equals_int(check_frame(gst_sample_get_buffer(earliest), 0), 1);
    assert_equals_int(stage_count_sent(pipeline, "src"), 4);
}
GST_END_TEST

static GstPadProbeReturn write_down(GstPad *pad, GstPadProbeInfo *info, gpointer log)
{
    if (info->type & GST_PAD_PROBE_TYPE_BUFFER) {
        g_autofree char *regions = describe_regions(info->data);
        g_string_append_printf(log, "frame(%s) ", regions);
    } else {
        g_string_append_printf(log, "%s ", GST_EVENT_TYPE_NAME(info->data));
    }
    return GST_PAD_PROBE_OK;
}

static void push_grey(GstHarness *harness, int width, int height, int number)
{
    g_autofree char *caps = g_strdup_printf(
        "video/x-raw,format=GRAY8,width=%d,height=%d,framerate=25/1", width, height);
    g_autoptr(GstCaps) wanted = gst_caps_from_string(caps);
    g_autoptr(GstCaps) current = gst_pad_get_current_caps(harness->srcpad);
    if (!current)
        gst_harness_set_src_caps_str(harness, caps);
    else if (!gst_caps_is_equal(wanted, current))
        gst_harness_push_event(harness, gst_event_new_caps(wanted));
    GstBuffer *frame = gst_buffer_new_allocate(NULL, (gsize)width * height, NULL);
    gst_buffer_memset(frame, 0, number, (gsize)width * height);
    GST_BUFFER_PTS(frame) = number * FRAME_TIME;
    assert_equals_int(gst_harness_push(harness, frame), GST_FLOW_OK);
}

/* The frames of one batch have different sizes, and events between them. */
GST_START_TEST(test_events_keep_their_place)
{
    g_autofree char *chain =
        g_strdup_printf(PRE " batch-frames=true batch-size=8 %s echomodel ! " POST, links[__i__]);
    GstHarness *harness = gst_harness_new_parse(chain);
    g_autoptr(GString) log = g_string_new(NULL);
    gst_pad_add_probe(harness->sinkpad, GST_PAD_PROBE_TYPE_DATA_DOWNSTREAM, write_down, log, NULL);
    GstEvent *tags =
        gst_event_new_tag(gst_tag_list_new(GST_TAG_IMAGE_ORIENTATION, "rotate-180", NULL));

    push_grey(harness, 64, 48, 1);
    gst_harness_push_event(harness, gst_event_ref(tags));
    push_grey(harness, 32, 32, 2);
    gst_harness_push_event(harness, gst_event_new_gap(3 * FRAME_TIME, FRAME_TIME));
    gst_harness_push_event(harness, gst_event_new_custom(GST_EVENT_CUSTOM_DOWNSTREAM,
                                                         gst_structure_new_empty("mine")));
    push_grey(harness, 32, 32, 4);
    gst_harness_push_event(harness, gst_event_new_eos());
    for (GstEventType type = 0; type != GST_EVENT_EOS;) {
        g_autoptr(GstEvent) event = gst_harness_pull_event(harness);
        type = GST_EVENT_TYPE(event);
        if (type == GST_EVENT_TAG)
            fail_unless(event == tags, "The orientation tag was changed");
    }
    fail_unless(g_str_has_suffix(log->str, "caps segment frame(1 0 16,12,32,12) tag caps "
                                           "frame(2 0 8,16,16,8) gap custom-downstream "
                                           "frame(4 0 8,16,16,8) eos "),
                "%s", log->str);
    gst_event_unref(tags);
    gst_harness_teardown(harness);
}
GST_END_TEST

GST_START_TEST(test_caps_queries_pass_through)
{
    g_autoptr(Pipeline) pipeline =
        pipeline_new("videotestsrc num-buffers=1 ! " PRE " %s echomodel ! " POST
                     " ! video/x-raw,format=YUY2,width=40,height=30,framerate=5/1 ! " SINK("sink"),
                     links[__i__]);
    pipeline_play(pipeline);
    g_autoptr(GstSample) sample = pipeline_pull(pipeline, "sink");
    assert_equals_uint64(gst_buffer_get_size(gst_sample_get_buffer(sample)), 40 * 30 * 2);
}
GST_END_TEST

static GstPadProbeReturn answer_allocation(GstPad *pad, GstPadProbeInfo *info, gpointer unused)
{
    if (GST_QUERY_TYPE(info->data) != GST_QUERY_ALLOCATION)
        return GST_PAD_PROBE_OK;
    fail_unless(gst_pad_has_current_caps(pad), "The query overtook the caps");
    g_autoptr(GstBufferPool) pool = gst_video_buffer_pool_new();
    gst_object_set_name(GST_OBJECT(pool), "downstream");
    gst_query_add_allocation_pool(info->data, pool, 64 * 48, 3, 0);
    gst_query_add_allocation_meta(info->data, GST_VIDEO_META_API_TYPE, NULL);
    gst_query_add_allocation_meta(info->data, GST_VIDEO_AFFINE_TRANSFORMATION_META_API_TYPE, NULL);
    return GST_PAD_PROBE_HANDLED;
}

static const struct {
    const char *before_model;
    guint least_buffers;
} allocations[] = {{"", 3 + 1}, {"! queue", 3 + 1 + 8}, {"batch-frames=true batch-size=4", 3 + 4}};

GST_START_TEST(test_allocation_suits_both_sides)
{
    g_autofree char *chain =
        g_strdup_printf(PRE " %s ! echomodel ! " POST, allocations[__i__].before_model);
    GstHarness *harness = gst_harness_new_parse(chain);
    gst_pad_add_probe(harness->sinkpad, GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM, answer_allocation,
                      NULL, NULL);
    gst_harness_set_src_caps_str(harness, "video/x-raw,format=GRAY8,width=64,height=48");
    g_autoptr(GstCaps) caps = gst_pad_get_current_caps(harness->srcpad);
    g_autoptr(GstQuery) query = gst_query_new_allocation(caps, TRUE);
    fail_unless(gst_pad_peer_query(harness->srcpad, query));

    assert_equals_int(gst_query_get_n_allocation_metas(query), 1);
    fail_unless(gst_query_find_allocation_meta(query, GST_VIDEO_META_API_TYPE, NULL));
    bool has_their_pool = false;
    for (guint i = 0; i < gst_query_get_n_allocation_pools(query); i++) {
        g_autoptr(GstBufferPool) pool = NULL;
        guint least;
        gst_query_parse_nth_allocation_pool(query, i, &pool, NULL, &least, NULL);
        assert_equals_int(least, allocations[__i__].least_buffers);
        has_their_pool |= pool && g_str_equal(GST_OBJECT_NAME(pool), "downstream");
    }
    fail_unless(has_their_pool);
    gst_harness_teardown(harness);
}
GST_END_TEST

static const struct {
    const char *properties;
    int n_frames;
} waits[] = {{"clip-length=4", 0}, {"batch-frames=true batch-size=4", 3}};

GST_START_TEST(test_latency_counts_only_what_frames_wait_for)
{
    g_autofree char *chain =
        g_strdup_printf(PRE " %s ! echomodel ! " POST, waits[__i__].properties);
    GstHarness *harness = gst_harness_new_parse(chain);
    push_grey(harness, 64, 48, 0);
    assert_equals_uint64(gst_harness_query_latency(harness), waits[__i__].n_frames * FRAME_TIME);
    gst_harness_teardown(harness);
}
GST_END_TEST

void add_frame_tests(TCase *tests)
{
    tcase_add_loop_test(tests, test_every_frame_comes_back, 0, N_LINKS * G_N_ELEMENTS(gatherings));
    tcase_add_test(tests, test_gpunormalize_gives_its_own_frames_back);
    tcase_add_test(tests, test_a_batch_that_never_fills_holds_few_frames);
    tcase_add_loop_test(tests, test_events_keep_their_place, 0, N_LINKS);
    tcase_add_loop_test(tests, test_caps_queries_pass_through, 0, N_LINKS);
    tcase_add_loop_test(tests, test_allocation_suits_both_sides, 0, G_N_ELEMENTS(allocations));
    tcase_add_loop_test(tests, test_latency_counts_only_what_frames_wait_for, 0,
                        G_N_ELEMENTS(waits));
}
