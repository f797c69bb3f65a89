/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "kernels/cuda/pinned.h"

/* Costs count the bytes that the copy engine would move in the same time. The benchmark's
 * cuda-host section shows both routes. */
enum {
    COPY_START_COST = 400 << 10,
    /* Neighbouring tiles of a table read many of the same bytes. */
    TABLE_READ_COST_PERCENT = 160,
};

/* From a whole chunk on, so that words stay aligned. */
static size_t first_byte(const GppPlaneNeeds *needs)
{
    return needs->first_byte & -GPP_CUDA_CHUNK;
}

static size_t rectangle_pitch(const GppPlaneNeeds *needs)
{
    return gpp_round_up(needs->end_byte - first_byte(needs), GPP_CUDA_CHUNK);
}

static size_t rectangle_bytes(const GppPlaneNeeds *needs)
{
    return rectangle_pitch(needs) * (needs->end_row - needs->first_row);
}

static size_t read_cost_percent(const GppJob *job)
{
    for (int32_t n = 0; n < job->n_slots; n++)
        if (job->slots[n].filter == GPP_FILTER_TABLE)
            return TABLE_READ_COST_PERCENT;
    return 100;
}

/* A kernel skips rows, but reads again what slots or tiles have in common. */
bool gpp_cuda_copying_pays(const GppCudaNeeds *needs, const GppJob *job, int byte_cost)
{
    size_t copying = COPY_START_COST, reading = 0;
    for (int i = 0; i < needs->n_planes; i++) {
        const GppPlaneNeeds *plane = &needs->planes[i];
        /* The copy engine takes neither rows that run upwards nor rows that overlap. */
        if (plane->plane->stride < plane->end_byte)
            return false;
        copying += byte_cost * rectangle_bytes(plane);
        reading += plane->bytes_read;
    }
    return copying < reading * read_cost_percent(job) / 100;
}

static gboolean copy_rectangle(const GppPlaneNeeds *needs, CUdeviceptr to, CUstream stream,
                               GppReport *report, GError **error)
{
    const GppPlane *plane = needs->plane;
    const CUDA_MEMCPY2D copy = {
        .srcMemoryType = CU_MEMORYTYPE_HOST,
        .srcHost = plane->block.data + plane->offset + needs->first_row * plane->stride +
                   first_byte(needs),
        .srcPitch = plane->stride,
        .dstMemoryType = CU_MEMORYTYPE_DEVICE,
        .dstDevice = to,
        .dstPitch = rectangle_pitch(needs),
        .WidthInBytes = needs->end_byte - first_byte(needs),
        .Height = needs->end_row - needs->first_row,
    };
    *needs->described = (GppCudaPlane){
        .origin = to - needs->first_row * copy.dstPitch - first_byte(needs),
        .stride = (int64_t)copy.dstPitch,
        .begin = to,
        .end = to + rectangle_bytes(needs),
        .cached = true,
    };
    report->input_bytes_copied += copy.WidthInBytes * copy.Height;
    return GPP_CUDA_CALL(error, cuMemcpy2DAsync, &copy, stream);
}

gboolean gpp_cuda_route_pinned(const GppCudaNeeds *needs, const GppJob *job, GppBlock *scratch,
                               CUstream stream, GppReport *report, GError **error)
{
    if (!gpp_cuda_copying_pays(needs, job, 1))
        return TRUE;
    size_t size = 0;
    for (int i = 0; i < needs->n_planes; i++)
        size += rectangle_bytes(&needs->planes[i]);
    if (!gpp_cuda_scratch_reserve(scratch, size, false, stream, error))
        return FALSE;

    CUdeviceptr to = scratch->handle;
    for (int i = 0; i < needs->n_planes; i++) {
        if (!copy_rectangle(&needs->planes[i], to, stream, report, error))
            return FALSE;
        to += rectangle_bytes(&needs->planes[i]);
    }
    return TRUE;
}
