/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The program behind demo.sh: gpupreproc-demo OUTPUT_FOLDER INPUT [PROPERTY=VALUE...] */
#include <gst/app/app.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>

enum {
    CAMERA_FRAMES = 150
};

typedef struct Demo {
    GstElement *pipeline, *preproc;
    GstSample *first;
    guint n_tensors;
    gint64 first_time, last_time;
} Demo;

G_GNUC_PRINTF(1, 2) G_GNUC_NORETURN static void fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_printerr("Error: %s\n", message);
    _Exit(EXIT_FAILURE);
}

static GstElement *add_element(GstElement *pipeline, const char *factory)
{
    GstElement *element = gst_element_factory_make(factory, NULL);
    if (!element)
        fail("the GStreamer element %s is not installed", factory);
    gst_bin_add(GST_BIN(pipeline), element);
    return element;
}

static void play_to_end(GstElement *pipeline)
{
    g_autoptr(GstBus) bus = gst_element_get_bus(pipeline);
    gst_element_set_state(pipeline, GST_STATE_PLAYING);
    for (;;) {
        g_autoptr(GstMessage) message = gst_bus_timed_pop_filtered(
            bus, GST_CLOCK_TIME_NONE, GST_MESSAGE_EOS | GST_MESSAGE_ERROR | GST_MESSAGE_WARNING);
        g_autoptr(GError) error = NULL;
        if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_EOS)
            return;
        if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR) {
            gst_message_parse_error(message, &error, NULL);
            fail("%s: %s", GST_MESSAGE_SRC_NAME(message), error->message);
        }
        gst_message_parse_warning(message, &error, NULL);
        g_printerr("Warning: %s\n", error->message);
    }
}

static void set_property(GstElement *element, const char *setting)
{
    g_auto(GStrv) parts = g_strsplit(setting, "=", 2);
    const GParamSpec *spec =
        parts[0] && parts[1] ? g_object_class_find_property(G_OBJECT_GET_CLASS(element), parts[0])
                             : NULL;
    if (!spec || !(spec->flags & G_PARAM_WRITABLE))
        fail("%s: expected PROPERTY=VALUE with a property of gpupreproc", setting);

    g_auto(GValue) value = G_VALUE_INIT;
    g_value_init(&value, spec->value_type);
    if (G_VALUE_HOLDS_STRING(&value))
        g_value_set_string(&value, parts[1]);
    else if (!gst_value_deserialize(&value, parts[1]) ||
             g_param_value_validate((GParamSpec *)spec, &value))
        fail("%s: the property has no such value; see docs/elements.md", setting);
    g_object_set_property(G_OBJECT(element), parts[0], &value);
}

static void set_properties(GstElement *preproc, char **settings)
{
    static const char *const sizing[] = {"recipe=", "config=", "width=", "height="};
    gboolean sized = FALSE;
    for (; *settings; settings++) {
        set_property(preproc, *settings);
        for (size_t i = 0; i < G_N_ELEMENTS(sizing); i++)
            sized |= g_str_has_prefix(*settings, sizing[i]);
    }
    if (!sized) {
        g_object_set(preproc, "recipe", "torchvision", NULL);
        g_print("Settings:   recipe=torchvision\n");
    }
}

static void link_video(GstElement *decoder, GstPad *pad, Demo *demo)
{
    g_autoptr(GstPad) sink = gst_element_get_static_pad(demo->preproc, "sink");
    g_autoptr(GstCaps) caps = gst_pad_get_current_caps(pad);
    if (!gst_pad_is_linked(sink) && caps &&
        gst_structure_has_name(gst_caps_get_structure(caps, 0), "video/x-raw"))
        gst_pad_link(pad, sink);
}

static void require_video(GstElement *decoder, Demo *demo)
{
    g_autoptr(GstPad) sink = gst_element_get_static_pad(demo->preproc, "sink");
    if (!gst_pad_is_linked(sink))
        fail("the input has no video that can be decoded here");
}

static GstFlowReturn take_tensor(GstAppSink *sink, gpointer data)
{
    Demo *demo = data;
    g_autoptr(GstSample) sample = gst_app_sink_pull_sample(sink);
    demo->last_time = g_get_monotonic_time();
    if (sample && !demo->n_tensors++) {
        demo->first = g_steal_pointer(&sample);
        demo->first_time = demo->last_time;
    }
    return GST_FLOW_OK;
}

static void build_pipeline(Demo *demo, const char *input)
{
    GstElement *pipeline = demo->pipeline = gst_pipeline_new(NULL);
    const gboolean camera = g_str_has_prefix(input, "/dev/video");
    GstElement *source = add_element(pipeline, camera ? "v4l2src" : "filesrc");
    GstElement *decoder = add_element(pipeline, "decodebin");
    demo->preproc = add_element(pipeline, "gpupreproc");
    GstElement *sink = add_element(pipeline, "appsink");

    if (camera)
        g_object_set(source, "device", input, "num-buffers", CAMERA_FRAMES, NULL);
    else
        g_object_set(source, "location", input, NULL);
    g_object_set(sink, "sync", FALSE, NULL);
    gst_app_sink_set_callbacks(GST_APP_SINK(sink),
                               &(GstAppSinkCallbacks){.new_sample = take_tensor}, demo, NULL);
    g_signal_connect(decoder, "pad-added", G_CALLBACK(link_video), demo);
    g_signal_connect(decoder, "no-more-pads", G_CALLBACK(require_video), demo);
    gst_element_link(source, decoder);
    gst_element_link(demo->preproc, sink);
}

/* Writes the sample to a file, through the elements that are named. */
static void save(GstSample *sample, const char *path, const char *const *through)
{
    g_autoptr(GstElement) pipeline = gst_object_ref_sink(gst_pipeline_new(NULL));
    GstElement *source = add_element(pipeline, "appsrc"), *last = source;
    for (; *through; through++) {
        GstElement *next = add_element(pipeline, *through);
        gst_element_link(last, next);
        last = next;
    }
    g_object_set(last, "location", path, "sync", FALSE, NULL);
    gst_element_set_state(pipeline, GST_STATE_PAUSED);
    gst_app_src_push_sample(GST_APP_SRC(source), sample);
    gst_app_src_end_of_stream(GST_APP_SRC(source));
    play_to_end(pipeline);
    gst_element_set_state(pipeline, GST_STATE_NULL);
}

static void print_tensor(GstSample *sample)
{
    const GstStructure *caps = gst_caps_get_structure(gst_sample_get_caps(sample), 0);
    g_auto(GStrv) sizes = g_strsplit(gst_structure_get_string(caps, "dimensions"), ":", -1);
    g_print("Shape:      %sx%sx%sx%s (%s, %s, %s)\n", sizes[3], sizes[2], sizes[1], sizes[0],
            gst_structure_get_string(caps, "layout"), gst_structure_get_string(caps, "types"),
            gst_structure_get_string(caps, "channel-order"));
}

static const char *note_if_guessed(const GstStructure *stats, const char *field)
{
    gboolean guessed = FALSE;
    gst_structure_get_boolean(stats, field, &guessed);
    return guessed ? " (guessed)" : "";
}

static void print_stats(const Demo *demo)
{
    g_autofree char *backend = NULL;
    g_autoptr(GstStructure) stats = NULL;
    guint64 frames = 0, nanoseconds = 0;
    g_object_get(demo->preproc, "active-backend", &backend, "stats", &stats, NULL);
    gst_structure_get(stats, "frames", G_TYPE_UINT64, &frames, "processing-time", G_TYPE_UINT64,
                      &nanoseconds, NULL);

    g_print("Colour:     matrix %s%s, range %s%s\n",
            gst_structure_get_string(stats, "color-matrix"),
            note_if_guessed(stats, "color-matrix-guessed"),
            gst_structure_get_string(stats, "color-range"),
            note_if_guessed(stats, "color-range-guessed"));
    g_print("Back end:   %s\n", backend);
    g_print("Frames:     %" G_GUINT64_FORMAT "\n", frames);
    g_print("Frame rate: %.0f fps in gpupreproc", frames * 1e9 / nanoseconds);
    if (frames > 1)
        g_print(", %.0f fps with decoding",
                (frames - 1) * 1e6 / MAX(demo->last_time - demo->first_time, 1));
    g_print("\n");
}

int main(int argc, char **argv)
{
    setlocale(LC_CTYPE, "");
    gst_init(NULL, NULL);
    if (argc < 3)
        fail("usage: %s OUTPUT_FOLDER INPUT [PROPERTY=VALUE...]", argv[0]);
    if (!g_file_test(argv[2], G_FILE_TEST_EXISTS))
        fail("%s: no such file or device", argv[2]);

    Demo demo = {0};
    build_pipeline(&demo, argv[2]);
    set_properties(demo.preproc, argv + 3);
    play_to_end(demo.pipeline);
    if (!demo.first)
        fail("%s gave no tensor", argv[2]);
    print_tensor(demo.first);
    print_stats(&demo);
    gst_element_set_state(demo.pipeline, GST_STATE_NULL);
    gst_object_unref(demo.pipeline);

    g_autofree char *tensor = g_build_filename(argv[1], "tensor.bin", NULL);
    g_autofree char *picture = g_build_filename(argv[1], "tensor.png", NULL);
    save(demo.first, tensor, (const char *[]){"filesink", NULL});
    save(demo.first, picture, (const char *[]){"gputensorview", "pngenc", "filesink", NULL});
    g_print("Tensor:     %s\nPicture:    %s\n", tensor, picture);
    gst_sample_unref(demo.first);
    return EXIT_SUCCESS;
}
