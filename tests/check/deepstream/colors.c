/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Each source's colours behind the muxer. The stand-ins for NVIDIA's elements have only their names
 * and pads: they swallow what comes in, and the test sends what would come out. */
#include "tests/check/deepstream/colors.h"

#include <gst/base/gstbasetransform.h>

#include "lib/memory/nvmm/library.h"
#include "tests/check/deepstream/batches.h"
#include "tests/check/deepstream/nvinfer.h"
#include "tests/check/elements/rig.h"

#define SIZE " width=32 height=24"
#define SURFACES "video/x-raw(memory:NVMM), format=NV12, width=64, height=48"

/* Of NvBufSurfaceColorFormat. */
enum {
    NV12_601 = 6,
    NV12_709 = 33,
};

/* What nvv4l2decoder makes of a coded stream, and how its pixels have to be read. */
typedef struct Stream {
    const char *coded, *colorimetry;
    uint32_t label;
    const char *color;
} Stream;

static const Stream only_matrix = {"video/x-h264, colorimetry=(string)2:3:0:0", "2:3:0:0", NV12_601,
                                   "color-matrix=bt709 color-range=limited"};
static const Stream full_range = {"video/x-h264, colorimetry=(string)1:3:0:0", "1:3:0:0", NV12_601,
                                  "color-matrix=bt709 color-range=full"};
static const Stream jpeg = {"image/jpeg", "bt709", NV12_601, "color-matrix=bt601 color-range=full"};
static const Stream untagged = {"video/x-h264", "bt709", NV12_601,
                                "color-matrix=bt601 color-range=limited"};
static const Stream tagged = {"video/x-h264, colorimetry=bt709", "bt709", NV12_709,
                              "color-matrix=bt709 color-range=limited"};

typedef struct Camera {
    guint pad_index;
    GstPad *coded, *decoded, *output;
    const Stream *stream;
} Camera;

/* One frame on its way. */
typedef struct Frame {
    guint pad_index;
    GstClockTime pts;
    uint32_t label;
    const char *color;
} Frame;

static RefPicture *picture;
static GPtrArray *elements;
static GstElement *muxer;
static Rig *rig;

static void name_class(gpointer klass, gpointer unused)
{
    gst_element_class_set_static_metadata(klass, "Stand-in", "Test", "Stand-in", "Nobody");
}

static GstElement *new_stand_in(const char *name, GType parent)
{
    if (!g_type_from_name(name)) {
        GTypeQuery sizes;
        g_type_query(parent, &sizes);
        gst_element_register(NULL, name, GST_RANK_NONE,
                             g_type_register_static_simple(parent, name, sizes.class_size,
                                                           name_class, sizes.instance_size, NULL,
                                                           0));
    }
    GstElement *element = gst_object_ref_sink(gst_element_factory_make(name, NULL));
    g_ptr_array_add(elements, element);
    return element;
}

static GstFlowReturn swallow_buffer(GstPad *pad, GstObject *parent, GstBuffer *buffer)
{
    gst_buffer_unref(buffer);
    return GST_FLOW_OK;
}

static gboolean swallow_event(GstPad *pad, GstObject *parent, GstEvent *event)
{
    gst_event_unref(event);
    return TRUE;
}

static gboolean accept_any_caps(GstPad *pad, GstObject *parent, GstQuery *query)
{
    if (GST_QUERY_TYPE(query) != GST_QUERY_ACCEPT_CAPS)
        return FALSE;
    gst_query_set_accept_caps_result(query, TRUE);
    return TRUE;
}

static GstPad *add_pad(GstElement *element, GstPad *pad)
{
    gst_pad_set_active(pad, TRUE);
    gst_element_add_pad(element, pad);
    return pad;
}

static GstPad *add_output(GstElement *element)
{
    return add_pad(element, gst_pad_new("src", GST_PAD_SRC));
}

static void link_pads(GstPad *source, GstPad *sink)
{
    assert_equals_int(gst_pad_link_full(source, sink, GST_PAD_LINK_CHECK_NOTHING), GST_PAD_LINK_OK);
}

static void add_input(GstElement *element, guint index, GstPad *source)
{
    g_autofree char *name = g_strdup_printf("sink_%u", index);
    GstPad *pad = gst_pad_new(name, GST_PAD_SINK);
    gst_pad_set_chain_function(pad, swallow_buffer);
    gst_pad_set_event_function(pad, swallow_event);
    gst_pad_set_query_function(pad, accept_any_caps);
    link_pads(source, add_pad(element, pad));
}

static void send_caps(GstPad *pad, const char *text)
{
    g_autoptr(GstCaps) caps = gst_caps_from_string(text);
    GstSegment segment;
    gst_segment_init(&segment, GST_FORMAT_TIME);
    if (!gst_pad_has_current_caps(pad))
        gst_pad_push_event(pad, gst_event_new_stream_start("camera"));
    fail_unless(gst_pad_push_event(pad, gst_event_new_caps(caps)));
    gst_pad_push_event(pad, gst_event_new_segment(&segment));
}

static void play(Camera *camera, const Stream *stream)
{
    g_autofree char *caps =
        g_strconcat(SURFACES ", colorimetry=(string)", stream->colorimetry, NULL);
    camera->stream = stream;
    send_caps(camera->coded, stream->coded);
    send_caps(camera->decoded, caps);
}

/* The decoder is in a bin of NVIDIA's, which is no converter. */
static Camera new_camera(guint pad_index)
{
    GstElement *bin = new_stand_in("nvurisrcbin", GST_TYPE_BIN);
    GstElement *decoder = new_stand_in("nvv4l2decoder", GST_TYPE_ELEMENT);
    Camera camera = {pad_index, add_output(new_stand_in("parser", GST_TYPE_ELEMENT)),
                     add_output(decoder)};
    gst_bin_add(GST_BIN(bin), decoder);
    add_input(decoder, 0, camera.coded);
    camera.output = add_pad(bin, gst_ghost_pad_new("src", camera.decoded));
    return camera;
}

static Camera add_camera(GstElement *to, guint pad_index, const Stream *stream)
{
    Camera camera = new_camera(pad_index);
    add_input(to, pad_index, camera.output);
    play(&camera, stream);
    return camera;
}

static GstBuffer *new_batch(const Frame *frames, int n_frames)
{
    g_autofree BatchFrame *parts = g_new(BatchFrame, n_frames);
    for (int i = 0; i < n_frames; i++)
        parts[i] = (BatchFrame){i, picture};
    GstBuffer *batch = batch_new(parts, n_frames);
    for (int i = 0; i < n_frames; i++) {
        NvDsFrameMeta *meta = batch_frame(batch, i);
        meta->pad_index = frames[i].pad_index;
        meta->buf_pts = frames[i].pts;
        ((GppNvmmFrame *)&batch_surface(batch)->surfaceList[meta->batch_id])->format =
            frames[i].label;
    }
    return batch;
}

static Frame decode(const Camera *camera, int number)
{
    const Frame frame = {camera->pad_index, number * FRAME_TIME, camera->stream->label,
                         camera->stream->color};
    g_autoptr(GstBuffer) batch = new_batch(&frame, 1);
    GstBuffer *surface = gst_buffer_new();
    gst_buffer_append_memory(surface, gst_buffer_get_memory(batch, 0));
    GST_BUFFER_PTS(surface) = frame.pts;
    assert_equals_int(gst_pad_push(camera->decoded, surface), GST_FLOW_OK);
    return frame;
}

static void check_batch(const Frame *frames, int n_frames)
{
    assert_equals_int(gst_pad_push(muxer->srcpads->data, new_batch(frames, n_frames)), GST_FLOW_OK);
    g_autoptr(GstBuffer) batch = gst_harness_pull(rig->harness);
    g_autoptr(GArray) runs = infer_runs(batch, 1, "images");
    assert_equals_int(runs->len, 1);
    const InferRun *run = &g_array_index(runs, InferRun, 0);
    g_autoptr(GstBuffer) tensor = read_tensor(run->data, run->size);
    for (int i = 0; i < n_frames; i++) {
        g_autofree char *chain =
            g_strconcat("gpupreproc backend=cpu" SIZE " ", frames[i].color, NULL);
        g_autoptr(Rig) cpu = rig_new(chain, NULL);
        g_autoptr(GstBuffer) expected = rig_convert(cpu, picture, NULL);
        check_slot_bytes(tensor, i, expected);
    }
}

static void restart(void)
{
    gst_element_set_state(rig->element, GST_STATE_READY);
    gst_element_set_state(rig->element, GST_STATE_PLAYING);
}

static void set_up(void)
{
    picture = noise("NV12", 64, 48);
    elements = g_ptr_array_new_with_free_func(gst_object_unref);
    muxer = new_stand_in("nvstreammux", GST_TYPE_ELEMENT);
    rig = rig_new("gpudspreproc target-ids=1 tensor-name=images" SIZE, NULL);
    gst_pad_unlink(rig->harness->srcpad, rig->element->sinkpads->data);
    link_pads(add_output(muxer), rig->element->sinkpads->data);
}

static void tear_down(void)
{
    rig_free(rig);
    g_ptr_array_unref(elements);
    ref_picture_free(picture);
}

GST_START_TEST(each_source_has_its_streams_colors)
{
    const Camera cameras[] = {add_camera(muxer, 3, &only_matrix), add_camera(muxer, 0, &untagged),
                              add_camera(muxer, 12, &full_range), add_camera(muxer, 1, &jpeg)};
    restart();
    Frame frames[G_N_ELEMENTS(cameras)];
    const int n = G_N_ELEMENTS(cameras);
    for (int number = 0; number < 2; number++) {
        for (int i = 0; i < n; i++)
            frames[(i + number) % n] = decode(&cameras[i], number);
        send_caps(muxer->srcpads->data, SURFACES);
        check_batch(frames, n);
    }
}
GST_END_TEST

/* All of them have gone in, and the pad is gone, before the first comes out. */
GST_START_TEST(queued_frames_keep_their_colors)
{
    send_caps(muxer->srcpads->data, SURFACES);
    Camera camera = add_camera(muxer, 0, &only_matrix);
    Frame frames[5] = {decode(&camera, 0)};
    frames[1] = decode(&camera, 1);
    play(&camera, &untagged);
    frames[2] = decode(&camera, 0);
    decode(&camera, 1); /* which a leaky queue drops */
    play(&camera, &full_range);
    frames[3] = decode(&camera, 2);
    gst_element_remove_pad(muxer, muxer->sinkpads->data);
    camera = add_camera(muxer, 0, &jpeg);
    frames[4] = decode(&camera, 2);
    for (size_t i = 0; i < G_N_ELEMENTS(frames); i++)
        check_batch(&frames[i], 1);
}
GST_END_TEST

/* The older muxer converts each source to its own surfaces' format, as nvvideoconvert may later. */
GST_START_TEST(converted_frames_go_by_their_label)
{
    send_caps(muxer->srcpads->data, SURFACES);
    const Camera cameras[] = {add_camera(muxer, 0, &tagged), add_camera(muxer, 1, &jpeg)};
    Frame frames[] = {decode(&cameras[0], 0), decode(&cameras[1], 0)};
    frames[0].label = NV12_601;
    frames[0].color = "color-matrix=bt601 color-range=limited";
    frames[1].label = NV12_709;
    frames[1].color = "color-matrix=bt709 color-range=limited";
    check_batch(frames, 2);
}
GST_END_TEST

/* The second time, the converter has made the surface, so the stream's word is not about it. */
GST_START_TEST(only_an_idle_converter_keeps_the_streams_colors)
{
    g_autoptr(GstElement) identity =
        gst_object_ref_sink(gst_element_factory_make("identity", NULL));
    GstElement *converter = new_stand_in("nvvideoconvert", G_OBJECT_TYPE(identity));
    send_caps(muxer->srcpads->data, SURFACES);
    add_input(muxer, 0, converter->srcpads->data);
    gst_element_set_state(converter, GST_STATE_PLAYING);
    Camera camera = new_camera(0);
    link_pads(camera.output, converter->sinkpads->data);
    play(&camera, &only_matrix);
    gst_base_transform_set_passthrough(GST_BASE_TRANSFORM(converter), !__i__);
    Frame frame = decode(&camera, 0);
    frame.color = __i__ ? untagged.color : frame.color;
    check_batch(&frame, 1);
    gst_element_set_state(converter, GST_STATE_NULL);
}
GST_END_TEST

GST_START_TEST(properties_win_over_the_stream)
{
    send_caps(muxer->srcpads->data, SURFACES);
    const Camera camera = add_camera(muxer, 0, &full_range);
    Frame frame = decode(&camera, 0);
    frame.color = "color-matrix=bt2020 color-range=limited";
    set_properties(rig->element, "%s", frame.color);
    check_batch(&frame, 1);
}
GST_END_TEST

/* The frame comes into the last muxer by another pad than its meta names. */
GST_START_TEST(the_first_of_two_muxers_counts)
{
    GstElement *inner = new_stand_in("nvstreammux", GST_TYPE_ELEMENT);
    const Camera camera = add_camera(inner, 1, &only_matrix);
    add_input(muxer, 0, add_output(inner));
    restart();
    const Frame frame = decode(&camera, 0);
    send_caps(inner->srcpads->data, SURFACES);
    assert_equals_int(gst_pad_push(inner->srcpads->data, new_batch(&frame, 1)), GST_FLOW_OK);
    send_caps(muxer->srcpads->data, SURFACES);
    check_batch(&frame, 1);
}
GST_END_TEST

TCase *color_tests(void)
{
    TCase *tests = tcase_create("colors");
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, each_source_has_its_streams_colors);
    tcase_add_test(tests, queued_frames_keep_their_colors);
    tcase_add_test(tests, converted_frames_go_by_their_label);
    tcase_add_loop_test(tests, only_an_idle_converter_keeps_the_streams_colors, 0, 2);
    tcase_add_test(tests, properties_win_over_the_stream);
    tcase_add_test(tests, the_first_of_two_muxers_counts);
    return tests;
}
