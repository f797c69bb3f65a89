/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Shows what a model sees. A tool for people, so it is plain rather than fast. */
#include <gst/base/gstbasetransform.h>
#include <gst/video/video.h>
#include <math.h>
#include <string.h>

#include "gst/elements/elements.h"
#include "lib/engine/meta-transform.h"
#include "lib/engine/source.h"
#include "lib/engine/tensor-caps.h"
#include "lib/log.h"

typedef struct Sheet {
    GppTensorInfo info;
    GppJob tensor;  /* only its target and type, to find elements by */
    int n_pictures; /* each frame of each slot */
    int columns;
    GstVideoInfo video;
} Sheet;

typedef struct GstGpuTensorView {
    GstBaseTransform parent;
    Sheet sheet;
} GstGpuTensorView;

typedef GstBaseTransformClass GstGpuTensorViewClass;

GType gst_gpu_tensor_view_get_type(void);
G_DEFINE_TYPE(GstGpuTensorView, gst_gpu_tensor_view, GST_TYPE_BASE_TRANSFORM)
GST_ELEMENT_REGISTER_DEFINE(gputensorview, "gputensorview", GST_RANK_NONE,
                            gst_gpu_tensor_view_get_type());

static GstStaticPadTemplate sink_template =
    GST_STATIC_PAD_TEMPLATE("sink", GST_PAD_SINK, GST_PAD_ALWAYS,
                            GST_STATIC_CAPS("other/tensors, format=static, num_tensors=1"));
static GstStaticPadTemplate src_template = GST_STATIC_PAD_TEMPLATE(
    "src", GST_PAD_SRC, GST_PAD_ALWAYS, GST_STATIC_CAPS(GST_VIDEO_CAPS_MAKE("RGB")));

/* Pictures lie side by side, and go on in a new row where the sheet would pass the size limit. */
static gboolean lay_out_sheet(const GstCaps *caps, Sheet *sheet, GError **error)
{
    const GppTensorInfo *info = &sheet->info;
    if (!gpp_tensor_info_from_caps(&sheet->info, caps, error))
        return FALSE;

    const GppShape shape = info->shape;
    sheet->tensor =
        (GppJob){.encoding.type = info->type, .target = gpp_shape_target(shape, info->type)};
    sheet->n_pictures = shape.batch_size * shape.clip_length;
    sheet->columns = MIN(sheet->n_pictures, GPP_MAX_SIDE / shape.width);
    const int rows = (sheet->n_pictures + sheet->columns - 1) / sheet->columns;
    if (!gst_video_info_set_format(&sheet->video, GST_VIDEO_FORMAT_RGB,
                                   sheet->columns * shape.width, rows * shape.height))
        return gpp_fail(error, GPP_ERROR_NEGOTIATION, "%d slots of %dx%d do not fit one picture",
                        sheet->n_pictures, shape.width, shape.height);
    gst_structure_get_fraction(gst_caps_get_structure(caps, 0), "framerate", &sheet->video.fps_n,
                               &sheet->video.fps_d);
    return TRUE;
}

/* Only the frame rate carries over. */
static GstCaps *with_rates_of(GstStaticPadTemplate *template, const GstCaps *caps)
{
    g_autoptr(GstCaps) all = gst_static_pad_template_get_caps(template);
    if (gst_caps_is_any(caps))
        return g_steal_pointer(&all);
    GstCaps *possible = gst_caps_new_empty();
    for (guint i = 0; i < gst_caps_get_size(caps); i++) {
        const GValue *rate = gst_structure_get_value(gst_caps_get_structure(caps, i), "framerate");
        GstCaps *one = gst_caps_copy(all);
        /* A tensor from elsewhere may name no rate. */
        if (rate && !GST_VALUE_HOLDS_FRACTION_RANGE(rate))
            gst_caps_set_value(one, "framerate", rate);
        possible = gst_caps_merge(possible, one);
    }
    return possible;
}

static GstCaps *transform_caps(GstBaseTransform *base, GstPadDirection direction, GstCaps *caps,
                               GstCaps *filter)
{
    Sheet sheet;
    g_autoptr(GstCaps) possible =
        direction == GST_PAD_SINK && gst_caps_is_fixed(caps) && lay_out_sheet(caps, &sheet, NULL)
            ? gst_video_info_to_caps(&sheet.video)
            : with_rates_of(direction == GST_PAD_SINK ? &src_template : &sink_template, caps);
    if (filter)
        return gst_caps_intersect_full(filter, possible, GST_CAPS_INTERSECT_FIRST);
    return g_steal_pointer(&possible);
}

static gboolean set_caps(GstBaseTransform *base, GstCaps *input, GstCaps *output)
{
    GError *error = NULL;
    if (lay_out_sheet(input, &((GstGpuTensorView *)base)->sheet, &error))
        return TRUE;
    gpp_post_error(base, error);
    return FALSE;
}

static gboolean transform_size(GstBaseTransform *base, GstPadDirection direction, GstCaps *caps,
                               gsize size, GstCaps *other_caps, gsize *other_size)
{
    *other_size = ((GstGpuTensorView *)base)->sheet.video.size;
    return direction == GST_PAD_SINK;
}

/* Downstream's pool might have strides of its own. */
static gboolean decide_allocation(GstBaseTransform *base, GstQuery *query)
{
    while (gst_query_get_n_allocation_pools(query))
        gst_query_remove_nth_allocation_pool(query, 0);
    return TRUE;
}

static gboolean copy_metadata(GstBaseTransform *base, GstBuffer *tensor, GstBuffer *picture)
{
    gpointer state = NULL;
    for (GstMeta *meta; (meta = gst_buffer_iterate_meta(tensor, &state));)
        if (gpp_meta_is_plain(meta))
            gpp_meta_copy(picture, meta, tensor);
    return gst_buffer_copy_into(picture, tensor, GST_BUFFER_COPY_FLAGS | GST_BUFFER_COPY_TIMESTAMPS,
                                0, -1);
}

static double half_to_double(guint16 bits)
{
    const int exponent = (bits >> 10) & 31, fraction = bits & 1023;
    const double magnitude =
        exponent ? ldexp(1024 + fraction, exponent - 25) : ldexp(fraction, -24);
    return bits & 0x8000 ? -magnitude : magnitude;
}

static double read_value(const GppValues *values, int channel, const guint8 *element)
{
    float single;
    guint16 half;
    switch (values->type) {
    case GPP_TYPE_FLOAT32:
        memcpy(&single, element, sizeof single);
        return single;
    case GPP_TYPE_FLOAT16:
        memcpy(&half, element, sizeof half);
        return half_to_double(half);
    case GPP_TYPE_BFLOAT16:
        memcpy(&half, element, sizeof half);
        memcpy(&single, &(guint32){(guint32)half << 16}, sizeof single);
        return single;
    case GPP_TYPE_INT8:
        return ((double)(gint8)*element - values->zero_point) * values->quant_scale[channel];
    default:
        return ((double)*element - values->zero_point) * values->quant_scale[channel];
    }
}

/* A gradient shows across in red and down in green, around mid-grey. */
static void levels_to_rgb(GppChannelOrder order, const double levels[3], double rgb[3])
{
    for (int c = 0; c < 3; c++)
        rgb[c] = order == GPP_ORDER_GRADIENT ? 128 + (c < 2 ? levels[c] : 0)
                                             : levels[order == GPP_ORDER_GRAY  ? 0
                                                      : order == GPP_ORDER_BGR ? 2 - c
                                                                               : c];
    if (order != GPP_ORDER_YUV)
        return;
    const GppLumaShares k = gpp_luma_shares[GPP_MATRIX_BT601];
    rgb[0] = levels[0] + (levels[2] - 128) * (2 - 2 * k.red);
    rgb[2] = levels[0] + (levels[1] - 128) * (2 - 2 * k.blue);
    rgb[1] = (levels[0] - k.red * rgb[0] - k.blue * rgb[2]) / (1 - k.red - k.blue);
}

static void draw_row(const Sheet *sheet, const GppValues *values, const guint8 *frame, int y,
                     guint8 *shown)
{
    for (int x = 0; x < sheet->info.shape.width; x++) {
        double levels[3] = {0}, rgb[3];
        for (int c = 0; c < sheet->info.shape.channels; c++) {
            const double value =
                read_value(values, c, frame + gpp_job_offset(&sheet->tensor, c, x, y));
            levels[c] = (value * values->std[c] + values->mean[c]) / values->scale[c];
        }
        levels_to_rgb(sheet->info.order, levels, rgb);
        /* NaN shows as black. */
        for (int c = 0; c < 3; c++)
            *shown++ = rgb[c] > 0 ? (guint8)MIN(rgb[c] + 0.5, 255) : 0;
    }
}

static void draw_sheet(const Sheet *sheet, GstBuffer *tensor, const guint8 *data, guint8 *picture)
{
    const GppShape shape = sheet->info.shape;
    const GppGeometry *geometry = gpp_meta_get(tensor);
    GppValues values =
        geometry ? geometry->values : gpp_values_default(sheet->info.order, sheet->info.type);
    values.type = sheet->info.type;
    memset(picture, 0, sheet->video.size);
    for (int i = 0; i < sheet->n_pictures; i++) {
        const guint8 *frame =
            data + gpp_shape_frame_offset(shape, sheet->info.type, i / shape.clip_length,
                                          i % shape.clip_length);
        const size_t left = (size_t)(i % sheet->columns) * shape.width;
        const size_t top = (size_t)(i / sheet->columns) * shape.height;
        for (int y = 0; y < shape.height; y++)
            draw_row(sheet, &values, frame, y,
                     picture + (top + y) * sheet->video.stride[0] + 3 * left);
    }
}

static GstFlowReturn transform(GstBaseTransform *base, GstBuffer *tensor, GstBuffer *picture)
{
    const Sheet *sheet = &((GstGpuTensorView *)base)->sheet;
    GError *error = NULL;
    if (gpp_buffer_is_gap(tensor))
        return GST_BASE_TRANSFORM_FLOW_DROPPED;
    if (!gpp_tensor_info_check_buffer(&sheet->info, tensor, &error))
        return gpp_post_error(base, error);

    GstMapInfo in, out;
    gboolean mapped = gst_buffer_map(tensor, &in, GST_MAP_READ);
    if (mapped) {
        mapped = gst_buffer_map(picture, &out, GST_MAP_WRITE);
        if (mapped) {
            draw_sheet(sheet, tensor, in.data, out.data);
            gst_buffer_unmap(picture, &out);
        }
        gst_buffer_unmap(tensor, &in);
    }
    if (mapped)
        return GST_FLOW_OK;
    return gpp_post_error(base,
                          g_error_new(GPP_ERROR, GPP_ERROR_FRAME, "A buffer cannot be mapped"));
}

static void gst_gpu_tensor_view_class_init(GstGpuTensorViewClass *klass)
{
    GstElementClass *element_class = GST_ELEMENT_CLASS(klass);
    gst_element_class_add_static_pad_template(element_class, &sink_template);
    gst_element_class_add_static_pad_template(element_class, &src_template);
    gst_element_class_set_static_metadata(
        element_class, "Tensor viewer", "Filter/Converter/Video",
        "Shows a tensor as video, with its normalisation undone and its slots side by side",
        GPP_AUTHOR);

    klass->transform_caps = transform_caps;
    klass->set_caps = set_caps;
    klass->transform_size = transform_size;
    klass->decide_allocation = decide_allocation;
    klass->copy_metadata = copy_metadata;
    klass->transform = transform;
}

static void gst_gpu_tensor_view_init(GstGpuTensorView *self)
{
}
