/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Writes a model folder as examples/export-model.py does: tiny-model FOLDER float32|uint8 SHAPE
 *
 * SHAPE is like 1,3,24,32, with -1 for a dynamic axis. The scores are the means of the input's
 * three channels, so the model names a colour. config.json maps pixels to -2..2, and says 32x24
 * whatever the shape. */
#include "tests/check/onnx-model.h"

static void write_file(const char *folder, const char *name, const char *text)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_assert_true(g_file_set_contents(path, text, -1, NULL));
}

int main(int argc, char **argv)
{
    g_assert_cmpint(argc, ==, 4);
    const char *folder = argv[1], *type = argv[2], *shape = argv[3];
    const gboolean is_float = g_str_equal(type, "float32");
    g_auto(GStrv) sizes = g_strsplit(shape, ",", -1);
    const guint rank = g_strv_length(sizes), rows = rank - (g_str_has_suffix(shape, ",3") ? 3 : 2);
    g_autofree char *axes = g_strdup_printf("axes=[%u,%u] keepdims=0", rows, rows + 1);
    g_autofree char *scores = rank == 4 ? g_strconcat(sizes[0], ",3", NULL) : g_strdup("3");

    OnnxModel *model = onnx_model_new();
    onnx_model_input(model, "image", is_float ? ONNX_FLOAT32 : ONNX_UINT8, shape);
    onnx_model_node(model, "Cast", "image", "floats", "to=1");
    onnx_model_node(model, "ReduceMean", "floats", "scores", axes);
    onnx_model_output(model, "scores", ONNX_FLOAT32, scores);
    g_free(onnx_model_save(model, folder));

    g_autofree char *modelinfo = g_strdup_printf(
        "[modelinfo]\nversion=1.0\ngroup-id=classification-generic-out\n"
        "[image]\nid=image\ndir=input\ntype=%s\ndims=%s\nranges=%s\n"
        "[scores]\nid=classification-generic-out\ndir=output\ntype=float32\ndims=%s\n",
        type, shape, is_float ? "-2,2;-2,2;-2,2" : "0,255;0,255;0,255", scores);
    write_file(folder, "model.onnx.modelinfo", modelinfo);
    write_file(folder, "labels.txt", "red\ngreen\nblue\n");
    write_file(folder, "config.json",
               "{\"pretrained_cfg\": {\"input_size\": [3, 24, 32], \"interpolation\": \"bilinear\","
               " \"crop_pct\": 1.0, \"mean\": [0.5, 0.5, 0.5], \"std\": [0.25, 0.25, 0.25]}}");
    return 0;
}
