/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "lib/settings/calibration.h"

#include <math.h>
#include <string.h>

#define CAMERA "[410., 0., 316.5, 0., 405., 243.25, 0., 0., 1.]"
#define TERMS "[-0.31, 0.11, 0.001, -7e-04, -0.018]"
#define SIZE "image_width: 640\nimage_height: 480\n"
#define OPENCV_MATRIX(key, rows, columns, data)                                                  \
    key ": !!opencv-matrix\n   rows: " #rows "\n   cols: " #columns "\n   dt: d\n   data: " data \
        "\n"
#define ROS_MATRIX(key, rows, columns, data) \
    key ":\n  rows: " #rows "\n  cols: " #columns "\n  data: " data "\n"

/* clang-format off */
#define OPENCV_BODY \
    "calibration_time: \"Thu 31 Dec 10:00:00 2026\"\n" SIZE \
    OPENCV_MATRIX("camera_matrix", 3, 3, "[ 4.1e+02, 0., 3.165e+02, 0.,\n       405., 243.25, 0., 0., 1. ]") \
    OPENCV_MATRIX("distortion_coefficients", 5, 1, TERMS)

static const char *const alike[] = {
    SIZE "camera_name: front\n"
        ROS_MATRIX("camera_matrix", 3, 3, CAMERA)
        "distortion_model: plumb_bob\n"
        ROS_MATRIX("distortion_coefficients", 1, 5, TERMS)
        ROS_MATRIX("rectification_matrix", 3, 3, "[1, 0, 0, 0, 1, 0, 0, 0, 1]")
        ROS_MATRIX("projection_matrix", 3, 4, "[410, 0, 316.5, -30, 0, 405, 243.25, 0, 0, 0, 1, 0]"),
    "%YAML:1.0\n---\n" OPENCV_BODY,
    "%YAML 1.2\n---\n" OPENCV_BODY,
    "%YAML:1.0\n---\nname: \"Bob\\'s \\\\\\' \\\\\"\nboard: { square:25, size:[ 9, 6 ], at:{ x:1 } }\n"
        "roi: [ 8, 8, 600, 400 ]\nmodel: C920\n" OPENCV_BODY,
    /* The names of OpenCV's interactive calibration. */
    "%YAML:1.0\n---\ncameraResolution: [ 640, 480 ]\n"
        OPENCV_MATRIX("cameraMatrix", 3, 3, CAMERA) OPENCV_MATRIX("dist_coeffs", 1, 5, TERMS),
    /* What `ros2 topic echo` prints. */
    "header:\n  frame_id: front\nroi: {x_offset: 0, y_offset: 0, height: 0, width: 0}\n"
        "height: 480\nwidth: 640\ndistortion_model: plumb_bob\n"
        "d:\n- -0.31\n- 0.11\n- 0.001\n- -0.0007\n- -0.018\nk: " CAMERA "\n---\n",
    /* numpy's tolist(), through PyYAML or json. */
    SIZE "camera_matrix:\n- [410, 0, 316.5]\n- [0, 405, 243.25]\n- [0, 0, 1]\ndist_coeff: [" TERMS "]\n",
    ("{\"image_size\": [640, 480], \"K\": [[410, 0, 316.5], [0, 405, 243.25], [0, 0, 1]], "
        "\"D\": [-0.31, 0.11, 0.001, -0.0007, -0.018, 0, 0, 0, 0, 0, 0, 0, 0, 0]}"),
};

static const char *const refusals[][2] = {
    {SIZE "D: " TERMS, "camera_matrix is missing"},
    {SIZE "K: " CAMERA, "distortion_coefficients is missing"},
    {"K: " CAMERA "\nD: " TERMS, "image_width is missing"},
    {SIZE "K: " CAMERA "\nD: [1, 2, 3]", "D has 3 terms"},
    {SIZE "K: " CAMERA "\nD: [0, 0, 0, 0, 0, 0, 0, 0, 0.1, 0, 0, 0]", "4, 5 and 8"},
    {SIZE "K: " CAMERA "\nD: " TERMS "\ndistortion_model: equidistant", "a fisheye has 4"},
    {SIZE "K: " CAMERA "\nD: " TERMS "\ndistortion_model: omni", "distortion_model"},
    {SIZE "K: [0, 0, 0, 0, 0, 0, 0, 0, 0]\nD: " TERMS, "K has no inverse"},
    {SIZE "K: [410, 0, 0, 0, 405, 0, 316.5, 243.25, 1]\nD: " TERMS, "last row of K"},
    {SIZE "K: " CAMERA "\nD: " TERMS "\nP: [410, 0, 0, 0, 405, 0, 316.5, 243.25, 1]", "last row of P"},
    {SIZE "K: [1, 2, 3, 4]\nD: " TERMS, "K has 4 numbers"},
    {SIZE "K: " CAMERA "\nD: [0, .nan, 0, 0]", "D"},
    {SIZE "D: " TERMS "\n" ROS_MATRIX("camera_matrix", 3, 3, "[410, 0, 316.5]"), "camera_matrix: data has 3"},
    {SIZE "K: " CAMERA "\nD: [0.1, 0, 0, 0]\nxi: 1.2", "xi=1.2"},
    {SIZE "K: " CAMERA "\nD: " TERMS "\nfisheye_model: perhaps", "fisheye_model"},
    {SIZE "K: " CAMERA "\nD: " TERMS "\nroi: {x_offset: 160, y_offset: 120, height: 240, width: 320}", "roi="},
    {"<?xml version=\"1.0\"?>", "XML"},
};
/* clang-format on */

/* cv2.projectPoints() of the ray that the corner pixel shows. */
static void assert_is_the_camera(const GppLens *lens)
{
    const GppExtent size = {640, 480};
    const GppPoint corner = gpp_lens_distort(lens, size, (GppPoint){0.5, 0.5});
    const GppPoint back = gpp_lens_undistort(lens, size, corner);
    g_assert_cmpfloat_with_epsilon(corner.x - 0.5, 66.75108, 1e-4);
    g_assert_cmpfloat_with_epsilon(corner.y - 0.5, 51.90083, 1e-4);
    g_assert_cmpfloat(hypot(back.x - 0.5, back.y - 0.5), <, 1e-6);
}

static void test_files_of_each_tool(void)
{
    for (size_t i = 0; i < G_N_ELEMENTS(alike); i++) {
        g_autoptr(GError) error = NULL;
        const GppLens *lens = gpp_calibration_parse(alike[i], &error);
        g_assert_no_error(error);
        assert_is_the_camera(lens);
        gpp_lens_unref(lens);
    }
}

static void test_ways_to_say_fisheye(void)
{
    static const struct {
        const char *text;
        bool is_fisheye;
    } files[] = {
        {"fisheye_model: 1", true},
        {"fisheye_model: 0", false},
        {"fisheye_model: true", true},
        {"fisheye_model: false", false},
        {OPENCV_MATRIX("fisheye_model", 4, 1, "[ 1., 0., 0., 0. ]"), true},
        {OPENCV_MATRIX("fisheye_model", 4, 1, "[ 0., 0., 0., 0. ]"), false},
        {"isFisheye: True", true},
        {"camera_model: pinhole\ndistortion_type: equidistant", true},
        {"model: Fisheye", true},
        {"model: fisheye\ndistortion_model: plumb_bob", false},
        {"camera_model: pinhole", false},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        g_autofree char *text =
            g_strconcat(SIZE "K: " CAMERA "\nD: [0.1, 0, 0, 0]\n", files[i].text, NULL);
        g_autoptr(GError) error = NULL;
        const GppLens *lens = gpp_calibration_parse(text, &error);
        g_assert_no_error(error);
        g_assert_cmpint(lens->is_fisheye, ==, files[i].is_fisheye);
        gpp_lens_unref(lens);
    }
}

static void test_cut_off_is_never_another_camera(void)
{
    for (size_t i = 0; i < G_N_ELEMENTS(alike); i++) {
        for (size_t length = 0; alike[i][length]; length++) {
            g_autofree char *text = g_strndup(alike[i], length);
            g_autoptr(GError) error = NULL;
            const GppLens *lens = gpp_calibration_parse(text, &error);
            g_assert_true(!lens != !error);
            if (!lens)
                continue;
            /* Before its rectification, a ROS file is also one that has none. */
            const char *rest = alike[i] + length + strspn(alike[i] + length, "\n-");
            g_assert_true(!*rest || g_str_has_prefix(rest, "rectification_matrix"));
            assert_is_the_camera(lens);
            gpp_lens_unref(lens);
        }
    }
}

static void test_refusals(void)
{
    for (size_t i = 0; i < G_N_ELEMENTS(refusals); i++) {
        g_autoptr(GError) error = NULL;
        g_assert_null(gpp_calibration_parse(refusals[i][0], &error));
        if (!strstr(error->message, refusals[i][1]))
            g_error("\"%s\" does not say \"%s\"", error->message, refusals[i][1]);
    }
}

static void test_sizes(void)
{
    const GppLens lens = {1920, 1080};
    g_assert_true(gpp_lens_check_size(&lens, 3840, 2160, NULL));
    g_assert_true(gpp_lens_check_size(&lens, 854, 480, NULL));
    g_assert_false(gpp_lens_check_size(&lens, 1920, 1088, NULL));
    g_assert_false(gpp_lens_check_size(&lens, 1080, 1920, NULL));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/calibration/files-of-each-tool", test_files_of_each_tool);
    g_test_add_func("/calibration/fisheye", test_ways_to_say_fisheye);
    g_test_add_func("/calibration/cut-off", test_cut_off_is_never_another_camera);
    g_test_add_func("/calibration/refusals", test_refusals);
    g_test_add_func("/calibration/sizes", test_sizes);
    return g_test_run();
}
