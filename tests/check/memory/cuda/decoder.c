/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* NVDEC in front. */
#include "tests/check/memory/cuda/common.h"

enum {
    N_FRAMES = 12 /* in the clip */
};

static const char *const decoders[] = {"h264parse ! nvh264dec", "decodebin"};
static const char *const chains[] = {SCALER " name=ours",
                                     "gpuresize width=48 height=40 name=ours ! gpunormalize"};

/* decodebin may not come to NVDEC by itself. */
static void prefer_nvdec(void)
{
    g_autoptr(GstElementFactory) factory = gst_element_factory_find("nvh264dec");
    gst_plugin_feature_set_rank(GST_PLUGIN_FEATURE(factory), GST_RANK_PRIMARY + 100);
}

GST_START_TEST(decoded_frames_become_tensors_with_no_copy)
{
    const char *chain = chains[__i__ % 2];
    g_autofree char *source = g_strdup_printf("filesrc location=\"%s\" ! %s",
                                              g_getenv("GPP_TEST_CLIP"), decoders[__i__ / 2]);
    g_autoptr(Consumer) consumer = consumer_new();
    prefer_nvdec();

    test_backend = "auto";
    Pipeline *pipeline = pipeline_new("%s ! %s ! " CUDA_TENSOR " ! " TEST_SINK, source, chain);
    test_backend = "cuda";
    pipeline_play(pipeline);
    for (GstSample *sample; (sample = pipeline_pull(pipeline, "sink")); gst_sample_unref(sample))
        consumer_take(consumer, gst_buffer_ref(gst_sample_get_buffer(sample)), false);
    check_routes(pipeline_child(pipeline, "ours"), "cuda", "cuda");
    pipeline_free(pipeline);

    g_autoptr(GPtrArray) expected = cpu_results(source, chain);
    assert_equals_int(expected->len, N_FRAMES);
    for (int n = 0; n < N_FRAMES; n++) {
        g_autoptr(GstBuffer) result = consumer_result(consumer, n);
        check_same_bytes(result, expected->pdata[n]);
    }
}
GST_END_TEST

void add_decoder_tests(TCase *tests)
{
    tcase_add_loop_test(tests, decoded_frames_become_tensors_with_no_copy, 0, 4);
}
