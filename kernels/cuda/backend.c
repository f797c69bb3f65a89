/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "kernels/cuda/backend.h"

#include "kernels/cuda/launcher.h"
#include "kernels/cuda/staging.h"
#include "kernels/cuda/textures.h"

typedef struct Cuda {
    GppBackend base;
    GppCudaDevice device;
    gpointer context_owner;
    GDestroyNotify release_context_owner;

    CUstream stream;
    /* Jobs share scratch memory, so each follows the one before, through `last_job` if need be. A
     * borrowed stream may be gone by then, so there the event is recorded with every job. */
    CUevent last_job;
    bool last_on_borrowed_stream;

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

static gboolean launch_parts(Cuda *cuda, const GppJob *job, bool for_host, CUstream stream,
                             GppReport *report, GError **error)
{
    GppCudaSources *sources = &cuda->sources;
    for (GppParts parts = gpp_parts_begin(job, cuda->base.part_limit); gpp_parts_remain(&parts);) {
        const GppJob part = gpp_parts_next(&parts);
        gpp_cuda_transfer_expect_more(cuda->transfer,
                                      gpp_parts_remain(&parts) && !cuda->device.integrated);
        if (!describe_sources(cuda, &part, error) ||
            !gpp_cuda_stage_sources(cuda->staging, &part, for_host, sources, stream, report,
                                    error) ||
            !gpp_cuda_launch(cuda->launcher, &part, sources, stream, report, error) ||
            !gpp_cuda_transfer_end_loan(cuda->transfer, stream, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean execute(Cuda *cuda, const GppJob *job, CUstream stream, GppReport *report,
                        GError **error)
{
    GppJob staged = *job;
    const bool pageable = job->target.block.space == GPP_SPACE_HOST;
    if (!pageable && job->target.block.space != GPP_SPACE_CUDA)
        return gpp_fail(error, GPP_ERROR_FRAME, "CUDA writes only host and CUDA memory");

    if ((pageable && !gpp_cuda_stage_target(cuda->staging, job, &staged.target, stream, error)) ||
        !launch_parts(cuda, &staged, job->target.block.data != NULL, stream, report, error))
        return FALSE;
    if (pageable)
        return gpp_cuda_fetch_target(cuda->staging, job, &staged.target, stream, report, error);
    return !job->target.block.data || GPP_CUDA_CALL(error, cuStreamSynchronize, stream);
}

static gboolean follow_last_job(Cuda *cuda, CUstream stream, GError **error)
{
    if (!cuda->last_on_borrowed_stream) {
        if (stream == cuda->stream)
            return TRUE;
        if (!GPP_CUDA_CALL(error, cuEventRecord, cuda->last_job, cuda->stream))
            return FALSE;
    }
    return GPP_CUDA_CALL(error, cuStreamWaitEvent, stream, cuda->last_job, 0);
}

static gboolean run_in_order(Cuda *cuda, const GppJob *job, CUstream stream, GppReport *report,
                             GError **error)
{
    if (!follow_last_job(cuda, stream, error))
        return FALSE;
    cuda->last_on_borrowed_stream = stream != cuda->stream;
    if (execute(cuda, job, stream, report, error) &&
        gpp_cuda_textures_retire(cuda->textures, stream, error) &&
        (stream == cuda->stream || GPP_CUDA_CALL(error, cuEventRecord, cuda->last_job, stream)))
        return TRUE;

    /* Part of the job may be queued, and the caller will not know to keep its blocks. */
    GPP_CUDA_CALL_OR_LOG(cuStreamSynchronize, stream);
    gpp_cuda_textures_clear(cuda->textures);
    return FALSE;
}

gboolean gpp_cuda_run_on(GppBackend *backend, CUstream stream, const GppJob *job, GppReport *report,
                         GError **error)
{
    Cuda *cuda = (Cuda *)backend;
    *report = (GppReport){.kernel = "none"};
    if (!job->n_slots)
        return TRUE;
    if (!gpp_cuda_push(cuda->device.context, error))
        return FALSE;
    const gboolean done = run_in_order(cuda, job, stream, report, error);
    gpp_cuda_pop();
    return done;
}

static gboolean cuda_run(GppBackend *backend, const GppJob *job, GppReport *report, GError **error)
{
    return gpp_cuda_run_on(backend, gpp_cuda_stream(backend), job, report, error);
}

static gboolean cuda_finish(GppBackend *backend, GError **error)
{
    Cuda *cuda = (Cuda *)backend;
    if (!gpp_cuda_push(cuda->device.context, error))
        return FALSE;
    const gboolean idle = cuda->last_on_borrowed_stream
                              ? GPP_CUDA_CALL(error, cuEventSynchronize, cuda->last_job)
                              : GPP_CUDA_CALL(error, cuStreamSynchronize, cuda->stream);
    gpp_cuda_textures_clear(cuda->textures);
    gpp_cuda_pop();
    return idle;
}

static gboolean cuda_alloc(GppBackend *backend, size_t size, GppPurpose purpose, GppBlock *block,
                           GError **error)
{
    const Cuda *cuda = (Cuda *)backend;
    if (!gpp_cuda_push(cuda->device.context, error))
        return FALSE;
    const gboolean allocated = purpose == GPP_PURPOSE_DEVICE
                                   ? gpp_cuda_alloc_shared(&cuda->device, size, block, error)
                                   : gpp_cuda_alloc_pinned(size, block, error);
    gpp_cuda_pop();
    return allocated;
}

/* Frees even without a current context: most of it works all the same, and the rest is logged. */
static void cuda_release(GppBackend *backend, const GppBlock *block)
{
    const Cuda *cuda = (Cuda *)backend;
    const gboolean pushed = GPP_CUDA_CALL_OR_LOG(cuCtxPushCurrent, cuda->device.context);
    gpp_cuda_release(&cuda->device, block);
    if (pushed)
        gpp_cuda_pop();
}

static void stop(Cuda *cuda)
{
    if (cuda->launcher)
        cuda_finish(&cuda->base, NULL);

    const gboolean pushed = GPP_CUDA_CALL_OR_LOG(cuCtxPushCurrent, cuda->device.context);
    g_clear_pointer(&cuda->launcher, gpp_cuda_launcher_free);
    g_clear_pointer(&cuda->textures, gpp_cuda_textures_free);
    g_clear_pointer(&cuda->staging, gpp_cuda_staging_free);
    g_clear_pointer(&cuda->transfer, gpp_cuda_transfer_free);
    if (cuda->last_job)
        GPP_CUDA_CALL_OR_LOG(cuEventDestroy, cuda->last_job);
    if (cuda->stream)
        GPP_CUDA_CALL_OR_LOG(cuStreamDestroy, cuda->stream);
    if (pushed)
        gpp_cuda_pop();
}

static void cuda_destroy(GppBackend *backend)
{
    Cuda *cuda = (Cuda *)backend;
    if (cuda->device.context)
        stop(cuda);
    gpp_cuda_device_close(&cuda->device);
    if (cuda->release_context_owner)
        cuda->release_context_owner(cuda->context_owner);
    g_free(cuda);
}

static gboolean start(Cuda *cuda, int n_threads, GError **error)
{
    if (!gpp_cuda_push(cuda->device.context, error))
        return FALSE;
    cuda->transfer = gpp_cuda_transfer_new(n_threads);
    cuda->staging = gpp_cuda_staging_new(cuda->transfer, cuda->device.integrated);
    cuda->textures = gpp_cuda_textures_new();
    if (GPP_CUDA_CALL(error, cuStreamCreate, &cuda->stream, CU_STREAM_NON_BLOCKING) &&
        GPP_CUDA_CALL(error, cuEventCreate, &cuda->last_job, CU_EVENT_DISABLE_TIMING))
        cuda->launcher = gpp_cuda_launcher_new(&cuda->device, cuda->transfer, error);
    gpp_cuda_pop();
    return cuda->launcher != NULL;
}

GppBackend *gpp_cuda_open_with(const GppCudaOptions *options, GError **error)
{
    static const GppBackendOps ops = {cuda_run, cuda_finish, cuda_alloc, cuda_release,
                                      cuda_destroy};

    Cuda *cuda = g_new0(Cuda, 1);
    cuda->context_owner = options->context_owner;
    cuda->release_context_owner = options->release_context_owner;
    if (!gpp_cuda_device_open(&cuda->device, options, error) ||
        !start(cuda, options->n_threads, error)) {
        cuda_destroy(&cuda->base);
        return NULL;
    }
    gpp_backend_init(&cuda->base, &ops, GPP_BACKEND_CUDA, cuda->device.name);
    cuda->base.unified_memory = cuda->device.integrated;
    cuda->base.part_limit = (GppPartLimit){GPP_CUDA_PART_BYTES};
    return &cuda->base;
}

GppBackend *gpp_cuda_open(const GppBackendOptions *options, GError **error)
{
    const GppCudaOptions cuda = {.device = options->device, .n_threads = options->n_threads};
    return gpp_cuda_open_with(&cuda, error);
}

CUcontext gpp_cuda_context(const GppBackend *backend)
{
    return ((const Cuda *)backend)->device.context;
}

CUdevice gpp_cuda_device(const GppBackend *backend)
{
    return ((const Cuda *)backend)->device.ordinal;
}

CUstream gpp_cuda_stream(const GppBackend *backend)
{
    return ((const Cuda *)backend)->stream;
}
