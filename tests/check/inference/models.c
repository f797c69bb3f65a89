/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a model decides, what it is given, and how its outputs leave. */
#include <gst/video/video.h>
#include <string.h>

#include "tests/check/inference/stage.h"

/* As fractions, its channels are 1, 0.4 and 0.2. */
#define ORANGE 0xff6633

typedef struct Shape {
    const char *name;
    OnnxType type;
    const char *shape, *axes, *settings, *caps;
    gsize n_means;
    float means[6];
} Shape;

/* clang-format off */
static const Shape shapes[] = {
    {"nchw", ONNX_FLOAT32, "1,3,6,8", "2,3", "", "dimensions=8:6:3:1, types=float32, layout=nchw",
     3, {1, 0.4F, 0.2F}},
    {"nhwc", ONNX_UINT8, "1,6,8,3", "1,2", "", "dimensions=3:8:6:1, types=uint8, layout=nhwc",
     3, {255, 102, 51}},
    {"int8", ONNX_INT8, "1,6,8,3", "1,2", "", "types=int8", 3, {127, -26, -77}},
    {"float16", ONNX_FLOAT16, "1,3,6,8", "2,3", "", "types=float16", 3, {1, 0.4F, 0.2F}},
    {"bfloat16", ONNX_BFLOAT16, "1,3,6,8", "2,3", "", "types=bfloat16", 3, {1, 0.4F, 0.2F}},
    {"bgr", ONNX_FLOAT32, "1,3,6,8", "2,3", "channel-order=bgr", "channel-order=bgr",
     3, {0.2F, 0.4F, 1}},
    {"grey", ONNX_FLOAT32, "1,1,6,8", "2,3", "", "dimensions=8:6:1:1, channel-order=gray",
     1, {0.5566F}},
    {"no-batch-axis", ONNX_FLOAT32, "3,6,8", "1,2", "", "dimensions=8:6:3:1", 3, {1, 0.4F, 0.2F}},
    {"fixed-batch", ONNX_FLOAT32, "2,3,6,8", "2,3", "", "dimensions=8:6:3:2", 6, {1, 0.4F, 0.2F}},
    {"size-of-source", ONNX_FLOAT32, "N,3,H,W", "2,3", "", "dimensions=32:16:3:1",
     3, {1, 0.4F, 0.2F}},
    {"size-of-settings", ONNX_FLOAT32, "N,H,W,3", "1,2", "width=10 height=4", "dimensions=3:10:4:1",
     3, {1, 0.4F, 0.2F}},
    {"one-side", ONNX_FLOAT32, "N,3,4,W", "2,3", "", "dimensions=8:4:3:1", 3, {1, 0.4F, 0.2F}},
    {"all-dynamic", ONNX_FLOAT32, "N,C,H,W", "2,3", "", "dimensions=32:16:3:1", 3, {1, 0.4F, 0.2F}},
};
/* clang-format on */

static void test_shape(const void *data)
{
    const Shape *test = data;
    g_autoptr(Stage) stage =
        stage_new(mean_model(test->type, test->shape, test->axes), test->settings);
    stage->may_warn = test->n_means > 3;
    g_autoptr(GstBuffer) outputs = stage_run(stage, stage_frame(stage, 32, 16, ORANGE));
    check_caps(stage->preproc, test->caps);
    check_floats(outputs, 0, test->means, test->n_means);
}

/* Two black frames and two orange ones. */
static void test_clip(const void *data)
{
    const Shape *test = data;
    g_autoptr(Stage) stage = stage_new(mean_model(test->type, test->shape, test->axes), "");
    for (int i = 0; i < 3; i++) {
        GstBuffer *frame = stage_frame(stage, 32, 16, i < 2 ? 0 : ORANGE);
        g_assert_cmpint(gst_harness_push(stage->harness, frame), ==, GST_FLOW_OK);
    }
    g_autoptr(GstBuffer) outputs = stage_run(stage, stage_frame(stage, 32, 16, ORANGE));
    check_caps(stage->preproc, test->caps);
    CHECK_FLOATS(outputs, 0, 0.5F, 0.2F, 0.1F);
}

static const Shape clips[] = {
    {"ntchw", ONNX_FLOAT32, "N,4,3,6,8", "1,3,4", .caps = "dimensions=8:6:3:4:1, layout=ntchw"},
    {"ncthw", ONNX_FLOAT32, "1,3,4,6,8", "2,3,4", .caps = "dimensions=8:6:4:3:1, layout=ncthw"},
    {"nthwc", ONNX_FLOAT32, "1,4,6,8,3", "1,2,3", .caps = "dimensions=3:8:6:4:1, layout=nthwc"},
};

static void test_dynamic_batch_runs_slots_in_use(void)
{
    static const float anchors[] = {7, 8};
    OnnxModel *model = mean_model(ONNX_FLOAT32, "N,3,4,4", "2,3");
    onnx_model_node(model, "Shape", "image", "shape", NULL);
    add_echo(model, "shape");
    onnx_model_fixed_output(model, "anchors", ONNX_FLOAT32, "2", anchors);
    g_autoptr(Stage) stage = stage_new(model, "regions=meta batch-size=3");
    for (int n = 1; n <= 3; n++) {
        GstBuffer *frame = stage_frame(stage, 32, 16, ORANGE);
        float means[9] = {0};
        for (int i = 0; i < n; i++) {
            gst_buffer_add_video_region_of_interest_meta(frame, "thing", 8 * i, 0, 8, 8)->id = i;
            memcpy(means + (gsize)3 * i, (float[]){1, 0.4F, 0.2F}, 3 * sizeof *means);
        }
        g_autoptr(GstBuffer) outputs = stage_run(stage, frame);
        check_caps(stage->infer, "num_tensors=3, dimensions=\"3:3,4,2\"");
        check_floats(outputs, 0, means, G_N_ELEMENTS(means));
        CHECK_FLOATS(outputs, 1, n, 3, 4, 4);
        CHECK_FLOATS(outputs, 2, 7, 8);
    }
    g_assert_cmpuint(stage_stat(stage, "frames"), ==, 3);
    g_assert_cmpuint(stage_stat(stage, "slots"), ==, 1 + 2 + 3);
}

/* Only the input's batch was made dynamic, and the output still declares a batch of 1. */
static void test_batch_made_dynamic_later(void)
{
    OnnxModel *model = onnx_model_new();
    onnx_model_input(model, "image", ONNX_FLOAT32, "N,3,4,4");
    onnx_model_node(model, "ReduceMean", "image", "mean", "axes=[2,3] keepdims=0");
    onnx_model_output(model, "mean", ONNX_FLOAT32, "1,3");
    g_autoptr(Stage) stage = stage_new(model, "regions=meta batch-size=4");
    for (int n = 1; n <= 2; n++) {
        GstBuffer *frame = stage_frame(stage, 32, 16, 0xff0000);
        for (int i = 0; i < n; i++)
            gst_buffer_add_video_region_of_interest_meta(frame, "thing", 8 * i, 0, 8, 8)->id = i;
        g_autoptr(GstBuffer) outputs = stage_run(stage, frame);
        check_caps(stage->infer, "dimensions=(string)3:4");
        CHECK_FLOATS(outputs, 0, 1, 0, 0, n - 1, 0, 0, 0, 0, 0, 0, 0, 0);
    }
}

static void check_batch_of_export(const char *args, const char *batch, const char *caps)
{
    OnnxModel *model = mean_model(ONNX_FLOAT32, "N,3,4,4", "2,3");
    onnx_model_metadata(model, "args", args);
    onnx_model_metadata(model, "batch", batch);
    g_autoptr(Stage) stage = stage_new(model, "tile-columns=2 tile-rows=2");
    g_autoptr(GstBuffer) outputs = stage_run(stage, stage_frame(stage, 32, 16, ORANGE));
    check_caps(stage->preproc, caps);
}

static void test_suppression_bounds_the_batch(void)
{
    check_batch_of_export("{'dynamic': True, 'nms': True}", "1", "dimensions=4:4:3:1");
    check_batch_of_export("{'dynamic': True, 'nms': True}", "2", "dimensions=4:4:3:2");
    check_batch_of_export("{'dynamic': True, 'nms': True}", "16", "dimensions=4:4:3:4");
    check_batch_of_export("{'dynamic': True, 'nms': False}", "1", "dimensions=4:4:3:4");
}

static void test_caps_follow_outputs(void)
{
    OnnxModel *model = mean_model(ONNX_FLOAT32, "1,3,H,W", "0,1,2,3");
    onnx_model_node(model, "NonZero", "image", "lit", NULL);
    onnx_model_output(model, "lit", ONNX_INT64, "4,K");
    g_autoptr(Stage) stage = stage_new(model, "");
    static const struct {
        int width;
        guint32 colour;
        const char *caps;
        gsize bytes;
    } steps[] = {
        {4, 0xff0000, "dimensions=\"1,8:4\"", 256},
        {4, 0, "dimensions=\"1,0:4\"", 0},
        {6, 0xffff00, "dimensions=\"1,24:4\"", 768},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++) {
        g_autoptr(GstBuffer) outputs =
            stage_run(stage, stage_frame(stage, steps[i].width, 2, steps[i].colour));
        check_caps(stage->infer, steps[i].caps);
        check_caps(stage->infer, "format=static, types=\"float32,int64\", framerate=10/1");
        g_assert_cmpuint(gst_buffer_n_memory(outputs), ==, 2);
        g_assert_cmpuint(gst_buffer_peek_memory(outputs, 1)->size, ==, steps[i].bytes);
    }
}

static void test_sizes_are_filled_in(void)
{
    OnnxModel *model = onnx_model_new();
    onnx_model_input(model, "im_shape", ONNX_FLOAT32, "N,2");
    onnx_model_input(model, "image", ONNX_FLOAT32, "N,3,6,8");
    onnx_model_input(model, "scale_factor", ONNX_FLOAT32, "N,2");
    onnx_model_input(model, "orig_target_sizes", ONNX_INT64, "2,2");
    add_echo(model, "im_shape");
    add_echo(model, "scale_factor");
    add_echo(model, "orig_target_sizes");
    g_autoptr(Stage) stage = stage_new(model, "regions=tiles tile-columns=2 tile-rows=1");
    g_autoptr(GstBuffer) outputs = stage_run(stage, stage_frame(stage, 32, 16, ORANGE));
    check_caps(stage->preproc, "dimensions=8:6:3:2");
    CHECK_FLOATS(outputs, 0, 6, 8, 6, 8);
    CHECK_FLOATS(outputs, 1, 1, 1, 1, 1);
    CHECK_FLOATS(outputs, 2, 8, 6, 8, 6);
}

static void test_patches_and_their_grid(void)
{
    OnnxModel *model = onnx_model_new();
    onnx_model_input(model, "pixel_values", ONNX_FLOAT32, "P,1176");
    onnx_model_input(model, "image_grid_thw", ONNX_INT64, "N,3");
    onnx_model_node(model, "Shape", "pixel_values", "shape", NULL);
    add_echo(model, "image_grid_thw");
    add_echo(model, "shape");
    g_autoptr(Stage) stage = stage_new(model, "clip-length=3");
    for (int i = 0; i < 2; i++) {
        GstBuffer *frame = stage_frame(stage, 80, 30, 0);
        g_assert_cmpint(gst_harness_push(stage->harness, frame), ==, GST_FLOW_OK);
    }
    g_autoptr(GstBuffer) outputs = stage_run(stage, stage_frame(stage, 80, 30, ORANGE));
    check_caps(stage->preproc, "layout=patches, dimensions=(string)1176:24");
    CHECK_FLOATS(outputs, 0, 2, 2, 6);
    CHECK_FLOATS(outputs, 1, 24, 1176);
}

static GstBuffer *run_mask(OnnxType type, const char *shape, const char *settings, int width,
                           int height)
{
    OnnxModel *model = onnx_model_new();
    onnx_model_input(model, "pixel_values", ONNX_FLOAT32, "N,3,4,4");
    onnx_model_input(model, "pixel_mask", type, shape);
    add_echo(model, "pixel_mask");
    g_autoptr(Stage) stage = stage_new(model, settings);
    stage->may_warn = true;
    return stage_run(stage, stage_frame(stage, width, height, ORANGE));
}

static void test_mask_shows_the_picture(void)
{
    g_autoptr(GstBuffer) wide = run_mask(ONNX_INT64, "N,H,W", "fit=letterbox", 32, 16);
    CHECK_FLOATS(wide, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 1, 1, 0, 0, 0, 0);
    g_autoptr(GstBuffer) tall =
        run_mask(ONNX_BOOL, "N,4,4", "fit=letterbox anchor=top-left", 8, 32);
    CHECK_FLOATS(tall, 0, 1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0);
    g_autoptr(GstBuffer) cropped = run_mask(ONNX_INT32, "N,2,2", "fit=crop", 32, 16);
    CHECK_FLOATS(cropped, 0, 1, 1, 1, 1);
    g_autoptr(GstBuffer) coarse_and_unused =
        run_mask(ONNX_FLOAT32, "2,2,2", "fit=letterbox anchor=top-left", 32, 16);
    CHECK_FLOATS(coarse_and_unused, 0, 1, 1, 0, 0, 1, 1, 1, 1);
}

#define HUGGING_FACE                                                                              \
    "{\"image_processor_type\": \"ViTImageProcessor\", \"size\": {\"height\": 4, \"width\": 6}, " \
    "\"image_mean\": [0.5, 0.5, 0.5], \"image_std\": [0.5, 0.5, 0.5]}"
#define TIMM                                                                               \
    "{\"pretrained_cfg\": {\"input_size\": [3, 10, 10], \"interpolation\": \"bilinear\", " \
    "\"crop_pct\": 1.0, \"mean\": [0, 0, 0], \"std\": [0.5, 0.5, 0.5]}}"
#define MODELINFO \
    "[modelinfo]\nversion=1.0\n[image]\ndir=input\ntype=float32\ndims=1,3,2,2\nranges=0,10\n"

typedef struct Preprocessing {
    const char *name, *settings;
    const char *metadata[5], *files[5]; /* names, each followed by its text */
    const char *dimensions;
    float red; /* the mean of that channel */
} Preprocessing;

/* The frame is red, and twice as wide as it is high. */
#define LETTERBOXED (0.5F + 0.5F * 114 / 255)
/* clang-format off */
static const Preprocessing preprocessings[] = {
    {"nothing", "", .dimensions = "32:16:3:1", 1},
    {"ultralytics", "", {"task", "detect", "imgsz", "[64, 64]"}, {"preprocessor_config.json", HUGGING_FACE},
     "64:64:3:1", LETTERBOXED},
    {"ultralytics-wide", "", {"task", "pose", "imgsz", "[32, 128]"}, {0}, "128:32:3:1", LETTERBOXED},
    {"ultralytics-user-size", "width=32 height=32", {"task", "detect", "imgsz", "[64, 64]"}, {0},
     "32:32:3:1", LETTERBOXED},
    {"ultralytics-classify", "", {"task", "classify", "imgsz", "[16, 16]"}, {0}, "16:16:3:1", 1},
    {"ultralytics-rt-detr", "", {"author", "Ultralytics", "head", "RTDETRDecoder"}, {0}, "640:640:3:1", 1},
    {"yolov5-classifier", "", {"stride", "32", "names", "{0: 'a'}"}, {0}, "32:16:3:1", 1},
    {"hugging-face", "", {0}, {"preprocessor_config.json", HUGGING_FACE, "config.json", TIMM}, "6:4:3:1", 1},
    {"timm", "", {0}, {"config.json", TIMM, "model.onnx.modelinfo", MODELINFO}, "10:10:3:1", 2},
    {"modelinfo", "", {0}, {"config.json", "{\"model_type\": \"vit\"}", "model.onnx.modelinfo", MODELINFO},
     "2:2:3:1", 10},
    {"user-recipe", "recipe=vit", {"task", "detect", "imgsz", "[64, 64]"}, {0}, "224:224:3:1", 1},
    {"user-property", "std=0.25", {0}, {"config.json", TIMM}, "10:10:3:1", 4},
};
/* clang-format on */

static void check_red(Stage *stage, const char *dimensions, float red)
{
    g_autoptr(GstBuffer) outputs = stage_run(stage, stage_frame(stage, 32, 16, 0xff0000));
    g_autofree char *fields = g_strconcat("dimensions=", dimensions, NULL);
    float found = 0;
    gst_buffer_extract(outputs, 0, &found, sizeof found);
    check_caps(stage->preproc, fields);
    g_assert_cmpfloat_with_epsilon(found, red, 1e-3);
}

static void test_preprocessing(const void *data)
{
    const Preprocessing *test = data;
    OnnxModel *model = mean_model(ONNX_FLOAT32, "N,3,H,W", "2,3");
    for (const char *const *key = test->metadata; *key; key += 2)
        onnx_model_metadata(model, key[0], key[1]);
    g_autoptr(Stage) stage = stage_new(model, test->settings);
    for (const char *const *file = test->files; *file; file += 2)
        stage_write(stage, file[0], file[1]);
    check_red(stage, test->dimensions, test->red);
}

static void test_yolov5_is_letterboxed(void)
{
    OnnxModel *model = onnx_model_new();
    onnx_model_input(model, "image", ONNX_FLOAT32, "N,3,H,W");
    onnx_model_node(model, "ReduceMean", "image", "columns", "axes=[2] keepdims=0");
    onnx_model_output(model, "columns", ONNX_FLOAT32, "N,3,W");
    onnx_model_metadata(model, "stride", "32");
    onnx_model_metadata(model, "names", "{0: 'a'}");
    g_autoptr(Stage) stage = stage_new(model, "");
    check_red(stage, "640:640:3:1", LETTERBOXED);
}

static void test_config_above_an_onnx_folder(void)
{
    g_autoptr(Stage) stage = stage_new(NULL, "");
    g_autofree char *folder = g_build_filename(stage->folder, "onnx", NULL);
    g_autofree char *path = onnx_model_save(mean_model(ONNX_FLOAT32, "N,3,H,W", "2,3"), folder);
    stage_write(stage, "config.json", TIMM);
    g_object_set(stage->infer, "model", path, NULL);
    check_red(stage, "10:10:3:1", 2);
}

#define ADD_EACH(prefix, cases, function)                                   \
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {                      \
        g_autofree char *path = g_strconcat(prefix, (cases)[i].name, NULL); \
        g_test_add_data_func(path, &(cases)[i], function);                  \
    }

void add_model_tests(void)
{
    ADD_EACH("/shape/", shapes, test_shape)
    ADD_EACH("/clip/", clips, test_clip)
    ADD_EACH("/preprocessing/", preprocessings, test_preprocessing)
    g_test_add_func("/preprocessing/yolov5", test_yolov5_is_letterboxed);
    g_test_add_func("/preprocessing/onnx-folder", test_config_above_an_onnx_folder);
    g_test_add_func("/outputs/dynamic-batch", test_dynamic_batch_runs_slots_in_use);
    g_test_add_func("/outputs/batch-made-dynamic-later", test_batch_made_dynamic_later);
    g_test_add_func("/inputs/suppression-bounds-batch", test_suppression_bounds_the_batch);
    g_test_add_func("/outputs/caps", test_caps_follow_outputs);
    g_test_add_func("/inputs/sizes", test_sizes_are_filled_in);
    g_test_add_func("/inputs/grid", test_patches_and_their_grid);
    g_test_add_func("/inputs/mask", test_mask_shows_the_picture);
}
