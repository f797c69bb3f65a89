/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "kernels/cuda/launcher.h"

#include <string.h>

#include "kernels/cuda/describe.h"
#include "kernels/cuda/fatbin.h"
#include "kernels/cuda/tables.h"
#include "kernels/cuda/tiling.h"

static const struct {
    const char *name, *single, *batch;
} kernels[GPP_CUDA_N_KERNELS] = {
    [GPP_CUDA_HALVING] = {"halving", "gpp_halving_single", "gpp_halving_batch"},
    [GPP_CUDA_UNALIGNED_HALVING] = {"unaligned halving", "gpp_unaligned_halving_single",
                                    "gpp_unaligned_halving_batch"},
    [GPP_CUDA_CACHED_PACKED] = {"cached two-tap", "gpp_cached_packed_single", NULL},
    [GPP_CUDA_CACHED_COMPONENTS] = {"cached two-tap", "gpp_cached_components_single", NULL},
    [GPP_CUDA_CACHED_TONE_MAPPING] = {"cached two-tap", "gpp_cached_tone_mapping_single", NULL},
    [GPP_CUDA_TWO_TAP] = {"two-tap", "gpp_two_tap_single", "gpp_two_tap_batch"},
    [GPP_CUDA_TABLE] = {"table", "gpp_table_single", "gpp_table_batch"},
};

/* A run of the described slots. */
typedef struct Launch {
    int first_slot, n_slots;
    unsigned tiles_across, tiles_down, n_padding_blocks,
        shared_bytes; /* the most that a slot needs */
} Launch;

struct GppCudaLauncher {
    int multiprocessors;
    GppCudaTransfer *transfer;
    GppCudaTables *tables;
    CUmodule module;
    CUfunction single[GPP_CUDA_N_KERNELS], batch[GPP_CUDA_N_KERNELS];

    GppHostScratch slots, uploaded_slots; /* GppCudaSlot */
    size_t uploaded_bytes;
    GppBlock device_slots, device_frames;
};

static gboolean load_kernels(GppCudaLauncher *launcher, GError **error)
{
    CUmodule module;
    if (!GPP_CUDA_CALL(error, cuModuleLoadData, &module, gpp_cuda_fatbin))
        return FALSE;
    launcher->module = module;
    for (int k = 0; k < GPP_CUDA_N_KERNELS; k++)
        if (!GPP_CUDA_CALL(error, cuModuleGetFunction, &launcher->single[k], module,
                           kernels[k].single) ||
            (kernels[k].batch && !GPP_CUDA_CALL(error, cuModuleGetFunction, &launcher->batch[k],
                                                module, kernels[k].batch)))
            return FALSE;
    return TRUE;
}

GppCudaLauncher *gpp_cuda_launcher_new(const GppCudaDevice *device, GppCudaTransfer *transfer,
                                       GError **error)
{
    GppCudaLauncher *launcher = g_new0(GppCudaLauncher, 1);
    launcher->multiprocessors = device->multiprocessors;
    launcher->transfer = transfer;
    launcher->tables = gpp_cuda_tables_new();
    if (load_kernels(launcher, error))
        return launcher;
    gpp_cuda_launcher_free(launcher);
    return NULL;
}

void gpp_cuda_launcher_free(GppCudaLauncher *launcher)
{
    if (launcher->module)
        GPP_CUDA_CALL_OR_LOG(cuModuleUnload, launcher->module);
    gpp_cuda_tables_free(launcher->tables);
    gpp_cuda_scratch_free(&launcher->device_slots);
    gpp_cuda_scratch_free(&launcher->device_frames);
    g_free(launcher->slots.data);
    g_free(launcher->uploaded_slots.data);
    g_free(launcher);
}

/* Every kernel pads, so empty slots go with the first slot rather than cause a launch. */
static GppCudaKernel kernel_for(const GppJob *job, const GppCudaSources *sources, int32_t n)
{
    if (!job->slots[n].frame)
        n = 0;
    if (!job->slots[n].frame)
        return GPP_CUDA_TWO_TAP;
    return gpp_cuda_choose_kernel(job, &job->slots[n],
                                  &sources->described[sources->frame_of_slot[n]]);
}

static void describe_launch(GppCudaLauncher *launcher, const GppJob *job,
                            const GppCudaSources *sources, const GppCudaOutput *output,
                            GppCudaKernel kernel, Launch *launch)
{
    for (int32_t n = 0; n < job->n_slots; n++) {
        if (kernel_for(job, sources, n) != kernel)
            continue;
        const GppSlot *slot = &job->slots[n];
        GppCudaSlot *described =
            (GppCudaSlot *)launcher->slots.data + launch->first_slot + launch->n_slots++;
        gpp_cuda_describe_slot(slot, described);
        described->offset = (int64_t)(n * job->target.slot_stride);
        described->frame = sources->frame_of_slot[n];
        gpp_cuda_tables_describe(launcher->tables, slot, described);
        const unsigned shared_bytes = gpp_cuda_tile_slot(
            slot, kernel, output, (double)launcher->multiprocessors / job->n_slots, described);
        launch->shared_bytes = MAX(launch->shared_bytes, shared_bytes);
        launch->tiles_across = MAX(launch->tiles_across, described->tiles_across);
        launch->tiles_down = MAX(launch->tiles_down, described->tiles_down);
        launch->n_padding_blocks = MAX(launch->n_padding_blocks, described->n_padding_blocks);
    }
}

static gboolean upload(GppCudaLauncher *launcher, const void *data, size_t size, GppBlock *to,
                       CUstream stream, GError **error)
{
    return gpp_cuda_scratch_reserve(to, size, false, stream, error) &&
           gpp_cuda_upload_bytes(launcher->transfer, data, size, to->handle, stream, error);
}

static gboolean upload_changed_slots(GppCudaLauncher *launcher, int n_slots, CUstream stream,
                                     GError **error)
{
    const GppHostScratch slots = launcher->slots;
    const size_t size = n_slots * sizeof(GppCudaSlot);
    if (size == launcher->uploaded_bytes &&
        !memcmp(slots.data, launcher->uploaded_slots.data, size))
        return TRUE;

    launcher->uploaded_bytes = 0;
    if (!upload(launcher, slots.data, size, &launcher->device_slots, stream, error))
        return FALSE;
    launcher->slots = launcher->uploaded_slots;
    launcher->uploaded_slots = slots;
    launcher->uploaded_bytes = size;
    return TRUE;
}

static gboolean launch_kernel(CUfunction function, const Launch *launch, void *parameters,
                              CUstream stream, GError **error)
{
    const unsigned across = MAX(launch->tiles_across, 1);
    const unsigned down = launch->tiles_down + (launch->n_padding_blocks + across - 1) / across;
    return GPP_CUDA_CALL(error, cuLaunchKernel, function, across, down, launch->n_slots,
                         GPP_CUDA_THREADS, 1, 1, launch->shared_bytes, stream, &parameters, NULL);
}

static gboolean launch_single(GppCudaLauncher *launcher, const GppCudaSources *sources,
                              const GppCudaOutput *output,
                              const Launch launches[GPP_CUDA_N_KERNELS], CUstream stream,
                              GError **error)
{
    int k = 0;
    while (!launches[k].n_slots)
        k++;
    GppCudaSingle single = {*output, *(GppCudaSlot *)launcher->slots.data, sources->described[0]};
    return launch_kernel(launcher->single[k], &launches[k], &single, stream, error);
}

static gboolean launch_batch(GppCudaLauncher *launcher, const GppCudaSources *sources,
                             const GppCudaOutput *output, const Launch launches[GPP_CUDA_N_KERNELS],
                             CUstream stream, GError **error)
{
    GppCudaBatch batch = {*output};
    const size_t frame_bytes = sources->n_frames * sizeof(GppCudaFrame);
    if (frame_bytes <= sizeof batch.inline_frames)
        memcpy(batch.inline_frames, sources->described, frame_bytes);
    else if (upload(launcher, sources->described, frame_bytes, &launcher->device_frames, stream,
                    error))
        batch.frames = launcher->device_frames.handle;
    else
        return FALSE;

    for (GppCudaKernel k = 0; k < GPP_CUDA_N_KERNELS; k++) {
        batch.slots = launcher->device_slots.handle + launches[k].first_slot * sizeof(GppCudaSlot);
        if (launches[k].n_slots &&
            !launch_kernel(launcher->batch[k], &launches[k], &batch, stream, error))
            return FALSE;
    }
    return TRUE;
}

gboolean gpp_cuda_launch(GppCudaLauncher *launcher, const GppJob *job,
                         const GppCudaSources *sources, CUstream stream, GppReport *report,
                         GError **error)
{
    if (!gpp_cuda_tables_upload(launcher->tables, job, launcher->transfer, stream, error) ||
        !gpp_host_scratch_reserve(&launcher->slots, job->n_slots * sizeof(GppCudaSlot), error))
        return FALSE;

    GppCudaOutput output;
    gpp_cuda_describe_output(&job->target, &job->encoding, &output);
    Launch launches[GPP_CUDA_N_KERNELS] = {0};
    int n_described = 0;
    for (GppCudaKernel k = 0; k < GPP_CUDA_N_KERNELS; k++) {
        launches[k].first_slot = n_described;
        describe_launch(launcher, job, sources, &output, k, &launches[k]);
        if (launches[k].n_slots)
            report->kernel = n_described ? "mixed" : kernels[k].name;
        n_described += launches[k].n_slots;
    }

    if (job->n_slots == 1)
        return launch_single(launcher, sources, &output, launches, stream, error);
    return upload_changed_slots(launcher, job->n_slots, stream, error) &&
           launch_batch(launcher, sources, &output, launches, stream, error);
}
