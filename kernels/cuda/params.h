/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the host tells the kernels. Addresses are the device's; `*_at` is an offset into a block's
 * shared memory. */
#pragma once

#include "kernels/compose.h"
#include "kernels/tone-map.h"
#include "kernels/warp.h"

enum {
    GPP_CUDA_THREADS = 128, /* in a block */
    GPP_CUDA_CHUNK = 16,    /* bytes in one wide load or store */
    GPP_CUDA_ROW_GROUP = 4, /* rows of one column that a thread draws at a time */
    GPP_CUDA_PIXEL_RUN = 4, /* neighbouring pixels that a thread of the halving kernel computes */
    GPP_CUDA_WINDOW_HEAD = 16,
    GPP_CUDA_WINDOW_GROUP = 8, /* neighbouring windows that one matrix product applies */
    GPP_CUDA_PASS_ROWS = 16,   /* a table's first pass takes rows in multiples of this */
    GPP_CUDA_TAP_GROUP = 8, /* windows are padded with zeros to multiples of this, at both ends */
    GPP_CUDA_INLINE_FRAMES = 32, /* in the parameters */
    GPP_CUDA_POOL_FRAMES = 61,   /* the room for a list of regions, counted in frames */
};

typedef enum GppCudaKernel {
    GPP_CUDA_HALVING,
    GPP_CUDA_UNALIGNED_HALVING,
    GPP_CUDA_CACHED_INTERLEAVED,
    GPP_CUDA_CACHED_COMPONENTS,
    GPP_CUDA_TWO_TAP,
    GPP_CUDA_TABLE,
    GPP_CUDA_PLANAR_TABLE, /* for YUV whose luma has a plane of its own */
    GPP_CUDA_PLAIN_WARP,
    GPP_CUDA_WARP,
    GPP_CUDA_COMPOSED_TWO_TAP,
    GPP_CUDA_COMPOSED_TABLE,
    GPP_CUDA_COMPOSED_WARP,
    GPP_CUDA_N_KERNELS,
} GppCudaKernel;

/* How a thread can load the taps of a pixel by itself. All but the last need pitched planes. */
typedef enum GppCudaReader {
    GPP_CUDA_READ_PACKED,      /* 8-bit RGB in one plane, by aligned words */
    GPP_CUDA_READ_SEMI_PLANAR, /* 8-bit luma, and aligned pairs of chroma */
    GPP_CUDA_READ_BYTES,
    GPP_CUDA_READ_WORDS, /* that are aligned */
    GPP_CUDA_READ_ANYTHING,
} GppCudaReader;

typedef enum GppCudaEncoder {
    GPP_CUDA_FLOAT32,
    GPP_CUDA_FLOAT16,
    GPP_CUDA_BFLOAT16,
    GPP_CUDA_QUANTIZED,
    GPP_CUDA_SAMPLES, /* only on the canvas of a composed output */
} GppCudaEncoder;

/* Permutations that make a stored 16-bit word little-endian. */
enum {
    GPP_CUDA_KEEP_BYTE_ORDER = 0x4410,
    GPP_CUDA_SWAP_BYTE_ORDER = 0x4401,
};

typedef struct GppCudaPlane {
    uint64_t origin; /* of row 0 */
    int64_t stride;
    union {
        uint64_t begin;
        uint64_t texture;
    };
    uint64_t end;
    /* Only some rows are there. At `begin`, a uint16_t for each row says where. The stride is
     * then a whole number of chunks. */
    uint8_t has_row_map;
    uint8_t cached; /* pitched, in the GPU's own memory, and without a map */
    /* Both 0, unless the plane is an array: then it has a texture, and no origin or stride. */
    uint8_t texel_bytes, channel_bytes;
} GppCudaPlane;

typedef struct GppCudaFrame {
    GppCudaPlane plane[3];
} GppCudaFrame;

typedef struct GppCudaAxis {
    GppRamp ramp;
    /* For each sample of a table: its start, as an int32_t in the head, and then its weights. They
     * are split into signed bytes, four low ones and then their four high ones, and negated, since
     * two such bytes reach further below zero than above. */
    uint64_t windows;
    int32_t first, n_samples;
    int32_t taps, bits;
    int32_t window_bytes;
    int32_t windows_at; /* those of the tile */
} GppCudaAxis;

/* Of a weight's low byte within its window. */
GPP_INLINE uint32_t gpp_cuda_weight_at(uint32_t start, uint32_t tap)
{
    const uint32_t padded = start % GPP_CUDA_TAP_GROUP + tap;
    return GPP_CUDA_WINDOW_HEAD + padded / 4 * 8 + padded % 4;
}

/* The part of one plane that lies under a tile, as it is held in shared memory. A table's
 * strips take turns in one place. */
typedef struct GppCudaStrip {
    int32_t at, pitch;
    int16_t rows;        /* at a time */
    int16_t n_lane_sets; /* in this plane */
    uint8_t step[2]; /* bytes between the samples of each x axis; 0 if it has none in this plane */
    uint8_t y_axis;
    /* If not 0, the strip holds this many rows for each of the tile's, and none in between. */
    uint8_t sparse_rows;
} GppCudaStrip;

/* Up to three interleaved bytes of each sample, filtered together. They are whole 8-bit
 * components, or the low and the high byte of one deeper component. */
typedef struct GppCudaLanes {
    uint8_t plane, axes, offset, step;
    uint8_t count, component[3];
    int32_t filtered_at[3];
    /* Byte permutations that put the two taps of each lane side by side. */
    uint32_t selector[2];
} GppCudaLanes;

typedef struct GppCudaComponent {
    uint8_t plane, offset, step;
    int32_t filtered_at;  /* between a table's passes: by column, with bytes split as weights are */
    int32_t resampled_at; /* after the second: by row, where the strips were */
} GppCudaComponent;

/* Pixel (x, y) of the picture lies `origin + x * step_x + y * step_y` bytes in, in any orientation.
 */
typedef struct GppCudaSteps {
    int32_t origin, step_x, step_y;
} GppCudaSteps;

/* How the blocks of a composed output share one axis of the picture. Block i draws `step` pixels
 * from i * step on, and 2 * halo more, which the next block draws again. */
typedef struct GppCudaStride {
    int16_t step, halo;
} GppCudaStride;

/* A block computes one tile of the picture, or below the last tiles a few rows of padding. */
typedef struct GppCudaSlot {
    int64_t offset; /* of the slot in the output */
    int32_t frame;
    uint32_t repeat_stride; /* from each of a GppCudaSingle's frames to the next, in the output */
    int32_t place_x, place_y, place_width, place_height;
    int32_t columns, rows;
    int32_t tile_shift, tile_rows; /* a tile has 1 << tile_shift columns */
    uint32_t tiles_across, tiles_down;
    uint32_t n_padding_blocks; /* their warps take the output's rows in turn */

    uint8_t transpose, flip_x, flip_y;
    uint8_t yuv, gray, deep, nearest;
    uint8_t has_matrix;
    uint8_t uninterpolated; /* component 0 takes single samples, as at 1:1 and 3:1 */
    uint8_t packed;         /* 8-bit RGB in one plane */
    uint8_t untiled;        /* the filter is too long for shared memory, and a tile is one pixel */
    uint8_t clamps;         /* between a table's two passes, from 0 to `highest` */
    uint8_t luma_first;     /* a table's luma has both passes before its chroma has any */
    uint8_t n_planes, n_lane_sets;
    uint8_t reader;             /* GppCudaReader */
    uint8_t stands_for_regions; /* whose places differ */
    uint32_t byte_order;
    GppGrayWindow gray_window;
    GppWidening widening;
    int32_t highest;
    GppMatrix matrix;
    uint64_t tone_map; /* a GppToneMap; 0: none */

    GppCudaAxis x[2], y[2];
    GppCudaStrip strip[3];
    GppCudaComponent component[3];
    GppCudaLanes lanes[3];
    int32_t filtered_pitch[2]; /* of a column, for each y axis */
    int32_t resampled_pitch;

    GppCudaSteps in_slot;
    /* Where a tile is put together in shared memory, unless its pixels are stored directly. Steps
     * match the slot's modulo a chunk, so that chunks can be copied whole. */
    GppCudaSteps in_canvas;
    int32_t canvas_plane_bytes; /* 0: no canvas */

    /* A composed output has planes of samples instead, as the frame is stored. Tiles take them for
     * the output, so `in_slot` has their steps. */
    GppCudaStride across, down;
    int32_t samples_at, samples_plane_bytes;
} GppCudaSlot;

/* See kernels/compose.h. All 0 for other outputs. */
typedef struct GppCudaComposition {
    uint8_t is_composed, is_yuv, is_gradient, chroma_step;
    uint8_t stores_quads; /* patches of plain colours, in which four elements are stored at once */
    int32_t chroma_stride;
    GppPatchGrid patches;
    GppYuvMatrix to_yuv;
    uint32_t padding[3]; /* an element for each channel */
} GppCudaComposition;

typedef struct GppCudaOutput {
    uint64_t channel[3];
    int32_t row_stride;
    int32_t width, height;
    int32_t n_channels, n_planes;
    int32_t encoder; /* GppCudaEncoder */
    int32_t element_bytes, pixel_bytes;
    uint32_t sign_flip;
    int32_t in_host_memory;
    GppNormalizer normalizer[3];
    GppQuantizer quantizer[3];
    uint32_t padding[3][3]; /* for each plane, the 12 bytes that repeat along a row */
    int32_t pad_color[3], pad_color_is_exact; /* as in GppEncoding */
    GppCudaComposition composition;
} GppCudaOutput;

typedef struct GppCudaWarp {
    GppWarp grid;
    uint64_t mesh; /* its nodes; 0: the warp is affine */
    int32_t mesh_columns;
    int16_t shift_x, shift_y; /* of the chroma */
} GppCudaWarp;

/* One slot, for one frame or for each of a batch of frames that are alike. */
typedef struct GppCudaSingle {
    GppCudaOutput output;
    GppCudaSlot slot;
    GppCudaWarp warp;
    GppCudaFrame frames[GPP_CUDA_INLINE_FRAMES];
} GppCudaSingle;

/* Pointers change with every job and slots rarely do, so only the slots are in device memory. */
typedef struct GppCudaBatch {
    GppCudaOutput output;
    uint64_t slots;
    uint64_t frames; /* 0: they fit below */
    GppCudaFrame inline_frames[GPP_CUDA_INLINE_FRAMES];
} GppCudaBatch;

typedef struct GppCudaSamples {
    uint16_t first, n_samples;
} GppCudaSamples;

/* The fields of GppCudaSlot in which the regions of a list differ. */
typedef struct GppCudaRegion {
    int32_t origin;       /* of `in_slot` */
    uint16_t slot, frame; /* indices into the output, and into the pool's frames */
    uint16_t place_x, place_y, columns, rows;
    uint16_t tiles_across, tiles_down, n_padding_blocks;
    GppCudaSamples x[2], y[2];
} GppCudaRegion;

typedef struct GppCudaUprightRegion {
    GppCudaRegion region;
    GppRamp x[2], y[2];
} GppCudaUprightRegion;

typedef struct GppCudaWarpedRegion {
    GppCudaRegion region;
    GppCudaWarp warp;
} GppCudaWarpedRegion;

enum {
    GPP_CUDA_POOL_BYTES = GPP_CUDA_POOL_FRAMES * sizeof(GppCudaFrame)
};

/* Regions are new in every job, and uploading them would cost the host more than their kernel
 * takes. So they are parameters: one whole slot, and for each region only what differs from that.
 */
typedef struct GppCudaRegions {
    GppCudaOutput output;
    GppCudaSlot common;
    int64_t slot_stride;
    union {
        GppCudaUprightRegion upright[GPP_CUDA_POOL_BYTES / sizeof(GppCudaUprightRegion)];
        GppCudaWarpedRegion warped[GPP_CUDA_POOL_BYTES / sizeof(GppCudaWarpedRegion)];
        GppCudaFrame frames[GPP_CUDA_POOL_FRAMES];
    } pool;
} GppCudaRegions;
