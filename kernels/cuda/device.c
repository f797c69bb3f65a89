/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "kernels/cuda/device.h"

#include "kernels/cuda/memory.h"

/* The steps of a cuMemCreate() allocation that have succeeded. */
typedef struct Mapping {
    size_t size;
    CUdeviceptr address;
    bool mapped;
} Mapping;

static gboolean count_multiprocessors(CUdevice device, int *count, GError **error)
{
    return GPP_CUDA_CALL(error, cuDeviceGetAttribute, count,
                         CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, device);
}

static gboolean find_largest(int n_devices, CUdevice *largest, GError **error)
{
    int most = -1;
    for (int i = 0; i < n_devices; i++) {
        CUdevice device;
        int multiprocessors;
        if (!GPP_CUDA_CALL(error, cuDeviceGet, &device, i) ||
            !count_multiprocessors(device, &multiprocessors, error))
            return FALSE;
        if (multiprocessors > most) {
            most = multiprocessors;
            *largest = device;
        }
    }
    return TRUE;
}

static gboolean find_by_index(int index, CUdevice *device, GError **error)
{
    int n_devices;
    if (!GPP_CUDA_CALL(error, cuDeviceGetCount, &n_devices))
        return FALSE;
    if (!n_devices)
        return gpp_cuda_check(CUDA_ERROR_NO_DEVICE, "cuDeviceGetCount", error);
    if (index >= n_devices)
        return gpp_fail(error, GPP_ERROR_UNAVAILABLE,
                        "device=%d does not exist: the last CUDA GPU here is number %d", index,
                        n_devices - 1);
    if (index < 0)
        return find_largest(n_devices, device, error);
    return GPP_CUDA_CALL(error, cuDeviceGet, device, index);
}

static gboolean find_by_context(CUcontext context, CUdevice *device, GError **error)
{
    if (!gpp_cuda_push(context, error))
        return FALSE;
    const gboolean found = GPP_CUDA_CALL(error, cuCtxGetDevice, device);
    gpp_cuda_pop();
    return found;
}

static gboolean describe(GppCudaDevice *device, GError **error)
{
    int integrated, virtual_memory;
    if (!GPP_CUDA_CALL(error, cuDeviceGetName, device->name, sizeof device->name,
                       device->ordinal) ||
        !count_multiprocessors(device->ordinal, &device->multiprocessors, error) ||
        !GPP_CUDA_CALL(error, cuDeviceGetAttribute, &integrated, CU_DEVICE_ATTRIBUTE_INTEGRATED,
                       device->ordinal) ||
        !GPP_CUDA_CALL(error, cuDeviceGetAttribute, &virtual_memory,
                       CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED, device->ordinal))
        return FALSE;
    device->base.unified_memory = integrated || device->options.force_integrated;
    device->has_virtual_memory = virtual_memory;
    return TRUE;
}

gboolean gpp_cuda_push_primary(GppCudaDevice *device, GError **error)
{
    if (!gpp_device_check_usable(&device->base, error))
        return FALSE;
    CUcontext primary = g_atomic_pointer_get(&device->primary);
    if (!primary) {
        if (!GPP_CUDA_CALL(error, cuDevicePrimaryCtxRetain, &primary, device->ordinal))
            return FALSE;
        if (!g_atomic_pointer_compare_and_exchange(&device->primary, NULL, primary))
            GPP_CUDA_CALL_OR_LOG(cuDevicePrimaryCtxRelease, device->ordinal);
    }
    return gpp_cuda_push(primary, error);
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

/* Device memory must be valid in the primary context, where applications read it. */
static gboolean alloc(GppDevice *base, size_t size, GppPurpose purpose, GppBlock *block,
                      GError **error)
{
    GppCudaDevice *device = (GppCudaDevice *)base;
    if (purpose != GPP_PURPOSE_DEVICE)
        return gpp_cuda_alloc_pinned(size, block, error);
    if (device->options.context && device->has_virtual_memory)
        return alloc_mapped(device, size, block, error);
    if (!gpp_cuda_push_primary(device, error))
        return FALSE;
    const gboolean allocated = gpp_cuda_alloc_in_context(size, block, error);
    gpp_cuda_pop();
    return allocated;
}

static void release(GppDevice *device, const GppBlock *block)
{
    GppBlock freed = *block;
    if (block->owner)
        free_mapping(block->owner);
    else
        gpp_cuda_scratch_free(&freed);
}

static gboolean create_event(CUevent *event, GError **error)
{
    return GPP_CUDA_CALL(error, cuEventCreate, event,
                         CU_EVENT_DISABLE_TIMING | CU_EVENT_BLOCKING_SYNC);
}

static gboolean create_fence(GppFence *fence, GError **error)
{
    CUevent event;
    if (!create_event(&event, error))
        return FALSE;
    fence->handle = (uintptr_t)event;
    return TRUE;
}

static bool poll_fence(GppFence *fence)
{
    return gpp_cuda.cuEventQuery(gpp_cuda_fence_event(fence)) == CUDA_SUCCESS;
}

static gboolean sleep_on_fence(GppFence *fence, GError **error)
{
    return GPP_CUDA_CALL(error, cuEventSynchronize, gpp_cuda_fence_event(fence));
}

static void destroy_fence(GppFence *fence)
{
    GPP_CUDA_CALL_OR_LOG(cuEventDestroy, gpp_cuda_fence_event(fence));
}

gboolean gpp_cuda_fence_record(GppFence *fence, CUstream stream, GError **error)
{
    g_atomic_int_set(&fence->done, false);
    return GPP_CUDA_CALL(error, cuEventRecord, gpp_cuda_fence_event(fence), stream);
}

gboolean gpp_cuda_fence_precede(GppFence *fence, CUstream stream, GError **error)
{
    return !fence || g_atomic_int_get(&fence->done) ||
           GPP_CUDA_CALL(error, cuStreamWaitEvent, stream, gpp_cuda_fence_event(fence), 0);
}

static bool poll_stream(void *stream)
{
    return gpp_cuda.cuStreamQuery(stream) == CUDA_SUCCESS;
}

/* cuStreamSynchronize() would keep a core busy for as long as the job waits behind a model. */
static gboolean sleep_on_stream(void *stream, GError **error)
{
    CUevent event;
    if (!create_event(&event, error))
        return FALSE;
    const gboolean idle = GPP_CUDA_CALL(error, cuEventRecord, event, stream) &&
                          GPP_CUDA_CALL(error, cuEventSynchronize, event);
    GPP_CUDA_CALL_OR_LOG(cuEventDestroy, event);
    return idle;
}

gboolean gpp_cuda_wait_for_stream(GppCudaDevice *device, CUstream stream, GError **error)
{
    return gpp_device_wait(&device->base, poll_stream, sleep_on_stream, stream, error);
}

static gboolean enter(GppDevice *device, GError **error)
{
    return gpp_cuda_push(((GppCudaDevice *)device)->context, error);
}

static void leave(GppDevice *device)
{
    gpp_cuda_pop();
}

static void destroy(GppDevice *base)
{
    GppCudaDevice *device = (GppCudaDevice *)base;
    if (device->primary)
        GPP_CUDA_CALL_OR_LOG(cuDevicePrimaryCtxRelease, device->ordinal);
    if (device->options.release_context_owner)
        device->options.release_context_owner(device->options.context_owner);
    g_free(device);
}

static gboolean find_context(GppCudaDevice *device, GError **error)
{
    device->context = device->options.context;
    if (device->context)
        return find_by_context(device->context, &device->ordinal, error);
    if (!find_by_index(device->options.device, &device->ordinal, error) ||
        !GPP_CUDA_CALL(error, cuDevicePrimaryCtxRetain, &device->context, device->ordinal))
        return FALSE;
    device->primary = device->context;
    return TRUE;
}

GppCudaDevice *gpp_cuda_device_open(const GppCudaOptions *options, GError **error)
{
    static const GppDeviceOps ops = {alloc,         release,    destroy,
                                     create_fence,  poll_fence, sleep_on_fence,
                                     destroy_fence, enter,      leave};
    GppCudaDevice *device = g_new0(GppCudaDevice, 1);
    device->options = *options;
    if (gpp_cuda_load_driver(error) && find_context(device, error)) {
        gpp_device_init(&device->base, &ops, GPP_BACKEND_CUDA);
        if (describe(device, error))
            return device;
    }
    destroy(&device->base);
    return NULL;
}
