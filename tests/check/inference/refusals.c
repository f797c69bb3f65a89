/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Bad input gets an error that names the cause and the cure. */
#include <sys/stat.h>
#include <unistd.h>

#include "tests/check/inference/stage.h"

static OnnxModel *plain_model(void)
{
    return mean_model(ONNX_FLOAT32, "1,3,6,8", "2,3");
}

static void check_refused(Stage *stage, const char *property, const char *value, const char *words)
{
    if (property)
        gst_util_set_object_arg(G_OBJECT(stage->infer), property, value);
    g_assert_false(stage_start(stage));
    stage_check_error(stage, words);
}

static void check_model_refused(OnnxModel *model, const char *words)
{
    g_autoptr(Stage) stage = stage_new(model, "");
    check_refused(stage, NULL, NULL, words);
}

static void check_frame_refused(Stage *stage, int width, const char *words)
{
    GstBuffer *frame = stage_frame(stage, width, 16, 0);
    g_assert_cmpint(gst_harness_push(stage->harness, frame), <=, GST_FLOW_NOT_NEGOTIATED);
    stage_check_error(stage, words);
}

static void test_files(void)
{
    g_autoptr(Stage) stage = stage_new(NULL, "");
    check_refused(stage, NULL, NULL, "Set model");
    check_refused(stage, "model", "absent %s.onnx", "absent %s.onnx|give the path");
    check_refused(stage, "model", stage->folder, "is not a file");
    check_refused(stage, "model", stage_write(stage, "empty.onnx", ""), "empty.onnx is empty");
    check_refused(stage, "model", stage_write(stage, "labels.txt", "red\ngreen\nblue\n"),
                  "labels.txt|not an ONNX model|export it");
    g_autofree char *pipe = g_build_filename(stage->folder, "pipe.onnx", NULL);
    g_assert_no_errno(mkfifo(pipe, 0600));
    check_refused(stage, "model", pipe, "is not a file");

    struct stat whole;
    g_autofree char *path = onnx_model_save(plain_model(), stage->folder);
    g_assert_no_errno(stat(path, &whole));
    for (off_t size = whole.st_size - 1; size > 0; size -= 13) {
        g_assert_no_errno(truncate(path, size));
        check_refused(stage, "model", path, "model.onnx|cut off");
    }

    /* None of that has harmed the element. */
    g_free(onnx_model_save(plain_model(), stage->folder));
    gst_buffer_unref(stage_run(stage, stage_frame(stage, 32, 16, 0)));
}

static void test_runtimes(void)
{
    g_autoptr(Stage) stage = stage_new(plain_model(), "");
    check_refused(stage, "runtime", "/absent/libonnxruntime.so",
                  "No ONNX Runtime|/absent/|fetch-onnxruntime.sh|pip install");
    check_refused(stage, "runtime", stage->folder, "No ONNX Runtime");
    check_refused(stage, "runtime", "libglib-2.0.so.0", "is not ONNX Runtime|pip install");
}

static OnnxModel *with_input(const char *name, OnnxType type, const char *shape)
{
    OnnxModel *model = plain_model();
    onnx_model_input(model, name, type, shape);
    add_echo(model, name);
    return model;
}

static void test_inputs(void)
{
    check_model_refused(mean_model(ONNX_INT64, "N,128", "1"), "no image|image (?x128, int64)");
    check_model_refused(mean_model(ONNX_FLOAT32, "N,T,768", "1"), "no image|?x?x768");
    check_model_refused(mean_model(ONNX_FLOAT32, "1,64,8,8", "1"), "no image|1x64x8x8");
    check_model_refused(mean_model(ONNX_FLOAT64, "1,3,8,8", "1"), "no image|float64");
    check_model_refused(with_input("threshold", ONNX_FLOAT32, "1"), "threshold|constant");
    check_model_refused(with_input("right", ONNX_FLOAT32, "1,3,6,8"), "right (1x3x6x8");
    check_model_refused(with_input("im_shape", ONNX_FLOAT32, "1,3"), "im_shape|Nx2");
    check_model_refused(with_input("pixel_mask", ONNX_INT64, "1"), "pixel_mask|NxHxW");
    check_model_refused(with_input("image_grid_thw", ONNX_INT64, "1,3"), "no matrix of patches");
}

static void test_outputs(void)
{
    OnnxModel *text = plain_model(), *many = plain_model(), *same = plain_model();
    onnx_model_node(text, "Cast", "mean", "words", "to=8");
    onnx_model_output(text, "words", ONNX_STRING, NULL);
    check_model_refused(text, "output words|plain numbers");
    for (char name[] = "a"; *name < 'a' + 16; name[0]++)
        onnx_model_fixed_output(many, name, ONNX_UINT8, "1", name);
    check_model_refused(many, "17 outputs");
    onnx_model_output(same, "image", ONNX_FLOAT32, "1,3,6,8");
    check_model_refused(same, "image again");
}

static void test_unknown_operator(void)
{
    OnnxModel *model = plain_model();
    onnx_model_node(model, "Conjure", "mean", "rabbit", NULL);
    onnx_model_output(model, "rabbit", ONNX_FLOAT32, NULL);
    check_model_refused(model, "model.onnx|Conjure|newer ONNX Runtime");
}

static void test_provider_options(void)
{
    g_autoptr(Stage) stage = stage_new(plain_model(), "");
    check_refused(stage, "provider-options", "options,no_such_option=1", "no_such_option");
    check_refused(stage, "provider-options", "options,device_id=1", "device property");
    check_refused(stage, "provider-options", "options,enable_cuda_graph=true", "one address");
    gst_util_set_object_arg(G_OBJECT(stage->infer), "provider-options",
                            "options,session.intra_op.allow_spinning=false");
    g_assert_true(stage_start(stage));
}

/* No machine has this GPU, whatever its runtime can do. */
static void test_named_provider_runs_or_fails(void)
{
    g_autoptr(Stage) stage = stage_new(plain_model(), "");
    g_object_set(stage->infer, "device", 999, NULL);
    check_refused(stage, "provider", "cuda", "provider=cuda cannot start");
    check_refused(stage, "provider", "tensorrt", "provider=tensorrt cannot start");

    gst_util_set_object_arg(G_OBJECT(stage->infer), "provider", "auto");
    g_assert_true(stage_start(stage));
    g_autoptr(GstMessage) warning = gst_bus_pop_filtered(stage->bus, GST_MESSAGE_WARNING);
    g_autofree char *active = NULL;
    g_object_get(stage->infer, "active-provider", &active, NULL);
    g_assert_nonnull(warning);
    g_assert_cmpstr(active, ==, "cpu");
}

static void test_settings_against_the_model(void)
{
    g_autoptr(Stage) stage = stage_new(plain_model(), "width=9");
    check_frame_refused(stage, 32, "width=9|width=8");
}

static void test_size_that_the_model_cannot_run(void)
{
    static const float bias[8] = {0};
    OnnxModel *model = onnx_model_new();
    onnx_model_input(model, "image", ONNX_FLOAT32, "1,3,H,W");
    onnx_model_constant(model, "bias", ONNX_FLOAT32, "8", bias);
    onnx_model_node(model, "Add", "image,bias", "sum", NULL);
    onnx_model_output(model, "sum", ONNX_FLOAT32, NULL);
    g_autoptr(Stage) stage = stage_new(model, "");
    gst_buffer_unref(stage_run(stage, stage_frame(stage, 8, 16, 0)));
    check_frame_refused(stage, 10, "model.onnx cannot run image of 1x3x16x10|a size");
}

static void test_downstream_takes_other_tensors(void)
{
    g_autoptr(Stage) stage = stage_new(plain_model(), "");
    stage_start(stage);
    gst_harness_set_sink_caps_str(stage->harness, "other/tensors, dimensions=5:1");
    check_frame_refused(stage, 32, "Downstream|3:1");
}

/* Another element's tensor has no geometry meta, and need not match the model or its own caps. */
static void test_foreign_tensors(void)
{
    static const struct {
        const char *fields;
        gsize size;
        const char *words;
    } tensors[] = {
        {"dimensions=8:6:3:2, types=uint8", 288, NULL},
        {"dimensions=8:6:3:2, types=uint8", 287, "287 bytes"},
        {"dimensions=8:6:3:2, types=uint8", 0, "0 bytes"},
        {"dimensions=8:7:3:1, types=uint8", 168, "takes image (?x3x6x8, uint8)|1x3x7x8"},
        {"dimensions=8:6:3:1, types=int8", 144, "1x3x6x8, int8"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(tensors); i++) {
        g_autoptr(Stage) stage = stage_new(mean_model(ONNX_UINT8, "N,3,6,8", "2,3"), "");
        gst_bin_remove(GST_BIN(stage->bin), stage->infer);
        gst_element_set_bus(stage->infer, stage->bus);
        stage->harness = gst_harness_new_with_element(stage->infer, "sink", "src");
        g_autofree char *text =
            g_strconcat("other/tensors, format=static, num_tensors=1, ", tensors[i].fields, NULL);
        g_autoptr(GstCaps) caps = gst_caps_from_string(text);
        GstSegment segment;
        gst_segment_init(&segment, GST_FORMAT_TIME);
        gst_harness_push_event(stage->harness, gst_event_new_caps(caps));
        gst_harness_push_event(stage->harness, gst_event_new_segment(&segment));

        GstBuffer *tensor = gst_buffer_new_allocate(NULL, tensors[i].size, NULL);
        gst_buffer_memset(tensor, 0, 5, tensors[i].size);
        if (tensors[i].words) {
            g_assert_cmpint(gst_harness_push(stage->harness, tensor), <=, GST_FLOW_NOT_NEGOTIATED);
            stage_check_error(stage, tensors[i].words);
        } else {
            g_autoptr(GstBuffer) outputs = stage_run(stage, tensor);
            CHECK_FLOATS(outputs, 0, 5, 5, 5, 5, 5, 5);
        }
    }
}

void add_refusal_tests(void)
{
    g_test_add_func("/refusals/files", test_files);
    g_test_add_func("/refusals/runtimes", test_runtimes);
    g_test_add_func("/refusals/inputs", test_inputs);
    g_test_add_func("/refusals/outputs", test_outputs);
    g_test_add_func("/refusals/operator", test_unknown_operator);
    g_test_add_func("/refusals/provider-options", test_provider_options);
    g_test_add_func("/refusals/provider", test_named_provider_runs_or_fails);
    g_test_add_func("/refusals/settings", test_settings_against_the_model);
    g_test_add_func("/refusals/size", test_size_that_the_model_cannot_run);
    g_test_add_func("/refusals/downstream", test_downstream_takes_other_tensors);
    g_test_add_func("/refusals/foreign-tensors", test_foreign_tensors);
}
