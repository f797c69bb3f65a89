/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <string.h>

#include "lib/settings/recipes.h"
#include "tests/check/settings/model-text.h"

#define DETR_EDGES .shortest_edge = 800, .longest_edge = 1333

static const char *const rows[][2] = {
    {"torchvision", "224x224 crop box=256x256 down center-even antialias " IMAGENET_TEXT},
    {"dinov2", "224x224 crop box=256x256 down center-even bicubic antialias " IMAGENET_TEXT},
    {"clip", "224x224 crop down center-even bicubic antialias " CLIP_TEXT},
    {"siglip", "224x224 bicubic antialias " HALF_TEXT},
    {"vit", "224x224 antialias " HALF_TEXT},
    {"ultralytics", "640x640 letterbox pad=114"},
    {"ultralytics-classify", "224x224 crop down center-even antialias"},
    {"ultralytics-stretch", "640x640"},
    {"yolox", "640x640 letterbox down top-left pad=114 bgr scale=1"},
    {"rt-detr", "640x640 antialias"},
    {"sam", "1024x1024 letterbox half-up top-left antialias pad=mean " IMAGENET_TEXT},
    {"caffe", "224x224 bgr scale=1 mean=103.939,116.779,123.68"},
    {"paddleocr", "320x48 multiple=32 height up top-left pad=mean bgr " HALF_TEXT},
};

static GppModelInput recipe(const char *name)
{
    GppModelInput input = gpp_model_input_default();
    g_assert_true(gpp_recipe_apply(name, &input, NULL));
    return input;
}

static void test_rows(void)
{
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        const GppModelInput input = recipe(rows[i][0]);
        g_autofree char *text = gpp_test_describe_model(&input);
        g_assert_cmpstr(text, ==, rows[i][1]);
    }
}

static void test_unknown_name(void)
{
    GppModelInput input = gpp_model_input_default();
    g_autoptr(GError) error = NULL;
    g_assert_false(gpp_recipe_apply("yolo99", &input, &error));
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        g_assert_nonnull(strstr(error->message, rows[i][0]));
}

static void assert_placed(GppModelInput input, GppExtent source, GppRect expected)
{
    GppRect scaled;
    g_assert_true(
        gpp_fit_picture(&input.scaling, source, input.width, input.height, &scaled, NULL));
    g_assert_cmpmem(&scaled, sizeof scaled, &expected, sizeof expected);
}

static void test_placement(void)
{
    assert_placed(recipe("torchvision"), (GppExtent){1920, 1080}, (GppRect){-116, -16, 455, 256});
    assert_placed(recipe("ultralytics"), (GppExtent){600, 400}, (GppRect){0, 106, 640, 427});
    assert_placed(recipe("yolox"), (GppExtent){600, 400}, (GppRect){0, 0, 640, 426});

    GppModelInput larger = recipe("torchvision");
    gpp_model_input_resize(&larger, 384, 384);
    assert_placed(larger, (GppExtent){500, 500}, (GppRect){-27, -27, 438, 438});
}

/* With edges and rules, the expected sizes are what transformers' image processors give. */
static void test_natural_size(void)
{
    static const struct {
        GppSizeRule rule;
        GppExtent source, expected;
    } cases[] = {
        {{0}, {511.5, 288}, {512, 288}},
        {{.multiple = 28}, {70, 98}, {56, 112}},
        {{.multiple = 28, .max_pixels = 200704}, {1280, 720}, {588, 336}},
        {{.multiple = 28, .min_pixels = 12544}, {30, 17}, {168, 112}},
        {{.multiple = 28, .max_pixels = 784}, {2000, 10}, {392, 28}},
        {{GPP_SIZE_EDGES, .shortest_edge = 224}, {451, 300}, {336, 224}},
        {{GPP_SIZE_EDGES, DETR_EDGES}, {640, 480}, {1066, 800}},
        {{GPP_SIZE_EDGES, DETR_EDGES}, {1080, 1920}, {750, 1333}},
        {{GPP_SIZE_EDGES, DETR_EDGES}, {1334, 300}, {1334, 300}},
        {{GPP_SIZE_YOLOS, DETR_EDGES, .multiple = 16, GPP_ROUNDING_DOWN},
         {1920, 1080},
         {1328, 736}},
        {{GPP_SIZE_LONG_EDGE, .longest_edge = 1024}, {600, 400}, {1024, 683}},
        {{GPP_SIZE_WITHIN_BOX, 640, 480}, {600, 400}, {640, 426}},
        {{GPP_SIZE_NEAR_BOX, 518, 518, .multiple = 14}, {1920, 1080}, {924, 518}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const GppExtent size = gpp_size_by_rule(&cases[i].rule, cases[i].source);
        g_assert_cmpfloat(size.width, ==, cases[i].expected.width);
        g_assert_cmpfloat(size.height, ==, cases[i].expected.height);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/recipes/rows", test_rows);
    g_test_add_func("/recipes/unknown-name", test_unknown_name);
    g_test_add_func("/recipes/placement", test_placement);
    g_test_add_func("/recipes/natural-size", test_natural_size);
    return g_test_run();
}
