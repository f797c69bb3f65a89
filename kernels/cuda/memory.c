/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "kernels/cuda/memory.h"

/* The steps of a cuMemCreate() allocation that have succeeded. */
typedef struct Mapping {
    size_t size;
    CUdeviceptr address;
    bool mapped;
} Mapping;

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

static gboolean alloc_in_context(size_t size, GppBlock *block, GError **error)
{
    CUdeviceptr address;
    if (!GPP_CUDA_CALL(error, cuMemAlloc, &address, size))
        return FALSE;
    *block = (GppBlock){.space = GPP_SPACE_CUDA, .handle = address, .size = size};
    return TRUE;
}

static void free_mapping(Mapping *mapping)
{
    if (mapping->mapped)
        GPP_CUDA_CALL_OR_LOG(cuMemUnmap, mapping->address, mapping->size);
    if (mapping->address)
        GPP_CUDA_CALL_OR_LOG(cuMemAddressFree, mapping->address, mapping->size);
    g_free(mapping);
}

static gboolean map_new_memory(const GppCudaDevice *device, size_t size, Mapping *mapping,
                               GError **error)
{
    const CUmemLocation location = {.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = device->ordinal};
    const CUmemAllocationProp kind = {.type = CU_MEM_ALLOCATION_TYPE_PINNED, .location = location};
    const CUmemAccessDesc access = {location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};

    size_t granule;
    if (!GPP_CUDA_CALL(error, cuMemGetAllocationGranularity, &granule, &kind,
                       CU_MEM_ALLOC_GRANULARITY_MINIMUM))
        return FALSE;
    mapping->size = gpp_round_up(size, granule);

    CUmemGenericAllocationHandle memory;
    if (!GPP_CUDA_CALL(error, cuMemAddressReserve, &mapping->address, mapping->size, 0, 0, 0) ||
        !GPP_CUDA_CALL(error, cuMemCreate, &memory, mapping->size, &kind, 0))
        return FALSE;
    mapping->mapped = GPP_CUDA_CALL(error, cuMemMap, mapping->address, mapping->size, 0, memory, 0);
    /* The mapping holds the memory from here on. */
    GPP_CUDA_CALL_OR_LOG(cuMemRelease, memory);
    return mapping->mapped &&
           GPP_CUDA_CALL(error, cuMemSetAccess, mapping->address, mapping->size, &access, 1);
}

/* Such memory belongs to no context. */
static gboolean alloc_mapped(const GppCudaDevice *device, size_t size, GppBlock *block,
                             GError **error)
{
    Mapping *mapping = g_new0(Mapping, 1);
    if (!map_new_memory(device, size, mapping, error)) {
        free_mapping(mapping);
        return FALSE;
    }
    *block = (GppBlock){
        .space = GPP_SPACE_CUDA, .handle = mapping->address, .size = size, .owner = mapping};
    return TRUE;
}

/* The block keeps the primary context alive. Unified addressing shows it to a borrowed one. */
static gboolean alloc_in_primary(const GppCudaDevice *device, size_t size, GppBlock *block,
                                 GError **error)
{
    CUcontext primary;
    if (!GPP_CUDA_CALL(error, cuDevicePrimaryCtxRetain, &primary, device->ordinal))
        return FALSE;

    gboolean allocated = FALSE;
    if (gpp_cuda_push(primary, error)) {
        allocated = alloc_in_context(size, block, error);
        gpp_cuda_pop();
    }
    if (!allocated)
        GPP_CUDA_CALL_OR_LOG(cuDevicePrimaryCtxRelease, device->ordinal);
    return allocated;
}

gboolean gpp_cuda_alloc_shared(const GppCudaDevice *device, size_t size, GppBlock *block,
                               GError **error)
{
    if (device->has_virtual_memory)
        return alloc_mapped(device, size, block, error);
    return alloc_in_primary(device, size, block, error);
}

void gpp_cuda_release(const GppCudaDevice *device, const GppBlock *block)
{
    if (block->data) {
        GPP_CUDA_CALL_OR_LOG(cuMemFreeHost, block->data);
    } else if (block->owner) {
        /* Unmapping, unlike freeing, does not wait for the work that is queued. */
        gpp_cuda_check_or_log(gpp_cuda.cuCtxSynchronize(), "cuCtxSynchronize");
        free_mapping(block->owner);
    } else {
        GPP_CUDA_CALL_OR_LOG(cuMemFree, block->handle);
        GPP_CUDA_CALL_OR_LOG(cuDevicePrimaryCtxRelease, device->ordinal);
    }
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
    return alloc_in_context(size, scratch, error) &&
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
