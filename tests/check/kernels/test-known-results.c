/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Numbers that are known without the reference, many of them from other projects' bug reports. */
#include <math.h>
#include <string.h>

#include "kernels/backend.h"
#include "kernels/plan.h"
#include "tests/check/kernels/case.h"

static const GppScaling bilinear = {.method = GPP_METHOD_BILINEAR};

/* Stores the picture, and makes an NHWC tensor of it on the CPU. */
static void *process(const RefPicture *picture, const GppScaling *scaling, const GppValues *values,
                     int width, int height)
{
    GppFrame frame = {ref_kernel_format(picture->format->name), picture->width, picture->height,
                      picture->color};
    g_autoptr(GPtrArray) planes = g_ptr_array_new_with_free_func(g_free);
    for (int p = 0; p < frame.format->n_planes; p++) {
        const size_t stride = ref_picture_row_bytes(picture, p);
        const size_t size = stride * ref_picture_rows(picture, p);
        frame.plane[p] = (GppPlane){{.data = g_malloc(size), .size = size}, 0, (ptrdiff_t)stride};
        ref_picture_store(picture, p, frame.plane[p].block.data, frame.plane[p].stride);
        g_ptr_array_add(planes, frame.plane[p].block.data);
    }

    const GppSlotRequest request = {&frame, .scaling = scaling, width, height, values->order};
    GppTableCache *tables = gpp_table_cache_new();
    GppSlot slot;
    GppJob job = {&slot, 1};
    plan_crop(request, (GppRect){0, 0, frame.width, frame.height}, GPP_ORIENTATION_IDENTITY, tables,
              &slot);
    g_assert_true(gpp_plan_encoding(values, &job.encoding, NULL));
    job.target = dense_target(width, height, GPP_LAYOUT_NHWC, values->order, values->type);
    job.target.block =
        (GppBlock){.data = g_malloc(job.target.slot_stride), .size = job.target.slot_stride};

    g_autoptr(GppBackend) cpu = gpp_backend_open(GPP_BACKEND_CPU, &(GppBackendOptions){0}, NULL);
    g_assert_true(gpp_backend_run(cpu, &job, &(GppReport){0}, NULL));
    gpp_slot_clear(&slot);
    gpp_table_cache_free(tables);
    return job.target.block.data;
}

static RefPicture *flat_picture(const char *format, int first, int second, int third)
{
    RefPicture *picture = ref_picture_new(format, 13, 11, REF_PATTERN_FLAT, 0);
    const int codes[] = {first, second, third};
    for (int c = 0; c < 3; c++)
        for (int i = 0; i < picture->component[c].width * picture->component[c].height; i++)
            picture->component[c].codes[i] = codes[c];
    return picture;
}

/* Every filter keeps a flat picture flat. */
static void assert_flat_result(const RefPicture *picture, const GppValues *values,
                               const double expected[3], double tolerance)
{
    for (GppMethod method = GPP_METHOD_NEAREST; method <= GPP_METHOD_AREA; method++) {
        g_autofree float *tensor = process(picture, &(GppScaling){.method = method}, values, 5, 17);
        for (int i = 0; i < 5 * 17 * 3; i++)
            g_assert_cmpfloat(ABS(tensor[i] - expected[i % 3]), <=, tolerance);
    }
}

static void assert_gray_becomes(const RefFormat *format, bool full_range, int code, double expected)
{
    const GppValues values = gpp_values_default(GPP_ORDER_RGB, GPP_TYPE_FLOAT32);
    const int others = strchr(format->planes[0], 'Y') ? 1 << (format->bits - 1) : code;
    g_autoptr(RefPicture) picture = flat_picture(format->name, code, others, others);
    picture->color.full_range = full_range;
    for (int matrix = GPP_MATRIX_BT601; matrix <= GPP_MATRIX_SMPTE240M; matrix++) {
        picture->color.matrix = matrix;
        assert_flat_result(picture, &values, (double[]){expected, expected, expected}, 0);
    }
}

static void test_black_and_white_in_every_format(void)
{
    for (const RefFormat *format = ref_formats; format < ref_formats + ref_n_kernel_formats;
         format++) {
        assert_gray_becomes(format, true, 0, 0);
        assert_gray_becomes(format, true, (1 << format->bits) - 1, 1);
        if (strchr(format->planes[0], 'Y')) {
            assert_gray_becomes(format, false, 16 << (format->bits - 8), 0);
            assert_gray_becomes(format, false, 235 << (format->bits - 8), 1);
        }
    }
}

static void test_range_of_luma_235(void)
{
    GppValues values = gpp_values_default(GPP_ORDER_RGB, GPP_TYPE_FLOAT32);
    values.scale[0] = values.scale[1] = values.scale[2] = 1;
    g_autoptr(RefPicture) picture = flat_picture("NV12", 235, 128, 128);
    assert_flat_result(picture, &values, (double[]){255, 255, 255}, 0);
    picture->color.full_range = true;
    assert_flat_result(picture, &values, (double[]){235, 235, 235}, 0);
}

static GppValues in_levels(void)
{
    GppValues values = gpp_values_default(GPP_ORDER_RGB, GPP_TYPE_FLOAT32);
    values.scale[0] = values.scale[1] = values.scale[2] = 1;
    return values;
}

static void assert_gray_level(const char *format, GppColor color, int code, double level,
                              double tolerance)
{
    const GppValues values = in_levels();
    g_autoptr(RefPicture) picture = flat_picture(format, code, code, code);
    picture->color = color;
    assert_flat_result(picture, &values, (double[]){level, level, level}, tolerance);
}

static void test_limited_gray_is_expanded(void)
{
    const GppColor limited = {.limited_gray = true};
    assert_gray_level("GRAY8", limited, 16, 0, 0);
    assert_gray_level("GRAY8", limited, 89, 85, 0.02);
    assert_gray_level("GRAY8", limited, 235, 255, 0);
    assert_gray_level("GRAY16_LE", limited, 16 << 8, 0, 0);
    assert_gray_level("GRAY16_LE", limited, 235 << 8, 255, 0);
}

static void test_window_comes_before_the_filter(void)
{
    const GppColor thermal = {.limited_gray = true, .window_low = 7000, .window_high = 7300};
    assert_gray_level("GRAY16_LE", thermal, 7000, 0, 0);
    assert_gray_level("GRAY16_BE", thermal, 7100, 85, 0.03);
    assert_gray_level("GRAY16_LE", thermal, 7300, 255, 0);
    assert_gray_level("GRAY8", (GppColor){.window_low = 10, .window_high = 13}, 11, 85, 0.03);

    /* One hot pixel is only white, so it cannot outweigh its three cold neighbours. */
    const GppValues values = in_levels();
    g_autoptr(RefPicture) picture = ref_picture_new("GRAY16_LE", 2, 2, REF_PATTERN_FLAT, 0);
    picture->color = thermal;
    memcpy(picture->component[0].codes, (uint16_t[]){65535, 7000, 0, 6000}, 4 * sizeof(uint16_t));
    g_autofree float *tensor = process(picture, &bilinear, &values, 1, 1);
    g_assert_cmpfloat_with_epsilon(tensor[0], 255.0 / 4, 0.03);
}

/* BT.2408 puts reference white, 203 cd/m², at 58.069% of PQ's signal and 74.988% of HLG's. That is
 * rolled off to 0.8, which is level 231.1. */
static void test_reference_white(void)
{
    GppColor color = {.tone_map = true, GPP_TRANSFER_PQ, GPP_PRIMARIES_BT2020};
    assert_gray_level("ARGB64", color, 38055, 231.1, 0.15);
    assert_gray_level("ARGB64", color, 0, 0, 0);
    color.transfer = GPP_TRANSFER_HLG;
    assert_gray_level("ARGB64", color, 49143, 231.1, 0.15);
    assert_gray_level("ARGB64", color, 0, 0, 0);
    color.transfer = GPP_TRANSFER_SDR;
    assert_gray_level("RGB", color, 255, 255, 0);
    assert_gray_level("RGB", color, 0, 0, 0);
    assert_gray_level("RGB", (GppColor){.transfer = GPP_TRANSFER_PQ}, 148, 148, 0);
}

static void test_tone_maps_keep_gray_gray_and_in_order(void)
{
    for (GppTransfer transfer = GPP_TRANSFER_SDR; transfer <= GPP_TRANSFER_HLG; transfer++) {
        const GppToneMap *map =
            gpp_tone_map_get(&(GppColor){.tone_map = true, transfer, GPP_PRIMARIES_BT2020}, false);
        for (int32_t sample = 0, darker = 0; sample <= GPP_WHITE; sample++) {
            int32_t color[3] = {sample, sample, sample};
            gpp_map_tones(map, transfer == GPP_TRANSFER_HLG, color);
            g_assert_true(color[0] == color[1] && color[1] == color[2]);
            g_assert_true(darker <= color[0] && color[0] <= GPP_WHITE);
            darker = color[0];
        }
    }
}

/* The documented accuracy, with no slack, on random colours of up to 1000 cd/m². */
static void test_accuracy_of_tone_maps(void)
{
    const int n_colors = g_test_slow() ? 1000000 : 10000;
    for (int i = 1; i < 12; i++) {
        const GppColor color = {.tone_map = true, i / 4, i % 4};
        const GppToneMap *map = gpp_tone_map_get(&color, false);
        const int32_t brightest =
            color.transfer == GPP_TRANSFER_PQ ? 0.7518 * GPP_WHITE : GPP_WHITE;
        double worst = 0, mean = 0;
        for (int n = 0; n < n_colors; n++) {
            int32_t samples[3];
            double levels[3], unused_slack[3];
            for (int c = 0; c < 3; c++) {
                samples[c] = g_test_rand_int_range(0, brightest + 1);
                levels[c] = ldexp(samples[c], -GPP_SAMPLE_BITS);
            }
            gpp_map_tones(map, color.transfer == GPP_TRANSFER_HLG, samples);
            ref_map_tones(&color, levels, unused_slack);
            for (int c = 0; c < 3; c++) {
                const double error = fabs(ldexp(samples[c], -GPP_SAMPLE_BITS) - levels[c]);
                worst = MAX(worst, error);
                mean += error / 3 / n_colors;
            }
        }
        g_test_message("Transfer %d, primaries %d: %.2f levels at most, %.3f on average",
                       color.transfer, color.primaries, worst, mean);
        g_assert_cmpfloat(worst, <=, 3);
        g_assert_cmpfloat(mean, <=, 0.3);
    }
}

static void test_imagenet_white(void)
{
    GppValues values = gpp_values_default(GPP_ORDER_RGB, GPP_TYPE_FLOAT32);
    case_set_imagenet(&values);
    g_autoptr(RefPicture) white = flat_picture("RGB", 255, 255, 255);
    assert_flat_result(white, &values, (double[]){2.24891, 2.42857, 2.64000}, 1e-5);
}

static void test_caffe_red(void)
{
    const GppValues values = {
        GPP_ORDER_BGR, GPP_TYPE_FLOAT32, {1, 1, 1}, {103.939, 116.779, 123.68}, {1, 1, 1}};
    for (int i = 0; i < 2; i++) {
        g_autoptr(RefPicture) red = flat_picture(i ? "BGR" : "RGB", 255, 0, 0);
        assert_flat_result(red, &values, (double[]){-103.939, -116.779, 131.32}, 1e-4);
    }
}

static void test_halving_is_the_rounded_average(void)
{
    const GppValues values = gpp_values_default(GPP_ORDER_RGB, GPP_TYPE_UINT8);
    g_autoptr(RefPicture) picture = ref_picture_new("RGB", 200, 40, REF_PATTERN_NOISE, 1);
    g_autofree uint8_t *result = process(picture, &bilinear, &values, 100, 20);
    for (int i = 0; i < 100 * 20 * 3; i++) {
        const int x = i / 3 % 100, y = i / 3 / 100;
        const uint16_t *block = &picture->component[i % 3].codes[2 * y * 200 + 2 * x];
        g_assert_cmpint(result[i], ==, (block[0] + block[1] + block[200] + block[201] + 2) >> 2);
    }
}

/* The row is bright wherever a weight was rounded up, and blue adds the errors of luma and chroma.
 */
static void test_worst_input_for_rounded_weights(void)
{
    const GppValues values = gpp_values_default(GPP_ORDER_RGB, GPP_TYPE_FLOAT32);
    for (int span = 100; span <= GPP_MAX_SIDE; span += span < 16000 ? 159 : 16) {
        const GppTable *table = gpp_table_new(
            &(GppResampling){.span = span, .scaled = 1, .count = 1, .method = GPP_METHOD_AREA});
        g_autoptr(RefPicture) picture = ref_picture_new("Y444", span, 1, REF_PATTERN_FLAT, 0);
        picture->color.matrix = GPP_MATRIX_BT2020;
        for (int c = 0; c < 3; c++)
            for (int x = 0; x < span; x++)
                picture->component[c].codes[x] =
                    table->weights[x] > (1 << table->bits) / span ? 255 : 0;
        gpp_table_unref(table);

        const RefSlot slot = {picture, .scaling.method = GPP_METHOD_AREA};
        const RefOutput output = ref_tensor(1, 1, true, &values);
        g_autofree float *tensor = process(picture, &slot.scaling, &values, 1, 1);
        g_assert_cmpstr(ref_compare(&slot, &output, tensor, 0, NULL), ==, NULL);
    }
}

static void assert_placed(GppScaling scaling, int source_width, int source_height, int side,
                          GppRect expected)
{
    GppRect scaled;
    g_assert_true(gpp_fit_picture(&scaling, (GppExtent){source_width, source_height}, side, side,
                                  &scaled, NULL));
    g_assert_cmpmem(&scaled, sizeof scaled, &expected, sizeof expected);
}

static void test_placement_of_frameworks(void)
{
    GppScaling torchvision = {GPP_FIT_CROP, 256, 256, GPP_ROUNDING_DOWN, GPP_ANCHOR_CENTER_EVEN};
    assert_placed(torchvision, 1920, 1080, 224, (GppRect){-116, -16, 455, 256});
    torchvision.anchor = GPP_ANCHOR_CENTER;
    assert_placed(torchvision, 1920, 1080, 224, (GppRect){-115, -16, 455, 256});

    const GppScaling ultralytics = {GPP_FIT_LETTERBOX};
    assert_placed(ultralytics, 600, 400, 640, (GppRect){0, 106, 640, 427});
    const GppScaling yolox = {GPP_FIT_LETTERBOX, 0, 0, GPP_ROUNDING_DOWN, GPP_ANCHOR_TOP_LEFT};
    assert_placed(yolox, 600, 400, 640, (GppRect){0, 0, 640, 426});
}

static void test_absurd_aspect_is_refused(void)
{
    g_autoptr(GError) error = NULL;
    g_assert_false(gpp_fit_picture(&(GppScaling){GPP_FIT_CROP}, (GppExtent){INT32_MAX, 1}, 224, 224,
                                   &(GppRect){0}, &error));
    g_assert_error(error, GPP_ERROR, GPP_ERROR_SETTINGS);
}

static void test_clipping_never_overflows(void)
{
    const GppRect frame = {0, 0, 640, 480}, expected = {600, 0, 40, 480};
    GppRect clipped;
    g_assert_true(gpp_rect_clip((GppRect){600, -5, INT32_MAX, INT32_MAX}, frame, &clipped));
    g_assert_cmpmem(&clipped, sizeof clipped, &expected, sizeof expected);
    g_assert_false(gpp_rect_clip((GppRect){INT32_MAX, 0, INT32_MAX, 9}, frame, &clipped));
    g_assert_false(gpp_rect_clip((GppRect){0, INT32_MIN, 9, INT32_MIN}, frame, &clipped));
    g_assert_false(gpp_rect_clip((GppRect){640, 0, 9, 9}, frame, &clipped));
}

static void test_tensors_are_unpadded(void)
{
    g_assert_cmpuint(
        dense_target(299, 299, GPP_LAYOUT_NHWC, GPP_ORDER_RGB, GPP_TYPE_UINT8).slot_stride, ==,
        268203);
    for (int i = 0; i < 2 * GPP_N_ORDERS * GPP_N_TYPES; i++) {
        const GppLayout layout = i % 2;
        const GppValues values = gpp_values_default(i / 2 % GPP_N_ORDERS, i / 2 / GPP_N_ORDERS);
        const GppTarget got = dense_target(7, 5, layout, values.order, values.type);
        const RefOutput want = ref_tensor(7, 5, layout == GPP_LAYOUT_NHWC, &values);
        g_assert_cmpmem(got.offset, sizeof got.offset, want.offset, sizeof want.offset);
        g_assert_cmpuint(got.pixel_elements * gpp_type_bytes(values.type), ==, want.pixel_stride);
        g_assert_cmpuint(got.row_stride, ==, want.row_stride);
        g_assert_cmpuint(got.slot_stride, ==, want.slot_stride);
    }
}

static void test_plane_extents(void)
{
    for (int i = 0; i < ref_n_kernel_formats * 2; i++) {
        const GppFormat *format = ref_kernel_format(ref_formats[i / 2].name);
        g_autoptr(RefPicture) picture =
            ref_picture_new(format->name, 6 + i % 2, 4 + i % 2, REF_PATTERN_FLAT, 0);
        for (int p = 0; p < format->n_planes; p++) {
            g_assert_cmpuint(gpp_format_row_bytes(format, p, picture->width), ==,
                             ref_picture_row_bytes(picture, p));
            g_assert_cmpint(gpp_format_plane_rows(format, p, picture->height), ==,
                            ref_picture_rows(picture, p));
        }
    }
}

static void test_other_layouts_are_not_readable(void)
{
    static const GppFormat formats[] = {
        {"RGB16", GPP_FAMILY_RGB, 5, 11, false, 1, 0, 0, {{0, 0, 2}, {0, 0, 2}, {0, 0, 2}}},
        {"r210", GPP_FAMILY_RGB, 10, 0, true, 1, 0, 0, {{0, 0, 4}, {0, 0, 4}, {0, 0, 4}}},
        {"RGB48", GPP_FAMILY_RGB, 16, 0, false, 1, 0, 0, {{0, 0, 6}, {0, 2, 6}, {0, 4, 6}}},
        {"v210", GPP_FAMILY_YUV, 10, 0, false, 1, 1, 0},
        {"Y41B", GPP_FAMILY_YUV, 8, 0, false, 3, 2, 0, {{0, 0, 1}, {1, 0, 1}, {2, 0, 1}}},
        {"overfull", GPP_FAMILY_GRAY, 12, 6, false, 1, 0, 0, {{0, 0, 2}, {0, 0, 2}, {0, 0, 2}}},
        {"no plane", GPP_FAMILY_YUV, 8, 0, false, 2, 1, 1, {{0, 0, 1}, {1, 0, 1}, {2, 0, 1}}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (gpp_format_is_readable(&formats[i]))
            g_error("%s counts as readable", formats[i].name);
}

/* The comparison that all other tests lean on notices one wrong element, and a slight bias. */
static void test_reference_objects(void)
{
    const GppValues values = gpp_values_default(GPP_ORDER_RGB, GPP_TYPE_FLOAT32);
    g_autoptr(RefPicture) picture = ref_picture_new("I420", 33, 21, REF_PATTERN_NOISE, 1);
    const RefSlot slot = {picture, .scaling = bilinear};
    const RefOutput output = ref_tensor(20, 10, true, &values);
    g_autofree float *tensor = process(picture, &bilinear, &values, 20, 10);
    g_assert_cmpstr(ref_compare(&slot, &output, tensor, 0, NULL), ==, NULL);

    tensor[599] += 0.6f / 255;
    g_autofree char *one_wrong = ref_compare(&slot, &output, tensor, 0, NULL);
    g_assert_nonnull(one_wrong);
    tensor[599] -= 0.6f / 255;

    for (int i = 0; i < 600; i++)
        tensor[i] += 0.15f / 255;
    g_autofree char *biased = ref_compare(&slot, &output, tensor, 0, NULL);
    g_assert_nonnull(biased);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/known/black-and-white", test_black_and_white_in_every_format);
    g_test_add_func("/known/range-of-luma-235", test_range_of_luma_235);
    g_test_add_func("/known/limited-gray", test_limited_gray_is_expanded);
    g_test_add_func("/known/window", test_window_comes_before_the_filter);
    g_test_add_func("/known/reference-white", test_reference_white);
    g_test_add_func("/known/tone-mapped-gray", test_tone_maps_keep_gray_gray_and_in_order);
    g_test_add_func("/known/tone-map-accuracy", test_accuracy_of_tone_maps);
    g_test_add_func("/known/imagenet-white", test_imagenet_white);
    g_test_add_func("/known/caffe-red", test_caffe_red);
    g_test_add_func("/known/halving", test_halving_is_the_rounded_average);
    g_test_add_func("/known/worst-input", test_worst_input_for_rounded_weights);
    g_test_add_func("/known/placement", test_placement_of_frameworks);
    g_test_add_func("/known/absurd-aspect", test_absurd_aspect_is_refused);
    g_test_add_func("/known/clipping", test_clipping_never_overflows);
    g_test_add_func("/known/tensors-are-unpadded", test_tensors_are_unpadded);
    g_test_add_func("/known/plane-extents", test_plane_extents);
    g_test_add_func("/known/other-layouts", test_other_layouts_are_not_readable);
    g_test_add_func("/known/reference-objects", test_reference_objects);
    return g_test_run();
}
