/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Every picture is turned upright once, whichever elements stand before ours. */
#include "tests/check/elements/media-files.h"
#include "tests/check/elements/subjects.h"

/* By EXIF's definition of where row 0 and column 0 belong. */
static const GppOrientation exif_directions[] = {
    [1] = GPP_ORIENTATION_IDENTITY, [2] = GPP_ORIENTATION_HORIZ, [3] = GPP_ORIENTATION_180,
    [4] = GPP_ORIENTATION_VERT,     [5] = GPP_ORIENTATION_UL_LR, [6] = GPP_ORIENTATION_90R,
    [7] = GPP_ORIENTATION_UR_LL,    [8] = GPP_ORIENTATION_90L,
};

static void make_jpeg(const char *name, int orientation, ExifStyle style)
{
    g_autoptr(RefPicture) picture = noise("I420", 32, 16);
    media_encode(name, picture, NULL, "jpegenc");
    if (orientation)
        media_add_exif(name, orientation, style);
}

static void check_file(const char *name, const char *chain, const char *directions)
{
    g_autoptr(GPtrArray) tensors = media_play(name, chain);
    check_directions(tensors, directions, chain);
}

GST_START_TEST(test_png)
{
    g_autoptr(RefPicture) picture = noise("RGB", 32, 16);
    for (int exif = 1; exif <= 8; exif++) {
        RefSlot slot = whole(picture);
        slot.orientation = exif_directions[exif];
        media_encode("a.png", picture, NULL, "pngenc");
        media_add_exif("a.png", exif, exif % 4);
        g_autoptr(GPtrArray) tensors = media_play("a.png", "decodebin ! gpupreproc");
        assert_equals_int(tensors->len, 1);
        check_plain_tensor(tensors->pdata[0], slot, exif < 5 ? 32 : 16, exif < 5 ? 16 : 32);
    }
}
GST_END_TEST

GST_START_TEST(test_jpeg)
{
    for (int exif = 1; exif <= 8; exif++) {
        make_jpeg("a.jpg", exif, exif % 2);
        check_file("a.jpg", "decodebin ! gpupreproc", direction_nick(exif_directions[exif]));
        make_jpeg("a.jpg", exif, EXIF_AWKWARD | exif % 2);
        check_file("a.jpg", "jpegdec ! gpupreproc", direction_nick(exif_directions[exif]));
    }
    make_jpeg("none.jpg", 0, 0);
    check_file("none.jpg", "decodebin ! gpupreproc", "identity");
    make_jpeg("nonsense.jpg", 9, 0);
    check_file("nonsense.jpg", "decodebin ! gpupreproc", "identity");
}
GST_END_TEST

GST_START_TEST(test_elements_behind_the_decoder)
{
    static const char *const cases[][2] = {
        {"decodebin ! queue ! videoconvert ! tee ! gpupreproc", "90r"},
        {"decodebin ! imagefreeze num-buffers=3 ! gpupreproc", "90r 90r 90r"},
        {"decodebin ! concat ! gpupreproc", "90r"},
        {"decodebin ! gpubatch width=8 height=8", "90r"},
        {"decodebin ! gpupreproc video-direction=identity", "identity"},
        {"decodebin ! gpuresize ! gpunormalize", "identity"},
        {"decodebin ! gpuresize video-direction=identity ! gpunormalize", "90r"},
        {"decodebin ! videoflip video-direction=90r ! gpupreproc", "identity"},
        {"jpegdec ! videoflip video-direction=180 ! gpupreproc", "identity"},
        /* No tag reaches this videoflip, so it turns nothing. */
        {"jpegdec ! videoflip video-direction=auto ! gpupreproc", "90r"},
        {"jpegdec ! taginject tags=image-orientation=rotate-180 ! gpupreproc", "180"},
        {"jpegdec ! jpegenc ! jpegdec ! gpupreproc", "identity"},
    };
    make_jpeg("a.jpg", 6, 0);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        check_file("a.jpg", cases[i][0], cases[i][1]);
}
GST_END_TEST

GST_START_TEST(test_each_file_has_its_own)
{
    g_autoptr(Pipeline) pipeline =
        pipeline_new("concat name=c ! gpupreproc width=8 height=8 ! " TEST_SINK
                     " filesrc name=0.jpg ! jpegdec ! c.sink_0"
                     " filesrc name=1.jpg ! jpegdec ! c.sink_1"
                     " filesrc name=2.jpg ! jpegdec ! c.sink_2");
    static const int orientations[] = {6, 0, 3};
    for (int i = 0; i < 3; i++) {
        g_autofree char *name = g_strdup_printf("%d.jpg", i), *path = media_path(name);
        make_jpeg(name, orientations[i], 0);
        g_object_set(pipeline_child(pipeline, name), "location", path, NULL);
    }
    pipeline_play(pipeline);
    g_autoptr(GPtrArray) tensors = pipeline_pull_all(pipeline);
    check_directions(tensors, "90r identity 180", "concat");
}
GST_END_TEST

GST_START_TEST(test_first_of_a_sequence_does_not_turn_the_rest)
{
    g_autoptr(Pipeline) pipeline =
        pipeline_new("multifilesrc name=files ! jpegdec ! gpupreproc ! " TEST_SINK);
    g_autofree char *pattern = media_path("%d.jpg");
    make_jpeg("0.jpg", 6, 0);
    make_jpeg("1.jpg", 0, 0);
    g_object_set(pipeline_child(pipeline, "files"), "location", pattern, NULL);
    pipeline_play(pipeline);
    g_autoptr(GPtrArray) tensors = pipeline_pull_all(pipeline);
    assert_equals_int(tensors->len, 2);
    check_fields(slot_of(tensors->pdata[1], 0), "direction=identity");
}
GST_END_TEST

#define TAG_90 "taginject tags=image-orientation=rotate-90"

GST_START_TEST(test_tag_behind_videoflip)
{
    static const char *const cases[][2] = {
        {TAG_90 " ! videoflip video-direction=auto", "identity identity"},
        {TAG_90 " ! videoflip video-direction=auto ! queue ! taginject tags=title=x",
         "identity identity"},
        {TAG_90 " ! videoflip video-direction=90r", "identity identity"},
        {TAG_90 " ! videoflip video-direction=identity", "90r 90r"},
        {"videoflip video-direction=auto ! " TAG_90, "90r 90r"},
        {TAG_90 " ! gpuresize video-direction=90r", "identity identity"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Pipeline) pipeline =
            pipeline_new(TEST_SOURCE " ! %s ! gpupreproc ! " TEST_SINK, 2, cases[i][0]);
        pipeline_play(pipeline);
        g_autoptr(GPtrArray) tensors = pipeline_pull_all(pipeline);
        check_directions(tensors, cases[i][1], cases[i][0]);
    }
}
GST_END_TEST

GST_START_TEST(test_changed_direction_hands_the_turn_over)
{
    g_autoptr(RefPicture) picture = noise("RGB", 32, 16);
    g_autoptr(Rig) rig = rig_new("gpuresize ! gpunormalize", NULL);
    RefSlot slot = whole(picture);
    slot.orientation = GPP_ORIENTATION_90R;
    rig_set_input(rig, picture, NULL);
    gst_harness_push_event(rig->harness, orientation_event("rotate-90"));
    for (int i = 0; i < 4; i++) {
        set_properties(rig->element, "video-direction=%s", i % 2 ? "identity" : "auto");
        g_autoptr(GstBuffer) tensor = rig_process(rig, frame_new(picture));
        check_plain_tensor(tensor, slot, 16, 32);
        check_fields(slot_of(tensor, 0), "direction=(string)%s", i % 2 ? "90r" : "identity");
    }
}
GST_END_TEST

void add_orientation_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, media_folder_make, media_folder_remove);
    tcase_add_test(tests, test_png);
    tcase_add_test(tests, test_jpeg);
    tcase_add_test(tests, test_elements_behind_the_decoder);
    tcase_add_test(tests, test_each_file_has_its_own);
    tcase_add_test(tests, test_first_of_a_sequence_does_not_turn_the_rest);
    tcase_add_test(tests, test_tag_behind_videoflip);
    tcase_add_test(tests, test_changed_direction_hands_the_turn_over);
}
