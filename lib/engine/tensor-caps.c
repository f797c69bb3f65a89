/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "lib/engine/tensor-caps.h"

#include "lib/settings/enums.h"

gboolean gpp_dimensions_read(const char *text, GppLayout layout, GppShape *shape, GError **error)
{
    g_auto(GStrv) items = g_strsplit(text, ":", -1);
    int64_t sizes[GPP_MAX_RANK];
    const int rank = gpp_shape_sizes((GppShape){layout, 1, 1, 1, 1, 1}, sizes);
    for (int i = 0; items[i]; i++) {
        gint64 size;
        if (!g_ascii_string_to_signed(g_strstrip(items[i]), 10, 1, G_MAXINT32, &size, NULL))
            return gpp_fail(error, GPP_ERROR_NEGOTIATION,
                            "dimensions=%s: expected one tensor's positive sizes, such as "
                            "224:224:3:1",
                            text);
        if (i < rank)
            sizes[rank - 1 - i] = size;
        else if (size != 1)
            return gpp_fail(
                error, GPP_ERROR_NEGOTIATION, "dimensions=%s: every size past the %s must be 1",
                text, gpp_layout_has_time(layout) ? "fifth" : "fourth, unless clip-length is set,");
    }
    if (items[0] && gpp_shape_from_sizes(layout, sizes, rank, shape))
        return TRUE;
    return gpp_fail(
        error, GPP_ERROR_NEGOTIATION, "dimensions=%s: a picture has 1 or 3 channels, as %s", text,
        gpp_layout_has_time(layout) ? "W:H:C:T:N, W:H:T:C:N or C:W:H:T:N" : "W:H:C:N or C:W:H:N");
}

char *gpp_dimensions_write(GppShape shape)
{
    int64_t sizes[GPP_MAX_RANK];
    GString *text = g_string_new(NULL);
    for (int i = gpp_shape_sizes(shape, sizes) - 1; i >= 0; i--)
        g_string_append_printf(text, "%" G_GINT64_FORMAT "%s", sizes[i], i ? ":" : "");
    return g_string_free(text, FALSE);
}

/* -1 if the field is missing, or is no nick of the enumeration. */
static int read_enum(const GstStructure *tensor, const char *field, GppEnum which)
{
    const char *nick = gst_structure_get_string(tensor, field);
    GEnumClass *values = g_type_class_peek(gpp_enum_type(which));
    const GEnumValue *found = nick ? g_enum_get_value_by_nick(values, nick) : NULL;
    return found ? found->value : -1;
}

/* A tensor from elsewhere may name no layout, or one that its sizes contradict. */
static gboolean read_shape(const GstStructure *tensor, GppShape *shape, GError **error)
{
    const char *text = gst_structure_get_string(tensor, "dimensions");
    const int named = read_enum(tensor, "layout", GPP_ENUM_LAYOUT);
    text = text ? text : "";
    return (named >= 0 && gpp_dimensions_read(text, named, shape, NULL)) ||
           gpp_dimensions_read(text, GPP_LAYOUT_NCHW, shape, NULL) ||
           gpp_dimensions_read(text, GPP_LAYOUT_NHWC, shape, error);
}

gboolean gpp_tensor_info_from_caps(GppTensorInfo *info, const GstCaps *caps, GError **error)
{
    const GstStructure *tensor = gst_caps_is_fixed(caps) ? gst_caps_get_structure(caps, 0) : NULL;
    if (!tensor || !gst_structure_has_name(tensor, "other/tensors"))
        return gpp_fail(error, GPP_ERROR_NEGOTIATION, "Expected fixed other/tensors caps, not %s",
                        tensor ? gst_structure_get_name(tensor) : "open ones");
    if (!read_shape(tensor, &info->shape, error))
        return FALSE;

    const int type = read_enum(tensor, "types", GPP_ENUM_DTYPE);
    const char *type_name = gst_structure_get_string(tensor, "types");
    if (type < 0)
        return gpp_fail(error, GPP_ERROR_NEGOTIATION,
                        "types=%s: expected a dtype such as float32 or uint8",
                        type_name ? type_name : "");

    const int order = read_enum(tensor, "channel-order", GPP_ENUM_CHANNEL_ORDER);
    info->order = order >= 0 && gpp_order_channels(order) == info->shape.channels ? order
                  : info->shape.channels == 1                                     ? GPP_ORDER_GRAY
                                                                                  : GPP_ORDER_RGB;
    info->type = type;
    info->size = gpp_shape_bytes(info->shape, type);
    return gpp_shape_check(info->shape, type, error);
}

gboolean gpp_tensor_info_check_buffer(const GppTensorInfo *info, GstBuffer *buffer, GError **error)
{
    if (gst_buffer_get_size(buffer) == info->size)
        return TRUE;
    return gpp_fail(error, GPP_ERROR_FRAME, "The tensor has %zu bytes, but its caps say %zu",
                    gst_buffer_get_size(buffer), info->size);
}
