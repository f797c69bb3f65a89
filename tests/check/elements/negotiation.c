/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Who decides the tensor's size, type and layout. */
#include "tests/check/elements/rig.h"
#include "tests/check/elements/subjects.h"

/* What NNStreamer's tensor_filter answers to a caps query. */
#define ANY_RATE "framerate=(fraction)[0/1, 2147483647/1]"
#define TENSOR_FILTER(dimensions, type)                                               \
    "other/tensor, " ANY_RATE ", dimension=(string)" dimensions ", type=" type        \
    "; " TENSOR_CAPS ANY_RATE ", dimensions=(string)" dimensions ", types=" type "; " \
    "other/tensors, format=flexible, " ANY_RATE
#define MODEL(dimensions) TENSOR_CAPS "dimensions=(string)" dimensions

typedef struct Decision {
    const char *chain, *input_fields, *downstream;
    const char *expected; /* caps fields, or the words of an error */
    gsize size;
} Decision;

/* clang-format off */
static const Decision decisions[] = {
    {"gpupreproc", NULL, NULL,
     "format=static, num_tensors=1, types=float32, dimensions=64:48:3:1, framerate=25/1, "
     "layout=nchw, channel-order=rgb", 64 * 48 * 12},
    {"gpupreproc layout=nhwc dtype=uint8 channel-order=bgr", "framerate=0/1", NULL,
     "types=uint8, dimensions=3:64:48:1, framerate=0/1, layout=nhwc, channel-order=bgr", 64 * 48 * 3},
    {"gpupreproc channel-order=gray dtype=float16 batch-size=2", NULL, NULL,
     "types=float16, dimensions=64:48:1:2", 64 * 48 * 4},

    /* One side keeps the aspect of the recipe, else of the source as it is shown. */
    {"gpupreproc width=30", NULL, NULL, "dimensions=30:23:3:1"},
    {"gpupreproc height=12 width=0", NULL, NULL, "dimensions=16:12:3:1"},
    {"gpupreproc width=30 recipe=vit", NULL, NULL, "dimensions=30:30:3:1"},
    {"gpupreproc", "pixel-aspect-ratio=16/11", NULL, "dimensions=93:48:3:1"},
    {"gpupreproc crop=60,8,10,20 video-direction=90r", "pixel-aspect-ratio=2/1", NULL,
     "dimensions=20:8:3:1"},

    /* A model configures the element. */
    {"gpupreproc", NULL, TENSOR_FILTER("32:24:3:1", "float32"),
     "dimensions=32:24:3:1, types=float32, layout=nchw, framerate=25/1", 32 * 24 * 12},
    {"gpupreproc", NULL, TENSOR_FILTER("3:32:24:2", "uint8"),
     "dimensions=3:32:24:2, types=uint8, layout=nhwc", 32 * 24 * 6},
    {"gpupreproc recipe=yolox", NULL, TENSOR_FILTER("32:24:3:1", "float16"),
     "dimensions=32:24:3:1, types=float16, channel-order=bgr"},
    {"gpupreproc recipe=yolox", NULL, TENSOR_CAPS "channel-order=rgb, layout=nhwc, types=int8",
     "dimensions=3:640:640:1, types=int8, channel-order=rgb"},
    {"gpupreproc", NULL, MODEL("28:28:1:1"), "channel-order=gray, layout=nchw", 28 * 28 * 4},
    {"gpupreproc", NULL, MODEL("1:28:28:1"), "channel-order=gray, layout=nhwc", 28 * 28 * 4},
    {"gpupreproc", NULL, MODEL("32:24:3"), "dimensions=32:24:3", 32 * 24 * 12},
    {"gpupreproc", NULL, MODEL("32:24"), "dimensions=(string)32:24, channel-order=gray", 32 * 24 * 4},
    {"gpupreproc", NULL, MODEL("32:24:3:2:1:1:1:1"), "dimensions=32:24:3:2:1:1:1:1", 32 * 24 * 24},
    {"gpupreproc", NULL, MODEL("3:8:3:1"), "layout=nchw"},
    {"gpupreproc layout=nhwc", NULL, MODEL("3:8:3:1"), "layout=nhwc"},
    {"gpupreproc", NULL, MODEL("3:8:3:1, layout=nhwc"), "layout=nhwc"},
    {"gpupreproc width=1 height=1", NULL, MODEL("1:1:3:1"), "dimensions=1:1:3:1", 12},

    /* Lists only constrain, unless properties leave one choice. */
    {"gpupreproc", NULL, TENSOR_CAPS "types={uint8, float32}", "types=float32"},
    {"gpupreproc", NULL, TENSOR_CAPS "types=uint8; " TENSOR_CAPS "types=float32", "types=float32"},
    {"gpupreproc", NULL, TENSOR_CAPS "types={int64, uint8}", "types=uint8"},
    {"gpupreproc", NULL, MODEL("{32:24:3:1, 64:48:3:1}"), "dimensions=64:48:3:1"},
    {"gpupreproc recipe=vit", NULL, MODEL("{32:32:3:1, 224:224:3:1}"), "dimensions=224:224:3:1"},
    {"gpupreproc dtype=uint8", NULL,
     MODEL("32:24:3:1, types=float32; ") MODEL("3:16:8:1, types=uint8"), "dimensions=3:16:8:1"},
    {"gpupreproc width=16", NULL, MODEL("{32:24:3:1, 16:40:3:1}"), "dimensions=16:40:3:1"},

    {"gpunormalize", "pixel-aspect-ratio=2/1", NULL, "dimensions=64:48:3:1"},
    {"gpunormalize crop=1,1,10,20 video-direction=90l", NULL, NULL, "dimensions=20:10:3:1"},
    {"gpunormalize", NULL, TENSOR_FILTER("3:64:48:1", "uint8"), "layout=nhwc", 64 * 48 * 3},

    {"gpuresize", "pixel-aspect-ratio=2/1", NULL,
     "format=RGB, width=128, height=48, pixel-aspect-ratio=1/1, framerate=25/1"},
    {"gpuresize", NULL, "video/x-raw, format={BGRx, RGB}, width=32", "format=RGB, height=24"},
    {"gpuresize", NULL, "video/x-raw, width=[16, 4096], height=[16, 4096]", "width=64, height=48"},
    {"gpuresize", NULL, "video/x-raw, width=[1, 32]", "width=32, height=24"},
    {"gpuresize", NULL, "video/x-raw, height=[96, 200]", "width=128, height=96"},
    {"gpuresize", NULL, "video/x-raw(ANY)", "format=RGB", 64 * 48 * 3},
    /* onnxinference */
    {"gpuresize fit=letterbox", "pixel-aspect-ratio=16/11",
     "video/x-raw, format={RGB, RGBA, BGR, BGRA}, width=30, height=30, pixel-aspect-ratio=1/1, " ANY_RATE,
     "format=RGB, width=30, height=30, pixel-aspect-ratio=1/1", 92 * 30},
};

static const Decision clashes[] = {
    {"gpupreproc width=16", NULL, TENSOR_FILTER("32:24:3:1", "float32"), "width=16|32"},
    {"gpupreproc height=16", NULL, MODEL("32:24:3:1"), "height=16|24"},
    {"gpupreproc dtype=uint8", NULL, TENSOR_FILTER("32:24:3:1", "float32"), "dtype=uint8|float32"},
    {"gpupreproc layout=nchw", NULL, MODEL("3:32:24:1"), "layout=nchw|3:32:24:1"},
    {"gpupreproc channel-order=rgb", NULL, MODEL("32:24:1:1"), "channel-order=rgb|gray"},
    {"gpupreproc batch-size=4", NULL, MODEL("32:24:3:1"), "batch-size=4|32:24:3:1"},
    {"gpupreproc", NULL, MODEL("32:24:4:1"), "32:24:4:1|channels"},
    {"gpupreproc", NULL, MODEL("32:24:3:1:2"), "32:24:3:1:2|fourth"},
    {"gpupreproc", NULL, MODEL("32:0:3:1"), "32:0:3:1"},
    {"gpupreproc", NULL, MODEL("wide"), "wide"},
    {"gpupreproc", NULL, TENSOR_FILTER("1:1:3:1", "float32"), "fixed size"},
    {"gpupreproc recipe=vit", NULL, TENSOR_FILTER("3:1:1:1", "float32"), "fixed size"},
    {"gpupreproc width=32 height=32", NULL, MODEL("1:1:3:1"), "width=32|fixed size"},
    {"gpupreproc", NULL, TENSOR_CAPS "types=float64", "float64"},
    {"gpupreproc", NULL, TENSOR_CAPS "framerate=30/1", "25/1|30/1"},
    {"gpupreproc", NULL, TENSOR_CAPS "width=0, height=8", "width=0"},
    {"gpupreproc", NULL, TENSOR_CAPS "batch-size=-1", "batch-size=-1"},
    {"gpupreproc recipe=clip", NULL, MODEL("32:24:3:1, types=uint8"), "quant-scale"},
    {"gpupreproc", "interlace-mode=alternate", NULL, "alternate"},
    {"gpunormalize", NULL, MODEL("32:24:3:1"), "64|32"},
    {"gpuresize width=16", NULL, "video/x-raw, width=32", "width=16|32"},
    {"gpuresize", NULL, "video/x-raw, pixel-aspect-ratio=2/1", "pixel-aspect-ratio|2/1"},
};
/* clang-format on */

GST_START_TEST(test_decision)
{
    const Decision *d = &decisions[__i__];
    g_autoptr(RefPicture) picture = noise("NV12", 64, 48);
    g_autoptr(Rig) rig = rig_new(d->chain, d->downstream);
    g_autoptr(GstBuffer) output = rig_convert(rig, picture, d->input_fields);
    rig_check_caps(rig, d->expected);
    if (g_regex_match_simple("dimensions=(\\d+:){3}2\\b", d->expected, 0, 0))
        rig_check_warning(rig, "2 slots|clip-length|batch-frames");
    if (d->size)
        assert_equals_uint64(gst_buffer_get_size(output), d->size);
}
GST_END_TEST

GST_START_TEST(test_clash)
{
    const Decision *d = &clashes[__i__];
    check_refusal(d->chain, d->input_fields, d->downstream, d->expected);
}
GST_END_TEST

GST_START_TEST(test_reconfigure_decides_again)
{
    g_autoptr(RefPicture) picture = noise("I420", 64, 48);
    g_autoptr(Rig) rig = rig_new("gpupreproc", TENSOR_FILTER("32:24:3:1", "float32"));
    rig_check_plain(rig, whole(picture), NULL, 32, 24);

    gst_harness_set_sink_caps_str(rig->harness, TENSOR_FILTER("3:20:10:1", "uint8"));
    g_autoptr(GstBuffer) bytes = rig_process(rig, frame_new(picture));
    const GppValues values = gpp_values_default(GPP_ORDER_RGB, GPP_TYPE_UINT8);
    rig_check_caps(rig, "dimensions=3:20:10:1, types=uint8");
    check_slot("uint8", bytes, 0, whole(picture), ref_tensor(20, 10, true, &values));

    gst_harness_set_sink_caps_str(rig->harness, "ANY");
    g_autoptr(GstBuffer) unconstrained = rig_process(rig, frame_new(picture));
    check_plain_tensor(unconstrained, whole(picture), 64, 48);
}
GST_END_TEST

GST_START_TEST(test_rate_is_always_stated)
{
    g_autoptr(RefPicture) picture = noise("RGB", 8, 8);
    g_autoptr(Rig) rig = rig_new("gpupreproc", NULL);
    gst_harness_set_src_caps_str(rig->harness, "video/x-raw, format=RGB, width=8, height=8");
    gst_buffer_unref(rig_process(rig, frame_new(picture)));
    rig_check_caps(rig, "framerate=0/1");
}
GST_END_TEST

GST_START_TEST(test_upstream_is_told)
{
    g_autoptr(Rig) normalize = rig_new("gpunormalize", TENSOR_FILTER("3:32:24:1", "uint8"));
    g_autoptr(GstCaps) sized = gst_pad_peer_query_caps(normalize->harness->srcpad, NULL);
    for (guint i = 0; i < gst_caps_get_size(sized); i++)
        check_fields(gst_caps_get_structure(sized, i), "width=32, height=24");

    g_autoptr(Rig) preproc = rig_new("gpupreproc", MODEL("32:24:3:1, framerate=15/1"));
    g_autoptr(GstCaps) any_size = gst_pad_peer_query_caps(preproc->harness->srcpad, NULL);
    const guint last = gst_caps_get_size(any_size) - 1;
    check_fields(gst_caps_get_structure(any_size, last), "width=[1, 2147483647], framerate=15/1");
    fail_unless(gst_caps_features_is_equal(gst_caps_get_features(any_size, last),
                                           GST_CAPS_FEATURES_MEMORY_SYSTEM_MEMORY));
}
GST_END_TEST

/* NNStreamer warns about a list of types. */
GST_START_TEST(test_template_names_no_types)
{
    g_autoptr(Rig) rig = rig_new("gpupreproc", NULL);
    g_autoptr(GstCaps) caps =
        gst_pad_template_get_caps(gst_element_get_pad_template(rig->element, "src"));
    for (guint i = 0; i < gst_caps_get_size(caps); i++)
        fail_if(gst_structure_has_field(gst_caps_get_structure(caps, i), "types"));
}
GST_END_TEST

void add_negotiation_tests(TCase *tests)
{
    tcase_add_loop_test(tests, test_decision, 0, G_N_ELEMENTS(decisions));
    tcase_add_loop_test(tests, test_clash, 0, G_N_ELEMENTS(clashes));
    tcase_add_test(tests, test_reconfigure_decides_again);
    tcase_add_test(tests, test_rate_is_always_stated);
    tcase_add_test(tests, test_upstream_is_told);
    tcase_add_test(tests, test_template_names_no_types);
}
