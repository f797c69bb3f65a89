/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* gpuresize: its formats, passthrough, downstream's pools and the metas that it carries. */
#include "tests/check/elements/rig.h"
#include "tests/check/elements/subjects.h"

static void check_opaque(GstBuffer *video)
{
    GstMapInfo map;
    guint8 all = 255;
    fail_unless(gst_buffer_map(video, &map, GST_MAP_READ));
    for (gsize i = 3; i < map.size; i += 4)
        all &= map.data[i];
    gst_buffer_unmap(video, &map);
    assert_equals_int(all, 255);
}

GST_START_TEST(test_format_is_kept)
{
    static const char *const formats[] = {"RGB",  "BGR",  "RGBA", "BGRA",
                                          "RGBx", "BGRx", "RGBP", "GRAY8"};
    g_autoptr(Rig) rig = rig_new("gpuresize width=21 height=21 fit=letterbox", NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        g_autoptr(RefPicture) picture = noise(formats[i], 50, 30);
        g_autoptr(GstBuffer) video = rig_convert(rig, picture, NULL);
        g_autofree char *field = g_strconcat("format=", formats[i], NULL);
        RefSlot slot = whole(picture);
        slot.scaling.fit = GPP_FIT_LETTERBOX;
        rig_check_caps(rig, field);
        rig_check_video(rig, video, slot);
        if (strpbrk(formats[i], "x") || g_str_has_suffix(formats[i], "A"))
            check_opaque(video);
    }
}
GST_END_TEST

/* Checks the pixels either way. */
static bool passes_through(Rig *rig, GstBuffer *taken, RefSlot slot)
{
    g_autoptr(GstBuffer) frame = taken;
    g_autoptr(GstBuffer) video = rig_process(rig, gst_buffer_ref(frame));
    rig_check_video(rig, video, slot);
    assert_equals_int(meta_n_slots(meta_of(video)), 1);
    fail_if(gst_buffer_get_custom_meta(frame, "GstGpuPreprocMeta"), "A shared buffer was changed");
    return gst_buffer_peek_memory(video, 0) == gst_buffer_peek_memory(frame, 0);
}

GST_START_TEST(test_passthrough)
{
    g_autoptr(RefPicture) picture = noise("RGB", 30, 30);
    g_autoptr(Rig) rig = rig_new("gpuresize width=30 height=30 method=lanczos", NULL);
    RefSlot slot = whole(picture);
    rig_set_input(rig, picture, NULL);
    fail_unless(passes_through(rig, frame_new(picture), slot));
    /* Downstream did not offer to read a GstVideoMeta. */
    fail_if(passes_through(rig, frame_new_stored(picture, (FrameStorage){.row_padding = 9}), slot));

    set_properties(rig->element, "video-direction=180");
    slot.orientation = GPP_ORIENTATION_180;
    fail_if(passes_through(rig, frame_new(picture), slot));
    set_properties(rig->element, "video-direction=identity method=bilinear crop=0,0,29,30");
    fail_if(passes_through(rig, frame_new(picture), part(picture, (GppRect){0, 0, 29, 30})));
    set_properties(rig->element, "crop=");
    fail_unless(passes_through(rig, frame_new(picture), whole(picture)));
}
GST_END_TEST

GST_START_TEST(test_passthrough_with_strides)
{
    g_autoptr(RefPicture) picture = noise("BGR", 30, 20);
    g_autoptr(Rig) rig = rig_new("gpuresize", NULL);
    gst_harness_add_propose_allocation_meta(rig->harness, GST_VIDEO_META_API_TYPE, NULL);
    rig_set_input(rig, picture, NULL);
    fail_unless(
        passes_through(rig, frame_new_stored(picture, (FrameStorage){4, 9}), whole(picture)));
}
GST_END_TEST

GST_START_TEST(test_alpha_does_not_pass)
{
    g_autoptr(RefPicture) picture = noise("RGBA", 30, 20);
    g_autoptr(Rig) rig = rig_new("gpuresize", NULL);
    g_autoptr(GstBuffer) video = rig_convert(rig, picture, NULL);
    check_opaque(video);
}
GST_END_TEST

static GstPadProbeReturn offer_padded_pool(GstPad *pad, GstPadProbeInfo *info, gpointer pool)
{
    GstQuery *query = GST_PAD_PROBE_INFO_QUERY(info);
    if (GST_QUERY_TYPE(query) != GST_QUERY_ALLOCATION)
        return GST_PAD_PROBE_OK;
    GstCaps *caps;
    gst_query_parse_allocation(query, &caps, NULL);
    GstStructure *config = gst_buffer_pool_get_config(pool);
    gst_buffer_pool_config_set_params(config, caps, 1 << 16, 0, 0);
    gst_buffer_pool_config_add_option(config, GST_BUFFER_POOL_OPTION_VIDEO_META);
    gst_buffer_pool_config_add_option(config, GST_BUFFER_POOL_OPTION_VIDEO_ALIGNMENT);
    gst_buffer_pool_config_set_video_alignment(config, &(GstVideoAlignment){2, 2, 3, 5});
    gst_buffer_pool_set_config(pool, config);
    gst_query_add_allocation_pool(query, pool, 1 << 16, 0, 0);
    gst_query_add_allocation_meta(query, GST_VIDEO_META_API_TYPE, NULL);
    return GST_PAD_PROBE_HANDLED;
}

GST_START_TEST(test_downstream_pool)
{
    g_autoptr(RefPicture) picture = noise("NV12", 64, 48);
    g_autoptr(GstBufferPool) pool = gst_video_buffer_pool_new();
    g_autoptr(Rig) rig = rig_new("gpuresize width=30", NULL);
    gst_pad_add_probe(rig->harness->sinkpad, GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM, offer_padded_pool,
                      pool, NULL);
    g_autoptr(GstBuffer) video = rig_convert(rig, picture, NULL);
    rig_check_video(rig, video, whole(picture));
    if (testing_cpu())
        assert_equals_pointer(video->pool, pool);
}
GST_END_TEST

/* What becomes of 8,4,16,12 and of 48,24,16,8 in a frame of 64x32. */
static const struct {
    const char *properties, *expected;
} moves[] = {
    {"width=32 height=8", "near 1 4,1,8,3; far 2 24,6,8,2"},
    {"width=32 height=32 fit=letterbox", "near 1 4,10,8,6; far 2 24,20,8,4"},
    {"width=32 height=32 fit=crop", "near 1 0,4,8,12"},
    {"crop=40,20,16,12", "far 2 8,4,8,8"},
    {"width=1 height=1", "near 1 0,0,1,1; far 2 0,0,1,1"},
    {"video-direction=identity", "near 1 8,4,16,12; far 2 48,24,16,8"},
    {"video-direction=90r", "near 1 16,8,12,16; far 2 0,48,8,16"},
    {"video-direction=180", "near 1 40,16,16,12; far 2 0,0,16,8"},
    {"video-direction=90l", "near 1 4,40,12,16; far 2 24,0,8,16"},
    {"video-direction=horiz", "near 1 40,4,16,12; far 2 0,24,16,8"},
    {"video-direction=vert", "near 1 8,16,16,12; far 2 48,0,16,8"},
    {"video-direction=ul-lr", "near 1 4,8,12,16; far 2 24,48,8,16"},
    {"video-direction=ur-ll", "near 1 16,40,12,16; far 2 0,0,8,16"},
};

GST_START_TEST(test_regions_are_carried)
{
    g_autoptr(RefPicture) picture = noise("NV12", 64, 32);
    g_autoptr(Rig) rig = rig_new("gpuresize", NULL);
    rig_set_input(rig, picture, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(moves); i++) {
        set_properties(rig->element, "width=0 height=0 fit=stretch crop= %s", moves[i].properties);
        GstBuffer *frame = frame_new(picture);
        frame_add_region(frame, "near", 1, (GppRect){8, 4, 16, 12});
        frame_add_region(frame, "far", 2, (GppRect){48, 24, 16, 8});
        g_autoptr(GstBuffer) video = rig_process(rig, frame);
        check_regions(video, moves[i].expected);
    }
}
GST_END_TEST

GST_START_TEST(test_region_keeps_its_parameters)
{
    g_autoptr(RefPicture) picture = noise("NV12", 64, 32);
    g_autoptr(Rig) rig = rig_new("gpuresize width=32", NULL);
    GstBuffer *frame = frame_new(picture);
    GstVideoRegionOfInterestMeta *region = frame_add_region(frame, "a", 5, (GppRect){2, 2, 8, 8});
    region->parent_id = 3;
    gst_video_region_of_interest_meta_add_param(region,
                                                gst_structure_new_from_string("found, score=7"));
    rig_set_input(rig, picture, NULL);
    g_autoptr(GstBuffer) video = rig_process(rig, frame);
    region = gst_buffer_get_video_region_of_interest_meta_id(video, 5);
    assert_equals_int(region->parent_id, 3);
    check_fields(gst_video_region_of_interest_meta_get_param(region, "found"), "score=7");
}
GST_END_TEST

void add_resize_tests(TCase *tests)
{
    tcase_add_test(tests, test_format_is_kept);
    tcase_add_test(tests, test_passthrough);
    tcase_add_test(tests, test_passthrough_with_strides);
    tcase_add_test(tests, test_alpha_does_not_pass);
    tcase_add_test(tests, test_downstream_pool);
    tcase_add_test(tests, test_regions_are_carried);
    tcase_add_test(tests, test_region_keeps_its_parameters);
}
