/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the host and the shaders agree on; both C and GLSL. A task is made of rows of 16
 * bytes, so that C's layout is also std140's. */
#ifndef VULKAN
#pragma once

#include <stdint.h>

typedef uint32_t uint;
typedef struct GppVulkanComponent GppVulkanComponent;
typedef struct GppVulkanAxis GppVulkanAxis;
typedef struct GppVulkanScratch GppVulkanScratch;
typedef struct GppVulkanWarpAxis GppVulkanWarpAxis;
typedef struct GppVulkanWarp GppVulkanWarp;
typedef struct GppVulkanTask GppVulkanTask;
typedef struct GppVulkanEncoding GppVulkanEncoding;
#endif

/* The most invocations that every device allows in a workgroup. Only one-pass.comp may have more.
 */
#define GPP_VULKAN_GROUP_SIZE 128
/* A workgroup writes up to this many row groups, one after the other. */
#define GPP_VULKAN_MAX_ROW_GROUPS 4
/* The neighbouring pixels that an invocation makes at half size. */
#define GPP_VULKAN_PIXEL_RUN 4
/* The pixels that a workgroup of a composed output draws, at most. */
#define GPP_VULKAN_COMPOSED_PIXELS 1024
/* Tables hold weights in groups of this many, filled up with zeros. */
#define GPP_VULKAN_TAP_GROUP 4

#define GPP_VULKAN_BINDING_TASKS 0
#define GPP_VULKAN_BINDING_TABLES 1
#define GPP_VULKAN_BINDING_SCRATCH 2
#define GPP_VULKAN_BINDING_TARGETS 3
#define GPP_VULKAN_BINDING_SOURCES 4

#define GPP_VULKAN_LOADER_BYTES 0  /* each component by itself */
#define GPP_VULKAN_LOADER_PAIRS 1  /* components 1 and 2 are neighbouring bytes */
#define GPP_VULKAN_LOADER_PACKED 2 /* all three are */
#define GPP_VULKAN_LOADER_WORDS 3  /* 16-bit words, or the texels of an image */

/* From GppColorFamily, GppType and GppTransfer. */
#define GPP_VULKAN_FAMILY_GRAY 2
#define GPP_VULKAN_TYPE_FLOAT32 0
#define GPP_VULKAN_TYPE_INT8 3
#define GPP_VULKAN_TYPE_BFLOAT16 4
#define GPP_VULKAN_TRANSFER_HLG 2

/* GPP_WARP_LOWEST and GPP_WARP_HIGHEST, in pixels. */
#define GPP_VULKAN_WARP_LOWEST (-8000)
#define GPP_VULKAN_WARP_HIGHEST 24400

/* Where the parts of a GppToneMap begin, in pairs of words. */
#define GPP_VULKAN_TONES_GAMUT 1
#define GPP_VULKAN_TONES_LUMINANCE 4
#define GPP_VULKAN_TONES_TO_LIGHT 6
#define GPP_VULKAN_TONES_GAIN 517
#define GPP_VULKAN_TONES_TO_SRGB 709

/* In a buffer, sample (x, y) begins at byte start + x * step + y * stride of the component's
 * window. In an image, it is `channel` of texel (start + x * step, stride + y). */
struct GppVulkanComponent {
    int channel, start, step, stride;
};

/* A GppRamp from a pixel of the task to a sample or, with a table, to an entry of that. */
struct GppVulkanAxis {
    uint start_fraction;
    int start;
    uint step_fraction;
    int step;
    int last;
    int table, taps, bits;
};

/* Filtered rows, a word to a column: of component 0, or of components 1 and 2 together. Rows are
 * numbered as in the source or, when sparse, by the taps of the vertical table. */
struct GppVulkanScratch {
    int origin; /* the word where row 0 would begin */
    int first_row, n_rows;
    int sparse;
};

/* A GppWarpAxis. Names that end in a digit are for that group of components. */
struct GppVulkanWarpAxis {
    uint origin_fraction;
    int origin;
    uint across_fraction;
    int across;
    uint down_fraction;
    int down;
    int run_step;
    int first_pixel; /* the pixel of the warp's picture at which the task begins */
    int low, high, bias_0, bias_1;
    int last_0, last_1, subsampling, unused;
};

struct GppVulkanWarp {
    GppVulkanWarpAxis x, y;
    int mesh, mesh_columns; /* where it begins in the tables; no columns: the warp is affine */
    int run_bits, samples;
    int is_covered, pad_color_0, pad_color_1, pad_color_2;
};

/* What the workgroups with one z index do: a rectangle of one slot, usually all of it, or the
 * source rows that the horizontal pass filters for such a rectangle. */
struct GppVulkanTask {
    GppVulkanComponent component[3];
/* Of the components' windows, where they are not bound. */
#ifdef VULKAN
    uvec2 address_0, address_1, address_2, unused;
#else
    uint64_t address[4];
#endif
#if !defined(VULKAN)
    union {
        struct {
            GppVulkanAxis x[2], y[2];
            GppVulkanScratch scratch[2];
        };
        GppVulkanWarp warp;
    };
#elif defined(WARP)
    GppVulkanWarp warp;
#else
    GppVulkanAxis x[2], y[2];
    GppVulkanScratch scratch[2];
#endif
    int width, height, first_column, n_columns;
    int left, top, right, bottom; /* of the picture; the rest is padding */
    int target_0, target_1, target_2, family;
    int luma, first_from_2, middle_from_1, middle_from_2;
    int last_from_1, offset_0, offset_1, offset_2;
    uint word_shift, word_mask, word_gain, big_endian;
    int reversed; /* neighbouring components lie in the opposite of the slot's order */
    int weight_mask, lowest, highest;
    uint window_low_and_span, window_mask_and_factor; /* the first of each in the low half */
    int has_matrix;
    int tone_map; /* where it begins in the tables, in pairs of words */
};

/* The push constants, which take all 128 bytes that every device has. */
#ifdef VULKAN
#define GPP_VULKAN_THREE(scalar, vector, name) vector name
#else
#define GPP_VULKAN_THREE(scalar, vector, name) scalar name[3]
#endif
struct GppVulkanEncoding {
    GPP_VULKAN_THREE(float, vec3, bias);
    int type;
    GPP_VULKAN_THREE(float, vec3, gain);
    int channels;
    GPP_VULKAN_THREE(int, ivec3, multiplier);
    int pixel_elements;
    GPP_VULKAN_THREE(int, ivec3, offset);
    int row_stride;
    GPP_VULKAN_THREE(int, ivec3, shift);
    int rows; /* that a workgroup draws */
    GPP_VULKAN_THREE(uint, uvec3, padding);

    /* For composed outputs. */
    int n_copies;
    GPP_VULKAN_THREE(int, ivec3, pad_color);
    int patch_stride;
    /* A GppYuvMatrix: red, green and blue in the low halves, and luma_loss, cb_gain and cr_gain in
     * the high ones. */
    GPP_VULKAN_THREE(int, ivec3, to_yuv);
    int outer_stride; /* between rows of chroma, or of blocks of patches */
};
