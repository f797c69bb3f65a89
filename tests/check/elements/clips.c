/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Files from real encoders and muxers, behind plain decodebin. */
#include "tests/check/elements/media-files.h"
#include "tests/check/elements/subjects.h"

#define X264 "x264enc threads=1 speed-preset=ultrafast ! h264parse"
/* With B-frames, x265 gives a lone frame a random decoding time. */
#define X265 "x265enc tune=zerolatency option-string=pools=none log-level=none ! h265parse"
#define VP9 "vp9enc deadline=1 ! vp9parse"
/* What the muxer is told, and writes beside the parameter sets. */
#define LABELLED(type, colorimetry) " ! capssetter caps=" type ",colorimetry=" colorimetry

/* A flat picture survives coding, so the tensor can be held against the frame that went in. */
static void check_clip(const char *format, const char *colorimetry, const char *encoder)
{
    const int shift = g_str_equal(format, "I420") ? 0 : 2;
    g_autoptr(RefPicture) picture =
        flat_picture(format, 64, 64, (int[]){70 << shift, 100 << shift, 170 << shift});
    g_autofree char *fields = g_strdup_printf("colorimetry=(string)%s", colorimetry);
    g_autoptr(Rig) rig = rig_new("gpupreproc", NULL);
    g_autoptr(GstBuffer) expected = rig_convert(rig, picture, fields);
    media_encode("clip", picture, fields, encoder);
    g_autoptr(GPtrArray) tensors = media_play("clip", "decodebin ! gpupreproc");
    fail_unless(tensors->len == 1, "%s gives %u tensors", encoder, tensors->len);

    for (int c = 0; c < 3; c++) {
        const gsize middle = sizeof(float) * (64 * 64 * c + 64 * 32 + 32);
        float got, wanted;
        gst_buffer_extract(tensors->pdata[0], middle, &got, sizeof got);
        gst_buffer_extract(expected, middle, &wanted, sizeof wanted);
        fail_unless(ABS(got - wanted) * 255 < 3, "%s through %s: channel %d is %.1f, not %.1f",
                    colorimetry, encoder, c, got * 255, wanted * 255);
    }
}

GST_START_TEST(test_full_range)
{
    static const char *const encoders[] = {
        X264 " ! mp4mux",
        X264 " ! qtmux",
        X264 " ! matroskamux",
        VP9 " ! matroskamux",
        X264 " ! qtmux name=mux audiotestsrc num-buffers=1 ! mux. mux.",
        X264 LABELLED("video/x-h264", "bt709") " ! qtmux",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(encoders); i++)
        check_clip("I420", "1:3:5:1", encoders[i]);
    check_clip("I420", "bt709", X264 " ! mp4mux");
}
GST_END_TEST

/* The decoder gives its first frame when the parser has gone on to the next parameter sets. */
GST_START_TEST(test_colour_changes_in_mid_stream)
{
    static const char *const labels[] = {"colorimetry=bt709", "colorimetry=(string)1:4:5:1",
                                         "colorimetry=bt709"};
    static const char *const chain =
        "h264parse ! avdec_h264 thread-type=frame max-threads=4 ! gpupreproc";
    g_autoptr(RefPicture) picture = flat_picture("I420", 64, 64, (int[]){70, 100, 170});
    g_autofree char *path = media_path("clip");
    g_autoptr(GByteArray) joined = g_byte_array_new();
    g_autoptr(GPtrArray) alone = g_ptr_array_new_with_free_func((GDestroyNotify)gst_buffer_unref);
    for (size_t i = 0; i < G_N_ELEMENTS(labels); i++) {
        g_autofree char *bytes = NULL;
        gsize size;
        media_encode("clip", picture, labels[i], X264 " ! video/x-h264,stream-format=byte-stream");
        fail_unless(g_file_get_contents(path, &bytes, &size, NULL));
        g_byte_array_append(joined, (guint8 *)bytes, size);
        g_ptr_array_extend_and_steal(alone, media_play("clip", chain));
    }
    fail_unless(g_file_set_contents(path, (char *)joined->data, joined->len, NULL));
    g_autoptr(GPtrArray) tensors = media_play("clip", chain);
    assert_equals_int(tensors->len, G_N_ELEMENTS(labels));
    assert_equals_int(alone->len, tensors->len);
    for (guint i = 0; i < tensors->len; i++) {
        float red, red_alone;
        gst_buffer_extract(tensors->pdata[i], 0, &red, sizeof red);
        gst_buffer_extract(alone->pdata[i], 0, &red_alone, sizeof red_alone);
        assert_equals_float(red, red_alone);
    }
}
GST_END_TEST

GST_START_TEST(test_full_range_hevc)
{
    check_clip("I420", "1:3:5:1", X265 " ! mp4mux");
    check_clip("I420", "1:3:5:1", X265 " ! qtmux");
}
GST_END_TEST

GST_START_TEST(test_hdr)
{
    check_clip("I420_10LE", "bt2100-hlg", X265 " ! qtmux");
    check_clip("I420_10LE", "1:6:14:7", X265 " ! mp4mux");
    check_clip("I420_10LE", "bt2100-hlg",
               X265 LABELLED("video/x-h265", "2:0:0:0") " ! matroskamux");
}
GST_END_TEST

GST_START_TEST(test_webp)
{
    g_autoptr(RefPicture) picture = noise("RGB", 32, 16);
    media_encode("a.webp", picture, NULL, "webpenc");
    media_add_exif("a.webp", 8, 0);
    g_autoptr(GPtrArray) tensors = media_play("a.webp", "decodebin ! gpupreproc");
    check_directions(tensors, "90l", "WebP");
}
GST_END_TEST

/* jpegparse says nothing of a picture with no orientation. */
GST_START_TEST(test_parsed_sequence)
{
    static const int orientations[] = {6, 6, 0, 0, 3, 0};
    g_autoptr(RefPicture) picture = noise("I420", 32, 16);
    for (size_t i = 0; i < G_N_ELEMENTS(orientations); i++) {
        g_autofree char *name = g_strdup_printf("%zu.jpg", i);
        media_encode(name, picture, NULL, "jpegenc");
        if (orientations[i])
            media_add_exif(name, orientations[i], 0);
    }
    g_autoptr(Pipeline) pipeline = pipeline_new(
        "multifilesrc name=files ! jpegparse ! jpegdec ! gpupreproc width=8 height=8 ! " TEST_SINK);
    g_autofree char *pattern = media_path("%d.jpg");
    g_object_set(pipeline_child(pipeline, "files"), "location", pattern, NULL);
    pipeline_play(pipeline);
    g_autoptr(GPtrArray) tensors = pipeline_pull_all(pipeline);
    check_directions(tensors, "90r 90r identity identity 180 identity", "The sequence");
}
GST_END_TEST

void add_clip_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, media_folder_make, media_folder_remove);
    tcase_add_test(tests, test_full_range);
    tcase_add_test(tests, test_colour_changes_in_mid_stream);
    tcase_add_test(tests, test_parsed_sequence);
}

/* conda-forge's GStreamer has neither encoder. */
void add_hevc_and_webp_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, media_folder_make, media_folder_remove);
    tcase_add_test(tests, test_full_range_hevc);
    tcase_add_test(tests, test_hdr);
    tcase_add_test(tests, test_webp);
}
