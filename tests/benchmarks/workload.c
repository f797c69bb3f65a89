/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/benchmarks/workload.h"

#include "tests/benchmarks/bench.h"

enum {
    BORDER_LEVEL = 114,
    SMALLEST_REGION = 32,
    N_LANDMARKS = 5,
    TEMPLATE_SIDE = 112,
};

/* clang-format off */
const BenchWorkload bench_workloads[BENCH_N_WORKLOADS] = {
    {"W1", "RGB",  1920, 1080, .out_width = 960, .out_height = 540, .method = GPP_METHOD_BILINEAR,
     .imagenet = true},
    {"W2", "NV12", 1920, 1080, .out_width = 640, .out_height = 640, .method = GPP_METHOD_BILINEAR,
     .fit = GPP_FIT_LETTERBOX},
    {"W3", "RGB",  1920, 1080, .out_width = 224, .out_height = 224, .method = GPP_METHOD_BILINEAR,
     .antialias = true},
    {"W4", "RGB",  1920, 1080, .out_width = 960, .out_height = 540, .method = GPP_METHOD_BILINEAR,
     .layout = GPP_LAYOUT_NHWC, .type = GPP_TYPE_UINT8, .video = true},
    {"W5", "NV12", 1280,  720, .out_width = 416, .out_height = 416, .method = GPP_METHOD_BILINEAR},
    {"W6", "RGB",  1920, 1080, .out_width = 960, .out_height = 540, .method = GPP_METHOD_BILINEAR,
     .order = GPP_ORDER_GRAY},
    {"W7", "NV12", 1920, 1080, .out_width = 128, .out_height = 256, .method = GPP_METHOD_BILINEAR,
     .n_regions = 64},
    {"W8", "NV12", 1920, 1080, .out_width = 224, .out_height = 224, .method = GPP_METHOD_BICUBIC,
     .antialias = true, .fit = GPP_FIT_CROP, .imagenet = true},
    {"W9", "NV12", 1920, 1080, .out_width = 112, .out_height = 112, .method = GPP_METHOD_BILINEAR,
     .n_regions = 32, .shape = BENCH_FACES, .imagenet = true},
    {"W10", "NV12", 1920, 1080, .out_width = 640, .out_height = 360, .method = GPP_METHOD_BILINEAR,
     .shape = BENCH_LENS},
    {"W11", "RGB", 1920, 1080, .out_width = 1932, .out_height = 1092, .method = GPP_METHOD_BICUBIC,
     .antialias = true, .imagenet = true, .layout = GPP_LAYOUT_PATCHES},
};
/* clang-format on */

static const double imagenet_mean[] = {0.485, 0.456, 0.406}, imagenet_std[] = {0.229, 0.224, 0.225};

static const char *const fit_names[] = {"stretch", "letterbox", "crop"};
static const char *const method_names[] = {"nearest", "bilinear", "bicubic", "lanczos", "area"};
static const char *const shape_names[] = {"regions", "aligned faces", "quads", "undistorted"};

static size_t round_up(size_t size, size_t multiple)
{
    return (size + multiple - 1) / multiple * multiple;
}

BenchLayout bench_workload_layout(const BenchWorkload *workload)
{
    const GppFormat *format = ref_kernel_format(workload->format);
    BenchLayout layout = {0};
    for (int p = 0; p < format->n_planes; p++) {
        layout.offset[p] = layout.size;
        layout.stride[p] =
            round_up(gpp_format_row_bytes(format, p, workload->width), 4) + workload->row_padding;
        layout.size += layout.stride[p] * gpp_format_plane_rows(format, p, workload->height);
    }
    layout.size = round_up(layout.size, GPP_BLOCK_ALIGNMENT);
    return layout;
}

GppShape bench_workload_tensor(const BenchWorkload *workload)
{
    return (GppShape){
        workload->layout,
        workload->out_width,
        workload->out_height,
        gpp_order_channels(workload->order),
        .batch_size = MAX(workload->n_regions, 1),
        .clip_length = 1,
        .patches =
            workload->layout == GPP_LAYOUT_PATCHES ? (GppPatches){14, 2, 2} : (GppPatches){0},
    };
}

size_t bench_workload_output_bytes(const BenchWorkload *workload)
{
    return gpp_shape_bytes(bench_workload_tensor(workload), workload->type);
}

GppScaling bench_workload_scaling(const BenchWorkload *workload)
{
    return (GppScaling){
        .fit = workload->fit,
        .fit_width = workload->fit_side,
        .fit_height = workload->fit_side,
        .method = workload->method,
        .antialias = workload->antialias,
    };
}

GppValues bench_workload_values(const BenchWorkload *workload)
{
    GppValues values = gpp_values_default(workload->order, workload->type);
    for (int c = 0; c < 3; c++) {
        values.pad_color[c] = workload->fit == GPP_FIT_LETTERBOX ? BORDER_LEVEL : 0;
        if (workload->imagenet) {
            values.mean[c] = imagenet_mean[c];
            values.std[c] = imagenet_std[c];
        }
    }
    return values;
}

GppRect bench_workload_picture(const BenchWorkload *workload)
{
    const GppScaling scaling = bench_workload_scaling(workload);
    const GppRect frame = {0, 0, workload->width, workload->height};
    GppRect picture;
    GError *error = NULL;
    gpp_fit_picture(&scaling, gpp_shown_extent(frame, 1, workload->orientation),
                    workload->out_width, workload->out_height, &picture, &error);
    bench_require(error);
    return picture;
}

/* Cheap enough to be called while the clock runs. */
static int32_t next_below(uint64_t *state, int32_t limit)
{
    *state = *state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (int32_t)(((*state >> 32) * limit) >> 32);
}

static double next_about_zero(uint64_t *state, double most)
{
    return (next_below(state, 2001) - 1000) * most * 0.001;
}

static uint64_t seed_of(const BenchWorkload *workload, unsigned serial, int index)
{
    return ((uint64_t)serial * workload->n_regions + index) * UINT64_C(0x9e3779b97f4a7c15);
}

/* Up to a fifth of the frame's width and half its height, as people in a street are. */
GppRect bench_workload_region(const BenchWorkload *workload, unsigned serial, int index)
{
    GppRect region = {0, 0, workload->width, workload->height};
    if (!workload->n_regions)
        return region;

    uint64_t state = seed_of(workload, serial, index);
    region.width = SMALLEST_REGION + next_below(&state, workload->width / 5 - SMALLEST_REGION);
    region.height = SMALLEST_REGION + next_below(&state, workload->height / 2 - SMALLEST_REGION);
    region.x = next_below(&state, workload->width - region.width);
    region.y = next_below(&state, workload->height - region.height);
    return region;
}

/* Up to a quarter of the frame's height, and tilted by up to 45 degrees. Some reach past its edge.
 */
static GppQuad align_face(const BenchWorkload *workload, uint64_t state)
{
    static const GppPoint points[N_LANDMARKS] = {{38, 52}, {74, 52}, {56, 72}, {42, 92}, {71, 92}};
    const int32_t side =
        SMALLEST_REGION + next_below(&state, workload->height / 4 - SMALLEST_REGION);
    const double along = side * (1.0 / TEMPLATE_SIDE), askew = next_about_zero(&state, along);
    const GppPoint center = {side * 0.5 + next_below(&state, workload->width - side),
                             side * 0.5 + next_below(&state, workload->height - side)};
    GppPoint landmarks[N_LANDMARKS];
    for (int i = 0; i < N_LANDMARKS; i++) {
        const double x = points[i].x - TEMPLATE_SIDE * 0.5, y = points[i].y - TEMPLATE_SIDE * 0.5;
        landmarks[i] =
            (GppPoint){center.x + along * x - askew * y, center.y + askew * x + along * y};
    }
    return gpp_quad_of_landmarks(landmarks, points, N_LANDMARKS,
                                 (double)workload->out_width / TEMPLATE_SIDE,
                                 (GppExtent){workload->out_width, workload->out_height});
}

/* Each corner of the region moves by up to a tenth of its size. */
static GppQuad skew_region(GppRect region, uint64_t state)
{
    GppQuad quad;
    for (int i = 0; i < 4; i++) {
        const double across = (i == 1 || i == 2) + next_about_zero(&state, 0.1);
        const double down = (i >= 2) + next_about_zero(&state, 0.1);
        quad.corner[i] =
            (GppPoint){region.x + across * region.width, region.y + down * region.height};
    }
    return quad;
}

/* A wide lens with barrel distortion. */
static GppLens describe_lens(const BenchWorkload *workload)
{
    const double focal_length = 0.6 * workload->width;
    const GppPoint center = {0.5 * workload->width, 0.5 * workload->height};
    const GppHomography camera = {
        {{focal_length, 0, center.x}, {0, focal_length, center.y}, {0, 0, 1}}};
    return (GppLens){workload->width,
                     workload->height,
                     false,
                     {focal_length, focal_length},
                     center,
                     {-0.28, 0.08, 0.001, -0.0005},
                     gpp_homography_invert(&camera)};
}

GppMapping bench_workload_mapping(const BenchWorkload *workload, unsigned serial, int index,
                                  GppLens *lens)
{
    const GppScaling scaling = bench_workload_scaling(workload);
    const int width = workload->out_width, height = workload->out_height;
    GppMapping mapping;
    GError *error = NULL;
    if (workload->shape == BENCH_FACES || workload->shape == BENCH_QUADS) {
        const uint64_t seed = seed_of(workload, serial, index);
        const GppQuad quad =
            workload->shape == BENCH_FACES
                ? align_face(workload, seed)
                : skew_region(bench_workload_region(workload, serial, index), ~seed);
        gpp_map_quad(&scaling, &quad, width, height, &mapping, &error);
    } else {
        gpp_map_crop(&scaling, bench_workload_region(workload, serial, index), 1,
                     workload->orientation, width, height, &mapping, &error);
    }
    bench_require(error);
    if (workload->shape == BENCH_LENS) {
        *lens = describe_lens(workload);
        mapping.lens = lens;
        mapping.frame_size = (GppExtent){workload->width, workload->height};
    }
    return mapping;
}

BenchWorkload bench_workload_at_size(int named, int width, int height)
{
    const BenchWorkload *base = &bench_workloads[named];
    BenchWorkload workload = *base;
    g_snprintf(workload.name, sizeof workload.name, "%s at %d×%d", base->name, width, height);
    workload.width = width;
    workload.height = height;
    if (base->fit != GPP_FIT_LETTERBOX) {
        workload.out_width = base->out_width * width / base->width;
        workload.out_height = base->out_height * height / base->height;
    }
    return workload;
}

BenchWorkload bench_workload_as_video(const BenchWorkload *workload)
{
    const GppRect picture = bench_workload_picture(workload);
    BenchWorkload video = *workload;
    video.out_width = picture.width;
    video.out_height = picture.height;
    video.fit = GPP_FIT_STRETCH;
    video.imagenet = false;
    video.layout = GPP_LAYOUT_NHWC;
    video.type = GPP_TYPE_UINT8;
    video.video = true;
    return video;
}

char *bench_workload_describe(const BenchWorkload *workload)
{
    GString *text = g_string_new(NULL);
    if (workload->n_regions)
        g_string_append_printf(text, "%d %s of ", workload->n_regions,
                               shape_names[workload->shape]);
    else if (workload->shape != BENCH_UPRIGHT)
        g_string_append_printf(text, "%s ", shape_names[workload->shape]);
    g_string_append_printf(
        text, "%s %dx%d to %dx%d, %s%s, %s, %s %s %s%s", workload->format, workload->width,
        workload->height, workload->out_width, workload->out_height,
        workload->antialias ? "antialiased " : "", method_names[workload->method],
        fit_names[workload->fit], gpp_orders[workload->order].name, gpp_types[workload->type].name,
        gpp_layout_name(workload->layout), workload->imagenet ? ", ImageNet" : "");
    return g_string_free(text, FALSE);
}

char *bench_workload_geometry_properties(const BenchWorkload *workload)
{
    return g_strdup_printf("width=%d height=%d fit=%s fit-width=%d fit-height=%d "
                           "method=%s antialias=%s pad-color=%d",
                           workload->out_width, workload->out_height, fit_names[workload->fit],
                           workload->fit_side, workload->fit_side, method_names[workload->method],
                           workload->antialias ? "true" : "false",
                           workload->fit == GPP_FIT_LETTERBOX ? BORDER_LEVEL : 0);
}

char *bench_workload_value_properties(const BenchWorkload *workload)
{
    const double *mean = imagenet_mean, *std = imagenet_std;
    GString *text = g_string_new(NULL);
    g_string_printf(text, "channel-order=%s layout=%s dtype=%s", gpp_orders[workload->order].name,
                    gpp_layout_name(workload->layout), gpp_types[workload->type].name);
    if (workload->imagenet)
        g_string_append_printf(text, " mean=%g,%g,%g std=%g,%g,%g", mean[0], mean[1], mean[2],
                               std[0], std[1], std[2]);
    return g_string_free(text, FALSE);
}
