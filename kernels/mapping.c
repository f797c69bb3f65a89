/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "kernels/mapping.h"

#include <math.h>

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
    const GppTurn turn = gpp_direction_turn(mapping->orientation);
    const int slot_axis = frame_axis ^ turn.transpose;
    Interval frame = interval_of(mapping->crop, frame_axis);
    if (frame_axis ? turn.flip_y : turn.flip_x)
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
    GppHomography homography = {.m[2][2] = 1};
    for (int axis = 0; axis < 2; axis++) {
        const AxisPair pair = pair_axis(mapping, axis);
        fill_row(homography.m[pair.frame_axis], pair.slot_axis, pair.slot, pair.frame);
    }
    return homography;
}

GppHomography gpp_mapping_to_slot(const GppMapping *mapping)
{
    GppHomography homography = {.m[2][2] = 1};
    for (int axis = 0; axis < 2; axis++) {
        const AxisPair pair = pair_axis(mapping, axis);
        fill_row(homography.m[pair.slot_axis], pair.frame_axis, pair.frame, pair.slot);
    }
    return homography;
}

GppPoint gpp_homography_apply(const GppHomography *homography, GppPoint point)
{
    const double(*m)[3] = homography->m;
    const double w = m[2][0] * point.x + m[2][1] * point.y + m[2][2];
    return (GppPoint){(m[0][0] * point.x + m[0][1] * point.y + m[0][2]) / w,
                      (m[1][0] * point.x + m[1][1] * point.y + m[1][2]) / w};
}

/* Divides last, unlike the matrix, so that the picture's edges map to whole numbers exactly. */
static double rescale(double position, Interval from, Interval to)
{
    return to.start + (position - from.start) * to.length / from.length;
}

GppPoint gpp_mapping_point_to_frame(const GppMapping *mapping, GppPoint point)
{
    const double in_slot[] = {point.x, point.y};
    const AxisPair x = pair_axis(mapping, 0), y = pair_axis(mapping, 1);
    return (GppPoint){rescale(in_slot[x.slot_axis], x.slot, x.frame),
                      rescale(in_slot[y.slot_axis], y.slot, y.frame)};
}

static Interval between(double a, double b)
{
    return (Interval){fmin(a, b), fabs(b - a)};
}

static bool rescale_side(Interval side, Interval from, Interval to, Interval *result)
{
    if (!isfinite(side.start + side.length))
        return false;
    const Interval bounds = between(from.start, from.start + from.length);
    side = between(side.start, side.start + side.length);
    const double low = fmax(side.start, bounds.start);
    const double high = fmin(side.start + side.length, bounds.start + bounds.length);
    *result = between(rescale(low, from, to), rescale(high, from, to));
    return side.length > 0 ? low < high : low <= high;
}

static bool map_box(const GppMapping *mapping, bool to_frame, GppBox *box)
{
    const Interval sides[] = {{box->x, box->width}, {box->y, box->height}};
    Interval mapped[2] = {0};
    for (int axis = 0; axis < 2; axis++) {
        const AxisPair p = pair_axis(mapping, axis);
        if (to_frame ? !rescale_side(sides[p.slot_axis], p.slot, p.frame, &mapped[p.frame_axis])
                     : !rescale_side(sides[p.frame_axis], p.frame, p.slot, &mapped[p.slot_axis]))
            return false;
    }
    *box = (GppBox){mapped[0].start, mapped[1].start, mapped[0].length, mapped[1].length};
    return true;
}

bool gpp_mapping_box_to_frame(const GppMapping *mapping, GppBox *box)
{
    return map_box(mapping, true, box);
}

bool gpp_mapping_box_to_slot(const GppMapping *mapping, GppBox *box)
{
    return map_box(mapping, false, box);
}
