/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <string.h>

#include "lib/settings/config/huggingface.h"

static const GppStatistics unchanged = {{0, 0, 0}, {1, 1, 1}};
static const GppStatistics ones = {{1, 1, 1}, {1, 1, 1}};
static const GppStatistics imagenet_reversed = {{0.406, 0.456, 0.485}, {0.225, 0.224, 0.229}};
static const GppStatistics canopy = {{0.42, 0.411, 0.296}, {0.213, 0.156, 0.143}};

/* clang-format off */
#define SQUARE(side) {.width = (side), .height = (side)}
#define BOX(across, down) {.width = (across), .height = (down)}
#define WITHIN(side) {.max_width = (side), .max_height = (side)}
#define EDGE(side) {.shortest_edge = (side)}
#define LONG_EDGE(side) {.longest_edge = (side)}
#define EDGES(shortest, longest) {.shortest_edge = (shortest), .longest_edge = (longest)}
#define MULTIPLE(of, way) .rule = {.multiple = (of), .multiple_rounding = GPP_ROUNDING_##way}

#define BILINEAR GPP_METHOD_BILINEAR
#define BICUBIC GPP_METHOD_BICUBIC
#define IMAGENET (&gpp_statistics_imagenet)
#define OPENAI (&gpp_statistics_clip)
#define HALF (&gpp_statistics_half)
#define CROP GPP_HF_CROP
#define NORMALIZE GPP_HF_NORMALIZE
#define PAD GPP_HF_PAD
#define FLIP GPP_HF_FLIP_CHANNELS
#define BY_EDGE GPP_HF_INTEGER_IS_EDGE
#define VIDEO GPP_HF_VIDEO
#define FIXED_CLIP GPP_HF_FIXED_CLIP

#define LIKE_CLIP EDGE(224), OPENAI, BICUBIC, CROP | NORMALIZE, .crop_side = 224
#define LIKE_DETR EDGES(800, 1333), IMAGENET, BILINEAR, NORMALIZE | PAD, .resize = GPP_HF_DETR
#define LIKE_VIVIT EDGE(256), HALF, BILINEAR, CROP | NORMALIZE, .crop_side = 224, \
    .rescale_factor = 1 / 127.5, .offset = true
#define LIKE_PP_LINE BOX(320, 48), HALF, BILINEAR, .resize = GPP_HF_PP_LINE
#define BUDGET(least, most) EDGES(least, most), .resize = GPP_HF_BUDGET
#define LIKE_QWEN .statistics = OPENAI, BICUBIC, NORMALIZE, .rule.kind = GPP_SIZE_QWEN
#define GROWN(way) .rule = {GPP_SIZE_QWEN_GROWN, .rounding = GPP_ROUNDING_##way}
#define LIKE_GLM .method = BICUBIC, NORMALIZE, GROWN(DOWN)

/* A row has names, model types, size, statistics, filter, steps, optional steps and traits, and
 * then what else is special. tests/parity checks every row against transformers. */
static const GppHfClass classes[] = {
    /* A resize, and perhaps a centre crop. */
    {"Beit", "beit data2vec-vision", SQUARE(224), HALF, BICUBIC, NORMALIZE, CROP, .crop_side = 224},
    {"Bit ChineseCLIP", "bit dinov2 focalnet hiera pixio chinese_clip", LIKE_CLIP, .optional_steps = PAD, BY_EDGE},
    {"Blip", "blip blip-2 instructblip", SQUARE(384), OPENAI, BICUBIC, NORMALIZE, CROP | PAD},
    {"Chameleon", "chameleon", EDGE(512), &ones, GPP_METHOD_LANCZOS, CROP | NORMALIZE, PAD, BY_EDGE,
     .crop_side = 512, .rescale_factor = 0.0078},
    {"CLIP", "clip aimv2 altclip florence2 git groupvit kosmos-2 metaclip_2 mlcd vipllava xclip",
     LIKE_CLIP, .optional_steps = PAD, BY_EDGE, GPP_HF_CLIP},
    {"ConvNext", "convnext convnextv2 cvt regnet resnet", EDGE(384), HALF, BICUBIC, NORMALIZE, 0,
     BY_EDGE, GPP_HF_CONVNEXT},
    {"DeiT", "deit", SQUARE(256), HALF, BICUBIC, CROP | NORMALIZE, PAD, .crop_side = 224},
    {"DepthPro", "depth_pro", SQUARE(1536), HALF, BILINEAR, NORMALIZE, 0,
     GPP_HF_NO_ANTIALIAS | GPP_HF_UNCLAMPED},
    {"DINOv3ViT", "dinov3_vit", SQUARE(224), IMAGENET, BILINEAR, NORMALIZE, CROP, GPP_HF_UNCLAMPED},
    {"EfficientNet", "efficientnet align", SQUARE(346), HALF, BICUBIC, NORMALIZE, CROP,
     GPP_HF_DIVIDES_TWICE, .crop_side = 289, .offset_key = "rescale_offset"},
    {"Flava", "flava", SQUARE(224), OPENAI, BICUBIC, CROP | NORMALIZE, .crop_side = 224},
    {"Gemma3", "gemma3 shieldgemma2 t5gemma2", SQUARE(224), HALF, BILINEAR, NORMALIZE},
    {"GotOcr2 Ovis2", "got_ocr2 aya_vision internvl ovis2", SQUARE(384), OPENAI, BICUBIC, NORMALIZE},
    {"Idefics", "idefics", SQUARE(224), OPENAI, BICUBIC, NORMALIZE, CROP | PAD, .resize = GPP_HF_IDEFICS},
    {"LayoutLMv2", "layoutlmv2 layoutxlm", SQUARE(224), &unchanged, BILINEAR, FLIP, 0, GPP_HF_NEVER_RESCALES},
    {"LayoutLMv3", "layoutlmv3 udop", SQUARE(224), HALF, BILINEAR, NORMALIZE, CROP},
    {"Levit", "levit", EDGE(224), IMAGENET, BICUBIC, CROP | NORMALIZE, PAD, BY_EDGE, GPP_HF_LEVIT,
     .crop_side = 224},
    {"Llava", "llava", LIKE_CLIP, .traits = BY_EDGE},
    {"MobileNetV1", "mobilenet_v1", EDGE(256), HALF, BILINEAR, CROP | NORMALIZE, PAD, BY_EDGE, .crop_side = 224},
    {"MobileNetV2", "mobilenet_v2", EDGE(256), HALF, BILINEAR, CROP | NORMALIZE, 0, BY_EDGE, .crop_side = 224},
    {"MobileViT", "mobilevit mobilevitv2", EDGE(224), HALF, BICUBIC, CROP | FLIP, 0, BY_EDGE, .crop_side = 256},
    {"OwlViT", "owlvit", SQUARE(768), OPENAI, BICUBIC, NORMALIZE, CROP | PAD, .crop_side = 768},
    {"PoolFormer", "poolformer", EDGE(224), IMAGENET, BICUBIC, CROP | NORMALIZE, PAD, BY_EDGE,
     GPP_HF_POOLFORMER, .crop_side = 224},
    {"PPChart2Table", "pp_chart2table", SQUARE(1024), OPENAI, BICUBIC, NORMALIZE, CROP | PAD},
    {"PPDocLayoutV4", "pp_doclayout_v4", SQUARE(800), &unchanged, BICUBIC, NORMALIZE, CROP | PAD,
     GPP_HF_NO_ANTIALIAS},
    {"PPLCNet", "pp_lcnet", SQUARE(256), &imagenet_reversed, BILINEAR, CROP | NORMALIZE | FLIP, 0,
     GPP_HF_FLIPS_LAST, GPP_HF_PP_SHORT, .crop_side = 224, MULTIPLE(1, UP)},
    {"Pvt", "pvt pvt_v2", SQUARE(224), IMAGENET, BICUBIC, NORMALIZE, CROP | PAD},
    {"RTDetr", "rt_detr deimv2", SQUARE(640), IMAGENET, BILINEAR, 0, NORMALIZE | PAD, BY_EDGE | GPP_HF_NEEDS_BOX},
    {"Sam2", "sam2 edgetam", SQUARE(1024), IMAGENET, BILINEAR, NORMALIZE, CROP | PAD},
    {"Sam3", "sam3", SQUARE(1008), HALF, BILINEAR, NORMALIZE, CROP | PAD},
    {"Segformer", "segformer upernet", SQUARE(512), IMAGENET, BILINEAR, NORMALIZE},
    {"SegGpt", "seggpt", SQUARE(448), IMAGENET, BICUBIC, NORMALIZE},
    {"Siglip", "siglip colpali gemma3n paligemma", SQUARE(224), HALF, BICUBIC, NORMALIZE, CROP | PAD, BY_EDGE},
    {"SuperPoint", "superpoint", BOX(640, 480), &unchanged, BILINEAR, 0, 0, BY_EDGE},
    {"Tipsv2 Tipsv2Dpt", "tipsv2 tipsv2_dpt", SQUARE(448), &unchanged, BILINEAR, 0, CROP | NORMALIZE | PAD},
    {"ViT", "vit clipseg dinat ijepa mgp-str swiftformer swin swinv2 trocr vit_mae vit_msn",
     SQUARE(224), HALF, BILINEAR, NORMALIZE, CROP | PAD},

    /* The size follows the source. */
    {"CHMv2", "chmv2", SQUARE(384), &canopy, BICUBIC, NORMALIZE | PAD, CROP, GPP_HF_NO_RESIZE,
     GPP_HF_DPT, GPP_HF_PAD_TO_MULTIPLE, .rule = {GPP_SIZE_NEAR_BOX, .multiple = 16}},
    {"ConditionalDetr DeformableDetr Detr GroundingDino",
     "conditional_detr deformable_detr lw_detr detr omdet-turbo table-transformer grounding-dino mm-grounding-dino",
     LIKE_DETR},
    {"DPT", "dpt depth_anything", SQUARE(384), HALF, BICUBIC, NORMALIZE, CROP | PAD, 0, GPP_HF_DPT,
     GPP_HF_PAD_TO_MULTIPLE},
    {"Eomt", "eomt eomt_dinov3", EDGES(640, 640), IMAGENET, BILINEAR, NORMALIZE, PAD, BY_EDGE,
     .padding = GPP_HF_PAD_BLACK},
    {"GLPN", "glpn", {0}, &unchanged, BILINEAR, 0, NORMALIZE, .resize = GPP_HF_SOURCE, MULTIPLE(32, DOWN)},
    {"Idefics2", "idefics2", EDGES(378, 980), HALF, BILINEAR, NORMALIZE | PAD, 0, BY_EDGE,
     GPP_HF_IDEFICS2, GPP_HF_PAD_TO_BATCH},
    {"Mask2Former MaskFormer", "mask2former maskformer", LIKE_DETR, .traits = GPP_HF_ALWAYS_PADS, MULTIPLE(32, UP)},
    {"OneFormer", "oneformer", EDGES(800, 1333), IMAGENET, BILINEAR, NORMALIZE, PAD, BY_EDGE,
     .padding = GPP_HF_PAD_TO_BATCH},
    {"Pixtral", "pixtral lighton_ocr mistral3", LONG_EDGE(1024), OPENAI, BICUBIC, NORMALIZE | PAD, 0, 0,
     GPP_HF_PIXTRAL, GPP_HF_PAD_TO_BATCH},
    {"PPOCRV5ServerDet", "pp_ocrv5_server_det pp_ocrv5_mobile_det pp_ocrv6_medium_det pp_ocrv6_small_det",
     SQUARE(960), &imagenet_reversed, BILINEAR, NORMALIZE | FLIP, 0,
     GPP_HF_FLIPS_LAST | GPP_HF_UNCLAMPED, GPP_HF_PP_LIMIT},
    {"PPOCRV5ServerRec", "pp_ocrv5_server_rec pp_ocrv5_mobile_rec", LIKE_PP_LINE,
     .steps = NORMALIZE | PAD, .traits = GPP_HF_UNCLAMPED},
    {"PPOCRV6SmallRec", "pp_ocrv6_small_rec pp_ocrv6_tiny_rec", LIKE_PP_LINE,
     .steps = NORMALIZE | PAD | FLIP, .traits = GPP_HF_NO_ANTIALIAS},
    {"PromptDepthAnything", "prompt_depth_anything", SQUARE(384), HALF, BICUBIC, NORMALIZE, PAD, 0,
     GPP_HF_DPT, GPP_HF_PAD_TO_MULTIPLE},
    {"RfDetr", "rf_detr", LIKE_DETR, .traits = GPP_HF_NO_ANTIALIAS},
    {"TextNet", "textnet", EDGE(640), IMAGENET, BILINEAR, NORMALIZE, CROP, BY_EDGE | GPP_HF_NO_LONGEST_EDGE,
     .crop_side = 224, MULTIPLE(32, UP)},
    {"Vilt", "vilt", EDGE(384), HALF, BICUBIC, NORMALIZE | PAD, 0, BY_EDGE, GPP_HF_VILT,
     GPP_HF_PAD_TO_BATCH, MULTIPLE(32, DOWN)},
    {"Yolos", "yolos", LIKE_DETR, .rule.kind = GPP_SIZE_YOLOS},

    /* The picture keeps its aspect, in a frame of a fixed size. */
    {"Aria", "aria", {0}, HALF, BICUBIC, NORMALIZE, 0, GPP_HF_ALWAYS_PADS, GPP_HF_ARIA, GPP_HF_PAD_BLACK},
    {"BridgeTower", "bridgetower", EDGE(288), OPENAI, BICUBIC, CROP | NORMALIZE | PAD, 0, BY_EDGE,
     GPP_HF_VILT, GPP_HF_PAD_TO_BATCH, .crop_side = 288, MULTIPLE(32, DOWN)},
    {"DeepseekVL Janus", "deepseek_vl janus", SQUARE(384), OPENAI, BICUBIC, NORMALIZE | PAD, 0, 0,
     GPP_HF_LONG_EDGE, GPP_HF_PAD_MEAN_AROUND, .rule = {GPP_SIZE_LONG_EDGE, .shortest_edge = 14}},
    {"PI0", "pi0 pi05", WITHIN(224), HALF, BICUBIC, NORMALIZE | PAD, CROP, BY_EDGE, .pad_side = 224},
    {"Sam", "sam sam_hq", LONG_EDGE(1024), IMAGENET, BILINEAR, NORMALIZE | PAD, CROP, 0,
     GPP_HF_LONG_EDGE, .pad_side = 1024, .rule = {GPP_SIZE_LONG_EDGE, .rounding = GPP_ROUNDING_HALF_UP}},
    {"Sapiens2", "sapiens2", BOX(768, 1024), IMAGENET, BILINEAR, NORMALIZE, CROP | PAD,
     .padding = GPP_HF_PAD_BLACK_AROUND, .crop_side = 224},
    {"SLANeXt", "slanext slanet", SQUARE(512), IMAGENET, BILINEAR, NORMALIZE | PAD, CROP,
     GPP_HF_NO_ANTIALIAS | GPP_HF_OWN_FILTER, GPP_HF_LONG_EDGE, .pad_side = 512, .rule.kind = GPP_SIZE_LONG_EDGE},

    /* A budget of pixels, mostly as rows of patches. */
    {"Apertus1p5", "apertus1p5", BUDGET(128 * 128, 1400 * 1400), .statistics = HALF, BICUBIC,
     NORMALIZE | PAD, .padding = GPP_HF_PAD_TO_BATCH, .rule = {GPP_SIZE_QWEN, .multiple = 16}},
    {"Emu3", "emu3", BUDGET(512 * 512, 1024 * 1024), LIKE_QWEN, .rule.multiple = 8, .optional_steps = PAD,
     GPP_HF_PIXEL_KEYS | GPP_HF_ONLY_PIXEL_KEYS, .padding = GPP_HF_PAD_TO_BATCH},
    {"CohereCompass Qwen2VL Qwen2_5_VL", "cohere_compass qwen2_vl colqwen2 qwen2_5_omni qwen2_5_vl qwen3_5 "
     "qwen3_5_moe qwen3_omni_moe qwen3_vl", BUDGET(56 * 56, 28 * 28 * 1280), LIKE_QWEN,
     .traits = GPP_HF_PIXEL_KEYS, .patches = {14, 2, 2}},
    {"Ernie4_5_VLMoe Ernie4_5_VL_Moe", "ernie4_5_vl_moe", BUDGET(56 * 56, 28 * 28 * 6177), LIKE_QWEN,
     .patches = {14, 2, 1}},
    {"Glm46V Glm4v Glmga", "glm46v glm4v glmga", BUDGET(112 * 112, 28 * 28 * 15000), .statistics = OPENAI,
     LIKE_GLM, .traits = GPP_HF_BUDGET_SPANS_TIME, .patches = {14, 2, 2}},
    {"HunYuanVL", "hunyuan_vl", BUDGET(512 * 512, 2048 * 2048), LIKE_QWEN,
     .traits = GPP_HF_PIXEL_KEYS | GPP_HF_OWN_FILTER | GPP_HF_PLAIN_PATCH_ROWS, .patches = {16, 2, 1}},
    {"MiniMaxM3VL", "minimax_m3_vl", BUDGET(56 * 56, 672 * 672), LIKE_QWEN, .traits = GPP_HF_PIXEL_KEYS,
     .patches = {14, 2, 2}},
    {"Ovis2_5", "ovis2_5", BUDGET(448 * 448, 1344 * 1792), .statistics = HALF, BILINEAR, NORMALIZE,
     GROWN(HALF_EVEN), .patches = {16, 2, 1}},
    {"PaddleOCRVL", "paddleocr_vl", BUDGET(384 * 384, 1536 * 1536), .statistics = OPENAI, BICUBIC, NORMALIZE, 0,
     GPP_HF_PIXEL_KEYS | GPP_HF_PLAIN_PATCH_ROWS, GROWN(HALF_EVEN), .patches = {14, 2, 1}},
    {"VideoLlama3", "video_llama_3", BUDGET(56 * 56, 28 * 28 * 1280), .statistics = HALF, BICUBIC, NORMALIZE, 0,
     GPP_HF_PIXEL_KEYS, .rule.kind = GPP_SIZE_QWEN, .patches = {14, 1, 1}},

    /* Image processors for the frames of a video. */
    {"Tvp", "tvp", LONG_EDGE(448), HALF, BILINEAR, CROP | NORMALIZE | PAD | FLIP, 0, BY_EDGE | GPP_HF_FLIPS_LAST,
     GPP_HF_LONG_EDGE, .crop_side = 448, .pad_side = 448, .rule.kind = GPP_SIZE_LONG_EDGE_BY_ASPECT},
    {"VideoLlava", "video_llava", LIKE_CLIP, .traits = BY_EDGE | GPP_HF_NO_BORDER | GPP_HF_NO_LONGEST_EDGE},
    {"VideoMAE", "videomae timesformer", EDGE(224), HALF, BILINEAR, CROP | NORMALIZE, 0, BY_EDGE | FIXED_CLIP,
     .crop_side = 224},
    {"Vivit", "vivit", LIKE_VIVIT, .traits = BY_EDGE | FIXED_CLIP | GPP_HF_NO_BORDER | GPP_HF_NO_LONGEST_EDGE,
     .offset_key = "offset"},

    /* Video processors. */
    {"Glm46V Glm4v", "", BUDGET(112 * 112, 28 * 28 * 60000), .statistics = OPENAI, LIKE_GLM,
     .traits = VIDEO | GPP_HF_BUDGET_SPANS_TIME, .patches = {14, 2, 2}},
    {"InstructBlipVideo InternVL", "", SQUARE(384), OPENAI, BICUBIC, NORMALIZE, CROP, VIDEO},
    {"LlavaNextVideo VideoLlava", "", LIKE_CLIP, .traits = VIDEO | BY_EDGE},
    {"LlavaOnevision", "", SQUARE(384), OPENAI, BICUBIC, NORMALIZE, CROP, VIDEO | BY_EDGE},
    {"PeVideo", "", {0}, &unchanged, BILINEAR, 0, CROP | NORMALIZE, VIDEO | GPP_HF_NO_RESIZE | GPP_HF_NO_RESCALE},
    {"PerceptionLM", "", SQUARE(448), HALF, BICUBIC, NORMALIZE, CROP, VIDEO},
    {"Qwen2VL", "", BUDGET(28 * 28 * 128, 28 * 28 * 768), LIKE_QWEN, .traits = VIDEO | GPP_HF_PIXEL_KEYS,
     .patches = {14, 2, 2}},
    {"CohereCompass Qwen3VL", "", BUDGET(32 * 32 * 128, 32 * 32 * 768), .statistics = HALF, LIKE_GLM,
     .traits = VIDEO | GPP_HF_BUDGET_SPANS_TIME, .patches = {16, 2, 2}},
    {"Sam2Video", "", SQUARE(1024), IMAGENET, BILINEAR, NORMALIZE, CROP, VIDEO},
    {"Timesformer", "", EDGE(224), IMAGENET, BILINEAR, CROP | NORMALIZE, 0, VIDEO | BY_EDGE | FIXED_CLIP, .crop_side = 224},
    {"VideoMAE", "", EDGE(224), HALF, BILINEAR, CROP | NORMALIZE, 0, VIDEO | BY_EDGE | FIXED_CLIP, .crop_side = 224},
    {"Videomt", "", SQUARE(640), IMAGENET, BILINEAR, NORMALIZE, CROP, VIDEO},
    {"Vivit", "", LIKE_VIVIT, .traits = VIDEO | BY_EDGE | FIXED_CLIP},
    {"VJEPA2", "", {0}, IMAGENET, BILINEAR, CROP | NORMALIZE, 0, VIDEO | FIXED_CLIP, GPP_HF_VJEPA2, .crop_side = 256},
};
/* clang-format on */

static bool has_word(const char *words, const char *word, size_t length)
{
    for (; *words; words += strcspn(words, " "), words += strspn(words, " "))
        if (strcspn(words, " ") == length && !g_ascii_strncasecmp(words, word, length))
            return true;
    return false;
}

const GppHfClass *gpp_hf_class_named(const char *name)
{
    static const char *const suffixes[] = {"VideoProcessor", "ImageProcessor", "ImageProcessorFast",
                                           "ImageProcessorPil", "FeatureExtractor"};
    for (size_t s = 0; s < G_N_ELEMENTS(suffixes); s++) {
        if (!g_str_has_suffix(name, suffixes[s]))
            continue;
        for (size_t i = 0; i < G_N_ELEMENTS(classes); i++)
            if ((classes[i].traits & VIDEO) == (s ? 0 : VIDEO) &&
                has_word(classes[i].names, name, strlen(name) - strlen(suffixes[s])))
                return &classes[i];
    }
    return NULL;
}

const GppHfClass *gpp_hf_class_of_model(const char *model_type)
{
    for (size_t i = 0; i < G_N_ELEMENTS(classes); i++)
        if (has_word(classes[i].model_types, model_type, strlen(model_type)))
            return &classes[i];
    return NULL;
}
