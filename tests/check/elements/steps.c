/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Patches, blur, YUV and gradients, and gpuresize's NV12 and I420. */
#include "tests/check/elements/rig.h"
#include "tests/check/elements/subjects.h"

#define PATCH_CAPS "layout=patches, patch-size=14, patch-merge=2, patch-frames=2, "

/* clang-format off */
static const struct {
    const char *chain, *downstream, *caps;
    int width, height, size, merge, frames;
} patch_cases[] = {
    /* A size that follows the source becomes whole blocks. */
    {"gpupreproc layout=patches", NULL, PATCH_CAPS "dimensions=(string)1176:32, width=112, height=56",
     112, 56, 14, 2, 2},
    {"gpupreproc", TENSOR_CAPS "layout=patches", PATCH_CAPS "dimensions=(string)1176:32", 112, 56, 14, 2, 2},
    {"gpupreproc patch-size=16 patch-frames=1 width=64", NULL, "layout=patches, dimensions=(string)768:8",
     64, 32, 16, 2, 1},
    {"gpupreproc", TENSOR_CAPS "layout=patches, patch-size=5, patch-merge=3", "dimensions=(string)150:252",
     105, 60, 5, 3, 2},
    {"gpupreproc layout=patches width=56 height=28", TENSOR_CAPS "dimensions=(string)1176:8:1:1",
     "layout=patches, dimensions=1176:8:1:1", 56, 28, 14, 2, 2},
    {"gpunormalize patch-size=3 patch-merge=1 patch-frames=3 crop=0,0,102,66", NULL,
     "dimensions=(string)81:748", 102, 66, 3, 1, 3},
    /* Large enough for the CPU's streaming stores. */
    {"gpupreproc layout=patches width=616 height=588", NULL, "dimensions=(string)1176:1848",
     616, 588, 14, 2, 2},
};
/* clang-format on */

GST_START_TEST(test_patches)
{
    const int size = patch_cases[__i__].size, frames = patch_cases[__i__].frames;
    g_autoptr(RefPicture) picture = noise("NV12", 102, 66);
    g_autoptr(Rig) rig = rig_new(patch_cases[__i__].chain, patch_cases[__i__].downstream);
    g_autoptr(GstBuffer) tensor = rig_convert(rig, picture, NULL);
    rig_check_caps(rig, patch_cases[__i__].caps);

    const GppValues values = gpp_values_default(GPP_ORDER_RGB, GPP_TYPE_FLOAT32);
    RefOutput output = ref_patches(patch_cases[__i__].width, patch_cases[__i__].height, size,
                                   patch_cases[__i__].merge, frames, 1, &values);
    assert_equals_uint64(gst_buffer_get_size(tensor), output.slot_stride);
    for (int frame = 0; frame < frames; frame++) {
        check_slot("patches", tensor, 0, whole(picture), output);
        for (int c = 0; c < 3; c++)
            output.offset[c] += sizeof(float) * size * size;
    }
}
GST_END_TEST

GST_START_TEST(test_patches_of_regions_and_padding)
{
    g_autoptr(RefPicture) picture = noise("RGB", 102, 66);
    g_autoptr(Rig) rig = rig_new("gpupreproc layout=patches width=56 height=56 fit=letterbox "
                                 "pad-color=mean mean=0.4 region-list=0,0,90,30;7,9,20,50 "
                                 "batch-size=3",
                                 NULL);
    g_autoptr(GstBuffer) tensor = rig_convert(rig, picture, NULL);
    rig_check_caps(rig, "dimensions=(string)1176:48, batch-size=3");

    GppValues values = gpp_values_default(GPP_ORDER_RGB, GPP_TYPE_FLOAT32);
    values.mean[0] = values.mean[1] = values.mean[2] = 0.4;
    values.pad_with_mean = true;
    RefSlot slots[] = {part(picture, (GppRect){0, 0, 90, 30}),
                       part(picture, (GppRect){7, 9, 20, 50}), whole(NULL)};
    for (int i = 0; i < 3; i++) {
        slots[i].scaling.fit = GPP_FIT_LETTERBOX;
        check_slot("patches", tensor, i, slots[i], ref_patches(56, 56, 14, 2, 2, 1, &values));
    }
}
GST_END_TEST

/* clang-format off */
static const struct {
    const char *properties, *downstream, *caps;
    GppChannelOrder order;
    bool interleaved;
    double blur;
} steps[] = {
    {"blur=1.5", NULL, "channel-order=rgb", GPP_ORDER_RGB, false, 1.5},
    {"blur=16 layout=nhwc", NULL, "layout=nhwc", GPP_ORDER_RGB, true, 16},
    {"channel-order=yuv", NULL, "dimensions=40:36:3:1", GPP_ORDER_YUV},
    {"", TENSOR_CAPS "channel-order=yuv, dimensions=(string)3:40:36", "layout=nhwc", GPP_ORDER_YUV, true},
    {"channel-order=gradient blur=0.8", NULL, "dimensions=40:36:2:1", GPP_ORDER_GRADIENT, false, 0.8},
    {"channel-order=gradient", TENSOR_CAPS "dimensions=(string)2:40:36", "layout=nhwc", GPP_ORDER_GRADIENT, true},
};
/* clang-format on */

GST_START_TEST(test_step)
{
    g_autofree char *chain =
        g_strconcat("gpupreproc width=40 height=36 fit=letterbox video-direction=90l "
                    "pad-color=200,100,50 ",
                    steps[__i__].properties, NULL);
    g_autoptr(RefPicture) picture = noise("I420", 102, 66);
    g_autoptr(Rig) rig = rig_new(chain, steps[__i__].downstream);
    g_autoptr(GstBuffer) tensor = rig_convert(rig, picture, NULL);
    rig_check_caps(rig, steps[__i__].caps);

    RefSlot slot = whole(picture);
    slot.orientation = GPP_ORIENTATION_90L;
    slot.scaling.fit = GPP_FIT_LETTERBOX;
    slot.scaling.blur = steps[__i__].blur;
    GppValues values = gpp_values_default(steps[__i__].order, GPP_TYPE_FLOAT32);
    memcpy(values.pad_color, (double[]){200, 100, 50}, sizeof values.pad_color);
    check_slot(chain, tensor, 0, slot, ref_tensor(40, 36, steps[__i__].interleaved, &values));
}
GST_END_TEST

GST_START_TEST(test_blurred_video_does_not_pass_through)
{
    g_autoptr(RefPicture) picture = noise("RGB", 30, 20);
    g_autoptr(Rig) rig = rig_new("gpuresize blur=2", NULL);
    g_autoptr(GstBuffer) video = rig_convert(rig, picture, NULL);
    RefSlot slot = whole(picture);
    slot.scaling.blur = 2;
    rig_check_video(rig, video, slot);
}
GST_END_TEST

/* clang-format off */
static const struct {
    const char *properties, *downstream, *caps;
} videos[] = {
    {"width=40 height=36", "format=NV12", "format=NV12, colorimetry=bt601, chroma-site=jpeg"},
    {"width=41 height=35 pad-color=mean", "format={Y444, I420}", "format=I420"},
    {"width=9 height=577", "format=I420", "colorimetry=bt709"},
    {"width=40 height=36", "format=NV12, colorimetry=bt709", "colorimetry=bt709"},
    {"width=40 height=36", "format=I420, colorimetry=(string)1:4:0:0", "format=I420"},
    {"width=40 height=36", "format=NV12, colorimetry={bt2020, bt709}", "colorimetry=bt709"},
    {"width=40 height=36 tone-map=false", "format=NV12, colorimetry=bt2020", "colorimetry=bt2020"},
    {"", "format={I420, NV12}", "format=NV12, width=102, height=66"},
    {"width=40 height=36", "format=NV12; video/x-raw, format=BGRx", "format=BGRx"},
};
/* clang-format on */

GST_START_TEST(test_yuv_video)
{
    g_autofree char *chain =
        g_strconcat("gpuresize fit=letterbox ", videos[__i__].properties, NULL);
    g_autofree char *downstream = g_strconcat("video/x-raw, ", videos[__i__].downstream, NULL);
    g_autoptr(RefPicture) picture = noise("NV12", 102, 66);
    g_autoptr(Rig) rig = rig_new(chain, downstream);
    g_autoptr(GstBuffer) video = rig_convert(rig, picture, NULL);
    RefSlot slot = whole(picture);
    slot.scaling.fit = GPP_FIT_LETTERBOX;
    rig_check_caps(rig, videos[__i__].caps);
    rig_check_video(rig, video, slot);
}
GST_END_TEST

GST_START_TEST(test_view_undoes_patches_and_yuv)
{
    g_autoptr(RefPicture) picture = noise("RGB", 56, 28);
    g_autoptr(Rig) rig =
        rig_new("gpupreproc layout=patches channel-order=yuv ! gputensorview", NULL);
    g_autoptr(GstBuffer) video = rig_convert(rig, picture, NULL);
    rig_check_caps(rig, "width=56, height=28");
    rig_check_video(rig, video, whole(picture));
}
GST_END_TEST

/* clang-format off */
static const struct {
    const char *chain, *downstream, *words;
} refusals[] = {
    {"gpupreproc layout=patches width=50 height=28", NULL, "width=50|layout=patches|28"},
    {"gpunormalize layout=patches", NULL, "width=64|layout=patches"},
    {"gpupreproc layout=patches size-multiple=32", NULL, "size-multiple=32|layout=patches"},
    {"gpupreproc layout=nhwc patch-size=16", NULL, "patch-size=16|layout=nhwc"},
    {"gpupreproc patch-merge=1", TENSOR_CAPS "dimensions=(string)8:8:3:1", "patch-merge=1|layout=nchw"},
    {"gpupreproc patch-size=0", NULL, "patch-size=0"},
    {"gpupreproc patch-size=300 patch-merge=2", NULL, "patch-size=300|patch-merge=2|512"},
    {"gpupreproc patch-frames=1000 width=2800 height=2800", NULL, "patch-frames=1000|2 GiB"},
    {"gpupreproc layout=patches", TENSOR_CAPS "dimensions=(string)1536:16", "1176:16|1536:16"},
    {"gpupreproc layout=patches", TENSOR_CAPS "dimensions=(string)8:8:3:1", "layout=patches|8:8:3:1"},
    {"gpupreproc layout=patches", TENSOR_CAPS "dimensions=1176:16", "dimensions=(string)"},
    {"gpupreproc", TENSOR_CAPS "dimensions=(string)8:8:2:1", "8:8:2:1|channel-order=gradient"},
    {"gpupreproc channel-order=gradient dtype=int8", NULL, "channel-order=gradient|dtype=int8"},
    {"gpupreproc channel-order=gradient recipe=clip", NULL, "channel-order=gradient|mean"},
    {"gpupreproc blur=16.5", NULL, "blur=16.5|16"},
    {"gpupreproc blur=-1", NULL, "blur=-1"},
    {"gpupreproc blur=2 recipe=arcface regions=meta", NULL, "blur=2|align"},
    {"gpupreproc blur=2 region-edge=pad regions=meta", NULL, "blur=2|region-edge"},
    {"gpupreproc channel-order=gradient region-list=rotated:30,20,9,9,45", NULL, "channel-order=gradient|rotated"},
    {"gpuresize", "video/x-raw, format=NV12, chroma-site=mpeg2", "chroma-site=jpeg|mpeg2"},
    {"gpuresize", "video/x-raw, format=NV12, colorimetry=bt2100-hlg", "tone-map=true|bt2100-hlg"},
    {"gpuresize", "video/x-raw, format=RGB, colorimetry={bt2020, bt2100-pq}", "tone-map=true|bt2020"},
};
/* clang-format on */

GST_START_TEST(test_refusal)
{
    check_refusal(refusals[__i__].chain, NULL, refusals[__i__].downstream, refusals[__i__].words);
}
GST_END_TEST

void add_step_tests(TCase *tests)
{
    tcase_add_loop_test(tests, test_patches, 0, G_N_ELEMENTS(patch_cases));
    tcase_add_test(tests, test_patches_of_regions_and_padding);
    tcase_add_loop_test(tests, test_step, 0, G_N_ELEMENTS(steps));
    tcase_add_test(tests, test_blurred_video_does_not_pass_through);
    tcase_add_loop_test(tests, test_yuv_video, 0, G_N_ELEMENTS(videos));
    tcase_add_test(tests, test_view_undoes_patches_and_yuv);
    tcase_add_loop_test(tests, test_refusal, 0, G_N_ELEMENTS(refusals));
}
