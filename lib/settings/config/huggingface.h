/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The image and video processor classes of transformers that can be reproduced.
 * huggingface-classes.c has what tells them apart, huggingface-geometry.c turns a file's resize,
 * crop and padding into one fit, and huggingface.c reads the rest. */
#pragma once

#include "lib/settings/config/model-input.h"
#include "lib/settings/text/section.h"

typedef enum GppHfStep {
    GPP_HF_CROP = 1 << 0,
    GPP_HF_NORMALIZE = 1 << 1,
    GPP_HF_PAD = 1 << 2,
    GPP_HF_FLIP_CHANNELS = 1 << 3,
} GppHfStep;

/* Which keys decide the resized picture's size. */
typedef enum GppHfResize {
    GPP_HF_SIZE,       /* `size` alone */
    GPP_HF_CLIP,       /* and use_square_size */
    GPP_HF_DETR,       /* and max_size */
    GPP_HF_CONVNEXT,   /* and crop_pct, which crops too */
    GPP_HF_POOLFORMER, /* and crop_pct */
    GPP_HF_LEVIT,      /* `size`, enlarged by 256/224 */
    GPP_HF_VJEPA2,     /* crop_size, enlarged by 256/224 */
    GPP_HF_DPT,        /* `size`, keep_aspect_ratio and ensure_multiple_of */
    GPP_HF_IDEFICS,    /* `size` or image_size */
    GPP_HF_IDEFICS2,   /* `size`, whose edges bound each side by itself */
    GPP_HF_VILT,       /* a shortest edge, from which the longest follows */
    GPP_HF_LONG_EDGE,  /* a longest edge, and min_size */
    GPP_HF_ARIA,       /* max_image_size and min_image_size */
    GPP_HF_PIXTRAL,    /* a longest edge and patch_size */
    GPP_HF_SOURCE,     /* size_divisor alone */
    GPP_HF_BUDGET,     /* a number of pixels at the least and most */
    GPP_HF_PP_SHORT,   /* resize_short */
    GPP_HF_PP_LIMIT,   /* limit_side_len and limit_type */
    GPP_HF_PP_LINE,    /* a line of text, as high as `size` and up to max_image_width wide */
} GppHfResize;

/* What do_pad does. */
typedef enum GppHfPadding {
    GPP_HF_PAD_TO_SIZE,      /* to pad_size, with 0 after normalisation, at the right and below */
    GPP_HF_PAD_TO_BATCH,     /* to the batch's largest picture, which for one is nothing */
    GPP_HF_PAD_TO_MULTIPLE,  /* to size_divisor, with 0 after normalisation, all round */
    GPP_HF_PAD_BLACK,        /* to the size, at the right and below */
    GPP_HF_PAD_BLACK_AROUND, /* to the size, keeping the picture's aspect */
    GPP_HF_PAD_MEAN_AROUND,  /* to the size, with the mean as a whole level */
} GppHfPadding;

typedef enum GppHfTrait {
    GPP_HF_VIDEO = 1 << 0,           /* it is a VideoProcessor */
    GPP_HF_INTEGER_IS_EDGE = 1 << 1, /* an integer `size` is the shorter side, not a square */
    GPP_HF_NO_ANTIALIAS = 1 << 2,
    GPP_HF_OWN_FILTER = 1 << 3,       /* it ignores `resample` */
    GPP_HF_UNCLAMPED = 1 << 4,        /* it resizes floats, so overshoot is not clamped */
    GPP_HF_NO_RESIZE = 1 << 5,        /* by default */
    GPP_HF_NO_RESCALE = 1 << 6,       /* by default */
    GPP_HF_FLIPS_LAST = 1 << 7,       /* its mean and std are in RGB order even for BGR */
    GPP_HF_ALWAYS_PADS = 1 << 8,      /* it has no do_pad */
    GPP_HF_NO_BORDER = 1 << 9,        /* its crop centres a smaller picture otherwise than we do */
    GPP_HF_NEEDS_BOX = 1 << 10,       /* it refuses a shortest_edge alone */
    GPP_HF_DIVIDES_TWICE = 1 << 11,   /* by image_std, with include_top */
    GPP_HF_PIXEL_KEYS = 1 << 12,      /* min_pixels and max_pixels beside `size` count */
    GPP_HF_ONLY_PIXEL_KEYS = 1 << 13, /* and `size` does not */
    GPP_HF_BUDGET_SPANS_TIME = 1 << 14, /* it counts the pixels of all frames */
    GPP_HF_PLAIN_PATCH_ROWS = 1 << 15,  /* its patches run row by row, whatever merge_size is */
    GPP_HF_FIXED_CLIP = 1 << 16,        /* the model's config.json says how many frames it takes */
    GPP_HF_NO_LONGEST_EDGE = 1 << 17,   /* it ignores one beside a shortest_edge */
    GPP_HF_NEVER_RESCALES = 1 << 18,    /* it has no do_rescale */
} GppHfTrait;

/* One of the forms of `size`. The other fields are 0. */
typedef struct GppHfSize {
    int32_t width, height;
    int32_t shortest_edge, longest_edge;
    int32_t max_width, max_height;
} GppHfSize;

typedef struct GppHfClass {
    const char *names;       /* without "ImageProcessor" or "VideoProcessor", split by spaces */
    const char *model_types; /* that use it, split by spaces */
    GppHfSize size;
    const GppStatistics *statistics;
    GppMethod method;
    unsigned steps;          /* GppHfStep: on by default */
    unsigned optional_steps; /* those that a file may turn on */
    unsigned traits;         /* GppHfTrait */
    GppHfResize resize;
    GppHfPadding padding;
    int32_t crop_side, pad_side;
    /* Where a class's arithmetic is its own: the kind, roundings and defaults of its rule. A
     * multiple is the default of size_divisor. */
    GppSizeRule rule;
    GppPatches patches;     /* all 0 for a class that gives a picture */
    double rescale_factor;  /* 0 is 1/255 */
    const char *offset_key; /* that subtracts 1 after rescaling; */
    bool offset;            /* and its default */
} GppHfClass;

/* Takes any of a class's names, such as ViTImageProcessorFast or ViTFeatureExtractor. */
const GppHfClass *gpp_hf_class_named(const char *name);
const GppHfClass *gpp_hf_class_of_model(const char *model_type);

/* `steps` are the GppHfStep that the file and the class turn on. */
void gpp_read_hf_geometry(const GppSection *keys, const GppHfClass *class, unsigned steps,
                          GppModelInput *input);
