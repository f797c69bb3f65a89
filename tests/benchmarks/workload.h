/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The work that is timed, as data. */
#pragma once

#include "kernels/plan.h"
#include "tests/check/picture.h"

typedef enum BenchShape {
    BENCH_UPRIGHT,
    BENCH_FACES, /* regions are five landmarks each, which are aligned with a template */
    BENCH_QUADS, /* regions are in perspective */
    BENCH_LENS,  /* the whole frame is undistorted */
} BenchShape;

/* Frames are BT.601, limited range, with MPEG-2 chroma siting: OpenCV and NPP know no other. */
typedef struct BenchWorkload {
    char name[48];
    const char *format;
    int width, height;
    int row_padding; /* bytes added to each stride, which is otherwise a multiple of 4 */
    int n_regions;   /* of each frame; 0: the whole frame */
    BenchShape shape;
    GppOrientation orientation;
    /* Anything but SDR in BT.709 is mapped to sRGB. Only our back ends take these. */
    GppTransfer transfer;
    GppPrimaries primaries;

    int out_width, out_height;
    GppFit fit;   /* with GPP_FIT_LETTERBOX the borders are 114 */
    int fit_side; /* of a square fit box; 0: the output */
    GppMethod method;
    bool antialias;

    bool video;    /* RGB video from gpuresize, which has the bytes of a uint8 NHWC tensor */
    bool imagenet; /* else 0..1 for float types, and pixels for integer types */
    GppChannelOrder order;
    GppLayout layout; /* patches are Qwen2-VL's */
    GppType type;
} BenchWorkload;

enum {
    BENCH_W1,
    BENCH_W2,
    BENCH_W3,
    BENCH_W4,
    BENCH_W5,
    BENCH_W6,
    BENCH_W7,
    BENCH_W8,
    BENCH_W9,
    BENCH_W10,
    BENCH_W11,
    BENCH_N_WORKLOADS,
};

extern const BenchWorkload bench_workloads[BENCH_N_WORKLOADS];

/* Where the planes of one input frame lie. */
typedef struct BenchLayout {
    size_t offset[GPP_MAX_PLANES], stride[GPP_MAX_PLANES];
    size_t size; /* a multiple of GPP_BLOCK_ALIGNMENT, so frames can follow each other */
} BenchLayout;

BenchLayout bench_workload_layout(const BenchWorkload *workload);
/* These two are of the slots that one frame gives. */
GppShape bench_workload_tensor(const BenchWorkload *workload);
size_t bench_workload_output_bytes(const BenchWorkload *workload);
GppScaling bench_workload_scaling(const BenchWorkload *workload);
GppValues bench_workload_values(const BenchWorkload *workload);
/* Where the scaled frame lies in the output. */
GppRect bench_workload_picture(const BenchWorkload *workload);
/* Every `serial` gives other regions. Without regions, this is the whole frame. */
GppRect bench_workload_region(const BenchWorkload *workload, unsigned serial, int index);
/* The same for any shape. With BENCH_LENS it points to `lens`, which it fills in. */
GppMapping bench_workload_mapping(const BenchWorkload *workload, unsigned serial, int index,
                                  GppLens *lens);

/* Whether it is a bilinear resize of all of each region, which is what most peers can do. */
static inline bool bench_workload_is_plain(const BenchWorkload *workload)
{
    return workload->shape == BENCH_UPRIGHT && workload->method == GPP_METHOD_BILINEAR &&
           workload->fit != GPP_FIT_CROP;
}

/* A named workload on another frame size. A letterbox keeps its output; any other, its ratio. */
BenchWorkload bench_workload_at_size(int named, int width, int height);
/* The part of the work that a video scaler can do: the picture alone, as 8-bit RGB. */
BenchWorkload bench_workload_as_video(const BenchWorkload *workload);

/* One line, for --help. */
char *bench_workload_describe(const BenchWorkload *workload);
/* Element properties in gst-launch syntax, by group. */
char *bench_workload_geometry_properties(const BenchWorkload *workload);
char *bench_workload_value_properties(const BenchWorkload *workload);
