/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/check/postproc/stage.h"

#include <glib/gstdio.h>
#include <gst/video/video.h>

#define NUMBER_QUARK g_quark_from_static_string("frame-number")

typedef struct EchoModel {
    GstElement parent;
    GstPad *src_pad;
    char *answer;
    int batch_size;
} EchoModel;

typedef GstElementClass EchoModelClass;

GType echo_model_get_type(void);
G_DEFINE_TYPE(EchoModel, echo_model, GST_TYPE_ELEMENT)

static int answer_size(const EchoModel *self)
{
    return g_str_equal(self->answer, "class")  ? 256
           : g_str_equal(self->answer, "pose") ? 12
           : g_str_equal(self->answer, "obb")  ? 7
                                               : 6;
}

static void fill_answer(const EchoModel *self, guint8 pixel, float *answer)
{
    const float pose[] = {4, 4, 12, 8, 0.75f, pixel, 4, 4, 1, 8, 6, 0.25f};
    const float obb[] = {8, 8, 8, 4, 0.75f, pixel, (float)G_PI_2};
    if (g_str_equal(self->answer, "class")) {
        answer[pixel] = 0.75f;
        answer[pixel ^ 1] = 0.25f;
    } else {
        memcpy(answer, g_str_equal(self->answer, "obb") ? obb : pose,
               answer_size(self) * sizeof *answer);
    }
}

static GstFlowReturn echo_chain(GstPad *pad, GstObject *parent, GstBuffer *tensor)
{
    const EchoModel *self = (EchoModel *)parent;
    const size_t count = (size_t)self->batch_size * answer_size(self);
    float *answers = g_new0(float, count);
    for (int slot = 0; slot < self->batch_size; slot++) {
        guint8 pixel = 0;
        gst_buffer_extract(tensor, gst_buffer_get_size(tensor) / self->batch_size * (slot + 1) - 1,
                           &pixel, 1);
        fill_answer(self, pixel, answers + (size_t)slot * answer_size(self));
    }
    GstBuffer *output = gst_buffer_new_wrapped(
        answers, (count - g_str_equal(self->answer, "short")) * sizeof *answers);
    gst_buffer_copy_into(output, tensor, GST_BUFFER_COPY_METADATA, 0, -1);
    gst_buffer_unref(tensor);
    return gst_pad_push(self->src_pad, output);
}

static gboolean echo_event(GstPad *pad, GstObject *parent, GstEvent *event)
{
    EchoModel *self = (EchoModel *)parent;
    if (GST_EVENT_TYPE(event) != GST_EVENT_CAPS)
        return gst_pad_event_default(pad, parent, event);
    GstCaps *given;
    gst_event_parse_caps(event, &given);
    const char *sizes = gst_structure_get_string(gst_caps_get_structure(given, 0), "dimensions");
    self->batch_size = (int)g_ascii_strtoll(strrchr(sizes, ':') + 1, NULL, 10);
    gst_event_unref(event);

    g_autofree char *dimensions = g_strdup_printf("%d:1:%d:1", answer_size(self), self->batch_size);
    g_autoptr(GstCaps) caps = gst_caps_new_simple(
        "other/tensors", "format", G_TYPE_STRING, "static", "num_tensors", G_TYPE_INT, 1,
        "dimensions", G_TYPE_STRING, dimensions, "types", G_TYPE_STRING, "float32", NULL);
    return gst_pad_push_event(self->src_pad, gst_event_new_caps(caps));
}

static void echo_set_property(GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
    ((EchoModel *)object)->answer = (char *)g_intern_string(g_value_get_string(value));
}

static void echo_model_class_init(EchoModelClass *klass)
{
    static GstStaticPadTemplate templates[] = {
        GST_STATIC_PAD_TEMPLATE("sink", GST_PAD_SINK, GST_PAD_ALWAYS,
                                GST_STATIC_CAPS("other/tensors")),
        GST_STATIC_PAD_TEMPLATE("src", GST_PAD_SRC, GST_PAD_ALWAYS,
                                GST_STATIC_CAPS("other/tensors")),
    };
    gst_element_class_add_static_pad_template(klass, &templates[0]);
    gst_element_class_add_static_pad_template(klass, &templates[1]);
    gst_element_class_set_static_metadata(klass, "Echo", "Filter", "A model for tests", "Tests");
    G_OBJECT_CLASS(klass)->set_property = echo_set_property;
    g_object_class_install_property(
        G_OBJECT_CLASS(klass), 1,
        g_param_spec_string("answer", NULL, NULL, "box", G_PARAM_WRITABLE | G_PARAM_CONSTRUCT));
}

static void echo_model_init(EchoModel *self)
{
    GstElement *element = &self->parent;
    GstPad *sink = gst_pad_new_from_template(gst_element_get_pad_template(element, "sink"), "sink");
    gst_pad_set_chain_function(sink, echo_chain);
    gst_pad_set_event_function(sink, echo_event);
    gst_element_add_pad(element, sink);
    self->src_pad = gst_pad_new_from_template(gst_element_get_pad_template(element, "src"), "src");
    gst_element_add_pad(element, self->src_pad);
}

void register_echo_model(void)
{
    gst_element_register(NULL, "echomodel", GST_RANK_NONE, echo_model_get_type());
}

int frame_number(GstBuffer *frame)
{
    return (int)(GST_BUFFER_PTS(frame) / FRAME_TIME);
}

static GstPadProbeReturn number_frame(GstPad *pad, GstPadProbeInfo *info, gpointer count)
{
    GstBuffer *frame = GST_PAD_PROBE_INFO_BUFFER(info);
    gst_buffer_memset(frame, 0, frame_number(frame) % 200, gst_buffer_get_size(frame));
    gst_mini_object_set_qdata(GST_MINI_OBJECT(gst_buffer_peek_memory(frame, 0)), NUMBER_QUARK,
                              GINT_TO_POINTER(frame_number(frame) + 1), NULL);
    g_atomic_int_inc((int *)count);
    return GST_PAD_PROBE_OK;
}

Pipeline *stage_new(const char *description, ...)
{
    va_list arguments;
    va_start(arguments, description);
    g_autofree char *text = g_strdup_vprintf(description, arguments);
    va_end(arguments);

    Pipeline *pipeline = pipeline_new("%s", text);
    for (const GList *child = GST_BIN_CHILDREN(pipeline); child; child = child->next) {
        if (!g_str_equal(G_OBJECT_TYPE_NAME(child->data), "GstVideoTestSrc"))
            continue;
        int *count = g_new0(int, 1);
        g_object_set_data_full(child->data, "count", count, g_free);
        gst_pad_add_probe(GST_ELEMENT(child->data)->srcpads->data, GST_PAD_PROBE_TYPE_BUFFER,
                          number_frame, count, NULL);
    }
    return pipeline;
}

int stage_count_sent(Pipeline *pipeline, const char *name)
{
    return g_atomic_int_get(
        (int *)g_object_get_data(G_OBJECT(pipeline_child(pipeline, name)), "count"));
}

static GstPadProbeReturn prepare_frame(GstPad *pad, GstPadProbeInfo *info, gpointer prepare)
{
    GstBuffer *frame = GST_PAD_PROBE_INFO_BUFFER(info);
    ((void (*)(GstBuffer *, int))prepare)(frame, frame_number(frame));
    return GST_PAD_PROBE_OK;
}

void stage_prepare_frames(Pipeline *pipeline, const char *element,
                          void (*prepare)(GstBuffer *frame, int number))
{
    gst_pad_add_probe(pipeline_child(pipeline, element)->srcpads->data, GST_PAD_PROBE_TYPE_BUFFER,
                      prepare_frame, (gpointer)prepare, NULL);
}

int check_frame(GstBuffer *frame, int number)
{
    assert_equals_uint64(GST_BUFFER_PTS(frame), number * FRAME_TIME);
    assert_equals_uint64(GST_BUFFER_DURATION(frame), FRAME_TIME);
    GstMiniObject *memory = GST_MINI_OBJECT(gst_buffer_peek_memory(frame, 0));
    assert_equals_int(GPOINTER_TO_INT(gst_mini_object_get_qdata(memory, NUMBER_QUARK)), number + 1);

    int count = 0, label_id;
    gpointer state = NULL;
    for (GstVideoRegionOfInterestMeta *roi;
         (roi = (gpointer)gst_buffer_iterate_meta_filtered(
              frame, &state, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE));) {
        const GstStructure *detection =
            gst_video_region_of_interest_meta_get_param(roi, "detection");
        if (!detection)
            continue;
        fail_unless(gst_structure_get_int(detection, "label_id", &label_id));
        assert_equals_int(label_id, number % 200);
        count++;
    }
    return count;
}

char *pull_frames(Pipeline *pipeline, const char *sink, int first, int last)
{
    GString *counts = g_string_new(NULL);
    for (int number = first; number <= last; number++) {
        g_autoptr(GstSample) sample = pipeline_pull(pipeline, sink);
        if (!sample)
            check_no_complaint(GST_ELEMENT_BUS(pipeline));
        fail_unless(sample, "%s ended before frame %d", sink, number);
        g_string_append_printf(counts, "%d", check_frame(gst_sample_get_buffer(sample), number));
    }
    fail_if(pipeline_pull(pipeline, sink), "%s got a frame too many", sink);
    return g_string_free(counts, FALSE);
}

void check_frames(Pipeline *pipeline, const char *sink, const char *detections)
{
    g_autofree char *got = pull_frames(pipeline, sink, 0, (int)strlen(detections) - 1);
    assert_equals_string(got, detections);
}

void check_stage_fails(Pipeline *pipeline, const char *words)
{
    gst_element_set_state(pipeline, GST_STATE_PLAYING);
    g_autoptr(GstMessage) message = gst_bus_timed_pop_filtered(
        GST_ELEMENT_BUS(pipeline), 60 * GST_SECOND, GST_MESSAGE_ERROR | GST_MESSAGE_EOS);
    fail_unless(message && GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR, "No error with %s",
                words);
    check_words(message, words);
    gst_element_set_state(pipeline, GST_STATE_NULL);
    gst_bus_set_flushing(GST_ELEMENT_BUS(pipeline), TRUE);
    gst_object_unref(pipeline);
}

char *make_folder(void)
{
    char *folder = g_dir_make_tmp("gpupostproc-XXXXXX", NULL);
    fail_unless(folder);
    return folder;
}

void write_file(const char *folder, const char *name, const char *text)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    fail_unless(g_file_set_contents(path, text, -1, NULL));
}

void remove_folder(char *folder)
{
    g_autoptr(GDir) dir = g_dir_open(folder, 0, NULL);
    for (const char *name; (name = g_dir_read_name(dir));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        g_remove(path);
    }
    g_rmdir(folder);
    g_free(folder);
}
