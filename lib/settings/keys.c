/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "lib/settings/keys.h"

#include <gst/video/video.h>

#include "kernels/shape.h"

#define BOOLEAN(blurb) GPP_KEY_TYPE_BOOLEAN, blurb
#define BOOLEAN_TRUE(blurb) GPP_KEY_TYPE_BOOLEAN, blurb, true
#define INT(initial, low, high, blurb) GPP_KEY_TYPE_INT, blurb, initial, NULL, low, high
#define SIZE(high, blurb) GPP_KEY_TYPE_SIZE, blurb, 0, NULL, 0, high
#define REAL(high, blurb) GPP_KEY_TYPE_REAL, blurb, 0, NULL, 0, high
#define ENUM(which, initial, blurb) GPP_KEY_TYPE_ENUM, blurb, initial, .enumeration = which
#define TEXT(initial, blurb) GPP_KEY_TYPE_TEXT, blurb, 0, initial

enum {
    MAX_THREADS = 1024
};

/* clang-format off */
const GppKeyInfo gpp_keys[GPP_N_KEYS] = {
    [GPP_KEY_BACKEND] = {"backend", GPP_GROUP_EXECUTION, ENUM(GPP_ENUM_BACKEND, GPP_AUTO,
        "Where the work runs. A named back end runs or fails; it never falls back")},
    [GPP_KEY_DEVICE] = {"device", GPP_GROUP_EXECUTION, INT(-1, -1, G_MAXINT,
        "GPU index in the named back end, or in CUDA with backend=auto; -1 follows the input's "
        "memory or the pipeline's context, else takes the best GPU")},
    [GPP_KEY_N_THREADS] = {"n-threads", GPP_GROUP_EXECUTION, INT(0, 0, MAX_THREADS,
        "CPU threads; 0 chooses by cores and amount of work")},
    [GPP_KEY_POST_MESSAGES] = {"post-messages", GPP_GROUP_EXECUTION, BOOLEAN(
        "Post a gpupreproc-geometry message for every slot in use")},
    [GPP_KEY_KEEP_FRAMES] = {"keep-frames", GPP_GROUP_EXECUTION, BOOLEAN(
        "Make each tensor hold the frames of its slots, for the application")},
    [GPP_KEY_CACHE_SURFACES] = {"cache-surfaces", GPP_GROUP_EXECUTION, BOOLEAN(
        "Keep a Jetson's NVMM surfaces registered with CUDA between frames; check with the "
        "self-test first")},

    [GPP_KEY_CROP] = {"crop", GPP_GROUP_SOURCE, TEXT(NULL,
        "x,y,w,h in the visible stored frame, clipped to it; unset takes the whole frame")},
    [GPP_KEY_VIDEO_DIRECTION] = {"video-direction", GPP_GROUP_SOURCE,
        ENUM(GPP_ENUM_DIRECTION, GST_VIDEO_ORIENTATION_AUTO,
        "How to turn the picture; auto obeys the image-orientation tag and resets it downstream")},
    [GPP_KEY_COLOR_MATRIX] = {"color-matrix", GPP_GROUP_SOURCE, ENUM(GPP_ENUM_COLOR_MATRIX, GPP_AUTO,
        "Colour matrix of YUV input")},
    [GPP_KEY_COLOR_RANGE] = {"color-range", GPP_GROUP_SOURCE, ENUM(GPP_ENUM_COLOR_RANGE, GPP_AUTO,
        "Range of YUV or grey input; RGB is always full")},
    [GPP_KEY_TONE_MAP] = {"tone-map", GPP_GROUP_SOURCE, BOOLEAN_TRUE(
        "Bring HDR (PQ, HLG) and wide-gamut (BT.2020, P3) video to sRGB")},
    [GPP_KEY_WINDOW] = {"window", GPP_GROUP_SOURCE, TEXT(NULL,
        "low,high: the codes of grey input that become 0 and 255; unset takes the whole range")},
    [GPP_KEY_CALIBRATION] = {"calibration", GPP_GROUP_SOURCE, TEXT(NULL,
        "Path of the camera's ROS or OpenCV calibration, by which the picture is undistorted")},
    [GPP_KEY_INTERVAL] = {"interval", GPP_GROUP_SOURCE, INT(1, 1, G_MAXINT,
        "Take only every n-th frame, starting with the first")},

    [GPP_KEY_WIDTH] = {"width", GPP_GROUP_GEOMETRY, SIZE(GPP_MAX_SIDE,
        "Output width; 0 leaves it to downstream, config, recipe or the source")},
    [GPP_KEY_HEIGHT] = {"height", GPP_GROUP_GEOMETRY, SIZE(GPP_MAX_SIDE,
        "Output height; 0 leaves it to downstream, config, recipe or the source")},
    [GPP_KEY_FIT] = {"fit", GPP_GROUP_GEOMETRY, ENUM(GPP_ENUM_FIT, GPP_FIT_STRETCH,
        "How the picture is scaled to the fit box")},
    [GPP_KEY_FIT_WIDTH] = {"fit-width", GPP_GROUP_GEOMETRY, SIZE(GPP_MAX_SIDE,
        "Width of the box that fit aims at; 0 is the output's")},
    [GPP_KEY_FIT_HEIGHT] = {"fit-height", GPP_GROUP_GEOMETRY, SIZE(GPP_MAX_SIDE,
        "Height of the box that fit aims at; 0 is the output's")},
    [GPP_KEY_SIZE_ROUNDING] = {"size-rounding", GPP_GROUP_GEOMETRY,
        ENUM(GPP_ENUM_ROUNDING, GPP_ROUNDING_HALF_EVEN, "How the scaled size is rounded")},
    [GPP_KEY_SIZE_MULTIPLE] = {"size-multiple", GPP_GROUP_GEOMETRY, SIZE(GPP_MAX_SIDE,
        "A size that follows the source is a multiple of this, and a letterbox shrinks to one")},
    [GPP_KEY_MIN_PIXELS] = {"min-pixels", GPP_GROUP_GEOMETRY, SIZE(G_MAXINT,
        "A size that follows the source grows to at least this area; 0 sets no bound")},
    [GPP_KEY_MAX_PIXELS] = {"max-pixels", GPP_GROUP_GEOMETRY, SIZE(G_MAXINT,
        "A size that follows the source shrinks to at most this area; 0 sets no bound")},
    [GPP_KEY_ANCHOR] = {"anchor", GPP_GROUP_GEOMETRY, ENUM(GPP_ENUM_ANCHOR, GPP_ANCHOR_CENTER,
        "Where the scaled picture lies in the output")},
    [GPP_KEY_METHOD] = {"method", GPP_GROUP_GEOMETRY, ENUM(GPP_ENUM_METHOD, GPP_METHOD_BILINEAR,
        "Resampling filter")},
    [GPP_KEY_ANTIALIAS] = {"antialias", GPP_GROUP_GEOMETRY, BOOLEAN(
        "Bilinear and bicubic as in Pillow and torchvision (true) or as in OpenCV (false)")},
    [GPP_KEY_BLUR] = {"blur", GPP_GROUP_GEOMETRY, REAL(GPP_MAX_BLUR,
        "Sigma of a Gaussian blur, in output pixels; 0 is none")},
    [GPP_KEY_PAD_COLOR] = {"pad-color", GPP_GROUP_GEOMETRY, TEXT("0,0,0",
        "R,G,B in 0..255, normalised like a pixel; or mean, which gives exactly 0")},

    [GPP_KEY_SCALE] = {"scale", GPP_GROUP_VALUES, TEXT("1/255",
        "out = (pixel * scale - mean) / std; one number, or one per channel")},
    [GPP_KEY_MEAN] = {"mean", GPP_GROUP_VALUES, TEXT("0",
        "Subtracted after scale; one number, or one per channel in the tensor's order")},
    [GPP_KEY_STD] = {"std", GPP_GROUP_VALUES, TEXT("1",
        "Divides after mean; one number, or one per channel in the tensor's order")},
    [GPP_KEY_CHANNEL_ORDER] = {"channel-order", GPP_GROUP_VALUES, ENUM(GPP_ENUM_CHANNEL_ORDER, 0,
        "Channels of the tensor")},
    [GPP_KEY_LAYOUT] = {"layout", GPP_GROUP_VALUES, ENUM(GPP_ENUM_LAYOUT, 0,
        "Order of the tensor's axes")},
    [GPP_KEY_PATCH_SIZE] = {"patch-size", GPP_GROUP_VALUES, INT(14, 1, GPP_MAX_PATCH_BLOCK,
        "Pixels on a side of a patch, for layout=patches, which it implies")},
    [GPP_KEY_PATCH_MERGE] = {"patch-merge", GPP_GROUP_VALUES, INT(2, 1, GPP_MAX_PATCH_BLOCK,
        "Patches on a side of a block whose rows follow each other, for layout=patches, which it "
        "implies")},
    [GPP_KEY_PATCH_FRAMES] = {"patch-frames", GPP_GROUP_VALUES, INT(2, 1, GPP_MAX_SLOTS,
        "Frames in a patch, for layout=patches, which it implies; a last frame is repeated to "
        "fill it")},
    [GPP_KEY_DTYPE] = {"dtype", GPP_GROUP_VALUES, ENUM(GPP_ENUM_DTYPE, 0,
        "Type of the tensor's elements")},
    [GPP_KEY_QUANT_SCALE] = {"quant-scale", GPP_GROUP_VALUES, TEXT(NULL,
        "Integer types hold floor(out / quant-scale + zero-point + 0.5). Unset it is scale, which "
        "gives pixels; with mean or std it must be set")},
    [GPP_KEY_ZERO_POINT] = {"zero-point", GPP_GROUP_VALUES, INT(0, G_MININT, G_MAXINT,
        "The integer that stands for 0; unset it is 0, or -128 for int8")},

    [GPP_KEY_REGIONS] = {"regions", GPP_GROUP_REGIONS, ENUM(GPP_ENUM_REGIONS, GPP_REGIONS_FRAME,
        "What gets a slot of the batch; unset, it follows from the other properties or the config")},
    [GPP_KEY_REGION_LIST] = {"region-list", GPP_GROUP_REGIONS, TEXT(NULL,
        "Regions between semicolons, for regions=list, which it implies: x,y,w,h or "
        "rotated:cx,cy,w,h,degrees or quad: and four points or, with align, points: and landmarks")},
    [GPP_KEY_REGION_LABEL] = {"region-label", GPP_GROUP_REGIONS, TEXT(NULL,
        "The types to take, comma-separated, for regions=meta, which it implies; unset takes all")},
    [GPP_KEY_REGION_MARGIN] = {"region-margin", GPP_GROUP_REGIONS, REAL(16,
        "A region grows on each side by this fraction of its width and height")},
    [GPP_KEY_REGION_ASPECT] = {"region-aspect", GPP_GROUP_REGIONS, ENUM(GPP_ENUM_REGION_ASPECT, 0,
        "The aspect to which one side of a region grows, after the margin")},
    [GPP_KEY_REGION_EDGE] = {"region-edge", GPP_GROUP_REGIONS, ENUM(GPP_ENUM_REGION_EDGE, 0,
        "What becomes of the part of a region that lies outside the frame")},
    [GPP_KEY_ALIGN] = {"align", GPP_GROUP_REGIONS, TEXT("none",
        "Where each region's landmarks go: none, arcface, or x,y of each in output pixels. It "
        "implies regions=meta, unless there is a list")},
    [GPP_KEY_TILE_COLUMNS] = {"tile-columns", GPP_GROUP_REGIONS, INT(2, 1, GPP_MAX_SIDE,
        "Tiles across, for regions=tiles, which it implies")},
    [GPP_KEY_TILE_ROWS] = {"tile-rows", GPP_GROUP_REGIONS, INT(2, 1, GPP_MAX_SIDE,
        "Tiles down, for regions=tiles, which it implies")},
    [GPP_KEY_TILE_OVERLAP] = {"tile-overlap", GPP_GROUP_REGIONS, INT(0, 0, GPP_MAX_SIDE,
        "Pixels that neighbours share at least, for regions=tiles, which it implies")},
    [GPP_KEY_BATCH_SIZE] = {"batch-size", GPP_GROUP_BATCH, SIZE(GPP_MAX_SLOTS,
        "Slots in a tensor; 0 takes it from downstream, else the number of regions or pads, "
        "else 8")},

    [GPP_KEY_BATCH_FRAMES] = {"batch-frames", GPP_GROUP_TIME, BOOLEAN(
        "Fill the slots from consecutive frames before a tensor goes out")},
    [GPP_KEY_CLIP_LENGTH] = {"clip-length", GPP_GROUP_TIME, SIZE(GPP_MAX_SLOTS,
        "Frames in a clip, which is one tensor with a time axis; 0 makes no clips")},
    [GPP_KEY_CLIP_STEP] = {"clip-step", GPP_GROUP_TIME, SIZE(G_MAXINT,
        "Frames from one clip's start to the next; 0 is clip-length")},

    [GPP_KEY_RECIPE] = {"recipe", GPP_GROUP_RECIPE, TEXT(NULL,
        "A framework's preprocessing: torchvision, dinov2, clip, siglip, vit, ultralytics, "
        "ultralytics-classify, ultralytics-stretch, yolox, rt-detr, sam, caffe, paddleocr or "
        "arcface")},
    [GPP_KEY_CONFIG] = {"config", GPP_GROUP_RECIPE, TEXT(NULL,
        "Path of a Hugging Face preprocessor_config.json, timm config.json, DeepStream nvinfer or "
        "nvdspreprocess file, or GStreamer .modelinfo")},

    [GPP_KEY_TARGET_IDS] = {"target-ids", GPP_GROUP_DEEPSTREAM, TEXT(NULL,
        "The gie-unique-id of each nvinfer that takes the tensor; unset: the config's")},
    [GPP_KEY_TENSOR_NAME] = {"tensor-name", GPP_GROUP_DEEPSTREAM, TEXT(NULL,
        "Name of the model's input; unset: the config's")},
};
/* clang-format on */

GParamSpec *gpp_key_new_param_spec(const GppKeyInfo *key)
{
    const GParamFlags flags =
        G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_PLAYING;
    switch (key->type) {
    case GPP_KEY_TYPE_BOOLEAN:
        return g_param_spec_boolean(key->name, NULL, key->blurb, key->default_number, flags);
    case GPP_KEY_TYPE_ENUM:
        return g_param_spec_enum(key->name, NULL, key->blurb, gpp_enum_type(key->enumeration),
                                 key->default_number, flags);
    case GPP_KEY_TYPE_TEXT:
        return g_param_spec_string(key->name, NULL, key->blurb, key->default_text, flags);
    case GPP_KEY_TYPE_REAL:
        return g_param_spec_double(key->name, NULL, key->blurb, -G_MAXDOUBLE, G_MAXDOUBLE, 0,
                                   flags);
    default:
        return g_param_spec_int(key->name, NULL, key->blurb, G_MININT, G_MAXINT,
                                key->default_number, flags);
    }
}

void gpp_keys_install(GObjectClass *klass, GppGroup groups)
{
    for (int key = 1; key < GPP_N_KEYS; key++)
        if (gpp_keys[key].group & groups)
            g_object_class_install_property(klass, key, gpp_key_new_param_spec(&gpp_keys[key]));
}

void gpp_key_values_init(GppKeyValues *values)
{
    *values = (GppKeyValues){0};
    for (int key = 1; key < GPP_N_KEYS; key++)
        values->number[key] = gpp_keys[key].default_number;
}

void gpp_key_values_clear(GppKeyValues *values)
{
    for (int key = 1; key < GPP_N_KEYS; key++)
        g_clear_pointer(&values->text[key], g_free);
}

void gpp_key_values_copy(GppKeyValues *to, const GppKeyValues *from)
{
    *to = *from;
    for (int key = 1; key < GPP_N_KEYS; key++)
        to->text[key] = g_strdup(from->text[key]);
}

void gpp_key_values_set(GppKeyValues *values, GppKey key, const GValue *value)
{
    const GppKeyType type = gpp_keys[key].type;
    if (type == GPP_KEY_TYPE_TEXT) {
        const char *text = g_value_get_string(value);
        values->given[key] = text && *text;
        g_free(values->text[key]);
        values->text[key] = values->given[key] ? g_strdup(text) : NULL;
        return;
    }
    if (type == GPP_KEY_TYPE_REAL) {
        values->real[key] = g_value_get_double(value);
        values->given[key] = values->real[key] != 0;
        return;
    }
    values->number[key] = type == GPP_KEY_TYPE_BOOLEAN ? g_value_get_boolean(value)
                          : type == GPP_KEY_TYPE_ENUM  ? g_value_get_enum(value)
                                                       : g_value_get_int(value);
    values->given[key] = type != GPP_KEY_TYPE_SIZE || values->number[key];
}

void gpp_key_values_get(const GppKeyValues *values, GppKey key, GValue *value)
{
    switch (gpp_keys[key].type) {
    case GPP_KEY_TYPE_BOOLEAN:
        g_value_set_boolean(value, values->number[key]);
        break;
    case GPP_KEY_TYPE_ENUM:
        g_value_set_enum(value, values->number[key]);
        break;
    case GPP_KEY_TYPE_TEXT:
        g_value_set_string(value,
                           values->given[key] ? values->text[key] : gpp_keys[key].default_text);
        break;
    case GPP_KEY_TYPE_REAL:
        g_value_set_double(value, values->real[key]);
        break;
    default:
        g_value_set_int(value, values->number[key]);
    }
}
