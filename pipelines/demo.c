/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The program behind demo.sh: gpupreproc-demo OUTPUT_FOLDER INPUT [PROPERTY=VALUE...]
 *
 * With model=FILE, the tensor and the answer are both that model's. With example-model=FILE, the
 * properties make the tensor, and a second pass gives the answer of that model as it is. */
#include <gst/app/app.h>
#include <gst/video/video.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>

#define TO_TENSORS "gpusrc name=source ! gpupreproc name=preproc"
/* The picture is for people, so it is turned upright before anything is drawn on it. */
#define TO_ANSWERS                                                          \
    "gpusrc name=source ! videoconvert ! videoflip video-direction=auto ! " \
    "gpupreproc name=preproc ! gpuinfer name=infer ! gpupostproc name=postproc ! gpuoverlay"
#define EXAMPLE_MODEL "example-model="

enum {
    CAMERA_FRAMES = 150,
    CAMERA_PATIENCE_SECONDS = 60,
    /* A model runs for the first if it finds something, and else for the second. */
    ANSWER_SECONDS = 2,
    SEARCH_SECONDS = 15,
};

/* One run over the input. */
typedef struct Pass {
    GstElement *pipeline, *source, *preproc, *infer, *postproc, *sink;
    GstSample *first_tensor;
    gint64 first_time, last_time;
    gboolean is_live;
} Pass;

G_GNUC_PRINTF(1, 2) G_GNUC_NORETURN static void fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_printerr("Error: %s\n", message);
    _Exit(EXIT_FAILURE);
}

static GstElement *parse_pipeline(const char *first, const char *then)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *line = g_strconcat(first, " ! ", then, NULL);
    GstElement *pipeline = gst_parse_launch(line, &error);
    if (error)
        fail("%s", error->message);
    return gst_object_ref_sink(pipeline);
}

/* The pipeline keeps it alive. NULL if there is none. */
static GstElement *find_element(GstElement *pipeline, const char *name)
{
    GstElement *element = gst_bin_get_by_name(GST_BIN(pipeline), name);
    if (element)
        gst_object_unref(element);
    return element;
}

/* Reports what is on the bus, waiting that long for each message. FALSE once the stream ends. */
static gboolean read_bus(GstElement *pipeline, GstClockTime wait)
{
    g_autoptr(GstBus) bus = gst_element_get_bus(pipeline);
    for (;;) {
        g_autoptr(GstMessage) message = gst_bus_timed_pop_filtered(
            bus, wait, GST_MESSAGE_EOS | GST_MESSAGE_ERROR | GST_MESSAGE_WARNING);
        g_autoptr(GError) error = NULL;
        if (!message || GST_MESSAGE_TYPE(message) == GST_MESSAGE_EOS)
            return !message;
        if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR) {
            gst_message_parse_error(message, &error, NULL);
            fail("%s", error->message);
        }
        gst_message_parse_warning(message, &error, NULL);
        g_printerr("Warning: %s\n", error->message);
    }
}

static GstPadProbeReturn note_tensor(GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
    Pass *pass = data;
    pass->last_time = g_get_monotonic_time();
    if (pass->first_tensor)
        return GST_PAD_PROBE_OK;
    /* A tensor on the GPU can be mapped like any other, which is all that saving it needs. */
    g_autoptr(GstCaps) caps = gst_caps_make_writable(gst_pad_get_current_caps(pad));
    gst_caps_set_features(caps, 0, NULL);
    pass->first_tensor = gst_sample_new(GST_PAD_PROBE_INFO_BUFFER(info), caps, NULL, NULL);
    pass->first_time = pass->last_time;
    return GST_PAD_PROBE_OK;
}

static void open_pass(Pass *pass, const char *elements, const char *input)
{
    GstElement *pipeline = parse_pipeline(elements, "appsink name=sink sync=false max-buffers=1");
    *pass = (Pass){pipeline,
                   find_element(pipeline, "source"),
                   find_element(pipeline, "preproc"),
                   find_element(pipeline, "infer"),
                   find_element(pipeline, "postproc"),
                   find_element(pipeline, "sink")};
    g_object_set(pass->source, "uri", input, NULL);
    g_autoptr(GstPad) pad = gst_element_get_static_pad(pass->preproc, "src");
    gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER, note_tensor, pass, NULL);
}

static void close_pass(Pass *pass)
{
    gst_element_set_state(pass->pipeline, GST_STATE_NULL);
    gst_object_unref(pass->pipeline);
    g_clear_pointer(&pass->first_tensor, gst_sample_unref);
}

static void start_pass(Pass *pass)
{
    pass->is_live =
        gst_element_set_state(pass->pipeline, GST_STATE_PAUSED) == GST_STATE_CHANGE_NO_PREROLL;
    read_bus(pass->pipeline, 0);
    gst_element_set_state(pass->pipeline, GST_STATE_PLAYING);
}

/* NULL at the end. A live source is opened again for ever, so the wait for it has a limit. */
static GstSample *next_sample(const Pass *pass)
{
    GstAppSink *sink = GST_APP_SINK(pass->sink);
    for (int tenths = 0; !pass->is_live || tenths < 10 * CAMERA_PATIENCE_SECONDS; tenths++) {
        GstSample *sample = gst_app_sink_try_pull_sample(sink, GST_SECOND / 10);
        read_bus(pass->pipeline, 0);
        if (sample || gst_app_sink_is_eos(sink))
            return sample;
    }
    fail("the camera sends no frames");
}

/* FALSE if the element has no such property. */
static gboolean set_property(GstElement *element, const char *setting)
{
    g_auto(GStrv) parts = g_strsplit(setting, "=", 2);
    const GParamSpec *spec =
        element && parts[0] && parts[1]
            ? g_object_class_find_property(G_OBJECT_GET_CLASS(element), parts[0])
            : NULL;
    if (!spec || !(spec->flags & G_PARAM_WRITABLE))
        return FALSE;

    g_auto(GValue) value = G_VALUE_INIT;
    g_value_init(&value, spec->value_type);
    if (G_VALUE_HOLDS_STRING(&value))
        g_value_set_string(&value, parts[1]);
    else if (!gst_value_deserialize(&value, parts[1]) ||
             g_param_value_validate((GParamSpec *)spec, &value))
        fail("%s: the property has no such value; see docs/reference.md", setting);
    g_object_set_property(G_OBJECT(element), parts[0], &value);
    return TRUE;
}

/* What follows the prefix in the last setting that has it, or NULL. */
static const char *find_setting(char **settings, const char *prefix)
{
    const char *value = NULL;
    for (; *settings; settings++)
        value = g_str_has_prefix(*settings, prefix) ? *settings + strlen(prefix) : value;
    return value;
}

static void set_properties(const Pass *tensors, const Pass *answers, char **settings)
{
    for (char **setting = settings; *setting; setting++) {
        const gboolean for_tensors = set_property(tensors->preproc, *setting);
        if (!set_property(answers->infer, *setting) && !for_tensors &&
            !set_property(answers->postproc, *setting) &&
            !g_str_has_prefix(*setting, EXAMPLE_MODEL))
            fail("%s: expected PROPERTY=VALUE with a property of gpupreproc or, with a model, of "
                 "gpuinfer or gpupostproc",
                 *setting);
    }
    if (tensors != answers && !find_setting(settings, "recipe=") &&
        !find_setting(settings, "config=") && !find_setting(settings, "width=") &&
        !find_setting(settings, "height=")) {
        g_object_set(tensors->preproc, "recipe", "torchvision", NULL);
        g_print("Settings:   recipe=torchvision\n");
    }
}

/* Writes the sample to a file, through the elements that are named, and says so. */
static void save(GstSample *sample, const char *through, const char *folder, const char *name,
                 const char *heading)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autofree char *rest = g_strconcat(through, " ! filesink name=sink sync=false", NULL);
    g_autoptr(GstElement) pipeline = parse_pipeline("appsrc name=source format=time", rest);
    GstAppSrc *source = GST_APP_SRC(find_element(pipeline, "source"));
    g_object_set(find_element(pipeline, "sink"), "location", path, NULL);
    gst_element_set_state(pipeline, GST_STATE_PLAYING);
    gst_app_src_push_sample(source, sample);
    gst_app_src_end_of_stream(source);
    read_bus(pipeline, GST_CLOCK_TIME_NONE);
    gst_element_set_state(pipeline, GST_STATE_NULL);
    g_print("%-12s%s\n", heading, path);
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

static void print_stats(const Pass *pass)
{
    g_autofree char *backend = NULL;
    g_autoptr(GstStructure) stats = NULL;
    guint64 frames = 0, nanoseconds = 0;
    g_object_get(pass->preproc, "active-backend", &backend, "stats", &stats, NULL);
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
    if (frames > 1 && !pass->infer)
        g_print(", %.0f fps with decoding",
                (frames - 1) * 1e6 / MAX(pass->last_time - pass->first_time, 1));
    g_print("\n");
}

/* For a pass that has stopped. */
static void report_tensor(const Pass *pass, const char *folder)
{
    if (!pass->first_tensor)
        fail("the input gave no tensor");
    print_tensor(pass->first_tensor);
    print_stats(pass);
    save(pass->first_tensor, "identity", folder, "tensor.bin", "Tensor:");
    save(pass->first_tensor, "gputensorview ! pngenc", folder, "tensor.png", "Picture:");
}

static void make_tensors(Pass *pass)
{
    start_pass(pass);
    GstSample *tensor;
    for (int n = 0; (!pass->is_live || n < CAMERA_FRAMES) && (tensor = next_sample(pass)); n++)
        gst_sample_unref(tensor);
    gst_element_set_state(pass->pipeline, GST_STATE_READY);
}

static guint count_results(GstSample *frame)
{
    return gst_buffer_get_n_meta(gst_sample_get_buffer(frame),
                                 GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE);
}

/* The frame with the most results, among the first few: a camera's very first is often dark. */
static GstSample *find_answer(Pass *pass)
{
    GstSample *best = NULL;
    start_pass(pass);
    g_autoptr(GTimer) timer = g_timer_new();
    do {
        g_autoptr(GstSample) frame = next_sample(pass);
        if (!frame)
            break;
        if (!best || count_results(frame) > count_results(best)) {
            g_clear_pointer(&best, gst_sample_unref);
            best = g_steal_pointer(&frame);
        }
    } while (g_timer_elapsed(timer, NULL) <
             (count_results(best) ? ANSWER_SECONDS : SEARCH_SECONDS));
    gst_element_set_state(pass->pipeline, GST_STATE_READY);
    if (!best)
        fail("the input has no frame");
    return best;
}

static void print_result(GstVideoRegionOfInterestMeta *region)
{
    const GstStructure *class =
        gst_video_region_of_interest_meta_get_param(region, "classification");
    const GstStructure *result =
        class ? class : gst_video_region_of_interest_meta_get_param(region, "detection");
    double confidence;
    if (result && gst_structure_get_double(result, "confidence", &confidence))
        g_print("            %3.0f%%  %-16s %ux%u at %u,%u\n", 100 * confidence,
                class ? gst_structure_get_string(class, "label")
                      : g_quark_to_string(region->roi_type),
                region->w, region->h, region->x, region->y);
}

static void report_answer(const Pass *pass, GstSample *frame, const char *folder)
{
    g_autofree char *model = NULL, *provider = NULL;
    g_autoptr(GstStructure) stats = NULL;
    guint64 runs = 0, nanoseconds = 0;
    g_object_get(pass->infer, "model", &model, "active-provider", &provider, "stats", &stats, NULL);
    gst_structure_get(stats, "frames", G_TYPE_UINT64, &runs, "processing-time", G_TYPE_UINT64,
                      &nanoseconds, NULL);
    g_print("Model:      %s (%s, %.1f ms a run)\n", model, provider,
            1e-6 * nanoseconds / MAX(runs, 1));

    GstBuffer *buffer = gst_sample_get_buffer(frame);
    g_print("Results:    %u in the frame at %.2f s\n", count_results(frame),
            GST_BUFFER_PTS_IS_VALID(buffer) ? (double)GST_BUFFER_PTS(buffer) / GST_SECOND : 0);
    gpointer state = NULL;
    for (GstMeta *meta; (meta = gst_buffer_iterate_meta_filtered(
                             buffer, &state, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE));)
        print_result((GstVideoRegionOfInterestMeta *)meta);
    save(frame, "videoconvert ! video/x-raw,format=RGB ! pngenc", folder, "answer.png", "Answer:");
}

int main(int argc, char **argv)
{
    setlocale(LC_CTYPE, "");
    gst_init(NULL, NULL);
    if (argc < 3)
        fail("usage: %s OUTPUT_FOLDER INPUT [PROPERTY=VALUE...]", argv[0]);
    const char *folder = argv[1], *input = argv[2];
    char **settings = argv + 3;
    if (!gst_uri_is_valid(input) && !g_file_test(input, G_FILE_TEST_EXISTS))
        fail("%s: no such file or device", input);

    const char *own_model = find_setting(settings, "model=");
    const char *example_model = own_model ? NULL : find_setting(settings, EXAMPLE_MODEL);
    Pass tensors = {0}, answers = {0};
    if (!own_model)
        open_pass(&tensors, TO_TENSORS, input);
    if (own_model || example_model)
        open_pass(&answers, TO_ANSWERS, input);
    if (example_model) {
        g_object_set(answers.infer, "model", example_model, NULL);
        /* DETR suppresses nothing, so its lower scores are mostly the same objects again. */
        g_object_set(answers.postproc, "threshold", 0.7, NULL);
    }
    set_properties(own_model ? &answers : &tensors, &answers, settings);

    if (tensors.pipeline) {
        make_tensors(&tensors);
        report_tensor(&tensors, folder);
        close_pass(&tensors);
    }
    if (answers.pipeline) {
        g_autoptr(GstSample) frame = find_answer(&answers);
        if (own_model)
            report_tensor(&answers, folder);
        report_answer(&answers, frame, folder);
        close_pass(&answers);
    }
    return EXIT_SUCCESS;
}
