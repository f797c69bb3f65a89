/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "kernels/cuda/memory.h"

gboolean gpp_cuda_alloc_pinned(size_t size, GppBlock *block, GError **error)
{
    void *data;
    if (!GPP_CUDA_CALL(error, cuMemHostAlloc, &data, size,
                       CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP))
        return FALSE;

    CUdeviceptr address;
    if (!GPP_CUDA_CALL(error, cuMemHostGetDevicePointer, &address, data, 0)) {
        GPP_CUDA_CALL_OR_LOG(cuMemFreeHost, data);
        return FALSE;
    }
    *block = (GppBlock){.space = GPP_SPACE_CUDA, .data = data, .handle = address, .size = size};
    return TRUE;
}

gboolean gpp_cuda_alloc_in_context(size_t size, GppBlock *block, GError **error)
{
    CUdeviceptr address;
    if (!GPP_CUDA_CALL(error, cuMemAlloc, &address, size))
        return FALSE;
    *block = (GppBlock){.space = GPP_SPACE_CUDA, .handle = address, .size = size};
    return TRUE;
}

/* Leaves room to spare, so that sizes that creep upwards seldom allocate. */
static size_t grown_size(size_t old_size, size_t size)
{
    return gpp_round_up(MAX(size, old_size + old_size / 4), 4096);
}

gboolean gpp_cuda_scratch_reserve(GppBlock *scratch, size_t size, bool pinned, CUstream stream,
                                  GError **error)
{
    if (size <= scratch->size)
        return TRUE;
    if (scratch->size && !GPP_CUDA_CALL(error, cuStreamSynchronize, stream))
        return FALSE;

    size = grown_size(scratch->size, size);
    gpp_cuda_scratch_free(scratch);
    if (pinned)
        return gpp_cuda_alloc_pinned(size, scratch, error);
    /* Wide loads and copies also touch the gaps between rows. */
    return gpp_cuda_alloc_in_context(size, scratch, error) &&
           GPP_CUDA_CALL(error, cuMemsetD8Async, scratch->handle, 0, size, stream);
}

void gpp_cuda_scratch_free(GppBlock *scratch)
{
    if (scratch->data)
        GPP_CUDA_CALL_OR_LOG(cuMemFreeHost, scratch->data);
    else if (scratch->handle)
        GPP_CUDA_CALL_OR_LOG(cuMemFree, scratch->handle);
    *scratch = (GppBlock){0};
}

gboolean gpp_host_scratch_reserve(GppHostScratch *scratch, size_t size, GError **error)
{
    if (size <= scratch->size)
        return TRUE;
    size = grown_size(scratch->size, size);
    void *data = g_try_realloc(scratch->data, size);
    if (!data)
        return gpp_fail(error, GPP_ERROR_NO_MEMORY,
                        "Out of memory for %zu bytes of CUDA job data" GPP_FREE_MEMORY_ADVICE,
                        size);
    *scratch = (GppHostScratch){data, size};
    return TRUE;
}
