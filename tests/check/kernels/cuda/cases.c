/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The kernel test's cases from and to the GPU's own memory. Jobs take turns between pitched memory
 * and arrays of each kind, and between the back end's stream and borrowed ones. Every fourth keeps
 * its host memory instead, and takes the route of an integrated GPU. */
#include <string.h>

#include "kernels/cuda/backend.h"
#include "tests/check/kernels/runner.h"
#include "tests/cuda-call.h"

typedef enum Memory {
    MEMORY_PITCHED,
    MEMORY_ARRAYS,
    MEMORY_MISALIGNED,
    MEMORY_INTEGRATED,
    N_MEMORIES,
} Memory;

/* A job's copy on the GPU. */
typedef struct Mirror {
    GppBackend *backend;
    CUstream stream;
    Memory memory;
    GArray *allocations; /* CUdeviceptr */
    GPtrArray *arrays;
    GHashTable *frames; /* by the original */
} Mirror;

static unsigned n_jobs;
static GppBackend *integrated;

/* The allocation ends with the block, so that a memory checker sees any access past it. */
static GppBlock mirror_block(Mirror *mirror, GppBlock host, size_t lead)
{
    CUdeviceptr address;
    CUDA_MUST(cuMemAlloc, &address, lead + host.size);
    g_array_append_val(mirror->allocations, address);
    CUDA_MUST(cuMemcpyHtoDAsync, address + lead, host.data, host.size, mirror->stream);
    return (GppBlock){.space = GPP_SPACE_CUDA, .handle = address + lead, .size = host.size};
}

static GppPlane mirror_as_array(Mirror *mirror, const GppFrame *frame, int p)
{
    const GppPlane *plane = &frame->plane[p];
    const size_t row_bytes = gpp_format_row_bytes(frame->format, p, frame->width);
    const size_t rows = gpp_format_plane_rows(frame->format, p, frame->height);
    const unsigned channel_bytes = gpp_format_sample_bytes(frame->format);
    const unsigned channels = 1 << (n_jobs / N_MEMORIES + p) % 3;
    const size_t texel = channels * channel_bytes, width = (row_bytes + texel - 1) / texel;

    CUarray array;
    const CUDA_ARRAY_DESCRIPTOR shape = {
        width, rows, channel_bytes == 1 ? CU_AD_FORMAT_UNSIGNED_INT8 : CU_AD_FORMAT_UNSIGNED_INT16,
        channels};
    CUDA_MUST(cuArrayCreate, &array, &shape);
    g_ptr_array_add(mirror->arrays, array);

    g_autofree uint8_t *packed = g_malloc0(rows * width * texel);
    for (size_t y = 0; y < rows; y++)
        memcpy(packed + y * width * texel,
               plane->block.data + plane->offset + (ptrdiff_t)y * plane->stride, row_bytes);
    const CUDA_MEMCPY2D copy = {.srcMemoryType = CU_MEMORYTYPE_HOST,
                                .srcHost = packed,
                                .srcPitch = width * texel,
                                .dstMemoryType = CU_MEMORYTYPE_ARRAY,
                                .dstArray = array,
                                .WidthInBytes = width * texel,
                                .Height = rows};
    CUDA_MUST(cuMemcpy2DAsync, &copy, mirror->stream);
    CUDA_MUST(cuStreamSynchronize, mirror->stream);
    return (GppPlane){{.space = GPP_SPACE_CUDA_ARRAY, .handle = (uintptr_t)array}};
}

static const GppFrame *mirror_frame(Mirror *mirror, const GppFrame *frame)
{
    GppFrame *copy = g_hash_table_lookup(mirror->frames, frame);
    if (copy || !frame)
        return copy;
    copy = g_memdup2(frame, sizeof *frame);
    g_hash_table_insert(mirror->frames, (gpointer)frame, copy);

    const size_t lead = mirror->memory == MEMORY_MISALIGNED ? n_jobs % 31 : 0;
    for (int p = 0; p < frame->format->n_planes; p++) {
        if (mirror->memory == MEMORY_ARRAYS)
            copy->plane[p] = mirror_as_array(mirror, frame, p);
        else
            copy->plane[p].block = mirror_block(mirror, frame->plane[p].block, lead);
    }
    return copy;
}

static gboolean run_mirrored(Mirror *mirror, const GppJob *job, GppReport *report, GError **error)
{
    GppJob copy = *job;
    g_autofree GppSlot *slots = g_memdup2(job->slots, job->n_slots * sizeof *slots);
    copy.slots = slots;
    for (int32_t n = 0; n < job->n_slots; n++)
        slots[n].frame = mirror_frame(mirror, slots[n].frame);
    const GppBlock target = job->target.block;
    copy.target.block = mirror_block(mirror, target, (uintptr_t)target.data % 16);

    if (!gpp_cuda_submit_on(mirror->backend, mirror->stream, &copy, report, NULL, error))
        return FALSE;
    g_assert_cmpuint(report->input_bytes_copied + report->output_bytes_copied, ==, 0);
    CUDA_MUST(cuMemcpyDtoHAsync, target.data, copy.target.block.handle, target.size,
              mirror->stream);
    CUDA_MUST(cuStreamSynchronize, mirror->stream);
    return TRUE;
}

static void clear_mirror(Mirror *mirror)
{
    for (guint i = 0; i < mirror->allocations->len; i++)
        CUDA_MUST(cuMemFree, g_array_index(mirror->allocations, CUdeviceptr, i));
    for (guint i = 0; i < mirror->arrays->len; i++)
        CUDA_MUST(cuArrayDestroy, mirror->arrays->pdata[i]);
    g_array_unref(mirror->allocations);
    g_ptr_array_unref(mirror->arrays);
    g_hash_table_unref(mirror->frames);
}

static gboolean run_integrated(GppBackend *backend, const GppJob *job, GppReport *report,
                               GError **error)
{
    const GppCudaOptions options = {.device = gpp_cuda_device(backend), .force_integrated = true};
    if (!integrated)
        integrated = gpp_cuda_open_with(&options, error);
    if (!integrated)
        return FALSE;
    integrated->part_limit = backend->part_limit;
    return gpp_backend_run(integrated, job, report, error);
}

static gboolean run(GppBackend *backend, const GppJob *job, GppReport *report, GError **error)
{
    const Memory memory = n_jobs++ % N_MEMORIES;
    if (memory == MEMORY_INTEGRATED)
        return run_integrated(backend, job, report, error);

    Mirror mirror = {backend,
                     gpp_cuda_stream(backend),
                     memory,
                     g_array_new(FALSE, FALSE, sizeof(CUdeviceptr)),
                     g_ptr_array_new(),
                     g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    const bool borrows = n_jobs % 5 < 2;
    g_assert_true(gpp_cuda_push(gpp_cuda_context(backend), NULL));
    if (borrows)
        CUDA_MUST(cuStreamCreate, &mirror.stream, CU_STREAM_NON_BLOCKING);
    const gboolean ran = run_mirrored(&mirror, job, report, error);
    clear_mirror(&mirror);
    if (borrows)
        CUDA_MUST(cuStreamDestroy, mirror.stream);
    gpp_cuda_pop();
    return ran;
}

int main(int argc, char **argv)
{
    const int status = runner_main(argc, argv, run);
    g_clear_pointer(&integrated, gpp_backend_unref);
    return status;
}
