/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "kernels/mapping.h"

#include <math.h>

enum {
    /* Points on each side of a box that are taken through a lens, which bends the sides. */
    OUTLINE_STEPS = 16
};

gboolean gpp_map_crop(const GppScaling *scaling, GppRect crop, double pixel_aspect,
                      GppOrientation orientation, int width, int height, GppMapping *mapping,
                      GError **error)
{
    *mapping = (GppMapping){.crop = crop, .orientation = orientation};
    return gpp_fit_picture(scaling, gpp_shown_extent(crop, pixel_aspect, orientation), width,
                           height, &mapping->scaled, error);
}

static GppBox box_around(const GppPoint *points, int n_points)
{
    /* Points that are NaN fail every comparison. With no others, the box is not finite. */
    GppPoint low = {INFINITY, INFINITY}, high = {-INFINITY, -INFINITY};
    for (int i = 0; i < n_points; i++) {
        low = (GppPoint){MIN(points[i].x, low.x), MIN(points[i].y, low.y)};
        high = (GppPoint){MAX(points[i].x, high.x), MAX(points[i].y, high.y)};
    }
    return (GppBox){low.x, low.y, high.x - low.x, high.y - low.y};
}

gboolean gpp_map_quad(const GppScaling *scaling, const GppQuad *quad, int width, int height,
                      GppMapping *mapping, GError **error)
{
    const GppBox bounds = box_around(quad->corner, 4);
    const double left = floor(bounds.x + 0.5), top = floor(bounds.y + 0.5);
    *mapping = (GppMapping){
        .kind = GPP_MAPPING_QUAD,
        .crop = {(int32_t)left, (int32_t)top,
                 (int32_t)CLAMP(floor(bounds.x + bounds.width + 0.5) - left, 1, INT32_MAX),
                 (int32_t)CLAMP(floor(bounds.y + bounds.height + 0.5) - top, 1, INT32_MAX)},
    };
    if (!gpp_fit_picture(scaling, gpp_quad_extent(quad), width, height, &mapping->scaled, error))
        return FALSE;
    mapping->quad = gpp_homography_to_quad(mapping->scaled, quad);
    return TRUE;
}

/* A stretch of one axis, which may run backwards. */
typedef struct Interval {
    double start, length;
} Interval;

/* An axis of the frame, and the axis of the slot that shows it. */
typedef struct AxisPair {
    int frame_axis, slot_axis;
    Interval frame, slot;
} AxisPair;

static Interval interval_of(GppRect rect, int axis)
{
    return axis ? (Interval){rect.y, rect.height} : (Interval){rect.x, rect.width};
}

static AxisPair pair_axis(const GppMapping *mapping, int frame_axis)
{
    const GppFlips flips = gpp_orientation_flips(mapping->orientation);
    const int slot_axis = frame_axis ^ flips.transpose;
    Interval frame = interval_of(mapping->crop, frame_axis);
    if (frame_axis ? flips.flip_y : flips.flip_x)
        frame = (Interval){frame.start + frame.length, -frame.length};
    return (AxisPair){frame_axis, slot_axis, frame, interval_of(mapping->scaled, slot_axis)};
}

static void fill_row(double row[3], int from_axis, Interval from, Interval to)
{
    row[from_axis] = to.length / from.length;
    row[2] = to.start - from.start * row[from_axis];
}

GppHomography gpp_mapping_to_frame(const GppMapping *mapping)
{
    if (mapping->kind == GPP_MAPPING_QUAD)
        return mapping->quad;
    GppHomography homography = {.m[2][2] = 1};
    for (int axis = 0; axis < 2; axis++) {
        const AxisPair pair = pair_axis(mapping, axis);
        fill_row(homography.m[pair.frame_axis], pair.slot_axis, pair.slot, pair.frame);
    }
    return homography;
}

GppHomography gpp_mapping_to_slot(const GppMapping *mapping)
{
    if (mapping->kind == GPP_MAPPING_QUAD)
        return gpp_homography_invert(&mapping->quad);
    GppHomography homography = {.m[2][2] = 1};
    for (int axis = 0; axis < 2; axis++) {
        const AxisPair pair = pair_axis(mapping, axis);
        fill_row(homography.m[pair.slot_axis], pair.frame_axis, pair.frame, pair.slot);
    }
    return homography;
}

/* Divides last, unlike the matrix, so that the picture's edges map to whole numbers exactly. */
static double rescale(double position, Interval from, Interval to)
{
    return to.start + (position - from.start) * to.length / from.length;
}

GppPoint gpp_mapping_point_to_frame(const GppMapping *mapping, GppPoint point)
{
    if (mapping->kind == GPP_MAPPING_QUAD) {
        point = gpp_homography_apply(&mapping->quad, point);
    } else {
        const double in_slot[] = {point.x, point.y};
        const AxisPair x = pair_axis(mapping, 0), y = pair_axis(mapping, 1);
        point = (GppPoint){rescale(in_slot[x.slot_axis], x.slot, x.frame),
                           rescale(in_slot[y.slot_axis], y.slot, y.frame)};
    }
    return mapping->lens ? gpp_lens_distort(mapping->lens, mapping->frame_size, point) : point;
}

GppPoint gpp_mapping_point_to_slot(const GppMapping *mapping, GppPoint point)
{
    if (mapping->lens)
        point = gpp_lens_undistort(mapping->lens, mapping->frame_size, point);
    if (mapping->kind == GPP_MAPPING_QUAD) {
        const GppHomography to_slot = gpp_mapping_to_slot(mapping);
        return gpp_homography_apply(&to_slot, point);
    }
    double in_slot[2] = {0};
    const AxisPair x = pair_axis(mapping, 0), y = pair_axis(mapping, 1);
    in_slot[x.slot_axis] = rescale(point.x, x.frame, x.slot);
    in_slot[y.slot_axis] = rescale(point.y, y.frame, y.slot);
    return (GppPoint){in_slot[0], in_slot[1]};
}

/* A side with no length may lie on the edge. */
static bool clip_side(double *start, double *length, Interval bounds)
{
    const double low = fmax(fmin(*start, *start + *length), bounds.start);
    const double high = fmin(fmax(*start, *start + *length), bounds.start + bounds.length);
    const bool overlaps = isfinite(*start + *length) && (*length != 0 ? low < high : low <= high);
    *start = low;
    *length = high - low;
    return overlaps;
}

bool gpp_box_clip(GppBox *box, GppRect bounds)
{
    GppBox clipped = *box;
    if (!clip_side(&clipped.x, &clipped.width, interval_of(bounds, 0)) ||
        !clip_side(&clipped.y, &clipped.height, interval_of(bounds, 1)))
        return false;
    *box = clipped;
    return true;
}

static void round_side(double start, double length, int32_t *first, int32_t *count)
{
    *first = (int32_t)floor(start + 0.5);
    *count = (int32_t)floor(start + length + 0.5) - *first;
    if (*count < 1) {
        *first = (int32_t)floor(start + length / 2);
        *count = 1;
    }
}

GppRect gpp_box_round(GppBox box)
{
    GppRect rect;
    round_side(box.x, box.width, &rect.x, &rect.width);
    round_side(box.y, box.height, &rect.y, &rect.height);
    return rect;
}

static GppBox map_outline(const GppMapping *mapping, GppBox box,
                          GppPoint (*map)(const GppMapping *, GppPoint))
{
    const int steps = mapping->lens ? OUTLINE_STEPS : 1;
    const double right = box.x + box.width, bottom = box.y + box.height;
    GppPoint outline[4 * OUTLINE_STEPS];
    for (int i = 0; i < steps; i++) {
        const double dx = box.width * i / steps, dy = box.height * i / steps;
        outline[4 * i] = map(mapping, (GppPoint){box.x + dx, box.y});
        outline[4 * i + 1] = map(mapping, (GppPoint){right, box.y + dy});
        outline[4 * i + 2] = map(mapping, (GppPoint){right - dx, bottom});
        outline[4 * i + 3] = map(mapping, (GppPoint){box.x, bottom - dy});
    }
    return box_around(outline, 4 * steps);
}

bool gpp_mapping_box_to_frame(const GppMapping *mapping, GppBox *box)
{
    GppBox mapped = *box;
    if (!gpp_box_clip(&mapped, mapping->scaled))
        return false;
    mapped = map_outline(mapping, mapped, gpp_mapping_point_to_frame);
    if (!isfinite(mapped.width + mapped.height))
        return false;
    *box = mapped;
    return true;
}

bool gpp_mapping_box_to_slot(const GppMapping *mapping, GppBox *box)
{
    if (!isfinite(box->x + box->y + box->width + box->height))
        return false;
    GppBox mapped = map_outline(mapping, *box, gpp_mapping_point_to_slot);
    if (!gpp_box_clip(&mapped, mapping->scaled))
        return false;
    *box = mapped;
    return true;
}
