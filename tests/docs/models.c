/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Writes stand-ins for the manual's models into the current folder, each as NAME/model.onnx. */
#include "tests/check/onnx-model.h"

/* One car in the middle of every slot. */
static void write_detector(void)
{
    static const float table[4 + 2][32] = {{80}, {80}, {60}, {40}, {0}, {0.9F}};
    OnnxModel *model = onnx_model_new();
    onnx_model_input(model, "images", ONNX_FLOAT32, "N,3,H,W");
    onnx_model_fixed_output(model, "output0", ONNX_FLOAT32, "N,6,32", table);
    onnx_model_metadata(model, "author", "Ultralytics");
    onnx_model_metadata(model, "task", "detect");
    onnx_model_metadata(model, "imgsz", "[160, 160]");
    onnx_model_metadata(model, "names", "{0: 'person', 1: 'car'}");
    g_free(onnx_model_save(model, "yolo11n"));
}

static void write_constant(const char *folder, const char *input, const char *output,
                           const float *values)
{
    OnnxModel *model = onnx_model_new();
    onnx_model_input(model, "pixel_values", ONNX_FLOAT32, input);
    onnx_model_fixed_output(model, "logits", ONNX_FLOAT32, output, values);
    g_free(onnx_model_save(model, folder));
}

int main(void)
{
    write_detector();
    /* The first letter, a blank, and the second letter. */
    write_constant("rec", "N,3,48,W", "N,3,4", (const float[]){0, 1, 0, 0, 1, 0, 0, 0, 0, 0, 1, 0});
    /* Class 1 in the lower right quarter. */
    write_constant("segformer", "1,3,8,8", "1,2,2,2", (const float[]){1, 1, 1, 0, 0, 0, 0, 1});
    write_constant("videomae", "1,4,3,32,32", "1,2", (const float[]){0, 5});
    return 0;
}
