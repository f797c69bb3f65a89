/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What decoders and cameras send: formats, strides, colour, crop metas, aspect and orientation. */
#include "tests/check/elements/rig.h"
#include "tests/check/elements/subjects.h"

GST_START_TEST(test_every_format_however_it_is_stored)
{
    static const FrameStorage storages[] = {
        {.lead = 13, .row_padding = 7},
        {.row_padding = 32, .memory_per_plane = true},
        {.lead = 2, .row_padding = 2, .bottom_up = true},
    };
    g_autoptr(Rig) rig = rig_new("gpupreproc width=24 height=18", NULL);
    for (int f = 0; f < ref_n_formats; f++) {
        g_autoptr(RefPicture) picture = noise(ref_formats[f].name, 37, 23);
        g_autoptr(GstBuffer) tight = rig_convert(rig, picture, NULL);
        check_plain_tensor(tight, whole(picture), 24, 18);
        for (size_t s = 0; s < G_N_ELEMENTS(storages); s++) {
            g_autoptr(GstBuffer) tensor = rig_process(rig, frame_new_stored(picture, storages[s]));
            check_same_bytes(tensor, tight);
        }
    }
    if (testing_cpu())
        assert_equals_uint64(stat_of(rig->element, "bytes-copied"), 0);
}
GST_END_TEST

GST_START_TEST(test_plane_in_two_memories)
{
    g_autoptr(RefPicture) picture = noise("NV12", 64, 48);
    g_autoptr(Rig) rig = rig_new("gpupreproc", NULL);
    g_autoptr(GstBuffer) frame = frame_new(picture);
    const GstBufferCopyFlags deep = GST_BUFFER_COPY_ALL | GST_BUFFER_COPY_DEEP;
    GstBuffer *split = gst_buffer_append(gst_buffer_copy_region(frame, deep, 0, 1001),
                                         gst_buffer_copy_region(frame, deep, 1001, -1));
    rig_set_input(rig, picture, NULL);
    g_autoptr(GstBuffer) tensor = rig_process(rig, split);
    check_plain_tensor(tensor, whole(picture), 64, 48);
    fail_unless(stat_of(rig->element, "bytes-copied") >= 64 * 48);
}
GST_END_TEST

/* clang-format off */
static const struct {
    const char *properties, *fields;
    int height;
    GppColor color;
} colors[] = {
    {NULL, NULL,                      576, {GPP_MATRIX_BT601, false, true}},
    {NULL, NULL,                      578, {GPP_MATRIX_BT709, false, true}},
    {NULL, "colorimetry=bt709",       16,  {GPP_MATRIX_BT709, false, true}},
    {NULL, "colorimetry=bt601",       720, {GPP_MATRIX_BT601, false, true}},
    {NULL, "colorimetry=2:6:0:0",     16,  {GPP_MATRIX_BT2020, false, true}},
    {NULL, "colorimetry=1:0:0:0",     16,  {GPP_MATRIX_BT601, true, true}},
    {NULL, "colorimetry=1:0:0:0",     720, {GPP_MATRIX_BT709, true, true}},
    {NULL, "colorimetry=0:3:0:0",     16,  {GPP_MATRIX_BT709, false, true}},
    {NULL, "chroma-site=jpeg",        16,  {GPP_MATRIX_BT601}},
    {NULL, "chroma-site=mpeg2",       16,  {GPP_MATRIX_BT601, false, true}},
    {NULL, "chroma-site=cosited",     16,  {GPP_MATRIX_BT601, false, true, true}},
    {"color-matrix=bt2020", "colorimetry=bt709",   16, {GPP_MATRIX_BT2020, false, true}},
    {"color-matrix=bt601",  "colorimetry=bt709",   16, {GPP_MATRIX_BT601, false, true}},
    {"color-range=full",    "colorimetry=bt709",   16, {GPP_MATRIX_BT709, true, true}},
    {"color-range=limited", "colorimetry=1:4:0:0", 16, {GPP_MATRIX_BT601, false, true}},
};
/* clang-format on */

GST_START_TEST(test_colorimetry)
{
    g_autoptr(Rig) rig = rig_new("gpupreproc", NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(colors); i++) {
        g_autoptr(RefPicture) picture = noise("NV12", 16, colors[i].height);
        picture->color = colors[i].color;
        set_properties(rig->element, "color-matrix=auto color-range=auto");
        if (colors[i].properties)
            set_properties(rig->element, "%s", colors[i].properties);
        rig_check_plain(rig, whole(picture), colors[i].fields, 16, colors[i].height);
    }

    g_autoptr(RefPicture) always_full = noise("RGB", 16, 16);
    rig_check_plain(rig, whole(always_full), "colorimetry=2:1:0:0", 16, 16);
}
GST_END_TEST

/* clang-format off */
static const struct {
    const char *format, *properties, *colorimetry;
    GppColor color;
} mapped_colors[] = {
#define BT2020 GPP_MATRIX_BT2020, .cosited_x = true
    {"P010_10LE", "", "bt2100-hlg", {BT2020, .tone_map = true, GPP_TRANSFER_HLG, GPP_PRIMARIES_BT2020}},
    {"P010_10LE", "", "2:6:15:0",   {BT2020, .tone_map = true, GPP_TRANSFER_HLG, GPP_PRIMARIES_BT2020}},
    {"I420_10LE", "", "bt2100-pq",  {BT2020, .tone_map = true, GPP_TRANSFER_PQ, GPP_PRIMARIES_BT2020}},
    {"NV12",      "", "bt2020",     {BT2020, .tone_map = true, .primaries = GPP_PRIMARIES_BT2020}},
    {"RGB",       "", "1:1:7:11",   {.tone_map = true, .primaries = GPP_PRIMARIES_DISPLAY_P3}},
    {"RGB",       "", "1:1:7:10",   {.tone_map = true, .primaries = GPP_PRIMARIES_DCI_P3}},
    {"P010_10LE", "tone-map=false", "bt2100-pq", {BT2020}},
    {"NV12",      "tone-map=false", "bt2020",    {BT2020}},
    {"GRAY8",     "",                    "2:0:0:0", {.limited_gray = true}},
    {"GRAY8",     "",                    "1:4:0:0", {0}},
    {"GRAY16_LE", "color-range=limited", "1:4:0:0", {.limited_gray = true}},
    {"GRAY8",     "color-range=full",    "2:0:0:0", {0}},
    {"GRAY8",     "window=50,200",       "2:0:0:0", {.window_low = 50, .window_high = 200}},
    {"GRAY16_BE", "window=7000,60000",   "1:4:0:0", {.window_low = 7000, .window_high = 60000}},
};
/* clang-format on */

/* gpuresize has the frame's size and, for RGB and grey, its format: it must not pass it through. */
GST_START_TEST(test_hdr_gamut_and_grey)
{
    for (size_t i = 0; i < G_N_ELEMENTS(mapped_colors); i++) {
        g_autoptr(RefPicture) picture = noise(mapped_colors[i].format, 16, 16);
        g_autofree char *fields = g_strdup_printf("colorimetry=%s", mapped_colors[i].colorimetry);
        g_autofree char *preproc = g_strconcat("gpupreproc ", mapped_colors[i].properties, NULL);
        g_autofree char *resize = g_strconcat("gpuresize ", mapped_colors[i].properties, NULL);
        g_autoptr(Rig) tensors = rig_new(preproc, NULL), videos = rig_new(resize, NULL);
        picture->color = mapped_colors[i].color;
        rig_check_plain(tensors, whole(picture), fields, 16, 16);
        g_autoptr(GstBuffer) video = rig_convert(videos, picture, fields);
        rig_check_video(videos, video, whole(picture));
    }
}
GST_END_TEST

GST_START_TEST(test_stats_name_the_color)
{
    static const char *const cases[][4] = {
        {"NV12", NULL, "color-matrix=auto",
         "color-matrix=bt601, color-range=limited, color-matrix-guessed=true, "
         "color-range-guessed=true"},
        {"NV12", "colorimetry=1:0:0:0", "color-matrix=auto",
         "color-range=full, color-matrix-guessed=true, color-range-guessed=false"},
        {"NV12", "colorimetry=bt709", "color-matrix=auto",
         "color-matrix=bt709, color-matrix-guessed=false, color-range-guessed=false"},
        {"RGB", NULL, "color-matrix=auto",
         "color-matrix=none, color-range=full, color-matrix-guessed=false, "
         "color-range-guessed=false"},
        {"GRAY8", "colorimetry=2:0:0:0", "color-matrix=auto",
         "color-matrix=none, color-range=limited, color-range-guessed=false"},
        {"NV12", NULL, "color-matrix=bt2020 color-range=limited",
         "color-matrix=bt2020, color-matrix-guessed=false, color-range-guessed=false"},
    };
    g_autoptr(Rig) rig = rig_new("gpupreproc", NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(RefPicture) picture = noise(cases[i][0], 16, 16);
        g_autoptr(GstStructure) stats = NULL;
        set_properties(rig->element, "%s", cases[i][2]);
        gst_buffer_unref(rig_convert(rig, picture, cases[i][1]));
        g_object_get(rig->element, "stats", &stats, NULL);
        check_fields(stats, "%s", cases[i][3]);
    }
}
GST_END_TEST

GST_START_TEST(test_window_needs_such_grey)
{
    g_autoptr(RefPicture) picture = noise("GRAY8", 16, 16);
    g_autoptr(Rig) rig = rig_new("gpupreproc window=0,1023", NULL);
    rig_set_input(rig, picture, NULL);
    rig_check_rejects(rig, frame_new(picture), "window=0,1023|255|GRAY8");
    check_refusal("gpupreproc window=10,20", NULL, NULL, "window=10,20|grey|NV12");
}
GST_END_TEST

static GstBuffer *process_cropped(Rig *rig, const RefPicture *picture, GppRect crop)
{
    GstBuffer *frame = frame_new_stored(picture, (FrameStorage){0});
    frame_add_crop(frame, crop.x, crop.y, crop.width, crop.height);
    return rig_process(rig, frame);
}

GST_START_TEST(test_crop_meta)
{
    g_autoptr(RefPicture) picture = noise("I420", 64, 48);
    g_autoptr(Rig) rig = rig_new("gpupreproc", NULL);
    rig_set_input(rig, picture, "width=41, height=30");
    g_autoptr(GstBuffer) odd = process_cropped(rig, picture, (GppRect){5, 3, 41, 30});
    check_plain_tensor(odd, part(picture, (GppRect){5, 3, 41, 30}), 41, 30);
    fail_if(gst_buffer_get_video_crop_meta(odd));

    g_autoptr(GstBuffer) smaller = process_cropped(rig, picture, (GppRect){8, 9, 20, 10});
    rig_check_caps(rig, "dimensions=20:10:3:1");
    check_plain_tensor(smaller, part(picture, (GppRect){8, 9, 20, 10}), 20, 10);

    set_properties(rig->element, "crop=30,2,100,7");
    g_autoptr(GstBuffer) inner = process_cropped(rig, picture, (GppRect){5, 3, 41, 30});
    check_plain_tensor(inner, part(picture, (GppRect){35, 5, 11, 7}), 11, 7);
    check_fields(slot_of(inner, 0), "frame-width=41, frame-height=30, crop-x=30, crop-width=11");
}
GST_END_TEST

GST_START_TEST(test_pixel_aspect)
{
    g_autoptr(RefPicture) picture = noise("YUY2", 352, 288);
    g_autoptr(Rig) rig = rig_new("gpupreproc", NULL);
    RefSlot slot = whole(picture);
    rig_check_plain(rig, slot, "pixel-aspect-ratio=16/11", 512, 288);

    set_properties(rig->element, "width=64 height=64 fit=letterbox");
    slot.scaling.fit = GPP_FIT_LETTERBOX;
    slot.pixel_aspect = 54571.0 / 48300;
    rig_check_plain(rig, slot, "pixel-aspect-ratio=54571/48300", 64, 64);
}
GST_END_TEST

static void check_tag_comes_out(Rig *rig, const char *expected)
{
    g_autoptr(GstEvent) event = rig_take_event(rig, GST_EVENT_TAG);
    g_autofree char *orientation = NULL;
    GstTagList *tags;
    fail_unless(event);
    gst_event_parse_tag(event, &tags);
    gst_tag_list_get_string(tags, GST_TAG_IMAGE_ORIENTATION, &orientation);
    assert_equals_string(orientation, expected);
}

GST_START_TEST(test_orientation_tags)
{
    static const char *const tags[] = {
        [GPP_ORIENTATION_IDENTITY] = "rotate-0",     [GPP_ORIENTATION_90R] = "rotate-90",
        [GPP_ORIENTATION_180] = "rotate-180",        [GPP_ORIENTATION_90L] = "rotate-270",
        [GPP_ORIENTATION_HORIZ] = "flip-rotate-0",   [GPP_ORIENTATION_VERT] = "flip-rotate-180",
        [GPP_ORIENTATION_UL_LR] = "flip-rotate-270", [GPP_ORIENTATION_UR_LL] = "flip-rotate-90",
    };
    g_autoptr(RefPicture) picture = noise("NV12", 30, 20);
    g_autoptr(Rig) rig = rig_new("gpupreproc", NULL);
    RefSlot slot = whole(picture);
    rig_set_input(rig, picture, NULL);
    for (slot.orientation = 0; slot.orientation < G_N_ELEMENTS(tags); slot.orientation++) {
        const bool sideways = gpp_orientation_flips(slot.orientation).transpose;
        gst_harness_push_event(rig->harness, orientation_event(tags[slot.orientation]));
        g_autoptr(GstBuffer) tensor = rig_process(rig, frame_new(picture));
        rig_check_caps(rig, sideways ? "dimensions=20:30:3:1" : "dimensions=30:20:3:1");
        check_plain_tensor(tensor, slot, sideways ? 20 : 30, sideways ? 30 : 20);
        check_fields(slot_of(tensor, 0), "direction=(string)%s", direction_nick(slot.orientation));
        check_tag_comes_out(rig, "rotate-0");
    }

    slot.orientation = GPP_ORIENTATION_90R;
    gst_harness_push_event(rig->harness, orientation_event("rotate-90"));
    gst_harness_push_event(rig->harness,
                           gst_event_new_tag(gst_tag_list_new(GST_TAG_BITRATE, 1000, NULL)));
    rig_check_plain(rig, slot, NULL, 20, 30);

    gst_harness_push_event(rig->harness, gst_event_new_stream_start("untagged"));
    rig_check_plain(rig, whole(picture), NULL, 30, 20);
}
GST_END_TEST

GST_START_TEST(test_set_direction_leaves_the_tag)
{
    g_autoptr(RefPicture) picture = noise("NV12", 30, 20);
    g_autoptr(Rig) rig = rig_new("gpupreproc video-direction=identity", NULL);
    rig_set_input(rig, picture, NULL);
    gst_harness_push_event(rig->harness, orientation_event("rotate-90"));
    rig_check_plain(rig, whole(picture), NULL, 30, 20);
    check_tag_comes_out(rig, "rotate-90");
}
GST_END_TEST

/* The tag comes after the caps, which alone do not suit the model. */
GST_START_TEST(test_model_of_the_turned_size)
{
    g_autoptr(RefPicture) picture = noise("NV12", 30, 20);
    g_autoptr(Rig) rig = rig_new("gpunormalize", TENSOR_CAPS "dimensions=(string)20:30:3:1");
    RefSlot slot = whole(picture);
    slot.orientation = GPP_ORIENTATION_90R;
    rig_set_input(rig, picture, NULL);
    gst_harness_push_event(rig->harness, orientation_event("rotate-90"));
    g_autoptr(GstBuffer) tensor = rig_process(rig, frame_new(picture));
    check_plain_tensor(tensor, slot, 20, 30);
}
GST_END_TEST

void add_source_tests(TCase *tests)
{
    tcase_add_test(tests, test_every_format_however_it_is_stored);
    tcase_add_test(tests, test_plane_in_two_memories);
    tcase_add_test(tests, test_colorimetry);
    tcase_add_test(tests, test_hdr_gamut_and_grey);
    tcase_add_test(tests, test_stats_name_the_color);
    tcase_add_test(tests, test_window_needs_such_grey);
    tcase_add_test(tests, test_crop_meta);
    tcase_add_test(tests, test_pixel_aspect);
    tcase_add_test(tests, test_orientation_tags);
    tcase_add_test(tests, test_set_direction_leaves_the_tag);
    tcase_add_test(tests, test_model_of_the_turned_size);
}
