/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "kernels/mesh.h"

#include <math.h>
#include <stdatomic.h>

/* In pixels. It leaves room under 1/32 for the points between those that are tested. */
#define TOLERANCE (1.0 / 40)
/* For a bound that holds at every point. It leaves room for the rounding of steps. */
#define PROVEN_TOLERANCE (1.0 / 32 - 1.0 / 256)

enum {
    MOST_RUN_BITS = 6,
    LEAST_LENS_CELLS = 4,
    /* Only a mapping with a pole or a horizon in view asks for more: no mesh would do there. */
    MAX_NODES = 1 << 21,
    /* How far outside the frame a position still has taps inside. */
    REACH = 3,
};

GppPoint gpp_mesh_request_position(const GppMeshRequest *request, double column, double row)
{
    const GppRect visible = request->visible;
    GppPoint p = gpp_homography_apply(&request->to_picture, (GppPoint){column, row});
    if (request->lens.width)
        p = gpp_lens_distort(&request->lens, (GppExtent){visible.width, visible.height}, p);
    return (GppPoint){p.x + visible.x - 0.5, p.y + visible.y - 0.5};
}

/* NaN becomes the lowest. */
static int32_t to_node(double position)
{
    const double fixed = position * (1 << GPP_POSITION_BITS) + 0.5;
    return fixed > GPP_WARP_LOWEST ? (int32_t)floor(MIN(fixed, GPP_WARP_HIGHEST)) : GPP_WARP_LOWEST;
}

static int32_t count_nodes(int32_t points, int run_bits)
{
    return ((points - 1) >> run_bits) + 2;
}

static GppMesh *allocate(const GppMeshRequest *request, int run_bits)
{
    static atomic_uint_fast64_t last_id;
    const GppMesh header = {
        .id = ++last_id,
        .run_bits = run_bits,
        .columns = count_nodes(request->columns, run_bits),
        .rows = count_nodes(request->rows, run_bits),
        .lowest = {INT32_MAX, INT32_MAX},
        .highest = {INT32_MIN, INT32_MIN},
    };
    GppMesh *mesh = g_try_malloc(sizeof header + gpp_mesh_node_bytes(&header));
    if (!mesh)
        return NULL;
    *mesh = header;
    g_atomic_ref_count_init(&mesh->references);
    return mesh;
}

static void set_node(GppMesh *mesh, int32_t column, int32_t row, const GppMeshRequest *request)
{
    const GppPoint p =
        gpp_mesh_request_position(request, column << mesh->run_bits, row << mesh->run_bits);
    int32_t *node = mesh->nodes[row * mesh->columns + column];
    for (int axis = 0; axis < 2; axis++) {
        node[axis] = to_node(axis ? p.y : p.x);
        mesh->lowest[axis] = MIN(mesh->lowest[axis], node[axis]);
        mesh->highest[axis] = MAX(mesh->highest[axis], node[axis]);
    }
}

static GppMesh *evaluate(const GppMeshRequest *request, int run_bits)
{
    GppMesh *mesh = allocate(request, run_bits);
    for (int32_t row = 0; mesh && row < mesh->rows; row++)
        for (int32_t column = 0; column < mesh->columns; column++)
            set_node(mesh, column, row, request);
    return mesh;
}

/* Whether the cell of that point lies beyond one edge of the frame by more than its own size. */
static bool is_far_outside(const GppMesh *mesh, GppRect visible, int axis, int32_t column,
                           int32_t row)
{
    const int32_t(*upper)[2] =
        &mesh->nodes[(row >> mesh->run_bits) * mesh->columns + (column >> mesh->run_bits)];
    const int32_t(*lower)[2] = upper + mesh->columns;
    const int64_t low =
        MIN(MIN(upper[0][axis], upper[1][axis]), MIN(lower[0][axis], lower[1][axis]));
    const int64_t high =
        MAX(MAX(upper[0][axis], upper[1][axis]), MAX(lower[0][axis], lower[1][axis]));
    const int32_t start = axis ? visible.y : visible.x,
                  span = axis ? visible.height : visible.width;
    return 2 * high - low < gpp_position(start - REACH) ||
           2 * low - high > gpp_position(start + span + REACH);
}

/* An error shows only where it moves a tap. */
static bool is_right_at(const GppMesh *mesh, const GppMeshRequest *request, int32_t column,
                        int32_t row)
{
    const GppPoint exact = gpp_mesh_request_position(request, column, row);
    bool right = true;
    for (int axis = 0; axis < 2; axis++) {
        const int32_t found =
            gpp_run_position(gpp_mesh_run(mesh, axis, column, row), column, mesh->run_bits);
        if (!is_far_outside(mesh, request->visible, axis, column, row))
            right &= abs(found - to_node(axis ? exact.y : exact.x)) <= gpp_position(TOLERANCE);
        else if (!request->repeats_edge)
            return true;
    }
    return right;
}

/* Interpolation is worst in the middle of a cell, or of an edge. */
static bool is_right(const GppMesh *mesh, const GppMeshRequest *request)
{
    const int32_t half = 1 << mesh->run_bits >> 1;
    for (int32_t row = 0; row < request->rows + half - 1; row += half) {
        const bool on_nodes = !(row & half) && row < request->rows;
        for (int32_t column = on_nodes ? half : 0; column < request->columns + half - 1;
             column += on_nodes ? 2 * half : half)
            if (!is_right_at(mesh, request, MIN(column, request->columns - 1),
                             MIN(row, request->rows - 1)))
                return false;
    }
    return true;
}

static bool may_refine(const GppMeshRequest *request, int run_bits)
{
    return run_bits > 0 && (int64_t)count_nodes(request->columns, run_bits - 1) *
                                   count_nodes(request->rows, run_bits - 1) <=
                               MAX_NODES;
}

/* Without a lens, a position is (a u + b v + c) / w, where w = g u + h v + i. Interpolating it
 * across a cell of side s is wrong by at most s² / 8 times the sum of its second derivatives along
 * u and v. Those are a linear function over w³, so the mesh's corners bound them. */
static bool is_proven_right(const GppMeshRequest *request, int run_bits)
{
    const double(*m)[3] = request->to_picture.m, *w = m[2];
    const double extent[2] = {(count_nodes(request->columns, run_bits) - 1) << run_bits,
                              (count_nodes(request->rows, run_bits) - 1) << run_bits};
    double least_w = INFINITY, bends[2][2] = {0};
    for (int corner = 0; corner < 4; corner++) {
        const double u = corner & 1 ? extent[0] : 0, v = corner & 2 ? extent[1] : 0;
        const double divisor = w[0] * u + w[1] * v + w[2];
        least_w = MIN(least_w, divisor);
        for (int axis = 0; axis < 2; axis++) {
            const double dividend = m[axis][0] * u + m[axis][1] * v + m[axis][2];
            const double position =
                dividend / divisor + (axis ? request->visible.y : request->visible.x);
            /* No node may be clamped, or lie beyond the horizon. */
            if (!(divisor > 0 && position > (GPP_WARP_LOWEST >> GPP_POSITION_BITS) + 1 &&
                  position < (GPP_WARP_HIGHEST >> GPP_POSITION_BITS)))
                return false;
            for (int i = 0; i < 2; i++)
                bends[axis][i] =
                    MAX(bends[axis][i], fabs(2 * w[i] * (m[axis][i] * divisor - w[i] * dividend)));
        }
    }
    const double bend = MAX(bends[0][0] + bends[0][1], bends[1][0] + bends[1][1]);
    return bend * (1 << 2 * run_bits) / 8 <= PROVEN_TOLERANCE * least_w * least_w * least_w;
}

/* For a mesh that is proven right. Nothing needs a clamp, so this vectorises, and its bounds are
 * those of its corners. */
static GppMesh *evaluate_perspective(const GppMeshRequest *request, int run_bits)
{
    GppMesh *mesh = allocate(request, run_bits);
    if (!mesh)
        return NULL;
    const GppHomography to_picture = request->to_picture;
    const double(*m)[3] = to_picture.m, one = 1 << GPP_POSITION_BITS, side = 1 << run_bits;
    const double left = (request->visible.x - 0.5) * one, top = (request->visible.y - 0.5) * one;
    const int32_t columns = mesh->columns;
    for (int32_t row = 0; row < mesh->rows; row++) {
        const double v = row * side;
        const double x = m[0][1] * v + m[0][2], y = m[1][1] * v + m[1][2],
                     w = m[2][1] * v + m[2][2];
        int32_t(*nodes)[2] = &mesh->nodes[row * columns];
        for (int32_t column = 0; column < columns; column++) {
            const double u = column * side, scale = one / (m[2][0] * u + w);
            nodes[column][0] = (int32_t)((m[0][0] * u + x) * scale + left);
            nodes[column][1] = (int32_t)((m[1][0] * u + y) * scale + top);
        }
    }
    for (int corner = 0; corner < 4; corner++)
        set_node(mesh, corner & 1 ? columns - 1 : 0, corner & 2 ? mesh->rows - 1 : 0, request);
    return mesh;
}

/* Quads are new in every frame, and testing their meshes would take longer than the warp. */
static GppMesh *prove(const GppMeshRequest *request)
{
    for (int run_bits = MOST_RUN_BITS;; run_bits--) {
        if (is_proven_right(request, run_bits))
            return evaluate_perspective(request, run_bits);
        if (!may_refine(request, run_bits))
            return NULL;
    }
}

const GppMesh *gpp_mesh_new(const GppMeshRequest *request)
{
    const GppMesh *proven = request->lens.width ? NULL : prove(request);
    if (proven)
        return proven;

    /* A lens bends one way and then the other, so a cell round its centre looks right in the middle
     * however wrong it is. The cells beside that one tell. */
    int run_bits = MOST_RUN_BITS;
    while (request->lens.width && may_refine(request, run_bits) &&
           MIN(request->columns, request->rows) >> run_bits < LEAST_LENS_CELLS)
        run_bits--;
    for (;; run_bits--) {
        GppMesh *mesh = evaluate(request, run_bits);
        if (!mesh || !may_refine(request, run_bits) || is_right(mesh, request))
            return mesh;
        g_free(mesh);
    }
}

const GppMesh *gpp_mesh_ref(const GppMesh *mesh)
{
    g_atomic_ref_count_inc(&((GppMesh *)mesh)->references);
    return mesh;
}

void gpp_mesh_unref(const GppMesh *mesh)
{
    if (mesh && g_atomic_ref_count_dec(&((GppMesh *)mesh)->references))
        g_free((GppMesh *)mesh);
}
