/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "kernels/shape.h"

#include <string.h>

const char *gpp_layout_name(GppLayout layout)
{
    static const char *const names[GPP_N_LAYOUTS] = {
        [GPP_LAYOUT_NCHW] = "nchw",   [GPP_LAYOUT_NHWC] = "nhwc",   [GPP_LAYOUT_NTCHW] = "ntchw",
        [GPP_LAYOUT_NCTHW] = "ncthw", [GPP_LAYOUT_NTHWC] = "nthwc",
    };
    return names[layout];
}

bool gpp_layout_has_time(GppLayout layout)
{
    return strchr(gpp_layout_name(layout), 't');
}

static int32_t *size_of(GppShape *shape, char axis)
{
    switch (axis) {
    case 'n':
        return &shape->batch_size;
    case 't':
        return &shape->clip_length;
    case 'c':
        return &shape->channels;
    case 'h':
        return &shape->height;
    default:
        return &shape->width;
    }
}

int gpp_shape_sizes(GppShape shape, int64_t sizes[GPP_MAX_RANK])
{
    int rank = 0;
    for (const char *axis = gpp_layout_name(shape.layout); *axis; axis++)
        sizes[rank++] = *size_of(&shape, *axis);
    return rank;
}

bool gpp_shape_from_sizes(GppLayout layout, const int64_t *sizes, int rank, GppShape *shape)
{
    const char *axes = gpp_layout_name(layout);
    if (rank != (int)strlen(axes))
        return false;
    *shape = (GppShape){.layout = layout, .clip_length = 1};
    for (int i = 0; i < rank; i++)
        *size_of(shape, axes[i]) = (int32_t)CLAMP(sizes[i], INT32_MIN, INT32_MAX);
    return shape->channels == 1 || shape->channels == 3;
}

uint64_t gpp_shape_stride(GppShape shape, char axis)
{
    const char *faster = strchr(gpp_layout_name(shape.layout), axis);
    uint64_t stride = faster != NULL;
    while (faster && *++faster)
        stride *= (uint64_t)*size_of(&shape, *faster);
    return stride;
}

uint64_t gpp_shape_bytes(GppShape shape, GppType type)
{
    return shape.batch_size * gpp_shape_stride(shape, 'n') * gpp_type_bytes(type);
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
    if (shape.clip_length < 1 || shape.clip_length > GPP_MAX_SLOTS)
        return gpp_fail(error, GPP_ERROR_SETTINGS, "clip-length=%d: the limits are 1 and %d",
                        shape.clip_length, GPP_MAX_SLOTS);

    const uint64_t bytes = gpp_shape_bytes(shape, type);
    if (bytes <= GPP_MAX_BUFFER_BYTES)
        return TRUE;
    g_autofree char *clip = g_strdup_printf(", clip-length=%d", shape.clip_length);
    return gpp_fail(error, GPP_ERROR_SETTINGS,
                    "width=%d, height=%d%s and batch-size=%d make a buffer of %" G_GUINT64_FORMAT
                    " bytes; the limit is 2 GiB",
                    shape.width, shape.height, gpp_layout_has_time(shape.layout) ? clip : "",
                    shape.batch_size, bytes);
}

GppTarget gpp_shape_target(GppShape shape, GppType type)
{
    const size_t element = gpp_type_bytes(type);
    GppTarget target = {
        .width = shape.width,
        .height = shape.height,
        .pixel_elements = (int32_t)gpp_shape_stride(shape, 'w'),
        .row_stride = element * gpp_shape_stride(shape, 'h'),
        .slot_stride = element * gpp_shape_stride(shape, 'n'),
    };
    for (int c = 0; c < shape.channels; c++)
        target.offset[c] = c * element * gpp_shape_stride(shape, 'c');
    return target;
}
