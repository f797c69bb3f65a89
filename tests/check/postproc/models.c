/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Behind gpuinfer, gpupostproc goes by what the model and the files beside it say. */
#include "config.h"
#include "lib/gpupreproc.h"
#include "tests/check/onnx-model.h"
#include "tests/check/postproc/stage.h"

#if defined(HAVE_ANALYTICS) && GST_CHECK_VERSION(1, 26, 0)
#define HAVE_TENSOR_META
#include <gst/analytics/analytics.h>
#endif

#define PIPELINE                                                                         \
    CAMERA " ! gpupreproc %s ! gpuinfer provider=cpu n-threads=1 model=%s/model.onnx ! " \
           "gpupostproc %s ! " SINK("sink")

static OnnxModel *new_model(void)
{
    OnnxModel *model = onnx_model_new();
    onnx_model_input(model, "images", ONNX_FLOAT32, "N,3,32,32");
    return model;
}

static char *save(OnnxModel *model)
{
    char *folder = make_folder();
    g_free(onnx_model_save(model, folder));
    return folder;
}

bool has_onnx_runtime(void)
{
    g_autoptr(GstElement) infer = gst_object_ref_sink(gst_element_factory_make("gpuinfer", NULL));
    g_autoptr(GstBus) bus = gst_bus_new();
    g_autoptr(GError) error = NULL;
    /* It looks for the runtime before it finds that this is no model. */
    g_object_set(infer, "model", "/proc/self/exe", NULL);
    gst_element_set_bus(infer, bus);
    gst_element_set_state(infer, GST_STATE_PAUSED);
    g_autoptr(GstMessage) message = gst_bus_pop_filtered(bus, GST_MESSAGE_ERROR);
    gst_message_parse_error(message, &error, NULL);
    gst_bus_set_flushing(bus, TRUE);
    gst_element_set_state(infer, GST_STATE_NULL);
    return !g_error_matches(error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NOT_FOUND);
}

static GstBuffer *run(const char *folder, const char *pre, const char *post)
{
    g_autoptr(Pipeline) pipeline = stage_new(PIPELINE, "src", 1, pre, folder, post);
    pipeline_play(pipeline);
    g_autoptr(GPtrArray) frames = pipeline_pull_all(pipeline);
    check_no_complaint(GST_ELEMENT_BUS(pipeline));
    assert_equals_int(frames->len, 1);
    return gst_buffer_ref(frames->pdata[0]);
}

static void check_run(const char *folder, const char *pre, const char *post, const char *regions)
{
    g_autoptr(GstBuffer) frame = run(folder, pre, post);
    check_regions(frame, regions);
}

/* One box of class 1, which is 16,16,32,16 in the letterboxed frame. */
static char *save_ultralytics(void)
{
    static const float table[] = {16, 16, 16, 8, 0.1f, 0.9f};
    OnnxModel *model = new_model();
    onnx_model_fixed_output(model, "output0", ONNX_FLOAT32, "N,6,1", table);
    onnx_model_metadata(model, "author", "Ultralytics");
    onnx_model_metadata(model, "task", "detect");
    onnx_model_metadata(model, "names", "{0: 'cat', 1: \"shepherd's dog\"}");
    return save(model);
}

GST_START_TEST(test_the_metadata_comes_before_files)
{
    char *folder = save_ultralytics();
    write_file(folder, "labels.txt", "a\nb\n");
    write_file(folder, "three.txt", "a\nb\nc\n");
    check_run(folder, "", "", "shepherd's dog 0 16,16,32,16");
    g_autofree char *two = g_strdup_printf("labels=%s/labels.txt", folder);
    g_autofree char *three = g_strdup_printf("labels=%s/three.txt", folder);
    check_run(folder, "", two, "b 0 16,16,32,16");
    check_stage_fails(stage_new(PIPELINE, "src", 1, "", folder, three),
                      "three.txt|3 names|2 classes");
    remove_folder(folder);
}
GST_END_TEST

GST_START_TEST(test_labels_beside_the_model)
{
    static const guint16 logits[] = {0x0000, 0x4200, 0xbc00}; /* 0, 3 and -1 in float16 */
    OnnxModel *model = new_model();
    onnx_model_fixed_output(model, "logits", ONNX_FLOAT16, "N,3", logits);
    char *folder = save(model);
    check_run(folder, "", "", "1 0 0,0,64,48");
    write_file(folder, "labels.txt", "a\nb\nc\n");
    write_file(folder, "config.json", "{\"model_type\": \"vit\"}");
    check_run(folder, "", "", "b 0 0,0,64,48");
    write_file(folder, "config.json", "{\"id2label\": {\"2\": \"z\", \"0\": \"x\", \"1\": \"y\"}}");
    check_run(folder, "", "", "y 0 0,0,64,48");
    write_file(folder, "config.json", "{\"id2label\": {\"0\": \"x\"}}");
    check_stage_fails(stage_new(PIPELINE, "src", 1, "", folder, ""),
                      "config.json|1 names|3 classes");
    remove_folder(folder);
}
GST_END_TEST

/* A DETR that is told where the padding is gives fractions of the picture. */
GST_START_TEST(test_detr_with_and_without_a_mask)
{
    static const float logits[] = {5, 0}, box[] = {0.5f, 0.25f, 0.5f, 0.25f};
    OnnxModel *model = new_model();
    if (__i__)
        onnx_model_input(model, "pixel_mask", ONNX_INT64, "N,32,32");
    onnx_model_fixed_output(model, "logits", ONNX_FLOAT32, "N,1,2", logits);
    onnx_model_fixed_output(model, "pred_boxes", ONNX_FLOAT32, "N,1,4", box);
    char *folder = save(model);
    write_file(folder, "labels.txt", "thing");
    check_run(folder, "fit=letterbox anchor=top-left", "",
              __i__ ? "thing 0 16,6,32,12" : "thing 0 16,8,32,16");
    remove_folder(folder);
}
GST_END_TEST

GST_START_TEST(test_outputs_need_a_batch_axis)
{
    static const float scores[] = {0, 1, 0};
    OnnxModel *model = new_model();
    onnx_model_fixed_output(model, "scores", ONNX_FLOAT32, "3", scores);
    char *folder = save(model);
    check_run(folder, "", "", "1 0 0,0,64,48");
    check_stage_fails(stage_new(PIPELINE, "src", 1, "regions=tiles", folder, ""),
                      "scores|batch of 4|batch-size=1");
    remove_folder(folder);
}
GST_END_TEST

GST_START_TEST(test_raw_outputs_have_the_models_names)
{
    char *folder = save_ultralytics();
    write_file(
        folder, "model.onnx.modelinfo",
        "[modelinfo]\nversion=1.0\n[output0]\nid=yolo-v8-out\ndims-order=col-major\ndir=output\n");
    g_autoptr(GstBuffer) frame = run(folder, "", "decoder=raw");
    g_autoptr(GstGpuPreprocOutput) output = gst_gpu_preproc_buffer_get_output(frame, 0);
    assert_equals_string(gst_gpu_preproc_output_get_name(output), "output0");
    fail_unless(*(const float *)gst_gpu_preproc_output_get_host_pointer(output) == 16);
#ifdef HAVE_TENSOR_META
    const GstTensor *tensor = gst_buffer_get_tensor_meta(frame)->tensors[0];
    assert_equals_string(g_quark_to_string(tensor->id), "yolo-v8-out");
    assert_equals_int(tensor->dims_order, GST_TENSOR_DIM_ORDER_COL_MAJOR);
    fail_if(gst_buffer_memcmp(tensor->data, 0, (float[]){32, 24, 32, 16}, 4 * sizeof(float)));
#endif
    remove_folder(folder);
}
GST_END_TEST

void add_model_tests(TCase *tests)
{
    tcase_add_test(tests, test_the_metadata_comes_before_files);
    tcase_add_test(tests, test_labels_beside_the_model);
    tcase_add_loop_test(tests, test_detr_with_and_without_a_mask, 0, 2);
    tcase_add_test(tests, test_outputs_need_a_batch_axis);
    tcase_add_test(tests, test_raw_outputs_have_the_models_names);
}
