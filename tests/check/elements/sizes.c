/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Sizes that follow the frame or its regions, and what a config decides beyond the size. */
#include <glib/gstdio.h>

#include "tests/check/elements/rig.h"
#include "tests/check/elements/subjects.h"

#define RECT "gpupreproc fit=letterbox width=64 height=64 size-multiple=8"
#define HF(keys, class) "{" keys "\"image_processor_type\": \"" class "ImageProcessor\"}"

/* `chain` may have a "%s" for the config's path. The slot is "WxH+X+Y". */
static const struct {
    const char *chain, *config, *downstream;
    int width, height;
    const char *caps, *slot;
} cases[] = {
    {"gpupreproc recipe=ultralytics size-multiple=32", NULL, NULL, 192, 108,
     "dimensions=640:384:3:1", "640x360+0+12"},
    {RECT, NULL, NULL, 30, 100, "dimensions=24:64:3:1", "19x64+2+0"},
    {RECT, NULL, TENSOR_CAPS "dimensions=(string)64:40:3:1", 160, 90, "dimensions=64:40:3:1",
     "64x36+0+2"},
    {RECT " region-list=0,0,40,10;0,0,40,20", NULL, NULL, 60, 60, "dimensions=64:32:3:2",
     "64x16+0+8"},
    {"gpupreproc size-multiple=28", NULL, NULL, 70, 98, "dimensions=56:112:3:1", "56x112+0+0"},
    {"gpupreproc size-multiple=14 width=56", NULL, NULL, 160, 90, "dimensions=56:28:3:1",
     "56x28+0+0"},
    {"gpupreproc size-multiple=8 max-pixels=2000", NULL, NULL, 160, 90, "dimensions=56:32:3:1",
     "56x32+0+0"},
    {"gpupreproc min-pixels=2000", NULL, NULL, 16, 9, "dimensions=60:34:3:1", "60x34+0+0"},
    {"gpupreproc recipe=paddleocr", NULL, NULL, 101, 31, "dimensions=320:48:3:1", "157x48+0+0"},
    {"gpupreproc recipe=paddleocr", NULL, NULL, 590, 20, "dimensions=1440:48:3:1", "1416x48+0+0"},
    {"gpupreproc recipe=paddleocr", NULL, NULL, 1000, 2, "dimensions=16384:48:3:1", "16384x48+0+0"},
    {"gpupreproc recipe=paddleocr width=640", NULL, NULL, 590, 20, "dimensions=640:48:3:1",
     "640x48+0+0"},
    {"gpupreproc recipe=paddleocr", NULL, TENSOR_CAPS "dimensions=(string)100:32:3:1", 590, 20,
     "dimensions=100:32:3:1", "100x32+0+0"},
    {"gpupreproc fit=height height=10", NULL, NULL, 101, 31, "dimensions=33:10:3:1", "33x10+0+0"},
    {"gpuresize recipe=yolox width=64", NULL, NULL, 160, 90, "format=RGB, width=64, height=64",
     "64x36+0+0"},
    {"gpuresize config=%s", "[property]\nprocess-mode=2\ninfer-dims=3;8;16\noffsets=99", NULL, 160,
     90, "width=16, height=8", "16x8+0+0"},
    {"gpupreproc config=%s", HF("\"size\": 64, ", "Janus"), NULL, 590, 20, "dimensions=64:64:3:1",
     "64x14+0+25"},
    {"gpupreproc config=%s width=32", HF("\"size\": 64, ", "Janus"), NULL, 160, 90,
     "dimensions=32:32:3:1", "32x18+0+7"},
    {"gpupreproc config=%s", HF("\"max_pixels\": 9000, ", "Qwen2VL"), NULL, 160, 90,
     "dimensions=(string)1176:32", "112x56+0+0"},
    {"gpupreproc config=%s",
     HF("\"size\": {\"shortest_edge\": 20000, \"longest_edge\": 90000}, \"patch_size\": 16, ",
        "Qwen2VL"),
     NULL, 160, 90, "dimensions=(string)1536:96", "192x128+0+0"},
    {"gpupreproc config=%s", HF("", "CHMv2"), NULL, 101, 31, "dimensions=112:32:3:1", "101x31+5+0"},
    {"gpupreproc config=%s", HF("", "PPOCRV5ServerRec"), NULL, 590, 21, "dimensions=1348:48:3:1",
     "1348x48+0+0"},
};

static void check_placement(GstBuffer *output, int index, const char *expected)
{
    int width, height, x, y;
    gst_structure_get(slot_of(output, index), "scaled-width", G_TYPE_INT, &width, "scaled-height",
                      G_TYPE_INT, &height, "offset-x", G_TYPE_INT, &x, "offset-y", G_TYPE_INT, &y,
                      NULL);
    g_autofree char *got = g_strdup_printf("%dx%d+%d+%d", width, height, x, y);
    assert_equals_string(got, expected);
}

GST_START_TEST(test_size)
{
    g_autofree char *path = write_temporary_file(cases[__i__].config ? cases[__i__].config : "");
    g_autoptr(GString) chain = g_string_new(cases[__i__].chain);
    g_string_replace(chain, "%s", path, 1);
    g_autoptr(Rig) rig = rig_new(chain->str, cases[__i__].downstream);
    g_autoptr(RefPicture) picture = noise("RGB", cases[__i__].width, cases[__i__].height);
    g_autoptr(GstBuffer) output = rig_convert(rig, picture, NULL);
    rig_check_caps(rig, cases[__i__].caps);
    check_placement(output, 0, cases[__i__].slot);
    g_remove(path);
}
GST_END_TEST

GST_START_TEST(test_width_follows_each_buffer)
{
    static const struct {
        int width;
        const char *caps, *slot;
    } frames[] = {{200, "dimensions=960:48:3:2", "960x48+0+0"},
                  {197, "dimensions=960:48:3:2", "946x48+0+0"},
                  {30, "dimensions=320:48:3:2", "144x48+0+0"}};
    g_autoptr(Rig) rig =
        rig_new("gpupreproc recipe=paddleocr region-label=text batch-size=2", NULL);
    g_autoptr(RefPicture) picture = noise("RGB", 240, 40);
    rig_set_input(rig, picture, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(frames); i++) {
        GstBuffer *frame = frame_new_numbered(picture, (int)i);
        frame_add_region(frame, "text", 1, (GppRect){0, 0, 20, 10});
        frame_add_region(frame, "text", 2, (GppRect){0, 10, frames[i].width, 10});
        frame_add_region(frame, "rule", 3, (GppRect){0, 30, 240, 1});
        g_autoptr(GstBuffer) tensor = rig_process(rig, frame);
        rig_check_caps(rig, frames[i].caps);
        check_placement(tensor, 0, "96x48+0+0");
        check_placement(tensor, 1, frames[i].slot);
    }
}
GST_END_TEST

static Rig *rig_with_config(const char *text, char **path)
{
    *path = write_temporary_file(text);
    g_autofree char *chain = g_strconcat("gpupreproc config=", *path, NULL);
    return rig_new(chain, NULL);
}

GST_START_TEST(test_objects_of_a_config)
{
    g_autofree char *path = NULL;
    g_autoptr(Rig) rig = rig_with_config("[property]\nprocess-mode=2\ninfer-dims=3;8;8\n"
                                         "operate-on-class-ids=2\ninput-object-min-width=10",
                                         &path);
    g_autoptr(RefPicture) picture = noise("RGB", 64, 48);
    GstBuffer *frame = frame_new(picture);
    for (int id = 0; id < 3; id++)
        gst_video_region_of_interest_meta_add_param(
            frame_add_region(frame, "car", id, (GppRect){0, 0, id ? 10 : 9, 10}),
            gst_structure_new("detection", "label_id", G_TYPE_INT, id == 1 ? 7 : 2, NULL));
    rig_set_input(rig, picture, NULL);
    g_autoptr(GstBuffer) tensor = rig_process(rig, frame);
    assert_equals_int(meta_n_slots(meta_of(tensor)), 1);
    check_fields(slot_of(tensor, 0), "region-id=2");
    g_remove(path);
}
GST_END_TEST

GST_START_TEST(test_refusals)
{
    check_refusal(RECT, NULL, TENSOR_CAPS "dimensions=(string)64:64:3:1",
                  "size-multiple=8|height=48|height=64");
    check_refusal("gpupreproc recipe=vit size-multiple=15", NULL, NULL,
                  "size-multiple=15|width=224");
    check_refusal("gpupreproc width=64 max-pixels=100", NULL, NULL, "max-pixels=100|width=64");
    check_refusal("gpupreproc min-pixels=9 max-pixels=8", NULL, NULL, "min-pixels=9|max-pixels=8");
    check_refusal("gpupreproc min-pixels=2000000000", NULL, NULL, "min-pixels=2000000000|16384");

    g_autofree char *path = write_temporary_file("[property]\nmaintain-aspect-ratio=1");
    g_autofree char *chain = g_strconcat("gpupreproc config=", path, NULL);
    check_refusal(chain, NULL, NULL, "letterbox|width and height");
    g_remove(path);
}
GST_END_TEST

void add_size_tests(TCase *tests)
{
    tcase_add_loop_test(tests, test_size, 0, G_N_ELEMENTS(cases));
    tcase_add_test(tests, test_width_follows_each_buffer);
    tcase_add_test(tests, test_objects_of_a_config);
    tcase_add_test(tests, test_refusals);
}
