/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Hugging Face and timm files. */
#include "tests/check/settings/config-cases.h"

#define HF(class, keys) "{" keys "'image_processor_type': '" class "ImageProcessor'}"
#define TIMM(keys) "{'architecture': 'net', 'pretrained_cfg': {" keys "}}"

static void test_class_defaults(void)
{
    static const GppConfigCase cases[] = {
        {HF("ViT", ""), "224x224 antialias " HALF_TEXT},
        {HF("CLIP", ""), "224x224 crop box=224x224 down bicubic antialias " CLIP_TEXT},
        {HF("Siglip", ""), "224x224 bicubic antialias " HALF_TEXT},
        {HF("DeiT", ""), "224x224 box=256x256 down bicubic antialias " HALF_TEXT},
        {HF("ConvNext", ""), "384x384 bicubic antialias " HALF_TEXT},
        {HF("Levit", ""), "224x224 crop box=256x256 down bicubic antialias " IMAGENET_TEXT},
        {HF("PoolFormer", ""), "224x224 crop box=248x248 down bicubic antialias " IMAGENET_TEXT},
        {HF("MobileViT", ""), "256x256 crop box=224x224 down bicubic antialias bgr"},
        {HF("EfficientNet", ""), "346x346 bicubic antialias mean=0.5 std=0.25"},
        {HF("Detr", ""), "edges=800x1333 antialias " IMAGENET_TEXT},
        {HF("Yolos", ""), "edges=800x1333 multiple=16 antialias " IMAGENET_TEXT},
        {HF("RTDetr", "'image_mean': [0.485, 0.456, 0.406],"), "640x640 antialias"},
        {HF("LayoutLMv2", ""), "224x224 antialias bgr scale=1"},
        {HF("MaskFormer", "'_max_size': 2560,"),
         "edges=800x1333 multiple=32 antialias " IMAGENET_TEXT},
        {HF("Pixtral", ""), "within=1024x1024 multiple=16 bicubic antialias " CLIP_TEXT},
        {HF("Emu3", ""), "multiple=8 pixels=262144x1048576 bicubic antialias " CLIP_TEXT},
        {HF("Janus", ""),
         "384x384 by-rule letterbox box=384x384 bicubic antialias pad=122,116,104 " CLIP_TEXT},
        {HF("PPOCRV6SmallRec", ""),
         "320x48 edges=0x3200 height up top-left pad=mean bgr " HALF_TEXT},
        {HF("Vivit", ""),
         "224x224 crop box=256x256 down antialias scale=0.00784314 mean=1.5 std=0.5"},
        {"{'video_processor_type': 'VJEPA2VideoProcessor'}",
         "256x256 crop box=292x292 down antialias " IMAGENET_TEXT},
        {HF("DepthPro", ""), "1536x1536 " HALF_TEXT},
        {HF("Sam", ""),
         "1024x1024 letterbox box=1024x1024 half-up top-left antialias pad=mean " IMAGENET_TEXT},
    };
    gpp_test_config_cases(NULL, cases, G_N_ELEMENTS(cases));
    /* These files decide all that a recipe does. */
    gpp_test_config_cases("yolox", cases, G_N_ELEMENTS(cases));
    gpp_test_config_cases("sam", cases, G_N_ELEMENTS(cases));
    gpp_test_config_cases("paddleocr", cases, G_N_ELEMENTS(cases));
}

static void test_huggingface_keys(void)
{
    static const GppConfigCase cases[] = {
        {"{'size': 96, 'do_normalize': false, 'do_rescale': false}", "96x96 antialias scale=1"},
        {"{'image_processor': " HF("ViT", "'size': [48, 64], 'resample': 1,") "}",
         "64x48 lanczos antialias " HALF_TEXT},
        {"{'feature_extractor_type': 'ConvNextFeatureExtractor', 'size': 224, 'crop_pct': 0.9}",
         "224x224 crop box=248x248 down bicubic antialias " HALF_TEXT},
        {HF("ViT", "'rescale_factor': 2e-3, 'image_mean': 0, 'image_std': [1, 2, 3], 'note': [{}],"
                   "'do_convert_rgb': true, 'do_thumbnail': false, 'crop_size': null,"),
         "224x224 antialias scale=0.002 std=1,2,3"},
        {HF("ViT", "'do_resize': false,"), "antialias " HALF_TEXT},
        {HF("CLIP", "'size': 336, 'do_center_crop': false,"),
         "edges=336x0 bicubic antialias " CLIP_TEXT},
        {HF("CLIP", "'do_center_crop': null, 'do_normalize': null,"),
         "edges=224x0 bicubic antialias"},
        {HF("TextNet", "'size': {'shortest_edge': 64, 'longest_edge': 96},"),
         "edges=64x0 multiple=32 antialias " IMAGENET_TEXT},
        {HF("Sam", "'pad_size': null,"), "edges=0x1024 antialias " IMAGENET_TEXT},
        {HF("Detr", "'size': 480, 'max_size': 640,"), "edges=480x640 antialias " IMAGENET_TEXT},
        {HF("RTDetr", "'size': {'max_height': 48, 'max_width': 64},"), "within=64x48 antialias"},
        {HF("RTDetr",
            "'size': {'max_height': 48, 'max_width': 64}, 'do_pad': true, 'pad_size': 64,"),
         "64x64 letterbox box=64x48 down top-left antialias pad=mean"},
        {HF("DPT", "'size': 518, 'keep_aspect_ratio': true, 'ensure_multiple_of': 14,"),
         "near=518x518 multiple=14 bicubic antialias " HALF_TEXT},
        {HF("DPT", "'size': 500, 'ensure_multiple_of': 32,"),
         "512x512 bicubic antialias " HALF_TEXT},
        {HF("EfficientNet", "'rescale_offset': true, 'include_top': false, 'do_normalize': false,"),
         "346x346 bicubic antialias mean=1"},
    };
    gpp_test_config_cases(NULL, cases, G_N_ELEMENTS(cases));
}

static void test_huggingface_refusals(void)
{
    static const GppConfigCase cases[] = {
        {HF("Donut", ""), "!image_processor_type=\"DonutImageProcessor\""},
        {HF("ViT", "'auto_map': {'AutoImageProcessor': 'own.Code'},"), "!auto_map"},
        {HF("ViT", "'do_thumbnail': true,"), "!do_thumbnail=true: this step"},
        {HF("ViT", "'size_divisor': 32,"), "!size_divisor=32"},
        {HF("ViT", "'data_format': 'channels_last',"), "!data_format"},
        {HF("Llava", "'do_pad': true,"), "!do_pad"},
        {HF("DPT", "'do_pad': true, 'size_divisor': 14, 'keep_aspect_ratio': true,"), "!do_pad"},
        {HF("DPT", "'size': {'shortest_edge': 8},"), "!size="},
        {HF("RTDetr", "'size': 640,"), "!size=640"},
        {HF("ConvNext", "'size': [8, 8],"), "!size="},
        {HF("RfDetr", "'resample': 3,"), "!resample=3"},
        {HF("DINOv3ViT", "'resample': 3,"), "!resample=3"},
        {HF("LayoutLMv2", "'do_rescale': true,"), "!do_rescale"},
        {HF("Gemma3", "'do_pan_and_scan': true,"), "!do_pan_and_scan"},
        {HF("GotOcr2", "'crop_to_patches': true, 'max_patches': 12,"), "!crop_to_patches"},
        {HF("MaskFormer", "'size_divisibility': 64,"), "!size_divisibility"},
        {HF("Vivit", "'size': 200,"), "!crop_size"},
        {HF("CLIP", "'do_pad': true, 'pad_size': 256,"), "!pad_size"},
        {HF("CLIP", "'crop_size': {'shortest_edge': 8},"), "!crop_size"},
        {HF("ViT", "'do_center_crop': true,"), "!no crop_size"},
        {HF("ViT", "'do_pad': true, 'pad_size': 100,"), "!pad_size"},
        {HF("Detr", "'pad_size': 1000,"), "!pad_size"},
        {HF("ViT", "'resample': 4,"), "!resample=4"},
        {HF("ViT", "'resample': 'bicubic',"), "!resample=\"bicubic\": expected a number"},
        {HF("ViT", "'do_normalize': 'false',"), "!do_normalize=\"false\": expected true or false"},
        {HF("ViT", "'size': 0,"), "!size=0"},
        {HF("ViT", "'size': 22.5,"), "!size=22.5"},
        {HF("ViT", "'size': 1e300,"), "!size=1e+300"},
        {HF("ViT", "'size': {'height': 16385, 'width': 1},"), "!height=16385 in size"},
        {HF("ViT", "'size': {'height': 8},"), "!size="},
        {HF("ViT", "'size': {'longest_edge': 8},"), "!longest_edge"},
        {HF("ViT", "'size': {'height': 8, 'width': 8, 'min_pixels': 4},"), "!size="},
        {HF("ViT", "'image_mean': [0.5, 0.5],"), "!image_mean"},
        {HF("ViT", "'image_mean': [],"), "!image_mean"},
        {HF("ViT", "'image_std': [1, 0, 1],"), "!image_std"},
        {HF("ViT", "'rescale_factor': 0,"), "!rescale_factor"},
        {"{'size': 256, 'do_center_crop': true, 'crop_size': 224}",
         "!image_processor_type: it is missing"},
        {"{'model_type': 'vit', 'image_size': 224}", "!preprocessor_config.json"},
    };
    gpp_test_config_cases("clip", cases, G_N_ELEMENTS(cases));
}

static void test_timm(void)
{
    static const GppConfigCase cases[] = {
        {TIMM("'crop_pct': 0.95, 'test_input_size': [3, 288, 288]"),
         "224x224 crop box=235x235 down center-even bicubic antialias " IMAGENET_TEXT},
        {"{'input_size': [3, 128, 256], 'interpolation': 'bilinear'}",
         "256x128 crop box=292x146 center-even antialias " IMAGENET_TEXT},
        {TIMM("'crop_mode': 'squash', 'crop_pct': 1.15"),
         "224x224 box=194x194 center-even bicubic antialias " IMAGENET_TEXT},
        {TIMM("'crop_mode': 'border', 'crop_pct': 1"),
         "224x224 letterbox box=224x224 center-even bicubic antialias "
         "pad=124,116,104 " IMAGENET_TEXT},
        {"{'data_config': {'input_size': [1, 28, 28], 'mean': [0.5], 'std': [0.5]}}",
         "28x28 crop box=32x32 down center-even bicubic antialias gray " HALF_TEXT},
        {"{'model_args': {'img_size': 448}, 'pretrained_cfg': {'fixed_input_size': true}}",
         "448x448 crop box=512x512 down center-even bicubic antialias " IMAGENET_TEXT},
        {TIMM("'interpolation': 'random'"), "!interpolation=\"random\" in pretrained_cfg"},
        {TIMM("'crop_mode': 'rrc'"), "!crop_mode"},
        {TIMM("'crop_pct': 95"), "!crop_pct=95"},
        {TIMM("'crop_border_pixels': 4"), "!crop_border_pixels"},
        {TIMM("'input_size': [13, 64, 64]"), "!13 channels"},
        {TIMM("'input_size': [3, 64]"), "!input_size"},
        {"{'pretrained_cfg': 'a1_in1k'}", "!pretrained_cfg"},
    };
    gpp_test_config_cases(NULL, cases, G_N_ELEMENTS(cases));
    gpp_test_config_cases("yolox", cases, G_N_ELEMENTS(cases));
}

static void test_no_key_is_lost(void)
{
    static const GppConfigCase cases[] = {
        {HF("ViT", "'Size': 8, 'do-normalize': false, 'rescaleFactor': 2,"),
         "8x8 antialias scale=2"},
        {HF("ViT", "'size': 8, 'size': 8, 'note': 1, 'note': 2,"), "8x8 antialias " HALF_TEXT},
        {HF("ViT", "'size': 8, 'size': 9,"), "!size=8: it is given again, as 9"},
        {HF("ViT", "'image_mean': null, 'image-mean': [0, 0, 0],"), "!given again"},
        {HF("ViT", "'size': {'height': 8, 'width': 8}, 'size': {'height': 9, 'width': 8},"),
         "!given again"},
        {HF("ViT", "'Do-Thumbnail': true,"), "!Do-Thumbnail=true"},
        {HF("ViT", "'Size-Divisor': 32,"), "!Size-Divisor=32"},
        {"{'image_mean': 0, 'image_processor': " HF("ViT", "") "}",
         "!it belongs in image_processor"},
        {"{'mean': 0.5, 'pretrained_cfg': {'mean': 0.4}}", "!it belongs in pretrained_cfg"},
        {TIMM("'crop_pct': 1, 'crop_pct': 0.9"), "!given again"},
    };
    gpp_test_config_cases(NULL, cases, G_N_ELEMENTS(cases));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/config/huggingface/class-defaults", test_class_defaults);
    g_test_add_func("/config/huggingface/keys", test_huggingface_keys);
    g_test_add_func("/config/huggingface/refusals", test_huggingface_refusals);
    g_test_add_func("/config/json/no-key-is-lost", test_no_key_is_lost);
    g_test_add_func("/config/timm", test_timm);
    return g_test_run();
}
