/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What needs no GPU of NVMM: its structs, its checks, and surfaces that the CPU can read. */
#include "lib/memory/nvmm/library.h"
#include "tests/check/memory/cuda/common.h"

#define ANY_BACKEND SCALER " backend=auto"

static const SurfaceKind system_nv12 = {MEM_SYSTEM, PITCH, 6};

GST_START_TEST(structs_have_the_librarys_layout)
{
    const size_t offsets[][2] = {
        {offsetof(GppNvmmSurface, n_filled), 8},
        {offsetof(GppNvmmSurface, memory), 16},
        {offsetof(GppNvmmSurface, frames), 24},
        {offsetof(GppNvmmFrame, format), 12},
        {offsetof(GppNvmmFrame, layout), 16},
        {offsetof(GppNvmmFrame, size), 32},
        {offsetof(GppNvmmFrame, data), 40},
        {offsetof(GppNvmmFrame, planes.count), 48},
        {offsetof(GppNvmmFrame, planes.pitch), 48 + 36},
        {offsetof(GppNvmmFrame, planes.offset), 48 + 52},
        {offsetof(GppNvmmFrame, mapped.host), 280},
        {offsetof(GppNvmmFrame, mapped.egl_image), 280 + 32},
        {offsetof(GppNvmmFrame, mapped.cuda_buffer), 280 + 48},
        {offsetof(GppNvmmRequest, format), 20},
        {offsetof(GppNvmmRequest, memory), 28},
        {sizeof(GppNvmmRequest), 64},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(offsets); i++)
        assert_equals_int(offsets[i][0], offsets[i][1]);
}
GST_END_TEST

GST_START_TEST(only_cuda_is_offered_nvmm_and_first)
{
    static const char *const chains[] = {ANY_BACKEND, SCALER " backend=cuda",
                                         SCALER " backend=cpu"};
    g_autoptr(Rig) rig = rig_new(chains[__i__], NULL);
    g_autoptr(GstCaps) caps = gst_pad_peer_query_caps(rig->harness->srcpad, NULL);
    g_autoptr(GstCaps) nvmm = gst_caps_from_string("video/x-raw(" NVMM ")");
    assert_equals_int(gst_caps_can_intersect(caps, nvmm), __i__ < 2);
    assert_equals_int(gst_caps_features_contains(gst_caps_get_features(caps, 0), NVMM), __i__ < 2);
}
GST_END_TEST

static const struct {
    int code;
    const char *format, *color;
} colors[] = {
    {1, "GRAY8", ""},
    {3, "YV12", " color-matrix=bt601"},
    {4, "I420", " color-matrix=bt601 color-range=full"},
    {9, "NV21", " color-matrix=bt601 color-range=full"},
    {10, "UYVY", " color-matrix=bt601"},
    {24, "BGRx", ""},
    {33, "NV12", " color-matrix=bt709"},
    {34, "NV12", " color-matrix=bt709 color-range=full"},
    {40, "P010_10LE", " color-matrix=bt2020"},
    {46, "Y42B", " color-matrix=bt601"},
};

/* The caps say NV12, with the colours of small video, whatever the surface holds. */
GST_START_TEST(surfaces_own_format_wins)
{
    g_autoptr(RefPicture) stated = numbered_noise("NV12", 0);
    g_autoptr(RefPicture) picture = numbered_noise(colors[__i__].format, 1);
    g_autoptr(Rig) rig = rig_new(ANY_BACKEND, NULL);
    set_input_in(rig->harness, NVMM, stated);
    g_autoptr(GstBuffer) tensor = rig_process(
        rig, surfaces->new_buffer(picture, (SurfaceKind){MEM_SYSTEM, PITCH, colors[__i__].code}));
    g_autofree char *told = g_strconcat(SCALER, colors[__i__].color, NULL);
    check_as_cpu(tensor, told, picture);
}
GST_END_TEST

static const struct {
    int code;
    const char *format, *colorimetry, *color;
} unsayable_colors[] = {
    {46, "Y42B", "1:4:7:1", " color-matrix=bt601 color-range=full"},
    {46, "Y42B", "bt709", " color-matrix=bt709"},
    {14, "YUY2", "bt709", " color-matrix=bt709"},
    {9, "NV21", "bt709", " color-matrix=bt709 color-range=full"},
    {36, "NV12", "1:6:5:1", " color-matrix=bt2020 color-range=full"},
    /* These the surface could have said. */
    {6, "NV12", "1:3:5:1", " color-matrix=bt601"},
    {14, "YUY2", "1:4:7:1", " color-matrix=bt601"},
};

GST_START_TEST(caps_decide_what_the_surface_cannot_say)
{
    g_autoptr(RefPicture) picture = numbered_noise(unsayable_colors[__i__].format, 1);
    g_autoptr(Rig) rig = rig_new(ANY_BACKEND, NULL);
    GstCaps *caps = frame_caps(picture, NULL);
    gst_caps_set_simple(caps, "colorimetry", G_TYPE_STRING, unsayable_colors[__i__].colorimetry,
                        NULL);
    gst_caps_set_features_simple(caps, gst_caps_features_from_string(NVMM));
    gst_harness_set_src_caps(rig->harness, caps);
    const SurfaceKind kind = {MEM_SYSTEM, PITCH, unsayable_colors[__i__].code};
    g_autoptr(GstBuffer) tensor = rig_process(rig, surfaces->new_buffer(picture, kind));
    g_autofree char *told = g_strconcat(SCALER, unsayable_colors[__i__].color, NULL);
    check_as_cpu(tensor, told, picture);
}
GST_END_TEST

/* What nvv4l2decoder makes of a coded stream, and how its pixels have to be read. */
static const struct Decoding {
    const char *coded, *format, *colorimetry;
    int code;
    const char *color;
} decodings[] =
    {
        {"image/jpeg", "Y42B", "bt709", 46, " color-matrix=bt601 color-range=full"},
        {"image/jpeg", "I420", "bt709", 2, " color-matrix=bt601 color-range=full"},
        {"video/x-h265, colorimetry=(string)2:3:0:0", "P010_10LE", "2:3:0:0", 29,
         " color-matrix=bt709"},
        {"video/x-h264, colorimetry=bt709", "NV12", "bt709", 34,
         " color-matrix=bt709 color-range=full"},
        {"video/x-h264", "NV12", "bt709", 6, " color-matrix=bt601"},
},
  *decoding;

static GstFlowReturn decode_to_surface(GstPad *pad, GstObject *decoder, GstBuffer *coded)
{
    g_autoptr(RefPicture) picture = numbered_noise(decoding->format, 1);
    const SurfaceKind kind = {MEM_SYSTEM, PITCH, decoding->code};
    gst_buffer_unref(coded);
    return gst_pad_push(GST_ELEMENT(decoder)->srcpads->data, surfaces->new_buffer(picture, kind));
}

static gboolean pass_event(GstPad *pad, GstObject *decoder, GstEvent *event)
{
    if (GST_EVENT_TYPE(event) == GST_EVENT_CAPS) {
        g_autoptr(GstCaps) caps =
            gst_caps_from_string("video/x-raw(" NVMM "), width=162, height=90");
        gst_caps_set_simple(caps, "format", G_TYPE_STRING, decoding->format, "colorimetry",
                            G_TYPE_STRING, decoding->colorimetry, NULL);
        gst_event_take(&event, gst_event_new_caps(caps));
    }
    return gst_pad_push_event(GST_ELEMENT(decoder)->srcpads->data, event);
}

static gboolean accept_any_caps(GstPad *pad, GstObject *decoder, GstQuery *query)
{
    if (GST_QUERY_TYPE(query) != GST_QUERY_ACCEPT_CAPS)
        return FALSE;
    gst_query_set_accept_caps_result(query, TRUE);
    return TRUE;
}

/* The identity stands in for the decoder. */
GST_START_TEST(coded_stream_overrules_the_decoders_label)
{
    decoding = &decodings[__i__];
    g_autoptr(RefPicture) picture = numbered_noise(decoding->format, 1);
    g_autoptr(Rig) rig = rig_new("identity ! " ANY_BACKEND, NULL);
    GstPad *input = rig->element->sinkpads->data;
    gst_pad_set_chain_function(input, decode_to_surface);
    gst_pad_set_event_function(input, pass_event);
    gst_pad_set_query_function(input, accept_any_caps);
    gst_harness_set_src_caps_str(rig->harness, decoding->coded);
    g_autoptr(GstBuffer) tensor = rig_process(rig, gst_buffer_new_allocate(NULL, 1, NULL));
    g_autofree char *told = g_strconcat(SCALER, decoding->color, NULL);
    check_as_cpu(tensor, told, picture);

    set_properties(GST_PAD_PARENT(GST_PAD_PEER(rig->element->srcpads->data)),
                   "color-matrix=bt2020 color-range=limited");
    g_autoptr(GstBuffer) forced = rig_process(rig, gst_buffer_new_allocate(NULL, 1, NULL));
    check_as_cpu(forced, SCALER " color-matrix=bt2020", picture);
}
GST_END_TEST

void check_deep_surfaces(int mem_type, int layout)
{
    /* `stated` is what nvv4l2decoder puts in its caps, and `same` has these samples in GStreamer.
     */
    static const struct {
        int code;
        const char *stated, *same;
        RefFormat stored;
    } deep[] = {
        {52, "NV24", "Y444", {"NV24", {"Y", "UV"}, 8, 1, 1}},
        {30, "I420_12LE", "P012_LE", {"NV12_12LE", {"Y", "UV"}, 12, 2, 2, 4}},
        {47, "P010_10LE", "P010_10LE", {"NV21_10LE", {"Y", "VU"}, 10, 2, 2, 6}},
        {51, "NV16_10LE32", "I422_10LE", {"NV16_10LE", {"Y", "UV"}, 10, 2, 1, 6}},
        {53, "NV24", "Y444_10LE", {"NV24_10LE", {"Y", "UV"}, 10, 1, 1, 6}},
        {75, "Y444_10LE", "Y444_10LE", {"YUV444_10LE", {"Y", "U", "V"}, 10, 1, 1, 6}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(deep); i++) {
        g_autoptr(RefPicture) picture = numbered_noise(deep[i].same, 1);
        g_autoptr(Rig) rig = rig_new(ANY_BACKEND, NULL);
        GstCaps *caps = frame_caps(picture, NULL);
        gst_caps_set_simple(caps, "format", G_TYPE_STRING, deep[i].stated, NULL);
        gst_caps_set_features_simple(caps, gst_caps_features_from_string(NVMM));
        gst_harness_set_src_caps(rig->harness, caps);
        RefPicture stored = *picture;
        stored.format = &deep[i].stored;
        GstBuffer *frame =
            surfaces->new_buffer(&stored, (SurfaceKind){mem_type, layout, deep[i].code});
        /* The decoder's meta has the caps' format, and the surface's number of planes. */
        gst_buffer_add_video_meta_full(
            frame, 0, gst_video_format_from_string(deep[i].stated), picture->width, picture->height,
            ref_picture_n_planes(&stored), (gsize[GST_VIDEO_MAX_PLANES]){0},
            (gint[GST_VIDEO_MAX_PLANES]){0});
        g_autoptr(GstBuffer) tensor = rig_process(rig, frame);
        check_as_cpu(tensor, SCALER, picture);
    }
}

GST_START_TEST(deep_surfaces_are_read)
{
    check_deep_surfaces(MEM_SYSTEM, PITCH);
}
GST_END_TEST

GST_START_TEST(properties_win_over_the_surface)
{
#define TOLD SCALER " color-matrix=bt709 color-range=full"
    g_autoptr(RefPicture) picture = numbered_noise("NV12", 0);
    g_autoptr(Rig) rig = rig_new(TOLD " backend=auto", NULL);
    set_input_in(rig->harness, NVMM, picture);
    g_autoptr(GstBuffer) tensor = rig_process(rig, surfaces->new_buffer(picture, system_nv12));
    check_as_cpu(tensor, TOLD, picture);
}
GST_END_TEST

/* With no GPU the CPU takes over. With one, it finds no way in on this platform. */
GST_START_TEST(only_pitched_hardware_surfaces_can_be_mapped)
{
    g_autoptr(RefPicture) picture = numbered_noise("NV12", 0);
    g_autoptr(Rig) rig = rig_new(ANY_BACKEND, NULL);
    set_input_in(rig->harness, NVMM, picture);
    for (int n = 0; n < 2; n++) {
        g_autoptr(GstBuffer) tensor = rig_process(
            rig, surfaces->new_buffer(picture, (SurfaceKind){MEM_SURFACE_ARRAY, PITCH, 6}));
        check_as_cpu(tensor, SCALER, picture);
    }
    if (primary_context)
        check_one_warning(rig, "copied|NvBufSurfaceMapEglImage");
    rig_check_rejects(
        rig, surfaces->new_buffer(picture, (SurfaceKind){MEM_SURFACE_ARRAY, BLOCK_LINEAR, 6}),
        "cannot read the NVMM surface|nvvidconv");
}
GST_END_TEST

static const struct {
    bool in_params;
    uint16_t offset;
    uint32_t value;
    const char *words;
} faults[] = {
    {false, offsetof(Surface, batch_size), 0, "no NvBufSurface"},
    {false, offsetof(Surface, num_filled), 5, "no NvBufSurface"},
    {false, offsetof(Surface, num_filled), 3, "3 frames|nvstreamdemux"},
    {false, offsetof(Surface, num_filled), 0, "0 frames"},
    {false, offsetof(Surface, mem_type), MEM_HANDLE, "memory type 5"},
    {false, offsetof(Surface, mem_type), MEM_CUDA_ARRAY, "memory type 7"},
    {true, offsetof(SurfaceParams, color_format), 69, "colour format 69|nvvidconv"},
    {true, offsetof(SurfaceParams, color_format), 9999, "colour format 9999"},
    {true, offsetof(SurfaceParams, width), 20000, "20000x90|16384"},
    {true, offsetof(SurfaceParams, height), 88, "162x88|162x90"},
    {true, offsetof(SurfaceParams, layout), 2, "layout 2"},
    {true, offsetof(SurfaceParams, layout), BLOCK_LINEAR, "pitched"},
    {true, offsetof(SurfaceParams, num_planes), 1, "1 planes"},
    {true, offsetof(SurfaceParams, pitches[1]), 100, "plane 1|pitch 100"},
    {true, offsetof(SurfaceParams, offsets[1]), 0xfffffff0, "plane 1"},
    {true, offsetof(SurfaceParams, data_size), 1000, "1000 bytes"},
};

GST_START_TEST(faulty_surfaces_are_errors)
{
    g_autoptr(RefPicture) picture = numbered_noise("NV12", 0);
    g_autoptr(Rig) rig = rig_new(ANY_BACKEND, NULL);
    GstBuffer *frame = surfaces->new_buffer(picture, system_nv12);
    Surface *surface = surface_of(frame);
    surface->batch_size = 4;
    G_STRUCT_MEMBER(uint32_t, faults[__i__].in_params ? (void *)surface->list : surface,
                    faults[__i__].offset) = faults[__i__].value;
    set_input_in(rig->harness, NVMM, picture);
    rig_check_rejects(rig, frame, faults[__i__].words);
}
GST_END_TEST

GST_START_TEST(pixels_under_nvmm_caps_are_an_error)
{
    g_autoptr(RefPicture) picture = numbered_noise("NV12", 0);
    g_autoptr(Rig) rig = rig_new(ANY_BACKEND, NULL);
    set_input_in(rig->harness, NVMM, picture);
    rig_check_rejects(rig, frame_new(picture), "no NvBufSurface");
    rig_check_rejects(rig, gst_buffer_new_allocate(NULL, 8, NULL), "8 bytes|no NvBufSurface");
}
GST_END_TEST

void add_descriptor_tests(TCase *tests)
{
    tcase_add_test(tests, structs_have_the_librarys_layout);
    tcase_add_loop_test(tests, only_cuda_is_offered_nvmm_and_first, 0, 3);
    tcase_add_loop_test(tests, surfaces_own_format_wins, 0, G_N_ELEMENTS(colors));
    tcase_add_loop_test(tests, caps_decide_what_the_surface_cannot_say, 0,
                        G_N_ELEMENTS(unsayable_colors));
    tcase_add_test(tests, deep_surfaces_are_read);
    tcase_add_loop_test(tests, coded_stream_overrules_the_decoders_label, 0,
                        G_N_ELEMENTS(decodings));
    tcase_add_test(tests, properties_win_over_the_surface);
    tcase_add_test(tests, only_pitched_hardware_surfaces_can_be_mapped);
    tcase_add_loop_test(tests, faulty_surfaces_are_errors, 0, G_N_ELEMENTS(faults));
    tcase_add_test(tests, pixels_under_nvmm_caps_are_an_error);
}
