/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Meshes: a warp's exact positions at the corners of square cells, for mappings that are not
 * affine. Kernels interpolate between them as warp.h says. */
#pragma once

#include "kernels/lens.h"
#include "kernels/warp.h"

/* All that decides a mesh. It has no padding, so that it can be hashed and compared as bytes. */
typedef struct GppMeshRequest {
    GppHomography to_picture; /* from a point of the grid */
    GppLens lens;             /* with no width, the picture is the frame */
    GppRect visible;          /* in the stored frame */
    int32_t columns, rows;    /* of the grid */
    int64_t repeats_edge;
} GppMeshRequest;

typedef struct GppMesh {
    uint64_t id; /* never reused in a process, so back ends key their own copies by it */
    gatomicrefcount references;
    int32_t run_bits;
    int32_t columns, rows;         /* of nodes */
    int32_t lowest[2], highest[2]; /* of their x and y */
    int32_t nodes[][2];
} GppMesh;

/* Where a point of the grid lies in the stored frame, in which sample j lies at j. */
GppPoint gpp_mesh_request_position(const GppMeshRequest *request, double column, double row);

/* The coarsest mesh that is right to 1/32 pixel. NULL when memory is short. */
const GppMesh *gpp_mesh_new(const GppMeshRequest *request);
const GppMesh *gpp_mesh_ref(const GppMesh *mesh);
void gpp_mesh_unref(const GppMesh *mesh);

static inline size_t gpp_mesh_node_bytes(const GppMesh *mesh)
{
    return sizeof mesh->nodes[0] * mesh->columns * mesh->rows;
}

/* The run of coordinate `axis` that holds point (column, row) of the grid. */
static inline GppRun gpp_mesh_run(const GppMesh *mesh, int axis, int32_t column, int32_t row)
{
    const int32_t bits = mesh->run_bits;
    const int32_t(*upper)[2] = &mesh->nodes[(row >> bits) * mesh->columns + (column >> bits)];
    const int32_t(*lower)[2] = upper + mesh->columns;
    return gpp_run_between(gpp_mesh_start(upper[0][axis], lower[0][axis], row, bits),
                           gpp_mesh_start(upper[1][axis], lower[1][axis], row, bits), bits);
}
