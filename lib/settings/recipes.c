/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "lib/settings/recipes.h"

#include <string.h>

typedef struct Recipe {
    const char *name;
    int32_t side;
    GppScaling scaling;
    /* The rest is left alone where it is zero. */
    const GppStatistics *statistics;
    double pad_level;
    bool raw_bgr; /* as OpenCV reads an image: BGR, in 0..255 */
    bool pad_with_mean, bgr, aligns_faces;
    int32_t width, size_multiple; /* of one that is not square */
} Recipe;

static const GppStatistics caffe_statistics = {{103.939, 116.779, 123.68}, {1, 1, 1}};

#define PILLOW(filter) .method = (filter), .antialias = true
#define TORCHVISION_CROP(box)                                                                    \
    .fit = GPP_FIT_CROP, .fit_width = (box), .fit_height = (box), .rounding = GPP_ROUNDING_DOWN, \
    .anchor = GPP_ANCHOR_CENTER_EVEN

static const Recipe recipes[] = {
    {"torchvision",
     224,
     {TORCHVISION_CROP(256), PILLOW(GPP_METHOD_BILINEAR)},
     &gpp_statistics_imagenet},
    {"dinov2", 224, {TORCHVISION_CROP(256), PILLOW(GPP_METHOD_BICUBIC)}, &gpp_statistics_imagenet},
    {"clip", 224, {TORCHVISION_CROP(0), PILLOW(GPP_METHOD_BICUBIC)}, &gpp_statistics_clip},
    {"siglip", 224, {PILLOW(GPP_METHOD_BICUBIC)}, &gpp_statistics_half},
    {"vit", 224, {PILLOW(GPP_METHOD_BILINEAR)}, &gpp_statistics_half},
    {"ultralytics",
     640,
     {.fit = GPP_FIT_LETTERBOX, .method = GPP_METHOD_BILINEAR},
     .pad_level = 114},
    {"ultralytics-classify", 224, {TORCHVISION_CROP(0), PILLOW(GPP_METHOD_BILINEAR)}},
    {"ultralytics-stretch", 640, {.method = GPP_METHOD_BILINEAR}},
    {"yolox",
     640,
     {.fit = GPP_FIT_LETTERBOX,
      .rounding = GPP_ROUNDING_DOWN,
      .anchor = GPP_ANCHOR_TOP_LEFT,
      .method = GPP_METHOD_BILINEAR},
     .raw_bgr = true,
     .pad_level = 114},
    {"rt-detr", 640, {PILLOW(GPP_METHOD_BILINEAR)}},
    {"sam",
     1024,
     {.fit = GPP_FIT_LETTERBOX,
      .rounding = GPP_ROUNDING_HALF_UP,
      .anchor = GPP_ANCHOR_TOP_LEFT,
      PILLOW(GPP_METHOD_BILINEAR)},
     &gpp_statistics_imagenet,
     .pad_with_mean = true},
    {"caffe", 224, {.method = GPP_METHOD_BILINEAR}, &caffe_statistics, .raw_bgr = true},
    {"paddleocr",
     48,
     {.fit = GPP_FIT_HEIGHT,
      .rounding = GPP_ROUNDING_UP,
      .anchor = GPP_ANCHOR_TOP_LEFT,
      .method = GPP_METHOD_BILINEAR},
     &gpp_statistics_half,
     .pad_with_mean = true,
     .bgr = true,
     .width = 320,
     .size_multiple = 32},
    {"arcface", 112, {.method = GPP_METHOD_BILINEAR}, &gpp_statistics_half, .aligns_faces = true},
};

static void apply(const Recipe *recipe, GppModelInput *input)
{
    input->width = recipe->width ? recipe->width : recipe->side;
    input->height = recipe->side;
    input->size_rule.multiple = recipe->size_multiple;
    input->scaling = recipe->scaling;
    input->aligns_faces = recipe->aligns_faces;
    if (recipe->statistics)
        gpp_model_input_normalize(input, recipe->statistics);
    if (recipe->raw_bgr || recipe->bgr)
        input->values.order = GPP_ORDER_BGR;
    if (recipe->raw_bgr) {
        gpp_fill_channels(input->values.scale, 1);
        input->has_scale = true;
    }
    if (recipe->pad_level)
        gpp_fill_channels(input->values.pad_color, recipe->pad_level);
    if (recipe->pad_with_mean)
        input->values.pad_with_mean = true;
}

gboolean gpp_recipe_apply(const char *name, GppModelInput *input, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(recipes); i++) {
        if (!strcmp(name, recipes[i].name)) {
            apply(&recipes[i], input);
            return TRUE;
        }
    }

    g_autoptr(GString) known = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(recipes); i++)
        g_string_append_printf(known, "%s%s", i ? ", " : "", recipes[i].name);
    return gpp_fail(error, GPP_ERROR_SETTINGS, "there is no such recipe; choose one of %s",
                    known->str);
}
