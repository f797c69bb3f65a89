/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "lib/settings/enums.h"

#include <gst/video/video.h>

#include "kernels/plan.h"

enum {
    BACKEND_CPU = GPP_AUTO + 1,
    BACKEND_CUDA,
    BACKEND_VULKAN,
};

enum {
    MATRIX_BT601 = GPP_AUTO + 1,
    MATRIX_BT709,
    MATRIX_BT2020,
};

static const GEnumValue backends[] = {
    {GPP_AUTO, "Follow the memory, else take the fastest", "auto"},
    {BACKEND_CPU, "CPU", "cpu"},
    {BACKEND_CUDA, "CUDA", "cuda"},
    {BACKEND_VULKAN, "Vulkan", "vulkan"},
    {0},
};
static const GEnumValue matrices[] = {
    {GPP_AUTO, "From the stream, else by the frame's height", "auto"},
    {MATRIX_BT601, "ITU-R BT.601", "bt601"},
    {MATRIX_BT709, "ITU-R BT.709", "bt709"},
    {MATRIX_BT2020, "ITU-R BT.2020", "bt2020"},
    {0},
};
static const GEnumValue ranges[] = {
    {GPP_RANGE_AUTO, "From the stream, else limited for YUV and full for grey", "auto"},
    {GPP_RANGE_LIMITED, "Luma from 16 to 235", "limited"},
    {GPP_RANGE_FULL, "Luma from 0 to 255", "full"},
    {0},
};
static const GEnumValue fits[] = {
    {GPP_FIT_STRETCH, "Fill the box, changing the aspect", "stretch"},
    {GPP_FIT_LETTERBOX, "Keep all of the picture, with borders", "letterbox"},
    {GPP_FIT_CROP, "Fill the box, cutting what sticks out", "crop"},
    {GPP_FIT_HEIGHT, "Fill the box's height, keeping the aspect as far as its width allows",
     "height"},
    {0},
};
static const GEnumValue roundings[] = {
    {GPP_ROUNDING_HALF_EVEN, "To nearest, halves to even", "half-even"},
    {GPP_ROUNDING_HALF_UP, "To nearest, halves up", "half-up"},
    {GPP_ROUNDING_DOWN, "Down", "down"},
    {GPP_ROUNDING_UP, "Up", "up"},
    {0},
};
static const GEnumValue anchors[] = {
    {GPP_ANCHOR_CENTER, "Centre, rounded towards zero", "center"},
    {GPP_ANCHOR_CENTER_EVEN, "Centre, as torchvision crops", "center-even"},
    {GPP_ANCHOR_TOP_LEFT, "Top left corner", "top-left"},
    {0},
};
static const GEnumValue methods[] = {
    {GPP_METHOD_NEAREST, "Nearest neighbour", "nearest"},
    {GPP_METHOD_BILINEAR, "Bilinear", "bilinear"},
    {GPP_METHOD_BICUBIC, "Bicubic", "bicubic"},
    {GPP_METHOD_LANCZOS, "Lanczos with three lobes", "lanczos"},
    {GPP_METHOD_AREA, "Average over the area", "area"},
    {0},
};
static const GEnumValue orders[] = {
    {GPP_ORDER_RGB, "Red, green, blue", "rgb"},
    {GPP_ORDER_BGR, "Blue, green, red", "bgr"},
    {GPP_ORDER_GRAY, "One channel: 0.299 R + 0.587 G + 0.114 B", "gray"},
    {GPP_ORDER_YUV, "Y, Cb, Cr of BT.601, in full range", "yuv"},
    {GPP_ORDER_GRADIENT, "Two float channels: Sobel / 8 of grey, across and down", "gradient"},
    {0},
};
static const GEnumValue layouts[] = {
    {GPP_LAYOUT_NCHW, "Planar", "nchw"},
    {GPP_LAYOUT_NHWC, "Interleaved", "nhwc"},
    {GPP_LAYOUT_NTCHW, "A clip of planar frames", "ntchw"},
    {GPP_LAYOUT_NCTHW, "A clip for each channel", "ncthw"},
    {GPP_LAYOUT_NTHWC, "A clip of interleaved frames", "nthwc"},
    {GPP_LAYOUT_PATCHES, "A row for each patch, as Qwen2-VL has it", "patches"},
    {0},
};
static const GEnumValue types[] = {
    {GPP_TYPE_FLOAT32, "32-bit float", "float32"},
    {GPP_TYPE_FLOAT16, "16-bit float", "float16"},
    {GPP_TYPE_UINT8, "Unsigned 8-bit integer", "uint8"},
    {GPP_TYPE_INT8, "Signed 8-bit integer", "int8"},
    {GPP_TYPE_BFLOAT16, "The upper half of a 32-bit float", "bfloat16"},
    {0},
};
static const GEnumValue region_aspects[] = {
    {GPP_REGION_ASPECT_KEEP, "Its own", "keep"},
    {GPP_REGION_ASPECT_SQUARE, "A square", "square"},
    {GPP_REGION_ASPECT_OUTPUT, "The output's", "output"},
    {0},
};

static const GEnumValue region_edges[] = {
    {GPP_REGION_EDGE_CLIP, "An upright box is clipped; any other shape pads", "clip"},
    {GPP_REGION_EDGE_PAD, "It shows pad-color", "pad"},
    {GPP_REGION_EDGE_REPEAT, "It repeats the frame's edge", "repeat"},
    {0},
};

static const GEnumValue region_sources[] = {
    {GPP_REGIONS_FRAME, "The whole frame", "frame"},
    {GPP_REGIONS_LIST, "Each entry of region-list", "list"},
    {GPP_REGIONS_META, "Each region of interest or detection on the buffer", "meta"},
    {GPP_REGIONS_TILES, "Each tile of a grid", "tiles"},
    {0},
};

static const struct {
    const char *name;
    const GEnumValue *values;
} own_enums[GPP_N_ENUMS] = {
    [GPP_ENUM_BACKEND] = {"GstGpuPreprocBackend", backends},
    [GPP_ENUM_COLOR_MATRIX] = {"GstGpuPreprocColorMatrix", matrices},
    [GPP_ENUM_COLOR_RANGE] = {"GstGpuPreprocColorRange", ranges},
    [GPP_ENUM_FIT] = {"GstGpuPreprocFit", fits},
    [GPP_ENUM_ROUNDING] = {"GstGpuPreprocSizeRounding", roundings},
    [GPP_ENUM_ANCHOR] = {"GstGpuPreprocAnchor", anchors},
    [GPP_ENUM_METHOD] = {"GstGpuPreprocMethod", methods},
    [GPP_ENUM_CHANNEL_ORDER] = {"GstGpuPreprocChannelOrder", orders},
    [GPP_ENUM_LAYOUT] = {"GstGpuPreprocLayout", layouts},
    [GPP_ENUM_DTYPE] = {"GstGpuPreprocDtype", types},
    [GPP_ENUM_REGIONS] = {"GstGpuPreprocRegions", region_sources},
    [GPP_ENUM_REGION_ASPECT] = {"GstGpuPreprocRegionAspect", region_aspects},
    [GPP_ENUM_REGION_EDGE] = {"GstGpuPreprocRegionEdge", region_edges},
};

static GEnumClass *enum_class(GppEnum which)
{
    static GEnumClass *classes[GPP_N_ENUMS];
    if (g_once_init_enter(&classes[which])) {
        const GType type =
            which == GPP_ENUM_DIRECTION
                ? GST_TYPE_VIDEO_ORIENTATION_METHOD
                : g_enum_register_static(own_enums[which].name, own_enums[which].values);
        /* A processor's class may come before gst_init(). */
        if (which != GPP_ENUM_DIRECTION && gst_is_initialized())
            gst_type_mark_as_plugin_api(type, 0);
        g_once_init_leave(&classes[which], g_type_class_ref(type));
    }
    return classes[which];
}

GType gpp_enum_type(GppEnum which)
{
    return G_TYPE_FROM_CLASS(enum_class(which));
}

const char *gpp_enum_nick(GppEnum which, int value)
{
    return g_enum_get_value(enum_class(which), value)->value_nick;
}

bool gpp_enum_to_backend(int value, GppBackendKind *kind)
{
    static const GppBackendKind named[] = {
        [BACKEND_CPU] = GPP_BACKEND_CPU,
        [BACKEND_CUDA] = GPP_BACKEND_CUDA,
        [BACKEND_VULKAN] = GPP_BACKEND_VULKAN,
    };
    if (value != GPP_AUTO)
        *kind = named[value];
    return value != GPP_AUTO;
}

bool gpp_enum_to_matrix(int value, GppColorMatrix *matrix)
{
    static const GppColorMatrix named[] = {
        [MATRIX_BT601] = GPP_MATRIX_BT601,
        [MATRIX_BT709] = GPP_MATRIX_BT709,
        [MATRIX_BT2020] = GPP_MATRIX_BT2020,
    };
    if (value != GPP_AUTO)
        *matrix = named[value];
    return value != GPP_AUTO;
}
