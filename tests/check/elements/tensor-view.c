/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* gputensorview. */
#include "tests/check/elements/rig.h"
#include "tests/check/elements/subjects.h"

GST_START_TEST(test_normalization_is_undone)
{
    static const char *const encodings[] = {
        "mean=0.485,0.456,0.406 std=0.229,0.224,0.225",
        "layout=nhwc channel-order=bgr scale=1 mean=104,117,124 std=1",
        "dtype=float16 scale=1,2,-3 mean=0.5 std=8",
        "dtype=uint8 layout=nchw scale=1/255 mean=0 std=1",
        "dtype=int8",
        "dtype=int8 scale=1 mean=100 std=1,2,4 quant-scale=1,0.5,0.25 zero-point=-28",
    };
    g_autoptr(RefPicture) picture = noise("RGB", 31, 17);
    g_autoptr(Rig) rig = rig_new("gpupreproc ! gputensorview", NULL);
    rig_set_input(rig, picture, NULL);
    for (int i = 0; i < (int)G_N_ELEMENTS(encodings); i++) {
        set_properties(rig->element, "%s", encodings[i]);
        g_autoptr(GstBuffer) video = rig_process(rig, frame_new_numbered(picture, i));
        rig_check_caps(rig, "format=RGB, width=31, height=17, framerate=25/1");
        rig_check_video(rig, video, whole(picture));
        assert_equals_uint64(GST_BUFFER_PTS(video), i * FRAME_TIME);
    }
}
GST_END_TEST

GST_START_TEST(test_slots_lie_side_by_side)
{
    g_autoptr(RefPicture) picture = noise("GRAY8", 30, 10);
    g_autoptr(Rig) rig = rig_new("gpupreproc channel-order=gray regions=tiles tile-columns=3 "
                                 "tile-rows=1 ! gputensorview",
                                 NULL);
    g_autoptr(GstBuffer) video = rig_convert(rig, picture, NULL);
    rig_check_caps(rig, "width=30, height=10");
    rig_check_video(rig, video, whole(picture));
}
GST_END_TEST

GST_START_TEST(test_tensor_from_elsewhere)
{
    g_autoptr(RefPicture) picture = noise("RGB", 8, 5);
    g_autoptr(Rig) rig = rig_new("gputensorview", NULL);
    gst_harness_set_src_caps_str(rig->harness, TENSOR_CAPS "types=uint8, dimensions=3:8:5");
    g_autoptr(GstBuffer) video = rig_process(rig, frame_new(picture));
    rig_check_video(rig, video, whole(picture));

    GstBuffer *gap = gst_buffer_new();
    GST_BUFFER_FLAG_SET(gap, GST_BUFFER_FLAG_GAP);
    assert_equals_int(gst_harness_push(rig->harness, gap), GST_FLOW_OK);

    rig_check_rejects(rig, gst_buffer_new_allocate(NULL, 119, NULL), "119|120");
    gst_harness_set_src_caps_str(rig->harness, TENSOR_CAPS "types=int64, dimensions=3:8:5");
    rig_check_rejects(rig, frame_new(picture), "types=int64");
    gst_harness_set_src_caps_str(rig->harness, TENSOR_CAPS "types=uint8, dimensions=8:5:7");
    rig_check_rejects(rig, frame_new(picture), "dimensions=8:5:7");
}
GST_END_TEST

GST_START_TEST(test_frame_rate_goes_upstream)
{
    g_autoptr(Rig) rig = rig_new("gpupreproc ! gputensorview", "video/x-raw, framerate=10/1");
    g_autoptr(GstCaps) caps = gst_pad_peer_query_caps(rig->harness->srcpad, NULL);
    check_fields(gst_caps_get_structure(caps, 0), "framerate=10/1");
}
GST_END_TEST

void add_tensor_view_tests(TCase *tests)
{
    tcase_add_test(tests, test_normalization_is_undone);
    tcase_add_test(tests, test_slots_lie_side_by_side);
    tcase_add_test(tests, test_tensor_from_elsewhere);
    tcase_add_test(tests, test_frame_rate_goes_upstream);
}
