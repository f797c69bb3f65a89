/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Names what a camera or a video shows. The model's folder has its preprocessing and its labels,
 * and each answer arrives as a message. With --cuda the tensor never leaves the GPU. */
#include <gst/gst.h>
#include <locale.h>
#include <stdlib.h>

G_GNUC_NORETURN static void fail(const char *message)
{
    g_printerr("Error: %s\n", message);
    _Exit(EXIT_FAILURE);
}

static GstElement *make_pipeline(const char *folder, const char *input, gboolean use_cuda)
{
    g_autoptr(GError) error = NULL;
    GstElement *pipeline =
        gst_parse_launch("gpusrc name=source ! gpupreproc ! gpuinfer name=infer ! "
                         "gpupostproc decoder=classify threshold=0 post-messages=true ! fakesink",
                         &error);
    if (error)
        fail(error->message);

    /* Paths are set as properties, since a launch line would give their characters a meaning. */
    g_autofree char *model = g_build_filename(folder, "model.onnx", NULL);
    g_autoptr(GstElement) infer = gst_bin_get_by_name(GST_BIN(pipeline), "infer");
    gst_child_proxy_set(GST_CHILD_PROXY(pipeline), "source::uri", input, "infer::model", model,
                        NULL);
    gst_util_set_object_arg(G_OBJECT(infer), "provider", use_cuda ? "cuda" : "auto");
    return gst_object_ref_sink(pipeline);
}

static void print_result(const GstStructure *result)
{
    guint64 time = 0;
    double score = 0;
    gst_structure_get(result, "pts", G_TYPE_UINT64, &time, "score", G_TYPE_DOUBLE, &score, NULL);
    g_print("%.3f s  %3.0f%%  %s\n", GST_CLOCK_TIME_IS_VALID(time) ? (double)time / GST_SECOND : 0,
            100 * score, gst_structure_get_string(result, "label"));
}

static void run(GstElement *pipeline)
{
    g_autoptr(GstBus) bus = gst_element_get_bus(pipeline);
    gst_element_set_state(pipeline, GST_STATE_PLAYING);
    for (;;) {
        g_autoptr(GstMessage) message = gst_bus_timed_pop_filtered(
            bus, GST_CLOCK_TIME_NONE, GST_MESSAGE_ELEMENT | GST_MESSAGE_EOS | GST_MESSAGE_ERROR);
        if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_EOS)
            break;
        if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR) {
            GError *error;
            gst_message_parse_error(message, &error, NULL);
            fail(error->message);
        }
        if (gst_message_has_name(message, "gpupreproc-result"))
            print_result(gst_message_get_structure(message));
    }
    gst_element_set_state(pipeline, GST_STATE_NULL);
}

int main(int argc, char **argv)
{
    gboolean use_cuda = FALSE;
    const GOptionEntry entries[] = {
        {"cuda", 0, 0, G_OPTION_ARG_NONE, &use_cuda, "Run on the GPU, or fail", NULL},
        G_OPTION_ENTRY_NULL,
    };
    g_autoptr(GError) error = NULL;
    g_autoptr(GOptionContext) options = g_option_context_new("MODEL_FOLDER URI|FILE|/dev/videoN");
    setlocale(LC_CTYPE, "");
    g_option_context_add_main_entries(options, entries, NULL);
    g_option_context_add_group(options, gst_init_get_option_group());
    if (!g_option_context_parse(options, &argc, &argv, &error))
        fail(error->message);
    if (argc != 3)
        fail("Give a model folder and an input; see --help");

    g_autoptr(GstElement) pipeline = make_pipeline(argv[1], argv[2], use_cuda);
    run(pipeline);
    return EXIT_SUCCESS;
}
