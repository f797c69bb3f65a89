/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The installed library, through its public headers alone. */
#include <dlpack/dlpack.h>
#include <gst/app/app.h>
#include <gst/gpupreproc/gpupreproc.h>
#include <gst/gpupreproc/pixel.h>
#include <string.h>

enum {
    WIDTH = 120,
    HEIGHT = 80
};

/* A black grey frame with one white block. */
static const struct {
    int x, y, width, height;
} block = {40, 24, 20, 12};

static guint8 *draw_frame(void)
{
    guint8 *pixels = g_malloc0(WIDTH * HEIGHT);
    for (int y = block.y; y < block.y + block.height; y++)
        memset(pixels + y * WIDTH + block.x, 255, block.width);
    return pixels;
}

/* The pipeline is gone by the time the sample is returned. */
static GstSample *run(const char *elements)
{
    g_autofree char *line = g_strdup_printf(
        "appsrc name=in caps=video/x-raw,format=GRAY8,width=%d,height=%d,framerate=30/1 "
        "format=time ! %s ! "
        "appsink name=out sync=false",
        WIDTH, HEIGHT, elements);
    g_autoptr(GError) error = NULL;
    g_autoptr(GstElement) pipeline = gst_object_ref_sink(gst_parse_launch(line, &error));
    g_assert_no_error(error);
    g_autoptr(GstElement) source = gst_bin_get_by_name(GST_BIN(pipeline), "in");
    g_autoptr(GstElement) sink = gst_bin_get_by_name(GST_BIN(pipeline), "out");

    gst_element_set_state(pipeline, GST_STATE_PLAYING);
    gst_app_src_push_buffer(GST_APP_SRC(source),
                            gst_buffer_new_wrapped(draw_frame(), WIDTH * HEIGHT));
    GstSample *sample = gst_app_sink_try_pull_sample(GST_APP_SINK(sink), 20 * GST_SECOND);
    gst_element_set_state(pipeline, GST_STATE_NULL);
    g_assert_nonnull(sample);
    return sample;
}

static GstGpuPreprocTensor *tensor_of(GstSample *sample)
{
    g_autoptr(GError) error = NULL;
    GstGpuPreprocTensor *tensor = gst_gpu_preproc_tensor_new_from_sample(sample, &error);
    g_assert_no_error(error);
    return tensor;
}

static void test_description(void)
{
    static const struct {
        const char *elements, *layout, *dtype;
        gint64 shape[4];
        gsize size;
    } cases[] = {
        {"gpupreproc width=30 height=20", "nchw", "float32", {1, 3, 20, 30}, 7200},
        {"gpupreproc width=3 height=3 layout=nhwc dtype=int8 batch-size=2",
         "nhwc",
         "int8",
         {2, 3, 3, 3},
         54},
        {"gpupreproc ! other/tensors,types=float16,dimensions=(string)1:30:20",
         "nhwc",
         "float16",
         {1, 20, 30, 1},
         1200},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GstSample) sample = run(cases[i].elements);
        g_autoptr(GstGpuPreprocTensor) tensor = tensor_of(sample);
        g_assert_cmpstr(gst_gpu_preproc_tensor_get_layout(tensor), ==, cases[i].layout);
        g_assert_cmpstr(gst_gpu_preproc_tensor_get_dtype(tensor), ==, cases[i].dtype);
        g_assert_cmpuint(gst_gpu_preproc_tensor_get_size(tensor), ==, cases[i].size);
        g_assert_cmpmem(gst_gpu_preproc_tensor_get_shape(tensor), sizeof cases[i].shape,
                        cases[i].shape, sizeof cases[i].shape);
        g_assert_cmpint(gst_gpu_preproc_tensor_get_cuda_device(tensor), ==, -1);
    }
}

static void expect_refusal(GstSample *sample, const char *cause)
{
    g_autoptr(GError) error = NULL;
    g_assert_null(gst_gpu_preproc_tensor_new_from_sample(sample, &error));
    g_assert_error(error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT);
    g_assert_nonnull(strstr(error->message, cause));
    gst_sample_unref(sample);
}

static void test_refusals(void)
{
    g_autoptr(GstSample) good = run("gpupreproc");
    g_autoptr(GstBuffer) short_buffer = gst_buffer_new_allocate(NULL, 5, NULL);
    expect_refusal(run("gpuresize"), "video/x-raw");
    expect_refusal(gst_sample_new(NULL, NULL, NULL, NULL), "no caps");
    expect_refusal(gst_sample_new(short_buffer, gst_sample_get_caps(good), NULL, NULL), "5 bytes");

    g_autoptr(GstGpuPreprocTensor) tensor = tensor_of(good);
    g_autoptr(GError) error = NULL;
    g_assert_null(gst_gpu_preproc_tensor_get_cuda_pointer(tensor, NULL, &error));
    g_assert_nonnull(strstr(error->message, "memory:CUDATensor"));
}

static void test_dlpack_keeps_the_buffer(void)
{
    GstSample *sample = run("gpupreproc");
    g_autoptr(GstBuffer) buffer = gst_buffer_ref(gst_sample_get_buffer(sample));
    GstGpuPreprocTensor *tensor = tensor_of(sample);
    DLManagedTensor *export = gst_gpu_preproc_tensor_to_dlpack(tensor, NULL, NULL);
    const DLTensor *view = &export->dl_tensor;
    g_assert_true(view->data == gst_gpu_preproc_tensor_get_host_pointer(tensor, NULL));
    gst_sample_unref(sample);
    g_object_unref(tensor);

    g_assert_cmpint(view->device.device_type, ==, kDLCPU);
    g_assert_true(view->dtype.code == kDLFloat && view->dtype.bits == 32 && view->ndim == 4);
    g_assert_true(view->shape[2] == HEIGHT && view->shape[3] == WIDTH);
    g_assert_true(view->strides[1] == WIDTH * HEIGHT && view->strides[3] == 1);
    g_assert_cmpfloat(((const float *)view->data)[block.y * WIDTH + block.x], ==, 1);
    g_assert_cmpint(GST_MINI_OBJECT_REFCOUNT_VALUE(buffer), ==, 2);
    export->deleter(export);
    g_assert_cmpint(GST_MINI_OBJECT_REFCOUNT_VALUE(buffer), ==, 1);
}

/* Finds the block in a slot as a detector would, and maps it back. */
static void expect_block(GstSample *sample, int slot)
{
    g_autoptr(GstGpuPreprocTensor) tensor = tensor_of(sample);
    const gint64 *shape = gst_gpu_preproc_tensor_get_shape(tensor);
    const float *red = gst_gpu_preproc_tensor_get_host_pointer(tensor, NULL);
    red += slot * shape[1] * shape[2] * shape[3];
    double left = G_MAXINT, top = G_MAXINT, right = 0, bottom = 0;
    for (int y = 0; y < shape[2]; y++) {
        for (int x = 0; x < shape[3]; x++) {
            if (*red++ < 0.5f)
                continue;
            left = MIN(left, x), top = MIN(top, y);
            right = MAX(right, x + 1), bottom = MAX(bottom, y + 1);
        }
    }

    GstBuffer *buffer = gst_sample_get_buffer(sample);
    double x = (left + right) / 2, y = (top + bottom) / 2;
    g_assert_true(gst_gpu_preproc_point_to_frame(buffer, slot, &x, &y));
    g_assert_cmpfloat_with_epsilon(x, block.x + block.width / 2.0, 0.5);
    g_assert_cmpfloat_with_epsilon(y, block.y + block.height / 2.0, 0.5);

    double width = right - left, height = bottom - top;
    g_assert_true(gst_gpu_preproc_box_to_frame(buffer, slot, &left, &top, &width, &height));
    g_assert_cmpfloat_with_epsilon(left, block.x, 0.5);
    g_assert_cmpfloat_with_epsilon(top, block.y, 0.5);
    g_assert_cmpfloat_with_epsilon(width, block.width, 1);
    g_assert_cmpfloat_with_epsilon(height, block.height, 1);
}

static void test_mapping_through_turns_and_chains(void)
{
    static const char *const directions[] = {"identity", "90r",  "180",   "90l",
                                             "horiz",    "vert", "ul-lr", "ur-ll"};
    static const char *const chains[][2] = {
        {"gpupreproc crop=10,5,100,60 width=300 height=280 fit=letterbox", ""},
        {"gpupreproc width=200 height=210 fit=crop", ""},
        {"gpuresize crop=10,5,100,60 width=300 height=280 fit=letterbox",
         "! gpunormalize crop=9,7,280,260 video-direction=90r"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(directions); i++) {
        for (size_t j = 0; j < G_N_ELEMENTS(chains); j++) {
            g_autofree char *elements = g_strdup_printf("%s video-direction=%s %s", chains[j][0],
                                                        directions[i], chains[j][1]);
            g_autoptr(GstSample) sample = run(elements);
            expect_block(sample, 0);
        }
    }
}

static void test_mapping_past_other_elements(void)
{
    static const struct {
        const char *element;
        gboolean keeps_picture;
    } between[] = {
        {"queue", TRUE},
        {"videoconvert ! video/x-raw,format=BGR", TRUE},
        {"videoscale ! video/x-raw,width=32,height=24", FALSE},
        {"videoflip video-direction=horiz", FALSE},
        {"videoflip video-direction=180 ! gpuresize", FALSE},
        {"videocrop left=8", FALSE},
        {"videocrop left=8 ! videoscale ! video/x-raw,width=240,height=160", FALSE},
    };
    g_autoptr(GstElementFactory) flipper = gst_element_factory_find("videoflip");
    if (!flipper) {
        g_test_skip("Needs the good plugins");
        return;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(between); i++) {
        g_autofree char *elements = g_strdup_printf(
            "gpuresize width=240 height=160 ! %s ! gpunormalize", between[i].element);
        g_autoptr(GstSample) sample = run(elements);
        double x = 1, y = 1;
        g_test_message("%s", elements);
        if (between[i].keeps_picture)
            expect_block(sample, 0);
        else
            g_assert_false(
                gst_gpu_preproc_point_to_frame(gst_sample_get_buffer(sample), 0, &x, &y));
    }
}

static void test_slots(void)
{
    g_autoptr(GstSample) sample =
        run("gpupreproc region-list=200,0,9,9;30,20,80,40 batch-size=3 width=160 height=160 "
            "fit=letterbox video-direction=90r keep-frames=true");
    GstGpuPreprocTensor *tensor = tensor_of(sample);
    g_assert_cmpuint(gst_gpu_preproc_tensor_get_n_slots(tensor), ==, 1);
    g_assert_null(gst_gpu_preproc_tensor_get_slot(tensor, 1));
    g_autoptr(GstGpuPreprocSlot) slot = gst_gpu_preproc_tensor_get_slot(tensor, 0);
    g_object_unref(tensor);
    g_clear_pointer(&sample, gst_sample_unref);

    int x, y, width, height;
    gst_gpu_preproc_slot_get_source_rect(slot, &x, &y, &width, &height);
    g_assert_true(x == 30 && y == 20 && width == 80 && height == 40);
    g_assert_cmpint(gst_gpu_preproc_slot_get_index(slot), ==, 0);
    g_assert_cmpint(gst_gpu_preproc_slot_get_stream(slot), ==, 0);
    g_assert_cmpint(gst_gpu_preproc_slot_get_region_id(slot), ==, 1);
    const double matrix[] = {0, 0.5, 30, -0.5, 0, 80, 0, 0, 1};
    for (int i = 0; i < 9; i++)
        g_assert_cmpfloat(gst_gpu_preproc_slot_get_matrix(slot)[i], ==, matrix[i]);

    GstSample *frame = gst_gpu_preproc_slot_get_frame(slot);
    g_autofree guint8 *pixels = draw_frame();
    g_assert_cmpint(gst_buffer_memcmp(gst_sample_get_buffer(frame), 0, pixels, WIDTH * HEIGHT), ==,
                    0);
    g_assert_true(gst_structure_has_name(gst_caps_get_structure(gst_sample_get_caps(frame), 0),
                                         "video/x-raw"));

    double points[] = {40, 0, NAN, 3, 120, 160};
    g_assert_cmpuint(gst_gpu_preproc_slot_points_to_frame(slot, points, 3), ==, 2);
    g_assert_true(points[0] == 30 && points[1] == 60 && isnan(points[3]) && points[4] == 110);
    double boxes[] = {0, 0, 40, 160, 0, 0, 60, 20};
    g_assert_cmpuint(gst_gpu_preproc_slot_boxes_to_frame(slot, boxes, 2), ==, 1);
    g_assert_true(isnan(boxes[0]) && boxes[4] == 30 && boxes[5] == 50 && boxes[6] == 10 &&
                  boxes[7] == 10);
}

static void test_mapping_of_slots(void)
{
    g_autoptr(GstSample) sample = run("gpupreproc regions=list region-list=0,0,70,40;30,20,80,40 "
                                      "batch-size=3 width=160 height=160 fit=letterbox");
    GstBuffer *buffer = gst_sample_get_buffer(sample);
    expect_block(sample, 0);
    expect_block(sample, 1);

    double x = 0, y = 0, width = 160, height = 160;
    g_assert_true(gst_gpu_preproc_box_to_frame(buffer, 1, &x, &y, &width, &height));
    g_assert_true(x == 30 && y == 20 && width == 80 && height == 40);

    double in_padding[] = {0, 0, 160, 40};
    g_assert_false(gst_gpu_preproc_box_to_frame(buffer, 1, &in_padding[0], &in_padding[1],
                                                &in_padding[2], &in_padding[3]));

    g_autoptr(GstBuffer) bare = gst_buffer_new();
    g_assert_false(gst_gpu_preproc_point_to_frame(buffer, 2, &x, &y));
    g_assert_false(gst_gpu_preproc_point_to_frame(bare, 0, &x, &y));
    g_assert_true(x == 30 && y == 20);
}

static void test_pixel_steps_give_the_elements_bytes(void)
{
    g_autoptr(GstSample) sample =
        run("gpupreproc width=173 height=37 channel-order=gray mean=0.45 std=0.226");
    g_autoptr(GstGpuPreprocTensor) tensor = tensor_of(sample);
    g_autofree guint8 *frame = draw_frame();
    const float *got = gst_gpu_preproc_tensor_get_host_pointer(tensor, NULL);

    const GppRamp across = gpp_bilinear_ramp(WIDTH, 173), down = gpp_bilinear_ramp(HEIGHT, 37);
    const GppNormalizer normalizer = gpp_normalizer(1.0 / 255, 0.45, 0.226);
    for (int i = 0; i < 173 * 37; i++) {
        const int32_t level =
            gpp_sample_bilinear(frame, 1, WIDTH, gpp_ramp_tap(across, i % 173, WIDTH),
                                gpp_ramp_tap(down, i / 173, HEIGHT));
        const int32_t gray = gpp_to_gray((int32_t[]){level, level, level});
        g_assert_cmpfloat(got[i], ==, gpp_normalize(gray, normalizer));
    }
}

static void test_patches_are_a_matrix(void)
{
    g_autoptr(GstSample) sample = run("gpupreproc layout=patches width=56 height=28");
    g_autoptr(GstGpuPreprocTensor) tensor = tensor_of(sample);
    gsize rank;
    const gint64 *shape = gst_gpu_preproc_tensor_get_shape_and_rank(tensor, &rank);
    g_assert_cmpmem(shape, rank * sizeof *shape, ((gint64[]){8, 1176}), 2 * sizeof *shape);
    g_assert_cmpstr(gst_gpu_preproc_tensor_get_layout(tensor), ==, "patches");
}

static void test_yuv_steps_give_the_elements_bytes(void)
{
    /* Padding, as NV12 in limited range, and from there to a tensor in YUV. */
    g_autoptr(GstSample) sample =
        run("gpuresize crop=39,23,2,2 pad-color=250,20,90 fit=letterbox width=4 height=2 "
            "anchor=top-left ! video/x-raw,format=NV12 ! gpunormalize channel-order=yuv scale=1");
    g_autoptr(GstGpuPreprocTensor) tensor = tensor_of(sample);
    const float *got = gst_gpu_preproc_tensor_get_host_pointer(tensor, NULL);

    const GppYuvMatrix limited = gpp_yuv_matrix(0.299, 0.114, FALSE);
    const GppYuvMatrix full = gpp_yuv_matrix(0.299, 0.114, TRUE);
    const GppMatrix to_rgb = gpp_rgb_matrix(0.299, 0.114, FALSE);
    int32_t yuv[3] = {gpp_widen_byte(250), gpp_widen_byte(20), gpp_widen_byte(90)}, color[3];
    gpp_to_yuv(&limited, yuv);
    for (int c = 0; c < 3; c++)
        yuv[c] = gpp_widen_byte((yuv[c] + 32) / 64);
    gpp_yuv_to_color(&to_rgb, yuv, color);
    gpp_to_yuv(&full, color);
    for (int c = 0; c < 3; c++)
        g_assert_cmpfloat(got[8 * c + 3], ==, gpp_normalize(color[c], gpp_normalizer(1, 0, 1)));
}

static void test_sobel_gives_the_elements_bytes(void)
{
    g_autoptr(GstSample) sample = run("gpupreproc channel-order=gradient");
    g_autoptr(GstGpuPreprocTensor) tensor = tensor_of(sample);
    const float *across = gst_gpu_preproc_tensor_get_host_pointer(tensor, NULL);
    /* Past the block's top right corner, white lies to the left on two of the three rows. */
    const float expected =
        gpp_normalize(gpp_sobel(0, -GPP_WHITE, -GPP_WHITE), gpp_normalizer(1.0 / 255, 0, 1));
    g_assert_cmpfloat(across[block.y * WIDTH + block.x + block.width], ==, expected);
    g_assert_cmpfloat_with_epsilon(expected, -3.0 / 8, 1e-6);
}

int main(int argc, char **argv)
{
    gst_init(NULL, NULL);
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/library/description", test_description);
    g_test_add_func("/library/refusals", test_refusals);
    g_test_add_func("/library/dlpack-keeps-the-buffer", test_dlpack_keeps_the_buffer);
    g_test_add_func("/library/mapping-through-turns-and-chains",
                    test_mapping_through_turns_and_chains);
    g_test_add_func("/library/mapping-past-other-elements", test_mapping_past_other_elements);
    g_test_add_func("/library/slots", test_slots);
    g_test_add_func("/library/mapping-of-slots", test_mapping_of_slots);
    g_test_add_func("/library/pixel-steps", test_pixel_steps_give_the_elements_bytes);
    g_test_add_func("/library/yuv-steps", test_yuv_steps_give_the_elements_bytes);
    g_test_add_func("/library/sobel", test_sobel_gives_the_elements_bytes);
    g_test_add_func("/library/patches", test_patches_are_a_matrix);
    return g_test_run();
}
