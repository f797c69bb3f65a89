/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What inference elements answer to a caps query, and what our elements make of it. Each answer is
 * played back by an appsink, and compared with the real element's where that is installed.
 * TINY_MODEL is the path of the program of tiny-model.c. */
#include <gst/app/app.h>
#include <gst/gpupreproc/gpupreproc.h>
#include <string.h>

#define ANY_RATE "framerate=(fraction)[ 0/1, 2147483647/1 ]"

/* NNStreamer 2.6.0 with its ONNX Runtime sub-plugin. */
#define ONE_TENSOR(dimensions, type) \
    "other/tensor, " ANY_RATE ", dimension=(string)" dimensions ", type=(string)" type "; "
#define STATIC_TENSORS(dimensions, type)                                  \
    "other/tensors, format=(string)static, num_tensors=(int)1, " ANY_RATE \
    ", dimensions=(string)" dimensions ", types=(string)" type "; "
#define FLEXIBLE_TENSORS "other/tensors, format=(string)flexible, " ANY_RATE
#define TENSOR_FILTER(dimensions, type) \
    ONE_TENSOR(dimensions, type) STATIC_TENSORS(dimensions, type) FLEXIBLE_TENSORS

/* GStreamer 1.28.3. */
#define ONNXINFERENCE(format)                                                          \
    "video/x-raw, format=(string)" format ", width=(int)40, height=(int)30, " ANY_RATE \
    ", pixel-aspect-ratio=(fraction)1/1"

typedef struct Peer {
    const char *ours, *factory, *settings, *model_property;
} Peer;

typedef struct Case {
    const char *name;
    const Peer *peer;
    const char *model_type, *model_shape;
    const char *answer;
    const char *agreed; /* caps, or NULL where the model must be refused as dynamic */
} Case;

static const Peer nnstreamer = {"gpupreproc", "tensor_filter", "framework=onnxruntime", "model"};
static const Peer onnx = {"gpuresize", "onnxinference", "", "model-file"};

/* clang-format off */
static const Case cases[] = {
    {"nchw", &nnstreamer, "float32", "1,3,30,40", TENSOR_FILTER("40:30:3:1", "float32"),
     "other/tensors, dimensions=40:30:3:1, types=float32, layout=nchw"},
    {"nhwc", &nnstreamer, "uint8", "1,30,40,3", TENSOR_FILTER("3:40:30:1", "uint8"),
     "other/tensors, dimensions=3:40:30:1, types=uint8, layout=nhwc"},
    {"batch", &nnstreamer, "float32", "2,3,30,40", TENSOR_FILTER("40:30:3:2", "float32"),
     "other/tensors, dimensions=40:30:3:2"},
    {"no-batch-axis", &nnstreamer, "float32", "3,30,40",
     ONE_TENSOR("40:30:3", "float32") ONE_TENSOR("40:30:3:1", "float32")
     STATIC_TENSORS("40:30:3", "float32") STATIC_TENSORS("40:30:3:1", "float32") FLEXIBLE_TENSORS,
     "other/tensors, dimensions=40:30:3, layout=nchw"},
    {"dynamic-size", &nnstreamer, "float32", "-1,3,-1,-1", TENSOR_FILTER("1:1:3:1", "float32"), NULL},
    {"float32", &onnx, "float32", "1,3,30,40", ONNXINFERENCE("{ RGB, RGBA, BGR, BGRA }"),
     "video/x-raw, format=RGB, width=40, height=30, pixel-aspect-ratio=1/1"},
    {"uint8", &onnx, "uint8", "1,30,40,3", ONNXINFERENCE("RGB"),
     "video/x-raw, format=RGB, width=40, height=30, pixel-aspect-ratio=1/1"},
};
/* clang-format on */

/* The frame is shown as 160x60, so the model sees it at a quarter of that, 7 rows down. */
static GstElement *make_pipeline(const Case *test, const char *downstream)
{
    g_autofree char *line =
        g_strdup_printf("videotestsrc num-buffers=1 ! "
                        "video/x-raw,format=NV12,width=80,height=60,pixel-aspect-ratio=2/1 ! "
                        "%s name=ours fit=letterbox ! %s appsink name=sink sync=false",
                        test->peer->ours, downstream);
    g_autoptr(GError) error = NULL;
    GstElement *pipeline = gst_object_ref_sink(gst_parse_launch(line, &error));
    g_assert_no_error(error);
    return pipeline;
}

static GstPad *get_pad(GstElement *pipeline, const char *element_name, const char *pad_name)
{
    g_autoptr(GstElement) element = gst_bin_get_by_name(GST_BIN(pipeline), element_name);
    return gst_element_get_static_pad(element, pad_name);
}

static void check_output(const Case *test, GstElement *pipeline)
{
    g_autoptr(GstPad) pad = get_pad(pipeline, "ours", "src");
    g_autoptr(GstCaps) caps = gst_pad_get_current_caps(pad);
    g_autoptr(GstCaps) agreed = gst_caps_from_string(test->agreed);
    g_assert_true(gst_caps_is_subset(caps, agreed));

    g_autoptr(GstElement) sink = gst_bin_get_by_name(GST_BIN(pipeline), "sink");
    g_autoptr(GstSample) sample = gst_app_sink_pull_sample(GST_APP_SINK(sink));
    double x = 10, y = 12;
    g_assert_true(gst_gpu_preproc_point_to_frame(gst_sample_get_buffer(sample), 0, &x, &y));
    g_assert_cmpfloat_with_epsilon(x, 20, 1e-9);
    g_assert_cmpfloat_with_epsilon(y, 20, 1e-9);
}

static void run(const Case *test, GstElement *pipeline)
{
    g_autoptr(GstBus) bus = gst_element_get_bus(pipeline);
    gst_element_set_state(pipeline, GST_STATE_PLAYING);
    g_autoptr(GstMessage) message = gst_bus_timed_pop_filtered(
        bus, 60 * GST_SECOND, GST_MESSAGE_ERROR | GST_MESSAGE_ASYNC_DONE);
    g_assert_nonnull(message);
    g_autoptr(GError) error = NULL;
    if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR)
        gst_message_parse_error(message, &error, NULL);

    if (test->agreed) {
        g_assert_no_error(error);
        check_output(test, pipeline);
    } else {
        g_assert_true(error && strstr(error->message, "export the model with a fixed size"));
    }
    gst_element_set_state(pipeline, GST_STATE_NULL);
}

static void test_recorded(const void *data)
{
    const Case *test = data;
    g_autoptr(GstElement) pipeline = make_pipeline(test, "");
    g_autoptr(GstCaps) answer = gst_caps_from_string(test->answer);
    gst_child_proxy_set(GST_CHILD_PROXY(pipeline), "sink::caps", answer, NULL);
    run(test, pipeline);
}

/* The folder goes when the test ends. */
static char *make_model(const Case *test)
{
    const char *folder = g_get_user_cache_dir();
    const char *command[] = {g_getenv("TINY_MODEL"), folder, test->model_type, test->model_shape,
                             NULL};
    g_assert_no_errno(g_mkdir_with_parents(folder, 0700));
    int status = -1;
    g_spawn_sync(NULL, (char **)command, NULL, 0, NULL, NULL, NULL, NULL, &status, NULL);
    g_assert_cmpint(status, ==, 0);
    return g_build_filename(folder, "model.onnx", NULL);
}

static void check_answer(const Case *test, GstElement *peer)
{
    g_autoptr(GstPad) pad = gst_element_get_static_pad(peer, "sink");
    gst_element_set_state(peer, GST_STATE_PAUSED);
    g_autoptr(GstCaps) answer = gst_pad_query_caps(pad, NULL);
    g_autofree char *text = gst_caps_to_string(answer);
    g_assert_cmpstr(text, ==, test->answer);
}

static void test_installed(const void *data)
{
    const Case *test = data;
    const Peer *peer = test->peer;
    g_autoptr(GstElementFactory) factory = gst_element_factory_find(peer->factory);
    if (!factory) {
        g_test_skip_printf("%s is not installed", peer->factory);
        return;
    }

    g_autofree char *model = make_model(test);
    g_autofree char *downstream = g_strdup_printf("%s name=peer %s %s=\"%s\" !", peer->factory,
                                                  peer->settings, peer->model_property, model);
    g_autoptr(GstElement) pipeline = make_pipeline(test, downstream);
    g_autoptr(GstElement) element = gst_bin_get_by_name(GST_BIN(pipeline), "peer");
    check_answer(test, element);
    run(test, pipeline);
}

int main(int argc, char **argv)
{
    gst_init(NULL, NULL);
    g_test_init(&argc, &argv, G_TEST_OPTION_ISOLATE_DIRS, NULL);
    for (const Case *test = cases; test < cases + G_N_ELEMENTS(cases); test++) {
        const char *factory = test->peer->factory;
        g_autofree char *recorded = g_strdup_printf("/recorded/%s/%s", factory, test->name);
        g_autofree char *installed = g_strdup_printf("/installed/%s/%s", factory, test->name);
        g_test_add_data_func(recorded, test, test_recorded);
        g_test_add_data_func(installed, test, test_installed);
    }
    return g_test_run();
}
