/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Names what a camera or a video shows: uridecodebin ! gpupreproc ! appsink, then ONNX Runtime.
 * With --cuda the tensor stays on the GPU, and the runtime reads it where it lies. */
#include <gst/app/app.h>
#include <gst/gpupreproc/gpupreproc.h>
#include <locale.h>
#include <math.h>
#include <onnxruntime_c_api.h>
#include <stdlib.h>

/* cudaStreamPerThread, which spares this program the CUDA toolkit. Any stream will do. */
#define CUDA_STREAM ((void *)0x2)

typedef struct Model {
    OrtEnv *environment;
    OrtSession *session;
    OrtAllocator *allocator;
    OrtMemoryInfo *input_memory;
    char *input_name, *output_name;
    GStrv labels;
} Model;

static const OrtApi *ort;
static gboolean use_cuda;

G_GNUC_NORETURN static void fail(const char *message)
{
    g_printerr("Error: %s\n", message);
    _Exit(EXIT_FAILURE);
}

static void check(OrtStatus *status)
{
    if (status)
        fail(ort->GetErrorMessage(status));
}

static void add_cuda_provider(OrtSessionOptions *options)
{
    OrtCUDAProviderOptionsV2 *cuda;
    check(ort->CreateCUDAProviderOptions(&cuda));
    check(ort->UpdateCUDAProviderOptionsWithValue(cuda, "user_compute_stream", CUDA_STREAM));
    check(ort->SessionOptionsAppendExecutionProvider_CUDA_V2(options, cuda));
    ort->ReleaseCUDAProviderOptions(cuda);
}

static GStrv read_labels(const char *folder)
{
    g_autofree char *path = g_build_filename(folder, "labels.txt", NULL), *text = NULL;
    g_autoptr(GError) error = NULL;
    if (!g_file_get_contents(path, &text, NULL, &error))
        fail(error->message);
    return g_strsplit(g_strchomp(text), "\n", -1);
}

static Model open_model(const char *folder)
{
    Model model = {.labels = read_labels(folder)};
    g_autofree char *path = g_build_filename(folder, "model.onnx", NULL);
    OrtSessionOptions *options;
    check(ort->CreateEnv(ORT_LOGGING_LEVEL_ERROR, "classify", &model.environment));
    check(ort->CreateSessionOptions(&options));
    if (use_cuda)
        add_cuda_provider(options);
    check(ort->CreateSession(model.environment, path, options, &model.session));
    ort->ReleaseSessionOptions(options);

    check(ort->CreateMemoryInfo(use_cuda ? "Cuda" : "Cpu", OrtDeviceAllocator, 0, OrtMemTypeDefault,
                                &model.input_memory));
    check(ort->GetAllocatorWithDefaultOptions(&model.allocator));
    check(ort->SessionGetInputName(model.session, 0, model.allocator, &model.input_name));
    check(ort->SessionGetOutputName(model.session, 0, model.allocator, &model.output_name));
    return model;
}

static void close_model(Model *model)
{
    check(ort->AllocatorFree(model->allocator, model->input_name));
    check(ort->AllocatorFree(model->allocator, model->output_name));
    ort->ReleaseMemoryInfo(model->input_memory);
    ort->ReleaseSession(model->session);
    ort->ReleaseEnv(model->environment);
    g_strfreev(model->labels);
}

/* Neither branch copies the tensor. The scores come back in host memory. */
static OrtValue *infer(const Model *model, GstGpuPreprocTensor *tensor)
{
    g_autoptr(GError) error = NULL;
    const void *data = use_cuda
                           ? gst_gpu_preproc_tensor_get_cuda_pointer(tensor, CUDA_STREAM, &error)
                           : gst_gpu_preproc_tensor_get_host_pointer(tensor, &error);
    if (!data)
        fail(error->message);

    OrtValue *input, *output = NULL;
    check(ort->CreateTensorWithDataAsOrtValue(
        model->input_memory, (void *)data, gst_gpu_preproc_tensor_get_size(tensor),
        gst_gpu_preproc_tensor_get_shape(tensor), 4, ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT, &input));
    check(ort->Run(model->session, NULL, (const char *[]){model->input_name},
                   (const OrtValue *[]){input}, 1, (const char *[]){model->output_name}, 1,
                   &output));
    ort->ReleaseValue(input);
    return output;
}

static void print_best(const Model *model, OrtValue *output, GstClockTime time)
{
    OrtTensorTypeAndShapeInfo *info;
    ONNXTensorElementDataType type;
    size_t count, best = 0;
    check(ort->GetTensorTypeAndShape(output, &info));
    check(ort->GetTensorElementType(info, &type));
    check(ort->GetTensorShapeElementCount(info, &count));
    ort->ReleaseTensorTypeAndShapeInfo(info);
    if (type != ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT || !count ||
        count != g_strv_length(model->labels))
        fail("The model must give one float32 score for each line of labels.txt");

    float *scores, softmax_sum = 0;
    check(ort->GetTensorMutableData(output, (void **)&scores));
    for (size_t i = 0; i < count; i++)
        best = scores[i] > scores[best] ? i : best;
    for (size_t i = 0; i < count; i++)
        softmax_sum += expf(scores[i] - scores[best]);
    g_print("%.3f s  %3.0f%%  %s\n", GST_CLOCK_TIME_IS_VALID(time) ? (double)time / GST_SECOND : 0,
            100 / softmax_sum, model->labels[best]);
}

static void classify(const Model *model, GstSample *sample)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GstGpuPreprocTensor) tensor = gst_gpu_preproc_tensor_new_from_sample(sample, &error);
    if (!tensor)
        fail(error->message);
    OrtValue *output = infer(model, tensor);
    print_best(model, output, GST_BUFFER_PTS(gst_sample_get_buffer(sample)));
    ort->ReleaseValue(output);
}

static char *make_uri(const char *input)
{
    if (g_str_has_prefix(input, "/dev/video"))
        return g_strconcat("v4l2://", input, NULL);
    return gst_uri_is_valid(input) ? g_strdup(input) : gst_filename_to_uri(input, NULL);
}

static GstElement *make_pipeline(const char *input, const char *folder)
{
    g_autoptr(GError) error = NULL;
    /* videoconvert passes frames through untouched, unless their format is a rare one. */
    GstElement *pipeline = gst_parse_launch(
        "uridecodebin name=source caps=video/x-raw(ANY) ! videoconvert ! "
        "gpupreproc name=preproc dtype=float32 ! appsink name=sink sync=false max-buffers=1",
        &error);
    if (error)
        fail(error->message);

    GstChildProxy *children = GST_CHILD_PROXY(pipeline);
    g_autofree char *uri = make_uri(input);
    g_autofree char *config = g_build_filename(folder, "config.json", NULL);
    gst_child_proxy_set(children, "source::uri", uri, "preproc::config", config, NULL);
    if (use_cuda) {
        g_autoptr(GstCaps) caps = gst_caps_from_string("other/tensors(memory:CUDATensor)");
        g_autoptr(GObject) preproc = gst_child_proxy_get_child_by_name(children, "preproc");
        gst_util_set_object_arg(preproc, "backend", "cuda");
        gst_child_proxy_set(children, "preproc::device", 0, "sink::caps", caps, NULL);
    }
    return gst_object_ref_sink(pipeline);
}

static void fail_on_error(GstBus *bus)
{
    GstMessage *message = gst_bus_pop_filtered(bus, GST_MESSAGE_ERROR);
    GError *error = NULL;
    if (message) {
        gst_message_parse_error(message, &error, NULL);
        fail(error->message);
    }
}

static void run(GstElement *pipeline, const Model *model)
{
    g_autoptr(GstBus) bus = gst_element_get_bus(pipeline);
    g_autoptr(GstElement) sink = gst_bin_get_by_name(GST_BIN(pipeline), "sink");
    gst_element_set_state(pipeline, GST_STATE_PLAYING);
    while (!gst_app_sink_is_eos(GST_APP_SINK(sink))) {
        fail_on_error(bus);
        g_autoptr(GstSample) sample =
            gst_app_sink_try_pull_sample(GST_APP_SINK(sink), 100 * GST_MSECOND);
        if (sample)
            classify(model, sample);
    }
    fail_on_error(bus);
    gst_element_set_state(pipeline, GST_STATE_NULL);
}

int main(int argc, char **argv)
{
    const GOptionEntry entries[] = {
        {"cuda", 0, 0, G_OPTION_ARG_NONE, &use_cuda, "Keep the tensor on the GPU", NULL},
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
    ort = OrtGetApiBase()->GetApi(ORT_API_VERSION);
    if (!ort)
        fail("ONNX Runtime is older than the one this program was built for");

    Model model = open_model(argv[1]);
    g_autoptr(GstElement) pipeline = make_pipeline(argv[2], argv[1]);
    run(pipeline, &model);
    close_model(&model);
    return EXIT_SUCCESS;
}
