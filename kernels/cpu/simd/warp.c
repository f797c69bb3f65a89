/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Warps. A stretch of a row of the grid goes through three short loops:
 *
 *   positions  ->  offsets and weights  ->  fetch and filter
 *
 * The first is here, with the points' coverage. Each filter has its own of the other two. */
#include "kernels/cpu/simd/warp.h"

enum {
    FEWEST_ROWS_AHEAD = 2,
    MOST_ROWS_AHEAD = 16,
};

VEC_INLINE void store_run(GppRun run, int skip, int count, int32_t *out)
{
    static const int32_t counting[] = {0, 1, 2, 3, 4, 5, 6, 7};
    /* Unsigned, since the lanes past the run's end may wrap. */
    UnsignedInts v = (UnsignedInts)(load_ints(counting) + skip) * run.step + run.start;
    for (int i = 0; i < count; i += VEC_FLOATS, v += (uint32_t)run.step * VEC_FLOATS)
        vec_store(out + i, (Vec)v);
}

static void place_affine(const GppWarp *warp, int32_t column, int32_t row, int count,
                         Points *points)
{
    const int length = 1 << warp->run_bits;
    for (int i = -(column & (length - 1)); i < count; i += length) {
        const int from = MAX(i, 0), to = MIN(i + length, count);
        for (int axis = 0; axis < 2; axis++)
            store_run(gpp_affine_run(&warp->axis[axis], column + i, row), from - i, to - from,
                      points->position[axis] + from);
    }
    for (int axis = 0; axis < 2; axis++) {
        const int32_t first = points->position[axis][0], last = points->position[axis][count - 1];
        points->lowest[axis] = MIN(first, last);
        points->highest[axis] = MAX(first, last);
        points->down[axis] = (int32_t)(warp->axis[axis].down >> (32 - GPP_POSITION_BITS));
    }
}

/* The numbers of a row of cells, with x and y in turn as in the mesh. */
typedef struct Cells {
    int32_t starts[2 * (GPP_WARP_COLUMNS + 2)], steps[2 * (GPP_WARP_COLUMNS + 1)];
    int count;
} Cells;

/* The cells between the first and the last, which are whole. */
VEC_INLINE void store_inner_cells(const Cells *cells, int axis, int length, const int stored,
                                  int32_t *out)
{
    for (int i = 2 + axis; i < 2 * (cells->count - 1); i += 2, out += length)
        store_run((GppRun){cells->starts[i], cells->steps[i]}, 0, stored, out);
}

static void place_on_mesh(const GppMesh *mesh, int32_t column, int32_t row, int count,
                          Points *points)
{
    const int bits = mesh->run_bits, length = 1 << bits, skip = column & (length - 1);
    const int n_cells = (skip + count + length - 1) >> bits;
    const int32_t *upper = mesh->nodes[(row >> bits) * mesh->columns + (column >> bits)];
    const int32_t *lower = upper + 2 * mesh->columns;
    Cells cells;
    cells.count = n_cells;
    for (int i = 0; i < 2 * (n_cells + 1); i++)
        cells.starts[i] = gpp_mesh_start(upper[i], lower[i], row, bits);
    for (int i = 0; i < 2 * n_cells; i++)
        cells.steps[i] = gpp_run_between(cells.starts[i], cells.starts[i + 2], bits).step;

    for (int axis = 0; axis < 2; axis++) {
        int32_t *out = points->position[axis];
        const int last = 2 * (n_cells - 1) + axis, last_from = (n_cells - 1) * length - skip;
        store_run((GppRun){cells.starts[axis], cells.steps[axis]}, skip, MIN(length - skip, count),
                  out);
        /* A constant count leaves no loop for the small cells, which are the many. */
        if (length <= VEC_FLOATS)
            store_inner_cells(&cells, axis, length, VEC_FLOATS, out + length - skip);
        else if (length == VEC_SAMPLES)
            store_inner_cells(&cells, axis, length, VEC_SAMPLES, out + length - skip);
        else
            store_inner_cells(&cells, axis, length, length, out + length - skip);
        if (n_cells > 1)
            store_run((GppRun){cells.starts[last], cells.steps[last]}, 0, count - last_from,
                      out + last_from);

        int32_t lowest = INT32_MAX, highest = INT32_MIN;
        for (int cell = 0; cell <= n_cells; cell++) {
            lowest = MIN(lowest, cells.starts[2 * cell + axis]);
            highest = MAX(highest, cells.starts[2 * cell + axis]);
        }
        const int middle = n_cells / 2 * 2 + axis;
        points->lowest[axis] = lowest;
        points->highest[axis] = highest;
        points->down[axis] = gpp_run_between(upper[middle], lower[middle], bits).step;
    }
}

static void place_points(const GppSlot *slot, int32_t column, int32_t row, int count,
                         Points *points)
{
    if (slot->mesh)
        place_on_mesh(slot->mesh, column, row, count, points);
    else
        place_affine(&slot->warp, column, row, count, points);
    points->count = gpp_round_up(count, VEC_SAMPLES);
    points->rows_ahead = CLAMP(PREFETCH_POINTS / (slot->columns * slot->warp.samples),
                               FEWEST_ROWS_AHEAD, MOST_ROWS_AHEAD);
    points->phase = row % PREFETCH_SPACING;
    for (int axis = 0; axis < 2; axis++)
        store_run((GppRun){points->position[axis][count - 1]}, 0, points->count - count,
                  points->position[axis] + count);
}

void gpp_simd_convert_warp(const GppSlot *slot, int count, GppWarpRow *row)
{
    const VecMatrix matrix = vec_matrix(&slot->matrix);
    const bool gray = slot->frame->format->family == GPP_FAMILY_GRAY, has_matrix = slot->has_matrix;
    for (int x = 0; x < count; x += VEC_SAMPLES) {
        Vec v[3];
        VEC_UNROLL
        for (int c = 0; c < 3; c++) {
            v[c] = vec_load(row->color[gray ? 0 : c] + x);
            if (!has_matrix)
                v[c] = vec_clamp16(v[c], 0, GPP_WHITE);
        }
        if (has_matrix)
            vec_yuv_to_color(&matrix, v);
        VEC_UNROLL
        for (int c = 0; c < 3; c++)
            vec_store(row->color[c] + x, v[c]);
    }
}

/* The vector form of gpp_axis_coverage(). */
VEC_INLINE Ints axis_coverage(const GppWarpAxis *axis, bool nearest, Ints position)
{
    const Ints depth = (Ints)vec_min32((Vec)(position - axis->low), (Vec)(axis->high - position));
    return nearest ? (depth > 0) & 1 << GPP_COVERAGE_BITS
                   : clamp_ints(depth >> (GPP_POSITION_BITS - GPP_COVERAGE_BITS), 0,
                                1 << GPP_COVERAGE_BITS);
}

static bool cover(const GppWarp *warp, const Points *points, GppWarpRow *out)
{
    const bool nearest = warp->filter == GPP_WARP_NEAREST;
    const GppWarpAxis across = warp->axis[0], down = warp->axis[1];
    Vec most_missing = vec_splat32(0);
    for (int x = 0; x < points->count; x += VEC_FLOATS) {
        const Ints product = axis_coverage(&across, nearest, load_ints(points->position[0] + x)) *
                             axis_coverage(&down, nearest, load_ints(points->position[1] + x));
        const Ints coverage = (product + (1 << (GPP_COVERAGE_BITS - 1))) >> GPP_COVERAGE_BITS;
        vec_store(out->coverage + x, (Vec)coverage);
        most_missing = vec_max32(most_missing, (Vec)((1 << GPP_COVERAGE_BITS) - coverage));
    }
    return any_above(most_missing, 0);
}

bool gpp_simd_warp_row(const GppWarpSource *source, int32_t column, int32_t row, int count,
                       GppWarpRow *out)
{
    const GppSlot *slot = source->slot;
    if (!source->n_groups)
        return gpp_scalar_warp_row(source, column, row, count, out);

    Points points;
    place_points(slot, column, row, count, &points);
    for (const Group *group = source->group; group < source->group + source->n_groups; group++) {
        if (slot->warp.filter == GPP_WARP_BICUBIC)
            gpp_simd_sample_cubic(slot, group, &points, out);
        else
            gpp_simd_sample_linear(slot, group, &points, out);
    }
    return !slot->warp.is_covered && cover(&slot->warp, &points, out);
}
