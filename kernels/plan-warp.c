/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The part of the plan that is a warp's own: its grid, its positions and what it reads. */
#include <math.h>

#include "kernels/plan.h"

enum {
    /* A step is rounded, and this many add up to 1/2000 pixel. */
    MOST_AFFINE_RUN_BITS = 6,
    /* A position that is exactly on the border between two pixels must stay in the second,
     * whichever way it was rounded. */
    NEAREST_NUDGE = 40,
    /* Samples before and after a position's own that a filter may read, with one for rounding. */
    TAPS_BEFORE = 2,
    TAPS_AFTER = 3,
};

static double step_length(const GppMapping *mapping, GppPoint center, double dx, double dy)
{
    const GppPoint a =
        gpp_mapping_point_to_frame(mapping, (GppPoint){center.x - dx, center.y - dy});
    const GppPoint b =
        gpp_mapping_point_to_frame(mapping, (GppPoint){center.x + dx, center.y + dy});
    return hypot(b.x - a.x, b.y - a.y);
}

static void plan_filter(const GppSlotRequest *request, GppRect place, GppWarp *warp)
{
    const GppMethod method = request->scaling->method;
    const bool averages = method == GPP_METHOD_AREA || method == GPP_METHOD_LANCZOS ||
                          (request->scaling->antialias && method != GPP_METHOD_NEAREST);
    warp->filter = method == GPP_METHOD_NEAREST                ? GPP_WARP_NEAREST
                   : method == GPP_METHOD_BICUBIC && !averages ? GPP_WARP_BICUBIC
                                                               : GPP_WARP_BILINEAR;
    warp->samples = 1;
    if (!averages)
        return;
    const GppPoint center = {place.x + place.width / 2.0, place.y + place.height / 2.0};
    const double step = fmax(step_length(request->mapping, center, 0.5, 0),
                             step_length(request->mapping, center, 0, 0.5));
    /* The small term keeps rounding noise from breaking a tie. */
    warp->samples = (int32_t)fmin(fmax(floor(step + 0.75 + 1e-9), 1), GPP_MAX_WARP_SAMPLES);
}

static GppMeshRequest describe_grid(const GppSlotRequest *request, GppRect place, int samples)
{
    const double step = 1.0 / samples;
    const GppHomography to_slot = {
        {{step, 0, place.x + step / 2}, {0, step, place.y + step / 2}, {0, 0, 1}}};
    const GppHomography to_picture = gpp_mapping_to_frame(request->mapping);
    GppMeshRequest grid = {
        .to_picture = gpp_homography_compose(&to_picture, &to_slot),
        .visible = request->visible,
        .columns = place.width * samples,
        .rows = place.height * samples,
        .repeats_edge = request->repeats_edge,
    };
    if (request->mapping->lens)
        grid.lens = *request->mapping->lens;
    return grid;
}

/* The lowest and the highest position along an axis, in pixels. */
typedef struct Reach {
    double low, high;
} Reach;

/* Regions are bounded, so that no position leaves 32.32 fixed point. */
static Reach plan_affine_axis(const GppMeshRequest *grid, int axis, GppWarp *warp)
{
    const double *row = grid->to_picture.m[axis];
    const double origin = row[2] + (axis ? grid->visible.y : grid->visible.x) - 0.5;
    /* A grid of one column or row has a step that nothing takes, and that may be huge. */
    const double across = grid->columns > 1 ? row[0] : 0, down = grid->rows > 1 ? row[1] : 0;
    warp->axis[axis].origin = gpp_fixed_point(origin);
    warp->axis[axis].across = gpp_fixed_point(across);
    warp->axis[axis].down = gpp_fixed_point(down);
    while (warp->run_bits > 0 &&
           fabs(across) * (1 << warp->run_bits) * (1 << GPP_POSITION_BITS) > GPP_WARP_MARGIN / 2.0)
        warp->run_bits--;

    const double width = across * (grid->columns - 1), height = down * (grid->rows - 1);
    return (Reach){origin + MIN(width, 0) + MIN(height, 0),
                   origin + MAX(width, 0) + MAX(height, 0)};
}

/* Taps are clamped to the samples that the positions reach. That is the same as repeating the
 * frame's edge, and it tells a GPU which part of the frame to copy. */
static void plan_reads(const GppSlotRequest *request, int axis, Reach reach, GppSlot *slot)
{
    const GppFrame *frame = request->frame;
    const int32_t start = axis ? request->visible.y : request->visible.x;
    const int32_t end = start + (axis ? request->visible.height : request->visible.width);
    const bool nearest = slot->warp.filter == GPP_WARP_NEAREST;
    const bool cosited = axis ? frame->color.cosited_y : frame->color.cosited_x;
    const int32_t one = 1 << GPP_POSITION_BITS, to_nearest = one / 2 + NEAREST_NUDGE;
    const int32_t rounding = one >> (GPP_COVERAGE_BITS + 1);

    GppWarpAxis *positions = &slot->warp.axis[axis];
    positions->low = nearest ? start * one - to_nearest - 1 : (start - 1) * one - rounding;
    positions->high = end * one + (nearest ? -to_nearest : rounding);
    slot->warp.is_covered &=
        request->repeats_edge || (reach.low > start + 0.01 && reach.high < end - 1.01);
    const int64_t lowest = gpp_fixed_point(reach.low) >> 32,
                  highest = gpp_fixed_point(reach.high) >> 32;
    for (int group = 0; group < 2; group++) {
        const int shift = !group ? 0 : axis ? frame->format->shift_y : frame->format->shift_x;
        const int32_t least = start >> shift, most = (end - 1) >> shift;
        const int64_t first = (lowest >> shift) - TAPS_BEFORE,
                      last = (highest >> shift) + TAPS_AFTER;
        GppAxis *samples = axis ? &slot->y[group] : &slot->x[group];
        samples->first = (int32_t)CLAMP(first, least, most);
        samples->n_samples = (int32_t)CLAMP(last, least, most) - samples->first + 1;

        const int32_t siting = shift && !cosited ? -one / 2 : 0;
        positions->bias[group] = (nearest ? to_nearest : siting) - (samples->first << shift) * one;
    }
}

gboolean gpp_plan_warp(const GppSlotRequest *request, GppTableCache *tables, GppSlot *slot,
                       GError **error)
{
    GppWarp *warp = &slot->warp;
    slot->filter = GPP_FILTER_WARP;
    slot->columns = slot->place.width;
    slot->rows = slot->place.height;
    warp->is_covered = true;
    warp->run_bits = MOST_AFFINE_RUN_BITS;
    plan_filter(request, slot->place, warp);

    const GppMeshRequest grid = describe_grid(request, slot->place, warp->samples);
    if (grid.lens.width || grid.to_picture.m[2][0] != 0 || grid.to_picture.m[2][1] != 0) {
        slot->mesh = gpp_table_cache_get_mesh(tables, &grid);
        if (!slot->mesh)
            return gpp_fail(error, GPP_ERROR_NO_MEMORY,
                            "Out of memory for a warp's mesh" GPP_FREE_MEMORY_ADVICE);
        warp->run_bits = slot->mesh->run_bits;
    }
    for (int axis = 0; axis < 2; axis++) {
        const double one = 1 << GPP_POSITION_BITS;
        const GppMesh *mesh = slot->mesh;
        plan_reads(request, axis,
                   mesh ? (Reach){mesh->lowest[axis] / one, mesh->highest[axis] / one}
                        : plan_affine_axis(&grid, axis, warp),
                   slot);
    }
    return TRUE;
}
