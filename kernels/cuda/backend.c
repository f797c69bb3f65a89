/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "kernels/cuda/backend.h"

#include "kernels/cuda/launcher.h"
#include "kernels/cuda/staging.h"
#include "kernels/cuda/textures.h"

typedef struct Cuda {
    GppBackend base;
    GppCudaDevice *device;

    CUstream stream;
    CUevent link; /* from one stream to another */
    /* Jobs share scratch memory, so each follows the one before. A borrowed stream may be gone by
     * then, so the last job leaves this fence if it ran on one. */
    GppFence *last_on_borrowed_stream;

    GppCopier *copier;
    GppCudaTransfer *transfer;
    GppCudaStaging *staging;
    GppCudaTextures *textures;
    GppCudaLauncher *launcher;
    GppCudaSources sources;
} Cuda;

static int16_t find_or_add_frame(GppCudaSources *sources, const GppFrame *frame)
{
    for (int f = sources->n_frames - 1; f >= 0; f--)
        if (sources->frames[f] == frame)
            return (int16_t)f;
    sources->frames[sources->n_frames] = frame;
    return (int16_t)sources->n_frames++;
}

static gboolean describe_plane(Cuda *cuda, const GppFrame *frame, int p, GppCudaPlane *described,
                               GError **error)
{
    const GppPlane *plane = &frame->plane[p];
    *described = (GppCudaPlane){0};
    switch (plane->block.space) {
    case GPP_SPACE_HOST: /* left to the staging */
        return TRUE;
    case GPP_SPACE_CUDA:
        described->origin = plane->block.handle + plane->offset;
        described->stride = plane->stride;
        described->cached = !plane->block.data;
        described->begin = plane->block.handle;
        described->end = plane->block.handle + plane->block.size;
        return TRUE;
    case GPP_SPACE_CUDA_ARRAY:
        return gpp_cuda_textures_add(cuda->textures, frame, p, described, error);
    default:
        return gpp_fail(error, GPP_ERROR_FRAME, "CUDA cannot read a frame in Vulkan's memory");
    }
}

static gboolean describe_sources(Cuda *cuda, const GppJob *job, GError **error)
{
    GppCudaSources *sources = &cuda->sources;
    sources->n_frames = 0;
    for (int32_t n = 0; n < job->n_slots; n++) {
        const GppFrame *frame = job->slots[n].frame;
        sources->frame_of_slot[n] = frame ? find_or_add_frame(sources, frame) : 0;
    }
    for (int f = 0; f < sources->n_frames; f++)
        for (int p = 0; p < sources->frames[f]->format->n_planes; p++)
            if (!describe_plane(cuda, sources->frames[f], p, &sources->described[f].plane[p],
                                error))
                return FALSE;
    return TRUE;
}

static gboolean launch_parts(Cuda *cuda, const GppJob *job, CUstream stream, GppReport *report,
                             GError **error)
{
    GppCudaSources *sources = &cuda->sources;
    for (GppParts parts = gpp_parts_begin(job, cuda->base.part_limit); gpp_parts_remain(&parts);) {
        const GppJob part = gpp_parts_next(&parts);
        gpp_copier_expect_more(cuda->copier,
                               gpp_parts_remain(&parts) && !cuda->device->base.unified_memory);
        if (!describe_sources(cuda, &part, error) ||
            !gpp_cuda_stage_sources(cuda->staging, &part, sources, stream, report, error) ||
            !gpp_cuda_launch(cuda->launcher, &part, sources, stream, report, error) ||
            !gpp_cuda_transfer_return(cuda->transfer, stream, error))
            return FALSE;
    }
    return gpp_cuda_textures_retire(cuda->textures, stream, error);
}

static gboolean link_streams(Cuda *cuda, CUstream earlier, CUstream later, GError **error)
{
    return earlier == later || gpp_cuda.cuStreamQuery(earlier) == CUDA_SUCCESS ||
           (GPP_CUDA_CALL(error, cuEventRecord, cuda->link, earlier) &&
            GPP_CUDA_CALL(error, cuStreamWaitEvent, later, cuda->link, 0));
}

gboolean gpp_cuda_follow(GppBackend *backend, CUstream stream, GError **error)
{
    Cuda *cuda = (Cuda *)backend;
    if (!gpp_device_enter(backend->device, error))
        return FALSE;
    const gboolean linked = link_streams(cuda, stream, cuda->stream, error);
    gpp_device_leave(backend->device);
    return linked;
}

static gboolean end_job(Cuda *cuda, const GppJob *job, CUstream stream, GppFence **fence,
                        GError **error)
{
    const bool borrowed = stream != cuda->stream;
    g_clear_pointer(&cuda->last_on_borrowed_stream, gpp_fence_unref);
    if (job->target.block.data)
        return gpp_cuda_wait_for_stream(cuda->device, stream, error);
    if (!fence && !borrowed)
        return TRUE;

    g_autoptr(GppFence) end = gpp_backend_take_fence(&cuda->base, error);
    if (!end || !gpp_cuda_fence_record(end, stream, error))
        return FALSE;
    if (borrowed)
        cuda->last_on_borrowed_stream = gpp_fence_ref(end);
    if (fence)
        *fence = g_steal_pointer(&end);
    return TRUE;
}

static gboolean run_on(Cuda *cuda, CUstream stream, const GppJob *job, GppReport *report,
                       GppFence **fence, GError **error)
{
    if (job->target.block.space != GPP_SPACE_CUDA)
        return gpp_fail(error, GPP_ERROR_FRAME, "CUDA writes only device memory and pinned memory");
    if (!gpp_device_enter(cuda->base.device, error))
        return FALSE;
    const gboolean ran = link_streams(cuda, cuda->stream, stream, error) &&
                         gpp_cuda_fence_precede(cuda->last_on_borrowed_stream, stream, error) &&
                         launch_parts(cuda, job, stream, report, error) &&
                         end_job(cuda, job, stream, fence, error);
    if (!ran) {
        /* Some of the job may be queued, and the caller will not know to keep its blocks. */
        GPP_CUDA_CALL_OR_LOG(cuStreamSynchronize, stream);
        gpp_cuda_transfer_return(cuda->transfer, stream, NULL);
        gpp_backend_finish(&cuda->base, NULL);
    }
    gpp_device_leave(cuda->base.device);
    return ran;
}

gboolean gpp_cuda_submit_on(GppBackend *backend, CUstream stream, const GppJob *job,
                            GppReport *report, GppFence **fence, GError **error)
{
    *report = (GppReport){.kernel = "none"};
    if (fence)
        *fence = NULL;
    return !job->n_slots || run_on((Cuda *)backend, stream, job, report, fence, error);
}

static gboolean cuda_run(GppBackend *backend, const GppJob *job, GppReport *report,
                         GppFence **fence, GError **error)
{
    return gpp_cuda_submit_on(backend, gpp_cuda_stream(backend), job, report, fence, error);
}

static gboolean queue_copy(const GppBlockCopy *copy, GppCopy item, CUstream stream, GError **error)
{
    const CUdeviceptr from = copy->from.handle + item.from, to = copy->to.handle + item.to;
    if (item.count == 1)
        return GPP_CUDA_CALL(error, cuMemcpyDtoDAsync, to, from, item.bytes, stream);
    const CUDA_MEMCPY2D rows = {
        .srcMemoryType = CU_MEMORYTYPE_DEVICE,
        .srcDevice = from,
        .srcPitch = item.stride,
        .dstMemoryType = CU_MEMORYTYPE_DEVICE,
        .dstDevice = to,
        .dstPitch = item.stride,
        .WidthInBytes = item.bytes,
        .Height = item.count,
    };
    return GPP_CUDA_CALL(error, cuMemcpy2DAsync, &rows, stream);
}

static gboolean cuda_copy(GppBackend *backend, const GppBlockCopy *copy, GppFence **fence,
                          GError **error)
{
    Cuda *cuda = (Cuda *)backend;
    if (!gpp_device_enter(backend->device, error))
        return FALSE;
    gboolean queued = gpp_cuda_fence_precede(cuda->last_on_borrowed_stream, cuda->stream, error);
    for (size_t i = 0; queued && i < copy->n_items; i++)
        queued = queue_copy(copy, copy->items[i], cuda->stream, error);
    queued = queued && end_job(cuda, &(GppJob){0}, cuda->stream, fence, error);
    if (!queued)
        gpp_backend_finish(backend, NULL);
    gpp_device_leave(backend->device);
    return queued;
}

static gboolean cuda_finish(GppBackend *backend, GError **error)
{
    Cuda *cuda = (Cuda *)backend;
    if (!gpp_device_enter(backend->device, error))
        return FALSE;
    const gboolean idle = gpp_fence_wait(cuda->last_on_borrowed_stream, error) &&
                          gpp_cuda_wait_for_stream(cuda->device, cuda->stream, error);
    gpp_cuda_textures_clear(cuda->textures);
    gpp_device_leave(backend->device);
    return idle;
}

/* Frees even without a current context: most of it works all the same, and the rest is logged. */
static void cuda_destroy(GppBackend *backend)
{
    Cuda *cuda = (Cuda *)backend;
    if (cuda->launcher)
        cuda_finish(backend, NULL);

    const gboolean pushed = gpp_cuda_push(cuda->device->context, NULL);
    g_clear_pointer(&cuda->launcher, gpp_cuda_launcher_free);
    gpp_cuda_textures_free(cuda->textures);
    gpp_cuda_staging_free(cuda->staging);
    gpp_cuda_transfer_free(cuda->transfer);
    gpp_copier_free(cuda->copier);
    gpp_fence_unref(cuda->last_on_borrowed_stream);
    if (cuda->link)
        GPP_CUDA_CALL_OR_LOG(cuEventDestroy, cuda->link);
    if (cuda->stream)
        GPP_CUDA_CALL_OR_LOG(cuStreamDestroy, cuda->stream);
    if (pushed)
        gpp_cuda_pop();
    g_free(cuda);
}

static gboolean start(Cuda *cuda, GError **error)
{
    if (!gpp_device_enter(cuda->base.device, error))
        return FALSE;
    if (GPP_CUDA_CALL(error, cuStreamCreate, &cuda->stream, CU_STREAM_NON_BLOCKING) &&
        GPP_CUDA_CALL(error, cuEventCreate, &cuda->link, CU_EVENT_DISABLE_TIMING))
        cuda->launcher = gpp_cuda_launcher_new(cuda->device, cuda->transfer, error);
    gpp_device_leave(cuda->base.device);
    return cuda->launcher != NULL;
}

GppBackend *gpp_cuda_open_with(const GppCudaOptions *options, GError **error)
{
    static const GppBackendOps ops = {cuda_run, cuda_finish, cuda_destroy, cuda_copy};
    GppCudaDevice *device = gpp_cuda_device_open(options, error);
    if (!device)
        return NULL;

    Cuda *cuda = g_new0(Cuda, 1);
    g_autoptr(GppBackend) backend = &cuda->base;
    gpp_backend_init(backend, &ops, &device->base, device->name);
    backend->part_limit = (GppPartLimit){GPP_CUDA_PART_BYTES};
    cuda->device = device;
    cuda->copier = gpp_copier_new(options->n_threads);
    cuda->transfer = gpp_cuda_transfer_new(device, cuda->copier);
    cuda->staging = gpp_cuda_staging_new(cuda->transfer, device->base.unified_memory);
    cuda->textures = gpp_cuda_textures_new();
    return start(cuda, error) ? g_steal_pointer(&backend) : NULL;
}

GppBackend *gpp_cuda_open(const GppBackendOptions *options, GError **error)
{
    const GppCudaOptions cuda = {.device = options->device, .n_threads = options->n_threads};
    return gpp_cuda_open_with(&cuda, error);
}

CUcontext gpp_cuda_context(const GppBackend *backend)
{
    return ((const Cuda *)backend)->device->context;
}

CUdevice gpp_cuda_device(const GppBackend *backend)
{
    return ((const Cuda *)backend)->device->ordinal;
}

CUstream gpp_cuda_stream(const GppBackend *backend)
{
    return ((const Cuda *)backend)->stream;
}
