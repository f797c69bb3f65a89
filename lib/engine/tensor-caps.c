/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "lib/engine/tensor-caps.h"

#include <string.h>

#include "lib/settings/enums.h"

/* `last` names the last size that may be more than 1, for the error. */
static gboolean read_sizes(const char *text, int64_t *sizes, int rank, const char *last,
                           GError **error)
{
    g_auto(GStrv) items = g_strsplit(text, ":", -1);
    for (int i = 0; i < rank; i++)
        sizes[i] = items[0] ? 1 : 0;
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
            return gpp_fail(error, GPP_ERROR_NEGOTIATION,
                            "dimensions=%s: every size past the %s must be 1", text, last);
    }
    return TRUE;
}

gboolean gpp_dimensions_read(const char *text, GppLayout layout, bool gradient, GppShape *shape,
                             GError **error)
{
    const bool timed = gpp_layout_has_time(layout);
    const int rank = timed ? 5 : 4;
    int64_t sizes[GPP_MAX_RANK];
    if (!read_sizes(text, sizes, rank, timed ? "fifth" : "fourth, unless clip-length is set,",
                    error))
        return FALSE;
    if (gpp_shape_from_sizes(layout, sizes, rank, shape) && (gradient || shape->channels != 2))
        return TRUE;
    return gpp_fail(error, GPP_ERROR_NEGOTIATION,
                    "dimensions=%s: a picture has 1 or 3 channels, or 2 with "
                    "channel-order=gradient, as %s",
                    text, timed ? "W:H:C:T:N, W:H:T:C:N or C:W:H:T:N" : "W:H:C:N or C:W:H:N");
}

gboolean gpp_dimensions_read_matrix(const char *text, int64_t sizes[2], GError **error)
{
    return read_sizes(text, sizes, 2, "second, with layout=patches,", error);
}

bool gpp_dimensions_match(const char *text, GppShape shape)
{
    int64_t own[GPP_MAX_RANK], read[GPP_MAX_RANK];
    const int rank = gpp_shape_sizes(shape, own);
    return read_sizes(text, read, rank, "", NULL) && !memcmp(own, read, rank * sizeof *own);
}

char *gpp_dimensions_write(GppShape shape)
{
    int64_t sizes[GPP_MAX_RANK];
    GString *text = g_string_new(NULL);
    for (int i = gpp_shape_sizes(shape, sizes) - 1; i >= 0; i--)
        g_string_append_printf(text, "%" G_GINT64_FORMAT "%s", sizes[i], i ? ":" : "");
    return g_string_free(text, FALSE);
}

/* The numbers that caps state beside the dimensions of patches. */
static const struct {
    const char *name;
    size_t offset;
} patch_fields[] = {
    {"width", offsetof(GppShape, width)},
    {"height", offsetof(GppShape, height)},
    {"batch-size", offsetof(GppShape, batch_size)},
    {"clip-length", offsetof(GppShape, clip_length)},
    {"patch-size", offsetof(GppShape, patches.size)},
    {"patch-merge", offsetof(GppShape, patches.merge)},
    {"patch-frames", offsetof(GppShape, patches.frames)},
};

void gpp_tensor_caps_set_shape(GstStructure *tensor, GppShape shape)
{
    for (size_t i = 0; i < G_N_ELEMENTS(patch_fields); i++) {
        if (shape.layout == GPP_LAYOUT_PATCHES)
            gst_structure_set(tensor, patch_fields[i].name, G_TYPE_INT,
                              G_STRUCT_MEMBER(int32_t, &shape, patch_fields[i].offset), NULL);
        else
            gst_structure_remove_field(tensor, patch_fields[i].name);
    }
    if (!gst_structure_has_field(tensor, "dimensions")) {
        g_autofree char *dimensions = gpp_dimensions_write(shape);
        gst_structure_set(tensor, "dimensions", G_TYPE_STRING, dimensions, NULL);
    }
}

/* -1 if the field is missing, or is no nick of the enumeration. */
static int read_enum(const GstStructure *tensor, const char *field, GppEnum which)
{
    const char *nick = gst_structure_get_string(tensor, field);
    GEnumClass *values = g_type_class_peek(gpp_enum_type(which));
    const GEnumValue *found = nick ? g_enum_get_value_by_nick(values, nick) : NULL;
    return found ? found->value : -1;
}

static gboolean read_patches(const GstStructure *tensor, const char *dimensions, int order,
                             GppShape *shape, GError **error)
{
    *shape = (GppShape){GPP_LAYOUT_PATCHES, .channels = order < 0 ? 3 : gpp_order_channels(order)};
    for (size_t i = 0; i < G_N_ELEMENTS(patch_fields); i++)
        if (!gst_structure_get_int(tensor, patch_fields[i].name,
                                   G_STRUCT_MEMBER_P(shape, patch_fields[i].offset)))
            return gpp_fail(error, GPP_ERROR_NEGOTIATION,
                            "Caps with layout=patches must state %s, as gpupreproc's do",
                            patch_fields[i].name);
    if (!gpp_shape_check(*shape, GPP_TYPE_UINT8, error))
        return FALSE;
    return gpp_dimensions_match(dimensions, *shape) ||
           gpp_fail(error, GPP_ERROR_NEGOTIATION,
                    "dimensions=%s are not those of the patches that the caps describe",
                    dimensions);
}

/* A tensor from elsewhere may name no layout, or one that its sizes contradict. */
static gboolean read_shape(const GstStructure *tensor, GppShape *shape, GError **error)
{
    const char *text = gst_structure_get_string(tensor, "dimensions");
    const int named = read_enum(tensor, "layout", GPP_ENUM_LAYOUT);
    const int order = read_enum(tensor, "channel-order", GPP_ENUM_CHANNEL_ORDER);
    const bool gradient = order == GPP_ORDER_GRADIENT;
    text = text ? text : "";
    if (named == GPP_LAYOUT_PATCHES)
        return read_patches(tensor, text, order, shape, error);
    return (named >= 0 && gpp_dimensions_read(text, named, gradient, shape, NULL)) ||
           gpp_dimensions_read(text, GPP_LAYOUT_NCHW, gradient, shape, NULL) ||
           gpp_dimensions_read(text, GPP_LAYOUT_NHWC, gradient, shape, error);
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
