/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "kernels/cuda/launcher.h"

#include <string.h>

#include "kernels/cuda/choose.h"
#include "kernels/cuda/describe.h"
#include "kernels/cuda/fatbin.h"
#include "kernels/cuda/regions.h"
#include "kernels/cuda/tables.h"
#include "kernels/cuda/tiling.h"

enum {
    HOPPER_PTX = 90
};

/* Several slots are a batch in device memory, or for some kernels lists of regions. So is
 * one slot, for a kernel with no `single`. */
static const struct {
    const char *name, *single, *several;
    bool takes_regions;
} kernels[GPP_CUDA_N_KERNELS] = {
    [GPP_CUDA_HALVING] = {"halving", "gpp_halving_single", "gpp_halving_batch"},
    [GPP_CUDA_UNALIGNED_HALVING] = {"unaligned halving", "gpp_unaligned_halving_single",
                                    "gpp_unaligned_halving_batch"},
    [GPP_CUDA_CACHED_INTERLEAVED] = {"cached two-tap", "gpp_cached_interleaved_single",
                                     "gpp_cached_interleaved_regions", true},
    [GPP_CUDA_CACHED_COMPONENTS] = {"cached two-tap", "gpp_cached_components_single",
                                    "gpp_cached_components_regions", true},
    [GPP_CUDA_TWO_TAP] = {"two-tap", "gpp_two_tap_single", "gpp_two_tap_batch"},
    [GPP_CUDA_TABLE] = {"table", "gpp_table_single", "gpp_table_batch"},
    [GPP_CUDA_PLANAR_TABLE] = {"table", "gpp_planar_table_single", "gpp_planar_table_batch"},
    [GPP_CUDA_PLAIN_WARP] = {"warp", "gpp_plain_warp_single", "gpp_plain_warp_regions", true},
    [GPP_CUDA_WARP] = {"warp", NULL, "gpp_warp_regions", true},
    [GPP_CUDA_COMPOSED_TWO_TAP] = {"composed two-tap", NULL, "gpp_composed_two_tap_batch"},
    [GPP_CUDA_COMPOSED_TABLE] = {"composed table", "gpp_composed_table_single",
                                 "gpp_composed_table_batch"},
    [GPP_CUDA_COMPOSED_WARP] = {"composed warp", NULL, "gpp_composed_warp_regions", true},
};

struct GppCudaLauncher {
    int multiprocessors;
    GppCudaTransfer *transfer;
    GppCudaTables *tables;
    CUmodule module;
    CUfunction single[GPP_CUDA_N_KERNELS], several[GPP_CUDA_N_KERNELS];
    bool starts_early; /* the kernels' code has await_earlier_kernels() */

    GppHostScratch slots, uploaded_slots; /* GppCudaSlot */
    size_t uploaded_bytes;
    GppBlock device_slots, device_frames;
    GppCudaSingle single_parameters;
    GppCudaRegionList regions;
};

/* A job on its way to the GPU. */
typedef struct Work {
    const GppJob *job;
    const GppCudaSources *sources;
    CUstream stream;
    GppCudaOutput output;
    double multiprocessors; /* for each slot */
    GppCudaChoice choices[GPP_MAX_SLOTS];
} Work;

static gboolean load_kernels(GppCudaLauncher *launcher, GError **error)
{
    CUmodule module;
    if (!GPP_CUDA_CALL(error, cuModuleLoadData, &module, gpp_cuda_fatbin))
        return FALSE;
    launcher->module = module;
    for (int k = 0; k < GPP_CUDA_N_KERNELS; k++)
        if ((kernels[k].single && !GPP_CUDA_CALL(error, cuModuleGetFunction, &launcher->single[k],
                                                 module, kernels[k].single)) ||
            !GPP_CUDA_CALL(error, cuModuleGetFunction, &launcher->several[k], module,
                           kernels[k].several))
            return FALSE;

    /* Not the GPU's version: it may run code that was compiled for an older one. */
    int ptx = 0;
    if (!GPP_CUDA_CALL(error, cuFuncGetAttribute, &ptx, CU_FUNC_ATTRIBUTE_PTX_VERSION,
                       launcher->single[0]))
        return FALSE;
    launcher->starts_early = ptx >= HOPPER_PTX;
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

static const GppCudaFrame *frame_of(const Work *work, int32_t n)
{
    return &work->sources->described[work->sources->frame_of_slot[n]];
}

/* All but its tiles. */
static void describe_slot(const GppCudaLauncher *launcher, const Work *work, int32_t n,
                          GppCudaSlot *described)
{
    const GppSlot *slot = &work->job->slots[n];
    gpp_cuda_describe_slot(slot, described);
    described->offset = (int64_t)(n * work->job->target.slot_stride);
    described->frame = work->sources->frame_of_slot[n];
    described->reader = work->choices[n].reader;
    gpp_cuda_tables_describe(launcher->tables, slot, described);
}

static void add_slot(const GppCudaLauncher *launcher, const Work *work, int32_t n,
                     GppCudaSlot *described, GppCudaGrid *grid)
{
    describe_slot(launcher, work, n, described);
    const unsigned shared_bytes =
        gpp_cuda_tile_slot(&work->job->slots[n], work->choices[n].kernel, &work->output,
                           work->multiprocessors, described);
    grid->shared_bytes = MAX(grid->shared_bytes, shared_bytes);
    gpp_cuda_grid_add(grid, described);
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

static gboolean launch_kernel(const GppCudaLauncher *launcher, CUfunction function,
                              const GppCudaGrid *grid, void *parameters, CUstream stream,
                              GError **error)
{
    CUlaunchAttribute early = {.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
                               .value.programmaticStreamSerializationAllowed = 1};
    const unsigned across = MAX(grid->tiles_across, 1);
    const CUlaunchConfig config = {
        .gridDimX = across,
        .gridDimY = grid->tiles_down + (grid->n_padding_blocks + across - 1) / across,
        .gridDimZ = grid->n_slots,
        .blockDimX = GPP_CUDA_THREADS,
        .blockDimY = 1,
        .blockDimZ = 1,
        .sharedMemBytes = grid->shared_bytes,
        .hStream = stream,
        .attrs = &early,
        .numAttrs = launcher->starts_early,
    };
    return GPP_CUDA_CALL(error, cuLaunchKernelEx, &config, function, &parameters, NULL);
}

/* Whether each slot is the first again, for a frame of its own. Then its fields can be parameters,
 * which cost a kernel less to read, and the host describes only one. */
static bool repeats_one_slot(const Work *work)
{
    const GppJob *job = work->job;
    const GppSlot *first = job->slots;
    if (job->n_slots > 1 &&
        (job->n_slots != work->sources->n_frames || job->n_slots > GPP_CUDA_INLINE_FRAMES))
        return false;
    const size_t after_frame = offsetof(GppSlot, component);
    for (int32_t n = 1; n < job->n_slots; n++)
        if (first[n].frame->format != first->frame->format ||
            memcmp(&work->choices[n], work->choices, sizeof *work->choices) != 0 ||
            memcmp((const char *)&first[n] + after_frame, (const char *)first + after_frame,
                   sizeof *first - after_frame) != 0)
            return false;
    return true;
}

static gboolean launch_single(GppCudaLauncher *launcher, const Work *work, GError **error)
{
    const GppSlot *slot = work->job->slots;
    const GppCudaKernel kernel = work->choices[0].kernel;
    GppCudaSingle *single = &launcher->single_parameters;
    GppCudaGrid grid = {0};
    single->output = work->output;
    add_slot(launcher, work, 0, &single->slot, &grid);
    if (kernel == GPP_CUDA_PLAIN_WARP)
        gpp_cuda_describe_warp(slot, gpp_cuda_tables_find_mesh(launcher->tables, slot),
                               &single->warp);
    grid.n_slots = work->job->n_slots;
    single->slot.repeat_stride = (uint32_t)work->job->target.slot_stride;
    memcpy(single->frames, work->sources->described, grid.n_slots * sizeof *single->frames);
    return launch_kernel(launcher, launcher->single[kernel], &grid, single, work->stream, error);
}

/* One for each of the `used` kernels, which is a set of bits. */
static gboolean launch_batches(GppCudaLauncher *launcher, const Work *work, unsigned used,
                               GError **error)
{
    const int32_t n_slots = work->job->n_slots;
    if (!gpp_host_scratch_reserve(&launcher->slots, n_slots * sizeof(GppCudaSlot), error))
        return FALSE;
    GppCudaGrid grids[GPP_CUDA_N_KERNELS] = {0};
    int n_described = 0;
    for (GppCudaKernel k = 0; k < GPP_CUDA_N_KERNELS; k++)
        for (int32_t n = 0; used & 1 << k && n < n_slots; n++)
            if (work->choices[n].kernel == k)
                add_slot(launcher, work, n, (GppCudaSlot *)launcher->slots.data + n_described++,
                         &grids[k]);
    if (!upload_changed_slots(launcher, n_described, work->stream, error))
        return FALSE;

    GppCudaBatch batch = {work->output, launcher->device_slots.handle};
    const size_t frame_bytes = work->sources->n_frames * sizeof(GppCudaFrame);
    if (frame_bytes <= sizeof batch.inline_frames)
        memcpy(batch.inline_frames, work->sources->described, frame_bytes);
    else if (upload(launcher, work->sources->described, frame_bytes, &launcher->device_frames,
                    work->stream, error))
        batch.frames = launcher->device_frames.handle;
    else
        return FALSE;

    for (GppCudaKernel k = 0; k < GPP_CUDA_N_KERNELS; k++) {
        if (grids[k].n_slots &&
            !launch_kernel(launcher, launcher->several[k], &grids[k], &batch, work->stream, error))
            return FALSE;
        batch.slots += grids[k].n_slots * sizeof(GppCudaSlot);
    }
    return TRUE;
}

static bool may_share_list(const Work *work, int32_t leader, int32_t n)
{
    const GppSlot *slots = work->job->slots;
    return work->choices[n].kernel == work->choices[leader].kernel &&
           (!slots[n].frame || (work->choices[n].reader == work->choices[leader].reader &&
                                gpp_cuda_regions_are_alike(&slots[leader], &slots[n])));
}

/* Launches the slots that are like `leader`, in as many lists as they fill, and marks them done. */
static gboolean launch_alike(GppCudaLauncher *launcher, const Work *work, int32_t leader,
                             bool *done, GError **error)
{
    const GppJob *job = work->job;
    const GppCudaKernel kernel = work->choices[leader].kernel;
    GppCudaRegionList *list = &launcher->regions;
    list->parameters.output = work->output;
    list->parameters.slot_stride = (int64_t)job->target.slot_stride;
    describe_slot(launcher, work, leader, &list->parameters.common);

    for (int32_t n = 0; n < job->n_slots;) {
        gpp_cuda_regions_begin(list, &job->slots[leader], kernel, work->multiprocessors);
        for (; n < job->n_slots; n++) {
            if (done[n] || !may_share_list(work, leader, n))
                continue;
            const GppSlot *slot = &job->slots[n];
            if (!gpp_cuda_regions_add(list, slot, n, frame_of(work, n),
                                      gpp_cuda_tables_find_mesh(launcher->tables, slot)))
                break;
            done[n] = true;
        }
        if (!launch_kernel(launcher, launcher->several[kernel], &list->grid, &list->parameters,
                           work->stream, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean launch_regions(GppCudaLauncher *launcher, const Work *work, GError **error)
{
    bool done[GPP_MAX_SLOTS] = {0};
    for (int32_t n = 0; n < work->job->n_slots; n++)
        if (!done[n] && work->job->slots[n].frame &&
            kernels[work->choices[n].kernel].takes_regions &&
            !launch_alike(launcher, work, n, done, error))
            return FALSE;
    return TRUE;
}

gboolean gpp_cuda_launch(GppCudaLauncher *launcher, const GppJob *job,
                         const GppCudaSources *sources, CUstream stream, GppReport *report,
                         GError **error)
{
    if (!gpp_cuda_tables_upload(launcher->tables, job, launcher->transfer, stream, error))
        return FALSE;
    Work work = {job, sources, stream,
                 .multiprocessors = (double)launcher->multiprocessors / job->n_slots};
    gpp_cuda_describe_output(&job->target, &job->encoding, &work.output);
    gpp_cuda_choose_kernels(job, sources, work.choices);

    unsigned in_batches = 0, in_lists = 0;
    for (int32_t n = 0; n < job->n_slots; n++) {
        const GppCudaKernel kernel = work.choices[n].kernel;
        *(kernels[kernel].takes_regions ? &in_lists : &in_batches) |= 1 << kernel;
    }
    const GppCudaKernel first = work.choices[0].kernel;
    report->kernel = (in_batches | in_lists) == 1u << first ? kernels[first].name : "mixed";

    if (kernels[first].single && repeats_one_slot(&work))
        return launch_single(launcher, &work, error);
    return (!in_batches || launch_batches(launcher, &work, in_batches, error)) &&
           (!in_lists || launch_regions(launcher, &work, error));
}
