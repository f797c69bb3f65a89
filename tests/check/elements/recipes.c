/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Recipes and config files in the element, and results known from other frameworks. */
#include <fcntl.h>
#include <glib/gstdio.h>
#include <math.h>
#include <unistd.h>

#include "tests/check/elements/rig.h"
#include "tests/check/elements/subjects.h"

#define IMAGENET "mean=0.485,0.456,0.406 std=0.229,0.224,0.225"

/* clang-format off */
static const struct {
    const char *properties, *format, *fields;
    int codes[3];
    float expected[3];
} colors[] = {
    {IMAGENET,       "RGB",  NULL, {255, 255, 255}, {2.24891f, 2.42857f, 2.64f}},
    {"recipe=caffe", "RGB",  NULL, {255, 0, 0},     {-103.939f, -116.779f, 131.32f}},
    {"recipe=caffe", "BGR",  NULL, {255, 0, 0},     {-103.939f, -116.779f, 131.32f}},
    {"scale=1",      "NV12", NULL, {235, 128, 128}, {255, 255, 255}},
    {"scale=1",      "I420", "colorimetry=1:0:0:0", {235, 128, 128}, {235, 235, 235}},
    {"scale=1 mean=\"[1; 2; 3]\" std=\"<1/2>\"", "RGB", NULL, {9, 9, 9}, {16, 14, 12}},
};

static const struct {
    const char *properties;
    int width, height;
    const char *expected;
} geometries[] = {
    {"recipe=torchvision", 1920, 1080, "scaled-width=455, scaled-height=256, offset-x=-116"},
    {"anchor=center recipe=torchvision", 1920, 1080, "scaled-width=455, offset-x=-115"},
    {"recipe=ultralytics", 600, 400, "scaled-width=640, scaled-height=427, offset-y=106"},
    {"recipe=yolox", 600, 400, "scaled-width=640, scaled-height=426, offset-y=0"},
    {"recipe=torchvision width=100", 60, 60, "scaled-width=114, offset-x=-7"},
    {"recipe=torchvision width=100 fit-width=120 fit-height=120", 60, 60, "scaled-width=120"},
    /* A property that is set to its default still overrides. */
    {"fit=stretch recipe=ultralytics", 60, 40, "scaled-width=640, scaled-height=640"},
};
/* clang-format on */

static Rig *preproc_with(const char *properties)
{
    g_autofree char *chain = g_strconcat("gpupreproc ", properties, NULL);
    return rig_new(chain, NULL);
}

GST_START_TEST(test_known_color)
{
    g_autoptr(RefPicture) picture = flat_picture(colors[__i__].format, 16, 16, colors[__i__].codes);
    g_autoptr(Rig) rig = preproc_with(colors[__i__].properties);
    g_autoptr(GstBuffer) tensor = rig_convert(rig, picture, colors[__i__].fields);
    for (int c = 0; c < 3; c++) {
        const float expected = colors[__i__].expected[c];
        float value;
        gst_buffer_extract(tensor, gst_buffer_get_size(tensor) / 3 * c, &value, sizeof value);
        fail_unless(fabsf(value / expected - 1) < 5e-6f, "%f is not %f", value, expected);
    }
}
GST_END_TEST

GST_START_TEST(test_known_geometry)
{
    g_autoptr(RefPicture) picture =
        noise("GRAY8", geometries[__i__].width, geometries[__i__].height);
    g_autoptr(Rig) rig = preproc_with(geometries[__i__].properties);
    g_autoptr(GstBuffer) tensor = rig_convert(rig, picture, NULL);
    check_fields(slot_of(tensor, 0), "%s", geometries[__i__].expected);
}
GST_END_TEST

GST_START_TEST(test_precedence)
{
    g_autofree char *path =
        write_temporary_file("[modelinfo]\nversion=1.0\n"
                             "[input]\ndir=input\ntype=float32\ndims=1,3,20,30\n"
                             "ranges=0.0,255.0;0.0,255.0;0.0,255.0\n");
    g_autoptr(RefPicture) picture = noise("RGB", 40, 40);
    g_autoptr(Rig) rig = rig_new("gpupreproc", NULL);
    g_object_set(rig->element, "config", path, NULL);
    set_properties(rig->element, "recipe=ultralytics");
    g_autoptr(GstBuffer) by_config = rig_convert(rig, picture, NULL);
    rig_check_caps(rig, "dimensions=30:20:3:1");
    check_fields(meta_of(by_config), "scale=1.0");
    check_fields(slot_of(by_config, 0), "scaled-width=20, offset-x=5");

    /* The file is not read again for other properties. */
    g_remove(path);
    gst_harness_set_sink_caps_str(rig->harness, TENSOR_CAPS "dimensions=(string)3:16:8:1");
    set_properties(rig->element, "scale=0.5");
    g_autoptr(GstBuffer) overridden = rig_process(rig, frame_new(picture));
    rig_check_caps(rig, "dimensions=3:16:8:1");
    check_fields(meta_of(overridden), "scale=0.5");

    gst_harness_set_sink_caps_str(rig->harness, "ANY");
    g_object_set(rig->element, "config", NULL, NULL);
    gst_buffer_unref(rig_process(rig, frame_new(picture)));
    rig_check_caps(rig, "dimensions=640:640:3:1");
}
GST_END_TEST

GST_START_TEST(test_overridden_integer_config)
{
    g_autofree char *path =
        write_temporary_file("[modelinfo]\nversion=1.0\n"
                             "[input]\ndir=input\ntype=uint8\ndims=1,3,-1,64\nranges=0,255\n");
    static const char *const overrides[] = {"dtype=int8", "dtype=uint8 scale=1/255"};
    g_autoptr(RefPicture) picture = noise("RGB", 40, 40);
    for (size_t i = 0; i < G_N_ELEMENTS(overrides); i++) {
        g_autoptr(Rig) rig = rig_new("gpupreproc height=30", NULL);
        g_autoptr(Rig) plain = rig_new("gpupreproc width=64 height=30", NULL);
        g_object_set(rig->element, "config", path, NULL);
        set_properties(rig->element, "%s", overrides[i]);
        set_properties(plain->element, "%s", overrides[i]);
        g_autoptr(GstBuffer) tensor = rig_convert(rig, picture, NULL);
        g_autoptr(GstBuffer) expected = rig_convert(plain, picture, NULL);
        check_same_bytes(tensor, expected);
    }
    g_remove(path);
}
GST_END_TEST

static GstBuffer *convert_with_region(const char *chain, const char *downstream)
{
    g_autoptr(RefPicture) picture = noise("NV12", 64, 48);
    g_autoptr(Rig) rig = rig_new(chain, downstream);
    GstBuffer *frame = frame_new(picture);
    frame_add_region(frame, "dog", 1, (GppRect){9, 9, 9, 9});
    frame_add_region(frame, "traffic light", 2, (GppRect){1, 2, 30, 40});
    rig_set_input(rig, picture, NULL);
    GstBuffer *output = rig_process(rig, frame);
    rig->any_backend = false;
    return output;
}

/* Also gives the last settings that were logged. The log is read from standard error, since adding
 * a log function leaks. */
static GstBuffer *convert_with_log(const char *chain, const char *downstream, char **line)
{
    static const char prefix[] = "Effective settings: ";
    g_autofree char *path = write_temporary_file(""), *log = NULL;
    const int terminal = dup(STDERR_FILENO), file = g_open(path, O_WRONLY, 0);
    fail_if(terminal < 0 || file < 0 || dup2(file, STDERR_FILENO) < 0);
    gst_debug_set_threshold_for_name("gpupreproc", GST_LEVEL_INFO);
    GstBuffer *output = convert_with_region(chain, downstream);
    gst_debug_unset_threshold_for_name("gpupreproc");
    dup2(terminal, STDERR_FILENO);
    close(terminal);
    close(file);

    fail_unless(g_file_get_contents(path, &log, NULL, NULL));
    g_remove(path);
    const char *found = g_strrstr(log, prefix);
    fail_unless(found, "The log has no settings");
    found += strlen(prefix);
    *line = g_strndup(found, strcspn(found, "\n"));
    return output;
}

/* What a shell and then gst-launch make of a command line. */
static char *paste_into_shell(const char *line)
{
    g_auto(GStrv) words = NULL;
    fail_unless(g_shell_parse_argv(line, NULL, &words, NULL), "%s", line);
    GString *chain = g_string_new(NULL);
    for (char **word = words; *word; word++) {
        g_auto(GStrv) parts = g_strsplit(*word, " ", -1);
        g_autofree char *escaped = g_strjoinv("\\ ", parts);
        g_string_append_printf(chain, "%s ", escaped);
    }
    return g_string_free(chain, FALSE);
}

static const struct {
    const char *chain, *downstream;
} described[] = {
    {"gpupreproc recipe=torchvision", TENSOR_CAPS "dimensions=(string)3:40:30:1, types=float16"},
    {"gpupreproc recipe=sam width=32 dtype=int8 quant-scale=1/53 zero-point=-14"},
    {"gpupreproc recipe=yolox height=20 regions=list region-list=\"1,2,30,20;-5,0,9,9\""},
    {"gpupreproc width=9 height=9 regions=meta region-label=\"traffic light,car\""},
    {"gpupreproc regions=tiles tile-rows=3 tile-overlap=2", TENSOR_CAPS "channel-order=gray"},
    {"gpuresize crop=3,3,40,20 video-direction=90l method=area", "video/x-raw, width=12"},
    {"gpunormalize color-range=full mean=1/3,0.1,1e-7"},
};

GST_START_TEST(test_debug_line_gives_the_same_bytes)
{
    g_autofree char *line = NULL;
    g_autoptr(GstBuffer) original =
        convert_with_log(described[__i__].chain, described[__i__].downstream, &line);
    fail_if(strpbrk(line, ";<>()") || strstr(line, "recipe"), "%s", line);
    g_autofree char *chain = paste_into_shell(line);
    g_autoptr(GstBuffer) repeated = convert_with_region(chain, NULL);
    check_same_bytes(original, repeated);
}
GST_END_TEST

void add_recipe_tests(TCase *tests)
{
    tcase_add_loop_test(tests, test_known_color, 0, G_N_ELEMENTS(colors));
    tcase_add_loop_test(tests, test_known_geometry, 0, G_N_ELEMENTS(geometries));
    tcase_add_test(tests, test_precedence);
    tcase_add_test(tests, test_overridden_integer_config);
    tcase_add_loop_test(tests, test_debug_line_gives_the_same_bytes, 0, G_N_ELEMENTS(described));
}
