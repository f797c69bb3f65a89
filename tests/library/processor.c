/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The processor, and the way back from its warped slots, through the public header alone. */
#include <glib/gstdio.h>
#include <gst/gpupreproc/gpupreproc.h>
#include <math.h>
#include <string.h>

enum {
    WIDTH = 120,
    HEIGHT = 80,
    SIDE = 16
};

/* A pixel's red is its column and its green its row, so a tensor says where it was sampled. */
static guint8 image[HEIGHT][WIDTH][3];

static GstGpuPreprocProcessor *new_processor(void)
{
    GstGpuPreprocProcessor *processor = gst_gpu_preproc_processor_new();
    g_object_set(processor, "width", SIDE, "height", SIDE, "scale", "1", "pad-color", "0,0,255",
                 NULL);
    return processor;
}

static GstGpuPreprocTensor *try_process(GstGpuPreprocProcessor *processor,
                                        GstGpuPreprocRegionList *regions, GError **error)
{
    return gst_gpu_preproc_processor_process_pixels(processor, image, "RGB", WIDTH, HEIGHT,
                                                    sizeof image[0], regions, error);
}

static GstGpuPreprocTensor *process(GstGpuPreprocProcessor *processor,
                                    GstGpuPreprocRegionList *regions, int n_slots)
{
    g_autoptr(GError) error = NULL;
    GstGpuPreprocTensor *tensor = try_process(processor, regions, &error);
    g_assert_no_error(error);
    g_assert_cmpint(gst_gpu_preproc_tensor_get_shape(tensor)[0], ==, n_slots);
    g_assert_cmpuint(gst_gpu_preproc_tensor_get_size(tensor), ==,
                     sizeof(float[3][SIDE][SIDE]) * n_slots);
    return tensor;
}

static const float *slot_data(GstGpuPreprocTensor *tensor, int index)
{
    return (const float *)gst_gpu_preproc_tensor_get_host_pointer(tensor, NULL) +
           index * 3 * SIDE * SIDE;
}

static void check_pixels_map_back(GstGpuPreprocTensor *tensor, guint nth)
{
    g_autoptr(GstGpuPreprocSlot) slot = gst_gpu_preproc_tensor_get_slot(tensor, nth);
    const float *data = slot_data(tensor, gst_gpu_preproc_slot_get_index(slot));
    for (int y = 0; y < SIDE; y++) {
        for (int x = 0; x < SIDE; x++) {
            double point[2] = {x + 0.5, y + 0.5};
            g_assert_cmpuint(gst_gpu_preproc_slot_points_to_frame(slot, point, 1), ==, 1);
            g_assert_cmpfloat_with_epsilon(point[0] - 0.5, data[y * SIDE + x], 0.1);
            g_assert_cmpfloat_with_epsilon(point[1] - 0.5, data[(SIDE + y) * SIDE + x], 0.1);
        }
    }
}

static void check_padding(GstGpuPreprocTensor *tensor, int index)
{
    for (int i = 0; i < 3 * SIDE * SIDE; i++)
        g_assert_cmpfloat(slot_data(tensor, index)[i], ==, i < 2 * SIDE * SIDE ? 0 : 255);
}

static void test_each_region_keeps_its_place(void)
{
    GstGpuPreprocProcessor *processor = new_processor();
    g_autoptr(GstGpuPreprocRegionList) regions = gst_gpu_preproc_region_list_new();
    gst_gpu_preproc_region_list_add_box(regions, NAN, 0, 5, 5);
    gst_gpu_preproc_region_list_add_box(regions, 9.6, 20.4, 40, 32);
    gst_gpu_preproc_region_list_add_rotated_box(regions, 60, 40, 50, 20, -30);
    gst_gpu_preproc_region_list_add_rotated_box(regions, 60, 40, -50, 20, 0);
    gst_gpu_preproc_region_list_add_points(regions, (double[]){10, 12, 90, 5, 110, 70, 8, 50}, 8);
    g_autoptr(GstGpuPreprocTensor) tensor = process(processor, regions, 5);
    g_object_unref(processor);

    g_assert_cmpuint(gst_gpu_preproc_tensor_get_n_slots(tensor), ==, 3);
    for (guint nth = 0; nth < 3; nth++) {
        g_autoptr(GstGpuPreprocSlot) slot = gst_gpu_preproc_tensor_get_slot(tensor, nth);
        g_assert_cmpint(gst_gpu_preproc_slot_get_index(slot), ==, 1 << nth);
        g_assert_cmpint(gst_gpu_preproc_slot_get_region_id(slot), ==, 1 << nth);
        check_pixels_map_back(tensor, nth);
    }
    check_padding(tensor, 0);
    check_padding(tensor, 3);
}

/* Every tensor is held to the end, so none may share its buffer with a later one. */
static void test_any_number_of_regions(void)
{
    static const int counts[] = {0, 1, 3, 4, 5, 0, 100, 2, 2, 2, 2, 2, 2, 2, 2, 2, 1024, 1};
    g_autoptr(GstGpuPreprocProcessor) processor = new_processor();
    g_autoptr(GPtrArray) tensors = g_ptr_array_new_with_free_func(g_object_unref);
    for (guint i = 0; i < G_N_ELEMENTS(counts); i++) {
        g_autoptr(GstGpuPreprocRegionList) regions = gst_gpu_preproc_region_list_new();
        for (int n = 0; n < counts[i]; n++)
            gst_gpu_preproc_region_list_add_box(regions, n % 50, i, 32, 32);
        g_ptr_array_add(tensors, process(processor, regions, counts[i]));
    }
    for (guint i = 0; i < G_N_ELEMENTS(counts); i++) {
        g_assert_cmpuint(gst_gpu_preproc_tensor_get_n_slots(tensors->pdata[i]), ==, counts[i]);
        g_assert_nonnull(slot_data(tensors->pdata[i], 0));
        g_autoptr(GstGpuPreprocTensor) copy =
            gst_gpu_preproc_tensor_copy_to_host(tensors->pdata[i], NULL);
        g_assert_nonnull(slot_data(copy, 0));
        if (counts[i]) {
            check_pixels_map_back(tensors->pdata[i], counts[i] - 1);
            check_pixels_map_back(copy, counts[i] - 1);
        }
    }
}

static void test_regions_by_properties(void)
{
    g_autoptr(GstGpuPreprocProcessor) processor = new_processor();
    g_autoptr(GstGpuPreprocTensor) frame = process(processor, NULL, 1);
    check_pixels_map_back(frame, 0);

    g_object_set(processor, "tile-columns", 3, NULL);
    g_autoptr(GstGpuPreprocTensor) tiles = process(processor, NULL, 6);
    check_pixels_map_back(tiles, 5);

    g_object_set(processor, "batch-size", 7, NULL);
    g_autoptr(GstGpuPreprocTensor) padded = process(processor, NULL, 7);
    check_padding(padded, 6);
}

static void test_lens_outlives_the_processor(void)
{
    g_autofree char *path = NULL;
    g_close(g_file_open_tmp(NULL, &path, NULL), NULL);
    g_file_set_contents(path,
                        "image_size: [120, 80]\nK: [90, 0, 60, 0, 90, 40, 0, 0, 1]\n"
                        "D: [-0.3, 0.1, 0.002, 0.001, 0]\n",
                        -1, NULL);
    GstGpuPreprocProcessor *processor = new_processor();
    g_object_set(processor, "calibration", path, NULL);
    g_autoptr(GstGpuPreprocTensor) tensor = process(processor, NULL, 1);
    g_object_unref(processor);
    g_remove(path);
    check_pixels_map_back(tensor, 0);
}

static void test_boxes_come_back_within_the_frame(void)
{
    g_autoptr(GstGpuPreprocProcessor) processor = new_processor();
    g_autoptr(GstGpuPreprocRegionList) regions = gst_gpu_preproc_region_list_new();
    gst_util_set_object_arg(G_OBJECT(processor), "region-edge", "pad");
    gst_gpu_preproc_region_list_add_box(regions, -16, 60, 32, 32);
    g_autoptr(GstGpuPreprocTensor) tensor = process(processor, regions, 1);
    g_autoptr(GstGpuPreprocSlot) slot = gst_gpu_preproc_tensor_get_slot(tensor, 0);
    double boxes[2][4] = {{4, 4, 10, 10}, {0, 0, 4, 4}};
    g_assert_cmpuint(gst_gpu_preproc_slot_boxes_to_frame(slot, boxes[0], 2), ==, 1);
    g_assert_cmpmem(boxes[0], sizeof boxes[0], ((double[]){0, 68, 12, 12}), sizeof boxes[0]);
    g_assert_true(isnan(boxes[1][0]));
}

static void check_refusal(GstGpuPreprocTensor *tensor, GError **error, const char *word)
{
    g_assert_null(tensor);
    if (!strstr((*error)->message, word))
        g_error("\"%s\" does not say \"%s\"", (*error)->message, word);
    g_clear_error(error);
}

static void test_refusals_leave_it_usable(void)
{
    g_autoptr(GstGpuPreprocProcessor) processor = new_processor();
    g_autoptr(GstGpuPreprocRegionList) landmarks = gst_gpu_preproc_region_list_new();
    g_autoptr(GstGpuPreprocRegionList) many = gst_gpu_preproc_region_list_new();
    g_autoptr(GstSample) empty = gst_sample_new(NULL, NULL, NULL, NULL);
    GError *error = NULL;
    gst_gpu_preproc_region_list_add_points(landmarks, (double[]){1, 2, 30, 4}, 4);
    for (int i = 0; i < 1025; i++)
        gst_gpu_preproc_region_list_add_box(many, 0, 0, 1, 1);

    g_object_set(processor, "std", "0", NULL);
    check_refusal(try_process(processor, NULL, &error), &error, "std=0");
    g_object_set(processor, "std", NULL, NULL);
    g_autoptr(GstCaps) clip = gst_caps_from_string("other/tensors, layout=ntchw, clip-length=4");
    g_object_set(processor, "caps", clip, NULL);
    check_refusal(try_process(processor, NULL, &error), &error, "clip");
    g_object_set(processor, "caps", NULL, NULL);
    check_refusal(try_process(processor, landmarks, &error), &error, "align");
    check_refusal(try_process(processor, many, &error), &error, "1024");
    check_refusal(gst_gpu_preproc_processor_process(processor, empty, NULL, &error), &error,
                  "caps");
    check_refusal(
        gst_gpu_preproc_processor_process_pixels(processor, image, "NV12", 8, 8, 8, NULL, &error),
        &error, "one plane");
    check_refusal(
        gst_gpu_preproc_processor_process_pixels(processor, image, "RGB", 8, 8, 8, NULL, &error),
        &error, "stride");
    g_autoptr(GstGpuPreprocTensor) tensor = process(processor, NULL, 1);
    check_pixels_map_back(tensor, 0);
}

static gpointer process_often(gpointer processor)
{
    for (int i = 0; i < 50; i++) {
        g_autoptr(GstGpuPreprocRegionList) regions = gst_gpu_preproc_region_list_new();
        for (int n = 0; n <= i % 5; n++)
            gst_gpu_preproc_region_list_add_rotated_box(regions, 60, 40, 30, 30, i * n);
        g_autoptr(GstGpuPreprocTensor) tensor = process(processor, regions, i % 5 + 1);
        check_pixels_map_back(tensor, i % 5);
    }
    return NULL;
}

static void test_threads_share_one(void)
{
    g_autoptr(GstGpuPreprocProcessor) processor = new_processor();
    GThread *other = g_thread_new(NULL, process_often, processor);
    process_often(processor);
    g_thread_join(other);
}

/* It leaves gst_init() to the processor, and has no plugin. */
int main(int argc, char **argv)
{
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++)
            memcpy(image[y][x], (guint8[]){x, y, 0}, 3);
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/processor/places", test_each_region_keeps_its_place);
    g_test_add_func("/processor/numbers", test_any_number_of_regions);
    g_test_add_func("/processor/properties", test_regions_by_properties);
    g_test_add_func("/processor/lens", test_lens_outlives_the_processor);
    g_test_add_func("/processor/boxes", test_boxes_come_back_within_the_frame);
    g_test_add_func("/processor/refusals", test_refusals_leave_it_usable);
    g_test_add_func("/processor/threads", test_threads_share_one);
    return g_test_run();
}
