/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* nvinfer, nvdspreprocess and .modelinfo files. */
#include "tests/check/settings/config-cases.h"

#define NVINFER "[property]\ngie-unique-id=1\n"
#define PREPROCESS "[property]\nnetwork-input-shape=4;3;48;64\n"
#define MODELINFO \
    "[modelinfo]\nversion=1.0\n[scores]\ndir=output\ndims=1,3,9,9\n[Image#0]\ndir=input\n"

static void test_nvinfer(void)
{
    static const GppConfigCase cases[] = {
        {NVINFER "batch-size=16\n[class-attrs-all]\ntopk=9", "nearest scale=1"},
        {NVINFER "net-scale-factor=0.5\noffsets=2;4;6\nmodel-color-format=1\ninfer-dims=3;48;64",
         "64x48 nearest bgr scale=0.5 mean=1,2,3"},
        {"# Licence\n%YAML:1.0\nproperty:\n  net-scale-factor: 0.5\n  offsets: 2;4;6\n  "
         "infer-dims: [3, 48, 64]\n",
         "64x48 nearest scale=0.5 mean=1,2,3"},
        {NVINFER "maintain-aspect-ratio=1\nscaling-filter=3",
         "letterbox down top-left area scale=1"},
        {NVINFER "maintain-aspect-ratio=true\nsymmetric-padding=1\nscaling-filter=1",
         "letterbox down scale=1"},
        {NVINFER "symmetric-padding=1\nscaling-filter=6", "nearest scale=1"},
        {NVINFER "infer-dims=1;48;64\nmodel-color-format=2\noffsets=5",
         "64x48 nearest gray scale=1 mean=5"},
        {NVINFER "infer-dims=3;48;64\nnetwork-input-order=1", "64x48 nearest nhwc scale=1"},
        {NVINFER "infer-dims=48;64;3\nnetwork-input-order=1", "64x48 nearest nhwc scale=1"},
        {NVINFER "uff-input-dims=3;48;64;0", "64x48 nearest scale=1"},
        {NVINFER "uff-input-dims=3;48;64;1", "!uff-input-dims"},
        {NVINFER "infer-dims=48;64;3", "!infer-dims=48;64;3 in property"},
        {NVINFER "infer-dims=3;48;64\nmodel-color-format=2", "!model-color-format=2"},
        {NVINFER "mean-file=mean.ppm", "!mean-file"},
        {NVINFER "input-tensor-from-meta=1", "!input-tensor-from-meta"},
        {NVINFER "scaling-filter=5", "!scaling-filter=5"},
        {NVINFER "scaling-filter=2\nscaling-compute-hw=2", "!scaling-filter=2"},
        {NVINFER "scaling-filter=1.5", "!whole number"},
        {NVINFER "net-scale-factor=0,0039", "!net-scale-factor=0,0039"},
        {NVINFER "net-scale-factor=nan", "!net-scale-factor=nan"},
        {NVINFER "offsets=1;2", "!offsets"},
        {NVINFER "maintain-aspect-ratio=2", "!maintain-aspect-ratio"},
        {"property:\n  offsets: {red: 1}\n", "!offsets"},
        {"[property]\nconfig-width=1920", "!none of the known kinds"},
    };
    gpp_test_config_cases(NULL, cases, G_N_ELEMENTS(cases));
}

static void test_nvdspreprocess(void)
{
    static const GppConfigCase cases[] = {
        {PREPROCESS "processing-width=64\nnetwork-color-format=1\ntensor-data-type=5\n"
                    "custom-lib-path=/lib/libcustom2d_preprocess.so\n[group-0]\nprocess-on-roi=0\n"
                    "[user-configs]\npixel-normalization-factor=0.5\noffsets=2;4;6",
         "64x48 nearest bgr float16 scale=0.5 mean=1,2,3 batch=4"},
        {"[property]\nnetwork-input-order=1\nnetwork-input-shape=1;48;64;3\ntensor-data-type=1",
         "64x48 nearest uint8 nhwc scale=1 quant-scale=1 zero-point=0 batch=1"},
        {"property:\n  processing-width: 64\n  processing-height: 48\n", "64x48 nearest scale=1"},
        {PREPROCESS "processing-height=50", "!processing-height=50"},
        {PREPROCESS "network-input-order=1", "!network-input-shape"},
        {PREPROCESS "network-input-order=2", "!network-input-order=2"},
        {PREPROCESS "tensor-data-type=4", "!tensor-data-type=4"},
        {PREPROCESS "enable=0", "!enable=0"},
        {PREPROCESS "custom-lib-path=libwarp.so", "!custom-lib-path"},
        {PREPROCESS "custom-tensor-preparation-function=Warp",
         "!custom-tensor-preparation-function"},
        {PREPROCESS "[group-1]\nprocess-on-roi=1", "!process-on-roi=1 in group-1"},
        {PREPROCESS "[group-1]\nprocess-on-roi=1\nroi-params-src-0=1;2;3;4;5", "!roi-params-src-0"},
        {PREPROCESS "[group-0]\nsrc-ids=0\n[group-1]\nsrc-ids=0", "!listed twice"},
        {PREPROCESS "tensor-data-type=7\n[user-configs]\nstride=1\npixel-normalization-factor=-1",
         "64x48 nearest float16 scale=-1 batch=4"},
        {PREPROCESS "[user-configs]\npixel-normalisation-factor=2", "!pixel-normalisation-factor"},
        {"[property]\nnetwork-input-shape=2000;3;8;8", "!1024"},
    };
    gpp_test_config_cases(NULL, cases, G_N_ELEMENTS(cases));
}

static void test_no_key_is_lost(void)
{
    static const GppConfigCase cases[] = {
        {NVINFER "net_scale_factor=2", "nearest scale=2"},
        {NVINFER "NetScaleFactor=2", "nearest scale=2"},
        {NVINFER "net\u2011scale\u2013factor=2", "nearest scale=2"},
        {NVINFER "net-scale-factor=2\n[Property]\nmodel-color-format=1", "nearest bgr scale=2"},
        {NVINFER "net-scale-factor=2\nnet-scale-factor=2\ngie-unique-id=2", "nearest scale=2"},
        {NVINFER "net-scale-factor=2\nnet-scale-factor=3",
         "!net-scale-factor=2 in property: it is given again, as 3"},
        {NVINFER "offsets=2\n[property]\nOffsets=3", "!given again"},
        {NVINFER "[class-attrs-all]\noffsets=9",
         "!offsets=9 in class-attrs-all: it is not read here"},
        {NVINFER "pixel-normalization-factor=2", "!a key of nvdspreprocess"},
        {"property:\n  offsets: 1\n  offsets: 2", "!given again"},
        {"property:\n  offsets: 1\nproperty:\n  Net_Scale_Factor: 2", "nearest scale=2 mean=2"},
        {"property:\n  offsets: 1\nnet-scale-factor: 2", "!it belongs in property"},
        {"property:\n  offsets: 1\n  more:\n    net-scale-factor: 2", "!it belongs in property"},
        {"property:\n  offsets: 1\n---\nproperty:\n  net-scale-factor: 2", "!second document"},
        {PREPROCESS "pixel-normalization-factor=2", "!it belongs in user-configs"},
        {"property:\n  processing-width: 8\nuser-configs:\noffsets: 2",
         "!it belongs in user-configs"},
        {PREPROCESS "process-on-roi=1", "!it belongs in group-0"},
        {PREPROCESS "[group-0]\nmaintain-aspect-ratio=1", "!it belongs in property"},
        {PREPROCESS "net-scale-factor=2", "!a key of nvinfer"},
        {PREPROCESS "[User_Configs]\noffsets=2", "64x48 nearest scale=1 mean=2 batch=4"},
        {MODELINFO "dims=48,64\nRanges=0,1\nranges=0,2", "!given again"},
    };
    gpp_test_config_cases(NULL, cases, G_N_ELEMENTS(cases));
}

static void test_modelinfo(void)
{
    static const GppConfigCase cases[] = {
        {MODELINFO "type=float32\ndims=1,3,48,64\nranges=0.0,1.0;0.0,1.0;0.0,1.0", "64x48 batch=1"},
        {MODELINFO "dims=-1,48,64,3\nranges=-1,1\n[sizes]\ndir=input\ndims=1,2",
         "64x48 nhwc scale=0.00784314 mean=1"},
        {MODELINFO "dims=3,-1,-1\nranges=0,255;-10,500;1,256", "scale=1,2,1 mean=0,10,-1 batch=1"},
        {MODELINFO "dims=48,64\nranges=0,1", "64x48 gray batch=1"},
        {MODELINFO "type=int8\nranges=-128,127",
         "int8 scale=1 mean=128 quant-scale=1 zero-point=0"},
        {MODELINFO "type=int8\nranges=-1,1", "int8 scale=0.00784314 mean=1"},
        {MODELINFO "type=int64\nranges=0,1", "!type=int64"},
        {MODELINFO "dims=1,4,48,64", "!dims=1,4,48,64"},
        {MODELINFO "dims=1,3,16,48,64", "!dims"},
        {MODELINFO "dims=1,3,8,8\ndims-order=col-major", "!dims-order"},
        {MODELINFO "ranges=0,1;0,1", "!ranges"},
        {MODELINFO "ranges=1,1", "!ranges"},
        {MODELINFO "ranges=PLACEHOLDER", "!ranges"},
        {MODELINFO "ranges=0,1\n[right]\nranges=0,1", "!image input too"},
        {MODELINFO, "!no tensor has dir=input"},
        {"[modelinfo]\nversion=2.0", "!version=2.0"},
    };
    gpp_test_config_cases(NULL, cases, G_N_ELEMENTS(cases));
}

static void test_over_a_recipe(void)
{
    static const GppConfigCase cases[] = {
        {MODELINFO "dims=-1,3,448,448\nranges=0,1",
         "448x448 crop box=512x512 down center-even antialias"},
        {MODELINFO "dims=-1,3,-1,-1",
         "224x224 crop box=256x256 down center-even antialias " IMAGENET_TEXT},
        {NVINFER, "224x224 nearest scale=1"},
    };
    gpp_test_config_cases("torchvision", cases, G_N_ELEMENTS(cases));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/config/nvinfer", test_nvinfer);
    g_test_add_func("/config/nvdspreprocess", test_nvdspreprocess);
    g_test_add_func("/config/no-key-is-lost", test_no_key_is_lost);
    g_test_add_func("/config/modelinfo", test_modelinfo);
    g_test_add_func("/config/over-a-recipe", test_over_a_recipe);
    return g_test_run();
}
