/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Writes an Ultralytics pose export for 160x160 that always finds one face: face-model FOLDER
 *
 * The face lies on its side, about the middle, with its chin to the left. */
#include "tests/check/onnx-model.h"

int main(int argc, char **argv)
{
    enum {
        ROWS = 4 + 1 + 5 * 3,
        ANCHORS = 32
    };
    static const float face[ROWS] = {80, 80, 40, 40, 0.9F, 82, 71, 1,  82, 89,
                                     1,  72, 80, 1,  62,   73, 1,  62, 87, 1};
    float table[ROWS][ANCHORS] = {0};
    for (int row = 0; row < ROWS; row++)
        table[row][0] = face[row];

    g_assert_cmpint(argc, ==, 2);
    OnnxModel *model = onnx_model_new();
    onnx_model_input(model, "images", ONNX_FLOAT32, "1,3,160,160");
    onnx_model_fixed_output(model, "output0", ONNX_FLOAT32, "1,20,32", table);
    onnx_model_metadata(model, "author", "Ultralytics");
    onnx_model_metadata(model, "task", "pose");
    onnx_model_metadata(model, "names", "{0: 'face'}");
    onnx_model_metadata(model, "kpt_shape", "[5, 3]");
    g_free(onnx_model_save(model, argv[1]));
    return 0;
}
