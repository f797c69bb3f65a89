/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What an NVMM surface says that it holds. */
#include "lib/memory/formats.h"
#include "lib/memory/nvmm/surface.h"

enum {
    /* No producer comes near these; pixels that are read as a surface pass them. */
    MOST_GPUS = 64,
    MOST_FRAMES = 4096,
};

#define BT601 GPP_MATRIX_BT601
#define BT709 GPP_MATRIX_BT709
#define BT2020 GPP_MATRIX_BT2020
#define FULL true

/* By NvBufSurfaceColorFormat, which only ever grows. */
static const struct {
    const char *name;
    GppColorMatrix matrix;
    bool full_range;
} formats[] = {
    [1] = {"GRAY8"},
    [2] = {"I420", BT601},
    [3] = {"YV12", BT601},
    [4] = {"I420", BT601, FULL},
    [5] = {"YV12", BT601, FULL},
    [6] = {"NV12", BT601},
    [7] = {"NV12", BT601, FULL},
    [8] = {"NV21", BT601},
    [9] = {"NV21", BT601, FULL},
    [10] = {"UYVY", BT601},
    [11] = {"UYVY", BT601, FULL},
    [14] = {"YUY2", BT601},
    [15] = {"YUY2", BT601, FULL},
    [16] = {"YVYU", BT601},
    [17] = {"YVYU", BT601, FULL},
    [18] = {"Y444", BT601},
    [GPP_NVMM_FORMAT_RGBA] = {"RGBA"},
    [20] = {"BGRA"},
    [21] = {"ARGB"},
    [22] = {"ABGR"},
    [23] = {"RGBx"},
    [24] = {"BGRx"},
    [25] = {"xRGB"},
    [26] = {"xBGR"},
    [27] = {"RGB"},
    [28] = {"BGR"},
    [29] = {"P010_10LE", BT601},
    [31] = {"I420", BT709},
    [32] = {"I420", BT709, FULL},
    [33] = {"NV12", BT709},
    [34] = {"NV12", BT709, FULL},
    [35] = {"I420", BT2020},
    [36] = {"NV12", BT2020},
    [37] = {"P010_10LE", BT601, FULL},
    [38] = {"P010_10LE", BT709},
    [39] = {"P010_10LE", BT709, FULL},
    [40] = {"P010_10LE", BT2020},
    [42] = {"RGBP"},
    [43] = {"BGRP"},
    [46] = {"Y42B", BT601},
    [50] = {"NV16", BT601},
    [54] = {"NV16", BT601, FULL},
    [56] = {"NV16", BT709},
    [58] = {"NV16", BT709, FULL},
    [71] = {"Y444", BT601, FULL},
    [72] = {"Y444", BT709},
    [73] = {"Y444", BT709, FULL},
    [74] = {"Y444", BT2020},
    [88] = {"GRAY8"},
    [89] = {"UYVY", BT709},
    [90] = {"UYVY", BT709, FULL},
    [91] = {"UYVY", BT2020},
    [92] = {"GRAY16_LE"},
    [94] = {"NV16", BT2020},
};

bool gpp_nvmm_has_format(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (!g_strcmp0(formats[i].name, name))
            return true;
    return false;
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

GppNvmmSurface *gpp_nvmm_surface_in(void *data, size_t size, GError **error)
{
    GppNvmmSurface *surface = data;
    if (size < GPP_NVMM_SURFACE_SIZE || !is_aligned(data) || !is_plausible(surface)) {
        g_set_error(error, GPP_ERROR, GPP_ERROR_FRAME,
                    "The caps say memory:NVMM, but the buffer of %zu bytes is no NvBufSurface",
                    size);
        return NULL;
    }
    /* Some producers of single frames never set the count. */
    if (surface->n_filled == 1 || surface->batch_size == 1)
        return surface;
    g_set_error(error, GPP_ERROR, GPP_ERROR_FRAME,
                "The NVMM surface holds %u frames, and only one can be read. Put gpubatch in place "
                "of nvstreammux, or nvstreamdemux after it",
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

gboolean gpp_nvmm_describe(const GppNvmmSurface *surface, GppFrame *frame, GError **error)
{
    const GppNvmmFrame *stored = surface->frames;
    if (stored->format >= G_N_ELEMENTS(formats) || !formats[stored->format].name)
        return gpp_fail(error, GPP_ERROR_FRAME,
                        "Cannot read an NVMM surface of colour format %u; ask upstream for NV12 or "
                        "RGBA",
                        stored->format);
    if (!stored->width || !stored->height || stored->width > GPP_MAX_SIDE ||
        stored->height > GPP_MAX_SIDE)
        return gpp_fail(error, GPP_ERROR_FRAME,
                        "The NVMM surface is %ux%u, outside the limit of 1 to %d on a side",
                        stored->width, stored->height, GPP_MAX_SIDE);

    frame->format = gpp_video_format(gst_video_format_from_string(formats[stored->format].name));
    frame->width = (int32_t)stored->width;
    frame->height = (int32_t)stored->height;
    frame->color.matrix = formats[stored->format].matrix;
    frame->color.full_range = formats[stored->format].full_range;
    return check_planes(stored, frame, error);
}
