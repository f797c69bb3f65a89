/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What an NVMM surface says that it holds. */
#include "lib/memory/formats.h"
#include "lib/memory/nvmm/surface.h"

enum {
    /* No producer comes near these; pixels that are read as a surface pass them. */
    MOST_GPUS = 64,
    MOST_FRAMES = 4096,
};

/* One layout of pixels. NvBufSurfaceColorFormat has a number for some of its matrices and ranges.
 */
typedef struct Layout {
    uint8_t codes[GPP_MATRIX_BT2020 + 1][2]; /* by matrix, then limited and full; 0: none */
    const char *caps_format;
    GppFormat own; /* has a name where the pixels are not as GStreamer has them in that format */
} Layout;

/* Deep codes lie in the high bits of their words, as the decoders write them. */
#define DEEP(name, bits, shift_x, shift_y, planes)                               \
    {                                                                            \
        name, GPP_FAMILY_YUV, bits, 16 - (bits), false, planes(shift_x, shift_y) \
    }
#define U_THEN_V(x, y)        \
    2, x, y,                  \
    {                         \
        {0, 0, 2}, {1, 0, 4}, \
        {                     \
            1, 2, 4           \
        }                     \
    }
#define V_THEN_U(x, y)        \
    2, x, y,                  \
    {                         \
        {0, 0, 2}, {1, 2, 4}, \
        {                     \
            1, 0, 4           \
        }                     \
    }
#define THREE_PLANES(x, y)    \
    3, x, y,                  \
    {                         \
        {0, 0, 2}, {1, 0, 2}, \
        {                     \
            2, 0, 2           \
        }                     \
    }

/* clang-format off */
static const Layout layouts[] = {
    /* BT.601      BT.709    BT.2020 */
    {{{  2,   4}, { 31,  32}, { 35}}, "I420"},
    {{{  3,   5}, {  0,   0}, {  0}}, "YV12"},
    {{{  6,   7}, { 33,  34}, { 36}}, "NV12"},
    {{{  8,   9}, {  0,   0}, {  0}}, "NV21"},
    {{{ 10,  11}, { 89,  90}, { 91}}, "UYVY"},
    {{{ 12,  13}, {  0,   0}, {  0}}, "VYUY"},
    {{{ 14,  15}, {  0,   0}, {  0}}, "YUY2"},
    {{{ 16,  17}, {  0,   0}, {  0}}, "YVYU"},
    {{{ 46,   0}, {  0,   0}, {  0}}, "Y42B"},
    {{{ 50,  54}, { 56,  58}, { 94}}, "NV16"},
    {{{ 18,  71}, { 72,  73}, { 74}}, "Y444"},
    {{{ 52,  55}, { 57,  59}, {104}}, "NV24"},
    {{{ 29,  37}, { 38,  39}, { 40}}, "P010_10LE"},
    {{{ 30,  85}, { 86,  87}, { 49}}, "P012_LE"},
    {{{ 47,   0}, {  0,   0}, {  0}}, NULL, DEEP("NV21_10LE", 10, 1, 1, V_THEN_U)},
    {{{ 48,   0}, {  0,   0}, {  0}}, NULL, DEEP("NV21_12LE", 12, 1, 1, V_THEN_U)},
    {{{ 51,  95}, { 96,  97}, { 98}}, "NV16_10LE32", DEEP("NV16_10LE", 10, 1, 0, U_THEN_V)},
    {{{ 99, 100}, {101, 102}, {103}}, NULL, DEEP("NV16_12LE", 12, 1, 0, U_THEN_V)},
    {{{ 53, 105}, { 60,  61}, { 62}}, NULL, DEEP("NV24_10LE", 10, 0, 0, U_THEN_V)},
    {{{106, 107}, {108, 109}, { 63}}, NULL, DEEP("NV24_12LE", 12, 0, 0, U_THEN_V)},
    {{{ 75,  76}, { 77,  78}, { 79}}, "Y444_10LE", DEEP("YUV444_10LE", 10, 0, 0, THREE_PLANES)},
    {{{ 80,  81}, { 82,  83}, { 84}}, "Y444_12LE", DEEP("YUV444_12LE", 12, 0, 0, THREE_PLANES)},
    {{{1, 88}}, "GRAY8"}, {{{92}}, "GRAY16_LE"},
    {{{GPP_NVMM_FORMAT_RGBA}}, "RGBA"}, {{{20}}, "BGRA"}, {{{21}}, "ARGB"}, {{{22}}, "ABGR"},
    {{{23}}, "RGBx"}, {{{24}}, "BGRx"}, {{{25}}, "xRGB"}, {{{26}}, "xBGR"},
    {{{27}}, "RGB"}, {{{28}}, "BGR"}, {{{42}}, "RGBP"}, {{{43}}, "BGRP"}, {{{93}}, "BGRA64_LE"},
};
/* clang-format on */

bool gpp_nvmm_has_format(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(layouts); i++)
        if (!g_strcmp0(layouts[i].caps_format, name))
            return true;
    /* NVIDIA's elements call P012_LE so, and send it whatever downstream asks for. */
    return g_str_equal(name, "I420_12LE");
}

static const Layout *find_layout(uint32_t code, GppColor *color)
{
    for (size_t i = 0; code && i < G_N_ELEMENTS(layouts); i++)
        for (color->matrix = 0; color->matrix <= GPP_MATRIX_BT2020; color->matrix++)
            for (int full = 0; full < 2; full++)
                if (layouts[i].codes[color->matrix][full] == code) {
                    color->full_range = full;
                    return &layouts[i];
                }
    return NULL;
}

/* A producer with no number for its colours takes the nearest: 4:2:2 JPEG passes for limited. */
static void choose_color(const Layout *layout, GppColor labelled, bool caps_state_matrix,
                         GppColor *color)
{
    const bool has_matrix = color->matrix <= GPP_MATRIX_BT2020 && layout->codes[color->matrix][0];
    if (has_matrix || !caps_state_matrix)
        color->matrix = labelled.matrix;
    if (layout->codes[labelled.matrix][true])
        color->full_range = labelled.full_range;
}

static bool is_aligned(const void *pointer)
{
    return (uintptr_t)pointer % sizeof pointer == 0;
}

static bool is_plausible(const GppNvmmSurface *surface)
{
    return surface->gpu < MOST_GPUS && surface->batch_size && surface->batch_size <= MOST_FRAMES &&
           surface->n_filled <= surface->batch_size && surface->memory <= UINT8_MAX &&
           surface->frames && is_aligned(surface->frames);
}

GppNvmmSurface *gpp_nvmm_batch_in(void *data, size_t size, GError **error)
{
    if (size >= GPP_NVMM_SURFACE_SIZE && is_aligned(data) && is_plausible(data))
        return data;
    g_set_error(error, GPP_ERROR, GPP_ERROR_FRAME,
                "The caps say memory:NVMM, but the buffer of %zu bytes is no NvBufSurface", size);
    return NULL;
}

GppNvmmSurface *gpp_nvmm_surface_in(void *data, size_t size, GError **error)
{
    GppNvmmSurface *surface = gpp_nvmm_batch_in(data, size, error);
    /* Some producers of single frames never set the count. */
    if (!surface || surface->n_filled == 1 || surface->batch_size == 1)
        return surface;
    g_set_error(error, GPP_ERROR, GPP_ERROR_FRAME,
                "The NVMM surface holds %u frames, and only one can be read. Use gpudspreproc for "
                "nvinfer, gpubatch in place of nvstreammux, or nvstreamdemux after it",
                surface->n_filled);
    return NULL;
}

size_t gpp_nvmm_plane_extent(const GppFrame *frame, int plane, size_t pitch)
{
    return pitch * (gpp_format_plane_rows(frame->format, plane, frame->height) - 1) +
           gpp_format_row_bytes(frame->format, plane, frame->width);
}

static gboolean check_pitched_plane(const GppNvmmFrame *stored, const GppFrame *frame, int plane,
                                    GError **error)
{
    const uint32_t pitch = stored->planes.pitch[plane], offset = stored->planes.offset[plane];
    if (pitch >= gpp_format_row_bytes(frame->format, plane, frame->width) &&
        offset + gpp_nvmm_plane_extent(frame, plane, pitch) <= stored->size)
        return TRUE;
    return gpp_fail(error, GPP_ERROR_FRAME,
                    "The NVMM surface of %u bytes does not hold plane %d of a %dx%d %s frame, at "
                    "offset %u with pitch %u",
                    stored->size, plane, frame->width, frame->height, frame->format->name, offset,
                    pitch);
}

static gboolean check_planes(const GppNvmmFrame *stored, const GppFrame *frame, GError **error)
{
    if (stored->planes.count != frame->format->n_planes)
        return gpp_fail(error, GPP_ERROR_FRAME, "The NVMM surface has %u planes, but %s has %d",
                        stored->planes.count, frame->format->name, frame->format->n_planes);
    if (stored->layout == GPP_NVMM_LAYOUT_BLOCK_LINEAR)
        return TRUE;
    if (stored->layout != GPP_NVMM_LAYOUT_PITCH)
        return gpp_fail(error, GPP_ERROR_FRAME, "The NVMM surface has the unknown layout %u",
                        stored->layout);
    for (int plane = 0; plane < frame->format->n_planes; plane++)
        if (!check_pitched_plane(stored, frame, plane, error))
            return FALSE;
    return TRUE;
}

gboolean gpp_nvmm_describe(const GppNvmmSurface *surface, GppFrame *frame, bool caps_state_matrix,
                           GError **error)
{
    const GppNvmmFrame *stored = surface->frames;
    GppColor labelled = {0};
    const Layout *layout = find_layout(stored->format, &labelled);
    if (!layout)
        return gpp_fail(error, GPP_ERROR_FRAME,
                        "Cannot read an NVMM surface of colour format %u; put nvvidconv or "
                        "nvvideoconvert in front, and ask it for NV12 or RGBA",
                        stored->format);
    if (!stored->width || !stored->height || stored->width > GPP_MAX_SIDE ||
        stored->height > GPP_MAX_SIDE)
        return gpp_fail(error, GPP_ERROR_FRAME,
                        "The NVMM surface is %ux%u, outside the limit of 1 to %d on a side",
                        stored->width, stored->height, GPP_MAX_SIDE);

    frame->format = layout->own.name
                        ? &layout->own
                        : gpp_video_format(gst_video_format_from_string(layout->caps_format));
    frame->width = (int32_t)stored->width;
    frame->height = (int32_t)stored->height;
    choose_color(layout, labelled, caps_state_matrix, &frame->color);
    return check_planes(stored, frame, error);
}
