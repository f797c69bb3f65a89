/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "lib/settings/config/huggingface-classes.h"

#include <string.h>

/* clang-format off */
#define SQUARE(side) {.width = (side), .height = (side)}
#define EDGE(side) {.shortest_edge = (side)}
#define LONG_EDGE(side) {.longest_edge = (side)}
#define DETR_EDGES {.shortest_edge = 800, .longest_edge = 1333}
/* clang-format on */

#define BILINEAR GPP_METHOD_BILINEAR
#define BICUBIC GPP_METHOD_BICUBIC
#define IMAGENET (&gpp_statistics_imagenet)
#define OPENAI (&gpp_statistics_clip)
#define HALF (&gpp_statistics_half)
#define CROP GPP_HF_CROP
#define NORMALIZE GPP_HF_NORMALIZE
#define PAD GPP_HF_PAD

#define LIKE_CLIP \
    EDGE(224), OPENAI, BICUBIC, CROP | NORMALIZE, .crop_side = 224, .integer_is_edge = true
#define LIKE_DETR \
    DETR_EDGES, IMAGENET, BILINEAR, NORMALIZE | PAD, .family = GPP_HF_DETR, .integer_is_edge = true
#define LIKE_MOBILENET \
    EDGE(256), HALF, BILINEAR, CROP | NORMALIZE, .crop_side = 224, .integer_is_edge = true

/* tests/parity checks every row against transformers. */
static const GppHfClass classes[] = {
    {"Beit", "beit data2vec-vision", SQUARE(224), HALF, BICUBIC, NORMALIZE, CROP, .crop_side = 224},
    {"Bit", "bit dinov2 focalnet hiera", LIKE_CLIP, .optional_steps = PAD},
    {"Blip", "blip blip-2 instructblip", SQUARE(384), OPENAI, BICUBIC, NORMALIZE, CROP | PAD},
    {"ChineseCLIP", "chinese_clip", LIKE_CLIP, .optional_steps = PAD},
    {"CLIP", "clip aimv2 altclip git groupvit metaclip_2 mlcd", LIKE_CLIP, .optional_steps = PAD,
     .family = GPP_HF_CLIP},
    {"ConditionalDetr", "conditional_detr", LIKE_DETR},
    {"ConvNext", "convnext convnextv2 cvt regnet resnet", EDGE(384), HALF, BICUBIC, NORMALIZE,
     .family = GPP_HF_CONVNEXT, .integer_is_edge = true},
    {"DeformableDetr", "deformable_detr lw_detr", LIKE_DETR},
    {"DeiT", "deit", SQUARE(256), HALF, BICUBIC, CROP | NORMALIZE, PAD, .crop_side = 224},
    {"DepthPro", "depth_pro", SQUARE(1536), HALF, BILINEAR, NORMALIZE, .no_antialias = true},
    {"Detr", "detr table-transformer", LIKE_DETR},
    {"DINOv3ViT", "dinov3_vit", SQUARE(224), IMAGENET, BILINEAR, NORMALIZE, CROP},
    {"DPT", "dpt depth_anything", SQUARE(384), HALF, BICUBIC, NORMALIZE, CROP,
     .family = GPP_HF_DPT},
    {"EfficientNet", "efficientnet align", SQUARE(346), HALF, BICUBIC, NORMALIZE, CROP,
     .crop_side = 289, .family = GPP_HF_EFFICIENTNET},
    {"GroundingDino", "grounding-dino mm-grounding-dino", LIKE_DETR},
    {"Levit", "levit", EDGE(224), IMAGENET, BICUBIC, CROP | NORMALIZE, PAD, .crop_side = 224,
     .family = GPP_HF_LEVIT, .integer_is_edge = true},
    {"Llava", "llava", LIKE_CLIP},
    {"MobileNetV1", "mobilenet_v1", LIKE_MOBILENET, .optional_steps = PAD},
    {"MobileNetV2", "mobilenet_v2", LIKE_MOBILENET},
    {"MobileViT", "mobilevit mobilevitv2", EDGE(224), HALF, BICUBIC, CROP | GPP_HF_FLIP_CHANNELS,
     .crop_side = 256, .integer_is_edge = true},
    {"OwlViT", "owlvit", SQUARE(768), OPENAI, BICUBIC, NORMALIZE, CROP | PAD, .crop_side = 768},
    {"PoolFormer", "poolformer", EDGE(224), IMAGENET, BICUBIC, CROP | NORMALIZE, PAD,
     .crop_side = 224, .family = GPP_HF_POOLFORMER, .integer_is_edge = true},
    {"Pvt", "pvt pvt_v2", SQUARE(224), IMAGENET, BICUBIC, NORMALIZE, CROP | PAD},
    {"RfDetr", "rf_detr", LIKE_DETR, .no_antialias = true},
    {"RTDetr", "rt_detr deimv2", SQUARE(640), IMAGENET, BILINEAR, 0, NORMALIZE | PAD,
     .family = GPP_HF_RT_DETR, .integer_is_edge = true},
    {"Sam", "sam sam_hq", LONG_EDGE(1024), IMAGENET, BILINEAR, NORMALIZE | PAD, CROP,
     .pad_side = 1024, .family = GPP_HF_SAM},
    {"Sam2", "sam2 edgetam", SQUARE(1024), IMAGENET, BILINEAR, NORMALIZE, CROP | PAD},
    {"Sam3", "sam3", SQUARE(1008), HALF, BILINEAR, NORMALIZE, CROP | PAD},
    {"Segformer", "segformer upernet", SQUARE(512), IMAGENET, BILINEAR, NORMALIZE},
    {"Siglip", "siglip paligemma", SQUARE(224), HALF, BICUBIC, NORMALIZE, CROP | PAD,
     .integer_is_edge = true},
    {"ViT", "vit clipseg dinat ijepa swiftformer swin swinv2 trocr vit_mae vit_msn", SQUARE(224),
     HALF, BILINEAR, NORMALIZE, CROP | PAD},
    {"Yolos", "yolos", LIKE_DETR, .size_multiple = 16},
};

const GppHfClass *gpp_hf_class_named(const char *name)
{
    static const char *const suffixes[] = {"ImageProcessor", "ImageProcessorFast",
                                           "ImageProcessorPil", "FeatureExtractor", NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(classes); i++) {
        const size_t length = strlen(classes[i].name);
        if (!g_ascii_strncasecmp(name, classes[i].name, length) &&
            g_strv_contains(suffixes, name + length))
            return &classes[i];
    }
    return NULL;
}

const GppHfClass *gpp_hf_class_of_model(const char *model_type)
{
    for (size_t i = 0; i < G_N_ELEMENTS(classes); i++) {
        g_auto(GStrv) types = g_strsplit(classes[i].model_types, " ", -1);
        if (g_strv_contains((const char *const *)types, model_type))
            return &classes[i];
    }
    return NULL;
}
