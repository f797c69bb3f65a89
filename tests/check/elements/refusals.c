/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Bad properties, and everything past a limit. */
#include <glib/gstdio.h>

#include "tests/check/elements/rig.h"
#include "tests/check/elements/subjects.h"

/* The error repeats each of these. */
static const char *const bad_values[] = {
    "device=-2",
    "n-threads=-1",
    "n-threads=100000",
    "crop=1,2,3",
    "crop=a,b,c,d",
    "crop=0,0,0,8",
    "crop=0,0,-4,8",
    "crop=64,0,8,8",
    "crop=0,0,1.5,8",
    "width=-1",
    "height=-7",
    "fit-width=-1",
    "fit-height=-1",
    "pad-color=1,2",
    "pad-color=256",
    "pad-color=-1,0,0",
    "pad-color=grey",
    "scale=0",
    "scale=1/0",
    "scale=%s%n",
    "mean=1,2",
    "mean=1,2,3,4",
    "mean=nan",
    "mean=1e999",
    "std=0",
    "std=1,0,1",
    "quant-scale=0",
    "quant-scale=fine",
    "region-list=1,2,3",
    "region-list=left",
    "tile-columns=0",
    "tile-rows=-1",
    "tile-overlap=-1",
    "batch-size=-1",
    "recipe=unheard-of",
    "video-direction=custom",
    "config=/nonexistent/config.json",
};

GST_START_TEST(test_bad_value)
{
    g_autofree char *chain = g_strconcat("gpupreproc ", bad_values[__i__], NULL);
    check_refusal(chain, NULL, NULL, bad_values[__i__]);
}
GST_END_TEST

static const struct {
    const char *chain, *input_fields, *downstream, *words;
} refusals[] = {
    {"gpupreproc dtype=uint8 mean=0.5", NULL, NULL, "dtype=uint8|quant-scale"},
    {"gpupreproc dtype=int8 std=2", NULL, NULL, "dtype=int8|quant-scale"},
    {"gpupreproc channel-order=gray mean=1,2,3", NULL, NULL, "mean=1,2,3|gray"},
    {"gpupreproc dtype=float16 scale=1000", NULL, NULL, "scale=1000|dtype"},
    {"gpuresize crop=0,48,8,8", NULL, NULL, "crop=0,48,8,8|64x48"},
    {"gpunormalize std=0", NULL, NULL, "std=0"},
    {"gpubatch width=8 height=8 mean=x", NULL, NULL, "mean=x"},

    {"gpupreproc width=16385", NULL, NULL, "width=16385|16384"},
    {"gpuresize height=2147483647", NULL, NULL, "height=2147483647|16384"},
    {"gpupreproc fit-width=16385", NULL, NULL, "fit-width=16385|16384"},
    {"gpupreproc height=16384", NULL, NULL, "16384"},
    {"gpupreproc", "pixel-aspect-ratio=2147483647/1", NULL, "16384"},
    {"gpupreproc width=8 height=8", "width=16385", NULL, "16385|16384"},
    {"gpuresize width=8 height=8", "width=2147483647, height=2147483647", NULL, "16384"},
    {"gpupreproc", NULL, TENSOR_CAPS "dimensions=(string)20000:8:3:1", "20000|16384"},
    {"gpupreproc batch-size=1025", NULL, NULL, "batch-size=1025|1024"},
    {"gpupreproc", NULL, TENSOR_CAPS "dimensions=(string)8:8:3:1025", "1025|1024"},
    {"gpupreproc regions=tiles tile-columns=16384 tile-rows=16384", NULL, NULL, "1024"},
    {"gpupreproc width=16384 height=16384", NULL, NULL, "2 GiB"},
    {"gpupreproc width=1024 height=1024 batch-size=1024", NULL, NULL, "2 GiB"},
    {"gpupreproc config=/dev/zero", NULL, NULL, "config=/dev/zero"},
};

GST_START_TEST(test_refusal)
{
    check_refusal(refusals[__i__].chain, refusals[__i__].input_fields, refusals[__i__].downstream,
                  refusals[__i__].words);
}
GST_END_TEST

static void check_config_is_refused(const char *start, char filling, gsize length,
                                    const char *words)
{
    g_autofree char *rest = g_strnfill(length, filling), *text = g_strconcat(start, rest, NULL);
    g_autofree char *path = write_temporary_file(text);
    g_autofree char *chain = g_strdup_printf("gpupreproc config=\"%s\"", path);
    check_refusal(chain, NULL, NULL, words);
    g_remove(path);
}

GST_START_TEST(test_outsized_configs)
{
    check_config_is_refused("{}", ' ', 1 << 20, "config=|1 MiB");
    check_config_is_refused("{\"size\": ", '[', 500000, "config=");
    check_config_is_refused("property:\n  offsets: ", '[', 500000, "config=");
}
GST_END_TEST

GST_START_TEST(test_bad_value_while_playing)
{
    g_autoptr(RefPicture) picture = noise("NV12", 64, 48);
    g_autoptr(Rig) rig = rig_new("gpupreproc", NULL);
    rig_check_plain(rig, whole(picture), NULL, 64, 48);
    set_properties(rig->element, "std=0");
    rig_check_rejects(rig, frame_new(picture), "std=0");
    set_properties(rig->element, "std=1 width=20000");
    rig_check_rejects(rig, frame_new(picture), "width=20000");
    set_properties(rig->element, "width=32");
    g_autoptr(GstBuffer) tensor = rig_process(rig, frame_new(picture));
    check_plain_tensor(tensor, whole(picture), 32, 24);
}
GST_END_TEST

void add_refusal_tests(TCase *tests)
{
    tcase_add_loop_test(tests, test_bad_value, 0, G_N_ELEMENTS(bad_values));
    tcase_add_loop_test(tests, test_refusal, 0, G_N_ELEMENTS(refusals));
    tcase_add_test(tests, test_outsized_configs);
    tcase_add_test(tests, test_bad_value_while_playing);
}
