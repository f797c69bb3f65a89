/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Regions that are grown, overhang the frame, are rotated, are quads, or are aligned. */
#include <math.h>

#include "tests/check/elements/pipeline.h"
#include "tests/check/elements/rig.h"
#include "tests/check/elements/subjects.h"

enum {
    WIDTH = 24,
    HEIGHT = 16
};

typedef struct Scene {
    RefPicture *picture;
    Rig *rig;
} Scene;

static Scene scene_new(const char *properties, const char *caps_fields)
{
    g_autofree char *chain = g_strconcat("gpupreproc width=24 height=16 ", properties, NULL);
    const Scene scene = {noise("NV12", 64, 48), rig_new(chain, NULL)};
    rig_set_input(scene.rig, scene.picture, caps_fields);
    return scene;
}

static void scene_clear(Scene *scene)
{
    rig_free(scene->rig);
    ref_picture_free(scene->picture);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Scene, scene_clear)

static GstBuffer *scene_process(const Scene *scene)
{
    return rig_process(scene->rig, frame_new(scene->picture));
}

static RefSlot quad(const Scene *scene, const double corners[8])
{
    RefSlot slot = whole(scene->picture);
    slot.warp = (RefWarp){.is_warp = true, .is_quad = true};
    memcpy(slot.warp.corners, corners, sizeof slot.warp.corners);
    return slot;
}

static void check(GstBuffer *tensor, int index, RefSlot slot)
{
    check_slot("shape", tensor, index, slot, plain_tensor(WIDTH, HEIGHT));
}

/* By the geometry meta's matrix, the slot's corners lie at these. */
static void check_corners(GstBuffer *tensor, int index, const double corners[8])
{
    const GValue *matrix = gst_structure_get_value(slot_of(tensor, index), "matrix");
    double m[9];
    assert_equals_int(gst_value_array_get_size(matrix), 9);
    for (int i = 0; i < 9; i++)
        m[i] = g_value_get_double(gst_value_array_get_value(matrix, i));
    for (int i = 0; i < 4; i++) {
        const double x = i == 1 || i == 2 ? WIDTH : 0, y = i >= 2 ? HEIGHT : 0;
        const double w = m[6] * x + m[7] * y + m[8];
        g_assert_cmpfloat_with_epsilon((m[0] * x + m[1] * y + m[2]) / w, corners[2 * i], 1e-3);
        g_assert_cmpfloat_with_epsilon((m[3] * x + m[4] * y + m[5]) / w, corners[2 * i + 1], 1e-3);
    }
}

static void check_quad(const Scene *scene, GstBuffer *tensor, int index, const double corners[8])
{
    check_corners(tensor, index, corners);
    check(tensor, index, quad(scene, corners));
}

static void add_points(GstVideoRegionOfInterestMeta *roi, const char *param)
{
    gst_video_region_of_interest_meta_add_param(roi, gst_structure_new_from_string(param));
}

/* A box of 20x10 about (30, 20), turned so that its sides run along (4, 3) and (-3, 4). */
#define ROTATED "rotated:30,20,20,10,36.86989764584402"
static const double rotated[] = {25, 10, 41, 22, 35, 30, 19, 18};
static const double plate[] = {10, 12, 50, 4.5, 60, 40, 8, 30};

GST_START_TEST(test_shapes_mix_in_a_list)
{
    g_auto(Scene) scene = scene_new("", NULL);
    g_object_set(scene.rig->element, "region-list",
                 ROTATED "; 3,9,21,15\r\n Quad: 10 12 50 4.5 60 40 8 30;"
                         "quad:0,0,9,9,9,0,0,9; rotated:5,5,0,3,10; rotated:nan,5,3,3,0;"
                         "quad:1e6,0,1000030,0,1000030,20,1e6,20;",
                 NULL);
    g_autoptr(GstBuffer) batch = scene_process(&scene);
    rig_check_caps(scene.rig, "dimensions=24:16:3:7");
    check_quad(&scene, batch, 0, rotated);
    check_fields(slot_of(batch, 0), "crop-x=19, crop-y=10, crop-width=22, crop-height=20");
    check(batch, 1, part(scene.picture, (GppRect){3, 9, 21, 15}));
    check_quad(&scene, batch, 2, plate);
    check_fields(slot_of(batch, 3), "region-id=6");
    check(batch, 3, whole(NULL));
    assert_equals_int(meta_n_slots(meta_of(batch)), 4);
    assert_equals_uint64(stat_of(scene.rig->element, "regions-skipped"), 3);

    /* The next tensor, in the same buffer, must not keep a matrix or a slot of this one. */
    gst_clear_buffer(&batch);
    set_properties(scene.rig->element, "region-list=3,9,21,15 batch-size=7");
    batch = scene_process(&scene);
    assert_equals_int(meta_n_slots(meta_of(batch)), 1);
    fail_if(gst_structure_has_field(slot_of(batch, 0), "matrix"));
}
GST_END_TEST

/* clang-format off */
static const struct {
    const char *properties, *caps_fields;
    GppRect grown;
} growths[] = {
    {"region-margin=0.25", NULL, {23, 15, 15, 30}},
    {"region-aspect=square", NULL, {20, 20, 20, 20}},
    {"region-aspect=output", NULL, {15, 20, 30, 20}},
    {"region-aspect=output region-margin=0.1", NULL, {12, 18, 36, 24}},
    {"region-aspect=output video-direction=90r", NULL, {23, 20, 14, 20}},
    {"region-aspect=square", "pixel-aspect-ratio=4/1", {25, 10, 10, 38}},
    {"region-margin=2", NULL, {5, 0, 50, 48}},
    {"region-margin=0.25 region-edge=pad", NULL, {23, 15, 15, 30}},
};
/* clang-format on */

GST_START_TEST(test_growth)
{
    const GppRect r = growths[__i__].grown;
    g_auto(Scene) scene = scene_new(growths[__i__].properties, growths[__i__].caps_fields);
    g_auto(Scene) cropped = scene_new(growths[__i__].properties, growths[__i__].caps_fields);
    set_properties(scene.rig->element, "region-list=25,20,10,20");
    set_properties(cropped.rig->element, "region-margin=0 region-aspect=keep crop=%d,%d,%d,%d", r.x,
                   r.y, r.width, r.height);
    g_autoptr(GstBuffer) tensor = scene_process(&scene);
    g_autoptr(GstBuffer) expected = scene_process(&cropped);
    check_fields(slot_of(tensor, 0), "crop-x=%d, crop-y=%d, crop-width=%d, crop-height=%d", r.x,
                 r.y, r.width, r.height);
    check_same_bytes(tensor, expected);
}
GST_END_TEST

GST_START_TEST(test_rotated_box_grows)
{
    g_auto(Scene) scene = scene_new("region-margin=0.5 region-aspect=square", NULL);
    g_object_set(scene.rig->element, "region-list", ROTATED, NULL);
    g_autoptr(GstBuffer) tensor = scene_process(&scene);
    check_quad(&scene, tensor, 0, (double[]){26, -8, 58, 16, 34, 48, 2, 24});
}
GST_END_TEST

GST_START_TEST(test_overhang)
{
    g_auto(Scene) scene = scene_new("video-direction=90l region-list=50,-6,20,30,64,0,9,9", NULL);
    set_properties(scene.rig->element, "region-edge=%s", __i__ ? "repeat" : "pad");
    g_autoptr(GstBuffer) tensor = scene_process(&scene);
    RefSlot slot = part(scene.picture, (GppRect){50, -6, 20, 30});
    slot.orientation = GPP_ORIENTATION_90L;
    slot.warp = (RefWarp){.is_warp = true, .repeats_edge = __i__};
    check(tensor, 0, slot);
    check_fields(slot_of(tensor, 0), "crop-x=50, crop-y=-6, crop-width=20, crop-height=30");
    assert_equals_int(meta_n_slots(meta_of(tensor)), 1);
}
GST_END_TEST

/* Neither `crop` nor the orientation applies to a quad, but the visible frame does. */
GST_START_TEST(test_quads_from_metas)
{
    g_auto(Scene) scene = scene_new("regions=meta crop=0,0,9,9 video-direction=180", NULL);
    GstBuffer *frame = frame_new(scene.picture);
    add_points(frame_add_region(frame, "old", 1, (GppRect){0, 0, 1, 1}),
               "quad, points=<29, 12, 45, 24, 39, 32, 23, 20>");
    frame_add_crop(frame, 4, 2, 50, 40);
    add_points(frame_add_region(frame, "new", 2, (GppRect){0, 0, 1, 1}),
               "quad, points=(double){10, 12, 50, 4.5, 60, 40, 8, 30}");
    add_points(frame_add_region(frame, "short", 3, (GppRect){0, 0, 5, 5}),
               "quad, points=<1.0, 2.0>");
    add_points(frame_add_region(frame, "words", 4, (GppRect){0, 0, 5, 5}),
               "quad, points=<a, b, c, d, e, f, g, h>");

    g_autoptr(GstBuffer) batch = rig_process(scene.rig, frame);
    assert_equals_int(meta_n_slots(meta_of(batch)), 2);
    for (int i = 0; i < 2; i++) {
        RefSlot slot = quad(&scene, i ? plate : rotated);
        slot.warp.visible = (GppRect){4, 2, 50, 40};
        check(batch, i, slot);
        check_corners(batch, i, i ? plate : rotated);
    }
    assert_equals_uint64(stat_of(scene.rig->element, "regions-skipped"), 2);
}
GST_END_TEST

GST_START_TEST(test_slivers_are_skipped)
{
    g_auto(Scene) scene = scene_new(
        "fit=crop region-edge=pad region-list=rotated:30,20,5000,1e-5,10;0,0,200000000,1;0,0,24,16",
        NULL);
    g_autoptr(GstBuffer) batch = scene_process(&scene);
    check(batch, 0, part(scene.picture, (GppRect){0, 0, 24, 16}));
    assert_equals_uint64(stat_of(scene.rig->element, "regions-skipped"), 2);
}
GST_END_TEST

/* These landmarks are the template, doubled and turned a quarter: (x, y) is at (50 - 2y, 2x). */
#define TEMPLATE "4,4,19,4,12,11"
static const double aligned[] = {51.5, -0.5, 51.5, 47.5, 19.5, 47.5, 19.5, -0.5};

GST_START_TEST(test_landmarks)
{
    g_auto(Scene) scene = scene_new("fit=letterbox align=" TEMPLATE, NULL);
    GstBuffer *frame = frame_new(scene.picture);
    add_points(frame_add_region(frame, "face", 1, (GppRect){0, 0, 9, 9}),
               "landmarks, points=<1.0, 2.0, 3.0, 4.0>");
    add_points(frame_add_region(frame, "face", 2, (GppRect){0, 0, 9, 9}),
               "landmarks, points=<42.0, 8.0, 42.0, 38.0, 28.0, 24.0>");
    add_points(frame_add_region(frame, "face", 3, (GppRect){0, 0, 9, 9}),
               "landmarks, points=<7.0, 7.0, 7.0, 7.0, 7.0, 7.0>");
    frame_add_region(frame, "face", 4, (GppRect){0, 0, 9, 9});
    g_autoptr(GstBuffer) batch = rig_process(scene.rig, frame);
    assert_equals_int(meta_n_slots(meta_of(batch)), 1);
    check_fields(slot_of(batch, 0), "region-id=2");
    check_quad(&scene, batch, 0, aligned);
    rig_check_warning(scene.rig, "landmarks|align");

    set_properties(scene.rig->element, "region-list=points:42,8,42,38,28,24");
    g_autoptr(GstBuffer) listed = scene_process(&scene);
    check_slot_bytes(batch, 0, listed);
}
GST_END_TEST

GST_START_TEST(test_landmarks_stay_on_their_pixels_when_turned)
{
    static const char *const directions[] = {"90r", "180", "90l"};
    g_autofree char *chain = g_strdup_printf(
        "gpuresize video-direction=%s ! gpupreproc width=24 height=16 align=" TEMPLATE,
        directions[__i__]);
    g_auto(Scene) scene = {noise("RGB", 64, 48), rig_new(chain, NULL)};
    rig_set_input(scene.rig, scene.picture, NULL);
    GstBuffer *frame = frame_new(scene.picture);
    add_points(frame_add_region(frame, "face", 1, (GppRect){20, 0, 30, 40}),
               "landmarks, points=<42.0, 8.0, 42.0, 38.0, 28.0, 24.0>");
    g_autoptr(GstBuffer) batch = rig_process(scene.rig, frame);
    check(batch, 0, quad(&scene, aligned));
}
GST_END_TEST

/* InsightFace's template as the landmarks, at a width of 24 in place of 112. */
GST_START_TEST(test_arcface)
{
    const double left = 0.5 - 112 / 48.0, right = left + 112, bottom = left + 112 * 16 / 24.0;
    g_auto(Scene) scene = scene_new("recipe=arcface mean=0 std=1", NULL);
    set_properties(scene.rig->element, "region-list=points:38.2946,51.6963,73.5318,51.5014,"
                                       "56.0252,71.7366,41.5493,92.3655,70.7299,92.2041");
    g_autoptr(GstBuffer) face = scene_process(&scene);
    check_quad(&scene, face, 0, (double[]){left, left, right, left, right, bottom, left, bottom});

    /* Pictures that are aligned already. */
    set_properties(scene.rig->element, "regions=frame");
    g_autoptr(GstBuffer) plain = scene_process(&scene);
    check(plain, 0, whole(scene.picture));
}
GST_END_TEST

/* clang-format off */
static const char *const refusals[][2] = {
    {"region-list=rotated:1,2,3,4", "region-list|region 1|five"},
    {"region-list=\"1,2,3,4;quad:1,2,3,4\"", "region-list|region 2|eight"},
    {"region-list=\"rotated:1,2,3,4,5;1,2,3,4,5\"", "region-list|region 2|four"},
    {"region-list=circle:1,2,3", "region-list|circle"},
    {"region-list=points:1,2,3,4", "region-list|align"},
    {"region-list=points:1,2,3,4 align=arcface", "region-list|2 landmarks|5 points"},
    {"region-list=1,2,3,4 recipe=arcface", "region-list|0 landmarks|5 points"},
    {"align=faces", "align|arcface"},
    {"align=1,2,3", "align|two points"},
    {"align=0.3,0.4,0.7,0.4,0.5,0.6", "align|pixels"},
    {"align=arcface regions=tiles", "align|regions=tiles"},
    {"align=arcface region-margin=0.1", "align|region-margin"},
    {"recipe=arcface region-aspect=square", "align|region-aspect"},
    {"region-margin=-0.1", "region-margin|at least 0"},
    {"region-margin=20", "region-margin|limit"},
};
/* clang-format on */

GST_START_TEST(test_refusal)
{
    g_autofree char *chain = g_strconcat("gpupreproc ", refusals[__i__][0], NULL);
    check_refusal(chain, NULL, NULL, refusals[__i__][1]);
}
GST_END_TEST

void add_shape_tests(TCase *tests)
{
    tcase_add_test(tests, test_shapes_mix_in_a_list);
    tcase_add_loop_test(tests, test_growth, 0, G_N_ELEMENTS(growths));
    tcase_add_test(tests, test_rotated_box_grows);
    tcase_add_loop_test(tests, test_overhang, 0, 2);
    tcase_add_test(tests, test_quads_from_metas);
    tcase_add_test(tests, test_slivers_are_skipped);
    tcase_add_test(tests, test_landmarks);
    tcase_add_loop_test(tests, test_landmarks_stay_on_their_pixels_when_turned, 0, 3);
    tcase_add_test(tests, test_arcface);
    tcase_add_loop_test(tests, test_refusal, 0, G_N_ELEMENTS(refusals));
}
