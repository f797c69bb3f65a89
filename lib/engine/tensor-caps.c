/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "lib/engine/tensor-caps.h"

const char *gpp_tensor_type_name(GppType type)
{
    static const char *const names[] = {
        [GPP_TYPE_FLOAT32] = "float32",
        [GPP_TYPE_FLOAT16] = "float16",
        [GPP_TYPE_UINT8] = "uint8",
        [GPP_TYPE_INT8] = "int8",
    };
    return names[type];
}

static const char *text_of(const GstStructure *structure, const char *field)
{
    const char *text = gst_structure_get_string(structure, field);
    return text ? text : "";
}

static gboolean read_type(const char *name, GppType *type, GError **error)
{
    for (*type = GPP_TYPE_FLOAT32; *type <= GPP_TYPE_INT8; (*type)++)
        if (g_str_equal(name, gpp_tensor_type_name(*type)))
            return TRUE;
    return gpp_fail(error, GPP_ERROR_NEGOTIATION,
                    "types=%s: expected float32, float16, uint8 or int8", name);
}

gboolean gpp_tensor_info_from_caps(GppTensorInfo *info, const GstCaps *caps, GError **error)
{
    const GstStructure *tensor = gst_caps_is_fixed(caps) ? gst_caps_get_structure(caps, 0) : NULL;
    if (!tensor || !gst_structure_has_name(tensor, "other/tensors"))
        return gpp_fail(error, GPP_ERROR_NEGOTIATION, "Expected fixed other/tensors caps, not %s",
                        tensor ? gst_structure_get_name(tensor) : "open ones");
    GppDimensions dimensions;
    if (!gpp_dimensions_parse(text_of(tensor, "dimensions"), &dimensions, error) ||
        !read_type(text_of(tensor, "types"), &info->type, error))
        return FALSE;

    const bool interleaved = !gpp_dimensions_fit(dimensions, GPP_LAYOUT_NCHW) ||
                             (gpp_dimensions_fit(dimensions, GPP_LAYOUT_NHWC) &&
                              g_str_equal(text_of(tensor, "layout"), "nhwc"));
    const bool bgr = g_str_equal(text_of(tensor, "channel-order"), "bgr");
    info->layout = interleaved ? GPP_LAYOUT_NHWC : GPP_LAYOUT_NCHW;
    const GppShape shape = info->shape = gpp_dimensions_read(dimensions, info->layout);
    info->order = shape.channels == 1 ? GPP_ORDER_GRAY : bgr ? GPP_ORDER_BGR : GPP_ORDER_RGB;
    info->size = (gsize)shape.width * shape.height * shape.channels * shape.batch_size *
                 gpp_type_bytes(info->type);
    return gpp_shape_check(shape, info->type, error);
}

gboolean gpp_tensor_info_check_buffer(const GppTensorInfo *info, GstBuffer *buffer, GError **error)
{
    if (gst_buffer_get_size(buffer) == info->size)
        return TRUE;
    return gpp_fail(error, GPP_ERROR_FRAME, "The tensor has %zu bytes, but its caps say %zu",
                    gst_buffer_get_size(buffer), info->size);
}
