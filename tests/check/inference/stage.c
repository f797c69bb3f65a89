/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/check/inference/stage.h"

#include <glib/gstdio.h>
#include <gst/video/video.h>
#include <string.h>

const char *test_provider;

/* Other messages can hold the last reference to a pad, which posts as it goes, and so would wait
 * for the lock of the call that discards them. */
static GstBusSyncReply keep_complaints(GstBus *bus, GstMessage *message, gpointer unused)
{
    if (GST_MESSAGE_TYPE(message) & (GST_MESSAGE_ERROR | GST_MESSAGE_WARNING))
        return GST_BUS_PASS;
    gst_message_unref(message);
    return GST_BUS_DROP;
}

Stage *stage_new(OnnxModel *model, const char *settings)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *line = g_strdup_printf(
        "gpupreproc name=preproc backend=%s %s ! gpuinfer name=infer provider=%s",
        g_str_equal(test_provider, "cpu") ? "cpu" : "auto", settings, test_provider);
    Stage *stage = g_new0(Stage, 1);
    stage->bin = gst_object_ref_sink(gst_parse_bin_from_description(line, TRUE, &error));
    g_assert_no_error(error);
    stage->preproc = gst_bin_get_by_name(GST_BIN(stage->bin), "preproc");
    stage->infer = gst_bin_get_by_name(GST_BIN(stage->bin), "infer");
    stage->bus = gst_bus_new();
    gst_bus_set_sync_handler(stage->bus, keep_complaints, NULL, NULL);
    gst_element_set_bus(stage->bin, stage->bus);
    stage->folder = g_dir_make_tmp("gpuinfer é %s-XXXXXX", &error);
    g_assert_no_error(error);
    if (model) {
        g_autofree char *path = onnx_model_save(model, stage->folder);
        g_object_set(stage->infer, "model", path, NULL);
    }
    return stage;
}

static void remove_tree(const char *path)
{
    g_autoptr(GDir) listing = g_dir_open(path, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *inner = g_build_filename(path, name, NULL);
        remove_tree(inner);
    }
    g_assert_no_errno(g_remove(path));
}

/* A filtered pop frees messages under the bus's lock. That deadlocks if one holds the last
 * reference to a linked pad, since unlinking posts another. */
static void check_no_complaint(Stage *stage)
{
    const GstMessageType complaints =
        GST_MESSAGE_ERROR | (stage->may_warn ? 0 : GST_MESSAGE_WARNING);
    for (GstMessage *message; (message = gst_bus_pop(stage->bus)); gst_message_unref(message)) {
        g_autoptr(GError) error = NULL;
        if (GST_MESSAGE_TYPE(message) & complaints)
            gst_structure_get(gst_message_get_structure(message), "gerror", G_TYPE_ERROR, &error,
                              NULL);
        g_assert_no_error(error);
    }
}

void stage_free(Stage *stage)
{
    g_clear_pointer(&stage->harness, gst_harness_teardown);
    gst_element_set_state(stage->bin, GST_STATE_NULL);
    check_no_complaint(stage);
    gst_bus_set_flushing(stage->bus, TRUE);
    gst_object_unref(stage->preproc);
    gst_object_unref(stage->infer);
    gst_object_unref(stage->bin);
    gst_object_unref(stage->bus);
    remove_tree(stage->folder);
    g_free(stage->folder);
    g_free(stage);
}

const char *stage_write(Stage *stage, const char *name, const char *text)
{
    static char path[4096];
    g_snprintf(path, sizeof path, "%s/%s", stage->folder, name);
    g_assert_true(g_file_set_contents(path, text, -1, NULL));
    return path;
}

bool stage_start(Stage *stage)
{
    if (gst_element_set_state(stage->bin, GST_STATE_PAUSED) == GST_STATE_CHANGE_FAILURE)
        return false;
    if (!stage->harness)
        stage->harness = gst_harness_new_with_element(stage->bin, "sink", "src");
    return true;
}

GstBuffer *stage_frame(Stage *stage, int width, int height, guint32 colour)
{
    if (!stage->harness && !stage_start(stage))
        check_no_complaint(stage);
    GstVideoInfo info;
    gst_video_info_set_format(&info, GST_VIDEO_FORMAT_xRGB, width, height);
    info.fps_n = 10;
    g_autoptr(GstCaps) caps = gst_video_info_to_caps(&info);
    g_autoptr(GstCaps) current = gst_pad_get_current_caps(stage->harness->srcpad);
    if (!current || !gst_caps_is_equal(caps, current))
        gst_harness_set_src_caps(stage->harness, g_steal_pointer(&caps));

    guint32 *pixels = g_malloc(info.size);
    for (int i = 0; i < width * height; i++)
        pixels[i] = GUINT32_TO_BE(colour);
    GstBuffer *frame = gst_buffer_new_wrapped(pixels, info.size);
    GST_BUFFER_DURATION(frame) = GST_SECOND / 10;
    GST_BUFFER_PTS(frame) = stage->n_frames++ * GST_BUFFER_DURATION(frame);
    return frame;
}

GstBuffer *stage_run(Stage *stage, GstBuffer *frame)
{
    const GstFlowReturn flow = gst_harness_push(stage->harness, frame);
    check_no_complaint(stage);
    g_assert_cmpint(flow, ==, GST_FLOW_OK);
    GstBuffer *outputs = gst_harness_try_pull(stage->harness);
    g_assert_nonnull(outputs);
    return outputs;
}

void check_caps(GstElement *element, const char *fields)
{
    g_autoptr(GstPad) pad = gst_element_get_static_pad(element, "src");
    g_autoptr(GstCaps) caps = gst_pad_get_current_caps(pad);
    g_autofree char *text = g_strconcat("other/tensors, ", fields, NULL);
    g_autoptr(GstStructure) expected = gst_structure_new_from_string(text);
    g_autofree char *found = gst_caps_to_string(caps);
    if (!gst_structure_is_subset(gst_caps_get_structure(caps, 0), expected))
        g_assert_cmpstr(found, ==, text);
}

void stage_check_error(Stage *stage, const char *words)
{
    g_autoptr(GstMessage) message = gst_bus_pop_filtered(stage->bus, GST_MESSAGE_ERROR);
    g_autoptr(GError) error = NULL;
    g_assert_nonnull(message);
    gst_message_parse_error(message, &error, NULL);
    g_test_message("%s", error->message);
    g_auto(GStrv) each = g_strsplit(words, "|", -1);
    for (char **word = each; *word; word++)
        if (!strstr(error->message, *word))
            g_assert_cmpstr(error->message, ==, *word);
    for (GstMessage *later; (later = gst_bus_pop_filtered(stage->bus, GST_MESSAGE_ERROR));)
        gst_message_unref(later);
}

guint64 stage_stat(Stage *stage, const char *name)
{
    g_autoptr(GstStructure) stats = NULL;
    guint64 value = 0;
    g_object_get(stage->infer, "stats", &stats, NULL);
    g_assert_true(gst_structure_get_uint64(stats, name, &value));
    return value;
}

void check_floats(GstBuffer *outputs, guint index, const float *expected, gsize count)
{
    GstMapInfo map;
    GstMemory *memory = gst_buffer_peek_memory(outputs, index);
    g_assert_true(gst_memory_map(memory, &map, GST_MAP_READ));
    g_assert_cmpuint(map.size, ==, count * sizeof *expected);
    for (gsize i = 0; i < count; i++)
        g_assert_cmpfloat_with_epsilon(((const float *)map.data)[i], expected[i], 0.5 / 255);
    gst_memory_unmap(memory, &map);
}

OnnxModel *mean_model(OnnxType type, const char *shape, const char *axes)
{
    OnnxModel *model = onnx_model_new();
    g_autofree char *attributes = g_strdup_printf("axes=[%s] keepdims=0", axes);
    onnx_model_input(model, "image", type, shape);
    onnx_model_node(model, "Cast", "image", "floats", "to=1");
    onnx_model_node(model, "ReduceMean", "floats", "mean", attributes);
    onnx_model_output(model, "mean", ONNX_FLOAT32, NULL);
    return model;
}

void add_echo(OnnxModel *model, const char *name)
{
    g_autofree char *echo = g_strconcat(name, "-echo", NULL);
    onnx_model_node(model, "Cast", name, echo, "to=1");
    onnx_model_output(model, echo, ONNX_FLOAT32, NULL);
}
