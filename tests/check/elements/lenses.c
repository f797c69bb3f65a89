/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* `calibration`: the undistorted picture in tensors, batches and video. */
#include <glib/gstdio.h>

#include "tests/check/elements/cameras.h"
#include "tests/check/elements/subjects.h"

static const RefLens barrel = {1, false, {41, 40}, {31, 24.25}, {-0.3, 0.1, 0.001, -0.002, -0.01}};
static const RefLens fisheye = {0.7, true, {30, 30}, {32, 23}, {0.06, -0.02, 0.004, -0.001}};

/* As ROS would have written it for frames `k` times the size. */
static char *write_calibration(const RefLens *lens, int width, int height, double k)
{
    const double fx = lens->focal_length[0] * k, fy = lens->focal_length[1] * k;
    const double cx = (lens->center[0] + 0.5) * k - 0.5, cy = (lens->center[1] + 0.5) * k - 0.5;
    const double *t = lens->terms;
    g_autofree char *text = g_strdup_printf(
        "image_width: %g\nimage_height: %g\ncamera_matrix: [%g, 0, %g, 0, %g, %g, 0, 0, 1]\n"
        "distortion_model: %s\ndistortion_coefficients: [%g, %g, %g, %g, %g]\n"
        "projection_matrix: [%g, 0, %g, 0, 0, %g, %g, 0, 0, 0, 1, 0]\n",
        width * k, height * k, fx, cx, fy, cy, lens->is_fisheye ? "equidistant" : "plumb_bob", t[0],
        t[1], t[2], t[3], t[4], fx * lens->zoom, cx, fy * lens->zoom, cy);
    return write_temporary_file(text);
}

typedef char TemporaryFile;

static void remove_file(TemporaryFile *path)
{
    g_remove(path);
    g_free(path);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TemporaryFile, remove_file)

static RefSlot through(const RefLens *lens, RefSlot slot)
{
    slot.warp = (RefWarp){.is_warp = true, .lens = *lens};
    return slot;
}

GST_START_TEST(test_undistorted_picture)
{
    const RefLens *lens = __i__ % 2 ? &fisheye : &barrel;
    g_autoptr(TemporaryFile) path = write_calibration(lens, 64, 48, __i__ < 2 ? 1 : 10);
    g_autoptr(RefPicture) picture = noise("NV12", 64, 48);
    g_autoptr(Rig) rig = rig_new("gpupreproc width=40 height=30", NULL);
    g_object_set(rig->element, "calibration", path, NULL);
    rig_check_plain(rig, through(lens, whole(picture)), NULL, 40, 30);

    /* Other changes do not read the file again. */
    g_remove(path);
    set_properties(rig->element, "crop=6,4,50,40 video-direction=90r region-edge=repeat");
    RefSlot turned = through(lens, part(picture, (GppRect){6, 4, 50, 40}));
    turned.orientation = GPP_ORIENTATION_90R;
    turned.warp.repeats_edge = true;
    rig_check_plain(rig, turned, NULL, 40, 30);

    g_object_set(rig->element, "calibration", NULL, "crop", NULL, "video-direction", 0, NULL);
    rig_check_plain(rig, whole(picture), NULL, 40, 30);
}
GST_END_TEST

GST_START_TEST(test_each_camera_has_its_own)
{
    g_auto(Cameras) cameras = cameras_new("", 3, false);
    const RefLens *lenses[] = {&barrel, NULL, &fisheye};
    char *paths[3] = {0};
    for (int i = 0; i < 3; i += 2) {
        paths[i] =
            write_calibration(lenses[i], cameras.picture[i]->width, cameras.picture[i]->height, 1);
        g_object_set(cameras_pad(&cameras, i), "calibration", paths[i], NULL);
    }
    for (int i = 0; i < 3; i++)
        cameras_push(&cameras, i, 0);
    g_autoptr(GstBuffer) batch = gst_harness_pull(cameras.rig->harness);
    for (int i = 0; i < 3; i++) {
        const RefSlot slot = whole(cameras.picture[i]);
        check_slot("camera", batch, i, lenses[i] ? through(lenses[i], slot) : slot,
                   plain_tensor(SLOT_WIDTH, SLOT_HEIGHT));
        g_clear_pointer(&paths[i], remove_file);
    }
}
GST_END_TEST

/* At the frame's own size and format, where it would otherwise pass through. */
GST_START_TEST(test_video_and_its_landmarks)
{
    g_autoptr(TemporaryFile) path = write_calibration(&barrel, 64, 48, 1);
    g_autoptr(RefPicture) picture = noise("RGB", 64, 48);
    g_autoptr(Rig) rig = rig_new("gpuresize", NULL);
    g_object_set(rig->element, "calibration", path, NULL);
    rig_set_input(rig, picture, NULL);

    double point[2] = {8.5, 6.5};
    ref_through_lens(&barrel, point);
    g_autofree char *param =
        g_strdup_printf("landmarks, points=(double)<%.6f, %.6f>", point[0] - 0.5, point[1] - 0.5);
    GstBuffer *frame = frame_new(picture);
    gst_video_region_of_interest_meta_add_param(
        frame_add_region(frame, "face", 1, (GppRect){30, 23, 3, 3}),
        gst_structure_new_from_string(param));
    g_autoptr(GstBuffer) video = rig_process(rig, frame);
    rig_check_video(rig, video, through(&barrel, whole(picture)));
    check_regions(video, "face 1 30,23,3,3");

    const GValue *moved = gst_structure_get_value(
        gst_video_region_of_interest_meta_get_param(
            gst_buffer_get_video_region_of_interest_meta_id(video, 1), "landmarks"),
        "points");
    g_assert_cmpfloat_with_epsilon(g_value_get_double(gst_value_array_get_value(moved, 0)), 8,
                                   1e-4);
    g_assert_cmpfloat_with_epsilon(g_value_get_double(gst_value_array_get_value(moved, 1)), 6,
                                   1e-4);
}
GST_END_TEST

GST_START_TEST(test_refusals)
{
    g_autoptr(TemporaryFile) wide = write_calibration(&barrel, 64, 36, 1);
    g_autoptr(TemporaryFile) right = write_calibration(&barrel, 64, 48, 1);
    g_autofree char *other_aspect = g_strconcat("gpupreproc calibration=", wide, NULL);
    g_autofree char *metas = g_strconcat("gpupreproc regions=meta calibration=", right, NULL);
    check_refusal(other_aspect, NULL, NULL, "calibration|image_width|64x36|64x48");
    check_refusal(metas, NULL, NULL, "calibration|regions=meta");
    check_refusal("gpupreproc calibration=/absent.yaml", NULL, NULL, "calibration|/absent.yaml");
}
GST_END_TEST

void add_lens_tests(TCase *tests)
{
    tcase_add_loop_test(tests, test_undistorted_picture, 0, 4);
    tcase_add_test(tests, test_each_camera_has_its_own);
    tcase_add_test(tests, test_video_and_its_landmarks);
    tcase_add_test(tests, test_refusals);
}
