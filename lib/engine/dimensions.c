/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "lib/engine/dimensions.h"

gboolean gpp_dimensions_parse(const char *text, GppDimensions *dimensions, GError **error)
{
    g_auto(GStrv) items = g_strsplit(text, ":", -1);
    *dimensions = (GppDimensions){{1, 1, 1, 1}};
    for (guint i = 0; items[i]; i++) {
        gint64 size;
        if (!g_ascii_string_to_signed(g_strstrip(items[i]), 10, 1, G_MAXINT32, &size, NULL))
            return gpp_fail(error, GPP_ERROR_NEGOTIATION,
                            "dimensions=%s: expected one tensor's positive sizes, such as "
                            "224:224:3:1",
                            text);
        if (i < G_N_ELEMENTS(dimensions->size))
            dimensions->size[i] = (int32_t)size;
        else if (size != 1)
            return gpp_fail(error, GPP_ERROR_NEGOTIATION,
                            "dimensions=%s: every size past the fourth must be 1", text);
    }
    if (!items[0] || (!gpp_dimensions_fit(*dimensions, GPP_LAYOUT_NCHW) &&
                      !gpp_dimensions_fit(*dimensions, GPP_LAYOUT_NHWC)))
        return gpp_fail(error, GPP_ERROR_NEGOTIATION,
                        "dimensions=%s: a picture has 1 or 3 channels, as W:H:C:N or C:W:H:N",
                        text);
    return TRUE;
}

bool gpp_dimensions_fit(GppDimensions dimensions, GppLayout layout)
{
    const int32_t channels = gpp_dimensions_read(dimensions, layout).channels;
    return channels == 1 || channels == 3;
}

GppShape gpp_dimensions_read(GppDimensions dimensions, GppLayout layout)
{
    const int32_t *size = dimensions.size;
    if (layout == GPP_LAYOUT_NHWC)
        return (GppShape){size[1], size[2], size[0], size[3]};
    return (GppShape){size[0], size[1], size[2], size[3]};
}

char *gpp_shape_to_dimensions(GppShape s, GppLayout layout)
{
    if (layout == GPP_LAYOUT_NHWC)
        return g_strdup_printf("%d:%d:%d:%d", s.channels, s.width, s.height, s.batch_size);
    return g_strdup_printf("%d:%d:%d:%d", s.width, s.height, s.channels, s.batch_size);
}

gboolean gpp_shape_check(GppShape shape, GppType type, GError **error)
{
    if (shape.width < 1 || shape.height < 1 || shape.batch_size < 1)
        return gpp_fail(error, GPP_ERROR_NEGOTIATION,
                        "width=%d, height=%d, batch-size=%d: each must be at least 1", shape.width,
                        shape.height, shape.batch_size);
    if (shape.width > GPP_MAX_SIDE || shape.height > GPP_MAX_SIDE)
        return gpp_fail(error, GPP_ERROR_SETTINGS, "width=%d, height=%d: the limit is %d on a side",
                        shape.width, shape.height, GPP_MAX_SIDE);
    if (shape.batch_size > GPP_MAX_SLOTS)
        return gpp_fail(error, GPP_ERROR_SETTINGS, "batch-size=%d: the limit is %d",
                        shape.batch_size, GPP_MAX_SLOTS);

    const guint64 bytes = (guint64)shape.width * shape.height * shape.channels * shape.batch_size *
                          gpp_type_bytes(type);
    if (bytes > GPP_MAX_BUFFER_BYTES)
        return gpp_fail(error, GPP_ERROR_SETTINGS,
                        "width=%d, height=%d and batch-size=%d make a buffer of %" G_GUINT64_FORMAT
                        " bytes; the limit is 2 GiB",
                        shape.width, shape.height, shape.batch_size, bytes);
    return TRUE;
}
