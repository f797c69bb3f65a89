/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <gst/video/video.h>

#include "kernels/geometry.h"
#include "lib/gpupreproc.h"

typedef struct Step {
    GppRect crop, scaled;
    GppTurn turn;
} Step;

typedef struct Point {
    double x, y;
} Point;

static const GstStructure *structure_in(const GValue *value)
{
    return GST_VALUE_HOLDS_STRUCTURE(value) ? gst_value_get_structure(value) : NULL;
}

static const GstStructure *find_slot(const GstStructure *meta, int index)
{
    const GValue *slots = meta ? gst_structure_get_value(meta, "slots") : NULL;
    for (guint i = 0; GST_VALUE_HOLDS_ARRAY(slots) && i < gst_value_array_get_size(slots); i++) {
        const GstStructure *slot = structure_in(gst_value_array_get_value(slots, i));
        int found;
        if (slot && gst_structure_get_int(slot, "slot", &found) && found == index)
            return slot;
    }
    return NULL;
}

static bool read_step(const GstStructure *slot, Step *step)
{
    g_autoptr(GEnumClass) directions = g_type_class_ref(GST_TYPE_VIDEO_ORIENTATION_METHOD);
    const char *nick = gst_structure_get_string(slot, "direction");
    const GEnumValue *direction = nick ? g_enum_get_value_by_nick(directions, nick) : NULL;
    if (!direction || direction->value > GPP_DIRECTION_UR_LL)
        return false;
    step->turn = gpp_direction_turn(direction->value);

    /* clang-format off */
    return gst_structure_get(slot,
        "crop-x", G_TYPE_INT, &step->crop.x,
        "crop-y", G_TYPE_INT, &step->crop.y,
        "crop-width", G_TYPE_INT, &step->crop.width,
        "crop-height", G_TYPE_INT, &step->crop.height,
        "offset-x", G_TYPE_INT, &step->scaled.x,
        "offset-y", G_TYPE_INT, &step->scaled.y,
        "scaled-width", G_TYPE_INT, &step->scaled.width,
        "scaled-height", G_TYPE_INT, &step->scaled.height,
        NULL) && step->scaled.width > 0 && step->scaled.height > 0;
    /* clang-format on */
}

static Point step_back(const Step *step, Point point, bool clip)
{
    /* As fractions of the picture's sides. */
    Point part = {(point.x - step->scaled.x) / step->scaled.width,
                  (point.y - step->scaled.y) / step->scaled.height};
    if (clip)
        part = (Point){CLAMP(part.x, 0, 1), CLAMP(part.y, 0, 1)};
    if (step->turn.transpose)
        part = (Point){part.y, part.x};
    return (Point){step->crop.x + (step->turn.flip_x ? 1 - part.x : part.x) * step->crop.width,
                   step->crop.y + (step->turn.flip_y ? 1 - part.y : part.y) * step->crop.height};
}

/* Other elements copy the meta even when they scale or crop. */
static bool is_frame_of(const GstStructure *slot, const GstStructure *previous)
{
    int width, height, frame_width, frame_height;
    return gst_structure_get_int(previous, "width", &width) &&
           gst_structure_get_int(previous, "height", &height) &&
           gst_structure_get_int(slot, "frame-width", &frame_width) &&
           gst_structure_get_int(slot, "frame-height", &frame_height) && width == frame_width &&
           height == frame_height;
}

static bool map_to_frame(GstBuffer *buffer, int index, bool clip, Point *point)
{
    GstCustomMeta *meta = gst_buffer_get_custom_meta(buffer, "GstGpuPreprocMeta");
    const GstStructure *slot = find_slot(meta ? gst_custom_meta_get_structure(meta) : NULL, index);
    if (!slot)
        return false;

    while (slot) {
        Step step;
        const GstStructure *previous = structure_in(gst_structure_get_value(slot, "previous"));
        if (!read_step(slot, &step) || (previous && !is_frame_of(slot, previous)))
            return false;
        *point = step_back(&step, *point, clip);
        slot = find_slot(previous, 0);
    }
    return true;
}

gboolean gst_gpu_preproc_point_to_frame(GstBuffer *buffer, gint slot, gdouble *x, gdouble *y)
{
    g_return_val_if_fail(GST_IS_BUFFER(buffer) && x && y, FALSE);

    Point point = {*x, *y};
    if (!map_to_frame(buffer, slot, false, &point))
        return FALSE;
    *x = point.x;
    *y = point.y;
    return TRUE;
}

gboolean gst_gpu_preproc_box_to_frame(GstBuffer *buffer, gint slot, gdouble *x, gdouble *y,
                                      gdouble *width, gdouble *height)
{
    g_return_val_if_fail(GST_IS_BUFFER(buffer) && x && y && width && height, FALSE);

    Point near = {*x, *y}, far = {*x + *width, *y + *height};
    if (!map_to_frame(buffer, slot, true, &near) || !map_to_frame(buffer, slot, true, &far))
        return FALSE;
    *x = MIN(near.x, far.x);
    *y = MIN(near.y, far.y);
    *width = MAX(near.x, far.x) - *x;
    *height = MAX(near.y, far.y) - *y;
    return TRUE;
}
