/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Colour that the coded stream states and the decoder's caps have lost. A stand-in for the decoder
 * gives every label that real ones do, on any GStreamer; clips.c has the real ones. */
#include "config.h"
#include "tests/check/elements/rig.h"
#include "tests/check/elements/subjects.h"

/* The parameter sets are x264's, x265's and libaom's. BARE ones state full range and no more. */
#define AVC "video/x-h264, stream-format=avc, alignment=au, codec_data=(buffer)"
#define HEVC                                                                                     \
    "video/x-h265, stream-format=hev1, alignment=au, codec_data=(buffer)"                        \
    "0101600000009000000000003cf000fcfdf8f800000f03200001001840010c01ffff0160000003009000000300" \
    "0003003c959809210001"
#define AVC_FULL_709                                                                             \
    AVC "0164000bffe100206764000bacd943046ffc070c0709b808080a000003000200000300641e28532c010006" \
        "68ebe3cb22c0fdf8f800"
#define AVC_BARE                                                                                 \
    AVC "0164000bffe1001d6764000bacd943046ffc070c0709b2000003000200000300641e28532c01000668ebe3" \
        "cb22c0fdf8f800"
#define AVC_HLG                                                                                  \
    AVC "016e000bffe10020676e000ba6cd943046ffc070c0709a848904a0000003002000000641e28532c0010006" \
        "68ebe3cb22c0fdfafa00"
#define HEVC_FULL_709                                                                           \
    HEVC "003142010101600000030090000003000003003ca0182020596566924cafff01c301c26e020202080000" \
         "03000800000300c84022000100074401c172b46240"
#define HEVC_BARE                                                                               \
    HEVC "002e42010101600000030090000003000003003ca0182020596566924cafff01c301c26c080000030008" \
         "00000300c84022000100074401c172b46240"
#define AV1_BARE "video/x-av1, codec_data=(buffer)81000c000a0a00000003b5fff36be421"

/* The stand-in passes its input on as frames with these caps. */
static GstCaps *decoded_caps;

static gboolean decoder_event(GstPad *pad, GstObject *decoder, GstEvent *event)
{
    if (GST_EVENT_TYPE(event) != GST_EVENT_CAPS)
        return gst_pad_event_default(pad, decoder, event);
    gst_event_unref(event);
    g_autoptr(GstPad) source = gst_element_get_static_pad(GST_ELEMENT(decoder), "src");
    g_autoptr(GstCaps) current = gst_pad_get_current_caps(source);
    return (current && gst_caps_is_equal(current, decoded_caps)) ||
           gst_pad_push_event(source, gst_event_new_caps(decoded_caps));
}

static GstFlowReturn decoder_chain(GstPad *pad, GstObject *decoder, GstBuffer *frame)
{
    g_autoptr(GstPad) source = gst_element_get_static_pad(GST_ELEMENT(decoder), "src");
    return gst_pad_push(source, frame);
}

typedef GstElement StandIn;
typedef GstElementClass StandInClass;
GType stand_in_get_type(void);
G_DEFINE_TYPE(StandIn, stand_in, GST_TYPE_ELEMENT)

static void stand_in_class_init(StandInClass *klass)
{
    g_autoptr(GstCaps) any = gst_caps_new_any();
    gst_element_class_set_static_metadata(klass, "Stand-in", "Decoder", "Decodes nothing", "Tests");
    gst_element_class_add_pad_template(
        klass, gst_pad_template_new("sink", GST_PAD_SINK, GST_PAD_ALWAYS, any));
    gst_element_class_add_pad_template(
        klass, gst_pad_template_new("src", GST_PAD_SRC, GST_PAD_ALWAYS, any));
}

static void stand_in_init(StandIn *self)
{
    GstPad *sink = gst_pad_new_from_template(gst_element_get_pad_template(self, "sink"), "sink");
    gst_pad_set_event_function(sink, decoder_event);
    gst_pad_set_chain_function(sink, decoder_chain);
    gst_element_add_pad(self, sink);
    gst_element_add_pad(
        self, gst_pad_new_from_template(gst_element_get_pad_template(self, "src"), "src"));
}

static void decode_as(const RefPicture *picture, const char *colorimetry)
{
    gst_clear_caps(&decoded_caps);
    decoded_caps = frame_caps(picture, NULL);
    if (colorimetry)
        gst_caps_set_simple(decoded_caps, "colorimetry", G_TYPE_STRING, colorimetry, NULL);
}

static void clear_decoded_caps(void)
{
    gst_clear_caps(&decoded_caps);
}

static GstVideoColorimetry parse_colorimetry(const char *text)
{
    GstVideoColorimetry color = {0};
    fail_unless(!text || gst_video_colorimetry_from_string(&color, text));
    return color;
}

static void check_label(Rig *rig, const char *expected, const char *what)
{
    g_autoptr(GstElement) element = gst_bin_get_by_name(GST_BIN(rig->harness->element), "it");
    g_autoptr(GstPad) pad = gst_element_get_static_pad(element, "sink");
    g_autoptr(GstCaps) caps = gst_pad_get_current_caps(pad);
    const char *label = gst_structure_get_string(gst_caps_get_structure(caps, 0), "colorimetry");
    const GstVideoColorimetry got = parse_colorimetry(label), wanted = parse_colorimetry(expected);
    fail_if(memcmp(&got, &wanted, sizeof got), "%s gives %s, not %s", what, GST_STR_NULL(label),
            GST_STR_NULL(expected));
}

/* clang-format off */
static const struct {
    const char *coded, *decoded, *between, *expected;
} cases[] = {
    /* qtdemux says limited, and the decoder believes it. */
    {AVC_FULL_709 ", colorimetry=bt709",  "bt709", "identity", "1:3:5:1"},
    {HEVC_FULL_709 ", colorimetry=bt709", "bt709", "identity", "1:3:5:1"},
    {AVC_FULL_709 ", colorimetry=(string)1:3:5:1", "1:3:5:1", "identity", "1:3:5:1"},
    /* A container that knows a part keeps the parser from adding the rest. */
    {AVC_HLG ", colorimetry=(string)2:0:0:0", "2:0:0:0", "identity", "bt2100-hlg"},
    {AVC_HLG ", colorimetry=(string)2:0:0:0", "bt601",   "identity", "bt2100-hlg"},
    /* Some decoders drop the label. */
    {HEVC_FULL_709, NULL, "identity", "1:3:5:1"},
    {AVC_HLG, NULL, "identity", "bt2100-hlg"},
    {"video/x-vp9, colorimetry=bt2100-pq", NULL, "identity", "bt2100-pq"},
    {"image/jpeg", NULL, "identity", "1:4:0:0"},
    {"video/x-vp9", NULL, "identity", NULL},
    {"video/x-vp8, colorimetry=(string)2:0:0:0", "2:0:0:0", "identity", "2:4:0:0"},
    {"video/x-vp8", "bt709", "identity", "2:4:5:1"},
    /* What the container does say counts. */
    {"video/x-vp8, colorimetry=bt709", "bt709", "identity", "bt709"},
    {AVC_HLG ", colorimetry=bt709", "bt709", "identity", "bt709"},
    {AVC_HLG ", colorimetry=(string)1:6:15:7", "1:6:15:7", "identity", "1:6:15:7"},
#ifdef HAVE_CODECPARSERS
    {AVC_BARE ", colorimetry=bt709", "bt709", "identity", "1:3:5:1"},
    {HEVC_BARE, NULL, "identity", "1:0:0:0"},
    {AV1_BARE,  NULL, "identity", "1:0:0:0"},
#endif
    /* Elements that keep the samples, and those that do not. */
    {AVC_FULL_709, "bt709", "queue ! tee ! videoconvert ! video/x-raw,format=NV12,colorimetry=bt709",
     "1:3:5:1"},
    {AVC_FULL_709, "bt709", "capssetter caps=video/x-raw,framerate=5/1", "1:3:5:1"},
    {AVC_FULL_709, "bt709", "capssetter caps=video/x-raw,colorimetry=bt709", "bt709"},
    {AVC_FULL_709, "bt709", "videoconvert ! video/x-raw,colorimetry=bt601", "bt601"},
    {AVC_FULL_709, "bt709", "videoconvert ! video/x-raw,format=RGB ! "
                            "videoconvert ! video/x-raw,format=I420,colorimetry=bt709", "bt709"},
};
/* clang-format on */

GST_START_TEST(test_labels)
{
    g_autoptr(RefPicture) picture = noise("I420", 32, 16);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *chain =
            g_strdup_printf("standindec ! %s ! gpupreproc name=it", cases[i].between);
        g_autoptr(Rig) rig = rig_new(chain, NULL);
        decode_as(picture, cases[i].decoded);
        gst_harness_set_src_caps_str(rig->harness, cases[i].coded);
        gst_buffer_unref(rig_process(rig, frame_new(picture)));
        g_autofree char *what = g_strdup_printf("Case %zu", i);
        check_label(rig, cases[i].expected, what);
    }
}
GST_END_TEST

/* The decoder's caps are the same for both streams, so it sends them once. */
GST_START_TEST(test_next_stream_has_its_own_range)
{
    g_autoptr(RefPicture) picture = noise("I420", 32, 16);
    g_autoptr(Rig) rig = rig_new("standindec ! gpupreproc", NULL);
    decode_as(picture, "bt709");
    for (int stream = 0; stream < 3; stream++) {
        g_autofree char *id = g_strdup_printf("%d", stream);
        picture->color = (GppColor){GPP_MATRIX_BT709, stream != 1, true};
        gst_harness_push_event(rig->harness, gst_event_new_stream_start(id));
        gst_harness_set_src_caps_str(rig->harness, stream == 1 ? "video/x-vp9" : AVC_FULL_709);
        g_autoptr(GstBuffer) tensor = rig_process(rig, frame_new(picture));
        check_plain_tensor(tensor, whole(picture), 32, 16);
    }
}
GST_END_TEST

GST_START_TEST(test_grey_jpeg_is_full_range)
{
    g_autoptr(RefPicture) picture = noise("GRAY8", 32, 16);
    g_autoptr(Rig) rig = rig_new("standindec ! gpupreproc", NULL);
    decode_as(picture, "2:4:7:1");
    gst_harness_set_src_caps_str(rig->harness, "image/jpeg, colorimetry=(string)2:4:7:1");
    g_autoptr(GstBuffer) tensor = rig_process(rig, frame_new(picture));
    check_plain_tensor(tensor, whole(picture), 32, 16);
}
GST_END_TEST

GST_START_TEST(test_cut_parameter_sets_say_nothing_wrong)
{
    static const char *const whole_caps[] = {AVC_FULL_709, HEVC_FULL_709, AV1_BARE};
    g_autoptr(RefPicture) picture = noise("I420", 32, 16);
    g_autoptr(Rig) rig = rig_new("standindec ! gpupreproc name=it", NULL);
    decode_as(picture, "bt709");
    for (size_t i = 0; i < G_N_ELEMENTS(whole_caps); i++) {
        const int start = (int)(strrchr(whole_caps[i], ')') + 1 - whole_caps[i]);
        for (int digits = 2; digits < ((int)strlen(whole_caps[i]) - start) / 2; digits += 2) {
            g_autofree char *cut = g_strndup(whole_caps[i], start + digits);
            gst_harness_push_event(rig->harness, gst_event_new_stream_start(cut));
            gst_harness_set_src_caps_str(rig->harness, cut);
            gst_buffer_unref(rig_process(rig, frame_new(picture)));
            check_label(rig, "bt709", cut);
        }
    }
}
GST_END_TEST

void add_coded_color_tests(TCase *tests)
{
    gst_element_register(NULL, "standindec", GST_RANK_NONE, stand_in_get_type());
    tcase_add_checked_fixture(tests, NULL, clear_decoded_caps);
    tcase_add_test(tests, test_labels);
    tcase_add_test(tests, test_next_stream_has_its_own_range);
    tcase_add_test(tests, test_grey_jpeg_is_full_range);
    tcase_add_test(tests, test_cut_parameter_sets_say_nothing_wrong);
}
